//! Writes at run time the first values that SPIR-V cannot state: those of work-group memory, and the addresses in a
//! kernel's private constants, of which each function has its own copy.
//!
//! Needs generic SSA form and keeps it. No optimiser may run afterwards on a kernel, since constants are written.

use comber_mir::IntPredicate::{Eq, Ult};
use comber_mir::{
    Builder, Constant, Error, Function, G, GlobalId, InitPointer, Initializer, MemFlags, MemOperand, ModuleInfo,
    Position, Result, VReg,
};
use rustc_hash::FxHashSet;
use spirv::{BuiltIn, MemorySemantics, Op, Scope};

use super::control::{repeat, when};
use crate::context::Context;
use crate::info::code::named_globals;
use crate::info::globals::{has_shared_value, is_private_constant};
use crate::info::inputs::input_type;
use crate::info::instructions::BuildSpirv;
use crate::info::space::{self, can_point_to_stack};
use crate::info::types::{WIDEST_INT_BYTES, int_of_size, little_endian};

/// Where code goes that is to run first: after the stack objects, which must stay in the entry block.
fn prologue(func: &mut Function) -> Position {
    let entry = func.entry();
    let objects: Vec<_> = func.insts(entry).filter(|&inst| func[inst].opcode == G::FrameIndex).collect();
    let first = func.insts(entry).find(|&inst| func[inst].opcode != G::FrameIndex);
    let at = Position::Before(first.expect("a block has a terminator"));
    for object in objects {
        func.move_to(object, at);
    }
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
        let Some(variable) = info[holder].variable() else { continue };
        let Initializer::Data { pointers, .. } = &variable.initializer else { continue };
        for &InitPointer { offset, ty, target, addend } in pointers {
            let mut value = address(b, info, target, addend);
            if b.ty(value) != ty {
                let cast = if ty.is_pointer() { G::AddrSpaceCast } else { G::PtrToInt };
                value = b.cast(cast, ty, value);
            }
            let place = address(b, info, holder, offset as i64);
            let whole = MemOperand::new(MemFlags::STORE, space::FUNCTION, 0, variable.align);
            b.store(value, place, whole.part(offset as u32, info.types.store_size(ty) as u32));
            if is_private_constant(&info[target]) && seen.insert(target) {
                work.push(target);
            }
        }
    }
    Ok(())
}

/// Has the first work-item of an entry point give work-group memory its first values, while the others wait.
pub(crate) fn fill_work_group_memory(func: &mut Function, cx: &Context) {
    if cx.filled_variables.is_empty() || !cx.is_entry_point(func.symbol) {
        return;
    }
    // In a shader, a function that names work-group memory has been inlined.
    let has_calls = !cx.target.is_shader && func.unordered_insts().any(|data| data.opcode == G::Call);
    let mut variables = if has_calls { cx.filled_variables.clone() } else { named_globals(func) };
    variables.retain(|&id| has_shared_value(cx.target, &cx.info[id]));
    if variables.is_empty() {
        return;
    }

    let at = prologue(func);
    let loc = cx.info[func.symbol].loc;
    let b = &mut Builder::new(func, at, loc);
    let id_type = input_type(cx.target, BuiltIn::LocalInvocationId).expect("every module has local ids");
    let ids = b.load_input(BuiltIn::LocalInvocationId, id_type);
    let [x, y, z] = [0, 1, 2].map(|dimension| b.lane(ids, dimension));
    let across = b.binary(G::Or, x, y);
    let all = b.binary(G::Or, across, z);
    let is_first = b.icmp_imm(Eq, all, 0);
    when(b, is_first, |b| {
        for &id in &variables {
            fill(b, cx, id);
        }
    });

    let group = b.word(Scope::Workgroup as u32);
    let semantics = b.word((MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY).bits());
    b.spirv_statement(Op::ControlBarrier, &[group.into(), group.into(), semantics.into()]);
    func.recompute_edges();
}

/// Clears a variable in a loop, and then stores the units that are not zero.
fn fill(b: &mut Builder, cx: &Context, id: GlobalId) {
    let Some(variable) = cx.info[id].variable() else { return };
    let table = &cx.info.types;
    let size = table.size_of(variable.ty);
    if size == 0 {
        return;
    }
    let unit = table.align_of(variable.ty).min(variable.align).min(WIDEST_INT_BYTES);
    let mem = MemOperand::new(MemFlags::STORE, space::WORKGROUP, unit, unit);
    let base = address(b, &cx.info, id, 0);
    let start = b.int(cx.target.size_type(), 0);
    repeat(b, [start], |b, [offset]| {
        let place = b.binary(G::PtrAdd, base, offset);
        let zero = b.int(int_of_size(unit), 0);
        b.store(zero, place, mem);
        let next = b.binary_imm(G::Add, offset, unit.into());
        (b.icmp_imm(Ult, next, size as i64), [next])
    });
    let Initializer::Data { bytes, .. } = &variable.initializer else { return };
    for (offset, chunk) in (0..).step_by(unit as usize).zip(bytes.chunks(unit as usize)) {
        let bits = little_endian(chunk);
        if bits != 0 {
            let value = b.bits(int_of_size(unit), bits);
            let place = address(b, &cx.info, id, offset);
            b.store(value, place, mem);
        }
    }
}
