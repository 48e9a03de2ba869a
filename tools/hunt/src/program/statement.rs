//! Statements, and the control flow among them.

use super::{Expr, Node, Place, Variable};
use crate::operation::{AtomicOp, IntTest};

#[derive(Clone, Debug)]
pub(crate) enum Statement {
    Assign(Variable, Expr),
    /// Makes a variable poison. Nothing may read it until it is assigned.
    Forget(Variable),
    /// Advice to the scheduler, which this number picks.
    Hint(usize),
    Store(Place, Expr),
    /// A `memmove` of `length % (most + 1)` bytes.
    Copy {
        to: Place,
        from: Box<Place>,
        length: Expr,
        most: usize,
    },
    /// A `memset` of `length % (most + 1)` bytes.
    Fill {
        to: Place,
        byte: Expr,
        length: Expr,
        most: usize,
    },
    /// An atomic operation on the work-item's own memory. Only a compare-exchange uses `expected`.
    Atomic {
        op: AtomicOp,
        place: Place,
        value: Expr,
        expected: Expr,
        old: Option<Variable>,
    },
    /// An atomic operation on one of the totals, which all work-items share.
    Accumulate(usize, Expr),
    /// An assignment between two barriers, which may load what other work-items own.
    Exchange(Variable, Expr),
    Handover(Handover),
    /// Starts the lifetime of a stack array, fills it, runs the body, and ends the lifetime unless a jump has left.
    Lifetime {
        array: usize,
        body: Vec<Statement>,
    },
    If {
        condition: Expr,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    Region(Region),
    Call(Call),
    /// If the condition holds, runs `before` and jumps.
    Jump {
        condition: Expr,
        before: Vec<Statement>,
        target: Target,
    },
    /// Jumps forward, or goes on if no case matches.
    Switch {
        value: Expr,
        cases: Vec<SwitchCase>,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct SwitchCase {
    pub key: u128,
    pub target: Target,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    /// A part of the enclosing region that has this counter. One past the last part is the region's end.
    Part {
        counter: Variable,
        part: usize,
    },
    Return,
}

/// Parts that run one after the other, unless jumps say otherwise. This makes loops, reducible or not, and switches.
#[derive(Clone, Debug)]
pub(crate) struct Region {
    /// An `i32` that counts attempts to go back. Only the first `limit` of them may succeed.
    pub counter: Variable,
    pub limit: usize,
    pub counting: Counting,
    /// Whether the last part leads back to the first, which then starts by testing and raising the counter.
    pub repeats: bool,
    pub parts: Vec<Vec<Statement>>,
}

impl Region {
    /// A region without parts so far, in which no backward jump succeeds.
    pub fn new(counter: Variable) -> Region {
        Region { counter, limit: 0, counting: Counting::UPWARD, repeats: false, parts: Vec::new() }
    }

    pub fn target(&self, part: usize) -> Target {
        Target::Part { counter: self.counter, part }
    }

    /// The part of this region that a target names, if it names one.
    pub fn part_of(&self, target: Target) -> Option<usize> {
        match target {
            Target::Part { counter, part } if counter == self.counter => Some(part),
            Target::Part { .. } | Target::Return => None,
        }
    }

    /// Where a part leads when it runs to its end.
    pub fn after(&self, part: usize) -> usize {
        let is_last = part + 1 == self.parts.len();
        if self.repeats && is_last { 0 } else { part + 1 }
    }
}

/// How a counter moves, and how it is compared with its value at the limit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Counting {
    pub first: i32,
    pub step: i32,
    pub test: IntTest,
    /// Whether the value after the step is compared, rather than the one before.
    pub tests_next: bool,
}

impl Counting {
    pub const UPWARD: Counting = Counting { first: 0, step: 1, test: IntTest::Ult, tests_next: false };

    /// The counter's bits after this many steps.
    pub fn after(self, steps: usize) -> u128 {
        let value = self.first + self.step * steps as i32;
        value.cast_unsigned().into()
    }

    /// How many steps gave the counter these bits.
    pub fn steps_to(self, bits: u128) -> usize {
        ((bits as i32 - self.first) / self.step) as usize
    }
}

/// Statements that run in functions of their own. No jump leaves them.
#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub node: Node,
    pub shape: Shape,
    pub parts: [Vec<Statement>; 2],
    /// The variables that are passed. Each function has its own copy of any other.
    pub passed: Vec<Variable>,
    /// The seed that decides how variables are passed and returned.
    pub interface_seed: u64,
}

#[derive(Clone, Debug)]
pub(crate) enum Shape {
    /// One function runs both parts.
    Plain,
    /// Each part is a function. The first is called where the condition holds, and the second elsewhere.
    Indirect { condition: Expr },
    /// Between its parts the function calls itself, unless `level` is zero. That starts as `depth & DEEPEST`, is one
    /// less in each callee, and is the caller's own again after it.
    Recursive { level: Variable, depth: Expr },
}

impl Shape {
    pub const DEEPEST: u128 = 3;
}

/// Waves with different jobs. The producers do some work, and then the others load what any work-item owns.
#[derive(Clone, Debug)]
pub(crate) struct Handover {
    /// Whether the producers are the first [`Handover::BOUNDARY`] work-items, rather than the rest.
    pub first_produce: bool,
    pub work: Vec<Statement>,
    /// Where in the first work-item's output the producers count themselves off. Without a flag there is a barrier.
    pub flag: Option<usize>,
    /// The consumers assign `value` to this variable.
    pub variable: Variable,
    pub value: Expr,
    /// Whether the flag's accesses have the scope of the device, rather than of the work-group.
    pub device_scope: bool,
    /// Whether fences order the flag's accesses, rather than their own orderings.
    pub by_fences: bool,
    pub consumers_come_first: bool,
    /// Whether the compiler cannot tell that the branch is uniform.
    pub looks_divergent: bool,
}

impl Handover {
    /// A wave of either size starts at this work-item.
    pub const BOUNDARY: usize = 64;
}

impl Statement {
    /// The statement lists directly inside.
    pub fn bodies(&self) -> Vec<&Vec<Statement>> {
        match self {
            Statement::If { then, otherwise, .. } => vec![then, otherwise],
            Statement::Region(region) => region.parts.iter().collect(),
            Statement::Call(call) => call.parts.iter().collect(),
            Statement::Jump { before: body, .. } | Statement::Lifetime { body, .. } => vec![body],
            Statement::Handover(handover) => vec![&handover.work],
            _ => Vec::new(),
        }
    }

    pub fn bodies_mut(&mut self) -> Vec<&mut Vec<Statement>> {
        match self {
            Statement::If { then, otherwise, .. } => vec![then, otherwise],
            Statement::Region(region) => region.parts.iter_mut().collect(),
            Statement::Call(call) => call.parts.iter_mut().collect(),
            Statement::Jump { before: body, .. } | Statement::Lifetime { body, .. } => vec![body],
            Statement::Handover(handover) => vec![&mut handover.work],
            _ => Vec::new(),
        }
    }

    /// Calls `visit` with this statement and all those inside it.
    pub fn walk(&self, visit: &mut impl FnMut(&Statement)) {
        visit(self);
        for inner in self.bodies().into_iter().flatten() {
            inner.walk(visit);
        }
    }

    /// Where this statement and those inside it jump.
    pub fn targets(&self) -> Vec<Target> {
        let mut targets = Vec::new();
        self.walk(&mut |inner| match inner {
            Statement::Jump { target, .. } => targets.push(*target),
            Statement::Switch { cases, .. } => targets.extend(cases.iter().map(|case| case.target)),
            _ => {}
        });
        targets
    }

    /// Lets `change` alter each of [`Statement::targets`].
    pub fn retarget(&mut self, change: &impl Fn(&mut Target)) {
        match self {
            Statement::Jump { target, .. } => change(target),
            Statement::Switch { cases, .. } => {
                for case in cases {
                    change(&mut case.target);
                }
            }
            _ => {}
        }
        for inner in self.bodies_mut().into_iter().flatten() {
            inner.retarget(change);
        }
    }

    /// The variables that this statement and those inside it may change, in ascending order.
    pub fn assigned(&self) -> Vec<Variable> {
        let mut assigned = Vec::new();
        self.walk(&mut |inner| match inner {
            Statement::Assign(variable, _)
            | Statement::Forget(variable)
            | Statement::Exchange(variable, _)
            | Statement::Handover(Handover { variable, .. })
            | Statement::Atomic { old: Some(variable), .. }
            | Statement::Call(Call { shape: Shape::Recursive { level: variable, .. }, .. })
            | Statement::Region(Region { counter: variable, .. })
            | Statement::Jump { target: Target::Part { counter: variable, .. }, .. } => assigned.push(*variable),
            _ => {}
        });
        assigned.sort_unstable();
        assigned.dedup();
        assigned
    }
}
