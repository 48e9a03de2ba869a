//! From the optimiser's generic MIR to legal generic MIR: what AMDGPU makes of arguments, memory and intrinsics.

mod accesses;
mod address_spaces;
mod arguments;
mod atomics;
mod buffers;
mod calls;
mod clobbers;
mod float;
mod float_options;
mod idioms;
mod inputs;
mod intrinsic;
mod lds;
mod legalize;
mod merge;
mod mode;
mod offsets;
mod pair;
mod shader;
mod stack_atomics;

pub(crate) use accesses::annotate_accesses;
pub(crate) use arguments::lower_arguments;
pub(crate) use float_options::apply_float_options;
pub(crate) use inputs::lower_inputs;
pub(crate) use legalize::{expand_loops, legalize};
pub(crate) use merge::merge_accesses;
pub(crate) use mode::changes_mode;
pub(crate) use pair::pair_floats;
pub(crate) use shader::lower_shader;

use comber_mir::{Builder, Function, G, Inst, InstFlags, VReg};

use crate::context::Context;
use crate::intrinsics::Builtin;

/// Whether a function may call an intrinsic that passes the test. It takes no walk, and may count calls that are gone.
fn may_call(func: &Function, test: impl Fn(Builtin) -> bool) -> bool {
    func.intrinsic_ids().iter().filter_map(|&id| Builtin::ALL.get(usize::from(id))).any(|&called| test(called))
}

/// Emits at the start of a function, on behalf of its definition.
fn at_entry<'f, 'a>(func: &'f mut Function<'a>, cx: &Context) -> Builder<'f, 'a> {
    let start = func.start(func.entry());
    let loc = cx.info[func.symbol].loc;
    Builder::new(func, start, loc)
}

/// Makes an instruction with one result a copy of `value`.
fn replace_by_copy(func: &mut Function, inst: Inst, value: VReg) {
    let result = func[inst].defs()[0];
    func.rewrite(inst, G::Copy, &[result, value.into()]);
}

/// A pointer `offset` bytes further into the object that `base` points to.
fn pointer_into_object(b: &mut Builder, base: VReg, offset: VReg) -> VReg {
    let mut b = b.without_flags();
    b.flags = InstFlags::NUW | InstFlags::INBOUNDS;
    b.binary(G::PtrAdd, base, offset)
}
