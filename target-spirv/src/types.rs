//! SPIR-V's types among MIR's, and the register class of each.
//!
//! A pointer with a pointee, and the block of a buffer, are opaque types of the module's table, so they print and read
//! back like any other. A plain pointer stands for a pointer to bytes.

use comber_mir::{Composite, Initializer, RegClass, Type, TypeKind, TypeTable, Variable, named_enum};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::StorageClass;

use crate::texels::Texels;
use crate::triple::Target;

/// LLVM's address spaces.
pub(crate) mod space {
    pub const FUNCTION: u8 = 0;
    pub const GLOBAL: u8 = 1;
    pub const CONSTANT: u8 = 2;
    pub const WORKGROUP: u8 = 3;
    pub const GENERIC: u8 = 4;
    pub const PRIVATE: u8 = 10;
    pub const STORAGE: u8 = 11;
    pub const UNIFORM: u8 = 12;
    pub const PUSH_CONSTANT: u8 = 13;
    /// The variables of typed buffers. LLVM has no number for it.
    pub const IMAGE: u8 = 31;
}

const POINTER: &str = "comber.pointer";
const BLOCK: &str = "comber.block";
const IMAGE: &str = "comber.image";
const EVENT: &str = "spirv.Event";

pub(crate) fn storage_class(target: Target, space: u8) -> Option<StorageClass> {
    Some(match (target.is_shader, space) {
        (_, space::FUNCTION) => StorageClass::Function,
        (_, space::WORKGROUP) => StorageClass::Workgroup,
        (false, space::GLOBAL) => StorageClass::CrossWorkgroup,
        (false, space::CONSTANT) => StorageClass::UniformConstant,
        (false, space::GENERIC) => StorageClass::Generic,
        (true, space::PRIVATE) => StorageClass::Private,
        (true, space::STORAGE) => StorageClass::StorageBuffer,
        (true, space::UNIFORM) => StorageClass::Uniform,
        (true, space::PUSH_CONSTANT) => StorageClass::PushConstant,
        (true, space::IMAGE) => StorageClass::UniformConstant,
        _ => return None,
    })
}

/// The address space in which a shader keeps a global variable, if it can have it.
pub(crate) fn shader_space(variable: &Variable) -> Option<u8> {
    let is_defined = variable.initializer != Initializer::External;
    match variable.space {
        space::WORKGROUP | space::PUSH_CONSTANT => Some(variable.space),
        space::FUNCTION | space::PRIVATE if is_defined => Some(space::PRIVATE),
        _ if is_defined && variable.is_constant => Some(space::PRIVATE),
        _ => None,
    }
}

/// What an opaque type is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Opaque<'t> {
    Pointer {
        pointee: Type,
        space: u8,
    },
    /// A struct with an explicit layout, whose one member is an array. A length of zero is left to the buffer.
    Block {
        array: Type,
        space: u8,
    },
    Event,
    /// The handle of a Vulkan buffer.
    Buffer {
        contents: Type,
        space: u8,
        is_writable: bool,
    },
    /// The handle of a typed buffer.
    TypedBuffer {
        texels: Texels,
        is_writable: bool,
    },
    /// What the variable of a typed buffer holds.
    Image {
        texels: Texels,
        is_writable: bool,
    },
    Unsupported(&'t str),
}

pub(crate) fn opaque(table: &TypeTable, ty: Type) -> Option<Opaque<'_>> {
    let Composite::Opaque { name, types, integers } = table.composite(ty)? else { return None };
    Some(match (name.as_str(), &types[..], &integers[..]) {
        (POINTER, &[pointee], &[space]) => Opaque::Pointer { pointee, space: space as u8 },
        (BLOCK, &[array], &[space]) => Opaque::Block { array, space: space as u8 },
        (IMAGE, [], &[number, writable @ (0 | 1)])
            if let Some(texels) = Texels::numbered(number)
                && texels.element.bits() == 32 =>
        {
            Opaque::Image { texels, is_writable: writable != 0 }
        }
        (kind @ ("spirv.Image" | "spirv.SignedImage"), &[element], _)
            if let Some((texels, is_writable)) = Texels::of_image(element, kind == "spirv.SignedImage", integers) =>
        {
            Opaque::TypedBuffer { texels, is_writable }
        }
        (EVENT, [], []) => Opaque::Event,
        ("spirv.VulkanBuffer", &[contents], &[class, writable]) => match StorageClass::from_u32(class) {
            Some(StorageClass::StorageBuffer) => {
                Opaque::Buffer { contents, space: space::STORAGE, is_writable: writable != 0 }
            }
            Some(StorageClass::Uniform) => Opaque::Buffer { contents, space: space::UNIFORM, is_writable: false },
            _ => Opaque::Unsupported(name),
        },
        _ => Opaque::Unsupported(name),
    })
}

/// The pointee and the address space of a plain or a typed pointer.
#[inline]
pub(crate) fn pointee(table: &TypeTable, ty: Type) -> Option<(Type, u8)> {
    match ty.kind() {
        TypeKind::Pointer => Some((Type::I8, ty.space())),
        TypeKind::Composite => match opaque(table, ty)? {
            Opaque::Pointer { pointee, space } => Some((pointee, space)),
            _ => None,
        },
        _ => None,
    }
}

/// Whether a type is the handle of a buffer, or a class or an array that starts with one.
pub(crate) fn holds_handle(table: &TypeTable, ty: Type) -> bool {
    let leading = std::iter::successors(Some(ty), |&ty| Some(table.member(ty, 0)?.0)).last();
    matches!(leading.and_then(|leaf| opaque(table, leaf)), Some(Opaque::Buffer { .. } | Opaque::TypedBuffer { .. }))
}

pub(crate) fn event(table: &mut TypeTable) -> Type {
    table.intern(Composite::Opaque { name: EVENT.into(), types: Vec::new(), integers: Vec::new() })
}

named_enum! {
    /// The register classes. None has a size: a width is a fact of the type.
    pub(crate) enum Class {
        Int = "iID", Float = "fID", Pointer = "pID", Bool = "bID",
        IntVector = "viID", FloatVector = "vfID", PointerVector = "vpID", BoolVector = "vbID",
        /// A struct or an array.
        Aggregate = "aID",
        Event = "eID",
    }
}

impl Class {
    /// The one place that decides the class of a register.
    #[inline]
    pub fn of(table: &TypeTable, ty: Type) -> Option<Class> {
        let (scalar, vector) = match ty.kind() {
            TypeKind::Int if ty.element_bits() == 1 => (Class::Bool, Class::BoolVector),
            TypeKind::Int => (Class::Int, Class::IntVector),
            TypeKind::Float => (Class::Float, Class::FloatVector),
            TypeKind::Pointer => (Class::Pointer, Class::PointerVector),
            TypeKind::Void | TypeKind::BFloat => return None,
            TypeKind::Composite => {
                return match opaque(table, ty) {
                    None => Some(Class::Aggregate),
                    Some(Opaque::Pointer { .. }) => Some(Class::Pointer),
                    Some(Opaque::Event) => Some(Class::Event),
                    Some(_) => None,
                };
            }
        };
        Some(if ty.is_vector() { vector } else { scalar })
    }
}

impl From<Class> for RegClass {
    fn from(class: Class) -> Self {
        RegClass(class as u16)
    }
}

/// What must happen to the values of a type, from the least urgent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Action {
    Keep,
    /// An `i128` becomes two `i64`s.
    Halve,
    /// An integer of an odd width lies in a wider one.
    Promote,
    /// A vector or a composite dissolves into its parts.
    Split,
    Refuse,
}

/// Says which types SPIR-V has, and makes the ones that LLVM has not.
pub(crate) struct Types {
    target: Target,
    /// The structs and arrays that cannot be values, and those whose layout in memory would not be LLVM's.
    split: FxHashSet<Type>,
    unstorable: FxHashSet<Type>,
    pointers: FxHashMap<(Type, u8), Type>,
}

impl Types {
    pub fn new(target: Target, table: &TypeTable) -> Self {
        let (split, unstorable, pointers) = Default::default();
        let mut types = Types { target, split, unstorable, pointers };
        for (ty, shape) in table.composites() {
            let (members, is_empty) = match shape {
                Composite::Struct { fields, .. } => (&fields[..], false),
                Composite::Array { element, len } => (std::slice::from_ref(element), *len == 0),
                Composite::Opaque { .. } => (&[][..], false),
            };
            if is_empty || members.iter().any(|&member| types.action(table, member) != Action::Keep) {
                types.split.insert(ty);
            }
            if is_empty || members.iter().any(|&member| !types.is_storable(table, member)) {
                types.unstorable.insert(ty);
            }
        }
        types
    }

    #[inline]
    pub fn action(&self, table: &TypeTable, ty: Type) -> Action {
        let element = match (ty.kind(), ty.element_bits()) {
            (TypeKind::Int, 1 | 8 | 16 | 32 | 64) | (TypeKind::Float | TypeKind::Pointer | TypeKind::Void, _) => {
                Action::Keep
            }
            (TypeKind::Int, 128) => Action::Halve,
            (TypeKind::Int, ..128) => Action::Promote,
            (TypeKind::Int | TypeKind::BFloat, _) => return Action::Refuse,
            (TypeKind::Composite, _) => return self.composite_action(table, ty),
        };
        let is_native = || element == Action::Keep && !ty.is_pointer() && self.target.has_vector_of(ty.lanes());
        if !ty.is_vector() || is_native() { element } else { Action::Split }
    }

    fn composite_action(&self, table: &TypeTable, ty: Type) -> Action {
        match opaque(table, ty) {
            None if self.split.contains(&ty) => Action::Split,
            None | Some(Opaque::Pointer { .. } | Opaque::Block { .. } | Opaque::Image { .. }) => Action::Keep,
            Some(Opaque::Event) if !self.target.is_shader => Action::Keep,
            Some(_) => Action::Refuse,
        }
    }

    /// Whether a function can take or return the type. An odd integer goes in its container.
    pub fn can_pass(&self, table: &TypeTable, ty: Type) -> bool {
        self.action(table, ty) == Action::Keep || ty.is_int() && !ty.is_vector() && ty.bits() < 64
    }

    /// Whether memory can hold the type as LLVM lays it out. A boolean has no size in SPIR-V.
    pub fn is_storable(&self, table: &TypeTable, ty: Type) -> bool {
        self.action(table, ty) == Action::Keep && ty.element() != Type::I1 && !self.unstorable.contains(&ty)
    }

    /// The type to declare for `size` bytes that LLVM knows as some `ty`s.
    pub fn object_type(&self, table: &mut TypeTable, ty: Type, size: u64) -> Type {
        let element = match self.is_storable(table, ty) && table.size_of(ty) != 0 {
            true => ty,
            false => Type::int(8 * table.align_of(ty).min(8)),
        };
        array_of(table, element, size)
    }

    pub fn pointer_to(&mut self, table: &mut TypeTable, pointee: Type, space: u8) -> Type {
        if pointee == Type::I8 {
            return Type::pointer(space, self.target.pointer_bits);
        }
        let shape = || Composite::Opaque { name: POINTER.into(), types: vec![pointee], integers: vec![space.into()] };
        *self.pointers.entry((pointee, space)).or_insert_with(|| table.intern(shape()))
    }
}

/// Enough `element`s for `size` bytes; the element itself, if one will do.
pub(crate) fn array_of(table: &mut TypeTable, element: Type, size: u64) -> Type {
    match size.div_ceil(table.size_of(element)) {
        0 | 1 => element,
        len => table.intern(Composite::Array { element, len }),
    }
}

pub(crate) fn block_of(table: &mut TypeTable, element: Type, len: u64, space: u8) -> Type {
    let array = table.intern(Composite::Array { element, len });
    table.intern(Composite::Opaque { name: BLOCK.into(), types: vec![array], integers: vec![space.into()] })
}

/// The width of the shader's elements is no part of it, since a module must not declare an image type twice.
pub(crate) fn image_of(table: &mut TypeTable, texels: Texels, is_writable: bool) -> Type {
    let integers = vec![Texels { element: texels.wide().element(), ..texels }.number(), is_writable.into()];
    table.intern(Composite::Opaque { name: IMAGE.into(), types: Vec::new(), integers })
}

/// The integer that holds one of an odd width, or a boolean that is computed with.
pub(crate) fn container(ty: Type) -> Type {
    ty.with_element(Type::int(ty.element_bits().next_power_of_two().max(32)))
}

/// Names a type in an error message.
pub(crate) fn describe(table: &TypeTable, ty: Type) -> String {
    match (table.composite(ty), pointee(table, ty)) {
        (_, Some((_, space))) if !ty.is_vector() => format!("ptr addrspace({space})"),
        (Some(Composite::Opaque { name, .. }), _) => name.clone(),
        (Some(Composite::Struct { .. }), _) => "struct".to_owned(),
        (Some(Composite::Array { .. }), _) => "array".to_owned(),
        (None, _) => ty.to_string(),
    }
}
