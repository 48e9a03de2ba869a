//! Soft clauses: consecutive scalar, or consecutive vector, memory instructions.
//!
//! With XNACK a page fault replays a clause as a whole, so no member may overwrite a source of any (LLVM's
//! `checkSoftClauseHazards`). Any other instruction ends a clause.

use comber_amdgpu_mc::{Desc, Flags};
use comber_mir::{InstData, List, PhysReg, Scratch};

use crate::late::dataflow::{add_member, assign, unite, unite_flags};
use crate::late::edit::{overlaps_any, reads, reads_from, writes};

/// The open clauses. There are both only where paths meet.
pub(super) struct Clauses<'s> {
    scalar: Clause<'s>,
    vector: Clause<'s>,
}

impl<'s> Clauses<'s> {
    pub fn new(scratch: &'s Scratch) -> Self {
        let none = || Clause { read: scratch.list(), written: scratch.list(), is_full: false };
        Clauses { scalar: none(), vector: none() }
    }

    pub fn assign(&mut self, other: &Clauses) {
        self.scalar.assign(&other.scalar);
        self.vector.assign(&other.vector);
    }

    /// Adds the clauses that are open on another path, and returns whether that is news.
    pub fn join(&mut self, other: &Clauses) -> bool {
        let has_scalar_grown = self.scalar.join(&other.scalar);
        let has_vector_grown = self.vector.join(&other.vector);
        has_scalar_grown || has_vector_grown
    }

    #[inline]
    pub fn clear(&mut self) {
        self.scalar.clear();
        self.vector.clear();
    }

    /// Whether the instruction must not join the open clause of its kind.
    #[inline]
    pub fn are_spoilt_by(&self, data: &InstData, desc: &Desc) -> bool {
        if desc.is(Flags::VMEM) {
            self.vector.is_spoilt_by(data, desc)
        } else {
            desc.is(Flags::SMEM) && self.scalar.is_spoilt_by(data, desc)
        }
    }

    /// Adds the instruction to the clause of its kind, and ends any other.
    #[inline]
    pub fn extend(&mut self, data: &InstData, desc: &Desc) {
        if desc.is(Flags::VMEM) {
            self.scalar.clear();
            self.vector.add(data);
        } else if desc.is(Flags::SMEM) {
            self.vector.clear();
            self.scalar.add(data);
        } else {
            self.clear();
        }
    }
}

struct Clause<'s> {
    read: List<'s, PhysReg>,
    written: List<'s, PhysReg>,
    /// A member overwrites a source, so no other may join.
    is_full: bool,
}

impl Clause<'_> {
    fn assign(&mut self, other: &Clause) {
        assign(&mut self.read, &other.read);
        assign(&mut self.written, &other.written);
        self.is_full = other.is_full;
    }

    fn join(&mut self, other: &Clause) -> bool {
        let mut has_grown = unite_flags(&mut self.is_full, other.is_full);
        has_grown |= unite(&mut self.read, &other.read);
        has_grown |= unite(&mut self.written, &other.written);
        has_grown
    }

    #[inline]
    fn clear(&mut self) {
        self.read.clear();
        self.written.clear();
        self.is_full = false;
    }

    fn is_spoilt_by(&self, data: &InstData, desc: &Desc) -> bool {
        if self.written.is_empty() {
            return false;
        }
        // A store could change what an earlier load reads when it is replayed.
        desc.is(Flags::STORE)
            || self.is_full
            || self.loses_source_to(data)
            || reads(data).any(|reg| overlaps_any(reg, &self.written))
    }

    /// Whether the instruction overwrites a source of a member, or one of its own.
    fn loses_source_to(&self, data: &InstData) -> bool {
        writes(data).any(|reg| overlaps_any(reg, &self.read) || reads_from(data, reg))
    }

    fn add(&mut self, data: &InstData) {
        self.is_full |= self.loses_source_to(data);
        for reg in reads(data) {
            add_member(&mut self.read, reg);
        }
        for reg in writes(data) {
            add_member(&mut self.written, reg);
        }
    }
}
