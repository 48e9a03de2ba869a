//! The passes, in order.

use comber_codegen::opt::{clean_up_in, infer_address_spaces_in};
use comber_codegen::pipeline::Pass;
use comber_mir::{Function, Result, Scratch};

use crate::context::Context;
use crate::info::space;
use crate::info::triple::Target;
use crate::{legalize, lower, select};

/// The name of the last pass.
pub(super) const SELECTION: &str = "instruction-select";

/// The kinds of module that a pass is for.
#[derive(Clone, Copy, PartialEq)]
enum Modules {
    All,
    Kernels,
    Shaders,
}

/// The passes for the target's kind of module.
#[rustfmt::skip]
pub(super) fn passes(target: Target) -> Vec<Pass<Context>> {
    use Modules::{All, Kernels, Shaders};
    let rows = [
        (All,     Pass::required("spirv-lower-builtins", lower::lower_builtins)),
        (Shaders, Pass::required("spirv-keep-waves-in-loops", lower::keep_waves_in_loops)),
        // This runs at every level, since unoptimised code keeps pointers in memory, and a shader cannot.
        (Shaders, Pass::required("clean-up", optimise)),
        (Kernels, Pass::optional("clean-up", optimise_raw_code)),
        (Kernels, Pass::optional("infer-address-spaces", narrow_pointers)),
        (All,     Pass::required("expand-loops", expand_loops)),
        (Shaders, Pass::required("spirv-lower-logical-pointers", legalize::lower_logical_pointers)),
        (All,     Pass::required("legalizer", legalize::legalize)),
        (Kernels, Pass::required("spirv-infer-pointee-types", legalize::infer_pointee_types)),
        (Shaders, Pass::required("spirv-structurizer", legalize::structurize)),
        (All,     Pass::required(SELECTION, select::select)),
    ];
    let own = if target.is_shader { Shaders } else { Kernels };
    rows.into_iter().filter(|(modules, _)| [All, own].contains(modules)).map(|(_, pass)| pass).collect()
}

fn optimise(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    clean_up_in(func, &cx.info, scratch);
    Ok(())
}

/// A driver optimises a kernel module again. What pays here is to shrink a front end's raw output, which keeps its
/// variables on the stack.
fn optimise_raw_code(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    let has_scalars_on_stack = func.frame.iter().any(|object| !object.ty.is_composite());
    if has_scalars_on_stack {
        clean_up_in(func, &cx.info, scratch);
    }
    Ok(())
}

fn narrow_pointers(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    infer_address_spaces_in(func, &cx.info, space::GENERIC, scratch);
    Ok(())
}

fn expand_loops(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    lower::return_at_traps(func, cx)?;
    lower::link_private_constants(func, cx)?;
    lower::fill_work_group_memory(func, cx);
    let has_expanded_floats = lower::expand_inexact_floats(func, cx);
    let has_expanded_loops = lower::expand_loops(func, cx);
    // The loop for the last bytes of a copy would make bytes the unit of a shader's variable, even where it never runs.
    if cx.target.is_shader && (has_expanded_floats || has_expanded_loops) {
        clean_up_in(func, &cx.info, scratch);
    }
    Ok(())
}
