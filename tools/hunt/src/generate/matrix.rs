//! Makes matrix products.
//!
//! The product of eight bytes is exact for any operands. The others come in *chains* on a few variables, the *sums*,
//! which any statement may read but only a chain assigns. So a sum is always an integer that its type holds exactly.

use super::expression::Room;
use super::statement::Kind;
use super::{Declared, Generator, Spread};
use crate::matrix::{MatrixUnit, Product, WMMA_SIDE};
use crate::operation::{Cast, IntOp, Op};
use crate::program::{Expr, Statement, Variable};
use crate::types::{Scalar, Type};

/// The bits of a factor, or of a sum's first value, with its sign.
const SMALL_BITS: u32 = 3;
const LONGEST_CHAIN: usize = 3;
const MOST_SUMS: usize = 3;
/// The registers that a chain needs besides its sums and factors.
const SPARE_REGISTERS: usize = 4;

/// What a program's chains are made of.
#[derive(Default)]
pub(super) struct Chains {
    /// These products all have one type of sum.
    products: Vec<Product>,
    sums: Vec<Variable>,
}

impl Generator<'_> {
    pub(super) fn prepare_matrices(&mut self, unit: MatrixUnit) {
        let accumulator = if unit.multiplies_eight_bytes() && self.random.percent(35) {
            Scalar::Int(32).times(self.random.pick(&[4, 4, 16]))
        } else {
            let mut products = unit.products();
            let sum = self.random.pick(&products).sum;
            products.retain(|product| product.sum == sum);
            self.chains.products = self.random.some(&products.repeat(2));
            sum
        };
        let widest =
            self.chains.products.iter().map(|product| product.factor.bytes()).fold(Type::I64.bytes(), usize::max);
        self.program.factor_registers = Some(2 * widest / Type::I32.bytes() + SPARE_REGISTERS);
        self.palette.types = vec![Type::I32, Type::I64, accumulator, accumulator];
        self.palette.kinds.extend([Kind::Matrix, Kind::Matrix, Kind::Matrix, Kind::Matrix, Kind::Loop]);
        self.palette.uniformity = 90;
    }

    /// Declares the sums, if the program has chains, and gives each its first value.
    pub(super) fn start_sums(&mut self) -> Vec<Statement> {
        let Some(&Product { sum: ty, .. }) = self.chains.products.first() else { return Vec::new() };
        let mut statements = Vec::new();
        for _ in 0..self.random.within(1..=MOST_SUMS) {
            let value = self.small_integers(ty);
            let sum = self.declare(ty, Spread::Divergent).variable;
            statements.push(Statement::Assign(sum, value));
            self.chains.sums.push(sum);
        }
        statements
    }

    /// `None` if the program has no variable to accumulate in.
    pub(super) fn matrix_statement(&mut self) -> Option<Statement> {
        if self.chains.sums.is_empty() { self.product_of_bytes() } else { Some(self.chain()) }
    }

    fn product_of_bytes(&mut self) -> Option<Statement> {
        let Declared { variable, ty, .. } = self.random.pick_where(&self.assignable, |declared| declared.ty.len > 1)?;
        let room = Room::leaf(Spread::Divergent);
        let addend = if self.random.percent(75) { self.program.read(variable) } else { self.operand(ty, room) };
        let operands = vec![self.expr(Type::I64, room), self.operand(Type::I64, room), addend];
        Some(Statement::Assign(variable, self.program.apply(ty, Op::MatrixProduct, operands)))
    }

    fn chain(&mut self) -> Statement {
        let sum = self.random.pick(&self.chains.sums);
        let ty = self.program.variables[sum];
        let mut value = match self.random.below(10) {
            0 => self.program.splat(ty, 0),
            1 => self.small_integers(ty),
            2 | 3 => self.program.read(self.random.pick(&self.chains.sums)),
            _ => self.program.read(sum),
        };
        for _ in 0..self.random.within(1..=LONGEST_CHAIN) {
            let product = self.random.pick(&self.chains.products);
            let operands = vec![self.factor(product), self.factor(product), value];
            value = self.program.apply(ty, Op::ExactProduct(product), operands);
        }
        Statement::Assign(sum, value)
    }

    /// Constant factors are common, since nothing then comes between the products of a chain.
    fn factor(&mut self, product: Product) -> Expr {
        let bytes = product.factor.of(Scalar::Int(8));
        let noise = if self.random.percent(30) {
            self.constant(bytes)
        } else if !matches!(product.unit, MatrixUnit::Wmma { .. }) {
            let spread = self.random.pick(&[Spread::Divergent, Spread::Divergent, Spread::Uniform]);
            self.source(bytes, spread)
        } else {
            let item = self.program.item_id();
            let row = self.int_with(IntOp::And, item, WMMA_SIDE as u128 - 1);
            self.load_from_table(bytes, Some(row))
        };
        self.shrink_to(noise, product.factor.element)
    }

    fn small_integers(&mut self, ty: Type) -> Expr {
        let noise = self.source(ty.of(Scalar::Int(8)), Spread::Divergent);
        self.shrink_to(noise, ty.element)
    }

    /// The top bits of each byte, as a signed number of another type.
    fn shrink_to(&mut self, bytes: Expr, element: Scalar) -> Expr {
        let small = self.int_with(IntOp::AShr, bytes, (u8::BITS - SMALL_BITS).into());
        let cast = if element.is_float() { Cast::SiToFp } else { Cast::SExt };
        self.convert(cast, small, element)
    }
}
