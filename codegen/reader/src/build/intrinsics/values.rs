//! The target-independent intrinsics that only compute a value.

use comber_mir::{FloatPredicate, G, InstFlags, IntPredicate, Type, VReg};
use smallvec::SmallVec;

use super::table::Generic;
use super::{Checked, WrongSignature, check};
use crate::build::values::is_valid_cast;
use crate::build::{FunctionBuilder, Types};

/// The bits of the mask that `llvm.is.fpclass` takes, one for each class of floats.
const FLOAT_CLASSES: u32 = 10;

impl FunctionBuilder<'_, '_> {
    /// Builds an intrinsic that computes a `ty` from `args`.
    pub(super) fn computation(
        &mut self,
        types: &Types,
        kind: Generic,
        flags: InstFlags,
        ty: Type,
        args: &[VReg],
    ) -> Checked<VReg> {
        let arg_types: SmallVec<[Type; 4]> = args.iter().map(|&arg| self.func.ty(arg)).collect();
        let is_uniform = |arity: u8| args.len() == usize::from(arity) && arg_types.iter().all(|&arg| arg == ty);
        Ok(match (kind, &arg_types[..]) {
            (Generic::Identity, &[first, ..]) if first == ty => self.same_as(args[0]),
            (Generic::Int(G::BSwap, _), _) if !ty.element_bits().is_multiple_of(u16::BITS) => {
                return Err(WrongSignature);
            }
            (Generic::Int(opcode, arity), _) if ty.is_int() && is_uniform(arity) => self.apply(opcode, flags, ty, args),
            (Generic::Float(opcode, arity), _) if ty.is_float() && is_uniform(arity) => {
                self.apply(opcode, flags, ty, args)
            }
            (Generic::IntWithPromise(opcode, promised), &[value, Type::I1]) if ty.is_int() && value == ty => {
                let flags = if self.constant_flag(args[1])? { promised } else { InstFlags::empty() };
                self.apply(opcode, flags, ty, &args[..1])
            }
            (Generic::FloatAndInt(opcode), &[value, _]) if value == ty => {
                self.with_exponent(opcode, flags, args[0], args[1])?
            }
            (Generic::QuietMinMax(opcode), _) if ty.is_float() && is_uniform(2) => {
                let left = self.emit().unary(G::FCanonicalize, args[0]);
                let right = self.emit().unary(G::FCanonicalize, args[1]);
                self.apply(opcode, flags, ty, &[left, right])
            }
            (Generic::IsFpClass, &[value, Type::I32]) if value.is_float() && ty == value.with_element(Type::I1) => {
                let classes = self.func.int_of(args[1]).ok_or(WrongSignature)?;
                check((0..1 << FLOAT_CLASSES).contains(&classes))?;
                self.emit().value(G::IsFpClass, ty, &[args[0].into(), classes.into()])
            }
            (Generic::ThreeWayCompare(less), &[left, right]) if left == right && left.is_int() => {
                check(is_valid_cast(G::ZExt, left.with_element(Type::I1), ty))?;
                let above = self.compare_as_int(less.swapped(), ty, args[0], args[1]);
                let below = self.compare_as_int(less, ty, args[0], args[1]);
                self.emit().binary(G::Sub, above, below)
            }
            (Generic::PtrMask, &[pointer, mask]) if pointer == ty && ty.is_pointer() => {
                check(mask == ty.with_element(types.layout.offset_type(ty.space())))?;
                self.apply(G::PtrMask, InstFlags::empty(), ty, args)
            }
            (Generic::ObjectSize, &[_, Type::I1, ..]) if ty.is_int() => {
                let wants_minimum = self.constant_flag(args[1])?;
                self.func.int(ty, if wants_minimum { 0 } else { -1 })
            }
            (Generic::StepVector, []) if ty.is_vector() && ty.is_int() => {
                let steps: Vec<_> = (0..ty.lanes()).map(|lane| self.func.bits(ty.element(), lane.into())).collect();
                self.build(ty, &steps)
            }
            (Generic::Reverse, _) if is_uniform(1) => {
                let mask: Vec<_> = (0..ty.lanes()).rev().map(Some).collect();
                self.shuffle(types, args[0], args[0], &mask).map_err(|_| WrongSignature)?
            }
            (Generic::Reduce(opcode), &[.., vector]) if vector.is_vector() && vector.element() == ty => {
                self.reduce(opcode, flags, ty, args)?
            }
            (_, [_]) => self.conversion(types, kind, flags, ty, args[0])?,
            _ => return Err(WrongSignature),
        })
    }

    /// Builds an intrinsic that makes a `ty` from one value of another type.
    fn conversion(&mut self, types: &Types, kind: Generic, flags: InstFlags, ty: Type, value: VReg) -> Checked<VReg> {
        let from = self.func.ty(value);
        let gives_two_floats = from.is_float() && types.results(&ty) == [from, from];
        Ok(match kind {
            Generic::SinCos if gives_two_floats => {
                let sine = self.apply(G::FSin, flags, from, &[value]);
                let cosine = self.apply(G::FCos, flags, from, &[value]);
                self.build(ty, &[sine, cosine])
            }
            Generic::Modf if gives_two_floats => {
                let parts = self.fraction_and_whole(value);
                self.build(ty, &parts)
            }
            Generic::SaturatingCast(opcode) if is_valid_cast(opcode, from, ty) => self.emit().cast(opcode, ty, value),
            Generic::RoundToInt(opcode) if is_valid_cast(G::FpToSi, from, ty) => {
                let rounded = self.emit().unary(opcode, value);
                self.emit().cast(G::FpToSi, ty, rounded)
            }
            Generic::ToHalfBits if matches!(from, Type::F32 | Type::F64) && ty == Type::I16 => {
                let half = self.emit().cast(G::FpTrunc, Type::F16, value);
                self.emit().bitcast(ty, half)
            }
            Generic::FromHalfBits if from == Type::I16 && matches!(ty, Type::F32 | Type::F64) => {
                let half = self.emit().bitcast(Type::F16, value);
                self.emit().cast(G::FpExt, ty, half)
            }
            Generic::IsConstant if ty == Type::I1 => self.func.int(ty, 0),
            _ => return Err(WrongSignature),
        })
    }

    /// The value of an `i1` argument that must be a constant.
    pub(super) fn constant_flag(&self, flag: VReg) -> Checked<bool> {
        let bits = self.func.bits_of(flag).ok_or(WrongSignature)?;
        Ok(bits == 1)
    }

    /// A scalar exponent applies to every element of a vector.
    fn with_exponent(&mut self, opcode: G, flags: InstFlags, value: VReg, mut exponent: VReg) -> Checked<VReg> {
        let ty = self.func.ty(value);
        let exponent_type = self.func.ty(exponent);
        if exponent_type.is_int() && !exponent_type.is_vector() {
            exponent = self.splat(ty, exponent);
        }
        check(is_valid_cast(G::FpToSi, ty, self.func.ty(exponent)))?;
        Ok(self.apply(opcode, flags, ty, &[value, exponent]))
    }

    /// One if the comparison holds and zero if not, as a `ty`.
    fn compare_as_int(&mut self, predicate: IntPredicate, ty: Type, left: VReg, right: VReg) -> VReg {
        let holds = self.emit().icmp(predicate, left, right);
        self.emit().cast(G::ZExt, ty, holds)
    }

    fn apply(&mut self, opcode: G, flags: InstFlags, ty: Type, args: &[VReg]) -> VReg {
        let room = self.func.operand_room(1 + args.len());
        for (operand, &arg) in room[1..].iter_mut().zip(args) {
            *operand = arg.into();
        }
        self.operation_in(opcode, flags, ty, room)
    }

    /// Splits a float into two parts that both have its sign. An infinity is whole.
    fn fraction_and_whole(&mut self, value: VReg) -> [VReg; 2] {
        let zero = self.func.bits(self.func.ty(value), 0);
        let mut b = self.emit();
        let whole = b.unary(G::FTrunc, value);
        let is_whole = b.fcmp(FloatPredicate::Oeq, value, whole);
        let rest = b.binary(G::FSub, value, whole);
        let fraction = b.select(is_whole, zero, rest);
        [b.binary(G::FCopySign, fraction, value), whole]
    }

    /// Combines a vector's elements in order, after the starting value of a float sum or product.
    fn reduce(&mut self, opcode: G, flags: InstFlags, ty: Type, args: &[VReg]) -> Checked<VReg> {
        let has_start = matches!(opcode, G::FAdd | G::FMul);
        let is_on_floats = has_start || matches!(opcode, G::FMinNum | G::FMaxNum | G::FMinimum | G::FMaximum);
        check(if is_on_floats { ty.is_float() } else { ty.is_int() })?;
        let (mut total, vector) = match *args {
            [start, vector] if has_start && self.func.ty(start) == ty => (Some(start), vector),
            [vector] if !has_start => (None, vector),
            _ => return Err(WrongSignature),
        };
        for lane in 0..self.func.ty(vector).lanes() {
            let index = self.func.int(Type::I32, lane.into());
            let element = self.emit().value(G::ExtractElement, ty, &[vector.into(), index.into()]);
            total = match total {
                Some(total) => Some(self.emit_with(flags).binary(opcode, total, element)),
                None => Some(element),
            };
        }
        Ok(total.expect("a vector has an element"))
    }
}
