//! The vector form of each scalar instruction. A condition that was in SCC becomes a lane mask.

use comber_amdgpu_mc::OperandName::{Sdst, Src0, Src1, Src2, Vdst};
use comber_amdgpu_mc::{Opcode, op};
use comber_mir::{G, Inst, InstData, Operand, RegOperand, SubReg, VReg};

use super::legalize::Fixer;
use super::{is_rename, scc_readers};
use crate::info::instr::{NewInst, TargetInst};
use crate::info::registers::{Bank, VGPR_16};

#[derive(Clone, Copy)]
enum Form {
    /// The same operands in the same order.
    Same(Opcode),
    /// The first two change places.
    Reversed(Opcode),
    /// These constants follow the operand.
    WithConstants(Opcode, [i64; 2]),
    /// One instruction on each half of 64 bits.
    Halves(Opcode),
    /// Its lane-mask result takes the place of SCC.
    Mask(Opcode),
    /// As `Mask`, and its third source takes the place of the SCC that it reads.
    Carry(Opcode),
    /// Converts the high half.
    HighHalf,
    Select,
    Branch,
}

macro_rules! forms {
    ($opcode:expr; $($form:ident { $($scalar:ident => $vector:ident,)* })*; { $($other:tt)* }) => {
        match $opcode { $($(op::$scalar => Some(Form::$form(op::$vector)),)*)* $($other)* }
    };
}

#[rustfmt::skip]
fn form(opcode: Opcode) -> Option<Form> {
    forms! { opcode;
        Same {
            S_MOV_B32 => V_MOV_B32_e64, S_ADD_I32 => V_ADD_U32_e64, S_SUB_I32 => V_SUB_U32_e64,
            S_MUL_I32 => V_MUL_LO_U32_e64, S_MUL_HI_U32 => V_MUL_HI_U32_e64, S_MUL_HI_I32 => V_MUL_HI_I32_e64,
            S_AND_B32 => V_AND_B32_e64, S_OR_B32 => V_OR_B32_e64, S_XOR_B32 => V_XOR_B32_e64,
            S_XNOR_B32 => V_XNOR_B32_e64, S_NOT_B32 => V_NOT_B32_e64, S_MIN_I32 => V_MIN_I32_e64,
            S_MIN_U32 => V_MIN_U32_e64, S_MAX_I32 => V_MAX_I32_e64, S_MAX_U32 => V_MAX_U32_e64,
            S_BFM_B32 => V_BFM_B32_e64, S_BREV_B32 => V_BFREV_B32_e64, S_BCNT1_I32_B32 => V_BCNT_U32_B32_e64,
            S_FF1_I32_B32 => V_FFBL_B32_e64, S_FLBIT_I32_B32 => V_FFBH_U32_e64, S_FLBIT_I32 => V_FFBH_I32_e64,
            S_UADDO_PSEUDO => V_ADD_CO_U32_e64, S_USUBO_PSEUDO => V_SUB_CO_U32_e64, S_ADD_CO_PSEUDO => V_ADDC_U32_e64,
            S_SUB_CO_PSEUDO => V_SUBB_U32_e64, S_CVT_F32_I32 => V_CVT_F32_I32_e64, S_CVT_F32_U32 => V_CVT_F32_U32_e64,
            S_CVT_I32_F32 => V_CVT_I32_F32_e64, S_CVT_U32_F32 => V_CVT_U32_F32_e64,
            S_CVT_F16_F32 => V_CVT_F16_F32_e64, S_CVT_F32_F16 => V_CVT_F32_F16_e64,
            S_CVT_PK_RTZ_F16_F32 => V_CVT_PKRTZ_F16_F32_e64, S_FMAC_F32 => V_FMA_F32_e64,
            S_FMAC_F16 => V_FMA_F16_gfx9_e64, S_ADD_F16 => V_ADD_F16_e64, S_ADD_F32 => V_ADD_F32_e64,
            S_SUB_F16 => V_SUB_F16_e64, S_SUB_F32 => V_SUB_F32_e64, S_MUL_F16 => V_MUL_F16_e64,
            S_MUL_F32 => V_MUL_F32_e64, S_MIN_F16 => V_MIN_F16_e64, S_MIN_F32 => V_MIN_F32_e64,
            S_MAX_F16 => V_MAX_F16_e64, S_MAX_F32 => V_MAX_F32_e64, S_CEIL_F16 => V_CEIL_F16_e64,
            S_CEIL_F32 => V_CEIL_F32_e64, S_FLOOR_F16 => V_FLOOR_F16_e64, S_FLOOR_F32 => V_FLOOR_F32_e64,
            S_TRUNC_F16 => V_TRUNC_F16_e64, S_TRUNC_F32 => V_TRUNC_F32_e64, S_RNDNE_F16 => V_RNDNE_F16_e64,
            S_RNDNE_F32 => V_RNDNE_F32_e64, S_ADD_U64_PSEUDO => V_ADD_U64_PSEUDO,
            S_SUB_U64_PSEUDO => V_SUB_U64_PSEUDO,
        }
        Reversed {
            S_LSHL_B32 => V_LSHLREV_B32_e64, S_LSHR_B32 => V_LSHRREV_B32_e64, S_ASHR_I32 => V_ASHRREV_I32_e64,
            S_LSHL_B64 => V_LSHLREV_B64_e64, S_LSHR_B64 => V_LSHRREV_B64_e64, S_ASHR_I64 => V_ASHRREV_I64_e64,
        }
        Halves {
            S_MOV_B64 => V_MOV_B32_e64, S_AND_B64 => V_AND_B32_e64, S_OR_B64 => V_OR_B32_e64,
            S_XOR_B64 => V_XOR_B32_e64, S_XNOR_B64 => V_XNOR_B32_e64, S_NOT_B64 => V_NOT_B32_e64,
        }
        Mask {
            S_ADD_U32 => V_ADD_CO_U32_e64, S_SUB_U32 => V_SUB_CO_U32_e64, S_CMP_EQ_U64 => V_CMP_EQ_U64_e64,
            S_CMP_LG_U64 => V_CMP_NE_U64_e64, S_CMP_EQ_I32 => V_CMP_EQ_I32_e64, S_CMP_EQ_U32 => V_CMP_EQ_U32_e64,
            S_CMP_LG_I32 => V_CMP_NE_I32_e64, S_CMP_LG_U32 => V_CMP_NE_U32_e64, S_CMP_GT_I32 => V_CMP_GT_I32_e64,
            S_CMP_GT_U32 => V_CMP_GT_U32_e64, S_CMP_GE_I32 => V_CMP_GE_I32_e64, S_CMP_GE_U32 => V_CMP_GE_U32_e64,
            S_CMP_LT_I32 => V_CMP_LT_I32_e64, S_CMP_LT_U32 => V_CMP_LT_U32_e64, S_CMP_LE_I32 => V_CMP_LE_I32_e64,
            S_CMP_LE_U32 => V_CMP_LE_U32_e64, S_CMP_EQ_F16 => V_CMP_EQ_F16_e64, S_CMP_EQ_F32 => V_CMP_EQ_F32_e64,
            S_CMP_GT_F16 => V_CMP_GT_F16_e64, S_CMP_GT_F32 => V_CMP_GT_F32_e64, S_CMP_GE_F16 => V_CMP_GE_F16_e64,
            S_CMP_GE_F32 => V_CMP_GE_F32_e64, S_CMP_LT_F16 => V_CMP_LT_F16_e64, S_CMP_LT_F32 => V_CMP_LT_F32_e64,
            S_CMP_LE_F16 => V_CMP_LE_F16_e64, S_CMP_LE_F32 => V_CMP_LE_F32_e64, S_CMP_LG_F16 => V_CMP_LG_F16_e64,
            S_CMP_LG_F32 => V_CMP_LG_F32_e64, S_CMP_O_F16 => V_CMP_O_F16_e64, S_CMP_O_F32 => V_CMP_O_F32_e64,
            S_CMP_U_F16 => V_CMP_U_F16_e64, S_CMP_U_F32 => V_CMP_U_F32_e64, S_CMP_NLG_F16 => V_CMP_NLG_F16_e64,
            S_CMP_NLG_F32 => V_CMP_NLG_F32_e64, S_CMP_NLE_F16 => V_CMP_NLE_F16_e64,
            S_CMP_NLE_F32 => V_CMP_NLE_F32_e64, S_CMP_NLT_F16 => V_CMP_NLT_F16_e64,
            S_CMP_NLT_F32 => V_CMP_NLT_F32_e64, S_CMP_NGE_F16 => V_CMP_NGE_F16_e64,
            S_CMP_NGE_F32 => V_CMP_NGE_F32_e64, S_CMP_NGT_F16 => V_CMP_NGT_F16_e64,
            S_CMP_NGT_F32 => V_CMP_NGT_F32_e64, S_CMP_NEQ_F16 => V_CMP_NEQ_F16_e64,
            S_CMP_NEQ_F32 => V_CMP_NEQ_F32_e64,
        }
        Carry {
            S_ADDC_U32 => V_ADDC_U32_e64, S_SUBB_U32 => V_SUBB_U32_e64,
        }
        ; {
            op::S_SEXT_I32_I8 => Some(Form::WithConstants(op::V_BFE_I32_e64, [0, 8])),
            op::S_SEXT_I32_I16 => Some(Form::WithConstants(op::V_BFE_I32_e64, [0, 16])),
            op::S_CVT_HI_F32_F16 => Some(Form::HighHalf),
            op::S_CSELECT_B32 | op::S_CSELECT_B64 => Some(Form::Select),
            op::S_CBRANCH_SCC0 | op::S_CBRANCH_SCC1 => Some(Form::Branch),
            _ => None,
        }
    }
}

pub(super) fn has_vector_form(data: &InstData) -> bool {
    data.mc().and_then(form).is_some()
}

pub(super) fn gives_mask(data: &InstData) -> bool {
    matches!(data.mc().and_then(form), Some(Form::Mask(_) | Form::Carry(_)))
}

pub(super) fn takes_mask(data: &InstData) -> bool {
    data.opcode == G::Copy || matches!(data.mc().and_then(form), Some(Form::Carry(_) | Form::Select | Form::Branch))
}

impl Fixer<'_, '_> {
    pub(super) fn convert_all(&mut self, moved: &[Inst]) {
        // Every class and every mask is settled before any instruction looks at its operands.
        for &inst in moved {
            if let Some(result) = self.func[inst].defs().first().and_then(|def| def.vreg()) {
                let units = self.units(result.into());
                self.was_scalar.insert(result);
                self.func.set_class(result, if units == 1 { VGPR_16 } else { self.gpu.class(Bank::Vgpr, units / 2) });
            }
            if gives_mask(&self.func[inst]) {
                let mask = self.new_mask();
                self.masks_written.insert(inst, mask);
                self.masks_read.extend(scc_readers(self.func, inst).into_iter().map(|reader| (reader, mask)));
            }
        }
        for &inst in moved {
            for reader in scc_readers(self.func, inst)
                .into_iter()
                .filter(|&reader| self.func[reader].opcode == G::Copy)
                .collect::<Vec<_>>()
            {
                self.func[reader].args_mut()[0] = self.masks_read[&reader].into();
            }
        }
        for &inst in moved {
            match self.func[inst].mc().and_then(form).filter(|_| !is_rename(&self.func[inst])) {
                Some(form) => self.convert(inst, form),
                None => self.legalize(inst),
            }
        }
    }

    /// The condition that an instruction reads, as a lane mask.
    fn condition(&mut self, inst: Inst) -> Operand {
        let known = self.masks_read.get(&inst).copied();
        known
            .unwrap_or_else(|| {
                let (mask, select) = (self.new_mask(), self.gpu.mask_op(op::S_CSELECT_B32, op::S_CSELECT_B64));
                NewInst::of(select, &[mask.into(), Operand::Imm(-1), Operand::Imm(0)])
                    .insert_before(self.gpu, self.func, inst);
                mask
            })
            .into()
    }

    fn convert(&mut self, inst: Inst, form: Form) {
        let data = &self.func[inst];
        let explicit = data.mc().map_or(0, |opcode| opcode.desc().operands().len());
        let mut sources: Vec<Operand> = data.operands()[data.defs().len()..explicit].to_vec();
        let mut results: Vec<VReg> = data.results().collect();
        results.extend(self.masks_written.get(&inst));
        match form {
            Form::Same(opcode) | Form::Mask(opcode) => self.emit(inst, opcode, &results, &sources),
            Form::Reversed(opcode) => self.emit(inst, opcode, &results, &[sources[1], sources[0]]),
            Form::WithConstants(opcode, constants) => {
                self.emit(inst, opcode, &results, &[sources[0], constants[0].into(), constants[1].into()])
            }
            Form::Carry(opcode) => {
                sources.push(self.condition(inst));
                self.emit(inst, opcode, &results, &sources);
            }
            Form::HighHalf => {
                let shifted = self.func.new_vreg_in(self.gpu.class(Bank::Vgpr, 1));
                self.emit(inst, op::V_LSHRREV_B32_e64, &[shifted], &[Operand::Imm(16), sources[0]]);
                self.emit(inst, op::V_CVT_F32_F16_e64, &results, &[shifted.into()]);
            }
            Form::Halves(opcode) => self.word_by_word(inst, opcode, results[0], &sources, None),
            Form::Select => self.select(inst, results[0], sources[0], sources[1]),
            Form::Branch => {
                let (vcc, mask) = (self.gpu.vcc_mask().into(), self.condition(inst));
                let and = self.gpu.mask_op(op::S_AND_B32, op::S_AND_B64);
                NewInst::of(and, &[vcc, self.gpu.exec_mask().into(), mask]).insert_before(self.gpu, self.func, inst);
                let branch = if self.func[inst].mc() == Some(op::S_CBRANCH_SCC1) {
                    op::S_CBRANCH_VCCNZ
                } else {
                    op::S_CBRANCH_VCCZ
                };
                NewInst::of(branch, &sources).insert_before(self.gpu, self.func, inst);
            }
        }
        self.func.erase(inst);
    }

    fn select(&mut self, inst: Inst, result: VReg, if_true: Operand, if_false: Operand) {
        let mask = self.condition(inst);
        self.word_by_word(inst, op::V_CNDMASK_B32_e64, result, &[if_false, if_true], Some(mask));
    }

    fn word_by_word(&mut self, inst: Inst, opcode: Opcode, result: VReg, sources: &[Operand], mask: Option<Operand>) {
        if self.units(result.into()) == 2 {
            return self.emit(inst, opcode, &[result], &[sources, mask.as_slice()].concat());
        }
        let mut operands = vec![Operand::def(result)];
        for word in 0..2 {
            let half = |source: &Operand| match *source {
                Operand::Imm(value) => Operand::Imm(((value >> (32 * word)) as i32).into()),
                source => source
                    .reg()
                    .map_or(source, |reg| RegOperand::new(reg.reg).part(reg.sub).part(SubReg::words(word, 1)).into()),
            };
            let part = self.func.new_vreg_in(self.gpu.class(Bank::Vgpr, 1));
            self.emit(inst, opcode, &[part], &sources.iter().map(half).chain(mask).collect::<Vec<_>>());
            operands.extend([part.into(), Operand::from(SubReg::words(word, 1))]);
        }
        self.insert_before(inst, G::RegSequence, &operands);
    }

    /// Emits a legal VALU instruction before `model`, with its flags.
    fn emit(&mut self, model: Inst, opcode: Opcode, results: &[VReg], sources: &[Operand]) {
        let mut new = NewInst::new(opcode.for_subtarget(self.gpu).unwrap_or(opcode));
        let desc = new.desc();
        let half = desc.operand(Vdst).filter(|info| info.bits == 16).map(|_| self.func.new_vreg_in(VGPR_16));
        let mut given = results.iter().copied();
        for name in [Vdst, Sdst].into_iter().filter(|&name| desc.index_of(name).is_some()) {
            let result = given.next().unwrap_or_else(|| self.new_mask());
            new.set(name, half.filter(|_| name == Vdst).unwrap_or(result));
        }
        [Src0, Src1, Src2].into_iter().zip(sources).for_each(|(name, &source)| _ = new.set(name, source));
        let inst = new.insert_before(self.gpu, self.func, model);
        self.func[inst].flags = self.func[model].flags;
        self.legalize(inst);
        half.inspect(|&half| self.widen(model, results[0], RegOperand::new(half)));
    }
}
