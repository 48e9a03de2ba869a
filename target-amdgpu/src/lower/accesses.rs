//! Notes on each memory access which object it lies in, and on each load whether the kernel can have changed what it
//! reads. The scheduler may then reorder accesses to different objects, and selection use the scalar cache.
//!
//! Needs generic SSA form, with the kernel's parameters still in place.

use comber_mir::analysis::reverse_postorder;
use comber_mir::{
    Block, Constant, Def, Effects, Flow, Function, G, GlobalId, Inst, InstData, MemFlags, MemObject, MemOperand,
    Operand, ParamFlags, Result, Scratch, Table, VReg,
};

use super::clobbers::{Clobbers, changes_global};
use crate::abi::lds::fixed_address;
use crate::context::Context;
use crate::info::gpu::space;
use crate::intrinsics::{BufferAccess, BufferKind, Builtin};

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
    roots: Table<VReg, Root>,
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
            _ if Builtin::of(data) == Some(Builtin::MakeBufferResource) => self.of(data.arg(1)),
            _ => Root::Unknown,
        }
    }

    fn solve(&mut self, order: &[Block]) {
        let func = self.func;
        let makes_pointer = |data: &&InstData| data.results().any(|result| func.ty(result).is_pointer());
        let insts = order.iter().flat_map(|&block| func.insts(block)).map(|inst| &func[inst]);
        let pointers: Vec<&InstData> = insts.filter(makes_pointer).collect();
        for result in pointers.iter().flat_map(|data| data.results()) {
            self.roots[result] = Root::Pending;
        }
        let mut changed = true;
        while changed {
            changed = false;
            for data in &pointers {
                let root = self.derive(data);
                for result in data.results() {
                    changed |= self.roots[result] != root;
                    self.roots[result] = root;
                }
            }
        }
    }
}

/// A quick test that most instructions fail.
#[inline]
pub(super) fn may_access(data: &InstData) -> bool {
    data.generic().is_none_or(|opcode| !opcode.effects().is_empty())
}

/// The pointer or the resource that an instruction accesses, and what is known of the access.
pub(super) fn access(data: &InstData) -> Option<(VReg, MemOperand)> {
    match data.generic()? {
        G::Load | G::AtomicRmw | G::CmpXchg => Some((data.arg(0), data.mem()[0])),
        G::Store => Some((data.arg(1), data.mem()[0])),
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
struct Writes {
    /// For each parameter with `noalias`, whether it is written through.
    params: Vec<bool>,
    /// It writes through a pointer whose root is unknown.
    unknown: bool,
}

impl Writes {
    fn add(&mut self, root: Root) {
        match root {
            Root::Object(MemObject::Param(index)) => self.params[index as usize] = true,
            Root::Unknown | Root::Pending => self.unknown = true,
            Root::Object(_) | Root::Shared => {}
        }
    }
}

pub(crate) fn annotate_accesses(func: &mut Function, cx: &mut Context, _: &mut Scratch) -> Result<()> {
    let order = reverse_postorder(func, Flow::Wave);
    let mut roots = Roots { func, cx, roots: func.vreg_table(Root::Unknown) };
    roots.solve(&order);

    let mut writes = Writes { params: vec![false; func.params().len()], unknown: false };
    let mut notes = note_objects(&roots, &order, &mut writes);
    for (_, mem) in &mut notes {
        if is_invariant(mem, &roots, &writes) {
            mem.flags |= MemFlags::INVARIANT;
        }
    }
    for (inst, mem) in notes {
        func.set_mem(inst, &[mem]);
    }
    Ok(())
}

/// Each access with its object, and with `NO_CLOBBER` if it is a load that nothing before it can have affected.
fn note_objects(roots: &Roots, order: &[Block], writes: &mut Writes) -> Vec<(Inst, MemOperand)> {
    let func = roots.func;
    let clobbers = Clobbers::new(func);
    let mut notes = Vec::new();
    for &block in order {
        // A function's caller may have written anything.
        let mut is_clobbered = clobbers.at_start(block) || roots.cx.kernel.is_callee;
        for inst in func.insts(block).filter(|&inst| may_access(&func[inst])) {
            let data = &func[inst];
            let mut root = Root::Unknown;
            if let Some((pointer, mut mem)) = access(data) {
                root = roots.of(pointer);
                mem.object = if let Root::Object(object) = root { object } else { MemObject::Unknown };
                if !is_clobbered && mem.space == space::GLOBAL && !mem.flags.contains(MemFlags::STORE) {
                    mem.flags |= MemFlags::NO_CLOBBER;
                }
                notes.push((inst, mem));
            }
            if changes_global(data) {
                writes.add(root);
            }
            is_clobbered |= clobbers.reveals_change(func, data);
        }
    }
    notes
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
