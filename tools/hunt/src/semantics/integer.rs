//! Integer operations at any width up to 128 bits. Results may have bits set above the width.

use crate::operation::{IntOp, IntTest, Sign};
use crate::types::Scalar;

pub(crate) fn apply(op: IntOp, ty: Scalar, [a, b, c]: [u128; 3]) -> u128 {
    let bits = ty.bits();
    let unused = u128::BITS - bits;
    let left = ty.signed(a);
    let right = ty.signed(b);
    let signed_limit = if left < 0 { ty.sign_bit() } else { ty.sign_bit() - 1 };
    let saturate = |op, sign, limit| if overflows(op, sign, ty, a, b) { limit } else { apply(op, ty, [a, b, 0]) };
    let funnel = |left_by: u32| a.unbounded_shl(left_by) | b.unbounded_shr(bits - left_by);
    match op {
        IntOp::Add => a.wrapping_add(b),
        IntOp::Sub => a.wrapping_sub(b),
        IntOp::Mul => a.wrapping_mul(b),
        IntOp::And => a & b,
        IntOp::Or => a | b,
        IntOp::Xor => a ^ b,
        IntOp::Shl => a << b,
        IntOp::LShr => a >> b,
        IntOp::AShr => (left >> b) as u128,
        IntOp::UDiv => a / b,
        IntOp::URem => a % b,
        IntOp::SDiv => (left / right) as u128,
        IntOp::SRem => (left % right) as u128,
        IntOp::SMin => left.min(right) as u128,
        IntOp::SMax => left.max(right) as u128,
        IntOp::UMin => a.min(b),
        IntOp::UMax => a.max(b),
        IntOp::UAddSat => saturate(IntOp::Add, Sign::Unsigned, ty.mask()),
        IntOp::USubSat => saturate(IntOp::Sub, Sign::Unsigned, 0),
        IntOp::UShlSat => saturate(IntOp::Shl, Sign::Unsigned, ty.mask()),
        IntOp::SAddSat => saturate(IntOp::Add, Sign::Signed, signed_limit),
        IntOp::SSubSat => saturate(IntOp::Sub, Sign::Signed, signed_limit),
        IntOp::SShlSat => saturate(IntOp::Shl, Sign::Signed, signed_limit),
        IntOp::FShl => funnel((c % u128::from(bits)) as u32),
        IntOp::FShr => funnel(bits - (c % u128::from(bits)) as u32),
        IntOp::Abs => left.unsigned_abs(),
        IntOp::Ctpop => a.count_ones().into(),
        IntOp::Ctlz => (a.leading_zeros() - unused).into(),
        IntOp::Cttz => a.trailing_zeros().min(bits).into(),
        IntOp::BSwap => a.swap_bytes() >> unused,
        IntOp::BitReverse => a.reverse_bits() >> unused,
        IntOp::SCmp => left.cmp(&right) as i128 as u128,
        IntOp::UCmp => a.cmp(&b) as i128 as u128,
    }
}

/// Whether an addition, subtraction, multiplication or left shift leaves the type's range.
pub(crate) fn overflows(op: IntOp, sign: Sign, ty: Scalar, a: u128, b: u128) -> bool {
    let left = ty.signed(a);
    let right = ty.signed(b);
    let wrapped = apply(op, ty, [a, b, 0]) & ty.mask();
    match (op, sign) {
        (IntOp::Add, Sign::Unsigned) => a.checked_add(b) != Some(wrapped),
        (IntOp::Sub, Sign::Unsigned) => a < b,
        (IntOp::Mul, Sign::Unsigned) => a.checked_mul(b) != Some(wrapped),
        (_, Sign::Unsigned) => wrapped >> b != a,
        (IntOp::Add, Sign::Signed) => left.checked_add(right) != Some(ty.signed(wrapped)),
        (IntOp::Sub, Sign::Signed) => left.checked_sub(right) != Some(ty.signed(wrapped)),
        (IntOp::Mul, Sign::Signed) => left.checked_mul(right) != Some(ty.signed(wrapped)),
        (_, Sign::Signed) => ty.signed(wrapped) >> b != left,
    }
}

pub(crate) fn test(test: IntTest, ty: Scalar, a: u128, b: u128) -> bool {
    let left = ty.signed(a);
    let right = ty.signed(b);
    match test {
        IntTest::Eq => a == b,
        IntTest::Ne => a != b,
        IntTest::Ult => a < b,
        IntTest::Ule => a <= b,
        IntTest::Ugt => a > b,
        IntTest::Uge => a >= b,
        IntTest::Slt => left < right,
        IntTest::Sle => left <= right,
        IntTest::Sgt => left > right,
        IntTest::Sge => left >= right,
    }
}
