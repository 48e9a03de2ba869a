//! Tells apart the stack accesses of LLVM's MIR, whose memory operands name IR that comber does not read.
//!
//! An access through a stack object's own index lies in that object. One straight through an argument lies in memory
//! that was there before the call, and so in none of them.

use comber_amdgpu_mc::{Flags, OperandName};
use comber_mir::{Function, Inst, InstData, MemObject, MemOperand, Operand};

use super::definitions::{Definition, Definitions};
use crate::info::instr::TargetInst;

/// Stands for all that the arguments point to.
const CALLERS_MEMORY: MemObject = MemObject::Param(u32::MAX);

pub(super) fn name_stack_objects(func: &mut Function) {
    let accesses: Vec<Inst> = func.all_insts().filter(|&inst| func[inst].is(Flags::SCRATCH)).collect();
    if accesses.is_empty() {
        return;
    }
    let definitions = Definitions::new(func);
    for inst in accesses {
        if let Some(object) = accessed_object(&func[inst], &definitions)
            && let &[mem] = func[inst].mem()
        {
            func.set_mem(inst, &[MemOperand { object, ..mem }]);
        }
    }
}

fn accessed_object(access: &InstData, definitions: &Definitions) -> Option<MemObject> {
    match (access.get(OperandName::Saddr), access.get(OperandName::Vaddr)) {
        (Some(Operand::Frame(object)), _) | (None, Some(Operand::Frame(object))) => Some(MemObject::Frame(object)),
        (None, Some(address)) if definitions.of(address) == Definition::Argument => Some(CALLERS_MEMORY),
        _ => None,
    }
}
