//! Splits the phis, selects, freezes, loads and stores of structs and arrays into one for each member.
//!
//! A `Build` then defines the old result, and the combiner folds the extractions from it.

use comber_mir::{Builder, Composite, Function, G, Inst, InstFlags, ModuleInfo, Operand, Type, TypeTable, VReg};

/// The type that an instruction moves, if it is one to split.
fn moved_composite(func: &Function, types: &TypeTable, inst: Inst) -> Option<Type> {
    let ty = match func[inst].generic()? {
        G::Phi | G::Select | G::Freeze | G::Load => func.ty(func[inst].result()),
        G::Store => func.ty(func[inst].arg(0)),
        _ => return None,
    };
    matches!(types.composite(ty)?, Composite::Struct { .. } | Composite::Array { .. }).then_some(ty)
}

/// Afterwards no struct or array is loaded, stored, selected, frozen or merged by a phi.
pub fn split_composites(func: &mut Function, info: &ModuleInfo) {
    if !func.vregs().any(|reg| func.ty(reg).is_composite()) {
        return;
    }
    let types = &info.types;
    let mut work: Vec<Inst> = func.all_insts().filter(|&inst| moved_composite(func, types, inst).is_some()).collect();
    while let Some(inst) = work.pop() {
        let Some(ty) = moved_composite(func, types, inst) else { continue };
        let mut results = Vec::new();
        for (index, (member, offset)) in (0..).map_while(|index| Some((index, types.member(ty, index)?))) {
            let part = member_operation(func, info, inst, index as i64, member, offset as u32);
            results.extend(func[part].results().map(Operand::from));
            work.push(part);
        }
        if let Some(whole) = func[inst].defs().first().and_then(|def| def.vreg()) {
            let at = if func[inst].is_phi() { func.after_phis(func[inst].block()) } else { func.after(inst) };
            let loc = func[inst].loc;
            Builder::new(func, at, loc).define(G::Build, whole, &results);
        }
        func.erase(inst);
    }
}

/// Does what `inst` does for the member of type `ty` at `index`, which lies `offset` bytes in.
fn member_operation(func: &mut Function, info: &ModuleInfo, inst: Inst, index: i64, ty: Type, offset: u32) -> Inst {
    let (opcode, mem) = (func[inst].opcode, func[inst].mem().first().copied());
    let mut operands = func[inst].operands().to_vec();
    let extract = |func: &mut Function, before: Inst, whole: VReg| {
        Builder::before(func, before).value(G::ExtractValue, ty, &[whole.into(), index.into()])
    };
    for position in 0..operands.len() {
        let Some(reg) = operands[position].reg() else { continue };
        let value = reg.vreg().expect("generic operands are virtual");
        operands[position] = if reg.is_def() {
            Operand::def(func.new_vreg(ty))
        } else if func.ty(value).is_composite() {
            let pred = operands.get(position + 1).and_then(|next| next.block());
            extract(func, pred.map_or(inst, |pred| func.terminator(pred)), value).into()
        } else if let Some(mem) = mem {
            let offset = func.int(info.layout.offset_type(mem.space), offset.into());
            let flags = InstFlags::INBOUNDS | InstFlags::NUW;
            Builder { flags, ..Builder::before(func, inst) }.binary(G::PtrAdd, value, offset).into()
        } else {
            continue;
        };
    }
    let part = Builder::before(func, inst).inst(opcode, &operands);
    if let Some(mem) = mem {
        func.set_mem(part, &[mem.part(offset, info.types.store_size(ty) as u32)]);
    }
    part
}
