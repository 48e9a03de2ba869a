//! Patterns for arithmetic on `i64`, which is mostly on addresses.

use comber_amdgpu_mc::op;
use comber_mir::{G, VReg};

use crate::select::{Node, Selector, Value};

/// `v_lshl_add_u64` shifts by at most this.
const MAX_FUSED_SHIFT: u128 = 4;
/// A shift that more additions than this share is cheaper than a multiply-add for each.
const MAX_SHIFT_USERS: u8 = 2;
const LEAST_INLINE_INTEGER: i64 = -16;

pub(super) fn multiply_add(s: &mut Selector, node: &Node) -> Option<()> {
    for [product, addend] in node.both_orders() {
        if !s.is_scalar(product)
            && let Some(factors) = s.absorbable_args(product, G::Mul)
        {
            let addend = s.value(addend);
            s.multiply_long(node.result, factors, addend);
            return Some(());
        }
    }
    None
}

/// Any addition in one instruction, along with a small shift if there is one.
pub(super) fn shift_add(s: &mut Selector, node: &Node) -> Option<()> {
    let mut shifted = node.args[0];
    let mut amount = Value::Bits(0);
    let mut addend = node.args[1];
    for [scaled, other] in node.both_orders() {
        if !s.is_scalar(scaled)
            && let Some([value, shift]) = s.absorbable_args(scaled, G::Shl)
            && s.func.bits_of(shift).is_some_and(|shift| shift <= MAX_FUSED_SHIFT)
        {
            shifted = value;
            amount = s.word(shift, 0);
            addend = other;
            break;
        }
    }
    let sources = [s.value(shifted), amount, s.value(addend)];
    s.emit(op::V_LSHL_ADD_U64_e64, node.result, &sources);
    Some(())
}

/// An index of 32 bits, shifted and added to an address. One multiply-add is done sooner than the chain of an
/// extension, a long shift and two additions.
pub(super) fn add_scaled_word(s: &mut Selector, node: &Node) -> Option<()> {
    node.both_orders().into_iter().find_map(|[scaled, addend]| add_scaled(s, node.result, scaled, addend))
}

fn add_scaled(s: &mut Selector, dst: VReg, scaled: VReg, addend: VReg) -> Option<()> {
    let shift = s.func.def_if(scaled, G::Shl)?;
    if s.is_scalar(scaled) || s.facts[scaled].use_count > MAX_SHIFT_USERS || shift.block() != s.block() {
        return None;
    }
    let index = shift.arg(0);
    // The factor must be positive as a signed word too.
    let amount = s.func.bits_of(shift.arg(1)).filter(|&amount| amount < 31)?;
    let is_signed = s.fits_signed(index, 32);
    let is_word = is_signed || s.fits_unsigned(index, 32);
    if !is_word || s.fits_unsigned(scaled, 32) {
        return None;
    }
    let sources = [s.word(index, 0), Value::Bits(1 << amount), s.value(addend)];
    s.emit(s.gpu.long_multiply_add(is_signed), dst, &sources);
    Some(())
}

/// One scalar instruction for both words, unless one of them is constant or an extension, which the pair of
/// instructions takes as it is.
pub(super) fn whole_scalar(s: &mut Selector, node: &Node) -> Option<()> {
    let args = [node.args[0], node.args[1]];
    let is_in_pair = |arg: VReg| match s.func.int_of(arg) {
        Some(value) => (LEAST_INLINE_INTEGER..=i32::MAX.into()).contains(&value),
        None => s.constant_words(arg, 0, 1).is_none() && s.constant_words(arg, 1, 1).is_none(),
    };
    let opcode = match node.opcode {
        G::Mul => op::S_MUL_U64,
        _ if !args.into_iter().all(is_in_pair) => return None,
        G::Add => op::S_ADD_U64,
        _ => op::S_SUB_U64,
    };
    let are_words = args.iter().all(|&arg| s.fits_signed(arg, 32)) || args.iter().all(|&arg| s.fits_unsigned(arg, 32));
    if opcode == op::S_MUL_U64 && are_words {
        return None;
    }
    let values = args.map(|arg| s.value(arg));
    s.emit(opcode, node.result, &values);
    Some(())
}
