//! Operations on integers of any width that are made of simpler ones of the same width.

use comber_mir::IntPredicate::{Ne, Sgt, Slt, Ugt, Ult};
use comber_mir::{Builder, G, IntPredicate, Type, VReg};

/// The comparison under which a minimum or maximum is its left operand.
pub fn min_max_predicate(opcode: G) -> IntPredicate {
    match opcode {
        G::UMin => Ult,
        G::UMax => Ugt,
        G::SMin => Slt,
        _ => Sgt,
    }
}

/// A minimum or maximum, as a comparison and a choice.
pub fn min_max(b: &mut Builder, opcode: G, left: VReg, right: VReg) -> VReg {
    let keeps_left = b.icmp(min_max_predicate(opcode), left, right);
    b.select(keeps_left, left, right)
}

/// All ones if `value` is negative, and else zero. The target wants an `amount_type` for the amount of a shift.
pub fn sign_fill(b: &mut Builder, value: VReg, amount_type: Type) -> VReg {
    let top = b.ty(value).element_bits() - 1;
    let amount = b.int(amount_type, top.into());
    b.binary(G::AShr, value, amount)
}

/// The bits of `magnitude`, except that `sign_bit` comes from `sign`.
pub fn copy_sign_bit(b: &mut Builder, magnitude: VReg, sign: VReg, sign_bit: i64) -> VReg {
    let kept = b.binary_imm(G::And, magnitude, !sign_bit);
    let copied = b.binary_imm(G::And, sign, sign_bit);
    b.binary(G::Or, kept, copied)
}

/// The high half of a signed product, from that of the unsigned product of the same factors.
pub fn signed_high_product(b: &mut Builder, unsigned: VReg, [left, right]: [VReg; 2], amount_type: Type) -> VReg {
    // Read as unsigned, a negative factor is 2^width too large, which has added the other factor to the high half.
    let mut high = unsigned;
    for (factor, other) in [(left, right), (right, left)] {
        let sign = sign_fill(b, factor, amount_type);
        let excess = b.binary(G::And, sign, other);
        high = b.binary(G::Sub, high, excess);
    }
    high
}

/// The overflow flag of a `UMulO` or `SMulO`, from both halves of its product.
pub fn product_exceeds_low_half(b: &mut Builder, opcode: G, [low, high]: [VReg; 2], amount_type: Type) -> VReg {
    let ty = b.ty(low);
    let extension = if opcode == G::SMulO { sign_fill(b, low, amount_type) } else { b.int(ty, 0) };
    b.icmp(Ne, high, extension)
}

/// The operation whose overflow `opcode` tells of.
pub(in crate::legalize) fn wrapping(opcode: G) -> G {
    match opcode {
        G::UAddO | G::SAddO => G::Add,
        G::USubO | G::SSubO => G::Sub,
        _ => G::Mul,
    }
}

/// The wrapped result and the overflow flag of an addition, a subtraction or a multiplication.
pub fn with_overflow(b: &mut Builder, opcode: G, left: VReg, right: VReg) -> [VReg; 2] {
    let result = b.binary(wrapping(opcode), left, right);
    let overflows = match opcode {
        G::UAddO => b.icmp(Ult, result, left),
        G::USubO => b.icmp(Ult, left, right),
        G::UMulO => unsigned_product_overflows(b, left, right, result),
        G::SMulO => signed_product_overflows(b, left, right),
        _ => {
            let fell = b.icmp(Slt, result, left);
            let direction = if opcode == G::SAddO { Slt } else { Sgt };
            let should_fall = b.icmp_imm(direction, right, 0);
            b.binary(G::Xor, fell, should_fall)
        }
    };
    [result, overflows]
}

/// Unless the factors' lengths settle it, half the product fits, and only doubling or the last addition can overflow.
fn unsigned_product_overflows(b: &mut Builder, left: VReg, right: VReg, product: VReg) -> VReg {
    let bits = i64::from(b.ty(left).element_bits());
    let left_zeros = b.unary(G::Ctlz, left);
    let right_zeros = b.unary(G::Ctlz, right);
    let zeros = b.binary(G::Add, left_zeros, right_zeros);
    let too_long = b.icmp_imm(Ult, zeros, bits - 1);

    let half_left = b.binary_imm(G::LShr, left, 1);
    let half_product = b.binary(G::Mul, half_left, right);
    let doubling_carries = b.icmp_imm(Slt, half_product, 0);
    let doubled = b.binary_imm(G::Shl, half_product, 1);
    let adding_carries = b.icmp(Ult, product, doubled);
    let carries = b.binary(G::Or, doubling_carries, adding_carries);
    b.binary(G::Or, too_long, carries)
}

fn signed_product_overflows(b: &mut Builder, left: VReg, right: VReg) -> VReg {
    let ty = b.ty(left);
    let left_magnitude = b.unary(G::Abs, left);
    let right_magnitude = b.unary(G::Abs, right);
    let [magnitude, wraps] = with_overflow(b, G::UMulO, left_magnitude, right_magnitude);
    let sign = b.binary(G::Xor, left, right);
    let is_negative = b.icmp_imm(Slt, sign, 0);
    let limit = signed_limit(b, ty, is_negative);
    let exceeds = b.icmp(Ugt, magnitude, limit);
    b.binary(G::Or, wraps, exceeds)
}

/// The least signed integer where `is_negative` holds, and else the greatest.
pub(super) fn signed_limit(b: &mut Builder, ty: Type, is_negative: VReg) -> VReg {
    let greatest_bits = ty.element_mask() >> 1;
    let least = b.bits(ty, greatest_bits + 1);
    let greatest = b.bits(ty, greatest_bits);
    b.select(is_negative, least, greatest)
}

/// The wrapped result of a `UShlSat` or `SShlSat`, and whether it has lost bits.
pub fn shift_left_with_overflow(b: &mut Builder, opcode: G, value: VReg, amount: VReg) -> [VReg; 2] {
    let inverse = if opcode == G::SShlSat { G::AShr } else { G::LShr };
    let shifted = b.binary(G::Shl, value, amount);
    let restored = b.binary(inverse, shifted, amount);
    [shifted, b.icmp(Ne, restored, value)]
}

/// An addition, subtraction or left shift that saturates.
pub fn saturating(b: &mut Builder, opcode: G, left: VReg, right: VReg) -> VReg {
    let ty = b.ty(left);
    let [result, overflows] = match opcode {
        G::UAddSat => with_overflow(b, G::UAddO, left, right),
        G::SAddSat => with_overflow(b, G::SAddO, left, right),
        G::USubSat => with_overflow(b, G::USubO, left, right),
        G::SSubSat => with_overflow(b, G::SSubO, left, right),
        _ => shift_left_with_overflow(b, opcode, left, right),
    };
    let limit = match opcode {
        G::SAddSat | G::SSubSat | G::SShlSat => {
            let is_negative = b.icmp_imm(Slt, left, 0);
            signed_limit(b, ty, is_negative)
        }
        G::USubSat => b.int(ty, 0),
        _ => b.int(ty, -1),
    };
    b.select(overflows, limit, result)
}

/// An `FShl` or `FShr` of a high and a low operand, by an amount that is below their width.
pub fn funnel_shift(b: &mut Builder, opcode: G, operands: [VReg; 2], amount: VReg) -> VReg {
    let ty = b.ty(amount);
    let top = b.int(ty, (ty.element_bits() - 1).into());
    let rest = b.binary(G::Sub, top, amount);
    join_funnel(b, opcode, operands, amount, rest)
}

/// A funnel shift for which the caller has computed `rest`, which is the width less `amount` less one.
///
/// The far operand shifts by one and then by the rest, so that no shift is by the whole width.
pub fn join_funnel(b: &mut Builder, opcode: G, [high, low]: [VReg; 2], amount: VReg, rest: VReg) -> VReg {
    let [near, far] = if opcode == G::FShl { [high, low] } else { [low, high] };
    let [onward, back] = if opcode == G::FShl { [G::Shl, G::LShr] } else { [G::LShr, G::Shl] };
    let amount_type = b.ty(amount);
    let kept = b.binary(onward, near, amount);
    let one = b.int(amount_type, 1);
    let nudged = b.binary(back, far, one);
    let entering = b.binary(back, nudged, rest);
    b.binary(G::Or, kept, entering)
}
