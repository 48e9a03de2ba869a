//! Splits loads and stores into accesses of a byte, two bytes or whole words.

use comber_mir::{Builder, G, Inst, InstFlags, MemOperand, Type, VReg};
use smallvec::SmallVec;

use super::values::{Leaf, Piece, Pieces, piece_count, tuple_type, word_count};
use super::{Legalizer, WORD_BYTES};

/// An access of up to this many bytes may have any number of words. A larger one has a power of two of them.
const MAX_IRREGULAR_BYTES: u32 = 16;

/// One access that an instruction can make.
pub struct Part {
    /// In bytes, from the start of the whole access.
    pub offset: u32,
    /// The register's type: `i32` for less than a word.
    pub ty: Type,
    /// Describes this part alone.
    pub mem: MemOperand,
}

impl Part {
    /// An access of whole words that needs no splitting.
    pub fn whole(ty: Type, mem: MemOperand) -> Part {
        Part { offset: 0, ty: tuple_type(word_count(ty)), mem }
    }

    /// The address of this part, given that of the whole.
    pub fn address(&self, b: &mut Builder, base: VReg) -> VReg {
        b.flags = InstFlags::NUW | InstFlags::INBOUNDS;
        if self.offset == 0 { base } else { b.binary_imm(G::Add, base, self.offset.into()) }
    }
}

/// The most bytes, up to `limit`, that one access can have.
fn access_size(limit: u32) -> u32 {
    if (WORD_BYTES..=MAX_IRREGULAR_BYTES).contains(&limit) { limit - limit % WORD_BYTES } else { 1 << limit.ilog2() }
}

impl Legalizer<'_, '_, '_> {
    /// The parts of one leaf of the value that `mem` accesses.
    fn parts(&self, leaf: Leaf, mem: &MemOperand) -> SmallVec<[Part; 2]> {
        let mut offset = leaf.offset as u32;
        let end = offset + leaf.ty.bits().div_ceil(8);
        // A value that cannot start with a word has none, so that no part straddles two of its registers.
        let widest_first = self.target.max_access(&mem.part(offset, end - offset));
        let mut parts = SmallVec::new();
        while offset < end {
            let rest = mem.part(offset, end - offset);
            let widest = if widest_first < WORD_BYTES { widest_first } else { self.target.max_access(&rest) };
            let size = access_size(rest.size.min(widest));
            parts.push(Part { offset, ty: tuple_type(size.div_ceil(WORD_BYTES)), mem: mem.part(offset, size) });
            offset += size;
        }
        parts
    }

    /// Loads `result` in parts, each emitted by `load`.
    pub fn load_parts(&mut self, result: VReg, mem: &MemOperand, mut load: impl FnMut(&mut Builder, &Part) -> VReg) {
        let mut pieces = Pieces::new();
        for leaf in self.leaves(self.b.ty(result)) {
            let mut words = Pieces::new();
            // The parts that are smaller than a word come after all others.
            let mut bytes = Pieces::new();
            for part in self.parts(leaf, mem) {
                let loaded = Piece::whole(load(&mut self.b, &part));
                if part.mem.size < WORD_BYTES {
                    bytes.extend((0..part.mem.size).map(|byte| loaded.at(8 * byte)));
                } else {
                    words.extend(loaded.words(part.mem.size / WORD_BYTES));
                }
            }
            words.extend(self.word_pieces(&bytes, Type::I8.vector(WORD_BYTES as u16)));
            pieces.extend(self.pieces_in(&words, leaf.ty));
        }
        self.set_pieces(result, &pieces);
    }

    /// Stores `value` in parts, each emitted by `store`.
    pub fn store_parts(&mut self, value: VReg, mem: &MemOperand, mut store: impl FnMut(&mut Builder, &Part, VReg)) {
        let pieces = self.pieces_of(value);
        let mut rest = &pieces[..];
        for leaf in self.leaves(self.b.ty(value)) {
            let (own, later) = rest.split_at(piece_count(leaf.ty));
            let words = self.word_pieces(own, leaf.ty);
            for part in self.parts(leaf, mem) {
                let data = self.bytes_of(&words, part.offset - leaf.offset as u32, part.mem.size);
                store(&mut self.b, &part, data);
            }
            rest = later;
        }
    }

    /// A register that starts with the `size` bytes at `offset` of some words.
    fn bytes_of(&mut self, words: &[Piece], offset: u32, size: u32) -> VReg {
        let words = &words[(offset / WORD_BYTES) as usize..];
        if size < WORD_BYTES {
            let byte = offset % WORD_BYTES;
            self.materialize(words[0].at(8 * byte), Type::I32)
        } else {
            self.join(&words[..(size / WORD_BYTES) as usize])
        }
    }

    pub(super) fn load(&mut self, inst: Inst) {
        let result = self.b[inst].result();
        let mem = self.b[inst].mem()[0];
        let base = self.register(self.b[inst].arg(0));
        self.load_parts(result, &mem, |b, part| {
            let address = part.address(b, base);
            b.without_flags().load(part.ty, address, part.mem)
        });
    }

    pub(super) fn store(&mut self, inst: Inst) {
        let value = self.b[inst].arg(0);
        let mem = self.b[inst].mem()[0];
        let base = self.register(self.b[inst].arg(1));
        self.store_parts(value, &mem, |b, part, data| {
            let address = part.address(b, base);
            b.without_flags().store(data, address, part.mem);
        });
    }
}
