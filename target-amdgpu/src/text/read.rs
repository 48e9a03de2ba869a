//! From the parts of a MIR file to a module.

use comber_mir::text::{Document, MirFile, Names};
use comber_mir::{Arena, Error, Function, GlobalId, Inst, ModuleInfo, Properties, Result, has_fitting_operands};
use rustc_hash::FxHashMap;

use crate::gpu::Gpu;
use crate::instr::TargetInst;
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
    match notes {
        Some(_) => comber_mir::verify(&func, info, Some(gpu)).and_then(|()| check_unselected(&func))?,
        None => check_operand_counts(&func, gpu)?,
    }
    Ok((func, notes))
}

fn refuse(func: &Function, culprit: Option<Inst>, rule: impl ToString) -> Result<()> {
    culprit.map_or(Ok(()), |inst| Err(Error::new(func[inst].loc, rule.to_string())))
}

/// LLVM's MIR need not pass the verifier, but the passes find operands by their places, so that much must be right.
fn check_operand_counts(func: &Function, gpu: &Gpu) -> Result<()> {
    let is_malformed = |&inst: &Inst| match func[inst].mc() {
        Some(_) => check(gpu, func, &func[inst]) == Err(Problem::Count),
        None => !has_fitting_operands(func, inst),
    };
    refuse(func, func.all_insts().find(is_malformed), Problem::Count)
}

/// Before selection every opcode is generic, and either every result has a class or none has.
fn check_unselected(func: &Function) -> Result<()> {
    if func.properties.contains(Properties::SELECTED) {
        return Ok(());
    }
    refuse(
        func,
        func.all_insts().find(|&inst| func[inst].mc().is_some()),
        "a machine instruction comes before selection",
    )?;
    let has_classes = func.vregs().any(|reg| func.class(reg).is_some());
    let lacks_class = |&inst: &Inst| has_classes && func[inst].results().any(|reg| func.class(reg).is_none());
    refuse(func, func.all_insts().find(lacks_class), "the result has no register class")
}

/// Takes from LLVM's `machineFunctionInfo` what the passes ask about.
pub(crate) fn adopt_shell(document: &Document, kernel: &mut Kernel) {
    let value = |key: &str| document.value(&format!("machineFunctionInfo.{key}"));
    kernel.lds_size = value("ldsSize").and_then(|size| size.parse().ok()).unwrap_or(0);
    for (key, flag) in super::mode_flags(&mut kernel.mode) {
        *flag = value(&format!("mode.{key}")).map_or(*flag, |text| text == "true");
    }
}
