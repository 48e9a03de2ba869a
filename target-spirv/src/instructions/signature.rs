//! What the operands of an instruction may be, and the check of an instruction against that.
//!
//! Each operand has a set of register classes, and a relation to the instruction's *principal type*: the type of its
//! first operand, or result, whose relation is [`Relation::Same`].

use comber_mir::{Function, InstData, Operand, Type, TypeTable};
use spirv::{GroupOperation, MemorySemantics, Scope};

use super::{Group, Spv};
use crate::triple::Target;
use crate::types::{Class, Opaque, opaque, pointee, space};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Relation {
    Free,
    Same,
    /// As many elements.
    Shape,
    /// As many elements, as wide.
    Sized,
    /// As many elements, half as wide.
    Halved,
    Element,
    /// The same elements, in any number.
    Alike,
    /// As wide as a pointer.
    Size,
    Scope,
    Semantics,
    Points(Pointee),
    /// A value that only gives the principal type, and is not written.
    Witness,
    /// No result.
    Absent,
    /// No register: a number, a block or a frame object.
    Literal,
    /// A literal that counts the elements of the principal type.
    Lanes,
    GroupOperation,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pointee {
    Any,
    Same,
    Element,
    /// As many `i32`s.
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
        [first, rest @ ..] => 1 << *first | bit_set(rest),
    }
}

impl Slot {
    const fn of(class: Class) -> Slot {
        Slot { classes: 1 << class as u16, widths: u8::MAX, variants: u32::MAX, relation: Relation::Same }
    }

    const fn or(self, other: Slot) -> Slot {
        Slot { classes: self.classes | other.classes, ..self }
    }

    pub const fn is(self, relation: Relation) -> Slot {
        Slot { relation, ..self }
    }

    pub const fn free(self) -> Slot {
        self.is(Relation::Free)
    }

    pub const fn shaped(self) -> Slot {
        self.is(Relation::Shape)
    }

    pub const fn bits(self, widths: u8) -> Slot {
        Slot { widths, ..self }
    }

    pub const fn lanes(self, lengths: &[u8]) -> Slot {
        Slot { variants: bit_set(lengths), ..self }
    }

    pub const fn to(self, pointee: Pointee) -> Slot {
        self.is(Relation::Points(pointee))
    }

    pub const fn within(self, spaces: &[u8]) -> Slot {
        Slot { variants: bit_set(spaces), ..self }
    }

    fn has(self, class: Class) -> bool {
        self.classes >> class as u16 & 1 == 1
    }

    fn allows(self, variant: u32) -> bool {
        self.variants.checked_shr(variant).is_some_and(|bits| bits & 1 == 1)
    }

    pub fn is_boolean(self) -> bool {
        self.classes != 0 && self.classes & !BOOL.classes == 0
    }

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

impl Group {
    /// The operands of an intrinsic or a selected instruction, result first, each with its slot.
    #[inline]
    pub fn slots<'d>(&'d self, data: &'d InstData) -> impl Iterator<Item = (Operand, Slot)> {
        let args = &data.args()[usize::from(data.intrinsic().is_some())..];
        let slot = |index: usize| self.signature.get(index).copied().or(self.rest).unwrap_or(NONE);
        let result = data.defs().first().map(|&result| (result, slot(0)));
        result.into_iter().chain(args.iter().enumerate().map(move |(index, &arg)| (arg, slot(index + 1))))
    }

    #[inline]
    pub fn principal_type(&self, func: &Function, data: &InstData) -> Type {
        let principal = self.slots(data).find(|(_, slot)| matches!(slot.relation, Relation::Same | Relation::Witness));
        principal.and_then(|(operand, _)| operand.vreg()).map_or(Type::VOID, |reg| func.ty(reg))
    }
}

/// Whether the operands of a selected instruction are what its opcode takes.
pub(crate) fn fits(target: Target, table: &TypeTable, func: &Function, data: &InstData, opcode: Spv) -> bool {
    let group = opcode.group();
    let has_result = group.signature[0].relation != Relation::Absent;
    // A call has a result if its callee has one.
    let results_fit =
        data.defs().len() == usize::from(has_result) || data.defs().is_empty() && group.form == super::Form::Call;
    let checker = Checker { target, table, func, principal: group.principal_type(func, data) };
    let has_extra = data.args().len() >= group.signature.len();
    results_fit
        && data.args().len() + 1 >= group.signature.len()
        && group.slots(data).all(|(operand, slot)| checker.operand(operand, slot, has_extra))
}

struct Checker<'c, 'a> {
    target: Target,
    table: &'c TypeTable,
    func: &'c Function<'a>,
    principal: Type,
}

impl Checker<'_, '_> {
    #[inline]
    fn operand(&self, operand: Operand, slot: Slot, has_extra: bool) -> bool {
        let Some(reg) = operand.vreg() else {
            return match (slot.relation, operand) {
                (Relation::Lanes, Operand::Imm(lanes)) => lanes == i64::from(self.principal.lanes()),
                // The size of a cluster is one more operand.
                (Relation::GroupOperation, Operand::Imm(operation)) => match has_extra {
                    true => operation == GroupOperation::ClusteredReduce as i64,
                    false => (0..GroupOperation::ClusteredReduce as i64).contains(&operation),
                },
                (relation, _) => relation == Relation::Literal,
            };
        };
        let (ty, principal) = (self.func.ty(reg), self.principal);
        let (is_shaped, pointer) =
            (ty.lanes() == principal.lanes(), pointee(self.table, ty).filter(|_| !ty.is_vector()));
        pointer.map_or_else(
            || self.has_class(ty, slot),
            |(_, space)| slot.has(Class::Pointer) && slot.allows(space.into()),
        ) && match slot.relation {
            Relation::Free | Relation::Witness => true,
            Relation::Same => ty == principal,
            Relation::Shape => is_shaped,
            Relation::Sized => is_shaped && ty.bits() == principal.bits(),
            Relation::Halved => is_shaped && 2 * ty.bits() == principal.bits(),
            Relation::Element => ty == principal.element(),
            Relation::Alike => ty.element() == principal.element(),
            Relation::Size => ty == self.target.size_type(),
            Relation::Scope => self.constant_holds(reg, |scope| scope <= Scope::Invocation as u32),
            Relation::Semantics => self.constant_holds(reg, has_one_ordering),
            Relation::Points(wanted) => pointer.is_some_and(|(found, _)| match wanted {
                Pointee::Event => opaque(self.table, found) == Some(Opaque::Event),
                _ => wanted.given(principal).is_none_or(|wanted| wanted == found),
            }),
            Relation::Absent | Relation::Literal | Relation::Lanes | Relation::GroupOperation => false,
        }
    }

    /// For a type that is no pointer.
    #[inline]
    fn has_class(&self, ty: Type, slot: Slot) -> bool {
        let Some(class) = Class::of(self.table, ty).filter(|&class| slot.has(class)) else {
            return false;
        };
        match class {
            Class::Aggregate | Class::Event => true,
            _ => {
                let (bits, has_lanes) = (ty.element_bits(), !ty.is_vector() || self.target.has_vector_of(ty.lanes()));
                matches!(bits, 1 | 8 | 16 | 32 | 64)
                    && bits & u32::from(slot.widths) != 0
                    && has_lanes
                    && slot.allows(ty.lanes())
            }
        }
    }

    /// Only a kernel may compute a scope or a memory order at run time.
    fn constant_holds(&self, reg: comber_mir::VReg, test: impl Fn(u32) -> bool) -> bool {
        self.func.bits_of(reg).map_or(!self.target.is_shader, |bits| test(bits as u32))
    }
}

fn has_one_ordering(bits: u32) -> bool {
    let orderings = MemorySemantics::ACQUIRE
        | MemorySemantics::RELEASE
        | MemorySemantics::ACQUIRE_RELEASE
        | MemorySemantics::SEQUENTIALLY_CONSISTENT;
    (bits & orderings.bits()).count_ones() <= 1 && bits < MemorySemantics::OUTPUT_MEMORY.bits()
}

/// Whether a compare-exchange that succeeds is ordered at least as strongly as one that fails.
pub(crate) fn is_no_stronger(failure: MemorySemantics, success: MemorySemantics) -> bool {
    let acquiring =
        MemorySemantics::ACQUIRE | MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::SEQUENTIALLY_CONSISTENT;
    [acquiring, MemorySemantics::SEQUENTIALLY_CONSISTENT]
        .into_iter()
        .all(|level| !failure.intersects(level) || success.intersects(level))
}
