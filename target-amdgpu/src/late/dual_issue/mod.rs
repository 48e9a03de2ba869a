//! `gcn-create-vopd`: joins two independent VALU instructions that lie close together into one (RDNA3 7.6).
//!
//! Needs physical registers and the 32-bit encodings. Does nothing unless the subtarget issues pairs.

mod half;

use comber_amdgpu_mc::{Erratum, Flags, Opcode};
use comber_mir::{Function, Inst, InstData, InstFlags, Operand, Result, Scratch};
use smallvec::SmallVec;

use self::half::{FIRST, Half, PARITIES, SECOND};
use super::edit::{issued, reads_from, writes, writes_to};
use crate::context::Context;
use crate::info::gpu::Gpu;
use crate::info::instr::NewInst;

/// How many instructions a partner may be moved over. A long move would undo the scheduler's work.
const WINDOW: usize = 4;
/// The distinct SGPRs and literals that both halves may read together.
const MAX_SCALAR_SOURCES: usize = 2;
/// The VGPR banks. Each has one port for the first sources, and one for the second.
const BANKS: u32 = 4;

pub(crate) fn pair_instructions(func: &mut Function, cx: &mut Context, _: &mut Scratch) -> Result<()> {
    if !cx.gpu.issues_pairs() {
        return Ok(());
    }
    for block in func.layout().to_vec() {
        let mut next = func.first(block);
        while let Some(first) = next {
            if let Some((second, mut pair)) = find_partner(func, &cx.gpu, first) {
                pair.replace(&cx.gpu, func, first);
                func[first].flags = InstFlags::empty();
                func.erase(second);
            }
            next = func.next(first);
        }
    }
    Ok(())
}

/// Whether a pair has two even or two odd VGPRs in one source slot, on a processor that may then read one too early.
pub(super) fn misses_interlock(gpu: &Gpu, pair: &InstData) -> bool {
    let Some([x, y]) = Half::of_pair(pair) else { return false };
    gpu.has_erratum(Erratum::DualIssueParity) && sources_collide(&x, &y, PARITIES)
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

/// The nearest later instruction that can issue with `first`, and the pair that the two make.
fn find_partner(func: &Function, gpu: &Gpu, first: Inst) -> Option<(Inst, NewInst)> {
    let ours = Half::of(&func[first])?;
    let mut passed = SmallVec::<[&InstData; WINDOW + 1]>::new();
    let mut second = first;
    while passed.len() <= WINDOW {
        second = func.next(second)?;
        let data = &func[second];
        // Both halves read their sources before either writes, so the second may overwrite a source of the first.
        if let Some(theirs) = Half::of(data)
            && theirs.parity != ours.parity
            && !feeds(&func[first], data)
            && passed.iter().all(|&other| are_independent(other, data))
            && let Some(pair) = join(gpu, ours, theirs)
        {
            return Some((second, pair));
        }
        if !can_be_passed(data) {
            return None;
        }
        passed.push(data);
    }
    None
}

fn can_be_passed(data: &InstData) -> bool {
    let Some(desc) = issued(data) else { return false };
    desc.is(Flags::VALU | Flags::SALU) && !desc.is(Flags::SIDE_EFFECTS | Flags::TERMINATOR | Flags::CALL)
}

/// Whether `later` reads or overwrites a result of `earlier`.
fn feeds(earlier: &InstData, later: &InstData) -> bool {
    writes(earlier).any(|written| reads_from(later, written) || writes_to(later, written))
}

fn are_independent(one: &InstData, other: &InstData) -> bool {
    !feeds(one, other) && !feeds(other, one)
}

/// The two halves as one instruction. One of them is commuted if that avoids a conflict over a port.
fn join(gpu: &Gpu, ours: Half, theirs: Half) -> Option<NewInst> {
    if !scalars_fit(&ours, &theirs) {
        return None;
    }
    join_as_written(gpu, &ours, &theirs)
        .or_else(|| join_as_written(gpu, &ours.commuted()?, &theirs))
        .or_else(|| join_as_written(gpu, &ours, &theirs.commuted()?))
}

fn join_as_written(gpu: &Gpu, ours: &Half, theirs: &Half) -> Option<NewInst> {
    if share_a_port(gpu, ours, theirs) {
        return None;
    }
    pair_in_order(gpu, ours, theirs).or_else(|| pair_in_order(gpu, theirs, ours))
}

fn pair_in_order(gpu: &Gpu, first: &Half, second: &Half) -> Option<NewInst> {
    let opcode = Opcode::dual(first.opcode, second.opcode).filter(|opcode| opcode.is_available(gpu))?;
    let mut pair = NewInst::new(opcode);
    first.normalised().write_to(&mut pair, &FIRST);
    second.normalised().write_to(&mut pair, &SECOND);
    Some(pair)
}

/// Whether the halves together read few enough scalar values, of which at most one is a literal.
fn scalars_fit(ours: &Half, theirs: &Half) -> bool {
    let mut scalars = SmallVec::<[Operand; 2 * MAX_SCALAR_SOURCES]>::new();
    for scalar in ours.scalars().chain(theirs.scalars()) {
        if !scalars.contains(&scalar) {
            scalars.push(scalar);
        }
    }
    let literals = scalars.iter().filter(|scalar| scalar.reg().is_none()).count();
    scalars.len() <= MAX_SCALAR_SOURCES && literals <= 1
}

/// The addends share a port by parity. With the erratum, the other sources must differ in parity as well (LLVM pull
/// request 220348).
fn share_a_port(gpu: &Gpu, ours: &Half, theirs: &Half) -> bool {
    let banks = if gpu.has_erratum(Erratum::DualIssueParity) { PARITIES } else { BANKS };
    sources_collide(ours, theirs, banks) || collide(ours.addend(), theirs.addend(), PARITIES)
}

/// Whether the first sources of the halves, or their second ones, collide.
fn sources_collide(ours: &Half, theirs: &Half, banks: u32) -> bool {
    collide(ours.vgpr(0), theirs.vgpr(0), banks) || collide(ours.vgpr(1), theirs.vgpr(1), banks)
}

/// Whether both are the numbers of VGPRs, and in the same one of so many banks.
fn collide(ours: Option<u32>, theirs: Option<u32>, banks: u32) -> bool {
    ours.zip(theirs).is_some_and(|(ours, theirs)| ours % banks == theirs % banks)
}
