//! A decoded instruction in the form that the simulator runs: operands resolved, semantics looked up.

use comber_amdgpu_mc::Operation;
use smallvec::SmallVec;

use crate::check::footprint::Footprint;
use crate::check::waits::Counts;
use crate::registers::Span;
use crate::semantics::Type;
use crate::semantics::atomic::Atomic;
use crate::semantics::scalar::{Inputs, ScalarFunction};
use crate::semantics::vector::VectorFunction;

#[derive(Debug, Clone)]
pub(crate) struct Step {
    pub address: u64,
    pub size: u64,
    pub action: Action,
    pub footprint: Footprint,
}

impl Step {
    pub fn new(address: u64, size: u64, action: Action, wave_size: u32) -> Self {
        Step { address, size, footprint: Footprint::of(&action, wave_size), action }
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
    ScalarLoad(ScalarLoad),
    Vector(VectorOp),
    CrossLane(CrossLane),
    Matrix(MatrixOp),
    Memory(MemoryOp),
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
    Nop {
        wait_states: u32,
    },
    /// `s_clause`: the next instructions issue together.
    Clause {
        length: u32,
    },
    /// Lets the other waves run.
    Sleep,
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
    Barrier,
    InvalidateVectorCache,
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
    ReadClock {
        destination: Span,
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
pub(crate) struct ScalarLoad {
    pub destination: Span,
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
    /// A multiply-add of doubles, whose unit gfx942's MFMAs of doubles share.
    DoubleFma,
    /// A dot product, which can forward its result only to the same operation.
    Dot(Operation),
    /// Writes part of a register in a way that gfx942 cannot forward.
    PartialWrite,
    /// The two passes are separate instructions, issued together.
    Dual,
    ScalarFloat,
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
        selects: [Operand; 2],
        other_row: bool,
        fetch_inactive: bool,
        bound_control: bool,
    },
    SwapHalves,
    /// `ds_swizzle_b32`, which goes through the LDS unit.
    Swizzle {
        pattern: u32,
    },
    /// `ds_bpermute_b32`: each lane says where it reads.
    Gather {
        address: Span,
        offset: u32,
    },
    /// `ds_permute_b32`: each lane says where it writes.
    Scatter {
        address: Span,
        offset: u32,
    },
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct MatrixOp {
    pub destination: Span,
    pub factors: [Span; 2],
    pub accumulator: Operand,
    pub result: Type,
    pub factor_types: [Type; 2],
    pub kind: MatrixKind,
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
    pub size: usize,
    pub depth: usize,
    pub blocks: usize,
    /// XF32: factors lose all but ten bits of their mantissa.
    pub reduced_precision: bool,
    /// The instruction's CBSZ field: the logarithm of how many blocks share one block of A.
    pub cbsz: u32,
    /// The ABID field: which of those blocks is shared.
    pub abid: usize,
    /// The BLGP field: how the lanes of B are permuted, or for doubles which operands are negated.
    pub blgp: u32,
    /// Sparse MFMA: the VGPR that says which two of each four items of A are stored.
    pub indices: Option<Span>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Wmma {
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
    /// The cache policy makes a load bypass the first-level cache.
    pub coherent: bool,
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
    Store {
        half: u32,
    },
    Atomic(Atomic),
    /// `ds_append` and `ds_consume`: applies the number of active lanes to one counter, and gives all its old value.
    Count(Atomic),
}
