//! From the parts of a MIR file to a module.

use comber_mir::text::{Document, Names};
use comber_mir::{Arena, Error, Function, GlobalId, Inst, ModuleInfo, Result, has_fitting_operands};
use rustc_hash::FxHashMap;

use super::{Notes, check_own};
use crate::info::gpu::Gpu;
use crate::info::instr::TargetInst;
use crate::info::kernel::Kernel;
use crate::info::operands::{Problem, check};
use crate::intrinsics::Amdgcn;

type Symbols = FxHashMap<String, GlobalId>;

/// A function, and the notes on it if comber wrote it.
pub(crate) fn read_function<'a, 's>(
    document: &'s Document,
    arena: &'a Arena,
    info: &mut ModuleInfo,
    globals: &Symbols,
    gpu: &Gpu,
) -> Result<(Function<'a>, Option<Notes<'s>>)> {
    let mut func = Function::new(arena, globals[&document.name]);
    let notes = document
        .parse_body(&mut func, &mut Names { machine: gpu, dialect: &Amdgcn, globals, types: &mut info.types })?;
    let Some(notes) = notes else {
        check_operand_counts(&func, gpu)?;
        return Ok((func, None));
    };
    // A function that the module does not declare is placed at its document.
    if info[func.symbol].loc == document.loc {
        return Err(Error::new(document.loc, format!("the embedded module has no function `{}`", document.name)));
    }
    let notes = Notes::new(notes).map_err(|note| Error::new(document.loc, format!("bad note `{note}`")))?;
    check_own(&func, info, gpu, notes.form)?;
    Ok((func, Some(notes)))
}

/// LLVM's MIR need not pass the verifier, but the passes find operands by their places, so that much must be right.
fn check_operand_counts(func: &Function, gpu: &Gpu) -> Result<()> {
    let is_malformed = |&inst: &Inst| match func[inst].mc() {
        Some(_) => check(gpu, func, &func[inst]) == Err(Problem::Count),
        None => !has_fitting_operands(func, inst),
    };
    match func.all_insts().find(is_malformed) {
        Some(inst) => Err(Error::new(func[inst].loc, Problem::Count.to_string())),
        None => Ok(()),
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
