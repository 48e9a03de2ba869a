//! Issues the loads of a kernel's arguments at its start, where one wait serves them all.
//!
//! comber's own pipeline puts them there. LLVM sinks each to the block that uses it, which then begins with a stall.

use comber_amdgpu_mc::Flags;
use comber_mir::{Function, MemFlags, Operand, Position, RegFlags};

use super::objects::{Definition, copies_argument, definitions};
use crate::info::gpu::Gpu;
use crate::info::instr::TargetInst;

/// The most SGPRs that the moved loads may hold from the start.
const MAX_WORDS: u32 = 24;

pub(super) fn hoist_argument_loads(func: &mut Function, gpu: &Gpu) {
    let (entry, definitions) = (func.entry(), definitions(func));
    let is = |operand: &Operand, kind| operand.vreg().is_some_and(|reg| definitions[reg] == kind);
    let Some(start) = func.insts(entry).find(|&inst| !copies_argument(&func[inst])) else { return };
    let (mut loads, mut words) = (Vec::new(), 0);
    for inst in func.layout()[1..].iter().flat_map(|&block| func.insts(block)) {
        let data = &func[inst];
        let ([result], [mem]) = (data.defs(), data.mem()) else { continue };
        let can_move = data.is(Flags::SMEM)
            && mem.is_simple()
            && mem.flags.contains(MemFlags::INVARIANT | MemFlags::DEREFERENCEABLE)
            && is(result, Definition::Single)
            && data.args().iter().all(|arg| arg.imm().is_some() || is(arg, Definition::Argument));
        let size = u32::from(gpu.machine().operand_units(func, *result)) / 2;
        if can_move && words + size <= MAX_WORDS {
            words += size;
            loads.push(inst);
        }
    }
    for load in loads {
        func.move_to(load, Position::Before(start));
        for operand in func[load].args_mut() {
            if let Operand::Reg(reg) = operand {
                reg.flags.remove(RegFlags::KILL);
            }
        }
    }
}
