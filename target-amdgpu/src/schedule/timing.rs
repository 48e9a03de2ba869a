//! What instructions cost: the instruction table's figures, with the wait states of hazards as extra latency.

use bitflags::bitflags;
use comber_amdgpu_mc::{Flags, Format, Opcode, OperandName, Unit, op};
use comber_mir::{Function, Operand};
use comber_sched::Timing;

use crate::info::gpu::Gpu;
use crate::info::instr::{bank_of, reads_lane};
use crate::info::registers::Bank;

/// The cycles after an MFMA's last pass until its result can be read (CDNA3 7.5).
const MFMA_DRAIN: u16 = 4;

/// The register units that one scalar move can copy.
const SCALAR_MOVE_UNITS: u8 = 4;
/// The register units that one vector move can copy.
const VECTOR_MOVE_UNITS: u8 = 2;

bitflags! {
    /// What is kept in [`Timing::class`].
    #[derive(Clone, Copy)]
    pub(super) struct Class: u8 {
        const VALU = 1;
        /// It gets no forwarded operands: an MFMA, DPP, or a read of one lane.
        const UNFORWARDED = 1 << 1;
        const VMEM = 1 << 2;
        const LDS = 1 << 3;
        const FENCE = 1 << 4;
        const HINT = 1 << 5;
        /// It may write a part of a register, which is forwarded late.
        const PARTIAL = 1 << 6;
        const DOT = 1 << 7;
    }
}

impl Class {
    #[inline]
    pub fn of(timing: Timing) -> Class {
        Class::from_bits_retain(timing.class)
    }

    #[inline]
    fn of_opcode(opcode: Opcode) -> Class {
        let desc = opcode.desc();
        let selects_halves = desc.format == Format::Vop3p && desc.index_of(OperandName::OpSel).is_some();
        let mut class = Class::empty();
        class.set(Class::VALU, desc.is(Flags::VALU));
        class.set(Class::UNFORWARDED, desc.is(Flags::MFMA | Flags::DPP) || reads_lane(desc));
        class.set(Class::VMEM, desc.is(Flags::VMEM));
        class.set(Class::LDS, desc.is(Flags::DS));
        class.set(Class::FENCE, opcode == op::ATOMIC_FENCE);
        class.set(Class::HINT, matches!(opcode, op::SCHED_BARRIER | op::SCHED_GROUP_BARRIER | op::IGLP_OPT));
        class.set(Class::PARTIAL, selects_halves || desc.is(Flags::SDWA));
        class.set(Class::DOT, desc.is(Flags::DOT));
        class
    }
}

#[inline]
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
pub(super) fn hazard_latency(gpu: &Gpu, producer: Class, consumer: Class, bank: usize) -> u16 {
    if !producer.contains(Class::VALU) {
        return 0;
    }
    let latencies = &gpu.facts().latencies;
    let is_scalar = bank == Bank::Sgpr as usize;
    let gets_no_forwarding = if is_scalar { Class::VALU } else { Class::UNFORWARDED };
    if is_scalar && consumer.contains(Class::VMEM) {
        latencies.sgpr_to_memory
    } else if producer.contains(Class::DOT) && !consumer.contains(Class::DOT) {
        latencies.dot_to_other
    } else if consumer.contains(gets_no_forwarding) {
        latencies.to_register_file
    } else if producer.contains(Class::PARTIAL) && consumer.contains(Class::VALU) {
        latencies.partial_result
    } else {
        0
    }
}
