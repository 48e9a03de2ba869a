//! The registers that carry a value of any type from one block to another, and the phis of those.

use comber_mir::{G, Inst, InstFlags, Operand, Position, Type, VReg};
use smallvec::SmallVec;

use super::words::tiles_words;
use super::{Leaf, Pieces, has_wide_elements, piece_count, piece_type, register_type};
use crate::legalize::{Legalizer, Regs, WORD};

/// The most bits in one register.
const MAX_CARRIER_BITS: u32 = 32 * WORD;
/// A carrier may have any number of elements up to this many bits. A larger one has a power of two of them.
const MAX_IRREGULAR_BITS: u32 = 4 * WORD;

/// A phi of the original code, and the phis of its carriers, which have no operands yet.
pub(in crate::legalize) struct OpenPhi {
    pub original: Inst,
    parts: SmallVec<[Inst; 2]>,
}

impl Legalizer<'_, '_, '_> {
    /// Cuts a type into the scalars and vectors that each go in one carrier. Each has one piece for each element.
    fn chunks(&self, ty: Type) -> SmallVec<[Type; 2]> {
        let mut chunks = SmallVec::new();
        for Leaf { ty, .. } in self.leaves(ty) {
            if !ty.is_vector() || has_wide_elements(ty) || !tiles_words(ty) {
                chunks.extend(std::iter::repeat_n(piece_type(ty), piece_count(ty)));
                continue;
            }
            let mut lanes_left = ty.lanes();
            while lanes_left > 0 {
                let fitting = lanes_left.min(MAX_CARRIER_BITS / ty.element_bits());
                let is_short = fitting * ty.element_bits() <= MAX_IRREGULAR_BITS;
                let taken = if is_short { fitting } else { 1 << fitting.ilog2() };
                chunks.push(ty.element().vector(taken as u16));
                lanes_left -= taken;
            }
        }
        chunks
    }

    pub(in crate::legalize) fn carriers(&mut self, value: VReg) -> Regs {
        let pieces = self.pieces_of(value);
        let mut rest = &pieces[..];
        let mut carriers = Regs::new();
        for chunk in self.chunks(self.b.ty(value)) {
            let (own, later) = rest.split_at(chunk.lanes() as usize);
            if chunk.is_vector() {
                let words = self.word_pieces(own, chunk);
                carriers.push(self.join(&words));
            } else {
                carriers.push(self.materialize(own[0], register_type(chunk)));
            }
            rest = later;
        }
        carriers
    }

    pub(in crate::legalize) fn set_carriers(&mut self, value: VReg, carriers: &[VReg]) {
        let mut pieces = Pieces::new();
        for (chunk, &carrier) in self.chunks(self.b.ty(value)).into_iter().zip(carriers) {
            pieces.extend(self.pieces_in_register(carrier, chunk));
        }
        self.set_pieces(value, &pieces);
    }

    /// Packs a vector where it is defined, rather than in the blocks, perhaps of a loop, that use it.
    pub(in crate::legalize) fn compact(&mut self, value: VReg) {
        let pieces = self.pieces_of(value);
        if pieces.iter().any(|piece| self.b.constant_of(piece.reg).is_none()) {
            let carriers = self.carriers(value);
            self.set_carriers(value, &carriers);
        }
    }

    /// Gives a phi's result its carriers. The values that it takes may not have been legalized yet.
    pub(in crate::legalize) fn open_phi(&mut self, phi: Inst) -> OpenPhi {
        let result = self.b[phi].result();
        let chunks = self.chunks(self.b.ty(result));
        let carriers: Regs = chunks.iter().map(|&chunk| self.b.new_vreg(register_type(chunk))).collect();
        self.set_carriers(result, &carriers);
        let parts = carriers.iter().map(|&carrier| self.b.define(G::Phi, carrier, &[])).collect();
        OpenPhi { original: phi, parts }
    }

    /// Gives the phis of the carriers their operands.
    pub(in crate::legalize) fn close_phi(&mut self, phi: &OpenPhi) {
        let mut incoming = SmallVec::<[(Regs, Operand); 2]>::new();
        for index in (0..self.b[phi.original].args().len()).step_by(2) {
            let value = self.b[phi.original].arg(index);
            let pred = self.b[phi.original].block_arg(index + 1);
            self.b.at = Position::Before(self.b.terminator(pred));
            self.b.flags = InstFlags::empty();
            incoming.push((self.carriers(value), pred.into()));
        }
        for (index, &part) in phi.parts.iter().enumerate() {
            let pairs = incoming.iter().flat_map(|(carriers, pred)| [carriers[index].into(), *pred]);
            let operands: SmallVec<[Operand; 4]> = pairs.collect();
            self.b.append_operands(part, &operands);
        }
    }
}
