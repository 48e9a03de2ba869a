//! Splits loads and stores into accesses of a byte, two bytes or whole words.

use comber_mir::{Builder, G, Inst, InstFlags, MemOperand, Type, VReg};
use smallvec::SmallVec;

use super::Legalizer;
use super::values::{Piece, Pieces, tuple_type};

/// One access that an instruction can make.
pub struct Part {
    /// In bytes, from the start of the whole access.
    pub offset: u32,
    /// The register's type: `i32` for less than a word.
    pub ty: Type,
    pub mem: MemOperand,
}

impl Part {
    /// An access of whole words that needs no splitting.
    pub fn whole(ty: Type, mem: MemOperand) -> Part {
        Part { offset: 0, ty: tuple_type(ty.bits().div_ceil(32)), mem }
    }

    /// The address of this part, given that of the whole.
    pub fn address(&self, b: &mut Builder, base: VReg) -> VReg {
        b.flags = InstFlags::NUW | InstFlags::INBOUNDS;
        if self.offset == 0 { base } else { b.binary_imm(G::Add, base, self.offset.into()) }
    }
}

impl Legalizer<'_, '_, '_> {
    /// The parts of a scalar or a vector that starts `start` bytes into an access.
    fn parts(&self, ty: Type, start: u32, mem: &MemOperand) -> SmallVec<[Part; 2]> {
        let (mut parts, mut offset, end) = (SmallVec::new(), start, start + ty.bits().div_ceil(8));
        // A value that cannot start with a word has none, so that no part straddles two of its registers.
        let widest_first = self.target.max_access(&mem.part(start, end - start));
        while offset < end {
            let rest = mem.part(offset, end - offset);
            let widest = if widest_first < 4 { widest_first } else { self.target.max_access(&rest) };
            let size = match rest.size.min(widest) {
                size @ ..4 => size.min(2),
                size @ ..=16 => size / 4 * 4,
                size => 1 << size.ilog2(),
            };
            parts.push(Part { offset, ty: tuple_type(size.div_ceil(4)), mem: mem.part(offset, size) });
            offset += size;
        }
        parts
    }

    /// Loads `result` in parts, each emitted by `load`.
    pub fn load_parts(&mut self, result: VReg, mem: &MemOperand, mut load: impl FnMut(&mut Builder, &Part) -> VReg) {
        let mut pieces = Pieces::new();
        for (leaf, start) in self.leaves(self.b.ty(result)) {
            let (mut words, mut tail) = (Pieces::new(), Pieces::new());
            for part in self.parts(leaf, start as u32, mem) {
                let loaded = Piece::whole(load(&mut self.b, &part));
                match part.mem.size {
                    size @ ..4 => tail.extend((0..size).map(|byte| loaded.at(8 * byte))),
                    size => words.extend((0..size / 4).map(|word| loaded.at(32 * word))),
                }
            }
            if !tail.is_empty() {
                words.extend(self.word_pieces(&tail, Type::I8.vector(4)));
            }
            pieces.extend(self.pieces_in(&words, leaf));
        }
        self.set_pieces(result, &pieces);
    }

    /// Stores `value` in parts, each emitted by `store`.
    pub fn store_parts(&mut self, value: VReg, mem: &MemOperand, mut store: impl FnMut(&mut Builder, &Part, VReg)) {
        let (pieces, mut first) = (self.pieces_of(value), 0);
        for (leaf, start) in self.leaves(self.b.ty(value)) {
            let count = self.piece_count(leaf);
            let words = self.word_pieces(&pieces[first..first + count], leaf);
            first += count;
            for part in self.parts(leaf, start as u32, mem) {
                let byte = part.offset - start as u32;
                let words = &words[byte as usize / 4..];
                let data = match part.mem.size {
                    ..4 => self.materialize(words[0].at(byte % 4 * 8), Type::I32),
                    size => self.join(&words[..size as usize / 4]),
                };
                store(&mut self.b, &part, data);
            }
        }
    }

    pub(super) fn load(&mut self, inst: Inst) {
        let (result, mem) = (self.b[inst].result(), self.b[inst].mem()[0]);
        let base = self.register(self.b[inst].arg(0));
        self.load_parts(result, &mem, |b, part| {
            let address = part.address(b, base);
            b.without_flags().load(part.ty, address, part.mem)
        });
    }

    pub(super) fn store(&mut self, inst: Inst) {
        let (value, mem) = (self.b[inst].arg(0), self.b[inst].mem()[0]);
        let base = self.register(self.b[inst].arg(1));
        self.store_parts(value, &mem, |b, part, data| {
            let address = part.address(b, base);
            b.without_flags().store(data, address, part.mem);
        });
    }
}
