//! Prints expressions, with the guards that they turned out to need and the promises that they kept.

use super::{Printer, Value};
use crate::operation::{Elementwise, FloatOp, Guard, IntOp, Op, Promise};
use crate::program::{Expr, ExprKind};
use crate::semantics::float;
use crate::types::{Scalar, Type};

fn literal(ty: Scalar, bits: u128) -> String {
    match ty {
        Scalar::Int(1) => (bits == 1).to_string(),
        Scalar::Int(_) => ty.signed(bits).to_string(),
        Scalar::Half => format!("0xH{bits:04X}"),
        Scalar::BFloat => format!("0xR{bits:04X}"),
        // A `float` is written as the `double` of the same value, or of the same payload.
        Scalar::Float if float::is_nan(ty, bits) => format!("0x{:016X}", bits >> 31 << 63 | 7 << 60 | bits << 29),
        Scalar::Float => format!("0x{:016X}", float::decode(ty, bits).to_bits()),
        Scalar::Double => format!("0x{bits:016X}"),
    }
}

pub(super) fn constant(ty: Type, elements: &[u128]) -> Value {
    if let [only] = elements {
        return Value { ty, name: literal(ty.element, *only).into() };
    }
    let elements: Vec<String> = elements.iter().map(|&bits| constant(ty.scalar(), &[bits]).to_string()).collect();
    Value { ty, name: format!("<{}>", elements.join(", ")).into() }
}

pub(super) fn splat(ty: Type, bits: u128) -> Value {
    match ty.len {
        1 => constant(ty, &[bits]),
        _ => Value { ty, name: format!("splat ({})", constant(ty.scalar(), &[bits])).into() },
    }
}

pub(super) fn poison(ty: Type) -> Value {
    Value { ty, name: "poison".into() }
}

fn list(values: &[Value]) -> String {
    values.iter().map(Value::to_string).collect::<Vec<_>>().join(", ")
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
                let (facts, mut values) = (self.facts[expr.node], Vec::new());
                for (index, operand) in operands.iter().enumerate() {
                    let value = self.expr(operand);
                    values.push(match op.guard(index, operands[0].ty, ty).filter(|_| facts.needs_guard(index)) {
                        Some(guard) => self.guard(guard, &value, values.first()),
                        None => value,
                    });
                }
                self.apply(op, ty, &values, |promise| *promises && facts.kept(promise))
            }
        }
    }

    fn apply(&mut self, op: &Op, ty: Type, operands: &[Value], promises: impl Fn(Promise) -> bool) -> Value {
        match op {
            Op::Each(op) => self.each(*op, ty, operands, promises),
            Op::Select => self.emit(ty, format_args!("select {}", list(operands))),
            Op::Bitcast => self.cast("bitcast", &operands[0], ty),
            Op::Build => operands.iter().enumerate().fold(poison(ty), |vector, (index, element)| {
                self.emit(ty, format_args!("insertelement {vector}, {element}, i32 {index}"))
            }),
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

    fn each(&mut self, op: Elementwise, ty: Type, operands: &[Value], promises: impl Fn(Promise) -> bool) -> Value {
        let kept = op.promises().iter().filter(|&&promise| promises(promise));
        let (flags, first) = (kept.map(|promise| promise.flag()).collect::<String>(), &operands[0]);
        let name = match op {
            Elementwise::Int(op @ (IntOp::Abs | IntOp::Ctlz | IntOp::Cttz)) => {
                let is_poison = splat(Type::BOOL, promises(Promise::NoCornerCase).into());
                return self.call(ty, op.name(), &[first.clone(), is_poison]);
            }
            Elementwise::Class(mask) => {
                return self.call(ty, "llvm.is.fpclass", &[first.clone(), splat(Type::I32, mask.into())]);
            }
            Elementwise::Overflows { op, signed } => {
                let name = format!("llvm.{}{}.with.overflow", if signed { 's' } else { 'u' }, op.name());
                return self.member([first.ty, ty], 1, &name, operands);
            }
            Elementwise::Fraction => return self.member([ty, ty.of(Scalar::Int(32))], 0, "llvm.frexp", operands),
            Elementwise::Exponent => return self.member([first.ty, ty], 1, "llvm.frexp", operands),
            Elementwise::IntTest(test) => {
                return self.test(&format!("icmp{flags} {}", test.name()), first, &operands[1]);
            }
            Elementwise::FloatTest(test) => {
                return self.test(&format!("fcmp{flags} {}", test.name()), first, &operands[1]);
            }
            Elementwise::Float(FloatOp::Fma) if promises(Promise::Contracts) && flags.is_empty() => "llvm.fmuladd",
            Elementwise::Float(FloatOp::Fma) if promises(Promise::Contracts) => {
                let product = self.binary("fmul contract", first, &operands[1]);
                return self.binary("fadd contract", &product, &operands[2]);
            }
            Elementwise::Int(op) => op.name(),
            Elementwise::Float(op) => op.name(),
            Elementwise::Cast(cast) => cast.name(),
            Elementwise::Ldexp => "llvm.ldexp",
            Elementwise::Freeze => "freeze",
        };
        match (op, operands) {
            _ if name.starts_with("llvm.") => {
                self.emit(ty, format_args!("call{flags} {ty} @{name}({})", list(operands)))
            }
            (Elementwise::Cast(_), _) => self.emit(ty, format_args!("{name}{flags} {first} to {ty}")),
            (_, [_, second]) => self.emit(ty, format_args!("{name}{flags} {first}, {}", second.name)),
            _ => self.emit(ty, format_args!("{name}{flags} {first}")),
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

    fn test(&mut self, name: &str, left: &Value, right: &Value) -> Value {
        self.emit(left.ty.bools(), format_args!("{name} {left}, {}", right.name))
    }

    /// `first` is the operation's first operand, if this is a later one.
    pub(super) fn guard(&mut self, guard: Guard, value: &Value, first: Option<&Value>) -> Value {
        let ty = value.ty;
        let number = |number| splat(ty, float::encode(ty.element, number));
        let (is_unfit, replacement) = match guard {
            Guard::Below(limit) if limit.is_power_of_two() => {
                return self.binary("and", value, &splat(ty, limit as u128 - 1));
            }
            Guard::Below(limit) => return self.binary("urem", value, &splat(ty, limit as u128)),
            Guard::NonZero => (self.test("icmp eq", value, &splat(ty, 0)), splat(ty, 1)),
            Guard::SignedDivisor => {
                let dividend = first.expect("a divisor is a second operand");
                let [is_zero, is_minus_one, is_least] =
                    [(value, 0), (value, ty.element.mask()), (dividend, ty.element.sign_bit())]
                        .map(|(value, bits)| self.test("icmp eq", value, &splat(ty, bits)));
                let overflows = self.binary("and", &is_minus_one, &is_least);
                (self.binary("or", &is_zero, &overflows), splat(ty, 1))
            }
            Guard::Number => (self.test("fcmp uno", value, value), number(1.0)),
            Guard::Quiet => (self.test("fcmp uno", value, value), number(f64::NAN)),
            Guard::Between(low, high) => {
                let (below, above) =
                    (self.test("fcmp ule", value, &number(low)), self.test("fcmp uge", value, &number(high)));
                (self.binary("or", &below, &above), number(0.0))
            }
            Guard::Finite => {
                let magnitude = self.call(ty, "llvm.fabs", std::slice::from_ref(value));
                (self.test("fcmp ueq", &magnitude, &number(f64::INFINITY)), number(0.0))
            }
        };
        self.emit(ty, format_args!("select {is_unfit}, {replacement}, {value}"))
    }
}
