//! Replaces scalar instructions by vector ones, as the table of operations pairs them.

use comber_amdgpu_mc::OperandName::{Clamp, Omod, Sdst, Src0, Src0Mods, Src1, Src2, Vdst};
use comber_amdgpu_mc::{Opcode, OperandName};
use comber_mir::{G, Inst, InstData, Operand, RegOperand, SubReg, VReg};

use super::legalize::Fixer;
use crate::info::instr::{NewInst, TargetInst};
use crate::info::operations::{Operation, Sources};
use crate::info::registers::{Bank, VGPR_16};

/// The modifiers that an instruction on SGPRs can have.
const MODIFIERS: [OperandName; 3] = [Src0Mods, Clamp, Omod];

/// The vector instruction that does what a scalar one does.
#[derive(Clone, Copy)]
pub(crate) struct VectorForm {
    pub opcode: Opcode,
    pub sources: Sources,
}

impl VectorForm {
    pub fn of(data: &InstData) -> Option<VectorForm> {
        let operation = Operation::with_scalar(data.mc()?)?;
        Some(VectorForm { opcode: operation.vector, sources: operation.sources })
    }
}

/// One word of a 64-bit operand.
fn word_of(operand: Operand, word: u32) -> Operand {
    match operand {
        Operand::Imm(value) => Operand::Imm(((value >> (32 * word)) as i32).into()),
        Operand::Reg(reg) => RegOperand::new(reg.reg).part(reg.sub).part(SubReg::words(word, 1)).into(),
        _ => operand,
    }
}

impl Fixer<'_, '_> {
    /// Every class must be settled before any instruction looks at its operands.
    pub fn move_results_to_vgprs(&mut self, moved: &[Inst]) {
        for &inst in moved {
            let Some(result) = self.func[inst].results().next() else { continue };
            let units = self.units(result.into());
            let class = if units == 1 { VGPR_16 } else { self.gpu.class(Bank::Vgpr, units / 2) };
            self.was_scalar.insert(result);
            self.func.set_class(result, class);
        }
    }

    /// The explicit operands that a target instruction reads, without its modifiers.
    pub fn sources(&self, inst: Inst) -> Vec<Operand> {
        let data = &self.func[inst];
        let infos = data.mc().expect("it is a target instruction").desc().operands();
        let sources =
            infos.iter().zip(data.operands()).filter(|(info, _)| !info.is_def() && !MODIFIERS.contains(&info.name));
        sources.map(|(_, &operand)| operand).collect()
    }

    /// Replaces a scalar instruction. The lane mask `condition` gets what it left in SCC.
    pub fn convert(&mut self, inst: Inst, form: VectorForm, condition: Option<VReg>) {
        let mut sources = self.sources(inst);
        let results: Vec<VReg> = self.func[inst].results().chain(condition).collect();
        match form.sources {
            Sources::Same | Sources::EachWord => {}
            Sources::Reversed => sources.reverse(),
            Sources::LowField(width) => sources.extend([Operand::Imm(0), Operand::Imm(width.into())]),
            Sources::Twice | Sources::SecondNegated | Sources::Clamped => unreachable!("no such row is scalar"),
        }
        if form.sources == Sources::EachWord {
            self.word_by_word(inst, form.opcode, &sources, None);
        } else {
            self.emit(inst, form.opcode, &results, &sources);
        }
        self.func.erase(inst);
    }

    /// Defines the result of `model` by one instruction for each of its words. `mask` is a last source of each.
    pub fn word_by_word(&mut self, model: Inst, opcode: Opcode, sources: &[Operand], mask: Option<Operand>) {
        let result = self.func[model].result();
        if self.units(result.into()) == 2 {
            return self.emit(model, opcode, &[result], &[sources, mask.as_slice()].concat());
        }
        let mut operands = vec![Operand::def(result)];
        for word in 0..2 {
            let part = self.func.new_vreg_in(self.gpu.class(Bank::Vgpr, 1));
            let words: Vec<Operand> = sources.iter().map(|&source| word_of(source, word)).chain(mask).collect();
            self.emit(model, opcode, &[part], &words);
            operands.extend([part.into(), Operand::from(SubReg::words(word, 1))]);
        }
        self.insert_before(model, G::RegSequence, &operands);
    }

    /// Emits a legal VALU instruction before `model`, with its flags and modifiers. A lane mask that `results` lacks goes unused.
    pub fn emit(&mut self, model: Inst, opcode: Opcode, results: &[VReg], sources: &[Operand]) {
        let mut new = NewInst::new(self.gpu.form_of(opcode).unwrap_or(opcode));
        let mut given = results.iter().copied();
        let mut half = None;
        if let Some(info) = new.desc().operand(Vdst) {
            let whole = given.next().expect("the scalar instruction has a result");
            if info.bits == 16 {
                half = Some(self.func.new_vreg_in(VGPR_16));
            }
            new.set(Vdst, half.unwrap_or(whole));
        }
        if new.has(Sdst) {
            let mask = given.next().unwrap_or_else(|| self.new_mask());
            new.set(Sdst, mask);
        }
        for (name, &source) in [Src0, Src1, Src2].into_iter().zip(sources) {
            new.set(name, source);
        }
        for name in MODIFIERS {
            if let Some(bits) = self.func[model].get(name) {
                new.set_if_present(name, bits);
            }
        }
        let inst = new.insert_before(self.gpu, self.func, model);
        self.func[inst].flags = self.func[model].flags;
        self.legalize(inst);
        if let Some(half) = half {
            self.widen(model, results[0], RegOperand::new(half));
        }
    }
}
