//! Pairs `f32` operations into packed ones, where the processor has those.
//!
//! The search starts from neighbouring words of a tuple, such as the data of a store, and follows both values up for
//! as long as the same operation computes them. Two operations are paired if their operands can lie side by side
//! without moves. The packed one takes the place of the later of the two, and the old results become its halves.
//!
//! Needs legal generic SSA form and keeps it. Each value is visited once.

use std::cell::OnceCell;
use std::collections::BinaryHeap;

use comber_amdgpu_mc::Flags;
use comber_mir::analysis::users_in;
use comber_mir::{
    Builder, Function, G, Inst, InstData, List, ListsIn, Operand, Position, Result, Scratch, TableIn, Type, VReg,
};
use smallvec::SmallVec;

use super::may_call;
use crate::context::Context;
use crate::info::operations::Operation;
use crate::intrinsics::Builtin;

const PACKED: Type = Type::F32.vector(2);

/// A value with more users than this is not worth the search of them.
const MAX_USERS: usize = 64;

/// How many casts in a row are looked through.
const MAX_CASTS: usize = 4;

type Pair = [VReg; 2];

struct Pairer<'p, 'f, 'a> {
    func: &'f Function<'a>,
    scratch: &'p Scratch,
    /// They are listed once two operations could be paired.
    users: OnceCell<ListsIn<'p, VReg, Inst>>,
    /// Where each instruction is, or will be once it is paired.
    places: TableIn<'p, Inst, u32>,
    /// The pair that a value has been seen in.
    seen_in: TableIn<'p, VReg, Option<Pair>>,
    /// The pair of registers that a value must lie in.
    bound_to: TableIn<'p, VReg, Option<Pair>>,
    pairings: List<'p, Pairing>,
}

/// Two instructions that are to become one.
struct Pairing {
    low: Inst,
    high: Inst,
    /// The one of the two whose place the packed instruction takes.
    later: Inst,
}

fn can_pack(func: &Function, data: &InstData) -> bool {
    data.generic().is_some_and(|opcode| Operation::on(opcode, PACKED).is_some()) && func.ty(data.result()) == Type::F32
}

fn uses_matrix_core(func: &Function) -> bool {
    let is_matrix_operation = |called: Builtin| called.opcode().is_some_and(|opcode| opcode.desc().is(Flags::MFMA));
    may_call(func, is_matrix_operation) && func.unordered_insts().filter_map(Builtin::of).any(is_matrix_operation)
}

pub(crate) fn pair_floats(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    // A packed operation cannot issue while the matrix core is busy.
    if !cx.gpu.features().packed_f32 || !func.may_have(G::Merge) || uses_matrix_core(func) {
        return Ok(());
    }
    for pairing in find_pairings(func, scratch) {
        pack(func, pairing);
    }
    Ok(())
}

fn find_pairings<'s>(func: &Function, scratch: &'s Scratch) -> List<'s, Pairing> {
    let mut seeds = scratch.list();
    let mut places = scratch.inst_table(func, 0);
    let mut place = 0;
    for &block in func.layout() {
        for (inst, data) in func.entries(block) {
            places[inst] = place;
            place += 1;
            if data.opcode == G::Merge {
                add_seeds(func, data, &mut seeds);
            }
        }
    }
    if seeds.is_empty() {
        return scratch.list();
    }
    let mut pairer = Pairer {
        func,
        scratch,
        users: OnceCell::new(),
        places,
        seen_in: scratch.vreg_table(func, None),
        bound_to: scratch.vreg_table(func, None),
        pairings: scratch.list(),
    };
    pairer.search(seeds);
    pairer.pairings
}

/// Adds the aligned pairs of floats that a `Merge` puts into a tuple.
fn add_seeds(func: &Function, data: &InstData, seeds: &mut List<Pair>) {
    if data.uses().any(|part| func.ty(part).bits() != 32) {
        return;
    }
    for high in (1..data.args().len()).step_by(2) {
        let pair = [high - 1, high].map(|index| without_casts(func, data.arg(index)));
        if pair.iter().all(|&part| func.ty(part) == Type::F32) {
            seeds.push(pair);
        }
    }
}

fn without_casts(func: &Function, value: VReg) -> VReg {
    let casts = std::iter::successors(Some(value), |&value| Some(func.def_if(value, G::Bitcast)?.arg(0)));
    casts.take(MAX_CASTS).last().unwrap_or(value)
}

/// The operands of two like instructions, side by side.
fn operand_pairs<'f>(func: &'f Function, low: Inst, high: Inst) -> impl Iterator<Item = Pair> + 'f {
    func[low].uses().zip(func[high].uses()).map(Pair::from)
}

/// What two values are the negations of, if both are negations.
fn negated_pair(func: &Function, [low, high]: Pair) -> Option<Pair> {
    Some([func.def_if(low, G::FNeg)?.arg(0), func.def_if(high, G::FNeg)?.arg(0)])
}

impl Pairer<'_, '_, '_> {
    /// Takes the latest instructions first, so that their users have found their places.
    fn search(&mut self, seeds: List<Pair>) {
        let func = self.func;
        let mut pending = seeds;
        let mut candidates = self.scratch.list();
        // The place of each candidate's later instruction, and the candidate's index.
        let mut work = BinaryHeap::with_capacity(2 * pending.len());
        loop {
            for pair in pending.drain(..) {
                if let Some([low, high]) = self.claim(pair) {
                    work.push((self.places[low].max(self.places[high]), candidates.len()));
                    candidates.push([low, high]);
                }
            }
            let Some((place, index)) = work.pop() else { return };
            let [low, high] = candidates[index];
            if !matches!(func[low].generic(), Some(G::Extract | G::Merge)) {
                pending.extend(operand_pairs(func, low, high));
            }
            if [low, high].iter().all(|&inst| can_pack(func, &func[inst]) && self.can_wait(inst, place)) {
                self.try_pair(low, high, place);
            }
        }
    }

    /// The instructions that compute two values, if they are alike and neither value has been seen before.
    fn claim(&mut self, pair: Pair) -> Option<[Inst; 2]> {
        let func = self.func;
        let low = func.def_inst(pair[0])?;
        let high = func.def_inst(pair[1])?;
        let is_alike = func[low].opcode == func[high].opcode
            && func[low].block() == func[high].block()
            && func[low].operands().len() == func[high].operands().len()
            && func[low].mem().is_empty();
        if pair[0] == pair[1] || !is_alike || pair.iter().any(|&value| self.seen_in[value].is_some()) {
            return None;
        }
        for value in pair {
            self.seen_in[value] = Some(pair);
        }
        Some([low, high])
    }

    /// Whether nothing needs an instruction's result until after `place`.
    fn can_wait(&self, inst: Inst, place: u32) -> bool {
        let users = &self.users.get_or_init(|| users_in(self.func, self.scratch))[self.func[inst].result()];
        users.len() <= MAX_USERS && users.iter().all(|&user| self.func[user].is_phi() || self.places[user] > place)
    }

    fn try_pair(&mut self, low: Inst, high: Inst, place: u32) {
        let func = self.func;
        let operands = operand_pairs(func, low, high).map(|pair| negated_pair(func, pair).unwrap_or(pair));
        let results = [func[low].result(), func[high].result()];
        let apart: SmallVec<[Pair; 4]> = operands.chain([results]).filter(|&pair| !self.is_adjacent(pair)).collect();
        if !apart.iter().all(|&pair| self.can_bind(pair)) {
            return;
        }
        for pair in apart {
            for value in pair {
                self.bound_to[value] = Some(pair);
            }
        }
        let later = if self.places[low] == place { low } else { high };
        self.pairings.push(Pairing { low, high, later });
        self.places[low] = place;
        self.places[high] = place;
    }

    /// Whether a packed instruction can name both values as they are.
    fn is_adjacent(&self, [low, high]: Pair) -> bool {
        let func = self.func;
        // These would have been modifiers of an operation that is not packed.
        let is_modifier = func.def_if(low, G::FAbs).is_some() || func.def_if(low, G::FpExt).is_some();
        let is_splat = low == high && !is_modifier;
        let are_constants = func.bits_of(low).is_some() && func.bits_of(high).is_some();
        is_splat || are_constants || self.home(low).is_some_and(|home| self.home(high) == Some(home))
    }

    /// The tuple that a value is a word of, and the index of the aligned pair of words that it lies in.
    fn home(&self, value: VReg) -> Option<(VReg, i64)> {
        let def = &self.func[self.func.def_inst(without_casts(self.func, value))?];
        match def.generic()? {
            G::Extract => Some((def.arg(0), def.imm_arg(1) / i64::from(PACKED.bits()))),
            G::Trunc => Some((def.arg(0), 0)),
            _ => None,
        }
    }

    /// Whether each value is computed into a register of its own, which no other pair has claimed.
    fn can_bind(&self, pair: Pair) -> bool {
        pair.iter().all(|&value| {
            let def = self.func.def_inst(without_casts(self.func, value)).and_then(|def| self.func[def].generic());
            let has_own_register = !matches!(def, None | Some(G::Extract | G::Trunc | G::FNeg | G::FAbs));
            has_own_register && self.bound_to[value].is_none_or(|bound| bound == pair)
        })
    }
}

fn pack(func: &mut Function, Pairing { low, high, later }: Pairing) {
    let opcode = func[low].generic().expect("it is generic");
    let operands: SmallVec<[Pair; 3]> = operand_pairs(func, low, high).collect();
    let mut b = Builder::before(func, later);
    let mut args = SmallVec::<[Operand; 3]>::new();
    for pair in operands {
        let negated = negated_pair(&b, pair);
        let mut merged = b.value(G::Merge, PACKED, &negated.unwrap_or(pair).map(Operand::from));
        if negated.is_some() {
            merged = b.unary(G::FNeg, merged);
        }
        args.push(merged.into());
    }
    b.flags = b[low].flags & b[high].flags;
    let packed = b.value(opcode, PACKED, &args);
    for (inst, offset) in [(low, 0i64), (high, 32)] {
        func.move_to(inst, Position::Before(later));
        func.rewrite(inst, G::Extract, &[func[inst].defs()[0], packed.into(), offset.into()]);
    }
}
