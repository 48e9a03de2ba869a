//! The records of the instructions that compute values or branch.

use comber_mir::{Error, FloatPredicate, G, InstFlags, IntPredicate, Result, Type, VReg};
use smallvec::SmallVec;

use super::body::BodyReader;
use super::codes::{BINARY, CASTS, FIRST_INT_PREDICATE, FLOAT_FLAGS, flags, inst};
use super::stream::{Operands, malformed, signed};
use crate::build::Outcome;

impl Operands<'_> {
    /// The fast-math flags that may end a record.
    fn float_flags(&mut self) -> InstFlags {
        flags(FLOAT_FLAGS, self.optional())
    }

    fn member_path(&mut self) -> Result<SmallVec<[u32; 4]>> {
        let path = [self.next()?].into_iter().chain(self.rest.iter().copied());
        Ok(path.map(|index| index.try_into().unwrap_or(u32::MAX)).collect())
    }
}

impl BodyReader<'_, '_, '_> {
    pub(super) fn instruction(&mut self, code: u32, mut operands: Operands) -> Result<Outcome> {
        let operands = &mut operands;
        let value = match code {
            inst::BINARY => self.binary(operands),
            inst::NEGATE => {
                let (value, opcode) = (self.typed_value(operands)?, operands.choose(&[G::FNeg], "an operation")?);
                self.builder.unary(opcode, operands.float_flags(), value)
            }
            inst::FREEZE => {
                let value = self.typed_value(operands)?;
                self.builder.unary(G::Freeze, InstFlags::empty(), value)
            }
            inst::CAST => {
                let (value, to) = (self.typed_value(operands)?, self.value_type(operands)?);
                let (opcode, meanings) = operands.choose(&CASTS, "a cast")?;
                self.builder.cast(self.reader.types, opcode, flags(meanings, operands.optional()), value, to)
            }
            inst::COMPARE => self.compare(operands),
            inst::SELECT => {
                let ((left, right), condition) = (self.pair(operands)?, self.typed_value(operands)?);
                self.builder.select(self.reader.types, operands.float_flags(), [condition, left, right])
            }
            inst::PHI => self.phi(operands),
            inst::EXTRACT_ELEMENT => {
                let (vector, index) = (self.typed_value(operands)?, self.typed_value(operands)?);
                self.builder.extract_element(vector, index)
            }
            inst::INSERT_ELEMENT => {
                let vector = self.typed_value(operands)?;
                let element = self.value(operands, self.builder.func.ty(vector).element())?;
                let index = self.typed_value(operands)?;
                self.builder.insert_element(self.reader.types, [vector, element, index])
            }
            inst::SHUFFLE => {
                let (left, right) = self.pair(operands)?;
                let mask = self.reader.constant(self.number(operands.next()?).into(), operands.loc)?;
                self.builder.shuffle(self.reader.types, left, right, &mask.shuffle_mask(operands.loc)?)
            }
            inst::EXTRACT_VALUE => {
                let (composite, path) = (self.typed_value(operands)?, operands.member_path()?);
                self.builder.extract_path(self.reader.types, composite, &path)
            }
            inst::INSERT_VALUE => {
                let (composite, member) = (self.typed_value(operands)?, self.typed_value(operands)?);
                self.builder.insert_value(self.reader.types, composite, member, &operands.member_path()?)
            }
            inst::ADDRESS => self.element_address(operands),
            inst::ALLOCA => self.alloca(operands),
            inst::LOAD | inst::ATOMIC_LOAD => self.load(operands, code == inst::ATOMIC_LOAD),
            inst::ATOMIC_RMW => self.atomic_rmw(operands),
            inst::CMPXCHG => self.cmpxchg(operands),
            inst::STORE | inst::ATOMIC_STORE => {
                return self.store(operands, code == inst::ATOMIC_STORE).map(|()| Outcome::Nothing);
            }
            inst::FENCE => return self.fence(operands).map(|()| Outcome::Nothing),
            inst::CALL => return self.call(operands),
            _ => return self.terminator(code, operands).map(|()| Outcome::Terminator),
        };
        value.map(Outcome::Value)
    }

    #[inline]
    fn binary(&mut self, operands: &mut Operands) -> Result<VReg> {
        let (left, right) = self.pair(operands)?;
        let (opcode, meanings) = match operands.choose(&BINARY, "an operation")? {
            (.., Some(opcode)) if self.builder.func.ty(left).is_float() => (opcode, FLOAT_FLAGS),
            (opcode, meanings, _) => (opcode, meanings),
        };
        self.builder.binary(self.reader.types, opcode, flags(meanings, operands.optional()), left, right)
    }

    fn compare(&mut self, operands: &mut Operands) -> Result<VReg> {
        let (left, right) = self.pair(operands)?;
        let code = operands.next()?;
        if let Some(&predicate) = FloatPredicate::ALL.get(code as usize) {
            return self.builder.fcmp(predicate, operands.float_flags(), left, right);
        }
        let predicate = IntPredicate::ALL.get(code.wrapping_sub(FIRST_INT_PREDICATE) as usize);
        self.builder.icmp(*predicate.ok_or_else(|| malformed(operands.loc, "a bad predicate"))?, left, right)
    }

    /// A phi's distances have a sign, as they often lead forwards.
    fn phi(&mut self, operands: &mut Operands) -> Result<VReg> {
        let (ty, mut incoming) = (self.value_type(operands)?, SmallVec::<[_; 4]>::new());
        while operands.rest.len() >= 2 {
            let value = self.numbered_value(self.number(signed(operands.next()?) as u64), ty)?;
            incoming.push((value, self.block(operands.next()?)?));
        }
        self.builder.phi(ty, operands.float_flags(), &incoming)
    }

    fn terminator(&mut self, code: u32, operands: &mut Operands) -> Result<()> {
        let keyword = match code {
            inst::BR => return self.br(operands),
            inst::SWITCH => return self.switch(operands),
            inst::RETURN => {
                let value = (!operands.rest.is_empty()).then(|| self.typed_value(operands)).transpose()?;
                return self.builder.ret(self.reader.types, value);
            }
            inst::UNREACHABLE => return self.builder.unreachable(),
            inst::INVOKE => "invoke",
            inst::CALL_BR => "callbr",
            inst::INDIRECT_BR => "indirectbr",
            inst::RESUME => "resume",
            inst::LANDING_PAD => "landingpad",
            inst::VA_ARG => "va_arg",
            _ => return Err(Error::unsupported(operands.loc, format_args!("the instruction with code {code}"))),
        };
        Err(Error::unsupported(operands.loc, format_args!("the instruction `{keyword}`")))
    }

    fn br(&mut self, operands: &mut Operands) -> Result<()> {
        let first = self.block(operands.next()?)?;
        if operands.rest.is_empty() {
            return self.builder.br(first);
        }
        let (second, condition) = (self.block(operands.next()?)?, self.value(operands, Type::I1)?);
        self.builder.cond_br(self.reader.types, condition, first, second)
    }

    /// The cases are numbers of values, not distances.
    fn switch(&mut self, operands: &mut Operands) -> Result<()> {
        let ty = self.value_type(operands)?;
        let (value, default, mut cases) = (self.value(operands, ty)?, self.block(operands.next()?)?, Vec::new());
        while !operands.rest.is_empty() {
            cases.push((self.numbered_value(operands.next()? as u32, ty)?, self.block(operands.next()?)?));
        }
        self.builder.switch(self.reader.types, value, default, &cases)
    }
}
