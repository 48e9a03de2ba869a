//! The columns of the table of intrinsics.

use bitflags::bitflags;
use comber_amdgpu_mc::{Opcode, OperandName};
use comber_mir::{AtomicOp, Effects, G};

use super::Builtin;
use super::signature::{Shape, Signature};
use crate::info::gpu::Gpu;

/// Everything that is known of an intrinsic. One that is another instruction for each type has a row for each.
#[derive(Clone, Copy)]
pub(crate) struct Row {
    /// Without `llvm.amdgcn.` and without type suffixes. LLVM has none of the names that start with `comber.`.
    pub name: &'static str,
    pub signature: Signature,
    pub effects: Effects,
    pub lanes: Lanes,
    pub traits: Traits,
    /// What it needs of the processor, besides the instructions that it becomes.
    pub requires: Option<Requirement>,
    pub lowering: Lowering,
    /// Where each argument goes in the instruction. A row may list more roles than it has arguments.
    pub roles: &'static [Role],
    /// The bits that the instruction's operands have whatever the arguments are.
    pub presets: &'static [(OperandName, i64)],
    /// An instruction that does the same from SGPRs to an SGPR.
    pub scalar: Option<Opcode>,
    /// The row that selection takes where the processor lacks this one's instruction.
    pub otherwise: Option<Builtin>,
}

/// How a result is spread over the lanes, which decides its bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lanes {
    /// It is in SGPRs.
    Scalar,
    /// It is in SGPRs unless an argument is divergent.
    ScalarIfUniform,
    /// It is in VGPRs, but the lanes agree.
    Uniform,
    /// It is in VGPRs, and the lanes agree if they agree on the arguments.
    LikeArguments,
    Divergent,
}

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Traits: u16 {
        /// Its name starts with `llvm.`, without `amdgcn.`.
        const GENERIC_NAME = 1;
        /// Its name may end in anything, as in LLVM, and not just in well-formed types.
        const ANY_SUFFIX = 1 << 1;
        /// It does the same to each word of its tied arguments, so legalization makes a call for each word.
        const BY_WORD = 1 << 2;
        /// It reads something that only kernels and their callees are given.
        const KERNEL_INPUT = 1 << 3;
        /// It works on whole quads, and so needs their helper lanes to be running too.
        const NEEDS_QUADS = 1 << 4;
        /// After it, a wave may see what other waves stored before theirs.
        const RENDEZVOUS = 1 << 5;
        /// It moves the top of the stack, or reads it.
        const USES_STACK = 1 << 6;
        /// Its twin with `ptr.` in the name gives only floats.
        const FLOAT_TWIN = 1 << 7;
        /// It is a load to LDS that only `wait.asyncmark` waits for.
        const ASYNC = 1 << 15;
    }
}

/// A feature or a mode of the processor.
#[derive(Clone, Copy)]
pub(crate) struct Requirement {
    pub is_met: fn(&Gpu) -> bool,
    /// What an error says after the intrinsic's name, such as "in wave64".
    pub otherwise: &'static str,
}

/// What becomes of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lowering {
    /// Selection emits this instruction, with the arguments where the row's roles put them.
    Instruction(Opcode),
    /// Selection emits this instruction, unless the first argument is scalar and so is the result already.
    LaneRead(Opcode),
    /// Selection emits this load, from the address that is the only argument.
    Load(Opcode),
    /// Legalization splits it into accesses that each have an instruction.
    Buffer(BufferAccess),
    /// It becomes a loop that applies this operation to each active lane's value.
    Reduction(G),
    /// It becomes an ordinary atomic operation.
    Atomic(AtomicOp),
    /// Some pass has code for this [`Builtin`].
    Custom,
}

/// Where an argument goes in an instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Role {
    Operand(OperandName),
    /// It is a constant, and the operand gets it times this factor.
    Scaled(OperandName, i64),
    /// It is a lane mask, which goes in VCC.
    Vcc,
    M0,
    /// It is a constant of two bits, each of which sets these bits of an operand. The low one is first.
    TwoBits(&'static [(OperandName, i64); 2]),
    /// It is a constant that makes no difference.
    Unused,
}

/// What one of the `raw` and `struct` buffer intrinsics does. Its arguments are the data, the resource, the LDS
/// address and size of a load to LDS, an index if it is `indexed`, the two offsets, and the cache policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BufferAccess {
    pub kind: BufferKind,
    pub indexed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BufferKind {
    Load,
    Store,
    LoadFormat,
    StoreFormat,
    LoadLds,
    CmpSwap,
    Atomic(AtomicOp),
}

impl BufferKind {
    /// How many arguments come before the resource, until legalization.
    pub fn data_count(self) -> usize {
        match self {
            BufferKind::Load | BufferKind::LoadFormat | BufferKind::LoadLds => 0,
            BufferKind::Store | BufferKind::StoreFormat | BufferKind::Atomic(_) => 1,
            BufferKind::CmpSwap => 2,
        }
    }

    /// How many arguments come before the resource in legal code. There the two values of a compare-exchange are one,
    /// and a load to LDS has the LDS address in the place of data.
    pub fn legal_data_count(self) -> usize {
        match self {
            BufferKind::Load | BufferKind::LoadFormat => 0,
            BufferKind::Store | BufferKind::StoreFormat | BufferKind::LoadLds => 1,
            BufferKind::CmpSwap | BufferKind::Atomic(_) => 1,
        }
    }

    pub fn has_result(self) -> bool {
        match self {
            BufferKind::Load | BufferKind::LoadFormat | BufferKind::CmpSwap | BufferKind::Atomic(_) => true,
            BufferKind::Store | BufferKind::StoreFormat | BufferKind::LoadLds => false,
        }
    }
}

impl Row {
    /// Whether only comber's passes call it.
    pub fn is_internal(&self) -> bool {
        self.name.starts_with("comber.")
    }

    pub(super) const fn effects(self, effects: Effects) -> Row {
        Row { effects, ..self }
    }

    pub(super) const fn lanes(self, lanes: Lanes) -> Row {
        Row { lanes, ..self }
    }

    pub(super) const fn with(self, traits: Traits) -> Row {
        Row { traits: self.traits.union(traits), ..self }
    }

    pub(super) const fn requires(self, requirement: Requirement) -> Row {
        Row { requires: Some(requirement), ..self }
    }

    pub(super) const fn lowering(self, lowering: Lowering) -> Row {
        Row { lowering, ..self }
    }

    pub(super) const fn roles(self, roles: &'static [Role]) -> Row {
        Row { roles, ..self }
    }

    pub(super) const fn presets(self, presets: &'static [(OperandName, i64)]) -> Row {
        Row { presets, ..self }
    }

    pub(super) const fn scalar(self, opcode: Opcode) -> Row {
        Row { scalar: Some(opcode), ..self }
    }

    pub(super) const fn otherwise(self, other: Builtin) -> Row {
        Row { otherwise: Some(other), ..self }
    }

    pub(super) const fn args(self, args: &'static [Shape]) -> Row {
        Row { signature: Signature { args, ..self.signature }, ..self }
    }

    pub(super) const fn optional_args(self, optional_args: usize) -> Row {
        Row { signature: Signature { optional_args, ..self.signature }, ..self }
    }
}
