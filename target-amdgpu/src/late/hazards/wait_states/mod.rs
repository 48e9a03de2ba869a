//! gfx942's wait states: those of CDNA3 4.5, and the few more that LLVM's `GCNHazardRecognizer` keeps.
//!
//! Every instruction is one wait state, and `s_nop N` is N + 1.

use comber_amdgpu_mc::imm::{Hwreg, mods, sdwa};
use comber_amdgpu_mc::{Desc, Flags, Opcode, OperandKind, OperandName, Operation, Reg, op};
use comber_mir::{Function, Inst, InstData, PhysReg};

use super::clause::Clauses;
use super::matrix::{Mfma, Pipeline};
use crate::info::gpu::Gpu;
use crate::info::instr::{TargetInst, reads_lane};
use crate::info::registers::{EXEC, M0, MODE, VCC, phys};
use crate::late::dataflow::{State, solve, unite};
use crate::late::edit::{insert_before, is_vector, issued_or_exit, reads, register, with_imm, writes};

const LONGEST_NOP: u8 = 16;

// The wait states after the VALU writes a scalar register, until...
const SGPR_TO_VALU: u8 = 2;
/// ...it selects a lane, `v_div_fmas` reads it, or (for EXEC) a lane access or an MFMA runs.
const SGPR_TO_EARLY_READ: u8 = 4;
/// ...vector memory reads it, the VALU reads its zero flag, or (for EXEC) DPP runs.
const SGPR_TO_MEMORY: u8 = 5;

/// After a VGPR is written, until DPP or an MFMA reads it: these get no forwarding.
const VGPR_TO_REGISTER_FILE: u8 = 2;
/// Until the VALU uses a result that is forwarded late: a transcendental or partial one, or any for a lane read.
const LATE_FORWARDING: u8 = 1;
const DOT_TO_OTHER: u8 = 3;
const WIDE_STORE_TO_OVERWRITE: u8 = 2;
/// The same for a buffer store with an offset in an SGPR, which the manual exempts (LLVM pull request 197267).
const OFFSET_STORE_TO_OVERWRITE: u8 = 1;
const SETREG_TO_ACCESS: u8 = 2;
const M0_TO_INDEX: u8 = 1;
const DGEMM_TO_FMA: u8 = 2;

pub(super) fn avoid_hazards(func: &mut Function, gpu: &Gpu) {
    let replays_clauses = gpu.xnack().may_be_on();
    let nops = solve(func, |block, history: &mut History, nops: &mut Vec<(Inst, u8)>| {
        for inst in func.insts(block) {
            let data = &func[inst];
            let Some(desc) = issued_or_exit(func, data) else { continue };
            let needed = match super::leaves_function(func, desc) {
                true => history.outlasting_a_jump(desc),
                false => history.needs(data, desc).max(u8::from(history.clauses.are_spoilt_by(data, desc))),
            };
            if needed > 0 {
                nops.push((inst, needed));
                history.pass(needed);
                history.clauses.clear();
            }
            history.pass(match desc.operation {
                Operation::S_NOP => data.imm(OperandName::Simm16) as u8 % LONGEST_NOP + 1,
                // The block's successors share one state, and a wave that took the first branch never sees the second.
                _ if desc.is(Flags::TERMINATOR) && func.prev(inst).is_some_and(|it| func[it].is(Flags::BRANCH)) => 0,
                _ => 1,
            });
            history.record(data, desc);
            if replays_clauses {
                history.clauses.extend(data, desc);
            }
        }
    });
    for (inst, mut needed) in nops {
        while needed > 0 {
            let wait_states = needed.min(LONGEST_NOP);
            insert_before(func, gpu, inst, with_imm(op::S_NOP, i64::from(wait_states) - 1));
            needed -= wait_states;
        }
    }
}

/// What a recent instruction did with a register.
#[derive(Clone, Copy, PartialEq)]
enum Cause {
    ValuWrite {
        is_trans: bool,
        is_partial: bool,
    },
    DotWrite(Opcode),
    MfmaWrite(Mfma),
    LoadWrite,
    /// A write to M0.
    SaluWrite,
    /// A write to the hardware register with this id.
    SetReg(u8),
    /// Data of more than two dwords is read after its store issues.
    WideStoreRead,
    AccumulatorRead(Mfma),
}

#[derive(Clone, Copy, PartialEq)]
struct Access {
    cause: Cause,
    reg: PhysReg,
    /// The wait states since.
    age: u8,
    /// No rule asks for more wait states than this.
    reach: u8,
}

#[derive(Clone, Default)]
struct History {
    recent: Vec<Access>,
    clauses: Clauses,
}

impl State for History {
    fn join(&mut self, other: &History) -> bool {
        unite(&mut self.recent, &other.recent) | self.clauses.join(&other.clauses)
    }
}

impl History {
    #[inline]
    fn pass(&mut self, wait_states: u8) {
        self.recent.retain_mut(|access| {
            access.age += wait_states;
            access.age < access.reach
        });
    }

    /// The wait states that are missing before the instruction.
    #[inline]
    fn needs(&self, data: &InstData, desc: &Desc) -> u8 {
        let missing = |access: &Access| required(access, data, desc).saturating_sub(access.age);
        self.recent.iter().map(missing).max().unwrap_or(0)
    }

    /// The wait states that are missing before a jump, if anything may follow it. A callee starts with a wait.
    fn outlasting_a_jump(&self, desc: &Desc) -> u8 {
        let own = u8::from(!desc.is(Flags::META)) + u8::from(desc.is(Flags::CALL));
        self.recent.iter().map(|access| access.reach.saturating_sub(access.age + own)).max().unwrap_or(0)
    }

    #[inline]
    fn record(&mut self, data: &InstData, desc: &Desc) {
        let Some(opcode) = data.mc() else { return };
        if desc.is(Flags::MFMA) {
            return self.record_mfma(data, Mfma::of(opcode));
        }
        let mut push = |cause, reg, reach| self.recent.push(Access { cause, reg, age: 0, reach });
        if desc.is(Flags::VALU) {
            let cause = Cause::ValuWrite { is_trans: desc.is(Flags::TRANS), is_partial: writes_part(data, desc) };
            for reg in writes(data) {
                push(cause, reg, if is_vector(reg) { VGPR_TO_REGISTER_FILE } else { SGPR_TO_MEMORY });
                if desc.is(Flags::DOT) {
                    push(Cause::DotWrite(opcode), reg, DOT_TO_OTHER);
                }
            }
        } else if desc.is(Flags::VMEM | Flags::DS) {
            writes(data).for_each(|reg| push(Cause::LoadWrite, reg, VGPR_TO_REGISTER_FILE));
            if let Some(reg) = wide_store_data(data, desc) {
                let has_offset = desc.is(Flags::BUFFER) && register(data, OperandName::Soffset).is_some();
                let reach = if has_offset { OFFSET_STORE_TO_OVERWRITE } else { WIDE_STORE_TO_OVERWRITE };
                push(Cause::WideStoreRead, reg, reach);
            }
        } else if desc.is(Flags::SALU) {
            if writes(data).any(|reg| reg == M0) {
                push(Cause::SaluWrite, M0, M0_TO_INDEX);
            }
            if let Some(id) = hardware_register(data, desc).filter(|_| data.defs().is_empty()) {
                push(Cause::SetReg(id), MODE, SETREG_TO_ACCESS);
            }
        }
    }

    fn record_mfma(&mut self, data: &InstData, mfma: Mfma) {
        for result in writes(data) {
            // It hides only an earlier one just like it, since a short MFMA may finish before a long one (LLVM's
            // `getMaxWindowDeficit`).
            self.recent.retain(|old| old.cause != Cause::MfmaWrite(mfma) || old.reg != result);
            self.recent.push(Access { cause: Cause::MfmaWrite(mfma), reg: result, age: 0, reach: mfma.until_stored() });
        }
        if let Some(reg) = accumulator(data) {
            let reach = mfma.until_accumulator_read();
            self.recent.push(Access { cause: Cause::AccumulatorRead(mfma), reg, age: 0, reach });
        }
    }
}

/// The wait states that must lie between an access and this instruction.
#[inline]
fn required(access: &Access, data: &InstData, desc: &Desc) -> u8 {
    let (mut is_read, mut is_written) = (false, false);
    for operand in data.regs().filter(|operand| operand.phys().is_some_and(|reg| reg.overlaps(access.reg))) {
        *(if operand.is_def() { &mut is_written } else { &mut is_read }) = true;
    }
    let when = |applies: bool, wait_states: u8| if applies { wait_states } else { 0 };
    // As in LLVM, a load direct to LDS reads its operands as the VALU does.
    let (is_valu, is_mfma) = (desc.is(Flags::VALU | Flags::LDS_DMA), desc.is(Flags::MFMA));
    match access.cause {
        Cause::ValuWrite { .. } if !is_vector(access.reg) => after_scalar_write(access.reg, is_read, data, desc),
        Cause::MfmaWrite(mfma) => {
            let is_fma = matches!(desc.operation, Operation::V_FMA_F64 | Operation::V_FMAC_F64);
            let for_unit = when(is_fma && mfma.pipeline == Pipeline::Dgemm, DGEMM_TO_FMA);
            for_unit.max(when(is_read || is_written, after_mfma(mfma, access.reg, is_read, data, desc)))
        }
        Cause::SetReg(id) => when(hardware_register(data, desc) == Some(id), SETREG_TO_ACCESS),
        _ if !is_read && !is_written => 0,
        Cause::ValuWrite { .. } if is_read && desc.is(Flags::MFMA | Flags::DPP) => VGPR_TO_REGISTER_FILE,
        Cause::ValuWrite { is_trans, is_partial } => {
            let reads_too_early = is_trans && !desc.is(Flags::TRANS) || reads_lane(desc);
            when(is_valu && (is_partial || is_read && reads_too_early), LATE_FORWARDING)
        }
        Cause::DotWrite(opcode) if data.mc() == Some(opcode) => when(is_factor(access.reg, data), DOT_TO_OTHER),
        Cause::DotWrite(_) => when(is_read || !is_mfma, DOT_TO_OTHER),
        Cause::LoadWrite => when(is_read && desc.is(Flags::DPP), VGPR_TO_REGISTER_FILE),
        Cause::SaluWrite => when(is_read && reads_m0_early(data, desc), M0_TO_INDEX),
        Cause::WideStoreRead => when(is_written && is_valu, access.reach),
        Cause::AccumulatorRead(mfma) => when(is_written && !is_mfma, mfma.until_accumulator_read()),
    }
}

fn after_scalar_write(written: PhysReg, is_read: bool, data: &InstData, desc: &Desc) -> u8 {
    if !desc.is(Flags::VALU) {
        return if is_read && desc.is(Flags::VMEM) { SGPR_TO_MEMORY } else { 0 };
    }
    let (is_exec, is_vcc) = (written.overlaps(EXEC), written.overlaps(VCC));
    let zero_flag = phys(if is_exec { Reg::SRC_EXECZ } else { Reg::SRC_VCCZ });
    let accesses_lane = reads_lane(desc) || desc.operation == Operation::V_WRITELANE_B32;
    let selects_lane = accesses_lane && register(data, OperandName::Src1).is_some_and(|lane| lane.overlaps(written));
    let divides = matches!(desc.operation, Operation::V_DIV_FMAS_F32 | Operation::V_DIV_FMAS_F64);
    let explicit = || data.operands()[..desc.operands().len()].iter().filter_map(|operand| operand.reg());
    if is_exec && desc.is(Flags::DPP) || (is_exec || is_vcc) && reads(data).any(|reg| reg == zero_flag) {
        SGPR_TO_MEMORY
    } else if selects_lane || is_vcc && divides || is_exec && (accesses_lane || desc.is(Flags::MFMA)) {
        SGPR_TO_EARLY_READ
    } else if is_exec {
        let is_source = explicit().any(|used| !used.is_def() && used.phys().is_some_and(|reg| reg.overlaps(written)));
        if is_source { SGPR_TO_VALU } else { 0 }
    } else if is_read || is_vcc && reads(data).any(|reg| reg.overlaps(VCC)) {
        SGPR_TO_VALU
    } else {
        0
    }
}

/// For an instruction that reads or writes the MFMA's result.
fn after_mfma(mfma: Mfma, result: PhysReg, is_read: bool, data: &InstData, desc: &Desc) -> u8 {
    match data.mc().filter(|_| desc.is(Flags::MFMA)) {
        Some(_) if !is_read => 0,
        Some(next) if !is_factor(result, data) => match accumulator(data).filter(|reg| reg.overlaps(result)) {
            Some(reg) => mfma.until_accumulated(Mfma::of(next), reg == result),
            None => mfma.until_written(),
        },
        _ if is_read && !desc.is(Flags::VALU) => mfma.until_stored(),
        _ => mfma.until_written(),
    }
}

fn accumulator(data: &InstData) -> Option<PhysReg> {
    register(data, OperandName::DstIn).or(register(data, OperandName::Src2))
}

fn is_factor(reg: PhysReg, data: &InstData) -> bool {
    // The third source of a sparse MFMA holds the indices of a factor.
    let indices = data.get(OperandName::DstIn).map(|_| OperandName::Src2);
    [OperandName::Src0, OperandName::Src1]
        .into_iter()
        .chain(indices)
        .filter_map(|name| register(data, name))
        .any(|factor| factor.overlaps(reg))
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
    let selects_byte = matches!(desc.operation, Operation::V_CVT_SR_FP8_F32 | Operation::V_CVT_SR_BF8_F32);
    desc.index_of(OperandName::OpSel).is_some()
        && (data.imm(OperandName::Src0Mods) & mods::DST_OP_SEL != 0
            || selects_byte && data.imm(OperandName::Src2Mods) & mods::OP_SEL_0 != 0)
}

fn wide_store_data(data: &InstData, desc: &Desc) -> Option<PhysReg> {
    register(data, OperandName::Vdata).filter(|reg| desc.is(Flags::STORE) && reg.units > 4)
}

fn reads_m0_early(data: &InstData, desc: &Desc) -> bool {
    use Operation::*;
    let is_relative = matches!(desc.operation, S_MOVRELS_B32 | S_MOVRELS_B64 | S_MOVRELD_B32 | S_MOVRELD_B64);
    let is_message = matches!(desc.operation, S_SENDMSG | S_SENDMSGHALT | S_TTRACEDATA);
    let is_lds_address =
        desc.is(Flags::DS) && (data.get(OperandName::Vaddr).is_none() || data.imm(OperandName::Gds) != 0);
    is_relative || is_message || is_lds_address || desc.is(Flags::LDS_DMA)
}

/// The id of the hardware register that `s_getreg` or `s_setreg` accesses.
fn hardware_register(data: &InstData, desc: &Desc) -> Option<u8> {
    let is_hwreg = desc.operand(OperandName::Simm16)?.kind == OperandKind::Hwreg;
    is_hwreg.then(|| Hwreg::unpack(data.imm(OperandName::Simm16)).id)
}
