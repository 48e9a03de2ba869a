//! The rules by name, and what happens when one is broken.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use crate::error::Fault;

/// Declares the rules, each with its name.
macro_rules! rules {
    ($($(#[$meta:meta])* $rule:ident = $name:literal;)*) => {
        /// A kind of [`Fault`] that a launch can allow. The kernel then goes on, and the first such fault is a warning.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Rule {
            $($(#[$meta])* $rule,)*
        }

        impl Rule {
            /// Every rule.
            pub const ALL: &[Rule] = &[$(Rule::$rule,)*];

            /// Its name, as `comber-sim --allow` takes it.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Rule::$rule => $name,)*
                }
            }
        }
    };
}

rules! {
    /// [`Fault::UnwaitedLoad`]. The load takes effect at once.
    UnwaitedLoad = "unwaited-load";
    /// [`Fault::MissingWaitStates`].
    WaitStates = "wait-states";
    /// [`Fault::Hazard`].
    Hazard = "hazard";
    /// [`Fault::Erratum`].
    Erratum = "erratum";
    /// [`Fault::UnwaitedStore`]. The store takes effect at once.
    UnwaitedStore = "unwaited-store";
    /// [`Fault::StaleCache`].
    StaleCache = "stale-cache";
    /// [`Fault::Race`].
    Race = "race";
    /// [`Fault::OutOfBounds`]. A load gives zero, and a store is dropped.
    OutOfBounds = "out-of-bounds";
    /// [`Fault::ReadOnly`]. The store is dropped.
    ReadOnly = "read-only";
    /// [`Fault::Misaligned`]. A scalar access loses the low bits of its address, and an atomic is dropped.
    Misaligned = "misaligned";
    /// [`Fault::IncoherentScalarLoad`].
    IncoherentScalarLoad = "incoherent-scalar-load";
    /// [`Fault::UndeclaredRegister`]. The wave gets every register.
    UndeclaredRegister = "undeclared-register";
    /// [`Fault::Illegal`], unless the wave cannot go on.
    Illegal = "illegal";
    /// [`Fault::MissingPadding`], which a new launch allows.
    Padding = "padding";
}

impl Rule {
    /// Whether only the compiler can break it. The others depend on what the kernel's author wrote.
    pub const fn is_the_compilers(self) -> bool {
        !matches!(self, Rule::Race | Rule::OutOfBounds | Rule::ReadOnly | Rule::Misaligned)
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A name that no [`Rule`] has.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("there is no rule `{name}`; the rules are {}", names())]
pub struct UnknownRule {
    name: String,
}

fn names() -> String {
    Rule::ALL.iter().map(|rule| rule.name()).collect::<Vec<_>>().join(", ")
}

impl FromStr for Rule {
    type Err = UnknownRule;

    fn from_str(name: &str) -> Result<Rule, UnknownRule> {
        Rule::ALL.iter().copied().find(|rule| rule.name() == name).ok_or_else(|| UnknownRule { name: name.into() })
    }
}

impl Fault {
    /// The rule that is broken, unless no kernel can go on after this fault.
    pub fn rule(&self) -> Option<Rule> {
        Some(match self {
            Fault::UnwaitedLoad { .. } => Rule::UnwaitedLoad,
            Fault::MissingWaitStates { .. } => Rule::WaitStates,
            Fault::Hazard { .. } => Rule::Hazard,
            Fault::Erratum { .. } => Rule::Erratum,
            Fault::UnwaitedStore { .. } => Rule::UnwaitedStore,
            Fault::StaleCache { .. } => Rule::StaleCache,
            Fault::Race { .. } => Rule::Race,
            Fault::OutOfBounds { .. } => Rule::OutOfBounds,
            Fault::ReadOnly { .. } => Rule::ReadOnly,
            Fault::Misaligned { .. } => Rule::Misaligned,
            Fault::IncoherentScalarLoad { .. } => Rule::IncoherentScalarLoad,
            Fault::UndeclaredRegister { .. } => Rule::UndeclaredRegister,
            Fault::Illegal(_) => Rule::Illegal,
            Fault::MissingPadding { .. } => Rule::Padding,
            Fault::UnknownInstruction | Fault::StuckBarrier { .. } | Fault::StepLimit { .. } | Fault::Trap => {
                return None;
            }
        })
    }
}

/// Decides whether a wave goes on after a fault. A fault that is never put before it stops the launch.
pub(crate) struct Referee {
    /// Sets of rules, with a bit for each.
    allowed: u32,
    broken: u32,
    /// The first faults of their rules, which the running instruction has just met.
    pub fresh: Vec<Fault>,
}

fn bit(rule: Rule) -> u32 {
    1 << rule as u32
}

impl Referee {
    pub fn new(allowed: &BTreeSet<Rule>) -> Self {
        Referee { allowed: allowed.iter().fold(0, |bits, &rule| bits | bit(rule)), broken: 0, fresh: Vec::new() }
    }

    /// Whether checking the rule can still tell anything.
    #[inline]
    pub fn watches(&self, rule: Rule) -> bool {
        self.broken & bit(rule) == 0
    }

    /// Passes a fault on, unless its rule is allowed.
    #[inline]
    pub fn judge(&mut self, verdict: Result<(), Fault>) -> Result<(), Fault> {
        verdict.or_else(|fault| self.report(fault))
    }

    #[cold]
    pub fn report(&mut self, fault: Fault) -> Result<(), Fault> {
        let Some(rule) = fault.rule().filter(|&rule| self.allowed & bit(rule) != 0) else { return Err(fault) };
        if self.watches(rule) {
            self.broken |= bit(rule);
            self.fresh.push(fault);
        }
        Ok(())
    }
}
