//! Moves bytes and halves about within and between registers.

use comber_amdgpu_mc::{Opcode, op};
use comber_mir::{G, InstData, Type, VReg};
use smallvec::SmallVec;

use super::draft::HighHalf;
use super::integer::scalar_field;
use super::{Node, Selector, Value};
use crate::info::registers::Bank;
use crate::intrinsics::Builtin;

/// The `v_perm_b32` selector of the first byte of its first source. Those of its second source start at zero.
const HIGH_SOURCE: u32 = 4;
/// The `v_perm_b32` selector of a zero byte.
const ZERO_BYTE: u32 = 0x0c;

/// Some bits of a generic value.
#[derive(Clone, Copy)]
pub(super) struct Field {
    pub value: VReg,
    /// The number of the first bit.
    pub offset: u32,
}

impl Field {
    pub fn bit_in_word(self) -> u32 {
        self.offset % 32
    }

    pub fn byte_in_word(self) -> u32 {
        self.bit_in_word() / 8
    }
}

#[derive(Clone, Copy)]
struct Byte {
    word: Value,
    index: u32,
}

/// Where each byte of a word comes from, unless it is undefined.
type Bytes = [Option<Byte>; 4];

/// The defined bytes, each with its place.
fn placed(bytes: Bytes) -> impl Iterator<Item = (u32, Byte)> {
    (0..).zip(bytes).filter_map(|(place, byte)| Some((place, byte?)))
}

impl Selector<'_, '_> {
    /// The word that a field lies in, for an instruction that will read it.
    pub(super) fn word_with(&mut self, field: Field) -> Value {
        self.word(field.value, field.offset / 32)
    }

    /// Where `bits` bits of a value, from bit `offset`, were before they were moved.
    pub(super) fn field_source(&self, value: VReg, offset: u32, bits: u32) -> Field {
        let mut field = Field { value, offset };
        loop {
            let (value, word) = self.trace(field.value, field.offset / 32, 1);
            field = Field { value, offset: 32 * word + field.bit_in_word() };
            if self.word_count(value) == 1
                && let Some(def) = self.def(value)
                && let Some(earlier) = self.field_before(def, field.offset, bits)
            {
                field = earlier;
            } else {
                return field;
            }
        }
    }

    /// Where an instruction has some bits of its one-word result from, if it only moves them.
    fn field_before(&self, def: &InstData, offset: u32, bits: u32) -> Option<Field> {
        let in_first_operand = |offset| Some(Field { value: def.arg(0), offset });
        let constant = || self.func.bits_of(def.arg(1)).map(|constant| constant as u32);
        let shift_amount = || {
            let is_word = self.func.ty(def.result()) == Type::I32;
            let amount = constant()?;
            if is_word && amount.is_multiple_of(bits) { Some(amount) } else { None }
        };
        match def.generic()? {
            G::Extract => in_first_operand(offset + def.imm_arg(1) as u32),
            G::LShr | G::AShr => {
                let amount = shift_amount()?;
                if amount < 32 - offset { in_first_operand(offset + amount) } else { None }
            }
            G::Shl => {
                let amount = shift_amount()?;
                if amount <= offset { in_first_operand(offset - amount) } else { None }
            }
            G::And => {
                let field_mask = (u32::MAX >> (32 - bits)) << offset;
                if constant()? & field_mask == field_mask { in_first_operand(offset) } else { None }
            }
            G::Pack => {
                // Its operands are pairs of a value and an offset.
                let field_count = def.args().len() as u32 / 2;
                let width = 32 / field_count;
                if width < bits {
                    return None;
                }
                let index = 2 * (offset / width) as usize;
                Some(Field { value: def.arg(index), offset: def.imm_arg(index + 1) as u32 + offset % width })
            }
            _ => None,
        }
    }

    /// Selects a `Pack`, or an `Extract` of a high half.
    pub(super) fn pack(&mut self, node: &Node) {
        let dst = node.result;
        let width = if node.opcode == G::Extract { 16 } else { 32 / node.args.len() as u32 };
        let offsets = self.func[node.inst].args().iter().filter_map(|arg| arg.imm());
        let fields: SmallVec<[Field; 4]> =
            node.args.iter().zip(offsets).map(|(&value, offset)| Field { value, offset: offset as u32 }).collect();
        if let [low, high] = fields[..]
            && (self.write_high_half(dst, low, high.value)
                || self.join_loads(dst, low, high)
                || self.round_pair(dst, low, high))
        {
            return;
        }
        let bytes = self.bytes_of(&fields, width);
        let bank = self.shape(dst).bank;
        let value = match self.shift_into_place(bytes, bank) {
            Some(shifted) => shifted,
            None if bank == Bank::Sgpr => self.pack_scalar(bytes, width),
            None => self.permute(bytes),
        };
        self.assign(dst, value);
    }

    /// The bytes of fields of `width` bits that lie side by side.
    fn bytes_of(&mut self, fields: &[Field], width: u32) -> Bytes {
        let mut bytes = [None; 4];
        for (field, places) in fields.iter().zip(bytes.chunks_mut(width as usize / 8)) {
            let source = self.field_source(field.value, field.offset, width);
            let word = self.word_with(source);
            if word == Value::Undef {
                continue;
            }
            for (index, place) in (source.byte_in_word()..).zip(places) {
                *place = Some(Byte { word, index });
            }
        }
        bytes
    }

    /// One shift, if all the bytes come from one word and move equally far.
    fn shift_into_place(&mut self, bytes: Bytes, bank: Bank) -> Option<Value> {
        let Some((place, first)) = placed(bytes).next() else { return Some(Value::Undef) };
        let moves_alike =
            |(its_place, byte): (u32, Byte)| byte.word == first.word && byte.index + place == first.index + its_place;
        if !placed(bytes).all(moves_alike) {
            return None;
        }
        let opcode = if first.index < place { G::Shl } else { G::LShr };
        let amount = 8 * first.index.abs_diff(place);
        Some(self.word_logic(opcode, bank, first.word, amount.into()))
    }

    /// With true16, the instruction that computes a pair's high element can put it beside the low one. Returns whether
    /// it does.
    fn write_high_half(&mut self, dst: VReg, low: Field, high: VReg) -> bool {
        if !self.gpu.real_true16() {
            return false;
        }
        let low = self.field_source(low.value, low.offset, 16);
        let is_in_place = low.bit_in_word() == 0 && !self.is_scalar(low.value);
        if !is_in_place || !self.is_lone_half(high) {
            return false;
        }
        let def = self.func.def_inst(high).expect("an instruction computes it");
        let low = self.word_with(low);
        self.high_half_of = Some(HighHalf { pair: dst, low: self.in_bank(low, Bank::Vgpr, 1) });
        let mut args = self.scratch.list();
        self.float(&Node::new(self.func, def, &self.func[def], &mut args));
        true
    }

    /// Rounds two `f32`s to the halves of a pair in one instruction, if nothing else uses either. Returns whether it did.
    fn round_pair(&mut self, dst: VReg, low: Field, high: Field) -> bool {
        if !op::V_CVT_PK_BF16_F32_e64.is_available(&self.gpu) || self.shape(dst).bank != Bank::Vgpr {
            return false;
        }
        let Some((opcode, first)) = self.lone_rounding(low) else { return false };
        let Some((_, second)) = self.lone_rounding(high).filter(|&(other, _)| other == opcode) else { return false };
        let sources = [first, second].map(|arg| self.float_source(arg));
        self.emit_with_mods(opcode, dst, &sources);
        true
    }

    /// The `f32` that a half is rounded from, after the instruction that rounds two such.
    fn lone_rounding(&self, half: Field) -> Option<(Opcode, VReg)> {
        let (rounded, _) = self.trace(half.value, 0, 1);
        if half.offset != 0 || self.facts[half.value].use_count != 1 {
            return None;
        }
        if let Some(call) = self.absorbable(rounded, G::Intrinsic)
            && Builtin::of(call) == Some(Builtin::RoundToBfloat)
        {
            return Some((op::V_CVT_PK_BF16_F32_e64, call.arg(1)));
        }
        let rounding = self.absorbable(rounded, G::FpTrunc)?;
        if self.func.ty(rounded) == Type::F16 { Some((op::V_CVT_PK_F16_F32_e64, rounding.arg(0))) } else { None }
    }

    fn pack_scalar(&mut self, bytes: Bytes, width: u32) -> Value {
        if width == 16
            && let [Some(low), _, Some(high), _] = bytes
        {
            return self.pack_scalar_halves(low, high);
        }
        let mut packed = Value::Bits(0);
        for (place, byte) in placed(bytes) {
            let alone = self.compute(op::S_BFE_U32, &[byte.word, scalar_field(8 * byte.index, 8)]);
            let in_place = self.word_logic(G::Shl, Bank::Sgpr, alone, (8 * place).into());
            packed = self.word_logic(G::Or, Bank::Sgpr, packed, in_place);
        }
        packed
    }

    /// Packs two halves, each of which is given by its first byte.
    fn pack_scalar_halves(&mut self, low: Byte, high: Byte) -> Value {
        match (low.index, high.index) {
            (0, 0) => self.compute(op::S_PACK_LL_B32_B16, &[low.word, high.word]),
            (0, _) => self.compute(op::S_PACK_LH_B32_B16, &[low.word, high.word]),
            (_, 0) => {
                let lowered = self.word_logic(G::LShr, Bank::Sgpr, low.word, 16.into());
                self.compute(op::S_PACK_LL_B32_B16, &[lowered, high.word])
            }
            _ => self.compute(op::S_PACK_HH_B32_B16, &[low.word, high.word]),
        }
    }

    /// Each `v_perm_b32` gathers the bytes of two words, until one holds them all.
    fn permute(&mut self, mut bytes: Bytes) -> Value {
        loop {
            let mut words = bytes.iter().flatten().map(|byte| byte.word);
            let low = words.next().unwrap_or(Value::Undef);
            let high = words.find(|&word| word != low).unwrap_or(low);
            let choices = bytes.map(|byte| match byte {
                Some(Byte { word, index }) if word == low => index,
                Some(Byte { word, index }) if word == high => HIGH_SOURCE + index,
                _ => ZERO_BYTE,
            });
            let selector = u32::from_le_bytes(choices.map(|choice| choice as u8));
            let gathered = self.compute(op::V_PERM_B32_e64, &[high, low, selector.into()]);
            for (place, choice) in choices.into_iter().enumerate() {
                if choice != ZERO_BYTE {
                    bytes[place] = Some(Byte { word: gathered, index: place as u32 });
                }
            }
            if bytes.iter().flatten().all(|byte| byte.word == gathered) {
                return gathered;
            }
        }
    }
}
