//! Operations on pairs. Each source takes its two elements from either half of one register.

use comber_amdgpu_mc::imm::mods;
use comber_amdgpu_mc::{Erratum, ValueType, is_inline_constant};
use comber_mir::{G, Type, VReg};

use super::draft::{Source, SourceList};
use super::{Node, Selector, Value};
use crate::info::operations::Operation;
use crate::info::registers::Bank;

/// The modifiers that take the low element from the low half and the high one from the high half.
const IN_ORDER: i64 = mods::OP_SEL_1;
const LARGEST_INLINE_INTEGER: u64 = 64;
/// The halves from here up have the bits of the negative inline integers.
const FIRST_NEGATIVE_INLINE_HALF: u64 = 0xfff0;

/// Whether an inline constant can stand for each element of a pair.
fn is_inline_element(bits: u64, element: Type) -> bool {
    match element {
        Type::F32 => is_inline_constant(bits as i64, ValueType::F32),
        Type::F16 => is_inline_constant(bits as i64, ValueType::F16) && bits < FIRST_NEGATIVE_INLINE_HALF,
        _ => bits <= LARGEST_INLINE_INTEGER,
    }
}

impl Selector<'_, '_> {
    pub(super) fn packed(&mut self, node: &Node) {
        let Some(operation) = Operation::on(node.opcode, node.ty) else { return self.cannot_select(node) };
        let mut sources = SourceList::new();
        for &arg in node.args {
            sources.push(self.packed_source(arg));
        }
        if node.opcode == G::Fma && node.ty.element() == Type::F32 && self.gpu.has_erratum(Erratum::PackedFloatSelect) {
            self.avoid_late_high_words(node, &mut sources);
        }
        self.emit_vector_operation(operation, node.result, sources);
    }

    /// Only the first source may give its high word to the low element. A late pass exchanges the factors if just the
    /// second does.
    fn avoid_late_high_words(&mut self, node: &Node, sources: &mut SourceList) {
        let swaps = |source: Source| source.mods & mods::OP_SEL_0 != 0;
        if swaps(sources[0]) && swaps(sources[1]) {
            sources[1] = Source { value: self.value(node.args[1]), mods: IN_ORDER };
        }
        if swaps(sources[2]) {
            sources[2] = Source { value: self.value(node.args[2]), mods: IN_ORDER };
        }
    }

    fn packed_source(&mut self, reg: VReg) -> Source {
        let Some(negation) = self.func.def_if(reg, G::FNeg) else { return self.plain_pair(reg) };
        let mut source = self.plain_pair(negation.arg(0));
        source.mods |= mods::NEG | mods::NEG_HI;
        source
    }

    /// A pair, with the modifiers that choose its halves.
    fn plain_pair(&mut self, reg: VReg) -> Source {
        let ty = self.func.ty(reg);
        let words = ty.bits() / 32;
        if let Some(bits) = self.constant_words(reg, 0, words) {
            return self.constant_pair(bits, ty);
        }
        let low = self.field_source(reg, 0, ty.element_bits());
        let high = self.field_source(reg, ty.element_bits(), ty.element_bits());
        let pair_index = low.offset / ty.bits();
        let share_register = low.value == high.value && high.offset / ty.bits() == pair_index;
        if !share_register || self.func.constant_of(low.value).is_some() {
            return Source { value: self.value(reg), mods: IN_ORDER };
        }
        let first = pair_index * words;
        if first + words > self.word_count(low.value) {
            // Both elements are the last word of a tuple, so the register's other half is missing.
            let word = self.word(low.value, first);
            let bank = self.bank_of(word).unwrap_or(Bank::Sgpr);
            return self.tuple(bank, &[word, Value::Undef]).into();
        }
        let mut source = Source::from(self.words(low.value, first, words));
        if !low.offset.is_multiple_of(ty.bits()) {
            source.mods |= mods::OP_SEL_0;
        }
        if !high.offset.is_multiple_of(ty.bits()) {
            source.mods |= mods::OP_SEL_1;
        }
        source
    }

    fn constant_pair(&mut self, bits: u64, ty: Type) -> Source {
        let low = bits & ty.element_mask() as u64;
        let high = bits >> ty.element_bits();
        if low == high && is_inline_element(low, ty.element()) {
            return Value::Bits(low).into();
        }
        let reg = self.shared_in_bank(Value::Bits(bits), Bank::Sgpr, ty.bits() / 32);
        Source { value: Value::Reg(reg), mods: IN_ORDER }
    }
}
