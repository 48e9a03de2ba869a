//! From the parts of a MIR file to a module.

use comber_mir::text::{Document, MirFile, Names};
use comber_mir::{
    Arena, Attributes, CallingConv, Error, Function, Global, GlobalId, GlobalKind, Loc, ModuleInfo, ParamFlags, Result,
    Signature, Type,
};
use rustc_hash::FxHashMap;

use crate::gpu::Gpu;
use crate::intrinsics::Amdgcn;
use crate::kernel::Kernel;
use crate::operands::{Problem, check};

type Symbols = FxHashMap<String, GlobalId>;

/// What the embedded IR declares, and a plain function for each document that it does not mention.
pub(crate) fn read_declarations(file: &MirFile, source: &str) -> Result<(ModuleInfo, Symbols)> {
    let shift = |loc: Loc| Loc(loc.0.saturating_add(file.ir_loc(source).0));
    let read = comber_reader::read_declarations(file.ir.unwrap_or(""), &Amdgcn);
    let mut info = read.map_err(|error| Error { loc: shift(error.loc), ..error })?;
    info.globals.iter_mut().for_each(|global| global.loc = shift(global.loc));
    let mut symbols: Symbols =
        (0..).zip(&info.globals).map(|(id, global)| (global.name.clone(), GlobalId(id))).collect();
    for Document { name, loc, .. } in &file.documents {
        let id = *symbols.entry(name.clone()).or_insert_with(|| {
            let (linkage, visibility, params, metadata) = Default::default();
            let (result, result_flags, attributes) = (Type::VOID, ParamFlags::empty(), Attributes::default());
            let kind = GlobalKind::Function(Signature {
                conv: CallingConv::C,
                params,
                result,
                result_flags,
                attributes,
                metadata,
            });
            info.add_global(Global { name: name.clone(), loc: *loc, linkage, visibility, kind })
        });
        if info[id].signature().is_none() {
            return Err(Error::new(*loc, format!("`{name}` is a variable, not a function")));
        }
    }
    Ok((info, symbols))
}

/// A function, and the notes on it if comber wrote it.
pub(crate) fn read_function<'a, 's>(
    document: &'s Document,
    arena: &'a Arena,
    (info, globals): &mut (ModuleInfo, Symbols),
    gpu: &Gpu,
) -> Result<(Function<'a>, Option<Vec<&'s str>>)> {
    let mut func = Function::new(arena, globals[&document.name]);
    let notes = document
        .parse_body(&mut func, &mut Names { machine: gpu, dialect: &Amdgcn, globals, types: &mut info.types })?;
    // The passes find operands by their place in the table, so that much must be right before any runs.
    let malformed = func.all_insts().find(|&inst| check(gpu, &func, &func[inst]) == Err(Problem::Count));
    match malformed {
        Some(inst) => Err(Error::new(func[inst].loc, Problem::Count.to_string())),
        None if notes.is_some() => comber_mir::verify(&func, info, Some(gpu)).map(|()| (func, notes)),
        None => Ok((func, None)),
    }
}

/// Takes from LLVM's `machineFunctionInfo` what the passes ask about.
pub(crate) fn adopt_shell(document: &Document, kernel: &mut Kernel) {
    let value = |key: &str| document.value(&format!("machineFunctionInfo.{key}"));
    kernel.lds_size = value("ldsSize").and_then(|size| size.parse().ok()).unwrap_or(0);
    let mode = &mut kernel.mode;
    for (key, flag) in [
        ("mode.ieee", &mut mode.ieee),
        ("mode.dx10-clamp", &mut mode.dx10_clamp),
        ("mode.fp32-input-denormals", &mut mode.f32.inputs),
        ("mode.fp32-output-denormals", &mut mode.f32.outputs),
        ("mode.fp64-fp16-input-denormals", &mut mode.f16_f64.inputs),
        ("mode.fp64-fp16-output-denormals", &mut mode.f16_f64.outputs),
    ] {
        *flag = value(key).map_or(*flag, |text| text == "true");
    }
}
