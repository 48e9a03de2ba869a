//! Applies the options about denormals and contraction to a module that has just been read.

use comber_codegen::driver::{Contraction, DenormalMode, Options};
use comber_mir::{
    Builder, CallingConv, Function, G, GlobalId, GlobalKind, Inst, InstFlags, Module, ModuleInfo, Operand,
};

const GENERAL_KEY: &str = "denormal-fp-math";
const F32_KEY: &str = "denormal-fp-math-f32";

pub(crate) fn apply_float_options(module: &mut Module, options: &Options) {
    if let Some(mode) = options.denormals {
        set_default_mode(&mut module.info, GENERAL_KEY, mode);
    }
    if let Some(mode) = options.denormals_f32 {
        set_default_mode(&mut module.info, F32_KEY, mode);
    }
    settle_dynamic_modes(module);
    if options.contraction != Contraction::Permitted {
        for func in &mut module.functions {
            set_contraction(func, options.contraction);
        }
    }
}

/// Gives a mode to each function that has no attribute with this key.
fn set_default_mode(info: &mut ModuleInfo, key: &str, mode: DenormalMode) {
    for global in &mut info.globals {
        if let GlobalKind::Function(signature) = &mut global.kind
            && signature.attributes.get(key).is_none()
        {
            signature.attributes.push(key, mode.keyword());
        }
    }
}

/// A function's two attributes about denormals.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Modes<'m> {
    general: Option<&'m str>,
    f32: Option<&'m str>,
}

impl<'m> Modes<'m> {
    fn of(info: &'m ModuleInfo, func: &Function) -> Self {
        let attributes = &info.signature(func).attributes;
        Modes { general: attributes.get(GENERAL_KEY), f32: attributes.get(F32_KEY) }
    }

    fn is_dynamic(self) -> bool {
        [self.general, self.f32].iter().flatten().any(|mode| mode.contains("dynamic"))
    }
}

/// A function whose mode is `dynamic`, as a library's are, runs in its kernel's. That is known if all kernels agree.
fn settle_dynamic_modes(Module { info, functions }: &mut Module) {
    let is_entry = |func: &&Function| info.signature(func).conv != CallingConv::C;
    let callees = functions.iter().filter(|func| !is_entry(func));
    let dynamic: Vec<GlobalId> =
        callees.filter(|func| Modes::of(info, func).is_dynamic()).map(|func| func.symbol).collect();
    let mut entries = functions.iter().filter(is_entry).map(|func| Modes::of(info, func));
    let Some(first) = entries.next() else { return };
    if dynamic.is_empty() || entries.any(|other| other != first) {
        return;
    }
    let general = first.general.unwrap_or("ieee");
    let f32 = first.f32.unwrap_or(general);
    let [general, f32] = [general, f32].map(str::to_owned);
    for id in dynamic {
        if let GlobalKind::Function(signature) = &mut info[id].kind {
            signature.attributes.push_all(&[(GENERAL_KEY, &general), (F32_KEY, &f32)]);
        }
    }
}

fn set_contraction(func: &mut Function, contraction: Contraction) {
    for inst in func.all_insts().collect::<Vec<_>>() {
        let may_contract = func[inst].flags.contains(InstFlags::CONTRACT);
        match (func[inst].generic(), contraction) {
            (Some(G::FAdd | G::FSub | G::FMul), Contraction::Always) => func[inst].flags |= InstFlags::CONTRACT,
            (Some(G::FMulAdd), Contraction::Flagged) if !may_contract => split_multiply_add(func, inst),
            _ => {}
        }
    }
}

fn split_multiply_add(func: &mut Function, inst: Inst) {
    let result = func[inst].result();
    let [left, right, addend] = [0, 1, 2].map(|index| func[inst].arg(index));
    let mut b = Builder::before(func, inst);
    b.flags = b[inst].flags;
    let product = b.binary(G::FMul, left, right);
    func.rewrite(inst, G::FAdd, &[Operand::def(result), product.into(), addend.into()]);
}
