//! Flushes the denormal operands in a kernel's function whose attributes ask for that.
//!
//! OpenCL has no execution mode for it. With `afn` an operation may ignore the difference.

use comber_mir::IntPredicate::Eq;
use comber_mir::{Builder, Function, G, InstData, InstFlags, TypeKind, VReg};

use super::format::Format;
use crate::info::code::find_insts;
use crate::info::float_modes::Modes;
use crate::info::instructions::{Form, form_of};
use crate::info::operations::computes_with_floats;
use crate::info::types::as_int;

/// Whether the result depends on the values of float operands, and not just on their bits.
fn reads_numbers(data: &InstData) -> bool {
    if data.flags.contains(InstFlags::APPROX_FUNC) {
        return false;
    }
    match data.generic() {
        Some(G::Intrinsic) => matches!(form_of(data), Some(Form::Arithmetic | Form::Conversion)),
        Some(G::FNeg | G::FAbs | G::FCopySign) | None => false,
        Some(opcode) => computes_with_floats(opcode),
    }
}

/// Puts a zero of the same sign in the place of each denormal operand of a type that the modes flush.
pub(super) fn flush_operands(func: &mut Function, modes: &Modes) {
    for inst in find_insts(func, reads_numbers) {
        for index in 0..func[inst].args().len() {
            let Some(operand) = func[inst].args()[index].vreg() else { continue };
            let float = func.ty(operand).element();
            if float.kind() == TypeKind::Float && modes.flushes(float) {
                let flushed = flush(&mut Builder::before(func, inst), operand);
                func[inst].args_mut()[index] = flushed.into();
            }
        }
    }
}

fn flush(b: &mut Builder, value: VReg) -> VReg {
    let ty = b.ty(value);
    let format = Format { float: ty.element(), flushes: true, truncates: false };
    let is_never_denormal = b.bits_of(value).is_some_and(|bits| bits == 0 || (bits as i64 & format.infinity()) != 0);
    if is_never_denormal {
        return value;
    }
    let bits = b.bitcast(as_int(ty), value);
    let field = b.binary_imm(G::And, bits, format.infinity());
    let is_tiny = b.icmp_imm(Eq, field, 0);
    let zero = b.binary_imm(G::And, bits, format.sign_bit());
    let bits = b.select(is_tiny, zero, bits);
    b.bitcast(ty, bits)
}
