//! The passes, in order.

use comber_codegen::opt::{clean_up, infer_address_spaces};
use comber_codegen::pipeline::{Pass, Stage};
use comber_mir::{Function, Result};

use crate::context::Context;
use crate::triple::Target;
use crate::types::space;
use crate::{
    builtins, convergence, exact, expand, initializers, legalize, logical, pointees, select, structurize, traps,
};

pub(crate) const SELECTION: &str = "instruction-select";

pub(crate) fn passes(target: Target) -> Vec<Stage<Context>> {
    let pass = |level, name, run| (level, Pass { name, run });
    let lower_builtins =
        pass(0, "spirv-lower-builtins", builtins::lower_builtins as fn(&mut Function, &mut Context) -> Result<()>);
    if target.is_shader {
        vec![
            lower_builtins,
            pass(0, "spirv-keep-waves-in-loops", convergence::keep_waves_in_loops),
            // At every level, since unoptimised code keeps pointers in memory, and a shader cannot.
            pass(0, "clean-up", optimise),
            pass(0, "expand-loops", expand_loops),
            pass(0, "spirv-lower-logical-pointers", logical::lower_logical_pointers),
            pass(0, "legalizer", legalize::legalize),
            pass(0, "spirv-structurizer", structurize::structurize),
            pass(0, SELECTION, select::select),
        ]
    } else {
        vec![
            lower_builtins,
            pass(1, "clean-up", optimise_raw_code),
            pass(1, "infer-address-spaces", narrow_pointers),
            pass(0, "expand-loops", expand_loops),
            pass(0, "legalizer", legalize::legalize),
            pass(0, "spirv-infer-pointee-types", pointees::infer_pointee_types),
            pass(0, SELECTION, select::select),
        ]
    }
}

fn optimise(func: &mut Function, cx: &mut Context) -> Result<()> {
    clean_up(func, &cx.info);
    Ok(())
}

/// A driver optimises a kernel module again. What pays here is to shrink a front end's raw output, which keeps its
/// variables on the stack.
fn optimise_raw_code(func: &mut Function, cx: &mut Context) -> Result<()> {
    if func.frame.iter().any(|object| !object.ty.is_composite()) { optimise(func, cx) } else { Ok(()) }
}

fn narrow_pointers(func: &mut Function, cx: &mut Context) -> Result<()> {
    infer_address_spaces(func, &cx.info, space::GENERIC);
    Ok(())
}

fn expand_loops(func: &mut Function, cx: &mut Context) -> Result<()> {
    traps::return_at_traps(func, cx)?;
    initializers::link_private_constants(func, cx)?;
    initializers::fill_work_group_memory(func, cx);
    let has_expanded_floats = exact::expand_inexact_floats(func, cx);
    let has_expanded_loops = expand::expand_loops(func, cx);
    // The loop for the last bytes of a copy would make bytes the unit of a shader's variable, even where it never runs.
    if cx.target.is_shader && (has_expanded_floats || has_expanded_loops) {
        optimise(func, cx)?;
    }
    Ok(())
}
