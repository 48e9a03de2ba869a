//! The instructions that only move elements and members. Unless an index is variable, they only list pieces anew.
//!
//! An insertion into a value that has no later use overwrites that value's pieces, so a chain of them takes linear time.

use std::ops::Range;

use comber_mir::{Inst, IntPredicate, Type, VReg};

use super::{Piece, Pieces, piece_count, piece_type, pieces_per_element, register_type};
use crate::legalize::Signedness::Unsigned;
use crate::legalize::{Legalizer, WORD};

impl Legalizer<'_, '_, '_> {
    /// A `Build` or a `Copy`.
    pub(in crate::legalize) fn build(&mut self, result: VReg, parts: &[VReg]) {
        let pieces: Pieces = parts.iter().flat_map(|&part| self.pieces_of(part)).collect();
        self.set_pieces(result, &pieces);
    }

    pub(in crate::legalize) fn bitcast(&mut self, result: VReg, value: VReg) {
        let from = self.b.ty(value);
        let to = self.b.ty(result);
        let mut pieces = self.pieces_of(value);
        if from.element_bits() != to.element_bits() {
            let words = self.word_pieces(&pieces, from);
            pieces = self.pieces_in(&words, to);
        }
        self.set_pieces(result, &pieces);
    }

    pub(in crate::legalize) fn shuffle(&mut self, inst: Inst, sources: &[VReg]) {
        let result = self.b[inst].result();
        let lanes = self.b.ty(sources[0]).lanes();
        let element_type = self.b.ty(result).element();
        let undef = self.b.undef(element_type);
        let mut pieces = Pieces::new();
        for position in sources.len()..self.b[inst].args().len() {
            pieces.extend(match u32::try_from(self.b[inst].imm_arg(position)) {
                Ok(index) => self.element_pieces(sources[(index / lanes) as usize], index % lanes),
                Err(_) => self.pieces_of(undef),
            });
        }
        self.set_pieces(result, &pieces);
    }

    pub(in crate::legalize) fn extract_value(&mut self, result: VReg, whole: VReg, index: usize) {
        let member = self.member_range(self.b.ty(whole), index);
        let span = self.span(whole);
        let pieces = Pieces::from_slice(&self.pieces[span.range()][member]);
        self.set_pieces(result, &pieces);
    }

    pub(in crate::legalize) fn insert_value(&mut self, result: VReg, whole: VReg, member: VReg, index: usize) {
        let start = self.member_range(self.b.ty(whole), index).start;
        self.replace_pieces(result, whole, start, member);
    }

    /// Which of a composite's pieces belong to one member.
    fn member_range(&mut self, ty: Type, index: usize) -> Range<usize> {
        if !self.member_starts.contains_key(&ty) {
            let mut count = 0;
            let mut starts = vec![count];
            for (member, _) in (0..).map_while(|index| self.info.types.member(ty, index)) {
                count += self.leaves(member).iter().map(|leaf| piece_count(leaf.ty)).sum::<usize>();
                starts.push(count);
            }
            self.member_starts.insert(ty, starts);
        }
        let starts = &self.member_starts[&ty];
        starts[index]..starts[index + 1]
    }

    /// Makes `result` the same as `whole`, except that the pieces of `part` replace those from `start` on.
    fn replace_pieces(&mut self, result: VReg, whole: VReg, start: usize, part: VReg) {
        let mut span = self.span(whole);
        let is_dead = self.uses_left[whole] == 0 && self.b.constant_of(whole).is_none();
        if !is_dead {
            let copy = self.pieces_of(whole);
            span = self.add_pieces(&copy);
        }
        let new = self.pieces_of(part);
        self.pieces[span.range()][start..][..new.len()].copy_from_slice(&new);
        self.spans[result] = Some(span);
    }

    /// The lane that a constant index names. One that is out of range gives poison, so any lane will do.
    fn constant_lane(&self, index: VReg, ty: Type) -> Option<u32> {
        let last = ty.lanes() - 1;
        Some(self.b.bits_of(index)?.min(last.into()) as u32)
    }

    /// An index that is not constant selects among all elements.
    pub(in crate::legalize) fn extract_element(&mut self, result: VReg, vector: VReg, index: VReg) {
        let ty = self.b.ty(vector);
        let constant = self.constant_lane(index, ty);
        let mut pieces = self.element_pieces(vector, constant.unwrap_or(0));
        if constant.is_none() {
            let position = self.index_as_word(index);
            for lane in 1..ty.lanes() {
                let is_chosen = self.b.icmp_imm(IntPredicate::Eq, position, lane.into());
                let candidate = self.element_pieces(vector, lane);
                self.replace_if(is_chosen, &mut pieces, &candidate, ty);
            }
        }
        self.set_pieces(result, &pieces);
    }

    /// An index that is not constant takes a select for each element.
    pub(in crate::legalize) fn insert_element(&mut self, result: VReg, vector: VReg, element: VReg, index: VReg) {
        let ty = self.b.ty(vector);
        let per_element = pieces_per_element(ty) as usize;
        if let Some(lane) = self.constant_lane(index, ty) {
            return self.replace_pieces(result, vector, lane as usize * per_element, element);
        }
        let mut pieces = self.pieces_of(vector);
        let position = self.index_as_word(index);
        for (lane, old) in (0..).zip(pieces.chunks_mut(per_element)) {
            let is_chosen = self.b.icmp_imm(IntPredicate::Eq, position, lane);
            let new = self.pieces_of(element);
            self.replace_if(is_chosen, old, &new, ty);
        }
        self.set_pieces(result, &pieces);
    }

    fn index_as_word(&mut self, index: VReg) -> VReg {
        let piece = self.piece(index, 0);
        let bits = self.b.ty(index).bits();
        let low = if bits == 1 { piece.reg } else { self.materialize(piece, Type::I32) };
        self.extend(low, bits.min(WORD), Unsigned)
    }

    /// Makes the pieces of an element of a `ty` those of another, where `condition` holds.
    fn replace_if(&mut self, condition: VReg, pieces: &mut [Piece], replacements: &[Piece], ty: Type) {
        let legal = register_type(piece_type(ty));
        for (piece, &replacement) in pieces.iter_mut().zip(replacements) {
            let new = self.materialize(replacement, legal);
            let old = self.materialize(*piece, legal);
            *piece = Piece::whole(self.select(condition, new, old));
        }
    }
}
