//! The passes, in order. Those with a counterpart in LLVM carry its name.

use comber_codegen::pipeline::{Pass, PassContext};
use comber_codegen::{control, legalize, opt};
use comber_mir::{Function, Properties, Result, Scratch};

use super::form::Form;
use super::mir_file::check_own;
use crate::context::Context;
use crate::info::gpu::space;
use crate::info::occupancy::ADDRESSABLE_VGPRS;
use crate::intrinsics::Amdgcn;
use crate::ssa::{fix_sgpr_copies, fold, wqm};
use crate::{late, llvm_mir, lower, regalloc, schedule, select};

#[rustfmt::skip]
pub(crate) fn passes<'m>() -> Vec<Pass<Context<'m>>> {
    vec![
        Pass::required("amdgpu-lower-inputs", lower::lower_inputs).starting(Form::InputsLowered),
        Pass::optional("clean-up", clean_up),
        Pass::optional("infer-address-spaces", infer_address_spaces),
        Pass::required("lower-switch", reduce_control_flow).starting(Form::SwitchesLowered),
        Pass::required("expand-loops", lower::expand_loops).starting(Form::CallsLowered),
        Pass::required("amdgpu-annotate-accesses", lower::annotate_accesses),
        Pass::required("amdgpu-lower-shader", lower::lower_shader),
        Pass::required("amdgpu-lower-kernel-arguments", lower::lower_arguments).starting(Form::ArgumentsLowered),
        Pass::optional("fuse-multiply-adds", fuse_multiply_adds),
        Pass::required("legalizer", lower::legalize).starting(Form::Legal),
        Pass::required("simplify", simplify),
        Pass::optional("licm", hoist_invariants),
        Pass::optional("load-store-vectorizer", lower::merge_accesses),
        Pass::optional("sink", sink),
        Pass::optional("slp-vectorizer", lower::pair_floats),
        Pass::required("structurizecfg", select::structurize).starting(Form::Structured),
        Pass::required("amdgpu-isel", select::select).starting(Form::Selected),
        Pass::required("si-fix-sgpr-copies", fix_sgpr_copies::fix_sgpr_copies)
            .also_alone(Properties::SSA, llvm_mir::fix_sgpr_copies),
        Pass::optional("si-fold-operands", fold::fold_operands)
            .also_alone(Properties::SSA, llvm_mir::fold_operands),
        Pass::required("si-wqm", wqm::enter_whole_quad_mode),
        Pass::optional("machine-scheduler", schedule::machine_scheduler)
            .also_alone(Properties::SELECTED, llvm_mir::machine_scheduler),
        Pass::required("regalloc", regalloc::allocate_registers).starting(Form::Allocated),
        Pass::required("amdgpu-expand-traps", late::expand_traps),
        Pass::required("branch-folder", late::fold_branches),
        Pass::optional("si-shrink-instructions", late::shrink_instructions)
            .also_alone(Properties::SELECTED, late::shrink_instructions),
        Pass::optional("postmisched", schedule::post_machine_scheduler)
            .also_alone(Properties::ALLOCATED, llvm_mir::post_machine_scheduler),
        Pass::required("postrapseudos", late::expand_pseudos),
        Pass::required("amdgpu-avoid-operand-errata", late::avoid_operand_errata),
        Pass::optional("gcn-create-vopd", late::pair_instructions),
        Pass::required("si-memory-legalizer", late::legalize_memory),
        Pass::required("si-insert-waitcnts", late::insert_waitcnts)
            .also_alone(Properties::ALLOCATED, llvm_mir::insert_waitcnts),
        Pass::optional("si-insert-hard-clauses", late::insert_hard_clauses)
            .also_alone(Properties::ALLOCATED, late::insert_hard_clauses),
        Pass::required("amdgpu-wait-sgpr-hazards", late::wait_for_rewritten_sgprs)
            .also_alone(Properties::ALLOCATED, late::wait_for_rewritten_sgprs),
        Pass::required("post-RA-hazard-rec", late::avoid_hazards)
            .also_alone(Properties::SELECTED, llvm_mir::avoid_hazards),
        Pass::optional("amdgpu-insert-delay-alu", late::insert_delays),
        Pass::required("branch-relaxation", late::relax_branches),
    ]
}

impl PassContext for Context<'_> {
    type Form = Form;

    fn verify(&self, func: &Function) -> Result<()> {
        comber_mir::verify(func, self.info, Some(&self.gpu))
    }

    fn print(&self, func: &Function) -> String {
        comber_mir::text::print_function(func, self.info, Some(&self.gpu), Some(&Amdgcn))
    }

    fn check_form(&self, func: &Function, form: Form) -> Result<()> {
        check_own(func, self.info, &self.gpu, form)
    }
}

fn clean_up(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    opt::clean_up_in(func, cx.info, scratch);
    Ok(())
}

fn infer_address_spaces(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    opt::infer_address_spaces_in(func, cx.info, space::FLAT, scratch);
    Ok(())
}

fn reduce_control_flow(func: &mut Function, _: &mut Context, _: &mut Scratch) -> Result<()> {
    control::make_reducible(func);
    control::lower_switches(func);
    Ok(())
}

fn fuse_multiply_adds(func: &mut Function, _: &mut Context, scratch: &mut Scratch) -> Result<()> {
    legalize::fuse_multiply_adds(func, scratch);
    Ok(())
}

fn simplify(func: &mut Function, _: &mut Context, scratch: &mut Scratch) -> Result<()> {
    opt::simplify_legal_in(func, scratch);
    Ok(())
}

/// Hoisting may fill the registers that the kernel can have anyway, short of those that it needs to spill.
fn hoist_invariants(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    const USABLE_EIGHTHS: u32 = 7;
    let registers = cx.kernel.vgpr_limit(&cx.gpu).min(ADDRESSABLE_VGPRS);
    opt::hoist_invariants_in(func, registers * USABLE_EIGHTHS / 8, scratch);
    Ok(())
}

/// Generic MIR does not say that float operations read MODE, so they must stay between the writes that they lie between.
fn sink(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    if !lower::changes_mode(func) {
        opt::sink_to_users_in(func, cx.kernel.vgpr_limit(&cx.gpu), scratch);
    }
    Ok(())
}
