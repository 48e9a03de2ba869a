//! How LLVM's scalar code moves to the VALU.
//!
//! LLVM selects code as if it were uniform, and leaves the rest to `si-fix-sgpr-copies`. So its phis and conditions
//! move too, and a condition that was in SCC becomes a lane mask. It also uses scalar instructions that comber never
//! selects.

use comber_amdgpu_mc::{Flags, Format, Opcode, OperandName, op};
use comber_mir::{Function, G, Inst, InstData, Operand, RegOperand, VReg};
use rustc_hash::FxHashMap;

use crate::info::instr::{NewInst, TargetInst};
use crate::info::operations::Sources;
use crate::info::registers::{Bank, CLASSES};
use crate::ssa::fix_sgpr_copies::{Fixer, Rules, VectorForm, is_rename, scc_readers};

#[derive(Clone, Copy)]
enum Form {
    /// It neither reads SCC nor leaves anything there that a lane mask could stand for.
    Plain(VectorForm),
    /// Its lane-mask result takes the place of SCC.
    Mask(VectorForm),
    /// Its lane-mask result and its third source take the places of the SCC that it writes and reads.
    Carry(Opcode),
    /// It converts the high half of its source.
    HighHalf,
    /// It is a transcendental function of a scalar, which has the modifiers of its vector form.
    Transcendental(Opcode),
    Select,
    Branch,
}

/// The vector forms of the scalar instructions that the table of operations lacks.
fn extra_form(opcode: Opcode) -> Option<VectorForm> {
    let vector = match opcode {
        op::S_NOT_B64 => return Some(VectorForm { opcode: op::V_NOT_B32_e64, sources: Sources::EachWord }),
        op::S_NOT_B32 => op::V_NOT_B32_e64,
        op::S_BFM_B32 => op::V_BFM_B32_e64,
        op::S_FLBIT_I32 => op::V_FFBH_I32_e64,
        op::S_CMP_EQ_I32 => op::V_CMP_EQ_I32_e64,
        op::S_CMP_LG_I32 => op::V_CMP_NE_I32_e64,
        op::S_CVT_PK_RTZ_F16_F32 => op::V_CVT_PKRTZ_F16_F32_e64,
        op::V_S_EXP_F16_e64 => op::V_EXP_F16_e64,
        op::V_S_EXP_F32_e64 => op::V_EXP_F32_e64,
        op::V_S_LOG_F16_e64 => op::V_LOG_F16_e64,
        op::V_S_LOG_F32_e64 => op::V_LOG_F32_e64,
        op::V_S_RCP_F16_e64 => op::V_RCP_F16_e64,
        op::V_S_RCP_F32_e64 => op::V_RCP_F32_e64,
        op::V_S_RSQ_F16_e64 => op::V_RSQ_F16_e64,
        op::V_S_RSQ_F32_e64 => op::V_RSQ_F32_e64,
        op::V_S_SQRT_F16_e64 => op::V_SQRT_F16_e64,
        op::V_S_SQRT_F32_e64 => op::V_SQRT_F32_e64,
        op::S_UADDO_PSEUDO => op::V_ADD_CO_U32_e64,
        op::S_USUBO_PSEUDO => op::V_SUB_CO_U32_e64,
        op::S_ADD_CO_PSEUDO => op::V_ADDC_U32_e64,
        op::S_SUB_CO_PSEUDO => op::V_SUBB_U32_e64,
        op::S_ADD_U64_PSEUDO => op::V_ADD_U64_PSEUDO,
        op::S_SUB_U64_PSEUDO => op::V_SUB_U64_PSEUDO,
        _ => return None,
    };
    Some(VectorForm { opcode: vector, sources: Sources::Same })
}

/// The vector form of one of the VALU's functions from an SGPR to an SGPR.
fn transcendental_form(opcode: Opcode) -> Option<Opcode> {
    Some(match opcode {
        op::V_S_EXP_F32_e64 => op::V_EXP_F32_e64,
        op::V_S_LOG_F32_e64 => op::V_LOG_F32_e64,
        op::V_S_RCP_F32_e64 => op::V_RCP_F32_e64,
        op::V_S_RSQ_F32_e64 => op::V_RSQ_F32_e64,
        op::V_S_SQRT_F32_e64 => op::V_SQRT_F32_e64,
        op::V_S_EXP_F16_e64 => op::V_EXP_F16_fake16_e64,
        op::V_S_LOG_F16_e64 => op::V_LOG_F16_fake16_e64,
        op::V_S_RCP_F16_e64 => op::V_RCP_F16_fake16_e64,
        op::V_S_RSQ_F16_e64 => op::V_RSQ_F16_fake16_e64,
        op::V_S_SQRT_F16_e64 => op::V_SQRT_F16_fake16_e64,
        _ => return None,
    })
}

impl Form {
    fn of(data: &InstData) -> Option<Form> {
        let opcode = data.mc()?;
        if let Some(vector) = transcendental_form(opcode) {
            return Some(Form::Transcendental(vector));
        }
        let vector = VectorForm::of(data).or_else(|| extra_form(opcode));
        Some(match opcode {
            op::S_CVT_HI_F32_F16 => Form::HighHalf,
            op::S_CSELECT_B32 | op::S_CSELECT_B64 => Form::Select,
            op::S_CBRANCH_SCC0 | op::S_CBRANCH_SCC1 => Form::Branch,
            op::S_ADDC_U32 | op::S_SUBB_U32 => Form::Carry(vector?.opcode),
            op::S_ADD_U32 | op::S_SUB_U32 => Form::Mask(vector?),
            _ if opcode.desc().format == Format::Sopc => Form::Mask(vector?),
            _ => Form::Plain(vector?),
        })
    }
}

fn gives_mask(data: &InstData) -> bool {
    matches!(Form::of(data), Some(Form::Mask(_) | Form::Carry(_)))
}

fn takes_mask(data: &InstData) -> bool {
    data.opcode == G::Copy || matches!(Form::of(data), Some(Form::Carry(_) | Form::Select | Form::Branch))
}

fn is_half(func: &Function, reg: RegOperand) -> bool {
    let class = reg.vreg().and_then(|reg| func.class(reg));
    reg.sub.units == 1 || class.is_some_and(|class| CLASSES[usize::from(class.0)].units == 1)
}

pub(super) struct LlvmRules;

impl Rules for LlvmRules {
    fn can_move(&self, func: &Function, inst: Inst) -> bool {
        let data = &func[inst];
        if is_rename(data) {
            return true;
        }
        let can_follow = |&reader: &Inst| gives_mask(data) && takes_mask(&func[reader]);
        Form::of(data).is_some() && scc_readers(func, inst).iter().all(can_follow)
    }

    /// There is no reading the first lane of half a register, or of a phi's operand.
    fn must_move(&self, func: &Function, crossing: Inst) -> bool {
        func[crossing].opcode != G::Copy || func[crossing].regs().any(|reg| is_half(func, reg))
    }

    fn needs_scalars(&self, _: &InstData) -> bool {
        false
    }

    /// Moving only the crossing would leave the same read of the first lane, and a copy besides.
    fn moves_despite_scalar_user(&self, count: usize) -> bool {
        count > 1
    }

    fn convert(&self, fixer: &mut Fixer, moved: &[Inst]) {
        fixer.move_results_to_vgprs(moved);
        let masks = Masks::new(fixer, moved);
        for &inst in moved {
            match Form::of(&fixer.func[inst]) {
                Some(form) => masks.convert(fixer, inst, form),
                None => fixer.legalize(inst),
            }
        }
    }
}

/// The lane masks that take the place of SCC.
#[derive(Default)]
struct Masks {
    written_by: FxHashMap<Inst, VReg>,
    read_by: FxHashMap<Inst, VReg>,
}

impl Masks {
    /// Makes a mask for each condition that moves. A copy of that condition becomes a copy of the mask.
    fn new(fixer: &mut Fixer, moved: &[Inst]) -> Masks {
        let mut masks = Masks::default();
        for &inst in moved {
            if !gives_mask(&fixer.func[inst]) {
                continue;
            }
            let mask = fixer.new_mask();
            masks.written_by.insert(inst, mask);
            for reader in scc_readers(fixer.func, inst) {
                masks.read_by.insert(reader, mask);
                if fixer.func[reader].opcode == G::Copy {
                    fixer.func[reader].args_mut()[0] = mask.into();
                }
            }
        }
        masks
    }

    /// The condition that an instruction reads, as a lane mask. If it is still in SCC, it is made one here.
    fn condition(&self, fixer: &mut Fixer, inst: Inst) -> Operand {
        if let Some(&mask) = self.read_by.get(&inst) {
            return mask.into();
        }
        let mask = fixer.new_mask();
        let select = fixer.gpu.mask_op(op::S_CSELECT_B32, op::S_CSELECT_B64);
        NewInst::of(select, &[mask.into(), Operand::Imm(-1), Operand::Imm(0)])
            .insert_before(fixer.gpu, fixer.func, inst);
        mask.into()
    }

    fn convert(&self, fixer: &mut Fixer, inst: Inst, form: Form) {
        let written = self.written_by.get(&inst).copied();
        let sources = fixer.sources(inst);
        match form {
            Form::Plain(vector) | Form::Mask(vector) => return fixer.convert(inst, vector, written),
            Form::Carry(opcode) => {
                let results: Vec<VReg> = fixer.func[inst].results().chain(written).collect();
                let carry = self.condition(fixer, inst);
                fixer.emit(inst, opcode, &results, &[sources[0], sources[1], carry]);
            }
            Form::HighHalf => {
                let result = fixer.func[inst].result();
                let shifted = fixer.func.new_vreg_in(fixer.gpu.class(Bank::Vgpr, 1));
                fixer.emit(inst, op::V_LSHRREV_B32_e64, &[shifted], &[Operand::Imm(16), sources[0]]);
                fixer.emit(inst, op::V_CVT_F32_F16_e64, &[result], &[shifted.into()]);
            }
            Form::Transcendental(opcode) => convert_with_modifiers(fixer, inst, opcode),
            Form::Select => {
                let mask = self.condition(fixer, inst);
                fixer.word_by_word(inst, op::V_CNDMASK_B32_e64, &[sources[1], sources[0]], Some(mask));
            }
            Form::Branch => self.branch_on_mask(fixer, inst, sources[0]),
        }
        fixer.func.erase(inst);
    }

    fn branch_on_mask(&self, fixer: &mut Fixer, inst: Inst, target: Operand) {
        let gpu = fixer.gpu;
        let mask = self.condition(fixer, inst);
        let and = gpu.mask_op(op::S_AND_B32, op::S_AND_B64);
        NewInst::of(and, &[gpu.vcc_mask().into(), gpu.exec_mask().into(), mask]).insert_before(gpu, fixer.func, inst);
        let is_taken_if_set = fixer.func[inst].mc() == Some(op::S_CBRANCH_SCC1);
        let branch = if is_taken_if_set { op::S_CBRANCH_VCCNZ } else { op::S_CBRANCH_VCCZ };
        NewInst::of(branch, &[target]).insert_before(gpu, fixer.func, inst);
    }
}

/// Emits the vector form of an instruction with one source, and gives it the same modifiers.
fn convert_with_modifiers(fixer: &mut Fixer, scalar: Inst, opcode: Opcode) {
    let result = fixer.func[scalar].result();
    let source = fixer.func[scalar].get(OperandName::Src0).expect("it has a source");
    fixer.emit(scalar, opcode, &[result], &[source]);
    // The result may have been widened after it.
    let func = &mut *fixer.func;
    let mut earlier = std::iter::successors(func.prev(scalar), |&inst| func.prev(inst));
    let vector = earlier.find(|&inst| func[inst].is(Flags::TRANS)).expect("it has just been emitted");
    for name in [OperandName::Src0Mods, OperandName::Clamp, OperandName::Omod] {
        let bits = func[vector].imm(name) | func[scalar].imm(name);
        func[vector].set(name, bits);
    }
}
