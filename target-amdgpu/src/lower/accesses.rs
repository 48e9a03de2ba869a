//! Notes on each memory access which object it lies in, and on each load whether the kernel can have changed what it
//! reads. The scheduler may then reorder accesses to different objects, and selection use the scalar cache.
//!
//! Needs generic SSA form, with the kernel's parameters still in place.

use comber_mir::analysis::reverse_postorder;
use comber_mir::{
    Block, Constant, Def, Effects, Flow, Function, G, InstData, MemFlags, MemObject, MemOperand, ParamFlags, Result,
    Table, VReg,
};

use super::clobbers::{Clobbers, changes_global};
use crate::abi::lds::fixed_address;
use crate::context::Context;
use crate::info::gpu::space;
use crate::intrinsics::{BufferKind, Builtin, Callee};

/// What a pointer is derived from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Root {
    /// Not reached yet.
    Pending,
    Object(MemObject),
    /// A parameter without `noalias`: it may overlap other such, but no object that is known.
    Shared,
    Unknown,
}

struct Roots<'r, 'a> {
    func: &'r Function<'a>,
    cx: &'r Context<'r>,
    roots: Table<VReg, Root>,
}

impl Roots<'_, '_> {
    fn of(&self, pointer: VReg) -> Root {
        match (self.func.def(pointer), self.func.constant_of(pointer)) {
            (Def::Param(index), _) if self.param_is(index, ParamFlags::NO_ALIAS) => {
                Root::Object(MemObject::Param(index))
            }
            (Def::Param(_), _) => Root::Shared,
            // All dynamic LDS is one object, whatever it is called, and variables at fixed addresses may overlap.
            (_, Some(Constant::Global { id, .. })) => match self.cx.info[id].variable() {
                Some(variable) if variable.space == space::LOCAL && self.cx.info.types.size_of(variable.ty) == 0 => {
                    Root::Unknown
                }
                Some(variable) if fixed_address(variable).is_some() => Root::Unknown,
                Some(variable) if variable.space == space::LOCAL || variable.is_constant => {
                    Root::Object(MemObject::Global(id))
                }
                _ => Root::Shared,
            },
            (_, Some(_)) => Root::Unknown,
            (_, None) => self.roots[pointer],
        }
    }

    fn param_is(&self, index: u32, flags: ParamFlags) -> bool {
        self.cx.info.signature(self.func).params[index as usize].flags.contains(flags)
    }

    fn derive(&self, data: &InstData) -> Root {
        let meet = |left, right| match (left, right) {
            (Root::Pending, other) | (other, Root::Pending) => other,
            _ if left == right => left,
            _ => Root::Unknown,
        };
        match (data.generic(), data.args().first()) {
            (Some(G::FrameIndex), Some(&comber_mir::Operand::Frame(object))) => Root::Object(MemObject::Frame(object)),
            (Some(G::PtrAdd | G::AddrSpaceCast | G::Copy | G::Freeze), _) => self.of(data.arg(0)),
            (Some(G::Select), _) => meet(self.of(data.arg(1)), self.of(data.arg(2))),
            (Some(G::Phi), _) => data.uses().map(|value| self.of(value)).fold(Root::Pending, meet),
            _ if Callee::of(data) == Some(Callee::Builtin(Builtin::MakeBufferResource)) => self.of(data.arg(1)),
            _ => Root::Unknown,
        }
    }

    fn solve(&mut self, order: &[Block]) {
        let func = self.func;
        let makes_pointer = |data: &&InstData| data.results().any(|result| func.ty(result).is_pointer());
        let insts = order.iter().flat_map(|&block| func.insts(block)).map(|inst| &func[inst]);
        let pointers: Vec<&InstData> = insts.filter(makes_pointer).collect();
        pointers.iter().flat_map(|data| data.results()).for_each(|result| self.roots[result] = Root::Pending);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for data in &pointers {
                let root = self.derive(data);
                data.results().for_each(|result| changed |= std::mem::replace(&mut self.roots[result], root) != root);
            }
        }
    }
}

#[inline]
pub(super) fn may_access(data: &InstData) -> bool {
    data.generic().is_none_or(|opcode| !opcode.effects().is_empty())
}

/// The pointer or the resource that an instruction accesses, and what is known of the access.
pub(super) fn access(data: &InstData) -> Option<(VReg, MemOperand)> {
    match (data.generic()?, Callee::of(data)) {
        (G::Load | G::AtomicRmw | G::CmpXchg, _) => Some((data.arg(0), data.mem()[0])),
        (G::Store, _) => Some((data.arg(1), data.mem()[0])),
        (_, Some(Callee::Buffer(buffer))) if buffer.kind != BufferKind::LoadLds => {
            let mut flags = MemFlags::empty();
            flags.set(MemFlags::LOAD, data.generic_effects().contains(Effects::LOAD));
            flags.set(MemFlags::STORE, data.generic_effects().contains(Effects::STORE));
            Some((data.arg(1 + buffer.kind.data_count()), MemOperand::new(flags, space::BUFFER_RESOURCE, 0, 1)))
        }
        _ => None,
    }
}

pub(crate) fn annotate_accesses(func: &mut Function, cx: &mut Context) -> Result<()> {
    let order = reverse_postorder(func, Flow::Wave);
    let mut roots = Roots { func, cx, roots: func.vreg_table(Root::Unknown) };
    roots.solve(&order);

    let clobbers = Clobbers::new(func);
    // A function's caller may have written anything, and may again before the launch is over.
    let is_callee = cx.kernel.is_callee;
    let (mut written, mut writes_unknown) = (vec![false; func.params().len()], false);
    let mut notes = Vec::new();
    for &block in &order {
        let mut is_clobbered = clobbers.at_start(block) || is_callee;
        for (inst, data) in func.insts(block).map(|inst| (inst, &func[inst])).filter(|(_, data)| may_access(data)) {
            let found = access(data);
            let writes = changes_global(data);
            let root = found.map_or(Root::Unknown, |(pointer, _)| roots.of(pointer));
            match root {
                Root::Object(MemObject::Param(index)) => written[index as usize] |= writes,
                Root::Unknown | Root::Pending => writes_unknown |= writes,
                Root::Object(_) | Root::Shared => {}
            }
            if let Some((_, mut mem)) = found {
                mem.object = if let Root::Object(object) = root { object } else { MemObject::Unknown };
                if !is_clobbered && mem.space == space::GLOBAL && !mem.flags.contains(MemFlags::STORE) {
                    mem.flags |= MemFlags::NO_CLOBBER;
                }
                notes.push((inst, mem));
            }
            is_clobbered |= clobbers.reveals_change(func, data);
        }
    }
    for (_, mem) in notes.iter_mut().filter(|(_, mem)| mem.is_simple() && !mem.flags.contains(MemFlags::STORE)) {
        let is_invariant = match (mem.space, mem.object) {
            (space::CONSTANT | space::CONSTANT_32BIT, _) => true,
            (space::LOCAL, _) => false,
            _ if is_callee => false,
            (_, MemObject::Param(index)) => {
                roots.param_is(index, ParamFlags::READ_ONLY) || !written[index as usize] && !writes_unknown
            }
            _ => false,
        };
        mem.flags.set(MemFlags::INVARIANT, is_invariant || mem.flags.contains(MemFlags::INVARIANT));
    }
    notes.into_iter().for_each(|(inst, mem)| func.set_mem(inst, &[mem]));
    Ok(())
}
