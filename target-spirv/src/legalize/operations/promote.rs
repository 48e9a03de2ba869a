//! Computes in a wider integer: for odd widths, for booleans, and for the bit operations that Vulkan has only on words.
//!
//! The bits of a container above its value are unspecified. An operation that they could disturb extends first.

use comber_mir::{Constant, G, Result, Type, VReg};

use super::{Legalizer, Operation, Outcome};
use crate::info::types::{Action, WORD_BITS, container, is_bool};

impl Legalizer<'_, '_, '_> {
    pub(super) fn is_odd(&self, ty: Type) -> bool {
        self.cx.action(ty) == Action::Promote
    }

    /// Whether the types are legal, but SPIR-V has not this operation on them.
    pub(super) fn needs_wider_type(&self, op: &Operation) -> bool {
        use G::*;
        match op.opcode {
            Ctlz | Cttz | Ctpop | BitReverse if self.cx.target.is_shader => op.ty.element_bits() < WORD_BITS,
            Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | Ctlz | Cttz | Ctpop | BitReverse
            | FpToUi | FpToSi => is_bool(op.ty),
            ICmp => {
                is_bool(self.b.ty(op.args[0]))
                    && self.b[op.inst].int_predicate().is_some_and(|test| !test.is_equality())
            }
            Switch | UiToFp | SiToFp => is_bool(self.b.ty(op.args[0])),
            ExtractElement | InsertElement => is_bool(self.b.ty(op.args[op.args.len() - 1])),
            _ => false,
        }
    }

    /// A value in its container, with high bits as the extension has them.
    pub(super) fn widen(&mut self, extension: G, value: VReg) -> VReg {
        let ty = self.b.ty(value);
        let wide = container(ty);
        match self.b.constant_of(value) {
            Some(Constant::Bits(bits)) if extension == G::SExt => self.b.bits(wide, ty.sign_extend(bits) as u128),
            Some(Constant::Bits(bits)) => self.b.bits(wide, bits),
            Some(_) => self.b.bits(wide, 0),
            None if self.is_odd(ty) => self.extend_in_container(extension, value),
            None => self.b.cast(extension, wide, value),
        }
    }

    fn extend_in_container(&mut self, extension: G, value: VReg) -> VReg {
        let b = &mut self.b;
        let ty = b.ty(value);
        let wide = container(ty);
        let held = b.def_if(value, G::Trunc).expect("an odd integer has a container").arg(0);
        match extension {
            G::ZExt => {
                let mask = b.bits(wide, ty.element_mask());
                b.binary(G::And, held, mask)
            }
            G::SExt => {
                let spare = i64::from(wide.element_bits() - ty.element_bits());
                let raised = b.binary_imm(G::Shl, held, spare);
                b.binary_imm(G::AShr, raised, spare)
            }
            _ => held,
        }
    }

    pub(super) fn promote(&mut self, op: &Operation) -> Result<Outcome> {
        use G::*;
        let mut types = op.args.iter().map(|&arg| self.b.ty(arg)).chain([op.ty]);
        let extension = match op.opcode {
            Trunc | ZExt | SExt | AnyExt => return Ok(self.resize(op)),
            Call | Return if types.all(|ty| self.cx.can_pass(ty)) => return Ok(self.pass_widened(op)),
            Call | Return | Intrinsic => return Err(self.refusal(op)),
            Ctlz | Cttz | Ctpop | BitReverse | BSwap => return Ok(self.rearrange_bits(op).into()),
            Add | Sub | Mul | And | Or | Xor | Shl | Select => AnyExt,
            SDiv | SRem | AShr | SMin | SMax | Abs | SiToFp => SExt,
            ICmp if self.b[op.inst].int_predicate().is_some_and(|predicate| predicate.is_signed()) => SExt,
            _ => ZExt,
        };
        let mut args = op.args.clone();
        for (index, arg) in args.iter_mut().enumerate() {
            *arg = match (op.opcode, index) {
                // A condition, a float, a vector and its new element keep their types.
                (Select | ExtractElement | InsertElement | FpToUi | FpToSi, 0) | (InsertElement, 1) => continue,
                (Shl | AShr, 1) => self.widen(ZExt, *arg),
                _ => self.widen(extension, *arg),
            };
        }
        let keeps_result_type = matches!(op.opcode, ICmp | ExtractElement | InsertElement) || !op.ty.is_int();
        let wide = if keeps_result_type { op.ty } else { container(op.ty) };
        Ok(self.reissue_narrowed(op, wide, &args))
    }

    /// Emits the operation again with a `wide` result, and truncates that.
    pub(super) fn reissue_narrowed(&mut self, op: &Operation, wide: Type, args: &[VReg]) -> Outcome {
        let result = self.reissue_as(op, wide, args);
        result.map(|result| self.b.resize(G::Trunc, op.ty, result)).into()
    }

    fn resize(&mut self, op: &Operation) -> Outcome {
        let mut value = op.args[0];
        let wide = self.cx.promoted(op.ty);
        if self.b.ty(value) == wide && op.opcode == G::Trunc {
            return Outcome::Kept;
        }
        let extension = if op.opcode == G::Trunc { G::AnyExt } else { op.opcode };
        if self.is_odd(self.b.ty(value)) {
            value = self.widen(extension, value);
        }
        let value = self.b.resize(extension, wide, value);
        self.b.resize(G::Trunc, op.ty, value).into()
    }

    /// Counts or reverses the bits of the container, and corrects that for its spare bits.
    fn rearrange_bits(&mut self, op: &Operation) -> VReg {
        let bits = op.ty.element_bits();
        let wide = container(op.ty);
        let mut value = self.widen(G::ZExt, op.args[0]);
        let spare = i64::from(wide.element_bits() - bits);
        if op.opcode == G::Cttz {
            let stop = self.b.bits(wide, 1 << bits);
            value = self.b.binary(G::Or, value, stop);
        }
        value = self.b.unary(op.opcode, value);
        let value = match op.opcode {
            G::Ctlz => self.b.binary_imm(G::Sub, value, spare),
            G::BitReverse | G::BSwap => self.b.binary_imm(G::LShr, value, spare),
            _ => value,
        };
        self.b.cast(G::Trunc, op.ty, value)
    }
}
