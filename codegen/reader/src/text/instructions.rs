//! The opcodes, and the instructions that compute values or branch.

use comber_mir::{Error, FloatPredicate, G, InstFlags, IntPredicate, Result, Type, VReg};
use smallvec::SmallVec;

use super::Parser;
use super::body::BodyParser;
use crate::build::{FAST_MATH, Outcome};

pub(super) const WRAP_FLAGS: InstFlags = InstFlags::NUW.union(InstFlags::NSW);
pub(super) const ADDRESS_FLAGS: InstFlags = WRAP_FLAGS.union(InstFlags::INBOUNDS);

/// The form of an instruction. Those with a generic opcode also have the flags that they allow.
#[derive(Clone, Copy)]
pub(super) enum Operation {
    Unary(G, InstFlags),
    Binary(G, InstFlags),
    Cast(G, InstFlags),
    ICmp,
    FCmp,
    Select,
    Phi,
    ExtractElement,
    InsertElement,
    Shuffle,
    ExtractValue,
    InsertValue,
    ElementAddress,
    Alloca,
    Load,
    Store,
    AtomicRmw,
    CmpXchg,
    Fence,
    Call,
    /// `tail` or `notail`, which `call` follows.
    HintedCall,
    /// `musttail`, which `call` follows.
    TailCall,
    Br,
    Switch,
    Return,
    Unreachable,
    Unsupported,
}

#[inline]
#[rustfmt::skip]
pub(super) fn operation(word: &str) -> Option<Operation> {
    use Operation::*;
    const NONE: InstFlags = InstFlags::empty();
    Some(match word {
        "add" => Binary(G::Add, WRAP_FLAGS), "sub" => Binary(G::Sub, WRAP_FLAGS),
        "mul" => Binary(G::Mul, WRAP_FLAGS), "shl" => Binary(G::Shl, WRAP_FLAGS),
        "udiv" => Binary(G::UDiv, InstFlags::EXACT), "sdiv" => Binary(G::SDiv, InstFlags::EXACT),
        "lshr" => Binary(G::LShr, InstFlags::EXACT), "ashr" => Binary(G::AShr, InstFlags::EXACT),
        "urem" => Binary(G::URem, NONE), "srem" => Binary(G::SRem, NONE),
        "and" => Binary(G::And, NONE), "or" => Binary(G::Or, InstFlags::DISJOINT), "xor" => Binary(G::Xor, NONE),
        "fadd" => Binary(G::FAdd, FAST_MATH), "fsub" => Binary(G::FSub, FAST_MATH),
        "fmul" => Binary(G::FMul, FAST_MATH), "fdiv" => Binary(G::FDiv, FAST_MATH),
        "frem" => Binary(G::FRem, FAST_MATH),
        "fneg" => Unary(G::FNeg, FAST_MATH), "freeze" => Unary(G::Freeze, NONE),
        "trunc" => Cast(G::Trunc, WRAP_FLAGS), "zext" => Cast(G::ZExt, InstFlags::NON_NEG),
        "sext" => Cast(G::SExt, NONE),
        "fptrunc" => Cast(G::FpTrunc, FAST_MATH), "fpext" => Cast(G::FpExt, FAST_MATH),
        "fptoui" => Cast(G::FpToUi, NONE), "fptosi" => Cast(G::FpToSi, NONE),
        "uitofp" => Cast(G::UiToFp, FAST_MATH.union(InstFlags::NON_NEG)), "sitofp" => Cast(G::SiToFp, FAST_MATH),
        "ptrtoint" | "ptrtoaddr" => Cast(G::PtrToInt, NONE), "inttoptr" => Cast(G::IntToPtr, NONE),
        "bitcast" => Cast(G::Bitcast, NONE), "addrspacecast" => Cast(G::AddrSpaceCast, NONE),
        "icmp" => ICmp, "fcmp" => FCmp, "select" => Select, "phi" => Phi,
        "extractelement" => ExtractElement, "insertelement" => InsertElement, "shufflevector" => Shuffle,
        "extractvalue" => ExtractValue, "insertvalue" => InsertValue,
        "getelementptr" => ElementAddress, "alloca" => Alloca, "load" => Load, "store" => Store,
        "atomicrmw" => AtomicRmw, "cmpxchg" => CmpXchg, "fence" => Fence,
        "call" => Call, "tail" | "notail" => HintedCall, "musttail" => TailCall,
        "br" => Br, "switch" => Switch, "ret" => Return, "unreachable" => Unreachable,
        "invoke" | "callbr" | "indirectbr" | "resume" | "landingpad" | "va_arg" | "catchswitch" | "catchpad"
        | "catchret" | "cleanuppad" | "cleanupret" => Unsupported,
        _ => return None,
    })
}

impl Parser<'_, '_> {
    /// The flags after an opcode. On an address, `NSW` stands for `nusw`.
    #[inline]
    pub(super) fn flags(&mut self, allowed: InstFlags) -> Result<InstFlags> {
        let mut flags = InstFlags::empty();
        // The first two bytes rule out the commonest types.
        while matches!(self.lex.rest(), [b'a'..=b'z', second @ b'a'..=b'z', ..] if !b"lt".contains(second)) {
            let word = self.lex.peek_word();
            flags |= match word {
                "nuw" => InstFlags::NUW,
                "nsw" | "nusw" => InstFlags::NSW,
                "inbounds" => InstFlags::INBOUNDS | InstFlags::NSW,
                "exact" => InstFlags::EXACT,
                "disjoint" => InstFlags::DISJOINT,
                "nneg" => InstFlags::NON_NEG,
                "fast" => FAST_MATH,
                "nnan" => InstFlags::NO_NANS,
                "ninf" => InstFlags::NO_INFS,
                "nsz" => InstFlags::NO_SIGNED_ZEROS,
                "arcp" => InstFlags::ALLOW_RECIPROCAL,
                "contract" => InstFlags::CONTRACT,
                "afn" => InstFlags::APPROX_FUNC,
                "reassoc" => InstFlags::REASSOC,
                _ => break,
            };
            if !allowed.contains(flags) {
                return Err(Error::new(self.lex.loc(), format!("this instruction cannot be `{word}`")));
            }
            self.lex.advance(word.len());
        }
        Ok(flags)
    }
}

impl BodyParser<'_, '_, '_> {
    pub(super) fn instruction(&mut self) -> Result<Outcome> {
        let (loc, word) = (self.parser.lex.loc(), self.parser.lex.peek_word());
        let Some(operation) = operation(word).filter(|_| self.parser.lex.peek_at(word.len()) != b':') else {
            let block_ends = self.parser.lex.peek() == b'}' || self.parser.lex.label().is_some();
            return Err(match block_ends {
                true => Error::new(loc, "the block before this has no terminator"),
                false => self.parser.lex.expected("an instruction"),
            });
        };
        self.parser.lex.advance(word.len());
        let value = match operation {
            Operation::Unary(opcode, allowed) => {
                let (flags, value) = (self.parser.flags(allowed)?, self.typed_value()?);
                self.builder.unary(opcode, flags, value)
            }
            Operation::Binary(opcode, allowed) => {
                let (flags, (left, right)) = (self.parser.flags(allowed)?, self.pair()?);
                self.builder.binary(self.parser.types, opcode, flags, left, right)
            }
            Operation::Cast(opcode, allowed) => {
                let (flags, value) = (self.parser.flags(allowed)?, self.typed_value()?);
                self.parser.lex.expect_word("to")?;
                let to = self.parser.value_type()?;
                self.builder.cast(self.parser.types, opcode, flags, value, to)
            }
            Operation::ICmp => self.icmp(),
            Operation::FCmp => self.fcmp(),
            Operation::Select => {
                let (flags, operands) = (self.parser.flags(FAST_MATH)?, self.typed_values()?);
                self.builder.select(self.parser.types, flags, operands)
            }
            Operation::Phi => self.phi(),
            Operation::ExtractElement => {
                let [vector, index] = self.typed_values()?;
                self.builder.extract_element(vector, index)
            }
            Operation::InsertElement => {
                let operands = self.typed_values()?;
                self.builder.insert_element(self.parser.types, operands)
            }
            Operation::Shuffle => self.shuffle(),
            Operation::ExtractValue => {
                let (composite, path) = (self.typed_value()?, self.member_path()?);
                self.builder.extract_path(self.parser.types, composite, &path)
            }
            Operation::InsertValue => {
                let ([composite, member], path) = (self.typed_values()?, self.member_path()?);
                self.builder.insert_value(self.parser.types, composite, member, &path)
            }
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
            Operation::Unsupported => Err(Error::unsupported(loc, format_args!("the instruction `{word}`"))),
        };
        value.map(Outcome::Value)
    }

    /// A type and two values of it.
    #[inline]
    fn pair(&mut self) -> Result<(VReg, VReg)> {
        let ty = self.parser.value_type()?;
        let left = self.value(ty)?;
        self.parser.lex.expect(b',')?;
        Ok((left, self.value(ty)?))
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

    fn phi(&mut self) -> Result<VReg> {
        let (flags, ty) = (self.parser.flags(FAST_MATH)?, self.parser.value_type()?);
        let mut incoming = SmallVec::<[_; 4]>::new();
        let mut continues = self.parser.lex.peek() == b'[';
        while continues {
            self.parser.lex.expect(b'[')?;
            let value = self.value(ty)?;
            self.parser.lex.expect(b',')?;
            incoming.push((value, self.block_name()?));
            self.parser.lex.expect(b']')?;
            continues = self.parser.lex.eat_operand_comma();
        }
        self.builder.phi(ty, flags, &incoming)
    }

    fn shuffle(&mut self) -> Result<VReg> {
        let [left, right] = self.typed_values()?;
        self.parser.lex.expect(b',')?;
        let (loc, mask) = (self.parser.lex.loc(), self.parser.typed_constant()?);
        self.builder.shuffle(self.parser.types, left, right, &mask.shuffle_mask(loc)?)
    }

    fn member_path(&mut self) -> Result<SmallVec<[u32; 4]>> {
        self.parser.lex.expect(b',')?;
        let mut path = SmallVec::from_elem(self.parser.lex.number()?, 1);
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
        let (default, mut cases) = (self.target()?, Vec::new());
        self.parser.lex.expect(b'[')?;
        while !self.parser.lex.eat(b']') {
            let case = self.typed_value()?;
            self.parser.lex.expect(b',')?;
            cases.push((case, self.target()?));
        }
        self.builder.switch(self.parser.types, value, default, &cases)
    }

    fn ret(&mut self) -> Result<()> {
        let ty = self.parser.ty()?;
        let value = if ty == Type::VOID { None } else { Some(self.value(ty)?) };
        self.builder.ret(self.parser.types, value)
    }
}
