//! The opaque types: those that LLVM has for SPIR-V, and those that comber adds.

use comber_mir::{Composite, SmolStr, Type, TypeKind, TypeTable};
use smallvec::SmallVec;
use spirv::StorageClass;

use super::WORD_BITS;
use crate::info::space;
use crate::info::texels::{BufferImage, Texels};

const POINTER: &str = "comber.pointer";
const BLOCK: &str = "comber.block";
const IMAGE: &str = "comber.image";
const EVENT: &str = "spirv.Event";
const BUFFER: &str = "spirv.VulkanBuffer";
const TYPED_BUFFER: &str = "spirv.Image";
const SIGNED_TYPED_BUFFER: &str = "spirv.SignedImage";
/// The name of the type of a gap in a constant buffer.
pub(crate) const PADDING: &str = "spirv.Padding";

/// What an opaque type is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Opaque<'t> {
    /// A pointer that knows what it points to.
    Pointer { pointee: Type, space: u8 },
    /// A struct with an explicit layout, whose one member is an array. A length of zero is left to the buffer.
    Block { array: Type, space: u8 },
    /// OpenCL's `event_t`.
    Event,
    /// The handle of a Vulkan buffer.
    Buffer { contents: Type, space: u8, is_writable: bool },
    /// The handle of a typed buffer.
    TypedBuffer { texels: Texels, is_writable: bool },
    /// What the variable of a typed buffer holds.
    Image { texels: Texels, is_writable: bool },
    /// Any other type, with its name.
    Unsupported(&'t str),
}

/// What a type is, if it is opaque.
pub(crate) fn opaque(table: &TypeTable, ty: Type) -> Option<Opaque<'_>> {
    if let Some((pointee, space)) = typed_pointee(table, ty) {
        return Some(Opaque::Pointer { pointee, space });
    }
    let Composite::Opaque { name, types, integers } = table.composite(ty)? else { return None };
    Some(recognise(name, types, integers).unwrap_or(Opaque::Unsupported(name)))
}

fn recognise(name: &str, types: &[Type], integers: &[u32]) -> Option<Opaque<'static>> {
    match (name, types, integers) {
        (BLOCK, &[array], &[space]) => Some(Opaque::Block { array, space: space as u8 }),
        (EVENT, [], []) => Some(Opaque::Event),
        (IMAGE, [], &[number, writable @ (0 | 1)]) => {
            let texels = Texels::numbered(number).filter(|texels| texels.element.bits() == WORD_BITS)?;
            Some(Opaque::Image { texels, is_writable: writable != 0 })
        }
        (TYPED_BUFFER | SIGNED_TYPED_BUFFER, &[element], _) => {
            let BufferImage { format, is_writable } = Texels::buffer_image(integers)?;
            let texels = Texels::checked(Texels { element, is_signed: name == SIGNED_TYPED_BUFFER, format })?;
            Some(Opaque::TypedBuffer { texels, is_writable })
        }
        (BUFFER, &[contents], &[class, writable]) => match StorageClass::from_u32(class)? {
            StorageClass::StorageBuffer => {
                Some(Opaque::Buffer { contents, space: space::STORAGE, is_writable: writable != 0 })
            }
            StorageClass::Uniform => Some(Opaque::Buffer { contents, space: space::UNIFORM, is_writable: false }),
            _ => None,
        },
        _ => None,
    }
}

/// The pointee and the address space of a plain or a typed pointer.
#[inline]
pub(crate) fn pointee(table: &TypeTable, ty: Type) -> Option<(Type, u8)> {
    match ty.kind() {
        TypeKind::Pointer => Some((Type::I8, ty.space())),
        TypeKind::Composite => typed_pointee(table, ty),
        _ => None,
    }
}

/// The parts of an [`Opaque::Pointer`]. Most opaque types are one, so it is looked for first.
#[inline]
fn typed_pointee(table: &TypeTable, ty: Type) -> Option<(Type, u8)> {
    let Composite::Opaque { name, types, integers } = table.composite(ty)? else { return None };
    match (&types[..], &integers[..]) {
        (&[pointee], &[space]) if name.as_str() == POINTER => Some((pointee, space as u8)),
        _ => None,
    }
}

/// Whether a type is the handle of a buffer.
pub(crate) fn is_handle(table: &TypeTable, ty: Type) -> bool {
    matches!(opaque(table, ty), Some(Opaque::Buffer { .. } | Opaque::TypedBuffer { .. }))
}

/// Whether a type is the handle of a buffer, or a class or an array that starts with one.
pub(crate) fn holds_handle(table: &TypeTable, mut ty: Type) -> bool {
    while let Some((first, _)) = table.member(ty, 0) {
        ty = first;
    }
    is_handle(table, ty)
}

fn intern(table: &mut TypeTable, name: &'static str, types: &[Type], integers: &[u32]) -> Type {
    table.intern(Composite::Opaque {
        name: SmolStr::new_static(name),
        types: SmallVec::from_slice(types),
        integers: SmallVec::from_slice(integers),
    })
}

/// The type of an [`Opaque::Pointer`].
pub(super) fn typed_pointer(table: &mut TypeTable, pointee: Type, space: u8) -> Type {
    intern(table, POINTER, &[pointee], &[space.into()])
}

/// The type of an [`Opaque::Event`].
pub(crate) fn event(table: &mut TypeTable) -> Type {
    intern(table, EVENT, &[], &[])
}

/// The type of an [`Opaque::Block`].
pub(crate) fn block_of(table: &mut TypeTable, element: Type, len: u64, space: u8) -> Type {
    let array = table.intern(Composite::Array { element, len });
    intern(table, BLOCK, &[array], &[space.into()])
}

/// The type of an [`Opaque::Image`]. It leaves out the width that the shader sees elements in, since a module must not
/// declare an image type twice.
pub(crate) fn image_of(table: &mut TypeTable, texels: Texels, is_writable: bool) -> Type {
    let widened = Texels { element: texels.wide().element(), ..texels };
    intern(table, IMAGE, &[], &[widened.number(), is_writable.into()])
}
