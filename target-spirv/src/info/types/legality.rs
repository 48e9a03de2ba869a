//! Which types SPIR-V has, as values and in memory, and what becomes of the others.

use comber_mir::{Composite, Type, TypeKind, TypeTable};
use rustc_hash::{FxHashMap, FxHashSet};

use super::opaque::typed_pointer;
use super::{Opaque, WIDEST_INT_BYTES, array_of, int_of_size, is_bool, opaque};
use crate::info::triple::Target;

/// What must happen to the values of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    /// SPIR-V has the type.
    Keep,
    /// An `i128` becomes two `i64`s.
    Halve,
    /// An integer of an odd width lies in a wider one.
    Promote,
    /// A vector or a composite dissolves into its parts.
    Split,
    /// The type is an error.
    Refuse,
}

impl Action {
    /// Of the actions for an instruction's types, the most urgent is taken first.
    #[inline]
    pub fn urgency(self) -> u8 {
        match self {
            Action::Keep => 0,
            Action::Halve => 1,
            Action::Promote => 2,
            Action::Split => 3,
            Action::Refuse => 4,
        }
    }
}

/// Says which types SPIR-V has, and makes the ones that LLVM has not.
pub(crate) struct Types {
    target: Target,
    /// The structs and arrays that cannot be values.
    split: FxHashSet<Type>,
    /// The structs and arrays whose layout in memory would not be LLVM's.
    unstorable: FxHashSet<Type>,
    /// The typed pointer for each pointee and address space.
    pointers: FxHashMap<(Type, u8), Type>,
}

impl Types {
    /// Surveys the structs and arrays of a table, in which each comes after its members.
    pub fn new(target: Target, table: &TypeTable) -> Self {
        let mut types =
            Types { target, split: Default::default(), unstorable: Default::default(), pointers: Default::default() };
        for (ty, shape) in table.composites() {
            let members = match shape {
                Composite::Struct { fields, .. } => &fields[..],
                Composite::Array { element, .. } => std::slice::from_ref(element),
                Composite::Opaque { .. } => continue,
            };
            let is_empty_array = matches!(shape, Composite::Array { len: 0, .. });
            if is_empty_array || members.iter().any(|&member| types.action(table, member) != Action::Keep) {
                types.split.insert(ty);
            }
            if is_empty_array || members.iter().any(|&member| !types.is_storable(table, member)) {
                types.unstorable.insert(ty);
            }
        }
        types
    }

    /// What must happen to the values of a type.
    #[inline]
    pub fn action(&self, table: &TypeTable, ty: Type) -> Action {
        let for_element = match ty.kind() {
            TypeKind::Float | TypeKind::Pointer | TypeKind::Void => Action::Keep,
            TypeKind::Int => match ty.element_bits() {
                1 | 8 | 16 | 32 | 64 => Action::Keep,
                128 => Action::Halve,
                ..128 => Action::Promote,
                _ => return Action::Refuse,
            },
            TypeKind::BFloat => return Action::Refuse,
            TypeKind::Composite => return self.composite_action(table, ty),
        };
        if !ty.is_vector() {
            return for_element;
        }
        let is_native = for_element == Action::Keep && !ty.is_pointer() && self.target.has_vector_of(ty.lanes());
        if is_native { Action::Keep } else { Action::Split }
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
        let has_container = ty.is_int() && !ty.is_vector() && ty.bits() < Type::I64.bits();
        has_container || self.action(table, ty) == Action::Keep
    }

    /// Whether memory can hold the type as LLVM lays it out. A boolean has no size in SPIR-V.
    pub fn is_storable(&self, table: &TypeTable, ty: Type) -> bool {
        self.action(table, ty) == Action::Keep && !is_bool(ty) && !self.unstorable.contains(&ty)
    }

    /// The type to declare for `size` bytes that LLVM knows as some `ty`s.
    pub fn object_type(&self, table: &mut TypeTable, ty: Type, size: u64) -> Type {
        if self.is_storable(table, ty) && table.size_of(ty) != 0 {
            return array_of(table, ty, size);
        }
        let unit = int_of_size(table.align_of(ty).min(WIDEST_INT_BYTES));
        array_of(table, unit, size)
    }

    /// The type of a pointer to a `pointee`, which for bytes is the plain pointer.
    pub fn pointer_to(&mut self, table: &mut TypeTable, pointee: Type, space: u8) -> Type {
        if pointee == Type::I8 {
            return Type::pointer(space, self.target.pointer_bits);
        }
        *self.pointers.entry((pointee, space)).or_insert_with(|| typed_pointer(table, pointee, space))
    }
}
