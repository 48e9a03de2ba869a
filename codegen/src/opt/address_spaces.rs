//! Makes accesses through generic pointers use the address space that those were cast from.
//!
//! The space flows through `PtrAdd`, `Copy`, phis and selects, optimistically so that it survives loops. Each pointer
//! with a known space gets a twin in that space, and the generic ones that lose their users are removed.

use comber_mir::{
    Builder, Flow, Function, G, Inst, InstData, InstFlags, ListsIn, MemOperand, ModuleInfo, Operand, Scratch, TableIn,
    Type, VReg,
};
use smallvec::SmallVec;

use super::clone::Template;
use super::eliminate_dead_code_in;

/// The most specific type of each generic pointer. It is `None` for a pointer that is only ever undefined.
type PointerTypes<'s> = TableIn<'s, VReg, Option<Type>>;
/// For a generic pointer, the same address in its own space.
type Twins<'s> = TableIn<'s, VReg, Option<VReg>>;

/// Infers address spaces in SSA form. Does nothing to a function that casts no pointer to `generic_space`.
pub fn infer_address_spaces(func: &mut Function, info: &ModuleInfo, generic_space: u8) {
    infer_address_spaces_in(func, info, generic_space, &Scratch::new());
}

/// As [`infer_address_spaces`], in a scratch.
pub fn infer_address_spaces_in(func: &mut Function, info: &ModuleInfo, generic_space: u8, scratch: &Scratch) {
    let generic = info.layout.pointer(generic_space);
    let is_cast_to_generic = |data: &InstData| data.opcode == G::AddrSpaceCast && func.ty(data.result()) == generic;
    if !func.may_have(G::AddrSpaceCast) || !func.unordered_insts().any(is_cast_to_generic) {
        return;
    }
    let mut insts = scratch.list_for(func.inst_count());
    let mut derived = scratch.list_for(func.inst_count());
    for &block in func.dominators(Flow::Wave).rpo() {
        for (inst, data) in func.entries(block) {
            insts.push(inst);
            if derives(func, data, generic) {
                derived.push(inst);
            }
        }
    }
    let types = infer(func, &derived, generic, scratch);
    derived.retain(|&inst| types[func[inst].result()].is_some_and(|ty| ty != generic));
    let twins = make_twins(func, info, &derived, &types, scratch);
    for inst in insts {
        use_twins(func, inst, &twins);
    }
    eliminate_dead_code_in(func, scratch);
}

/// Whether an instruction makes a generic pointer from other pointers.
fn derives(func: &Function, data: &InstData, generic: Type) -> bool {
    let passes_space_on = matches!(data.generic(), Some(G::AddrSpaceCast | G::PtrAdd | G::Copy | G::Phi | G::Select));
    passes_space_on && func.ty(data.result()) == generic
}

fn infer<'s>(func: &Function, derived: &[Inst], generic: Type, scratch: &'s Scratch) -> PointerTypes<'s> {
    let mut types = scratch.vreg_table(func, Some(generic));
    for reg in func.constants().filter(|&reg| func.is_undef(reg)) {
        types[reg] = None;
    }
    let mut uses = scratch.list_for(2 * derived.len());
    for &inst in derived {
        types[func[inst].result()] = None;
        uses.extend(func[inst].uses().map(|reg| (reg, inst)));
    }
    let users = ListsIn::group_in(&uses, scratch);
    let mut work = scratch.collect(derived.iter().rev().copied());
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
            work.extend_from_slice(&users[data.result()]);
        }
    }
    types
}

fn make_twins<'s>(
    func: &mut Function,
    info: &ModuleInfo,
    derived: &[Inst],
    types: &PointerTypes,
    scratch: &'s Scratch,
) -> Twins<'s> {
    // A phi may use a twin that is defined later, so all of them are named first.
    let mut twins = scratch.vreg_table(func, None);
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
