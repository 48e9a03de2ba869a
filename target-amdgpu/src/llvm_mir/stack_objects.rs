//! Tells apart the stack accesses of LLVM's MIR, whose memory operands name IR that comber does not read.
//!
//! An access through a stack object's own index lies in that object. One straight through an argument lies in memory
//! that was there before the call, and so in none of them.

use comber_amdgpu_mc::Flags;
use comber_amdgpu_mc::OperandName::{Saddr, Vaddr};
use comber_mir::{Function, G, Inst, InstData, MemObject, MemOperand, Operand, Table, VReg};

use crate::info::instr::TargetInst;

/// Stands for all that the arguments point to.
const CALLERS_MEMORY: MemObject = MemObject::Param(u32::MAX);

pub(super) fn name_stack_objects(func: &mut Function) {
    let accesses: Vec<Inst> = func.all_insts().filter(|&inst| func[inst].is(Flags::SCRATCH)).collect();
    if accesses.is_empty() {
        return;
    }
    let definitions = definitions(func);
    for inst in accesses {
        let object = match [Saddr, Vaddr].map(|name| func[inst].get(name)) {
            [Some(Operand::Frame(object)), _] | [None, Some(Operand::Frame(object))] => MemObject::Frame(object),
            [None, Some(address)] if address.vreg().is_some_and(|reg| definitions[reg] == Definition::Argument) => {
                CALLERS_MEMORY
            }
            _ => continue,
        };
        if let &[mem] = func[inst].mem() {
            func.set_mem(inst, &[MemOperand { object, ..mem }]);
        }
    }
}

/// How a virtual register is defined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Definition {
    None,
    /// Only by one of the copies that the function opens with.
    Argument,
    Single,
    Several,
}

pub(super) fn copies_argument(data: &InstData) -> bool {
    matches!((data.defs(), data.args()), ([to], [from, ..]) if data.opcode == G::Copy && to.vreg().is_some() && from.phys().is_some())
}

pub(super) fn definitions(func: &Function) -> Table<VReg, Definition> {
    let (mut definitions, mut is_opening) = (func.vreg_table(Definition::None), true);
    for data in func.all_insts().map(|inst| &func[inst]) {
        is_opening &= data.block() == func.entry() && copies_argument(data);
        for reg in data.regs().filter(|reg| reg.is_def()).filter_map(|reg| reg.vreg()) {
            definitions[reg] = match definitions[reg] {
                Definition::None if is_opening => Definition::Argument,
                Definition::None => Definition::Single,
                _ => Definition::Several,
            };
        }
    }
    definitions
}
