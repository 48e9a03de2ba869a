//! What is gathered between passes.

use std::time::{Duration, Instant};

/// What to do between passes.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Instrumentation {
    /// Runs the verifier after each pass, and proves the register allocation.
    pub verify: bool,
    /// Fills [`Trace::listings`].
    pub print_after_all: bool,
    /// Fills [`Trace::times`].
    pub time_passes: bool,
}

impl Instrumentation {
    /// Calls `work`, and charges its time to `name`.
    pub fn timed<T>(&self, name: &'static str, trace: &mut Trace, work: impl FnOnce() -> T) -> T {
        if !self.time_passes {
            return work();
        }
        let start = Instant::now();
        let result = work();
        trace.charge(name, start.elapsed());
        result
    }
}

/// What the instrumentation has gathered.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Trace {
    /// The function after each pass.
    pub listings: String,
    /// The total for each pass, in the order in which they first ran.
    pub times: Vec<(&'static str, Duration)>,
}

impl Trace {
    /// Adds what was gathered for a later function.
    pub fn append(&mut self, later: Trace) {
        self.listings += &later.listings;
        for (name, time) in later.times {
            self.charge(name, time);
        }
    }

    fn charge(&mut self, name: &'static str, time: Duration) {
        match self.times.iter_mut().find(|(known, _)| *known == name) {
            Some((_, total)) => *total += time,
            None => self.times.push((name, time)),
        }
    }
}
