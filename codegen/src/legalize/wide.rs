//! Elements wider than 64 bits: integers up to `i128`, as two halves, and pointers that carry a descriptor above a
//! 32-bit offset.

use comber_mir::{G, InstFlags, Operand, Result, Type, VReg};

use super::expand::{halves, min_max_predicate};
use super::values::{Piece, Pieces, register_type};
use super::{Legalizer, Scalar};

/// The low and the high `i64`.
type Wide = [VReg; 2];

impl Legalizer<'_, '_, '_> {
    pub(super) fn wide_op(&mut self, operation: &Scalar, lane: u32, outputs: &mut [Pieces; 2]) -> Result<()> {
        let Scalar { opcode, ty, arg_types, source_args: args, extra, .. } = *operation;
        let (word_count, output) = (ty.bits().div_ceil(32), &mut outputs[0]);
        let widest = std::cmp::max_by_key(ty, arg_types[0], |ty| ty.bits());
        let word = |this: &mut Self, value, word| {
            let piece = this.element_piece(value, lane, word);
            this.materialize(piece, Type::I32)
        };
        match (opcode, extra) {
            _ if ty.is_float() || arg_types[0].is_float() => return Err(self.unsupported_op(opcode, widest)),
            (G::Select, _) => {
                let condition = self.element(args[0], lane);
                for index in 0..word_count {
                    let [if_true, if_false] = [args[1], args[2]].map(|value| word(self, value, index));
                    output.push(Piece::whole(self.b.select(condition, if_true, if_false)));
                }
            }
            (G::PtrAdd | G::PtrMask, _) if arg_types[1] == Type::I32 => {
                let (offset, step) = (word(self, args[0], 0), self.element(args[1], lane));
                output.push(Piece::whole(self.b.binary(
                    if opcode == G::PtrAdd { G::Add } else { G::And },
                    offset,
                    step,
                )));
                output.extend((1..word_count).map(|index| self.element_piece(args[0], lane, index)));
            }
            (G::ICmp, Some(Operand::IntPredicate(predicate)))
                if arg_types[0].bits() > 128 && predicate.is_equality() =>
            {
                let mut difference = self.b.int(Type::I32, 0);
                for index in 0..arg_types[0].bits() / 32 {
                    let [left, right] = [args[0], args[1]].map(|value| word(self, value, index));
                    let differs = self.b.binary(G::Xor, left, right);
                    difference = self.b.binary(G::Or, difference, differs);
                }
                output.push(Piece::whole(self.b.icmp_imm(predicate, difference, 0)));
            }
            _ if ty.bits() > 128 || arg_types[0].bits() > 128 && opcode != G::PtrToInt => {
                return Err(self.unsupported_op(opcode, widest));
            }
            (G::ICmp, Some(Operand::IntPredicate(predicate))) => {
                let [left, right] = [args[0], args[1]].map(|arg| self.wide(arg, lane, predicate.is_signed()));
                output.push(Piece::whole(halves::compare(&mut self.b, predicate, left, right)));
            }
            _ => {
                let [low, high] = self.wide_arithmetic(operation, lane)?;
                match ty.bits() {
                    1 => output.push(Piece::whole(self.low_bit(low))),
                    ..=64 => output.push(Piece::whole(self.b.resize(G::ZExt, register_type(ty), low))),
                    _ => output.extend(
                        (0..word_count).map(|index| Piece::whole([low, high][index as usize / 2]).at(index % 2 * 32)),
                    ),
                }
            }
        }
        Ok(())
    }

    /// An element of any width, extended to 128 bits.
    fn wide(&mut self, value: VReg, lane: u32, signed: bool) -> Wide {
        self.b.flags = InstFlags::empty();
        let bits = self.b.ty(value).element_bits().min(128);
        if bits <= 64 {
            let element = self.element(value, lane);
            let low = self.convert(element, bits, signed, Type::I64);
            return [low, if signed { self.sign(low) } else { self.b.int(Type::I64, 0) }];
        }
        let words: Pieces = (0..bits.div_ceil(32)).map(|word| self.element_piece(value, lane, word)).collect();
        let (low, high) = (self.join(&words[..2]), self.join(&words[2..]));
        [low, self.convert(high, bits - 64, signed, Type::I64)]
    }

    fn wide_arithmetic(&mut self, operation: &Scalar, lane: u32) -> Result<Wide> {
        let (opcode, args, bits) = (operation.opcode, operation.source_args, operation.ty.bits());
        let signed = matches!(opcode, G::SExt | G::AShr | G::SMin | G::SMax | G::Abs);
        let left = self.wide(args[0], lane, signed);
        let right = args.get(1).map_or(left, |&arg| self.wide(arg, lane, signed));
        let zero = self.b.int(Type::I64, 0);
        Ok(match opcode {
            G::ZExt | G::SExt | G::Trunc | G::PtrToInt | G::IntToPtr | G::AssertZExt => left,
            G::Add | G::Sub => self.add_wide(opcode, left, right),
            G::Mul => {
                let carried = self.multiply_high(false, left[0], right[0]);
                halves::multiply(&mut self.b, left, right, carried)
            }
            G::Shl | G::LShr | G::AShr => {
                let amount = self.b.resize(G::ZExt, Type::I32, right[0]);
                halves::shift(&mut self.b, opcode, left, amount)
            }
            G::UMin | G::UMax | G::SMin | G::SMax | G::Abs => {
                let right = if opcode == G::Abs { self.add_wide(G::Sub, [zero; 2], left) } else { right };
                let keeps_left = halves::compare(&mut self.b, min_max_predicate(opcode), left, right);
                halves::select(&mut self.b, keeps_left, left, right)
            }
            G::Ctpop | G::Ctlz | G::Cttz => {
                let counts = left.map(|half| self.count_bits(opcode, half));
                let count = halves::join_counts(&mut self.b, opcode, left, counts);
                let width = self.b.int(Type::I64, bits.into());
                match opcode {
                    G::Ctlz => [self.b.binary_imm(G::Sub, count, (128 - bits).into()), zero],
                    _ => [self.min_max(G::UMin, count, width), zero],
                }
            }
            G::BSwap | G::BitReverse => {
                let (reversed, spare) = ([left[1], left[0]].map(|half| self.reverse(opcode, half)), 128 - bits);
                let spare = self.b.int(Type::I32, spare.into());
                halves::shift(&mut self.b, G::LShr, reversed, spare)
            }
            _ => return Err(self.unsupported_op(opcode, operation.ty)),
        })
    }

    fn add_wide(&mut self, opcode: G, left: Wide, right: Wide) -> Wide {
        let [low, carry] =
            self.with_overflow(if opcode == G::Add { G::UAddO } else { G::USubO }, 64, left[0], right[0]);
        let (high, carry) = (self.b.binary(opcode, left[1], right[1]), self.convert(carry, 1, false, Type::I64));
        [low, self.b.binary(opcode, high, carry)]
    }
}
