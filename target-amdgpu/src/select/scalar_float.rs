//! The scalar unit's float instructions, which gfx1150 and later have. They take no modifiers.

use comber_amdgpu_mc::{Opcode, op};
use comber_mir::{Function, G, Inst, InstData, Type, VReg};
use smallvec::SmallVec;

use super::{Node, Selector, Value};
use crate::info::registers::Bank;

/// For `f16` and `f32`, by [`FloatPredicate`](comber_mir::FloatPredicate) from `oeq` to `une`.
#[rustfmt::skip]
const COMPARISONS: [[Opcode; 2]; 14] = [
    [op::S_CMP_EQ_F16, op::S_CMP_EQ_F32],
    [op::S_CMP_GT_F16, op::S_CMP_GT_F32],
    [op::S_CMP_GE_F16, op::S_CMP_GE_F32],
    [op::S_CMP_LT_F16, op::S_CMP_LT_F32],
    [op::S_CMP_LE_F16, op::S_CMP_LE_F32],
    [op::S_CMP_LG_F16, op::S_CMP_LG_F32],
    [op::S_CMP_O_F16, op::S_CMP_O_F32],
    [op::S_CMP_U_F16, op::S_CMP_U_F32],
    [op::S_CMP_NLG_F16, op::S_CMP_NLG_F32],
    [op::S_CMP_NLE_F16, op::S_CMP_NLE_F32],
    [op::S_CMP_NLT_F16, op::S_CMP_NLT_F32],
    [op::S_CMP_NGE_F16, op::S_CMP_NGE_F32],
    [op::S_CMP_NGT_F16, op::S_CMP_NGT_F32],
    [op::S_CMP_NEQ_F16, op::S_CMP_NEQ_F32],
];

/// The scalar instruction for a generic one.
#[rustfmt::skip]
pub(super) fn opcode(func: &Function, data: &InstData) -> Option<Opcode> {
    let (from, to) = (func.ty(data.uses().next()?), func.ty(data.results().next()?));
    let by_type = match (data.generic()?, from, to) {
        (G::FpExt, Type::F16, Type::F32) => return Some(op::S_CVT_F32_F16),
        (G::FpTrunc, Type::F32, Type::F16) => return Some(op::S_CVT_F16_F32),
        (G::FpToSiSat, Type::F32, _) => return Some(op::S_CVT_I32_F32),
        (G::FpToUiSat, Type::F32, _) => return Some(op::S_CVT_U32_F32),
        (G::SiToFp, _, Type::F32) => return Some(op::S_CVT_F32_I32),
        (G::UiToFp, _, Type::F32) => return Some(op::S_CVT_F32_U32),
        (G::FCmp, ..) => *COMPARISONS.get((data.float_predicate()? as usize).checked_sub(1)?)?,
        (G::FAdd, ..) => [op::S_ADD_F16, op::S_ADD_F32],
        (G::FSub, ..) => [op::S_SUB_F16, op::S_SUB_F32],
        (G::FMul, ..) => [op::S_MUL_F16, op::S_MUL_F32],
        (G::Fma, ..) => [op::S_FMAC_F16, op::S_FMAC_F32],
        (G::FMinNum, ..) => [op::S_MIN_F16, op::S_MIN_F32],
        (G::FMaxNum, ..) => [op::S_MAX_F16, op::S_MAX_F32],
        (G::FFloor, ..) => [op::S_FLOOR_F16, op::S_FLOOR_F32],
        (G::FCeil, ..) => [op::S_CEIL_F16, op::S_CEIL_F32],
        (G::FTrunc, ..) => [op::S_TRUNC_F16, op::S_TRUNC_F32],
        (G::FRint, ..) => [op::S_RNDNE_F16, op::S_RNDNE_F32],
        _ => return None,
    };
    [Type::F16, Type::F32].iter().position(|&ty| ty == from).map(|column| by_type[column])
}

impl Selector<'_, '_> {
    /// The operands of a scalar float instruction. The 16-bit ones take their inline constants as integers, so a
    /// constant half gets a register.
    pub(super) fn scalar_float_operands(&mut self, inst: Inst) -> SmallVec<[Value; 3]> {
        let operand = |this: &mut Self, arg| match this.value(arg) {
            value @ Value::Bits(1..) if this.func.ty(arg) == Type::F16 => {
                Value::Reg(this.shared_in_bank(value, Bank::Sgpr, 1))
            }
            value => value,
        };
        let args: SmallVec<[VReg; 3]> = self.func[inst].uses().collect();
        args.into_iter().map(|arg| operand(self, arg)).collect()
    }

    pub(super) fn scalar_float(&mut self, node: &Node, opcode: Opcode) {
        let values = self.scalar_float_operands(node.inst);
        self.emit(opcode, node.result, &values);
    }
}
