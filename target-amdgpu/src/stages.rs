//! Which passes the options ask for, and whether a function is in a form that they can take.

use comber_mir::{Error, Function, Loc, Properties, Result};

use crate::pipeline::{Stage, passes};
use crate::{Options, Stop};

/// The passes that also take LLVM's MIR, and the form that they need it in.
const ON_FOREIGN_MIR: [(&str, Properties); 8] = [
    ("si-fix-sgpr-copies", Properties::SSA),
    ("si-fold-operands", Properties::SSA),
    ("machine-scheduler", Properties::SELECTED),
    ("si-shrink-instructions", Properties::SELECTED),
    ("postmisched", Properties::ALLOCATED),
    ("si-insert-waitcnts", Properties::ALLOCATED),
    ("si-insert-hard-clauses", Properties::ALLOCATED),
    ("post-RA-hazard-rec", Properties::ALLOCATED),
];

pub(crate) struct Plan<'m> {
    all: Vec<Stage<'m>>,
    /// Indices into `all`.
    chosen: Vec<usize>,
    /// Whether the result is MIR rather than a file.
    pub gives_mir: bool,
}

impl<'m> Plan<'m> {
    pub fn new(options: &Options) -> Result<Self> {
        let all = passes();
        let index = |name: &str| {
            all.iter().position(|(_, pass)| pass.name == name).ok_or_else(|| {
                let names: Vec<&str> = all.iter().map(|(_, pass)| pass.name).collect();
                let likeness = |known: &&&str| strsim::sorensen_dice(known, name);
                let nearest =
                    names.iter().max_by(|one, other| likeness(one).total_cmp(&likeness(other))).unwrap_or(&"");
                let all = names.join(", ");
                Error::new(
                    Loc::NONE,
                    format!("there is no pass `{name}`; the nearest is `{nearest}`, and the passes are {all}"),
                )
            })
        };
        let place = |stop: &Option<Stop>, otherwise: usize| match stop {
            Some(Stop::Before(name)) => index(name),
            Some(Stop::After(name)) => index(name).map(|index| index + 1),
            None => Ok(otherwise),
        };
        let chosen = match &options.run_passes {
            Some(names) => names.iter().map(|name| index(name)).collect::<Result<_>>()?,
            None => (place(&options.start, 0)?..place(&options.stop, all.len())?)
                .filter(|&at| all[at].0 <= options.opt_level)
                .collect(),
        };
        Ok(Plan { all, chosen, gives_mir: options.run_passes.is_some() || options.stop.is_some() })
    }

    pub fn passes(&self) -> impl Iterator<Item = &comber_codegen::pipeline::Pass<crate::context::Context<'m>>> {
        self.chosen.iter().map(|&index| &self.all[index].1)
    }

    /// The last pass before `index` that every level runs. It stands for the form that the code then has.
    fn required_before(&self, index: usize) -> &'static str {
        self.all[..index].iter().rfind(|(level, _)| *level == 0).map_or("", |(_, pass)| pass.name)
    }

    /// Checks that the passes can follow the required pass `done`, and returns the last required one after them.
    /// LLVM's MIR has no such pass.
    pub fn admit<'d>(&self, func: &Function, mut done: Option<&'d str>, loc: Loc) -> Result<Option<&'d str>> {
        for &index in &self.chosen {
            let (name, previous) = (self.all[index].1.name, self.required_before(index));
            let needs =
                ON_FOREIGN_MIR.iter().find(|(listed, _)| *listed == name).map(|&(_, form)| form | Properties::SELECTED);
            let has_no_registers = func.properties.contains(Properties::ALLOCATED) && done.is_none();
            if done == Some(previous) {
                done = Some(self.required_before(index + 1));
            } else if !self.gives_mir || !needs.is_some_and(|form| func.properties.contains(form) || has_no_registers) {
                let message = match (done, needs.filter(|_| self.gives_mir)) {
                    (Some(_), _) if previous.is_empty() => format!("`{name}` takes MIR on which no pass has run"),
                    (Some(_), _) => format!("`{name}` takes MIR as it is after `{previous}`"),
                    (None, Some(form)) if form.contains(Properties::SSA) => format!("`{name}` takes MIR in SSA form"),
                    (None, Some(_)) => format!("`{name}` takes MIR without virtual registers"),
                    (None, None) => format!("`{name}` takes only MIR that comber wrote"),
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
