//! Makes accesses through generic pointers use the address space that those were cast from.
//!
//! The space flows through `PtrAdd`, `Copy`, phis and selects, optimistically so that it survives loops. Each pointer
//! with a known space gets a twin in that space, and the generic ones that lose their users are removed.

use comber_mir::analysis::{reverse_postorder, users};
use comber_mir::{Builder, Flow, Function, G, Inst, InstFlags, MemOperand, ModuleInfo, Operand, Table, Type, VReg};
use smallvec::SmallVec;

use super::clone::Template;
use super::eliminate_dead_code;

/// Does nothing to a function that casts no pointer to `generic_space`.
pub fn infer_address_spaces(func: &mut Function, info: &ModuleInfo, generic_space: u8) {
    let generic = info.layout.pointer(generic_space);
    if !func.all_insts().any(|inst| func[inst].opcode == G::AddrSpaceCast && func.ty(func[inst].result()) == generic) {
        return;
    }
    let insts: Vec<Inst> =
        reverse_postorder(func, Flow::Wave).into_iter().flat_map(|block| func.insts(block)).collect();
    let is_derived = |&inst: &Inst| {
        matches!(func[inst].generic(), Some(G::AddrSpaceCast | G::PtrAdd | G::Copy | G::Phi | G::Select))
            && func.ty(func[inst].result()) == generic
    };
    let mut derived: Vec<Inst> = insts.iter().copied().filter(is_derived).collect();
    let types = infer(func, &derived, generic);
    derived.retain(|&inst| types[func[inst].result()].is_some_and(|ty| ty != generic));
    let twins = make_twins(func, info, &derived, &types, generic);
    insts.into_iter().for_each(|inst| use_twins(func, inst, &twins));
    eliminate_dead_code(func);
}

/// The most specific pointer type of each generic pointer; `None` for one that is only ever undefined.
fn infer(func: &Function, derived: &[Inst], generic: Type) -> Table<VReg, Option<Type>> {
    let (mut types, mut is_derived) = (func.vreg_table(Some(generic)), func.inst_table(false));
    func.vregs().filter(|&reg| func.is_undef(reg)).for_each(|reg| types[reg] = None);
    derived.iter().for_each(|&inst| (types[func[inst].result()], is_derived[inst]) = (None, true));
    let users = users(func);
    let mut work: Vec<Inst> = derived.iter().rev().copied().collect();
    while let Some(data) = work.pop().map(|inst| &func[inst]) {
        let ty = if data.opcode == G::AddrSpaceCast {
            Some(func.ty(data.arg(0)))
        } else {
            let sources = data.uses().filter(|&reg| func.ty(reg) == generic).filter_map(|reg| types[reg]);
            sources.reduce(|left, right| if left == right { left } else { generic })
        };
        if std::mem::replace(&mut types[data.result()], ty) != ty {
            work.extend(users[data.result()].iter().filter(|&&user| is_derived[user]));
        }
    }
    types
}

fn make_twins(
    func: &mut Function,
    info: &ModuleInfo,
    derived: &[Inst],
    types: &Table<VReg, Option<Type>>,
    generic: Type,
) -> Table<VReg, Option<VReg>> {
    let mut twins = func.vreg_table(None);
    for &inst in derived {
        let (result, is_cast) = (func[inst].result(), func[inst].opcode == G::AddrSpaceCast);
        twins[result] = if is_cast { Some(func[inst].arg(0)) } else { types[result].map(|ty| func.new_vreg(ty)) };
    }
    for &inst in derived {
        let Some(ty) = types[func[inst].result()].filter(|_| func[inst].opcode != G::AddrSpaceCast) else { continue };
        let mut template = Template::of(&func[inst]);
        template
            .map_regs(|reg| if func.ty(reg) == generic { twins[reg].unwrap_or_else(|| func.undef(ty)) } else { reg });
        if template.opcode == G::PtrAdd {
            let offset = func[inst].arg(1);
            template.operands[2] =
                resize_offset(&mut Builder::before(func, inst), offset, info.layout.offset_type(ty.space())).into();
        }
        let twin = template.insert(func, func.after(inst));
        if ty.bits() < generic.bits() && !func[twin].flags.contains(InstFlags::INBOUNDS) {
            func[twin].flags -= InstFlags::NUW;
        }
    }
    twins
}

fn resize_offset(builder: &mut Builder, offset: VReg, ty: Type) -> VReg {
    match builder.int_of(offset) {
        Some(constant) => builder.int(ty, constant),
        None => builder.resize(G::SExt, ty, offset),
    }
}

fn use_twins(func: &mut Function, inst: Inst, twins: &Table<VReg, Option<VReg>>) {
    let twin = |func: &Function, index: usize| twins[func[inst].arg(index)];
    // The argument that each memory operand describes.
    let addresses: &[usize] = match func[inst].generic() {
        Some(G::Load | G::AtomicRmw | G::CmpXchg | G::MemSet | G::MaskedLoad) => &[0],
        Some(G::Store | G::MaskedStore) => &[1],
        Some(G::MemCopy | G::MemMove) => &[0, 1],
        Some(G::AddrSpaceCast) => {
            let result = func[inst].result();
            if let Some(source) = twin(func, 0).filter(|&source| func.ty(source) == func.ty(result)) {
                func.rewrite(inst, G::Copy, &[Operand::def(result), source.into()]);
            }
            return;
        }
        Some(G::ICmp) => {
            if let Some((left, right)) =
                twin(func, 0).zip(twin(func, 1)).filter(|&(left, right)| func.ty(left) == func.ty(right))
            {
                func[inst].args_mut()[..2].copy_from_slice(&[left.into(), right.into()]);
            }
            return;
        }
        _ => return,
    };
    let mut mem = SmallVec::<[MemOperand; 2]>::from_slice(func[inst].mem());
    for (access, &index) in mem.iter_mut().zip(addresses) {
        if let Some(address) = twin(func, index) {
            func[inst].args_mut()[index] = address.into();
            access.space = func.ty(address).space();
        }
    }
    if mem[..] != *func[inst].mem() {
        func.set_mem(inst, &mem);
    }
}
