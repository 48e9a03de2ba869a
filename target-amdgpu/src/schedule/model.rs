//! The machine model: the instruction table's costs, with the wait states of `late::hazards` as extra latency.

use comber_amdgpu_mc::OperandName::{Offset, Offset0, Offset1, OpSel, Saddr, Sbase, Soffset, Srsrc, Swz, Vaddr};
use comber_amdgpu_mc::{Desc, Flags, Format, Opcode, Operation, Unit, Variant, op};
use comber_codegen::regalloc::AllocTarget;
use comber_mir::target::Machine;
use comber_mir::{Effects, Function, G, InstData, InstFlags, Operand, PhysReg};
use comber_sched::{Address, Description, Mutation, Pressure, Spills, Target, Timing};

use super::register_files::RegisterFiles;
use crate::info::gpu::{Gpu, opcode_effects, space};
use crate::info::instr::{TargetInst, bank_of, reads_lane};
use crate::info::kernel::Kernel;
use crate::info::registers::{Bank, EXEC, MODE};

/// The bits of [`Timing::class`].
pub(super) mod class {
    pub const VALU: u8 = 1;
    /// It gets no forwarded operands: an MFMA, DPP, or a read of one lane.
    pub const UNFORWARDED: u8 = 1 << 1;
    pub const VMEM: u8 = 1 << 2;
    pub const LDS: u8 = 1 << 3;
    pub const FENCE: u8 = 1 << 4;
    pub const HINT: u8 = 1 << 5;
    /// It may write a part of a register, which is forwarded late.
    pub const PARTIAL: u8 = 1 << 6;
    pub const DOT: u8 = 1 << 7;
}

/// The cycles after an MFMA's last pass until its result can be read (CDNA3 7.5).
const MFMA_DRAIN: u16 = 4;

/// In the flags of LLVM's `INLINEASM`: it has side effects, may load, or may store.
const ASM_EFFECTS: i64 = 1 | 1 << 3 | 1 << 4;

/// The bits of [`Target::memories`].
const GLOBAL_MEMORY: u8 = 1;
const LDS_MEMORY: u8 = 1 << 1;
const SCRATCH_MEMORY: u8 = 1 << 2;

pub(super) struct Model<'m> {
    gpu: Gpu,
    pub files: RegisterFiles,
    mutations: &'m [&'m dyn Mutation],
}

impl<'m> Model<'m> {
    pub fn new(gpu: &Gpu, kernel: &Kernel, mutations: &'m [&'m dyn Mutation]) -> Self {
        Model { gpu: *gpu, files: RegisterFiles::new(gpu, kernel), mutations }
    }

    #[inline]
    fn timing(&self, opcode: Opcode) -> Timing {
        let (cost, desc) = (self.gpu.cost_of(opcode), opcode.desc());
        let when = |applies: bool, bit: u8| if applies { bit } else { 0 };
        let class = when(desc.is(Flags::VALU), class::VALU)
            | when(desc.is(Flags::MFMA | Flags::DPP) || reads_lane(desc), class::UNFORWARDED)
            | when(desc.is(Flags::VMEM), class::VMEM)
            | when(desc.is(Flags::DS), class::LDS)
            | when(
                desc.format == Format::Vop3p && desc.index_of(OpSel).is_some() || desc.is(Flags::SDWA),
                class::PARTIAL,
            )
            | when(desc.is(Flags::DOT), class::DOT)
            | when(opcode == op::ATOMIC_FENCE, class::FENCE)
            | when(matches!(opcode, op::SCHED_BARRIER | op::SCHED_GROUP_BARRIER | op::IGLP_OPT), class::HINT);
        let (latency, slots) =
            if cost.unit == Unit::Xdl { (cost.latency + MFMA_DRAIN, 1) } else { (cost.latency, cost.held) };
        Timing { latency, slots, unit: cost.unit as u8, held: cost.held, class }
    }

    fn describe_generic(&self, func: &Function, data: &InstData) -> Description {
        let moves = |result: Operand| {
            let is_scalar = result.reg().and_then(|reg| bank_of(func, reg)) == Some(Bank::Sgpr);
            let one = self.timing(if is_scalar { op::S_MOV_B32 } else { op::V_MOV_B32_e32 });
            let slots = self.gpu.machine().operand_units(func, result).div_ceil(if is_scalar { 4 } else { 2 }).max(1);
            Timing { latency: one.latency + u16::from(slots) - 1, slots, ..one }
        };
        let timing = match data.generic() {
            Some(G::ImplicitDef | G::Kill | G::Bundle | G::Debug) => Timing::default(),
            _ => data.defs().first().map_or(Timing::default(), |&result| moves(result)),
        };
        let llvm_flags =
            (func.is_foreign() && data.opcode == G::InlineAsm).then(|| data.args().get(1)?.imm()).flatten();
        if let Some(flags) = llvm_flags {
            let effects = if flags & ASM_EFFECTS == 0 { Effects::empty() } else { data.generic_effects() };
            return Description { timing: self.timing(op::V_MOV_B32_e32), effects, ..Description::default() };
        }
        let is_boundary =
            matches!(data.generic(), Some(G::InlineAsm | G::Call)) && !data.flags.contains(InstFlags::PURE);
        Description { timing, effects: data.generic_effects(), is_boundary, is_constant: false }
    }
}

/// Whether an instruction does something that neither its operands nor the order of memory accesses account for.
#[inline]
fn is_opaque(opcode: Opcode, desc: &Desc) -> bool {
    use Operation::*;
    let orders_memory = || matches!(opcode, op::ATOMIC_FENCE | op::S_BARRIER | op::WAVE_BARRIER | op::S_WAITCNT);
    let indexes_registers = matches!(
        desc.operation,
        S_MOVRELS_B32
            | S_MOVRELS_B64
            | S_MOVRELD_B32
            | S_MOVRELD_B64
            | S_MOVRELSD_2_B32
            | V_MOVRELS_B32
            | V_MOVRELD_B32
            | V_MOVRELSD_B32
            | V_MOVRELSD_2_B32
            | V_SWAPREL_B32
    );
    let is_access = desc.is(Flags::VMEM | Flags::DS | Flags::EXP);
    indexes_registers || desc.is(Flags::CALL) || desc.is(Flags::SIDE_EFFECTS) && !is_access && !orders_memory()
}

/// The bytes that an LDS instruction with two offsets spans, if they are next to each other.
fn paired_offset(data: &InstData, size: u32) -> Option<i64> {
    use Operation::*;
    let is_plain = matches!(data.mc()?.desc().operation, DS_READ2_B32 | DS_READ2_B64 | DS_WRITE2_B32 | DS_WRITE2_B64);
    (is_plain && data.imm(Offset0) + 1 == data.imm(Offset1)).then(|| data.imm(Offset0) * i64::from(size / 2))
}

impl Target for Model<'_> {
    fn machine(&self) -> &dyn Machine {
        &self.gpu
    }

    fn describe(&self, func: &Function, data: &InstData) -> Description {
        let Some(opcode) = data.mc() else { return self.describe_generic(func, data) };
        let timing = self.timing(opcode);
        if timing.class & class::HINT != 0 {
            let is_boundary = opcode == op::SCHED_BARRIER && data.imm_arg(0) == 0;
            return Description { timing, is_boundary, ..Description::default() };
        }
        let is_constant = self.gpu.constant_of(data).is_some();
        Description {
            timing,
            effects: if opcode.desc().is(Flags::EXP) { Effects::empty() } else { opcode_effects(opcode) },
            is_boundary: is_opaque(opcode, opcode.desc()),
            is_constant,
        }
    }

    fn operand_latency(&self, producer: Timing, consumer: Timing, bank: usize) -> u16 {
        let is_scalar = bank == Bank::Sgpr as usize;
        let latencies = &self.gpu.facts().latencies;
        let hazard = match consumer.class {
            _ if producer.class & class::VALU == 0 => 0,
            bits if is_scalar && bits & class::VMEM != 0 => latencies.sgpr_to_memory,
            bits if producer.class & !bits & class::DOT != 0 => latencies.dot_to_other,
            bits if bits & (if is_scalar { class::VALU } else { class::UNFORWARDED }) != 0 => {
                latencies.to_register_file
            }
            bits if producer.class & class::PARTIAL != 0 && bits & class::VALU != 0 => latencies.partial_result,
            _ => 0,
        };
        producer.latency.max(hazard)
    }

    /// A fence waits for the accesses before it. Within a work-group that means LDS, unless its waves have two caches.
    fn order_latency(&self, earlier: Timing, later: Timing) -> u16 {
        let awaited = if self.gpu.splits_workgroups() { class::LDS | class::VMEM } else { class::LDS };
        if later.class & class::FENCE != 0 && earlier.class & awaited != 0 { earlier.latency } else { 0 }
    }

    fn ambient_registers(&self) -> &[PhysReg] {
        &[EXEC, MODE]
    }

    fn memories(&self, space: u8) -> u8 {
        match space {
            space::FLAT => GLOBAL_MEMORY | LDS_MEMORY | SCRATCH_MEMORY,
            space::LOCAL => LDS_MEMORY,
            space::PRIVATE => SCRATCH_MEMORY,
            _ => GLOBAL_MEMORY,
        }
    }

    fn address(&self, data: &InstData) -> Option<Address> {
        let (desc, [mem]) = (data.mc()?.desc(), data.mem()) else { return None };
        let register = |name| data.get(name).and_then(Operand::reg);
        let base = [
            register(Vaddr),
            register(Saddr).or_else(|| register(Srsrc)).or_else(|| register(Sbase)),
            register(Soffset),
        ];
        // Where the address depends on M0, a symbol or the resource's swizzle, equal registers prove nothing.
        let is_symbolic =
            [Vaddr, Saddr].into_iter().any(|name| data.get(name).is_some_and(|operand| operand.reg().is_none()));
        if is_symbolic || desc.is(Flags::LDS_DMA) || desc.is(Flags::DS) && base[0].is_none() || data.imm(Swz) != 0 {
            return None;
        }
        let offset = data.get(Offset).map_or_else(|| paired_offset(data, mem.size), Operand::imm)?;
        let mode = 2 * mem.space.min(u8::MAX / 2) + u8::from(desc.variant().contains(Variant::IDXEN));
        Some(Address { base, mode, offset: offset + data.imm(Soffset), size: mem.size })
    }

    fn mutations(&self) -> &[&dyn Mutation] {
        self.mutations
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
        let is_plain_alu =
            opcode.desc().is(Flags::VALU | Flags::SALU) && !opcode.desc().is(Flags::COMPARE | Flags::DPP);
        let is_self_contained = data.regs().all(|operand| {
            operand.tied_to().is_none() && operand.phys().is_none_or(|reg| reg == EXEC && !operand.is_def())
        });
        is_plain_alu && is_self_contained && opcode_effects(opcode) == Effects::empty()
    }
}
