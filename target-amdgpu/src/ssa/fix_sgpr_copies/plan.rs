//! Decides which scalar code moves to the VALU.

use comber_amdgpu_mc::{Flags, OperandName};
use comber_mir::analysis::users_in;
use comber_mir::{Function, G, Inst, List, ListsIn, Scratch, TableIn, VReg};

use super::{Rules, has_scalar_result, is_crossing, is_rename, scc_readers};
use crate::info::instr::{TargetInst, is_scalar_transcendental};

/// Code stays scalar if that saves at least this many vector instructions.
const MIN_SAVING: i32 = 4;
/// More scalar code than this is not looked at further, and stays scalar.
const MAX_CHAIN: usize = 32;

pub(super) struct Planner<'p, 'a> {
    func: &'p Function<'a>,
    rules: &'p dyn Rules,
    users: ListsIn<'p, VReg, Inst>,
    /// The instructions that are to move, in the order in which they were found.
    moved: List<'p, Inst>,
    is_moved: TableIn<'p, Inst, bool>,
}

/// What speaks for leaving the code after a crossing scalar.
struct Tally {
    /// How many vector instructions that saves.
    saving: i32,
    /// Some user needs a scalar, so the first lane is read even if the code moves.
    has_scalar_user: bool,
}

impl<'p, 'a> Planner<'p, 'a> {
    pub fn new(func: &'p Function<'a>, rules: &'p dyn Rules, scratch: &'p Scratch) -> Self {
        let users = users_in(func, scratch);
        Planner { func, rules, users, moved: scratch.list(), is_moved: scratch.inst_table(func, false) }
    }

    pub fn users_of_moved(&self) -> impl Iterator<Item = Inst> {
        let results = self.moved.iter().flat_map(|&inst| self.func[inst].results());
        results.flat_map(|result| self.users[result].iter().copied())
    }

    pub fn moved(&self) -> &[Inst] {
        &self.moved
    }

    fn can_move(&self, inst: Inst) -> bool {
        let defines_only_virtual = self.func[inst].defs().iter().all(|def| def.vreg().is_some());
        defines_only_virtual && self.rules.can_move(self.func, inst)
    }

    fn add(&mut self, inst: Inst) {
        if !self.is_moved[inst] {
            self.is_moved[inst] = true;
            self.moved.push(inst);
        }
    }

    /// Follows the scalar code that depends on a crossing, and has it moved unless it is better left.
    pub fn consider(&mut self, crossing: Inst) {
        if self.is_moved[crossing] || !self.can_move(crossing) {
            return;
        }
        let is_forced = self.rules.must_move(self.func, crossing);
        let start = self.moved.len();
        self.add(crossing);
        // Code that stays scalar needs one read of the first lane.
        let mut tally = Tally { saving: -1, has_scalar_user: false };
        let mut count = 0;
        while let Some(&inst) = self.moved.get(start + count)
            && (is_forced || count <= MAX_CHAIN)
        {
            count += 1;
            self.follow(inst, crossing, &mut tally);
        }

        let is_too_long = start + count < self.moved.len();
        let gains_nothing = tally.has_scalar_user && !self.rules.moves_despite_scalar_user(count);
        let is_better_left = is_too_long || tally.saving >= MIN_SAVING || gains_nothing;
        if is_better_left && !is_forced {
            for inst in self.moved.drain(start..) {
                self.is_moved[inst] = false;
            }
        }
    }

    /// Counts one instruction of the chain after `crossing`, and adds its users that can move too.
    fn follow(&mut self, inst: Inst, crossing: Inst, tally: &mut Tally) {
        let func = self.func;
        if !is_rename(&func[inst]) {
            tally.saving += 1;
        }
        // Another crossing that feeds this code needs its own read of the first lane, if the code stays.
        let feeders = func[inst].uses().filter_map(|reg| func.def_inst(reg));
        tally.saving -= feeders.filter(|&def| def != crossing && is_crossing(func, &func[def])).count() as i32;

        if let Some(result) = func[inst].results().next() {
            for index in 0..self.users[result].len() {
                self.visit_user(self.users[result][index], tally);
            }
        }
        for reader in scc_readers(func, inst) {
            if func[reader].opcode != G::Copy {
                self.visit_user(reader, tally);
            }
        }
    }

    fn visit_user(&mut self, user: Inst, tally: &mut Tally) {
        let data = &self.func[user];
        let computes_scalar = data.is(Flags::SALU) || is_scalar_transcendental(data);
        let is_scalar_code = if is_rename(data) { has_scalar_result(self.func, data) } else { computes_scalar };
        let has_scalar_address = data.is(Flags::SMEM) || data.get(OperandName::Srsrc).is_some();
        if is_scalar_code && self.can_move(user) {
            self.add(user);
        } else if is_scalar_code || has_scalar_address || self.rules.needs_scalars(data) {
            tally.has_scalar_user = true;
        } else {
            // Vector code would have to get the scalar back into a VGPR, or give it a place on the constant bus.
            tally.saving -= 1;
        }
    }
}
