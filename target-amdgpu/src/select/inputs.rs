//! Where a kernel finds what it is given: its input registers, its stack objects and the module's variables.

use comber_amdgpu_mc::{Erratum, Reg, RegFile, RelocationKind, op};
use comber_mir::{
    CallingConv, Error, Function, G, GlobalId, Initializer, Linkage, List, MemFlags, MemOperand, Operand, Result,
    Scratch, VReg, Visibility,
};

use super::emit::{PlacedMove, SharedMove};
use super::integer::scalar_field;
use super::memory::ScalarAddress;
use super::{Node, Selector, Value};
use crate::abi::convention::{self, Implicit};
use crate::context::Context;
use crate::info::gpu::{Gpu, relocation, space};
use crate::info::kernel::{Kernel, UserInput};
use crate::info::registers::{Bank, WORD_BYTES, phys};
use crate::intrinsics::Builtin;

/// With the erratum `FewInitialSgprs`, this many SGPRs must be initialised.
const MIN_INITIALISED_SGPRS: u32 = 16;
const POINTER_BYTES: u32 = 8;
const RELATIVE: [RelocationKind; 2] = [RelocationKind::Rel32Lo, RelocationKind::Rel32Hi];
const TABLE_ENTRY: [RelocationKind; 2] = [RelocationKind::GotPcRel32Lo, RelocationKind::GotPcRel32Hi];

/// The offset of each of a kernel's stack objects in a lane's scratch memory. A function's have become addresses.
pub(super) fn lay_out_frame<'s>(func: &Function, cx: &mut Context, scratch: &'s Scratch) -> Result<List<'s, u32>> {
    let mut offsets = scratch.list();
    if cx.kernel.is_callee {
        return Ok(offsets);
    }
    let mut end = 0u64;
    for object in &func.frame {
        let offset = end.next_multiple_of(object.align.max(WORD_BYTES).into());
        end = offset + u64::from(object.size);
        offsets.push(offset as u32);
    }
    cx.set_scratch_size(func, end.next_multiple_of(WORD_BYTES.into()))?;
    Ok(offsets)
}

/// Enables the inputs that the kernel reads.
pub(super) fn assign_inputs(func: &Function, cx: &mut Context) {
    if cx.info.signature(func).conv != CallingConv::Kernel {
        return;
    }
    let has_resource = cx.gpu.has_buffer_stack() && cx.is_hsa();
    let mut may_alias_stack = cx.kernel.stack.makes_calls || !func.inline_asm.is_empty();
    let inputs = &mut cx.kernel.inputs;
    // A callee that finds the work-group's ids by itself needs them enabled, though no call passes them.
    if cx.gpu.features().workgroup_ids_in_ttmp {
        let needed = cx.graph.node(func.symbol).needs.inputs;
        let ids = [Implicit::WORKGROUP_X, Implicit::WORKGROUP_Y, Implicit::WORKGROUP_Z];
        inputs.workgroup_id = ids.map(|id| needed.contains(id));
    }
    for called in func.unordered_insts().filter_map(Builtin::of) {
        match called {
            Builtin::DispatchPtr => inputs.dispatch_ptr = true,
            Builtin::QueuePtr => inputs.queue_ptr = true,
            Builtin::KernargPtr => inputs.kernarg_ptr = true,
            Builtin::DispatchId => inputs.dispatch_id = true,
            Builtin::WorkgroupIdX => inputs.workgroup_id[0] = true,
            Builtin::WorkgroupIdY => inputs.workgroup_id[1] = true,
            Builtin::WorkgroupIdZ => inputs.workgroup_id[2] = true,
            Builtin::PrivateAperture => may_alias_stack = true,
            _ => {}
        }
    }
    // Any kernel may turn out to spill.
    inputs.scratch_resource = has_resource;
    inputs.flat_scratch_init = has_resource && may_alias_stack;
    inputs.user_sgprs = inputs.enabled_user_sgprs();
    if cx.gpu.is_wave32() && cx.gpu.has_erratum(Erratum::FewInitialSgprs) {
        inputs.user_sgprs = inputs.user_sgprs.max(MIN_INITIALISED_SGPRS - inputs.workgroup_id_count());
    }
}

/// The register that hardware, or a caller, puts a builtin's value in.
pub(super) fn input_register(kernel: &Kernel, builtin: Builtin) -> Option<Reg> {
    if kernel.is_callee {
        return convention::input_register(builtin);
    }
    let inputs = &kernel.inputs;
    Some(match builtin {
        Builtin::DispatchPtr => inputs.user_register(UserInput::DispatchPtr),
        Builtin::QueuePtr => inputs.user_register(UserInput::QueuePtr),
        Builtin::KernargPtr => inputs.user_register(UserInput::KernargPtr),
        Builtin::DispatchId => inputs.user_register(UserInput::DispatchId),
        Builtin::WorkgroupIdX => inputs.workgroup_id_register(0),
        Builtin::WorkgroupIdY => inputs.workgroup_id_register(1),
        Builtin::WorkgroupIdZ => inputs.workgroup_id_register(2),
        Builtin::PackedWorkitemIds => Reg::vgpr(0, 1),
        _ => return None,
    })
}

/// Some bits of one of the trap handler's registers.
#[derive(Clone, Copy)]
pub(super) struct TrapField {
    register: u32,
    offset: u32,
    width: u32,
}

/// Where a builtin's value is, on a processor that puts it in the trap handler's registers.
pub(super) fn trap_field(gpu: &Gpu, builtin: Builtin) -> Option<TrapField> {
    if !gpu.features().workgroup_ids_in_ttmp {
        return None;
    }
    Some(match builtin {
        Builtin::WorkgroupIdX => TrapField { register: 9, offset: 0, width: 32 },
        Builtin::WorkgroupIdY => TrapField { register: 7, offset: 0, width: 16 },
        Builtin::WorkgroupIdZ => TrapField { register: 7, offset: 16, width: 16 },
        Builtin::WaveId => TrapField { register: 8, offset: 25, width: 5 },
        _ => return None,
    })
}

impl Selector<'_, '_> {
    pub(super) fn input(&mut self, node: &Node, reg: Reg) {
        let value = self.input_value(reg, self.bank(node.result));
        self.assign(node.result, value.into());
    }

    pub(super) fn trap_input(&mut self, node: &Node, TrapField { register, offset, width }: TrapField) {
        let word = Value::from(phys(Reg::new(RegFile::Ttmp, register, 1)));
        if width == u32::BITS {
            self.assign(node.result, word);
        } else {
            self.emit(op::S_BFE_U32, node.result, &[word, scalar_field(offset, width)]);
        }
    }

    /// An input is copied out of its register once, at the start of the function.
    pub(super) fn input_value(&mut self, reg: Reg, bank: Bank) -> VReg {
        let entry = self.func.entry();
        let key = SharedMove { block: entry, value: phys(reg).into(), bank, words: reg.dwords() };
        let copy = *self.moves.entry(key).or_insert_with(|| {
            let value = self.func.new_vreg_in(self.gpu.class(bank, reg.dwords()));
            let operands = [Operand::def(value), phys(reg).into()];
            PlacedMove { inst: self.func.insert(self.func.start(entry), G::Copy, &operands, self.loc), generation: 0 }
        });
        self.func[copy.inst].result()
    }

    pub(super) fn frame_index(&mut self, node: &Node) {
        let offset = self.frame_address(node.result).expect("it is a frame index");
        self.assign(node.result, offset.into());
    }

    /// The address of a stack object, which is a constant in a kernel.
    pub(super) fn frame_address(&self, reg: VReg) -> Option<u32> {
        match self.func.def_if(reg, G::FrameIndex)?.args()[0] {
            Operand::Frame(object) => Some(self.frame_offsets[object.0 as usize]),
            _ => None,
        }
    }

    /// A block computes each address once, at its start, and a loop gets them beforehand.
    pub(super) fn shared_address(&mut self, id: GlobalId, offset: i64) -> VReg {
        let block = self.preheaders[self.block()].unwrap_or(self.block());
        if let Some(&address) = self.addresses.get(&(block, id, offset)) {
            return address;
        }
        // Selection goes on before the current instruction, so the start is the one place before every user.
        let at = std::mem::replace(&mut self.at, self.func.after_phis(block));
        let address = self.global_address(id, offset);
        self.at = at;
        self.addresses.insert((block, id, offset), address);
        address
    }

    /// Whether a symbol is certain to be in the same code object as this function.
    fn is_local(&self, id: GlobalId) -> bool {
        let global = &self.cx.info[id];
        let is_defined = match global.variable() {
            Some(variable) => variable.initializer != Initializer::External,
            None => self.cx.graph.node(id).is_defined,
        };
        global.linkage == Linkage::Internal
            || global.visibility == Visibility::Hidden
            || (global.visibility != Visibility::Default && is_defined)
    }

    /// What may be defined elsewhere is reached through the global offset table.
    pub(super) fn global_address(&mut self, id: GlobalId, offset: i64) -> VReg {
        let global = &self.cx.info[id];
        if let Some(variable) = global.variable()
            && !matches!(variable.space, space::FLAT | space::GLOBAL | space::CONSTANT)
        {
            let error = Error::unsupported(self.loc, format_args!("taking the address of `{}`", global.name));
            self.failure.get_or_insert(error);
            return self.temp(Bank::Sgpr, 2);
        }
        let base = if !self.is_local(id) {
            self.address_from_table(id)
        } else if let Ok(addend) = i32::try_from(offset) {
            return self.relative_address(id, addend, RELATIVE);
        } else {
            // The offset is too large for a relocation's addend.
            self.relative_address(id, 0, RELATIVE)
        };
        if offset == 0 {
            return base;
        }
        let sum = self.temp(Bank::Sgpr, 2);
        let words = |value: Value| [value.words(0, 1), value.words(1, 1)];
        self.add_long(G::Add, sum, words(base.into()), words(Value::Bits(offset as u64)));
        sum
    }

    fn address_from_table(&mut self, id: GlobalId) -> VReg {
        let entry = self.relative_address(id, 0, TABLE_ENTRY);
        let address = self.temp(Bank::Sgpr, 2);
        let mem = MemOperand::new(MemFlags::LOAD | MemFlags::INVARIANT, space::CONSTANT, POINTER_BYTES, POINTER_BYTES);
        self.scalar_load(address, ScalarAddress::of(entry.into()), mem);
        address
    }

    /// The program counter plus the two words that these relocations give.
    fn relative_address(&mut self, id: GlobalId, addend: i32, kinds: [RelocationKind; 2]) -> VReg {
        let address = self.temp(Bank::Sgpr, 2);
        let [low, high] = kinds.map(|kind| Operand::Global { id, offset: addend, relocation: relocation(kind) });
        self.insert(op::SI_PC_ADD_REL_OFFSET, &[address.into(), low, high]);
        address
    }
}
