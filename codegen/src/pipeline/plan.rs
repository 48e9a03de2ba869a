//! Which of a target's passes the options ask for, and whether MIR is in a form that they can take.

use comber_mir::{Error, Loc, Result};

use super::Pass;

/// A pass, and the lowest optimisation level that runs it.
pub type Stage<C> = (u8, Pass<C>);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// LLVM IR.
    #[default]
    Ir,
    /// LLVM's MIR, or comber's own.
    Mir,
}

/// A place in the pipeline, by the name of a pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Before(String),
    After(String),
}

/// The passes to run.
pub struct Plan<C> {
    all: Vec<Stage<C>>,
    /// Indices into `all`.
    chosen: Vec<usize>,
    gives_mir: bool,
}

impl<C> Plan<C> {
    /// Chooses those of `all` that are listed, or else those of this level between a start and a stop.
    pub fn new(
        all: Vec<Stage<C>>,
        level: u8,
        [start, stop]: [&Option<Stop>; 2],
        listed: Option<&[String]>,
    ) -> Result<Self> {
        let index = |name: &str| index_of(&all, name);
        let place = |stop: &Option<Stop>, otherwise: usize| match stop {
            Some(Stop::Before(name)) => index(name),
            Some(Stop::After(name)) => index(name).map(|index| index + 1),
            None => Ok(otherwise),
        };
        let chosen = match listed {
            Some(names) => names.iter().map(|name| index(name)).collect::<Result<_>>()?,
            None => (place(start, 0)?..place(stop, all.len())?).filter(|&at| all[at].0 <= level).collect(),
        };
        Ok(Plan { all, chosen, gives_mir: listed.is_some() || stop.is_some() })
    }

    /// Leaves out a pass that only makes code faster.
    pub fn skip(&mut self, name: &str) -> Result<()> {
        let index = index_of(&self.all, name)?;
        let (lowest_level, _) = self.all[index];
        if lowest_level == 0 {
            return Err(Error::new(Loc::NONE, format!("the pass `{name}` cannot be left out")));
        }
        self.chosen.retain(|&chosen| chosen != index);
        Ok(())
    }

    /// Whether the result is MIR rather than a file.
    pub fn gives_mir(&self) -> bool {
        self.gives_mir
    }

    pub fn passes(&self) -> impl Iterator<Item = &Pass<C>> {
        self.chosen.iter().map(|&index| &self.all[index].1)
    }

    /// The last pass before `index` that every level runs. It stands for the form that the code then has.
    fn required_before(&self, index: usize) -> &'static str {
        self.all[..index].iter().rfind(|(level, _)| *level == 0).map_or("", |(_, pass)| pass.name)
    }

    /// Checks that the passes can follow the required pass `done`, and returns the last required one after them.
    /// MIR from elsewhere has no such pass. Of a pass out of its place, `takes` says if it can run, or what it needs.
    pub fn admit<'d>(
        &self,
        mut done: Option<&'d str>,
        loc: Loc,
        takes: impl Fn(&str) -> Result<(), &'static str>,
    ) -> Result<Option<&'d str>> {
        for &index in &self.chosen {
            let (name, previous) = (self.all[index].1.name, self.required_before(index));
            if done == Some(previous) {
                done = Some(self.required_before(index + 1));
            } else if let Err(needed) = takes(name) {
                let message = match done {
                    Some(_) if previous.is_empty() => format!("`{name}` takes MIR on which no pass has run"),
                    Some(_) => format!("`{name}` takes MIR as it is after `{previous}`"),
                    None => format!("`{name}` takes {needed}"),
                };
                return Err(Error::new(loc, message));
            }
        }
        if !self.gives_mir && done != Some(self.required_before(self.all.len())) {
            return Err(Error::new(
                loc,
                "a file can be made only from MIR that has been through all of comber's passes",
            ));
        }
        Ok(done)
    }
}

fn index_of<C>(all: &[Stage<C>], name: &str) -> Result<usize> {
    if let Some(index) = all.iter().position(|(_, pass)| pass.name == name) {
        return Ok(index);
    }
    let names: Vec<&str> = all.iter().map(|(_, pass)| pass.name).collect();
    let likeness = |known: &str| strsim::sorensen_dice(known, name);
    let nearest = names.iter().max_by(|one, other| likeness(one).total_cmp(&likeness(other))).unwrap_or(&"");
    let all = names.join(", ");
    Err(Error::new(
        Loc::NONE,
        format!("there is no pass `{name}`; the nearest is `{nearest}`, and the passes are {all}"),
    ))
}
