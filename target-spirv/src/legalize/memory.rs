//! Accesses and bitcasts of types that SPIR-V lacks, or that have no layout there.

use comber_mir::{Builder, G, InstFlags, MemOperand, Ordering, Result, Type, VReg};

use super::{Legalizer, Operation, Outcome, Regs};
use crate::instructions::BuildSpirv;
use crate::types::Action;

/// Reinterprets a value. A constant whose elements are alike stays a constant.
fn reinterpret(b: &mut Builder, ty: Type, value: VReg) -> VReg {
    let (from, to) = (b.ty(value).element_bits(), ty.element_bits());
    match b.bits_of(value).filter(|&bits| bits == 0 || to.is_multiple_of(from)) {
        Some(bits) => b.bits(ty, (0..to / from).fold(0, |all, copy| all | bits << (copy * from))),
        None => b.bitcast(ty, value),
    }
}

/// Converts between a value and the bytes that memory holds for it, which may have a few bits more.
pub(crate) fn same_bytes(b: &mut Builder, value: VReg, ty: Type) -> VReg {
    if b.ty(value).bits() == ty.bits() { reinterpret(b, ty, value) } else { repack(b, value, ty) }
}

/// Puts each element of the result together from the elements that overlap it. Bits past the last of those are zero.
fn repack(b: &mut Builder, value: VReg, to: Type) -> VReg {
    let (from_bits, to_bits, sources) = (b.ty(value).element_bits(), to.element_bits(), b.ty(value).lanes());
    let (from_int, to_int) = (Type::int(from_bits), Type::int(to_bits));
    let element = |lane: u32| {
        let (start, mut total) = (lane * to_bits, None);
        for source in start / from_bits..(start + to_bits).div_ceil(from_bits).min(sources) {
            let (part, distance) = (b.lane(value, source), i64::from(source * from_bits) - i64::from(start));
            if from_bits == to_bits {
                return b.bitcast(to.element(), part);
            }
            let part = b.bitcast(from_int, part);
            let part = if distance < 0 { b.binary_imm(G::LShr, part, -distance) } else { part };
            let part = b.resize(G::ZExt, to_int, part);
            let part = if distance > 0 { b.binary_imm(G::Shl, part, distance) } else { part };
            total = Some(total.map_or(part, |total| b.binary(G::Or, total, part)));
        }
        b.bitcast(to.element(), total.expect("the types differ by less than a byte"))
    };
    let elements: Vec<VReg> = (0..to.lanes()).map(element).collect();
    b.gather(to, &elements)
}

impl Legalizer<'_, '_, '_> {
    pub(super) fn access(&mut self, op: &Operation) -> Result<Outcome> {
        let (mem, is_store) = (self.b[op.inst].mem()[0], op.opcode == G::Store);
        let (ty, address) = if is_store { (self.b.ty(op.args[0]), op.args[1]) } else { (op.ty, op.args[0]) };
        let is_storable = self.cx.types.is_storable(&self.cx.info.types, ty);
        if mem.is_atomic() && (!is_storable || ty.is_vector() || ty.bits() < 32) {
            return Err(self.unsupported(format_args!("an atomic access to a `{ty}`")));
        } else if mem.is_atomic() && ty.is_pointer() {
            return Ok(self.atomic_on_pointer(op, usize::from(is_store)));
        } else if is_storable {
            if is_store && mem.ordering == Ordering::SeqCst && self.cx.target.is_shader {
                self.fence_after(op, mem);
            }
            return Ok(Outcome::Kept);
        }

        // The widest pieces that are alike. The elements of a vector are packed.
        let has_whole_elements = ty.is_vector() && ty.element_bits().is_multiple_of(8);
        let piece = if has_whole_elements { ty.element() } else { Type::int(8 << mem.size.trailing_zeros().min(3)) };
        let (size, count) = (piece.bits() / 8, 8 * mem.size / piece.bits());
        let whole = piece.vector(if count == 1 && !has_whole_elements { 0 } else { count as u16 });
        let stored =
            is_store.then(|| if has_whole_elements { op.args[0] } else { same_bytes(&mut self.b, op.args[0], whole) });
        let mut loaded = Vec::new();
        for index in 0..count {
            let (address, mem) = self.piece_of(address, mem, index * size, size);
            match stored.map(|stored| self.b.lane(stored, index)) {
                Some(value) => _ = self.b.store(value, address, mem),
                None => loaded.push(self.b.load(piece, address, mem)),
            }
        }
        if is_store {
            return Ok(Outcome::Replaced(Regs::new()));
        }
        let loaded = self.b.gather(whole, &loaded);
        Ok(same_bytes(&mut self.b, loaded, ty).into())
    }

    /// Vulkan has no sequential consistency, and a releasing store alone would let a later load pass it.
    fn fence_after(&mut self, op: &Operation, store: MemOperand) {
        let at = self.b.after(op.inst);
        let fence = self.b.func.insert(at, G::Fence, &[], self.b.loc);
        self.b
            .set_mem(fence, &[MemOperand { ordering: Ordering::SeqCst, scope: store.scope, ..MemOperand::default() }]);
    }

    fn piece_of(&mut self, address: VReg, mem: MemOperand, offset: u32, size: u32) -> (VReg, MemOperand) {
        let bytes = self.b.int(self.cx.target.size_type(), offset.into());
        let mut b = Builder { flags: InstFlags::INBOUNDS, ..self.b.without_flags() };
        (if offset == 0 { address } else { b.binary(G::PtrAdd, address, bytes) }, mem.part(offset, size))
    }

    fn atomic_on_pointer(&mut self, op: &Operation, address_index: usize) -> Outcome {
        let (size, mut args) = (self.cx.target.size_type(), op.args.clone());
        for (_, arg) in args.iter_mut().enumerate().filter(|&(index, _)| index != address_index) {
            *arg = self.b.cast(G::PtrToInt, size, *arg);
        }
        let results = self.reissue(op, if op.ty == Type::VOID { &[] } else { std::slice::from_ref(&size) }, &args);
        Outcome::Replaced(results.into_iter().map(|result| self.b.cast(G::IntToPtr, op.ty, result)).collect())
    }

    pub(super) fn bitcast(&mut self, op: &Operation, action: Action) -> Outcome {
        let (value, from) = (op.args[0], self.b.ty(op.args[0]));
        match action {
            _ if from == op.ty => value.into(),
            Action::Keep if from.element() != Type::I1 && op.ty.element() != Type::I1 => Outcome::Kept,
            _ => repack(&mut self.b, value, op.ty).into(),
        }
    }
}
