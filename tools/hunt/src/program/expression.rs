//! Expressions, and the places in memory that they and statements access.

use super::{Node, Variable};
use crate::operation::Op;
use crate::types::Type;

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
    /// With `promises`, the operation is printed with every flag that held whenever it ran.
    Apply {
        op: Op,
        operands: Vec<Expr>,
        promises: bool,
    },
}

impl Expr {
    /// Whether it is the scalar constant with this value.
    pub fn is_constant(&self, value: u128) -> bool {
        matches!(&self.kind, ExprKind::Constant(elements) if elements == &[value])
    }

    pub fn is_true(&self) -> bool {
        self.is_constant(1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Memory {
    /// The whole of a buffer that nothing writes.
    Input,
    /// The work-item's own part of the output, which starts as zeros.
    Output,
    /// The work-item's own part of LDS, which starts as a copy of some of the input.
    Local,
    /// An array on the stack that lasts for the whole kernel, and starts as the first bytes of the input.
    Private,
    /// One of [`Program::arrays`](super::Program::arrays).
    Array(usize),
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
    /// Whose part of the memory it is, modulo the group's size. Only an exchange or a handover names another's.
    pub owner: Option<Expr>,
    pub index: Expr,
    pub count: usize,
    pub stride: usize,
    pub offset: usize,
    /// This is added before the index and subtracted after it, so that a partial sum may be out of bounds.
    pub detour: i32,
    /// The most alignment to claim.
    pub align: usize,
    pub volatile: bool,
}
