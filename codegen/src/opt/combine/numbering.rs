//! Value numbering: finds an equal instruction that dominates the current one.
//!
//! The table has no scopes. In a preorder of the dominator tree, an entry that does not dominate the current block
//! dominates no later one either, so it is simply overwritten.

use comber_mir::{Block, Effects, Function, G, Id, Inst, InstData, Operand, Position, VReg};

use super::{Combiner, Node};
use crate::opt::Bits;
use crate::opt::speculation::speculation_cost;

/// What an instruction may cost if it is to leave a conditional.
const MAX_HOIST_COST: u32 = 2;
/// How many blocks away its twin may be.
const MAX_HOIST_DISTANCE: u32 = 32;
/// How many instructions may leave one side of a conditional, which some waves skip.
const MAX_HOISTED: u8 = 4;

/// Adds a word to a hash. The high half of the result depends on all of both.
#[inline(always)]
fn mix(hash: u64, word: u64) -> u64 {
    /// Two to the 64 over the golden ratio, which spreads neighbouring numbers evenly.
    const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
    const ROTATION: u32 = 23;
    (hash.rotate_left(ROTATION) ^ word).wrapping_mul(MULTIPLIER)
}

/// Operands that are rare, or of few values, count for nothing.
#[inline(always)]
fn mix_operands(mut hash: u64, operands: &[Operand]) -> u64 {
    for operand in operands {
        if let Some(reg) = operand.vreg() {
            hash = mix(hash, reg.index() as u64);
        } else if let Some(value) = operand.imm() {
            hash = mix(hash, value as u64);
        } else if let Some(block) = operand.block() {
            hash = mix(hash, block.index() as u64);
        } else if let Operand::Frame(object) = operand {
            hash = mix(hash, object.index() as u64);
        }
    }
    hash
}

/// Gives the same hash for both orders of operands that commute.
#[inline(always)]
fn hash_node(node: &Node, data: &InstData, version: u32) -> u64 {
    let kind = (u64::from(version) << u8::BITS) | node.opcode as u64;
    let hash = mix(kind, node.ty.bits().into());
    if !node.opcode.commutes() {
        return mix_operands(hash, data.args());
    }
    let older = node.left.min(node.right).index() as u64;
    let newer = node.left.max(node.right).index() as u64;
    mix_operands(mix(hash, (newer << u32::BITS) | older), &data.args()[2..])
}

fn commutes(data: &InstData) -> bool {
    data.generic().is_some_and(G::commutes)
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
    /// Replaces an instruction by an equal one, or records it. `bits` is what is known of its result.
    #[inline(always)]
    pub(super) fn number(&mut self, node: Node, effects: Effects, bits: Option<Bits>) {
        let data = &self.func[node.inst];
        let version = self.memory.version_for(data, effects);
        let hash = hash_node(&node, data, version);
        if let Some(bits) = bits {
            self.known.set(node.result, bits);
        }
        self.look_up(node.inst, node.result, hash, version);
    }

    /// As [`Self::number`], for an instruction that has no node.
    #[inline(never)]
    pub(super) fn number_several_results(&mut self, inst: Inst, effects: Effects) {
        let data = &self.func[inst];
        let Some(first) = data.results().next() else { return };
        let version = self.memory.version_for(data, effects);
        let hash = mix_operands(version.into(), data.args());
        self.look_up(inst, first, hash, version);
    }

    /// `result` is the first of `inst`, and stands for it in the table.
    #[inline(always)]
    fn look_up(&mut self, inst: Inst, result: VReg, hash: u64, version: u32) {
        let hash = (hash >> u32::BITS) as u32;
        let place = self.numbered.probe(hash, |earlier| self.is_equal(earlier, inst, version));
        if let Some(earlier) = place.value
            && self.reuse(earlier, inst)
        {
            return;
        }
        self.values[result].version = version;
        self.numbered.set(place, result);
    }

    #[inline(never)]
    fn is_equal(&self, earlier: VReg, inst: Inst, version: u32) -> bool {
        let func = &*self.func;
        self.values[earlier].version == version
            && func.def_inst(earlier).is_some_and(|def| computes_the_same(func, &func[def], &func[inst]))
    }

    /// Replaces `inst` by the equal instruction that defines `value`, if that can serve. Returns whether it did.
    #[inline(never)]
    fn reuse(&mut self, value: VReg, inst: Inst) -> bool {
        let earlier = self.func.def_inst(value).expect("the walk erases nothing that it has numbered");
        let data = &self.func[inst];
        if !self.is_available(earlier, data) {
            let Some(fork) = self.shared_place(earlier, data) else { return false };
            self.hoisted[self.func[earlier].block()] += 1;
            self.func.move_to(earlier, Position::Before(self.func.terminator(fork)));
        }
        self.merge_into(earlier, inst);
        true
    }

    /// Whether an equal instruction may stand for `data` from where it is.
    fn is_available(&self, earlier: Inst, data: &InstData) -> bool {
        let home = self.func[earlier].block();
        if home == data.block() {
            return true;
        }
        let depends_on_block = data.is_phi() || data.generic_effects().contains(Effects::CONVERGENT);
        !depends_on_block && self.dom.dominates(home, data.block())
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
    fn merge_into(&mut self, earlier: Inst, inst: Inst) {
        let kept = self.func[earlier].result();
        if let Some(first) = self.bits(kept)
            && let Some(second) = self.bits(self.func[inst].result())
        {
            self.known.set(kept, first.meet(second));
        }
        let flags = self.func[earlier].flags & self.func[inst].flags;
        if flags != self.func[earlier].flags {
            self.set_flags(earlier, flags);
        }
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
