//! The records of the instructions that compute values or branch.

use comber_mir::{Error, FloatPredicate, G, InstFlags, IntPredicate, Result, Type, VReg};
use smallvec::SmallVec;

use super::body::BodyReader;
use super::codes::{BINARY, CASTS, FIRST_INT_PREDICATE, FLOAT_FLAGS, flags, inst};
use super::records::{Operands, malformed, signed};
use crate::build::Outcome;

impl Operands<'_> {
    /// The fast-math flags that may end a record.
    fn float_flags(&mut self) -> InstFlags {
        flags(FLOAT_FLAGS, self.optional())
    }

    /// The indices that end a record, of which there is at least one. One that is too large names no member.
    fn member_path(&mut self) -> Result<SmallVec<[u32; 4]>> {
        let indices = self.take(self.rest.len().max(1) as u64)?;
        Ok(indices.iter().map(|&index| index.try_into().unwrap_or(u32::MAX)).collect())
    }
}

impl BodyReader<'_, '_, '_> {
    #[inline(always)]
    pub(super) fn instruction(&mut self, code: u32, mut operands: Operands) -> Result<Outcome> {
        let operands = &mut operands;
        let value = match code {
            inst::BINARY => self.binary(operands),
            inst::NEGATE => self.negate(operands),
            inst::FREEZE => self.freeze(operands),
            inst::CAST => self.cast(operands),
            inst::COMPARE => self.compare(operands),
            inst::SELECT => self.select(operands),
            inst::PHI => self.phi(operands),
            inst::EXTRACT_ELEMENT => self.extract_element(operands),
            inst::INSERT_ELEMENT => self.insert_element(operands),
            inst::SHUFFLE => self.shuffle(operands),
            inst::EXTRACT_VALUE => self.extract_value(operands),
            inst::INSERT_VALUE => self.insert_value(operands),
            inst::ADDRESS => self.element_address(operands),
            inst::ALLOCA => self.alloca(operands),
            inst::LOAD | inst::ATOMIC_LOAD => self.load(code, operands),
            inst::ATOMIC_RMW => self.atomic_rmw(operands),
            inst::CMPXCHG => self.cmpxchg(operands),
            inst::STORE | inst::ATOMIC_STORE => return self.store(code, operands).map(|()| Outcome::Nothing),
            inst::FENCE => return self.fence(operands).map(|()| Outcome::Nothing),
            inst::CALL => return self.call(operands),
            _ => return self.terminator(code, operands).map(|()| Outcome::Terminator),
        };
        value.map(Outcome::Value)
    }

    #[inline]
    fn binary(&mut self, operands: &mut Operands) -> Result<VReg> {
        let (left, right) = self.pair(operands)?;
        let (int_opcode, int_flags, float_opcode) = operands.choose(&BINARY, "an operation")?;
        let (opcode, meanings) = match float_opcode {
            Some(opcode) if self.builder.func.ty(left).is_float() => (opcode, FLOAT_FLAGS),
            _ => (int_opcode, int_flags),
        };
        let flags = flags(meanings, operands.optional());
        self.builder.binary(self.reader.types, opcode, flags, left, right)
    }

    fn negate(&mut self, operands: &mut Operands) -> Result<VReg> {
        let value = self.typed_value(operands)?;
        let opcode = operands.choose(&[G::FNeg], "an operation")?;
        self.builder.unary(opcode, operands.float_flags(), value)
    }

    fn freeze(&mut self, operands: &mut Operands) -> Result<VReg> {
        let value = self.typed_value(operands)?;
        self.builder.unary(G::Freeze, InstFlags::empty(), value)
    }

    fn cast(&mut self, operands: &mut Operands) -> Result<VReg> {
        let value = self.typed_value(operands)?;
        let to = self.value_type(operands)?;
        let (opcode, meanings) = operands.choose(&CASTS, "a cast")?;
        let flags = flags(meanings, operands.optional());
        self.builder.cast(self.reader.types, opcode, flags, value, to)
    }

    fn compare(&mut self, operands: &mut Operands) -> Result<VReg> {
        let (left, right) = self.pair(operands)?;
        let code = operands.next()?;
        if let Some(&predicate) = FloatPredicate::ALL.get(code as usize) {
            return self.builder.fcmp(predicate, operands.float_flags(), left, right);
        }
        if let Some(&predicate) = IntPredicate::ALL.get(code.wrapping_sub(FIRST_INT_PREDICATE) as usize) {
            return self.builder.icmp(predicate, left, right);
        }
        Err(malformed(operands.loc, "a bad predicate"))
    }

    fn select(&mut self, operands: &mut Operands) -> Result<VReg> {
        let (left, right) = self.pair(operands)?;
        let condition = self.typed_value(operands)?;
        self.builder.select(self.reader.types, operands.float_flags(), [condition, left, right])
    }

    /// A phi's distances have a sign, as they often lead forwards.
    fn phi(&mut self, operands: &mut Operands) -> Result<VReg> {
        let ty = self.value_type(operands)?;
        self.edges.clear();
        while operands.rest.len() >= 2 {
            let distance = signed(operands.next()?);
            let value = self.numbered_value(self.number(distance as u64), ty)?;
            let pred = self.block(operands.next()?)?;
            self.edges.push((value, pred));
        }
        self.builder.phi(ty, operands.float_flags(), &self.edges)
    }

    fn extract_element(&mut self, operands: &mut Operands) -> Result<VReg> {
        let vector = self.typed_value(operands)?;
        let index = self.typed_value(operands)?;
        self.builder.extract_element(vector, index)
    }

    fn insert_element(&mut self, operands: &mut Operands) -> Result<VReg> {
        let vector = self.typed_value(operands)?;
        let element = self.value(operands, self.builder.func.ty(vector).element())?;
        let index = self.typed_value(operands)?;
        self.builder.insert_element(self.reader.types, [vector, element, index])
    }

    fn shuffle(&mut self, operands: &mut Operands) -> Result<VReg> {
        let (left, right) = self.pair(operands)?;
        let number = self.number(operands.next()?);
        if !self.masks.contains_key(&number) {
            let mut mask = self.reader.scratch.list();
            self.reader.constant(number.into(), operands.loc)?.shuffle_mask(operands.loc, &mut mask)?;
            self.masks.insert(number, mask.into_bump_slice());
        }
        self.builder.shuffle(self.reader.types, left, right, self.masks[&number])
    }

    fn extract_value(&mut self, operands: &mut Operands) -> Result<VReg> {
        let composite = self.typed_value(operands)?;
        let path = operands.member_path()?;
        self.builder.extract_path(self.reader.types, composite, &path)
    }

    fn insert_value(&mut self, operands: &mut Operands) -> Result<VReg> {
        let composite = self.typed_value(operands)?;
        let member = self.typed_value(operands)?;
        let path = operands.member_path()?;
        self.builder.insert_value(self.reader.types, composite, member, &path)
    }

    fn terminator(&mut self, code: u32, operands: &mut Operands) -> Result<()> {
        let keyword = match code {
            inst::BR => return self.br(operands),
            inst::SWITCH => return self.switch(operands),
            inst::RETURN => {
                let value = if operands.rest.is_empty() { None } else { Some(self.typed_value(operands)?) };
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
        let second = self.block(operands.next()?)?;
        let condition = self.value(operands, Type::I1)?;
        self.builder.cond_br(self.reader.types, condition, first, second)
    }

    /// A `switch` names its cases by the numbers of values, not by distances.
    fn switch(&mut self, operands: &mut Operands) -> Result<()> {
        let ty = self.value_type(operands)?;
        let value = self.value(operands, ty)?;
        let default = self.block(operands.next()?)?;
        self.edges.clear();
        while !operands.rest.is_empty() {
            let case = self.numbered_value(operands.next()? as u32, ty)?;
            let target = self.block(operands.next()?)?;
            self.edges.push((case, target));
        }
        self.builder.switch(self.reader.types, value, default, &self.edges)
    }
}
