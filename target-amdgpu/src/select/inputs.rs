//! Where a kernel finds what it is given: its input registers, its stack objects and the module's variables.

use comber_amdgpu_mc::{Reg, RelocationKind, op};
use comber_mir::{
    Error, Function, G, GlobalId, Initializer, Linkage, MemFlags, MemOperand, Operand, Result, VReg, Visibility,
};

use super::{Node, Selector};
use crate::context::Context;
use crate::info::gpu::{relocation, space};
use crate::info::instr::NewInst;
use crate::info::kernel::{Inputs, Kernel};
use crate::info::registers::{Bank, phys};
use crate::intrinsics::{Builtin, Callee};

/// With the bug that `has_user_sgpr_init16_bug` names, this many SGPRs must be initialised.
const MIN_INITIALISED_SGPRS: u32 = 16;

/// The offset of each of a kernel's stack objects in a lane's scratch memory. A function's have become addresses.
pub(super) fn lay_out_frame(func: &Function, cx: &mut Context) -> Result<Vec<u32>> {
    if cx.kernel.is_callee {
        return Ok(Vec::new());
    }
    let mut end = 0u64;
    let place = |object: &comber_mir::FrameObject| {
        let offset = end.next_multiple_of(object.align.max(4).into());
        end = offset + u64::from(object.size);
        offset as u32
    };
    let offsets = func.frame.iter().map(place).collect();
    cx.set_scratch_size(func, end.next_multiple_of(4))?;
    Ok(offsets)
}

/// Enables the inputs that the kernel reads.
pub(super) fn assign_inputs(func: &Function, cx: &mut Context) {
    if cx.info.signature(func).conv != comber_mir::CallingConv::Kernel {
        return;
    }
    let inputs = &mut cx.kernel.inputs;
    for callee in func.all_insts().filter_map(|inst| Callee::of(&func[inst])) {
        *match callee {
            Callee::Builtin(Builtin::DispatchPtr) => &mut inputs.dispatch_ptr,
            Callee::Builtin(Builtin::QueuePtr) => &mut inputs.queue_ptr,
            Callee::Builtin(Builtin::KernargPtr) => &mut inputs.kernarg_ptr,
            Callee::Builtin(Builtin::DispatchId) => &mut inputs.dispatch_id,
            Callee::Builtin(Builtin::WorkgroupIdX) => &mut inputs.workgroup_id[0],
            Callee::Builtin(Builtin::WorkgroupIdY) => &mut inputs.workgroup_id[1],
            Callee::Builtin(Builtin::WorkgroupIdZ) => &mut inputs.workgroup_id[2],
            _ => continue,
        } = true;
    }
    inputs.user_sgprs = 2 * count(&user_pairs(inputs));
    if cx.gpu.has_user_sgpr_init16_bug() {
        inputs.user_sgprs = inputs.user_sgprs.max(MIN_INITIALISED_SGPRS - count(&inputs.workgroup_id));
    }
}

fn user_pairs(inputs: &Inputs) -> [bool; 4] {
    [inputs.dispatch_ptr, inputs.queue_ptr, inputs.kernarg_ptr, inputs.dispatch_id]
}

fn count(enabled: &[bool]) -> u32 {
    enabled.iter().map(|&enabled| u32::from(enabled)).sum()
}

/// The register that hardware, or a caller, puts a builtin's value in.
pub(super) fn input_register(kernel: &Kernel, builtin: Builtin) -> Option<Reg> {
    use Builtin::*;
    if kernel.is_callee {
        return crate::abi::convention::input_register(builtin);
    }
    let inputs = &kernel.inputs;
    let pair = [DispatchPtr, QueuePtr, KernargPtr, DispatchId].iter().position(|&listed| listed == builtin);
    let dim = [WorkgroupIdX, WorkgroupIdY, WorkgroupIdZ].iter().position(|&listed| listed == builtin);
    pair.map(|index| Reg::sgpr(2 * count(&user_pairs(inputs)[..index]), 2))
        .or(dim.map(|dim| Reg::sgpr(inputs.user_sgprs + count(&inputs.workgroup_id[..dim]), 1)))
        .or((builtin == PackedWorkitemIds).then_some(Reg::vgpr(0, 1)))
}

impl Selector<'_, '_> {
    pub(super) fn input(&mut self, node: &Node, reg: Reg) {
        let value = self.input_value(reg, self.bank(node.result));
        self.assign(node.result, value.into());
    }

    /// An input is copied out of its register once, at the start of the function.
    pub(super) fn input_value(&mut self, reg: Reg, bank: Bank) -> VReg {
        let entry = self.func.entry();
        let copy = *self.moves.entry((entry, phys(reg).into(), bank, 0)).or_insert_with(|| {
            let value = self.func.new_vreg_in(self.gpu.class(bank, reg.dwords()));
            self.func.insert(self.func.start(entry), G::Copy, &[Operand::def(value), phys(reg).into()], self.loc)
        });
        self.func[copy].result()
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

    /// What may be defined elsewhere is reached through the global offset table.
    pub(super) fn global_address(&mut self, id: GlobalId, offset: i64) -> VReg {
        let (global, address) = (&self.cx.info[id], self.temp(Bank::Sgpr, 2));
        let in_memory =
            |variable: &comber_mir::Variable| matches!(variable.space, space::FLAT | space::GLOBAL | space::CONSTANT);
        if global.variable().is_some_and(|variable| !in_memory(variable)) {
            let what = format_args!("taking the address of `{}`", global.name);
            self.failure.get_or_insert(Error::unsupported(self.loc, what));
            return address;
        }
        let is_defined = global
            .variable()
            .map_or(self.cx.graph.node(id).is_defined, |variable| variable.initializer != Initializer::External);
        let is_local = global.linkage == Linkage::Internal
            || global.visibility != Visibility::Default && is_defined
            || global.visibility == Visibility::Hidden;
        // A relocation's addend has 32 bits.
        let addend = i32::try_from(offset).ok().filter(|_| is_local).unwrap_or(0);
        let kinds = match is_local {
            true => [RelocationKind::Rel32Lo, RelocationKind::Rel32Hi],
            false => [RelocationKind::GotPcRel32Lo, RelocationKind::GotPcRel32Hi],
        };
        let [low, high] = kinds.map(|kind| Operand::Global { id, offset: addend, relocation: relocation(kind) });
        self.insert(&mut NewInst::of(op::SI_PC_ADD_REL_OFFSET, &[address.into(), low, high]));
        let mut base = address;
        if !is_local {
            base = self.temp(Bank::Sgpr, 2);
            let mem = MemOperand::new(MemFlags::LOAD | MemFlags::INVARIANT, space::CONSTANT, 8, 8);
            self.scalar_load(base, address.into(), None, 0, mem);
        }
        if offset == addend.into() {
            return base;
        }
        let (sum, offset) = (self.temp(Bank::Sgpr, 2), super::Value::Bits(offset as u64));
        self.add_long(sum, G::Add, [base.into(), offset].map(|value| [0, 1].map(|word| value.words(word, 1))));
        sum
    }
}
