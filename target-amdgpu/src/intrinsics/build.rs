//! Emits calls of intrinsics in generic MIR.

use comber_amdgpu_mc::Opcode;
use comber_mir::{Builder, G, Operand, Type, VReg};
use smallvec::SmallVec;

use super::{Builtin, Callee};

/// Emits a call of an intrinsic with one result.
pub(crate) fn call(b: &mut Builder, callee: Callee, ty: Type, args: &[VReg]) -> VReg {
    let operands = std::iter::once(callee.intrinsic().into()).chain(args.iter().map(|&arg| arg.into()));
    b.value(G::Intrinsic, ty, &operands.collect::<SmallVec<[Operand; 8]>>())
}

pub(crate) fn builtin(b: &mut Builder, builtin: Builtin, ty: Type, args: &[VReg]) -> VReg {
    call(b, Callee::Builtin(builtin), ty, args)
}

/// Emits an instruction whose result has the type of its first argument.
pub(crate) fn machine(b: &mut Builder, opcode: Opcode, args: &[VReg]) -> VReg {
    call(b, Callee::Machine(opcode), b.ty(args[0]), args)
}
