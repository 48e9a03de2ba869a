//! The handles of HLSL's buffers, and the variables that hold them or stand for members of constant buffers.
//!
//! A handle becomes a pointer to the start of its buffer. Unoptimised code keeps handles in static variables, so an
//! entry point gets those on its stack, where the optimiser makes values of them.

use comber_codegen::opt::split_composites;
use comber_mir::{Builder, Constant, FrameObject, Function, G, Inst, Loc, Operand, Type, TypeTable, VReg};
use rustc_hash::FxHashMap;

use crate::builtins::constant_buffers::{ConstantBuffer, Request, stored_global};
use crate::context::Context;
use crate::info::instructions::{BuildSpirv, Pseudo};
use crate::info::space;
use crate::info::types::{Opaque, holds_handle, is_handle, opaque};

/// Emits a [`Pseudo::BufferHandle`] of type `ty`, whose last operands are `rest`. `None` if `ty` is no handle.
pub(super) fn new_handle(
    b: &mut Builder,
    table: &TypeTable,
    ty: Type,
    request: Request<VReg>,
    rest: &[VReg],
) -> Option<VReg> {
    let (space, is_writable, size) = match opaque(table, ty)? {
        Opaque::Buffer { contents, space, is_writable } => (space, is_writable, table.size_of(contents) as i64),
        Opaque::TypedBuffer { texels, is_writable } => (space::IMAGE, is_writable, texels.number().into()),
        _ => return None,
    };
    let literals = [request.is_implicit.into(), space.into(), is_writable.into(), size];
    let mut operands = literals.map(Operand::Imm).to_vec();
    operands.extend([request.set, request.binding].map(Operand::from));
    operands.extend(rest.iter().map(|&value| Operand::from(value)));
    Some(b.spirv_value(Pseudo::BufferHandle, ty, &operands))
}

/// The address of the start of a constant buffer, as a `pointer`.
fn constant_buffer_address(b: &mut Builder, table: &TypeTable, buffer: ConstantBuffer, pointer: Type) -> Option<VReg> {
    let Request { set, binding, is_implicit } = buffer.request;
    let request = Request { set: b.word(set), binding: b.word(binding), is_implicit };
    let count = b.word(1);
    let index = b.word(0);
    let handle = new_handle(b, table, buffer.handle, request, &[count, index])?;
    Some(b.spirv_value(Pseudo::BufferAddress, pointer, &[handle.into()]))
}

/// Gives addresses to the variables that stand for members of constant buffers, and to those that hold handles.
pub(super) fn place_variables(func: &mut Function, cx: &Context) {
    let table = &cx.info.types;
    let buffers = &cx.builtins.constant_buffers;
    let original_insts: Vec<Inst> = func.all_insts().collect();
    let original_regs: Vec<VReg> = func.vregs().collect();
    let mut addresses = func.vreg_table(None);
    let mut stack_objects = FxHashMap::default();
    let start = func.start(func.entry());
    let b = &mut Builder::new(func, start, Loc::NONE);
    for reg in original_regs {
        let Some(Constant::Global { id, mut offset }) = b.constant_of(reg) else { continue };
        let pointer = b.ty(reg);
        let base = if let Some(member) = buffers.members.get(&id) {
            let Some(base) = constant_buffer_address(b, table, member.buffer, pointer) else { continue };
            offset = offset.wrapping_add(member.offset as i64);
            base
        } else if let Some(variable) = cx.info[id].variable()
            && holds_handle(table, variable.ty)
            && !cx.is_library
        {
            let size = u32::try_from(table.size_of(variable.ty)).unwrap_or(u32::MAX);
            let object = FrameObject { ty: variable.ty, size, align: variable.align };
            let object = *stack_objects.entry(id).or_insert_with(|| b.add_frame_object(object));
            b.value(G::FrameIndex, pointer, &[object.into()])
        } else {
            continue;
        };
        let offset = b.int(cx.target.size_type(), offset);
        addresses[reg] = Some(b.binary(G::PtrAdd, base, offset));
    }

    for inst in original_insts {
        // Each use of a member has made its own handle, so nothing reads the holder of a constant buffer.
        let fills_holder = stored_global(func, &func[inst]).is_some_and(|id| buffers.holders.contains(&id));
        if fills_holder {
            func.erase(inst);
        } else {
            func[inst].map_uses(|reg| addresses[reg].unwrap_or(reg));
        }
    }
}

/// Gives every handle the type of a pointer. It must wait until each intrinsic has seen the types of its handles.
pub(super) fn make_handles_pointers(func: &mut Function, cx: &Context) {
    split_composites(func, &cx.info);
    let table = &cx.info.types;
    let pointer = cx.info.layout.pointer(space::STORAGE);
    let handles: Vec<VReg> = func.vregs().filter(|&reg| is_handle(table, func.ty(reg))).collect();
    for handle in handles {
        func.set_ty(handle, pointer);
    }
    for object in &mut func.frame {
        if holds_handle(table, object.ty) {
            object.ty = pointer;
        }
    }
}
