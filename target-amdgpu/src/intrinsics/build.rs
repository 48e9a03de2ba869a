//! Emits calls of intrinsics in generic MIR.

use comber_mir::{Builder, G, Inst, Operand, Type, VReg};
use smallvec::SmallVec;

use super::Builtin;

fn operands(callee: Builtin, args: &[VReg]) -> SmallVec<[Operand; 8]> {
    let mut operands = SmallVec::new();
    operands.push(callee.intrinsic().into());
    for &arg in args {
        operands.push(arg.into());
    }
    operands
}

/// Emits a call with one result, of type `ty`.
pub(crate) fn builtin(b: &mut Builder, callee: Builtin, ty: Type, args: &[VReg]) -> VReg {
    b.value(G::Intrinsic, ty, &operands(callee, args))
}

/// Emits a call whose result has the type of its first argument.
pub(crate) fn same_type(b: &mut Builder, callee: Builtin, args: &[VReg]) -> VReg {
    builtin(b, callee, b.ty(args[0]), args)
}

/// Emits a call that has no result.
pub(crate) fn builtin_statement(b: &mut Builder, callee: Builtin, args: &[VReg]) -> Inst {
    b.inst(G::Intrinsic, &operands(callee, args))
}
