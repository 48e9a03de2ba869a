//! Operations on an integer that is held as two halves, low half first.

use comber_mir::IntPredicate::{Eq, Ne};
use comber_mir::{Builder, G, IntPredicate, VReg};

/// Joins the counts of the bits of each half into that of the whole.
pub fn join_counts(b: &mut Builder, opcode: G, halves: [VReg; 2], counts: [VReg; 2]) -> VReg {
    let both = b.binary(G::Add, counts[0], counts[1]);
    if opcode == G::Ctpop {
        return both;
    }
    let near = usize::from(opcode == G::Ctlz);
    let goes_on = b.icmp_imm(Eq, halves[near], 0);
    b.select(goes_on, both, counts[near])
}

pub fn compare(b: &mut Builder, predicate: IntPredicate, left: [VReg; 2], right: [VReg; 2]) -> VReg {
    let [by_low, by_high] = [(Eq, predicate.unsigned(), 0), (Ne, predicate, 1)].map(|(highs, predicate, half)| {
        let (decides, holds) = (b.icmp(highs, left[1], right[1]), b.icmp(predicate, left[half], right[half]));
        b.binary(G::And, decides, holds)
    });
    b.binary(G::Or, by_low, by_high)
}

/// Every amount in the result has the type of `amount`.
pub fn shift(b: &mut Builder, opcode: G, [low, high]: [VReg; 2], amount: VReg) -> [VReg; 2] {
    let (ty, amount_type) = (b.ty(low), b.ty(amount));
    let half = i64::from(ty.bits());
    let by = |b: &mut Builder, opcode: G, value: VReg, amount: i64| {
        let amount = b.int(amount_type, amount);
        b.binary(opcode, value, amount)
    };
    // Bits leave the source half and enter the sink.
    let (source, sink, onward, back) =
        if opcode == G::Shl { (low, high, G::Shl, G::LShr) } else { (high, low, G::LShr, G::Shl) };
    let fill = if opcode == G::AShr { by(b, G::AShr, high, half - 1) } else { b.int(ty, 0) };
    let [source, sink] = match b.bits_of(amount).map(|amount| (amount % (2 * half) as u128) as i64) {
        Some(0) => [source, sink],
        Some(far) if far == half => [fill, source],
        Some(far) if far > half => [fill, by(b, opcode, source, far - half)],
        Some(near) => {
            let (kept, crossing) = (by(b, onward, sink, near), by(b, back, source, half - near));
            [by(b, opcode, source, near), b.binary(G::Or, kept, crossing)]
        }
        None => {
            let (near, far) = (b.binary_imm(G::And, amount, half - 1), b.binary_imm(G::And, amount, half));
            // In two steps, so that no shift is by the whole width.
            let (rest, crossing) = (b.binary_imm(G::Xor, near, half - 1), by(b, back, source, 1));
            let (kept, crossing) = (b.binary(onward, sink, near), b.binary(back, crossing, rest));
            let (moved, joined, is_far) =
                (b.binary(opcode, source, near), b.binary(G::Or, kept, crossing), b.icmp_imm(Ne, far, 0));
            [b.select(is_far, fill, moved), b.select(is_far, moved, joined)]
        }
    };
    if opcode == G::Shl { [source, sink] } else { [sink, source] }
}
