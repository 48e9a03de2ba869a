//! Splits an operation into one on each element, or on each pair or word of them where that comes to the same.

use comber_mir::{G, Inst, Operand, Result, Type, VReg};
use smallvec::SmallVec;

use super::values::{Piece, Pieces, has_wide_elements, is_packed};
use super::{Legalizer, Regs};

/// An operation of the original code, as it applies to one element.
#[derive(Clone, Copy)]
pub(super) struct Scalar<'s> {
    pub opcode: G,
    /// The element type of the first result.
    pub ty: Type,
    /// The element type of each argument.
    pub arg_types: &'s [Type],
    /// The operand that is no value: a predicate or an immediate.
    pub extra: Option<Operand>,
    /// The values of the original code, which may be vectors.
    pub source_args: &'s [VReg],
    pub results: &'s [VReg],
}

/// The pieces that an operation's results have so far.
#[derive(Default)]
struct Outputs {
    first: Pieces,
    second: Pieces,
}

impl Legalizer<'_, '_, '_> {
    pub(super) fn compute(&mut self, inst: Inst, opcode: G, args: &[VReg]) -> Result<()> {
        let results: SmallVec<[VReg; 2]> = self.b[inst].results().collect();
        let Some(&result) = results.first() else { return Err(self.unsupported_op(opcode, Type::VOID)) };
        if self.is_better_on_words(opcode, result, args) {
            self.compute_on_words(opcode, result, args);
            return Ok(());
        }
        let ty = self.b.ty(result);
        let arg_types: SmallVec<[Type; 3]> = args.iter().map(|&arg| self.b.ty(arg).element()).collect();
        let extra = self.b[inst].args().last().copied().filter(|last| last.reg().is_none());
        let operation =
            Scalar { opcode, ty: ty.element(), arg_types: &arg_types, extra, source_args: args, results: &results };

        let mut outputs = Outputs::default();
        let mut lane = 0;
        if ty.is_vector() && self.target.packs(opcode, ty.element()) {
            while lane + 1 < ty.lanes() {
                let pair = Piece::whole(self.pair_op(&operation, lane));
                outputs.first.extend([pair, pair.at(ty.element_bits())]);
                lane += 2;
            }
        }
        let flags = self.b.flags;
        for lane in lane..ty.lanes() {
            self.b.flags = flags;
            self.element_op(&operation, lane, &mut outputs)?;
        }
        self.set_pieces(result, &outputs.first);
        if let Some(&second) = results.get(1) {
            self.set_pieces(second, &outputs.second);
        }
        Ok(())
    }

    /// Whether an operation does not care where elements begin and end, and its elements are not registers already.
    fn is_better_on_words(&self, opcode: G, result: VReg, args: &[VReg]) -> bool {
        let ignores_elements = match opcode {
            G::Select => !self.b.ty(args[0]).is_vector(),
            G::And | G::Or | G::Xor | G::Freeze => true,
            _ => false,
        };
        let ty = self.b.ty(result);
        ignores_elements && (ty.is_composite() || has_wide_elements(ty) || (ty.is_vector() && is_packed(ty)))
    }

    fn compute_on_words(&mut self, opcode: G, result: VReg, args: &[VReg]) {
        let (condition, values) = match opcode {
            G::Select => (Some(self.register(args[0])), &args[1..]),
            _ => (None, args),
        };
        let operands: SmallVec<[Regs; 2]> = values.iter().map(|&value| self.carriers(value)).collect();
        let mut carriers = Regs::new();
        for index in 0..operands[0].len() {
            let mut words = self.split(operands[0][index]);
            let right = operands.get(1).map(|right| self.split(right[index]));
            for (position, word) in words.iter_mut().enumerate() {
                *word = match (condition, &right) {
                    (Some(condition), Some(right)) => self.select(condition, *word, right[position]),
                    (None, Some(right)) => self.b.binary(opcode, *word, right[position]),
                    (_, None) => self.b.unary(opcode, *word),
                };
            }
            carriers.push(self.merge(&words));
        }
        self.set_carriers(result, &carriers);
    }

    /// Does the operation on the element at `lane` and the next one, in one instruction.
    fn pair_op(&mut self, operation: &Scalar, lane: u32) -> VReg {
        let args = operation.source_args;
        let pairs: SmallVec<[Operand; 3]> = args.iter().map(|&arg| self.pair(arg, lane).into()).collect();
        let opcode = if operation.opcode == G::FMulAdd { G::Fma } else { operation.opcode };
        self.b.value(opcode, operation.ty.vector(2), &pairs)
    }

    fn element_op(&mut self, operation: &Scalar, lane: u32, outputs: &mut Outputs) -> Result<()> {
        let Scalar { opcode, ty, arg_types, source_args, results, .. } = *operation;
        if has_wide_elements(ty) || arg_types.iter().copied().any(has_wide_elements) {
            return self.wide_op(operation, lane, &mut outputs.first);
        }
        let keeps_low_bits = matches!(opcode, G::Trunc | G::PtrToInt | G::IntToPtr) && ty.bits() <= arg_types[0].bits();
        if keeps_low_bits && ty != Type::I1 {
            outputs.first.push(self.piece(source_args[0], lane));
            return Ok(());
        }
        let args: SmallVec<[VReg; 3]> = source_args.iter().map(|&arg| self.element(arg, lane)).collect();
        let value = match opcode {
            G::Select => self.select(args[0], args[1], args[2]),
            G::Freeze => self.b.unary(G::Freeze, args[0]),
            G::UAddO | G::SAddO | G::USubO | G::SSubO | G::UMulO | G::SMulO => {
                let [value, overflows] = self.with_overflow(opcode, ty.bits(), args[0], args[1]);
                outputs.second.push(Piece::whole(overflows));
                value
            }
            G::FFrexp => {
                let (fraction, exponent) = self.frexp(ty, args[0], self.b.ty(results[1]).element_bits());
                outputs.second.extend(exponent);
                fraction
            }
            _ if ty.is_float() || arg_types[0].is_float() => self.float_op(operation, &args)?,
            _ => self.integer_op(operation, &args)?,
        };
        outputs.first.push(Piece::whole(value));
        Ok(())
    }

    /// A choice between conditions becomes logic.
    pub(super) fn select(&mut self, condition: VReg, if_true: VReg, if_false: VReg) -> VReg {
        let b = &mut self.b;
        if b.ty(if_true) != Type::I1 {
            return b.select(condition, if_true, if_false);
        }
        let otherwise = b.binary_imm(G::Xor, condition, 1);
        let by_true = b.binary(G::And, condition, if_true);
        let by_false = b.binary(G::And, otherwise, if_false);
        match (b.bits_of(if_true), b.bits_of(if_false)) {
            (_, Some(0)) => by_true,
            (Some(0), _) => by_false,
            (Some(_), _) => b.binary(G::Or, condition, if_false),
            (_, Some(_)) => b.binary(G::Or, otherwise, if_true),
            (None, None) => b.binary(G::Or, by_true, by_false),
        }
    }
}
