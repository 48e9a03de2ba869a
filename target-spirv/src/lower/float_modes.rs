//! Decides how each entry point rounds, contracts and treats denormals, infinities, NaNs and signed zeros.
//!
//! Runs once on the module, after inlining. It leaves its decisions in flags and in the module's metadata, so that MIR
//! files carry them.

use comber_codegen::driver::{Contraction, DenormalMode, Options};
use comber_mir::{
    Builder, Error, Function, G, GlobalId, GlobalKind, InstData, InstFlags, Metadata, Module, ModuleInfo, Result,
    Table, TypeKind,
};
use spirv::ExecutionMode::{self, DenormFlushToZero, DenormPreserve, RoundingModeRTE, SignedZeroInfNanPreserve};

use super::call_graph::callees_first;
use crate::info::code::{callees, find_insts};
use crate::info::float_modes::{
    DENORMALS, Denormals, EXECUTION_MODES, FLOATS, ListedModes, MAY_CONTRACT, Modes, SINGLE_DENORMALS,
    denormal_attribute,
};
use crate::info::globals::is_entry_point;
use crate::info::instructions::{Form, form_of};
use crate::info::operations::computes_with_floats;
use crate::info::triple::Target;

/// With all of these, an operation needs nothing that Vulkan does not give unasked.
const FINITE_MATH: InstFlags = InstFlags::NO_NANS.union(InstFlags::NO_INFS).union(InstFlags::NO_SIGNED_ZEROS);

/// A value for each of [`FLOATS`].
type PerFloat<T> = [T; FLOATS.len()];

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
    let usages = if target.is_shader { usages_with_callees(functions) } else { Table::default() };
    let mut added = Vec::new();
    for func in functions.iter() {
        let denormals = denormal_modes(info, func)?;
        if target.is_shader && is_entry_point(target, info.signature(func)) {
            let stated = Modes::of(info, &listed, func.symbol);
            added.extend(shader_modes(func.symbol, &usages[func.symbol], denormals, &stated));
        }
    }
    match info.metadata.iter_mut().find(|(name, _)| name == EXECUTION_MODES) {
        Some((_, items)) => items.extend(added),
        None if added.is_empty() => {}
        None => info.metadata.push((EXECUTION_MODES.into(), added)),
    }
    Ok(())
}

/// The items of [`EXECUTION_MODES`] that an entry point needs beside those that are `stated`.
fn shader_modes(entry: GlobalId, usage: &Usage, denormals: PerFloat<Denormals>, stated: &Modes) -> Vec<Metadata> {
    let mut items = Vec::new();
    for (index, float) in FLOATS.into_iter().enumerate() {
        let mut add = |mode: ExecutionMode| {
            let width = Metadata::Int(float.bits().into());
            items.push(Metadata::List(vec![Metadata::Global(entry), Metadata::Int(mode as i64), width]));
        };
        if usage.is_used[index] {
            match denormals[index] {
                Denormals::Fixed(DenormalMode::Flush) => add(DenormFlushToZero),
                Denormals::Fixed(DenormalMode::Keep) => add(DenormPreserve),
                Denormals::Dynamic => {}
            }
        }
        if usage.is_strict[index] {
            add(SignedZeroInfNanPreserve);
            if !stated.truncates(float) {
                add(RoundingModeRTE);
            }
        }
    }
    items
}

fn override_denormals(info: &mut ModuleInfo, symbol: GlobalId, options: &Options) {
    let GlobalKind::Function(signature) = &mut info[symbol].kind else { return };
    let overrides = [(DENORMALS, options.denormals), (SINGLE_DENORMALS, options.denormals_f32.or(options.denormals))];
    for (key, mode) in overrides {
        let value = match mode {
            Some(DenormalMode::Keep) => "ieee",
            Some(DenormalMode::Flush) => "preserve-sign",
            None => continue,
        };
        signature.attributes.push(key, value);
    }
}

/// What a function asks for, for each of [`FLOATS`].
fn denormal_modes(info: &ModuleInfo, func: &Function) -> Result<PerFloat<Denormals>> {
    let mut modes = [Denormals::Dynamic; FLOATS.len()];
    for (mode, float) in modes.iter_mut().zip(FLOATS) {
        if let Some(value) = denormal_attribute(info.signature(func), float) {
            let refusal = || Error::unsupported(info[func.symbol].loc, format_args!("the denormal mode `{value}`"));
            *mode = Denormals::parse(value).ok_or_else(refusal)?;
        }
    }
    Ok(modes)
}

/// How a shader computes with each of [`FLOATS`].
#[derive(Clone, Copy, Default)]
struct Usage {
    is_used: PerFloat<bool>,
    /// Whether some operation may meet an infinity, a NaN or a zero whose sign matters.
    is_strict: PerFloat<bool>,
}

/// The usage of each function together with all that it calls, since only an entry point has modes.
fn usages_with_callees(functions: &[Function]) -> Table<GlobalId, Usage> {
    let mut usages: Table<GlobalId, Usage> = Table::default();
    for index in callees_first(functions) {
        let func = &functions[index];
        let mut usage = Usage::of(func);
        for callee in callees(func) {
            usage.include(usages[callee]);
        }
        usages[func.symbol] = usage;
    }
    usages
}

impl Usage {
    fn include(&mut self, other: Usage) {
        for index in 0..FLOATS.len() {
            self.is_used[index] |= other.is_used[index];
            self.is_strict[index] |= other.is_strict[index];
        }
    }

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

/// Makes a product and a sum of each `llvm.fmuladd` that lacks the flag `contract`.
fn split_multiply_adds(func: &mut Function) {
    let must_split = |data: &InstData| data.opcode == G::FMulAdd && !data.flags.contains(InstFlags::CONTRACT);
    for inst in find_insts(func, must_split) {
        let result = func[inst].defs()[0];
        let [left, right, addend] = [0, 1, 2].map(|index| func[inst].arg(index));
        let flags = func[inst].flags;
        let product = Builder { flags, ..Builder::before(func, inst) }.binary(G::FMul, left, right);
        func.rewrite(inst, G::FAdd, &[result, product.into(), addend.into()]);
    }
}

fn allow_contraction(func: &mut Function) {
    for inst in find_insts(func, |data| matches!(data.generic(), Some(G::FAdd | G::FSub | G::FMul))) {
        func[inst].flags |= InstFlags::CONTRACT;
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
    let forbids = |data: &InstData| form_of(data) == Some(Form::Arithmetic);
    if !is_wanted || functions.iter().any(|func| func.unordered_insts().any(forbids)) {
        info.metadata.retain(|(name, _)| name != MAY_CONTRACT);
    } else if !is_stated {
        info.metadata.push((MAY_CONTRACT.into(), Vec::new()));
    }
}
