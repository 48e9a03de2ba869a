//! Brings addresses to the form `PtrAdd(PtrAdd(base, variable), constant)`.
//!
//! Neighbouring accesses then share the variable part, and the constant can go in an instruction's offset field.

use comber_mir::{Constant, G, InstFlags, Type, VReg};

use super::addends::Sum;
use super::fold::signed;
use super::{Combiner, NO_FLAGS, Node};
use crate::opt::WORD_BITS;

/// A larger constant that was added to a 64-bit base stays there: it would hardly fit an offset field.
const SMALL_DISPLACEMENT: u64 = 4096;

/// A pointer as another one plus a constant.
#[derive(Clone, Copy)]
struct Displaced {
    base: VReg,
    displacement: i64,
    /// The flags of that addition.
    flags: InstFlags,
}

/// Whether a constant that was added to a pointer of this type should be added last instead.
fn should_move(displacement: i64, pointer: Type) -> bool {
    let is_small = displacement.unsigned_abs() < SMALL_DISPLACEMENT;
    displacement != 0 && (is_small || pointer.bits() <= WORD_BITS)
}

impl Combiner<'_, '_> {
    pub(super) fn pointer_add(&mut self, mut node: Node) -> Option<VReg> {
        let may_gain_flag = node.flags.contains(InstFlags::INBOUNDS) && !node.flags.contains(InstFlags::NUW);
        if may_gain_flag && self.is_non_negative(node.right) {
            node.flags |= InstFlags::NUW;
            self.set_flags(node.inst, node.flags);
        }
        if let Some(offset) = self.func.int_of(node.right) {
            return self.add_constant(node, offset);
        }
        let offset_type = self.ty(node.right);
        let is_scalar = !offset_type.is_vector() && offset_type.bits() <= u64::BITS;
        if is_scalar { self.move_constants_out(node) } else { None }
    }

    /// Adds the constants in the base and in the offset of `node` last.
    fn move_constants_out(&mut self, node: Node) -> Option<VReg> {
        let pointer = self.displaced_base(node);
        let offset = self.split_addend(node.right);
        if pointer.is_none() && offset.is_none() {
            return None;
        }
        let pointer = pointer.unwrap_or(Displaced { base: node.left, displacement: 0, flags: node.flags });
        let Sum { variable, addend } = offset.unwrap_or(Sum::without_addend(node.right));
        // The address between the two steps lies between the base and the result only if no step goes backwards.
        let is_monotonic = addend >= 0 && pointer.displacement >= 0 && self.is_non_negative(variable);
        let flags = if is_monotonic { node.flags & pointer.flags } else { NO_FLAGS };
        let shared = self.binary(G::PtrAdd, flags, pointer.base, variable);
        let total = addend + i128::from(pointer.displacement);
        let constant = self.func.bits(self.ty(node.right), total as u128);
        let node = self.change_operands(node, flags, shared, constant);
        self.pointer_add(node)
    }

    /// The base of `node`, if it has a constant that should move.
    fn displaced_base(&mut self, node: Node) -> Option<Displaced> {
        if let Some(Constant::Global { id, offset }) = self.func.constant_of(node.left)
            && should_move(offset, node.ty)
        {
            let base = self.func.constant(node.ty, Constant::Global { id, offset: 0 });
            return Some(Displaced { base, displacement: offset, flags: node.flags });
        }
        let inner = self.node_if(node.left, G::PtrAdd)?;
        let displacement = self.func.int_of(inner.right).filter(|&offset| should_move(offset, node.ty))?;
        Some(Displaced { base: inner.left, displacement, flags: inner.flags })
    }

    /// Joins a constant offset with the one that the base has already.
    fn add_constant(&mut self, node: Node, offset: i64) -> Option<VReg> {
        if offset == 0 {
            return Some(node.left);
        }
        let offset_type = self.ty(node.right);
        let plus_offset = |first: i64| signed(first.wrapping_add(offset) as u128, offset_type.element_bits()) as i64;
        if let Some(Constant::Global { id, offset: first }) = self.func.constant_of(node.left) {
            return Some(self.func.constant(node.ty, Constant::Global { id, offset: plus_offset(first) }));
        }
        let inner = self.node_if(node.left, G::PtrAdd)?;
        let first = self.func.int_of(inner.right)?;
        let total = self.func.int(offset_type, plus_offset(first));
        let node = self.change_operands(node, node.flags & inner.flags, inner.left, total);
        self.pointer_add(node)
    }
}
