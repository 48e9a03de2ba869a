//! Splits loads and stores into accesses of a byte, two bytes or whole words.

use comber_mir::{Builder, G, Inst, InstFlags, List, MemOperand, Operand, Type, VReg};

use super::values::{Leaf, Piece, can_run, piece_count, tuple_type, word_count};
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

impl<'l> Legalizer<'l, '_, '_> {
    /// The access to a whole value, if one instruction can make it and the value is simply its register's bits.
    #[inline]
    fn only_part(&self, ty: Type, mem: &MemOperand) -> Option<Part> {
        if !can_run(ty) {
            return None;
        }
        let size = ty.bits().div_ceil(u8::BITS);
        let mem = mem.part(0, size);
        if access_size(size.min(self.target.max_access(&mem))) == size { Some(Part::whole(ty, mem)) } else { None }
    }

    /// A value that has an [only part](Self::only_part), in a register of that part's type.
    fn data_of(&mut self, value: VReg, part: &Part) -> VReg {
        if !self.b.ty(value).is_float() || self.b.ty(value).is_vector() {
            return self.register(value);
        }
        let piece = self.piece(value, 0);
        self.materialize(piece, part.ty)
    }

    /// The parts of one leaf of the value that `mem` accesses.
    fn parts(&self, leaf: Leaf, mem: &MemOperand) -> List<'l, Part> {
        let mut offset = leaf.offset as u32;
        let end = offset + leaf.ty.bits().div_ceil(8);
        // A value that cannot start with a word has none, so that no part straddles two of its registers.
        let widest_first = self.target.max_access(&mem.part(offset, end - offset));
        let mut parts = self.scratch.list();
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
        let ty = self.b.ty(result);
        if let Some(part) = self.only_part(ty, mem) {
            let loaded = load(&mut self.b, &part);
            return self.set_register(result, loaded);
        }
        let mut pieces = self.scratch.list_for(piece_count(ty));
        for leaf in self.leaves(ty) {
            let mut words = self.scratch.list_for(word_count(leaf.ty) as usize);
            // The parts that are smaller than a word come after all others.
            let mut bytes = self.scratch.list();
            for part in self.parts(leaf, mem) {
                let loaded = Piece::whole(load(&mut self.b, &part));
                if part.mem.size < WORD_BYTES {
                    bytes.extend((0..part.mem.size).map(|byte| loaded.at(8 * byte)));
                } else {
                    words.extend(loaded.words(part.mem.size / WORD_BYTES));
                }
            }
            words.extend_from_slice(self.word_pieces(bytes.into_bump_slice(), Type::I8.vector(WORD_BYTES as u16)));
            pieces.extend_from_slice(self.pieces_in(&words, leaf.ty));
        }
        self.set_pieces(result, pieces.into_bump_slice());
    }

    /// Stores `value` in parts, each emitted by `store`.
    pub fn store_parts(&mut self, value: VReg, mem: &MemOperand, mut store: impl FnMut(&mut Builder, &Part, VReg)) {
        if let Some(part) = self.only_part(self.b.ty(value), mem) {
            let data = self.data_of(value, &part);
            return store(&mut self.b, &part, data);
        }
        let mut rest = self.pieces_of(value);
        for leaf in self.leaves(self.b.ty(value)) {
            let (own, later) = rest.split_at(piece_count(leaf.ty));
            let words = self.word_pieces(own, leaf.ty);
            for part in self.parts(leaf, mem) {
                let data = self.bytes_of(words, part.offset - leaf.offset as u32, part.mem.size);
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

    /// Keeps a load or a store, with these arguments, as the only part of its access.
    #[inline(always)]
    fn keep_access(&mut self, inst: Inst, args: &[Operand], part: &Part) {
        let data = &mut self.b[inst];
        data.args_mut().copy_from_slice(args);
        data.flags = InstFlags::empty();
        // In all else, a part is like the whole.
        let whole = &data.mem()[0];
        if whole.size != part.mem.size || whole.align != part.mem.align {
            self.b.set_mem(inst, &[part.mem]);
        }
        self.keep(inst);
    }

    pub(super) fn load(&mut self, inst: Inst) {
        let data = &self.b[inst];
        let result = data.result();
        let mem = &data.mem()[0];
        let base = self.register(data.arg(0));
        if let Some(part) = self.only_part(self.b.ty(result), mem) {
            self.keep_access(inst, &[base.into()], &part);
            let loaded = self.retype_result(inst, 0, result, part.ty);
            return self.set_register(result, loaded);
        }
        self.load_parts(result, mem, |b, part| {
            let address = part.address(b, base);
            b.without_flags().load(part.ty, address, part.mem)
        });
    }

    pub(super) fn store(&mut self, inst: Inst) {
        let data = &self.b[inst];
        let value = data.arg(0);
        let mem = &data.mem()[0];
        let base = self.register(data.arg(1));
        if let Some(part) = self.only_part(self.b.ty(value), mem) {
            let data = self.data_of(value, &part);
            return self.keep_access(inst, &[data.into(), base.into()], &part);
        }
        self.store_parts(value, mem, |b, part, data| {
            let address = part.address(b, base);
            b.without_flags().store(data, address, part.mem);
        });
    }
}
