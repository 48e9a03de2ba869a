//! Checks the operands of a selected instruction against its signature.

use comber_mir::{Function, InstData, Operand, Type, TypeTable, VReg};
use spirv::{GroupOperation, Scope};

use super::signature::{Pointee, Relation, Slot, own_args};
use super::{Form, Spv};
use crate::info::memory_model;
use crate::info::triple::Target;
use crate::info::types::{Class, Opaque, is_bool, is_int_width, opaque, pointee};

/// Whether the operands of a selected instruction are what its opcode takes.
pub(crate) fn fits(target: Target, table: &TypeTable, func: &Function, data: &InstData, opcode: Spv) -> bool {
    let group = opcode.group();
    let results_fit = match data.defs().len() {
        // A call has a result only if its callee has one.
        0 => !group.has_result() || group.form == Form::Call,
        1 => group.has_result(),
        _ => false,
    };
    let required = group.operands().len();
    if !results_fit || data.args().len() < required {
        return false;
    }
    let principal = group.principal_type(func, data);
    let checker = Checker { target, table, func, principal, has_extra_operands: data.args().len() > required };
    if let [result] = *data.defs()
        && !checker.operand_fits(result, group.signature[0])
    {
        return false;
    }
    own_args(data).iter().enumerate().all(|(index, &operand)| checker.operand_fits(operand, group.slot(index)))
}

struct Checker<'c, 'a> {
    target: Target,
    table: &'c TypeTable,
    func: &'c Function<'a>,
    principal: Type,
    /// Whether the instruction has more operands than its signature demands.
    has_extra_operands: bool,
}

impl Checker<'_, '_> {
    fn operand_fits(&self, operand: Operand, slot: Slot) -> bool {
        match operand.vreg() {
            Some(value) => self.value_fits(value, slot),
            None => self.literal_fits(operand, slot),
        }
    }

    fn literal_fits(&self, operand: Operand, slot: Slot) -> bool {
        const CLUSTERED: i64 = GroupOperation::ClusteredReduce as i64;
        match (slot.relation, operand) {
            (Relation::Lanes, Operand::Imm(lanes)) => lanes == i64::from(self.principal.lanes()),
            // The size of a cluster is one more operand.
            (Relation::GroupOperation, Operand::Imm(operation)) if self.has_extra_operands => operation == CLUSTERED,
            (Relation::GroupOperation, Operand::Imm(operation)) => (0..CLUSTERED).contains(&operation),
            (relation, _) => relation == Relation::Literal,
        }
    }

    #[inline]
    fn value_fits(&self, value: VReg, slot: Slot) -> bool {
        let ty = self.func.ty(value);
        let pointer = if ty.is_vector() { None } else { pointee(self.table, ty) };
        let has_class = match pointer {
            Some((_, space)) => slot.has(Class::Pointer) && slot.allows(space.into()),
            None => self.has_class(ty, slot),
        };
        if !has_class {
            return false;
        }
        let principal = self.principal;
        let is_as_long = ty.lanes() == principal.lanes();
        match slot.relation {
            Relation::Free | Relation::Witness => true,
            Relation::Same => ty == principal,
            Relation::Shape => is_as_long,
            Relation::Sized => is_as_long && ty.bits() == principal.bits(),
            Relation::Halved => is_as_long && 2 * ty.bits() == principal.bits(),
            Relation::Element => ty == principal.element(),
            Relation::Alike => ty.element() == principal.element(),
            Relation::Size => ty == self.target.size_type(),
            Relation::Scope => self.constant_holds(value, |scope| scope <= Scope::Invocation as u32),
            Relation::Semantics => self.constant_holds(value, memory_model::is_well_formed),
            Relation::Points(wanted) => pointer.is_some_and(|(found, _)| self.pointee_fits(found, wanted)),
            Relation::Absent | Relation::Literal | Relation::Lanes | Relation::GroupOperation => false,
        }
    }

    fn pointee_fits(&self, found: Type, wanted: Pointee) -> bool {
        if wanted == Pointee::Event {
            return opaque(self.table, found) == Some(Opaque::Event);
        }
        wanted.given(self.principal).is_none_or(|wanted| wanted == found)
    }

    /// Whether a slot takes the class, the width and the length of a type that is no pointer.
    #[inline]
    fn has_class(&self, ty: Type, slot: Slot) -> bool {
        let Some(class) = Class::of(self.table, ty) else { return false };
        if !slot.has(class) {
            return false;
        }
        if matches!(class, Class::Aggregate | Class::Event) {
            return true;
        }
        let has_width = is_bool(ty) || is_int_width(ty.element_bits());
        let has_length = !ty.is_vector() || self.target.has_vector_of(ty.lanes());
        has_width && has_length && slot.allows_width(ty.element_bits()) && slot.allows(ty.lanes())
    }

    /// Whether a scope or a memory order passes a test. Only a kernel may compute one at run time.
    fn constant_holds(&self, value: VReg, test: impl Fn(u32) -> bool) -> bool {
        match self.func.bits_of(value) {
            Some(bits) => test(bits as u32),
            None => !self.target.is_shader,
        }
    }
}
