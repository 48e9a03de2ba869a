//! Splits the phis, selects, freezes, loads and stores of structs and arrays into one for each member.
//!
//! A `Build` then defines the old result, and the combiner folds the extractions from it. Needs SSA form and keeps it.

use comber_mir::{Builder, Composite, Function, G, Inst, ModuleInfo, Operand, Type, TypeTable, VReg};

use super::pointers::offset_within_object;

/// A member of a struct or an array.
#[derive(Clone, Copy)]
struct Member {
    index: i64,
    ty: Type,
    /// In bytes.
    offset: u32,
}

/// Afterwards no struct or array is loaded, stored, selected, frozen or merged by a phi.
pub fn split_composites(func: &mut Function, info: &ModuleInfo) {
    let types = &info.types;
    if types.composites().next().is_none() || !func.vregs().any(|reg| func.ty(reg).is_composite()) {
        return;
    }
    let mut work: Vec<Inst> = func.all_insts().filter(|&inst| moved_composite(func, types, inst).is_some()).collect();
    while let Some(inst) = work.pop() {
        let Some(whole_type) = moved_composite(func, types, inst) else { continue };
        let mut results = Vec::new();
        for index in 0..types.member_count(whole_type) {
            let (ty, offset) = types.member(whole_type, index).expect("the index is in range");
            let part = member_operation(func, info, inst, Member { index: index as i64, ty, offset: offset as u32 });
            results.extend(func[part].results().map(Operand::from));
            work.push(part);
        }
        if func[inst].opcode != G::Store {
            let whole = func[inst].result();
            let at = if func[inst].is_phi() { func.after_phis(func[inst].block()) } else { func.after(inst) };
            let loc = func[inst].loc;
            Builder::new(func, at, loc).define(G::Build, whole, &results);
        }
        func.erase(inst);
    }
}

/// The type that an instruction moves, if it is one to split.
fn moved_composite(func: &Function, types: &TypeTable, inst: Inst) -> Option<Type> {
    let ty = match func[inst].generic()? {
        G::Phi | G::Select | G::Freeze | G::Load => func.ty(func[inst].result()),
        G::Store => func.ty(func[inst].arg(0)),
        _ => return None,
    };
    match types.composite(ty)? {
        Composite::Struct { .. } | Composite::Array { .. } => Some(ty),
        Composite::Opaque { .. } => None,
    }
}

/// Makes an instruction that does for one member what `inst` does for the whole.
fn member_operation(func: &mut Function, info: &ModuleInfo, inst: Inst, member: Member) -> Inst {
    let opcode = func[inst].opcode;
    let mem = func[inst].mem().first().copied();
    let mut operands = func[inst].operands().to_vec();
    for position in 0..operands.len() {
        let Some(reg) = operands[position].reg() else { continue };
        let value = reg.vreg().expect("generic operands are virtual");
        if reg.is_def() {
            operands[position] = Operand::def(func.new_vreg(member.ty));
        } else if func.ty(value).is_composite() {
            // A phi uses each value at the end of the predecessor that follows it among the operands.
            let pred = operands.get(position + 1).and_then(|next| next.block());
            let user = pred.map_or(inst, |pred| func.terminator(pred));
            operands[position] = extract_before(func, user, value, member).into();
        } else if mem.is_some() {
            operands[position] = offset_within_object(func, info, inst, value, member.offset).into();
        }
    }
    let part = Builder::before(func, inst).inst(opcode, &operands);
    if let Some(mem) = mem {
        func.set_mem(part, &[mem.part(member.offset, info.types.store_size(member.ty) as u32)]);
    }
    part
}

fn extract_before(func: &mut Function, user: Inst, whole: VReg, member: Member) -> VReg {
    Builder::before(func, user).value(G::ExtractValue, member.ty, &[whole.into(), member.index.into()])
}
