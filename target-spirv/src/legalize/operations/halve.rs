//! Computes with an `i128` as a pair of `i64`s, low half first.

use comber_codegen::legalize::expand::halves::{compare, count_bits, multiply, select, shift};
use comber_codegen::legalize::expand::{sign_fill, with_overflow};
use comber_mir::{Builder, G, Result, Type, VReg};

use super::{Legalizer, Operation, Outcome};

/// The bits of each half.
pub(super) const HALF_BITS: i64 = 64;

impl Legalizer<'_, '_, '_> {
    /// The halves of a value that the walk has passed, which is a `Merge` or a constant.
    fn halves(&mut self, value: VReg) -> [VReg; 2] {
        match self.b.def_if(value, G::Merge) {
            Some(merge) => [merge.arg(0), merge.arg(1)],
            None => {
                let bits = self.b.bits_of(value).unwrap_or(0);
                [bits, bits >> HALF_BITS].map(|half| self.b.bits(Type::I64, half))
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
                let args = [others, &[low]].concat();
                return Ok(self.reissue_as(op, op.ty, &args).into());
            }
            (ICmp, &[left, right]) if let Some(predicate) = self.b[op.inst].int_predicate() => {
                let left = self.halves(left);
                let right = self.halves(right);
                return Ok(compare(&mut self.b, predicate, left, right).into());
            }
            (ZExt | SExt | AnyExt, &[value]) => {
                let low = self.b.resize(op.opcode, Type::I64, value);
                let high = if op.opcode == SExt { sign_fill(&mut self.b, low, Type::I64) } else { zero };
                [low, high]
            }
            (Select, &[condition, if_true, if_false]) => {
                let if_true = self.halves(if_true);
                let if_false = self.halves(if_false);
                select(&mut self.b, condition, if_true, if_false)
            }
            (Ctlz | Cttz | Ctpop, &[value]) => {
                let halves = self.halves(value);
                [count_bits(&mut self.b, op.opcode, halves), zero]
            }
            (BSwap | BitReverse, &[value]) => {
                let [low, high] = self.halves(value);
                [high, low].map(|half| self.b.unary(op.opcode, half))
            }
            (Shl | LShr | AShr, &[value, amount]) => {
                let value = self.halves(value);
                let [amount, _] = self.halves(amount);
                shift(&mut self.b, op.opcode, value, amount)
            }
            (And | Or | Xor | Add | Sub | Mul, &[left, right]) => {
                let left = self.halves(left);
                let right = self.halves(right);
                arithmetic(&mut self.b, op.opcode, left, right)
            }
            _ => return Err(self.refusal(op)),
        };
        Ok(self.b.value(Merge, op.ty, &[low.into(), high.into()]).into())
    }
}

fn arithmetic(b: &mut Builder, opcode: G, left: [VReg; 2], right: [VReg; 2]) -> [VReg; 2] {
    let with_carry = match opcode {
        G::Add => G::UAddO,
        G::Sub => G::USubO,
        G::Mul => {
            let carried = b.binary(G::UMulH, left[0], right[0]);
            return multiply(b, left, right, carried);
        }
        _ => return [0, 1].map(|half| b.binary(opcode, left[half], right[half])),
    };
    let [low, carries] = with_overflow(b, with_carry, left[0], right[0]);
    let high = b.binary(opcode, left[1], right[1]);
    let carry = b.cast(G::ZExt, Type::I64, carries);
    [low, b.binary(opcode, high, carry)]
}
