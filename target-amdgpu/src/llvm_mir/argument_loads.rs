//! Issues the loads of a kernel's arguments at its start, where one wait serves them all.
//!
//! comber's own pipeline puts them there. LLVM sinks each to the block that uses it, which then begins with a stall.

use comber_amdgpu_mc::Flags;
use comber_mir::{Function, Inst, InstData, MemFlags, Operand, Position, RegFlags};

use super::definitions::{Definition, Definitions, copies_argument};
use crate::info::gpu::Gpu;
use crate::info::instr::TargetInst;
use crate::info::registers::UNITS_PER_WORD;

/// The most SGPRs that the moved loads may hold from the start.
const MAX_WORDS: u32 = 24;

pub(super) fn hoist_argument_loads(func: &mut Function, gpu: &Gpu) {
    let Some(start) = func.insts(func.entry()).find(|&inst| !copies_argument(&func[inst])) else { return };
    for load in choose_loads(func, gpu) {
        func.move_to(load, Position::Before(start));
        for operand in func[load].args_mut() {
            if let Operand::Reg(reg) = operand {
                reg.flags.remove(RegFlags::KILL);
            }
        }
    }
}

fn choose_loads(func: &Function, gpu: &Gpu) -> Vec<Inst> {
    let definitions = Definitions::new(func);
    let mut loads = Vec::new();
    let mut words = 0;
    for inst in func.layout()[1..].iter().flat_map(|&block| func.insts(block)) {
        if !can_run_at_start(&func[inst], &definitions) {
            continue;
        }
        let units = gpu.machine().operand_units(func, func[inst].defs()[0]);
        let size = u32::from(units) / u32::from(UNITS_PER_WORD);
        if words + size <= MAX_WORDS {
            words += size;
            loads.push(inst);
        }
    }
    loads
}

fn can_run_at_start(data: &InstData, definitions: &Definitions) -> bool {
    let &[result] = data.defs() else { return false };
    let [mem] = data.mem() else { return false };
    let is_known_at_start = |&arg: &Operand| arg.imm().is_some() || definitions.of(arg) == Definition::Argument;
    data.is(Flags::SMEM)
        && mem.is_simple()
        && mem.flags.contains(MemFlags::INVARIANT | MemFlags::DEREFERENCEABLE)
        && definitions.of(result) == Definition::Single
        && data.args().iter().all(is_known_at_start)
}
