//! A kernel as a tree of statements over mutable variables, with its inputs.
//!
//! Every tree terminates and has one meaning, whatever is cut from it: variables start as zero, backward jumps are
//! counted, and each partial operation has a [`Guard`](crate::operation::Guard).

mod expression;
mod statement;

pub(crate) use expression::{Expr, ExprKind, Memory, Place, Route};
pub(crate) use statement::{Call, Counting, Handover, Region, Shape, Statement, SwitchCase, Target};

use crate::operation::{AtomicOp, Op};
use crate::types::Type;

/// Every wave has at least this many work-items.
pub(crate) const FEWEST_LANES: usize = 16;
/// The size of a work-item's part of LDS, and of the part of each stack array that it uses.
pub(crate) const SLICE_BYTES: usize = 96;
/// Every memory, and every work-item's part of one, is aligned to this.
pub(crate) const BASE_ALIGN: usize = 16;
/// The distance from one of the totals to the next.
pub(crate) const TOTAL_BYTES: usize = 8;
/// The distance in the input between the bytes that fill one work-item's LDS, or one array, and the next.
pub(crate) const SOURCE_STRIDE: usize = 4;

/// The registers that a kernel needs for addresses and small operands, beside its widest values.
const SPARE_REGISTERS: usize = 8;
/// A wide tuple of registers may have to start at a multiple of this.
const TUPLE_ALIGN: usize = 4;

/// An index into [`Program::variables`].
pub(crate) type Variable = usize;
/// Numbers an expression or a place, for the evaluator's [`Facts`](crate::evaluate::Facts).
pub(crate) type Node = usize;

#[derive(Clone, Debug, Default)]
pub(crate) struct Program {
    pub groups: usize,
    pub group_size: usize,
    /// The kernel's arguments after its three buffers.
    pub arguments: Vec<Argument>,
    pub input: Vec<u8>,
    /// The size of a work-item's part of the output.
    pub output_bytes: usize,
    pub totals: Vec<Total>,
    pub variables: Vec<Type>,
    pub arrays: Vec<StackArray>,
    pub body: Vec<Statement>,
    pub node_count: usize,
    /// How many registers the factors of a matrix product may need, if the program has such products.
    pub factor_registers: Option<usize>,
    /// Whether the program is meant to run out of registers, and so must be compiled with few.
    pub wants_few_registers: bool,
    pub style: Style,
}

#[derive(Clone, Debug)]
pub(crate) struct Argument {
    pub ty: Type,
    pub elements: Vec<u128>,
}

/// A number in memory that all work-items update with one operation, whose order does not matter.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Total {
    pub op: AtomicOp,
    pub ty: Type,
}

/// An array on the stack that exists only within a [`Statement::Lifetime`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct StackArray {
    /// Its declared size, which is at least [`SLICE_BYTES`].
    pub bytes: usize,
    pub align: usize,
    /// Where in the input the bytes are that fill it when a lifetime starts.
    pub source: usize,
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
    /// A work-group is made of layers of [`Style::LAYER_WIDTH`] by [`Style::LAYER_HEIGHT`] work-items.
    pub three_dimensions: bool,
    /// The axis that the work-groups lie along, from 0 for x to 2 for z.
    pub grid_axis: usize,
    /// A return or a switch's default that no work-item reaches leads nowhere.
    pub dead_ends: bool,
}

impl Style {
    pub const LAYER_WIDTH: usize = 4;
    pub const LAYER_HEIGHT: usize = 2;
}

impl Argument {
    /// Its value as a launch passes it, padded to a power of two.
    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for &element in &self.elements {
            self.ty.element.append(element, &mut bytes);
        }
        bytes.resize(bytes.len().next_power_of_two(), 0);
        bytes
    }
}

impl Program {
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

    /// The constant with this value in every element.
    pub fn splat(&mut self, ty: Type, value: u128) -> Expr {
        self.expr(ty, ExprKind::Constant(vec![value & ty.element.mask(); ty.len]))
    }

    pub fn read(&mut self, variable: Variable) -> Expr {
        self.expr(self.variables[variable], ExprKind::Variable(variable))
    }

    pub fn item_id(&mut self) -> Expr {
        self.expr(Type::I32, ExprKind::ItemId)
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
            align: BASE_ALIGN,
            volatile: false,
        }
    }

    /// The lowest register limit under which the program must compile.
    pub fn fewest_registers(&self) -> usize {
        // A variable may have to be in one tuple of registers, and a matrix product has two such.
        let widest = self.variables.iter().map(|ty| ty.bytes() / Type::I32.bytes()).max().unwrap_or(0);
        let tuple = widest.next_multiple_of(TUPLE_ALIGN);
        match self.factor_registers {
            Some(factors) => SPARE_REGISTERS + 2 * tuple + factors,
            None => SPARE_REGISTERS + tuple,
        }
    }

    /// The size of a work-group along each axis.
    pub fn block(&self) -> [usize; 3] {
        if !self.style.three_dimensions {
            return [self.group_size, 1, 1];
        }
        let layers = self.group_size / (Style::LAYER_WIDTH * Style::LAYER_HEIGHT);
        [Style::LAYER_WIDTH, Style::LAYER_HEIGHT, layers]
    }

    /// The size of a work-group's LDS, if the program uses any.
    pub fn local_bytes(&self) -> usize {
        self.group_size * SLICE_BYTES
    }

    /// The totals before the kernel runs.
    pub fn initial_totals(&self) -> Vec<u8> {
        self.input[..TOTAL_BYTES * self.totals.len()].to_vec()
    }
}
