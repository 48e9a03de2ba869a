//! The kinds of row. Each fills the columns that its intrinsics share, and a row changes the rest by [`Row`]'s methods.

use comber_amdgpu_mc::Opcode;
use comber_amdgpu_mc::OperandName::*;
use comber_amdgpu_mc::imm::mods;
use comber_mir::{AtomicOp, Effects, G};

use super::roles::*;
use crate::intrinsics::row::Role::{Operand, Scaled};
use crate::intrinsics::row::{BufferAccess, BufferKind, Lanes, Lowering, Requirement, Role, Row, Traits};
use crate::intrinsics::signature::shapes::*;
use crate::intrinsics::signature::{Shape, Signature};

type Shapes = &'static [Shape];

pub const PURE: Effects = Effects::empty();
pub const CONVERGENT: Effects = Effects::CONVERGENT;
pub const LOADS: Effects = Effects::LOAD;
pub const LOADS_AND_STORES: Effects = Effects::LOAD.union(Effects::STORE);
/// It keeps its place among the other side effects.
pub const ORDERED: Effects = Effects::SIDE_EFFECT;
/// It is ordered, and acts once for the wave.
pub const WAVE_EFFECT: Effects = ORDERED.union(CONVERGENT);
/// It is ordered, and no access to memory passes it.
pub const FENCING: Effects = ORDERED.union(LOADS_AND_STORES);
pub const EVERY_EFFECT: Effects = FENCING.union(CONVERGENT);

pub const WAVE32: Requirement = Requirement { is_met: |gpu| gpu.is_wave32(), otherwise: "in wave64" };
pub const WAVE64: Requirement = Requirement { is_met: |gpu| !gpu.is_wave32(), otherwise: "in wave32" };

/// The value of `wait_exp` that waits for nothing. The late passes lower it.
const NO_EXP_WAIT: i64 = 7;

pub const POINTER_AND_FLOATS: Shapes = &[ANY_POINTER, T_ATOMIC_FLOATS];

/// An intrinsic that some pass has code for.
pub const fn custom(name: &'static str, results: Shapes, args: Shapes, effects: Effects, lanes: Lanes) -> Row {
    Row {
        name,
        signature: Signature { results, args, optional_args: 0 },
        effects,
        lanes,
        traits: Traits::empty(),
        requires: None,
        lowering: Lowering::Custom,
        roles: &[],
        presets: &[],
        scalar: None,
        otherwise: None,
    }
}

/// One whose name has no `amdgcn` in it.
pub const fn generic(name: &'static str, results: Shapes, args: Shapes, effects: Effects) -> Row {
    custom(name, results, args, effects, Lanes::Divergent).with(Traits::GENERIC_NAME)
}

/// A value that hardware gives a kernel.
pub const fn input(name: &'static str, results: Shapes, lanes: Lanes) -> Row {
    custom(name, results, &[], PURE, lanes).with(Traits::KERNEL_INPUT)
}

/// A vector instruction that only computes.
pub const fn valu(name: &'static str, opcode: Opcode, results: Shapes, args: Shapes) -> Row {
    custom(name, results, args, PURE, Lanes::LikeArguments)
        .lowering(Lowering::Instruction(opcode))
        .roles(SOURCES_AND_CLAMP)
}

/// A scalar instruction that nothing may pass. Its first argument is its 16-bit immediate.
pub const fn salu(name: &'static str, opcode: Opcode, results: Shapes, args: Shapes) -> Row {
    custom(name, results, args, EVERY_EFFECT, Lanes::Scalar)
        .lowering(Lowering::Instruction(opcode))
        .roles(&[Scaled(Simm16, 1)])
}

/// A pseudo instruction that steers the scheduler by its immediates.
pub const fn hint(name: &'static str, opcode: Opcode, args: Shapes) -> Row {
    salu(name, opcode, &[], args).roles(&[Scaled(Imm0, 1), Scaled(Imm1, 1), Scaled(Imm2, 1)])
}

/// It moves a value of any type between lanes.
pub const fn custom_lane_move(name: &'static str, results: Shapes, args: Shapes) -> Row {
    custom(name, results, args, CONVERGENT, Lanes::Divergent).with(Traits::BY_WORD)
}

/// It moves a value of any type between lanes, by one instruction for each word.
pub const fn lane_move(name: &'static str, opcode: Opcode, args: Shapes, roles: &'static [Role]) -> Row {
    custom_lane_move(name, &[T], args).lowering(Lowering::Instruction(opcode)).roles(roles)
}

/// It brings one lane's value of any type to SGPRs.
pub const fn lane_read(name: &'static str, opcode: Opcode, args: Shapes) -> Row {
    lane_move(name, opcode, args, SOURCES_AND_CLAMP).lowering(Lowering::LaneRead(opcode)).lanes(Lanes::Scalar)
}

/// It moves a word between lanes through the LDS hardware, but touches no memory.
pub const fn lds_permute(name: &'static str, opcode: Opcode, roles: &'static [Role]) -> Row {
    valu(name, opcode, &[I32], &[I32, I32]).effects(CONVERGENT).lanes(Lanes::Divergent).roles(roles)
}

/// Each lane reads the lane of its row that it names. The arguments are as for `permlane16`, with one word of lanes.
pub const fn word_permute(name: &'static str, opcode: Opcode) -> Row {
    const ROLES: &[Role] = &[
        Operand(DstIn),
        Operand(Src0),
        Operand(Src1),
        Scaled(Src0Mods, mods::OP_SEL_0),
        Scaled(Src1Mods, mods::OP_SEL_0),
    ];
    valu(name, opcode, &[I32], &[I32, I32, I32, I1, I1]).effects(CONVERGENT).lanes(Lanes::Divergent).roles(ROLES)
}

/// It exchanges some lanes of one word with other lanes of another, and gives both.
pub const fn row_swap(name: &'static str, opcode: Opcode) -> Row {
    const ROLES: &[Role] = &[Operand(DstIn), Operand(Src0), Scaled(FetchInactive, 1), Scaled(BoundCtrl, 1)];
    valu(name, opcode, &[I32, I32], &[I32, I32, I1, I1]).effects(CONVERGENT).lanes(Lanes::Divergent).roles(ROLES)
}

/// The lanes load a tile together, and each gets a column of it.
pub const fn transposing_load(name: &'static str, opcode: Opcode, results: Shapes, pointer: Shapes) -> Row {
    custom(name, results, pointer, LOADS.union(CONVERGENT), Lanes::Divergent).lowering(Lowering::Load(opcode))
}

/// It counts the active lanes into a word of LDS.
pub const fn lds_counter(name: &'static str, opcode: Opcode) -> Row {
    salu(name, opcode, &[I32], &[LDS_POINTER, I1]).lanes(Lanes::Uniform).roles(&[Role::M0, Role::Unused])
}

pub const fn interpolation(name: &'static str, opcode: Opcode) -> Row {
    valu(name, opcode, &[F32], &[F32, F32, F32])
        .lanes(Lanes::Divergent)
        .with(Traits::NEEDS_QUADS)
        .presets(&[(WaitExp, NO_EXP_WAIT)])
}

/// The second argument only suggests a strategy.
pub const fn int_reduction(name: &'static str, operation: G) -> Row {
    custom(name, &[T_I32_OR_I64], &[T_I32_OR_I64, I32], CONVERGENT, Lanes::Divergent)
        .lowering(Lowering::Reduction(operation))
}

pub const fn float_reduction(name: &'static str, operation: G) -> Row {
    custom(name, &[T_F32_OR_F64], &[T_F32_OR_F64, I32], CONVERGENT, Lanes::Divergent)
        .lowering(Lowering::Reduction(operation))
}

/// LLVM has retired it for `atomicrmw`. Some had three more arguments: an ordering, a scope, and whether it is
/// volatile.
pub const fn float_atomic(name: &'static str, operation: AtomicOp) -> Row {
    custom(name, &[T_ATOMIC_FLOATS], &[ANY_POINTER, T_ATOMIC_FLOATS, I32, I32, I1], FENCING, Lanes::Divergent)
        .optional_args(3)
        .lowering(Lowering::Atomic(operation))
}

/// A product of matrices, whose result has the type of the accumulator at `args[accumulator]`.
const fn matrix(name: &'static str, opcode: Opcode, args: Shapes, accumulator: usize) -> Row {
    valu(name, opcode, std::slice::from_ref(&args[accumulator]), args).effects(CONVERGENT).lanes(Lanes::Divergent)
}

pub const fn mfma(name: &'static str, opcode: Opcode, args: Shapes) -> Row {
    const ROLES: &[Role] =
        &[Operand(Src0), Operand(Src1), Operand(Src2), Scaled(Cbsz, 1), Scaled(Abid, 1), Scaled(Blgp, 1)];
    matrix(name, opcode, args, 2).roles(ROLES)
}

/// After the accumulator come the formats of the factors, and for each factor the byte of its scale and that scale.
pub const fn scaled_mfma(name: &'static str, args: Shapes) -> Row {
    const ROLES: &[Role] = &[
        Operand(Src0),
        Operand(Src1),
        Operand(Src2),
        Scaled(Cbsz, 1),
        Scaled(Blgp, 1),
        Scaled(Scale0Sel, mods::OP_SEL_0),
        Operand(Scale0),
        Scaled(Scale1Sel, mods::OP_SEL_0),
        Operand(Scale1),
    ];
    custom(name, std::slice::from_ref(&args[2]), args, CONVERGENT, Lanes::Divergent).roles(ROLES)
}

/// The argument after the accumulator says where the first factor's elements are.
pub const fn sparse_mfma(name: &'static str, opcode: Opcode, args: Shapes) -> Row {
    const ROLES: &[Role] =
        &[Operand(Src0), Operand(Src1), Operand(DstIn), Operand(Src2), Scaled(Cbsz, 1), Scaled(Abid, 1)];
    matrix(name, opcode, args, 2).roles(ROLES)
}

pub const fn float_wmma(name: &'static str, opcode: Opcode, wave: Requirement, args: Shapes) -> Row {
    matrix(name, opcode, args, 2).roles(HALF_ACCUMULATOR).requires(wave).with(Traits::ANY_SUFFIX)
}

pub const fn int_wmma(name: &'static str, opcode: Opcode, wave: Requirement, args: Shapes) -> Row {
    matrix(name, opcode, args, 4).roles(MIXED_SIGNS).requires(wave).with(Traits::ANY_SUFFIX)
}

/// An accumulator of 16-bit floats is packed, so the argument that would choose a half of each word means nothing.
pub const fn spread_wmma(name: &'static str, opcode: Opcode, wave: Requirement, args: Shapes) -> Row {
    float_wmma(name, opcode, wave, args).roles(&[Operand(Src0), Operand(Src1), Operand(Src2), Role::Unused])
}

pub const fn float_swmmac(name: &'static str, opcode: Opcode, wave: Requirement, args: Shapes) -> Row {
    float_wmma(name, opcode, wave, args).roles(&[Operand(Src0), Operand(Src1), Operand(DstIn), Operand(Src2)])
}

pub const fn int_swmmac(name: &'static str, opcode: Opcode, wave: Requirement, args: Shapes) -> Row {
    const ROLES: &[Role] = &[
        Scaled(Src0Mods, mods::NEG),
        Operand(Src0),
        Scaled(Src1Mods, mods::NEG),
        Operand(Src1),
        Operand(DstIn),
        Operand(Src2),
        Scaled(Clamp, 1),
    ];
    int_wmma(name, opcode, wave, args).roles(ROLES)
}

/// A buffer intrinsic without an index.
pub const fn raw(name: &'static str, kind: BufferKind) -> Row {
    let row = structured(name, kind);
    // Every argument after the resource and the LDS address is an `i32`, so dropping the last drops the index.
    let (_, args) = row.signature.args.split_last().expect("it has an index");
    row.args(args).lowering(Lowering::Buffer(BufferAccess { kind, indexed: false }))
}

/// A buffer intrinsic with an index.
pub const fn structured(name: &'static str, kind: BufferKind) -> Row {
    use Lanes::{Divergent, LikeArguments};
    const ADDRESS: Shapes = &[RESOURCE, I32, I32, I32, I32];
    const DATA_AND_ADDRESS: Shapes = &[T_DATA, RESOURCE, I32, I32, I32, I32];
    const FLOATS_AND_ADDRESS: Shapes = &[T_FLOAT_DATA, RESOURCE, I32, I32, I32, I32];
    const TWO_INTS_AND_ADDRESS: Shapes = &[T_INT_DATA, T_INT_DATA, RESOURCE, I32, I32, I32, I32];
    const TWO_ADDRESSES: Shapes = &[RESOURCE, LDS_POINTER, I32, I32, I32, I32, I32, I32];
    let row = match kind {
        BufferKind::Load => custom(name, &[T_DATA], ADDRESS, LOADS, LikeArguments),
        BufferKind::LoadFormat => custom(name, &[T_DATA], ADDRESS, LOADS, Divergent),
        BufferKind::Store | BufferKind::StoreFormat => custom(name, &[], DATA_AND_ADDRESS, Effects::STORE, Divergent),
        BufferKind::LoadLds => custom(name, &[], TWO_ADDRESSES, LOADS_AND_STORES, Divergent),
        BufferKind::CmpSwap => custom(name, &[T_INT_DATA], TWO_INTS_AND_ADDRESS, LOADS_AND_STORES, Divergent),
        BufferKind::Atomic(AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax) => {
            custom(name, &[T_FLOAT_DATA], FLOATS_AND_ADDRESS, LOADS_AND_STORES, Divergent)
        }
        BufferKind::Atomic(_) => custom(name, &[T_DATA], DATA_AND_ADDRESS, LOADS_AND_STORES, Divergent),
    };
    row.lowering(Lowering::Buffer(BufferAccess { kind, indexed: true }))
}
