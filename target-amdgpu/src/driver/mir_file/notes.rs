//! What the passes have decided about a kernel, as comments in its body.

use std::fmt::{self, Write};

use comber_codegen::pipeline::Pass;
use comber_mir::text::NOTE;

use crate::driver::form::Form;
use crate::driver::passes::passes;
use crate::info::gpu::Gpu;
use crate::info::kernel::{Argument, Kernel};

/// A field of a kernel that reads and writes as one number.
trait Field {
    /// The number to write, unless the field needs no note.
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
        if *self { Some(1) } else { None }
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

/// The fields that have a note, each with its key.
fn fields(kernel: &mut Kernel) -> Vec<(&'static str, &mut dyn Field)> {
    let Kernel { inputs, usage, stack, .. } = kernel;
    let [workgroup_x, workgroup_y, workgroup_z] = &mut inputs.workgroup_id;
    vec![
        ("kernarg-size", &mut kernel.kernarg_size),
        ("kernarg-align", &mut kernel.kernarg_align),
        ("hidden-arguments", &mut kernel.hidden_arguments),
        ("unread-hidden-arguments", &mut kernel.unread_hidden_arguments),
        ("lds-size", &mut kernel.lds_size),
        ("scratch-size", &mut kernel.scratch_size),
        ("target-occupancy", &mut kernel.target_occupancy),
        ("scratch-resource", &mut inputs.scratch_resource),
        ("flat-scratch-init", &mut inputs.flat_scratch_init),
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
        if let Some(value) = field.get() {
            writeln!(out, "  {NOTE} {key} {value}")?;
        }
    }
    for Argument { offset, size } in &kernel.arguments {
        writeln!(out, "  {NOTE} argument {offset} {size}")?;
    }
    Ok(())
}

/// The notes on a function that comber wrote.
pub(crate) struct Notes<'s> {
    /// The last required pass that has run.
    pub done: &'s str,
    pub form: Form,
    others: Vec<&'s str>,
}

impl<'s> Notes<'s> {
    /// Finds the function's form among its notes, or fails with the note that makes no sense.
    pub fn new(all: Vec<&'s str>) -> Result<Self, &'s str> {
        let mut notes = Notes { done: "", form: Form::Read, others: Vec::new() };
        for note in all {
            let mut words = note.split_whitespace();
            if words.next() == Some("done") {
                notes.done = words.next().unwrap_or("");
                notes.form = Pass::form_after(&passes(), notes.done).ok_or(note)?;
            } else {
                notes.others.push(note);
            }
        }
        Ok(notes)
    }

    /// Gives the kernel what the notes say of it, or fails with the note that makes no sense.
    pub fn restore(&self, gpu: &Gpu, parameters: usize, kernel: &mut Kernel) -> Result<(), &'s str> {
        for &note in &self.others {
            restore_one(note, gpu, parameters, kernel).ok_or(note)?;
        }
        Ok(())
    }
}

fn restore_one(note: &str, gpu: &Gpu, parameters: usize, kernel: &mut Kernel) -> Option<()> {
    let words: Vec<&str> = note.split_whitespace().collect();
    match words[..] {
        // Nothing needs these, but files of format 1 may have them.
        ["sgprs" | "agprs", _] => {}
        ["argument", offset, size] if kernel.arguments.len() < parameters => {
            let offset = number(offset, LARGEST)?;
            let size = number(size, LARGEST)?;
            kernel.arguments.push(Argument { offset, size });
        }
        [key, value] => {
            let value = number(value, limit(key, gpu))?;
            let (_, field) = fields(kernel).into_iter().find(|(name, _)| *name == key)?;
            field.set(value);
        }
        _ => return None,
    }
    Some(())
}

fn number(word: &str, limit: u32) -> Option<u32> {
    word.parse().ok().filter(|&value| value <= limit)
}

/// More than any size or count, and little enough that sums of them do not overflow.
const LARGEST: u32 = 1 << 24;

/// The largest value of the note with this key.
fn limit(key: &str, gpu: &Gpu) -> u32 {
    const LAST_DIMENSION: u32 = 2;
    match key {
        "target-occupancy" => gpu.max_waves(),
        "last-workitem-dim" => LAST_DIMENSION,
        _ => LARGEST,
    }
}
