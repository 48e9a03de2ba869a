//! RDNA's hazards. The WMMA rule is in section 7.9 of the RDNA3 manual and in 7.12.1 of RDNA4's. Those that name no
//! source are errata that LLVM's `GCNHazardRecognizer` avoids.
//!
//! Hardware counts no wait states here. Most cures are another VALU instruction, or `s_waitcnt_depctr`.

mod masks;
mod writes;

use comber_amdgpu_mc::{Desc, Flags, Format, OperandName, Operation};
use comber_mir::{Function, InstData, List, PhysReg, Scratch};

use self::masks::MaskReads;
use self::writes::VgprWrites;
use super::cure::{Cure, depctr};
use super::products::is_factor;
use crate::context::Context;
use crate::info::gpu::Gpu;
use crate::info::instr::TargetInst;
use crate::info::registers::EXEC;
use crate::late::calls::Calls;
use crate::late::dataflow::{State, assign, solve, unite, unite_flags};
use crate::late::dual_issue::misses_interlock;
use crate::late::edit::{self, register, writes_to};

/// The hazards that not every family has.
#[derive(Clone, Copy)]
pub(super) struct Hazards {
    /// In wave64, the VALU can get a stale half of a result, as [`writes`] says.
    half_forwarding: bool,
    /// In wave64, a lane mask can be rewritten too early, as [`masks`] says.
    rewritten_masks: bool,
    /// `s_getreg` must not directly follow `s_setprio` or `s_sethalt` (section 5.7.2 of the RDNA4 manual).
    late_wave_state: bool,
}

pub(super) const RDNA3: Hazards = Hazards { half_forwarding: true, rewritten_masks: true, late_wave_state: false };
pub(super) const RDNA4: Hazards = Hazards { half_forwarding: false, rewritten_masks: false, late_wave_state: true };

/// A subtarget, with the hazards of its family that apply to its size of wave.
struct Rules<'r> {
    gpu: &'r Gpu,
    hazards: Hazards,
}

pub(super) fn avoid_hazards(func: &mut Function, cx: &Context, mut hazards: Hazards, calls: Calls, scratch: &Scratch) {
    let gpu = &cx.gpu;
    if gpu.is_wave32() {
        hazards.half_forwarding = false;
        hazards.rewritten_masks = false;
    }
    let rules = &Rules { gpu, hazards };
    let follows_other_code = cx.kernel.is_callee && calls == Calls::Guarded;
    let cures = solve(func, scratch, |block, start: &History, history, cures| {
        history.assign(start);
        if hazards.rewritten_masks && follows_other_code && block == func.entry() {
            history.masks.assume_any(gpu);
        }
        for (inst, data) in func.entries(block) {
            let Some(desc) = calls.issued_or_exit(data) else { continue };
            let mut prescribe = |cure| cures.push((inst, cure));
            if calls.leaves_function(desc) {
                history.leave(rules, data, &mut prescribe);
            } else {
                history.issue(rules, data, desc, &mut prescribe);
            }
        }
    });
    for (inst, cure) in cures {
        cure.apply(func, gpu, inst);
    }
}

/// What the recent instructions have left behind.
struct History<'s> {
    vgpr_writes: VgprWrites<'s>,
    masks: MaskReads<'s>,
    /// The result of the last VALU instruction, if that is a WMMA.
    wmma_results: List<'s, PhysReg>,
    /// Whether the last VALU instruction, apart from `v_nop`, is a comparison that writes EXEC.
    follows_cmpx: bool,
    /// Whether the last instruction set the wave's priority, or halted it.
    follows_state_change: bool,
}

impl<'s> State<'s> for History<'s> {
    fn new(scratch: &'s Scratch) -> Self {
        let vgpr_writes = VgprWrites::new(scratch);
        History {
            vgpr_writes,
            masks: MaskReads::new(scratch),
            wmma_results: scratch.list(),
            follows_cmpx: false,
            follows_state_change: false,
        }
    }

    fn join(&mut self, other: &History) -> bool {
        let mut has_grown = self.vgpr_writes.join(&other.vgpr_writes);
        has_grown |= self.masks.join(&other.masks);
        has_grown |= unite(&mut self.wmma_results, &other.wmma_results);
        has_grown |= unite_flags(&mut self.follows_cmpx, other.follows_cmpx);
        has_grown |= unite_flags(&mut self.follows_state_change, other.follows_state_change);
        has_grown
    }
}

impl History<'_> {
    fn assign(&mut self, other: &History) {
        self.vgpr_writes.assign(&other.vgpr_writes);
        self.masks.assign(&other.masks);
        assign(&mut self.wmma_results, &other.wmma_results);
        self.follows_cmpx = other.follows_cmpx;
        self.follows_state_change = other.follows_state_change;
    }

    /// Lets every hazard pass before an instruction that goes on in other code.
    fn leave(&mut self, rules: &Rules, data: &InstData, prescribe: &mut impl FnMut(Cure)) {
        if !self.vgpr_writes.is_empty() {
            self.wait_for_valu(prescribe);
        }
        if !self.wmma_results.is_empty() {
            prescribe(Cure::VectorNop);
            self.wmma_results.clear();
        }
        if rules.hazards.rewritten_masks {
            self.masks.leave(data, prescribe);
            self.masks.assume_any(rules.gpu);
        }
        self.follows_state_change = false;
    }

    #[inline]
    fn issue(&mut self, rules: &Rules, data: &InstData, desc: &Desc, prescribe: &mut impl FnMut(Cure)) {
        if desc.is(Flags::VALU) {
            self.check_valu(rules, data, desc, prescribe);
            self.record_valu(rules, data, desc);
        } else if desc.format == Format::Ldsdir {
            prescribe(Cure::WaitBefore(depctr::VA_VDST | depctr::VM_VSRC));
            self.vgpr_writes.clear();
        } else if waits_for_valu(data, desc) {
            self.vgpr_writes.clear();
        } else if !self.vgpr_writes.is_empty() && writes_to(data, EXEC) {
            self.vgpr_writes.note_exec_write();
        }
        if rules.hazards.rewritten_masks {
            self.masks.issue(data, desc, prescribe);
        }
        if rules.hazards.late_wave_state {
            if self.follows_state_change && desc.operation == Operation::S_GETREG_B32 {
                prescribe(Cure::ScalarNop);
            }
            self.follows_state_change = matches!(desc.operation, Operation::S_SETPRIO | Operation::S_SETHALT);
        }
    }

    fn wait_for_valu(&mut self, prescribe: &mut impl FnMut(Cure)) {
        prescribe(Cure::WaitBefore(depctr::VA_VDST));
        self.vgpr_writes.clear();
    }

    #[inline]
    fn check_valu(&mut self, rules: &Rules, data: &InstData, desc: &Desc, prescribe: &mut impl FnMut(Cure)) {
        if self.follows_cmpx
            && is_permlane(desc)
            && let Some(source) = register(data, OperandName::Src0)
        {
            if !self.vgpr_writes.is_empty() {
                self.wait_for_valu(prescribe);
            }
            prescribe(Cure::VectorMove(source));
        }
        // A pair is left like this only if inline assembly has it, and it cannot be split.
        let is_unsafe_pair = desc.format == Format::Vopd && misses_interlock(rules.gpu, data);
        if is_unsafe_pair || self.vgpr_writes.are_read_too_early(rules, data) {
            self.wait_for_valu(prescribe);
        }
        if desc.is(Flags::WMMA) && self.wmma_results.iter().any(|&result| is_factor(result, data)) {
            prescribe(Cure::VectorNop);
        }
    }

    #[inline]
    fn record_valu(&mut self, rules: &Rules, data: &InstData, desc: &Desc) {
        self.vgpr_writes.record_valu(rules, data, desc);
        self.wmma_results.clear();
        if desc.is(Flags::WMMA) {
            self.wmma_results.extend(edit::writes(data));
        }
        if desc.operation != Operation::V_NOP {
            self.follows_cmpx = desc.is(Flags::COMPARE) && writes_to(data, EXEC);
        }
    }
}

/// Whether an instruction issues only once the VALU has written all its VGPRs.
fn waits_for_valu(data: &InstData, desc: &Desc) -> bool {
    if desc.operation == Operation::S_WAITCNT_DEPCTR {
        return data.imm(OperandName::Simm16) & depctr::VA_VDST == 0;
    }
    desc.is(Flags::VMEM | Flags::DS | Flags::EXP)
}

fn is_permlane(desc: &Desc) -> bool {
    use Operation::*;
    matches!(desc.operation, V_PERMLANE16_B32 | V_PERMLANEX16_B32 | V_PERMLANE64_B32)
        || matches!(desc.operation, V_PERMLANE16_VAR_B32 | V_PERMLANEX16_VAR_B32)
}
