//! Applies the options about denormals and contraction to a module that has just been read.

use comber_mir::{Builder, CallingConv, Function, G, GlobalKind, InstFlags, Module, Operand};

use comber_codegen::driver::{Contraction, Options};

const DENORMAL_KEYS: [&str; 2] = ["denormal-fp-math", "denormal-fp-math-f32"];

pub(crate) fn apply_float_options(module: &mut Module, options: &Options) {
    for (key, mode) in DENORMAL_KEYS.into_iter().zip([options.denormals, options.denormals_f32]) {
        let Some(mode) = mode else { continue };
        for global in &mut module.info.globals {
            if let GlobalKind::Function(signature) = &mut global.kind
                && signature.attributes.get(key).is_none()
            {
                signature.attributes.0.push((key.to_owned(), mode.keyword().to_owned()));
            }
        }
    }
    settle_dynamic_modes(module);
    if options.contraction != Contraction::Permitted {
        module.functions.iter_mut().for_each(|func| set_contraction(func, options.contraction));
    }
}

/// A function whose mode is `dynamic`, as a library's are, runs in its kernel's. That is known if all kernels agree.
fn settle_dynamic_modes(Module { info, functions }: &mut Module) {
    let is_entry = |func: &&Function| info.signature(func).conv != CallingConv::C;
    let modes_of = |func: &Function| DENORMAL_KEYS.map(|key| info.signature(func).attributes.get(key));
    let is_dynamic = |func: &&Function| modes_of(func).iter().flatten().any(|mode| mode.contains("dynamic"));
    let dynamic: Vec<_> = functions.iter().filter(|func| !is_entry(func)).filter(is_dynamic).collect();
    let mut entries = functions.iter().filter(is_entry).map(modes_of);
    let Some(first) = entries.next().filter(|first| !dynamic.is_empty() && entries.all(|other| other == *first)) else {
        return;
    };
    let general = first[0].unwrap_or("ieee");
    let modes = [general, first[1].unwrap_or(general)].map(str::to_owned);
    for func in dynamic {
        if let GlobalKind::Function(signature) = &mut info[func.symbol].kind {
            signature.attributes.0.extend(DENORMAL_KEYS.map(str::to_owned).into_iter().zip(modes.clone()));
        }
    }
}

fn set_contraction(func: &mut Function, contraction: Contraction) {
    for inst in func.all_insts().collect::<Vec<_>>() {
        match (func[inst].generic(), contraction) {
            (Some(G::FAdd | G::FSub | G::FMul), Contraction::Always) => func[inst].flags |= InstFlags::CONTRACT,
            (Some(G::FMulAdd), Contraction::Flagged) if !func[inst].flags.contains(InstFlags::CONTRACT) => {
                let (result, [left, right, addend]) = (func[inst].result(), [0, 1, 2].map(|at| func[inst].arg(at)));
                let flags = func[inst].flags;
                let product = Builder { flags, ..Builder::before(func, inst) }.binary(G::FMul, left, right);
                func.rewrite(inst, G::FAdd, &[Operand::def(result), product.into(), addend.into()]);
            }
            _ => {}
        }
    }
}
