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
        ("unread-hidden-arguments", &mut kernel.unread_hidden_arguments),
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

/// The notes on a function that comber wrote.
pub(crate) struct Notes<'s> {
    /// The last required pass that has run.
    pub done: &'s str,
    pub form: Form,
    others: Vec<&'s str>,
}

impl<'s> Notes<'s> {
    /// Fails with the note that makes no sense.
    pub fn new(mut notes: Vec<&'s str>) -> Result<Self, &'s str> {
        let mut done = "";
        let mut form = Form::Read;
        for note in notes.extract_if(.., |note| note.split_whitespace().next() == Some("done")) {
            done = note.split_whitespace().nth(1).unwrap_or("");
            form = Pass::form_after(&passes(), done).ok_or(note)?;
        }
        Ok(Notes { done, form, others: notes })
    }

    /// Gives the kernel what they say of it, or fails with the note that makes no sense.
    pub fn restore(&self, gpu: &Gpu, parameters: usize, kernel: &mut Kernel) -> Result<(), &'s str> {
        for &note in &self.others {
            let at_most = |limit: u32, word: &str| word.parse::<u32>().ok().filter(|&value| value <= limit).ok_or(note);
            match note.split_whitespace().collect::<Vec<_>>()[..] {
                // Nothing needs these, but files may have them.
                ["sgprs" | "agprs", _] => {}
                ["argument", offset, size] if kernel.arguments.len() < parameters => {
                    kernel.arguments.push(Argument { offset: at_most(LARGEST, offset)?, size: at_most(LARGEST, size)? })
                }
                [key, value] => {
                    let value = at_most(limit(key, gpu), value)?;
                    fields(kernel).iter_mut().find(|(name, _)| *name == key).ok_or(note)?.1.set(value);
                }
                _ => return Err(note),
            }
        }
        Ok(())
    }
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
