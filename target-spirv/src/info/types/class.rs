//! The register classes.

use comber_mir::{RegClass, Type, TypeKind, TypeTable, named_enum};

use super::{Opaque, is_bool, opaque};

named_enum! {
    /// A register class. None has a size, since a width is a fact of the type.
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
            TypeKind::Int if is_bool(ty) => (Class::Bool, Class::BoolVector),
            TypeKind::Int => (Class::Int, Class::IntVector),
            TypeKind::Float => (Class::Float, Class::FloatVector),
            TypeKind::Pointer => (Class::Pointer, Class::PointerVector),
            TypeKind::Composite => return Class::of_composite(table, ty),
            TypeKind::Void | TypeKind::BFloat => return None,
        };
        Some(if ty.is_vector() { vector } else { scalar })
    }

    fn of_composite(table: &TypeTable, ty: Type) -> Option<Class> {
        match opaque(table, ty) {
            None => Some(Class::Aggregate),
            Some(Opaque::Pointer { .. }) => Some(Class::Pointer),
            Some(Opaque::Event) => Some(Class::Event),
            Some(_) => None,
        }
    }
}

impl From<Class> for RegClass {
    fn from(class: Class) -> Self {
        RegClass(class as u16)
    }
}
