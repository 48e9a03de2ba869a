//! HLSL's buffers: their handles and bindings, and the members of constant buffers.

use std::collections::{BTreeMap, BTreeSet};

use comber_mir::{
    Builder, Composite, Constant, Function, G, GlobalId, InstData, Loc, Metadata, ModuleInfo, Operand, Type, VReg,
};
use rustc_hash::FxHashMap;

use super::{Builtin, Lowering, Resource, intrinsics};
use crate::context::Context;
use crate::instructions::{BuildSpirv, Pseudo};
use crate::triple::Target;
use crate::types::{Opaque, opaque, space};

/// A descriptor set and a binding in it.
type Binding = (u32, u32);

#[derive(Clone, Copy)]
struct ConstantBuffer {
    handle: Type,
    binding: Binding,
}

#[derive(Default)]
pub(super) struct Resources {
    /// By the set, and the number that orders a resource among those without a binding.
    implicit: BTreeMap<(u32, u32), u32>,
    /// By the variable that holds the handle.
    constant_buffers: FxHashMap<GlobalId, ConstantBuffer>,
    /// The variables that stand for the members of constant buffers, with their offsets.
    members: FxHashMap<GlobalId, (ConstantBuffer, u64)>,
}

pub(super) fn is_handle(cx: &Context, ty: Type) -> bool {
    cx.target.is_shader && matches!(opaque(&cx.info.types, ty), Some(Opaque::Buffer { .. }))
}

/// Whether an instruction makes a handle with a binding or without one, and its first two arguments.
fn request(target: Target, func: &Function, data: &InstData) -> Option<(Resource, u32, u32)> {
    let Builtin::Resource(kind @ (Resource::Handle | Resource::ImplicitHandle)) =
        intrinsics::builtin(data.intrinsic()?, target)?
    else {
        return None;
    };
    let mut numbers = data.uses().map(|arg| func.bits_of(arg));
    Some((kind, numbers.next()?? as u32, numbers.next()?? as u32))
}

fn stored_global(func: &Function, data: &InstData) -> Option<GlobalId> {
    let address = (data.opcode == G::Store).then(|| data.arg(1))?;
    if let Constant::Global { id, offset: 0 } = func.constant_of(address)? { Some(id) } else { None }
}

impl Resources {
    pub fn new(target: Target, info: &ModuleInfo, functions: &[Function]) -> Self {
        let mut resources = Resources::default();
        let all = || functions.iter().flat_map(|func| func.all_insts().map(move |inst| (func, &func[inst])));
        let mut taken = BTreeSet::<Binding>::new();
        for (kind, first, second) in all().filter_map(|(func, data)| request(target, func, data)) {
            match kind {
                Resource::Handle => _ = taken.insert((first, second)),
                _ => _ = resources.implicit.insert((second, first), 0),
            }
        }
        let mut next: Binding = (0, 0);
        for (&(set, _), binding) in &mut resources.implicit {
            next = next.max((set, 0));
            while taken.contains(&next) {
                next.1 += 1;
            }
            (*binding, next.1) = (next.1, next.1 + 1);
        }

        let Some(lists) = info.named_metadata("hlsl.cbs") else { return resources };
        let holding = |(func, data): (&Function, &InstData)| {
            let (holder, handle) = (stored_global(func, data)?, data.arg(0));
            let binding = resources.binding(request(target, func, &func[func.def_inst(handle)?])?)?;
            Some((holder, ConstantBuffer { handle: func.ty(handle), binding }))
        };
        let holders: FxHashMap<GlobalId, ConstantBuffer> = all().filter_map(holding).collect();
        for list in lists {
            let [Metadata::Global(holder), members @ ..] = list.items() else { continue };
            holders.get(holder).inspect(|&&buffer| resources.add_constant_buffer(info, *holder, buffer, members));
        }
        resources
    }

    fn add_constant_buffer(
        &mut self,
        info: &ModuleInfo,
        holder: GlobalId,
        buffer: ConstantBuffer,
        members: &[Metadata],
    ) {
        let Some(Opaque::Buffer { contents, .. }) = opaque(&info.types, buffer.handle) else { return };
        let fields = (0..).map_while(|index| info.types.member(contents, index));
        let fields = fields.filter(|&(ty, _)| opaque(&info.types, ty) != Some(Opaque::Unsupported("spirv.Padding")));
        for (member, (_, offset)) in members.iter().zip(fields) {
            if let Metadata::Global(member) = member {
                self.members.insert(*member, (buffer, offset));
            }
        }
        self.constant_buffers.insert(holder, buffer);
    }

    fn binding(&self, (kind, first, second): (Resource, u32, u32)) -> Option<Binding> {
        if kind == Resource::Handle {
            Some((first, second))
        } else {
            Some((second, *self.implicit.get(&(second, first))?))
        }
    }
}

fn handle(b: &mut Builder, ty: Type, (set, binding): Binding, count: i64, index: VReg) -> VReg {
    let [set, binding, count] = [set.into(), binding.into(), count].map(Operand::Imm);
    b.spirv_value(Pseudo::BufferHandle, ty, &[set, binding, count, index.into()])
}

/// Turns the variables that stand for members of constant buffers into addresses in those buffers.
pub(super) fn lower_constant_buffers(func: &mut Function, cx: &Context) {
    let Resources { constant_buffers, members, .. } = &cx.builtins.resources;
    if constant_buffers.is_empty() {
        return;
    }
    let (insts, mut addresses) = (func.all_insts().collect::<Vec<_>>(), func.vreg_table(None));
    for reg in func.vregs().collect::<Vec<_>>() {
        let Some(Constant::Global { id, offset }) = func.constant_of(reg) else { continue };
        let Some(&(buffer, start)) = members.get(&id) else { continue };
        let (at, pointer) = (func.start(func.entry()), func.ty(reg));
        let mut b = Builder::new(func, at, Loc::NONE);
        let (zero, offset) = (b.word(0), b.int(cx.target.size_type(), offset.wrapping_add(start as i64)));
        let handle = handle(&mut b, buffer.handle, buffer.binding, 1, zero);
        let base = b.spirv_value(Pseudo::BufferAddress, pointer, &[handle.into()]);
        addresses[reg] = Some(b.binary(G::PtrAdd, base, offset));
    }
    for inst in insts {
        match stored_global(func, &func[inst]).is_some_and(|holder| constant_buffers.contains_key(&holder)) {
            true => func.erase(inst),
            false => func[inst].map_uses(|reg| addresses[reg].unwrap_or(reg)),
        }
    }
}

impl Lowering<'_, '_, '_> {
    pub(super) fn resource(&mut self, resource: Resource, args: &[VReg]) -> Option<VReg> {
        let (ty, table, b) = (self.ty, &self.cx.info.types, &mut self.b);
        match (resource, args) {
            (Resource::Handle | Resource::ImplicitHandle, &[first, second, count, index, ..]) => {
                let request = (resource, b.bits_of(first)? as u32, b.bits_of(second)? as u32);
                let (binding, count) = (self.cx.builtins.resources.binding(request)?, b.int_of(count)?.max(0));
                (is_handle(self.cx, ty) && b.ty(index) == Type::I32).then(|| handle(b, ty, binding, count, index))
            }
            (Resource::Element, &[handle, index]) if ty.is_pointer() => {
                let Opaque::Buffer { contents, space, .. } = opaque(table, b.ty(handle))? else { return None };
                let size = self.cx.target.size_type();
                let offset = match table.composite(contents)? {
                    Composite::Array { element, .. } if space == space::STORAGE => {
                        let index = b.resize(G::ZExt, size, index);
                        b.binary_imm(G::Mul, index, table.size_of(*element) as i64)
                    }
                    _ => {
                        let (_, offset) = table.member(contents, b.bits_of(index)? as u64)?;
                        b.int(size, offset as i64)
                    }
                };
                let base = b.spirv_value(Pseudo::BufferAddress, ty, &[handle.into()]);
                Some(b.binary(G::PtrAdd, base, offset))
            }
            (Resource::NonUniformIndex, &[index]) if b.ty(index) == ty => {
                Some(b.spirv_value(Pseudo::NonUniformIndex, ty, &[index.into()]))
            }
            _ => None,
        }
    }
}
