//! Emits SPIR-V's instructions, and vectors, into generic code.

use comber_mir::{Builder, G, Inst, Operand, Type, VReg};
use smallvec::SmallVec;
use spirv::BuiltIn;

use super::{Pseudo, Spv};

/// The operands of an intrinsic that stands for `op`.
#[inline]
pub(crate) fn intrinsic_operands(op: Spv, result: Option<VReg>, args: &[Operand]) -> SmallVec<[Operand; 8]> {
    let mut operands = SmallVec::new();
    if let Some(result) = result {
        operands.push(Operand::def(result));
    }
    operands.push(op.intrinsic().into());
    for &arg in args {
        operands.push(arg);
    }
    operands
}

/// What this target adds to a [`Builder`].
pub(crate) trait BuildSpirv {
    /// An instruction with a result of type `ty`.
    fn spirv_value(&mut self, op: impl Into<Spv>, ty: Type, args: &[Operand]) -> VReg;

    /// An instruction without a result.
    fn spirv_statement(&mut self, op: impl Into<Spv>, args: &[Operand]) -> Inst;

    /// The value of a built-in input, whose type is `ty`.
    fn load_input(&mut self, input: BuiltIn, ty: Type) -> VReg;

    /// A 32-bit constant.
    fn word(&mut self, value: u32) -> VReg;

    /// An element of a vector. A scalar is its own only element.
    fn lane(&mut self, value: VReg, lane: u32) -> VReg;

    /// A vector or an aggregate of these parts, or the only part if `ty` is a scalar.
    fn gather(&mut self, ty: Type, parts: &[VReg]) -> VReg;

    /// A scalar in every element of a vector that is as long as `shape`. A vector stays as it is.
    fn splat(&mut self, shape: Type, value: VReg) -> VReg;
}

impl BuildSpirv for Builder<'_, '_> {
    fn spirv_value(&mut self, op: impl Into<Spv>, ty: Type, args: &[Operand]) -> VReg {
        let result = self.new_vreg(ty);
        let room = self.func.operand_room(2 + args.len());
        room[0] = Operand::def(result);
        room[1] = op.into().intrinsic().into();
        room[2..].copy_from_slice(args);
        self.func.insert_with(self.at, G::Intrinsic.into(), self.flags, room, self.loc);
        result
    }

    fn spirv_statement(&mut self, op: impl Into<Spv>, args: &[Operand]) -> Inst {
        self.inst(G::Intrinsic, &intrinsic_operands(op.into(), None, args))
    }

    fn load_input(&mut self, input: BuiltIn, ty: Type) -> VReg {
        self.spirv_value(Pseudo::LoadBuiltIn, ty, &[Operand::Imm(input as i64)])
    }

    fn word(&mut self, value: u32) -> VReg {
        self.bits(Type::I32, value.into())
    }

    fn lane(&mut self, value: VReg, lane: u32) -> VReg {
        let ty = self.ty(value);
        if !ty.is_vector() {
            return value;
        }
        if let Some(constant) = self.constant_of(value) {
            return self.constant(ty.element(), constant);
        }
        if let Some(build) = self.def_if(value, G::Build) {
            return build.arg(lane as usize);
        }
        let index = self.word(lane);
        self.value(G::ExtractElement, ty.element(), &[value.into(), index.into()])
    }

    fn gather(&mut self, ty: Type, parts: &[VReg]) -> VReg {
        if !ty.is_vector() && !ty.is_composite() {
            return parts[0];
        }
        let operands: SmallVec<[Operand; 16]> = parts.iter().map(|&part| part.into()).collect();
        self.value(G::Build, ty, &operands)
    }

    fn splat(&mut self, shape: Type, value: VReg) -> VReg {
        let own = self.ty(value);
        if own.is_vector() || own.is_composite() || !shape.is_vector() {
            return value;
        }
        let ty = shape.with_element(own);
        if let Some(bits) = self.bits_of(value) {
            return self.bits(ty, bits);
        }
        let copies = SmallVec::<[VReg; 16]>::from_elem(value, shape.lanes() as usize);
        self.gather(ty, &copies)
    }
}
