//! The passes on selected code that is still in SSA form.

pub(crate) mod fix_sgpr_copies;
pub(crate) mod fold;
pub(crate) mod wqm;
