//! A decoded instruction in the form that the simulator runs: operands resolved, semantics looked up.

use comber_amdgpu_mc::Operation;
use smallvec::SmallVec;

use crate::check::footprint::Footprint;
use crate::check::waits::{Counts, Queue};
use crate::error::Fault;
use crate::machine::Pipeline;
use crate::registers::Span;
use crate::semantics::Type;
use crate::semantics::access::Transposition;
use crate::semantics::atomic::Atomic;
use crate::semantics::scalar::{Inputs, ScalarFunction};
use crate::semantics::scaled::Scaled;
use crate::semantics::vector::VectorFunction;

#[derive(Debug, Clone)]
pub(crate) struct Step {
    pub address: u64,
    pub size: u64,
    pub action: Action,
    pub footprint: Footprint,
    /// It reads or writes SCC.
    pub uses_scc: bool,
    /// The rules that its operands break, whenever it runs.
    pub flaws: Vec<Fault>,
}

impl Step {
    /// The same instruction, with other registers.
    pub fn with_action(&self, action: Action, wave_size: u32) -> Self {
        Step { footprint: Footprint::of(&action, wave_size), action, flaws: Vec::new(), ..*self }
    }

    /// The wait states that it counts as: one, or more for `s_nop`.
    pub fn wait_states(&self) -> u32 {
        match self.action {
            Action::Control(Control::Nop { wait_states }) => wait_states,
            _ => 1,
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) enum Action {
    Control(Control),
    Scalar(ScalarOp),
    ScalarMemory(ScalarAccess),
    Vector(VectorOp),
    Scaled(ScaledConversion),
    CrossLane(CrossLane),
    Matrix(MatrixOp),
    Memory(MemoryOp),
}

impl Action {
    /// Whether it jumps to another function, or back.
    pub fn is_call(&self) -> bool {
        matches!(self, Action::Control(Control::Call { target: Some(_), .. } | Control::CallRelative { .. }))
    }
}

/// Where an operand is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operand {
    Constant(u64),
    Registers(Span),
    Scc,
    /// Whether this mask is zero: `vccz` and `execz`.
    IsZero(Span),
    LaneNumber,
}

impl Operand {
    pub const ZERO: Operand = Operand::Constant(0);

    pub fn span(self) -> Span {
        if let Operand::Registers(span) = self { span } else { Span::NONE }
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Control {
    /// Changes nothing that is modelled.
    Hint,
    /// Goes through the scalar memory unit. A prefetch does neither of these.
    ScalarCache {
        invalidates: bool,
        writes_back: bool,
    },
    /// `s_setvskip`: VSKIP becomes one of the bits.
    SetSkipping {
        bits: Operand,
        position: Operand,
    },
    Nop {
        wait_states: u32,
    },
    /// `s_clause`: the next instructions issue together.
    Clause {
        length: u32,
    },
    /// Lets the other waves run.
    Sleep {
        duration: Operand,
    },
    /// Jumps if `condition` has the truth value `taken_if`. Anything but zero is true.
    Branch {
        condition: Operand,
        taken_if: bool,
        target: u64,
    },
    /// Saves the next address in `link`, and jumps to a run-time address if there is one.
    Call {
        link: Span,
        target: Option<Operand>,
    },
    CallRelative {
        link: Span,
        target: u64,
    },
    Wait(Counts),
    /// `s_waitcnt_depctr`: for the VALU's results in VGPRs, in VCC or in SGPRs, or for the SALU's results.
    WaitForAlu {
        vector: bool,
        vcc: bool,
        sgprs: bool,
        scalar: bool,
    },
    Barrier(BarrierOp),
    /// Writes back or invalidates the caches of vector memory. On RDNA4 it joins a queue.
    VectorCache {
        invalidates: bool,
        queue: Option<Queue>,
    },
    /// Sets the bits of MODE under `mask`. Of the instructions that do so, only `s_setreg` has hazards.
    SetMode {
        mask: u32,
        value: Operand,
        is_setreg: bool,
    },
    GetMode {
        mask: u32,
        destination: Span,
    },
    /// `s_set_gpr_idx_*`: sets the parts of M0 that are given.
    SetIndexing {
        enable: bool,
        index: Option<Operand>,
        operands: Option<u32>,
    },
    /// Reads the clock from bit `shift` on.
    ReadClock {
        destination: Span,
        shift: u32,
        through_memory: bool,
    },
    ReleaseVgprs,
    Trap {
        id: u32,
    },
    /// Asks which doorbell the wave's queue has.
    ReadDoorbell {
        destination: Span,
    },
    /// Sends M0 to the host.
    Interrupt,
    Halt,
    End,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum BarrierOp {
    /// `s_barrier`.
    SignalAndWait,
    /// If it `tells_if_first`, SCC says whether no other wave has signalled yet.
    Signal {
        id: BarrierId,
        tells_if_first: bool,
    },
    Wait {
        number: i32,
    },
    Initialise {
        id: BarrierId,
    },
    Join {
        id: BarrierId,
    },
    /// SCC says whether the wave is the last to leave.
    Leave,
    ReadState {
        id: BarrierId,
        destination: Span,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum BarrierId {
    Constant(i32),
    InM0,
}

/// Which operands M0 offsets.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Relative {
    Source,
    Destination,
    Both,
    /// The source by bits 9:0, the destination by bits 25:16.
    Separately,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct ScalarOp {
    pub kind: ScalarKind,
    pub destination: Span,
    pub sources: [Operand; 2],
    /// The type of both sources.
    pub ty: Type,
    pub relative: Option<Relative>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum ScalarKind {
    Plain(ScalarFunction),
    /// Combines the source with EXEC. The destination gets the old EXEC if `saves`, and otherwise the new one.
    WriteExec {
        compute: fn(Inputs) -> u64,
        saves: bool,
    },
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum ScalarTransfer {
    Load,
    Store,
    Atomic(Atomic),
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct ScalarAccess {
    pub transfer: ScalarTransfer,
    pub destination: Span,
    pub data: Span,
    pub ty: Type,
    /// A pointer, or a buffer resource.
    pub base: Span,
    pub register_offset: Operand,
    pub offset: i64,
}

/// A run of bits in a register or a pair.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Field {
    pub shift: u32,
    pub bits: u32,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Source {
    pub operand: Operand,
    pub ty: Type,
    pub field: Field,
    pub sign_extends: bool,
    /// The bits of the field that are cleared, for an absolute value.
    pub clear: u64,
    /// The bits that are then inverted, for a negation.
    pub flip: u64,
    /// For a dot product: whether its low and its high element come from the register's high half.
    pub halves: Option<[bool; 2]>,
}

impl Source {
    pub fn new(operand: Operand, ty: Type) -> Self {
        let field = Field { shift: 0, bits: ty.bits() };
        Source { operand, ty, field, sign_extends: ty.is_signed(), clear: 0, flip: 0, halves: None }
    }
}

/// What happens to the bits of a register outside the field that is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fill {
    Zero,
    Sign,
    Preserve,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Destination {
    pub span: Span,
    pub field: Field,
    pub fill: Fill,
}

impl Destination {
    pub fn whole(span: Span) -> Self {
        Destination { span, field: Field { shift: 0, bits: 32 * span.dwords().max(1) }, fill: Fill::Zero }
    }
}

/// One function over the lanes.
#[derive(Debug, Clone)]
pub(crate) struct Pass {
    pub function: VectorFunction,
    pub sources: SmallVec<[Source; 4]>,
    pub destination: Destination,
}

/// Where the flag that each lane computes goes.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Flags {
    pub mask: Span,
    pub exec: bool,
    pub scc: bool,
}

/// An instruction of the vector ALU, or a scalar float instruction.
#[derive(Debug, Clone)]
pub(crate) struct VectorOp {
    /// Packed and dual-issue instructions have two passes, which both read before either writes.
    pub passes: Vec<Pass>,
    pub flags: Flags,
    pub clamp: bool,
    /// The output modifier's factor.
    pub scale: Option<f64>,
    pub dpp: Option<Box<Dpp>>,
    pub relative: Option<Relative>,
    pub class: VectorClass,
    pub has_literal: bool,
    pub quirk: Option<Quirk>,
}

/// What the hazard rules tell apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum VectorClass {
    Plain,
    Nop,
    Transcendental,
    /// A multiply-add of doubles, whose unit the MFMAs of doubles share.
    DoubleFma,
    /// A dot product, which can forward its result only to the same operation.
    Dot(Operation),
    /// Writes part of a register in a way that CDNA3 cannot forward.
    PartialWrite,
    /// The two passes are separate instructions, issued together.
    Dual,
    ScalarFloat,
    /// A transcendental function that the VALU computes from one SGPR to another.
    PseudoScalar,
}

/// The VALU instructions that an erratum singles out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Quirk {
    /// A shift of 64 bits, whose first source is the amount.
    WideShift,
    /// `v_fma_mixlo_f16` and `v_fma_mixhi_f16`, which keep half of their result's register.
    MixedHalf,
    /// A conversion from an 8-bit float, in a form other than SDWA.
    PlainFp8Conversion,
    /// Packed single precision whose low result takes a later source from a high half, in a way that gfx950 gets wrong.
    CrossedSingles,
}

/// A conversion between floats that share a power of two.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ScaledConversion {
    pub conversion: Scaled,
    /// The values, and then more values or the seed, as the conversion's shape says.
    pub sources: [Source; 2],
    pub scale: Operand,
    pub destination: Span,
    /// The bit at which the results start. The rest of the destination is kept.
    pub shift: u32,
    pub class: VectorClass,
}

/// The lane from which each lane takes a value, if any.
pub(crate) type LaneMap = [Option<u8>; 64];

#[derive(Debug, Clone)]
pub(crate) struct Dpp {
    pub lanes: LaneMap,
    /// The lanes that the row and bank masks let write.
    pub enabled: u64,
    /// A lane without a source reads zero instead of being disabled.
    pub bound_control: bool,
    pub fetch_inactive: bool,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct CrossLane {
    pub kind: CrossLaneKind,
    pub destination: Span,
    pub data: Operand,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum CrossLaneKind {
    ReadFirstLane,
    ReadLane {
        lane: Operand,
    },
    WriteLane {
        lane: Operand,
    },
    Permute16 {
        selects: LaneSelects,
        other_row: bool,
        inactive: InactiveSource,
    },
    SwapHalves,
    /// The destination's odd runs of `lanes` change places with the source's even ones.
    SwapRuns {
        lanes: usize,
        inactive: InactiveSource,
    },
    /// `ds_swizzle_b32`, which goes through the LDS unit.
    Swizzle {
        pattern: u32,
    },
    /// `ds_bpermute_b32`: each lane says where it reads.
    Gather {
        address: Span,
        offset: u32,
        inactive: InactiveSource,
    },
    /// `ds_permute_b32`: each lane says where it writes.
    Scatter {
        address: Span,
        offset: u32,
    },
}

/// Which lane of a row each lane reads.
#[derive(Debug, Clone, Copy)]
pub(crate) enum LaneSelects {
    /// Two scalars, each with four bits for each of eight lanes.
    Shared([Operand; 2]),
    PerLane(Operand),
}

/// What a lane gets if the lane that it reads is inactive.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum InactiveSource {
    Fetched,
    Zero,
    /// It keeps its old value.
    Skipped,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct MatrixOp {
    pub destination: Span,
    pub factors: [Span; 2],
    pub accumulator: Operand,
    pub result: Type,
    pub factor_types: [Type; 2],
    pub sparsity: Option<Sparsity>,
    pub kind: MatrixKind,
}

/// Says which two of each four items of A are stored.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Sparsity {
    pub indices: Span,
    /// Which of the sets of indices in that VGPR counts.
    pub set: usize,
}

/// Where the exponent is that scales a lane's items of a factor.
#[derive(Debug, Clone, Copy)]
pub(crate) struct BlockScale {
    pub operand: Operand,
    pub shift: u32,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum MatrixKind {
    Mfma(Mfma),
    Wmma(Wmma),
}

/// `blocks` products of `size` x `depth` by `depth` x `size`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Mfma {
    pub operation: Operation,
    pub pipeline: Pipeline,
    pub passes: u32,
    pub size: usize,
    pub depth: usize,
    pub blocks: usize,
    /// XF32: factors lose all but ten bits of their mantissa.
    pub reduced_precision: bool,
    /// Denormal sources and results are flushed whatever the mode.
    pub flushes: bool,
    /// The logarithm of how many blocks share one block of A.
    pub cbsz: u32,
    /// Which of those blocks is shared.
    pub abid: usize,
    /// How the lanes of B are permuted.
    pub blgp: u32,
    /// A bit for each of A, B and C that is negated.
    pub negations: u32,
    pub scales: Option<[BlockScale; 2]>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Wmma {
    pub depth: usize,
    /// See [`Matrices::repeat_factors`](crate::machine::Matrices::repeat_factors).
    pub repeats_factors: bool,
    /// Sixteen-bit results and accumulators are in the high halves.
    pub high_half: bool,
    pub clamp: bool,
    /// For each factor, whether its even and its odd elements are negated.
    pub factor_negations: [[bool; 2]; 2],
    pub negates_accumulator: bool,
    pub takes_absolute_accumulator: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct MemoryOp {
    pub addressing: Addressing,
    pub transfer: Transfer,
    /// The size of each part.
    pub bytes: u32,
    /// There is one part, or two for an LDS instruction with two addresses.
    pub parts: SmallVec<[Part; 2]>,
    /// The access bypasses the first-level cache.
    pub coherent: bool,
    /// The only part stands for one for each bit of M0, each a register and a dword further on.
    pub is_block: bool,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Part {
    pub offset: i64,
    pub destination: Span,
    pub data: Span,
    /// The second operand of an atomic.
    pub second: Span,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Addressing {
    Flat {
        vector: Span,
    },
    /// Without a vector address, lanes access consecutive dwords.
    Global {
        scalar: Span,
        vector: Span,
    },
    Scratch {
        scalar: Span,
        vector: Span,
    },
    /// Without a vector address, lanes access consecutive dwords from M0.
    Lds {
        vector: Span,
    },
    Buffer {
        resource: Span,
        scalar: Operand,
        index: Span,
        vector: Span,
    },
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Transfer {
    /// A 16-bit load has a `half`, which is 0 or 1.
    Load {
        signed: bool,
        half: Option<u32>,
    },
    LoadToLds {
        signed: bool,
    },
    LoadTransposed(Transposition),
    StoreFromLds,
    Store {
        half: u32,
    },
    Atomic(Atomic),
    /// `ds_append` and `ds_consume`: applies the number of active lanes to one counter, and gives all its old value.
    Count(Atomic),
}
