//! Converts between a value's pieces and its words, as memory would hold them.

use std::ops::Range;

use comber_mir::{G, InstFlags, Operand, Type, VReg};
use smallvec::smallvec;

use super::{Leaf, Piece, is_packed, piece_count, piece_type, pieces_per_element, tuple_type, word_count};
use crate::legalize::Signedness::Unsigned;
use crate::legalize::{Legalizer, Regs, WORD};

/// Whether a type's pieces tile words, so that they can stay where a load or a cast finds them.
#[inline]
pub(super) fn tiles_words(ty: Type) -> bool {
    let is_number = !ty.is_vector() && ty != Type::I1;
    is_number || is_packed(ty) || ty.element_bits().is_multiple_of(WORD)
}

impl<'l> Legalizer<'l, '_, '_> {
    /// The words of a scalar or a vector, each as an `i32`.
    pub fn words(&mut self, value: VReg) -> Regs {
        let pieces = self.pieces_of(value);
        let words = self.word_pieces(pieces, self.b.ty(value));
        self.materialize_words(words)
    }

    /// The type and the words of each scalar and vector that a value consists of.
    pub fn leaf_words(&mut self, value: VReg) -> Vec<(Type, Regs)> {
        let pieces = self.pieces_of(value);
        let mut rest = pieces;
        let mut leaf_words = Vec::new();
        for Leaf { ty, .. } in self.leaves(self.b.ty(value)) {
            let (own, later) = rest.split_at(piece_count(ty));
            let words = self.word_pieces(own, ty);
            leaf_words.push((ty, self.materialize_words(words)));
            rest = later;
        }
        leaf_words
    }

    /// Says that a scalar or a vector is in these words.
    pub fn set_words(&mut self, value: VReg, words: &[VReg]) {
        let pieces = self.pieces_in(self.whole_pieces(words), self.b.ty(value));
        self.set_pieces(value, pieces);
    }

    /// Some words of a scalar or a vector, in one register.
    pub fn word_range(&mut self, value: VReg, range: Range<usize>) -> VReg {
        let pieces = self.pieces_of(value);
        let words = self.word_pieces(pieces, self.b.ty(value));
        self.join(&words[range])
    }

    /// The concatenation of legal registers of one word each. A single register stays as it is, whatever its type.
    pub fn merge(&mut self, words: &[VReg]) -> VReg {
        match words {
            &[only] => only,
            _ => self.join(self.whole_pieces(words)),
        }
    }

    /// The words of a legal register. One that has no more than a word stays as it is, whatever its type.
    pub fn split(&mut self, reg: VReg) -> Regs {
        let count = word_count(self.b.ty(reg));
        if count <= 1 {
            return smallvec![reg];
        }
        Piece::whole(reg).words(count).map(|word| self.materialize(word, Type::I32)).collect()
    }

    fn whole_pieces(&self, regs: &[VReg]) -> &'l [Piece] {
        let mut pieces = self.scratch.list_for(regs.len());
        for &reg in regs {
            pieces.push(Piece::whole(reg));
        }
        pieces.into_bump_slice()
    }

    fn materialize_words(&mut self, words: &[Piece]) -> Regs {
        let mut regs = Regs::new();
        for &word in words {
            regs.push(self.materialize(word, Type::I32));
        }
        regs
    }

    /// One register that holds these words.
    pub(in crate::legalize) fn join(&mut self, words: &[Piece]) -> VReg {
        let ty = tuple_type(words.len() as u32);
        if words.len() == 1 || self.are_in_line(words, WORD) {
            return self.materialize(words[0], ty);
        }
        let mut parts = self.scratch.list_for::<Operand>(words.len());
        for run in words.chunk_by(|left, right| *right == left.at(WORD)) {
            let is_whole_register = run[0].offset == 0 && self.b.ty(run[0].reg).bits() == WORD * run.len() as u32;
            if is_whole_register {
                parts.push(run[0].reg.into());
                continue;
            }
            for &word in run {
                parts.push(self.materialize(word, Type::I32).into());
            }
        }
        self.b.value(G::Merge, ty, &parts)
    }

    /// Whether the first of some pieces of `bits` each starts a word, and the others follow it or do not matter.
    #[inline]
    fn are_in_line(&self, pieces: &[Piece], bits: u32) -> bool {
        let first = pieces[0];
        let is_unused_field = |piece: Piece| bits < WORD && self.b.is_undef(piece.reg);
        let follows = |index: u32, piece: Piece| piece == first.at(index * bits) || is_unused_field(piece);
        first.offset.is_multiple_of(WORD) && (0..).zip(pieces).all(|(index, &piece)| follows(index, piece))
    }

    /// The words of a scalar or a vector that has these pieces.
    pub(in crate::legalize) fn word_pieces(&mut self, pieces: &'l [Piece], ty: Type) -> &'l [Piece] {
        if !tiles_words(ty) {
            return self.concatenate(pieces, ty);
        }
        let shares_words = ty.is_vector() && is_packed(ty);
        let words_each = word_count(piece_type(ty));
        if !shares_words && words_each == 1 {
            return pieces;
        }
        let mut words = self.scratch.list_for(word_count(ty) as usize);
        if shares_words {
            let bits = ty.element_bits();
            for fields in pieces.chunks((WORD / bits) as usize) {
                words.push(self.pack(fields, bits));
            }
        } else {
            for piece in pieces {
                words.extend(piece.words(words_each));
            }
        }
        words.into_bump_slice()
    }

    /// The word that starts with these fields of `bits` each.
    fn pack(&mut self, given: &[Piece], bits: u32) -> Piece {
        const MAX_FIELDS: usize = 4;
        let count = (WORD / bits) as usize;
        let mut fields = [given[0]; MAX_FIELDS];
        for (index, field) in fields[..count].iter_mut().enumerate() {
            *field = match given.get(index) {
                Some(&piece) => self.before_shift(piece, bits),
                None => Piece::whole(self.b.undef(Type::I32)),
            };
        }
        if self.are_in_line(&fields[..count], bits) {
            return fields[0];
        }
        let operands = fields.map(|field| [Operand::from(field.reg), i64::from(field.offset).into()]);
        Piece::whole(self.b.value(G::Pack, Type::I32, operands[..count].as_flattened()))
    }

    /// Where a narrow piece was before it was shifted down.
    fn before_shift(&self, piece: Piece, bits: u32) -> Piece {
        if self.b.ty(piece.reg) == Type::I32
            && let Some(shift) = self.b.def_if(piece.reg, G::LShr)
            && let Some(amount) = self.b.bits_of(shift.arg(1))
            && amount.is_multiple_of(bits.into())
            && amount < (WORD - piece.offset).into()
        {
            return Piece { reg: shift.arg(0), offset: piece.offset + amount as u32 };
        }
        piece
    }

    /// Packs elements of any width into words, by shifting and masking.
    fn concatenate(&mut self, pieces: &[Piece], ty: Type) -> &'l [Piece] {
        self.b.flags = InstFlags::empty();
        let zero = self.b.int(Type::I32, 0);
        let mut words: Regs = smallvec![zero; word_count(ty) as usize];
        for (lane, element) in (0..).zip(pieces.chunks(pieces_per_element(ty) as usize)) {
            for low in (0..ty.element_bits()).step_by(WORD as usize) {
                // A wide element has a piece for each word. Any other is one piece, of one word or two.
                let piece = element.get((low / WORD) as usize).copied().unwrap_or(element[0].at(low));
                let width = (ty.element_bits() - low).min(WORD);
                let field = if ty.element() == Type::I1 { piece.reg } else { self.materialize(piece, Type::I32) };
                let field = self.extend(field, width, Unsigned);
                self.deposit(&mut words, field, lane * ty.element_bits() + low, width);
            }
        }
        self.whole_pieces(&words)
    }

    /// Adds a zero-extended field of `width` bits to some words, from bit `position` on.
    fn deposit(&mut self, words: &mut [VReg], field: VReg, position: u32, width: u32) {
        let index = (position / WORD) as usize;
        let shift = position % WORD;
        let shifted = self.b.binary_imm(G::Shl, field, shift.into());
        words[index] = self.b.binary(G::Or, words[index], shifted);
        if shift + width > WORD {
            let rest = self.b.binary_imm(G::LShr, field, (WORD - shift).into());
            words[index + 1] = self.b.binary(G::Or, words[index + 1], rest);
        }
    }

    /// The pieces of a scalar or a vector that lies in `words`.
    pub(in crate::legalize) fn pieces_in(&mut self, words: &[Piece], ty: Type) -> &'l [Piece] {
        let mut pieces = self.scratch.list_for(piece_count(ty));
        for lane in 0..ty.lanes() {
            for word in 0..pieces_per_element(ty) {
                let position = lane * ty.element_bits() + word * WORD;
                let width = piece_type(ty).bits().min(ty.element_bits() - word * WORD);
                pieces.push(self.piece_in(words, ty, position, width));
            }
        }
        pieces.into_bump_slice()
    }

    /// The piece of `width` bits that starts at bit `position` of a `ty` which lies in `words`.
    #[inline]
    fn piece_in(&mut self, words: &[Piece], ty: Type, position: u32, width: u32) -> Piece {
        let covering = &words[(position / WORD) as usize..(position + width).div_ceil(WORD) as usize];
        let shift = position % WORD;
        if !tiles_words(ty) {
            let field = self.shift_out_field(covering, shift, width);
            Piece::whole(if ty.element() == Type::I1 { self.low_bit(field) } else { field })
        } else if covering.len() == 1 {
            covering[0].at(shift)
        } else if self.are_in_line(covering, WORD) {
            covering[0]
        } else {
            Piece::whole(self.join(covering))
        }
    }

    /// A register that starts with the `width` bits from bit `shift` of some words.
    fn shift_out_field(&mut self, words: &[Piece], shift: u32, width: u32) -> VReg {
        self.b.flags = InstFlags::empty();
        let words = self.materialize_words(words);
        let amount = self.b.int(Type::I32, shift.into());
        let mut parts = Regs::new();
        for index in 0..width.div_ceil(WORD) as usize {
            parts.push(match words.get(index + 1) {
                Some(&above) => self.b.ternary(G::FShr, above, words[index], amount),
                None => self.b.binary(G::LShr, words[index], amount),
            });
        }
        self.merge(&parts)
    }
}
