//! `amdgpu-lower-kernel-arguments`: lays out a kernel's argument segment, and loads each argument from it at the start.
//! Another function gets its parameters as its convention says.
//!
//! Needs generic SSA form and keeps it. Afterwards the function has no parameters.

use comber_mir::{
    Builder, CallingConv, Error, Function, G, Inst, MemFlags, MemOperand, ParamFlags, Result, Scratch, Signature, Type,
    VReg,
};

use super::{at_entry, calls, may_call, pointer_into_object, replace_by_copy};
use crate::abi::hidden;
use crate::context::Context;
use crate::info::gpu::space;
use crate::info::kernel::Argument;
use crate::info::registers::WORD_BYTES;
use crate::intrinsics::{Builtin, LAYOUT, builtin};

/// Without an operating system, the grid's sizes come before the arguments.
const BARE_ARGUMENT_OFFSET: u32 = 36;
/// The least alignment of the argument segment.
const SEGMENT_ALIGN: u32 = 16;
const HIDDEN_ALIGN: u32 = 8;
const MAX_SEGMENT_BYTES: u64 = 1 << 20;

pub(crate) fn lower_arguments(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    if cx.kernel.is_callee {
        return calls::lower_parameters(func, cx);
    }
    if cx.info.signature(func).conv != CallingConv::Kernel {
        return Ok(());
    }
    let b = &mut at_entry(func, cx);
    let segment = builtin(b, Builtin::KernargPtr, LAYOUT.pointer(space::CONSTANT), &[]);
    load_explicit_arguments(b, cx, segment)?;
    if may_call(b, |called| called == Builtin::ImplicitargPtr) {
        locate_hidden_arguments(b, cx, segment, scratch);
    }
    Ok(())
}

fn address_in(b: &mut Builder, segment: VReg, offset: u32) -> VReg {
    let offset = b.int(Type::I64, offset.into());
    pointer_into_object(b, segment, offset)
}

fn load_explicit_arguments(b: &mut Builder, cx: &mut Context, segment: VReg) -> Result<()> {
    let signature = cx.info.signature(b);
    let types = &cx.info.types;
    let has_operating_system = cx.is_hsa() || cx.info.triple.contains("amdpal");
    let base = if has_operating_system { 0 } else { BARE_ARGUMENT_OFFSET };
    cx.kernel.arguments.reserve(signature.params.len());
    let mut end = 0u64;
    for (value, param) in b.take_params().into_iter().zip(&signature.params) {
        if param.flags.contains(ParamFlags::BY_VAL) {
            return Err(Error::unsupported(b.loc, "a `byval` argument of a kernel"));
        }
        // The segment holds what a `byref` parameter points to.
        let pointee = if param.flags.contains(ParamFlags::BY_REF) { param.pointee } else { None };
        let ty = pointee.unwrap_or(param.ty);
        let align = match param.align {
            Some(align) if pointee.is_some() => align,
            _ => types.align_of(ty),
        };
        let start = end.next_multiple_of(align.into());
        end = start.saturating_add(types.size_of(ty));
        if end > MAX_SEGMENT_BYTES {
            let message = format!("the arguments take {end} bytes or more, past the limit of {MAX_SEGMENT_BYTES}");
            return Err(Error::over_limit(b.loc, message));
        }
        let offset = base + start as u32;
        cx.kernel.arguments.push(Argument { offset, size: types.size_of(ty) as u32 });
        cx.kernel.kernarg_align = cx.kernel.kernarg_align.max(align);

        let pointer = address_in(b, segment, offset);
        if pointee.is_some() {
            let opcode = if b.ty(value) == b.ty(segment) { G::Copy } else { G::AddrSpaceCast };
            b.define(opcode, value, &[pointer.into()]);
        } else {
            let flags = MemFlags::LOAD | MemFlags::INVARIANT | MemFlags::DEREFERENCEABLE;
            let whole = MemOperand::new(flags, space::CONSTANT, 0, SEGMENT_ALIGN);
            let load = b.define(G::Load, value, &[pointer.into()]);
            b.set_mem(load, &[whole.part(offset, types.store_size(ty) as u32)]);
        }
    }
    cx.kernel.kernarg_size = (base + end as u32).next_multiple_of(WORD_BYTES);
    Ok(())
}

/// Puts the hidden arguments after the explicit ones, if the kernel takes their address.
fn locate_hidden_arguments(b: &mut Builder, cx: &mut Context, segment: VReg, scratch: &Scratch) {
    let is_reader = |&inst: &Inst| Builtin::of(&b[inst]) == Some(Builtin::ImplicitargPtr);
    let readers = scratch.collect(b.all_insts().filter(is_reader));
    if readers.is_empty() {
        return;
    }
    let kernel = &mut cx.kernel;
    // Lowered calls pass the address on, so the graph, which saw the code before, speaks for a kernel that has any.
    let read =
        if kernel.stack.makes_calls { cx.graph.node(b.symbol).needs.hidden_arguments } else { hidden::read_by(b) };
    let start = kernel.kernarg_size.next_multiple_of(HIDDEN_ALIGN);
    kernel.hidden_arguments = Some(start);
    kernel.unread_hidden_arguments = hidden::ALL & !read;
    kernel.kernarg_size = start + hidden_bytes(cx.info.signature(b));
    kernel.kernarg_align = kernel.kernarg_align.max(HIDDEN_ALIGN);
    for reader in readers {
        let pointer = address_in(b, segment, start);
        replace_by_copy(b, reader, pointer);
    }
}

/// A kernel may ask for more than the runtime's own. Fewer would only cut off some that it may read.
fn hidden_bytes(signature: &Signature) -> u32 {
    let asked = signature.attributes.get("amdgpu-implicitarg-num-bytes").and_then(|bytes| bytes.parse::<u32>().ok());
    asked.unwrap_or(0).clamp(hidden::BYTES, MAX_SEGMENT_BYTES as u32).next_multiple_of(WORD_BYTES)
}
