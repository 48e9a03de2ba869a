//! Accesses and bitcasts of types that SPIR-V lacks, or that have no layout there.

use comber_mir::{Builder, G, InstFlags, MemOperand, Ordering, Result, Type, VReg};

use super::{Legalizer, Operation, Outcome, Regs};
use crate::info::instructions::BuildSpirv;
use crate::info::types::{Action, WIDEST_INT_BYTES, WORD_BITS, int_of_size, is_bool, vector_or_scalar};
use crate::legalize::bytes::{repack, same_bytes};

/// Whether each element of a type has bytes of its own. The elements of a vector are packed.
fn has_whole_elements(ty: Type) -> bool {
    ty.is_vector() && ty.element_bits().is_multiple_of(8)
}

/// The type whose elements are the widest pieces that are alike, for an access to `size` bytes of a `ty`.
fn in_pieces(ty: Type, size: u32) -> Type {
    if has_whole_elements(ty) {
        return ty;
    }
    let piece_size = 1 << size.trailing_zeros().min(WIDEST_INT_BYTES.ilog2());
    vector_or_scalar(int_of_size(piece_size), size / piece_size)
}

impl Legalizer<'_, '_, '_> {
    pub(super) fn access(&mut self, op: &Operation) -> Result<Outcome> {
        let mem = self.b[op.inst].mem()[0];
        let is_store = op.opcode == G::Store;
        let ty = if is_store { self.b.ty(op.args[0]) } else { op.ty };
        let is_storable = self.cx.is_storable(ty);
        if mem.is_atomic() {
            if !is_storable || ty.is_vector() || ty.bits() < WORD_BITS {
                return Err(self.unsupported(format_args!("an atomic access to a `{ty}`")));
            }
            if ty.is_pointer() {
                return Ok(self.atomic_on_pointer(op));
            }
        }
        if is_storable {
            if is_store && mem.ordering == Ordering::SeqCst && self.cx.target.is_shader {
                self.fence_after(op, mem);
            }
            return Ok(Outcome::Kept);
        }
        if is_store {
            self.store_pieces(op.args[0], op.args[1], mem);
            return Ok(Outcome::Replaced(Regs::new()));
        }
        Ok(self.load_pieces(ty, op.args[0], mem).into())
    }

    fn store_pieces(&mut self, mut value: VReg, address: VReg, mem: MemOperand) {
        let ty = self.b.ty(value);
        let pieces = in_pieces(ty, mem.size);
        if !has_whole_elements(ty) {
            value = same_bytes(&mut self.b, value, pieces);
        }
        for index in 0..pieces.lanes() {
            let (address, mem) = self.piece_of(address, mem, pieces, index);
            let piece = self.b.lane(value, index);
            self.b.store(piece, address, mem);
        }
    }

    fn load_pieces(&mut self, ty: Type, address: VReg, mem: MemOperand) -> VReg {
        let pieces = in_pieces(ty, mem.size);
        let mut loaded = Vec::new();
        for index in 0..pieces.lanes() {
            let (address, mem) = self.piece_of(address, mem, pieces, index);
            loaded.push(self.b.load(pieces.element(), address, mem));
        }
        let whole = self.b.gather(pieces, &loaded);
        same_bytes(&mut self.b, whole, ty)
    }

    /// The address of one element of `pieces`, and the access to it.
    fn piece_of(&mut self, mut address: VReg, mem: MemOperand, pieces: Type, index: u32) -> (VReg, MemOperand) {
        let size = pieces.element_bits() / 8;
        let offset = index * size;
        if offset != 0 {
            let bytes = self.b.int(self.cx.target.size_type(), offset.into());
            let mut b = Builder { flags: InstFlags::INBOUNDS, ..self.b.without_flags() };
            address = b.binary(G::PtrAdd, address, bytes);
        }
        (address, mem.part(offset, size))
    }

    /// Vulkan has no sequential consistency, and a releasing store alone would let a later load pass it.
    fn fence_after(&mut self, op: &Operation, store: MemOperand) {
        let at = self.b.after(op.inst);
        let fence = self.b.func.insert(at, G::Fence, &[], self.b.loc);
        let mem = MemOperand { ordering: Ordering::SeqCst, scope: store.scope, ..MemOperand::default() };
        self.b.set_mem(fence, &[mem]);
    }

    /// Does an atomic access to a pointer as one to an integer.
    fn atomic_on_pointer(&mut self, op: &Operation) -> Outcome {
        let size = self.cx.target.size_type();
        let mut args = op.args.clone();
        let values = if op.opcode == G::Store { &mut args[..1] } else { &mut args[1..] };
        for value in values {
            *value = self.b.cast(G::PtrToInt, size, *value);
        }
        let result = self.reissue_as(op, size, &args);
        result.map(|result| self.b.cast(G::IntToPtr, op.ty, result)).into()
    }

    pub(super) fn bitcast(&mut self, op: &Operation, action: Action) -> Outcome {
        let value = op.args[0];
        let from = self.b.ty(value);
        if from == op.ty {
            return value.into();
        }
        if action == Action::Keep && !is_bool(from) && !is_bool(op.ty) {
            return Outcome::Kept;
        }
        repack(&mut self.b, value, op.ty).into()
    }
}
