//! Reads and writes a function of LLVM's MIR. Whatever comber does not interpret goes back out as it came.

use std::fmt;

use comber_mir::text::{Document, Printer};
use comber_mir::{Error, Function, Result, has_fitting_operands};

use crate::context::Context;
use crate::info::gpu::Gpu;
use crate::info::instr::TargetInst;
use crate::info::kernel::{FloatMode, Kernel};
use crate::info::operands::{Problem, check};
use crate::intrinsics::Amdgcn;

/// LLVM's MIR need not pass the verifier, but the passes find operands by their places, so that much must be right.
pub(crate) fn check_operand_counts(func: &Function, gpu: &Gpu) -> Result<()> {
    for inst in func.all_insts() {
        let data = &func[inst];
        let fits = match data.mc() {
            Some(_) => check(gpu, func, data) != Err(Problem::Count),
            None => has_fitting_operands(func, inst),
        };
        if !fits {
            return Err(Error::new(data.loc, Problem::Count.to_string()));
        }
    }
    Ok(())
}

/// Takes from the document's `machineFunctionInfo` what the passes ask about.
pub(crate) fn adopt_function_info(document: &Document, kernel: &mut Kernel) {
    let value = |key: &str| document.value(&format!("machineFunctionInfo.{key}"));
    kernel.lds_size = value("ldsSize").and_then(|size| size.parse().ok()).unwrap_or(0);
    for (key, flag) in mode_flags(&mut kernel.mode) {
        if let Some(text) = value(&format!("mode.{key}")) {
            *flag = text == "true";
        }
    }
}

/// Writes the document that `func` was read from, with its new body and occupancy.
pub(crate) fn write_document(func: &Function, cx: &Context, document: &Document, out: &mut String) -> fmt::Result {
    let mut changes = Vec::new();
    if cx.kernel.target_occupancy > 0 {
        changes.push(("occupancy", cx.kernel.target_occupancy.to_string()));
    }
    let printer = Printer::new(func, cx.info, Some(&cx.gpu), Some(&Amdgcn));
    document.write(&printer, &changes, out)
}

/// The parts of a mode, by the keys that LLVM gives them.
pub(crate) fn mode_flags(mode: &mut FloatMode) -> [(&'static str, &mut bool); 6] {
    [
        ("ieee", &mut mode.ieee),
        ("dx10-clamp", &mut mode.dx10_clamp),
        ("fp32-input-denormals", &mut mode.f32.inputs),
        ("fp32-output-denormals", &mut mode.f32.outputs),
        ("fp64-fp16-input-denormals", &mut mode.f16_f64.inputs),
        ("fp64-fp16-output-denormals", &mut mode.f16_f64.outputs),
    ]
}
