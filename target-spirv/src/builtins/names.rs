//! Tells which builtin a declared function is: one of OpenCL C, or a `__spirv_` call that names an instruction.

use comber_mir::{AtomicOp, G, Signature, Type};
use spirv::{BuiltIn, FPRoundingMode, GroupOperation, Op, OpenclStd100Op as Cl, Scope};

use super::Sign::{self, Signed, Unsigned};
use super::mangling::{Demangled, demangle, first_pointee, second_sign};
use super::{Atomic, BitField, Builtin, Conversion};
use crate::info::instructions::{Form, Set, Spv};

/// The kind of number that a builtin is overloaded for.
#[derive(Clone, Copy)]
enum Number {
    Int(Sign),
    Float,
}

impl Number {
    fn choose<T>(self, signed: T, unsigned: T, float: T) -> T {
        match self {
            Number::Int(sign) => sign.choose(signed, unsigned),
            Number::Float => float,
        }
    }
}

/// The builtin that a function without a body is, if it is one.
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
    let is_load = name.starts_with("vload");
    let has_other_first = demangled.first.is_some_and(|named| named != first);
    if has_other_first && !first.is_pointer() && !is_load {
        return false;
    }
    if let Builtin::Convert(_) = builtin {
        return converted_type(name) == Some(signature.result);
    }
    if is_load || name.starts_with("vstore") {
        let accessed = if is_load { signature.result } else { first };
        return spelled_lanes(name).unwrap_or(1) == accessed.lanes();
    }
    true
}

/// The first number in a name.
fn spelled_lanes(name: &str) -> Option<u32> {
    let mut runs = name.split(|letter: char| !letter.is_ascii_digit());
    runs.find(|digits| !digits.is_empty())?.parse().ok()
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
    let lanes = u16::try_from(spelled_lanes(to).unwrap_or(0)).ok()?;
    Some(element.vector(lanes))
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
    let number = if is_float { Number::Float } else { Number::Int(demangled.sign) };
    work_item(name)
        .or_else(|| miscellaneous(demangled, symbol))
        .or_else(|| relation(name).map(Builtin::direct))
        .or_else(|| conversion(demangled))
        .or_else(|| vector_access(name))
        .or_else(|| atomic(name, number))
        .or_else(|| collective(name, number))
        .or_else(|| library_function(name, number).map(Builtin::direct))
        .or_else(|| about_objects(name))
}

/// The builtins for images, samplers, pipes and queues.
fn about_objects(name: &str) -> Option<Builtin> {
    let prefixes =
        ["read_image", "write_image", "get_image_", "__translate_sampler", "__enqueue_", "enqueue_", "ndrange_"];
    let has_prefix = prefixes.iter().any(|prefix| name.starts_with(prefix));
    let is_about_pipes = name.contains("read_pipe") || name.contains("write_pipe");
    if has_prefix || is_about_pipes { Some(Builtin::Unsupported) } else { None }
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

fn miscellaneous(demangled: &Demangled, symbol: &str) -> Option<Builtin> {
    let &Demangled { name, first, sign } = demangled;
    Some(match name {
        "barrier" | "work_group_barrier" => Builtin::Barrier(Scope::Workgroup),
        "sub_group_barrier" => Builtin::Barrier(Scope::Subgroup),
        "mem_fence" | "read_mem_fence" | "write_mem_fence" | "atomic_work_item_fence" => Builtin::Fence,
        "any" => Builtin::SignBits(Op::Any),
        "all" => Builtin::SignBits(Op::All),
        "dot" => Builtin::Dot([sign, second_sign(symbol)]),
        "dot_acc_sat" => Builtin::ByteDot([sign, second_sign(symbol.strip_suffix(['i', 'j'])?)]),
        "dot_4x8packed_uu_uint" | "dot_acc_sat_4x8packed_uu_uint" => Builtin::ByteDot([Unsigned, Unsigned]),
        "dot_4x8packed_ss_int" | "dot_acc_sat_4x8packed_ss_int" => Builtin::ByteDot([Signed, Signed]),
        "dot_4x8packed_us_int" | "dot_acc_sat_4x8packed_us_int" => Builtin::ByteDot([Unsigned, Signed]),
        "dot_4x8packed_su_int" | "dot_acc_sat_4x8packed_su_int" => Builtin::ByteDot([Signed, Unsigned]),
        "bitfield_extract_signed" => Builtin::BitField(BitField::Extract(Signed)),
        "bitfield_extract_unsigned" => Builtin::BitField(BitField::Extract(Unsigned)),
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

fn convert(from: Sign, to: Sign, name: &str) -> Builtin {
    let saturates = name.starts_with("Sat") || name.split('_').any(|part| part == "sat");
    Builtin::Convert(Conversion { from, to, saturates, rounding: rounding(name) })
}

fn conversion(demangled: &Demangled) -> Option<Builtin> {
    let to = demangled.name.strip_prefix("convert_")?;
    converted_type(demangled.name)?;
    let to_sign = if to.starts_with('u') { Unsigned } else { Signed };
    Some(convert(demangled.sign, to_sign, to))
}

/// `vload4`, `vstorea_half8_rte` and their kin.
fn vector_access(name: &str) -> Option<Builtin> {
    if !name.starts_with('v') {
        return None;
    }
    let mode = rounding(name);
    let first_digit = name.find(|letter: char| letter.is_ascii_digit());
    let suffix = if mode.is_some() { "_rte".len() } else { 0 };
    let stem = name.get(..first_digit.unwrap_or(name.len() - suffix))?;
    let is_vector = first_digit.is_some();
    if let Some(mode) = mode {
        let op = match stem {
            "vstore_half" if is_vector => Cl::vstore_halfn_r,
            "vstorea_half" if is_vector => Cl::vstorea_halfn_r,
            "vstore_half" | "vstorea_half" => Cl::vstore_half_r,
            _ => return None,
        };
        return Some(Builtin::RoundedStore(op.into(), mode));
    }
    Some(Builtin::direct(match stem {
        "vload" if is_vector => Cl::vloadn,
        "vstore" if is_vector => Cl::vstoren,
        "vload_half" if is_vector => Cl::vload_halfn,
        "vloada_half" if is_vector => Cl::vloada_halfn,
        "vstore_half" if is_vector => Cl::vstore_halfn,
        "vstorea_half" if is_vector => Cl::vstorea_halfn,
        "vload_half" | "vloada_half" => Cl::vload_half,
        "vstore_half" | "vstorea_half" => Cl::vstore_half,
        _ => return None,
    }))
}

fn atomic_update(name: &str, number: Number) -> Option<AtomicOp> {
    match name {
        "add" => Some(number.choose(AtomicOp::Add, AtomicOp::Add, AtomicOp::FAdd)),
        "sub" => Some(number.choose(AtomicOp::Sub, AtomicOp::Sub, AtomicOp::FSub)),
        "min" => Some(number.choose(AtomicOp::Min, AtomicOp::UMin, AtomicOp::FMin)),
        "max" => Some(number.choose(AtomicOp::Max, AtomicOp::UMax, AtomicOp::FMax)),
        "and" | "or" | "xor" | "xchg" => AtomicOp::from_name(name),
        _ => None,
    }
}

fn atomic(name: &str, number: Number) -> Option<Builtin> {
    let name = name.strip_prefix("atomic_").or_else(|| name.strip_prefix("atom_"))?;
    let name = name.strip_suffix("_explicit").unwrap_or(name);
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
            Some(operation) => Atomic::Update(atomic_update(operation, number)?),
            None => Atomic::RelaxedUpdate(atomic_update(name, number)?),
        },
    }))
}

/// The functions of work-groups and sub-groups.
fn collective(name: &str, number: Number) -> Option<Builtin> {
    let (scope, name) = match name.split_once("_group_")? {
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
        _ => return reduction(name, scope, number),
    };
    Some(Builtin::scoped(op, scope, None))
}

fn reduction(name: &str, scope: Scope, number: Number) -> Option<Builtin> {
    let non_uniform = name.strip_prefix("non_uniform_");
    let name = non_uniform.unwrap_or(name);
    let forms = [
        ("reduce_", GroupOperation::Reduce),
        ("scan_inclusive_", GroupOperation::InclusiveScan),
        ("scan_exclusive_", GroupOperation::ExclusiveScan),
        ("clustered_reduce_", GroupOperation::ClusteredReduce),
    ];
    let (prefix, operation) = forms.into_iter().find(|(prefix, _)| name.starts_with(prefix))?;
    let name = &name[prefix.len()..];
    let operator = match name {
        "add" => number.choose("IAdd", "IAdd", "FAdd"),
        "mul" => number.choose("IMul", "IMul", "FMul"),
        "min" => number.choose("SMin", "UMin", "FMin"),
        "max" => number.choose("SMax", "UMax", "FMax"),
        "and" => "BitwiseAnd",
        "or" => "BitwiseOr",
        "xor" => "BitwiseXor",
        "logical_and" => "LogicalAnd",
        "logical_or" => "LogicalOr",
        "logical_xor" => "LogicalXor",
        _ => return None,
    };
    let is_uniform = non_uniform.is_none() && operation != GroupOperation::ClusteredReduce;
    let family = if is_uniform { "OpGroup" } else { "OpGroupNonUniform" };
    let op = Spv::named_in(Set::Core, family, operator)?;
    Some(Builtin::scoped(op, scope, Some(operation)))
}

/// The builtins that are one instruction of OpenCL.std.
fn library_function(name: &str, number: Number) -> Option<Spv> {
    if let Some(op) = Spv::named_in(Set::OpenCl, "OpenCL.", name) {
        return Some(op);
    }
    match (number, name) {
        (Number::Int(sign), _) => Spv::named_in(Set::OpenCl, sign.choose("OpenCL.s_", "OpenCL.u_"), name),
        (Number::Float, "clamp") => Some(Cl::fclamp.into()),
        (Number::Float, "min") => Some(Cl::fmin_common.into()),
        (Number::Float, "max") => Some(Cl::fmax_common.into()),
        (Number::Float, _) => None,
    }
}

/// The builtin for what follows `__spirv_`. That may end in the type of the result, after `_R`, and in the modes of a
/// conversion.
fn spirv_call(name: &str, symbol: &str) -> Option<Builtin> {
    if let Some(extended) = name.strip_prefix("ocl_") {
        return match extended.split("_R").next()? {
            "prefetch" => Some(Builtin::Hint),
            stem => Spv::named_in(Set::OpenCl, "OpenCL.", stem).map(Builtin::direct),
        };
    }
    let stem = name.split('_').next()?;
    if let Some(input) = stem.strip_prefix("BuiltIn") {
        return input.parse().ok().map(Builtin::Input);
    }
    Some(match stem {
        "ConvertFToS" | "ConvertSToF" | "SConvert" | "FConvert" => convert(Signed, Signed, name),
        "ConvertFToU" | "SatConvertSToU" => convert(Signed, Unsigned, name),
        "ConvertUToF" | "SatConvertUToS" => convert(Unsigned, Signed, name),
        "UConvert" => convert(Unsigned, Unsigned, name),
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
        _ => {
            let op = Spv::named_in(Set::Core, "Op", stem)?;
            if !matches!(op.group().form, Form::Plain | Form::Arithmetic) {
                return None;
            }
            Builtin::direct(op)
        }
    })
}
