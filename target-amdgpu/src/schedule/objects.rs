//! Tells apart the stack accesses of LLVM's MIR, whose memory operands name IR that comber does not read.
//!
//! An access through a stack object's own index lies in that object. One straight through an argument lies in memory
//! that was there before the call, and so in none of them.

use comber_amdgpu_mc::Flags;
use comber_amdgpu_mc::OperandName::{Saddr, Vaddr};
use comber_mir::{Function, G, Inst, MemObject, MemOperand, Operand, Table, VReg};

use crate::instr::TargetInst;

/// Stands for all that the arguments point to.
const CALLERS_MEMORY: MemObject = MemObject::Param(u32::MAX);

pub(super) fn name_stack_objects(func: &mut Function) {
    let accesses: Vec<Inst> = func.all_insts().filter(|&inst| func[inst].is(Flags::SCRATCH)).collect();
    if accesses.is_empty() {
        return;
    }
    let is_argument = arguments(func);
    for inst in accesses {
        let object = match [Saddr, Vaddr].map(|name| func[inst].get(name)) {
            [Some(Operand::Frame(object)), _] | [None, Some(Operand::Frame(object))] => MemObject::Frame(object),
            [None, Some(address)] if address.vreg().is_some_and(|reg| is_argument[reg] == Some(true)) => CALLERS_MEMORY,
            _ => continue,
        };
        if let &[mem] = func[inst].mem() {
            func.set_mem(inst, &[MemOperand { object, ..mem }]);
        }
    }
}

/// Whether a register's only definition is one of the copies that the function opens with.
fn arguments(func: &Function) -> Table<VReg, Option<bool>> {
    let (mut is_argument, mut is_opening) = (func.vreg_table(None), true);
    for data in func.all_insts().map(|inst| &func[inst]) {
        is_opening &= data.opcode == G::Copy && data.args()[0].phys().is_some() && data.defs()[0].vreg().is_some();
        for reg in data.regs().filter(|reg| reg.is_def()).filter_map(|reg| reg.vreg()) {
            is_argument[reg] = Some(is_opening && is_argument[reg].is_none());
        }
    }
    is_argument
}
