//! Fuses a multiplication into the additions that use it, where both allow contraction.
//!
//! Needs generic SSA form and keeps it. A product is fused only if all its users can take it, so that it is then dead.

use comber_mir::{Builder, Function, G, Inst, InstData, InstFlags, Operand, Type};

pub fn fuse_multiply_adds(func: &mut Function) {
    let contracts =
        |data: &InstData| data.flags.contains(InstFlags::CONTRACT) && func.ty(data.result()).element() != Type::BF16;
    let is_sum = |data: &InstData| matches!(data.generic(), Some(G::FAdd | G::FSub)) && contracts(data);
    let sums: Vec<Inst> = func.all_insts().filter(|&inst| is_sum(&func[inst])).collect();
    if sums.is_empty() {
        return;
    }
    let mut is_needed = func.vreg_table(false);
    for data in func.all_insts().map(|inst| &func[inst]).filter(|data| !is_sum(data)) {
        data.uses().for_each(|reg| is_needed[reg] = true);
    }
    for sum in sums {
        let data = &func[sum];
        let product = |side: usize| {
            let product =
                func.def_if(data.arg(side), G::FMul).filter(|product| product.flags.contains(InstFlags::CONTRACT))?;
            (!is_needed[data.arg(side)]).then(|| (side, product.arg(0), product.arg(1)))
        };
        let Some((side, mut left, right)) = product(1).or_else(|| product(0)) else { continue };
        let (result, mut addend, subtracts) = (data.result(), data.arg(1 - side), data.opcode == G::FSub);
        if subtracts {
            let negated = if side == 1 { &mut left } else { &mut addend };
            *negated = Builder::before(func, sum).unary(G::FNeg, *negated);
        }
        func.rewrite(sum, G::Fma, &[Operand::def(result), left.into(), right.into(), addend.into()]);
    }
}
