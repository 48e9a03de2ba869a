//! What the operands of an instruction may be.
//!
//! Each operand has a set of register classes, and a relation to the instruction's *principal type*: the type of its
//! first operand, or result, whose relation is [`Relation::Same`].

use comber_mir::{Function, InstData, Operand, Type};

use super::Group;
use crate::info::code::type_or_void;
use crate::info::space;
use crate::info::types::Class;

/// What an operand must be, given the principal type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Relation {
    /// It does not depend on the principal type.
    Free,
    /// It has the principal type.
    Same,
    /// It has as many elements as the principal type.
    Shape,
    /// It has as many elements as the principal type, and they are as wide.
    Sized,
    /// It has as many elements as the principal type, and they are half as wide.
    Halved,
    /// It is one element of the principal type.
    Element,
    /// It has the elements of the principal type, in any number.
    Alike,
    /// It is as wide as a pointer.
    Size,
    /// It is the number of a scope.
    Scope,
    /// It is a mask of memory semantics.
    Semantics,
    /// It is a pointer to this.
    Points(Pointee),
    /// It only gives the principal type, and is not written.
    Witness,
    /// It is the result of an instruction that has none.
    Absent,
    /// It is no register, but a number, a block or a frame object.
    Literal,
    /// It is a literal that counts the elements of the principal type.
    Lanes,
    /// It is the literal of a reduction or a scan.
    GroupOperation,
}

/// What a pointer operand must point to. `Same` and `Element` refer to the principal type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pointee {
    Any,
    Same,
    Element,
    /// An `i32` for each element of the principal type.
    Exponent,
    Half,
    Byte,
    Event,
}

impl Pointee {
    /// The type to point to, where the principal type settles it.
    pub fn given(self, principal: Type) -> Option<Type> {
        match self {
            Pointee::Same => Some(principal),
            Pointee::Element => Some(principal.element()),
            Pointee::Exponent => Some(principal.with_element(Type::I32)),
            Pointee::Half => Some(Type::F16),
            Pointee::Byte => Some(Type::I8),
            Pointee::Any | Pointee::Event => None,
        }
    }
}

/// What one operand, or the result, may be.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    /// A bit for each [`Class`].
    classes: u16,
    /// The sum of the widths that an integer or a float may have.
    widths: u8,
    /// A bit for each length of a vector, or for each address space of a pointer.
    variants: u32,
    pub relation: Relation,
}

const fn bit_set(members: &[u8]) -> u32 {
    match members {
        [] => 0,
        [first, rest @ ..] => (1 << *first) | bit_set(rest),
    }
}

impl Slot {
    const fn of(class: Class) -> Slot {
        Slot { classes: 1 << class as u16, widths: u8::MAX, variants: u32::MAX, relation: Relation::Same }
    }

    const fn or(self, other: Slot) -> Slot {
        Slot { classes: self.classes | other.classes, ..self }
    }

    /// Gives it this relation to the principal type.
    pub const fn is(self, relation: Relation) -> Slot {
        Slot { relation, ..self }
    }

    /// Frees it from the principal type.
    pub const fn free(self) -> Slot {
        self.is(Relation::Free)
    }

    /// Ties only its length to the principal type.
    pub const fn shaped(self) -> Slot {
        self.is(Relation::Shape)
    }

    /// Allows only some widths, of which `widths` is the sum.
    pub const fn bits(self, widths: u8) -> Slot {
        Slot { widths, ..self }
    }

    /// Allows only vectors of these lengths, where one stands for a scalar.
    pub const fn lanes(self, lengths: &[u8]) -> Slot {
        Slot { variants: bit_set(lengths), ..self }
    }

    /// Says what a pointer points to.
    pub const fn to(self, pointee: Pointee) -> Slot {
        self.is(Relation::Points(pointee))
    }

    /// Allows only pointers into these address spaces.
    pub const fn within(self, spaces: &[u8]) -> Slot {
        Slot { variants: bit_set(spaces), ..self }
    }

    pub(super) fn has(self, class: Class) -> bool {
        self.classes & (1 << class as u16) != 0
    }

    /// Whether it allows a vector of this length, or a pointer into this address space.
    pub(super) fn allows(self, variant: u32) -> bool {
        variant < u32::BITS && self.variants & (1 << variant) != 0
    }

    /// Whether it allows this width, which is a power of two.
    pub(super) fn allows_width(self, bits: u32) -> bool {
        bits & u32::from(self.widths) != 0
    }

    /// Whether it takes only booleans.
    pub fn is_boolean(self) -> bool {
        self.classes != 0 && self.classes & !BOOL.classes == 0
    }

    /// Whether it takes no register.
    pub fn is_literal(self) -> bool {
        matches!(self.relation, Relation::Literal | Relation::Lanes | Relation::GroupOperation)
    }
}

pub(super) const INT_SCALAR: Slot = Slot::of(Class::Int);
pub(super) const FLOAT_SCALAR: Slot = Slot::of(Class::Float);
pub(super) const FLOAT_VECTOR: Slot = Slot::of(Class::FloatVector);
pub(super) const BOOL_VECTOR: Slot = Slot::of(Class::BoolVector);
pub(super) const INT: Slot = INT_SCALAR.or(Slot::of(Class::IntVector));
pub(super) const FLOAT: Slot = FLOAT_SCALAR.or(FLOAT_VECTOR);
pub(super) const BOOL: Slot = Slot::of(Class::Bool).or(BOOL_VECTOR);
pub(super) const NUMBER: Slot = INT.or(FLOAT);
pub(super) const NUMBER_SCALAR: Slot = INT_SCALAR.or(FLOAT_SCALAR);
pub(super) const NUMBER_VECTOR: Slot = Slot::of(Class::IntVector).or(FLOAT_VECTOR);
pub(super) const VALUE: Slot = NUMBER.or(BOOL);
pub(super) const SCALAR: Slot = NUMBER_SCALAR.or(Slot::of(Class::Bool));
pub(super) const VECTOR: Slot = NUMBER_VECTOR.or(BOOL_VECTOR);
pub(super) const COMPOSITE: Slot = VECTOR.or(Slot::of(Class::Aggregate));
pub(super) const EVENT: Slot = Slot::of(Class::Event).free();
pub(super) const SELECTABLE: Slot = VALUE.or(Slot::of(Class::Pointer));
pub(super) const STORABLE: Slot = NUMBER.or(Slot::of(Class::Pointer)).or(EVENT);
pub(super) const ANY: Slot = SELECTABLE.or(COMPOSITE).or(EVENT).free();

pub(super) const ELEMENT: Slot = SCALAR.is(Relation::Element);
pub(super) const CONDITION: Slot = Slot::of(Class::Bool).free();
pub(super) const INDEX: Slot = INT_SCALAR.free();
pub(super) const WORD: Slot = INDEX.bits(32);
pub(super) const SIZE: Slot = INT_SCALAR.is(Relation::Size);
pub(super) const SCOPE: Slot = WORD.is(Relation::Scope);
pub(super) const SEMANTICS: Slot = WORD.is(Relation::Semantics);
pub(super) const BALLOT: Slot = Slot::of(Class::IntVector).free().bits(32).lanes(&[4]);

pub(super) const POINTER: Slot = Slot::of(Class::Pointer).to(Pointee::Any);
pub(super) const WRITABLE: Slot =
    POINTER.within(&[space::FUNCTION, space::GLOBAL, space::WORKGROUP, space::GENERIC, space::PRIVATE, space::STORAGE]);
pub(super) const GENERIC: Slot = POINTER.within(&[space::GENERIC]);
/// A pointer that a generic one can stand for.
pub(super) const SPECIFIC: Slot = POINTER.within(&[space::FUNCTION, space::GLOBAL, space::WORKGROUP]);

pub(super) const NONE: Slot = Slot { classes: 0, ..ANY.is(Relation::Absent) };
pub(super) const LITERAL: Slot = NONE.is(Relation::Literal);
pub(super) const LANES: Slot = NONE.is(Relation::Lanes);
pub(super) const OPERATION: Slot = NONE.is(Relation::GroupOperation);

/// The operands that follow the result, and the name of an intrinsic.
#[inline]
pub(super) fn own_args<'d>(data: &'d InstData) -> &'d [Operand] {
    if data.intrinsic().is_some() { &data.args()[1..] } else { data.args() }
}

impl Group {
    pub fn has_result(&self) -> bool {
        self.signature[0].relation != Relation::Absent
    }

    /// The slots of the operands that every member has.
    pub fn operands(&self) -> &'static [Slot] {
        &self.signature[1..]
    }

    /// The slot of the operand with this index, which counts neither the result nor an intrinsic's name.
    #[inline]
    pub fn slot(&self, index: usize) -> Slot {
        self.signature.get(1 + index).copied().or(self.rest).unwrap_or(NONE)
    }

    /// The operands of an intrinsic or a selected instruction, result first, each with its slot.
    #[inline]
    pub fn slots<'d>(&'d self, data: &'d InstData) -> impl Iterator<Item = (Operand, Slot)> {
        let args = own_args(data);
        let result = data.defs().first().map(|&result| (result, self.signature[0]));
        result.into_iter().chain(args.iter().enumerate().map(|(index, &operand)| (operand, self.slot(index))))
    }

    /// The type that the relations of an instruction's operands refer to, or `void` if none does.
    #[inline]
    pub fn principal_type(&self, func: &Function, data: &InstData) -> Type {
        let is_principal = |slot: Slot| matches!(slot.relation, Relation::Same | Relation::Witness);
        if let Some(result) = data.defs().first()
            && is_principal(self.signature[0])
        {
            return type_or_void(func, result.vreg());
        }
        for (index, operand) in own_args(data).iter().enumerate() {
            if is_principal(self.slot(index)) {
                return type_or_void(func, operand.vreg());
            }
        }
        Type::VOID
    }
}
