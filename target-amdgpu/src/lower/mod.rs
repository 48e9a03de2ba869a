//! From the optimiser's generic MIR to legal generic MIR: what AMDGPU makes of arguments, memory and intrinsics.

mod accesses;
mod arguments;
mod atomics;
mod buffers;
mod clobbers;
mod float;
mod float_options;
mod idioms;
mod lds;
mod legalize;
mod merge;
mod mode;
mod pair;
mod shader;
mod stack_atomics;

pub(crate) use accesses::annotate_accesses;
pub(crate) use arguments::{lower_arguments, lower_inputs};
use comber_amdgpu_mc::Opcode;
use comber_mir::{Builder, G, Operand, Type, VReg};
pub(crate) use float_options::apply_float_options;
pub(crate) use lds::{end_of_fixed_variables, fixed_address, place_variables};
pub(crate) use legalize::{expand_loops, legalize};
pub(crate) use merge::{merge_accesses, offset_range};
pub(crate) use mode::changes_mode;
pub(crate) use pair::pair_floats;
pub(crate) use shader::lower_shader;
use smallvec::SmallVec;

use crate::intrinsics::{Builtin, Callee};

/// Emits a call of an intrinsic with one result.
fn call(b: &mut Builder, callee: Callee, ty: Type, args: &[VReg]) -> VReg {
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
