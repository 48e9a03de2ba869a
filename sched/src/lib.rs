//! A generic machine scheduler with DAG mutations and rewrite stages.
//!
//! A [`Target`] describes instructions and register files. [`Schedule::new`] splits a function into [`Region`]s and
//! builds their dependency graph, which the target's [`Mutation`]s may constrain further. Then the stages run:
//!
//! 1. [`Schedule::raise_occupancy`] reorders the regions that need too many registers;
//! 2. [`Schedule::rewrite`] tries a [`Rewrite`] of the code, and undoes it unless it wins;
//! 3. [`Schedule::shorten`] hides latency within the registers that the occupancy leaves.
//!
//! No instruction moves before [`Schedule::apply`]. The function may be in SSA form, have several definitions of a
//! register or of its parts, or be allocated and bundled. Each stage has a variant, such as [`Schedule::shorten_in`],
//! that works in the caller's [`Scratch`](comber_mir::Scratch).
//!
//! After allocation, [`fill_stalls`] does most of what a second schedule would, and needs no graph.

#![warn(missing_docs)]

mod apply;
mod cluster;
mod dag;
mod mutation;
mod order;
mod pressure;
pub mod report;
mod schedule;
mod stage;
mod target;
mod window;

pub use cluster::ClusterMemory;
pub use comber_mir as mir;
pub use dag::{Dag, Dependence, DependenceKind, Node, Region};
pub use mutation::{Mutation, RegionDag};
pub use petgraph::graph::NodeIndex;
pub use pressure::Pressure;
pub use schedule::{Attempt, Schedule};
pub use stage::{Edits, Rematerialize, Rewrite};
pub use target::{Address, Description, Spills, Target, Timing};
pub use window::fill_stalls;
