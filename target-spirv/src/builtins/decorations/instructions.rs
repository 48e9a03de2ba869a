//! The decorations of instructions.
//!
//! An instruction is rewritten as it is read, so the optimiser never sees it in its plain form.

use comber_mir::{Builder, Function, G, Inst, InstFlags, MemFlags, MemOperand, Metadata, Operand};
use smallvec::SmallVec;
use spirv::{Decoration, FPFastMathMode, FPRoundingMode, Op};

use super::{Refusal, alignment, is_hint, literal, parse, refusal};
use crate::info::code::result_type;
use crate::info::instructions::{BuildSpirv, conversion_literals, intrinsic_operands};
use crate::info::operations::conversion_opcode;
use crate::info::triple::Target;
use crate::info::types::is_int_width;

/// Applies a list of decorations to an operation, whose principal instruction is `inst` if it has any.
pub(crate) fn decorate_instruction(
    target: Target,
    func: &mut Function,
    inst: Option<Inst>,
    items: &[Metadata],
) -> Result<(), Refusal> {
    let mut conversion = Conversion::default();
    let mut forbids_contraction = false;
    let opcode = inst.and_then(|inst| func[inst].generic());
    let is_arithmetic = opcode.is_some_and(|opcode| opcode == G::FMulAdd || arithmetic_opcode(opcode).is_some());
    let is_access = inst.is_some_and(|inst| !func[inst].mem().is_empty());
    for item in items {
        let (kind, literals) = parse(item)?;
        match (kind, inst) {
            (Decoration::SaturatedConversion, _) => conversion.saturates = true,
            (Decoration::FPRoundingMode, _)
                if let Some(mode) = literal(literals).and_then(FPRoundingMode::from_u32) =>
            {
                conversion.rounding = Some(mode);
            }
            (Decoration::NoContraction, _) => forbids_contraction = is_arithmetic,
            (Decoration::FPFastMathMode, Some(inst)) if let Some(mask) = literal(literals) => {
                limit_fast_math(&mut func[inst].flags, FPFastMathMode::from_bits_retain(mask));
            }
            (Decoration::Volatile | Decoration::Coherent, Some(inst)) if is_access => make_volatile(func, inst),
            (Decoration::Alignment, _) if let Some(align) = alignment(literals) => {
                if let Some(inst) = inst {
                    align_stack_object(func, inst, align);
                }
            }
            _ if is_hint(kind) => {}
            _ => return Err(refusal(kind, "this instruction")),
        }
    }
    let is_obeyed =
        conversion == Conversion::default() || inst.is_some_and(|inst| conversion.apply(target, func, inst));
    if !is_obeyed {
        let kind = if conversion.saturates { Decoration::SaturatedConversion } else { Decoration::FPRoundingMode };
        return Err(refusal(kind, "this instruction"));
    }
    if forbids_contraction && let Some(inst) = inst {
        forbid_contraction(func, inst);
    }
    Ok(())
}

/// Raises the alignment of the stack object that an instruction names. For any other pointer it is only a promise.
fn align_stack_object(func: &mut Function, inst: Inst, align: u32) {
    if let &[Operand::Frame(object)] = func[inst].args() {
        let object = &mut func.frame[object.0 as usize];
        object.align = object.align.max(align);
    }
}

/// Leaves an instruction the fast-math flags that the mask allows, and no others.
fn limit_fast_math(flags: &mut InstFlags, mask: FPFastMathMode) {
    let permissions = [
        (FPFastMathMode::NOT_NAN, InstFlags::NO_NANS),
        (FPFastMathMode::NOT_INF, InstFlags::NO_INFS),
        (FPFastMathMode::NSZ, InstFlags::NO_SIGNED_ZEROS),
        (FPFastMathMode::ALLOW_RECIP, InstFlags::ALLOW_RECIPROCAL),
        (FPFastMathMode::ALLOW_CONTRACT, InstFlags::CONTRACT),
        (FPFastMathMode::ALLOW_REASSOC, InstFlags::REASSOC),
    ];
    for (bit, flag) in permissions {
        flags.set(flag, mask.intersects(bit | FPFastMathMode::FAST));
    }
}

/// Makes every access of an instruction volatile.
pub(crate) fn make_volatile(func: &mut Function, inst: Inst) {
    let volatile = |mem: &MemOperand| MemOperand { flags: mem.flags | MemFlags::VOLATILE, ..*mem };
    let accesses: SmallVec<[MemOperand; 2]> = func[inst].mem().iter().map(volatile).collect();
    func.set_mem(inst, &accesses);
}

/// The instructions that a driver might fuse.
fn arithmetic_opcode(opcode: G) -> Option<Op> {
    match opcode {
        G::FAdd => Some(Op::FAdd),
        G::FSub => Some(Op::FSub),
        G::FMul => Some(Op::FMul),
        _ => None,
    }
}

/// Makes arithmetic an intrinsic, which nothing merges with a plain instruction or gives the flag `contract`.
fn forbid_contraction(func: &mut Function, inst: Inst) {
    func[inst].flags -= InstFlags::CONTRACT | InstFlags::REASSOC;
    let result = func[inst].result();
    let args = SmallVec::<[Operand; 3]>::from_slice(func[inst].args());
    let operands = match func[inst].generic().and_then(arithmetic_opcode) {
        Some(op) => intrinsic_operands(op.into(), Some(result), &args),
        None => {
            // What is left is `llvm.fmuladd`, which now must round its product.
            let ty = func.ty(result);
            let product = Builder::before(func, inst).spirv_value(Op::FMul, ty, &args[..2]);
            intrinsic_operands(Op::FAdd.into(), Some(result), &[product.into(), args[2]])
        }
    };
    func.rewrite(inst, G::Intrinsic, &operands);
}

/// What decorations say about a conversion.
#[derive(Clone, Copy, Default, PartialEq)]
struct Conversion {
    saturates: bool,
    rounding: Option<FPRoundingMode>,
}

impl Conversion {
    /// Returns whether the instruction can have these decorations.
    fn apply(self, target: Target, func: &mut Function, inst: Inst) -> bool {
        let Some(opcode) = func[inst].generic() else { return false };
        let rounds_as_usual = self.rounding.is_none_or(|mode| mode == FPRoundingMode::RTE);
        let ty = result_type(func, &func[inst]);
        match opcode {
            G::FpToSi | G::FpToUi if !target.is_shader && is_int_width(ty.element_bits()) => {
                self.keep_decorations(func, inst, opcode);
            }
            G::FpToSi | G::FpToUi => self.round_first(func, inst, opcode),
            // A truncation stands for `OpUConvert`, so it saturates as an unsigned number.
            G::Trunc if self.rounding.is_none() => {
                let value = func[inst].arg(0);
                let most = func.bits(func.ty(value), ty.element_mask());
                let clamped = Builder::before(func, inst).binary(G::UMin, value, most);
                func[inst].args_mut()[0] = clamped.into();
            }
            G::ZExt | G::SExt => return self.rounding.is_none(),
            _ if self.saturates => return false,
            G::FpExt => {}
            G::FpTrunc | G::SiToFp | G::UiToFp if !rounds_as_usual && !target.is_shader => {
                self.keep_decorations(func, inst, opcode);
            }
            _ => return rounds_as_usual && func[inst].results().any(|result| func.ty(result).is_float()),
        }
        true
    }

    /// Makes a conversion the intrinsic that has the decorations for literals.
    fn keep_decorations(self, func: &mut Function, inst: Inst, opcode: G) {
        let op = conversion_opcode(opcode).expect("the caller has matched a conversion");
        let [saturation, rounding] = conversion_literals(self.saturates, self.rounding);
        let args = [func[inst].args()[0], saturation, rounding];
        let operands = intrinsic_operands(op.into(), Some(func[inst].result()), &args);
        func.rewrite(inst, G::Intrinsic, &operands);
    }

    /// Obeys the decorations of a conversion to an integer with generic instructions.
    fn round_first(self, func: &mut Function, inst: Inst, opcode: G) {
        let rounding = match self.rounding {
            Some(FPRoundingMode::RTE) => G::FRint,
            Some(FPRoundingMode::RTP) => G::FCeil,
            Some(FPRoundingMode::RTN) => G::FFloor,
            Some(FPRoundingMode::RTZ) | None => G::FTrunc,
        };
        let value = func[inst].arg(0);
        let whole = Builder::before(func, inst).unary(rounding, value);
        func[inst].args_mut()[0] = whole.into();
        if self.saturates {
            let saturating = if opcode == G::FpToSi { G::FpToSiSat } else { G::FpToUiSat };
            func.set_opcode(inst, saturating);
        }
    }
}
