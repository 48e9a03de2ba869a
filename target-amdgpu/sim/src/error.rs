//! What can go wrong: a code object that does not load, a launch that does not fit it, or a broken rule.

use std::fmt;

/// Why a kernel did not run to its end.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The bytes are no code object, or one that hardware could not run safely.
    #[error("cannot load the code object: {0}")]
    Load(String),
    /// The arguments, grid or block do not fit the kernel.
    #[error("cannot launch the kernel: {0}")]
    Launch(String),
    /// An instruction broke a rule.
    #[error(transparent)]
    Violation(Box<Violation>),
}

/// A broken rule, and the instruction and wave that broke it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{address:#x}: `{instruction}`: {fault} (work-group {group:?}, wave {wave})")]
#[non_exhaustive]
pub struct Violation {
    /// The instruction's address in the code object, as a disassembler shows it.
    pub address: u64,
    /// The instruction in assembly syntax.
    pub instruction: String,
    /// The work-group's id.
    pub group: [u32; 3],
    /// The wave's position in its work-group.
    pub wave: u32,
    /// The rule.
    pub fault: Fault,
    /// What the kernel printed before this stopped it, such as the message of a failed assertion. A warning has none.
    pub printed: String,
}

/// The rules that the simulator enforces. Each `after` is the address of the earlier instruction involved.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message is its documentation")]
pub enum Fault {
    #[error("uses {register} before the load at {after:#x} was waited for")]
    UnwaitedLoad { register: String, after: u64 },
    #[error("needs {needed} wait states after {after:#x} but has {found}: {rule}")]
    MissingWaitStates { rule: &'static str, after: u64, needed: u32, found: u32 },
    #[error("hazard with the instruction at {after:#x}: {rule}")]
    Hazard { rule: &'static str, after: u64 },
    #[error("meets an erratum that LLVM 22 does not avoid: {rule}")]
    Erratum { rule: &'static str },
    #[error("reads {place}, but the wave that stored it had not waited for the store")]
    UnwaitedStore { place: Place },
    #[error("reads {place}, which another wave stored, without invalidating its own cache")]
    StaleCache { place: Place },
    #[error(
        "races for {place} with `{instruction}` at {other:#x} in work-group {group:?}, wave {wave}: \
         no barrier or atomic orders them"
    )]
    Race { place: Place, other: u64, instruction: String, group: [u32; 3], wave: u32 },
    #[error("accesses {bytes} bytes at {place}, which is out of bounds")]
    OutOfBounds { place: Place, bytes: u32 },
    #[error("accesses {place}, which is not aligned to {alignment} bytes")]
    Misaligned { place: Place, alignment: u32 },
    #[error("writes {place}, which is read-only")]
    ReadOnly { place: Place },
    #[error("reads {place} through the scalar cache after the kernel stored it through the vector cache")]
    IncoherentScalarLoad { place: Place },
    #[error("uses {register}, but the kernel declares only {declared} of these registers")]
    UndeclaredRegister { register: String, declared: u32 },
    #[error("the code ends with {found} bytes of padding, but instruction prefetch needs {needed}")]
    MissingPadding { found: u64, needed: u64 },
    #[error("unknown instruction")]
    UnknownInstruction,
    #[error("{0}")]
    Illegal(&'static str),
    #[error("the barrier cannot complete: wave {absent} had not reached it at the step limit")]
    StuckBarrier { absent: u32 },
    #[error("reached the limit of {limit} steps")]
    StepLimit { limit: u64 },
    #[error("the kernel trapped")]
    Trap,
}

/// A location in memory, named for a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants are documented")]
pub enum Place {
    /// In or near the buffer passed as this argument, counted from 0. For a shared allocation it is the first argument
    /// that points into it, and the offset counts from where that points.
    Argument { index: usize, offset: i64 },
    /// In or near the kernel arguments.
    KernelArguments { offset: i64 },
    /// In or near the dispatch packet.
    DispatchPacket { offset: i64 },
    /// In or near the code object's own segments.
    CodeObject { address: i64 },
    /// In or near a buffer through which the kernel prints.
    HostBuffer { offset: i64 },
    /// A global address that is near nothing.
    Unmapped { address: u64 },
    /// In the work-group's LDS.
    Lds { offset: u64 },
    /// In a work-item's scratch.
    Scratch { offset: i64 },
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Place::Argument { index, offset } => write!(f, "offset {offset} of argument {index}"),
            Place::KernelArguments { offset } => write!(f, "offset {offset} of the kernel arguments"),
            Place::DispatchPacket { offset } => write!(f, "offset {offset} of the dispatch packet"),
            Place::CodeObject { address } => write!(f, "address {address:#x} of the code object"),
            Place::HostBuffer { offset } => write!(f, "offset {offset} of the host's buffer for printing"),
            Place::Unmapped { address } => write!(f, "address {address:#x}"),
            Place::Lds { offset } => write!(f, "LDS offset {offset}"),
            Place::Scratch { offset } => write!(f, "scratch offset {offset}"),
        }
    }
}
