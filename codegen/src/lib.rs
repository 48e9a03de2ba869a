//! The target-independent passes of comber, in the order in which a pipeline uses them.

#![warn(missing_docs)]

pub mod control;
pub mod driver;
pub mod legalize;
mod node;
pub mod opt;
pub mod pipeline;
pub mod regalloc;

pub use comber_mir as mir;
