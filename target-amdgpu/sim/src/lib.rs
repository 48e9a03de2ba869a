//! A strict simulator that runs AMDGPU code objects on the CPU, for CDNA2 to CDNA4, RDNA3 and RDNA4.
//!
//! It runs a kernel's bytes from its descriptor and metadata, and stops at the first thing that hardware would not
//! promise to get right: a missing wait or wait state, an access out of bounds, a register that the kernel did not
//! declare. [`Fault`] lists them all, and a launch can allow each [`Rule`]. The same launch always gives the same
//! result.
//!
//! ```no_run
//! use comber_amdgpu_sim::{Kernel, Launch};
//!
//! let kernel = Kernel::load(&std::fs::read("scale.hsaco")?, "scale")?;
//! let data: Vec<u8> = (0..64).flat_map(|i| (i as f32).to_le_bytes()).collect();
//! let outcome = kernel.run(&Launch::new([1, 1, 1], [64, 1, 1]).buffer(data).value(2f32.to_le_bytes()))?;
//! assert_eq!(outcome.buffer(0).unwrap()[4..8], 2f32.to_le_bytes());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

mod abi;
mod check;
mod dispatch;
mod error;
mod execute;
mod host;
mod judgement;
mod kernel;
mod launch;
mod lower;
mod machine;
mod memory;
mod registers;
mod rule;
mod semantics;
mod step;

pub use comber_amdgpu_mc as mc;
pub use error::{Error, Fault, Place, Violation};
pub use kernel::Kernel;
pub use launch::{Arg, Launch, Outcome, TraceEvent};
pub use rule::{Rule, UnknownRule};
