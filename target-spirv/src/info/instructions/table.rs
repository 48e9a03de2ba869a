//! Every instruction that comber writes in a function: its signature, effects and capability.
//!
//! A row lists opcodes, and then the slots of their result and their operands.

use comber_mir::Effects;
use spirv::Capability::{self, *};
use spirv::{GlslStd450Op, Op, OpenclStd100Op};

use super::signature::*;
use super::{Form, Group, Member, Pseudo, Spv};
use crate::info::space;

macro_rules! core {
    ($($name:ident)*) => {
        &[$(Member { opcode: Spv::core(Op::$name), name: concat!("Op", stringify!($name)) }),*]
    };
}

macro_rules! opencl {
    ($($name:ident)*) => {
        &[$(Member { opcode: Spv::opencl(OpenclStd100Op::$name), name: concat!("OpenCL.", stringify!($name)) }),*]
    };
}

macro_rules! glsl {
    ($($name:ident)*) => {
        &[$(Member { opcode: Spv::glsl(GlslStd450Op::$name), name: concat!("GLSL.", stringify!($name)) }),*]
    };
}

macro_rules! pseudo {
    ($name:ident, $signature:expr) => {
        group(&[Member { opcode: Spv::pseudo(Pseudo::$name), name: stringify!($name) }], $signature)
            .form(Form::Pseudo(Pseudo::$name))
    };
}

const fn group(members: &'static [Member], signature: &'static [Slot]) -> Group {
    Group { members, signature, rest: None, effects: Effects::empty(), capability: None, form: Form::Plain }
}

impl Group {
    /// Allows any number of further operands.
    const fn then(self, rest: Slot) -> Group {
        Group { rest: Some(rest), ..self }
    }

    const fn does(self, effects: Effects) -> Group {
        Group { effects, ..self }
    }

    const fn needs(self, capability: Capability) -> Group {
        Group { capability: Some(capability), ..self }
    }

    const fn form(self, form: Form) -> Group {
        Group { form, ..self }
    }

    const fn structural(self) -> Group {
        self.form(Form::Structural)
    }

    /// An operation of a work-group or a sub-group, which every member must reach.
    const fn collective(self, capability: Capability) -> Group {
        self.needs(capability).does(SYNCHRONISES)
    }
}

const READS: Effects = Effects::LOAD;
const WRITES: Effects = Effects::STORE;
const ORDERS: Effects = READS.union(WRITES).union(Effects::SIDE_EFFECT);
const SYNCHRONISES: Effects = ORDERS.union(Effects::CONVERGENT);
const ENDS: Effects = Effects::TERMINATOR.union(Effects::NO_FALLTHROUGH);

const ATOMIC: Slot = INT_SCALAR.bits(32 + 64);
const ATOMIC_NUMBER: Slot = NUMBER_SCALAR.bits(32 + 64);
const CELL: Slot = WRITABLE.to(Pointee::Same);
const EXPONENT: Slot = INT.shaped().bits(32);
const SHORT_FLOAT: Slot = FLOAT.bits(16 + 32);
const LONG_FLOAT: Slot = FLOAT.bits(32 + 64);
const LONG_FLOATS: Slot = FLOAT_VECTOR.bits(32 + 64);
const GEOMETRIC: Slot = FLOAT.lanes(&[1, 2, 3, 4]);
const WORDS: Slot = INT.bits(32);
const SHUFFLED: Slot = NUMBER_VECTOR.lanes(&[2, 4, 8, 16]);
const IMAGE: Slot = POINTER.within(&[space::IMAGE]);
const TEXEL: Slot = NUMBER_VECTOR.bits(32).lanes(&[4]);
const SHARED: Slot = CELL.within(&[space::GLOBAL, space::WORKGROUP]);

#[rustfmt::skip]
pub(super) static GROUPS: &[Group] = &[
    // Arithmetic, logic and comparison.
    group(core!(IAdd ISub IMul UDiv SDiv UMod SRem SMod BitwiseAnd BitwiseOr BitwiseXor), &[INT, INT, INT]),
    group(core!(ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic), &[INT, INT, INT.shaped()]),
    group(core!(SNegate Not BitCount), &[INT, INT]),
    group(core!(BitReverse), &[WORDS, WORDS]).needs(Shader),
    group(core!(FAdd FSub FMul FDiv FRem FMod), &[FLOAT, FLOAT, FLOAT]).form(Form::Arithmetic),
    group(core!(FNegate), &[FLOAT, FLOAT]),
    group(core!(QuantizeToF16), &[FLOAT.bits(32), FLOAT]),
    group(core!(Dot), &[ELEMENT, FLOAT_VECTOR, FLOAT_VECTOR]),
    group(core!(VectorTimesScalar), &[FLOAT_VECTOR, FLOAT_VECTOR, ELEMENT]),
    group(core!(LogicalAnd LogicalOr LogicalEqual LogicalNotEqual), &[BOOL, BOOL, BOOL]),
    group(core!(LogicalNot), &[BOOL, BOOL]),
    group(core!(Any All), &[CONDITION, BOOL_VECTOR]),
    group(core!(Select), &[SELECTABLE, BOOL.shaped(), SELECTABLE, SELECTABLE]),
    group(core!(IEqual INotEqual UGreaterThan UGreaterThanEqual ULessThan ULessThanEqual
                SGreaterThan SGreaterThanEqual SLessThan SLessThanEqual), &[BOOL.shaped(), INT, INT]),
    group(core!(FOrdEqual FOrdNotEqual FOrdLessThan FOrdLessThanEqual FOrdGreaterThan FOrdGreaterThanEqual
                FUnordEqual FUnordNotEqual FUnordLessThan FUnordLessThanEqual FUnordGreaterThan FUnordGreaterThanEqual),
          &[BOOL.shaped(), FLOAT, FLOAT]),
    group(core!(Ordered Unordered), &[BOOL.shaped(), FLOAT, FLOAT]).needs(Kernel),
    group(core!(IsNan IsInf), &[BOOL.shaped(), FLOAT]),
    group(core!(IsFinite IsNormal SignBitSet), &[BOOL.shaped(), FLOAT]).needs(Kernel),

    // Conversions.
    group(core!(UConvert SConvert), &[INT, INT.shaped()]).structural(),
    group(core!(ConvertFToU ConvertFToS), &[INT, FLOAT.shaped(), LITERAL, LITERAL]).form(Form::Conversion),
    group(core!(ConvertUToF ConvertSToF), &[FLOAT, INT.shaped(), LITERAL, LITERAL]).form(Form::Conversion),
    group(core!(FConvert), &[FLOAT, FLOAT.shaped(), LITERAL, LITERAL]).form(Form::Conversion),
    group(core!(Bitcast), &[STORABLE, STORABLE.free()]).structural(),
    group(core!(ConvertPtrToU), &[INDEX, POINTER]).needs(Addresses),
    group(core!(ConvertUToPtr), &[POINTER, INDEX]).needs(Addresses),
    group(core!(PtrCastToGeneric), &[GENERIC, SPECIFIC]).needs(Kernel).structural(),
    group(core!(GenericCastToPtr), &[SPECIFIC, GENERIC]).needs(Kernel).structural(),
    group(core!(GenericCastToPtrExplicit), &[SPECIFIC, GENERIC, LITERAL]).needs(Kernel).structural(),
    // Intel's runtime has it only for a pointer to bytes.
    group(core!(GenericPtrMemSemantics), &[WORD, GENERIC.to(Pointee::Byte)]).needs(Kernel),

    // Vectors and aggregates.
    group(core!(CompositeConstruct), &[COMPOSITE]).then(ANY).structural(),
    group(core!(ConstantComposite), &[COMPOSITE]).then(ANY).form(Form::Constant),
    group(core!(CompositeExtract), &[ANY, COMPOSITE, LITERAL]).structural(),
    group(core!(CompositeInsert), &[COMPOSITE, ANY, COMPOSITE, LITERAL]).structural(),
    group(core!(VectorExtractDynamic), &[ELEMENT, VECTOR, INDEX]),
    group(core!(VectorInsertDynamic), &[VECTOR, VECTOR, ELEMENT, INDEX]),
    group(core!(VectorShuffle),
          &[VECTOR, VECTOR.is(Relation::Alike), VECTOR.is(Relation::Alike)]).then(LITERAL).structural(),

    // Memory.
    group(core!(Variable), &[POINTER.within(&[space::FUNCTION]), LITERAL]).form(Form::Variable),
    group(core!(Load), &[STORABLE, POINTER.to(Pointee::Same)]).does(READS).form(Form::Access),
    group(core!(Store), &[NONE, CELL, STORABLE]).does(WRITES).form(Form::Access),
    group(core!(CopyMemorySized),
          &[NONE, WRITABLE, POINTER, INDEX]).does(READS.union(WRITES)).needs(Addresses).form(Form::Access),
    group(core!(AccessChain InBoundsAccessChain), &[POINTER, POINTER]).then(INDEX).structural(),
    group(core!(PtrAccessChain InBoundsPtrAccessChain), &[POINTER, POINTER, INDEX]).needs(Addresses).structural(),
    group(core!(ArrayLength), &[WORD, POINTER, LITERAL]).needs(Shader).structural(),
    group(core!(AtomicLoad), &[ATOMIC_NUMBER, CELL, SCOPE, SEMANTICS]).does(ORDERS),
    group(core!(AtomicStore), &[NONE, CELL, SCOPE, SEMANTICS, ATOMIC_NUMBER]).does(ORDERS),
    group(core!(AtomicExchange), &[ATOMIC_NUMBER, CELL, SCOPE, SEMANTICS, ATOMIC_NUMBER]).does(ORDERS),
    group(core!(AtomicCompareExchange), &[ATOMIC, CELL, SCOPE, SEMANTICS, SEMANTICS, ATOMIC, ATOMIC]).does(ORDERS),
    group(core!(AtomicIIncrement AtomicIDecrement), &[ATOMIC, CELL, SCOPE, SEMANTICS]).does(ORDERS),
    group(core!(AtomicIAdd AtomicISub AtomicSMin AtomicUMin AtomicSMax AtomicUMax AtomicAnd AtomicOr AtomicXor),
          &[ATOMIC, CELL, SCOPE, SEMANTICS, ATOMIC]).does(ORDERS),
    group(core!(MemoryBarrier), &[NONE, SCOPE, SEMANTICS]).does(ORDERS),
    group(core!(ControlBarrier), &[NONE, SCOPE, SCOPE, SEMANTICS]).does(SYNCHRONISES),

    // Control flow.
    group(core!(FunctionCall), &[ANY, ANY]).then(ANY).does(SYNCHRONISES).form(Form::Call),
    group(core!(SelectionMerge), &[NONE, LITERAL]).does(Effects::SIDE_EFFECT).form(Form::Merge),
    group(core!(LoopMerge), &[NONE, LITERAL, LITERAL]).does(Effects::SIDE_EFFECT).form(Form::Merge),
    group(core!(Branch), &[NONE, LITERAL]).does(ENDS).structural(),
    group(core!(BranchConditional), &[NONE, CONDITION, LITERAL, LITERAL]).does(ENDS).structural(),
    group(core!(Switch), &[NONE, INT_SCALAR, LITERAL]).then(LITERAL).does(ENDS).form(Form::Switch),
    group(core!(Return Unreachable), &[NONE]).does(ENDS).structural(),
    group(core!(ReturnValue), &[NONE, ANY]).does(ENDS).structural(),

    // Work-groups and sub-groups.
    group(core!(GroupAll GroupAny), &[CONDITION, SCOPE, CONDITION]).collective(Groups),
    group(core!(GroupBroadcast), &[VALUE, SCOPE, VALUE, INT.free().lanes(&[1, 2, 3])]).collective(Groups),
    group(core!(GroupIAdd GroupUMin GroupSMin GroupUMax GroupSMax), &[INT, SCOPE, OPERATION, INT]).collective(Groups),
    group(core!(GroupFAdd GroupFMin GroupFMax), &[FLOAT, SCOPE, OPERATION, FLOAT]).collective(Groups),
    group(core!(GroupAsyncCopy), &[EVENT, SCOPE, SHARED, SHARED, SIZE, SIZE, EVENT, NUMBER.is(Relation::Witness)])
        .collective(Kernel).structural(),
    group(core!(GroupWaitEvents), &[NONE, SCOPE, WORD, POINTER.to(Pointee::Event)]).collective(Kernel),
    group(core!(GroupNonUniformElect), &[CONDITION, SCOPE]).collective(GroupNonUniform),
    group(core!(GroupNonUniformAll GroupNonUniformAny), &[CONDITION, SCOPE, CONDITION]).collective(GroupNonUniformVote),
    group(core!(GroupNonUniformAllEqual), &[CONDITION, SCOPE, VALUE]).collective(GroupNonUniformVote),
    group(core!(GroupNonUniformBroadcast), &[VALUE, SCOPE, VALUE, INDEX]).collective(GroupNonUniformBallot),
    group(core!(GroupNonUniformBroadcastFirst), &[VALUE, SCOPE, VALUE]).collective(GroupNonUniformBallot),
    group(core!(GroupNonUniformBallot), &[BALLOT, SCOPE, CONDITION]).collective(GroupNonUniformBallot),
    group(core!(GroupNonUniformInverseBallot), &[CONDITION, SCOPE, BALLOT]).collective(GroupNonUniformBallot),
    group(core!(GroupNonUniformBallotBitExtract), &[CONDITION, SCOPE, BALLOT, INDEX]).collective(GroupNonUniformBallot),
    group(core!(GroupNonUniformBallotBitCount), &[INDEX, SCOPE, OPERATION, BALLOT]).collective(GroupNonUniformBallot),
    group(core!(GroupNonUniformBallotFindLSB GroupNonUniformBallotFindMSB),
          &[INDEX, SCOPE, BALLOT]).collective(GroupNonUniformBallot),
    group(core!(GroupNonUniformShuffle GroupNonUniformShuffleXor),
          &[VALUE, SCOPE, VALUE, INDEX]).collective(GroupNonUniformShuffle),
    group(core!(GroupNonUniformShuffleUp GroupNonUniformShuffleDown), &[VALUE, SCOPE, VALUE, INDEX])
        .collective(GroupNonUniformShuffleRelative),
    group(core!(GroupNonUniformIAdd GroupNonUniformIMul GroupNonUniformSMin GroupNonUniformUMin GroupNonUniformSMax
                GroupNonUniformUMax GroupNonUniformBitwiseAnd GroupNonUniformBitwiseOr GroupNonUniformBitwiseXor),
          &[INT, SCOPE, OPERATION, INT]).then(INDEX).collective(GroupNonUniformArithmetic),
    group(core!(GroupNonUniformFAdd GroupNonUniformFMul GroupNonUniformFMin GroupNonUniformFMax),
          &[FLOAT, SCOPE, OPERATION, FLOAT]).then(INDEX).collective(GroupNonUniformArithmetic),
    group(core!(GroupNonUniformLogicalAnd GroupNonUniformLogicalOr GroupNonUniformLogicalXor),
          &[BOOL, SCOPE, OPERATION, BOOL]).then(INDEX).collective(GroupNonUniformArithmetic),

    // OpenCL.std
    group(opencl!(acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi erfc erf exp exp2 exp10
                  expm1 fabs floor lgamma log log2 log10 log1p logb rint round rsqrt sin sinh sinpi sqrt tan tanh tanpi
                  tgamma trunc half_cos half_exp half_exp2 half_exp10 half_log half_log2 half_log10 half_recip
                  half_rsqrt half_sin half_sqrt half_tan native_cos native_exp native_exp2 native_exp10 native_log
                  native_log2 native_log10 native_recip native_rsqrt native_sin native_sqrt native_tan degrees radians
                  sign),
          &[FLOAT, FLOAT]),
    group(opencl!(atan2 atan2pi copysign fdim fmax fmin fmod hypot maxmag minmag nextafter pow powr remainder
                  half_divide half_powr native_divide native_powr fmax_common fmin_common step),
          &[FLOAT, FLOAT, FLOAT]),
    group(opencl!(fma mad fclamp mix smoothstep), &[FLOAT, FLOAT, FLOAT, FLOAT]),
    group(opencl!(ldexp pown rootn), &[FLOAT, FLOAT, EXPONENT]),
    group(opencl!(ilogb), &[EXPONENT, FLOAT]),
    group(opencl!(nan), &[FLOAT, INT.is(Relation::Sized)]),
    group(opencl!(fract modf sincos), &[FLOAT, FLOAT, CELL]).does(WRITES),
    group(opencl!(frexp lgamma_r), &[FLOAT, FLOAT, WRITABLE.to(Pointee::Exponent)]).does(WRITES),
    group(opencl!(remquo), &[FLOAT, FLOAT, FLOAT, WRITABLE.to(Pointee::Exponent)]).does(WRITES),
    group(opencl!(cross), &[FLOAT.lanes(&[3, 4]), FLOAT, FLOAT]),
    group(opencl!(length fast_length), &[ELEMENT, GEOMETRIC]),
    group(opencl!(distance fast_distance), &[ELEMENT, GEOMETRIC, GEOMETRIC]),
    group(opencl!(normalize fast_normalize), &[GEOMETRIC, GEOMETRIC]),
    group(opencl!(s_abs u_abs clz ctz popcount), &[INT, INT]),
    group(opencl!(s_abs_diff u_abs_diff s_add_sat u_add_sat s_sub_sat u_sub_sat s_hadd u_hadd s_rhadd u_rhadd
                  s_max u_max s_min u_min s_mul_hi u_mul_hi rotate), &[INT, INT, INT]),
    group(opencl!(s_clamp u_clamp s_mad_hi u_mad_hi s_mad_sat u_mad_sat), &[INT, INT, INT, INT]),
    group(opencl!(s_mul24 u_mul24), &[WORDS, WORDS, WORDS]),
    group(opencl!(s_mad24 u_mad24), &[WORDS, WORDS, WORDS, WORDS]),
    group(opencl!(s_upsample u_upsample), &[INT, INT.is(Relation::Halved), INT.is(Relation::Halved)]),
    group(opencl!(bitselect), &[NUMBER, NUMBER, NUMBER, NUMBER]),
    group(opencl!(select), &[NUMBER, NUMBER, NUMBER, INT.is(Relation::Sized)]),
    group(opencl!(shuffle), &[SHUFFLED, SHUFFLED.is(Relation::Alike), INT.is(Relation::Sized)]),
    group(opencl!(shuffle2),
          &[SHUFFLED, SHUFFLED.is(Relation::Alike), SHUFFLED.is(Relation::Alike), INT.is(Relation::Sized)]),
    group(opencl!(vloadn), &[NUMBER_VECTOR, SIZE, POINTER.to(Pointee::Element), LANES]).does(READS),
    group(opencl!(vload_half), &[FLOAT_SCALAR, SIZE, POINTER.to(Pointee::Half)]).does(READS),
    group(opencl!(vload_halfn vloada_halfn), &[FLOAT_VECTOR, SIZE, POINTER.to(Pointee::Half), LANES]).does(READS),
    group(opencl!(vstoren), &[NONE, NUMBER_VECTOR, SIZE, WRITABLE.to(Pointee::Element)]).does(WRITES),
    group(opencl!(vstore_half), &[NONE, LONG_FLOAT.lanes(&[1]), SIZE, WRITABLE.to(Pointee::Half)]).does(WRITES),
    group(opencl!(vstore_half_r),
          &[NONE, LONG_FLOAT.lanes(&[1]), SIZE, WRITABLE.to(Pointee::Half), LITERAL]).does(WRITES),
    group(opencl!(vstore_halfn vstorea_halfn), &[NONE, LONG_FLOATS, SIZE, WRITABLE.to(Pointee::Half)]).does(WRITES),
    group(opencl!(vstore_halfn_r vstorea_halfn_r),
          &[NONE, LONG_FLOATS, SIZE, WRITABLE.to(Pointee::Half), LITERAL]).does(WRITES),
    group(opencl!(printf), &[WORD, POINTER.within(&[space::CONSTANT]).to(Pointee::Byte)]).then(ANY).does(ORDERS),

    // GLSL.std.450
    group(glsl!(RoundEven Trunc FAbs FSign Floor Ceil Fract Sqrt InverseSqrt Normalize), &[FLOAT, FLOAT]),
    group(glsl!(Radians Degrees Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Exp Log Exp2 Log2),
          &[SHORT_FLOAT, SHORT_FLOAT]),
    group(glsl!(Atan2 Pow), &[SHORT_FLOAT, SHORT_FLOAT, SHORT_FLOAT]),
    group(glsl!(NMin NMax Step Reflect), &[FLOAT, FLOAT, FLOAT]),
    group(glsl!(NClamp FMix SmoothStep Fma FaceForward), &[FLOAT, FLOAT, FLOAT, FLOAT]),
    group(glsl!(Refract), &[FLOAT, FLOAT, FLOAT, ELEMENT]),
    group(glsl!(Ldexp), &[FLOAT, FLOAT, EXPONENT]),
    group(glsl!(FrexpStruct), &[COMPOSITE.free(), FLOAT]),
    group(glsl!(Cross), &[FLOAT.lanes(&[3]), FLOAT, FLOAT]),
    group(glsl!(Length), &[ELEMENT, FLOAT]),
    group(glsl!(Distance), &[ELEMENT, FLOAT, FLOAT]),
    group(glsl!(UnpackHalf2x16), &[FLOAT.bits(32).lanes(&[2]), WORD]),
    group(glsl!(SAbs), &[INT, INT]),
    group(glsl!(UMin SMin UMax SMax), &[INT, INT, INT]),
    group(glsl!(UClamp SClamp), &[INT, INT, INT, INT]),
    group(glsl!(FindILsb FindUMsb FindSMsb), &[WORDS, WORDS]),

    // comber's own.
    pseudo!(LoadBuiltIn, &[INT, LITERAL]),
    pseudo!(Binding, &[POINTER, LITERAL, LITERAL, LITERAL, LITERAL, LITERAL]),
    pseudo!(SpecConstant, &[SCALAR, LITERAL, LITERAL]),
    pseudo!(NonUniformAccessChain, &[POINTER, POINTER]).then(INDEX).needs(ShaderNonUniform),
    pseudo!(Never, &[CONDITION]),
    pseudo!(LoopToken, &[ANY]).does(Effects::SIDE_EFFECT),
    pseudo!(InLoop, &[NONE, ANY]).does(Effects::SIDE_EFFECT),
    pseudo!(ReadTexel, &[TEXEL, IMAGE, WORD]).does(READS),
    pseudo!(WriteTexel, &[NONE, IMAGE, WORD, TEXEL]).does(WRITES),
    pseudo!(CountTexels, &[WORD, IMAGE]).needs(ImageQuery),
    pseudo!(BufferHandle, &[POINTER, LITERAL, LITERAL, LITERAL, LITERAL, INDEX, INDEX]).then(ANY),
    pseudo!(BufferAddress, &[POINTER, POINTER]),
    pseudo!(BufferLength, &[WORD, POINTER, LITERAL]),
    pseudo!(NonUniformIndex, &[INDEX, INDEX]),
];
