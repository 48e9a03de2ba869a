//! Where the bits of each original value are.
//!
//! A value is a list of *pieces*: one for each element, or for each word of an element wider than 64 bits. A piece
//! only names bits of a legal register. Instructions are emitted when a piece is needed in a register of its own, or
//! pieces are needed side by side and are not yet.

use comber_mir::{Constant, G, Inst, InstFlags, IntPredicate, Operand, Type, TypeKind, VReg};
use smallvec::{SmallVec, smallvec};

use super::{Legalizer, Regs};

const WORD: u32 = 32;
/// The most words in one register.
const MAX_WORDS: u32 = 32;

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

    pub fn at(self, offset: u32) -> Piece {
        Piece { offset: self.offset + offset, ..self }
    }
}

pub(super) type Pieces = SmallVec<[Piece; 16]>;

#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    start: u32,
    len: u32,
}

/// The legal type of `words` registers.
pub fn tuple_type(words: u32) -> Type {
    match words {
        1 => Type::I32,
        2 => Type::I64,
        _ => Type::I32.vector(words as u16),
    }
}

/// The legal type that holds a whole scalar or vector.
pub(super) fn register_type(ty: Type) -> Type {
    if ty == Type::I1 || ty.kind() == TypeKind::Float && !ty.is_vector() && ty.bits() <= 64 {
        ty
    } else {
        tuple_type(ty.bits().div_ceil(WORD))
    }
}

/// Whether several elements share a word.
pub(super) fn is_packed(ty: Type) -> bool {
    matches!(ty.element_bits(), 8 | 16)
}

fn piece_bits(ty: Type) -> u32 {
    if ty.element_bits() > 64 { WORD } else { ty.element_bits() }
}

fn pieces_per_element(ty: Type) -> u32 {
    match ty.element_bits() {
        bits @ 65.. => bits.div_ceil(WORD),
        bits => bits.min(1),
    }
}

/// Whether its pieces tile words, so that they can stay where a load or a cast finds them.
fn tiles_words(ty: Type) -> bool {
    matches!(ty.element_bits(), 8 | 16) || ty.element_bits().is_multiple_of(WORD) || !ty.is_vector() && ty != Type::I1
}

impl Legalizer<'_, '_, '_> {
    /// The scalars and vectors that a type consists of, each with its byte offset.
    pub(super) fn leaves(&self, ty: Type) -> SmallVec<[(Type, u64); 4]> {
        let (mut leaves, mut work): (_, SmallVec<[_; 4]>) = (SmallVec::new(), smallvec![(ty, 0)]);
        while let Some((ty, offset)) = work.pop() {
            let members =
                (0..self.info.types.member_count(ty)).rev().filter_map(|index| self.info.types.member(ty, index));
            work.extend(members.map(|(member, at)| (member, offset + at)));
            leaves.extend((!ty.is_composite()).then_some((ty, offset)));
        }
        leaves
    }

    pub(super) fn piece_count(&self, ty: Type) -> usize {
        let count = |ty: Type| (ty.lanes() * pieces_per_element(ty)) as usize;
        if ty.is_composite() { self.leaves(ty).iter().map(|&(leaf, _)| count(leaf)).sum() } else { count(ty) }
    }

    pub(super) fn set_pieces(&mut self, value: VReg, pieces: &[Piece]) {
        self.spans[value] = Some(Span { start: self.pieces.len() as u32, len: pieces.len() as u32 });
        self.pieces.extend_from_slice(pieces);
    }

    fn span(&mut self, value: VReg) -> Span {
        if self.spans[value].is_none() {
            let constant = self.b.constant_of(value).expect("a definition is legalized before its uses");
            let mut pieces = Pieces::new();
            for (leaf, _) in self.leaves(self.b.ty(value)) {
                let element: Pieces =
                    (0..pieces_per_element(leaf)).map(|word| self.constant_piece(leaf, constant, word)).collect();
                (0..leaf.lanes()).for_each(|_| pieces.extend_from_slice(&element));
            }
            self.set_pieces(value, &pieces);
        }
        self.spans[value].expect("it was just set")
    }

    fn constant_piece(&mut self, ty: Type, constant: Constant, word: u32) -> Piece {
        let legal = if pieces_per_element(ty) > 1 { Type::I32 } else { register_type(ty.element()) };
        Piece::whole(match constant {
            Constant::Bits(bits) if ty.is_int() && ty.element_bits() < legal.bits() => {
                // Sign-extended, a small negative number stays a small constant.
                self.b.bits(legal, ty.sign_extend(bits) as u128)
            }
            Constant::Bits(bits) => self.b.bits(legal, bits.checked_shr(word * WORD).unwrap_or(0)),
            Constant::Global { id, offset } if let Some(address) = self.target.address_of(id) => {
                self.b.bits(legal, address.wrapping_add_signed(offset).into())
            }
            _ => self.b.constant(legal, constant),
        })
    }

    pub(super) fn pieces_of(&mut self, value: VReg) -> Pieces {
        let Span { start, len } = self.span(value);
        Pieces::from_slice(&self.pieces[start as usize..][..len as usize])
    }

    /// The first piece of an element. A scalar stands for every lane.
    pub(super) fn piece(&mut self, value: VReg, lane: u32) -> Piece {
        self.element_piece(value, lane, 0)
    }

    pub(super) fn element_piece(&mut self, value: VReg, lane: u32, word: u32) -> Piece {
        let (span, ty) = (self.span(value), self.b.ty(value));
        let lane = if ty.is_vector() { lane } else { 0 };
        self.pieces[(span.start + lane * pieces_per_element(ty) + word) as usize]
    }

    /// An element of at most 64 bits, in a register of its own.
    pub fn element(&mut self, value: VReg, lane: u32) -> VReg {
        let piece = self.piece(value, lane);
        self.materialize(piece, register_type(self.b.ty(value).element()))
    }

    /// Gives a value its elements, each in a register of its own.
    pub fn set_elements(&mut self, value: VReg, elements: &[VReg]) {
        self.set_pieces(value, &elements.iter().copied().map(Piece::whole).collect::<Pieces>());
    }

    /// The bits that start at a piece, as the legal type `ty`.
    pub(super) fn materialize(&mut self, Piece { reg, offset }: Piece, ty: Type) -> VReg {
        let held = self.b.ty(reg);
        if held == ty && offset == 0 {
            return reg;
        }
        let flags = std::mem::take(&mut self.b.flags);
        let result = match self.b.constant_of(reg) {
            Some(Constant::Undef) => self.b.undef(ty),
            Some(Constant::Bits(bits)) if !ty.is_vector() && !held.is_vector() => self.b.bits(ty, bits >> offset),
            _ if !offset.is_multiple_of(ty.bits().min(WORD)) => {
                let word = self.materialize(Piece { reg, offset: offset / WORD * WORD }, Type::I32);
                let low = self.b.binary_imm(G::LShr, word, (offset % WORD).into());
                self.materialize(Piece::whole(low), ty)
            }
            _ if held.bits() < ty.bits() => self.b.cast(G::AnyExt, ty, reg),
            _ if held.bits() == ty.bits() => self.b.bitcast(ty, reg),
            _ if held == Type::I64 && ty == Type::I32 && offset == 0 => self.b.cast(G::Trunc, ty, reg),
            _ => self.b.value(G::Extract, ty, &[reg.into(), i64::from(offset).into()]),
        };
        self.b.flags = flags;
        result
    }

    /// Where a narrow piece was before it was shifted down.
    fn source(&self, piece: Piece, bits: u32) -> Piece {
        let shift = self.b.def_if(piece.reg, G::LShr).filter(|_| self.b.ty(piece.reg) == Type::I32);
        match shift.and_then(|shift| Some((shift.arg(0), u32::try_from(self.b.bits_of(shift.arg(1))?).ok()?))) {
            Some((reg, amount)) if amount.is_multiple_of(bits) && amount < WORD - piece.offset => {
                Piece { reg, offset: piece.offset + amount }
            }
            _ => piece,
        }
    }

    /// The first of some pieces, if the others follow it in its register or do not matter.
    fn in_line(&self, pieces: &[Piece], bits: u32) -> Option<Piece> {
        let first = pieces[0];
        let follows = |(index, &piece): (u32, &Piece)| {
            piece == first.at(index * bits) || bits < WORD && self.b.is_undef(piece.reg)
        };
        (first.offset.is_multiple_of(WORD) && (0..).zip(pieces).all(follows)).then_some(first)
    }

    /// The words of a scalar or a vector, as memory would hold it.
    pub(super) fn word_pieces(&mut self, pieces: &[Piece], ty: Type) -> Pieces {
        let bits = piece_bits(ty);
        if !tiles_words(ty) {
            return self.concatenate(pieces, ty);
        }
        if bits > 16 || !ty.is_vector() {
            return pieces
                .iter()
                .flat_map(|piece| (0..bits.div_ceil(WORD)).map(|word| piece.at(word * WORD)))
                .collect();
        }
        let undef = Piece::whole(self.b.undef(Type::I32));
        let per_word = (WORD / bits) as usize;
        let word = |this: &mut Self, fields: &[Piece]| {
            let mut fields: SmallVec<[Piece; 4]> = fields.iter().map(|&field| this.source(field, bits)).collect();
            fields.resize(per_word, undef);
            this.in_line(&fields, bits).unwrap_or_else(|| {
                let pairs = fields.iter().flat_map(|field| [field.reg.into(), i64::from(field.offset).into()]);
                Piece::whole(this.b.value(G::Pack, Type::I32, &pairs.collect::<SmallVec<[Operand; 8]>>()))
            })
        };
        pieces.chunks(per_word).map(|fields| word(self, fields)).collect()
    }

    /// Packs elements of any width, by shifting and masking.
    fn concatenate(&mut self, pieces: &[Piece], ty: Type) -> Pieces {
        self.b.flags = InstFlags::empty();
        let mut words: Regs = smallvec![self.b.int(Type::I32, 0); ty.bits().div_ceil(WORD) as usize];
        for (lane, element) in (0..).zip(pieces.chunks(pieces_per_element(ty) as usize)) {
            for low in (0..ty.element_bits()).step_by(WORD as usize) {
                let piece = element.get((low / WORD) as usize).copied().unwrap_or(element[0].at(low));
                let (at, width) = (lane * ty.element_bits() + low, (ty.element_bits() - low).min(WORD));
                let field =
                    if width == 1 && ty.element() == Type::I1 { piece.reg } else { self.materialize(piece, Type::I32) };
                let field = self.extend(field, width, false);
                let (index, shift) = ((at / WORD) as usize, at % WORD);
                let shifted = self.b.binary_imm(G::Shl, field, shift.into());
                words[index] = self.b.binary(G::Or, words[index], shifted);
                if shift + width > WORD {
                    let rest = self.b.binary_imm(G::LShr, field, (WORD - shift).into());
                    words[index + 1] = self.b.binary(G::Or, words[index + 1], rest);
                }
            }
        }
        words.into_iter().map(Piece::whole).collect()
    }

    /// The pieces of a scalar or a vector that lies in `words`.
    pub(super) fn pieces_in(&mut self, words: &[Piece], ty: Type) -> Pieces {
        let (bits, per_element) = (piece_bits(ty), pieces_per_element(ty));
        let mut pieces = Pieces::new();
        for (lane, word) in (0..ty.lanes()).flat_map(|lane| (0..per_element).map(move |word| (lane, word))) {
            let at = lane * ty.element_bits() + word * WORD;
            let width = bits.min(ty.element_bits() - word * WORD);
            let covering = &words[(at / WORD) as usize..(at + width).div_ceil(WORD) as usize];
            pieces.push(match covering {
                _ if !tiles_words(ty) => Piece::whole(self.field(covering, at % WORD, width, ty.element() == Type::I1)),
                [only] => only.at(at % WORD),
                _ => self.in_line(covering, WORD).unwrap_or_else(|| Piece::whole(self.join(covering))),
            });
        }
        pieces
    }

    /// The `width` bits from bit `shift` of some words, by shifting.
    fn field(&mut self, words: &[Piece], shift: u32, width: u32, is_bool: bool) -> VReg {
        self.b.flags = InstFlags::empty();
        let words: Regs = words.iter().map(|&word| self.materialize(word, Type::I32)).collect();
        let amount = self.b.int(Type::I32, shift.into());
        let word = |this: &mut Self, index: usize| match words.get(index + 1) {
            Some(&above) => this.b.ternary(G::FShr, above, words[index], amount),
            None => this.b.binary(G::LShr, words[index], amount),
        };
        let parts: Regs = (0..width.div_ceil(WORD) as usize).map(|index| word(self, index)).collect();
        let field = self.merge(&parts);
        if is_bool { self.low_bit(field) } else { field }
    }

    /// One register that holds these words.
    pub(super) fn join(&mut self, words: &[Piece]) -> VReg {
        let ty = tuple_type(words.len() as u32);
        if let Some(first) = self.in_line(words, WORD).or((words.len() == 1).then_some(words[0])) {
            return self.materialize(first, ty);
        }
        let mut parts = Regs::new();
        for run in words.chunk_by(|left, right| *right == left.at(WORD)) {
            let is_whole = run[0].offset == 0 && self.b.ty(run[0].reg).bits() == WORD * run.len() as u32;
            if is_whole {
                parts.push(run[0].reg);
            } else {
                parts.extend(run.iter().map(|&word| self.materialize(word, Type::I32)).collect::<Regs>());
            }
        }
        self.b.value(G::Merge, ty, &parts.iter().map(|&part| part.into()).collect::<SmallVec<[Operand; 8]>>())
    }

    /// The concatenation of legal registers of one word each; or the one register, whatever it is.
    pub fn merge(&mut self, words: &[VReg]) -> VReg {
        match words {
            &[only] => only,
            _ => self.join(&words.iter().copied().map(Piece::whole).collect::<Pieces>()),
        }
    }

    /// The words of a legal register; or the register itself, if it has no more than one.
    pub fn split(&mut self, reg: VReg) -> Regs {
        match self.b.ty(reg).bits() {
            ..=WORD => smallvec![reg],
            bits => {
                (0..bits / WORD).map(|word| self.materialize(Piece::whole(reg).at(word * WORD), Type::I32)).collect()
            }
        }
    }

    /// The words of a scalar or a vector, each as an `i32`.
    pub fn words(&mut self, value: VReg) -> Regs {
        let pieces = self.pieces_of(value);
        self.word_pieces(&pieces, self.b.ty(value)).iter().map(|&word| self.materialize(word, Type::I32)).collect()
    }

    /// The words of each scalar and vector that a value consists of.
    pub fn leaf_words(&mut self, value: VReg) -> Vec<(Type, Regs)> {
        let (leaves, pieces, mut end) = (self.leaves(self.b.ty(value)), self.pieces_of(value), 0);
        let words = |(leaf, _): (Type, u64)| {
            let start = end;
            end += self.piece_count(leaf);
            let words = self.word_pieces(&pieces[start..end], leaf);
            (leaf, words.iter().map(|&word| self.materialize(word, Type::I32)).collect())
        };
        leaves.into_iter().map(words).collect()
    }

    pub fn set_words(&mut self, value: VReg, words: &[VReg]) {
        let pieces = self.pieces_in(&words.iter().copied().map(Piece::whole).collect::<Pieces>(), self.b.ty(value));
        self.set_pieces(value, &pieces);
    }

    /// Some words of a scalar or a vector, in one register.
    pub fn word_range(&mut self, value: VReg, range: std::ops::Range<usize>) -> VReg {
        let pieces = self.pieces_of(value);
        let words = self.word_pieces(&pieces, self.b.ty(value));
        self.join(&words[range])
    }

    /// A scalar or a vector in one register, of its [`register_type`].
    pub fn register(&mut self, value: VReg) -> VReg {
        match self.b.ty(value) {
            ty if !ty.is_vector() && ty.bits() <= 64 => self.element(value, 0),
            ty => self.word_range(value, 0..ty.bits().div_ceil(WORD) as usize),
        }
    }

    pub fn set_register(&mut self, value: VReg, reg: VReg) {
        let pieces = self.pieces_in_register(reg, self.b.ty(value));
        self.set_pieces(value, &pieces);
    }

    fn pieces_in_register(&mut self, reg: VReg, ty: Type) -> Pieces {
        if !ty.is_vector() && ty.bits() <= 64 {
            return smallvec![Piece::whole(reg)];
        }
        let words: Pieces = (0..ty.bits().div_ceil(WORD)).map(|word| Piece::whole(reg).at(word * WORD)).collect();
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

    /// The chunks that a type crosses an edge in: how many pieces each has, and their type together.
    fn chunks(&self, ty: Type) -> SmallVec<[(usize, Type); 2]> {
        let mut chunks = SmallVec::new();
        for (leaf, _) in self.leaves(ty) {
            let bits = piece_bits(leaf);
            if leaf.is_vector() && leaf.element_bits() <= 64 && tiles_words(leaf) {
                let mut lanes = leaf.lanes();
                while lanes > 0 {
                    let fitting = lanes.min(MAX_WORDS * WORD / bits);
                    let taken = if fitting * bits <= 4 * WORD { fitting } else { 1 << fitting.ilog2() };
                    chunks.push((taken as usize, leaf.element().vector(taken as u16)));
                    lanes -= taken;
                }
            } else {
                let piece = if pieces_per_element(leaf) > 1 { Type::I32 } else { leaf.element() };
                chunks.extend(std::iter::repeat_n((1, piece), self.piece_count(leaf)));
            }
        }
        chunks
    }

    pub(super) fn carrier_types(&self, ty: Type) -> SmallVec<[Type; 2]> {
        self.chunks(ty).iter().map(|&(_, chunk)| register_type(chunk)).collect()
    }

    /// The registers that carry any value across an edge.
    pub(super) fn carriers(&mut self, value: VReg) -> Regs {
        let (chunks, pieces, mut at) = (self.chunks(self.b.ty(value)), self.pieces_of(value), 0);
        let carrier = |(count, chunk): (usize, Type)| {
            at += count;
            if !chunk.is_vector() {
                return self.materialize(pieces[at - 1], register_type(chunk));
            }
            let words = self.word_pieces(&pieces[at - count..at], chunk);
            self.join(&words)
        };
        chunks.into_iter().map(carrier).collect()
    }

    pub(super) fn set_carriers(&mut self, value: VReg, regs: &[VReg]) {
        let chunks = self.chunks(self.b.ty(value));
        let pieces: Pieces =
            chunks.iter().zip(regs).flat_map(|(&(_, chunk), &reg)| self.pieces_in_register(reg, chunk)).collect();
        self.set_pieces(value, &pieces);
    }

    /// Packs a vector where it is defined, rather than in the blocks, perhaps of a loop, that use it.
    pub(super) fn compact(&mut self, value: VReg) {
        let pieces = self.pieces_of(value);
        if pieces.iter().any(|piece| self.b.constant_of(piece.reg).is_none()) {
            let regs = self.carriers(value);
            self.set_carriers(value, &regs);
        }
    }

    /// The instructions that only move elements.
    pub(super) fn rearrange(&mut self, inst: Inst, opcode: G, args: &[VReg]) {
        let result = self.b[inst].result();
        let (ty, count) = (self.b.ty(result), self.piece_count(self.b.ty(result)));
        let pieces = match opcode {
            G::ExtractElement | G::InsertElement => self.index(opcode, args),
            G::Bitcast => {
                let (from, pieces) = (self.b.ty(args[0]), self.pieces_of(args[0]));
                if from.element_bits() == ty.element_bits() {
                    pieces
                } else {
                    let words = self.word_pieces(&pieces, from);
                    self.pieces_in(&words, ty)
                }
            }
            G::ExtractValue | G::InsertValue => {
                let (whole, index) = (self.b.ty(args[0]), self.b[inst].imm_arg(args.len()) as u64);
                let members = (0..index).filter_map(|member| self.info.types.member(whole, member));
                let start: usize = members.map(|(member, _)| self.piece_count(member)).sum();
                let mut pieces = self.pieces_of(args[0]);
                match args.get(1).map(|&member| self.pieces_of(member)) {
                    Some(member) => pieces[start..][..member.len()].copy_from_slice(&member),
                    None => pieces = pieces[start..][..count].into(),
                }
                pieces
            }
            G::Shuffle => {
                let (lanes, undef) = (self.b.ty(args[0]).lanes(), self.b.undef(ty.element()));
                let mut pieces = Pieces::new();
                for index in 2..self.b[inst].args().len() {
                    let lane = u32::try_from(self.b[inst].imm_arg(index)).ok();
                    let (source, lane) = lane.map_or((undef, 0), |lane| (args[(lane / lanes) as usize], lane % lanes));
                    pieces.extend((0..pieces_per_element(ty)).map(|word| self.element_piece(source, lane, word)));
                }
                pieces
            }
            _ => args.iter().flat_map(|&arg| self.pieces_of(arg)).collect(),
        };
        self.set_pieces(result, &pieces);
    }

    /// Reads or replaces an element. An index that is not constant selects among all of them.
    fn index(&mut self, opcode: G, args: &[VReg]) -> Pieces {
        let (ty, index) = (self.b.ty(args[0]), args[args.len() - 1]);
        let per_element = pieces_per_element(ty);
        let constant = self.b.bits_of(index).map(|lane| lane.min((ty.lanes() - 1).into()) as u32);
        let element = |this: &mut Self, value, lane| -> Pieces {
            (0..per_element).map(|word| this.element_piece(value, lane, word)).collect()
        };
        let mut pieces = match opcode {
            G::InsertElement => self.pieces_of(args[0]),
            _ => element(self, args[0], constant.unwrap_or(0)),
        };
        let lanes = match (constant, opcode) {
            (Some(lane), G::InsertElement) => lane..lane + 1,
            (Some(_), _) => 0..0,
            (None, _) => u32::from(opcode == G::ExtractElement)..ty.lanes(),
        };
        let position = constant.is_none().then(|| {
            let (piece, bits) = (self.piece(index, 0), self.b.ty(index).bits());
            let low = if bits == 1 { piece.reg } else { self.materialize(piece, Type::I32) };
            self.extend(low, bits.min(WORD), false)
        });
        let legal = if per_element > 1 { Type::I32 } else { register_type(ty.element()) };
        for lane in lanes {
            let (source, start) = if opcode == G::InsertElement { (args[1], lane * per_element) } else { (args[0], 0) };
            let is_chosen = position.map(|position| self.b.icmp_imm(IntPredicate::Eq, position, lane.into()));
            for (old, new) in pieces[start as usize..].iter_mut().zip(element(self, source, lane)) {
                *old = is_chosen.map_or(new, |is_chosen| {
                    let [new, old] = [new, *old].map(|piece| self.materialize(piece, legal));
                    Piece::whole(self.select(is_chosen, new, old))
                });
            }
        }
        pieces
    }
}
