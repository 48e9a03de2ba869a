//! What the metadata on an instruction means for its MIR.

use comber_mir::target::Dialect;
use comber_mir::{Error, InstFlags, MemFlags, Metadata, Result};

use super::{FunctionBuilder, Outcome, Types};

/// A kind of metadata, by what must be read of its node.
#[derive(Clone, Copy)]
pub(crate) enum Attachment {
    /// Nothing. The flags, which are often none, go on a memory access.
    Flags(MemFlags),
    /// The one float of `!fpmath`.
    AllowedError,
    /// Its items.
    Hint(Hint),
    /// Its items, which the target applies.
    Decoration,
}

#[derive(Clone, Copy)]
pub(crate) enum Hint {
    Loop,
    Range,
    ExcludedSpaces,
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

/// These apply to the current operation.
impl FunctionBuilder<'_> {
    #[inline]
    pub fn add_mem_flags(&mut self, flags: MemFlags) {
        if !flags.is_empty() {
            self.update_mem(|mem| mem.flags |= flags);
        }
    }

    pub fn allow_error(&mut self, ulps: f32) {
        self.add_flags(match ulps {
            2.5.. => InstFlags::ERROR_1_ULP | InstFlags::ERROR_2_5_ULP,
            1.0.. => InstFlags::ERROR_1_ULP,
            _ => InstFlags::empty(),
        });
    }

    pub fn decorate(&mut self, dialect: &dyn Dialect, items: &[Metadata]) -> Result<()> {
        dialect.decorate(&mut self.func, self.principal, items).map_err(|what| Error::unsupported(self.loc, what))
    }

    /// A range replaces the operation's result.
    pub fn apply_hint(
        &mut self,
        types: &Types,
        dialect: &dyn Dialect,
        hint: Hint,
        items: &[Metadata],
        outcome: &mut Outcome,
    ) {
        let stack = i64::from(types.layout.stack_space);
        let has_stack = |range: &[Metadata]| match *range {
            [Metadata::Int(low), Metadata::Int(high)] => (low..high).contains(&stack),
            _ => false,
        };
        match (hint, items) {
            (Hint::Loop, _) if items.iter().any(forbids_unrolling) => self.add_flags(InstFlags::NO_UNROLL),
            (Hint::Range, &[Metadata::Int(low), Metadata::Int(high)]) if let Outcome::Value(value) = outcome => {
                *value = self.assume_range(*value, low, high);
            }
            (Hint::ExcludedSpaces, _) if items.chunks(2).any(has_stack) => self.add_mem_flags(MemFlags::NOT_STACK),
            (Hint::FencedSpace, [Metadata::String(prefix), Metadata::String(suffix)])
                if let Some(space) = dialect.fence_space(prefix, suffix) =>
            {
                self.limit_fence(space);
            }
            _ => {}
        }
    }
}

fn forbids_unrolling(hint: &Metadata) -> bool {
    match hint.items() {
        [name] => name.string() == Some("llvm.loop.unroll.disable"),
        [name, count] => name.string() == Some("llvm.loop.unroll.count") && count.int() == Some(1),
        _ => false,
    }
}
