//! The operations on integers, booleans and pointers that SPIR-V has no instruction for.

use comber_codegen::legalize::expand::{self, halves};
use comber_mir::IntPredicate::{Ne, Slt};
use comber_mir::{Builder, G, Type, VReg};
use spirv::{GlslStd450Op as Glsl, OpenclStd100Op as Cl};

use super::{Legalizer, Operation, Outcome, Regs};
use crate::instructions::BuildSpirv;
use crate::types::Action;

impl Legalizer<'_, '_, '_> {
    pub(super) fn expand_integer(&mut self, op: &Operation, action: Action) -> Option<Outcome> {
        use G::*;
        let (ty, is_shader, size) = (op.ty, self.cx.target.is_shader, self.cx.target.size_type());
        let is_native = action == Action::Keep && ty.element() != Type::I1;
        let b = &mut self.b;
        let value = match (op.opcode, &op.args[..]) {
            (ZExt | SExt | AnyExt, &[value]) if b.ty(value).element() == Type::I1 => {
                let [set, clear] = [if op.opcode == SExt { -1 } else { 1 }, 0].map(|value| b.int(ty, value));
                b.select(value, set, clear)
            }
            (Trunc, &[value]) if ty.element() == Type::I1 => {
                let bit = b.binary_imm(And, value, 1);
                b.icmp_imm(Ne, bit, 0)
            }
            (Select, &[condition, if_true, if_false]) if ty.is_vector() && !b.ty(condition).is_vector() => {
                let conditions = b.splat(ty, condition);
                b.select(conditions, if_true, if_false)
            }
            (SExtInReg, &[value]) => {
                let spare = i64::from(ty.element_bits()) - b[op.inst].imm_arg(1);
                let raised = b.binary_imm(Shl, value, spare);
                b.binary_imm(AShr, raised, spare)
            }
            (UAddO | SAddO | USubO | SSubO | UMulO | SMulO, &[left, right]) => {
                return Some(Outcome::Replaced(Regs::from_slice(&with_overflow(b, op.opcode, left, right, is_native))));
            }
            (UAddSat | SAddSat | USubSat | SSubSat, _) if is_native && !is_shader => return None,
            (UAddSat | SAddSat | USubSat | SSubSat | UShlSat | SShlSat, &[left, right]) => {
                expand::saturating(b, op.opcode, left, right)
            }
            (FShl, &[high, low, amount]) if high == low && is_native && !is_shader => {
                b.spirv_value(Cl::rotate, ty, &[high.into(), amount.into()])
            }
            (FShl | FShr, &[high, low, amount]) => funnel_shift(b, op.opcode, [high, low], amount),
            (UMulH | SMulH, &[left, right]) if !is_native => {
                let product = double_product(b, op.opcode == SMulH, left, right);
                let high = b.binary_imm(LShr, product, ty.element_bits().into());
                b.cast(Trunc, ty, high)
            }
            (UMulH | SMulH, &[left, right]) if is_shader => high_product(b, op.opcode == SMulH, left, right),
            // Vulkan leaves `OpSRem` undefined for a negative operand.
            (SRem, &[dividend, divisor]) if is_native && is_shader => {
                let quotient = b.binary(SDiv, dividend, divisor);
                let multiple = b.binary(Mul, quotient, divisor);
                b.binary(Sub, dividend, multiple)
            }
            (UMin | UMax | SMin | SMax, &[left, right]) if !is_native => expand::min_max(b, op.opcode, left, right),
            (Abs, &[value]) if !is_native => {
                let (is_negative, zero) = (b.icmp_imm(Slt, value, 0), b.int(ty, 0));
                let negated = b.binary(Sub, zero, value);
                b.select(is_negative, negated, value)
            }
            (BitReverse, _) if is_shader && ty.element_bits() <= 32 => return None,
            (BSwap | BitReverse, &[value]) if is_native => {
                reverse_fields(b, value, if op.opcode == BSwap { 8 } else { 1 })
            }
            (Ctlz | Cttz | Ctpop, &[value]) if is_native && is_shader => count_in_words(b, op.opcode, value)?,
            (ICmp, &[left, right]) if b.ty(left).is_pointer() => {
                let addresses = [left, right].map(|pointer| b.cast(PtrToInt, size, pointer));
                self.reissue(op, &[ty], &addresses)[0]
            }
            (PtrMask, &[pointer, mask]) => {
                let address = b.cast(PtrToInt, size, pointer);
                let masked = b.binary(And, address, mask);
                b.cast(IntToPtr, ty, masked)
            }
            (PtrToInt, &[pointer]) if !is_native || b.bits_of(pointer).is_some() => {
                let known = b.bits_of(pointer).map(|bits| b.bits(size, bits));
                let address = known.unwrap_or_else(|| b.cast(PtrToInt, size, pointer));
                b.resize(ZExt, ty, address)
            }
            (IntToPtr, &[address]) if b.ty(address) != size => {
                let address = b.resize(ZExt, size, address);
                b.cast(IntToPtr, ty, address)
            }
            _ => return None,
        };
        Some(value.into())
    }
}

fn double_product(b: &mut Builder, is_signed: bool, left: VReg, right: VReg) -> VReg {
    let ty = b.ty(left);
    let wide = ty.with_element(Type::int(2 * ty.element_bits()));
    let [left, right] = [left, right].map(|factor| b.cast(if is_signed { G::SExt } else { G::ZExt }, wide, factor));
    b.binary(G::Mul, left, right)
}

fn with_overflow(b: &mut Builder, opcode: G, left: VReg, right: VReg, is_native: bool) -> [VReg; 2] {
    let (ty, is_signed) = (b.ty(left), opcode == G::SMulO);
    if !matches!(opcode, G::UMulO | G::SMulO) {
        return expand::with_overflow(b, opcode, left, right);
    }
    let low = b.binary(G::Mul, left, right);
    if !is_native {
        let product = double_product(b, is_signed, left, right);
        let extended = b.cast(if is_signed { G::SExt } else { G::ZExt }, b.ty(product), low);
        return [low, b.icmp(Ne, product, extended)];
    }
    let high = b.binary(if is_signed { G::SMulH } else { G::UMulH }, left, right);
    [low, expand::product_exceeds_low_half(b, opcode, [low, high], ty)]
}

/// The high half of a product, from the products of halves, so that no wider type is needed.
fn high_product(b: &mut Builder, is_signed: bool, left: VReg, right: VReg) -> VReg {
    let half = i64::from(b.ty(left).element_bits() / 2);
    let split =
        |b: &mut Builder, value| [b.binary_imm(G::And, value, (1 << half) - 1), b.binary_imm(G::LShr, value, half)];
    let multiply_add = |b: &mut Builder, left, right, addend| {
        let product = b.binary(G::Mul, left, right);
        b.binary(G::Add, product, addend)
    };
    let ([left_low, left_high], [right_low, right_high]) = (split(b, left), split(b, right));
    let lowest = b.binary(G::Mul, left_low, right_low);
    let carry = b.binary_imm(G::LShr, lowest, half);
    let first = multiply_add(b, left_high, right_low, carry);
    let [first_low, first_high] = split(b, first);
    let second = multiply_add(b, left_low, right_high, first_low);
    let (carry, highest) = (b.binary_imm(G::LShr, second, half), multiply_add(b, left_high, right_high, first_high));
    let unsigned = b.binary(G::Add, highest, carry);
    if is_signed { expand::signed_high_product(b, unsigned, [left, right], b.ty(left)) } else { unsigned }
}

fn funnel_shift(b: &mut Builder, opcode: G, [high, low]: [VReg; 2], amount: VReg) -> VReg {
    let bits = i64::from(b.ty(high).element_bits());
    let left = match b.bits_of(amount).map(|amount| (amount % bits as u128) as i64) {
        Some(0) => return if opcode == G::FShl { high } else { low },
        Some(known) if opcode == G::FShl => known,
        Some(known) => bits - known,
        None => {
            let (reduce, by) = if bits.count_ones() == 1 { (G::And, bits - 1) } else { (G::URem, bits) };
            let amount = b.binary_imm(reduce, amount, by);
            return expand::funnel_shift(b, opcode, [high, low], amount);
        }
    };
    let (high, low) = (b.binary_imm(G::Shl, high, left), b.binary_imm(G::LShr, low, bits - left));
    b.binary(G::Or, high, low)
}

/// Swaps the halves, then the halves of those, down to fields of this width.
fn reverse_fields(b: &mut Builder, mut value: VReg, field: u32) -> VReg {
    let ty = b.ty(value);
    for width in (field.ilog2()..ty.element_bits().ilog2()).rev().map(|step| 1u32 << step) {
        let lower_fields = b.bits(ty, u128::MAX / ((1 << width) + 1));
        let (lower, upper) = (b.binary(G::And, value, lower_fields), b.binary_imm(G::LShr, value, width.into()));
        let (raised, lowered) = (b.binary_imm(G::Shl, lower, width.into()), b.binary(G::And, upper, lower_fields));
        value = b.binary(G::Or, raised, lowered);
    }
    value
}

/// Vulkan counts bits only in words, and gives -1 for the first bit of zero.
fn count_in_words(b: &mut Builder, opcode: G, value: VReg) -> Option<VReg> {
    let ty = b.ty(value);
    match (opcode, ty.element_bits()) {
        (_, 64) => {
            let high = b.binary_imm(G::LShr, value, 32);
            let halves = [value, high].map(|half| b.cast(G::Trunc, ty.with_element(Type::I32), half));
            let count = halves::count_bits(b, opcode, halves);
            Some(b.cast(G::ZExt, ty, count))
        }
        (G::Ctlz, 32) => {
            let (top, highest) = (b.int(ty, 31), b.spirv_value(Glsl::FindUMsb, ty, &[value.into()]));
            Some(b.binary(G::Sub, top, highest))
        }
        (G::Cttz, 32) => {
            let lowest = b.spirv_value(Glsl::FindILsb, ty, &[value.into()]);
            Some(b.binary_imm(G::UMin, lowest, 32))
        }
        _ => None,
    }
}
