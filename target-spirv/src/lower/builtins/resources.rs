//! The intrinsics for HLSL's buffers and their counters. An access becomes a plain one, at an offset from the buffer.

use comber_mir::{AtomicOp, Composite, G, MemFlags, MemOperand, Operand, Ordering, Scope, Type, VReg};

use super::handles::new_handle;
use super::{Lowered, Lowering};
use crate::builtins::Resource;
use crate::builtins::constant_buffers::Request;
use crate::info::instructions::{BuildSpirv, Pseudo};
use crate::info::space;
use crate::info::texels::Texels;
use crate::info::types::{Opaque, WORD_BITS, WORD_BYTES, opaque};

/// What the type of a handle says about the elements of its buffer.
#[derive(Clone, Copy)]
enum Contents {
    Texels(Texels),
    /// A storage buffer has an array, with this many bytes from one element to the next.
    Array {
        stride: i64,
    },
    /// Any other buffer has the fields of this type.
    Fields(Type),
}

impl Lowering<'_, '_, '_> {
    pub(super) fn resource(&mut self, resource: Resource, args: &[VReg]) -> Option<Lowered> {
        let ty = self.ty;
        let table = &self.cx.info.types;
        let value = match (resource, args) {
            (Resource::Handle { is_implicit }, &[first, second, count, index, ..]) if self.b.ty(index) == Type::I32 => {
                let request = Request::from_arguments([first, second], is_implicit);
                new_handle(&mut self.b, table, ty, request, &[count, index])?
            }
            (Resource::Counter { is_implicit }, &[owner, binding, set]) if self.is_plain_buffer(owner) => {
                new_handle(&mut self.b, table, ty, Request { set, binding, is_implicit }, &[owner])?
            }
            (Resource::Element, &[handle, index]) if ty.is_pointer() => self.element_address(ty, handle, index)?,
            (Resource::Load, &[handle, index]) => {
                let (address, mem) = self.texel_access(MemFlags::LOAD, handle, index, ty)?;
                self.b.load(ty, address, mem)
            }
            (Resource::Store, &[handle, index, value]) => {
                let (address, mem) = self.texel_access(MemFlags::STORE, handle, index, self.b.ty(value))?;
                self.b.store(value, address, mem);
                return Some(Lowered::Statement);
            }
            (Resource::Length, &[handle]) => self.length(handle)?,
            (Resource::UpdateCounter, &[handle, step]) if self.is_plain_buffer(handle) && ty == Type::I32 => {
                self.update_counter(handle, step)
            }
            (Resource::NonUniformIndex, &[index]) if self.b.ty(index) == ty => {
                self.b.spirv_value(Pseudo::NonUniformIndex, ty, &[index.into()])
            }
            _ => return None,
        };
        Some(Lowered::Value(value))
    }

    /// `None` if the value is no handle.
    fn contents(&self, handle: VReg) -> Option<Contents> {
        let table = &self.cx.info.types;
        match opaque(table, self.b.ty(handle))? {
            Opaque::TypedBuffer { texels, .. } => Some(Contents::Texels(texels)),
            Opaque::Buffer { contents, space, .. } => match table.composite(contents) {
                Some(&Composite::Array { element, .. }) if space == space::STORAGE => {
                    Some(Contents::Array { stride: table.size_of(element) as i64 })
                }
                _ => Some(Contents::Fields(contents)),
            },
            _ => None,
        }
    }

    /// Whether a value is the handle of a buffer that is not typed.
    fn is_plain_buffer(&self, handle: VReg) -> bool {
        matches!(self.contents(handle), Some(Contents::Array { .. } | Contents::Fields(_)))
    }

    /// The address of an element or a field, as a `pointer`.
    fn element_address(&mut self, pointer: Type, handle: VReg, index: VReg) -> Option<VReg> {
        let offset = match self.contents(handle)? {
            Contents::Texels(_) if self.b.ty(index) != Type::I32 => return None,
            Contents::Texels(texels) => self.scaled_index(index, texels.stride().into()),
            Contents::Array { stride } => self.scaled_index(index, stride),
            Contents::Fields(contents) => {
                let field = self.b.bits_of(index)? as usize;
                let offset = self.cx.builtins.constant_buffers.field_offset(&self.cx.info.types, contents, field)?;
                self.b.int(self.cx.target.size_type(), offset as i64)
            }
        };
        let base = self.b.spirv_value(Pseudo::BufferAddress, pointer, &[handle.into()]);
        Some(self.b.binary(G::PtrAdd, base, offset))
    }

    fn scaled_index(&mut self, index: VReg, stride: i64) -> VReg {
        let index = self.b.resize(G::ZExt, self.cx.target.size_type(), index);
        self.b.binary_imm(G::Mul, index, stride)
    }

    /// The address of a texel, and an access to a `ty` there.
    fn texel_access(&mut self, flags: MemFlags, handle: VReg, index: VReg, ty: Type) -> Option<(VReg, MemOperand)> {
        let Contents::Texels(texels) = self.contents(handle)? else { return None };
        if ty.is_composite() || ty.element() != texels.element {
            return None;
        }
        let pointer = self.cx.info.layout.pointer(space::STORAGE);
        let address = self.element_address(pointer, handle, index)?;
        Some((address, MemOperand::new(flags, space::STORAGE, ty.bits() / 8, texels.stride())))
    }

    /// The number of a buffer's elements. An array is measured in the widest integers, up to words, that tile it.
    fn length(&mut self, handle: VReg) -> Option<VReg> {
        match self.contents(handle)? {
            Contents::Texels(_) => Some(self.count_units(handle, WORD_BITS)),
            Contents::Array { stride } if stride > 0 => {
                let shift = stride.trailing_zeros().min(WORD_BYTES.ilog2());
                let units = self.count_units(handle, u8::BITS << shift);
                Some(self.b.binary_imm(G::UDiv, units, stride >> shift))
            }
            Contents::Array { .. } | Contents::Fields(_) => None,
        }
    }

    fn count_units(&mut self, handle: VReg, bits: u32) -> VReg {
        self.b.spirv_value(Pseudo::BufferLength, self.ty, &[handle.into(), Operand::Imm(bits.into())])
    }

    fn update_counter(&mut self, handle: VReg, step: VReg) -> VReg {
        let b = &mut self.b;
        let pointer = self.cx.info.layout.pointer(space::STORAGE);
        let address = b.spirv_value(Pseudo::BufferAddress, pointer, &[handle.into()]);
        let step = b.resize(G::SExt, Type::I32, step);
        let plain = MemOperand::new(MemFlags::LOAD | MemFlags::STORE, space::STORAGE, WORD_BYTES, WORD_BYTES);
        let mem = MemOperand { ordering: Ordering::Monotonic, scope: Scope::Device, ..plain };
        let old = b.access(G::AtomicRmw, Type::I32, &[address.into(), step.into(), AtomicOp::Add.into()], mem);
        // A decrement gives the value after it, and an increment the one before.
        let fall = b.binary_imm(G::SMin, step, 0);
        b.binary(G::Add, old, fall)
    }
}
