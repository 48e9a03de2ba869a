//! AMDGPU as the generic scheduler sees it.

use std::cell::Cell;

use comber_amdgpu_mc::{Desc, Flags, Latencies, Opcode, Operation, op};
use comber_codegen::regalloc::AllocTarget;
use comber_mir::target::Machine;
use comber_mir::{Effects, Function, G, InstData, InstFlags, Operand, PhysReg, RegOperand};
use comber_sched::{Address, ClusterMemory, Description, Mutation, Pressure, Spills, Target, Timing};

use super::counters::StepCountersLast;
use super::exports::ClusterExports;
use super::hints::Hints;
use super::register_files::RegisterFiles;
use super::timing::{self, Class};
use super::{ScheduleSettings, addresses};
use crate::info::gpu::{Gpu, opcode_effects};
use crate::info::instr::TargetInst;
use crate::info::kernel::Kernel;
use crate::info::registers::{EXEC, MODE};

/// Accesses within one cache line go together.
const CLUSTER_ACCESSES: ClusterMemory = ClusterMemory { span: 128, max_length: 4 };

/// How many opcodes are remembered. A function has few different ones.
const REMEMBERED: usize = 256;
const NO_OPCODE: u16 = u16::MAX;

pub(super) struct Model {
    gpu: Gpu,
    pub files: RegisterFiles,
    settings: ScheduleSettings,
    /// Absent if hardware checks every hazard, so that none adds latency.
    hazards: Option<&'static Latencies>,
    /// The opcodes that were described last, each at the remainder of its number.
    rows: [Cell<(u16, Description)>; REMEMBERED],
}

impl Model {
    pub fn new(gpu: &Gpu, kernel: &Kernel, settings: ScheduleSettings) -> Self {
        let latencies = &gpu.facts().latencies;
        let Latencies { to_register_file, sgpr_to_valu, sgpr_to_memory, dot_to_other, partial_result, .. } = *latencies;
        let has_hazards = [to_register_file, sgpr_to_valu, sgpr_to_memory, dot_to_other, partial_result] != [0; 5];
        let hazards = if has_hazards { Some(latencies) } else { None };
        Model {
            gpu: *gpu,
            files: RegisterFiles::new(gpu, kernel),
            settings,
            hazards,
            rows: std::array::from_fn(|_| Cell::new((NO_OPCODE, Description::default()))),
        }
    }

    /// Describes an instruction from the tables, and remembers that unless its operands have a say.
    #[inline(never)]
    fn describe_anew(&self, func: &Function, data: &InstData) -> Description {
        let Some(opcode) = data.mc() else { return self.describe_generic(func, data) };
        let desc = opcode.desc();
        let mut description = Description { timing: timing::of_opcode(&self.gpu, opcode), ..Description::default() };
        if Class::of(description.timing).contains(Class::HINT) {
            description.is_boundary = opcode == op::SCHED_BARRIER && data.imm_arg(0) == 0;
            return description;
        }
        // A mutation states the order of exports.
        if !desc.is(Flags::EXP) {
            description.effects = opcode_effects(opcode);
        }
        description.is_boundary = is_opaque(opcode, desc);
        self.rows[usize::from(opcode.index()) % REMEMBERED].set((opcode.index(), description));
        description
    }

    fn describe_generic(&self, func: &Function, data: &InstData) -> Description {
        if data.opcode == G::InlineAsm
            && let Some(effects) = (self.settings.inline_asm_effects)(data)
        {
            let timing = timing::of_opcode(&self.gpu, op::V_MOV_B32_e32);
            return Description { timing, effects, ..Description::default() };
        }
        let is_free = matches!(data.generic(), Some(G::ImplicitDef | G::Kill | G::Bundle | G::Debug));
        let timing = match data.defs().first() {
            Some(&result) if !is_free => timing::of_moves(&self.gpu, func, result),
            _ => Timing::default(),
        };
        let runs_other_code = matches!(data.generic(), Some(G::InlineAsm | G::Call));
        let is_boundary = runs_other_code && !data.flags.contains(InstFlags::PURE);
        Description { timing, effects: data.generic_effects(), is_boundary, is_constant: false }
    }
}

/// Whether an instruction does something that neither its operands nor the order of memory accesses account for.
#[inline]
fn is_opaque(opcode: Opcode, desc: &Desc) -> bool {
    if desc.is(Flags::CALL) || indexes_registers(desc.operation) {
        return true;
    }
    let is_access = desc.is(Flags::VMEM | Flags::DS | Flags::EXP);
    desc.is(Flags::SIDE_EFFECTS) && !is_access && !only_orders_memory(opcode)
}

/// Whether an instruction is a fence, a barrier or a wait, which ALU work may cross.
#[inline]
fn only_orders_memory(opcode: Opcode) -> bool {
    use op::*;
    matches!(opcode, ATOMIC_FENCE | ASYNCMARK | WAIT_ASYNCMARK | WAVE_BARRIER)
        || matches!(opcode, S_BARRIER | S_BARRIER_SIGNAL_IMM | S_BARRIER_WAIT)
        || matches!(opcode, S_WAITCNT | S_WAIT_LOADCNT | S_WAIT_STORECNT | S_WAIT_DSCNT | S_WAIT_KMCNT)
}

#[inline]
fn indexes_registers(operation: Operation) -> bool {
    use Operation::*;
    matches!(operation, S_MOVRELS_B32 | S_MOVRELS_B64 | S_MOVRELD_B32 | S_MOVRELD_B64 | S_MOVRELSD_2_B32)
        || matches!(operation, V_MOVRELS_B32 | V_MOVRELD_B32 | V_MOVRELSD_B32 | V_MOVRELSD_2_B32 | V_SWAPREL_B32)
}

impl Target for Model {
    fn machine(&self) -> &dyn Machine {
        &self.gpu
    }

    #[inline(always)]
    fn describe(&self, func: &Function, data: &InstData) -> Description {
        let comber_mir::Opcode::Target(index) = data.opcode else { return self.describe_anew(func, data) };
        let mut description = match self.rows[usize::from(index) % REMEMBERED].get() {
            (known, description) if known == index => description,
            _ => self.describe_anew(func, data),
        };
        if let Some(Operand::Imm(_)) = data.operands().get(1) {
            description.is_constant = self.gpu.constant_of(data).is_some();
        }
        description
    }

    #[inline(always)]
    fn operand_latency(&self, producer: Timing, consumer: Timing, bank: usize) -> u16 {
        let Some(hazards) = self.hazards else { return producer.latency };
        producer.latency.max(timing::hazard_latency(hazards, Class::of(producer), Class::of(consumer), bank))
    }

    /// A fence waits for the accesses before it. Within a work-group that means LDS, unless its waves have two caches.
    fn order_latency(&self, earlier: Timing, later: Timing) -> u16 {
        let awaited = if self.gpu.splits_workgroups() { Class::LDS | Class::VMEM } else { Class::LDS };
        let waits = Class::of(later).contains(Class::FENCE) && Class::of(earlier).intersects(awaited);
        if waits { earlier.latency } else { 0 }
    }

    fn ambient_registers(&self) -> &[PhysReg] {
        &[EXEC, MODE]
    }

    fn memories(&self, space: u8) -> u8 {
        addresses::memories(space)
    }

    fn address(&self, data: &InstData) -> Option<Address> {
        addresses::address(data)
    }

    fn mutations(&self) -> &[&dyn Mutation] {
        &[&ClusterExports, &CLUSTER_ACCESSES, &Hints, &StepCountersLast]
    }

    fn occupancy(&self, peak: Pressure) -> u32 {
        self.files.occupancy(peak)
    }

    fn min_occupancy(&self) -> u32 {
        self.files.min_waves
    }

    fn budget(&self, occupancy: u32, peak: Pressure) -> Pressure {
        self.files.budget(occupancy, peak)
    }

    fn spills(&self, pressure: Pressure) -> Spills {
        self.files.spills(pressure)
    }

    fn is_rematerializable(&self, data: &InstData) -> bool {
        let Some(opcode) = data.mc() else { return false };
        let desc = opcode.desc();
        let is_plain_alu = desc.is(Flags::VALU | Flags::SALU) && !desc.is(Flags::COMPARE | Flags::DPP);
        is_plain_alu && data.regs().all(is_free_to_copy) && opcode_effects(opcode) == Effects::empty()
    }
}

/// Whether a copy of an instruction may have this operand too: it is not tied, and is virtual or a read of EXEC.
fn is_free_to_copy(operand: RegOperand) -> bool {
    let reads_exec = operand.phys() == Some(EXEC) && !operand.is_def();
    operand.tied_to().is_none() && (operand.phys().is_none() || reads_exec)
}
