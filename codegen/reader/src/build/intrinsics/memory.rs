//! The target-independent intrinsics that access memory or mark the life of a stack object.

use comber_mir::{G, InstFlags, MemFlags, MemOperand, Operand, Type, VReg};

use super::{Checked, WrongSignature, check};
use crate::build::function::RESULT;
use crate::build::{Argument, FunctionBuilder, Types};

/// The operands that a masked load and a masked store share.
struct MaskedAccess {
    address: Operand,
    mask: Operand,
    mem: MemOperand,
}

impl FunctionBuilder<'_, '_> {
    /// Marks the start or the end of a stack object's life. The pointer is the last argument. Before LLVM 22 a size
    /// precedes it, and it need not be an `alloca` itself.
    pub(super) fn lifetime_marker(&mut self, opcode: G, args: &[Argument]) -> Checked<()> {
        let pointer = args.last().ok_or(WrongSignature)?.value;
        let uncast = self.func.def_if(pointer, G::AddrSpaceCast).map_or(pointer, |cast| cast.arg(0));
        if let Some(address) = self.func.def_if(uncast, G::FrameIndex) {
            let object = address.args()[0];
            self.statement(opcode, InstFlags::empty(), &[object]);
        } else if opcode == G::LifetimeStart && self.func.constant_of(pointer).is_none() {
            // An unclear end can be left out, which only lengthens a life. An unclear start may revive any object.
            self.statement(opcode, InstFlags::empty(), &[]);
        }
        Ok(())
    }

    /// Builds `memcpy`, `memmove` or `memset`.
    pub(super) fn block_operation(&mut self, opcode: G, args: &[Argument]) -> Checked<()> {
        let &[to, from, size, volatile] = args else { return Err(WrongSignature) };
        let to_type = self.func.ty(to.value);
        let from_type = self.func.ty(from.value);
        let size_type = self.func.ty(size.value);
        let is_fill = opcode == G::MemSet;
        check(to_type.is_pointer() && size_type.is_int() && self.func.ty(volatile.value) == Type::I1)?;
        check(if is_fill { from_type == Type::I8 } else { from_type.is_pointer() })?;
        check(!to_type.is_vector() && !from_type.is_vector() && !size_type.is_vector())?;

        let flags = if self.constant_flag(volatile.value)? { MemFlags::VOLATILE } else { MemFlags::empty() };
        // A size of zero in a memory operand says that it is unknown.
        let bytes = self.small_constant(size.value).unwrap_or(0);
        let store = MemOperand::new(MemFlags::STORE | flags, to_type.space(), bytes, to.attributes.align.unwrap_or(1));
        self.statement(opcode, InstFlags::empty(), &[to.value.into(), from.value.into(), size.value.into()]);
        if is_fill {
            self.set_mem(&[store]);
        } else {
            let align = from.attributes.align.unwrap_or(1);
            let load = MemOperand::new(MemFlags::LOAD | flags, from_type.space(), bytes, align);
            self.set_mem(&[store, load]);
        }
        Ok(())
    }

    fn small_constant(&self, value: VReg) -> Option<u32> {
        u32::try_from(self.func.bits_of(value)?).ok()
    }

    /// `args` holds the address, the alignment that was an operand until LLVM 22, and the mask.
    fn masked_access(&self, types: &Types, kind: MemFlags, ty: Type, args: &[Argument]) -> Checked<MaskedAccess> {
        let [address, .., mask] = *args else { return Err(WrongSignature) };
        let align = match *args {
            [_, _] => address.attributes.align.unwrap_or(1),
            [_, align, _] => self.small_constant(align.value).ok_or(WrongSignature)?.max(1),
            _ => return Err(WrongSignature),
        };
        let pointer = self.func.ty(address.value);
        check(ty.is_vector() && self.func.ty(mask.value) == ty.with_element(Type::I1) && align.is_power_of_two())?;
        check(pointer.is_pointer() && (!pointer.is_vector() || pointer.lanes() == ty.lanes()))?;
        let mem = MemOperand::new(kind, pointer.space(), types.table.store_size(ty) as u32, align);
        Ok(MaskedAccess { address: address.value.into(), mask: mask.value.into(), mem })
    }

    pub(super) fn masked_load(&mut self, types: &Types, ty: Type, args: &[Argument]) -> Checked<VReg> {
        let (otherwise, args) = args.split_last().ok_or(WrongSignature)?;
        check(self.func.ty(otherwise.value) == ty)?;
        let MaskedAccess { address, mask, mem } = self.masked_access(types, MemFlags::LOAD, ty, args)?;
        let operands = [RESULT, address, mask, otherwise.value.into()];
        let result = self.operation(G::MaskedLoad, InstFlags::empty(), ty, &operands);
        self.set_mem(&[mem]);
        Ok(result)
    }

    pub(super) fn masked_store(&mut self, types: &Types, args: &[Argument]) -> Checked<()> {
        let (stored, args) = args.split_first().ok_or(WrongSignature)?;
        let ty = self.func.ty(stored.value);
        let MaskedAccess { address, mask, mem } = self.masked_access(types, MemFlags::STORE, ty, args)?;
        self.statement(G::MaskedStore, InstFlags::empty(), &[stored.value.into(), address, mask]);
        self.set_mem(&[mem]);
        Ok(())
    }
}
