//! Which instructions depend on each event, and so which of the family's wait states lie between the two.

use comber_amdgpu_mc::{Desc, Flags, OperandName, Operation, Reg};
use comber_mir::{InstData, PhysReg};

use super::events::{Cause, Event, hardware_register};
use super::matrix::{Mfma, Overlap, Pipeline};
use super::table::WaitStates;
use crate::info::gpu::Gpu;
use crate::info::instr::{TargetInst, reads_lane, swaps_lanes};
use crate::info::registers::{EXEC, VCC, phys};
use crate::late::edit::{is_vector, reads, reads_from, register, registers};
use crate::late::hazards::products::{accumulator, is_factor};

/// What an instruction does with the register of an event.
#[derive(Clone, Copy, Default)]
struct Touch {
    reads: bool,
    writes: bool,
}

impl Touch {
    #[inline]
    fn of(data: &InstData, reg: PhysReg) -> Touch {
        let mut touch = Touch::default();
        for (own, operand) in registers(data.operands()) {
            if own.overlaps(reg) {
                touch.writes |= operand.is_def();
                touch.reads |= !operand.is_def();
            }
        }
        touch
    }

    fn is_any(self) -> bool {
        self.reads || self.writes
    }
}

pub(super) struct Rules<'r> {
    pub gpu: &'r Gpu,
    pub table: &'r WaitStates,
}

impl Rules<'_> {
    /// The wait states that must lie between an event and this instruction.
    #[inline]
    pub fn required(&self, event: &Event, data: &InstData, desc: &Desc) -> u8 {
        let table = self.table;
        if is_unaffected(event, desc) {
            return 0;
        }
        let touch = Touch::of(data, event.reg);
        match event.cause {
            Cause::ValuWrite { .. } if !is_vector(event.reg) => self.after_scalar_write(event.reg, touch, data, desc),
            Cause::MfmaWrite(mfma) => {
                let for_result = self.for_mfma_result(mfma, event.reg, touch, data, desc);
                for_result.max(self.for_mfma_unit(mfma, desc))
            }
            Cause::SetReg(id) if hardware_register(data, desc) == Some(id) => table.setreg_to_access,
            _ if !touch.is_any() => 0,

            Cause::ValuWrite { .. } if touch.reads && reads_register_file(desc) => table.vgpr_to_register_file,
            Cause::ValuWrite { is_trans, is_partial } => {
                let leaves_trans_unit = is_trans && !desc.is(Flags::TRANS);
                let reads_too_early = touch.reads && (leaves_trans_unit || reads_lane(desc));
                if reads_as_valu(desc) && (is_partial || reads_too_early) { table.late_forwarding } else { 0 }
            }
            Cause::DotWrite(opcode) => {
                let must_wait = if data.mc() == Some(opcode) {
                    is_factor(event.reg, data)
                } else {
                    touch.reads || !desc.is(Flags::MFMA)
                };
                if must_wait { table.dot_to_other } else { 0 }
            }
            Cause::LoadWrite if touch.reads && desc.is(Flags::DPP) => table.vgpr_to_register_file,
            Cause::M0Write if touch.reads && reads_m0_early(data, desc) => table.m0_to_index,
            Cause::WideStoreRead if touch.writes && reads_as_valu(desc) => event.reach,
            Cause::AccumulatorRead(_) if touch.writes && !desc.is(Flags::MFMA) => event.reach,
            Cause::WriteBeforeDgemm if touch.reads && desc.is(Flags::VMEM | Flags::DS) => event.reach,
            Cause::SetReg(_)
            | Cause::LoadWrite
            | Cause::M0Write
            | Cause::WideStoreRead
            | Cause::AccumulatorRead(_)
            | Cause::WriteBeforeDgemm => 0,
        }
    }

    /// The wait states after the VALU has written the scalar register `written`.
    fn after_scalar_write(&self, written: PhysReg, touch: Touch, data: &InstData, desc: &Desc) -> u8 {
        if !desc.is(Flags::VALU) {
            return if touch.reads && desc.is(Flags::VMEM) { self.table.sgpr_to_memory } else { 0 };
        }
        if written.overlaps(EXEC) {
            return self.after_exec_write(written, data, desc);
        }
        let is_vcc = written.overlaps(VCC);
        let divides = matches!(desc.operation, Operation::V_DIV_FMAS_F32 | Operation::V_DIV_FMAS_F64);
        let selects_lane =
            accesses_lane(desc) && register(data, OperandName::Src1).is_some_and(|lane| lane.overlaps(written));
        if is_vcc && reads_flag(data, Reg::SRC_VCCZ) {
            self.table.sgpr_to_memory
        } else if selects_lane || (is_vcc && divides) {
            self.table.sgpr_to_early_read
        } else if touch.reads || (is_vcc && reads_from(data, VCC)) {
            self.table.sgpr_to_valu
        } else {
            0
        }
    }

    /// The wait states before a VALU instruction, after the VALU has written this part of EXEC.
    fn after_exec_write(&self, written: PhysReg, data: &InstData, desc: &Desc) -> u8 {
        if desc.is(Flags::DPP) || reads_flag(data, Reg::SRC_EXECZ) {
            return self.table.sgpr_to_memory;
        }
        if desc.is(Flags::MFMA) || swaps_lanes(desc) {
            return self.table.sgpr_to_early_read;
        }
        if accesses_lane(desc) {
            let selects_lane = register(data, OperandName::Src1).is_some_and(|lane| lane.overlaps(written));
            return if selects_lane { self.table.sgpr_to_early_read } else { self.table.exec_to_lane_access };
        }
        // Hardware checks the implicit read that every VALU instruction has.
        let explicit = data.operands()[..desc.operands().len()].iter().filter_map(|operand| operand.reg());
        let mut sources = explicit.filter(|operand| !operand.is_def()).filter_map(|operand| operand.phys());
        if sources.any(|source| source.overlaps(written)) { self.table.sgpr_to_valu } else { 0 }
    }

    /// The wait states for an instruction that needs the unit which an MFMA is running on.
    fn for_mfma_unit(&self, mfma: Mfma, desc: &Desc) -> u8 {
        let is_fma = matches!(desc.operation, Operation::V_FMA_F64 | Operation::V_FMAC_F64);
        if is_fma && mfma.pipeline == Pipeline::Dgemm { self.table.dgemm_to_fma } else { 0 }
    }

    /// The wait states for an instruction that reads or writes an MFMA's result.
    fn for_mfma_result(&self, mfma: Mfma, result: PhysReg, touch: Touch, data: &InstData, desc: &Desc) -> u8 {
        let table = &self.table.mfma;
        let is_mfma = desc.is(Flags::MFMA);
        if !touch.is_any() || (is_mfma && !touch.reads) {
            return 0;
        }
        if is_mfma
            && !is_factor(result, data)
            && let Some(next) = data.mc()
            && let Some(sum) = accumulator(data)
            && sum.overlaps(result)
        {
            let overlap = if sum == result { Overlap::Exact } else { Overlap::Partial };
            return (table.until_accumulated)(mfma, Mfma::of(self.gpu, next), overlap);
        }
        if touch.reads && !desc.is(Flags::VALU) { (table.until_stored)(mfma) } else { (table.until_written)(mfma) }
    }
}

/// Whether no rule holds for an event and any instruction of this kind, which spares a look at the operands.
#[inline(always)]
fn is_unaffected(event: &Event, desc: &Desc) -> bool {
    match event.cause {
        Cause::ValuWrite { .. } => !desc.is(Flags::VALU | Flags::VMEM),
        Cause::AccumulatorRead(_) => desc.is(Flags::MFMA),
        _ => false,
    }
}

/// Whether an instruction never waits for an event that [is forwarded](Event::is_forwarded).
#[inline]
pub(super) fn gets_forwarded_operands(desc: &Desc) -> bool {
    !reads_register_file(desc) && !reads_lane(desc)
}

/// Whether an instruction takes its vector operands from the register file alone.
#[inline]
fn reads_register_file(desc: &Desc) -> bool {
    desc.is(Flags::MFMA | Flags::DPP) || swaps_lanes(desc)
}

/// As in LLVM, a load direct to LDS reads its operands as the VALU does.
fn reads_as_valu(desc: &Desc) -> bool {
    desc.is(Flags::VALU | Flags::LDS_DMA)
}

fn accesses_lane(desc: &Desc) -> bool {
    reads_lane(desc) || desc.operation == Operation::V_WRITELANE_B32
}

fn reads_flag(data: &InstData, flag: Reg) -> bool {
    reads(data).any(|reg| reg == phys(flag))
}

fn reads_m0_early(data: &InstData, desc: &Desc) -> bool {
    use Operation::*;
    let is_relative = matches!(desc.operation, S_MOVRELS_B32 | S_MOVRELS_B64 | S_MOVRELD_B32 | S_MOVRELD_B64);
    let is_message = matches!(desc.operation, S_SENDMSG | S_SENDMSGHALT | S_TTRACEDATA);
    let is_lds_address =
        desc.is(Flags::DS) && (data.get(OperandName::Vaddr).is_none() || data.imm(OperandName::Gds) != 0);
    is_relative || is_message || is_lds_address || desc.is(Flags::LDS_DMA)
}
