//! The rules that span an instruction's operands, which the encoder does not check.

use super::dialect::Dialect;
use super::spelling;
use crate::imm::mods;
use crate::inst::{Inst, Operand};
use crate::reg::Reg;
use crate::schema::OperandName::{self, *};
use crate::schema::{Flags, Format, OperandKind, Variant};
use crate::subtarget::Subtarget;
use crate::table::{Operation, op};

/// The operand to blame, and the rule that it breaks.
pub(super) type Broken = (OperandName, &'static str);

pub(super) fn check(inst: &Inst, subtarget: &Subtarget) -> Result<(), Broken> {
    let desc = inst.desc();
    if !desc.is(Flags::VALU) {
        return memory_and_scalar(inst, subtarget);
    }
    let selects_half = |name: &OperandName| inst.imm(*name).is_some_and(|bits| bits & mods::OP_SEL_0 != 0);
    if desc.is(Flags::DOT) && desc.format == Format::Vop3 && [Src0Mods, Src1Mods].iter().any(selects_half) {
        return Err((OpSel, "op_sel cannot apply to the packed sources of a dot product"));
    }
    if inst.imm(DppCtrl).is_some_and(|control| !spelling::is_dpp_control_legal(desc, control)) {
        return Err((DppCtrl, "DPP on 64-bit values supports only row_newbcast"));
    }
    constant_bus(inst, subtarget)?;
    overlaps(inst)?;
    if desc.format == Format::Vopd { banks(inst, subtarget) } else { Ok(()) }
}

fn memory_and_scalar(inst: &Inst, subtarget: &Subtarget) -> Result<(), Broken> {
    use Operation::*;
    let desc = inst.desc();
    let is_buffer = desc.operand(Sbase).is_some_and(|base| base.bits > 64);
    let bases: &[OperandName] = if is_buffer { &[Sbase] } else { &[Srsrc, Saddr] };
    if let Some(name) = bases.iter().find(|name| inst.reg(**name) == Some(Reg::NULL)) {
        return Err((*name, "the base address cannot be null"));
    }
    if (is_buffer || desc.is(Flags::BUFFER)) && inst.imm(Offset).is_some_and(i64::is_negative) {
        return Err((Offset, "an offset into a buffer cannot be negative"));
    }
    if desc.is(Flags::STORE) && desc.variant().contains(Variant::TFE) {
        return Err((Vdata, "a store cannot have tfe"));
    }
    match desc.operation {
        S_WAITCNT_VSCNT | S_WAITCNT_VMCNT | S_WAITCNT_EXPCNT | S_WAITCNT_LGKMCNT
            if inst.operands()[0] != Reg::NULL.into() =>
        {
            Err((desc.operands()[0].name, "the register must be null"))
        }
        S_SET_GPR_IDX_ON | S_SET_GPR_IDX_MODE if inst.imm(Simm16).is_some_and(|modes| modes >> 4 != 0) => {
            Err((Simm16, "the modes do not fit in 4 bits"))
        }
        DS_GWS_INIT | DS_GWS_SEMA_BR | DS_GWS_BARRIER
            if subtarget.features().aligned_vgpr_tuples && inst.reg(Data0).is_some_and(|reg| reg.index() % 2 == 1) =>
        {
            Err((Data0, "the register's number must be even"))
        }
        _ => Ok(()),
    }
}

fn constant_bus(inst: &Inst, subtarget: &Subtarget) -> Result<(), Broken> {
    use Operation::*;
    let desc = inst.desc();
    let limit = match desc.operation {
        V_WRITELANE_B32 if inst.reg(Src1) == Some(Reg::M0) => return Ok(()),
        V_LSHLREV_B64 | V_LSHRREV_B64 | V_ASHRREV_I64 => 1,
        _ => subtarget.limits().constant_bus as usize,
    };
    let implied = desc.implicit_uses().iter().find(|reg| matches!(**reg, Reg::VCC | Reg::M0));
    // The VCC that dual issue implies does not share its place with a source that names `vcc_lo`.
    let vcc = if desc.format == Format::Vopd { Reg::VCC } else { subtarget.vcc() };
    let mut read = [None; 2];
    if let Some(&reg) = implied {
        let reg = if reg == Reg::VCC { vcc } else { reg };
        read[0] = Some(Operand::Reg(reg));
    }
    for (index, (info, operand)) in desc.operands().iter().zip(inst.operands()).enumerate() {
        if info.is_def() {
            continue;
        }
        let scalar = match operand {
            Operand::Reg(reg) if !reg.is_vector() && *reg != Reg::NULL => *operand,
            // The literal takes a place for each width at which it is read.
            _ if inst.is_literal(index) => Operand::Imm(info.value_type.bits().max(32).into()),
            _ => continue,
        };
        match read[..limit].iter_mut().find(|place| place.is_none_or(|other| other == scalar)) {
            Some(place) => *place = Some(scalar),
            None if limit == 1 => return Err((info.name, "the constant bus carries only one SGPR or literal")),
            None => return Err((info.name, "the constant bus carries only two SGPRs or literals")),
        }
    }
    Ok(())
}

fn overlaps(inst: &Inst) -> Result<(), Broken> {
    let desc = inst.desc();
    let Some(result) = inst.reg(Vdst) else { return Ok(()) };
    if !desc.operands()[0].is_early_clobber() {
        return Ok(());
    }
    let overlaps = |name: &OperandName| inst.reg(*name).is_some_and(|source| source.overlaps(result));
    if desc.is(Flags::MFMA) && overlaps(&Src2) && inst.reg(Src2) != Some(result) {
        return Err((Src2, "the accumulator must be the result or lie apart from it"));
    }
    let is_source = |name: &OperandName| desc.operand(*name).is_some_and(|info| info.kind == OperandKind::Value);
    match [Src0, Src1, Src2].into_iter().filter(is_source).find(overlaps) {
        Some(name) if is_sum_of_differences(desc.operation) => Err((name, "the source must not overlap the result")),
        _ => Ok(()),
    }
}

fn is_sum_of_differences(operation: Operation) -> bool {
    use Operation::*;
    matches!(operation, V_QSAD_PK_U16_U8 | V_MQSAD_PK_U16_U8 | V_MQSAD_U32_U8)
}

/// The halves of a dual-issue instruction read each of their three ports from different banks of VGPRs.
fn banks(inst: &Inst, subtarget: &Subtarget) -> Result<(), Broken> {
    let dialect = Dialect::of(subtarget.generation());
    let are_moves = inst.opcode.dual_halves() == Some([op::V_MOV_B32_e32; 2]);
    if are_moves && dialect.paired_moves_share_banks {
        return Ok(());
    }
    // The addend of `fmamk`, which follows the literal, comes through the accumulator's port.
    let ports = |[first, second, third, literal]: [OperandName; 4]| {
        let position = |name| inst.desc().index_of(name);
        if position(literal).is_some_and(|at| Some(at) < position(second)) {
            [first, third, second]
        } else {
            [first, second, third]
        }
    };
    let rules = [
        (4, "the two first sources must be in different banks: their numbers must differ modulo 4"),
        (4, "the two second sources must be in different banks: their numbers must differ modulo 4"),
        (2, "one addend must be an even register and the other an odd one"),
    ];
    let pairs = ports([Src0, Src1, Src2, Literal]).into_iter().zip(ports([Src0Y, Src1Y, Src2Y, LiteralY]));
    let may_share = [dialect.pairs_share_sources, dialect.pairs_share_sources, false];
    for (((x, y), (banks, rule)), may_share) in pairs.zip(rules).zip(may_share) {
        if may_share && inst.reg(x) == inst.reg(y) {
            continue;
        }
        let bank = |name| inst.reg(name).filter(|reg| reg.is_vector()).map(|reg| reg.index() % banks);
        if bank(x).is_some() && bank(x) == bank(y) {
            return Err((y, rule));
        }
    }
    Ok(())
}
