//! Reads one function of a MIR file, and checks it.

use comber_mir::text::{Document, Names};
use comber_mir::{Arena, Error, Function, GlobalId, ModuleInfo, Result};
use rustc_hash::FxHashMap;

use super::{Notes, check_own};
use crate::info::gpu::Gpu;
use crate::intrinsics::Amdgcn;
use crate::llvm_mir::check_operand_counts;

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
    let mut names = Names { machine: gpu, dialect: &Amdgcn, globals, types: &mut info.types };
    let notes = document.parse_body(&mut func, &mut names)?;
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
