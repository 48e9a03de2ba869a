//! The passes, in order. Those with a counterpart in LLVM carry its name.

use comber_codegen::control;
use comber_codegen::pipeline::Pass;
use comber_codegen::{legalize, opt};
use comber_mir::{Function, Result};

use crate::context::Context;
use crate::gpu::space;
use crate::occupancy::ADDRESSABLE_VGPRS;
use crate::{allocate, branches, fix_sgpr_copies, fold, late, lower, schedule, select, wqm};

pub(crate) type Stage<'m> = comber_codegen::pipeline::Stage<Context<'m>>;

/// A pass that cannot fail.
macro_rules! infallible {
    (|$func:pat_param, $cx:pat_param| $body:expr) => {
        |$func: &mut Function, $cx: &mut Context| {
            $body;
            Ok(())
        }
    };
}

#[rustfmt::skip]
pub(crate) fn passes<'m>() -> Vec<Stage<'m>> {
    let pass = |level, name, run| (level, Pass { name, run });
    let mut passes: Vec<Stage> = vec![
        pass(0, "amdgpu-lower-inputs", lower::lower_inputs as fn(&mut Function, &mut Context<'m>) -> Result<()>),
        pass(1, "clean-up", infallible!(|func, cx| opt::clean_up(func, cx.info))),
        pass(1, "infer-address-spaces", infallible!(|func, cx| opt::infer_address_spaces(func, cx.info, space::FLAT))),
        pass(0, "lower-switch", infallible!(|func, _| reduce_control_flow(func))),
        pass(0, "expand-loops", lower::expand_loops),
        pass(0, "amdgpu-annotate-accesses", lower::annotate_accesses),
        pass(0, "amdgpu-lower-shader", lower::lower_shader),
        pass(0, "amdgpu-lower-kernel-arguments", lower::lower_arguments),
        pass(1, "fuse-multiply-adds", infallible!(|func, _| legalize::fuse_multiply_adds(func))),
        pass(0, "legalizer", lower::legalize),
        pass(0, "simplify", infallible!(|func, _| opt::simplify_legal(func))),
        pass(1, "licm", infallible!(|func, cx| opt::hoist_invariants(func, hoisting_budget(cx)))),
        pass(1, "load-store-vectorizer", lower::merge_accesses),
        pass(1, "sink", infallible!(|func, cx| sink(func, cx))),
        pass(1, "slp-vectorizer", lower::pair_floats),
        pass(0, "structurizecfg", select::structurize),
        pass(0, "amdgpu-isel", select::select),
        pass(0, "si-fix-sgpr-copies", fix_sgpr_copies::fix_sgpr_copies),
        pass(1, "si-fold-operands", fold::fold_operands),
        pass(0, "si-wqm", wqm::enter_whole_quad_mode),
        pass(1, "machine-scheduler", schedule::machine_scheduler),
        pass(0, "regalloc", allocate::allocate_registers),
        pass(0, "amdgpu-expand-traps", late::expand_traps),
        pass(0, "branch-folder", branches::fold_branches),
        pass(1, "si-shrink-instructions", late::shrink_instructions),
        pass(1, "postmisched", schedule::post_machine_scheduler),
    ];
    passes.extend(late::passes());
    passes
}

fn reduce_control_flow(func: &mut Function) {
    control::make_reducible(func);
    control::lower_switches(func);
}

/// Generic MIR does not say that float operations read MODE, so they must stay between the writes that they lie between.
fn sink(func: &mut Function, cx: &Context) {
    if !lower::changes_mode(func) {
        opt::sink_to_users(func, cx.kernel.vgpr_limit(&cx.gpu));
    }
}

/// Hoisting may fill the registers that the kernel can have anyway, short of those that it needs to spill.
fn hoisting_budget(cx: &Context) -> u32 {
    cx.kernel.vgpr_limit(&cx.gpu).min(ADDRESSABLE_VGPRS) * 7 / 8
}
