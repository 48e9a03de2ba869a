//! From the parts of a MIR file to a module.

use comber_mir::text::{Document, MirFile, Names};
use comber_mir::{Arena, Error, Function, GlobalId, ModuleInfo, Result};
use rustc_hash::FxHashMap;

use crate::gpu::Gpu;
use crate::intrinsics::Amdgcn;
use crate::kernel::Kernel;
use crate::operands::{Problem, check};

type Symbols = FxHashMap<String, GlobalId>;

pub(crate) fn read_declarations(file: &MirFile, source: &str) -> Result<(ModuleInfo, Symbols)> {
    comber_reader::read_mir_declarations(file, source, &Amdgcn)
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
    for (key, flag) in super::mode_flags(&mut kernel.mode) {
        *flag = value(&format!("mode.{key}")).map_or(*flag, |text| text == "true");
    }
}
