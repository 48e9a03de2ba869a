//! gfx11's hazards. The WMMA rule is in RDNA3 7.9; the others are errata that LLVM's `GCNHazardRecognizer` avoids.
//!
//! Nops do not help here. The cure is another VALU instruction, or `s_waitcnt_depctr`.

use comber_amdgpu_mc::{Desc, Erratum, Flags, Format, OperandFlags, OperandName, Operation, Reg, op};
use comber_mir::{Function, Inst, InstData, PhysReg, RegFlags, RegOperand};

use crate::info::gpu::Gpu;
use crate::info::instr::{NewInst, TargetInst};
use crate::info::registers::{EXEC, VCC, phys};
use crate::late::dataflow::{State, solve, unite};
use crate::late::dual_issue::misses_interlock;
use crate::late::edit::{insert_after, insert_before, is_vector, issued_or_exit, reads, register, with_imm, writes};

/// The fields of `s_waitcnt_depctr`. Clearing one waits until no such access is in flight.
mod depctr {
    pub const NONE: i64 = 0xff9f;
    /// The VALU's writes to VGPRs, to SGPRs and to VCC.
    pub const VA_VDST: i64 = 0xf000;
    pub const VA_SDST: i64 = 0x0e00;
    pub const VA_VCC: i64 = 0x0002;
    /// Vector memory's reads of VGPRs.
    pub const VM_VSRC: i64 = 0x001c;
    /// The SALU's writes.
    pub const SA_SDST: i64 = 0x0001;
}

/// A transcendental result is safe after this many VALU instructions, or this many transcendental ones.
const TRANS_VALUS: u8 = 6;
const TRANS_TRANSCENDENTALS: u8 = 2;
/// Forwarding fails with at most this many VALU instructions between the two writes, and after the second.
const FORWARDING_GAP: u8 = 2;
const FORWARDING_TAIL: u8 = 4;

#[derive(Clone, Copy)]
enum Cure {
    WaitBefore(i64),
    WaitAfter(i64),
    VectorNop,
    /// The SALU moves this pair to itself, so that a wait can follow the write.
    ScalarMove(PhysReg),
    /// Hardware drops a `v_nop` that follows `v_cmpx`, so this register is moved to itself.
    Move(PhysReg),
}

pub(super) fn avoid_hazards(func: &mut Function, gpu: &Gpu, is_callee: bool) {
    let cures = solve(func, |block, history: &mut History, cures: &mut Vec<(Inst, Cure)>| {
        if is_callee && block == func.entry() && !func.is_foreign() {
            history.assume_masks(gpu);
        }
        for inst in func.insts(block) {
            let Some(desc) = issued_or_exit(func, &func[inst]) else { continue };
            let mut cure = |cure| cures.push((inst, cure));
            match super::leaves_function(func, desc) {
                true => history.leave(gpu, &func[inst], &mut cure),
                false => history.issue(gpu, &func[inst], desc, &mut cure),
            }
        }
    });
    for (inst, cure) in cures {
        let wait = |fields: i64| with_imm(op::S_WAITCNT_DEPCTR, depctr::NONE & !fields);
        match cure {
            Cure::WaitBefore(fields) => insert_before(func, gpu, inst, wait(fields)),
            Cure::WaitAfter(fields) => insert_after(func, gpu, inst, wait(fields)),
            Cure::VectorNop => insert_before(func, gpu, inst, NewInst::new(op::V_NOP_e32)),
            Cure::ScalarMove(pair) => {
                let source = RegOperand::new(pair).with(RegFlags::UNDEF);
                insert_before(func, gpu, inst, NewInst::of(op::S_MOV_B64, &[pair.into(), source.into()]));
            }
            Cure::Move(reg) => {
                let source = RegOperand::new(reg).with(RegFlags::UNDEF);
                let is_undefined = func[inst].get(OperandName::Src0) == Some(source.into());
                let operands = [reg.into(), if is_undefined { source.into() } else { reg.into() }];
                insert_before(func, gpu, inst, NewInst::of(op::V_MOV_B32_e32, &operands));
            }
        }
    }
}

/// A VGPR that the VALU may still be writing.
#[derive(Clone, Copy, PartialEq)]
struct Write {
    reg: PhysReg,
    /// The VALU instructions since.
    age: u8,
    /// The transcendental instructions since, while it is an unsafe result of one.
    transcendentals: Option<u8>,
    /// Its age when the SALU first wrote EXEC after it.
    age_at_exec_write: Option<u8>,
}

#[derive(Clone, Default)]
struct History {
    in_flight: Vec<Write>,
    /// The result of the last VALU instruction, if that is a WMMA.
    wmma_results: Vec<PhysReg>,
    follows_cmpx: bool,
    /// In wave64, the scalar registers that the VALU may still be reading as lane masks.
    masks: Vec<PhysReg>,
}

impl State for History {
    fn join(&mut self, other: &History) -> bool {
        (other.follows_cmpx && !std::mem::replace(&mut self.follows_cmpx, true))
            | unite(&mut self.in_flight, &other.in_flight)
            | unite(&mut self.wmma_results, &other.wmma_results)
            | unite(&mut self.masks, &other.masks)
    }
}

impl History {
    /// In wave64, other code may have left the VALU reading any register as a lane mask.
    fn assume_masks(&mut self, gpu: &Gpu) {
        if !gpu.is_wave32() {
            self.masks = (0..gpu.limits().addressable_sgprs).map(|number| phys(Reg::sgpr(number, 1))).collect();
            self.masks.push(VCC);
        }
    }

    fn leave(&mut self, gpu: &Gpu, data: &InstData, cure: &mut impl FnMut(Cure)) {
        if !std::mem::take(&mut self.in_flight).is_empty() {
            cure(Cure::WaitBefore(depctr::VA_VDST));
        }
        if !std::mem::take(&mut self.wmma_results).is_empty() {
            cure(Cure::VectorNop);
        }
        // No wait can follow a call's write of the return address, so an earlier write takes the hazard upon itself.
        if let Some(link) = data.defs().first().and_then(|def| def.phys())
            && self.masks.iter().any(|mask| mask.overlaps(link))
        {
            cure(Cure::ScalarMove(link));
            cure(Cure::WaitBefore(depctr::SA_SDST));
        }
        self.assume_masks(gpu);
    }

    #[inline]
    fn issue(&mut self, gpu: &Gpu, data: &InstData, desc: &Desc, cure: &mut impl FnMut(Cure)) {
        if desc.is(Flags::VALU) {
            self.check_valu(gpu, data, desc, cure);
            self.record_valu(gpu, data, desc);
        } else if desc.format == Format::Ldsdir {
            cure(Cure::WaitBefore(depctr::VA_VDST | depctr::VM_VSRC));
            self.in_flight.clear();
        } else if desc.is(Flags::VMEM | Flags::DS | Flags::EXP) || waits_for_vgprs(data, desc) {
            self.in_flight.clear();
        } else if !self.in_flight.is_empty() && writes(data).any(|reg| reg.overlaps(EXEC)) {
            self.in_flight.iter_mut().for_each(|write| _ = write.age_at_exec_write.get_or_insert(write.age));
        }
        if !gpu.is_wave32() {
            self.track_masks(data, desc, cure);
        }
    }

    #[inline]
    fn check_valu(&mut self, gpu: &Gpu, data: &InstData, desc: &Desc, cure: &mut impl FnMut(Cure)) {
        if let Some(reg) = register(data, OperandName::Src0).filter(|_| self.follows_cmpx && is_permlane(desc)) {
            if !self.in_flight.is_empty() {
                cure(Cure::WaitBefore(depctr::VA_VDST));
                self.in_flight.clear();
            }
            cure(Cure::Move(reg));
        }
        let sources = || self.in_flight.iter().filter(|write| reads(data).any(|reg| reg.overlaps(write.reg)));
        // A pair is left like this only if inline assembly has it, and it cannot be split.
        if desc.format == Format::Vopd && misses_interlock(gpu, data)
            || sources().any(|write| write.transcendentals.is_some())
            || !gpu.is_wave32() && sources().any(|first| sources().any(|second| is_half_forwarded(first, second)))
        {
            cure(Cure::WaitBefore(depctr::VA_VDST));
            self.in_flight.clear();
        }
        let mut factors = [OperandName::Src0, OperandName::Src1].into_iter().filter_map(|name| register(data, name));
        if desc.is(Flags::WMMA) && factors.any(|factor| self.wmma_results.iter().any(|result| result.overlaps(factor)))
        {
            cure(Cure::VectorNop);
        }
    }

    #[inline]
    fn record_valu(&mut self, gpu: &Gpu, data: &InstData, desc: &Desc) {
        let is_trans = desc.is(Flags::TRANS);
        // Only wave64 forwards in halves.
        let tracks_all = !gpu.is_wave32();
        let tracks_trans = is_trans && gpu.has_erratum(Erratum::TranscendentalUse);
        self.in_flight.retain_mut(|write| {
            write.age += 1;
            let counted = write.transcendentals.map(|count| count + u8::from(is_trans));
            write.transcendentals = counted.filter(|&count| count < TRANS_TRANSCENDENTALS && write.age < TRANS_VALUS);
            write.transcendentals.is_some() || tracks_all && write.age <= FORWARDING_GAP + 1 + FORWARDING_TAIL
        });
        if tracks_all || tracks_trans {
            let write =
                |reg| Write { reg, age: 0, transcendentals: tracks_trans.then_some(0), age_at_exec_write: None };
            self.in_flight.extend(writes(data).filter(|&reg| is_vector(reg)).map(write));
        }
        self.wmma_results.clear();
        if desc.is(Flags::WMMA) {
            self.wmma_results.extend(writes(data));
        }
        if desc.operation != Operation::V_NOP {
            self.follows_cmpx = desc.is(Flags::COMPARE) && writes(data).any(|reg| reg.overlaps(EXEC));
        }
    }

    /// In wave64, a register that is written while the VALU reads it as a lane mask must not be read without a wait.
    fn track_masks(&mut self, data: &InstData, desc: &Desc, cure: &mut impl FnMut(Cure)) {
        let mut fields = 0;
        for written in writes(data).filter(|&reg| self.masks.iter().any(|mask| mask.overlaps(reg))) {
            fields |= match () {
                _ if desc.is(Flags::SALU) => depctr::SA_SDST,
                _ if !desc.is(Flags::VALU) => 0,
                _ if written.overlaps(VCC) => depctr::VA_VCC,
                _ => depctr::VA_SDST,
            };
        }
        if fields != 0 {
            cure(Cure::WaitAfter(fields));
            // Only the wait for the SALU is known to outlast the VALU's read.
            self.masks.retain(|&mask| fields != depctr::SA_SDST || !writes(data).any(|reg| reg.covers(mask)));
        }
        if desc.is(Flags::VALU) {
            let is_mask = |name| desc.operand(name).is_some_and(|info| info.flags.contains(OperandFlags::LANE_MASK));
            let explicit = register(data, OperandName::Src2).filter(|_| is_mask(OperandName::Src2));
            let implicit = desc.implicit_uses().contains(&Reg::VCC).then_some(VCC);
            explicit.or(implicit).inspect(|&mask| _ = unite(&mut self.masks, &[mask]));
        }
    }
}

/// Whether the SALU wrote EXEC between two close writes. An instruction that reads both can then get a stale half.
fn is_half_forwarded(first: &Write, second: &Write) -> bool {
    first.age_at_exec_write.is_some_and(|then| second.age < first.age - then)
        && second.age <= FORWARDING_TAIL
        && first.age - second.age <= FORWARDING_GAP + 1
}

fn waits_for_vgprs(data: &InstData, desc: &Desc) -> bool {
    desc.operation == Operation::S_WAITCNT_DEPCTR && data.imm(OperandName::Simm16) & depctr::VA_VDST == 0
}

fn is_permlane(desc: &Desc) -> bool {
    matches!(desc.operation, Operation::V_PERMLANE16_B32 | Operation::V_PERMLANEX16_B32 | Operation::V_PERMLANE64_B32)
}
