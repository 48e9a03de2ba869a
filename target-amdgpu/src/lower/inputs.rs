//! `amdgpu-lower-inputs`: tells the optimiser what it cannot know. That is the ranges of work-item ids, the wave size,
//! and that a generic pointer from the host points to global memory. It also expands the [`idioms`].
//!
//! Needs generic SSA form, and keeps it and the edges up to date.

use comber_mir::{Builder, CallingConv, Error, Function, G, Inst, ParamFlags, Result, Scratch, Type, VReg};

use super::{at_entry, idioms, replace_by_copy, shader};
use crate::context::Context;
use crate::info::gpu::space;
use crate::intrinsics::{Builtin, LAYOUT, Traits, builtin};

const WORKITEM_ID_BITS: i64 = 10;

pub(crate) fn lower_inputs(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    let mut calls = scratch.list_for(func.inst_count());
    for &block in func.layout() {
        for (inst, data) in func.entries(block) {
            if let Some(called) = Builtin::of(data)
                && called.opcode().is_none()
            {
                calls.push((inst, called));
            }
        }
    }
    idioms::expand(func, &cx.gpu, &mut calls);
    if !cx.gpu.trap_handler() {
        idioms::end_at_traps(func);
    }
    let is_kernel = cx.info.signature(func).conv == CallingConv::Kernel;
    if is_kernel || cx.kernel.is_callee {
        cx.kernel.inputs.last_workitem_dim = last_workitem_dim(func, cx, &calls) as u32;
    } else {
        refuse_kernel_inputs(func, &calls)?;
    }
    for (inst, called) in calls {
        if let Some(value) = input_value(&mut Builder::before(func, inst), cx, called) {
            replace_by_copy(func, inst, value);
        }
    }
    if is_kernel {
        narrow_pointer_parameters(func, cx);
    } else if !cx.kernel.is_callee {
        shader::lower_shader_arguments(func, cx)?;
    }
    Ok(())
}

/// A shader has only its arguments.
fn refuse_kernel_inputs(func: &Function, calls: &[(Inst, Builtin)]) -> Result<()> {
    let Some(&(inst, called)) = calls.iter().find(|(_, called)| called.has(Traits::KERNEL_INPUT)) else {
        return Ok(());
    };
    Err(Error::unsupported(func[inst].loc, format_args!("`llvm.amdgcn.{}` in a shader", called.row().name)))
}

fn workitem_dim(called: Builtin) -> Option<usize> {
    match called {
        Builtin::WorkitemIdX => Some(0),
        Builtin::WorkitemIdY => Some(1),
        Builtin::WorkitemIdZ => Some(2),
        _ => None,
    }
}

/// The highest dimension whose id may be other than zero, and is read here or by a callee.
fn last_workitem_dim(func: &Function, cx: &Context, calls: &[(Inst, Builtin)]) -> usize {
    let read_here = calls.iter().filter_map(|&(_, called)| workitem_dim(called));
    let read_by_callees = cx.graph.node(func.symbol).needs.inputs.last_workitem_dim();
    read_here.chain([read_by_callees]).filter(|&dim| cx.kernel.max_workitem_id(dim) > 0).max().unwrap_or(0)
}

/// What an intrinsic comes to, if that can be said now.
fn input_value(b: &mut Builder, cx: &Context, called: Builtin) -> Option<VReg> {
    match called {
        Builtin::WavefrontSize => Some(b.int(Type::I32, cx.gpu.wave_size().into())),
        Builtin::KernargPtr if cx.kernel.is_callee => Some(b.int(LAYOUT.pointer(space::CONSTANT), 0)),
        _ => Some(workitem_id(b, cx, workitem_dim(called)?)),
    }
}

fn workitem_id(b: &mut Builder, cx: &Context, dim: usize) -> VReg {
    let max = cx.kernel.max_workitem_id(dim);
    if max == 0 {
        return b.int(Type::I32, 0);
    }
    let packed = builtin(b, Builtin::PackedWorkitemIds, Type::I32, &[]);
    let mut id = b.binary_imm(G::LShr, packed, WORKITEM_ID_BITS * dim as i64);
    let is_only_id = dim == 0 && cx.kernel.inputs.last_workitem_dim == 0 && !cx.kernel.is_callee;
    let fills_register = is_only_id && cx.gpu.features().clean_workitem_ids;
    if !fills_register {
        id = b.binary_imm(G::And, id, (1 << WORKITEM_ID_BITS) - 1);
    }
    let bits = i64::from(max.ilog2() + 1);
    b.value(G::AssertZExt, Type::I32, &[id.into(), bits.into()])
}

/// Gives each generic pointer among a kernel's parameters the address space that it must point into.
fn narrow_pointer_parameters(func: &mut Function, cx: &Context) {
    let signature = cx.info.signature(func);
    if signature.params.iter().all(|param| param.ty != LAYOUT.pointer(space::FLAT)) {
        return;
    }
    let b = &mut at_entry(func, cx);
    for (old, param) in b.take_params().into_iter().zip(&signature.params) {
        if param.ty == LAYOUT.pointer(space::FLAT) {
            let space = if param.flags.contains(ParamFlags::BY_REF) { space::CONSTANT } else { space::GLOBAL };
            let new = b.add_param(LAYOUT.pointer(space));
            b.define(G::AddrSpaceCast, old, &[new.into()]);
        } else {
            let new = b.add_param(param.ty);
            b.define(G::Copy, old, &[new.into()]);
        }
    }
}
