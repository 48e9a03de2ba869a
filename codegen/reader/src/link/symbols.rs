//! The symbols of all inputs: which definition each one stands for, and which have been reached.

use std::borrow::Cow;
use std::collections::hash_map::Entry;

use comber_mir::{Error, GlobalId, Loc, Result, Visibility};
use rustc_hash::FxHashMap;

use crate::{Input, limits, locate};

/// An index into the symbols of all inputs.
pub(crate) type SymbolId = usize;

/// LLVM's linkages, in the order in which a definition displaces another of its name.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Binding {
    AvailableExternally,
    LinkOnce,
    Weak,
    #[default]
    External,
    Internal,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SymbolKind {
    Variable,
    Function,
    /// The definition of a kernel.
    Kernel,
    /// With its target, if that is a plain symbol.
    Alias(Option<SymbolId>),
}

/// What an input says about a name, before anything else of it is read.
pub(crate) struct Symbol<'s> {
    pub name: Cow<'s, str>,
    /// Whether the input gave only a number, for which `name` is made up.
    pub is_numbered: bool,
    pub loc: Loc,
    pub kind: SymbolKind,
    pub binding: Binding,
    pub visibility: Visibility,
    pub is_defined: bool,
    /// Its linkage promises that all definitions of its name mean the same.
    pub has_one_meaning: bool,
    pub space: u8,
}

impl Symbol<'_> {
    pub fn numbered_name(number: u32) -> Cow<'static, str> {
        format!("__unnamed_{number}").into()
    }

    pub fn is_local(&self) -> bool {
        self.binding == Binding::Internal || self.is_numbered
    }

    fn strength(&self) -> Option<Binding> {
        self.is_defined.then_some(self.binding)
    }
}

pub(crate) struct Symbols<'s> {
    inputs: &'s [Input<'s>],
    pub all: Vec<Symbol<'s>>,
    /// The symbol that each one stands for.
    chosen: Vec<SymbolId>,
    ids: Vec<Option<GlobalId>>,
    /// Indexed by [`GlobalId`].
    pub reached: Vec<SymbolId>,
}

impl<'s> Symbols<'s> {
    pub fn new(inputs: &'s [Input<'s>]) -> Self {
        Symbols { inputs, all: Vec::new(), chosen: Vec::new(), ids: Vec::new(), reached: Vec::new() }
    }

    pub fn add(&mut self, symbol: Symbol<'s>) -> SymbolId {
        self.all.push(symbol);
        self.all.len() - 1
    }

    /// Chooses the strongest symbol of each name, and the first among equals.
    pub fn resolve(&mut self) -> Result<()> {
        (self.chosen, self.ids) = ((0..self.all.len()).collect(), vec![None; self.all.len()]);
        if self.inputs.len() == 1 {
            return Ok(());
        }
        // Appended lists, such as `llvm.used`, are in many inputs and never referred to.
        let shared = || self.all.iter().enumerate().filter(|(_, it)| !it.is_local() && !it.name.starts_with("llvm."));
        let mut strongest = FxHashMap::with_capacity_and_hasher(self.all.len(), Default::default());
        for (id, symbol) in shared() {
            match strongest.entry(&*symbol.name) {
                Entry::Vacant(entry) => drop(entry.insert(id)),
                Entry::Occupied(mut entry) => {
                    let other = &self.all[*entry.get()];
                    if [symbol, other].iter().all(|each| each.strength() == Some(Binding::External)) {
                        return Err(self.clash(symbol, "is already defined", other));
                    } else if symbol.strength() > other.strength() {
                        entry.insert(id);
                    }
                }
            }
        }
        shared().for_each(|(id, symbol)| self.chosen[id] = strongest[&*symbol.name]);
        Ok(())
    }

    fn clash(&self, symbol: &Symbol, what: &str, other: &Symbol) -> Error {
        let place = locate(self.inputs, other.loc).map(|(index, loc)| self.inputs[index].place(loc));
        Error::new(symbol.loc, format!("`@{}` {what} in {}", symbol.name, place.unwrap_or_default()))
    }

    /// The global that a symbol stands for, which is read in its turn.
    #[inline]
    pub fn reach(&mut self, id: SymbolId) -> Result<GlobalId> {
        if let Some(global) = self.ids[id] {
            return Ok(global);
        }
        let definition = self.definition(id)?;
        let global = *self.ids[definition].get_or_insert_with(|| {
            self.reached.push(definition);
            GlobalId(self.reached.len() as u32 - 1)
        });
        self.ids[id] = Some(global);
        Ok(global)
    }

    fn definition(&self, id: SymbolId) -> Result<SymbolId> {
        let (symbol, mut chosen) = (&self.all[id], self.chosen[id]);
        for _ in 0..limits::NESTING {
            let other = &self.all[chosen];
            let is_variable = |symbol: &Symbol| symbol.kind == SymbolKind::Variable;
            match other.kind {
                SymbolKind::Alias(Some(target)) => chosen = self.chosen[target],
                SymbolKind::Alias(None) => return Err(Error::unsupported(other.loc, "an alias of an expression")),
                _ if !matches!(symbol.kind, SymbolKind::Alias(_)) && is_variable(symbol) != is_variable(other) => {
                    return Err(self.clash(
                        symbol,
                        if is_variable(other) { "is a variable" } else { "is a function" },
                        other,
                    ));
                }
                _ if symbol.space != other.space => {
                    return Err(self.clash(symbol, &format!("has address space {}", other.space), other));
                }
                _ => return Ok(chosen),
            }
        }
        Err(Error::unsupported(symbol.loc, format_args!("a chain of more than {} aliases", limits::NESTING)))
    }
}
