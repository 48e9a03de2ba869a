//! The instructions that address or access memory.

use comber_mir::{AtomicOp, MemFlags, Ordering, Result, VReg};
use smallvec::SmallVec;

use super::Parser;
use super::body::BodyParser;
use super::operations::ADDRESS_FLAGS;
use crate::build::Access;

impl Parser<'_, '_> {
    /// Starts an access, with the `volatile` that may be next.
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
            let loc = self.lex.loc();
            let name = self.lex.string()?;
            access.set_scope(name, self.dialect, loc)?;
            self.lex.expect(b')')?;
        }
        access.ordering = self.ordering()?;
        Ok(())
    }

    /// Reads the `, align N` that may end an access.
    #[inline(always)]
    fn access_alignment(&mut self, access: &mut Access) -> Result<()> {
        if self.lex.eat_operand_comma() {
            self.lex.expect_word("align")?;
            access.align = Some(self.alignment()?);
        }
        Ok(())
    }
}

impl BodyParser<'_, '_, '_> {
    pub(super) fn element_address(&mut self) -> Result<VReg> {
        let flags = self.parser.flags(ADDRESS_FLAGS)?;
        let pointee = self.parser.ty()?;
        self.parser.lex.expect(b',')?;
        let base = self.typed_value()?;
        let mut indices = SmallVec::<[VReg; 6]>::new();
        while self.parser.lex.eat_operand_comma() {
            indices.push(self.typed_value()?);
        }
        self.builder.element_address(self.parser.types, pointee, flags, base, &indices)
    }

    pub(super) fn alloca(&mut self) -> Result<VReg> {
        let ty = self.parser.ty()?;
        let mut count = None;
        let mut align = None;
        let mut space = 0;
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
        let is_atomic = self.parser.lex.eat_word("atomic");
        let mut access = self.parser.volatility();
        let ty = self.parser.value_type()?;
        self.parser.lex.expect(b',')?;
        let address = self.typed_value()?;
        if is_atomic {
            self.parser.scope_and_ordering(&mut access)?;
        }
        self.parser.access_alignment(&mut access)?;
        self.builder.load(self.parser.types, ty, address, access)
    }

    pub(super) fn store(&mut self) -> Result<()> {
        let is_atomic = self.parser.lex.eat_word("atomic");
        let mut access = self.parser.volatility();
        let [value, address] = self.typed_values()?;
        if is_atomic {
            self.parser.scope_and_ordering(&mut access)?;
        }
        self.parser.access_alignment(&mut access)?;
        self.builder.store(self.parser.types, value, address, access)
    }

    pub(super) fn atomic_rmw(&mut self) -> Result<VReg> {
        let mut access = self.parser.volatility();
        let op = self.parser.lex.keyword("an atomic operation", AtomicOp::from_name)?;
        let [address, value] = self.typed_values()?;
        self.parser.scope_and_ordering(&mut access)?;
        self.parser.access_alignment(&mut access)?;
        self.builder.atomic_rmw(self.parser.types, op, address, value, access)
    }

    pub(super) fn cmpxchg(&mut self) -> Result<VReg> {
        self.parser.lex.eat_word("weak");
        let mut access = self.parser.volatility();
        let operands = self.typed_values()?;
        self.parser.scope_and_ordering(&mut access)?;
        access.failure_ordering = self.parser.ordering()?;
        self.parser.access_alignment(&mut access)?;
        self.builder.cmpxchg(self.parser.types, operands, access)
    }

    pub(super) fn fence(&mut self) -> Result<()> {
        let mut access = Access::default();
        self.parser.scope_and_ordering(&mut access)?;
        self.builder.fence(access)
    }
}
