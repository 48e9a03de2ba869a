//! Where a statement is: where it may jump, and which work-items run it together.
//!
//! LLVM IR does not say where lanes meet again after arbitrary jumps. So lane operations and barriers appear only
//! inside *plain* conditionals and loops, which no jump leaves, and never after a return.

use super::Generator;
use crate::program::{Statement, Target, Variable};

const DEEPEST_NESTING: usize = 4;

/// Which work-items run a statement together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Company {
    /// The whole work-group does, so there may be barriers.
    Everyone,
    /// It is certain which do, so there may be lane operations.
    Known,
    Unknown,
}

/// A region that jumps may name.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub counter: Variable,
    /// The part that the statement is in.
    pub part: usize,
    /// The number of parts.
    pub end: usize,
}

#[derive(Clone)]
pub(super) struct Scope {
    /// The regions around the statement, the innermost last.
    pub frames: Vec<Frame>,
    pub may_return: bool,
    nesting: usize,
    /// About how often the loops around the statement may run it.
    pub repeats: usize,
}

impl Scope {
    pub fn kernel() -> Scope {
        Scope { frames: Vec::new(), may_return: true, nesting: 0, repeats: 1 }
    }

    pub fn may_nest(&self) -> bool {
        self.nesting < DEEPEST_NESTING
    }

    pub fn deeper(&self) -> Scope {
        Scope { nesting: self.nesting + 1, ..self.clone() }
    }

    /// The scope of statements that no jump may leave.
    pub fn sealed(&self) -> Scope {
        Scope { frames: Vec::new(), may_return: false, ..*self }
    }

    /// The scope of statements that run up to this many times as often.
    pub fn repeated(&self, times: usize) -> Scope {
        Scope { repeats: self.repeats * times, ..self.clone() }
    }

    pub fn inside(&self, frame: Frame) -> Scope {
        let mut inner = self.clone();
        inner.frames.push(frame);
        inner
    }
}

impl Generator<'_> {
    /// Makes a statement within which the company is another. All meet again after it, unless some return.
    pub(super) fn with_company(&mut self, inner: Company, make: impl FnOnce(&mut Self) -> Statement) -> Statement {
        let outer = std::mem::replace(&mut self.company, inner);
        let statement = make(self);
        let returns = statement.targets().contains(&Target::Return);
        self.company = if returns { Company::Unknown } else { outer };
        statement
    }
}
