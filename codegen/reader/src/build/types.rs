//! Makes types, within the [limits](crate::limits).

use comber_mir::target::Dialect;
use comber_mir::{Composite, DataLayout, Error, Loc, Map, Result, Scratch, Type, TypeTable};
use smallvec::SmallVec;

use crate::limits;

/// How deeply a composite type nests, and how many members it has at all depths.
#[derive(Clone, Copy, Default)]
struct Extent {
    depth: u32,
    members: u64,
}

/// The types of the module that is being linked.
pub(crate) struct Types<'s> {
    pub table: TypeTable,
    pub layout: DataLayout,
    /// The bits that a generic null pointer has when it is cast to each narrower address space.
    pub narrow_nulls: &'static [(u8, i64)],
    /// Whether any integer so far is too wide to compute with.
    pub has_wide_ints: bool,
    extents: Map<'s, Type, Extent>,
}

impl<'s> Types<'s> {
    pub fn new(dialect: &dyn Dialect, scratch: &'s Scratch) -> Self {
        Types {
            table: dialect.type_table(),
            layout: dialect.data_layout(),
            narrow_nulls: dialect.narrow_nulls(),
            has_wide_ints: false,
            extents: scratch.map(0),
        }
    }

    #[inline]
    pub fn int(&mut self, bits: u64, loc: Loc) -> Result<Type> {
        if bits == 0 {
            return Err(Error::new(loc, "an integer must have at least one bit"));
        }
        if bits > limits::MOVED_INT_BITS.into() {
            return Err(limits::exceeded(loc, format_args!("the type `i{bits}`"), limits::MOVED_INT_BITS, "bits"));
        }
        self.has_wide_ints |= bits > limits::INT_BITS.into();
        Ok(Type::int(bits as u32))
    }

    #[inline]
    pub fn address_space(space: u64, loc: Loc) -> Result<u8> {
        u8::try_from(space).map_err(|_| Error::unsupported(loc, format_args!("address space {space}")))
    }

    pub fn vector(element: Type, len: u64, loc: Loc) -> Result<Type> {
        if element.is_vector() || element.bits() == 0 {
            return Err(Error::new(loc, "a vector's elements must be integers, floats or pointers"));
        }
        if len == 0 {
            return Err(Error::new(loc, "a vector must have at least one element"));
        }
        if len > limits::VECTOR_LEN.into() {
            return Err(limits::exceeded(
                loc,
                format_args!("a vector of length {len}"),
                limits::VECTOR_LEN,
                "elements",
            ));
        }
        Ok(element.vector(len as u16))
    }

    pub fn composite(&mut self, shape: Composite, loc: Loc) -> Result<Type> {
        let (members, copies) = match &shape {
            Composite::Struct { fields, .. } => (fields.as_slice(), 1),
            Composite::Array { element, len } => (std::slice::from_ref(element), *len),
            Composite::Opaque { types, .. } => (types.as_slice(), 0),
        };
        if copies > 0 && members.contains(&Type::VOID) {
            return Err(Error::new(loc, "`void` cannot be a member of a struct or an array"));
        }
        let mut extent = Extent { depth: 1, members: 0 };
        for member in members {
            let inner = self.extents.get(member).copied().unwrap_or_default();
            extent.depth = extent.depth.max(inner.depth + 1);
            let each = inner.members.saturating_add(1);
            extent.members = extent.members.saturating_add(each.saturating_mul(copies));
        }
        if extent.depth > limits::NESTING {
            return Err(limits::too_deep(loc));
        }
        let ty = self.table.intern(shape);
        if self.table.size_of(ty) > limits::TYPE_SIZE {
            return Err(limits::exceeded(loc, "this type", limits::TYPE_SIZE, "bytes"));
        }
        self.extents.insert(ty, extent);
        Ok(ty)
    }

    /// A type without a layout, such as `token`.
    pub fn opaque(&mut self, name: &str) -> Type {
        self.table.intern(Composite::Opaque { name: name.into(), types: SmallVec::new(), integers: SmallVec::new() })
    }

    /// Checks that a register may have this type.
    #[inline]
    pub fn check_value(&self, ty: Type, loc: Loc) -> Result<()> {
        if ty == Type::VOID || ty.is_composite() { self.check_unusual_value(ty, loc) } else { Ok(()) }
    }

    #[inline(never)]
    fn check_unusual_value(&self, ty: Type, loc: Loc) -> Result<()> {
        if ty == Type::VOID {
            return Err(Error::new(loc, "a value cannot have the type `void`"));
        }
        if self.extents.get(&ty).is_some_and(|extent| extent.members > limits::VALUE_MEMBERS) {
            return Err(limits::exceeded(loc, "a value of this type", limits::VALUE_MEMBERS, "members"));
        }
        Ok(())
    }

    /// Checks the size of something that takes up memory, which `what` names.
    pub fn check_object_size(size: u128, what: &str, loc: Loc) -> Result<u32> {
        if size > limits::OBJECT_SIZE.into() {
            return Err(limits::exceeded(loc, format_args!("{what} of {size} bytes"), limits::OBJECT_SIZE, "bytes"));
        }
        Ok(size as u32)
    }

    /// The fields of a struct, nothing for `void`, and any other type itself.
    pub fn results<'t>(&'t self, ty: &'t Type) -> &'t [Type] {
        match self.table.composite(*ty) {
            Some(Composite::Struct { fields, .. }) => fields,
            _ if *ty == Type::VOID => &[],
            _ => std::slice::from_ref(ty),
        }
    }

    /// Describes a type for an error message.
    pub fn describe(&self, ty: Type) -> String {
        match self.table.composite(ty) {
            Some(Composite::Struct { fields, .. }) => format!("a struct of {} fields", fields.len()),
            Some(Composite::Array { len, .. }) => format!("an array of {len} elements"),
            Some(Composite::Opaque { name, .. }) => format!("`{name}`"),
            None => format!("`{ty}`"),
        }
    }

    #[inline]
    pub fn check_equal(&self, found: Type, expected: Type, loc: Loc) -> Result<()> {
        if found == expected { Ok(()) } else { Err(self.mismatch(found, expected, loc)) }
    }

    #[cold]
    fn mismatch(&self, found: Type, expected: Type, loc: Loc) -> Error {
        Error::new(loc, format!("type mismatch: expected {}, found {}", self.describe(expected), self.describe(found)))
    }
}
