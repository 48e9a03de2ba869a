//! The late passes on LLVM's MIR.

pub(crate) use crate::late::{avoid_hazards, insert_hard_clauses, insert_waitcnts, shrink_instructions};
