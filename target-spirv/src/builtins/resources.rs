//! HLSL's buffers: their handles, counters, and the members of constant buffers.
//!
//! A handle becomes a pointer to the start of its buffer. Unoptimised code keeps handles in static variables, so an
//! entry point gets those on its stack, where the optimiser makes values of them.

use comber_codegen::opt::split_composites;
use comber_mir::{
    AtomicOp, Builder, Composite, Constant, FrameObject, Function, G, GlobalId, InstData, Loc, MemFlags, MemOperand,
    Metadata, ModuleInfo, Operand, Ordering, Scope, Type, TypeTable, VReg,
};
use rustc_hash::FxHashMap;

use super::packing::{Packing, is_padding};
use super::{Builtin, Lowering, Resource, intrinsics};
use crate::context::Context;
use crate::instructions::{BuildSpirv, Pseudo};
use crate::texels::Texels;
use crate::triple::Target;
use crate::types::{Opaque, holds_handle, opaque, space};

/// Whether the compiler is to choose a binding, and the first two arguments of the intrinsic that asks for it.
#[derive(Clone, Copy)]
struct Request<T> {
    is_implicit: bool,
    numbers: [T; 2],
}

#[derive(Clone, Copy)]
struct ConstantBuffer {
    handle: Type,
    request: Request<u32>,
}

#[derive(Default)]
pub(super) struct ConstantBuffers {
    /// By the variable that holds the handle.
    holders: FxHashMap<GlobalId, ConstantBuffer>,
    /// The variables that stand for their members, with their offsets.
    members: FxHashMap<GlobalId, (ConstantBuffer, u64)>,
    packing: Packing,
}

pub(super) fn is_handle(cx: &Context, ty: Type) -> bool {
    cx.target.is_shader
        && matches!(opaque(&cx.info.types, ty), Some(Opaque::Buffer { .. } | Opaque::TypedBuffer { .. }))
}

fn stored_global(func: &Function, data: &InstData) -> Option<GlobalId> {
    let address = (data.opcode == G::Store).then(|| data.arg(1))?;
    if let Constant::Global { id, offset: 0 } = func.constant_of(address)? { Some(id) } else { None }
}

/// The variable that an instruction stores a new handle in.
fn stored_handle(target: Target, func: &Function, data: &InstData) -> Option<(GlobalId, ConstantBuffer)> {
    let (holder, call) = (stored_global(func, data)?, &func[func.def_inst(data.arg(0))?]);
    let Builtin::Resource(Resource::Handle { is_implicit }) = intrinsics::builtin(call.intrinsic()?, target)? else {
        return None;
    };
    let mut numbers = call.uses().map(|arg| func.bits_of(arg));
    let request = Request { is_implicit, numbers: [numbers.next()?? as u32, numbers.next()?? as u32] };
    Some((holder, ConstantBuffer { handle: func.ty(data.arg(0)), request }))
}

impl ConstantBuffers {
    pub fn new(target: Target, info: &ModuleInfo, functions: &[Function]) -> Self {
        let mut buffers = ConstantBuffers::default();
        if target.is_shader {
            buffers.packing = Packing::new(&info.types);
        }
        let Some(lists) = info.named_metadata("hlsl.cbs") else { return buffers };
        let all = functions.iter().flat_map(|func| func.all_insts().map(move |inst| (func, &func[inst])));
        let stored: FxHashMap<_, _> = all.filter_map(|(func, data)| stored_handle(target, func, data)).collect();
        for list in lists {
            let [Metadata::Global(holder), members @ ..] = list.items() else { continue };
            stored.get(holder).inspect(|&&buffer| buffers.add(&info.types, *holder, buffer, members));
        }
        buffers
    }

    fn add(&mut self, table: &TypeTable, holder: GlobalId, buffer: ConstantBuffer, members: &[Metadata]) {
        let Some(Opaque::Buffer { contents, .. }) = opaque(table, buffer.handle) else { return };
        let fields = self.packing.fields(table, contents).into_iter();
        let fields = fields.filter(|&(ty, _)| !is_padding(table, ty));
        for (member, (_, offset)) in members.iter().zip(fields) {
            if let Metadata::Global(member) = member {
                self.members.insert(*member, (buffer, offset));
            }
        }
        self.holders.insert(holder, buffer);
    }
}

/// The operands are those that [`Pseudo::BufferHandle`] lists.
fn handle(b: &mut Builder, table: &TypeTable, ty: Type, request: Request<VReg>, rest: &[VReg]) -> Option<VReg> {
    let (space, is_writable, size) = match opaque(table, ty)? {
        Opaque::Buffer { contents, space, is_writable } => (space, is_writable, table.size_of(contents) as i64),
        Opaque::TypedBuffer { texels, is_writable } => (space::IMAGE, is_writable, texels.number().into()),
        _ => return None,
    };
    let [first, second] = request.numbers;
    let literals = [request.is_implicit.into(), space.into(), is_writable.into(), size].map(Operand::Imm);
    let place = if request.is_implicit { [second, first] } else { [first, second] };
    let operands: Vec<Operand> = literals.into_iter().chain(place.iter().chain(rest).map(|&arg| arg.into())).collect();
    Some(b.spirv_value(Pseudo::BufferHandle, ty, &operands))
}

/// Gives addresses to the variables that stand for members of constant buffers, and to those that hold handles.
pub(super) fn place_variables(func: &mut Function, cx: &Context) {
    let ConstantBuffers { holders, members, .. } = &cx.builtins.constant_buffers;
    let (insts, mut addresses) = (func.all_insts().collect::<Vec<_>>(), func.vreg_table(None));
    let (start, mut objects) = (func.start(func.entry()), FxHashMap::default());
    for reg in func.vregs().collect::<Vec<_>>() {
        let Some(Constant::Global { id, offset }) = func.constant_of(reg) else { continue };
        let (pointer, mut b) = (func.ty(reg), Builder::new(func, start, Loc::NONE));
        let holder =
            cx.info[id].variable().filter(|variable| holds_handle(&cx.info.types, variable.ty) && !cx.is_library);
        let (base, first) = if let Some(&(ConstantBuffer { handle: ty, request }, first)) = members.get(&id) {
            let request =
                Request { is_implicit: request.is_implicit, numbers: request.numbers.map(|number| b.word(number)) };
            let only = [b.word(1), b.word(0)];
            let Some(handle) = handle(&mut b, &cx.info.types, ty, request, &only) else { continue };
            (b.spirv_value(Pseudo::BufferAddress, pointer, &[handle.into()]), first)
        } else if let Some(variable) = holder {
            let size = cx.info.types.size_of(variable.ty).min(u32::MAX.into()) as u32;
            let object = FrameObject { ty: variable.ty, size, align: variable.align };
            let object = *objects.entry(id).or_insert_with(|| b.add_frame_object(object));
            (b.value(G::FrameIndex, pointer, &[object.into()]), 0)
        } else {
            continue;
        };
        let offset = b.int(cx.target.size_type(), offset.wrapping_add(first as i64));
        addresses[reg] = Some(b.binary(G::PtrAdd, base, offset));
    }
    for inst in insts {
        match stored_global(func, &func[inst]).is_some_and(|holder| holders.contains_key(&holder)) {
            true => func.erase(inst),
            false => func[inst].map_uses(|reg| addresses[reg].unwrap_or(reg)),
        }
    }
}

/// Once every intrinsic has seen the types of its handles.
pub(super) fn make_handles_pointers(func: &mut Function, cx: &Context) {
    split_composites(func, &cx.info);
    let pointer = cx.info.layout.pointer(space::STORAGE);
    for reg in func.vregs().filter(|&reg| is_handle(cx, func.ty(reg))).collect::<Vec<_>>() {
        func.set_ty(reg, pointer);
    }
    func.frame
        .iter_mut()
        .filter(|object| holds_handle(&cx.info.types, object.ty))
        .for_each(|object| object.ty = pointer);
}

impl Lowering<'_, '_, '_> {
    fn texels(&self, handle: VReg) -> Option<Texels> {
        let Opaque::TypedBuffer { texels, .. } = opaque(&self.cx.info.types, self.b.ty(handle))? else { return None };
        Some(texels)
    }

    fn texel_address(&mut self, pointer: Type, handle: VReg, index: VReg) -> Option<VReg> {
        let stride = self.texels(handle).filter(|_| self.b.ty(index) == Type::I32)?.stride();
        let index = self.b.resize(G::ZExt, self.cx.target.size_type(), index);
        let offset = self.b.binary_imm(G::Mul, index, stride.into());
        let base = self.b.spirv_value(Pseudo::BufferAddress, pointer, &[handle.into()]);
        Some(self.b.binary(G::PtrAdd, base, offset))
    }

    /// The address of a texel, and an access to a `ty` there.
    pub(super) fn texel(&mut self, flags: MemFlags, handle: VReg, index: VReg, ty: Type) -> Option<(VReg, MemOperand)> {
        let texels = self.texels(handle).filter(|texels| !ty.is_composite() && texels.element == ty.element())?;
        let address = self.texel_address(self.cx.info.layout.pointer(space::STORAGE), handle, index)?;
        Some((address, MemOperand::new(flags, space::STORAGE, ty.bits() / 8, texels.stride())))
    }

    pub(super) fn resource(&mut self, resource: Resource, args: &[VReg]) -> Option<VReg> {
        let is_typed = args.first().is_some_and(|&first| self.texels(first).is_some());
        let (ty, table, size, b) = (self.ty, &self.cx.info.types, self.cx.target.size_type(), &mut self.b);
        let buffer = args.first().and_then(|&first| match opaque(table, b.ty(first))? {
            Opaque::Buffer { contents, space, .. } => Some((contents, space)),
            _ => None,
        });
        let stride = buffer.and_then(|(contents, space)| match table.composite(contents)? {
            Composite::Array { element, .. } if space == space::STORAGE => Some(table.size_of(*element) as i64),
            _ => None,
        });
        match (resource, args) {
            (Resource::Handle { is_implicit }, &[first, second, count, index, ..]) if b.ty(index) == Type::I32 => {
                handle(b, table, ty, Request { is_implicit, numbers: [first, second] }, &[count, index])
            }
            (Resource::Counter { is_implicit }, &[owner, number, set]) if buffer.is_some() => {
                let numbers = if is_implicit { [number, set] } else { [set, number] };
                handle(b, table, ty, Request { is_implicit, numbers }, &[owner])
            }
            (Resource::Element, &[handle, index]) if ty.is_pointer() && is_typed => {
                self.texel_address(ty, handle, index)
            }
            (Resource::Length, &[handle]) if is_typed => {
                Some(b.spirv_value(Pseudo::BufferLength, ty, &[handle.into(), Operand::Imm(32)]))
            }
            (Resource::Element, &[handle, index]) if ty.is_pointer() => {
                let offset = match stride {
                    Some(stride) => {
                        let index = b.resize(G::ZExt, size, index);
                        b.binary_imm(G::Mul, index, stride)
                    }
                    None => {
                        let fields = self.cx.builtins.constant_buffers.packing.fields(table, buffer?.0);
                        let &(_, offset) = fields.get(b.func.bits_of(index)? as usize)?;
                        b.func.int(size, offset as i64)
                    }
                };
                let base = b.spirv_value(Pseudo::BufferAddress, ty, &[handle.into()]);
                Some(b.binary(G::PtrAdd, base, offset))
            }
            (Resource::Length, &[handle]) => {
                let stride = stride.filter(|&stride| stride > 0)?;
                let unit = stride.trailing_zeros().min(2);
                let units = b.spirv_value(Pseudo::BufferLength, ty, &[handle.into(), Operand::Imm(8 << unit)]);
                Some(b.binary_imm(G::UDiv, units, stride >> unit))
            }
            (Resource::UpdateCounter, &[handle, step]) if buffer.is_some() && ty == Type::I32 => {
                let pointer = self.cx.info.layout.pointer(space::STORAGE);
                let (address, step) =
                    (b.spirv_value(Pseudo::BufferAddress, pointer, &[handle.into()]), b.resize(G::SExt, ty, step));
                let plain = MemOperand::new(MemFlags::LOAD | MemFlags::STORE, space::STORAGE, 4, 4);
                let mem = MemOperand { ordering: Ordering::Monotonic, scope: Scope::Device, ..plain };
                let old = b.access(G::AtomicRmw, ty, &[address.into(), step.into(), AtomicOp::Add.into()], mem);
                // A decrement gives the value after it, and an increment the one before.
                let fall = b.binary_imm(G::SMin, step, 0);
                Some(b.binary(G::Add, old, fall))
            }
            (Resource::NonUniformIndex, &[index]) if b.ty(index) == ty => {
                Some(b.spirv_value(Pseudo::NonUniformIndex, ty, &[index.into()]))
            }
            _ => None,
        }
    }
}
