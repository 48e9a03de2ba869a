//! `si-fix-sgpr-copies`: makes legal every place where a vector register feeds scalar code.
//!
//! Such a value is one on which the active lanes agree. Either the first lane is read, or the scalar code that depends
//! on it moves to the VALU, whichever takes fewer instructions.
//!
//! Needs selected SSA form and keeps it. It first decides what moves, then converts those instructions, and last makes
//! the operands around them legal. No register changes its width: a 16-bit result is widened by a `REG_SEQUENCE`, and
//! a 16-bit operand names a `lo16`. So the result is legal in whatever order the copies are taken.

mod convert;
mod legalize;
mod plan;

use comber_amdgpu_mc::Flags;
use comber_mir::{Function, G, Inst, InstData, RegOperand, Result, Scratch};
use smallvec::SmallVec;

pub(crate) use self::convert::VectorForm;
pub(crate) use self::legalize::Fixer;
use self::plan::Planner;
use crate::context::Context;
use crate::info::instr::{TargetInst, bank_of};
use crate::info::registers::{Bank, SCC, VREG_1};

/// What may move to the VALU, and how. That depends on who selected the code.
pub(crate) trait Rules {
    /// Whether a scalar instruction, or a copy, phi or tuple with a scalar result, has a way to move.
    fn can_move(&self, func: &Function, inst: Inst) -> bool;

    /// Whether a crossing must move, because there is no reading the first lane for it.
    fn must_move(&self, func: &Function, crossing: Inst) -> bool;

    /// Whether an instruction that is neither scalar code nor known to take a scalar address needs its operands to stay
    /// scalar.
    fn needs_scalars(&self, user: &InstData) -> bool;

    /// Whether to move this many instructions even though the first lane must then be read for some user of theirs.
    fn moves_despite_scalar_user(&self, count: usize) -> bool;

    /// Converts the instructions that are to move.
    fn convert(&self, fixer: &mut Fixer, moved: &[Inst]);
}

/// The rules for comber's own code. There the scalar phis and the conditions in SCC belong to the wave's graph, and so
/// must stay scalar.
struct OwnRules;

impl Rules for OwnRules {
    fn can_move(&self, func: &Function, inst: Inst) -> bool {
        let data = &func[inst];
        if is_rename(data) {
            return !data.is_phi();
        }
        VectorForm::of(data).is_some() && !reads_scc(data) && scc_readers(func, inst).is_empty()
    }

    fn must_move(&self, _: &Function, _: Inst) -> bool {
        false
    }

    fn needs_scalars(&self, user: &InstData) -> bool {
        !user.is(Flags::VALU)
    }

    fn moves_despite_scalar_user(&self, _: usize) -> bool {
        false
    }

    fn convert(&self, fixer: &mut Fixer, moved: &[Inst]) {
        fixer.move_results_to_vgprs(moved);
        for &inst in moved {
            match VectorForm::of(&fixer.func[inst]) {
                Some(form) => fixer.convert(inst, form, None),
                None => fixer.legalize(inst),
            }
        }
    }
}

pub(crate) fn fix_sgpr_copies(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    fix_by_rules(func, cx, &OwnRules, scratch);
    Ok(())
}

pub(crate) fn fix_by_rules(func: &mut Function, cx: &Context, rules: &dyn Rules, scratch: &Scratch) {
    if !func.unordered_insts().any(|data| is_crossing(func, data)) {
        return;
    }
    let mut crossings = scratch.collect(func.all_insts().filter(|&inst| is_crossing(func, &func[inst])));
    if let Some(seed) = cx.options.shuffle_schedule {
        crossings.sort_by_key(|&inst| scramble(func[inst].loc.0.into(), seed));
    }
    let mut planner = Planner::new(func, rules, scratch);
    for &crossing in &crossings {
        planner.consider(crossing);
    }
    let users = scratch.collect(planner.users_of_moved());
    let moved = scratch.copy(planner.moved());
    drop(planner);

    let mut fixer = Fixer::new(func, &cx.gpu);
    rules.convert(&mut fixer, moved);
    for inst in users.into_iter().chain(crossings) {
        fixer.legalize(inst);
    }
}

/// A key for an arbitrary order, with which tests show that the order does not matter.
fn scramble(value: u64, seed: u64) -> u64 {
    value.wrapping_add(seed).wrapping_mul(seed | 1).rotate_left(seed as u32)
}

/// Whether a register is in the vector file. LLVM's lane masks do not count, since another of its passes deals with
/// them.
fn is_vector(func: &Function, reg: RegOperand) -> bool {
    let is_mask = reg.vreg().and_then(|reg| func.class(reg)) == Some(VREG_1);
    bank_of(func, reg).is_some_and(|bank| bank != Bank::Sgpr) && !is_mask
}

/// Whether an instruction only gives values new names.
pub(crate) fn is_rename(data: &InstData) -> bool {
    matches!(data.generic(), Some(G::Copy | G::Phi | G::RegSequence | G::InsertSubreg))
}

fn has_scalar_result(func: &Function, data: &InstData) -> bool {
    data.defs().first().and_then(|def| bank_of(func, def.reg()?)) == Some(Bank::Sgpr)
}

/// Whether an instruction gives a scalar name to a vector register.
#[inline]
fn is_crossing(func: &Function, data: &InstData) -> bool {
    is_rename(data) && has_scalar_result(func, data) && data.regs().any(|reg| !reg.is_def() && is_vector(func, reg))
}

fn reads_scc(data: &InstData) -> bool {
    data.regs().any(|reg| reg.phys() == Some(SCC) && !reg.is_def())
}

fn writes_scc(data: &InstData) -> bool {
    data.regs().any(|reg| reg.phys() == Some(SCC) && reg.is_def())
}

/// The instructions that read the SCC that `inst` defines.
pub(crate) fn scc_readers(func: &Function, inst: Inst) -> SmallVec<[Inst; 2]> {
    let mut readers = SmallVec::new();
    if !writes_scc(&func[inst]) {
        return readers;
    }
    for next in std::iter::successors(func.next(inst), |&inst| func.next(inst)) {
        if reads_scc(&func[next]) {
            readers.push(next);
        }
        if writes_scc(&func[next]) {
            break;
        }
    }
    readers
}
