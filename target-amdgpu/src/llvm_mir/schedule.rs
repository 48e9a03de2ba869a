//! The schedulers on LLVM's MIR.

pub(crate) use crate::schedule::{machine_scheduler, post_machine_scheduler};
