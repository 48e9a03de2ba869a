//! What the metadata on an instruction means for its MIR.

use comber_mir::target::Dialect;
use comber_mir::{Error, InstFlags, MemFlags, Metadata, Result};

use super::{FunctionBuilder, Outcome, Types};

/// A kind of metadata on an instruction, by what must be read of its node.
#[derive(Clone, Copy)]
pub(crate) enum Attachment {
    /// The node is not read. These flags, which are often none, go on a memory access.
    Flags(MemFlags),
    /// The node holds one float, the error that `!fpmath` allows.
    AllowedError,
    /// The node's items say something that the reader applies.
    Hint(Hint),
    /// The node's items say something that the target applies.
    Decoration,
}

#[derive(Clone, Copy)]
pub(crate) enum Hint {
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
            "fpmath" => Attachment::AllowedError,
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

/// Whether metadata with this name, on a function or a module, is debug information.
pub(crate) fn is_ignored_metadata(name: &str, dialect: &dyn Dialect) -> bool {
    matches!(name, "dbg" | "llvm.dbg.cu") || dialect.ignores_metadata(name)
}

/// The effects of metadata on the current operation.
impl FunctionBuilder<'_> {
    #[inline]
    pub fn add_mem_flags(&mut self, flags: MemFlags) {
        if !flags.is_empty() {
            self.update_mem(|mem| mem.flags |= flags);
        }
    }

    pub fn allow_error(&mut self, ulps: f32) {
        if ulps >= 2.5 {
            self.add_flags(InstFlags::ERROR_1_ULP | InstFlags::ERROR_2_5_ULP);
        } else if ulps >= 1.0 {
            self.add_flags(InstFlags::ERROR_1_ULP);
        }
    }

    pub fn decorate(&mut self, dialect: &dyn Dialect, items: &[Metadata]) -> Result<()> {
        dialect.decorate(&mut self.func, self.principal, items).map_err(|what| Error::unsupported(self.loc, what))
    }

    /// Applies a hint whose node has these items. A range replaces the operation's result in `outcome`.
    pub fn apply_hint(
        &mut self,
        types: &Types,
        dialect: &dyn Dialect,
        hint: Hint,
        items: &[Metadata],
        outcome: &mut Outcome,
    ) {
        match hint {
            Hint::Loop => {
                if items.iter().any(forbids_unrolling) {
                    self.add_flags(InstFlags::NO_UNROLL);
                }
            }
            Hint::Range => {
                if let [Metadata::Int(low), Metadata::Int(high)] = *items
                    && let Outcome::Value(value) = outcome
                {
                    *value = self.assume_range(*value, low, high);
                }
            }
            Hint::ExcludedSpaces => {
                if items.chunks(2).any(|range| has_space(range, types.layout.stack_space)) {
                    self.add_mem_flags(MemFlags::NOT_STACK);
                }
            }
            Hint::FencedSpace => {
                if let [Metadata::String(prefix), Metadata::String(suffix)] = items
                    && let Some(space) = dialect.fence_space(prefix, suffix)
                {
                    self.limit_fence(space);
                }
            }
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
