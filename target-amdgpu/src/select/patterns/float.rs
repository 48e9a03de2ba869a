//! Patterns whose result is an `f32`.

use comber_amdgpu_mc::imm::{mods, sdwa};
use comber_amdgpu_mc::{Opcode, OperandName, ValueType, is_inline_constant, op};
use comber_mir::{FloatPredicate, G, Type, VReg};

use crate::info::operations::Operation;
use crate::info::registers::Bank;
use crate::select::draft::Source;
use crate::select::{Node, Selector, Value};

const BYTE_CONVERSIONS: [Opcode; 4] =
    [op::V_CVT_F32_UBYTE0_e64, op::V_CVT_F32_UBYTE1_e64, op::V_CVT_F32_UBYTE2_e64, op::V_CVT_F32_UBYTE3_e64];

/// A conversion straight from a byte of a register.
pub(super) fn convert_byte(s: &mut Selector, node: &Node) -> Option<()> {
    let mut source = node.args[0];
    if node.ty != Type::F32 || !s.fits_unsigned(source, 8) {
        return None;
    }
    if let Some(and) = s.func.def_if(source, G::And)
        && s.func.bits_of(and.arg(1)) == Some(u8::MAX.into())
    {
        source = and.arg(0);
    }
    let field = s.field_source(source, 0, 8);
    let word = s.word_with(field);
    s.emit(BYTE_CONVERSIONS[field.byte_in_word() as usize], node.result, &[word]);
    Some(())
}

/// A conversion straight from the high half of a register.
pub(super) fn convert_high_half(s: &mut Selector, node: &Node) -> Option<()> {
    if node.ty != Type::F32 {
        return None;
    }
    let (half, mods) = s.strip_modifiers(node.args[0]);
    let value = s.high_half(half)?;
    let mut draft = s.draft_with(op::V_CVT_F32_F16_sdwa, node.result, &[Source { value, mods }]);
    draft.imm(OperandName::DstSel, sdwa::DWORD);
    draft.imm(OperandName::Src0Sel, sdwa::WORD_1);
    s.finish(&mut draft);
    Some(())
}

pub(super) fn min_max_of_three(s: &mut Selector, node: &Node) -> Option<()> {
    let opcode = if node.opcode == G::FMinNum { op::V_MIN3_F32_e64 } else { op::V_MAX3_F32_e64 };
    let args = three_operands(s, node)?;
    let sources = args.map(|arg| s.float_source(arg));
    s.emit_with_mods(opcode, node.result, &sources);
    Some(())
}

/// Where the processor has no instruction for two operands, one of them comes twice.
pub(super) fn minimum_maximum_of_three(s: &mut Selector, node: &Node) -> Option<()> {
    let opcode = if node.opcode == G::FMinimum { op::V_MINIMUM3_F32_e64 } else { op::V_MAXIMUM3_F32_e64 };
    let args = match three_operands(s, node) {
        Some(args) => args,
        None if Operation::on(node.opcode, node.ty)?.has_vector_form(&s.gpu) => return None,
        None => [node.args[0], node.args[1], node.args[1]],
    };
    let sources = args.map(|arg| s.float_source(arg));
    s.emit_with_mods(opcode, node.result, &sources);
    Some(())
}

/// The operands of an operation on `f32` and of a like one that only it uses.
fn three_operands(s: &Selector, node: &Node) -> Option<[VReg; 3]> {
    if node.ty != Type::F32 {
        return None;
    }
    for [inner, other] in node.both_orders() {
        if let Some([left, right]) = s.absorbable_args(inner, node.opcode) {
            return Some([left, right, other]);
        }
    }
    None
}

/// A fused multiply-add that takes some operands as the `f16`s that they were widened from.
pub(super) fn mixed_fma(s: &mut Selector, node: &Node) -> Option<()> {
    if node.ty != Type::F32 || node.args.iter().all(|&arg| widened_half(s, arg).is_none()) {
        return None;
    }
    let sources = [0, 1, 2].map(|index| mixed_source(s, node.args[index]));
    s.emit_with_mods(op::V_FMA_MIX_F32, node.result, &sources);
    Some(())
}

/// The `f16` that an operand is widened from, under its modifiers.
fn widened_half(s: &Selector, arg: VReg) -> Option<VReg> {
    let (bare, _) = s.strip_modifiers(arg);
    Some(s.func.def_if(bare, G::FpExt)?.arg(0))
}

/// `OP_SEL_1` says that a source is a half, and `OP_SEL_0` that it is the high one.
fn mixed_source(s: &mut Selector, arg: VReg) -> Source {
    let Some(half) = widened_half(s, arg) else {
        let mut source = s.float_source(arg);
        // The instruction's inline constants are those of `f16`.
        if let Value::Bits(1..) = source.value {
            source.value = Value::Reg(s.in_bank(source.value, Bank::Sgpr, 1));
        }
        return source;
    };
    let (_, signs) = s.strip_modifiers(arg);
    match s.high_half(half) {
        Some(value) => Source { value, mods: signs | mods::OP_SEL_1 | mods::OP_SEL_0 },
        None => Source { value: s.bare_float(half), mods: signs | mods::OP_SEL_1 },
    }
}

/// Where VOP3 takes no literal, two short forms save moving one into a register.
pub(super) fn fma_with_literal(s: &mut Selector, node: &Node) -> Option<()> {
    if node.ty != Type::F32 {
        return None;
    }
    let sources = [0, 1, 2].map(|index| s.float_source(node.args[index]));
    let [mut factor, mut vector_factor, addend] = sources.map(|source| source.value);
    let is_vector = |value: Value| s.bank_of(value) == Some(Bank::Vgpr);
    if !is_vector(vector_factor) {
        std::mem::swap(&mut factor, &mut vector_factor);
    }
    if !is_vector(vector_factor) || sources.iter().any(|source| source.mods != 0) {
        return None;
    }
    if is_literal(factor) && (is_literal(addend) || is_vector(addend)) {
        let addend = if is_vector(addend) { addend } else { Value::Reg(s.shared_in_bank(addend, Bank::Vgpr, 1)) };
        emit_with_literal(s, op::V_FMAMK_F32, node.result, [vector_factor, addend], factor);
    } else if is_literal(addend) && s.bank_of(factor) != Some(Bank::Sgpr) {
        emit_with_literal(s, op::V_FMAAK_F32, node.result, [factor, vector_factor], addend);
    } else {
        return None;
    }
    Some(())
}

fn is_literal(value: Value) -> bool {
    matches!(value, Value::Bits(bits) if !is_inline_constant((bits as i32).into(), ValueType::F32))
}

fn emit_with_literal(s: &mut Selector, opcode: Opcode, dst: VReg, sources: [Value; 2], literal: Value) {
    let mut draft = s.draft_with(opcode, dst, &sources.map(Source::from));
    draft.set(OperandName::Literal, literal);
    s.finish(&mut draft);
}

/// `x > c ? x : c` and `x < c ? x : c` for a constant. The instructions give the constant for a quiet NaN, which is
/// the only kind that arithmetic makes, and order `-0` below `+0`.
pub(super) fn bound_by_constant(s: &mut Selector, node: &Node) -> Option<()> {
    let [condition, value, bound] = [0, 1, 2].map(|index| node.args[index]);
    if node.ty != Type::F32 {
        return None;
    }
    let compare = s.absorbable(condition, G::FCmp)?;
    let bits = s.func.bits_of(bound)? as u32;
    let sides = [compare.arg(0), compare.arg(1)];
    let predicate = if sides == [value, bound] {
        compare.float_predicate()?
    } else if sides == [bound, value] {
        compare.float_predicate()?.swapped()
    } else {
        return None;
    };
    let is_normal = f32::from_bits(bits).is_normal();
    let opcode = match predicate {
        _ if !is_from_arithmetic(s, value) => return None,
        FloatPredicate::Ogt if is_normal || bits == 0 => op::V_MAX_F32_e64,
        FloatPredicate::Olt if is_normal => op::V_MIN_F32_e64,
        _ => return None,
    };
    let value = s.value(value);
    s.emit(opcode, node.result, &[value, bits.into()]);
    Some(())
}

fn is_from_arithmetic(s: &Selector, value: VReg) -> bool {
    let (source, _) = s.trace(value, 0, 1);
    let opcode = s.def(source).and_then(|def| def.generic());
    matches!(opcode, Some(G::FAdd | G::FSub | G::FMul | G::Fma)) && s.func.ty(source).element() == Type::F32
}
