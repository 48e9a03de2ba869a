//! Control flow for a wave of lanes: from any graph, through [`Uniformity`], to masks of active lanes.
//! Or, for a target that leaves the masks to a driver, to nested constructs.

mod nest;
mod normalize;
mod postdom;
mod reducible;
mod structurize;
mod switch;
mod uniformity;

pub use nest::{Construct, nest_control_flow};
pub use normalize::normalize_cfg;
pub use reducible::make_reducible;
pub use structurize::structurize;
pub use switch::lower_switches;
pub use uniformity::{Spread, SpreadRules, Uniformity};
