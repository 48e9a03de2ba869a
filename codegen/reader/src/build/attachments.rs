//! What the metadata on an instruction means for its MIR.

use comber_mir::target::Dialect;
use comber_mir::{Error, InstFlags, MemFlags, Metadata, Result};

use super::{FunctionBuilder, Outcome, Types};

/// A kind of metadata on an instruction, by what must be read of its node.
#[derive(Clone, Copy)]
pub(crate) enum Attachment {
    /// The node is not read. These flags, which are often none, go on a memory access.
    Flags(MemFlags),
    /// The node's items say something that the reader applies.
    Hint(Hint),
    /// The node's items say something that the target applies.
    Decoration,
}

/// Metadata whose node has an [`Effect`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Hint {
    /// The error that `!fpmath` allows. Its node holds one float, which no item can stand for.
    AllowedError,
    /// The properties of the loop that a branch closes.
    Loop,
    /// The bounds of an integer result.
    Range,
    /// The ranges of address spaces that an access does not touch.
    ExcludedSpaces,
    /// The one address space that a fence orders.
    FencedSpace,
}

impl Attachment {
    #[inline]
    pub fn named(name: &str, dialect: &dyn Dialect) -> Attachment {
        match name {
            "dbg" | "tbaa" => Attachment::Flags(MemFlags::empty()),
            "fpmath" => Attachment::Hint(Hint::AllowedError),
            "llvm.loop" => Attachment::Hint(Hint::Loop),
            "range" => Attachment::Hint(Hint::Range),
            "noalias.addrspace" => Attachment::Hint(Hint::ExcludedSpaces),
            "mmra" => Attachment::Hint(Hint::FencedSpace),
            "nontemporal" => Attachment::Flags(MemFlags::NON_TEMPORAL),
            "invariant.load" => Attachment::Flags(MemFlags::INVARIANT),
            _ if dialect.is_decoration(name) => Attachment::Decoration,
            _ => Attachment::Flags(dialect.access_flag(name)),
        }
    }
}

/// Whether metadata with this name, on a function or a module, only describes the source or the front end.
pub(crate) fn is_ignored_metadata(name: &str, dialect: &dyn Dialect) -> bool {
    matches!(name, "dbg" | "llvm.dbg.cu" | "llvm.ident" | "llvm.errno.tbaa") || dialect.ignores_metadata(name)
}

/// What a hint's node says. Many instructions share a node, so it is read once.
#[derive(Clone, Copy)]
pub(crate) enum Effect {
    Nothing,
    InstFlags(InstFlags),
    MemFlags(MemFlags),
    /// The result is at least the first number, and below the second.
    Range(i64, i64),
    /// A fence orders only this address space.
    FencedSpace(u8),
}

impl Effect {
    /// The effect of allowing an error of this many ULPs.
    pub fn of_error(ulps: f32) -> Effect {
        if ulps >= 2.5 {
            Effect::InstFlags(InstFlags::ERROR_1_ULP | InstFlags::ERROR_2_5_ULP)
        } else if ulps >= 1.0 {
            Effect::InstFlags(InstFlags::ERROR_1_ULP)
        } else {
            Effect::Nothing
        }
    }

    /// The effect of any other hint, whose node has these items.
    pub fn of_items(hint: Hint, items: &[Metadata], types: &Types, dialect: &dyn Dialect) -> Effect {
        match (hint, items) {
            (Hint::Loop, _) if items.iter().any(forbids_unrolling) => Effect::InstFlags(InstFlags::NO_UNROLL),
            (Hint::Range, &[Metadata::Int(low), Metadata::Int(high)]) => Effect::Range(low, high),
            (Hint::ExcludedSpaces, _) if items.chunks(2).any(|range| has_space(range, types.layout.stack_space)) => {
                Effect::MemFlags(MemFlags::NOT_STACK)
            }
            (Hint::FencedSpace, [Metadata::String(prefix), Metadata::String(suffix)]) => {
                dialect.fence_space(prefix, suffix).map_or(Effect::Nothing, Effect::FencedSpace)
            }
            _ => Effect::Nothing,
        }
    }
}

/// The effects of metadata on the current operation.
impl FunctionBuilder<'_, '_> {
    #[inline]
    pub fn add_mem_flags(&mut self, flags: MemFlags) {
        if !flags.is_empty() {
            self.update_mem(|mem| mem.flags |= flags);
        }
    }

    pub fn decorate(&mut self, dialect: &dyn Dialect, items: &[Metadata]) -> Result<()> {
        dialect.decorate(&mut self.func, self.principal, items).map_err(|what| Error::unsupported(self.loc, what))
    }

    /// Applies a hint. A range replaces the operation's result in `outcome`.
    pub fn apply_effect(&mut self, effect: Effect, outcome: &mut Outcome) {
        match effect {
            Effect::Nothing => {}
            Effect::InstFlags(flags) => self.add_flags(flags),
            Effect::MemFlags(flags) => self.add_mem_flags(flags),
            Effect::Range(low, high) => {
                if let Outcome::Value(value) = outcome {
                    *value = self.assume_range(*value, low, high);
                }
            }
            Effect::FencedSpace(space) => self.limit_fence(space),
        }
    }
}

/// Whether a pair of bounds has this address space between them.
fn has_space(range: &[Metadata], space: u8) -> bool {
    match *range {
        [Metadata::Int(low), Metadata::Int(high)] => (low..high).contains(&space.into()),
        _ => false,
    }
}

fn forbids_unrolling(hint: &Metadata) -> bool {
    match hint.items() {
        [name] => name.string() == Some("llvm.loop.unroll.disable"),
        [name, count] => name.string() == Some("llvm.loop.unroll.count") && count.int() == Some(1),
        _ => false,
    }
}
