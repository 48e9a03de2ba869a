//! Operations on values: arithmetic, comparisons, casts, vectors and composites.

use comber_mir::{Constant, FloatPredicate, G, InstFlags, IntPredicate, Operand, Result, Type, VReg};
use smallvec::SmallVec;

use super::function::RESULT;
use super::{FunctionBuilder, Types};

pub(crate) const FAST_MATH: InstFlags = InstFlags::NO_NANS
    .union(InstFlags::NO_INFS)
    .union(InstFlags::NO_SIGNED_ZEROS)
    .union(InstFlags::ALLOW_RECIPROCAL)
    .union(InstFlags::CONTRACT)
    .union(InstFlags::APPROX_FUNC)
    .union(InstFlags::REASSOC);

impl FunctionBuilder<'_, '_> {
    #[inline]
    pub fn binary(&mut self, types: &Types, opcode: G, flags: InstFlags, left: VReg, right: VReg) -> Result<VReg> {
        let ty = self.func.ty(left);
        self.check_type(types, right, ty)?;
        if matches!(opcode, G::FAdd | G::FSub | G::FMul | G::FDiv | G::FRem) {
            self.require(ty.is_float(), "float arithmetic needs float operands")?;
        } else {
            self.require(ty.is_int(), "integer arithmetic needs integer operands")?;
        }
        Ok(self.operation(opcode, flags, ty, &[RESULT, left.into(), right.into()]))
    }

    /// Builds `fneg` or `freeze`.
    pub fn unary(&mut self, opcode: G, flags: InstFlags, value: VReg) -> Result<VReg> {
        let ty = self.func.ty(value);
        self.require(opcode == G::Freeze || ty.is_float(), "`fneg` needs a float operand")?;
        Ok(self.operation(opcode, flags, ty, &[RESULT, value.into()]))
    }

    /// The caller has checked that the operands have one type.
    pub fn icmp(&mut self, predicate: IntPredicate, left: VReg, right: VReg) -> Result<VReg> {
        let ty = self.func.ty(left);
        self.require(ty.is_int() || ty.is_pointer(), "`icmp` needs integer or pointer operands")?;
        Ok(self.emit().icmp(predicate, left, right))
    }

    /// The caller has checked that the operands have one type.
    pub fn fcmp(&mut self, predicate: FloatPredicate, flags: InstFlags, left: VReg, right: VReg) -> Result<VReg> {
        self.require(self.func.ty(left).is_float(), "`fcmp` needs float operands")?;
        Ok(self.emit_with(flags).fcmp(predicate, left, right))
    }

    pub fn select(&mut self, types: &Types, flags: InstFlags, [condition, left, right]: [VReg; 3]) -> Result<VReg> {
        let ty = self.func.ty(left);
        self.check_type(types, right, ty)?;
        if self.func.ty(condition) != Type::I1 {
            self.check_type(types, condition, ty.with_element(Type::I1))?;
        }
        Ok(self.emit_with(flags).select(condition, left, right))
    }

    pub fn cast(&mut self, types: &Types, opcode: G, flags: InstFlags, value: VReg, to: Type) -> Result<VReg> {
        let from = self.func.ty(value);
        if !is_valid_cast(opcode, from, to) {
            return Err(self.error(format!("invalid cast from {} to {}", types.describe(from), types.describe(to))));
        }
        if from == to {
            return Ok(self.same_as(value));
        }
        Ok(self.operation(opcode, flags, to, &[RESULT, value.into()]))
    }

    #[inline(always)]
    fn check_element_index(&self, vector: VReg, index: VReg) -> Result<()> {
        let index = self.func.ty(index);
        self.require(self.func.ty(vector).is_vector(), "the first operand must be a vector")?;
        self.require(index.is_int() && !index.is_vector(), "an element's index must be an integer")
    }

    /// Whether a constant index makes the operation poison.
    #[inline(always)]
    fn is_out_of_range(&self, vector: VReg, index: VReg) -> bool {
        let lanes = u128::from(self.func.ty(vector).lanes());
        match self.func.constant_of(index) {
            Some(Constant::Bits(index)) => index >= lanes,
            Some(Constant::Undef) => true,
            Some(Constant::Global { .. }) | None => false,
        }
    }

    pub fn extract_element(&mut self, vector: VReg, index: VReg) -> Result<VReg> {
        self.check_element_index(vector, index)?;
        let ty = self.func.ty(vector).element();
        if self.is_out_of_range(vector, index) {
            return Ok(self.func.undef(ty));
        }
        Ok(self.operation(G::ExtractElement, InstFlags::empty(), ty, &[RESULT, vector.into(), index.into()]))
    }

    pub fn insert_element(&mut self, types: &Types, [vector, element, index]: [VReg; 3]) -> Result<VReg> {
        self.check_element_index(vector, index)?;
        let ty = self.func.ty(vector);
        self.check_type(types, element, ty.element())?;
        if self.is_out_of_range(vector, index) {
            return Ok(self.func.undef(ty));
        }
        let operands = [RESULT, vector.into(), element.into(), index.into()];
        Ok(self.operation(G::InsertElement, InstFlags::empty(), ty, &operands))
    }

    /// Builds `shufflevector`. In the mask, `None` is an undefined element.
    pub fn shuffle(&mut self, types: &Types, left: VReg, right: VReg, mask: &[Option<u32>]) -> Result<VReg> {
        let ty = self.func.ty(left);
        self.require(ty.is_vector(), "`shufflevector` needs vector operands")?;
        self.check_type(types, right, ty)?;
        let is_in_range = mask.iter().all(|index| index.unwrap_or(0) < 2 * ty.lanes());
        self.require(is_in_range, "a shuffle's index is out of range")?;
        let room = self.func.operand_room(3 + mask.len());
        room[1] = left.into();
        room[2] = right.into();
        for (operand, index) in room[3..].iter_mut().zip(mask) {
            *operand = Operand::Imm(index.map_or(-1, i64::from));
        }
        Ok(self.operation_in(G::Shuffle, InstFlags::empty(), ty.vector(mask.len() as u16), room))
    }

    fn member_type(&self, types: &Types, composite: VReg, index: u32) -> Result<Type> {
        let ty = self.func.ty(composite);
        match types.table.member(ty, index.into()) {
            Some((member, _)) => Ok(member),
            None => Err(self.error(format!("{} has no member {index}", types.describe(ty)))),
        }
    }

    fn extract_value(&mut self, types: &Types, composite: VReg, index: u32) -> Result<VReg> {
        let ty = self.member_type(types, composite, index)?;
        Ok(self.emit().value(G::ExtractValue, ty, &[composite.into(), i64::from(index).into()]))
    }

    pub fn extract_path(&mut self, types: &Types, composite: VReg, path: &[u32]) -> Result<VReg> {
        let mut value = composite;
        for &index in path {
            value = self.extract_value(types, value, index)?;
        }
        Ok(value)
    }

    /// Replaces the member that `path` leads to. The recursion is no deeper than the composite's type.
    pub fn insert_value(&mut self, types: &Types, composite: VReg, mut member: VReg, path: &[u32]) -> Result<VReg> {
        if path.len() > 1 {
            let inner = self.extract_value(types, composite, path[0])?;
            member = self.insert_value(types, inner, member, &path[1..])?;
        }
        let expected = self.member_type(types, composite, path[0])?;
        self.check_type(types, member, expected)?;
        let ty = self.func.ty(composite);
        Ok(self.emit().value(G::InsertValue, ty, &[composite.into(), member.into(), i64::from(path[0]).into()]))
    }

    /// Puts a vector, a struct or an array together from its parts.
    pub(super) fn build(&mut self, ty: Type, parts: &[VReg]) -> VReg {
        let parts: SmallVec<[Operand; 8]> = parts.iter().map(|&part| part.into()).collect();
        self.emit().value(G::Build, ty, &parts)
    }

    /// A scalar repeated in the shape of `shape`. A value that has that shape stays as it is.
    #[inline]
    pub(super) fn splat(&mut self, shape: Type, value: VReg) -> VReg {
        let ty = shape.with_element(self.func.ty(value));
        if ty == self.func.ty(value) { value } else { self.repeat(ty, value) }
    }

    fn repeat(&mut self, ty: Type, value: VReg) -> VReg {
        match self.func.constant_of(value) {
            Some(constant @ (Constant::Bits(_) | Constant::Undef)) => self.func.constant(ty, constant),
            _ => self.build(ty, &vec![value; ty.lanes() as usize]),
        }
    }

    /// Says that an integer lies in `low..high`, which may wrap.
    pub(super) fn assume_range(&mut self, value: VReg, low: i64, high: i64) -> VReg {
        let ty = self.func.ty(value);
        if !ty.is_int() || ty.is_vector() || ty.bits() > 64 {
            return value;
        }
        let mask = ty.element_mask() as u64;
        let low = low as u64 & mask;
        let high = high as u64 & mask;
        let width = (u64::BITS - high.wrapping_sub(1).leading_zeros()).max(1);
        if low >= high || width >= ty.bits() {
            return value;
        }
        self.emit().value(G::AssertZExt, ty, &[value.into(), i64::from(width).into()])
    }
}

pub(super) fn is_valid_cast(opcode: G, from: Type, to: Type) -> bool {
    let same_shape = from.with_element(to) == to;
    let narrows = from.element_bits() > to.element_bits();
    let widens = from.element_bits() < to.element_bits();
    match opcode {
        G::Bitcast if from.is_pointer() || to.is_pointer() => {
            from.element() == to.element() && from.bits() == to.bits()
        }
        G::Bitcast => from.bits() == to.bits() && from.bits() != 0,
        _ if !same_shape => false,
        G::Trunc => from.is_int() && to.is_int() && narrows,
        G::ZExt | G::SExt => from.is_int() && to.is_int() && widens,
        G::FpTrunc => from.is_float() && to.is_float() && narrows,
        G::FpExt => from.is_float() && to.is_float() && widens,
        G::FpToUi | G::FpToSi | G::FpToUiSat | G::FpToSiSat => from.is_float() && to.is_int(),
        G::UiToFp | G::SiToFp => from.is_int() && to.is_float(),
        G::PtrToInt => from.is_pointer() && to.is_int(),
        G::IntToPtr => from.is_int() && to.is_pointer(),
        G::AddrSpaceCast => from.is_pointer() && to.is_pointer(),
        _ => false,
    }
}
