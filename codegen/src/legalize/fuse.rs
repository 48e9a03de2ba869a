//! Fuses a multiplication into the additions that use it, where both allow contraction.
//!
//! Needs generic SSA form and keeps it. A product is fused only if all its users can take it, so that it is then dead.

use comber_mir::{Builder, Function, G, Inst, InstData, InstFlags, Operand, Table, Type, VReg};

/// Turns each sum or difference that may be contracted with a product into an `Fma`.
pub fn fuse_multiply_adds(func: &mut Function) {
    let sums: Vec<Inst> = func.all_insts().filter(|&inst| is_contractible_sum(func, &func[inst])).collect();
    if sums.is_empty() {
        return;
    }
    let mut is_needed = func.vreg_table(false);
    for data in func.unordered_insts().filter(|data| !is_contractible_sum(func, data)) {
        for reg in data.uses() {
            is_needed[reg] = true;
        }
    }
    for sum in sums {
        fuse(func, sum, &is_needed);
    }
}

fn is_contractible_sum(func: &Function, data: &InstData) -> bool {
    matches!(data.generic(), Some(G::FAdd | G::FSub))
        && data.flags.contains(InstFlags::CONTRACT)
        && func.ty(data.result()).element() != Type::BF16
}

/// The factors of a value, if it is a product that may be contracted and that only sums use.
fn factors(func: &Function, value: VReg, is_needed: &Table<VReg, bool>) -> Option<[VReg; 2]> {
    let product = func.def_if(value, G::FMul)?;
    if is_needed[value] || !product.flags.contains(InstFlags::CONTRACT) {
        return None;
    }
    Some([product.arg(0), product.arg(1)])
}

fn fuse(func: &mut Function, sum: Inst, is_needed: &Table<VReg, bool>) {
    let left = func[sum].arg(0);
    let right = func[sum].arg(1);
    let [first, second, addend] = if let Some([first, second]) = factors(func, right, is_needed) {
        [negated_if_subtracted(func, sum, first), second, left]
    } else if let Some([first, second]) = factors(func, left, is_needed) {
        [first, second, negated_if_subtracted(func, sum, right)]
    } else {
        return;
    };
    let result = Operand::def(func[sum].result());
    func.rewrite(sum, G::Fma, &[result, first.into(), second.into(), addend.into()]);
}

fn negated_if_subtracted(func: &mut Function, sum: Inst, value: VReg) -> VReg {
    if func[sum].opcode == G::FSub { Builder::before(func, sum).unary(G::FNeg, value) } else { value }
}
