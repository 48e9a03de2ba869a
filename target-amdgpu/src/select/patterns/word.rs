//! Patterns on words.

use comber_amdgpu_mc::{Opcode, op};
use comber_mir::{G, Type, VReg};

use crate::info::operations::{Case, FUSIONS, Operation};
use crate::info::registers::Bank;
use crate::intrinsics::{BufferAccess, BufferKind};
use crate::select::integer::scalar_field;
use crate::select::{Node, Selector, Value};

/// The width of the factors of the fast multiplications.
const NARROW_BITS: u32 = 24;

/// Leaves a sign extension to the narrow load that nothing else uses.
pub(super) fn signed_load(s: &mut Selector, node: &Node) -> Option<()> {
    let value = node.args[0];
    let bits = s.func[node.inst].imm_arg(1);
    let call = s.absorbable(value, G::Intrinsic);
    let buffer_load = call.filter(|call| BufferAccess::of(call).is_some_and(|access| access.kind == BufferKind::Load));
    let load = s.absorbable(value, G::Load).or(buffer_load)?;
    if bits >= 32 || i64::from(8 * load.mem()[0].size) != bits {
        return None;
    }
    s.facts[value].is_sign_extended = true;
    s.facts[value].is_needed = true;
    s.assign(node.result, value.into());
    Some(())
}

/// Extracts a field: a mask of low bits or a sign extension, and the right shift before it.
pub(super) fn bit_field(s: &mut Selector, node: &Node) -> Option<()> {
    let is_signed = node.opcode == G::SExtInReg;
    let width = if is_signed { s.func[node.inst].imm_arg(1) as u32 } else { low_mask_width(s, node.args[1])? };
    let (source, offset) = match right_shift(s, node.args[0]) {
        Some((source, amount)) if amount <= 32 - width => (source, amount),
        _ if is_signed => (node.args[0], 0),
        _ => return None,
    };
    let dst = node.result;
    let source = s.word(source, 0);
    if is_signed
        && offset == 0
        && let Some(extension) = Operation::find(G::SExtInReg, Case::Width(width), Type::I32, Type::I32)
    {
        s.emit_operation(extension, dst, &[source]);
    } else if s.shape(dst).bank == Bank::Sgpr {
        let opcode = if is_signed { op::S_BFE_I32 } else { op::S_BFE_U32 };
        s.emit(opcode, dst, &[source, scalar_field(offset, width)]);
    } else {
        let opcode = if is_signed { op::V_BFE_I32_e64 } else { op::V_BFE_U32_e64 };
        s.emit(opcode, dst, &[source, offset.into(), width.into()]);
    }
    Some(())
}

/// The width of a constant that has only the low bits of a word set, and not all of them.
fn low_mask_width(s: &Selector, mask: VReg) -> Option<u32> {
    let mask = s.func.bits_of(mask)?;
    let is_low_mask = mask < u32::MAX.into() && (mask + 1).is_power_of_two();
    if is_low_mask { Some(mask.count_ones()) } else { None }
}

/// The word that a value is shifted right from, and the constant amount.
fn right_shift(s: &Selector, value: VReg) -> Option<(VReg, u32)> {
    let shift = s.def(value)?;
    if !matches!(shift.generic(), Some(G::LShr | G::AShr)) || s.func.ty(value) != Type::I32 {
        return None;
    }
    let amount = u32::try_from(s.func.bits_of(shift.arg(1))?).ok()?;
    Some((shift.arg(0), amount))
}

/// `max(x, 0 - x)`.
pub(super) fn absolute_value(s: &mut Selector, node: &Node) -> Option<()> {
    let [zero, negated] = s.absorbable_args(node.args[1], G::Sub)?;
    if s.func.bits_of(zero) != Some(0) || negated != node.args[0] {
        return None;
    }
    let value = s.word(negated, 0);
    s.emit(op::S_ABS_I32, node.result, &[value]);
    Some(())
}

/// The sum of the set bits in the two words of one value.
pub(super) fn long_count(s: &mut Selector, node: &Node) -> Option<()> {
    let counted = |count: VReg| Some(s.trace(s.absorbable(count, G::Ctpop)?.arg(0), 0, 1));
    let (whole, word) = counted(node.args[0])?;
    let (other_whole, other_word) = counted(node.args[1])?;
    if whole != other_whole || word + other_word != 1 || s.word_count(whole) != 2 {
        return None;
    }
    let value = s.value(whole);
    s.emit(op::S_BCNT1_I32_B64, node.result, &[value]);
    Some(())
}

/// The one of two opcodes on narrow factors that suits these.
fn narrow_opcode(s: &Selector, factors: [VReg; 2], unsigned: Opcode, signed: Opcode) -> Option<Opcode> {
    if factors.iter().all(|&factor| s.fits_unsigned(factor, NARROW_BITS)) {
        Some(unsigned)
    } else if factors.iter().all(|&factor| s.fits_signed(factor, NARROW_BITS)) {
        Some(signed)
    } else {
        None
    }
}

pub(super) fn multiply_24(s: &mut Selector, node: &Node) -> Option<()> {
    let factors = [node.args[0], node.args[1]];
    let opcode = narrow_opcode(s, factors, op::V_MUL_U32_U24_e64, op::V_MUL_I32_I24_e64)?;
    let values = factors.map(|factor| s.word(factor, 0));
    s.emit(opcode, node.result, &values);
    Some(())
}

pub(super) fn multiply_add_24(s: &mut Selector, node: &Node) -> Option<()> {
    for [product, addend] in node.both_orders() {
        if !s.is_scalar(product)
            && let Some([left, right]) = s.absorbable_args(product, G::Mul)
            && let Some(opcode) = narrow_opcode(s, [left, right], op::V_MAD_U32_U24_e64, op::V_MAD_I32_I24_e64)
            && try_emit(s, opcode, node.result, [left, right, addend])
        {
            return Some(());
        }
    }
    None
}

/// A full multiplication takes four times as long as a shift and an addition.
pub(super) fn multiply_by_shift(s: &mut Selector, node: &Node) -> Option<()> {
    let factor = s.constant_words(node.args[1], 0, 1).filter(|factor| (3..1 << 31).contains(factor))?;
    if (factor - 1).is_power_of_two() {
        let value = s.word(node.args[0], 0);
        s.emit(op::V_LSHL_ADD_U32_e64, node.result, &[value, factor.ilog2().into(), value]);
    } else if (factor + 1).is_power_of_two() {
        let value = s.word(node.args[0], 0);
        let shifted = s.word_logic(G::Shl, Bank::Vgpr, value, (factor + 1).ilog2().into());
        s.emit_word_op(G::Sub, node.result, shifted, value);
    } else {
        return None;
    }
    Some(())
}

/// One of the [`FUSIONS`].
pub(super) fn fusion(s: &mut Selector, node: &Node) -> Option<()> {
    if !node.args.iter().any(|&arg| s.facts[arg].use_count == 1 && !s.is_scalar(arg)) {
        return None;
    }
    let order_count = if node.opcode.commutes() { 2 } else { 1 };
    for fusion in FUSIONS.iter().filter(|fusion| fusion.outer == node.opcode) {
        for &[inner, other] in &node.both_orders()[..order_count] {
            let Some([left, right]) = s.absorbable_args(inner, fusion.inner) else { continue };
            // The low word of a long shift is a shift of the low word only if the amount is small.
            let is_long_shift = fusion.inner == G::Shl && s.func.ty(inner) != Type::I32 && !s.is_word_shift(right);
            if !s.is_scalar(inner) && !is_long_shift && try_emit(s, fusion.opcode, node.result, [left, right, other]) {
                return Some(());
            }
        }
    }
    None
}

/// Emits an instruction on three low words, unless one of them would need a move of its own.
fn try_emit(s: &mut Selector, opcode: Opcode, dst: VReg, args: [VReg; 3]) -> bool {
    let sketches = args.map(|arg| sketch(s, arg).into());
    if !s.accepts(opcode, dst, &sketches) {
        return false;
    }
    let values = args.map(|arg| s.word(arg, 0));
    s.emit(opcode, dst, &values);
    true
}

/// The low word of a value, for a question about operands. It does not count as needed.
pub(super) fn sketch(s: &Selector, reg: VReg) -> Value {
    let (source, word) = s.trace(reg, 0, 1);
    match s.constant_words(reg, 0, 1) {
        Some(bits) => Value::Bits(bits),
        None if s.func.class(source).is_some() => Value::from(source).words(word, 1),
        // An address has no register yet. Any scalar one can stand for it.
        None => s.gpu.vcc_mask().into(),
    }
}

/// `(mask & chosen) | (!mask & other)`, also with `^` or `+` for the `|`, and as `((chosen ^ other) & mask) ^ other`.
pub(super) fn bit_insert(s: &mut Selector, node: &Node) -> Option<()> {
    if node.ty != Type::I32 || !node.args.iter().any(|&arg| s.facts[arg].source == Some(G::And)) {
        return None;
    }
    let args = node.both_orders().into_iter().find_map(|[left, right]| insert_operands(s, node.opcode, left, right))?;
    let values = args.map(|arg| s.word(arg, 0));
    s.emit(op::V_BFI_B32_e64, node.result, &values);
    Some(())
}

/// The mask, the chosen bits and the others, if `left` is the side that has the mask itself.
fn insert_operands(s: &Selector, opcode: G, left: VReg, right: VReg) -> Option<[VReg; 3]> {
    for [mask, masked] in absorbable_orders(s, left, G::And) {
        if let Some([_, other]) =
            absorbable_orders(s, right, G::And).find(|&[factor, _]| is_complement(s, mask, factor))
        {
            return Some([mask, masked, other]);
        }
        if opcode == G::Xor
            && let Some([chosen, other]) = absorbable_orders(s, masked, G::Xor).find(|&[_, other]| other == right)
        {
            return Some([mask, chosen, other]);
        }
    }
    None
}

fn absorbable_orders(s: &Selector, reg: VReg, opcode: G) -> impl Iterator<Item = [VReg; 2]> {
    s.absorbable_args(reg, opcode).into_iter().flat_map(|[left, right]| [[left, right], [right, left]])
}

fn is_complement(s: &Selector, mask: VReg, other: VReg) -> bool {
    if let Some(mask) = s.func.int_of(mask)
        && let Some(other) = s.func.int_of(other)
    {
        return mask == !other;
    }
    s.func.def_if(other, G::Xor).is_some_and(|not| not.arg(0) == mask && s.func.int_of(not.arg(1)) == Some(-1))
}
