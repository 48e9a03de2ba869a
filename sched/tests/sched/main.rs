//! Schedules programs for a toy target, through the public interface.

mod legality;
mod stages;
mod toy;
