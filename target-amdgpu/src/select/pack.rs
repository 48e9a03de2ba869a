//! Moves bytes and halves about within and between registers.

use comber_amdgpu_mc::op;
use comber_mir::{G, Type, VReg};
use smallvec::SmallVec;

use super::{Node, Selector, Value};
use crate::info::registers::Bank;

/// The `v_perm_b32` selector of a zero byte.
const ZERO_BYTE: u32 = 0x0c;

/// A byte of a word, by its index.
type Byte = Option<(Value, u32)>;

impl Selector<'_, '_> {
    /// Where `bits` bits of a value, from bit `offset`, were before they were moved: a value, and an offset in that.
    pub(super) fn field_source(&self, mut reg: VReg, mut offset: u32, bits: u32) -> (VReg, u32) {
        loop {
            let (source, word) = self.trace(reg, offset / 32, 1);
            (reg, offset) = (source, 32 * word + offset % 32);
            let Some(def) = self.def(reg).filter(|_| self.word_count(reg) == 1) else { return (reg, offset) };
            let constant = def.args().get(1).and_then(|arg| self.func.bits_of(arg.vreg()?)).map(|value| value as u32);
            let amount = constant.filter(|amount| amount % bits == 0 && self.func.ty(reg) == Type::I32);
            let field_mask = (u32::MAX >> (32 - bits)) << offset;
            (reg, offset) = match (def.generic(), amount) {
                (Some(G::Extract), _) => (def.arg(0), offset + def.imm_arg(1) as u32),
                (Some(G::LShr | G::AShr), Some(amount)) if amount < 32 - offset => (def.arg(0), offset + amount),
                (Some(G::Shl), Some(amount)) if amount <= offset => (def.arg(0), offset - amount),
                (Some(G::And), _) if constant.is_some_and(|mask| mask & field_mask == field_mask) => {
                    (def.arg(0), offset)
                }
                (Some(G::Pack), _) if 64 / def.args().len() as u32 >= bits => {
                    let width = 64 / def.args().len() as u32;
                    let index = 2 * (offset / width) as usize;
                    (def.arg(index), def.imm_arg(index + 1) as u32 + offset % width)
                }
                _ => return (reg, offset),
            };
        }
    }

    /// Selects a `Pack`, or an `Extract` of a high half.
    pub(super) fn pack(&mut self, node: &Node) {
        let (dst, data) = (node.result, &self.func[node.inst]);
        let width = if node.opcode == G::Extract { 16 } else { 32 / node.args.len() as u32 };
        let offsets: SmallVec<[u32; 4]> = data.args().iter().filter_map(|arg| Some(arg.imm()? as u32)).collect();
        if let [low, high] = node.args[..]
            && self.gpu.real_true16()
            && self.write_high_half(dst, self.field_source(low, offsets[0], 16), high)
        {
            return;
        }
        if let [low, high] = node.args[..]
            && self.join_loads(dst, [(low, offsets[0]), (high, offsets[1])])
        {
            return;
        }
        let mut bytes: [Byte; 4] = [None; 4];
        for ((&reg, offset), place) in node.args.iter().zip(offsets).zip(bytes.chunks_mut(width as usize / 8)) {
            let (reg, offset) = self.field_source(reg, offset, width);
            let word = self.word(reg, offset / 32);
            (offset % 32 / 8..)
                .zip(place)
                .for_each(|(index, byte)| *byte = (word != Value::Undef).then_some((word, index)));
        }
        let bank = self.shape(dst).0;
        let mut used =
            (0..).zip(bytes).filter_map(|(place, byte)| byte.map(|(word, index)| (word, index as i32 - place)));
        let value = match used.next() {
            None => Value::Undef,
            Some(first @ (word, distance)) if used.all(|other| other == first) => self.word_logic(
                if distance < 0 { G::Shl } else { G::LShr },
                bank,
                word,
                (8 * distance.unsigned_abs()).into(),
            ),
            _ if bank == Bank::Sgpr => self.pack_scalar(bytes, width),
            _ => self.permute(bytes),
        };
        self.assign(dst, value);
    }

    /// With true16, the instruction that computes a pair's high element can put it beside the low one.
    fn write_high_half(&mut self, dst: VReg, (low, offset): (VReg, u32), high: VReg) -> bool {
        let is_in_place = offset % 32 == 0 && !self.is_scalar(low);
        let Some(def) = self.func.def_inst(high).filter(|_| is_in_place && self.is_lone_half(high)) else {
            return false;
        };
        let low = self.word(low, offset / 32);
        self.high_half_of = Some((dst, self.in_bank(low, Bank::Vgpr, 1)));
        self.float(&Node::new(self.func, def));
        true
    }

    fn pack_scalar(&mut self, bytes: [Byte; 4], width: u32) -> Value {
        if let (16, Some((mut low, low_index)), Some((high, high_index))) = (width, bytes[0], bytes[2]) {
            let opcode = match (low_index, high_index) {
                (0, 0) => op::S_PACK_LL_B32_B16,
                (0, _) => op::S_PACK_LH_B32_B16,
                (_, 0) => {
                    low = self.word_logic(G::LShr, Bank::Sgpr, low, 16.into());
                    op::S_PACK_LL_B32_B16
                }
                _ => op::S_PACK_HH_B32_B16,
            };
            return self.compute(opcode, &[low, high]);
        }
        let mut packed = 0.into();
        for (place, (word, index)) in (0..).zip(bytes).filter_map(|(place, byte)| Some((place, byte?))) {
            let byte = self.compute(op::S_BFE_U32, &[word, ((8 << 16) | (8 * index)).into()]);
            let placed = self.word_logic(G::Shl, Bank::Sgpr, byte, (8 * place).into());
            packed = self.word_logic(G::Or, Bank::Sgpr, packed, placed);
        }
        packed
    }

    /// Each `v_perm_b32` gathers the bytes of two words, until one holds them all.
    fn permute(&mut self, mut bytes: [Byte; 4]) -> Value {
        loop {
            let mut words = bytes.iter().flatten().map(|&(word, _)| word);
            let low = words.next().unwrap_or(Value::Undef);
            let high = words.find(|&word| word != low).unwrap_or(low);
            let choose = |byte: Byte| match byte {
                Some((word, index)) if word == low => index,
                Some((word, index)) if word == high => 4 + index,
                _ => ZERO_BYTE,
            };
            let selector = u32::from_le_bytes(bytes.map(|byte| choose(byte) as u8));
            let gathered = self.compute(op::V_PERM_B32_e64, &[high, low, selector.into()]);
            for (place, byte) in (0..).zip(&mut bytes).filter(|(_, byte)| choose(**byte) != ZERO_BYTE) {
                *byte = Some((gathered, place));
            }
            if bytes.iter().flatten().all(|&(word, _)| word == gathered) {
                return gathered;
            }
        }
    }
}
