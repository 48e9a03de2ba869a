//! Replaces the calls of builtins, and LLVM's intrinsics for SPIR-V, by generic instructions or SPIR-V's own.
//!
//! Needs generic SSA form after inlining, and keeps it and the graph. A call whose signature does not fit its name is
//! an error. Afterwards every call is direct, and a shader's handles are pointers.

mod arithmetic;
mod atomics;
mod barriers;
mod bits;
mod calls;
mod conversions;
mod handles;
mod inputs;
mod instructions;
mod resources;

use comber_codegen::opt::eliminate_dead_code_in;
use comber_mir::{
    Builder, Constant, Error, Function, G, Inst, Loc, ModuleInfo, Operand, Result, Scratch, Type, VReg,
    has_fitting_types,
};
use smallvec::SmallVec;

use crate::builtins::{Builtin, blocks, intrinsics};
use crate::context::Context;
use crate::info::code::{find_insts, type_or_void, value_operands};
use crate::info::types::{Action, is_handle};

/// Lowers one call. Its methods give `None` if the call does not fit the builtin.
struct Lowering<'c, 'f, 'a> {
    b: Builder<'f, 'a>,
    cx: &'c Context,
    /// The type that the call returns.
    ty: Type,
}

/// What a call has become.
#[derive(Clone, Copy)]
enum Lowered {
    /// This value replaces its result.
    Value(VReg),
    /// It has no result.
    Statement,
}

/// Lowers every builtin in a function.
pub(crate) fn lower_builtins(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    if cx.target.is_shader {
        handles::place_variables(func, cx);
    } else if cx.builtins.has_blocks {
        replace_block_bodies(func, &cx.info, scratch);
    }
    for index in 0..func.layout().len() {
        let mut cursor = func.cursor(func.layout()[index]);
        while let Some(inst) = cursor.next(func) {
            lower_instruction(func, cx, inst)?;
        }
    }
    if cx.target.is_shader {
        handles::make_handles_pointers(func, cx);
    }
    Ok(())
}

/// Replaces the address of a body in each literal of a [block](blocks) that is on the stack.
fn replace_block_bodies(func: &mut Function, info: &ModuleInfo, scratch: &Scratch) {
    for store in find_insts(func, |data| data.opcode == G::Store) {
        let value = func[store].arg(0);
        if let Some(body) = func.global_of(without_space_cast(func, value))
            && blocks::is_body(&info[body])
        {
            let number = func.constant(func.ty(value), Constant::Bits(blocks::stand_in(body).into()));
            func[store].args_mut()[0] = number.into();
        }
    }
    eliminate_dead_code_in(func, scratch);
}

/// The pointer that was cast to the address space of `pointer`, or else `pointer` itself.
fn without_space_cast(func: &Function, pointer: VReg) -> VReg {
    func.def_if(pointer, G::AddrSpaceCast).map_or(pointer, |cast| cast.arg(0))
}

fn lower_instruction(func: &mut Function, cx: &Context, inst: Inst) -> Result<()> {
    let data = &func[inst];
    match data.generic() {
        Some(G::Call) => {
            let Some(callee) = func.global_of(data.arg(0)) else {
                return Err(Error::unsupported(data.loc, "an indirect call"));
            };
            if let Some(builtin) = cx.builtins.globals[callee] {
                lower_call(func, cx, inst, builtin, &cx.info[callee].name)?;
            }
        }
        Some(G::Intrinsic) => {
            if let Some(intrinsic) = data.intrinsic()
                && let Some(builtin) = intrinsics::builtin(intrinsic, cx.target)
            {
                lower_call(func, cx, inst, builtin, intrinsics::name(intrinsic))?;
            }
        }
        Some(G::Load) if cx.builtins.has_input_variables => inputs::lower_variable_load(func, cx, inst)?,
        _ => {}
    }
    Ok(())
}

fn lower_call(func: &mut Function, cx: &Context, call: Inst, builtin: Builtin, name: &str) -> Result<()> {
    let data = &func[call];
    let loc = data.loc;
    let flags = data.flags;
    let result = data.results().next();
    let args: SmallVec<[VReg; 8]> = value_operands(data).collect();
    let ty = type_or_void(func, result);
    for &arg in &args {
        check_type(cx, func.ty(arg), loc)?;
    }
    check_type(cx, ty, loc)?;
    if builtin == Builtin::Unsupported || data.defs().len() > 1 {
        return Err(Error::unsupported(loc, format_args!("the builtin `{name}`")));
    }

    let before = func.prev(call);
    let b = Builder { flags, ..Builder::before(func, call) };
    let lowered = Lowering { b, cx, ty }.call(builtin, &args);
    let is_well_typed = lowered.is_some() && has_fitting_types_between(func, before, call);
    match (lowered, result) {
        (Some(Lowered::Statement), None) if is_well_typed => func.erase(call),
        (Some(Lowered::Value(value)), Some(result)) if is_well_typed && func.ty(value) == ty => {
            replace_call(func, call, before, result, value);
        }
        _ => return Err(Error::unsupported(loc, format_args!("the builtin `{name}` with these arguments"))),
    }
    Ok(())
}

/// Makes `value` the result of a call whose new instructions come after `before`.
fn replace_call(func: &mut Function, call: Inst, before: Option<Inst>, result: VReg, value: VReg) {
    let last = func.prev(call);
    // What the last new instruction defines has no users yet, so that can define the result in its place.
    if last != before
        && let Some(last) = last
        && func[last].defs() == [Operand::def(value)]
    {
        func.set_result(last, 0, result);
        func.erase(call);
    } else {
        func.rewrite(call, G::Copy, &[Operand::def(result), value.into()]);
    }
}

/// Refuses a type that no builtin takes or gives.
#[inline]
fn check_type(cx: &Context, ty: Type, loc: Loc) -> Result<()> {
    let is_refused = cx.action(ty) == Action::Refuse && !(cx.target.is_shader && is_handle(&cx.info.types, ty));
    if is_refused { Err(cx.unsupported_type(loc, ty)) } else { Ok(()) }
}

/// Whether the types fit in each instruction after `before`, or from the start of the block, up to `end`. Selection
/// checks SPIR-V's own.
fn has_fitting_types_between(func: &Function, before: Option<Inst>, end: Inst) -> bool {
    let earlier = std::iter::successors(func.prev(end), |&inst| func.prev(inst));
    let mut between = earlier.take_while(|&inst| Some(inst) != before);
    between.all(|inst| func[inst].opcode == G::Intrinsic || has_fitting_types(func, inst))
}
