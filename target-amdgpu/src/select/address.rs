//! The addressing modes of vector accesses.

use std::ops::RangeInclusive;

use comber_amdgpu_mc::OperandName::{Offset, Saddr, Soffset, Srsrc, Vaddr};
use comber_amdgpu_mc::{Flags, Opcode, Variant};
use comber_mir::{G, InstFlags, Type, VReg};

use super::draft::Draft;
use super::{Selector, Value};
use crate::info::gpu::space;
use crate::info::registers::{Bank, FRAME_BASE, STACK_RESOURCE};

/// The range for an instruction whose own offset is not to be used.
pub(super) const NO_OFFSET: RangeInclusive<i64> = 0..=0;

/// How an address may be split between a register and an instruction's offset.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sum {
    /// The hardware adds as the program does.
    Wrapping,
    /// The register alone must be a valid address too.
    InBounds,
    /// The register alone decides which memory a generic address goes to, so it must point into the same object.
    InObject,
}

#[derive(Clone, Copy)]
pub(super) struct Split {
    /// There is none if the address is a constant.
    pub base: Option<VReg>,
    pub offset: i64,
}

impl Split {
    pub fn whole(address: VReg) -> Split {
        Split { base: Some(address), offset: 0 }
    }
}

/// An opcode with an addressing mode turned on.
pub(super) fn with_mode(opcode: Opcode, mode: Variant) -> Opcode {
    opcode.with_variant(mode, true).expect("the instruction has this addressing mode")
}

impl<'a> Selector<'_, 'a> {
    /// An address as a base and an offset within `range`.
    pub(super) fn split_offset(&self, address: VReg, range: RangeInclusive<i64>, sum: Sum) -> Split {
        let frame_address = |reg: VReg| self.frame_address(reg).map(i64::from);
        if self.func.ty(address) == Type::I32
            && let Some(offset) = self.func.int_of(address).or_else(|| frame_address(address))
            && range.contains(&offset)
        {
            return Split { base: None, offset };
        }
        let Some((base, offset)) = self.base_plus_constant(address, sum) else { return Split::whole(address) };
        match frame_address(base) {
            Some(object) if range.contains(&(object + offset)) => Split { base: None, offset: object + offset },
            _ if range.contains(&offset) => Split { base: Some(base), offset },
            _ => Split::whole(address),
        }
    }

    /// The two terms of an address, if it is a sum with a constant that hardware may add instead.
    fn base_plus_constant(&self, address: VReg, sum: Sum) -> Option<(VReg, i64)> {
        let def = self.def(address).filter(|def| matches!(def.generic(), Some(G::Add | G::Or)))?;
        let base = def.arg(0);
        let offset = self.func.int_of(def.arg(1))?;
        let is_disjoint = def.flags.contains(InstFlags::DISJOINT) || self.known(base)?.max() & offset as u64 == 0;
        let cannot_wrap = is_disjoint || def.flags.contains(InstFlags::NUW) || self.known(base)?.is_non_negative();
        let is_sum = def.opcode == G::Add || is_disjoint;
        let is_allowed = match sum {
            Sum::Wrapping => true,
            Sum::InBounds => cannot_wrap && offset >= 0,
            Sum::InObject => (is_disjoint || def.flags.contains(InstFlags::INBOUNDS)) && offset >= 0,
        };
        if is_sum && is_allowed { Some((base, offset)) } else { None }
    }

    /// A 64-bit sum as a scalar and an addend that fits 32 bits.
    pub(super) fn scalar_plus_word(&self, address: VReg) -> Option<[VReg; 2]> {
        let sum = self.func.def_if(address, G::Add)?;
        let orders = [[sum.arg(0), sum.arg(1)], [sum.arg(1), sum.arg(0)]];
        orders.into_iter().find(|&[base, addend]| self.is_scalar(base) && self.fits_unsigned(addend, 32))
    }

    /// The 64-bit address that a 32-bit constant pointer stands for.
    pub(super) fn widened_address(&mut self, address: VReg, bank: Bank) -> Value {
        let low = self.word(address, 0);
        self.tuple(bank, &[low, self.cx.kernel.address_high_bits.into()])
    }

    /// The base of an address in LDS.
    pub(super) fn lds_base(&mut self, split: Split) -> Value {
        split.base.map_or(Value::Bits(0), |base| self.word(base, 0))
    }

    /// An access to any memory with its address, given the form that has just a vector one.
    pub(super) fn address(&mut self, opcode: Opcode, dst: Option<VReg>, address: VReg, space: u8) -> Draft<'a> {
        match space {
            space::LOCAL => self.lds_address(opcode, dst, address),
            space::PRIVATE if self.gpu.has_buffer_stack() => self.buffer_stack_address(opcode, dst, address),
            space::PRIVATE => self.scratch_address(opcode, dst, address),
            space::CONSTANT_32BIT => {
                let pointer = self.widened_address(address, Bank::Vgpr);
                self.vector_address(opcode, dst, pointer)
            }
            _ if opcode.desc().is(Flags::GLOBAL) => {
                self.global_access(opcode, dst, address, self.gpu.offset_range(space))
            }
            _ => {
                let split = self.split_offset(address, self.gpu.offset_range(space), Sum::InObject);
                let base = self.value(split.base.unwrap_or(address));
                let mut draft = self.vector_address(opcode, dst, base);
                draft.imm(Offset, split.offset);
                draft
            }
        }
    }

    fn vector_address(&mut self, opcode: Opcode, dst: Option<VReg>, address: Value) -> Draft<'a> {
        let mut draft = self.draft(opcode, dst);
        draft.set(Vaddr, address);
        draft
    }

    pub(super) fn lds_address(&mut self, opcode: Opcode, dst: Option<VReg>, address: VReg) -> Draft<'a> {
        let split = self.split_offset(address, self.gpu.offset_range(space::LOCAL), Sum::Wrapping);
        let base = self.lds_base(split);
        let mut draft = self.vector_address(opcode, dst, base);
        draft.imm(Offset, split.offset);
        draft
    }

    fn scratch_address(&mut self, opcode: Opcode, dst: Option<VReg>, address: VReg) -> Draft<'a> {
        let split = self.split_offset(address, self.gpu.offset_range(space::PRIVATE), Sum::InBounds);
        let offset_only = || opcode.with_variant(Variant::VADDR, false).expect("scratch needs no vector address");
        let mut draft = match split.base {
            None => self.draft(offset_only(), dst),
            Some(base) if self.is_scalar(base) => {
                let base = self.value(base);
                let mut draft = self.draft(with_mode(offset_only(), Variant::SADDR), dst);
                draft.set(Saddr, base);
                draft
            }
            Some(base) => {
                let base = self.value(base);
                self.vector_address(opcode, dst, base)
            }
        };
        draft.imm(Offset, split.offset);
        draft
    }

    /// Only the frame's own base is known to be a multiple of a word, as the scalar offset of a swizzled buffer must be.
    fn buffer_stack_address(&mut self, opcode: Opcode, dst: Option<VReg>, address: VReg) -> Draft<'a> {
        let split = self.split_offset(address, self.gpu.offset_range(space::PRIVATE), Sum::InBounds);
        let mut draft = match split.base {
            None => self.draft(opcode, dst),
            Some(base) if self.is_frame_base(self.trace(base, 0, 1).0) => {
                let mut draft = self.draft(opcode, dst);
                draft.set(Soffset, FRAME_BASE.into());
                draft
            }
            Some(base) => {
                let base = self.value(base);
                self.vector_address(with_mode(opcode, Variant::OFFEN), dst, base)
            }
        };
        draft.set(Srsrc, STACK_RESOURCE.into());
        draft.imm(Offset, split.offset);
        draft
    }

    /// An access to global memory, with a scalar base if its address has one, and an offset within `range`.
    pub(super) fn global_access(
        &mut self,
        opcode: Opcode,
        dst: Option<VReg>,
        address: VReg,
        range: RangeInclusive<i64>,
    ) -> Draft<'a> {
        let split = self.split_offset(address, range, Sum::Wrapping);
        let base = split.base.unwrap_or(address);
        let mut draft = if self.is_scalar(base) {
            let base = self.value(base);
            self.scalar_base(opcode, dst, base, Value::Bits(0))
        } else if let Some([scalar, addend]) = self.scalar_plus_word(base) {
            let scalar = self.value(scalar);
            let addend = self.word(addend, 0);
            self.scalar_base(opcode, dst, scalar, addend)
        } else {
            let base = self.value(base);
            self.vector_address(opcode, dst, base)
        };
        draft.imm(Offset, split.offset);
        draft
    }

    fn scalar_base(&mut self, opcode: Opcode, dst: Option<VReg>, base: Value, addend: Value) -> Draft<'a> {
        let mut draft = self.vector_address(with_mode(opcode, Variant::SADDR), dst, addend);
        draft.set(Saddr, base);
        draft
    }
}
