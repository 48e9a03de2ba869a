//! Operations on an integer that is held as two halves, low half first.

use comber_mir::IntPredicate::{Eq, Ne};
use comber_mir::{Builder, G, IntPredicate, Type, VReg};

const LOW: usize = 0;
const HIGH: usize = 1;

/// A `Ctpop`, `Ctlz` or `Cttz` of the whole, in the type of a half.
pub fn count_bits(b: &mut Builder, opcode: G, halves: [VReg; 2]) -> VReg {
    let counts = halves.map(|half| b.unary(opcode, half));
    join_counts(b, opcode, halves, counts)
}

/// Joins the counts of the bits of each half into that of the whole.
pub fn join_counts(b: &mut Builder, opcode: G, halves: [VReg; 2], counts: [VReg; 2]) -> VReg {
    let both = b.binary(G::Add, counts[LOW], counts[HIGH]);
    if opcode == G::Ctpop {
        return both;
    }
    let first = if opcode == G::Ctlz { HIGH } else { LOW };
    let goes_on = b.icmp_imm(Eq, halves[first], 0);
    b.select(goes_on, both, counts[first])
}

/// Compares two integers. The low halves decide only if the high halves are equal.
pub fn compare(b: &mut Builder, predicate: IntPredicate, left: [VReg; 2], right: [VReg; 2]) -> VReg {
    let low_decides = b.icmp(Eq, left[HIGH], right[HIGH]);
    let low_holds = b.icmp(predicate.unsigned(), left[LOW], right[LOW]);
    let by_low = b.binary(G::And, low_decides, low_holds);
    let high_decides = b.icmp(Ne, left[HIGH], right[HIGH]);
    let high_holds = b.icmp(predicate, left[HIGH], right[HIGH]);
    let by_high = b.binary(G::And, high_decides, high_holds);
    b.binary(G::Or, by_low, by_high)
}

/// Chooses one of two integers.
pub fn select(b: &mut Builder, condition: VReg, if_true: [VReg; 2], if_false: [VReg; 2]) -> [VReg; 2] {
    [LOW, HIGH].map(|half| b.select(condition, if_true[half], if_false[half]))
}

/// The wrapped product. `carried` is the high half of the unsigned product of the two low halves.
pub fn multiply(b: &mut Builder, left: [VReg; 2], right: [VReg; 2], carried: VReg) -> [VReg; 2] {
    let mut high = carried;
    for (first, second) in [(left[LOW], right[HIGH]), (left[HIGH], right[LOW])] {
        let product = b.binary(G::Mul, first, second);
        high = b.binary(G::Add, high, product);
    }
    [b.binary(G::Mul, left[LOW], right[LOW]), high]
}

/// A `Shl`, `LShr` or `AShr`. Every amount in the emitted code has the type of `amount`.
pub fn shift(b: &mut Builder, opcode: G, [low, high]: [VReg; 2], amount: VReg) -> [VReg; 2] {
    let ty = b.ty(low);
    let amount_type = b.ty(amount);
    let fill = if opcode == G::AShr { super::sign_fill(b, high, amount_type) } else { b.int(ty, 0) };
    let half_bits = i64::from(ty.bits());
    if opcode == G::Shl {
        let left = Shift { opcode, onward: G::Shl, back: G::LShr, source: low, sink: high, fill, half_bits };
        return left.by(b, amount);
    }
    let right = Shift { opcode, onward: G::LShr, back: G::Shl, source: high, sink: low, fill, half_bits };
    let [high, low] = right.by(b, amount);
    [low, high]
}

/// A shift in either direction, in which bits leave the source half and enter the sink.
#[derive(Clone, Copy)]
struct Shift {
    opcode: G,
    /// The logical shift in the same direction.
    onward: G,
    /// The logical shift in the other direction.
    back: G,
    source: VReg,
    sink: VReg,
    /// What the source is once all its bits have left.
    fill: VReg,
    half_bits: i64,
}

impl Shift {
    /// Gives the new source and the new sink.
    fn by(self, b: &mut Builder, amount: VReg) -> [VReg; 2] {
        let Some(known) = b.bits_of(amount) else { return self.by_variable(b, amount) };
        let amount_type = b.ty(amount);
        let distance = (known % (2 * self.half_bits) as u128) as i64;
        if distance == 0 {
            return [self.source, self.sink];
        }
        if distance == self.half_bits {
            return [self.fill, self.source];
        }
        if distance > self.half_bits {
            let sink = shift_by_constant(b, self.opcode, self.source, amount_type, distance - self.half_bits);
            return [self.fill, sink];
        }
        let kept = shift_by_constant(b, self.onward, self.sink, amount_type, distance);
        let crossing = shift_by_constant(b, self.back, self.source, amount_type, self.half_bits - distance);
        let source = shift_by_constant(b, self.opcode, self.source, amount_type, distance);
        [source, b.binary(G::Or, kept, crossing)]
    }

    fn by_variable(self, b: &mut Builder, amount: VReg) -> [VReg; 2] {
        let amount_type = b.ty(amount);
        let near = b.binary_imm(G::And, amount, self.half_bits - 1);
        let far = b.binary_imm(G::And, amount, self.half_bits);
        // The crossing bits shift in two steps, so that no shift is by the whole width.
        let rest = b.binary_imm(G::Xor, near, self.half_bits - 1);
        let nudged = shift_by_constant(b, self.back, self.source, amount_type, 1);
        let kept = b.binary(self.onward, self.sink, near);
        let crossing = b.binary(self.back, nudged, rest);
        let moved = b.binary(self.opcode, self.source, near);
        let joined = b.binary(G::Or, kept, crossing);
        let is_far = b.icmp_imm(Ne, far, 0);
        [b.select(is_far, self.fill, moved), b.select(is_far, moved, joined)]
    }
}

fn shift_by_constant(b: &mut Builder, opcode: G, value: VReg, amount_type: Type, distance: i64) -> VReg {
    let amount = b.int(amount_type, distance);
    b.binary(opcode, value, amount)
}
