//! Computes the low and the high word of a product in one instruction, which takes as long as either alone.

use comber_amdgpu_mc::OperandName::{Clamp, Src0, Src1, Src2};
use comber_amdgpu_mc::op;
use comber_mir::{Builder, G, Inst, Operand, RegOperand, SubReg, VReg};

use super::Folder;
use crate::info::instr::{NewInst, TargetInst};
use crate::info::operands::check_sources;
use crate::info::registers::Bank;

impl Folder<'_, '_> {
    /// Makes a multiplication a copy of a word that an earlier one can compute too.
    pub(super) fn share_product(&mut self, inst: Inst) {
        let (data, whole) = (&self.func[inst], self.gpu.long_multiply_add(false));
        let word = match data.mc() {
            Some(op::V_MUL_LO_U32_e64) => Some(0),
            Some(op::V_MUL_HI_U32_e64) => Some(1),
            Some(opcode) if opcode == whole && data.get(Src2) == Some(Operand::Imm(0)) && data.imm(Clamp) == 0 => None,
            _ => return,
        };
        let factor = |name| data.get(name).filter(|factor| factor.phys().is_none());
        let Some((left, right)) = factor(Src0).zip(factor(Src1)).filter(|_| !self.func.is_foreign()) else {
            return;
        };
        let earlier = *self.products.entry((self.stretch, [left, right])).or_insert(inst);
        let Some(word) = word.filter(|_| self.func.contains(earlier) && self.func[earlier].opcode != data.opcode)
        else {
            return;
        };
        let product = match self.func[earlier].mc() {
            Some(opcode) if opcode == whole => self.func[earlier].result(),
            _ if let Some(widened) = self.widen(earlier, [left, right]) => {
                self.products.insert((self.stretch, [left, right]), widened);
                self.func[widened].result()
            }
            _ => return,
        };
        self.take_word(inst, product, word);
    }

    /// Replaces a multiplication that gives one word by one that gives both.
    fn widen(&mut self, inst: Inst, [left, right]: [Operand; 2]) -> Option<Inst> {
        let classes = [self.gpu.class(Bank::Vgpr, 2), self.gpu.class(Bank::Sgpr, self.gpu.mask_words())];
        let [product, carry] = classes.map(|class| self.func.new_vreg_in(class));
        let operands = [product.into(), carry.into(), left, right, Operand::Imm(0)];
        let mut new = NewInst::of(self.gpu.long_multiply_add(false), &operands);
        check_sources(self.gpu, self.func, new.opcode, new.operands()).ok()?;
        let Builder { at, loc, .. } = Builder::before(self.func, inst);
        let widened = new.insert(self.gpu, self.func, at, loc);
        self.func[widened].uses().for_each(|reg| self.use_counts[reg] += 1);
        self.stretches[product] = self.stretch;
        self.take_word(inst, product, u32::from(self.func[inst].mc() == Some(op::V_MUL_HI_U32_e64)));
        Some(widened)
    }

    fn take_word(&mut self, inst: Inst, product: VReg, word: u32) {
        self.func[inst].uses().for_each(|reg| self.use_counts[reg] -= 1);
        self.use_counts[product] += 1;
        let operands = [self.func[inst].defs()[0], RegOperand::new(product).part(SubReg::words(word, 1)).into()];
        self.func.rewrite(inst, G::Copy, &operands);
    }
}
