//! What instructions cost: the instruction table's figures, with the wait states of hazards as extra latency.

use bitflags::bitflags;
use comber_amdgpu_mc::{Flags, Format, Latencies, Opcode, OperandName, Unit, op};
use comber_mir::{Function, Operand};
use comber_sched::{RegionDag, Timing};

use crate::info::gpu::Gpu;
use crate::info::instr::{bank_of, reads_lane, swaps_lanes};
use crate::info::registers::Bank;

/// The cycles after an MFMA's last pass until its result can be read (CDNA3 7.5).
const MFMA_DRAIN: u16 = 4;

/// The register units that one scalar move can copy.
const SCALAR_MOVE_UNITS: u8 = 4;
/// The register units that one vector move can copy.
const VECTOR_MOVE_UNITS: u8 = 2;

bitflags! {
    /// What is kept in [`Timing::class`]. Most bits are the opcode's own flags, which are copied all at once.
    #[derive(Clone, Copy)]
    pub(super) struct Class: u32 {
        const VALU = Flags::VALU.bits() as u32;
        const VMEM = Flags::VMEM.bits() as u32;
        const LDS = Flags::DS.bits() as u32;
        const EXPORT = Flags::EXP.bits() as u32;
        const MFMA = Flags::MFMA.bits() as u32;
        const DOT = Flags::DOT.bits() as u32;
        const DPP = Flags::DPP.bits() as u32;
        const SDWA = Flags::SDWA.bits() as u32;
        const COMPARE = Flags::COMPARE.bits() as u32;

        const SCALAR_COMPARE = 1;
        const READS_LANE = 1 << 1;
        const SELECTS_HALVES = 1 << 2;
        const FENCE = 1 << 3;
        const HINT = 1 << 4;
    }
}

impl Class {
    /// The bits that are not copied from the opcode's flags.
    const DERIVED: Class = Class::from_bits_retain(2 * Class::HINT.bits() - 1);
    /// These get no forwarded operands.
    const UNFORWARDED: Class = Class::MFMA.union(Class::DPP).union(Class::READS_LANE);
    /// These may write a part of a register, which is forwarded late.
    const PARTIAL: Class = Class::SDWA.union(Class::SELECTS_HALVES);

    #[inline]
    pub fn of(timing: Timing) -> Class {
        Class::from_bits_retain(timing.class)
    }

    /// Whether any node of a region is of this class.
    #[inline]
    pub fn is_in(self, region: &RegionDag) -> bool {
        self.intersects(Class::from_bits_retain(region.classes()))
    }

    #[inline(always)]
    fn of_opcode(opcode: Opcode) -> Class {
        let desc = opcode.desc();
        let derived = match desc.format {
            Format::Sopc => Class::SCALAR_COMPARE,
            Format::Vop3p if desc.index_of(OperandName::OpSel).is_some() => Class::SELECTS_HALVES,
            Format::Pseudo if opcode == op::ATOMIC_FENCE => Class::FENCE,
            Format::Pseudo if matches!(opcode, op::SCHED_BARRIER | op::SCHED_GROUP_BARRIER | op::IGLP_OPT) => {
                Class::HINT
            }
            _ if reads_lane(desc) || swaps_lanes(desc) => Class::READS_LANE,
            _ => Class::empty(),
        };
        (Class::from_bits_truncate(desc.flags().bits() as u32) - Class::DERIVED) | derived
    }
}

#[inline(always)]
pub(super) fn of_opcode(gpu: &Gpu, opcode: Opcode) -> Timing {
    let cost = gpu.cost_of(opcode);
    let class = Class::of_opcode(opcode).bits();
    let mut timing = Timing { latency: cost.latency, slots: cost.held, unit: cost.unit as u8, held: cost.held, class };
    // Other instructions issue while the matrix core works.
    if cost.unit == Unit::Xdl {
        timing.latency += MFMA_DRAIN;
        timing.slots = 1;
    }
    timing
}

/// The cost of filling `result` with moves.
pub(super) fn of_moves(gpu: &Gpu, func: &Function, result: Operand) -> Timing {
    let is_scalar = result.reg().and_then(|reg| bank_of(func, reg)) == Some(Bank::Sgpr);
    let opcode = if is_scalar { op::S_MOV_B32 } else { op::V_MOV_B32_e32 };
    let units_per_move = if is_scalar { SCALAR_MOVE_UNITS } else { VECTOR_MOVE_UNITS };
    let moves = gpu.machine().operand_units(func, result).div_ceil(units_per_move).max(1);
    let one = of_opcode(gpu, opcode);
    Timing { latency: one.latency + u16::from(moves) - 1, slots: moves, ..one }
}

/// The cycles that code has to leave, by itself, between the two ends of a dependence through a register of `bank`.
#[inline]
pub(super) fn hazard_latency(latencies: &Latencies, producer: Class, consumer: Class, bank: usize) -> u16 {
    if !producer.contains(Class::VALU) {
        return 0;
    }
    let is_scalar = bank == Bank::Sgpr as usize;
    if is_scalar && consumer.contains(Class::VMEM) {
        latencies.sgpr_to_memory
    } else if producer.contains(Class::DOT) && !consumer.contains(Class::DOT) {
        latencies.dot_to_other
    } else if is_scalar && consumer.contains(Class::VALU) {
        latencies.sgpr_to_valu
    } else if consumer.intersects(Class::UNFORWARDED) {
        latencies.to_register_file
    } else if producer.intersects(Class::PARTIAL) && consumer.contains(Class::VALU) {
        latencies.partial_result
    } else {
        0
    }
}
