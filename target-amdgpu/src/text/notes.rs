//! What the passes have decided about a kernel, as comments in its body.

use std::fmt::{self, Write};

use comber_mir::text::NOTE;

use crate::gpu::Gpu;
use crate::kernel::{Argument, Kernel};

/// A field of a kernel that reads and writes as one number.
trait Field {
    fn get(&self) -> Option<u32>;
    fn set(&mut self, value: u32);
}

impl Field for u32 {
    fn get(&self) -> Option<u32> {
        Some(*self)
    }

    fn set(&mut self, value: u32) {
        *self = value;
    }
}

impl Field for bool {
    fn get(&self) -> Option<u32> {
        self.then_some(1)
    }

    fn set(&mut self, value: u32) {
        *self = value != 0;
    }
}

impl Field for Option<u32> {
    fn get(&self) -> Option<u32> {
        *self
    }

    fn set(&mut self, value: u32) {
        *self = Some(value);
    }
}

fn fields(kernel: &mut Kernel) -> Vec<(&'static str, &mut dyn Field)> {
    let Kernel { inputs, usage, stack, .. } = kernel;
    let [workgroup_x, workgroup_y, workgroup_z] = &mut inputs.workgroup_id;
    vec![
        ("kernarg-size", &mut kernel.kernarg_size),
        ("kernarg-align", &mut kernel.kernarg_align),
        ("hidden-arguments", &mut kernel.hidden_arguments),
        ("lds-size", &mut kernel.lds_size),
        ("scratch-size", &mut kernel.scratch_size),
        ("target-occupancy", &mut kernel.target_occupancy),
        ("dispatch-ptr", &mut inputs.dispatch_ptr),
        ("queue-ptr", &mut inputs.queue_ptr),
        ("kernarg-ptr", &mut inputs.kernarg_ptr),
        ("dispatch-id", &mut inputs.dispatch_id),
        ("user-sgprs", &mut inputs.user_sgprs),
        ("workgroup-id-x", workgroup_x),
        ("workgroup-id-y", workgroup_y),
        ("workgroup-id-z", workgroup_z),
        ("last-workitem-dim", &mut inputs.last_workitem_dim),
        ("makes-calls", &mut stack.makes_calls),
        ("dynamic-stack", &mut stack.is_dynamic),
        ("outgoing-bytes", &mut stack.outgoing_bytes),
        ("vgprs", &mut usage.vgprs),
        ("spilled-sgprs", &mut usage.spilled_sgprs),
        ("spilled-vgprs", &mut usage.spilled_vgprs),
    ]
}

pub(super) fn write_notes(kernel: &Kernel, done: &str, out: &mut String) -> fmt::Result {
    writeln!(out, "  {NOTE} done {done}")?;
    for (key, field) in fields(&mut kernel.clone()) {
        field.get().map_or(Ok(()), |value| writeln!(out, "  {NOTE} {key} {value}"))?;
    }
    kernel.arguments.iter().try_for_each(|Argument { offset, size }| writeln!(out, "  {NOTE} argument {offset} {size}"))
}

/// Returns the last required pass that has run; or the note that makes no sense.
pub(crate) fn read_notes<'s>(
    notes: &[&'s str],
    gpu: &Gpu,
    parameters: usize,
    kernel: &mut Kernel,
) -> Result<&'s str, &'s str> {
    let mut done = "";
    for &note in notes {
        let number = |word: &str| word.parse::<u32>().ok().filter(|&value| value <= 1 << 24).ok_or(note);
        match note.split_whitespace().collect::<Vec<_>>()[..] {
            ["done", ref pass @ ..] => done = pass.first().copied().unwrap_or(""),
            // Nothing needs these, but files may have them.
            ["sgprs" | "agprs", _] => {}
            ["target-occupancy", waves] if number(waves)? > gpu.max_waves() => return Err(note),
            ["argument", offset, size] if kernel.arguments.len() < parameters => {
                kernel.arguments.push(Argument { offset: number(offset)?, size: number(size)? })
            }
            [key, value] => fields(kernel).iter_mut().find(|(name, _)| *name == key).ok_or(note)?.1.set(number(value)?),
            _ => return Err(note),
        }
    }
    Ok(done)
}
