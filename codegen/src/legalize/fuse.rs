//! Fuses a multiplication into the additions that use it, where both allow contraction.
//!
//! Needs generic SSA form and keeps it. A product is fused only if all its users can take it, so that it is then dead.

use comber_mir::{Builder, Function, G, Inst, InstData, InstFlags, Operand, Scratch, TableIn, Type, VReg};

/// Turns each sum or difference that may be contracted with a product into an `Fma`.
pub fn fuse_multiply_adds(func: &mut Function, scratch: &Scratch) {
    if !func.may_have(G::FMul) {
        return;
    }
    let is_product = |value: VReg| func.def_if(value, G::FMul).is_some();
    let mut sums = scratch.list_for(func.inst_count());
    for &block in func.layout() {
        for (inst, data) in func.entries(block) {
            if is_contractible_sum(func, data) && data.uses().any(is_product) {
                sums.push(inst);
            }
        }
    }
    if sums.is_empty() {
        return;
    }
    let mut is_needed = scratch.vreg_table(func, false);
    for data in func.unordered_insts().filter(|data| !is_contractible_sum(func, data)) {
        for reg in data.uses() {
            is_needed[reg] = true;
        }
    }
    for sum in sums {
        fuse(func, sum, &is_needed);
    }
}

#[inline]
fn is_contractible_sum(func: &Function, data: &InstData) -> bool {
    matches!(data.generic(), Some(G::FAdd | G::FSub))
        && data.flags.contains(InstFlags::CONTRACT)
        && func.ty(data.result()).element() != Type::BF16
}

/// The factors of a value, if it is a product that may be contracted and that only sums use.
fn factors(func: &Function, value: VReg, is_needed: &TableIn<VReg, bool>) -> Option<[VReg; 2]> {
    let product = func.def_if(value, G::FMul)?;
    if is_needed[value] || !product.flags.contains(InstFlags::CONTRACT) {
        return None;
    }
    Some([product.arg(0), product.arg(1)])
}

fn fuse(func: &mut Function, sum: Inst, is_needed: &TableIn<VReg, bool>) {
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
