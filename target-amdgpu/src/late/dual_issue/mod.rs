//! `gcn-create-vopd`: joins two independent VALU instructions that lie close together into one (RDNA3 7.6).
//!
//! A pair waits for the sources of both halves, so none is made that would stall where its first half does not.
//! Needs physical registers and the 32-bit encodings. Does nothing unless the subtarget issues pairs.

mod half;

use comber_amdgpu_mc::OperandName::{Src0, Src0Y, Src1, Src1Y};
use comber_amdgpu_mc::{Erratum, Flags, Format, Opcode};
use comber_mir::{Function, Inst, InstData, InstFlags, Operand, PhysReg, Result, Scratch};
use smallvec::SmallVec;

use self::half::{FIRST, Half, PARITIES, SECOND, parity, result_of_half};
use super::edit::{is_vector, issued, reads_from, register, registers, touches};
use crate::context::Context;
use crate::info::gpu::Gpu;
use crate::info::instr::{NewInst, TargetInst};
use crate::info::registers::mc_reg;

/// How many instructions a partner may be moved over. A long move would undo the scheduler's work.
const WINDOW: usize = 4;
/// A result from this many cycles back is taken to be there.
const LOOK_BACK: u16 = 4;
/// The distinct SGPRs and literals that both halves may read together.
const MAX_SCALAR_SOURCES: usize = 2;
/// The VGPR banks. Each has one port for the first sources, and one for the second.
const BANKS: u32 = 4;

pub(crate) fn pair_instructions(func: &mut Function, cx: &mut Context, _: &mut Scratch) -> Result<()> {
    if !cx.gpu.issues_pairs() {
        return Ok(());
    }
    for place in 0..func.layout().len() {
        let mut next = func.first(func.layout()[place]);
        while let Some(first) = next {
            if let Some(result) = result_of_half(&func[first]) {
                pair_with_partner(func, &cx.gpu, first, result);
            }
            next = func.next(first);
        }
    }
    Ok(())
}

/// Whether a pair has two even or two odd VGPRs in one source slot, on a processor that may then read one too early.
pub(super) fn misses_interlock(gpu: &Gpu, pair: &InstData) -> bool {
    let vgpr = |name| register(pair, name).filter(|&reg| is_vector(reg)).map(|reg| mc_reg(reg).index());
    let is_pair = issued(pair).is_some_and(|desc| desc.format == Format::Vopd);
    is_pair
        && (collide(vgpr(Src0), vgpr(Src0Y), PARITIES) || collide(vgpr(Src1), vgpr(Src1Y), PARITIES))
        && gpu.has_erratum(Erratum::DualIssueParity)
}

/// Replaces a pair with its halves, unless each overwrites a source of the other.
pub(super) fn split_pair(func: &mut Function, gpu: &Gpu, pair: Inst) {
    let Some([x, y]) = Half::of_pair(&func[pair]) else { return };
    let halves = if !x.overwrites_source_of(&y) {
        [x, y]
    } else if !y.overwrites_source_of(&x) {
        [y, x]
    } else {
        return;
    };
    for half in halves {
        half.alone().insert_before(gpu, func, pair);
    }
    func.erase(pair);
}

/// Joins a half, which writes `result`, with the nearest later instruction that can issue with it.
fn pair_with_partner(func: &mut Function, gpu: &Gpu, first: Inst, result: PhysReg) {
    let mut second = first;
    for _ in 0..=WINDOW {
        let Some(next) = func.next(second) else { return };
        second = next;
        let data = &func[second];
        // Both halves read their sources before either writes, so the second may overwrite a source of the first.
        if let Some(theirs) = result_of_half(data)
            && parity(theirs) != parity(result)
            && !touches(data, result)
            && can_rise_to(func, second, theirs, first)
            && let Some(pair) = &mut join(gpu, &func[first], data)
            && !would_stall(func, gpu, first, data)
        {
            pair.replace(gpu, func, first);
            func[first].flags = InstFlags::empty();
            func.erase(second);
            return;
        }
        if !can_be_passed(data) {
            return;
        }
    }
}

/// Whether a half, which writes `result`, is independent of all that lies between `first` and it.
fn can_rise_to(func: &Function, half: Inst, result: PhysReg, first: Inst) -> bool {
    let data = &func[half];
    let mut passed = func.prev(half);
    while let Some(other) = passed.filter(|&other| other != first) {
        for (reg, operand) in registers(func[other].operands()) {
            if reg.overlaps(result) || (operand.is_def() && touches(data, reg)) {
                return false;
            }
        }
        passed = func.prev(other);
    }
    true
}

/// Whether a source of the partner arrives later than those of `first`, and not yet by the time that `first` issues.
fn would_stall(func: &Function, gpu: &Gpu, first: Inst, partner: &InstData) -> bool {
    let partner_wait = wait_for_sources(func, gpu, partner, first);
    partner_wait > 0 && partner_wait > wait_for_sources(func, gpu, &func[first], first)
}

/// The cycles that a half would wait for the ALU's latest results, if it issued in the place of `at`.
fn wait_for_sources(func: &Function, gpu: &Gpu, half: &InstData, at: Inst) -> u16 {
    let mut wait = 0;
    let mut distance = 0;
    let mut earlier = func.prev(at);
    while distance < LOOK_BACK
        && let Some(inst) = earlier
        && let Some(opcode) = func[inst].mc()
    {
        earlier = func.prev(inst);
        let cost = gpu.cost_of(opcode);
        distance += u16::from(cost.held.max(1));
        let is_alu = opcode.desc().is(Flags::VALU | Flags::SALU);
        if is_alu && registers(func[inst].defs()).any(|(written, _)| reads_from(half, written)) {
            wait = wait.max(cost.latency.saturating_sub(distance));
        }
    }
    wait
}

#[inline]
fn can_be_passed(data: &InstData) -> bool {
    let Some(desc) = issued(data) else { return false };
    desc.is(Flags::VALU | Flags::SALU) && !desc.is(Flags::SIDE_EFFECTS | Flags::TERMINATOR | Flags::CALL)
}

/// Two halves as one instruction. One of them is commuted if that avoids a conflict over a port.
fn join(gpu: &Gpu, ours: &InstData, theirs: &InstData) -> Option<NewInst> {
    let ours = Half::of(ours)?;
    let theirs = Half::of(theirs)?;
    if !scalars_fit(&ours, &theirs) {
        return None;
    }
    let (opcode, first, second) = join_as_written(gpu, &ours, &theirs)
        .or_else(|| join_as_written(gpu, &ours.commuted()?, &theirs))
        .or_else(|| join_as_written(gpu, &ours, &theirs.commuted()?))?;
    let mut pair = NewInst::new(opcode);
    first.write_to(&mut pair, &FIRST);
    second.write_to(&mut pair, &SECOND);
    Some(pair)
}

/// The opcode for two halves, and the halves in its order.
#[inline]
fn join_as_written(gpu: &Gpu, ours: &Half, theirs: &Half) -> Option<(Opcode, Half, Half)> {
    if share_a_port(gpu, ours, theirs) {
        return None;
    }
    let in_order = |first: &Half, second: &Half| {
        let opcode =
            Opcode::dual(first.opcode, second.opcode, gpu.generation()).filter(|opcode| opcode.is_available(gpu))?;
        if first.overwrites_source_of(second) && gpu.has_erratum(Erratum::DualIssueOrder) {
            return None;
        }
        Some((opcode, first.normalised(), second.normalised()))
    };
    in_order(ours, theirs).or_else(|| in_order(theirs, ours))
}

/// Whether the halves together read few enough scalar values, of which at most one is a literal.
fn scalars_fit(ours: &Half, theirs: &Half) -> bool {
    let mut scalars = SmallVec::<[Operand; 2 * MAX_SCALAR_SOURCES]>::new();
    let mut add = |scalar| {
        if !scalars.contains(&scalar) {
            scalars.push(scalar);
        }
    };
    ours.for_each_scalar(&mut add);
    theirs.for_each_scalar(&mut add);
    let literals = scalars.iter().filter(|scalar| scalar.reg().is_none()).count();
    scalars.len() <= MAX_SCALAR_SOURCES && literals <= 1
}

/// The addends share a port by parity. With the erratum, the other sources must differ in parity as well (LLVM pull
/// request 220348).
fn share_a_port(gpu: &Gpu, ours: &Half, theirs: &Half) -> bool {
    let banks = if gpu.has_erratum(Erratum::DualIssueParity) { PARITIES } else { BANKS };
    collide(ours.vgpr(0), theirs.vgpr(0), banks)
        || collide(ours.vgpr(1), theirs.vgpr(1), banks)
        || collide(ours.addend(), theirs.addend(), PARITIES)
}

/// Whether both are the numbers of VGPRs, and in the same one of so many banks.
fn collide(ours: Option<u32>, theirs: Option<u32>, banks: u32) -> bool {
    ours.zip(theirs).is_some_and(|(ours, theirs)| ours % banks == theirs % banks)
}
