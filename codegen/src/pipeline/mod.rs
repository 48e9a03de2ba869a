//! A target's list of passes, with LLVM's ways to stop, print, time and verify between them.

mod pass;
mod plan;
mod trace;

pub use pass::{Pass, PassContext, Run};
pub use plan::{History, Plan};
pub use trace::{Instrumentation, Trace};

pub use crate::driver::{Language, Stop};
