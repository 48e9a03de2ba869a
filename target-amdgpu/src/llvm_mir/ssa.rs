//! The passes on SSA form, on LLVM's MIR.

pub(crate) use crate::ssa::fix_sgpr_copies::fix_sgpr_copies;
pub(crate) use crate::ssa::fold::fold_operands;
