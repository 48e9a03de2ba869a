//! The instructions that only move elements and members. Unless an index is variable, they only list pieces anew.
//!
//! An insertion into a value that has no later use overwrites that value's pieces, so a chain of them takes linear time.

use std::ops::Range;

use comber_mir::{Inst, IntPredicate, Type, VReg};

use super::{Home, Piece, can_run, has_wide_elements, piece_count, piece_type, pieces_per_element, register_type};
use crate::legalize::Signedness::Unsigned;
use crate::legalize::{Legalizer, WORD};

impl Legalizer<'_, '_, '_> {
    pub(in crate::legalize) fn copy(&mut self, result: VReg, value: VReg) {
        match self.home(value) {
            Home::Run(first) if self.b.ty(result) == self.b.ty(value) => self.set_home(result, Home::Run(first)),
            _ => {
                let pieces = self.pieces_of(value);
                self.set_pieces(result, pieces);
            }
        }
    }

    pub(in crate::legalize) fn build(&mut self, result: VReg, parts: &[VReg]) {
        let mut pieces = self.scratch.list_for(parts.len());
        for &part in parts {
            match self.home(part) {
                Home::Run(only) if !self.b.ty(part).is_vector() => pieces.push(only),
                _ => pieces.extend_from_slice(self.pieces_of(part)),
            }
        }
        self.set_pieces(result, pieces.into_bump_slice());
    }

    pub(in crate::legalize) fn bitcast(&mut self, result: VReg, value: VReg) {
        let from = self.b.ty(value);
        let to = self.b.ty(result);
        if let Home::Run(first) = self.home(value)
            && first.offset.is_multiple_of(WORD)
            && can_run(from)
            && can_run(to)
        {
            return self.set_home(result, Home::Run(first));
        }
        let mut pieces = self.pieces_of(value);
        if from.element_bits() != to.element_bits() {
            let words = self.word_pieces(pieces, from);
            pieces = self.pieces_in(words, to);
        }
        self.set_pieces(result, pieces);
    }

    pub(in crate::legalize) fn shuffle(&mut self, inst: Inst) {
        let data = &self.b[inst];
        let result = data.result();
        let left = data.arg(0);
        let right = data.arg(1);
        let ty = self.b.ty(left);
        let left = self.home(left);
        if let Some(first) = self.part_of_run(inst, left, ty) {
            return self.set_home(result, Home::Run(first));
        }
        let right = self.home(right);
        let undef = Piece::whole(self.b.undef(register_type(piece_type(ty))));
        let per_element = pieces_per_element(ty);
        let mut pieces = self.scratch.list_for(piece_count(self.b.ty(result)));
        for index in self.mask(inst) {
            for word in 0..per_element {
                pieces.push(match index {
                    Some(lane) if lane < ty.lanes() => self.piece_at(left, ty, lane * per_element + word),
                    Some(lane) => self.piece_at(right, ty, (lane - ty.lanes()) * per_element + word),
                    None => undef,
                });
            }
        }
        self.set_pieces(result, pieces.into_bump_slice());
    }

    /// The index of each element that a shuffle takes, unless it is undefined.
    #[inline]
    fn mask(&self, shuffle: Inst) -> impl Iterator<Item = Option<u32>> {
        self.b[shuffle].args()[2..].iter().map(|index| u32::try_from(index.imm()?).ok())
    }

    /// The first piece of a shuffle's result, if that is a run within its left operand, a `ty` with this home.
    fn part_of_run(&self, shuffle: Inst, left: Home, ty: Type) -> Option<Piece> {
        let Home::Run(run) = left else { return None };
        let mut mask = self.mask(shuffle);
        let start = mask.next()??;
        let mut last = start;
        for index in mask {
            last += 1;
            if index != Some(last) {
                return None;
            }
        }
        let first = run.at(start * ty.element_bits());
        if last < ty.lanes() && first.offset.is_multiple_of(WORD) { Some(first) } else { None }
    }

    pub(in crate::legalize) fn extract_value(&mut self, result: VReg, whole: VReg, index: usize) {
        let member = self.member_range(self.b.ty(whole), index);
        let pieces = match self.home(whole) {
            Home::Overwritable(list) => self.scratch.copy(&self.overwritable[list][member]),
            _ => &self.pieces_of(whole)[member],
        };
        self.set_pieces(result, pieces);
    }

    pub(in crate::legalize) fn insert_value(&mut self, result: VReg, whole: VReg, member: VReg, index: usize) {
        let start = self.member_range(self.b.ty(whole), index).start;
        self.replace_pieces(result, whole, start, member);
    }

    /// Which of a composite's pieces belong to one member.
    fn member_range(&mut self, ty: Type, index: usize) -> Range<usize> {
        if !self.member_starts.contains_key(&ty) {
            let mut count = 0;
            let mut starts = self.scratch.list();
            starts.push(count);
            for (member, _) in (0..).map_while(|index| self.info.types.member(ty, index)) {
                count += self.leaves(member).iter().map(|leaf| piece_count(leaf.ty)).sum::<usize>();
                starts.push(count);
            }
            self.member_starts.insert(ty, starts.into_bump_slice());
        }
        let starts = &self.member_starts[&ty];
        starts[index]..starts[index + 1]
    }

    /// Makes `result` the same as `whole`, except that the pieces of `part` replace those from `start` on.
    fn replace_pieces(&mut self, result: VReg, whole: VReg, start: usize, part: VReg) {
        let new = self.pieces_of(part);
        let list = match self.home(whole) {
            Home::Overwritable(list) if self.survey.is_dead(whole) => list,
            _ => {
                let copy = self.scratch.copy(self.pieces_of(whole));
                self.overwritable.push(copy);
                self.overwritable.len() - 1
            }
        };
        self.overwritable[list][start..][..new.len()].copy_from_slice(new);
        self.set_home(result, Home::Overwritable(list));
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
        if let Some(lane) = constant
            && !has_wide_elements(ty)
        {
            let piece = self.piece(vector, lane);
            return self.set_home(result, Home::Run(piece));
        }
        let pieces = self.element_pieces(vector, constant.unwrap_or(0));
        if constant.is_none() {
            let position = self.index_as_word(index);
            for lane in 1..ty.lanes() {
                let is_chosen = self.b.icmp_imm(IntPredicate::Eq, position, lane.into());
                let candidate = self.element_pieces(vector, lane);
                self.replace_if(is_chosen, pieces, candidate, ty);
            }
        }
        self.set_pieces(result, pieces);
    }

    /// An index that is not constant takes a select for each element.
    pub(in crate::legalize) fn insert_element(&mut self, result: VReg, vector: VReg, element: VReg, index: VReg) {
        let ty = self.b.ty(vector);
        let per_element = pieces_per_element(ty) as usize;
        if let Some(lane) = self.constant_lane(index, ty) {
            return self.replace_pieces(result, vector, lane as usize * per_element, element);
        }
        let pieces = self.scratch.copy(self.pieces_of(vector));
        let position = self.index_as_word(index);
        for (lane, old) in (0..).zip(pieces.chunks_mut(per_element)) {
            let is_chosen = self.b.icmp_imm(IntPredicate::Eq, position, lane);
            let new = self.pieces_of(element);
            self.replace_if(is_chosen, old, new, ty);
        }
        self.set_pieces(result, pieces);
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
