//! Computes expressions, and notes the guards that they need and the promises that they break.

use super::items::Items;
use super::{Defined, Group, Undefined, Values, rearrange};
use crate::matrix::MATRIX_GROUP_SIZE;
use crate::operation::{CrossLane, Elementwise, Guard, Op};
use crate::program::{Expr, ExprKind, Node};
use crate::semantics::{self, lanes, matrix};
use crate::types::{Scalar, Type};

/// The elements at one position of up to `N` operands. An operand that the operation lacks reads as zero.
fn operands_at<const N: usize>(inputs: &[Values], position: usize) -> [u128; N] {
    std::array::from_fn(|operand| inputs.get(operand).map_or(0, |values| values[position]))
}

impl Group<'_> {
    /// The work-items for which a condition holds.
    pub(super) fn test(&mut self, condition: &Expr, items: Items) -> Defined<Items> {
        let values = self.values(condition, items)?;
        Ok(items.subset(&values, |value| value == 1))
    }

    pub(super) fn values(&mut self, expr: &Expr, items: Items) -> Defined<Values> {
        let values = match &expr.kind {
            ExprKind::Constant(elements) => elements.repeat(items.len()),
            ExprKind::Argument(index) => self.program.arguments[*index].elements.repeat(items.len()),
            ExprKind::Variable(variable) => self.read(*variable, items)?,
            ExprKind::ItemId => items.members().map(|item| item as u128).collect(),
            ExprKind::GroupId => vec![self.id as u128; items.len()],
            ExprKind::Load(place) => self.load(place, expr.ty, items)?,
            ExprKind::Apply { op, operands, promises } => {
                let from = operands[0].ty;
                let inputs = self.guarded_operands(expr, op, operands, items)?;
                let values = self.apply(op, from, expr.ty, &inputs, items)?;
                if *promises && let Op::Each(op) = op {
                    self.note_broken_promises(expr, *op, from.element, &inputs, &values);
                }
                values
            }
        };
        self.result.facts[expr.node].sample = values[0];
        Ok(values)
    }

    fn guarded_operands(&mut self, expr: &Expr, op: &Op, operands: &[Expr], items: Items) -> Defined<Vec<Values>> {
        let mut inputs: Vec<Values> = Vec::with_capacity(operands.len());
        for (index, operand) in operands.iter().enumerate() {
            let mut values = self.values(operand, items)?;
            if let Some(guard) = op.guard(index, operands[0].ty, expr.ty) {
                let firsts = inputs.first().map(Vec::as_slice).unwrap_or_default();
                self.guard(expr.node, index, guard, operand.ty.element, &mut values, firsts);
            }
            inputs.push(values);
        }
        Ok(inputs)
    }

    /// Applies a guard to the values of an operand. `firsts` has those of the first operand, if this is a later one.
    pub(super) fn guard(
        &mut self,
        node: Node,
        operand: usize,
        guard: Guard,
        ty: Scalar,
        values: &mut [u128],
        firsts: &[u128],
    ) {
        for (index, value) in values.iter_mut().enumerate() {
            let first = firsts.get(index).copied().unwrap_or(0);
            let guarded = semantics::guard(guard, ty, *value, first);
            if guarded != *value {
                self.result.facts[node].note_guard(operand);
                *value = guarded;
            }
        }
    }

    /// `from` is the type of the first operand.
    fn apply(&self, op: &Op, from: Type, to: Type, inputs: &[Values], items: Items) -> Defined<Values> {
        let is_product = matches!(op, Op::MatrixProduct | Op::ExactProduct(_));
        if is_product && items != Items::first(MATRIX_GROUP_SIZE) {
            return Err(Undefined);
        }
        Ok(match op {
            Op::Each(op) => {
                let element = |index| semantics::apply(*op, from.element, to.element, operands_at(inputs, index));
                (0..inputs[0].len()).map(element).collect()
            }
            Op::CrossLane(op) => self.cross_lane(*op, inputs, items)?,
            Op::MatrixProduct => matrix::of_bytes(&inputs[0], &inputs[1], &inputs[2]),
            Op::ExactProduct(product) => {
                matrix::exact(*product, &inputs[0], &inputs[1], &inputs[2]).ok_or(Undefined)?
            }
            Op::Select => rearrange::select(&inputs[0], &inputs[1], &inputs[2]),
            Op::Bitcast => rearrange::bitcast(&inputs[0], from, to),
            Op::Build => rearrange::build(inputs),
            Op::Extract => rearrange::extract(&inputs[0], from, &inputs[1]),
            Op::Insert => rearrange::insert(&inputs[0], to, &inputs[1], &inputs[2]),
            Op::Shuffle(mask) => rearrange::shuffle(&inputs[0], &inputs[1], from, mask),
            Op::Reduce(op) => rearrange::reduce(*op, &inputs[0], from),
        })
    }

    fn note_broken_promises(
        &mut self,
        expr: &Expr,
        op: Elementwise,
        from: Scalar,
        inputs: &[Values],
        results: &[u128],
    ) {
        for (index, &result) in results.iter().enumerate() {
            let operands = operands_at(inputs, index);
            for &promise in op.promises() {
                if !semantics::keeps(promise, op, from, expr.ty.element, operands, result) {
                    self.result.facts[expr.node].note_broken(promise);
                }
            }
        }
    }

    fn cross_lane(&self, op: CrossLane, inputs: &[Values], items: Items) -> Defined<Values> {
        let mut operands = [None; Items::CAPACITY];
        for (index, item) in items.members().enumerate() {
            operands[item] = Some(operands_at(inputs, index));
        }
        let mut values = Vec::with_capacity(items.len());
        for item in items.members() {
            let lane = item % self.wave_size;
            let wave = &operands[item - lane..][..self.wave_size];
            values.push(lanes::apply(op, wave, lane).ok_or(Undefined)?);
        }
        Ok(values)
    }
}
