//! Elements wider than 64 bits: integers up to `i128`, as two halves, and pointers that carry a descriptor above a
//! 32-bit offset.

use comber_mir::{G, InstFlags, IntPredicate, Operand, Result, Type, VReg};

use super::Signedness::{Signed, Unsigned};
use super::elementwise::Scalar;
use super::expand::{halves, min_max_predicate};
use super::values::{Piece, Pieces, register_type, word_count};
use super::{LONG, Legalizer, Signedness, WIDEST, WORD};

/// The low and the high `i64`.
type Wide = [VReg; 2];

impl Legalizer<'_, '_, '_> {
    /// Adds the pieces of the result's element at `lane` to `output`.
    pub(super) fn wide_op(&mut self, operation: &Scalar, lane: u32, output: &mut Pieces) -> Result<()> {
        let Scalar { opcode, ty, arg_types, source_args: args, extra, .. } = *operation;
        let from = arg_types[0];
        let widest = std::cmp::max_by_key(ty, from, |ty| ty.bits());
        if ty.is_float() || from.is_float() {
            return Err(self.unsupported_op(opcode, widest));
        }
        let is_too_wide = ty.bits() > WIDEST || (from.bits() > WIDEST && opcode != G::PtrToInt);
        match (opcode, extra) {
            (G::Select, _) => self.select_words(operation, lane, output),
            (G::PtrAdd | G::PtrMask, _) if arg_types[1] == Type::I32 => self.change_offset(operation, lane, output),
            (G::ICmp, Some(Operand::IntPredicate(predicate))) if is_too_wide && predicate.is_equality() => {
                output.push(Piece::whole(self.compare_words(predicate, args[0], args[1], lane)));
            }
            _ if is_too_wide => return Err(self.unsupported_op(opcode, widest)),
            (G::ICmp, Some(Operand::IntPredicate(predicate))) => {
                let left = self.wide(args[0], lane, predicate.into());
                let right = self.wide(args[1], lane, predicate.into());
                output.push(Piece::whole(halves::compare(&mut self.b, predicate, left, right)));
            }
            _ => {
                let result = self.wide_arithmetic(operation, lane)?;
                self.truncate_wide(result, ty, output);
            }
        }
        Ok(())
    }

    fn element_word(&mut self, value: VReg, lane: u32, word: u32) -> VReg {
        let piece = self.element_piece(value, lane, word);
        self.materialize(piece, Type::I32)
    }

    fn select_words(&mut self, operation: &Scalar, lane: u32, output: &mut Pieces) {
        let args = operation.source_args;
        let condition = self.element(args[0], lane);
        for word in 0..word_count(operation.ty) {
            let if_true = self.element_word(args[1], lane, word);
            let if_false = self.element_word(args[2], lane, word);
            output.push(Piece::whole(self.b.select(condition, if_true, if_false)));
        }
    }

    /// A `PtrAdd` or a `PtrMask` changes only the offset of a pointer, and keeps its descriptor.
    fn change_offset(&mut self, operation: &Scalar, lane: u32, output: &mut Pieces) {
        let pointer = operation.source_args[0];
        let opcode = if operation.opcode == G::PtrAdd { G::Add } else { G::And };
        let offset = self.element_word(pointer, lane, 0);
        let operand = self.element(operation.source_args[1], lane);
        output.push(Piece::whole(self.b.binary(opcode, offset, operand)));
        for word in 1..word_count(operation.ty) {
            output.push(self.element_piece(pointer, lane, word));
        }
    }

    /// Tests two elements of whole words for equality or inequality.
    fn compare_words(&mut self, predicate: IntPredicate, left: VReg, right: VReg, lane: u32) -> VReg {
        let mut difference = self.b.int(Type::I32, 0);
        for word in 0..self.b.ty(left).element_bits() / WORD {
            let left_word = self.element_word(left, lane, word);
            let right_word = self.element_word(right, lane, word);
            let differs = self.b.binary(G::Xor, left_word, right_word);
            difference = self.b.binary(G::Or, difference, differs);
        }
        self.b.icmp_imm(predicate, difference, 0)
    }

    /// An element of any width, extended to 128 bits.
    fn wide(&mut self, value: VReg, lane: u32, signedness: Signedness) -> Wide {
        self.b.flags = InstFlags::empty();
        let bits = self.b.ty(value).element_bits().min(WIDEST);
        if bits <= LONG {
            let element = self.element(value, lane);
            let low = self.convert(element, bits, signedness, Type::I64);
            let high = if signedness == Signed { self.sign(low) } else { self.b.int(Type::I64, 0) };
            return [low, high];
        }
        let words = self.scratch.collect((0..bits.div_ceil(WORD)).map(|word| self.element_piece(value, lane, word)));
        let (low_words, high_words) = words.split_at((LONG / WORD) as usize);
        let low = self.join(low_words);
        let high = self.join(high_words);
        [low, self.convert(high, bits - LONG, signedness, Type::I64)]
    }

    /// Adds the pieces of the `ty` that is in the low bits of a wide value to `output`.
    fn truncate_wide(&mut self, [low, high]: Wide, ty: Type, output: &mut Pieces) {
        if ty.bits() == 1 {
            output.push(Piece::whole(self.low_bit(low)));
        } else if ty.bits() <= LONG {
            output.push(Piece::whole(self.b.resize(G::ZExt, register_type(ty), low)));
        } else {
            output.extend(Piece::whole(low).words(LONG / WORD));
            output.extend(Piece::whole(high).words(word_count(ty) - LONG / WORD));
        }
    }

    fn wide_arithmetic(&mut self, operation: &Scalar, lane: u32) -> Result<Wide> {
        let Scalar { opcode, ty, source_args: args, .. } = *operation;
        let signedness = Signedness::of(opcode);
        let left = self.wide(args[0], lane, signedness);
        let right = match args.get(1) {
            Some(&arg) => self.wide(arg, lane, signedness),
            None => left,
        };
        let zero = self.b.int(Type::I64, 0);
        Ok(match opcode {
            G::ZExt | G::SExt | G::Trunc | G::PtrToInt | G::IntToPtr | G::AssertZExt => left,
            G::Add | G::Sub => self.add_wide(opcode, left, right),
            G::Mul => {
                let carried = self.multiply_high(Unsigned, left[0], right[0]);
                halves::multiply(&mut self.b, left, right, carried)
            }
            G::Shl | G::LShr | G::AShr => {
                let amount = self.b.resize(G::ZExt, Type::I32, right[0]);
                halves::shift(&mut self.b, opcode, left, amount)
            }
            G::UMin | G::UMax | G::SMin | G::SMax => self.min_max_wide(opcode, left, right),
            G::Abs => {
                let negated = self.add_wide(G::Sub, [zero, zero], left);
                self.min_max_wide(G::SMax, left, negated)
            }
            G::Ctpop | G::Ctlz | G::Cttz => [self.count_wide(opcode, left, ty.bits()), zero],
            G::BSwap | G::BitReverse => {
                let [low, high] = left;
                let reversed = [self.reverse(opcode, high), self.reverse(opcode, low)];
                let spare = self.b.int(Type::I32, (WIDEST - ty.bits()).into());
                halves::shift(&mut self.b, G::LShr, reversed, spare)
            }
            _ => return Err(self.unsupported_op(opcode, ty)),
        })
    }

    /// An `Add` or a `Sub`.
    fn add_wide(&mut self, opcode: G, left: Wide, right: Wide) -> Wide {
        let with_carry = if opcode == G::Add { G::UAddO } else { G::USubO };
        let [low, carries] = self.with_overflow(with_carry, LONG, left[0], right[0]);
        let high = self.b.binary(opcode, left[1], right[1]);
        let carry = self.convert(carries, 1, Unsigned, Type::I64);
        [low, self.b.binary(opcode, high, carry)]
    }

    fn min_max_wide(&mut self, opcode: G, left: Wide, right: Wide) -> Wide {
        let keeps_left = halves::compare(&mut self.b, min_max_predicate(opcode), left, right);
        halves::select(&mut self.b, keeps_left, left, right)
    }

    /// A `Ctpop`, a `Ctlz` or a `Cttz` of an integer of `bits` that was zero-extended, as an `i64`.
    fn count_wide(&mut self, opcode: G, value: Wide, bits: u32) -> VReg {
        let counts = value.map(|half| self.count_bits(opcode, half));
        let count = halves::join_counts(&mut self.b, opcode, value, counts);
        let width = self.b.int(Type::I64, bits.into());
        if opcode == G::Ctlz {
            self.b.binary_imm(G::Sub, count, (WIDEST - bits).into())
        } else {
            self.min_max(G::UMin, count, width)
        }
    }
}
