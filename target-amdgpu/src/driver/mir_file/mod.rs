//! MIR files, as `-stop-after` writes them and `-start-after` and `-run-pass` read them.
//!
//! One that comber makes from IR embeds a [`stub`] module, and keeps what the passes have decided about each kernel in
//! [`notes`]. What only one from LLVM needs is in [`llvm_mir`](crate::llvm_mir).

mod check;
mod notes;
mod read;
mod stub;

use std::fmt::{self, Write};

pub(crate) use check::check_own;
use comber_amdgpu_mc::Reg;
use comber_mir::analysis::LiveRegs;
use comber_mir::text::Printer;
use comber_mir::{CallingConv, Function, GlobalId, ModuleInfo, PhysReg, Properties};
pub(crate) use notes::Notes;
pub(crate) use read::read_function;

use crate::context::Context;
use crate::info::gpu::Gpu;
use crate::info::occupancy::ADDRESSABLE_VGPRS;
use crate::info::registers::phys;
use crate::intrinsics::Amdgcn;
use crate::llvm_mir::mode_flags;

/// A function that comber made, after the required pass `done`. An allocated one gets its blocks' live-in lists here.
pub(crate) fn print_document(func: &mut Function, cx: &Context, done: &str) -> String {
    if func.properties.contains(Properties::ALLOCATED) {
        list_live_ins(func, &cx.gpu);
    }
    to_text(|out| write_document(func, cx, done, out))
}

/// The module that declares what these functions name. `info.triple` must be the triple in force.
pub(crate) fn print_stub(functions: &[GlobalId], info: &ModuleInfo, gpu: &Gpu, features: &str) -> String {
    to_text(|out| stub::write(functions, info, gpu, features, out))
}

pub(super) fn to_text(write: impl FnOnce(&mut String) -> fmt::Result) -> String {
    let mut text = String::new();
    write(&mut text).expect("a string takes any text");
    text
}

fn list_live_ins(func: &mut Function, gpu: &Gpu) {
    let live = LiveRegs::new(func, gpu);
    let tracked = tracked_registers(gpu);
    for block in func.layout().to_vec() {
        *func.live_ins_mut(block) = tracked.iter().copied().filter(|&reg| live.live_in(block).overlaps(reg)).collect();
    }
    func.properties |= Properties::TRACKS_LIVENESS;
}

/// The single registers that a live-in list can have.
fn tracked_registers(gpu: &Gpu) -> Vec<PhysReg> {
    let mut tracked = vec![Reg::SCC, Reg::VCC_LO, Reg::VCC_HI];
    tracked.extend((0..gpu.limits().addressable_sgprs).map(|index| Reg::sgpr(index, 1)));
    tracked.extend((0..ADDRESSABLE_VGPRS).map(|index| Reg::vgpr(index, 1)));
    tracked.extend((0..ADDRESSABLE_VGPRS).map(|index| Reg::agpr(index, 1)));
    tracked.into_iter().map(phys).collect()
}

fn write_document(func: &Function, cx: &Context, done: &str, out: &mut String) -> fmt::Result {
    let kernel = &cx.kernel;
    writeln!(out, "---\nname: '{}'", cx.info.symbol_name(func.symbol).replace('\'', "''"))?;
    writeln!(out, "tracksRegLiveness: {}", func.properties.contains(Properties::TRACKS_LIVENESS))?;
    if func.properties.contains(Properties::ALLOCATED) {
        writeln!(out, "frameInfo:\n  stackSize: {}", kernel.scratch_size)?;
    } else if !func.frame.is_empty() {
        writeln!(out, "stack:")?;
        for (id, object) in func.frame.iter().enumerate() {
            writeln!(out, "  - {{ id: {id}, size: {}, alignment: {} }}", object.size, object.align)?;
        }
    }
    writeln!(out, "machineFunctionInfo:\n  ldsSize: {}", kernel.lds_size)?;
    writeln!(out, "  isEntryFunction: {}\n  mode:", cx.info.signature(func).conv != CallingConv::C)?;
    let mut mode = kernel.mode;
    for (key, value) in mode_flags(&mut mode) {
        writeln!(out, "    {key}: {value}")?;
    }
    out.push_str("body: |\n");
    let printer = Printer::new(func, cx.info, Some(&cx.gpu), Some(&Amdgcn));
    printer.notes(out)?;
    notes::write_notes(kernel, done, out)?;
    printer.body(out)?;
    out.write_str("...\n")
}
