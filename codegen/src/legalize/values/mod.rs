//! Where the bits of each original value are.
//!
//! A value is a list of *pieces*: one for each element, or for each word of an element wider than 64 bits. A piece
//! only names bits of a legal register. Instructions are emitted when a piece is needed in a register of its own, or
//! pieces are needed side by side and are not yet. Pieces that follow each other in one register are not even listed.

mod carriers;
mod rearrange;
mod words;

use comber_mir::{Block, Constant, G, List, Type, TypeKind, VReg};
use smallvec::{SmallVec, smallvec};

use self::words::tiles_words;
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

pub(super) type Pieces<'l> = List<'l, Piece>;

/// Where a value's pieces are.
#[derive(Clone, Copy)]
enum Home<'l> {
    /// Its definition has not been legalized yet, or it is a constant that has not been used.
    Unknown,
    /// The only piece of a scalar. Or the first piece of a vector that [`can_run`], which starts a word, and which
    /// the others follow.
    Run(Piece),
    Listed(&'l [Piece]),
    /// An index into the lists that an insertion may overwrite.
    Overwritable(usize),
}

/// What is known of a value of the original code.
#[derive(Clone, Copy)]
pub(super) struct Value<'l> {
    home: Home<'l>,
    /// The register that it was last wanted in as a whole.
    register: Option<VReg>,
    /// The block that has filled that register, unless the value has been there from its definition on.
    filled_in: Option<Block>,
}

impl Value<'_> {
    pub const UNKNOWN: Self = Value { home: Home::Unknown, register: None, filled_in: None };

    /// The register that holds all of it, if one does for the rest of this block.
    #[inline(always)]
    pub fn register_in(&self, block: Block) -> Option<VReg> {
        if self.filled_in.is_none_or(|filled_in| filled_in == block) { self.register } else { None }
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
#[inline]
pub fn tuple_type(words: u32) -> Type {
    match words {
        1 => Type::I32,
        2 => Type::I64,
        _ => Type::I32.vector(words as u16),
    }
}

/// How many words a scalar or a vector fills.
#[inline]
pub(super) fn word_count(ty: Type) -> u32 {
    ty.bits().div_ceil(WORD)
}

/// Whether a type is a scalar that is a single piece.
#[inline]
pub(super) fn is_one_piece(ty: Type) -> bool {
    !ty.is_vector() && ty.bits() <= LONG
}

/// The legal type that holds a whole scalar or vector.
#[inline]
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

/// Whether the pieces of a value that fills a register are one for each element, each where memory would have it.
#[inline]
pub(super) fn can_run(ty: Type) -> bool {
    !ty.is_composite() && !has_wide_elements(ty) && tiles_words(ty)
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

impl<'l> Legalizer<'l, '_, '_> {
    /// The scalars and vectors that a type consists of, in order.
    pub(super) fn leaves(&self, ty: Type) -> SmallVec<[Leaf; 4]> {
        if !ty.is_composite() {
            return smallvec![Leaf { ty, offset: 0 }];
        }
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

    #[inline]
    fn set_home(&mut self, value: VReg, home: Home<'l>) {
        self.values[value] = Value { home, ..Value::UNKNOWN };
    }

    #[inline]
    pub(super) fn set_pieces(&mut self, value: VReg, pieces: &'l [Piece]) {
        match pieces {
            &[only] if !self.b.ty(value).is_vector() => self.set_home(value, Home::Run(only)),
            _ => self.set_home(value, Home::Listed(pieces)),
        }
    }

    /// Says that a scalar of one piece, or a vector that [`can_run`], is in a register of its [`register_type`].
    #[inline(always)]
    pub(super) fn set_whole_register(&mut self, value: VReg, reg: VReg) {
        self.values[value] = Value { home: Home::Run(Piece::whole(reg)), register: Some(reg), filled_in: None };
    }

    #[inline]
    fn home(&mut self, value: VReg) -> Home<'l> {
        if let Home::Unknown = self.values[value].home {
            self.place_constant(value);
        }
        self.values[value].home
    }

    /// A constant gets its pieces when it is first used.
    #[inline(never)]
    fn place_constant(&mut self, value: VReg) {
        let constant = self.b.constant_of(value).expect("a definition is legalized before its uses");
        let ty = self.b.ty(value);
        if is_one_piece(ty) && !ty.is_composite() {
            let is_legal = matches!(constant, Constant::Bits(_)) && register_type(ty) == ty;
            let reg = if is_legal { value } else { self.legal_constant(ty, constant, 0) };
            return self.set_whole_register(value, reg);
        }
        let mut pieces = self.scratch.list_for(piece_count(ty));
        for Leaf { ty, .. } in self.leaves(ty) {
            let start = pieces.len();
            for word in 0..pieces_per_element(ty) {
                pieces.push(Piece::whole(self.legal_constant(ty, constant, word)));
            }
            for index in 0..piece_count(ty) - pieces_per_element(ty) as usize {
                pieces.push(pieces[start + index]);
            }
        }
        self.set_pieces(value, pieces.into_bump_slice());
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

    pub(super) fn pieces_of(&mut self, value: VReg) -> &'l [Piece] {
        match self.home(value) {
            Home::Run(first) => self.pieces_from(first, self.b.ty(value)),
            Home::Listed(pieces) => pieces,
            Home::Overwritable(index) => self.scratch.copy(self.overwritable[index]),
            Home::Unknown => unreachable!("a value that is used has a home"),
        }
    }

    /// The pieces of a run.
    fn pieces_from(&self, first: Piece, ty: Type) -> &'l [Piece] {
        let pieces = self.scratch.slice_of(first, ty.lanes() as usize);
        for (lane, piece) in (0..).zip(pieces.iter_mut()) {
            piece.offset += lane * ty.element_bits();
        }
        pieces
    }

    /// One of the pieces of a value of type `ty`.
    #[inline(always)]
    fn piece_at(&self, home: Home, ty: Type, index: u32) -> Piece {
        match home {
            Home::Run(first) => first.at(index * ty.element_bits()),
            Home::Listed(pieces) => pieces[index as usize],
            Home::Overwritable(list) => self.overwritable[list][index as usize],
            Home::Unknown => unreachable!("a value that is used has a home"),
        }
    }

    /// The first piece of an element. A scalar stands for every lane.
    #[inline]
    pub(super) fn piece(&mut self, value: VReg, lane: u32) -> Piece {
        self.element_piece(value, lane, 0)
    }

    /// One word of a wide element.
    pub(super) fn element_piece(&mut self, value: VReg, lane: u32, word: u32) -> Piece {
        let home = self.home(value);
        let ty = self.b.ty(value);
        let first = if ty.is_vector() { lane * pieces_per_element(ty) } else { 0 };
        self.piece_at(home, ty, first + word)
    }

    /// All pieces of an element.
    fn element_pieces(&mut self, value: VReg, lane: u32) -> &'l mut [Piece] {
        let count = pieces_per_element(self.b.ty(value));
        let mut pieces = self.scratch.list_for(count as usize);
        for word in 0..count {
            pieces.push(self.element_piece(value, lane, word));
        }
        pieces.into_bump_slice_mut()
    }

    /// An element of at most 64 bits, in a register of its own.
    #[inline]
    pub(super) fn element(&mut self, value: VReg, lane: u32) -> VReg {
        let ty = self.b.ty(value);
        if is_one_piece(ty) {
            return self.register(value);
        }
        let piece = self.piece(value, lane);
        self.materialize(piece, register_type(ty.element()))
    }

    /// The bits that start at a piece, as the legal type `ty`.
    #[inline]
    pub(super) fn materialize(&mut self, piece: Piece, ty: Type) -> VReg {
        if piece.offset == 0 && self.b.ty(piece.reg) == ty { piece.reg } else { self.take_out(piece, ty) }
    }

    /// Emits what [`Self::materialize`] takes.
    fn take_out(&mut self, piece: Piece, ty: Type) -> VReg {
        let Piece { reg, offset } = piece;
        let held = self.b.ty(reg);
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
    #[inline]
    pub fn register(&mut self, value: VReg) -> VReg {
        match self.values[value].register_in(self.block) {
            Some(reg) => reg,
            None => self.gather(value),
        }
    }

    /// Brings a value into one register, where it stays for the rest of the block.
    #[inline(never)]
    pub(super) fn gather(&mut self, value: VReg) -> VReg {
        let ty = self.b.ty(value);
        let home = self.home(value);
        let reg = match home {
            Home::Run(first) => self.materialize(first, register_type(ty)),
            _ => self.word_range(value, 0..word_count(ty) as usize),
        };
        let was_there = matches!(home, Home::Run(first) if first.reg == reg);
        self.values[value] =
            Value { home, register: Some(reg), filled_in: if was_there { None } else { Some(self.block) } };
        reg
    }

    /// Says that a scalar or a vector is in `reg`, as [`Self::register`] would give it.
    #[inline]
    pub fn set_register(&mut self, value: VReg, reg: VReg) {
        let ty = self.b.ty(value);
        if !is_one_piece(ty) && !can_run(ty) {
            let pieces = self.pieces_in_register(reg, ty);
            self.set_pieces(value, pieces);
        } else if self.b.ty(reg) == register_type(ty) {
            self.set_whole_register(value, reg);
        } else {
            self.set_home(value, Home::Run(Piece::whole(reg)));
        }
    }

    fn pieces_in_register(&mut self, reg: VReg, ty: Type) -> &'l [Piece] {
        if is_one_piece(ty) || can_run(ty) {
            return self.pieces_from(Piece::whole(reg), ty);
        }
        let words = self.scratch.collect(Piece::whole(reg).words(word_count(ty)));
        self.pieces_in(&words, ty)
    }

    /// Two neighbouring elements, as a vector.
    pub(super) fn pair(&mut self, value: VReg, lane: u32) -> VReg {
        let ty = self.b.ty(value).element().vector(2);
        let low = self.piece(value, lane);
        let high = self.piece(value, lane + 1);
        if low.offset == 0 && high == low.at(ty.element_bits()) && self.b.ty(low.reg) == ty {
            return low.reg;
        }
        let words = self.word_pieces(self.scratch.copy(&[low, high]), ty);
        let joined = self.join(words);
        self.b.bitcast(ty, joined)
    }
}
