//! Vector operations on floats. Negations, absolute values and the choice of a half become source modifiers.

use comber_amdgpu_mc::imm::mods;
use comber_mir::{FloatPredicate, G, Inst, Type, VReg};
use smallvec::SmallVec;

use super::draft::{Source, SourceList};
use super::{Node, Selector, Value, patterns};
use crate::info::operations::{Case, Operation};
use crate::info::registers::HI16;

/// The sign bits that one word of a float, or of a vector of floats, has.
fn sign_bits(ty: Type, word: u32) -> u32 {
    let positions = (1..=ty.lanes()).map(|lane| lane * ty.element_bits() - 1);
    positions.filter(|bit| bit / 32 == word).map(|bit| 1 << (bit % 32)).sum()
}

impl Selector<'_, '_> {
    /// A value without the negations and absolute values around it, and the modifiers that stand for those.
    pub(super) fn strip_modifiers(&self, mut reg: VReg) -> (VReg, i64) {
        let mut bits = 0;
        while let Some(def) = self.def(reg) {
            match def.generic() {
                Some(G::FNeg) if bits & mods::ABS == 0 => bits ^= mods::NEG,
                Some(G::FNeg) => {}
                Some(G::FAbs) => bits |= mods::ABS,
                _ => break,
            }
            reg = def.arg(0);
        }
        (reg, bits)
    }

    /// The word of a VGPR that has this `f16` in its half at bit `offset`.
    fn word_with_half(&mut self, reg: VReg, offset: u32) -> Option<Value> {
        if self.func.ty(reg) != Type::F16 {
            return None;
        }
        let field = self.field_source(reg, 0, 16);
        if field.bit_in_word() != offset || self.is_scalar(field.value) {
            return None;
        }
        Some(self.word_with(field))
    }

    /// The word of a VGPR that has this `f16` in its high half.
    pub(super) fn high_half(&mut self, reg: VReg) -> Option<Value> {
        self.word_with_half(reg, 16)
    }

    /// A float for an instruction that ignores what lies above it.
    pub(super) fn bare_float(&mut self, reg: VReg) -> Value {
        self.word_with_half(reg, 0).unwrap_or_else(|| self.value(reg))
    }

    /// An operand of an instruction that takes modifiers for its floats.
    pub(super) fn float_source(&mut self, reg: VReg) -> Source {
        let (reg, mods) = self.strip_modifiers(reg);
        if self.gpu.real_true16()
            && let Some(Value::Reg(word)) = self.high_half(reg)
        {
            return Source { value: Value::Reg(word.part(HI16)), mods };
        }
        Source { value: self.bare_float(reg), mods }
    }

    /// Defines `dst` as a comparison of floats, or as its opposite.
    pub(super) fn compare_floats(&mut self, dst: VReg, inst: Inst, invert: bool) {
        if self.is_scalar(dst) {
            return self.compare(dst, inst, invert);
        }
        let data = &self.func[inst];
        let args = [data.arg(0), data.arg(1)];
        let predicate = data.float_predicate().expect("it compares floats");
        let predicate = if invert { predicate.inverse() } else { predicate };
        // Like any comparison, these leave the bits of inactive lanes clear.
        if let FloatPredicate::False | FloatPredicate::True = predicate {
            let mask = if predicate == FloatPredicate::True { self.gpu.exec_mask().into() } else { Value::Bits(0) };
            self.assign(dst, mask);
            return;
        }
        let ty = self.func.ty(args[0]);
        let Some(test) = Operation::find(G::FCmp, Case::FloatTest(predicate), ty, Type::I1) else {
            return self.fail(format_args!("a comparison of `{ty}`"));
        };
        let sources = args.map(|arg| self.float_source(arg));
        self.emit_with_mods(test.vector, dst, &sources);
    }

    /// Whether a value is computed by one VALU instruction with a 16-bit result, which nothing else uses.
    pub(super) fn is_lone_half(&self, reg: VReg) -> bool {
        if self.func.ty(reg) != Type::F16 || self.is_scalar(reg) {
            return false;
        }
        let operation = self.def(reg).and_then(|def| Operation::of(self.func, def));
        operation.is_some_and(|operation| self.absorbable(reg, operation.generic).is_some())
    }

    pub(super) fn float(&mut self, node: &Node) {
        if matches!(node.opcode, G::FNeg | G::FAbs) {
            return self.change_sign(node);
        }
        if node.ty.is_vector() {
            return self.packed(node);
        }
        if self.try_patterns(patterns::FLOAT, node) {
            return;
        }
        let Some(operation) = Operation::of(self.func, &self.func[node.inst]) else { return self.cannot_select(node) };
        let mut sources = SourceList::new();
        for &arg in node.args {
            sources.push(self.float_source(arg));
        }
        if node.opcode == G::IsFpClass {
            let classes = self.func[node.inst].imm_arg(1);
            sources.push(Value::Bits(classes as u64).into());
        }
        self.emit_vector_operation(operation, node.result, sources);
    }

    /// Selects a run of negations and absolute values as one bitwise operation on each word.
    fn change_sign(&mut self, node: &Node) {
        let (source, modifiers) = self.strip_modifiers(node.result);
        let shape = self.shape(node.result);
        let mut words = SmallVec::<[Value; 2]>::new();
        for index in 0..shape.words {
            let signs = sign_bits(node.ty, index);
            let word = self.word(source, index);
            words.push(match modifiers {
                0 => word,
                mods::NEG => self.word_logic(G::Xor, shape.bank, word, signs.into()),
                mods::ABS => self.word_logic(G::And, shape.bank, word, (!signs).into()),
                _ => self.word_logic(G::Or, shape.bank, word, signs.into()),
            });
        }
        if let [only] = words[..] {
            self.assign(node.result, only);
        } else {
            self.join_words(node.result, &words);
        }
    }
}
