//! Where the bits of each original value are.
//!
//! A value is a list of *pieces*: one for each element, or for each word of an element wider than 64 bits. A piece
//! only names bits of a legal register. Instructions are emitted when a piece is needed in a register of its own, or
//! pieces are needed side by side and are not yet.

mod carriers;
mod rearrange;
mod words;

use std::ops::Range;

use comber_mir::{Constant, G, Type, TypeKind, VReg};
use smallvec::{SmallVec, smallvec};

use super::{LONG, Legalizer, WORD};

/// The bits of a legal register from some position on. The type of its value says how many they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Piece {
    pub reg: VReg,
    /// In bits. A piece never straddles a word unless it starts at one.
    pub offset: u32,
}

impl Piece {
    pub fn whole(reg: VReg) -> Piece {
        Piece { reg, offset: 0 }
    }

    /// The piece that starts `offset` bits further on.
    pub fn at(self, offset: u32) -> Piece {
        Piece { offset: self.offset + offset, ..self }
    }

    /// The first `count` words from here on.
    pub fn words(self, count: u32) -> impl Iterator<Item = Piece> {
        (0..count).map(move |word| self.at(word * WORD))
    }
}

pub(super) type Pieces = SmallVec<[Piece; 16]>;

fn whole_pieces(regs: &[VReg]) -> Pieces {
    regs.iter().copied().map(Piece::whole).collect()
}

/// Where a value's pieces are among those of all values.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    start: u32,
    len: u32,
}

impl Span {
    fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

/// A scalar or a vector within a value.
#[derive(Clone, Copy)]
pub(super) struct Leaf {
    pub ty: Type,
    /// In bytes.
    pub offset: u64,
}

/// The legal type of `words` registers.
pub fn tuple_type(words: u32) -> Type {
    match words {
        1 => Type::I32,
        2 => Type::I64,
        _ => Type::I32.vector(words as u16),
    }
}

/// How many words a scalar or a vector fills.
pub(super) fn word_count(ty: Type) -> u32 {
    ty.bits().div_ceil(WORD)
}

/// Whether a type is a scalar that is a single piece.
fn is_one_piece(ty: Type) -> bool {
    !ty.is_vector() && ty.bits() <= LONG
}

/// The legal type that holds a whole scalar or vector.
pub(super) fn register_type(ty: Type) -> Type {
    let is_legal_float = ty.kind() == TypeKind::Float && is_one_piece(ty);
    if ty == Type::I1 || is_legal_float { ty } else { tuple_type(word_count(ty)) }
}

/// Whether several elements share a word.
pub(super) fn is_packed(ty: Type) -> bool {
    matches!(ty.element_bits(), 8 | 16)
}

/// Whether each element is cut into words.
pub(super) fn has_wide_elements(ty: Type) -> bool {
    ty.element_bits() > LONG
}

/// The type of each piece of a scalar or a vector.
fn piece_type(ty: Type) -> Type {
    if has_wide_elements(ty) { Type::I32 } else { ty.element() }
}

fn pieces_per_element(ty: Type) -> u32 {
    if has_wide_elements(ty) {
        word_count(ty.element())
    } else if ty.element_bits() == 0 {
        0
    } else {
        1
    }
}

/// How many pieces a scalar or a vector has.
pub(super) fn piece_count(ty: Type) -> usize {
    (ty.lanes() * pieces_per_element(ty)) as usize
}

impl Legalizer<'_, '_, '_> {
    /// The scalars and vectors that a type consists of, in order.
    pub(super) fn leaves(&self, ty: Type) -> SmallVec<[Leaf; 4]> {
        let types = &self.info.types;
        let mut leaves = SmallVec::new();
        let mut work: SmallVec<[(Type, u64); 4]> = smallvec![(ty, 0)];
        while let Some((ty, offset)) = work.pop() {
            if !ty.is_composite() {
                leaves.push(Leaf { ty, offset });
            }
            for (member, start) in (0..types.member_count(ty)).rev().filter_map(|index| types.member(ty, index)) {
                work.push((member, offset + start));
            }
        }
        leaves
    }

    pub(super) fn set_pieces(&mut self, value: VReg, pieces: &[Piece]) {
        self.spans[value] = Some(self.add_pieces(pieces));
    }

    fn add_pieces(&mut self, pieces: &[Piece]) -> Span {
        let start = self.pieces.len() as u32;
        self.pieces.extend_from_slice(pieces);
        Span { start, len: pieces.len() as u32 }
    }

    /// A constant gets its pieces when it is first used.
    fn span(&mut self, value: VReg) -> Span {
        if let Some(span) = self.spans[value] {
            return span;
        }
        let constant = self.b.constant_of(value).expect("a definition is legalized before its uses");
        let mut pieces = Pieces::new();
        for Leaf { ty, .. } in self.leaves(self.b.ty(value)) {
            let words = 0..pieces_per_element(ty);
            let element: Pieces = words.map(|word| Piece::whole(self.legal_constant(ty, constant, word))).collect();
            for _ in 0..ty.lanes() {
                pieces.extend_from_slice(&element);
            }
        }
        let span = self.add_pieces(&pieces);
        self.spans[value] = Some(span);
        span
    }

    /// An element of a constant of type `ty`, or one word of it if it is wide.
    fn legal_constant(&mut self, ty: Type, constant: Constant, word: u32) -> VReg {
        let legal = register_type(piece_type(ty));
        match constant {
            // Sign-extended, a small negative number stays a small constant.
            Constant::Bits(bits) if ty.is_int() && ty.element_bits() < legal.bits() => {
                self.b.bits(legal, ty.sign_extend(bits) as u128)
            }
            Constant::Bits(bits) => self.b.bits(legal, bits.checked_shr(word * WORD).unwrap_or(0)),
            Constant::Global { id, offset } if let Some(address) = self.target.address_of(id) => {
                self.b.bits(legal, address.wrapping_add_signed(offset).into())
            }
            _ => self.b.constant(legal, constant),
        }
    }

    pub(super) fn pieces_of(&mut self, value: VReg) -> Pieces {
        let span = self.span(value);
        Pieces::from_slice(&self.pieces[span.range()])
    }

    /// The first piece of an element. A scalar stands for every lane.
    pub(super) fn piece(&mut self, value: VReg, lane: u32) -> Piece {
        self.element_piece(value, lane, 0)
    }

    /// One word of a wide element.
    pub(super) fn element_piece(&mut self, value: VReg, lane: u32, word: u32) -> Piece {
        let span = self.span(value);
        let ty = self.b.ty(value);
        let first = if ty.is_vector() { lane * pieces_per_element(ty) } else { 0 };
        self.pieces[(span.start + first + word) as usize]
    }

    /// All pieces of an element.
    fn element_pieces(&mut self, value: VReg, lane: u32) -> Pieces {
        (0..pieces_per_element(self.b.ty(value))).map(|word| self.element_piece(value, lane, word)).collect()
    }

    /// An element of at most 64 bits, in a register of its own.
    pub(super) fn element(&mut self, value: VReg, lane: u32) -> VReg {
        let piece = self.piece(value, lane);
        self.materialize(piece, register_type(self.b.ty(value).element()))
    }

    /// The bits that start at a piece, as the legal type `ty`.
    pub(super) fn materialize(&mut self, piece: Piece, ty: Type) -> VReg {
        let Piece { reg, offset } = piece;
        let held = self.b.ty(reg);
        if held == ty && offset == 0 {
            return reg;
        }
        match self.b.constant_of(reg) {
            Some(Constant::Undef) => return self.b.undef(ty),
            Some(Constant::Bits(bits)) if !ty.is_vector() && !held.is_vector() => {
                return self.b.bits(ty, bits >> offset);
            }
            _ => {}
        }
        if !offset.is_multiple_of(ty.bits().min(WORD)) {
            let within_word = offset % WORD;
            let word = self.materialize(Piece { reg, offset: offset - within_word }, Type::I32);
            let low = self.b.without_flags().binary_imm(G::LShr, word, within_word.into());
            return self.materialize(Piece::whole(low), ty);
        }
        let mut b = self.b.without_flags();
        if held.bits() < ty.bits() {
            b.cast(G::AnyExt, ty, reg)
        } else if held.bits() == ty.bits() {
            b.bitcast(ty, reg)
        } else if held == Type::I64 && ty == Type::I32 && offset == 0 {
            b.cast(G::Trunc, ty, reg)
        } else {
            b.value(G::Extract, ty, &[reg.into(), i64::from(offset).into()])
        }
    }

    /// A scalar or a vector in one register of a legal type.
    pub fn register(&mut self, value: VReg) -> VReg {
        let ty = self.b.ty(value);
        if is_one_piece(ty) { self.element(value, 0) } else { self.word_range(value, 0..word_count(ty) as usize) }
    }

    /// Says that a scalar or a vector is in `reg`, as [`Self::register`] would give it.
    pub fn set_register(&mut self, value: VReg, reg: VReg) {
        let pieces = self.pieces_in_register(reg, self.b.ty(value));
        self.set_pieces(value, &pieces);
    }

    fn pieces_in_register(&mut self, reg: VReg, ty: Type) -> Pieces {
        if is_one_piece(ty) {
            return smallvec![Piece::whole(reg)];
        }
        let words: Pieces = Piece::whole(reg).words(word_count(ty)).collect();
        self.pieces_in(&words, ty)
    }

    /// Two neighbouring elements, as a vector.
    pub(super) fn pair(&mut self, value: VReg, lane: u32) -> VReg {
        let ty = self.b.ty(value).element().vector(2);
        let pieces = [self.piece(value, lane), self.piece(value, lane + 1)];
        let words = self.word_pieces(&pieces, ty);
        let joined = self.join(&words);
        self.b.bitcast(ty, joined)
    }
}
