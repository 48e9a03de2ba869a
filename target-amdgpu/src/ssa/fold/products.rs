//! Computes the low and the high word of a product in one instruction, which takes as long as either alone.

use comber_amdgpu_mc::OperandName::{Clamp, Src0, Src1, Src2};
use comber_amdgpu_mc::{Opcode, op};
use comber_mir::{G, Inst, InstData, Operand, RegOperand, SubReg, VReg};

use super::Folder;
use crate::info::instr::{NewInst, TargetInst};
use crate::info::registers::Bank;

/// What a multiplication gives of the product of two unsigned words.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Word(u32),
    Whole,
}

#[inline]
pub(super) fn is_product(opcode: Opcode) -> bool {
    matches!(opcode, op::V_MUL_LO_U32_e64 | op::V_MUL_HI_U32_e64 | op::V_MAD_U64_U32_e64 | op::V_MAD_U64_U32_gfx11_e64)
}

impl Folder<'_, '_> {
    #[inline]
    pub(super) fn part_of_product(&self, data: &InstData) -> Option<Part> {
        match data.mc()? {
            op::V_MUL_LO_U32_e64 => Some(Part::Word(0)),
            op::V_MUL_HI_U32_e64 => Some(Part::Word(1)),
            opcode if is_product(opcode) => {
                let adds_nothing = data.get(Src2) == Some(Operand::Imm(0)) && data.imm(Clamp) == 0;
                if adds_nothing { Some(Part::Whole) } else { None }
            }
            _ => None,
        }
    }

    /// Makes a multiplication a copy of a word that an earlier one can compute too.
    pub(super) fn share_product(&mut self, inst: Inst, part: Part) -> Option<()> {
        let data = &self.func[inst];
        let factors = [data.get(Src0)?, data.get(Src1)?];
        if factors.iter().any(|factor| factor.phys().is_some()) {
            return None;
        }
        let key = (self.stretch, factors);
        let mut earlier = *self.products.entry(key).or_insert(inst);
        let Part::Word(word) = part else { return None };
        if !self.func.contains(earlier) {
            return None;
        }
        match self.part_of_product(&self.func[earlier])? {
            Part::Whole => {}
            Part::Word(earlier_word) if earlier_word == word => return None,
            Part::Word(earlier_word) => {
                earlier = self.widen(earlier, earlier_word, factors)?;
                self.products.insert(key, earlier);
            }
        }
        self.take_word(inst, self.func[earlier].result(), word);
        Some(())
    }

    /// Replaces a multiplication that gives one word by one that gives both.
    fn widen(&mut self, inst: Inst, word: u32, [left, right]: [Operand; 2]) -> Option<Inst> {
        let product = self.func.new_vreg_in(self.gpu.class(Bank::Vgpr, 2));
        let carry = self.func.new_vreg_in(self.gpu.class(Bank::Sgpr, self.gpu.mask_words()));
        let operands = [product.into(), carry.into(), left, right, Operand::Imm(0)];
        let mut new = NewInst::of(self.gpu.long_multiply_add(false), &operands);
        if !self.is_legal(&new) {
            return None;
        }
        let widened = new.insert_before(self.gpu, self.func, inst);
        self.add_use(left);
        self.add_use(right);
        self.facts[product].stretch = self.stretch;
        self.take_word(inst, product, word);
        Some(widened)
    }

    fn take_word(&mut self, inst: Inst, product: VReg, word: u32) {
        self.drop_all_uses(inst);
        self.add_use(product.into());
        let operands = [self.func[inst].defs()[0], RegOperand::new(product).part(SubReg::words(word, 1)).into()];
        self.note_move(operands[0]);
        self.func.rewrite(inst, G::Copy, &operands);
    }
}
