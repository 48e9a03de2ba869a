//! The symbols of all inputs: which definition each one stands for, and which have been reached.

use std::borrow::Cow;

use comber_mir::{Error, GlobalId, List, Loc, Map, Result, Scratch, Visibility};

use crate::{Input, limits, locate};

/// How many symbols there is room for at first.
pub(crate) const USUAL_SYMBOLS: usize = 14;

/// An index into the symbols of all inputs.
pub(crate) type SymbolId = usize;

/// LLVM's linkages, without the differences that do not matter to linking.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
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
    /// An alias, with its target if that is a plain symbol.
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
    /// The name that is made up for a global that has only a number.
    pub fn numbered_name(number: u32) -> Cow<'static, str> {
        format!("__unnamed_{number}").into()
    }

    /// Whether other inputs cannot refer to it.
    pub fn is_local(&self) -> bool {
        self.binding == Binding::Internal || self.is_numbered
    }

    /// Whether it is matched with the symbols of its name in other inputs. Appended lists, such as `llvm.used`, are in
    /// many inputs and are never referred to.
    fn is_linked_by_name(&self) -> bool {
        !self.is_local() && !self.name.starts_with("llvm.")
    }

    fn is_external_definition(&self) -> bool {
        self.is_defined && self.binding == Binding::External
    }

    /// A symbol displaces another of its name that has a lower strength.
    fn strength(&self) -> u8 {
        if !self.is_defined {
            return 0;
        }
        match self.binding {
            Binding::AvailableExternally => 1,
            Binding::LinkOnce => 2,
            Binding::Weak => 3,
            Binding::External | Binding::Internal => 4,
        }
    }
}

pub(crate) struct Symbols<'s> {
    inputs: &'s [Input<'s>],
    scratch: &'s Scratch,
    pub all: List<'s, Symbol<'s>>,
    /// The symbol that each one stands for.
    chosen: List<'s, SymbolId>,
    /// The global of each symbol that has been reached.
    ids: List<'s, Option<GlobalId>>,
    /// The symbol that defines each global, indexed by [`GlobalId`].
    pub reached: List<'s, SymbolId>,
}

impl<'s> Symbols<'s> {
    pub fn new(inputs: &'s [Input<'s>], scratch: &'s Scratch) -> Self {
        let all = scratch.list_for(USUAL_SYMBOLS);
        let reached = scratch.list_for(USUAL_SYMBOLS);
        Symbols { inputs, scratch, all, chosen: scratch.list(), ids: scratch.list(), reached }
    }

    pub fn add(&mut self, symbol: Symbol<'s>) -> SymbolId {
        self.all.push(symbol);
        self.all.len() - 1
    }

    /// Chooses the strongest symbol of each name, and the first among equals.
    pub fn resolve(&mut self) -> Result<()> {
        self.chosen = self.scratch.collect(0..self.all.len());
        self.ids = self.scratch.list_of(None, self.all.len());
        if self.inputs.len() == 1 {
            return Ok(());
        }
        let linked = self.all.iter().enumerate().filter(|(_, symbol)| symbol.is_linked_by_name());
        let mut strongest: Map<&str, SymbolId> = self.scratch.map(self.all.len());
        for (id, symbol) in linked.clone() {
            let best = strongest.entry(&*symbol.name).or_insert(id);
            if *best == id {
                continue;
            }
            let other = &self.all[*best];
            if symbol.is_external_definition() && other.is_external_definition() {
                return Err(self.clash(symbol, "is already defined", other));
            }
            if symbol.strength() > other.strength() {
                *best = id;
            }
        }
        for (id, symbol) in linked {
            self.chosen[id] = strongest[&*symbol.name];
        }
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
        let global = match self.ids[definition] {
            Some(global) => global,
            None => {
                let global = GlobalId(self.reached.len() as u32);
                self.reached.push(definition);
                global
            }
        };
        self.ids[definition] = Some(global);
        self.ids[id] = Some(global);
        Ok(global)
    }

    /// Follows the choice among symbols of one name, and then any aliases.
    fn definition(&self, id: SymbolId) -> Result<SymbolId> {
        let symbol = &self.all[id];
        let mut chosen = self.chosen[id];
        for _ in 0..limits::NESTING {
            let other = &self.all[chosen];
            match other.kind {
                SymbolKind::Alias(Some(target)) => chosen = self.chosen[target],
                SymbolKind::Alias(None) => return Err(Error::unsupported(other.loc, "an alias of an expression")),
                SymbolKind::Variable | SymbolKind::Function | SymbolKind::Kernel => {
                    self.check_agreement(symbol, other)?;
                    return Ok(chosen);
                }
            }
        }
        Err(limits::exceeded(symbol.loc, "this chain", limits::NESTING, "aliases"))
    }

    /// Checks that a symbol has the kind and the address space of the definition that it stands for.
    fn check_agreement(&self, symbol: &Symbol, definition: &Symbol) -> Result<()> {
        match (symbol.kind, definition.kind) {
            (SymbolKind::Function | SymbolKind::Kernel, SymbolKind::Variable) => {
                Err(self.clash(symbol, "is a variable", definition))
            }
            (SymbolKind::Variable, SymbolKind::Function | SymbolKind::Kernel) => {
                Err(self.clash(symbol, "is a function", definition))
            }
            _ if symbol.space != definition.space => {
                Err(self.clash(symbol, &format!("has address space {}", definition.space), definition))
            }
            _ => Ok(()),
        }
    }
}
