//! The registers that carry a value of any type from one block to another, and the phis of those.

use comber_mir::{Block, G, Inst, InstFlags, Operand, Position, Type, VReg};
use smallvec::SmallVec;

use super::{Home, Leaf, can_run, is_one_piece, piece_count, piece_type, register_type};
use crate::legalize::{Legalizer, Regs, WORD};
use crate::node::Node;

/// The most bits in one register.
const MAX_CARRIER_BITS: u32 = 32 * WORD;
/// A carrier may have any number of elements up to this many bits. A larger one has a power of two of them.
const MAX_IRREGULAR_BITS: u32 = 4 * WORD;

/// A phi of the original code, whose operands have not been legalized yet.
pub(in crate::legalize) struct OpenPhi<'l> {
    original: Inst,
    /// The phis of its carriers, which have no operands yet. There are none if it is the phi of its only carrier.
    parts: Option<&'l [Inst]>,
}

/// How many of a vector's last `lanes_left` elements go in the next carrier.
fn lanes_in_carrier(ty: Type, lanes_left: u32) -> u32 {
    let fitting = lanes_left.min(MAX_CARRIER_BITS / ty.element_bits());
    let is_short = fitting * ty.element_bits() <= MAX_IRREGULAR_BITS;
    if is_short { fitting } else { 1 << fitting.ilog2() }
}

/// Whether a value's only carrier is its [register](Legalizer::register).
#[inline]
fn has_one_carrier(ty: Type) -> bool {
    if ty.is_vector() {
        can_run(ty) && lanes_in_carrier(ty, ty.lanes()) == ty.lanes()
    } else {
        is_one_piece(ty) && !ty.is_composite()
    }
}

impl<'l> Legalizer<'l, '_, '_> {
    /// Cuts a type into the scalars and vectors that each go in one carrier. Each has one piece for each element.
    fn chunks(&self, ty: Type) -> SmallVec<[Type; 2]> {
        let mut chunks = SmallVec::new();
        for Leaf { ty, .. } in self.leaves(ty) {
            if !ty.is_vector() || !can_run(ty) {
                chunks.extend(std::iter::repeat_n(piece_type(ty), piece_count(ty)));
                continue;
            }
            let mut lanes_left = ty.lanes();
            while lanes_left > 0 {
                let taken = lanes_in_carrier(ty, lanes_left);
                chunks.push(ty.element().vector(taken as u16));
                lanes_left -= taken;
            }
        }
        chunks
    }

    pub(in crate::legalize) fn carriers(&mut self, value: VReg) -> Regs {
        let mut carriers = Regs::new();
        if has_one_carrier(self.b.ty(value)) {
            carriers.push(self.register(value));
            return carriers;
        }
        let mut rest = self.pieces_of(value);
        for chunk in self.chunks(self.b.ty(value)) {
            let (own, later) = rest.split_at(chunk.lanes() as usize);
            if chunk.is_vector() {
                let words = self.word_pieces(own, chunk);
                carriers.push(self.join(words));
            } else {
                carriers.push(self.materialize(own[0], register_type(chunk)));
            }
            rest = later;
        }
        carriers
    }

    pub(in crate::legalize) fn set_carriers(&mut self, value: VReg, carriers: &[VReg]) {
        let ty = self.b.ty(value);
        if has_one_carrier(ty) {
            return self.set_register(value, carriers[0]);
        }
        let mut pieces = self.scratch.list_for(piece_count(ty));
        for (chunk, &carrier) in self.chunks(ty).into_iter().zip(carriers) {
            pieces.extend_from_slice(self.pieces_in_register(carrier, chunk));
        }
        self.set_pieces(value, pieces.into_bump_slice());
    }

    /// Packs a vector where it is defined, rather than in the blocks, perhaps of a loop, that use it.
    pub(in crate::legalize) fn compact(&mut self, value: VReg) {
        let is_constant = match self.home(value) {
            Home::Run(first) => self.b.constant_of(first.reg).is_some(),
            _ => self.pieces_of(value).iter().all(|piece| self.b.constant_of(piece.reg).is_some()),
        };
        if !is_constant {
            let carriers = self.carriers(value);
            self.set_carriers(value, &carriers);
        }
    }

    /// Gives a phi's result its carriers. The values that it takes may not have been legalized yet.
    pub(in crate::legalize) fn open_phi(&mut self, phi: Node) -> OpenPhi<'l> {
        if has_one_carrier(phi.ty) {
            let carrier = self.retype_result(phi.inst, 0, phi.result, register_type(phi.ty));
            self.set_whole_register(phi.result, carrier);
            return OpenPhi { original: phi.inst, parts: None };
        }
        let chunks = self.chunks(phi.ty);
        let carriers: Regs = chunks.iter().map(|&chunk| self.b.new_vreg(register_type(chunk))).collect();
        self.set_carriers(phi.result, &carriers);
        let parts = self.scratch.collect(carriers.iter().map(|&carrier| self.b.define(G::Phi, carrier, &[])));
        OpenPhi { original: phi.inst, parts: Some(parts.into_bump_slice()) }
    }

    /// Gives the phis of the carriers their operands.
    pub(in crate::legalize) fn close_phi(&mut self, phi: OpenPhi) {
        self.b.loc = self.b[phi.original].loc;
        match phi.parts {
            Some(parts) => self.close_parts(phi.original, parts),
            None => self.close_in_place(phi.original),
        }
    }

    /// Prepares to emit at the end of a phi's predecessor.
    fn emit_at_end_of(&mut self, pred: Block) {
        self.block = pred;
        self.b.at = Position::Before(self.b.terminator(pred));
        self.b.flags = InstFlags::empty();
    }

    fn close_in_place(&mut self, phi: Inst) {
        for index in (0..self.b[phi].args().len()).step_by(2) {
            let data = &self.b[phi];
            let value = data.arg(index);
            let pred = data.block_arg(index + 1);
            let carrier = self.values[value].register_in(pred).unwrap_or_else(|| {
                self.emit_at_end_of(pred);
                self.gather(value)
            });
            self.b[phi].args_mut()[index] = carrier.into();
        }
    }

    fn close_parts(&mut self, phi: Inst, parts: &[Inst]) {
        let operands_each = self.b[phi].args().len();
        let operands = self.scratch.slice_of(Operand::Imm(0), parts.len() * operands_each);
        for index in (0..operands_each).step_by(2) {
            let value = self.b[phi].arg(index);
            let pred = self.b[phi].block_arg(index + 1);
            self.emit_at_end_of(pred);
            for (part, &carrier) in self.carriers(value).iter().enumerate() {
                operands[part * operands_each + index] = carrier.into();
                operands[part * operands_each + index + 1] = pred.into();
            }
        }
        for (index, &part) in parts.iter().enumerate() {
            self.b.append_operands(part, &operands[index * operands_each..][..operands_each]);
        }
        self.b.erase(phi);
    }
}
