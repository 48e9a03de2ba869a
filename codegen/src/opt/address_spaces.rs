//! Makes accesses through generic pointers use the address space that those were cast from.
//!
//! The space flows through `PtrAdd`, `Copy`, phis and selects, optimistically so that it survives loops. Each pointer
//! with a known space gets a twin in that space, and the generic ones that lose their users are removed.

use comber_mir::analysis::{reverse_postorder, users};
use comber_mir::{
    Builder, Flow, Function, G, Inst, InstData, InstFlags, MemOperand, ModuleInfo, Operand, Table, Type, VReg,
};
use smallvec::SmallVec;

use super::clone::Template;
use super::eliminate_dead_code;

/// The most specific type of each generic pointer. It is `None` for a pointer that is only ever undefined.
type PointerTypes = Table<VReg, Option<Type>>;
/// For a generic pointer, the same address in its own space.
type Twins = Table<VReg, Option<VReg>>;

/// Infers address spaces in SSA form. Does nothing to a function that casts no pointer to `generic_space`.
pub fn infer_address_spaces(func: &mut Function, info: &ModuleInfo, generic_space: u8) {
    let generic = info.layout.pointer(generic_space);
    let is_cast_to_generic = |data: &InstData| data.opcode == G::AddrSpaceCast && func.ty(data.result()) == generic;
    if !func.unordered_insts().any(is_cast_to_generic) {
        return;
    }
    let order = reverse_postorder(func, Flow::Wave);
    let insts: Vec<Inst> = order.into_iter().flat_map(|block| func.insts(block)).collect();
    let mut derived: Vec<Inst> = insts.iter().copied().filter(|&inst| derives(func, &func[inst], generic)).collect();
    let types = infer(func, &derived, generic);
    derived.retain(|&inst| types[func[inst].result()].is_some_and(|ty| ty != generic));
    let twins = make_twins(func, info, &derived, &types);
    for inst in insts {
        use_twins(func, inst, &twins);
    }
    eliminate_dead_code(func);
}

/// Whether an instruction makes a generic pointer from other pointers.
fn derives(func: &Function, data: &InstData, generic: Type) -> bool {
    let passes_space_on = matches!(data.generic(), Some(G::AddrSpaceCast | G::PtrAdd | G::Copy | G::Phi | G::Select));
    passes_space_on && func.ty(data.result()) == generic
}

fn infer(func: &Function, derived: &[Inst], generic: Type) -> PointerTypes {
    let mut types = func.vreg_table(Some(generic));
    for reg in func.vregs().filter(|&reg| func.is_undef(reg)) {
        types[reg] = None;
    }
    let mut is_derived = func.inst_table(false);
    for &inst in derived {
        types[func[inst].result()] = None;
        is_derived[inst] = true;
    }
    let users = users(func);
    let mut work: Vec<Inst> = derived.iter().rev().copied().collect();
    while let Some(inst) = work.pop() {
        let data = &func[inst];
        let ty = if data.opcode == G::AddrSpaceCast {
            Some(func.ty(data.arg(0)))
        } else {
            let sources = data.uses().filter(|&reg| func.ty(reg) == generic).filter_map(|reg| types[reg]);
            sources.reduce(|left, right| if left == right { left } else { generic })
        };
        if types[data.result()] != ty {
            types[data.result()] = ty;
            work.extend(users[data.result()].iter().filter(|&&user| is_derived[user]));
        }
    }
    types
}

fn make_twins(func: &mut Function, info: &ModuleInfo, derived: &[Inst], types: &PointerTypes) -> Twins {
    // A phi may use a twin that is defined later, so all of them are named first.
    let mut twins = func.vreg_table(None);
    for &inst in derived {
        let result = func[inst].result();
        if func[inst].opcode == G::AddrSpaceCast {
            twins[result] = Some(func[inst].arg(0));
        } else if let Some(ty) = types[result] {
            twins[result] = Some(func.new_vreg(ty));
        }
    }
    for &inst in derived {
        if func[inst].opcode != G::AddrSpaceCast
            && let Some(ty) = types[func[inst].result()]
        {
            define_twin(func, info, inst, ty, &twins);
        }
    }
    twins
}

/// Repeats an operation on generic pointers, on their twins of type `ty`.
fn define_twin(func: &mut Function, info: &ModuleInfo, inst: Inst, ty: Type, twins: &Twins) {
    let generic = func.ty(func[inst].result());
    let mut template = Template::of(&func[inst]);
    template.map_regs(|reg| match twins[reg] {
        Some(twin) => twin,
        None if func.ty(reg) == generic => func.undef(ty),
        None => reg,
    });
    if template.opcode == G::PtrAdd {
        let offset = func[inst].arg(1);
        let resized = resize_offset(&mut Builder::before(func, inst), offset, info.layout.offset_type(ty.space()));
        template.operands[2] = resized.into();
    }
    let twin = template.insert(func, func.after(inst));
    // A sum that does not wrap as a generic pointer may wrap as a narrower one.
    if ty.bits() < generic.bits() && !func[twin].flags.contains(InstFlags::INBOUNDS) {
        func[twin].flags -= InstFlags::NUW;
    }
}

fn resize_offset(builder: &mut Builder, offset: VReg, ty: Type) -> VReg {
    match builder.int_of(offset) {
        Some(constant) => builder.int(ty, constant),
        None => builder.resize(G::SExt, ty, offset),
    }
}

fn use_twins(func: &mut Function, inst: Inst, twins: &Twins) {
    match func[inst].generic() {
        Some(G::Load | G::AtomicRmw | G::CmpXchg | G::MemSet | G::MaskedLoad) => access_twins(func, inst, &[0], twins),
        Some(G::Store | G::MaskedStore) => access_twins(func, inst, &[1], twins),
        Some(G::MemCopy | G::MemMove) => access_twins(func, inst, &[0, 1], twins),
        Some(G::AddrSpaceCast) => {
            let result = func[inst].result();
            if let Some(source) = twins[func[inst].arg(0)]
                && func.ty(source) == func.ty(result)
            {
                func.rewrite(inst, G::Copy, &[Operand::def(result), source.into()]);
            }
        }
        Some(G::ICmp) => {
            if let Some(left) = twins[func[inst].arg(0)]
                && let Some(right) = twins[func[inst].arg(1)]
                && func.ty(left) == func.ty(right)
            {
                func[inst].args_mut()[..2].copy_from_slice(&[left.into(), right.into()]);
            }
        }
        _ => {}
    }
}

/// `addresses` has the index of the argument that each memory operand describes.
fn access_twins(func: &mut Function, inst: Inst, addresses: &[usize], twins: &Twins) {
    let mut mem = SmallVec::<[MemOperand; 2]>::from_slice(func[inst].mem());
    for (access, &index) in mem.iter_mut().zip(addresses) {
        if let Some(address) = twins[func[inst].arg(index)] {
            func[inst].args_mut()[index] = address.into();
            access.space = func.ty(address).space();
        }
    }
    if mem[..] != *func[inst].mem() {
        func.set_mem(inst, &mem);
    }
}
