//! The records of the instructions that address or access memory.

use comber_mir::{MemFlags, Result, VReg};
use smallvec::SmallVec;

use super::body::BodyReader;
use super::codes::{ADDRESS_FLAGS, ATOMIC_OPS, ORDERINGS, alignment, flags, inst};
use super::records::{Operands, malformed};
use crate::build::{Access, Types};

/// The alignment of an `alloca`. Its operand has five low bits of the alignment, three flags, and three high bits.
fn alloca_alignment(operand: u64) -> Option<u32> {
    let low = operand & 0b1_1111;
    let high = (operand >> 8) & 0b111;
    alignment((high << 5) | low)
}

impl Operands<'_> {
    #[inline]
    fn volatility(&mut self) -> Result<Access> {
        let flags = if self.next()? != 0 { MemFlags::VOLATILE } else { MemFlags::empty() };
        Ok(Access { flags, ..Access::default() })
    }
}

impl BodyReader<'_, '_, '_> {
    fn ordering_and_scope(&self, operands: &mut Operands, mut access: Access) -> Result<Access> {
        access.ordering = operands.choose(&ORDERINGS, "an ordering")?;
        let name = self.reader.file.scopes.get(operands.next()? as usize);
        let name = name.ok_or_else(|| malformed(operands.loc, "a scope is missing"))?;
        access.set_scope(name, self.reader.dialect, operands.loc)?;
        Ok(access)
    }

    /// Reads the alignment and the volatility of a load or a store.
    #[inline]
    fn access(&self, operands: &mut Operands) -> Result<Access> {
        let align = alignment(operands.next()?);
        let access = operands.volatility()?;
        Ok(Access { align, ..access })
    }

    pub(super) fn element_address(&mut self, operands: &mut Operands) -> Result<VReg> {
        let flags = flags(ADDRESS_FLAGS, operands.next()?);
        let pointee = self.reader.ty(operands.next()?, operands.loc)?;
        let base = self.typed_value(operands)?;
        let mut indices = SmallVec::<[VReg; 6]>::new();
        while !operands.rest.is_empty() {
            indices.push(self.typed_value(operands)?);
        }
        self.builder.element_address(self.reader.types, pointee, flags, base, &indices)
    }

    /// An `alloca` names its count by the number of a value, not by a distance.
    pub(super) fn alloca(&mut self, operands: &mut Operands) -> Result<VReg> {
        let ty = self.reader.ty(operands.next()?, operands.loc)?;
        let count_type = self.value_type(operands)?;
        let count = self.numbered_value(operands.next()? as u32, count_type)?;
        let align = alloca_alignment(operands.next()?);
        let space = operands.rest.first().copied().unwrap_or(self.reader.file.alloca_space);
        let space = Types::address_space(space, operands.loc)?;
        self.builder.alloca(self.reader.types, ty, Some(count), align, space)
    }

    pub(super) fn load(&mut self, code: u32, operands: &mut Operands) -> Result<VReg> {
        let address = self.typed_value(operands)?;
        let ty = self.value_type(operands)?;
        let mut access = self.access(operands)?;
        if code == inst::ATOMIC_LOAD {
            access = self.ordering_and_scope(operands, access)?;
        }
        self.builder.load(self.reader.types, ty, address, access)
    }

    pub(super) fn store(&mut self, code: u32, operands: &mut Operands) -> Result<()> {
        let address = self.typed_value(operands)?;
        let value = self.typed_value(operands)?;
        let mut access = self.access(operands)?;
        if code == inst::ATOMIC_STORE {
            access = self.ordering_and_scope(operands, access)?;
        }
        self.builder.store(self.reader.types, value, address, access)
    }

    pub(super) fn atomic_rmw(&mut self, operands: &mut Operands) -> Result<VReg> {
        let address = self.typed_value(operands)?;
        let value = self.typed_value(operands)?;
        let op = operands.choose(&ATOMIC_OPS, "an atomic operation")?;
        let access = operands.volatility()?;
        let mut access = self.ordering_and_scope(operands, access)?;
        access.align = alignment(operands.optional());
        self.builder.atomic_rmw(self.reader.types, op, address, value, access)
    }

    pub(super) fn cmpxchg(&mut self, operands: &mut Operands) -> Result<VReg> {
        let address = self.typed_value(operands)?;
        let (expected, new) = self.pair(operands)?;
        let access = operands.volatility()?;
        let mut access = self.ordering_and_scope(operands, access)?;
        access.failure_ordering = operands.choose(&ORDERINGS, "an ordering")?;
        let _is_weak = operands.optional();
        access.align = alignment(operands.optional());
        self.builder.cmpxchg(self.reader.types, [address, expected, new], access)
    }

    pub(super) fn fence(&mut self, operands: &mut Operands) -> Result<()> {
        let access = self.ordering_and_scope(operands, Access::default())?;
        self.builder.fence(access)
    }
}
