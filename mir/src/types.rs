//! The types of virtual registers.
//!
//! Scalars and vectors describe themselves; only composites need the module's [`TypeTable`].

use std::fmt;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use smol_str::SmolStr;

/// What a type, or each element of a vector, is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    /// No value; also the type of a register that has only a class.
    Void,
    /// An integer of any width, which has no sign of its own.
    Int,
    /// An IEEE 754 binary format.
    Float,
    /// The upper half of a 32-bit float.
    BFloat,
    /// An address in one address space.
    Pointer,
    /// A struct, an array or a type of the target's.
    Composite,
}

/// A scalar, a vector of scalars, or a reference to a [`Composite`].
///
/// It is one word, so that comparing or hashing types is one operation. From the low end: the kind, a pointer's address
/// space, the number of lanes or zero for a scalar, and an element's width in bits or a composite's index.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(u64);

const SPACE_SHIFT: u32 = 8;
const LANES_SHIFT: u32 = 16;
const PAYLOAD_SHIFT: u32 = 32;

impl Type {
    /// No value.
    pub const VOID: Type = Type::scalar(TypeKind::Void, 0);
    /// A truth value.
    pub const I1: Type = Type::int(1);
    /// A byte.
    pub const I8: Type = Type::int(8);
    /// A 16-bit integer.
    pub const I16: Type = Type::int(16);
    /// A 32-bit integer.
    pub const I32: Type = Type::int(32);
    /// A 64-bit integer.
    pub const I64: Type = Type::int(64);
    /// LLVM's `half`.
    pub const F16: Type = Type::float(16);
    /// LLVM's `float`.
    pub const F32: Type = Type::float(32);
    /// LLVM's `double`.
    pub const F64: Type = Type::float(64);
    /// LLVM's `bfloat`.
    pub const BF16: Type = Type::scalar(TypeKind::BFloat, 16);

    const fn scalar(kind: TypeKind, payload: u32) -> Type {
        Type(kind as u64 | ((payload as u64) << PAYLOAD_SHIFT))
    }

    const fn is(self, kind: TypeKind) -> bool {
        self.0 as u8 == kind as u8
    }

    const fn vector_len(self) -> u16 {
        (self.0 >> LANES_SHIFT) as u16
    }

    const fn payload(self) -> u32 {
        (self.0 >> PAYLOAD_SHIFT) as u32
    }

    /// The integer of this width.
    pub const fn int(bits: u32) -> Type {
        Type::scalar(TypeKind::Int, bits)
    }

    /// The IEEE 754 format of this width.
    pub const fn float(bits: u32) -> Type {
        Type::scalar(TypeKind::Float, bits)
    }

    /// A pointer of this width.
    pub const fn pointer(space: u8, bits: u32) -> Type {
        Type(Type::scalar(TypeKind::Pointer, bits).0 | ((space as u64) << SPACE_SHIFT))
    }

    /// A vector of `lanes` of this type's elements.
    pub const fn vector(self, lanes: u16) -> Type {
        let element = self.0 & !((u16::MAX as u64) << LANES_SHIFT);
        Type(element | ((lanes as u64) << LANES_SHIFT))
    }

    /// A vector's element; any other type itself.
    pub const fn element(self) -> Type {
        self.vector(0)
    }

    /// This shape, scalar or vector, with another element.
    pub const fn with_element(self, element: Type) -> Type {
        element.vector(self.vector_len())
    }

    /// The kind of this type, or of its elements if it is a vector.
    pub const fn kind(self) -> TypeKind {
        use TypeKind::*;
        match self.0 as u8 {
            0 => Void,
            1 => Int,
            2 => Float,
            3 => BFloat,
            4 => Pointer,
            _ => Composite,
        }
    }

    /// Whether it is a vector, even of one element.
    pub const fn is_vector(self) -> bool {
        self.vector_len() != 0
    }

    /// Whether this is an integer or a vector of them.
    pub fn is_int(self) -> bool {
        self.is(TypeKind::Int)
    }

    /// Whether this is a float of any format or a vector of them.
    pub fn is_float(self) -> bool {
        self.is(TypeKind::Float) || self.is(TypeKind::BFloat)
    }

    /// Whether this is a pointer or a vector of them.
    pub fn is_pointer(self) -> bool {
        self.is(TypeKind::Pointer)
    }

    /// Whether it refers to a [`Composite`].
    pub fn is_composite(self) -> bool {
        self.is(TypeKind::Composite)
    }

    /// How many elements it has: one for a scalar.
    pub const fn lanes(self) -> u32 {
        if self.is_vector() { self.vector_len() as u32 } else { 1 }
    }

    /// The address space of a pointer.
    pub const fn space(self) -> u8 {
        (self.0 >> SPACE_SHIFT) as u8
    }

    /// The width of a scalar or of a vector's element; zero for a composite.
    pub fn element_bits(self) -> u32 {
        if self.is_composite() { 0 } else { self.payload() }
    }

    /// The width of a scalar or of a whole vector; zero for a composite.
    pub fn bits(self) -> u32 {
        self.element_bits() * self.lanes()
    }

    /// The signed number that the bits of a constant element stand for.
    #[inline]
    pub fn sign_extend(self, bits: u128) -> i128 {
        let unused = u128::BITS - self.element_bits().clamp(1, u128::BITS);
        ((bits << unused) as i128) >> unused
    }

    /// The bits that a constant element of this type may have set.
    pub fn element_mask(self) -> u128 {
        let unused = u128::BITS.saturating_sub(self.element_bits());
        u128::MAX.unbounded_shr(unused)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.is_vector() {
            return write!(out, "<{} x {}>", self.lanes(), self.element());
        }
        match self.kind() {
            TypeKind::Void => write!(out, "void"),
            TypeKind::Int => write!(out, "i{}", self.payload()),
            TypeKind::Float => write!(out, "f{}", self.payload()),
            TypeKind::BFloat => write!(out, "bf16"),
            TypeKind::Pointer => write!(out, "p{}", self.space()),
            TypeKind::Composite => write!(out, "t{}", self.payload()),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

/// A type that is made of others.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Composite {
    /// Fields of any types.
    Struct {
        /// In the order of their offsets.
        fields: Vec<Type>,
        /// There is no padding.
        packed: bool,
    },
    /// Elements of one type.
    Array {
        /// The elements' type.
        element: Type,
        /// How many there are.
        len: u64,
    },
    /// A type that only the target understands: LLVM's `target("name", types, integers)`.
    Opaque {
        /// What the target calls it.
        name: SmolStr,
        /// Its parameters that are types.
        types: SmallVec<[Type; 2]>,
        /// Those that are numbers.
        integers: SmallVec<[u32; 4]>,
    },
}

#[derive(Clone, Debug)]
struct CompositeData {
    shape: Composite,
    size: u64,
    align: u32,
    field_offsets: Vec<u64>,
}

/// The size and alignment of the opaque type with this name and these integers.
type OpaqueLayout = fn(&str, &[u32]) -> (u64, u32);

/// How many composites there is room for once there is one.
const USUAL_COMPOSITES: usize = 14;

/// The module's composites, each stored once, and the memory layout of every type.
#[derive(Clone, Debug, Default)]
pub struct TypeTable {
    composites: Vec<CompositeData>,
    known: FxHashMap<Composite, Type>,
    opaque_layout: Option<OpaqueLayout>,
}

impl TypeTable {
    /// A table in which `layout` gives the size and alignment of each opaque type. Otherwise those take no room.
    pub fn with_opaque_layout(layout: OpaqueLayout) -> Self {
        TypeTable { opaque_layout: Some(layout), ..TypeTable::default() }
    }

    /// The type of this shape. A size that overflows saturates at `u64::MAX`.
    pub fn intern(&mut self, shape: Composite) -> Type {
        if let Some(&known) = self.known.get(&shape) {
            return known;
        }
        if self.composites.is_empty() {
            self.composites.reserve(USUAL_COMPOSITES);
            self.known.reserve(USUAL_COMPOSITES);
        }
        let ty = Type::scalar(TypeKind::Composite, self.composites.len() as u32);
        self.composites.push(self.lay_out(shape.clone()));
        self.known.insert(shape, ty);
        ty
    }

    fn lay_out(&self, shape: Composite) -> CompositeData {
        let round_up = |size: u64, align: u32| size.checked_next_multiple_of(align.into()).unwrap_or(u64::MAX);
        let mut size = 0;
        let mut align = 1;
        let mut field_offsets = Vec::new();
        match &shape {
            Composite::Struct { fields, packed } => {
                for &field in fields {
                    let field_align = if *packed { 1 } else { self.align_of(field) };
                    let offset = round_up(size, field_align);
                    field_offsets.push(offset);
                    size = offset.saturating_add(self.size_of(field));
                    align = align.max(field_align);
                }
                size = round_up(size, align);
            }
            Composite::Array { element, len } => {
                size = self.size_of(*element).saturating_mul(*len);
                align = self.align_of(*element);
            }
            Composite::Opaque { name, integers, .. } => {
                if let Some(layout) = self.opaque_layout {
                    (size, align) = layout(name, integers);
                }
            }
        }
        CompositeData { shape, size, align, field_offsets }
    }

    #[inline]
    fn data(&self, ty: Type) -> Option<&CompositeData> {
        if ty.is_composite() { Some(&self.composites[ty.payload() as usize]) } else { None }
    }

    /// What a type is made of, if it is a composite.
    #[inline]
    pub fn composite(&self, ty: Type) -> Option<&Composite> {
        self.data(ty).map(|data| &data.shape)
    }

    /// Every composite, each after those that it contains.
    pub fn composites(&self) -> impl Iterator<Item = (Type, &Composite)> {
        (0..).zip(&self.composites).map(|(index, data)| (Type::scalar(TypeKind::Composite, index), &data.shape))
    }

    /// How many members a struct or an array has; zero for any other type.
    pub fn member_count(&self, ty: Type) -> u64 {
        match self.composite(ty) {
            Some(Composite::Struct { fields, .. }) => fields.len() as u64,
            Some(Composite::Array { len, .. }) => *len,
            Some(Composite::Opaque { .. }) | None => 0,
        }
    }

    /// The type and byte offset of a member of a struct or an array.
    pub fn member(&self, ty: Type, index: u64) -> Option<(Type, u64)> {
        let data = self.data(ty)?;
        match &data.shape {
            Composite::Struct { fields, .. } => {
                Some((*fields.get(index as usize)?, data.field_offsets[index as usize]))
            }
            Composite::Array { element, len } if index < *len => {
                Some((*element, self.size_of(*element).saturating_mul(index)))
            }
            Composite::Array { .. } | Composite::Opaque { .. } => None,
        }
    }

    /// The type of a member of a struct or an array, or of an element of a vector.
    pub fn part(&self, ty: Type, index: u64) -> Option<Type> {
        if ty.is_vector() {
            return if index < ty.lanes().into() { Some(ty.element()) } else { None };
        }
        self.member(ty, index).map(|(member, _)| member)
    }

    /// How many members a struct or an array has, or how many elements a vector has.
    pub fn part_count(&self, ty: Type) -> u64 {
        if ty.is_vector() { ty.lanes().into() } else { self.member_count(ty) }
    }

    /// The bytes that a load or store of this type touches.
    #[inline]
    pub fn store_size(&self, ty: Type) -> u64 {
        match self.data(ty) {
            Some(data) => data.size,
            None => ty.bits().div_ceil(u8::BITS).into(),
        }
    }

    /// The distance between the elements of an array of this type.
    #[inline]
    pub fn size_of(&self, ty: Type) -> u64 {
        match self.data(ty) {
            Some(data) => data.size,
            None => {
                // An alignment is a power of two, so rounding up to it takes no division.
                let low_bits = u64::from(self.align_of(ty)) - 1;
                (self.store_size(ty) + low_bits) & !low_bits
            }
        }
    }

    /// The ABI alignment. GPU data layouts agree on it: natural, but at most 8 for an integer.
    #[inline]
    pub fn align_of(&self, ty: Type) -> u32 {
        const MAX_INTEGER_ALIGN: u32 = 8;
        if let Some(data) = self.data(ty) {
            return data.align;
        }
        let natural = ty.bits().div_ceil(u8::BITS).next_power_of_two();
        if ty.is_int() && !ty.is_vector() { natural.min(MAX_INTEGER_ALIGN) } else { natural }
    }
}
