//! Turns a choice between two large aggregates that differ in one member into a choice of that member.
//!
//! A phi or a select of an aggregate costs one for each member. A front end that fills an aggregate under a row of
//! conditions makes as many of those as it has members, which would be quadratic. Needs SSA form and keeps it.

use comber_mir::analysis::reverse_postorder;
use comber_mir::{Builder, Flow, Function, G, Inst, InstData, ModuleInfo, Operand, Type, TypeTable, VReg};

/// An aggregate is large if it has more members or elements than this.
const MAX_SMALL_LEN: u64 = 64;
/// A struct or an array is also large if it has more bytes than this, as one does that holds a large one.
const MAX_SMALL_SIZE: u64 = 256;

/// An `InsertValue`, or an `InsertElement` at a constant index.
#[derive(Clone, Copy)]
struct Insertion {
    opcode: G,
    base: VReg,
    member: VReg,
    index: Operand,
}

impl Insertion {
    fn defining(func: &Function, value: VReg) -> Option<Insertion> {
        let data = &func[func.def_inst(value)?];
        let opcode = data.generic()?;
        let has_fixed_index = match opcode {
            G::InsertValue => true,
            G::InsertElement => func.bits_of(data.arg(2)).is_some(),
            _ => false,
        };
        if !has_fixed_index {
            return None;
        }
        Some(Insertion { opcode, base: data.arg(0), member: data.arg(1), index: data.args()[2] })
    }

    /// Whether `value` is the base, or the base with any member in the same place.
    fn differs_only_there(self, func: &Function, value: VReg) -> bool {
        let is_sibling = |other: Insertion| other.base == self.base && other.index == self.index;
        value == self.base || Insertion::defining(func, value).is_some_and(is_sibling)
    }

    /// The member that a value which [`Self::differs_only_there`] has there. It is available before `user`.
    fn member_of(self, func: &mut Function, value: VReg, user: Inst) -> VReg {
        if value != self.base {
            return Insertion::defining(func, value).expect("it is an insertion into the base").member;
        }
        if let Some(extraction) = self.extraction_of_old_member(func) {
            // Made available on both paths, it is the common base of the choice between the two members.
            move_up_to_operand(func, extraction);
            return func[extraction].result();
        }
        let opcode = if self.opcode == G::InsertValue { G::ExtractValue } else { G::ExtractElement };
        let ty = func.ty(self.member);
        Builder::before(func, user).value(opcode, ty, &[self.base.into(), self.index])
    }

    /// If the new member is an insertion into the old one, the instruction that takes the old one out of the base.
    fn extraction_of_old_member(self, func: &Function) -> Option<Inst> {
        let inner = Insertion::defining(func, self.member)?;
        let def = func.def_inst(inner.base)?;
        let is_old_member = func[def].opcode == G::ExtractValue && func[def].args() == [self.base.into(), self.index];
        if is_old_member { Some(def) } else { None }
    }
}

/// Moves an instruction to just after the definition of its one operand.
fn move_up_to_operand(func: &mut Function, inst: Inst) {
    let at = match func.def_inst(func[inst].arg(0)) {
        Some(def) if func[def].is_phi() => func.after_phis(func[def].block()),
        Some(def) => func.after(def),
        None => func.start(func.entry()),
    };
    func.move_to(inst, at);
}

fn is_large(ty: Type, types: &TypeTable) -> bool {
    if ty.is_composite() {
        types.member_count(ty) > MAX_SMALL_LEN || types.size_of(ty) > MAX_SMALL_SIZE
    } else {
        u64::from(ty.lanes()) > MAX_SMALL_LEN
    }
}

pub(super) fn choose_members(func: &mut Function, info: &ModuleInfo) {
    let is_large_insertion = |data: &InstData| {
        matches!(data.generic(), Some(G::InsertValue | G::InsertElement))
            && is_large(func.ty(data.result()), &info.types)
    };
    let may_insert = func.may_have(G::InsertValue) || func.may_have(G::InsertElement);
    if !may_insert || !func.unordered_insts().any(is_large_insertion) {
        return;
    }
    let order = reverse_postorder(func, Flow::Wave);
    let insts: Vec<Inst> = order.into_iter().flat_map(|block| func.insts(block)).collect();
    for mut choice in insts {
        // The member may be a large aggregate itself.
        while let Some(positions) = positions_of_choices(func, choice)
            && is_large(func.ty(func[choice].result()), &info.types)
            && let Some(inner_choice) = choose_member(func, choice, positions)
        {
            choice = inner_choice;
        }
    }
}

/// Where the two values that an instruction chooses between as a whole are among its arguments.
fn positions_of_choices(func: &Function, inst: Inst) -> Option<[usize; 2]> {
    let data = &func[inst];
    match data.generic()? {
        G::Phi if data.uses().count() == 2 => Some([0, 2]),
        G::Select if !func.ty(data.arg(0)).is_vector() => Some([1, 2]),
        _ => None,
    }
}

/// Returns the new choice of a member, if the two values differ in only one.
fn choose_member(func: &mut Function, choice: Inst, positions: [usize; 2]) -> Option<Inst> {
    let values = positions.map(|position| func[choice].arg(position));
    let mut insertions = values.into_iter().filter_map(|value| Insertion::defining(func, value));
    let is_common = |insertion: &Insertion| values.iter().all(|&value| insertion.differs_only_there(func, value));
    let insertion = insertions.find(is_common)?;

    let is_phi = func[choice].is_phi();
    let mut args = func[choice].args().to_vec();
    for (position, value) in positions.into_iter().zip(values) {
        let user = if is_phi { func.terminator(func[choice].block_arg(position + 1)) } else { choice };
        args[position] = insertion.member_of(func, value, user).into();
    }
    let opcode = if is_phi { G::Phi } else { G::Select };
    let member_type = func.ty(insertion.member);
    let member = Builder::before(func, choice).value(opcode, member_type, &args);
    if is_phi {
        func.move_to(choice, func.after_phis(func[choice].block()));
    }
    let result = Operand::def(func[choice].result());
    func.rewrite(choice, insertion.opcode, &[result, insertion.base.into(), member.into(), insertion.index]);
    func.def_inst(member)
}
