//! `si-fold-operands`: puts constants and the sources of copies into the instructions that use them.
//!
//! A fold is made only if the operand rules allow it, so within the limits on the constant bus and on literals. Where
//! it does not fit, the instruction is commuted, or an accumulating one gives up its tied operand. An instruction that
//! is left with constants only is evaluated, and the moves that nothing uses any more are removed.
//!
//! Needs selected SSA form and keeps it. One walk in layout order counts the uses and notes the few instructions that
//! something may fold into, and only those are then visited.

mod dpp;
mod evaluate;
mod moves;
mod operands;
mod output;
mod products;
mod repeats;
mod sdwa;
mod survey;

use comber_mir::{Function, G, Inst, InstData, List, Map, Operand, Reg, Result, Scratch, TableIn, VReg};
use smallvec::SmallVec;

use self::moves::is_move;
use self::survey::{Chances, Facts, Site, Survey};
use crate::context::Context;
use crate::info::gpu::Gpu;
use crate::info::instr::{NewInst, TargetInst, bank_of, mir_opcode};
use crate::info::kernel::FloatMode;
use crate::info::registers::{Bank, units_of_class};

#[derive(Clone, Copy)]
pub(crate) struct Settings {
    /// Also fold DPP moves and extractions of fields into their users, share products, and drop repeated comparisons.
    pub combines_instructions: bool,
    /// Leave a literal in its register if it has several users, since it is cheaper there.
    pub keeps_shared_literals: bool,
    /// Every definition comes before its uses in the layout, except those of phis.
    pub defines_before_use: bool,
}

pub(crate) struct Outcome {
    /// Some register is now read later than it was, so kill flags may be wrong.
    pub has_longer_lives: bool,
}

struct Folder<'f, 'a> {
    func: &'f mut Function<'a>,
    gpu: &'f Gpu,
    mode: FloatMode,
    settings: Settings,
    facts: TableIn<'f, VReg, Facts>,
    /// The number of the current stretch of code in which EXEC does not change.
    stretch: u32,
    /// The registers that have lost a user.
    weakened: List<'f, VReg>,
    /// The first multiplication of two factors in a stretch.
    products: Map<'f, (u32, [Operand; 2]), Inst>,
    /// The SGPR that has a constant for the SDWA instructions of a stretch.
    scalar_constants: Map<'f, (u32, i64), VReg>,
    has_longer_lives: bool,
    /// The survey may have missed chances, since it did not know of all moves.
    has_unseen_moves: bool,
}

pub(crate) fn fold_operands(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    let settings = Settings { combines_instructions: true, keeps_shared_literals: true, defines_before_use: true };
    fold_with(func, cx, settings, scratch);
    Ok(())
}

pub(crate) fn fold_with(func: &mut Function, cx: &Context, settings: Settings, scratch: &Scratch) -> Outcome {
    let Survey { facts, sites } = Survey::of(func, &cx.gpu, settings, scratch);
    let mut folder = Folder {
        gpu: &cx.gpu,
        mode: cx.kernel.mode,
        settings,
        facts,
        stretch: 0,
        weakened: scratch.list_for(func.inst_count()),
        products: scratch.map(0),
        scalar_constants: scratch.map(0),
        has_longer_lives: false,
        has_unseen_moves: !settings.defines_before_use,
        func,
    };
    for site in &sites {
        if !site.chances.is_empty() || folder.has_unseen_moves {
            folder.visit(site);
        }
    }
    folder.remove_dead_moves();
    Outcome { has_longer_lives: folder.has_longer_lives }
}

impl Folder<'_, '_> {
    fn visit(&mut self, &Site { inst, stretch, mut chances }: &Site) {
        self.stretch = stretch;
        if self.has_unseen_moves && self.func[inst].uses().any(|used| self.facts[used].offers.contains(Chances::MOVE)) {
            chances |= Chances::MOVE;
        }
        if chances.is_empty() {
            return;
        }
        if chances.contains(Chances::REPEAT) {
            self.erase(inst);
        } else if self.func[inst].opcode == G::Copy {
            self.fold_into_copy(inst);
        } else {
            self.fold_into_instruction(inst, chances);
        }
    }

    fn fold_into_instruction(&mut self, inst: Inst, mut chances: Chances) {
        if chances.contains(Chances::OWN) && self.evaluate(inst) {
            chances |= Chances::MOVE;
        }
        if chances.contains(Chances::MOVE) {
            self.fold_sources(inst);
            // A new source may offer what the old one did not.
            for used in self.func[inst].uses() {
                chances |= self.facts[used].offers;
            }
        }
        if self.settings.combines_instructions {
            self.combine(inst, chances);
        }
        if chances.contains(Chances::OWN) {
            self.fold_output_modifier(inst);
        }
    }

    fn combine(&mut self, inst: Inst, chances: Chances) {
        if chances.contains(Chances::OWN) {
            self.drop_old_value(inst);
        }
        if chances.contains(Chances::DPP) {
            self.fold_dpp_move(inst);
        }
        if chances.contains(Chances::FIELD) {
            self.fold_fields(inst);
        }
        if let Some(part) = self.part_of_product(&self.func[inst]) {
            self.share_product(inst, part);
        }
    }

    /// Notes that a move now defines a register that has users to come.
    fn note_move(&mut self, result: Operand) {
        if let Some(reg) = result.vreg() {
            self.facts[reg].offers |= Chances::MOVE;
            self.has_unseen_moves = true;
        }
    }

    /// The width of a register operand; zero for anything else.
    fn units(&self, operand: Operand) -> u8 {
        let Some(operand) = operand.reg() else { return 0 };
        match operand.reg {
            _ if !operand.sub.is_whole() => operand.sub.units,
            Reg::Virtual(reg) => self.func.class(reg).map_or(0, units_of_class),
            Reg::Physical(reg) => reg.units as u8,
        }
    }

    fn bank(&self, operand: Operand) -> Option<Bank> {
        bank_of(self.func, operand.reg()?)
    }

    fn is_vgpr(&self, operand: Operand) -> bool {
        self.bank(operand) == Some(Bank::Vgpr)
    }

    /// Whether a register was defined with the lanes that are active now.
    fn is_from_this_stretch(&self, reg: VReg) -> bool {
        self.facts[reg].stretch == self.stretch
    }

    fn add_use(&mut self, operand: Operand) {
        if let Some(reg) = operand.vreg() {
            self.facts[reg].use_count += 1;
            self.has_longer_lives = true;
        }
    }

    fn drop_use(&mut self, operand: Operand) {
        if let Some(reg) = operand.vreg() {
            self.facts[reg].use_count -= 1;
            self.weakened.push(reg);
        }
    }

    /// Accounts for an operand's change.
    fn swap_use(&mut self, old: Operand, new: Operand) {
        self.add_use(new);
        self.drop_use(old);
    }

    fn drop_all_uses(&mut self, inst: Inst) {
        for used in self.func[inst].uses() {
            self.facts[used].use_count -= 1;
            self.weakened.push(used);
        }
    }

    /// Rewrites an instruction, but keeps its implicit operands and their flags.
    fn replace(&mut self, inst: Inst, new: &NewInst) {
        let listed = self.func[inst].mc().map_or(0, |opcode| opcode.desc().operands().len());
        let mut operands = SmallVec::<[Operand; 16]>::from_slice(new.operands());
        operands.extend_from_slice(&self.func[inst].operands()[listed..]);
        self.func.rewrite(inst, mir_opcode(new.opcode), &operands);
    }

    fn erase(&mut self, inst: Inst) {
        self.drop_all_uses(inst);
        self.func.erase(inst);
    }

    /// Whether an instruction is of a kind that this pass makes dead.
    fn is_removable(&self, data: &InstData) -> bool {
        let folds_fields = self.settings.combines_instructions && self.gpu.features().sdwa;
        is_move(data) || data.opcode == G::RegSequence || (folds_fields && sdwa::may_extract(data))
    }

    fn remove_dead_moves(&mut self) {
        while let Some(reg) = self.weakened.pop() {
            if self.facts[reg].use_count == 0
                && let Some(def) = self.func.def_inst(reg)
                && self.is_removable(&self.func[def])
            {
                self.erase(def);
            }
        }
    }
}
