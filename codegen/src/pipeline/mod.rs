//! Runs a target's list of passes, with LLVM's ways to stop, print, time and verify between them.

mod plan;

use std::time::{Duration, Instant};

use comber_mir::{Function, Result};
pub use plan::{Language, Plan, Stage, Stop};

/// One pass over a function. `C` is what the target's passes share about it.
pub struct Pass<C> {
    pub name: &'static str,
    pub run: fn(&mut Function, &mut C) -> Result<()>,
}

/// What the pipeline needs of a target's context.
pub trait PassContext {
    fn verify(&self, func: &Function) -> Result<()>;

    fn print(&self, func: &Function) -> String;
}

/// What to do between passes.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Instrumentation {
    pub verify: bool,
    pub print_after_all: bool,
    pub time_passes: bool,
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
        later.times.into_iter().for_each(|(name, time)| self.charge(name, time));
    }

    fn charge(&mut self, name: &'static str, time: Duration) {
        match self.times.iter_mut().find(|(known, _)| *known == name) {
            Some((_, total)) => *total += time,
            None => self.times.push((name, time)),
        }
    }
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

    pub fn run<'p, C: PassContext + 'p>(
        &self,
        passes: impl IntoIterator<Item = &'p Pass<C>>,
        func: &mut Function,
        context: &mut C,
        trace: &mut Trace,
    ) -> Result<()> {
        for pass in passes {
            self.timed(pass.name, trace, || (pass.run)(func, context))?;
            if self.print_after_all {
                trace.listings += &format!("# *** IR Dump After {} ***:\n{}\n", pass.name, context.print(func));
            }
            if self.verify {
                context.verify(func).map_err(|mut error| {
                    error.message += &format!(" (after {})", pass.name);
                    error
                })?;
            }
        }
        Ok(())
    }
}
