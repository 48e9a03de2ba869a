//! `si-fix-sgpr-copies`: makes legal every place where a vector register feeds scalar code.
//!
//! Such a value is one on which the active lanes agree. Either the first lane is read, or the scalar code that depends
//! on it moves to the VALU, whichever takes fewer instructions.
//!
//! Needs selected SSA form and keeps it. It first decides what moves, then converts those instructions, and last makes
//! the operands around them legal. No register changes its width: a 16-bit result is widened by a `REG_SEQUENCE`, and
//! a 16-bit operand names a `lo16`. So the result is legal in whatever order the copies are taken.

mod convert;
mod legalize;

use comber_amdgpu_mc::{Flags, OperandName};
use comber_mir::analysis::users;
use comber_mir::{Function, G, Inst, InstData, Lists, RegOperand, Result, Table, VReg};
use smallvec::SmallVec;

use self::legalize::Fixer;
use crate::context::Context;
use crate::info::instr::{TargetInst, bank_of};
use crate::info::registers::{Bank, CLASSES, SCC, VREG_1};

/// Code stays scalar if that saves at least this many vector instructions.
const MIN_SAVING: i32 = 4;
/// More scalar code than this is not looked at further, and stays scalar.
const MAX_CHAIN: usize = 32;

pub(crate) fn fix_sgpr_copies(func: &mut Function, cx: &mut Context) -> Result<()> {
    let mut crossings: Vec<Inst> = func.all_insts().filter(|&inst| is_crossing(func, &func[inst])).collect();
    if crossings.is_empty() {
        return Ok(());
    }
    if let Some(seed) = cx.options.shuffle_schedule {
        crossings.sort_by_key(|&inst| {
            u64::from(func[inst].loc.0).wrapping_add(seed).wrapping_mul(seed | 1).rotate_left(seed as u32)
        });
    }
    let mut planner = Planner { users: users(func), moves: func.inst_table(false), order: Vec::new(), func };
    crossings.iter().for_each(|&inst| planner.consider(inst));

    let Planner { users, order, .. } = planner;
    let results = order.iter().flat_map(|&inst| func[inst].results());
    let affected: Vec<Inst> = results.flat_map(|result| users[result].iter().copied()).chain(crossings).collect();
    let mut fixer = Fixer::new(func, &cx.gpu);
    fixer.convert_all(&order);
    affected.into_iter().for_each(|inst| fixer.legalize(inst));
    Ok(())
}

/// Leaves out lane masks, which another of LLVM's passes deals with.
fn is_vector(func: &Function, reg: RegOperand) -> bool {
    let is_mask = reg.vreg().and_then(|reg| func.class(reg)) == Some(VREG_1);
    bank_of(func, reg).is_some_and(|bank| bank != Bank::Sgpr) && !is_mask
}

fn is_rename(data: &InstData) -> bool {
    matches!(data.generic(), Some(G::Copy | G::Phi | G::RegSequence | G::InsertSubreg))
}

fn has_scalar_result(func: &Function, data: &InstData) -> bool {
    data.defs().first().and_then(|def| bank_of(func, def.reg()?)) == Some(Bank::Sgpr)
}

fn is_crossing(func: &Function, data: &InstData) -> bool {
    is_rename(data) && has_scalar_result(func, data) && data.regs().any(|reg| !reg.is_def() && is_vector(func, reg))
}

/// The instructions that read the SCC that `inst` defines.
fn scc_readers(func: &Function, inst: Inst) -> SmallVec<[Inst; 2]> {
    let touches =
        |inst: Inst, is_def: bool| func[inst].regs().any(|reg| reg.phys() == Some(SCC) && reg.is_def() == is_def);
    let mut readers = SmallVec::new();
    for next in std::iter::successors(func.next(inst), |&inst| func.next(inst)).take_while(|_| touches(inst, true)) {
        readers.extend(touches(next, false).then_some(next));
        if touches(next, true) {
            break;
        }
    }
    readers
}

struct Planner<'p, 'a> {
    func: &'p Function<'a>,
    users: Lists<VReg, Inst>,
    moves: Table<Inst, bool>,
    order: Vec<Inst>,
}

impl Planner<'_, '_> {
    /// In comber's own code the scalar phis and conditions belong to the wave's graph, and so must stay scalar.
    fn can_move(&self, inst: Inst) -> bool {
        let (func, data) = (self.func, &self.func[inst]);
        if is_rename(data) {
            return data.results().next().is_some() && (func.is_foreign() || !data.is_phi());
        }
        let (readers, reads_scc) =
            (scc_readers(func, inst), data.regs().any(|reg| reg.phys() == Some(SCC) && !reg.is_def()));
        let defines_only_virtual = data.defs().iter().all(|def| def.vreg().is_some());
        let condition_fits = func.is_foreign()
            && convert::gives_mask(data)
            && readers.iter().all(|&reader| convert::takes_mask(&func[reader]));
        convert::has_vector_form(data)
            && defines_only_virtual
            && (readers.is_empty() || condition_fits)
            && (!reads_scc || func.is_foreign())
    }

    /// Follows the scalar code that depends on a crossing, and has it moved unless it is better left.
    fn consider(&mut self, crossing: Inst) {
        let func = self.func;
        // There is no reading the first lane of half a register, or of a phi's operand.
        let is_half = |reg: RegOperand| {
            reg.sub.units == 1
                || reg
                    .vreg()
                    .and_then(|reg| func.class(reg))
                    .is_some_and(|class| CLASSES[usize::from(class.0)].units == 1)
        };
        let is_forced = func.is_foreign() && (func[crossing].opcode != G::Copy || func[crossing].regs().any(is_half));
        if self.moves[crossing] || !self.can_move(crossing) {
            return;
        }
        let (start, mut saving, mut must_read_lane) = (self.order.len(), -1, false);
        self.moves[crossing] = true;
        self.order.push(crossing);
        let mut next = start;
        while let Some(&inst) = self.order.get(next).filter(|_| is_forced || next - start <= MAX_CHAIN) {
            next += 1;
            saving += i32::from(!is_rename(&func[inst]));
            // Another crossing that feeds this code needs its own read of the first lane, if the code stays.
            let feeders = func[inst].uses().filter_map(|reg| func.def_inst(reg)).filter(|&def| def != crossing);
            saving -= feeders.filter(|&def| is_crossing(func, &func[def])).count() as i32;
            let readers = scc_readers(func, inst).into_iter().filter(|&reader| func[reader].opcode != G::Copy);
            for user in
                func[inst].results().take(1).flat_map(|result| self.users[result].iter().copied()).chain(readers)
            {
                let data = &func[user];
                let is_scalar_code = if is_rename(data) { has_scalar_result(func, data) } else { data.is(Flags::SALU) };
                if is_scalar_code && self.can_move(user) {
                    self.order.extend((!std::mem::replace(&mut self.moves[user], true)).then_some(user));
                } else if is_scalar_code
                    || data.is(Flags::SMEM)
                    || data.get(OperandName::Srsrc).is_some()
                    || !func.is_foreign() && !data.is(Flags::VALU)
                {
                    must_read_lane = true;
                } else {
                    saving -= 1;
                }
            }
        }
        let is_too_long = next < self.order.len();
        if !is_forced
            && (is_too_long || saving >= MIN_SAVING || must_read_lane && (next == start + 1 || !func.is_foreign()))
        {
            self.order.drain(start..).for_each(|inst| self.moves[inst] = false);
        }
    }
}
