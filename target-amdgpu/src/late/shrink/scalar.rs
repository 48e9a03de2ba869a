//! The SOPK forms, which hold a 16-bit constant in place of a literal.

use comber_amdgpu_mc::OperandName::{Sdst, Src0, Src1};
use comber_amdgpu_mc::{Opcode, ValueType, is_inline_constant, op};
use comber_mir::{InstData, Operand};

use crate::info::instr::{NewInst, TargetInst};

pub(super) fn short_form(data: &InstData) -> Option<NewInst> {
    let opcode = data.mc()?;
    if opcode == op::S_MOV_B32 {
        return Some(NewInst::of(op::S_MOVK_I32, &[data.get(Sdst)?, signed(literal(data.get(Src0)?)?)?]));
    }
    let (first, second) = data.get(Src0).zip(data.get(Src1))?;
    let (reg, value, is_swapped) = match literal(second) {
        Some(value) => (first, value, false),
        None => (second, literal(first)?, true),
    };
    reg.reg()?;
    let in_place = match opcode {
        op::S_ADD_I32 => op::S_ADDK_I32,
        op::S_MUL_I32 => op::S_MULK_I32,
        _ => {
            let [as_signed, as_unsigned] = comparisons(if is_swapped { opcode.commuted()? } else { opcode });
            let (short, constant) = as_signed.zip(signed(value)).or(as_unsigned.zip(unsigned(value)))?;
            return Some(NewInst::of(short, &[reg, constant]));
        }
    };
    let result = data.get(Sdst).filter(|result| result.phys().is_some() && result.phys() == reg.phys())?;
    Some(NewInst::of(in_place, &[result, reg, signed(value)?]))
}

fn literal(operand: Operand) -> Option<i32> {
    operand.imm().filter(|&value| !is_inline_constant(value, ValueType::I32)).map(|value| value as i32)
}

fn signed(value: i32) -> Option<Operand> {
    i16::try_from(value).ok().map(|value| i64::from(value).into())
}

fn unsigned(value: i32) -> Option<Operand> {
    u16::try_from(value).ok().map(|value| i64::from(value).into())
}

/// The same comparison with a sign-extended constant, and with a zero-extended one.
fn comparisons(opcode: Opcode) -> [Option<Opcode>; 2] {
    match opcode {
        op::S_CMP_EQ_I32 | op::S_CMP_EQ_U32 => [Some(op::S_CMPK_EQ_I32), Some(op::S_CMPK_EQ_U32)],
        op::S_CMP_LG_I32 | op::S_CMP_LG_U32 => [Some(op::S_CMPK_LG_I32), Some(op::S_CMPK_LG_U32)],
        op::S_CMP_GT_I32 => [Some(op::S_CMPK_GT_I32), None],
        op::S_CMP_GE_I32 => [Some(op::S_CMPK_GE_I32), None],
        op::S_CMP_LT_I32 => [Some(op::S_CMPK_LT_I32), None],
        op::S_CMP_LE_I32 => [Some(op::S_CMPK_LE_I32), None],
        op::S_CMP_GT_U32 => [None, Some(op::S_CMPK_GT_U32)],
        op::S_CMP_GE_U32 => [None, Some(op::S_CMPK_GE_U32)],
        op::S_CMP_LT_U32 => [None, Some(op::S_CMPK_LT_U32)],
        op::S_CMP_LE_U32 => [None, Some(op::S_CMPK_LE_U32)],
        _ => [None, None],
    }
}
