//! Finds the buffers of a shader that invocations exchange data through.
//!
//! In Vulkan's GLSL450 memory model, a barrier or an atomic orders only the accesses to buffers that are `Coherent`.

use comber_mir::{Function, InstData, MemFlags, VReg};
use rustc_hash::FxHashSet;
use spirv::{Decoration, Op};

use super::Id;
use crate::info::instructions::signature::Relation;
use crate::info::instructions::{Pseudo, Spv};
use crate::info::memory_model::BUFFER_MEMORIES;

/// What the instructions of a shader ask of its buffers.
#[derive(Default)]
pub(super) struct Coherence {
    /// Whether something orders the accesses to all buffers.
    orders_buffers: bool,
    /// The variables that have an atomic access.
    atomic: FxHashSet<Id>,
    /// The variables that have a volatile access.
    volatile: FxHashSet<Id>,
}

impl Coherence {
    /// Takes note of an instruction. `id_of` gives the id of a register that has been written.
    pub fn note(&mut self, func: &Function, opcode: Spv, data: &InstData, id_of: impl Fn(VReg) -> Id) {
        let mut is_atomic = false;
        for (operand, slot) in opcode.group().slots(data) {
            if slot.relation == Relation::Semantics {
                let semantics = operand.vreg().and_then(|reg| func.bits_of(reg)).unwrap_or(0);
                self.orders_buffers |= (semantics as u32 & BUFFER_MEMORIES.bits()) != 0;
                is_atomic = true;
            }
        }
        let is_volatile = data.mem().iter().any(|mem| mem.flags.contains(MemFlags::VOLATILE));
        if !is_atomic && !is_volatile {
            return;
        }
        let Some(binding) = data.uses().next().and_then(|pointer| binding_of(func, pointer)) else { return };
        let marked = if is_volatile { &mut self.volatile } else { &mut self.atomic };
        marked.insert(id_of(binding));
    }

    /// The decorations for each of the variables that declare one buffer.
    pub fn decorations(&self, mut views: impl Iterator<Item = Id> + Clone, is_writable: bool) -> &'static [Decoration] {
        if views.clone().any(|view| self.volatile.contains(&view)) {
            &[Decoration::Coherent, Decoration::Volatile]
        } else if (self.orders_buffers && is_writable) || views.any(|view| self.atomic.contains(&view)) {
            &[Decoration::Coherent]
        } else {
            &[]
        }
    }
}

/// The variable of the buffer that a pointer is in, if it is in one.
fn binding_of(func: &Function, mut pointer: VReg) -> Option<VReg> {
    loop {
        let data = &func[func.def_inst(pointer)?];
        let opcode = Spv::of(data)?;
        if opcode == Pseudo::Binding.into() {
            return Some(pointer);
        }
        if opcode != Op::AccessChain.into() && opcode != Pseudo::NonUniformAccessChain.into() {
            return None;
        }
        pointer = data.arg(0);
    }
}
