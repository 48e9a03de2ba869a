//! Computes in a wider integer: for odd widths, for booleans, and for the bit operations that Vulkan has only on words.
//!
//! The bits of a container above its value are unspecified. An operation that they could disturb extends first.

use comber_mir::{Constant, G, ParamFlags, Result, Type, VReg};
use smallvec::SmallVec;

use super::{Legalizer, Operation, Outcome, Regs};
use crate::types::{Action, container, pointee, space};

fn extension_for(flags: ParamFlags) -> G {
    if flags.contains(ParamFlags::SIGN_EXT) { G::SExt } else { G::ZExt }
}

impl Legalizer<'_, '_, '_> {
    fn is_odd(&self, ty: Type) -> bool {
        self.cx.action(ty) == Action::Promote
    }

    /// A parameter of an odd width is passed in its container.
    pub(super) fn promote_parameters(&mut self) -> Result<()> {
        self.b.loc = self.cx.info[self.b.symbol].loc;
        let result = self.cx.info.signature(self.b.func).result;
        let mut types = self.b.params().iter().map(|&param| self.b.ty(param)).chain([result]);
        if let Some(ty) = types.find(|&ty| !self.cx.can_pass(ty)) {
            let name = crate::types::describe(&self.cx.info.types, ty);
            return Err(self.unsupported(format_args!("`{name}` in the signature of a function that is not inlined")));
        }
        let is_passed = |ty: Type| {
            let space = pointee(&self.cx.info.types, ty).map_or(space::FUNCTION, |(_, space)| space);
            !self.cx.target.is_shader || matches!(space, space::FUNCTION | space::WORKGROUP | space::PRIVATE)
        };
        if !self.b.params().iter().all(|&param| is_passed(self.b.ty(param)))
            || self.cx.target.is_shader && result.is_pointer()
        {
            return Err(self.unsupported("in a shader, an exported function that takes a buffer or returns a pointer"));
        }
        let is_odd = |param: &VReg| self.is_odd(self.b.ty(*param));
        let odd: Regs = self.b.params().iter().copied().filter(is_odd).collect();
        let insts: Vec<_> = if odd.is_empty() { Vec::new() } else { self.b.all_insts().collect() };
        for param in odd {
            let ty = self.b.ty(param);
            self.b.set_ty(param, container(ty));
            let narrow = self.b.cast(G::Trunc, ty, param);
            insts.iter().for_each(|&inst| self.b[inst].map_uses(|reg| if reg == param { narrow } else { reg }));
            self.may_have_dead_code = true;
        }
        Ok(())
    }

    /// Whether the types are legal, but SPIR-V has not this operation on them.
    pub(super) fn needs_wider_type(&self, op: &Operation) -> bool {
        use G::*;
        let is_bool = |ty: Type| ty.element() == Type::I1;
        match op.opcode {
            Ctlz | Cttz | Ctpop | BitReverse if self.cx.target.is_shader => op.ty.element_bits() < 32,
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
    fn widen(&mut self, extension: G, value: VReg) -> VReg {
        let (ty, is_odd, b) = (self.b.ty(value), self.is_odd(self.b.ty(value)), &mut self.b);
        let (wide, spare) = (container(ty), container(ty).element_bits() - ty.element_bits());
        match b.constant_of(value) {
            Some(Constant::Bits(bits)) => {
                let is_negative = extension == G::SExt && bits >> (ty.element_bits() - 1) == 1;
                b.bits(wide, if is_negative { bits | !ty.element_mask() } else { bits })
            }
            Some(_) => b.bits(wide, 0),
            None if !is_odd => b.cast(extension, wide, value),
            None => {
                let held = b.def_if(value, G::Trunc).expect("an odd integer has a container").arg(0);
                match extension {
                    G::ZExt => {
                        let mask = b.bits(wide, ty.element_mask());
                        b.binary(G::And, held, mask)
                    }
                    G::SExt => {
                        let raised = b.binary_imm(G::Shl, held, spare.into());
                        b.binary_imm(G::AShr, raised, spare.into())
                    }
                    _ => held,
                }
            }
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
                (Select | ExtractElement | InsertElement | FpToUi | FpToSi, 0) | (InsertElement, 1) => continue,
                (Shl | AShr, 1) => self.widen(ZExt, *arg),
                _ => self.widen(extension, *arg),
            };
        }
        let wide = if matches!(op.opcode, ICmp | ExtractElement | InsertElement) || !op.ty.is_int() {
            op.ty
        } else {
            container(op.ty)
        };
        Ok(self.reissue_narrowed(op, wide, &args))
    }

    fn reissue_narrowed(&mut self, op: &Operation, wide: Type, args: &[VReg]) -> Outcome {
        let types: SmallVec<[Type; 1]> = Some(wide).filter(|&ty| ty != Type::VOID).into_iter().collect();
        let results = self.reissue(op, &types, args);
        Outcome::Replaced(results.into_iter().map(|result| self.b.resize(G::Trunc, op.ty, result)).collect())
    }

    fn pass_widened(&mut self, op: &Operation) -> Outcome {
        let callee = (op.opcode == G::Call).then(|| self.cx.info[self.b.global_of(op.args[0])?].signature()).flatten();
        let mut flags = vec![self.cx.info.signature(self.b.func).result_flags];
        flags.extend(callee.iter().flat_map(|callee| &callee.params).map(|param| param.flags));
        let mut args = op.args.clone();
        for (arg, &flags) in args.iter_mut().zip(&flags) {
            if self.is_odd(self.b.ty(*arg)) {
                *arg = self.widen(extension_for(flags), *arg);
            }
        }
        self.reissue_narrowed(op, if self.is_odd(op.ty) { container(op.ty) } else { op.ty }, &args)
    }

    fn resize(&mut self, op: &Operation) -> Outcome {
        let (mut value, wide) = (op.args[0], if self.is_odd(op.ty) { container(op.ty) } else { op.ty });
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

    fn rearrange_bits(&mut self, op: &Operation) -> VReg {
        let (bits, wide) = (op.ty.element_bits(), container(op.ty));
        let (mut value, spare) = (self.widen(G::ZExt, op.args[0]), i64::from(wide.element_bits() - bits));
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
