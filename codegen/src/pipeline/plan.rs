//! Chooses the passes that the options ask for, checks that a function is in a form that they can take, and runs them.

use comber_mir::{Error, Function, Loc, Properties, Result, Scratch};
use smallvec::SmallVec;

use super::{Pass, PassContext, Trace};
use crate::driver::{Options, Stop};

/// No target has more passes than this yet.
const USUAL_PASSES: usize = 40;

/// What has happened to a function before a plan runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum History<'s> {
    /// The reader has just built it from IR.
    FromIr,
    /// It comes from comber's own MIR.
    Resumed {
        /// The last required pass that it has been through, or nothing.
        done: &'s str,
    },
    /// It comes from LLVM's MIR.
    FromLlvm,
}

/// The passes to run.
pub struct Plan<'o, C: PassContext> {
    options: &'o Options,
    all: Vec<Pass<C>>,
    /// Indices into `all`.
    chosen: SmallVec<[usize; USUAL_PASSES]>,
}

impl<'o, C: PassContext> Plan<'o, C> {
    /// Chooses those of `all` that the options list, or else those of their level between their start and their stop.
    pub fn new(all: Vec<Pass<C>>, options: &'o Options) -> Result<Self> {
        let mut plan = Plan { options, all, chosen: SmallVec::new() };
        if let Some(names) = &options.run_passes {
            plan.chosen = names.iter().map(|name| plan.index_of(name)).collect::<Result<_>>()?;
            return Ok(plan);
        }
        let start = options.start.as_ref().map_or(Ok(0), |start| plan.place_of(start))?;
        let stop = options.stop.as_ref().map_or(Ok(plan.all.len()), |stop| plan.place_of(stop))?;
        let optimises = options.opt_level > 0;
        plan.chosen = (start..stop).filter(|&index| optimises || !plan.all[index].is_optional).collect();
        Ok(plan)
    }

    /// Leaves out a pass that only makes code faster.
    pub fn skip(&mut self, name: &str) -> Result<()> {
        let index = self.index_of(name)?;
        if !self.all[index].is_optional {
            return Err(Error::new(Loc::NONE, format!("the pass `{name}` cannot be left out")));
        }
        self.chosen.retain(|chosen| *chosen != index);
        Ok(())
    }

    /// Runs the passes on a function that is defined at `loc`. Returns the last required pass that it has then been
    /// through, which is empty for LLVM's MIR.
    pub fn run<'s>(
        &self,
        func: &mut Function,
        context: &mut C,
        history: History<'s>,
        loc: Loc,
        scratch: &mut Scratch,
        trace: &mut Trace,
    ) -> Result<&'s str> {
        // A function from IR that goes all the way is in every pass's place.
        let is_whole = history == History::FromIr && !self.options.gives_mir() && self.options.start.is_none();
        let done = if is_whole { self.required_before(self.all.len()) } else { self.admit(func, history, loc)? };
        // Edited MIR may get through one pass and not suit the next, so its form is checked after each.
        let mut form = match history {
            History::Resumed { done } => Pass::form_after(&self.all, done),
            History::FromIr | History::FromLlvm => None,
        };
        for &index in &self.chosen {
            let pass = &self.all[index];
            let outcome = self.run_pass(pass, func, context, history, scratch, trace);
            let Some(form) = &mut form else {
                outcome?;
                continue;
            };
            outcome.map_err(|error| error.or_at(loc))?;
            *form = pass.starts.unwrap_or(*form);
            context.check_form(func, *form).map_err(|error| after(pass.name, error))?;
        }
        Ok(done)
    }

    fn run_pass(
        &self,
        pass: &Pass<C>,
        func: &mut Function,
        context: &mut C,
        history: History,
        scratch: &mut Scratch,
        trace: &mut Trace,
    ) -> Result<()> {
        let instrumentation = &self.options.instrumentation;
        let run = match &pass.alone {
            Some(alone) if history == History::FromLlvm => alone.on_llvm_mir,
            _ => pass.run,
        };
        scratch.reset();
        instrumentation.timed(pass.name, trace, || run(func, context, scratch))?;
        if instrumentation.print_after_all {
            trace.listings += &format!("# *** IR Dump After {} ***:\n{}\n", pass.name, context.print(func));
        }
        if instrumentation.verify {
            context.verify(func).map_err(|error| after(pass.name, error))?;
        }
        Ok(())
    }

    /// Checks that each pass is in its place or can run alone, and returns the last required one after them.
    fn admit<'s>(&self, func: &Function, history: History<'s>, loc: Loc) -> Result<&'s str> {
        let mut done = match history {
            History::FromIr => Some(""),
            History::Resumed { done } => Some(done),
            History::FromLlvm => None,
        };
        for &index in &self.chosen {
            let pass = &self.all[index];
            let previous = self.required_before(index);
            if done == Some(previous) {
                done = Some(self.required_before(index + 1));
            } else if let Some(needed) = self.missing_to_run_alone(pass, func, history) {
                let takes = match done {
                    Some(_) if previous.is_empty() => "MIR on which no pass has run".to_owned(),
                    Some(_) => format!("MIR as it is after `{previous}`"),
                    None => needed.to_owned(),
                };
                return Err(Error::new(loc, format!("`{}` takes {takes}", pass.name)));
            }
        }
        let is_finished = done == Some(self.required_before(self.all.len()));
        if !is_finished && !self.options.gives_mir() {
            let message = "a file can be made only from MIR that has been through all of comber's passes";
            return Err(Error::new(loc, message));
        }
        Ok(done.unwrap_or(""))
    }

    /// What a pass needs out of its place, if this function is not that.
    fn missing_to_run_alone(&self, pass: &Pass<C>, func: &Function, history: History) -> Option<&'static str> {
        let needs = match &pass.alone {
            Some(alone) if self.options.gives_mir() => alone.needs,
            _ => return Some("only MIR that comber wrote"),
        };
        // LLVM's MIR without virtual registers is in every form at once.
        let is_in_any_form = history == History::FromLlvm && func.properties.contains(Properties::ALLOCATED);
        if is_in_any_form || func.properties.contains(needs) {
            None
        } else if needs.contains(Properties::SSA) {
            Some("MIR in SSA form")
        } else {
            Some("MIR without virtual registers")
        }
    }

    /// The last pass before `index` that every level runs. It stands for the form that the code then has.
    fn required_before(&self, index: usize) -> &'static str {
        self.all[..index].iter().rfind(|pass| !pass.is_optional).map_or("", |pass| pass.name)
    }

    /// The index of the first pass that follows a stop.
    fn place_of(&self, stop: &Stop) -> Result<usize> {
        match stop {
            Stop::Before(name) => self.index_of(name),
            Stop::After(name) => Ok(self.index_of(name)? + 1),
        }
    }

    fn index_of(&self, name: &str) -> Result<usize> {
        if let Some(index) = self.all.iter().position(|pass| pass.name == name) {
            return Ok(index);
        }
        let names: Vec<&str> = self.all.iter().map(|pass| pass.name).collect();
        let likeness = |known: &str| strsim::sorensen_dice(known, name);
        let nearest = names.iter().max_by(|one, other| likeness(one).total_cmp(&likeness(other))).unwrap_or(&"");
        let all = names.join(", ");
        let message = format!("there is no pass `{name}`; the nearest is `{nearest}`, and the passes are {all}");
        Err(Error::new(Loc::NONE, message))
    }
}

fn after(pass: &str, mut error: Error) -> Error {
    error.message += &format!(" (after {pass})");
    error
}
