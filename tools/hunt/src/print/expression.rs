//! Prints expressions, with the guards that they turned out to need and the promises that they kept.

use super::{Printer, Value};
use crate::operation::{Elementwise, FloatOp, Guard, IntOp, Op, Promise, Sign};
use crate::program::{Expr, ExprKind};
use crate::semantics::float;
use crate::types::{Scalar, Type};

fn literal(ty: Scalar, bits: u128) -> String {
    match ty {
        Scalar::Int(1) => (bits == 1).to_string(),
        Scalar::Int(_) => ty.signed(bits).to_string(),
        Scalar::Half => format!("0xH{bits:04X}"),
        Scalar::BFloat => format!("0xR{bits:04X}"),
        Scalar::Float => format!("0x{:016X}", as_double(bits)),
        Scalar::Double => format!("0x{bits:016X}"),
    }
}

/// A `float` is written as the `double` of the same value, or of the same payload.
fn as_double(bits: u128) -> u128 {
    use Scalar::{Double, Float};
    if !float::is_nan(Float, bits) {
        return float::decode(Float, bits).to_bits().into();
    }
    let sign = if bits & Float.sign_bit() == 0 { 0 } else { Double.sign_bit() };
    let payload = bits % float::least_normal(Float);
    let extra_bits = float::fraction_bits(Double) - float::fraction_bits(Float);
    sign | float::infinity(Double) | (payload << extra_bits)
}

pub(super) fn constant(ty: Type, elements: &[u128]) -> Value {
    if let [only] = elements {
        return Value { ty, name: literal(ty.element, *only).into() };
    }
    let elements: Vec<String> = elements.iter().map(|&bits| constant(ty.scalar(), &[bits]).to_string()).collect();
    Value { ty, name: format!("<{}>", elements.join(", ")).into() }
}

pub(super) fn splat(ty: Type, bits: u128) -> Value {
    let element = constant(ty.scalar(), &[bits]);
    if ty.len == 1 { element } else { Value { ty, name: format!("splat ({element})").into() } }
}

pub(super) fn poison(ty: Type) -> Value {
    Value { ty, name: "poison".into() }
}

fn list(values: &[Value]) -> String {
    values.iter().map(Value::to_string).collect::<Vec<_>>().join(", ")
}

fn is_intrinsic(name: &str) -> bool {
    name.starts_with("llvm.")
}

impl Printer<'_> {
    pub(super) fn expr(&mut self, expr: &Expr) -> Value {
        let ty = expr.ty;
        match &expr.kind {
            ExprKind::Constant(elements) => constant(ty, elements),
            ExprKind::Variable(variable) => self.read(*variable),
            ExprKind::Argument(index) => Value { ty, name: format!("%argument{index}").into() },
            ExprKind::ItemId => Value { ty, name: "%item".into() },
            ExprKind::GroupId => Value { ty, name: "%group".into() },
            ExprKind::Load(place) => self.load(place, ty),
            ExprKind::Apply { op, operands, promises } => {
                let values = self.guarded_operands(expr, op, operands);
                let mut kept = Vec::new();
                if *promises && let Op::Each(op) = op {
                    kept.extend(op.promises().iter().filter(|&&promise| self.facts[expr.node].kept(promise)));
                }
                self.apply(op, ty, &values, &kept)
            }
        }
    }

    fn guarded_operands(&mut self, expr: &Expr, op: &Op, operands: &[Expr]) -> Vec<Value> {
        let mut values = Vec::new();
        for (index, operand) in operands.iter().enumerate() {
            let mut value = self.expr(operand);
            if let Some(guard) = op.guard(index, operands[0].ty, expr.ty)
                && self.facts[expr.node].needs_guard(index)
            {
                value = self.guard(guard, &value, values.first());
            }
            values.push(value);
        }
        values
    }

    fn apply(&mut self, op: &Op, ty: Type, operands: &[Value], promises: &[Promise]) -> Value {
        match op {
            Op::Each(op) => self.each(*op, ty, operands, promises),
            Op::Select => self.emit(ty, format_args!("select {}", list(operands))),
            Op::Bitcast => self.cast("bitcast", &operands[0], ty),
            Op::Build => {
                let mut vector = poison(ty);
                for (index, element) in operands.iter().enumerate() {
                    vector = self.emit(ty, format_args!("insertelement {vector}, {element}, i32 {index}"));
                }
                vector
            }
            Op::Extract => self.emit(ty, format_args!("extractelement {}", list(operands))),
            Op::Insert => self.emit(ty, format_args!("insertelement {}", list(operands))),
            Op::Shuffle(mask) => {
                let indices: Vec<u128> = mask.iter().map(|&index| index as u128).collect();
                let mask = constant(ty.of(Scalar::Int(32)), &indices);
                self.emit(ty, format_args!("shufflevector {}, {mask}", list(operands)))
            }
            Op::Reduce(op) => {
                self.call(ty, &format!("llvm.vector.reduce.{}", op.name().trim_start_matches("llvm.")), operands)
            }
            Op::MatrixProduct => self.matrix_product(operands),
            Op::ExactProduct(product) => self.exact_product(*product, operands),
            Op::CrossLane(op) => self.cross_lane(*op, operands),
        }
    }

    fn each(&mut self, op: Elementwise, ty: Type, operands: &[Value], promises: &[Promise]) -> Value {
        let flags: String = promises.iter().map(|promise| promise.flag()).collect();
        let first = &operands[0];
        match op {
            Elementwise::Int(op @ (IntOp::Abs | IntOp::Ctlz | IntOp::Cttz)) => {
                let is_poison = splat(Type::BOOL, promises.contains(&Promise::NoCornerCase).into());
                self.call(ty, op.name(), &[first.clone(), is_poison])
            }
            Elementwise::Float(FloatOp::Fma) if promises == [Promise::Contracts] => {
                self.call(ty, "llvm.fmuladd", operands)
            }
            Elementwise::Float(FloatOp::Fma) if promises.contains(&Promise::Contracts) => {
                let product = self.binary("fmul contract", first, &operands[1]);
                self.binary("fadd contract", &product, &operands[2])
            }
            Elementwise::Int(op) => self.named_operation(op.name(), &flags, ty, operands),
            Elementwise::Float(op) => self.named_operation(op.name(), &flags, ty, operands),
            Elementwise::Cast(cast) if is_intrinsic(cast.name()) => self.call(ty, cast.name(), operands),
            Elementwise::Cast(cast) => self.cast(&format!("{}{flags}", cast.name()), first, ty),
            Elementwise::IntTest(test) => self.test(&format!("icmp{flags} {}", test.name()), first, &operands[1]),
            Elementwise::FloatTest(test) => self.test(&format!("fcmp{flags} {}", test.name()), first, &operands[1]),
            Elementwise::Class(mask) => {
                self.call(ty, "llvm.is.fpclass", &[first.clone(), splat(Type::I32, mask.into())])
            }
            Elementwise::Overflows { op, sign } => {
                let letter = if sign == Sign::Signed { 's' } else { 'u' };
                self.member([first.ty, ty], 1, &format!("llvm.{letter}{}.with.overflow", op.name()), operands)
            }
            Elementwise::Fraction => self.member([ty, ty.of(Scalar::Int(32))], 0, "llvm.frexp", operands),
            Elementwise::Exponent => self.member([first.ty, ty], 1, "llvm.frexp", operands),
            Elementwise::Ldexp => self.call(ty, "llvm.ldexp", operands),
            Elementwise::Freeze => self.emit(ty, format_args!("freeze {first}")),
        }
    }

    /// An instruction or an intrinsic whose operands all have the type of its result.
    fn named_operation(&mut self, name: &str, flags: &str, ty: Type, operands: &[Value]) -> Value {
        if is_intrinsic(name) {
            return self.emit(ty, format_args!("call{flags} {ty} @{name}({})", list(operands)));
        }
        match operands {
            [left, right] => self.binary(&format!("{name}{flags}"), left, right),
            _ => self.emit(ty, format_args!("{name}{flags} {}", operands[0])),
        }
    }

    pub(super) fn call(&mut self, ty: Type, name: &str, operands: &[Value]) -> Value {
        self.emit(ty, format_args!("call {ty} @{name}({})", list(operands)))
    }

    /// One of the two results of an intrinsic.
    fn member(&mut self, types: [Type; 2], index: usize, name: &str, operands: &[Value]) -> Value {
        let pair_type = format!("{{ {}, {} }}", types[0], types[1]);
        let pair = self.define(format_args!("call {pair_type} @{name}({})", list(operands)));
        self.emit(types[index], format_args!("extractvalue {pair_type} {pair}, {index}"))
    }

    pub(super) fn cast(&mut self, name: &str, value: &Value, ty: Type) -> Value {
        if value.ty == ty { value.clone() } else { self.emit(ty, format_args!("{name} {value} to {ty}")) }
    }

    pub(super) fn binary(&mut self, name: &str, left: &Value, right: &Value) -> Value {
        self.emit(left.ty, format_args!("{name} {left}, {}", right.name))
    }

    pub(super) fn test(&mut self, name: &str, left: &Value, right: &Value) -> Value {
        self.emit(left.ty.bools(), format_args!("{name} {left}, {}", right.name))
    }

    /// `first` is the operation's first operand, if this is a later one.
    pub(super) fn guard(&mut self, guard: Guard, value: &Value, first: Option<&Value>) -> Value {
        let ty = value.ty;
        let number = |number| splat(ty, float::encode(ty.element, number));
        match guard {
            Guard::Below(limit) if limit.is_power_of_two() => self.binary("and", value, &splat(ty, limit as u128 - 1)),
            Guard::Below(limit) => self.binary("urem", value, &splat(ty, limit as u128)),
            Guard::NonZero => {
                let is_zero = self.equals(value, 0);
                self.select(&is_zero, &splat(ty, 1), value)
            }
            Guard::SignedDivisor => {
                let dividend = first.expect("a divisor is a second operand");
                let is_zero = self.equals(value, 0);
                let is_minus_one = self.equals(value, ty.element.mask());
                let is_least = self.equals(dividend, ty.element.sign_bit());
                let overflows = self.binary("and", &is_minus_one, &is_least);
                let is_unfit = self.binary("or", &is_zero, &overflows);
                self.select(&is_unfit, &splat(ty, 1), value)
            }
            Guard::Number => {
                let is_nan = self.test("fcmp uno", value, value);
                self.select(&is_nan, &number(1.0), value)
            }
            Guard::Quiet => {
                let is_nan = self.test("fcmp uno", value, value);
                self.select(&is_nan, &number(f64::NAN), value)
            }
            Guard::Between(low, high) => {
                let is_below = self.test("fcmp ule", value, &number(low));
                let is_above = self.test("fcmp uge", value, &number(high));
                let is_outside = self.binary("or", &is_below, &is_above);
                self.select(&is_outside, &number(0.0), value)
            }
            Guard::Finite => {
                let magnitude = self.call(ty, "llvm.fabs", std::slice::from_ref(value));
                let is_unfit = self.test("fcmp ueq", &magnitude, &number(f64::INFINITY));
                self.select(&is_unfit, &number(0.0), value)
            }
        }
    }

    fn equals(&mut self, value: &Value, bits: u128) -> Value {
        self.test("icmp eq", value, &splat(value.ty, bits))
    }

    fn select(&mut self, condition: &Value, then: &Value, otherwise: &Value) -> Value {
        self.emit(then.ty, format_args!("select {condition}, {then}, {otherwise}"))
    }
}
