//! Tells which builtin a declared function is: one of OpenCL C, or a `__spirv_` call that names an instruction.

use comber_mir::{AtomicOp, G, Signature, Type};
use spirv::{BuiltIn, FPRoundingMode, GroupOperation, Op, OpenclStd100Op as Cl, Scope};

use super::bits::BitField;
use super::mangling::{Demangled, demangle, first_pointee, is_second_unsigned};
use super::{Atomic, Builtin, Conversion};
use crate::instructions::{Form, Spv};

pub(super) fn recognise(symbol: &str, signature: &Signature) -> Option<Builtin> {
    let demangled = demangle(symbol);
    let builtin = by_name(symbol, &demangled, signature)?;
    Some(if has_named_types(builtin, &demangled, signature) { builtin } else { Builtin::Mistyped })
}

/// Whether a declaration has the types that its name spells, where the name settles what is computed.
fn has_named_types(builtin: Builtin, demangled: &Demangled, signature: &Signature) -> bool {
    let name = demangled.name;
    let first = signature.params.first().map_or(Type::VOID, |param| param.ty);
    if name.starts_with("__") {
        return true;
    }
    if !first.is_pointer() && !name.starts_with("vload") && demangled.first.is_some_and(|named| named != first) {
        return false;
    }
    let is_vector_access = name.starts_with("vload") || name.starts_with("vstore");
    match builtin {
        Builtin::Convert(_) => converted_type(name) == Some(signature.result),
        _ if is_vector_access => {
            let accessed = if name.starts_with("vload") { signature.result } else { first };
            spelled_lanes(name).unwrap_or(1) == accessed.lanes()
        }
        _ => true,
    }
}

/// The first number in a name.
fn spelled_lanes(name: &str) -> Option<u32> {
    name.split(|letter: char| !letter.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()
}

/// The type that a name such as `convert_uchar4_sat` converts to.
fn converted_type(name: &str) -> Option<Type> {
    const ELEMENTS: [(&str, Type); 7] = [
        ("char", Type::I8),
        ("short", Type::I16),
        ("int", Type::I32),
        ("long", Type::I64),
        ("half", Type::F16),
        ("float", Type::F32),
        ("double", Type::F64),
    ];
    let to = name.strip_prefix("convert_")?.trim_start_matches('u');
    let &(_, element) = ELEMENTS.iter().find(|(spelling, _)| to.starts_with(spelling))?;
    Some(element.vector(u16::try_from(spelled_lanes(to).unwrap_or(0)).ok()?))
}

fn by_name(symbol: &str, demangled: &Demangled, signature: &Signature) -> Option<Builtin> {
    let name = demangled.name;
    if let Some(rest) = name.strip_prefix("__spirv_") {
        return Some(spirv_call(rest, symbol).unwrap_or(Builtin::Unsupported));
    }
    if name == symbol && !name.starts_with("__") && name != "printf" {
        return None;
    }
    let is_float = demangled.first.map_or(signature.result.is_float(), Type::is_float);
    work_item(name)
        .or_else(|| miscellaneous(demangled, symbol))
        .or_else(|| relation(name).map(Builtin::direct))
        .or_else(|| conversion(demangled))
        .or_else(|| vector_access(name))
        .or_else(|| atomic(demangled, is_float))
        .or_else(|| collective(demangled, is_float))
        .or_else(|| library_function(demangled, is_float).map(Builtin::direct))
        .or_else(|| is_about_objects(name).then_some(Builtin::Unsupported))
}

/// Images, samplers, pipes and queues.
fn is_about_objects(name: &str) -> bool {
    let prefixes =
        ["read_image", "write_image", "get_image_", "__translate_sampler", "__enqueue_", "enqueue_", "ndrange_"];
    prefixes.iter().any(|prefix| name.starts_with(prefix)) || name.contains("read_pipe") || name.contains("write_pipe")
}

fn work_item(name: &str) -> Option<Builtin> {
    Some(Builtin::Input(match name.strip_prefix("get_")? {
        "global_id" => BuiltIn::GlobalInvocationId,
        "local_id" => BuiltIn::LocalInvocationId,
        "group_id" => BuiltIn::WorkgroupId,
        "global_size" => BuiltIn::GlobalSize,
        "local_size" => BuiltIn::WorkgroupSize,
        "enqueued_local_size" => BuiltIn::EnqueuedWorkgroupSize,
        "num_groups" => BuiltIn::NumWorkgroups,
        "global_offset" => BuiltIn::GlobalOffset,
        "work_dim" => BuiltIn::WorkDim,
        "global_linear_id" => BuiltIn::GlobalLinearId,
        "local_linear_id" => BuiltIn::LocalInvocationIndex,
        "sub_group_size" => BuiltIn::SubgroupSize,
        "max_sub_group_size" => BuiltIn::SubgroupMaxSize,
        "num_sub_groups" => BuiltIn::NumSubgroups,
        "enqueued_num_sub_groups" => BuiltIn::NumEnqueuedSubgroups,
        "sub_group_id" => BuiltIn::SubgroupId,
        "sub_group_local_id" => BuiltIn::SubgroupLocalInvocationId,
        "sub_group_eq_mask" => BuiltIn::SubgroupEqMask,
        "sub_group_ge_mask" => BuiltIn::SubgroupGeMask,
        "sub_group_gt_mask" => BuiltIn::SubgroupGtMask,
        "sub_group_le_mask" => BuiltIn::SubgroupLeMask,
        "sub_group_lt_mask" => BuiltIn::SubgroupLtMask,
        _ => return None,
    }))
}

fn miscellaneous(&Demangled { name, first, is_unsigned }: &Demangled, symbol: &str) -> Option<Builtin> {
    Some(match name {
        "barrier" | "work_group_barrier" => Builtin::Barrier(Scope::Workgroup),
        "sub_group_barrier" => Builtin::Barrier(Scope::Subgroup),
        "mem_fence" | "read_mem_fence" | "write_mem_fence" | "atomic_work_item_fence" => Builtin::Fence,
        "any" => Builtin::SignBits(Op::Any),
        "all" => Builtin::SignBits(Op::All),
        "dot" => Builtin::Dot([!is_unsigned, !is_second_unsigned(symbol)]),
        "dot_acc_sat" => Builtin::ByteDot([!is_unsigned, !is_second_unsigned(symbol.strip_suffix(['i', 'j'])?)]),
        "dot_4x8packed_uu_uint" | "dot_acc_sat_4x8packed_uu_uint" => Builtin::ByteDot([false, false]),
        "dot_4x8packed_ss_int" | "dot_acc_sat_4x8packed_ss_int" => Builtin::ByteDot([true, true]),
        "dot_4x8packed_us_int" | "dot_acc_sat_4x8packed_us_int" => Builtin::ByteDot([false, true]),
        "dot_4x8packed_su_int" | "dot_acc_sat_4x8packed_su_int" => Builtin::ByteDot([true, false]),
        "bitfield_extract_signed" => Builtin::BitField(BitField::Extract { is_signed: true }),
        "bitfield_extract_unsigned" => Builtin::BitField(BitField::Extract { is_signed: false }),
        "bitfield_insert" => Builtin::BitField(BitField::Insert),
        "bit_reverse" => Builtin::BitField(BitField::Reverse),
        "sub_group_rotate" | "sub_group_clustered_rotate" => Builtin::RotateLanes,
        _ if name.starts_with("clock_read_") => Builtin::Unsupported,
        "prefetch" => Builtin::Hint,
        "printf" => Builtin::direct(Cl::printf),
        "__to_global" | "__to_local" | "__to_private" | "to_global" | "to_local" | "to_private" => Builtin::Narrow,
        "get_fence" => Builtin::FenceOfPointer,
        "async_work_group_copy" | "async_work_group_strided_copy" => Builtin::AsyncCopy(first?),
        "wait_group_events" => Builtin::scoped(Op::GroupWaitEvents, Scope::Workgroup, None),
        "__hlsl_wave_get_lane_index" => Builtin::Input(BuiltIn::SubgroupLocalInvocationId),
        _ => return None,
    })
}

fn relation(name: &str) -> Option<Op> {
    Some(match name {
        "isequal" => Op::FOrdEqual,
        "isnotequal" => Op::FUnordNotEqual,
        "isgreater" => Op::FOrdGreaterThan,
        "isgreaterequal" => Op::FOrdGreaterThanEqual,
        "isless" => Op::FOrdLessThan,
        "islessequal" => Op::FOrdLessThanEqual,
        "islessgreater" => Op::FOrdNotEqual,
        "isordered" => Op::Ordered,
        "isunordered" => Op::Unordered,
        "isfinite" => Op::IsFinite,
        "isinf" => Op::IsInf,
        "isnan" => Op::IsNan,
        "isnormal" => Op::IsNormal,
        "signbit" => Op::SignBitSet,
        _ => return None,
    })
}

fn rounding(name: &str) -> Option<FPRoundingMode> {
    name.split('_').find_map(|part| match part {
        "rte" => Some(FPRoundingMode::RTE),
        "rtz" => Some(FPRoundingMode::RTZ),
        "rtp" => Some(FPRoundingMode::RTP),
        "rtn" => Some(FPRoundingMode::RTN),
        _ => None,
    })
}

fn convert(from_signed: bool, to_signed: bool, name: &str) -> Builtin {
    let saturates = name.starts_with("Sat") || name.split('_').any(|part| part == "sat");
    Builtin::Convert(Conversion { from_signed, to_signed, saturates, rounding: rounding(name) })
}

fn conversion(demangled: &Demangled) -> Option<Builtin> {
    let to = demangled.name.strip_prefix("convert_")?;
    converted_type(demangled.name)?;
    Some(convert(!demangled.is_unsigned, !to.starts_with('u'), to))
}

/// `vload4`, `vstorea_half8_rte` and their kin.
fn vector_access(name: &str) -> Option<Builtin> {
    let (mode, digits) = (rounding(name), name.strip_prefix('v')?.find(|letter: char| letter.is_ascii_digit()));
    let stem = name.get(..digits.map_or(name.len() - if mode.is_some() { "_rte".len() } else { 0 }, |at| at + 1))?;
    let op = match (stem, digits.is_some(), mode.is_some()) {
        ("vload", true, false) => Cl::vloadn,
        ("vstore", true, false) => Cl::vstoren,
        ("vload_half" | "vloada_half", false, false) => Cl::vload_half,
        ("vload_half", true, false) => Cl::vload_halfn,
        ("vloada_half", true, false) => Cl::vloada_halfn,
        ("vstore_half" | "vstorea_half", false, false) => Cl::vstore_half,
        ("vstore_half" | "vstorea_half", false, true) => Cl::vstore_half_r,
        ("vstore_half", true, false) => Cl::vstore_halfn,
        ("vstore_half", true, true) => Cl::vstore_halfn_r,
        ("vstorea_half", true, false) => Cl::vstorea_halfn,
        ("vstorea_half", true, true) => Cl::vstorea_halfn_r,
        _ => return None,
    };
    Some(mode.map_or(Builtin::direct(op), |mode| Builtin::RoundedStore(op.into(), mode)))
}

fn atomic(demangled: &Demangled, is_float: bool) -> Option<Builtin> {
    let name = demangled.name.strip_prefix("atomic_").or_else(|| demangled.name.strip_prefix("atom_"))?;
    let name = name.strip_suffix("_explicit").unwrap_or(name);
    let by_type = |signed, unsigned, float| match (is_float, demangled.is_unsigned) {
        (true, _) => float,
        (_, true) => unsigned,
        _ => signed,
    };
    let update = |name: &str| match name {
        "add" => Some(by_type(AtomicOp::Add, AtomicOp::Add, AtomicOp::FAdd)),
        "sub" => Some(by_type(AtomicOp::Sub, AtomicOp::Sub, AtomicOp::FSub)),
        "min" => Some(by_type(AtomicOp::Min, AtomicOp::UMin, AtomicOp::FMin)),
        "max" => Some(by_type(AtomicOp::Max, AtomicOp::UMax, AtomicOp::FMax)),
        "and" | "or" | "xor" | "xchg" => AtomicOp::from_name(name),
        _ => None,
    };
    Some(Builtin::Atomic(match name {
        "init" => Atomic::Initialize,
        "load" => Atomic::Load,
        "store" => Atomic::Store,
        "exchange" => Atomic::Update(AtomicOp::Xchg),
        "compare_exchange_strong" | "compare_exchange_weak" => Atomic::CompareExchange,
        "flag_test_and_set" => Atomic::SetFlag,
        "flag_clear" => Atomic::ClearFlag,
        "inc" => Atomic::RelaxedUpdate(AtomicOp::Add),
        "dec" => Atomic::RelaxedUpdate(AtomicOp::Sub),
        "cmpxchg" => Atomic::RelaxedCompareExchange,
        _ => match name.strip_prefix("fetch_") {
            Some(operation) => Atomic::Update(update(operation)?),
            None => Atomic::RelaxedUpdate(update(name)?),
        },
    }))
}

/// The functions of work-groups and sub-groups.
fn collective(demangled: &Demangled, is_float: bool) -> Option<Builtin> {
    let (scope, name) = match demangled.name.split_once("_group_")? {
        ("work", name) => (Scope::Workgroup, name),
        ("sub", name) => (Scope::Subgroup, name),
        _ => return None,
    };
    let bit_count = |operation| Some(Builtin::scoped(Op::GroupNonUniformBallotBitCount, scope, Some(operation)));
    let op = match name {
        "all" => Op::GroupAll,
        "any" => Op::GroupAny,
        "broadcast" => return Some(Builtin::Broadcast(scope)),
        "elect" => Op::GroupNonUniformElect,
        "non_uniform_all" => Op::GroupNonUniformAll,
        "non_uniform_any" => Op::GroupNonUniformAny,
        "non_uniform_all_equal" => Op::GroupNonUniformAllEqual,
        "non_uniform_broadcast" => Op::GroupNonUniformBroadcast,
        "broadcast_first" => Op::GroupNonUniformBroadcastFirst,
        "ballot" => Op::GroupNonUniformBallot,
        "inverse_ballot" => Op::GroupNonUniformInverseBallot,
        "ballot_bit_extract" => Op::GroupNonUniformBallotBitExtract,
        "ballot_bit_count" => return bit_count(GroupOperation::Reduce),
        "ballot_inclusive_scan" => return bit_count(GroupOperation::InclusiveScan),
        "ballot_exclusive_scan" => return bit_count(GroupOperation::ExclusiveScan),
        "ballot_find_lsb" => Op::GroupNonUniformBallotFindLSB,
        "ballot_find_msb" => Op::GroupNonUniformBallotFindMSB,
        "shuffle" => Op::GroupNonUniformShuffle,
        "shuffle_xor" => Op::GroupNonUniformShuffleXor,
        "shuffle_up" => Op::GroupNonUniformShuffleUp,
        "shuffle_down" => Op::GroupNonUniformShuffleDown,
        _ => return reduction(name, scope, is_float, demangled.is_unsigned),
    };
    Some(Builtin::scoped(op, scope, None))
}

fn reduction(name: &str, scope: Scope, is_float: bool, is_unsigned: bool) -> Option<Builtin> {
    let (is_uniform, name) = name.strip_prefix("non_uniform_").map_or((true, name), |rest| (false, rest));
    let forms = [
        ("reduce_", GroupOperation::Reduce),
        ("scan_inclusive_", GroupOperation::InclusiveScan),
        ("scan_exclusive_", GroupOperation::ExclusiveScan),
        ("clustered_reduce_", GroupOperation::ClusteredReduce),
    ];
    let (name, operation) = forms.iter().find_map(|&(prefix, form)| Some((name.strip_prefix(prefix)?, form)))?;
    let pick = |names: [&'static str; 3]| names[if is_float { 2 } else { usize::from(is_unsigned) }];
    let operator = match name {
        "add" => pick(["IAdd", "IAdd", "FAdd"]),
        "mul" => pick(["IMul", "IMul", "FMul"]),
        "min" => pick(["SMin", "UMin", "FMin"]),
        "max" => pick(["SMax", "UMax", "FMax"]),
        "and" => "BitwiseAnd",
        "or" => "BitwiseOr",
        "xor" => "BitwiseXor",
        "logical_and" => "LogicalAnd",
        "logical_or" => "LogicalOr",
        "logical_xor" => "LogicalXor",
        _ => return None,
    };
    let family =
        if is_uniform && operation != GroupOperation::ClusteredReduce { "OpGroup" } else { "OpGroupNonUniform" };
    Some(Builtin::scoped(Spv::named(family, operator)?, scope, Some(operation)))
}

/// Those that are one instruction of OpenCL.std.
fn library_function(demangled: &Demangled, is_float: bool) -> Option<Spv> {
    match demangled.name {
        "clamp" if is_float => Some(Cl::fclamp.into()),
        "min" if is_float => Some(Cl::fmin_common.into()),
        "max" if is_float => Some(Cl::fmax_common.into()),
        name => {
            let by_sign = if demangled.is_unsigned { "OpenCL.u_" } else { "OpenCL.s_" };
            Spv::named("OpenCL.", name).or_else(|| Spv::named(by_sign, name).filter(|_| !is_float))
        }
    }
}

/// `name` may end in the type of the result, after `_R`, and in the modes of a conversion.
fn spirv_call(name: &str, symbol: &str) -> Option<Builtin> {
    if let Some(extended) = name.strip_prefix("ocl_") {
        let extended = extended.split("_R").next()?;
        return if extended == "prefetch" {
            Some(Builtin::Hint)
        } else {
            Spv::named("OpenCL.", extended).map(Builtin::direct)
        };
    }
    let stem = name.split('_').next()?;
    if let Some(input) = stem.strip_prefix("BuiltIn") {
        return input.parse().ok().map(Builtin::Input);
    }
    Some(match stem {
        "ConvertFToS" | "ConvertSToF" | "SConvert" | "FConvert" => convert(true, true, name),
        "ConvertFToU" | "SatConvertSToU" => convert(true, false, name),
        "ConvertUToF" | "SatConvertUToS" => convert(false, true, name),
        "UConvert" => convert(false, false, name),
        "IAddCarry" => Builtin::Pair(G::UAddO),
        "ISubBorrow" => Builtin::Pair(G::USubO),
        "UMulExtended" => Builtin::Pair(G::UMulH),
        "SMulExtended" => Builtin::Pair(G::SMulH),
        "GenericCastToPtrExplicit" => Builtin::Narrow,
        "GenericCastToPtr" | "PtrCastToGeneric" => Builtin::Cast(G::AddrSpaceCast),
        "Bitcast" => Builtin::Cast(G::Bitcast),
        "SpecConstant" => Builtin::SpecConstant,
        "SpecConstantComposite" => Builtin::Composite,
        "GroupAsyncCopy" => Builtin::AsyncCopy(first_pointee(symbol)?),
        "AtomicCompareExchangeWeak" => Builtin::direct(Op::AtomicCompareExchange),
        "LessOrGreater" => Builtin::direct(Op::FOrdNotEqual),
        _ => Builtin::direct(
            Spv::named("Op", stem).filter(|op| matches!(op.group().form, Form::Plain | Form::Arithmetic))?,
        ),
    })
}
