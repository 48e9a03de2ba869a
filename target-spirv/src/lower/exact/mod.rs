//! Expands the float operations that OpenCL or Vulkan promise less of than LLVM does, unless their flags allow less.
//!
//! Needs generic SSA form and keeps it; edges are up to date afterwards. Each element of a vector is expanded alone.

mod arithmetic;
mod flush;
mod format;
mod functions;
mod power;

use comber_mir::{Builder, Function, G, Inst, InstData, InstFlags, Type, TypeKind, VReg};
use smallvec::{SmallVec, smallvec};
use spirv::GlslStd450Op as Glsl;

use self::format::Format;
use crate::context::Context;
use crate::info::float_modes::Modes;
use crate::info::instructions::{BuildSpirv, is_op};
use crate::info::triple::Target;

/// What an instruction is expanded as.
#[derive(Clone, Copy)]
enum Expansion {
    Divide,
    Remainder,
    SquareRoot,
    FusedMultiplyAdd,
    Scale,
    FractionAndExponent,
    Canonicalize,
    Logarithm(G),
    Power,
    InverseSine(Glsl),
    HyperbolicTangent,
    Angle,
}

/// The opcodes that [`expansion`] has a rule for in any module, and those that it has one for only in a shader.
const INEXACT: [G; 3] = [G::FDiv, G::FSqrt, G::FCanonicalize];
const INEXACT_IN_SHADERS: [G; 9] =
    [G::FRem, G::Fma, G::FLdexp, G::FFrexp, G::FLog, G::FLog2, G::FLog10, G::FPow, G::Intrinsic];

/// The instructions that need an expansion, in the order of the layout.
fn find_inexact(func: &Function, target: Target) -> Vec<(Inst, Expansion)> {
    let may_have_any = |opcodes: &[G]| opcodes.iter().any(|&opcode| func.may_have(opcode));
    let mut found = Vec::new();
    if may_have_any(&INEXACT) || (target.is_shader && may_have_any(&INEXACT_IN_SHADERS)) {
        for &block in func.layout() {
            found.extend(func.entries(block).filter_map(|(inst, data)| Some((inst, expansion(func, data, target)?))));
        }
    }
    found
}

/// The expansion that an instruction needs, if it needs one.
fn expansion(func: &Function, data: &InstData, target: Target) -> Option<Expansion> {
    let ty = func.ty(data.defs().first()?.vreg()?).element();
    if ty.kind() != TypeKind::Float {
        return None;
    }
    let allows = |flags: InstFlags| data.flags.intersects(flags | InstFlags::APPROX_FUNC);
    // OpenCL divides and takes roots exactly, except of a `float`.
    let is_estimated = target.is_shader || ty == Type::F32;
    match data.generic()? {
        G::FDiv if is_estimated && !allows(InstFlags::ERROR_2_5_ULP | InstFlags::ALLOW_RECIPROCAL) => {
            Some(Expansion::Divide)
        }
        G::FSqrt if is_estimated && !allows(InstFlags::ERROR_2_5_ULP) => Some(Expansion::SquareRoot),
        G::FCanonicalize if !data.flags.contains(InstFlags::NO_NANS) => Some(Expansion::Canonicalize),
        _ if !target.is_shader || data.flags.contains(InstFlags::APPROX_FUNC) => None,
        G::FRem => Some(Expansion::Remainder),
        G::Fma if !allows(InstFlags::REASSOC) => Some(Expansion::FusedMultiplyAdd),
        G::FLdexp => Some(Expansion::Scale),
        G::FFrexp => Some(Expansion::FractionAndExponent),
        // Vulkan has the rest for no double, and selection says so.
        _ if ty == Type::F64 => None,
        opcode @ (G::FLog | G::FLog2 | G::FLog10) => Some(Expansion::Logarithm(opcode)),
        G::FPow => Some(Expansion::Power),
        G::Intrinsic if data.uses().all(|arg| func.ty(arg) == func.ty(data.result())) => library_expansion(data),
        _ => None,
    }
}

fn library_expansion(data: &InstData) -> Option<Expansion> {
    match data.uses().count() {
        1 if is_op(data, Glsl::Asin) => Some(Expansion::InverseSine(Glsl::Asin)),
        1 if is_op(data, Glsl::Acos) => Some(Expansion::InverseSine(Glsl::Acos)),
        1 if is_op(data, Glsl::Tanh) => Some(Expansion::HyperbolicTangent),
        2 if is_op(data, Glsl::Atan2) => Some(Expansion::Angle),
        _ => None,
    }
}

/// Returns whether it expanded anything.
pub(crate) fn expand_inexact_floats(func: &mut Function, cx: &Context) -> bool {
    let work = find_inexact(func, cx.target);
    let has_work = !work.is_empty();
    let modes = Modes::of(&cx.info, &cx.listed_modes, func.symbol);
    // The last comes first, so that splitting a block moves each instruction only once.
    for (inst, expansion) in work.into_iter().rev() {
        expand(func, inst, expansion, &modes);
    }
    if has_work {
        func.recompute_edges();
    }
    if !cx.target.is_shader && modes.flushes_any() {
        flush::flush_operands(func, &modes);
    }
    has_work
}

fn expand(func: &mut Function, inst: Inst, expansion: Expansion, modes: &Modes) {
    let args: SmallVec<[VReg; 3]> = func[inst].uses().collect();
    let results: SmallVec<[VReg; 2]> = func[inst].results().collect();
    let ty = func.ty(results[0]);
    let float = ty.element();
    let format = Format { float, flushes: modes.flushes(float), truncates: modes.truncates(float) };
    let last_type = func.ty(results[results.len() - 1]).element();

    let b = &mut Builder::before(func, inst);
    let mut outputs: [SmallVec<[VReg; 4]>; 2] = Default::default();
    for lane in 0..ty.lanes() {
        let elements: SmallVec<[VReg; 3]> = args.iter().map(|&arg| b.lane(arg, lane)).collect();
        let values = expand_element(b, expansion, format, &elements, last_type);
        for (output, value) in outputs.iter_mut().zip(values) {
            output.push(value);
        }
    }
    for (&result, elements) in results.iter().zip(&outputs) {
        let whole = b.gather(b.ty(result), elements);
        b.define(G::Copy, result, &[whole.into()]);
    }
    func.erase(inst);
}

/// Gives a value for each result, the last of which is a `last_type`.
fn expand_element(
    b: &mut Builder,
    expansion: Expansion,
    format: Format,
    args: &[VReg],
    last_type: Type,
) -> SmallVec<[VReg; 2]> {
    let value = match expansion {
        Expansion::Divide => arithmetic::divide(b, format, args[0], args[1]),
        Expansion::Remainder => arithmetic::remainder(b, format, args[0], args[1]),
        Expansion::SquareRoot => arithmetic::square_root(b, format, args[0]),
        Expansion::FusedMultiplyAdd => arithmetic::fused_multiply_add(b, format, [args[0], args[1], args[2]]),
        Expansion::Scale => arithmetic::scale(b, format, args[0], args[1]),
        Expansion::FractionAndExponent => {
            return arithmetic::fraction_and_exponent(b, format, args[0], last_type).into();
        }
        Expansion::Canonicalize => arithmetic::canonicalize(b, format, args[0]),
        Expansion::Logarithm(opcode) => functions::logarithm(b, format, opcode, args[0]),
        Expansion::Power => power::power(b, format, args[0], args[1]),
        Expansion::InverseSine(op) => functions::inverse_sine(b, op, args[0]),
        Expansion::HyperbolicTangent => functions::hyperbolic_tangent(b, format, args[0]),
        Expansion::Angle => functions::angle(b, format, args[0], args[1]),
    };
    smallvec![value]
}
