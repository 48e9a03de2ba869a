//! Soft clauses: consecutive scalar, or consecutive vector, memory instructions.
//!
//! With XNACK a page fault replays a clause as a whole, so no member may overwrite a source of any (LLVM's
//! `checkSoftClauseHazards`). Any other instruction ends a clause.

use comber_amdgpu_mc::{Desc, Flags};
use comber_mir::{InstData, PhysReg};

use crate::late::dataflow::unite;
use crate::late::edit::{reads, writes};

/// The open scalar clause and the open vector one. There are both only where paths meet.
#[derive(Clone, Default)]
pub(super) struct Clauses([Clause; 2]);

#[derive(Clone, Default)]
struct Clause {
    read: Vec<PhysReg>,
    written: Vec<PhysReg>,
    /// Its only load overwrites a source, so no other may join.
    is_full: bool,
}

impl Clause {
    fn clear(&mut self) {
        self.read.clear();
        self.written.clear();
        self.is_full = false;
    }
}

#[inline]
fn unit(desc: &Desc) -> Option<usize> {
    desc.is(Flags::SMEM | Flags::VMEM).then(|| usize::from(desc.is(Flags::VMEM)))
}

fn overwrites_source(data: &InstData) -> bool {
    writes(data).any(|written| reads(data).any(|read| read.overlaps(written)))
}

impl Clauses {
    pub fn join(&mut self, other: &Clauses) -> bool {
        self.0.iter_mut().zip(&other.0).fold(false, |has_grown, (ours, theirs)| {
            let fills = theirs.is_full && !std::mem::replace(&mut ours.is_full, true);
            has_grown | fills | unite(&mut ours.read, &theirs.read) | unite(&mut ours.written, &theirs.written)
        })
    }

    #[inline]
    pub fn clear(&mut self) {
        self.0.iter_mut().for_each(Clause::clear);
    }

    /// Whether the instruction must not join the open clause.
    #[inline]
    pub fn are_spoilt_by(&self, data: &InstData, desc: &Desc) -> bool {
        let Some(clause) = unit(desc).map(|unit| &self.0[unit]).filter(|clause| !clause.written.is_empty()) else {
            return false;
        };
        let meets = |members: &[PhysReg], reg: PhysReg| members.iter().any(|member| member.overlaps(reg));
        // A store could change what an earlier load reads when it is replayed.
        desc.is(Flags::STORE)
            || clause.is_full
            || overwrites_source(data)
            || reads(data).any(|reg| meets(&clause.written, reg))
            || writes(data).any(|reg| meets(&clause.read, reg))
    }

    #[inline]
    pub fn extend(&mut self, data: &InstData, desc: &Desc) {
        let Some(unit) = unit(desc) else { return self.clear() };
        self.0[1 - unit].clear();
        let clause = &mut self.0[unit];
        clause.is_full |=
            writes(data).any(|reg| clause.read.iter().any(|read| read.overlaps(reg))) || overwrites_source(data);
        reads(data).for_each(|reg| _ = unite(&mut clause.read, &[reg]));
        writes(data).for_each(|reg| _ = unite(&mut clause.written, &[reg]));
    }
}
