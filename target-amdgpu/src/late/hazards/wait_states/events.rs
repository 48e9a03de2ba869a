//! The events that an instruction leaves behind, which later instructions may have to wait for.

use comber_amdgpu_mc::imm::{Hwreg, mods, sdwa};
use comber_amdgpu_mc::{Desc, Flags, Opcode, OperandKind, OperandName, Operation};
use comber_mir::{InstData, List, PhysReg};

use super::matrix::{Mfma, Pipeline};
use super::rules::Rules;
use super::table::WaitStates;
use crate::info::instr::TargetInst;
use crate::info::registers::{M0, MODE};
use crate::late::dataflow::update_all;
use crate::late::edit::{is_vector, register, writes};
use crate::late::hazards::products::accumulator;

/// A store reads data of up to two words, which are this many register units, when it issues.
const UNITS_READ_AT_ISSUE: u16 = 4;

/// What a recent instruction did with a register.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cause {
    ValuWrite {
        is_trans: bool,
        is_partial: bool,
    },
    DotWrite(Opcode),
    MfmaWrite(Mfma),
    /// The VALU wrote a vector register, and an MFMA of doubles has followed.
    WriteBeforeDgemm,
    LoadWrite,
    /// The SALU wrote M0.
    M0Write,
    /// `s_setreg` wrote the hardware register with this id.
    SetReg(u8),
    /// A store reads its data after it issues.
    WideStoreRead,
    /// An MFMA reads its accumulator after it issues.
    AccumulatorRead(Mfma),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Event {
    pub cause: Cause,
    pub reg: PhysReg,
    /// The wait states that have passed since.
    pub age: u8,
    /// No rule asks for more wait states than this.
    pub reach: u8,
    /// It is an ordinary write of a vector register, which most instructions need not wait for.
    pub is_forwarded: bool,
}

impl Event {
    #[inline(always)]
    fn new(cause: Cause, reg: PhysReg, reach: u8) -> Event {
        let is_ordinary = matches!(cause, Cause::LoadWrite | Cause::ValuWrite { is_trans: false, is_partial: false });
        Event { cause, reg, age: 0, reach, is_forwarded: is_ordinary && is_vector(reg) }
    }
}

/// Adds the events of an instruction to the recent ones.
#[inline]
pub(super) fn record(recent: &mut List<Event>, rules: &Rules, data: &InstData, desc: &Desc) {
    let Some(opcode) = data.mc() else { return };
    if desc.is(Flags::MFMA) {
        record_mfma(recent, rules.table, data, Mfma::of(rules.gpu, opcode));
    } else if desc.is(Flags::VALU) {
        record_valu(recent, rules.table, data, opcode);
    } else if desc.is(Flags::VMEM | Flags::DS) {
        record_access(recent, rules.table, data, desc);
    } else if desc.is(Flags::SALU) {
        record_salu(recent, rules.table, data, desc);
    }
}

/// Adds the events of inline assembly in LLVM's MIR, which may write a part of each of its vector results.
pub(super) fn record_inline_asm(recent: &mut List<Event>, table: &WaitStates, data: &InstData) {
    let cause = Cause::ValuWrite { is_trans: false, is_partial: true };
    for reg in writes(data).filter(|&reg| is_vector(reg) && table.late_forwarding > 0) {
        recent.push(Event::new(cause, reg, table.late_forwarding));
    }
}

fn record_mfma(recent: &mut List<Event>, table: &WaitStates, data: &InstData, mfma: Mfma) {
    if mfma.pipeline == Pipeline::Dgemm {
        record_writes_before_dgemm(recent, table.across_dgemm_to_memory);
    }
    let cause = Cause::MfmaWrite(mfma);
    let reach = (table.mfma.until_written)(mfma).max((table.mfma.until_stored)(mfma));
    for result in writes(data) {
        // It hides only an earlier one just like it, since a short MFMA may finish before a long one (LLVM's
        // `getMaxWindowDeficit`).
        update_all(recent, |old| old.reg != result || old.cause != cause);
        recent.push(Event::new(cause, result, reach));
    }
    if let Some(reg) = accumulator(data) {
        recent.push(Event::new(Cause::AccumulatorRead(mfma), reg, (table.mfma.until_accumulator_read)(mfma)));
    }
}

fn record_writes_before_dgemm(recent: &mut List<Event>, reach: u8) {
    for index in 0..recent.len() {
        let Event { cause, reg, age, .. } = recent[index];
        if matches!(cause, Cause::ValuWrite { .. }) && is_vector(reg) && age < reach {
            recent.push(Event { age, ..Event::new(Cause::WriteBeforeDgemm, reg, reach) });
        }
    }
}

#[inline]
fn record_valu(recent: &mut List<Event>, table: &WaitStates, data: &InstData, opcode: Opcode) {
    let desc = opcode.desc();
    let cause = Cause::ValuWrite { is_trans: desc.is(Flags::TRANS), is_partial: writes_part(data, desc) };
    for reg in writes(data) {
        let reach = if is_vector(reg) { table.longest_after_vgpr() } else { table.longest_after_sgpr() };
        recent.push(Event::new(cause, reg, reach));
        if desc.is(Flags::DOT) {
            recent.push(Event::new(Cause::DotWrite(opcode), reg, table.dot_to_other));
        }
    }
}

fn record_access(recent: &mut List<Event>, table: &WaitStates, data: &InstData, desc: &Desc) {
    for reg in writes(data) {
        recent.push(Event::new(Cause::LoadWrite, reg, table.vgpr_to_register_file));
    }
    if desc.is(Flags::STORE)
        && let Some(stored) = register(data, OperandName::Vdata)
        && stored.units > UNITS_READ_AT_ISSUE
    {
        let has_offset = desc.is(Flags::BUFFER) && register(data, OperandName::Soffset).is_some();
        let reach = if has_offset { table.offset_store_to_overwrite } else { table.wide_store_to_overwrite };
        recent.push(Event::new(Cause::WideStoreRead, stored, reach));
    }
}

#[inline]
fn record_salu(recent: &mut List<Event>, table: &WaitStates, data: &InstData, desc: &Desc) {
    if writes(data).any(|reg| reg == M0) {
        recent.push(Event::new(Cause::M0Write, M0, table.m0_to_index));
    }
    if data.defs().is_empty()
        && let Some(id) = hardware_register(data, desc)
    {
        recent.push(Event::new(Cause::SetReg(id), MODE, table.setreg_to_access));
    }
}

/// Whether the result goes to another place than the low bits. As in LLVM, a packed instruction's `op_sel_hi` counts.
#[inline]
fn writes_part(data: &InstData, desc: &Desc) -> bool {
    if desc.is(Flags::SDWA) {
        return data.get(OperandName::DstSel).is_some_and(|select| select.imm() != Some(sdwa::DWORD));
    }
    // These keep the other half, whatever their sources select (`getDstSelForwardingOperand` in ROCm's LLVM).
    if matches!(desc.operation, Operation::V_FMA_MIXLO_F16 | Operation::V_FMA_MIXHI_F16) {
        return true;
    }
    if desc.index_of(OperandName::OpSel).is_none() {
        return false;
    }
    let writes_high_half = data.imm(OperandName::Src0Mods) & mods::DST_OP_SEL != 0;
    let writes_odd_byte = writes_byte(desc.operation) && data.imm(OperandName::Src2Mods) & mods::OP_SEL_0 != 0;
    writes_high_half || writes_odd_byte || rounds_to_fp4_at_random(desc.operation)
}

/// Whether it is a conversion to one 8-bit float or two 4-bit ones, in a byte that it selects.
#[inline]
fn writes_byte(operation: Operation) -> bool {
    use Operation::*;
    matches!(operation, V_CVT_SR_FP8_F32 | V_CVT_SR_BF8_F32)
        || matches!(operation, V_CVT_SCALEF32_SR_FP8_F32 | V_CVT_SCALEF32_SR_FP8_F16 | V_CVT_SCALEF32_SR_FP8_BF16)
        || matches!(operation, V_CVT_SCALEF32_SR_BF8_F32 | V_CVT_SCALEF32_SR_BF8_F16 | V_CVT_SCALEF32_SR_BF8_BF16)
        || matches!(operation, V_CVT_SCALEF32_PK_FP4_F32 | V_CVT_SCALEF32_PK_FP4_F16 | V_CVT_SCALEF32_PK_FP4_BF16)
}

/// Whether it is a stochastic conversion to 4-bit floats. That is forwarded late whichever byte it writes.
#[inline]
fn rounds_to_fp4_at_random(operation: Operation) -> bool {
    use Operation::*;
    matches!(operation, V_CVT_SCALEF32_SR_PK_FP4_F32 | V_CVT_SCALEF32_SR_PK_FP4_F16 | V_CVT_SCALEF32_SR_PK_FP4_BF16)
}

/// The id of the hardware register that `s_getreg` or `s_setreg` accesses.
pub(super) fn hardware_register(data: &InstData, desc: &Desc) -> Option<u8> {
    if desc.operand(OperandName::Simm16)?.kind != OperandKind::Hwreg {
        return None;
    }
    Some(Hwreg::unpack(data.imm(OperandName::Simm16)).id)
}
