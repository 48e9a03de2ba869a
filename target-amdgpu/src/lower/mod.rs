//! From the optimiser's generic MIR to legal generic MIR: what AMDGPU makes of arguments, memory and intrinsics.

mod accesses;
mod arguments;
mod atomics;
mod buffers;
mod calls;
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
pub(crate) use float_options::apply_float_options;
pub(crate) use legalize::{expand_loops, legalize};
pub(crate) use merge::merge_accesses;
pub(crate) use mode::changes_mode;
pub(crate) use pair::pair_floats;
pub(crate) use shader::lower_shader;

use crate::intrinsics::{builtin, call, machine};
