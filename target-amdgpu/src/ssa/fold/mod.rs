//! `si-fold-operands`: puts constants and the sources of copies into the instructions that use them.
//!
//! A fold is made only if the operand rules allow it, so within the limits on the constant bus and on literals. Where
//! it does not fit, the instruction is commuted, or an accumulating one gives up its tied operand. An instruction that
//! is left with constants only is evaluated, and the moves that nothing uses any more are removed.
//!
//! Needs selected SSA form and keeps it. One walk in layout order.

mod dpp;
mod evaluate;
mod moves;
mod operands;
mod output;
mod products;
mod repeats;
mod sdwa;

use comber_amdgpu_mc::{Flags, op};
use comber_mir::analysis::use_counts;
use comber_mir::{Block, Function, G, Inst, InstData, Operand, Result, Scratch, Table, VReg};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::moves::is_move;
use self::repeats::HeldValues;
use crate::context::Context;
use crate::info::gpu::Gpu;
use crate::info::instr::{NewInst, TargetInst, bank_of, mir_opcode};
use crate::info::kernel::FloatMode;
use crate::info::registers::{Bank, EXEC};

#[derive(Clone, Copy)]
pub(crate) struct Settings {
    /// Also fold DPP moves and extractions of fields into their users, share products, and drop repeated comparisons.
    pub combines_instructions: bool,
    /// Leave a literal in its register if it has several users, since it is cheaper there.
    pub keeps_shared_literals: bool,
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
    use_counts: Table<VReg, u32>,
    /// The number of the current stretch of code in which EXEC does not change.
    stretch: u32,
    /// The stretch that defines each register.
    stretches: Table<VReg, u32>,
    /// The registers that have lost a user.
    weakened: Vec<VReg>,
    /// The first multiplication of two factors in a stretch.
    products: FxHashMap<(u32, [Operand; 2]), Inst>,
    /// The SGPR that has a constant for the SDWA instructions of a stretch.
    scalar_constants: FxHashMap<(u32, i64), VReg>,
    has_longer_lives: bool,
    /// Until a DPP move has been seen, no instruction needs to look for one.
    has_dpp_move: bool,
}

pub(crate) fn fold_operands(func: &mut Function, cx: &mut Context, _: &mut Scratch) -> Result<()> {
    fold_with(func, cx, Settings { combines_instructions: true, keeps_shared_literals: true });
    Ok(())
}

pub(crate) fn fold_with(func: &mut Function, cx: &Context, settings: Settings) -> Outcome {
    let mut folder = Folder {
        gpu: &cx.gpu,
        mode: cx.kernel.mode,
        settings,
        use_counts: use_counts(func),
        stretch: 0,
        stretches: func.vreg_table(0),
        weakened: Vec::new(),
        products: FxHashMap::default(),
        scalar_constants: FxHashMap::default(),
        has_longer_lives: false,
        has_dpp_move: false,
        func,
    };
    for block in folder.func.layout().to_vec() {
        folder.fold_block(block);
    }
    folder.remove_dead_moves();
    Outcome { has_longer_lives: folder.has_longer_lives }
}

impl Folder<'_, '_> {
    fn fold_block(&mut self, block: Block) {
        self.stretch += 1;
        let mut held = HeldValues::default();
        let mut cursor = self.func.cursor(block);
        while let Some(inst) = cursor.next(self.func) {
            let data = &self.func[inst];
            if held.repeats_m0(data) || (self.settings.combines_instructions && held.repeats_comparison(data)) {
                self.erase(inst);
            } else {
                self.visit(inst);
            }
        }
    }

    fn visit(&mut self, inst: Inst) {
        if self.func[inst].opcode == G::Copy {
            self.fold_into_copy(inst);
        } else if self.func[inst].is(Flags::VALU | Flags::SALU | Flags::SCRATCH | Flags::BUFFER) {
            self.evaluate(inst);
            self.fold_sources(inst);
            if self.settings.combines_instructions {
                self.combine(inst);
            }
            if self.fold_output_modifier(inst) {
                return;
            }
        }
        let data = &self.func[inst];
        for result in data.results() {
            self.stretches[result] = self.stretch;
        }
        if data.regs().any(|reg| reg.is_def() && reg.phys().is_some_and(|reg| reg.overlaps(EXEC))) {
            self.stretch += 1;
        }
    }

    fn combine(&mut self, inst: Inst) {
        self.drop_old_value(inst);
        if self.has_dpp_move {
            self.fold_dpp_move(inst);
        }
        if self.gpu.features().sdwa {
            self.fold_fields(inst);
        }
        self.has_dpp_move |= self.func[inst].mc() == Some(op::V_MOV_B32_dpp);
        self.share_product(inst);
    }

    fn units(&self, operand: Operand) -> u8 {
        self.gpu.machine().operand_units(self.func, operand)
    }

    fn bank(&self, operand: Operand) -> Option<Bank> {
        bank_of(self.func, operand.reg()?)
    }

    fn is_vgpr(&self, operand: Operand) -> bool {
        self.bank(operand) == Some(Bank::Vgpr)
    }

    /// Whether a register was defined with the lanes that are active now.
    fn is_from_this_stretch(&self, reg: VReg) -> bool {
        self.stretches[reg] == self.stretch
    }

    fn add_use(&mut self, operand: Operand) {
        if let Some(reg) = operand.vreg() {
            self.use_counts[reg] += 1;
            self.has_longer_lives = true;
        }
    }

    fn drop_use(&mut self, operand: Operand) {
        if let Some(reg) = operand.vreg() {
            self.use_counts[reg] -= 1;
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
            self.use_counts[used] -= 1;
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
            if self.use_counts[reg] == 0
                && let Some(def) = self.func.def_inst(reg)
                && self.is_removable(&self.func[def])
            {
                self.erase(def);
            }
        }
    }
}
