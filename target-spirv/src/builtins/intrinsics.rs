//! The intrinsics that the reader leaves to the target: `llvm.spv.*`, and the functions of LLVM that MIR has not.

use comber_mir::{Effects, Intrinsic};
use spirv::{BuiltIn, GlslStd450Op as Glsl, GroupOperation, MemorySemantics, Op, OpenclStd100Op as Cl, Scope};

use super::Sign::{Signed, Unsigned};
use super::{Builtin, Resource};
use crate::info::instructions::{OPCODE_LIMIT, Spv};
use crate::info::memory_model::{BUFFER_MEMORIES, SHADER_MEMORIES};
use crate::info::triple::Target;

/// One intrinsic.
struct Row {
    /// Its name, without the types that may follow.
    name: &'static str,
    in_kernel: Builtin,
    in_shader: Builtin,
}

const fn each(name: &'static str, in_kernel: Builtin, in_shader: Builtin) -> Row {
    Row { name, in_kernel, in_shader }
}

const fn library(name: &'static str, in_kernel: Cl, in_shader: Glsl) -> Row {
    each(name, instruction(Spv::opencl(in_kernel)), instruction(Spv::glsl(in_shader)))
}

const fn instruction(op: Spv) -> Builtin {
    Builtin::Instruction { op, scope: None, operation: None }
}

const fn anywhere(name: &'static str, builtin: Builtin) -> Row {
    each(name, builtin, builtin)
}

const fn shader(name: &'static str, builtin: Builtin) -> Row {
    each(name, Builtin::Unsupported, builtin)
}

const fn input(name: &'static str, input: BuiltIn) -> Row {
    anywhere(name, Builtin::Input(input))
}

const fn wave(name: &'static str, op: Op) -> Row {
    anywhere(name, Builtin::Instruction { op: Spv::core(op), scope: Some(Scope::Subgroup), operation: None })
}

const fn wave_reduce(name: &'static str, int: Op, float: Op) -> Row {
    anywhere(name, Builtin::Reduce { int, float, operation: GroupOperation::Reduce })
}

const fn fence(name: &'static str, scope: Scope, memories: MemorySemantics) -> Row {
    shader(name, Builtin::ShaderBarrier { scope, memories, waits: false })
}

const fn barrier(name: &'static str, scope: Scope, memories: MemorySemantics) -> Row {
    shader(name, Builtin::ShaderBarrier { scope, memories, waits: true })
}

#[rustfmt::skip]
static ROWS: &[Row] = &[
    library("llvm.tan", Cl::tan, Glsl::Tan),
    library("llvm.asin", Cl::asin, Glsl::Asin),
    library("llvm.acos", Cl::acos, Glsl::Acos),
    library("llvm.atan", Cl::atan, Glsl::Atan),
    library("llvm.atan2", Cl::atan2, Glsl::Atan2),
    library("llvm.sinh", Cl::sinh, Glsl::Sinh),
    library("llvm.cosh", Cl::cosh, Glsl::Cosh),
    library("llvm.tanh", Cl::tanh, Glsl::Tanh),
    library("llvm.spv.cross", Cl::cross, Glsl::Cross),
    library("llvm.spv.degrees", Cl::degrees, Glsl::Degrees),
    library("llvm.spv.radians", Cl::radians, Glsl::Radians),
    library("llvm.spv.distance", Cl::distance, Glsl::Distance),
    library("llvm.spv.length", Cl::length, Glsl::Length),
    library("llvm.spv.normalize", Cl::normalize, Glsl::Normalize),
    library("llvm.spv.lerp", Cl::mix, Glsl::FMix),
    library("llvm.spv.rsqrt", Cl::rsqrt, Glsl::InverseSqrt),
    library("llvm.spv.step", Cl::step, Glsl::Step),
    library("llvm.spv.smoothstep", Cl::smoothstep, Glsl::SmoothStep),
    library("llvm.spv.nclamp", Cl::fclamp, Glsl::NClamp),
    library("llvm.spv.sclamp", Cl::s_clamp, Glsl::SClamp),
    library("llvm.spv.uclamp", Cl::u_clamp, Glsl::UClamp),
    shader("llvm.spv.frac", instruction(Spv::glsl(Glsl::Fract))),
    shader("llvm.spv.faceforward", instruction(Spv::glsl(Glsl::FaceForward))),
    shader("llvm.spv.reflect", instruction(Spv::glsl(Glsl::Reflect))),
    shader("llvm.spv.refract", instruction(Spv::glsl(Glsl::Refract))),
    shader("llvm.spv.unpackhalf2x16", instruction(Spv::glsl(Glsl::UnpackHalf2x16))),
    each("llvm.spv.saturate",
         Builtin::Saturate(Spv::opencl(Cl::fclamp)), Builtin::Saturate(Spv::glsl(Glsl::NClamp))),
    anywhere("llvm.spv.isinf", instruction(Spv::core(Op::IsInf))),
    anywhere("llvm.spv.isnan", instruction(Spv::core(Op::IsNan))),
    anywhere("llvm.spv.any", Builtin::NonZero(Op::Any)),
    anywhere("llvm.spv.all", Builtin::NonZero(Op::All)),
    anywhere("llvm.spv.sign", Builtin::Sign),
    anywhere("llvm.spv.fdot", Builtin::Dot([Signed; 2])),
    anywhere("llvm.spv.sdot", Builtin::Dot([Signed; 2])),
    anywhere("llvm.spv.udot", Builtin::Dot([Unsigned; 2])),
    anywhere("llvm.spv.dot4add.i8packed", Builtin::PackedDot(Signed)),
    anywhere("llvm.spv.dot4add.u8packed", Builtin::PackedDot(Unsigned)),
    shader("llvm.spv.firstbitlow", Builtin::FindBit(Glsl::FindILsb)),
    shader("llvm.spv.firstbituhigh", Builtin::FindBit(Glsl::FindUMsb)),
    shader("llvm.spv.firstbitshigh", Builtin::FindBit(Glsl::FindSMsb)),

    input("llvm.spv.thread.id", BuiltIn::GlobalInvocationId),
    input("llvm.spv.thread.id.in.group", BuiltIn::LocalInvocationId),
    input("llvm.spv.flattened.thread.id.in.group", BuiltIn::LocalInvocationIndex),
    input("llvm.spv.group.id", BuiltIn::WorkgroupId),
    input("llvm.spv.num.workgroups", BuiltIn::NumWorkgroups),
    input("llvm.spv.workgroup.size", BuiltIn::WorkgroupSize),
    input("llvm.spv.global.size", BuiltIn::GlobalSize),
    input("llvm.spv.global.offset", BuiltIn::GlobalOffset),
    input("llvm.spv.subgroup.id", BuiltIn::SubgroupId),
    input("llvm.spv.subgroup.size", BuiltIn::SubgroupSize),
    input("llvm.spv.subgroup.max.size", BuiltIn::SubgroupMaxSize),
    input("llvm.spv.subgroup.local.invocation.id", BuiltIn::SubgroupLocalInvocationId),
    input("llvm.spv.num.subgroups", BuiltIn::NumSubgroups),
    input("llvm.spv.wave.get.lane.count", BuiltIn::SubgroupSize),

    anywhere("llvm.spv.group.memory.barrier.with.group.sync", Builtin::Barrier(Scope::Workgroup)),
    fence("llvm.spv.group.memory.barrier", Scope::Workgroup, MemorySemantics::WORKGROUP_MEMORY),
    fence("llvm.spv.device.memory.barrier", Scope::Device, BUFFER_MEMORIES),
    fence("llvm.spv.all.memory.barrier", Scope::Device, SHADER_MEMORIES),
    barrier("llvm.spv.device.memory.barrier.with.group.sync", Scope::Device, BUFFER_MEMORIES),
    barrier("llvm.spv.all.memory.barrier.with.group.sync", Scope::Device, SHADER_MEMORIES),
    wave("llvm.spv.wave.is.first.lane", Op::GroupNonUniformElect),
    wave("llvm.spv.wave.all", Op::GroupNonUniformAll),
    wave("llvm.spv.wave.any", Op::GroupNonUniformAny),
    wave("llvm.spv.wave.ballot", Op::GroupNonUniformBallot),
    wave("llvm.spv.wave.readlane", Op::GroupNonUniformShuffle),
    anywhere("llvm.spv.wave.active.countbits", Builtin::CountLanes),
    wave_reduce("llvm.spv.wave.reduce.sum", Op::GroupNonUniformIAdd, Op::GroupNonUniformFAdd),
    wave_reduce("llvm.spv.wave.reduce.min", Op::GroupNonUniformSMin, Op::GroupNonUniformFMin),
    wave_reduce("llvm.spv.wave.reduce.max", Op::GroupNonUniformSMax, Op::GroupNonUniformFMax),
    wave_reduce("llvm.spv.wave.reduce.umin", Op::GroupNonUniformUMin, Op::GroupNonUniformFMin),
    wave_reduce("llvm.spv.wave.reduce.umax", Op::GroupNonUniformUMax, Op::GroupNonUniformFMax),

    each("llvm.spv.generic.cast.to.ptr.explicit", Builtin::Narrow, Builtin::Unsupported),
    shader("llvm.spv.resource.handlefrombinding", Builtin::Resource(Resource::Handle { is_implicit: false })),
    shader("llvm.spv.resource.handlefromimplicitbinding", Builtin::Resource(Resource::Handle { is_implicit: true })),
    shader("llvm.spv.resource.counterhandlefrombinding", Builtin::Resource(Resource::Counter { is_implicit: false })),
    shader("llvm.spv.resource.counterhandlefromimplicitbinding",
           Builtin::Resource(Resource::Counter { is_implicit: true })),
    shader("llvm.spv.resource.updatecounter", Builtin::Resource(Resource::UpdateCounter)),
    shader("llvm.spv.resource.getdimensions.x", Builtin::Resource(Resource::Length)),
    shader("llvm.spv.resource.getpointer", Builtin::Resource(Resource::Element)),
    shader("llvm.spv.resource.load.typedbuffer", Builtin::Resource(Resource::Load)),
    shader("llvm.spv.resource.store.typedbuffer", Builtin::Resource(Resource::Store)),
    shader("llvm.spv.resource.nonuniformindex", Builtin::Resource(Resource::NonUniformIndex)),
];

impl Row {
    /// Whether a name is this row's, alone or with types after it.
    fn matches(&self, name: &str) -> bool {
        let Some(rest) = name.strip_prefix(self.name) else { return false };
        rest.is_empty() || rest.strip_prefix('.').is_some_and(starts_with_type)
    }

    fn builtin(&self, target: Target) -> Builtin {
        if target.is_shader { self.in_shader } else { self.in_kernel }
    }
}

fn starts_with_type(text: &str) -> bool {
    let has_width = matches!(text.as_bytes(), [b'i' | b'f' | b'v' | b'p', b'0'..=b'9', ..]);
    has_width || text.starts_with("tspirv") || matches!(text, "half" | "float" | "double")
}

/// The intrinsic of this name, if the target's kind of module has it.
pub(super) fn named(name: &str, target: Target) -> Option<Intrinsic> {
    let index = ROWS.iter().rposition(|row| row.matches(name))?;
    if ROWS[index].builtin(target) == Builtin::Unsupported {
        return None;
    }
    // The first pass replaces it, so no optimiser asks what it does.
    Some(Intrinsic { id: OPCODE_LIMIT + index as u16, effects: Effects::SIDE_EFFECT })
}

/// The name of an intrinsic that [`named`] gave.
pub(crate) fn name(intrinsic: Intrinsic) -> &'static str {
    ROWS[usize::from(intrinsic.id - OPCODE_LIMIT)].name
}

/// What an intrinsic does, unless it stands for an instruction of SPIR-V.
pub(crate) fn builtin(intrinsic: Intrinsic, target: Target) -> Option<Builtin> {
    let index = intrinsic.id.checked_sub(OPCODE_LIMIT)?;
    Some(ROWS.get(usize::from(index))?.builtin(target))
}
