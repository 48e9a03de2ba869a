//! Value numbering: finds an equal instruction that dominates the current one.
//!
//! The table has no scopes. In a preorder of the dominator tree, an entry that does not dominate the current block
//! dominates no later one either, so it is simply overwritten.

use comber_mir::{Block, Effects, Function, G, Id, Inst, InstData, Operand, Position, Reg, RegOperand, VReg};

use super::{Combiner, Node};
use crate::opt::speculation::speculation_cost;

/// What an instruction may cost if it is to leave a conditional.
const MAX_HOIST_COST: u32 = 2;
/// How many blocks away its twin may be.
const MAX_HOIST_DISTANCE: u32 = 32;
/// How many instructions may leave one side of a conditional, which some waves skip.
const MAX_HOISTED: u8 = 4;

/// Spreads a word over all bits, so that sums of the results hardly ever agree by chance.
#[inline(always)]
fn scramble(word: u64) -> u32 {
    /// Two to the 64 over the golden ratio, which spreads neighbouring numbers evenly.
    const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
    let product = word.wrapping_mul(MULTIPLIER);
    (product >> u32::BITS) as u32 ^ product as u32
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
    /// Makes an instruction use the values that stand for its operands now, and returns the hash of those. It is the
    /// same for both orders of the first two. Operands that have few possible values count for nothing.
    #[inline(always)]
    pub(super) fn update_operands(&mut self, inst: Inst) -> u32 {
        let mut hash = 0u32;
        for (position, operand) in (0u64..).zip(self.func[inst].args_mut()) {
            let word = if let Operand::Reg(RegOperand { reg: Reg::Virtual(reg), .. }) = operand {
                if let Some(replacement) = self.values[*reg].replacement {
                    *reg = replacement;
                }
                reg.index() as u64
            } else {
                match *operand {
                    Operand::Imm(value) => value as u64,
                    Operand::Block(block) => block.index() as u64,
                    Operand::Frame(object) => object.index() as u64,
                    _ => continue,
                }
            };
            hash = hash.wrapping_add(scramble(word ^ (position.max(1) << u32::BITS)));
        }
        hash
    }

    /// Notes that a rule has changed the operands of the instruction that is being visited.
    pub(super) fn hash_again(&mut self, node: Node) {
        self.values[node.result].hash = self.update_operands(node.inst);
    }

    /// Replaces an instruction by an equal one, or records it.
    #[inline(always)]
    pub(super) fn number(&mut self, node: &Node) {
        let value = &self.values[node.result];
        let kind = (node.ty.element_bits() << u8::BITS) | node.opcode as u32;
        let hash = value.hash.wrapping_add(scramble((u64::from(value.version) << u32::BITS) | u64::from(kind)));
        self.look_up(node.inst, node.result, hash);
    }

    /// As [`Self::number`], for an instruction that has no node. `hash` is that of its operands.
    #[inline(never)]
    pub(super) fn number_several_results(&mut self, inst: Inst, hash: u32, effects: Effects) {
        let data = &self.func[inst];
        let Some(first) = data.results().next() else { return };
        let version = self.memory.version_for(data, effects);
        self.values[first].version = version;
        self.look_up(inst, first, hash.wrapping_add(scramble(version.into())));
    }

    /// `result` is the first of `inst`, and stands for it in the table.
    #[inline(always)]
    fn look_up(&mut self, inst: Inst, result: VReg, hash: u32) {
        let place = self.numbered.probe(hash, |earlier| self.is_equal(earlier, inst, result));
        if let Some(earlier) = place.value
            && self.reuse(earlier, inst)
        {
            return;
        }
        self.numbered.set(place, result);
    }

    #[inline(never)]
    fn is_equal(&self, earlier: VReg, inst: Inst, result: VReg) -> bool {
        let func = &*self.func;
        self.values[earlier].version == self.values[result].version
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
        if pays { Some(fork) } else { None }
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
