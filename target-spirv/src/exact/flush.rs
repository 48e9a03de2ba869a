//! Flushes the denormal operands in a kernel's function whose attributes ask for that.
//!
//! OpenCL has no execution mode for it. With `afn` an operation may ignore the difference.

use comber_mir::IntPredicate::Eq;
use comber_mir::{Builder, Function, G, Inst, InstData, InstFlags, Type, TypeKind, VReg};

use super::format::Format;
use crate::float_modes::{Modes, computes_with_floats};
use crate::instructions::{Form, Spv};

/// Whether the result depends on the values of float operands, and not just on their bits.
fn reads_numbers(data: &InstData) -> bool {
    match data.generic() {
        _ if data.flags.contains(InstFlags::APPROX_FUNC) => false,
        Some(G::Intrinsic) => {
            Spv::of(data).is_some_and(|op| matches!(op.group().form, Form::Arithmetic | Form::Conversion))
        }
        Some(G::FNeg | G::FAbs | G::FCopySign) | None => false,
        Some(opcode) => computes_with_floats(opcode),
    }
}

pub(super) fn flush_operands(func: &mut Function, modes: &Modes) {
    let work: Vec<Inst> = func.all_insts().filter(|&inst| reads_numbers(&func[inst])).collect();
    for inst in work {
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
    if b.bits_of(value).is_some_and(|bits| bits == 0 || bits as i64 & format.infinity() != 0) {
        return value;
    }
    let bits = b.bitcast(ty.with_element(Type::int(ty.element_bits())), value);
    let field = b.binary_imm(G::And, bits, format.infinity());
    let is_tiny = b.icmp_imm(Eq, field, 0);
    let zero = b.binary_imm(G::And, bits, format.sign_bit());
    let bits = b.select(is_tiny, zero, bits);
    b.bitcast(ty, bits)
}
