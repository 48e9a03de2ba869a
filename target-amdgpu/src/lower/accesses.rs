//! Notes on each memory access which object it lies in, and on each load whether the kernel can have changed what it
//! reads. The scheduler may then reorder accesses to different objects, and selection use the scalar cache.
//!
//! Needs generic SSA form, with the kernel's parameters still in place. One walk lists the instructions that make
//! pointers and those that have effects, and the rest works on those lists.

use comber_amdgpu_mc::Flags;
use comber_mir::{
    Constant, Def, Effects, Flow, Function, G, GlobalId, InstData, MemFlags, MemObject, MemOperand, Operand,
    ParamFlags, Result, Scratch, TableIn, VReg,
};

use super::clobbers::{Clobbers, Event};
use crate::abi::lds::fixed_address;
use crate::context::Context;
use crate::info::gpu::space;
use crate::intrinsics::{BufferAccess, BufferKind, Builtin, Lowering};

/// What a pointer is derived from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Root {
    /// The analysis has not reached it yet.
    Pending,
    Object(MemObject),
    /// A parameter without `noalias`: it may overlap other such, but no object that is known.
    Shared,
    Unknown,
}

impl Root {
    /// The root of a pointer that may be either of two.
    fn meet(self, other: Root) -> Root {
        match (self, other) {
            (Root::Pending, known) | (known, Root::Pending) => known,
            _ if self == other => self,
            _ => Root::Unknown,
        }
    }
}

struct Roots<'r, 'a> {
    func: &'r Function<'a>,
    cx: &'r Context<'r>,
    roots: TableIn<'r, VReg, Root>,
}

impl Roots<'_, '_> {
    fn of(&self, pointer: VReg) -> Root {
        if let Def::Param(index) = self.func.def(pointer) {
            let is_alone = self.param_is(index, ParamFlags::NO_ALIAS);
            return if is_alone { Root::Object(MemObject::Param(index)) } else { Root::Shared };
        }
        match self.func.constant_of(pointer) {
            Some(Constant::Global { id, .. }) => self.of_global(id),
            Some(_) => Root::Unknown,
            None => self.roots[pointer],
        }
    }

    fn of_global(&self, id: GlobalId) -> Root {
        let Some(variable) = self.cx.info[id].variable() else { return Root::Shared };
        let is_in_lds = variable.space == space::LOCAL;
        // All dynamic LDS is one object, whatever it is called, and variables at fixed addresses may overlap.
        let is_dynamic_lds = is_in_lds && self.cx.info.types.size_of(variable.ty) == 0;
        if is_dynamic_lds || fixed_address(variable).is_some() {
            Root::Unknown
        } else if is_in_lds || variable.is_constant {
            Root::Object(MemObject::Global(id))
        } else {
            Root::Shared
        }
    }

    fn param_is(&self, index: u32, flags: ParamFlags) -> bool {
        self.cx.info.signature(self.func).params[index as usize].flags.contains(flags)
    }

    fn derive(&self, data: &InstData) -> Root {
        match data.generic() {
            Some(G::FrameIndex) if let &[Operand::Frame(object)] = data.args() => {
                Root::Object(MemObject::Frame(object))
            }
            Some(G::PtrAdd | G::AddrSpaceCast | G::Copy | G::Freeze) => self.of(data.arg(0)),
            Some(G::Select) => self.of(data.arg(1)).meet(self.of(data.arg(2))),
            Some(G::Phi) => data.uses().map(|value| self.of(value)).fold(Root::Pending, Root::meet),
            // What is left of those that pass a root on makes a buffer resource.
            _ => self.of(data.arg(1)),
        }
    }

    /// `pointers` are in reverse postorder, so only a phi can need a second sweep.
    fn solve(&mut self, pointers: &[&InstData]) {
        for data in pointers {
            self.roots[data.result()] = Root::Pending;
        }
        let has_phis = pointers.iter().any(|data| data.is_phi());
        loop {
            let mut changed = false;
            for data in pointers {
                let root = self.derive(data);
                changed |= std::mem::replace(&mut self.roots[data.result()], root) != root;
            }
            if !changed || !has_phis {
                return;
            }
        }
    }
}

/// Whether an instruction makes a pointer whose root may be known.
#[inline]
fn passes_root_on(func: &Function, data: &InstData) -> bool {
    let may_pass = match data.generic() {
        Some(G::FrameIndex | G::PtrAdd | G::AddrSpaceCast | G::Copy | G::Freeze | G::Select | G::Phi) => true,
        Some(G::Intrinsic) => Builtin::of(data) == Some(Builtin::MakeBufferResource),
        _ => false,
    };
    may_pass && func.ty(data.result()).is_pointer()
}

/// The pointer or the resource that an instruction accesses, and what is known of the access.
#[inline]
pub(super) fn access(data: &InstData) -> Option<(VReg, MemOperand)> {
    match data.generic()? {
        G::Load | G::AtomicRmw | G::CmpXchg => Some((data.arg(0), data.mem()[0])),
        G::Store => Some((data.arg(1), data.mem()[0])),
        G::Intrinsic if let Lowering::Load(opcode) = Builtin::of(data)?.row().lowering => {
            let space = if opcode.desc().is(Flags::DS) { space::LOCAL } else { space::GLOBAL };
            Some((data.arg(1), MemOperand::new(MemFlags::LOAD, space, 0, 1)))
        }
        _ => {
            let buffer = BufferAccess::of(data).filter(|buffer| buffer.kind != BufferKind::LoadLds)?;
            let resource = data.arg(1 + buffer.kind.data_count());
            let mut flags = MemFlags::empty();
            flags.set(MemFlags::LOAD, data.generic_effects().contains(Effects::LOAD));
            flags.set(MemFlags::STORE, data.generic_effects().contains(Effects::STORE));
            Some((resource, MemOperand::new(flags, space::BUFFER_RESOURCE, 0, 1)))
        }
    }
}

/// The global memory that a function may write.
struct Writes<'s> {
    /// For each parameter with `noalias`, whether it is written through.
    params: &'s mut [bool],
    /// It writes through a pointer whose root is unknown.
    unknown: bool,
}

impl Writes<'_> {
    fn add(&mut self, root: Root) {
        match root {
            Root::Object(MemObject::Param(index)) => self.params[index as usize] = true,
            Root::Unknown | Root::Pending => self.unknown = true,
            Root::Object(_) | Root::Shared => {}
        }
    }
}

pub(crate) fn annotate_accesses(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    let mut pointers = scratch.list_for(func.inst_count());
    let mut events = scratch.list_for(func.inst_count());
    for &block in func.dominators(Flow::Wave).rpo() {
        for (inst, data) in func.entries(block) {
            if passes_root_on(func, data) {
                pointers.push(data);
            } else if data.generic().is_none_or(|opcode| !opcode.effects().is_empty()) {
                events.extend(Event::of(func, inst, data));
            }
        }
    }
    let mut roots = Roots { func, cx, roots: scratch.vreg_table(func, Root::Unknown) };
    roots.solve(&pointers);

    let mut writes = Writes { params: scratch.slice_of(false, func.params().len()), unknown: false };
    let clobbers = Clobbers::new(func, &events, scratch);
    note_objects(&roots, &clobbers, &mut events, &mut writes);
    for (_, mem) in events.iter_mut().filter_map(|event| event.access.as_mut()) {
        if is_invariant(mem, &roots, &writes) {
            mem.flags |= MemFlags::INVARIANT;
        }
    }
    drop((pointers, roots));
    for event in &events {
        if let Some((_, mem)) = event.access {
            func.set_mem(event.inst, &[mem]);
        }
    }
    Ok(())
}

/// Gives each access its object, and `NO_CLOBBER` if it is a load that nothing before it can have affected.
fn note_objects(roots: &Roots, clobbers: &Clobbers, events: &mut [Event], writes: &mut Writes) {
    for of_block in events.chunk_by_mut(|first, second| first.block == second.block) {
        // A function's caller may have written anything.
        let mut is_clobbered = clobbers.at_start(of_block[0].block) || roots.cx.kernel.is_callee;
        for event in of_block {
            let mut root = Root::Unknown;
            if let Some((pointer, mem)) = &mut event.access {
                root = roots.of(*pointer);
                mem.object = if let Root::Object(object) = root { object } else { MemObject::Unknown };
                if !is_clobbered && mem.space == space::GLOBAL && !mem.flags.contains(MemFlags::STORE) {
                    mem.flags |= MemFlags::NO_CLOBBER;
                }
            }
            if event.changes_global {
                writes.add(root);
            }
            is_clobbered |= clobbers.reveals_change(event);
        }
    }
}

/// Whether an access is a plain load of memory that nothing writes during the launch.
fn is_invariant(mem: &MemOperand, roots: &Roots, writes: &Writes) -> bool {
    if !mem.is_simple() || mem.flags.contains(MemFlags::STORE) {
        return false;
    }
    match (mem.space, mem.object) {
        (space::CONSTANT | space::CONSTANT_32BIT, _) => true,
        (space::LOCAL, _) => false,
        // A function's caller may write anything before the launch is over.
        _ if roots.cx.kernel.is_callee => false,
        (_, MemObject::Param(index)) => {
            let may_be_written = writes.params[index as usize] || writes.unknown;
            roots.param_is(index, ParamFlags::READ_ONLY) || !may_be_written
        }
        _ => false,
    }
}
