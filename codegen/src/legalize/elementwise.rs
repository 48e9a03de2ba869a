//! Splits an operation into one on each element, or on each pair or word of them where that comes to the same.

use comber_mir::{G, Inst, Operand, Result, Type, VReg};
use smallvec::SmallVec;

use super::values::{Piece, Pieces, has_wide_elements, is_packed, piece_count};
use super::{Legalizer, Regs};

/// No operation on elements has more values as its arguments than this.
pub(super) const MAX_ARGS: usize = 3;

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
    pub second_result: Option<VReg>,
}

/// The pieces that an operation's results have so far.
struct Outputs<'l> {
    first: Pieces<'l>,
    second: Pieces<'l>,
}

impl Legalizer<'_, '_, '_> {
    pub(super) fn compute(&mut self, inst: Inst, opcode: G) -> Result<()> {
        let args = self.values_used(inst);
        let data = &self.b[inst];
        let Some(result) = data.results().next() else { return Err(self.unsupported_op(opcode, Type::VOID)) };
        let second_result = data.defs().get(1).and_then(|second| second.vreg());
        let extra = data.args().last().copied().filter(|last| last.reg().is_none());
        if args.len() > MAX_ARGS {
            return Err(self.unsupported_op(opcode, self.b.ty(result)));
        }
        if self.is_better_on_words(opcode, result, args) {
            self.compute_on_words(opcode, result, args);
            return Ok(());
        }
        let ty = self.b.ty(result);
        let mut arg_types = [Type::VOID; MAX_ARGS];
        for (arg_type, &arg) in arg_types.iter_mut().zip(args) {
            *arg_type = self.b.ty(arg).element();
        }
        let arg_types = &arg_types[..args.len()];
        let operation = Scalar { opcode, ty: ty.element(), arg_types, extra, source_args: args, second_result };

        let mut outputs = Outputs { first: self.scratch.list_for(piece_count(ty)), second: self.scratch.list() };
        let mut lane = 0;
        if ty.is_vector() && self.target.packs(opcode, ty.element()) {
            while lane + 1 < ty.lanes() {
                let pair = Piece::whole(self.pair_op(&operation, lane));
                outputs.first.push(pair);
                outputs.first.push(pair.at(ty.element_bits()));
                lane += 2;
            }
        }
        let flags = self.b.flags;
        for lane in lane..ty.lanes() {
            self.b.flags = flags;
            self.element_op(&operation, lane, &mut outputs)?;
        }
        self.set_pieces(result, outputs.first.into_bump_slice());
        if let Some(second) = second_result {
            self.set_pieces(second, outputs.second.into_bump_slice());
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
        let mut pairs = [Operand::Imm(0); MAX_ARGS];
        for (pair, &arg) in pairs.iter_mut().zip(args) {
            *pair = self.pair(arg, lane).into();
        }
        let opcode = if operation.opcode == G::FMulAdd { G::Fma } else { operation.opcode };
        self.b.value(opcode, operation.ty.vector(2), &pairs[..args.len()])
    }

    fn element_op(&mut self, operation: &Scalar, lane: u32, outputs: &mut Outputs) -> Result<()> {
        let Scalar { opcode, ty, arg_types, source_args, .. } = *operation;
        if has_wide_elements(ty) || arg_types.iter().copied().any(has_wide_elements) {
            return self.wide_op(operation, lane, &mut outputs.first);
        }
        let keeps_low_bits = matches!(opcode, G::Trunc | G::PtrToInt | G::IntToPtr) && ty.bits() <= arg_types[0].bits();
        if keeps_low_bits && ty != Type::I1 {
            outputs.first.push(self.piece(source_args[0], lane));
            return Ok(());
        }
        let mut args = [VReg::default(); MAX_ARGS];
        for (arg, &source) in args.iter_mut().zip(source_args) {
            *arg = self.element(source, lane);
        }
        let args = &args[..source_args.len()];
        let value = match opcode {
            G::Select => self.select(args[0], args[1], args[2]),
            G::Freeze => self.b.unary(G::Freeze, args[0]),
            G::UAddO | G::SAddO | G::USubO | G::SSubO | G::UMulO | G::SMulO => {
                let [value, overflows] = self.with_overflow(opcode, ty.bits(), args[0], args[1]);
                outputs.second.push(Piece::whole(overflows));
                value
            }
            G::FFrexp => {
                let exponent = operation.second_result.expect("it has two results");
                self.frexp(ty, args[0], self.b.ty(exponent).element_bits(), &mut outputs.second)
            }
            _ if ty.is_float() || arg_types[0].is_float() => self.float_op(operation, args)?,
            _ => self.integer_op(operation, args)?,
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
