//! `amdgpu-insert-delay-alu`: tells the sequencer which ALU instructions will stall, so that it runs another wave
//! meanwhile (RDNA3 5.7).
//!
//! `s_delay_alu` is a hint, and code is right without it. So the state just follows the layout, whatever the edges.

use comber_amdgpu_mc::{Desc, Flags, Format, Operation, op};
use comber_mir::{Function, Inst, InstData, InstFlags, List, PhysReg, Result, Scratch};

use super::dataflow::update_all;
use super::edit::{is_vector, registers, with_imm, writes};
use crate::context::Context;
use crate::info::gpu::Gpu;
use crate::info::instr::TargetInst;

/// Where a hint holds the distance to a second instruction.
const SKIP_SHIFT: u32 = 4;
/// Where a hint holds that instruction's dependency.
const SECOND_SHIFT: u32 = 7;
const MAX_SKIP: i64 = 5;

/// The codes for a dependency on each of the last VALU instructions, the nearest first.
const VALU_CODES: [i64; 4] = [1, 2, 3, 4];
/// The codes for a dependency on each of the last transcendental instructions, the nearest first.
const TRANS_CODES: [i64; 3] = [5, 6, 7];
/// The codes for a wait of one, two and three cycles for the SALU.
const SALU_CODES: [i64; 3] = [9, 10, 11];

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Trans,
    Valu,
    Salu,
}

impl Unit {
    const ALL: [Unit; 3] = [Unit::Trans, Unit::Valu, Unit::Salu];

    #[inline]
    fn of(desc: &Desc) -> Option<Unit> {
        if desc.is(Flags::TRANS) {
            Some(Unit::Trans)
        } else if desc.is(Flags::VALU) {
            Some(Unit::Valu)
        } else if desc.is(Flags::SALU) && desc.format != Format::Sopp {
            Some(Unit::Salu)
        } else {
            None
        }
    }
}

/// A result that was not ready when it was last looked at.
#[derive(Clone, Copy)]
struct Pending {
    reg: PhysReg,
    unit: Unit,
    /// The cycle in which it is ready.
    ready_at: u32,
    /// How many instructions its unit had issued with the one that writes it.
    number: u32,
}

/// The codes of an instruction's first two dependencies. Zero stands for none.
#[derive(Clone, Copy, Default)]
struct Codes {
    first: i64,
    second: i64,
}

/// The results that are under way, with one instruction issued in each cycle.
struct Pipelines<'s> {
    now: u32,
    /// How many instructions each unit has issued.
    issued: [u32; Unit::ALL.len()],
    /// From the oldest.
    pending: List<'s, Pending>,
}

impl Pipelines<'_> {
    /// The codes of the nearest dependency on each unit. What the instruction waits for is then no longer pending.
    #[inline(always)]
    fn take_dependencies(&mut self, data: &InstData, desc: &Desc, consumer: Unit) -> Codes {
        let mut codes = Codes::default();
        // For each unit, one more than the index of the nearest result that is read.
        let mut nearest = [0; Unit::ALL.len()];
        let now = self.now;
        update_all(&mut self.pending, |result| result.ready_at > now);
        if self.pending.is_empty() {
            return codes;
        }
        for (source, _) in registers(&data.operands()[data.defs().len()..desc.operands().len()]) {
            for (result, end) in self.pending.iter().zip(1..) {
                if result.reg.overlaps(source) {
                    nearest[result.unit as usize] = end.max(nearest[result.unit as usize]);
                }
            }
        }
        for unit in Unit::ALL {
            let end = nearest[unit as usize];
            // Hardware itself holds the SALU back until the VALU has written an SGPR.
            if end == 0 || (consumer == Unit::Salu && unit != Unit::Salu) {
                continue;
            }
            let awaited = self.pending[end - 1];
            match self.code(awaited) {
                Some(code) if codes.first == 0 => codes.first = code,
                Some(code) if codes.second == 0 => codes.second = code,
                _ => {}
            }
            self.finish(|result| result.unit == unit && result.number <= awaited.number);
        }
        codes
    }

    /// The code for a dependency on a result, if it is near enough to have one.
    #[inline]
    fn code(&self, result: Pending) -> Option<i64> {
        let between = (self.issued[result.unit as usize] - result.number) as usize;
        match result.unit {
            Unit::Valu => VALU_CODES.get(between).copied(),
            Unit::Trans => TRANS_CODES.get(between).copied(),
            Unit::Salu => {
                let cycles = ((result.ready_at - self.now) as usize).min(SALU_CODES.len());
                Some(SALU_CODES[cycles - 1])
            }
        }
    }

    /// Takes the results that pass a test to be ready.
    #[inline(always)]
    fn finish(&mut self, is_finished: impl Fn(&Pending) -> bool) {
        for result in self.pending.iter_mut().filter(|result| is_finished(result)) {
            result.ready_at = self.now;
        }
    }

    /// Lets the instruction's cycle pass, and adds its own results.
    #[inline(always)]
    fn issue(&mut self, data: &InstData, desc: &Desc, latency: u16) {
        if desc.is(Flags::TERMINATOR) {
            self.pending.clear();
        }
        if desc.is(Flags::VMEM | Flags::DS | Flags::EXP) || desc.operation == Operation::S_WAITCNT_DEPCTR {
            self.finish(|result| is_vector(result.reg));
        }
        if let Some(unit) = Unit::of(desc) {
            self.issued[unit as usize] += 1;
            let number = self.issued[unit as usize];
            for reg in writes(data) {
                self.pending.push(Pending { reg, unit, ready_at: self.now + u32::from(latency), number });
            }
        }
        self.now += 1;
    }
}

/// An `s_delay_alu` that is to go before an instruction.
struct Hint {
    before: Inst,
    bits: i64,
}

pub(crate) fn insert_delays(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    if !cx.gpu.features().delay_hints {
        return Ok(());
    }
    for Hint { before, bits } in find_hints(func, &cx.gpu, scratch) {
        with_imm(op::S_DELAY_ALU, bits).insert_before(&cx.gpu, func, before);
    }
    Ok(())
}

fn find_hints<'s>(func: &Function, gpu: &Gpu, scratch: &'s Scratch) -> List<'s, Hint> {
    let mut hints = scratch.list_for::<Hint>(func.inst_count());
    let mut pipelines = Pipelines { now: 0, issued: [0; Unit::ALL.len()], pending: scratch.list() };
    for &block in func.layout() {
        // If the last hint has room for a second dependency, the cycle of its first instruction.
        let mut open_since = None;
        for (inst, data) in func.entries(block) {
            let Some(opcode) = data.mc().filter(|opcode| !opcode.desc().is(Flags::META)) else { continue };
            let desc = opcode.desc();
            let now = pipelines.now;
            let codes = Unit::of(desc).map_or(Codes::default(), |unit| pipelines.take_dependencies(data, desc, unit));
            pipelines.issue(data, desc, gpu.cost_of(opcode).latency);
            if codes.first == 0 || data.flags.contains(InstFlags::BUNDLED) {
                continue;
            }
            let skip = open_since.take().map(|since| i64::from(now - since));
            if codes.second != 0 {
                hints.push(Hint { before: inst, bits: codes.first | (codes.second << SECOND_SHIFT) });
            } else if let Some(skip @ ..=MAX_SKIP) = skip
                && let Some(open) = hints.last_mut()
            {
                open.bits |= (skip << SKIP_SHIFT) | (codes.first << SECOND_SHIFT);
            } else {
                hints.push(Hint { before: inst, bits: codes.first });
                open_since = Some(now);
            }
        }
    }
    hints
}
