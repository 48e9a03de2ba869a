//! The records of the instructions that address or access memory.

use comber_mir::{MemFlags, Result, VReg};
use smallvec::SmallVec;

use super::body::BodyReader;
use super::codes::{ADDRESS_FLAGS, ATOMIC_OPS, ORDERINGS, alignment, flags};
use super::stream::{Operands, malformed};
use crate::build::{Access, Types};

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

    /// What follows the operands of a load or a store.
    #[inline]
    fn access(&self, operands: &mut Operands, is_atomic: bool) -> Result<Access> {
        let access = Access { align: alignment(operands.next()?), ..operands.volatility()? };
        if is_atomic { self.ordering_and_scope(operands, access) } else { Ok(access) }
    }

    pub(super) fn element_address(&mut self, operands: &mut Operands) -> Result<VReg> {
        let (flags, pointee) =
            (flags(ADDRESS_FLAGS, operands.next()?), self.reader.ty(operands.next()?, operands.loc)?);
        let (base, mut indices) = (self.typed_value(operands)?, SmallVec::<[VReg; 6]>::new());
        while !operands.rest.is_empty() {
            indices.push(self.typed_value(operands)?);
        }
        self.builder.element_address(self.reader.types, pointee, flags, base, &indices)
    }

    /// The count is the number of a value, not a distance.
    pub(super) fn alloca(&mut self, operands: &mut Operands) -> Result<VReg> {
        let (ty, count_type) = (self.reader.ty(operands.next()?, operands.loc)?, self.value_type(operands)?);
        let count = self.numbered_value(operands.next()? as u32, count_type)?;
        // The alignment has its five low bits below three flags, and its three high bits above them.
        let packed = operands.next()?;
        let align = alignment(packed & 0b1_1111 | (packed >> 8 & 0b111) << 5);
        let space = operands.rest.first().copied().unwrap_or(self.reader.file.alloca_space);
        self.builder.alloca(self.reader.types, ty, Some(count), align, Types::address_space(space, operands.loc)?)
    }

    pub(super) fn load(&mut self, operands: &mut Operands, is_atomic: bool) -> Result<VReg> {
        let (address, ty) = (self.typed_value(operands)?, self.value_type(operands)?);
        let access = self.access(operands, is_atomic)?;
        self.builder.load(self.reader.types, ty, address, access)
    }

    pub(super) fn store(&mut self, operands: &mut Operands, is_atomic: bool) -> Result<()> {
        let (address, value) = (self.typed_value(operands)?, self.typed_value(operands)?);
        let access = self.access(operands, is_atomic)?;
        self.builder.store(self.reader.types, value, address, access)
    }

    pub(super) fn atomic_rmw(&mut self, operands: &mut Operands) -> Result<VReg> {
        let (address, value) = (self.typed_value(operands)?, self.typed_value(operands)?);
        let (op, access) = (operands.choose(&ATOMIC_OPS, "an atomic operation")?, operands.volatility()?);
        let mut access = self.ordering_and_scope(operands, access)?;
        access.align = alignment(operands.optional());
        self.builder.atomic_rmw(self.reader.types, op, address, value, access)
    }

    pub(super) fn cmpxchg(&mut self, operands: &mut Operands) -> Result<VReg> {
        let (address, (expected, new), access) =
            (self.typed_value(operands)?, self.pair(operands)?, operands.volatility()?);
        let mut access = self.ordering_and_scope(operands, access)?;
        access.failure_ordering = operands.choose(&ORDERINGS, "an ordering")?;
        let (_is_weak, align) = (operands.optional(), operands.optional());
        self.builder.cmpxchg(self.reader.types, [address, expected, new], Access { align: alignment(align), ..access })
    }

    pub(super) fn fence(&mut self, operands: &mut Operands) -> Result<()> {
        let access = self.ordering_and_scope(operands, Access::default())?;
        self.builder.fence(access)
    }
}
