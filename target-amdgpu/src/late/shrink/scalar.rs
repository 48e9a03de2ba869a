//! The SOPK forms, which hold a 16-bit constant in place of a literal.

use comber_amdgpu_mc::OperandName::{Sdst, Src0, Src1};
use comber_amdgpu_mc::{Format, Opcode, ValueType, is_inline_constant, op};
use comber_mir::{InstData, Operand};

use super::Short;
use crate::info::gpu::Gpu;
use crate::info::instr::TargetInst;

/// The two sources of an instruction, where one is a register and the other a literal.
struct Sources {
    reg: Operand,
    literal: i32,
    is_literal_first: bool,
}

impl Sources {
    fn of(data: &InstData) -> Option<Sources> {
        let first = data.get(Src0)?;
        let second = data.get(Src1)?;
        if first.reg().is_some() {
            Some(Sources { reg: first, literal: literal(second)?, is_literal_first: false })
        } else if second.reg().is_some() {
            Some(Sources { reg: second, literal: literal(first)?, is_literal_first: true })
        } else {
            None
        }
    }
}

/// The same instruction without its literal, if it has such a form.
#[inline]
pub(super) fn short_form(gpu: &Gpu, data: &InstData) -> Option<Short> {
    match data.mc()? {
        op::S_MOV_B32 => {
            let constant = signed(literal(data.get(Src0)?)?)?;
            Some(Short::of(op::S_MOVK_I32, &[data.get(Sdst)?, constant]))
        }
        op::S_ADD_I32 => in_place(op::S_ADDK_I32, data),
        op::S_MUL_I32 => in_place(op::S_MULK_I32, data),
        opcode if opcode.desc().format == Format::Sopc => {
            comparison(opcode, data).filter(|short| short.opcode.is_available(gpu))
        }
        _ => None,
    }
}

/// The short forms of arithmetic overwrite their source.
fn in_place(short: Opcode, data: &InstData) -> Option<Short> {
    let sources = Sources::of(data)?;
    let result = data.get(Sdst)?;
    if result.phys()? != sources.reg.phys()? {
        return None;
    }
    Some(Short::of(short, &[result, sources.reg, signed(sources.literal)?]))
}

fn comparison(opcode: Opcode, data: &InstData) -> Option<Short> {
    let sources = Sources::of(data)?;
    let opcode = if sources.is_literal_first { opcode.commuted()? } else { opcode };
    if let Some(short) = sign_extending_comparison(opcode)
        && let Some(constant) = signed(sources.literal)
    {
        return Some(Short::of(short, &[sources.reg, constant]));
    }
    let short = zero_extending_comparison(opcode)?;
    Some(Short::of(short, &[sources.reg, unsigned(sources.literal)?]))
}

/// The value of a constant that no inline code stands for.
fn literal(operand: Operand) -> Option<i32> {
    operand.imm().filter(|&value| !is_inline_constant(value, ValueType::I32)).map(|value| value as i32)
}

fn signed(value: i32) -> Option<Operand> {
    i16::try_from(value).ok().map(|value| i64::from(value).into())
}

fn unsigned(value: i32) -> Option<Operand> {
    u16::try_from(value).ok().map(|value| i64::from(value).into())
}

fn sign_extending_comparison(opcode: Opcode) -> Option<Opcode> {
    match opcode {
        op::S_CMP_EQ_I32 | op::S_CMP_EQ_U32 => Some(op::S_CMPK_EQ_I32),
        op::S_CMP_LG_I32 | op::S_CMP_LG_U32 => Some(op::S_CMPK_LG_I32),
        op::S_CMP_GT_I32 => Some(op::S_CMPK_GT_I32),
        op::S_CMP_GE_I32 => Some(op::S_CMPK_GE_I32),
        op::S_CMP_LT_I32 => Some(op::S_CMPK_LT_I32),
        op::S_CMP_LE_I32 => Some(op::S_CMPK_LE_I32),
        _ => None,
    }
}

fn zero_extending_comparison(opcode: Opcode) -> Option<Opcode> {
    match opcode {
        op::S_CMP_EQ_I32 | op::S_CMP_EQ_U32 => Some(op::S_CMPK_EQ_U32),
        op::S_CMP_LG_I32 | op::S_CMP_LG_U32 => Some(op::S_CMPK_LG_U32),
        op::S_CMP_GT_U32 => Some(op::S_CMPK_GT_U32),
        op::S_CMP_GE_U32 => Some(op::S_CMPK_GE_U32),
        op::S_CMP_LT_U32 => Some(op::S_CMPK_LT_U32),
        op::S_CMP_LE_U32 => Some(op::S_CMPK_LE_U32),
        _ => None,
    }
}
