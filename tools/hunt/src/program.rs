//! A kernel as a tree of statements over mutable variables, with its inputs.
//!
//! Every tree terminates and has one meaning, whatever is cut from it: variables start as zero, backward jumps are
//! counted, and each partial operation has a [`Guard`](crate::operation::Guard).

use crate::operation::{AtomicOp, IntTest, Op};
use crate::types::Type;

/// Every wave has at least this many work-items.
pub(crate) const FEWEST_LANES: usize = 16;
/// The size of a work-item's part of LDS, and of its private array.
pub(crate) const SLICE_BYTES: usize = 96;

pub(crate) type Variable = usize;
/// Numbers an expression or a place, for the evaluator's [`Facts`](crate::evaluate::Facts).
pub(crate) type Node = usize;

#[derive(Clone, Debug, Default)]
pub(crate) struct Program {
    pub groups: usize,
    pub group_size: usize,
    /// The kernel's arguments after its three buffers.
    pub arguments: Vec<(Type, Vec<u128>)>,
    pub input: Vec<u8>,
    /// The size of a work-item's part of the output.
    pub output_bytes: usize,
    /// The operation that work-items apply, in any order, to each eight bytes of the totals.
    pub totals: Vec<(AtomicOp, Type)>,
    pub variables: Vec<Type>,
    pub body: Vec<Statement>,
    pub node_count: usize,
    pub has_matrices: bool,
    /// How many registers the factors of a matrix product may need.
    pub factor_registers: usize,
    pub style: Style,
}

/// Ways to write a program that mean the same.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Style {
    /// The buffers are declared not to overlap, which allows scalar loads.
    pub no_alias: bool,
    /// Variables are on the stack, as front ends leave them.
    pub on_stack: bool,
    /// The body is a function that the kernel calls.
    pub in_callee: bool,
    /// Arguments are in registers at the start, where the processor can do that.
    pub preloads: bool,
    /// A work-group is [`Style::ROWS`] by as many layers as it needs.
    pub three_dimensions: bool,
}

impl Style {
    pub const ROWS: [usize; 2] = [4, 2];
}

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub node: Node,
    pub ty: Type,
    pub kind: ExprKind,
}

#[derive(Clone, Debug)]
pub(crate) enum ExprKind {
    Constant(Vec<u128>),
    Variable(Variable),
    Argument(usize),
    ItemId,
    GroupId,
    Load(Box<Place>),
    /// With `promises`, it is printed with every flag that held whenever it ran.
    Apply {
        op: Op,
        operands: Vec<Expr>,
        promises: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Memory {
    /// The whole of a buffer that nothing writes.
    Input,
    /// The work-item's own part of the output, which starts as zeros.
    Output,
    /// The work-item's own part of LDS, which starts as a copy of some of the input.
    Local,
    /// An array on the stack, which starts as the first bytes of the input.
    Private,
    /// A constant in the module, which holds the first bytes of the input.
    Constant,
}

/// The kind of pointer that reaches a place.
#[derive(Clone, Debug)]
pub(crate) enum Route {
    Direct,
    /// A generic pointer, into the `other` memory where the condition holds. It comes from a select or from a phi.
    Generic {
        condition: Expr,
        other: Memory,
        by_phi: bool,
    },
    /// A buffer fat pointer, if the memory is global. The resource starts at the group's part or at the work-item's.
    Buffer {
        is_own: bool,
    },
}

/// The address `offset + index % count * stride` in a memory.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub node: Node,
    pub memory: Memory,
    pub route: Route,
    /// Whose part of the memory it is, modulo the group's size. Only an exchange or a [`Handover`] may say.
    pub owner: Option<Expr>,
    pub index: Expr,
    pub count: usize,
    pub stride: usize,
    pub offset: usize,
    /// Added before the index and subtracted after it, so that a partial sum may be out of bounds.
    pub detour: i32,
    /// The most alignment to claim.
    pub align: usize,
    pub volatile: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    /// A part of the enclosing region that has this counter; one past its last part is its end.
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

    pub fn after(self, steps: usize) -> u128 {
        ((self.first + self.step * steps as i32) as u32).into()
    }
}

/// Statements that run in functions of their own. No jump leaves them.
#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub node: Node,
    pub shape: Shape,
    pub parts: [Vec<Statement>; 2],
    /// How many variables there are so far, all of which are passed.
    pub variables: usize,
    /// The seed of how they are passed and returned.
    pub manner: u64,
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
    /// Where in the first work-item's output the producers count themselves off. Without one there is a barrier.
    pub flag: Option<usize>,
    /// The consumers' assignment.
    pub variable: Variable,
    pub value: Expr,
    /// Picks the scope, the fences and the order of the branches.
    pub manner: usize,
}

impl Handover {
    /// A wave of either size starts at this work-item.
    pub const BOUNDARY: usize = 64;
}

/// The kinds of call that a target has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Calls {
    pub direct: bool,
    pub indirect: bool,
    pub recursive: bool,
}

impl Calls {
    pub const ALL: Calls = Calls { direct: true, indirect: true, recursive: true };
}

#[derive(Clone, Debug)]
pub(crate) enum Statement {
    Assign(Variable, Expr),
    /// Makes a variable poison. Nothing may read it until it is assigned.
    Forget(Variable),
    /// Advice to the scheduler, which this number picks.
    Hint(usize),
    Store(Place, Expr),
    /// `memmove` of `length % (most + 1)` bytes.
    Copy {
        to: Place,
        from: Box<Place>,
        length: Expr,
        most: usize,
    },
    Fill {
        to: Place,
        byte: Expr,
        length: Expr,
        most: usize,
    },
    /// On the work-item's own memory. Only a compare-exchange uses `expected`.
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
        cases: Vec<(u128, Target)>,
    },
}

impl Statement {
    /// The statement lists directly inside.
    pub fn bodies(&self) -> Vec<&[Statement]> {
        match self {
            Statement::If { then, otherwise, .. } => vec![then, otherwise],
            Statement::Region(region) => region.parts.iter().map(Vec::as_slice).collect(),
            Statement::Call(call) => call.parts.iter().map(Vec::as_slice).collect(),
            Statement::Jump { before, .. } => vec![before],
            Statement::Handover(handover) => vec![&handover.work],
            _ => Vec::new(),
        }
    }

    /// Calls `visit` with this statement and all those inside it.
    pub fn walk(&self, visit: &mut impl FnMut(&Statement)) {
        visit(self);
        self.bodies().into_iter().flatten().for_each(|inner| inner.walk(visit));
    }

    pub fn targets(&self) -> Vec<Target> {
        match self {
            Statement::Jump { target, .. } => vec![*target],
            Statement::Switch { cases, .. } => cases.iter().map(|&(_, target)| target).collect(),
            _ => Vec::new(),
        }
    }
}

impl Expr {
    pub fn is_true(&self) -> bool {
        matches!(&self.kind, ExprKind::Constant(elements) if elements == &[1])
    }
}

impl Program {
    /// Where in the input a work-item's part of LDS is copied from.
    pub const LOCAL_SOURCE_STRIDE: usize = 4;

    pub fn new_node(&mut self) -> Node {
        self.node_count += 1;
        self.node_count - 1
    }

    pub fn new_variable(&mut self, ty: Type) -> Variable {
        self.variables.push(ty);
        self.variables.len() - 1
    }

    pub fn expr(&mut self, ty: Type, kind: ExprKind) -> Expr {
        Expr { node: self.new_node(), ty, kind }
    }

    pub fn splat(&mut self, ty: Type, value: u128) -> Expr {
        self.expr(ty, ExprKind::Constant(vec![value & ty.element.mask(); ty.len]))
    }

    pub fn apply(&mut self, ty: Type, op: Op, operands: Vec<Expr>) -> Expr {
        self.expr(ty, ExprKind::Apply { op, operands, promises: false })
    }

    /// The plain place at a constant offset.
    pub fn place(&mut self, memory: Memory, offset: usize) -> Place {
        Place {
            node: self.new_node(),
            memory,
            route: Route::Direct,
            owner: None,
            index: self.splat(Type::I32, 0),
            count: 1,
            stride: 0,
            offset,
            detour: 0,
            align: 16,
            volatile: false,
        }
    }

    /// A variable may have to be in one tuple of registers, and a matrix product has two such.
    pub fn fewest_registers(&self) -> usize {
        let widest = self.variables.iter().map(|ty| ty.bytes() / 4).max().unwrap_or(0).next_multiple_of(4);
        8 + if self.has_matrices { 2 * widest + self.factor_registers } else { widest }
    }

    pub fn argument_bytes(&self) -> impl Iterator<Item = Vec<u8>> {
        self.arguments.iter().map(|(ty, elements)| {
            let element_bytes = |element: &u128| element.to_le_bytes().into_iter().take(ty.element.bytes());
            let mut bytes: Vec<u8> = elements.iter().flat_map(element_bytes).collect();
            bytes.resize(bytes.len().next_power_of_two(), 0);
            bytes
        })
    }

    /// The totals before the kernel runs.
    pub fn initial_totals(&self) -> Vec<u8> {
        self.input[..8 * self.totals.len()].to_vec()
    }
}
