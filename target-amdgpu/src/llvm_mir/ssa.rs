//! The passes on SSA form, on LLVM's MIR.

use comber_mir::{Function, Inst, Operand, RegFlags, Result, Scratch};

use super::move_to_valu::LlvmRules;
use crate::context::Context;
use crate::ssa::fix_sgpr_copies::fix_by_rules;
use crate::ssa::fold::{self, Settings};

pub(crate) fn fix_sgpr_copies(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    fix_by_rules(func, cx, &LlvmRules, scratch);
    Ok(())
}

/// LLVM has other passes for all that is more than folding an operand, and folds a literal into each of its users.
pub(crate) fn fold_operands(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    let settings = Settings { combines_instructions: false, keeps_shared_literals: false, defines_before_use: false };
    if fold::fold_with(func, cx, settings, scratch).has_longer_lives {
        clear_virtual_kills(func);
    }
    Ok(())
}

fn clear_virtual_kills(func: &mut Function) {
    let insts: Vec<Inst> = func.all_insts().collect();
    for inst in insts {
        for operand in func[inst].args_mut() {
            if let Operand::Reg(reg) = operand
                && reg.vreg().is_some()
            {
                reg.flags.remove(RegFlags::KILL);
            }
        }
    }
}
