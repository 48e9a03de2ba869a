//! A kernel's arguments and the values that hardware gives it, in terms of a few input registers.

use comber_mir::{
    Builder, CallingConv, Error, Function, G, Inst, InstFlags, MemFlags, MemOperand, Operand, ParamFlags, Result,
    Signature, Type, VReg,
};

use super::builtin;
use crate::abi::hidden;
use crate::context::Context;
use crate::info::gpu::space;
use crate::info::kernel::Argument;
use crate::intrinsics::{Builtin, Callee, LAYOUT};

/// Without an operating system, the grid's sizes come before the arguments.
const BARE_ARGUMENT_OFFSET: u32 = 36;
/// The least alignment of the argument segment.
const SEGMENT_ALIGN: u32 = 16;
const HIDDEN_ALIGN: u32 = 8;
const MAX_SEGMENT_BYTES: u64 = 1 << 20;
const WORKITEM_ID_BITS: i64 = 10;

fn builtins(func: &Function) -> Vec<(Inst, Builtin)> {
    let builtin = |inst: Inst| match Callee::of(&func[inst]) {
        Some(Callee::Builtin(builtin)) => Some((inst, builtin)),
        _ => None,
    };
    func.all_insts().filter_map(builtin).collect()
}

fn replace(b: &mut Builder, inst: Inst, value: VReg) {
    let result = b[inst].defs()[0];
    b.rewrite(inst, G::Copy, &[result, value.into()]);
}

/// Tells the optimiser what it cannot know: the ranges of work-item ids, the wave size, and that a generic pointer
/// from the host points to global memory.
pub(crate) fn lower_inputs(func: &mut Function, cx: &mut Context) -> Result<()> {
    let (is_callee, mut calls) = (cx.kernel.is_callee, builtins(func));
    super::idioms::expand(func, &mut calls);
    if !cx.gpu.trap_handler() {
        super::idioms::end_at_traps(func);
    }
    if cx.info.signature(func).conv != CallingConv::Kernel && !is_callee {
        return lower_shader_inputs(func, cx, calls);
    }
    let dimension = |builtin| {
        [Builtin::WorkitemIdX, Builtin::WorkitemIdY, Builtin::WorkitemIdZ].iter().position(|&id| id == builtin)
    };
    let dims = calls.iter().filter_map(|&(_, builtin)| dimension(builtin));
    let dims = dims.chain([cx.graph.node(func.symbol).needs.inputs.last_workitem_dim()]);
    let last = dims.filter(|&dim| cx.kernel.max_workitem_id(dim) > 0).max().unwrap_or(0);
    cx.kernel.inputs.last_workitem_dim = last as u32;
    for (inst, called) in calls {
        let b = &mut Builder::before(func, inst);
        let value = match dimension(called).map(|dim| (dim, cx.kernel.max_workitem_id(dim))) {
            Some((_, 0)) => b.int(Type::I32, 0),
            Some((dim, max)) => {
                // The fields of the dimensions that are not enabled are zero.
                let packed = builtin(b, Builtin::PackedWorkitemIds, Type::I32, &[]);
                let mut id = b.binary_imm(G::LShr, packed, WORKITEM_ID_BITS * dim as i64);
                if dim < last || dim > 0 || !cx.gpu.features().clean_workitem_ids || is_callee {
                    id = b.binary_imm(G::And, id, (1 << WORKITEM_ID_BITS) - 1);
                }
                b.value(G::AssertZExt, Type::I32, &[id.into(), i64::from(max.ilog2() + 1).into()])
            }
            None if called == Builtin::WavefrontSize => b.int(Type::I32, cx.gpu.wave_size().into()),
            None if called == Builtin::KernargPtr && is_callee => b.int(LAYOUT.pointer(space::CONSTANT), 0),
            None => continue,
        };
        replace(b, inst, value);
    }
    if is_callee {
        return Ok(());
    }

    let (start, loc) = (func.start(func.entry()), cx.info[func.symbol].loc);
    let b = &mut Builder::new(func, start, loc);
    for (old, param) in b.take_params().into_iter().zip(&cx.info.signature(b).params) {
        let is_flat = param.ty == LAYOUT.pointer(space::FLAT);
        let space = if param.flags.contains(ParamFlags::BY_REF) { space::CONSTANT } else { space::GLOBAL };
        let new = b.add_param(if is_flat { LAYOUT.pointer(space) } else { param.ty });
        b.define(if is_flat { G::AddrSpaceCast } else { G::Copy }, old, &[new.into()]);
    }
    Ok(())
}

/// A shader has only its arguments.
fn lower_shader_inputs(func: &mut Function, cx: &mut Context, calls: Vec<(Inst, Builtin)>) -> Result<()> {
    for (inst, called) in calls {
        let b = &mut Builder::before(func, inst);
        if called == Builtin::WavefrontSize {
            let size = b.int(Type::I32, cx.gpu.wave_size().into());
            replace(b, inst, size);
        } else if called <= Builtin::DispatchId {
            return Err(Error::unsupported(b.loc, format_args!("`llvm.amdgcn.{}` in a shader", called.name())));
        }
    }
    super::shader::lower_shader_arguments(func, cx)
}

/// Lays out the argument segment, and loads each argument from it at the start of the kernel.
pub(crate) fn lower_arguments(func: &mut Function, cx: &mut Context) -> Result<()> {
    if cx.kernel.is_callee {
        return super::calls::lower_parameters(func, cx);
    } else if cx.info.signature(func).conv != CallingConv::Kernel {
        return Ok(());
    }
    let (signature, loc, types) = (cx.info.signature(func), cx.info[func.symbol].loc, &cx.info.types);
    let (start, segment_type) = (func.start(func.entry()), LAYOUT.pointer(space::CONSTANT));
    let b = &mut Builder::new(func, start, loc);
    let segment = builtin(b, Builtin::KernargPtr, segment_type, &[]);
    let address = |b: &mut Builder, offset: u32| {
        let offset = b.int(Type::I64, offset.into());
        Builder { flags: InstFlags::NUW | InstFlags::INBOUNDS, ..b.without_flags() }.binary(G::PtrAdd, segment, offset)
    };

    let base = if cx.is_hsa() || cx.info.triple.contains("amdpal") { 0 } else { BARE_ARGUMENT_OFFSET };
    let (kernel, mut end) = (&mut cx.kernel, 0u64);
    for (value, param) in b.take_params().into_iter().zip(&signature.params) {
        if param.flags.contains(ParamFlags::BY_VAL) {
            return Err(Error::unsupported(loc, "a `byval` argument of a kernel"));
        }
        let by_ref = param.pointee.filter(|_| param.flags.contains(ParamFlags::BY_REF));
        let ty = by_ref.unwrap_or(param.ty);
        let align = by_ref.and(param.align).unwrap_or(types.align_of(ty));
        let offset = end.next_multiple_of(align.into());
        end = offset.saturating_add(types.size_of(ty));
        if end > MAX_SEGMENT_BYTES {
            return Err(Error::new(
                loc,
                format!("the arguments take {end} bytes or more, past the limit of {MAX_SEGMENT_BYTES}"),
            ));
        }
        let offset = base + offset as u32;
        kernel.arguments.push(Argument { offset, size: types.size_of(ty) as u32 });
        kernel.kernarg_align = kernel.kernarg_align.max(align);

        let pointer = address(b, offset);
        if by_ref.is_some() {
            b.define(if b.ty(value) == segment_type { G::Copy } else { G::AddrSpaceCast }, value, &[pointer.into()]);
            continue;
        }
        let flags = MemFlags::LOAD | MemFlags::INVARIANT | MemFlags::DEREFERENCEABLE;
        let load = b.define(G::Load, value, &[Operand::from(pointer)]);
        let whole = MemOperand::new(flags, space::CONSTANT, 0, SEGMENT_ALIGN);
        b.set_mem(load, &[whole.part(offset, types.store_size(ty) as u32)]);
    }

    kernel.kernarg_size = (base + end as u32).next_multiple_of(4);
    let mut readers = builtins(b);
    readers.retain(|&(_, called)| called == Builtin::ImplicitargPtr);
    if readers.is_empty() {
        return Ok(());
    }
    // Lowered calls pass the address on, so the graph, which saw the code before, speaks for a kernel that has any.
    let read =
        if kernel.stack.makes_calls { cx.graph.node(b.symbol).needs.hidden_arguments } else { hidden::read_by(b) };
    let start = kernel.kernarg_size.next_multiple_of(HIDDEN_ALIGN);
    kernel.hidden_arguments = Some(start);
    kernel.unread_hidden_arguments = hidden::ALL & !read;
    kernel.kernarg_size = start + hidden_bytes(signature);
    kernel.kernarg_align = kernel.kernarg_align.max(HIDDEN_ALIGN);
    for (inst, _) in readers {
        let pointer = address(b, start);
        replace(b, inst, pointer);
    }
    Ok(())
}

/// A kernel may ask for more than the runtime's own. Fewer would only cut off some that it may read.
fn hidden_bytes(signature: &Signature) -> u32 {
    let asked = signature.attributes.get("amdgpu-implicitarg-num-bytes").and_then(|bytes| bytes.parse::<u32>().ok());
    asked.unwrap_or(0).clamp(hidden::BYTES, MAX_SEGMENT_BYTES as u32).next_multiple_of(4)
}
