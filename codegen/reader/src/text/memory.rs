//! The instructions that address or access memory.

use comber_mir::{AtomicOp, MemFlags, Ordering, Result, VReg};
use smallvec::SmallVec;

use super::Parser;
use super::body::BodyParser;
use super::instructions::ADDRESS_FLAGS;
use crate::build::Access;

impl Parser<'_, '_> {
    #[inline]
    fn volatility(&mut self) -> Access {
        let flags = if self.lex.eat_word("volatile") { MemFlags::VOLATILE } else { MemFlags::empty() };
        Access { flags, ..Access::default() }
    }

    fn ordering(&mut self) -> Result<Ordering> {
        self.lex.keyword("an atomic ordering", |word| match word {
            "unordered" => Some(Ordering::Unordered),
            "monotonic" => Some(Ordering::Monotonic),
            "acquire" => Some(Ordering::Acquire),
            "release" => Some(Ordering::Release),
            "acq_rel" => Some(Ordering::AcqRel),
            "seq_cst" => Some(Ordering::SeqCst),
            _ => None,
        })
    }

    fn scope_and_ordering(&mut self, access: &mut Access) -> Result<()> {
        if self.lex.eat_word("syncscope") {
            self.lex.expect(b'(')?;
            let (loc, name) = (self.lex.loc(), self.lex.string()?);
            access.set_scope(name, self.dialect, loc)?;
            self.lex.expect(b')')?;
        }
        access.ordering = self.ordering()?;
        Ok(())
    }

    /// What follows the operands of an access.
    #[inline]
    fn complete_access(&mut self, mut access: Access, is_atomic: bool) -> Result<Access> {
        if is_atomic {
            self.scope_and_ordering(&mut access)?;
        }
        if self.lex.eat_operand_comma() {
            self.lex.expect_word("align")?;
            access.align = Some(self.alignment()?);
        }
        Ok(access)
    }
}

impl BodyParser<'_, '_, '_> {
    pub(super) fn element_address(&mut self) -> Result<VReg> {
        let (flags, pointee) = (self.parser.flags(ADDRESS_FLAGS)?, self.parser.ty()?);
        self.parser.lex.expect(b',')?;
        let (base, mut indices) = (self.typed_value()?, SmallVec::<[VReg; 6]>::new());
        while self.parser.lex.eat_operand_comma() {
            indices.push(self.typed_value()?);
        }
        self.builder.element_address(self.parser.types, pointee, flags, base, &indices)
    }

    pub(super) fn alloca(&mut self) -> Result<VReg> {
        let (ty, mut count, mut align, mut space) = (self.parser.ty()?, None, None, 0);
        while self.parser.lex.eat_operand_comma() {
            if self.parser.lex.eat_word("align") {
                align = Some(self.parser.alignment()?);
            } else if let Some(named) = self.parser.address_space()? {
                space = named;
            } else {
                count = Some(self.typed_value()?);
            }
        }
        self.builder.alloca(self.parser.types, ty, count, align, space)
    }

    pub(super) fn load(&mut self) -> Result<VReg> {
        let (is_atomic, access) = (self.parser.lex.eat_word("atomic"), self.parser.volatility());
        let ty = self.parser.value_type()?;
        self.parser.lex.expect(b',')?;
        let (address, access) = (self.typed_value()?, self.parser.complete_access(access, is_atomic)?);
        self.builder.load(self.parser.types, ty, address, access)
    }

    pub(super) fn store(&mut self) -> Result<()> {
        let (is_atomic, access) = (self.parser.lex.eat_word("atomic"), self.parser.volatility());
        let ([value, address], access) = (self.typed_values()?, self.parser.complete_access(access, is_atomic)?);
        self.builder.store(self.parser.types, value, address, access)
    }

    pub(super) fn atomic_rmw(&mut self) -> Result<VReg> {
        let access = self.parser.volatility();
        let op = self.parser.lex.keyword("an atomic operation", AtomicOp::from_name)?;
        let ([address, value], access) = (self.typed_values()?, self.parser.complete_access(access, true)?);
        self.builder.atomic_rmw(self.parser.types, op, address, value, access)
    }

    pub(super) fn cmpxchg(&mut self) -> Result<VReg> {
        self.parser.lex.eat_word("weak");
        let (mut access, operands) = (self.parser.volatility(), self.typed_values()?);
        self.parser.scope_and_ordering(&mut access)?;
        access.failure_ordering = self.parser.ordering()?;
        let access = self.parser.complete_access(access, false)?;
        self.builder.cmpxchg(self.parser.types, operands, access)
    }

    pub(super) fn fence(&mut self) -> Result<()> {
        let mut access = Access::default();
        self.parser.scope_and_ordering(&mut access)?;
        self.builder.fence(access)
    }
}
