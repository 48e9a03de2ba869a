//! Decides how each entry point rounds, contracts and treats denormals, infinities, NaNs and signed zeros.
//!
//! Runs once on the module, after inlining. It leaves its decisions in flags and in the module's metadata, so that MIR
//! files carry them.

use comber_codegen::driver::{Contraction, DenormalMode, Options};
use comber_mir::{
    Builder, Error, Function, G, GlobalId, Inst, InstData, InstFlags, Metadata, Module, ModuleInfo, Operand, Result,
    Signature, Type, TypeKind,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::ExecutionMode::{self, DenormFlushToZero, DenormPreserve, RoundingModeRTE, RoundingModeRTZ};

use crate::functions::is_entry_point;
use crate::instructions::{Form, Spv};
use crate::triple::Target;

/// The named metadata that lists execution modes: an entry point, a mode, and its literals.
pub(crate) const EXECUTION_MODES: &str = "spirv.ExecutionMode";
/// The named metadata whose presence lets a kernel module's floats be contracted.
pub(crate) const MAY_CONTRACT: &str = "opencl.enable.FP_CONTRACT";

const FLOATS: [Type; 3] = [Type::F16, Type::F32, Type::F64];

/// With all of these, an operation needs nothing that Vulkan does not give unasked.
const FINITE_MATH: InstFlags = InstFlags::NO_NANS.union(InstFlags::NO_INFS).union(InstFlags::NO_SIGNED_ZEROS);

/// The items of [`EXECUTION_MODES`] by the function that each names: a mode, and then its literals.
pub(crate) struct ListedModes(FxHashMap<GlobalId, Vec<Vec<Metadata>>>);

impl ListedModes {
    pub fn new(info: &ModuleInfo) -> Self {
        let mut by_owner = FxHashMap::<GlobalId, Vec<_>>::default();
        for list in info.named_metadata(EXECUTION_MODES).unwrap_or(&[]) {
            if let [Metadata::Global(owner), rest @ ..] = list.items() {
                by_owner.entry(*owner).or_default().push(rest.to_vec());
            }
        }
        ListedModes(by_owner)
    }

    /// Those of one function.
    pub fn of(&self, symbol: GlobalId) -> &[Vec<Metadata>] {
        self.0.get(&symbol).map_or(&[], Vec::as_slice)
    }
}

/// The execution modes of a function that have a width for their one literal.
pub(crate) struct Modes(SmallVec<[(ExecutionMode, i64); 8]>);

impl Modes {
    /// Those that the metadata lists for an entry point. A function also flushes if its attributes say so.
    pub fn of(info: &ModuleInfo, listed: &ListedModes, symbol: GlobalId) -> Modes {
        let mut modes = SmallVec::new();
        for items in listed.of(symbol) {
            if let &[Metadata::Int(mode), Metadata::Int(bits)] = &items[..]
                && let Some(mode) = ExecutionMode::from_u32(mode as u32)
            {
                modes.push((mode, bits));
            }
        }
        for float in FLOATS {
            let stated = info[symbol].signature().and_then(|signature| denormal_attribute(signature, float));
            if stated.is_some_and(|value| parse_denormals(value) == Some(Some(DenormalMode::Flush))) {
                modes.push((DenormFlushToZero, float.bits().into()));
            }
        }
        Modes(modes)
    }

    fn has(&self, mode: ExecutionMode, float: Type) -> bool {
        self.0.contains(&(mode, float.bits().into()))
    }

    /// Whether denormals of this type count as zeros.
    pub fn flushes(&self, float: Type) -> bool {
        self.has(DenormFlushToZero, float)
    }

    /// Whether those of any type do.
    pub fn flushes_any(&self) -> bool {
        FLOATS.into_iter().any(|float| self.flushes(float))
    }

    /// Whether results of this type are rounded toward zero.
    pub fn truncates(&self, float: Type) -> bool {
        self.has(RoundingModeRTZ, float)
    }
}

const DENORMALS: &str = "denormal-fp-math";
const SINGLE_DENORMALS: &str = "denormal-fp-math-f32";

/// Whether an attribute is one of those that state a denormal mode.
pub(crate) fn is_denormal_attribute(key: &str) -> bool {
    key == DENORMALS || key == SINGLE_DENORMALS
}

fn denormal_attribute(signature: &Signature, float: Type) -> Option<&str> {
    let own = if float == Type::F32 { signature.attributes.get(SINGLE_DENORMALS) } else { None };
    own.or(signature.attributes.get(DENORMALS))
}

/// The mode that an attribute asks for, which is none if it is `dynamic`. `None` if SPIR-V has no such mode.
///
/// LLVM never demands that a result is flushed, so a mode that keeps operands is met by keeping everything.
fn parse_denormals(value: &str) -> Option<Option<DenormalMode>> {
    match value.split_once(',').unwrap_or((value, value)) {
        ("ieee" | "preserve-sign" | "positive-zero" | "dynamic", "ieee") | ("ieee", "dynamic") => {
            Some(Some(DenormalMode::Keep))
        }
        ("preserve-sign" | "dynamic", "preserve-sign") => Some(Some(DenormalMode::Flush)),
        ("preserve-sign" | "dynamic", "dynamic") => Some(None),
        _ => None,
    }
}

/// Applies the options and the attributes that concern floats.
pub(crate) fn choose_float_modes(module: &mut Module, target: Target, options: &Options) -> Result<()> {
    let Module { info, functions } = module;
    for func in functions.iter_mut() {
        override_denormals(info, func.symbol, options);
        match options.contraction {
            Contraction::Flagged => split_multiply_adds(func),
            Contraction::Permitted => {}
            Contraction::Always => allow_contraction(func),
        }
    }
    if !target.is_shader {
        choose_kernel_contraction(info, functions, options.contraction);
    }

    let listed = ListedModes::new(info);
    let mut added = Vec::new();
    for func in functions.iter() {
        let denormals = denormal_modes(info, func)?;
        if !target.is_shader || !is_entry_point(target, info.signature(func)) {
            continue;
        }
        let usage = Usage::of(func);
        let mut add = |mode: ExecutionMode, float: Type| {
            let literals = [mode as i64, float.bits().into()].map(Metadata::Int);
            added.push(Metadata::List([&[Metadata::Global(func.symbol)], &literals[..]].concat()));
        };
        for (index, float) in FLOATS.into_iter().enumerate() {
            match denormals[index] {
                Some(DenormalMode::Flush) if usage.is_used[index] => add(DenormFlushToZero, float),
                Some(DenormalMode::Keep) if usage.is_used[index] => add(DenormPreserve, float),
                _ => {}
            }
            if usage.is_strict[index] {
                add(ExecutionMode::SignedZeroInfNanPreserve, float);
                if !Modes::of(info, &listed, func.symbol).truncates(float) {
                    add(RoundingModeRTE, float);
                }
            }
        }
    }
    match info.metadata.iter_mut().find(|(name, _)| name == EXECUTION_MODES) {
        Some((_, items)) => items.extend(added),
        None if added.is_empty() => {}
        None => info.metadata.push((EXECUTION_MODES.to_owned(), added)),
    }
    Ok(())
}

fn override_denormals(info: &mut ModuleInfo, symbol: GlobalId, options: &Options) {
    let comber_mir::GlobalKind::Function(signature) = &mut info[symbol].kind else { return };
    let overrides = [(DENORMALS, options.denormals), (SINGLE_DENORMALS, options.denormals_f32.or(options.denormals))];
    for (key, mode) in overrides {
        let value = match mode {
            Some(DenormalMode::Keep) => "ieee",
            Some(DenormalMode::Flush) => "preserve-sign",
            None => continue,
        };
        signature.attributes.0.push((key.to_owned(), value.to_owned()));
    }
}

/// What a function asks for, for each of [`FLOATS`].
fn denormal_modes(info: &ModuleInfo, func: &Function) -> Result<[Option<DenormalMode>; 3]> {
    let mut modes = [None; 3];
    for (mode, float) in modes.iter_mut().zip(FLOATS) {
        if let Some(value) = denormal_attribute(info.signature(func), float) {
            let refusal = || Error::unsupported(info[func.symbol].loc, format_args!("the denormal mode `{value}`"));
            *mode = parse_denormals(value).ok_or_else(refusal)?;
        }
    }
    Ok(modes)
}

/// How a shader computes with each of [`FLOATS`].
#[derive(Default)]
struct Usage {
    is_used: [bool; 3],
    /// Some operation may meet an infinity, a NaN or a zero whose sign matters.
    is_strict: [bool; 3],
}

impl Usage {
    fn of(func: &Function) -> Usage {
        let mut usage = Usage::default();
        for data in func.unordered_insts() {
            for reg in data.results().chain(data.uses()) {
                let element = func.ty(reg).element();
                let Some(index) = FLOATS.iter().position(|&float| float == element) else { continue };
                usage.is_used[index] = true;
                usage.is_strict[index] |= takes_fast_math_flags(func, data) && !data.flags.contains(FINITE_MATH);
            }
        }
        usage
    }
}

/// Whether an instruction computes with floats, and would have flags if it came from a front end with fast math.
fn takes_fast_math_flags(func: &Function, data: &InstData) -> bool {
    match data.generic() {
        Some(G::Intrinsic) => data.results().any(|result| func.ty(result).kind() == TypeKind::Float),
        Some(G::AtomicRmw) => true,
        Some(opcode) => computes_with_floats(opcode),
        None => false,
    }
}

/// Whether an operation has float operands whose special values matter to its result.
pub(crate) fn computes_with_floats(opcode: G) -> bool {
    use G::*;
    matches!(opcode, FAdd | FSub | FMul | FDiv | FRem | Fma | FMulAdd | FNeg | FAbs | FCopySign | FCanonicalize)
        || matches!(opcode, FMinNum | FMaxNum | FMinimum | FMaximum | FFloor | FCeil | FTrunc | FRint | FRound)
        || matches!(opcode, FSqrt | FExp | FExp2 | FExp10 | FLog | FLog2 | FLog10 | FSin | FCos | FPow | FPowI)
        || matches!(opcode, FLdexp | FFrexp | FCmp | FpTrunc | FpExt | FpToUiSat | FpToSiSat)
}

/// Makes a product and a sum of each `llvm.fmuladd` that lacks the flag `contract`.
fn split_multiply_adds(func: &mut Function) {
    let must_split = |&inst: &Inst| func[inst].opcode == G::FMulAdd && !func[inst].flags.contains(InstFlags::CONTRACT);
    let work: Vec<Inst> = func.all_insts().filter(must_split).collect();
    for inst in work {
        let product = emit_product(func, inst);
        let operands = [func[inst].defs()[0], product, func[inst].args()[2]];
        func.rewrite(inst, G::FAdd, &operands);
    }
}

/// Multiplies the first two operands of an instruction before it, with its flags.
fn emit_product(func: &mut Function, inst: Inst) -> Operand {
    let factors = [0, 1].map(|index| func[inst].arg(index));
    let flags = func[inst].flags;
    Builder { flags, ..Builder::before(func, inst) }.binary(G::FMul, factors[0], factors[1]).into()
}

fn allow_contraction(func: &mut Function) {
    for inst in func.all_insts().collect::<Vec<_>>() {
        if matches!(func[inst].generic(), Some(G::FAdd | G::FSub | G::FMul)) {
            func[inst].flags |= InstFlags::CONTRACT;
        }
    }
}

/// A kernel can only forbid contraction as a whole, so one instruction with `NoContraction` settles it for all.
fn choose_kernel_contraction(info: &mut ModuleInfo, functions: &[Function], contraction: Contraction) {
    let is_stated = info.named_metadata(MAY_CONTRACT).is_some();
    let is_wanted = match contraction {
        Contraction::Flagged => false,
        Contraction::Permitted => is_stated,
        Contraction::Always => true,
    };
    let forbids = |data: &InstData| Spv::of(data).is_some_and(|op| op.group().form == Form::Arithmetic);
    if !is_wanted || functions.iter().any(|func| func.unordered_insts().any(forbids)) {
        info.metadata.retain(|(name, _)| name != MAY_CONTRACT);
    } else if !is_stated {
        info.metadata.push((MAY_CONTRACT.to_owned(), Vec::new()));
    }
}
