//! Writes at run time the first values that SPIR-V cannot state: those of work-group memory, and the addresses in a
//! kernel's private constants, of which each function has its own copy.
//!
//! Needs generic SSA form and keeps it. No optimiser may run afterwards on a kernel, since constants are written.

use comber_mir::IntPredicate::{Eq, Ult};
use comber_mir::{
    Builder, Constant, Error, Function, G, Global, GlobalId, InitPointer, Initializer, MemFlags, MemOperand,
    ModuleInfo, Position, Result, Type, VReg, Variable, Visibility,
};
use rustc_hash::FxHashSet;
use spirv::{BuiltIn, MemorySemantics, Op, Scope};

use crate::context::Context;
use crate::control::{repeat, when};
use crate::functions::is_entry_point;
use crate::instructions::{BuildSpirv, Pseudo};
use crate::triple::Target;
use crate::types::space;

/// Whether a global is a constant in address space 0, which a kernel module has only inside functions.
pub(crate) fn is_private_constant(global: &Global) -> bool {
    global.variable().is_some_and(|variable| variable.space == space::FUNCTION && variable.is_constant)
}

/// The globals that a function names, each once.
pub(crate) fn named_globals(func: &Function) -> Vec<GlobalId> {
    let mut seen = FxHashSet::default();
    let uses = func.all_insts().flat_map(|inst| func[inst].uses());
    uses.filter_map(|reg| func.global_of(reg)).filter(|&id| seen.insert(id)).collect()
}

/// Where code goes that is to run first: after the stack objects, which must stay in the entry block.
fn prologue(func: &mut Function) -> Position {
    let entry = func.entry();
    let objects: Vec<_> = func.insts(entry).filter(|&inst| func[inst].opcode == G::FrameIndex).collect();
    let first = func.insts(entry).find(|&inst| func[inst].opcode != G::FrameIndex);
    let at = Position::Before(first.expect("a block has a terminator"));
    objects.into_iter().for_each(|object| func.move_to(object, at));
    at
}

fn address(b: &mut Builder, info: &ModuleInfo, id: GlobalId, offset: i64) -> VReg {
    let space = info[id].variable().map_or(space::FUNCTION, |variable| variable.space);
    b.constant(info.layout.pointer(space), Constant::Global { id, offset })
}

/// Stores the addresses in the private constants that a kernel module's function can reach.
pub(crate) fn link_private_constants(func: &mut Function, cx: &Context) -> Result<()> {
    if cx.target.is_shader || !cx.has_private_constants {
        return Ok(());
    }
    let info = &cx.info;
    let loc = info[func.symbol].loc;
    let mut work = named_globals(func);
    work.retain(|&id| is_private_constant(&info[id]));
    if let Some(&id) = work.first()
        && can_point_to_stack(info.signature(func).result)
    {
        let what = format!("a function that may return the address of `{}`, and is not inlined,", info[id].name);
        return Err(Error::unsupported(loc, what));
    }

    let mut seen: FxHashSet<GlobalId> = work.iter().copied().collect();
    let start = func.start(func.entry());
    let b = &mut Builder::new(func, start, loc);
    while let Some(holder) = work.pop() {
        let Some(Variable { initializer: Initializer::Data { pointers, .. }, align, .. }) = info[holder].variable()
        else {
            continue;
        };
        for &InitPointer { offset, ty, target, addend } in pointers {
            let mut value = address(b, info, target, addend);
            if b.ty(value) != ty {
                value = b.cast(if ty.is_pointer() { G::AddrSpaceCast } else { G::PtrToInt }, ty, value);
            }
            let place = address(b, info, holder, offset as i64);
            let whole = MemOperand::new(MemFlags::STORE, space::FUNCTION, 0, *align);
            b.store(value, place, whole.part(offset as u32, info.types.store_size(ty) as u32));
            if is_private_constant(&info[target]) && seen.insert(target) {
                work.push(target);
            }
        }
    }
    Ok(())
}

/// Whether a value of this type is a pointer that may be to private memory.
pub(crate) fn can_point_to_stack(ty: Type) -> bool {
    ty.is_pointer() && matches!(ty.space(), space::FUNCTION | space::GENERIC)
}

/// Whether a global is work-group memory that has a first value.
///
/// clang gives zeros to every `groupshared` variable, though HLSL leaves them undefined. Those are the hidden ones.
pub(crate) fn has_shared_value(target: Target, global: &Global) -> bool {
    let Some(variable) = global.variable().filter(|variable| variable.space == space::WORKGROUP) else { return false };
    match variable.initializer {
        Initializer::External | Initializer::Undef => false,
        Initializer::Zero => !target.is_shader || global.visibility != Visibility::Hidden,
        Initializer::Data { .. } => true,
    }
}

/// Has the first work-item of an entry point fill such memory, while the others wait.
pub(crate) fn fill_work_group_memory(func: &mut Function, cx: &Context) {
    if cx.filled_variables.is_empty() || !is_entry_point(cx.target, cx.info.signature(func)) {
        return;
    }
    let has_calls = func.unordered_insts().any(|data| data.opcode == G::Call);
    let mut variables = if has_calls { cx.filled_variables.clone() } else { named_globals(func) };
    variables.retain(|&id| has_shared_value(cx.target, &cx.info[id]));
    if variables.is_empty() {
        return;
    }

    let at = prologue(func);
    let loc = cx.info[func.symbol].loc;
    let b = &mut Builder::new(func, at, loc);
    let id_type = if cx.target.is_shader { Type::I32 } else { cx.target.size_type() };
    let ids = b.spirv_value(Pseudo::LoadBuiltIn, id_type.vector(3), &[(BuiltIn::LocalInvocationId as i64).into()]);
    let [x, y, z] = [0, 1, 2].map(|dimension| b.lane(ids, dimension));
    let across = b.binary(G::Or, x, y);
    let all = b.binary(G::Or, across, z);
    let is_first = b.icmp_imm(Eq, all, 0);
    when(b, is_first, |b| variables.iter().for_each(|&id| fill(b, cx, id)));

    let group = b.word(Scope::Workgroup as u32);
    let semantics = b.word((MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY).bits());
    b.spirv_statement(Op::ControlBarrier, &[group.into(), group.into(), semantics.into()]);
    func.recompute_edges();
}

/// Clears a variable in a loop, and then stores the units that are not zero.
fn fill(b: &mut Builder, cx: &Context, id: GlobalId) {
    const WIDEST_UNIT: u32 = 8;
    let Some(variable) = cx.info[id].variable() else { return };
    let table = &cx.info.types;
    let size = table.size_of(variable.ty);
    if size == 0 {
        return;
    }
    let unit = table.align_of(variable.ty).min(variable.align).min(WIDEST_UNIT);
    let base = address(b, &cx.info, id, 0);
    let start = b.int(cx.target.size_type(), 0);
    repeat(b, [start], |b, [offset]| {
        let place = b.binary(G::PtrAdd, base, offset);
        let zero = b.int(Type::int(8 * unit), 0);
        b.store(zero, place, MemOperand::new(MemFlags::STORE, space::WORKGROUP, unit, unit));
        let next = b.binary_imm(G::Add, offset, unit.into());
        (b.icmp_imm(Ult, next, size as i64), [next])
    });
    let Initializer::Data { bytes, .. } = &variable.initializer else { return };
    for (offset, chunk) in (0..).step_by(unit as usize).zip(bytes.chunks(unit as usize)) {
        let bits = chunk.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
        if bits != 0 {
            let value = b.bits(Type::int(8 * unit), bits);
            let place = address(b, &cx.info, id, offset);
            b.store(value, place, MemOperand::new(MemFlags::STORE, space::WORKGROUP, unit, unit));
        }
    }
}
