//! Counts each register's uses, and finds the instructions that a fold may apply to.

use bitflags::bitflags;
use comber_amdgpu_mc::{Flags, Opcode, op};
use comber_mir::{Function, G, Inst, InstData, List, Operand, Reg, Scratch, TableIn, VReg};

use super::moves::is_move;
use super::repeats::{HeldValues, Writes};
use super::{Settings, evaluate, output, products, sdwa};
use crate::info::gpu::Gpu;
use crate::info::instr::TargetInst;

bitflags! {
    /// The folds that may apply to an instruction.
    #[derive(Clone, Copy, Default)]
    pub(super) struct Chances: u8 {
        /// A move or a `REG_SEQUENCE` defines a source.
        const MOVE = 1;
        /// A shift or a mask defines a source, which SDWA may select instead.
        const FIELD = 1 << 1;
        /// A DPP move defines a source.
        const DPP = 1 << 2;
        /// Its opcode has folds of its own.
        const OWN = 1 << 3;
        /// It only gives M0 or SCC the value that it has.
        const REPEAT = 1 << 4;
    }
}

/// What the pass knows of a register.
#[derive(Clone, Copy, Default)]
pub(super) struct Facts {
    pub use_count: u32,
    /// The stretch that defines it.
    pub stretch: u32,
    /// The chances that its definition gives its users, or once gave them.
    pub offers: Chances,
}

/// An instruction of a kind that takes folds.
pub(super) struct Site {
    pub inst: Inst,
    pub stretch: u32,
    pub chances: Chances,
}

pub(super) struct Survey<'s> {
    pub facts: TableIn<'s, VReg, Facts>,
    /// In layout order.
    pub sites: List<'s, Site>,
}

impl<'s> Survey<'s> {
    pub fn of(func: &Function, gpu: &Gpu, settings: Settings, scratch: &'s Scratch) -> Self {
        let mut survey =
            Survey { facts: scratch.vreg_table(func, Facts::default()), sites: scratch.list_for(func.inst_count()) };
        let mut offerable = Chances::all();
        offerable.set(Chances::FIELD, gpu.features().sdwa);
        let mut stretch = 0;
        for &block in func.layout() {
            stretch += 1;
            let mut held = HeldValues::default();
            for (inst, data) in func.entries(block) {
                let (mut chances, writes) = survey.note_operands(data, stretch, offers(data) & offerable);
                let drops_comparisons = settings.combines_instructions;
                if held.repeats_m0(data, writes) || (drops_comparisons && held.repeats_comparison(data, writes)) {
                    survey.sites.push(Site { inst, stretch, chances: Chances::REPEAT });
                    continue;
                }
                if data.opcode == G::Copy {
                    survey.sites.push(Site { inst, stretch, chances: chances & Chances::MOVE });
                } else if data.is(Flags::VALU | Flags::SALU | Flags::SCRATCH | Flags::BUFFER) {
                    chances.set(Chances::OWN, data.mc().is_some_and(has_own_folds));
                    survey.sites.push(Site { inst, stretch, chances });
                }
                if writes.exec {
                    stretch += 1;
                }
            }
        }
        survey
    }

    /// Returns what the sources offer, and which of the registers that the pass follows are written.
    #[inline]
    fn note_operands(&mut self, data: &InstData, stretch: u32, offers: Chances) -> (Chances, Writes) {
        let mut chances = Chances::empty();
        let mut writes = Writes::default();
        for operand in data.operands() {
            let Operand::Reg(operand) = operand else { continue };
            match operand.reg {
                Reg::Virtual(reg) if operand.is_def() => {
                    let facts = &mut self.facts[reg];
                    facts.stretch = stretch;
                    facts.offers = offers;
                }
                Reg::Virtual(reg) => {
                    let facts = &mut self.facts[reg];
                    facts.use_count += 1;
                    chances |= facts.offers;
                }
                Reg::Physical(reg) if operand.is_def() => writes.add(reg),
                Reg::Physical(_) => {}
            }
        }
        (chances, writes)
    }
}

#[inline]
fn offers(data: &InstData) -> Chances {
    if is_move(data) || data.opcode == G::RegSequence {
        Chances::MOVE
    } else if sdwa::may_extract(data) {
        Chances::FIELD
    } else if data.mc() == Some(op::V_MOV_B32_dpp) {
        Chances::DPP
    } else {
        Chances::empty()
    }
}

#[inline]
fn has_own_folds(opcode: Opcode) -> bool {
    evaluate::may_evaluate(opcode)
        || products::is_product(opcode)
        || output::may_be_modifier(opcode)
        || opcode == op::V_MOV_B32_dpp
}
