//! A page fault may replay a whole run of memory instructions, however long. LLVM 22 looks back over only five
//! (LLVM pull request 220806).

use super::Verdict;
use crate::check::footprint::{Footprint, Unit};
use crate::registers::Span;

/// The latest consecutive memory instructions of one unit.
#[derive(Default)]
pub(super) struct LongClause {
    unit: Option<Unit>,
    read: Vec<Span>,
    written: Vec<Span>,
    overwrites_source: bool,
}

impl LongClause {
    #[inline]
    pub fn issue(&mut self, next: &Footprint) -> Verdict {
        if self.unit != Some(next.unit) {
            self.unit = Some(next.unit);
            self.read.clear();
            self.written.clear();
            self.overwrites_source = false;
        }
        if !matches!(next.unit, Unit::ScalarMemory | Unit::VectorMemory) {
            return Ok(());
        }
        let follows_load = !self.written.is_empty();
        add(&mut self.read, next.reads.iter().map(|read| read.span));
        add(&mut self.written, next.writes.iter().copied());
        self.overwrites_source |= self.read.iter().any(|&source| next.writes_to(source));
        self.overwrites_source |= self.written.iter().any(|&result| next.reads_from(result));
        if follows_load && self.overwrites_source {
            return Err("a long memory clause that XNACK may replay overwrites one of its own sources");
        }
        Ok(())
    }
}

fn add(set: &mut Vec<Span>, spans: impl Iterator<Item = Span>) {
    for span in spans {
        if !set.contains(&span) {
            set.push(span);
        }
    }
}
