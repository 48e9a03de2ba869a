//! Value numbering: finds an equal instruction that dominates the current one.
//!
//! The table has no scopes. In a preorder of the dominator tree, an entry that does not dominate the current block
//! dominates no later one either, so it is simply overwritten.

use std::hash::{Hash, Hasher};

use comber_mir::{Block, Effects, Function, G, Id, Inst, InstData, Operand, Position};
use rustc_hash::FxHasher;

use super::Combiner;
use super::value_table::Entry;
use crate::opt::Bits;
use crate::opt::speculation::speculation_cost;

/// What an instruction may cost if it is to leave a conditional.
const MAX_HOIST_COST: u32 = 2;
/// How many blocks away its twin may be.
const MAX_HOIST_DISTANCE: u32 = 32;
/// How many instructions may leave one side of a conditional, which some waves skip.
const MAX_HOISTED: u8 = 4;

fn commutes(data: &InstData) -> bool {
    data.generic().is_some_and(G::commutes)
}

/// Gives the same hash for both orders of operands that commute.
fn hash(func: &Function, data: &InstData, version: u32) -> u32 {
    let mut hasher = FxHasher::default();
    let result_type = data.results().next().map(|result| func.ty(result));
    (data.opcode, version, result_type).hash(&mut hasher);
    let mut args = data.args();
    if commutes(data) {
        let left = data.arg(0).index();
        let right = data.arg(1).index();
        hasher.write_usize(left.min(right));
        hasher.write_usize(left.max(right));
        args = &args[2..];
    }
    for arg in args {
        match arg.vreg() {
            Some(reg) => hasher.write_usize(reg.index()),
            None => arg.hash(&mut hasher),
        }
    }
    hasher.finish() as u32
}

fn are_swapped(left: &[Operand], right: &[Operand]) -> bool {
    left[0] == right[1] && left[1] == right[0] && left[2..] == right[2..]
}

fn computes_the_same(func: &Function, left: &InstData, right: &InstData) -> bool {
    if left.opcode != right.opcode {
        return false;
    }
    let has_same_args = left.args() == right.args() || (commutes(left) && are_swapped(left.args(), right.args()));
    let left_types = left.results().map(|reg| func.ty(reg));
    let right_types = right.results().map(|reg| func.ty(reg));
    has_same_args && left_types.eq(right_types) && left.mem() == right.mem()
}

impl Combiner<'_, '_> {
    /// Replaces `inst` by an equal instruction, or records it. `bits` is what is known of its first result.
    pub(super) fn number(&mut self, inst: Inst, effects: Effects, bits: Option<Bits>) {
        let func = &*self.func;
        let data = &func[inst];
        let version = self.memory.version_for(data, effects);
        let hash = hash(func, data, version);
        let newest_operand = data.uses().max_by_key(|reg| reg.index());
        let is_equal = |entry: Entry| entry.version == version && computes_the_same(func, &func[entry.inst], data);
        let place = self.values.probe(newest_operand, hash, is_equal);
        if let Some(Entry { inst: earlier, .. }) = self.values.get(place) {
            if self.is_available(earlier, data, effects) {
                return self.merge_into(earlier, inst, bits);
            }
            if let Some(fork) = self.shared_place(earlier, data) {
                self.hoisted[self.func[earlier].block()] += 1;
                self.func.move_to(earlier, Position::Before(self.func.terminator(fork)));
                return self.merge_into(earlier, inst, bits);
            }
        }
        if let Some(bits) = bits {
            self.known.set(data.result(), bits);
        }
        self.values.set(place, hash, Entry { inst, version });
    }

    /// Whether an equal instruction may stand for `data`, which has these effects, from where it is.
    fn is_available(&self, earlier: Inst, data: &InstData, effects: Effects) -> bool {
        let home = self.func[earlier].block();
        let depends_on_block = data.is_phi() || effects.contains(Effects::CONVERGENT);
        home == data.block() || (!depends_on_block && self.dom.dominates(home, data.block()))
    }

    /// The block that starts a conditional, if a cheap instruction from one side would serve `data` from there.
    fn shared_place(&self, earlier: Inst, data: &InstData) -> Option<Block> {
        let side = self.func[earlier].block();
        let &[fork] = self.func.preds(side) else { return None };
        let &[join] = self.func.succs(side) else { return None };
        if self.dom.idom(join) != Some(fork) || !self.dom.dominates(fork, data.block()) {
            return None;
        }
        let distance = self.dom.rpo_index(data.block()).abs_diff(self.dom.rpo_index(side));
        let cost = speculation_cost(self.func, data)?;
        let pays = distance <= MAX_HOIST_DISTANCE && cost <= MAX_HOIST_COST && self.hoisted[side] < MAX_HOISTED;
        pays.then_some(fork)
    }

    /// Makes `earlier` stand for `inst` too. It may then only promise what both did.
    fn merge_into(&mut self, earlier: Inst, inst: Inst, bits: Option<Bits>) {
        if let Some(bits) = bits
            && let Some(kept) = self.bits(self.func[earlier].result())
        {
            self.known.set(self.func[earlier].result(), kept.meet(bits));
        }
        let flags = self.func[inst].flags;
        self.func[earlier].flags &= flags;
        for index in 0..self.func[inst].defs().len() {
            if let Some(old) = self.func[inst].defs()[index].vreg()
                && let Some(new) = self.func[earlier].defs()[index].vreg()
            {
                self.replace(old, new);
            }
        }
        self.erase(inst);
    }
}
