//! Computes with an `i128` as a pair of `i64`s, low half first.

use comber_mir::IntPredicate::{self, Eq, Ne, Ult};
use comber_mir::{Builder, G, Result, Type, VReg};

use super::{Legalizer, Operation, Outcome};

const HALF: i64 = 64;

/// Counts the bits of a value from those of its halves.
pub(super) fn count_by_halves(b: &mut Builder, opcode: G, [low, high]: [VReg; 2]) -> VReg {
    let (near, far) = if opcode == G::Ctlz { (high, low) } else { (low, high) };
    let [of_near, of_far] = [near, far].map(|half| b.unary(opcode, half));
    let both = b.binary(G::Add, of_near, of_far);
    if opcode == G::Ctpop {
        return both;
    }
    let goes_on = b.icmp_imm(Eq, near, 0);
    b.select(goes_on, both, of_near)
}

impl Legalizer<'_, '_, '_> {
    fn halves(&mut self, value: VReg) -> [VReg; 2] {
        match self.b.def_if(value, G::Merge) {
            Some(merge) => [merge.arg(0), merge.arg(1)],
            None => {
                let bits = self.b.bits_of(value).unwrap_or(0);
                [bits, bits >> HALF].map(|half| self.b.bits(Type::I64, half))
            }
        }
    }

    pub(super) fn halve(&mut self, op: &Operation) -> Result<Outcome> {
        use G::*;
        let zero = self.b.int(Type::I64, 0);
        let [low, high] = match (op.opcode, &op.args[..]) {
            (Merge, _) => return Ok(Outcome::Kept),
            (Trunc, &[value]) => {
                let [low, _] = self.halves(value);
                return Ok(self.b.resize(Trunc, op.ty, low).into());
            }
            (ExtractElement | InsertElement, &[ref others @ .., index]) => {
                let [low, _] = self.halves(index);
                return Ok(Outcome::Replaced(self.reissue(op, &[op.ty], &[others, &[low]].concat())));
            }
            (ICmp, &[left, right]) if let Some(predicate) = self.b[op.inst].int_predicate() => {
                let (left, right) = (self.halves(left), self.halves(right));
                return Ok(compare(&mut self.b, predicate, left, right).into());
            }
            (ZExt | SExt | AnyExt, &[value]) => {
                let low = self.b.resize(op.opcode, Type::I64, value);
                [low, if op.opcode == SExt { self.b.binary_imm(AShr, low, HALF - 1) } else { zero }]
            }
            (Select, &[condition, if_true, if_false]) => {
                let (if_true, if_false) = (self.halves(if_true), self.halves(if_false));
                [0, 1].map(|half| self.b.select(condition, if_true[half], if_false[half]))
            }
            (Ctlz | Cttz | Ctpop, &[value]) => {
                let halves = self.halves(value);
                [count_by_halves(&mut self.b, op.opcode, halves), zero]
            }
            (BSwap | BitReverse, &[value]) => {
                let [low, high] = self.halves(value);
                [high, low].map(|half| self.b.unary(op.opcode, half))
            }
            (Shl | LShr | AShr, &[value, amount]) => {
                let (value, [amount, _]) = (self.halves(value), self.halves(amount));
                shift(&mut self.b, op.opcode, value, amount)
            }
            (And | Or | Xor | Add | Sub | Mul, &[left, right]) => {
                let (left, right) = (self.halves(left), self.halves(right));
                arithmetic(&mut self.b, op.opcode, left, right)
            }
            _ => return Err(self.refusal(op)),
        };
        Ok(self.b.value(Merge, op.ty, &[low.into(), high.into()]).into())
    }
}

fn arithmetic(b: &mut Builder, opcode: G, left: [VReg; 2], right: [VReg; 2]) -> [VReg; 2] {
    let low = b.binary(opcode, left[0], right[0]);
    if opcode == G::Mul {
        let carried = b.binary(G::UMulH, left[0], right[0]);
        let crossed = [b.binary(G::Mul, left[0], right[1]), b.binary(G::Mul, left[1], right[0])];
        return [low, crossed.into_iter().fold(carried, |sum, product| b.binary(G::Add, sum, product))];
    }
    let high = b.binary(opcode, left[1], right[1]);
    let carries = match opcode {
        G::Add => b.icmp(Ult, low, left[0]),
        G::Sub => b.icmp(Ult, left[0], right[0]),
        _ => return [low, high],
    };
    let carry = b.cast(G::ZExt, Type::I64, carries);
    [low, b.binary(opcode, high, carry)]
}

fn compare(b: &mut Builder, predicate: IntPredicate, left: [VReg; 2], right: [VReg; 2]) -> VReg {
    let of_low = b.icmp(predicate.unsigned(), left[0], right[0]);
    let (is_tied, of_high) = (b.icmp(Eq, left[1], right[1]), b.icmp(predicate, left[1], right[1]));
    b.select(is_tied, of_low, of_high)
}

/// Bits leave the `source` half and enter the `sink`.
fn shift(b: &mut Builder, opcode: G, [low, high]: [VReg; 2], amount: VReg) -> [VReg; 2] {
    let (source, sink, onward, back) =
        if opcode == G::Shl { (low, high, G::Shl, G::LShr) } else { (high, low, G::LShr, G::Shl) };
    let fill = if opcode == G::AShr { b.binary_imm(G::AShr, high, HALF - 1) } else { b.int(Type::I64, 0) };
    let [source, sink] = match b.bits_of(amount).map(|amount| (amount % 128) as i64) {
        Some(0) => [source, sink],
        Some(HALF) => [fill, source],
        Some(far @ HALF..) => [fill, b.binary_imm(opcode, source, far - HALF)],
        Some(near) => {
            let (kept, crossing) = (b.binary_imm(onward, sink, near), b.binary_imm(back, source, HALF - near));
            [b.binary_imm(opcode, source, near), b.binary(G::Or, kept, crossing)]
        }
        None => {
            let (near, far) = (b.binary_imm(G::And, amount, HALF - 1), b.binary_imm(G::And, amount, HALF));
            // In two steps, so that no shift is by the whole width.
            let (rest, crossing) = (b.binary_imm(G::Xor, near, HALF - 1), b.binary_imm(back, source, 1));
            let (kept, crossing) = (b.binary(onward, sink, near), b.binary(back, crossing, rest));
            let (moved, joined, is_far) =
                (b.binary(opcode, source, near), b.binary(G::Or, kept, crossing), b.icmp_imm(Ne, far, 0));
            [b.select(is_far, fill, moved), b.select(is_far, moved, joined)]
        }
    };
    if opcode == G::Shl { [source, sink] } else { [sink, source] }
}
