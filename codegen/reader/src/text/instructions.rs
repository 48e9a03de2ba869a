//! The instructions that compute values or branch.

use comber_mir::{Error, FloatPredicate, G, InstFlags, IntPredicate, Result, Type, VReg};
use smallvec::{SmallVec, smallvec};

use super::body::BodyParser;
use super::operations::{OPERATIONS, Operation};
use super::usual;
use crate::build::{FAST_MATH, Outcome};

impl BodyParser<'_, '_, '_> {
    #[inline(always)]
    pub(super) fn instruction(&mut self) -> Result<Outcome> {
        let lex = &mut self.parser.lex;
        let (operation, len) = match OPERATIONS.find(lex.rest()) {
            Some((Operation::Unsupported, _)) | None => return Err(self.no_instruction()),
            Some((_, len)) if lex.peek_at(len) == b':' => return Err(self.no_instruction()),
            Some(found) => found,
        };
        lex.advance(len);
        let value = match operation {
            Operation::Unary(opcode, allowed) => self.unary(opcode, allowed),
            Operation::Binary(opcode, allowed) => self.binary(opcode, allowed),
            Operation::Cast(opcode, allowed) => self.cast(opcode, allowed),
            Operation::ICmp => self.icmp(),
            Operation::FCmp => self.fcmp(),
            Operation::Select => self.select(),
            Operation::Phi => self.phi(),
            Operation::ExtractElement => self.extract_element(),
            Operation::InsertElement => self.insert_element(),
            Operation::Shuffle => self.shuffle(),
            Operation::ExtractValue => self.extract_value(),
            Operation::InsertValue => self.insert_value(),
            Operation::ElementAddress => self.element_address(),
            Operation::Alloca => self.alloca(),
            Operation::Load => self.load(),
            Operation::AtomicRmw => self.atomic_rmw(),
            Operation::CmpXchg => self.cmpxchg(),
            Operation::Store => return self.store().map(|()| Outcome::Nothing),
            Operation::Fence => return self.fence().map(|()| Outcome::Nothing),
            Operation::Call => return self.call(),
            Operation::HintedCall => {
                self.parser.lex.expect_word("call")?;
                return self.call();
            }
            Operation::TailCall => {
                self.parser.lex.expect_word("call")?;
                let outcome = self.call()?;
                self.builder.require_tail_call();
                return Ok(outcome);
            }
            Operation::Br => return self.br().map(|()| Outcome::Terminator),
            Operation::Switch => return self.switch().map(|()| Outcome::Terminator),
            Operation::Return => return self.ret().map(|()| Outcome::Terminator),
            Operation::Unreachable => return self.builder.unreachable().map(|()| Outcome::Terminator),
            Operation::Unsupported => unreachable!("it has been refused"),
        };
        value.map(Outcome::Value)
    }

    /// The error for what stands in the place of an instruction that can be read.
    #[cold]
    fn no_instruction(&mut self) -> Error {
        let loc = self.parser.lex.loc();
        if self.parser.lex.peek() == b'}' || self.parser.lex.label().is_some() {
            return Error::new(loc, "the block before this has no terminator");
        }
        if OPERATIONS.find(self.parser.lex.rest()).is_some() {
            return Error::unsupported(loc, format_args!("the instruction `{}`", self.parser.lex.peek_word()));
        }
        self.parser.lex.expected("an instruction")
    }

    /// A type and two values of it.
    #[inline(always)]
    fn pair(&mut self) -> Result<(VReg, VReg)> {
        let left = self.typed_value()?;
        self.parser.lex.expect(b',')?;
        let right = self.value(self.builder.func.ty(left))?;
        Ok((left, right))
    }

    fn unary(&mut self, opcode: G, allowed: InstFlags) -> Result<VReg> {
        let flags = self.parser.flags(allowed)?;
        let value = self.typed_value()?;
        self.builder.unary(opcode, flags, value)
    }

    #[inline]
    fn binary(&mut self, opcode: G, allowed: InstFlags) -> Result<VReg> {
        let flags = self.parser.flags(allowed)?;
        let (left, right) = self.pair()?;
        self.builder.binary(self.parser.types, opcode, flags, left, right)
    }

    fn cast(&mut self, opcode: G, allowed: InstFlags) -> Result<VReg> {
        let flags = self.parser.flags(allowed)?;
        let value = self.typed_value()?;
        self.parser.lex.expect_word("to")?;
        let to = self.parser.value_type()?;
        self.builder.cast(self.parser.types, opcode, flags, value, to)
    }

    fn icmp(&mut self) -> Result<VReg> {
        self.parser.lex.eat_word("samesign");
        let predicate = self.parser.lex.keyword("an integer predicate", IntPredicate::from_name)?;
        let (left, right) = self.pair()?;
        self.builder.icmp(predicate, left, right)
    }

    fn fcmp(&mut self) -> Result<VReg> {
        let flags = self.parser.flags(FAST_MATH)?;
        let predicate = self.parser.lex.keyword("a float predicate", FloatPredicate::from_name)?;
        let (left, right) = self.pair()?;
        self.builder.fcmp(predicate, flags, left, right)
    }

    fn select(&mut self) -> Result<VReg> {
        let flags = self.parser.flags(FAST_MATH)?;
        let operands = self.typed_values()?;
        self.builder.select(self.parser.types, flags, operands)
    }

    fn phi(&mut self) -> Result<VReg> {
        let flags = self.parser.flags(FAST_MATH)?;
        let ty = self.parser.value_type()?;
        self.edges.clear();
        let mut continues = self.parser.lex.peek() == b'[';
        while continues {
            self.parser.lex.expect(b'[')?;
            let value = self.value(ty)?;
            self.parser.lex.expect(b',')?;
            let pred = self.block_name()?;
            self.edges.push((value, pred));
            self.parser.lex.expect(b']')?;
            continues = self.parser.lex.eat_operand_comma();
        }
        self.builder.phi(ty, flags, &self.edges)
    }

    fn extract_element(&mut self) -> Result<VReg> {
        let [vector, index] = self.typed_values()?;
        self.builder.extract_element(vector, index)
    }

    fn insert_element(&mut self) -> Result<VReg> {
        let operands = self.typed_values()?;
        self.builder.insert_element(self.parser.types, operands)
    }

    fn shuffle(&mut self) -> Result<VReg> {
        let [left, right] = self.typed_values()?;
        self.parser.lex.expect(b',')?;
        self.shuffle_mask()?;
        self.builder.shuffle(self.parser.types, left, right, &self.mask)
    }

    /// Reads a typed constant into [`Self::mask`].
    fn shuffle_mask(&mut self) -> Result<()> {
        let loc = self.parser.lex.loc();
        let ty = self.parser.ty()?;
        self.mask.clear();
        if let Some(rest) = usual::shuffle_mask(self.parser.lex.rest(), &mut self.mask)
            && ty.element() == Type::I32
            && ty.is_vector()
            && ty.lanes() as usize == self.mask.len()
        {
            self.parser.lex.resume(rest);
            return Ok(());
        }
        self.mask.clear();
        self.parser.constant(ty)?.shuffle_mask(loc, &mut self.mask)
    }

    fn extract_value(&mut self) -> Result<VReg> {
        let composite = self.typed_value()?;
        let path = self.member_path()?;
        self.builder.extract_path(self.parser.types, composite, &path)
    }

    fn insert_value(&mut self) -> Result<VReg> {
        let [composite, member] = self.typed_values()?;
        let path = self.member_path()?;
        self.builder.insert_value(self.parser.types, composite, member, &path)
    }

    fn member_path(&mut self) -> Result<SmallVec<[u32; 4]>> {
        self.parser.lex.expect(b',')?;
        let mut path = smallvec![self.parser.lex.number()?];
        while self.parser.lex.eat_operand_comma() {
            path.push(self.parser.lex.number()?);
        }
        Ok(path)
    }

    fn br(&mut self) -> Result<()> {
        if self.parser.lex.eat_word("label") {
            let target = self.block_name()?;
            return self.builder.br(target);
        }
        let condition = self.typed_value()?;
        self.parser.lex.expect(b',')?;
        let if_true = self.target()?;
        self.parser.lex.expect(b',')?;
        let if_false = self.target()?;
        self.builder.cond_br(self.parser.types, condition, if_true, if_false)
    }

    fn switch(&mut self) -> Result<()> {
        let value = self.typed_value()?;
        self.parser.lex.expect(b',')?;
        let default = self.target()?;
        self.edges.clear();
        self.parser.lex.expect(b'[')?;
        while !self.parser.lex.eat(b']') {
            let case = self.typed_value()?;
            self.parser.lex.expect(b',')?;
            let target = self.target()?;
            self.edges.push((case, target));
        }
        self.builder.switch(self.parser.types, value, default, &self.edges)
    }

    fn ret(&mut self) -> Result<()> {
        let ty = self.parser.ty()?;
        let value = if ty == Type::VOID { None } else { Some(self.value(ty)?) };
        self.builder.ret(self.parser.types, value)
    }
}
