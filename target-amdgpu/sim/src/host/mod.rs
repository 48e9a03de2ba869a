//! What ROCm's runtime does on the host for a kernel that prints.
//!
//! HIP and Triton call the host while they run, through the buffer of `hidden_hostcall_buffer`. OpenCL, and HIP with
//! `-mprintf-kind=buffered`, fill the one of `hidden_printf_buffer`, which is read when the kernel stops.

mod calls;
mod format;
mod records;

use comber_amdgpu_mc::code_object::ValueKind;

use crate::error::Fault;
use crate::memory::{GlobalMemory, Owner};

/// Text beyond this many bytes is dropped.
const MAX_PRINTED: usize = 64 << 20;

#[derive(Default)]
pub(crate) struct Host {
    messages: calls::Messages,
    printed: Vec<u8>,
}

/// Maps the buffer that a hidden argument points at, if it is the host's, and returns its address.
pub(crate) fn map_buffer(kind: ValueKind, memory: &mut GlobalMemory) -> Option<u64> {
    let (owner, size, initialise): (_, _, fn(&mut [u8], u64)) = match kind {
        ValueKind::HiddenHostcallBuffer => (Owner::HostCalls, calls::BUFFER_BYTES, calls::initialise),
        ValueKind::HiddenPrintfBuffer => (Owner::PrintedRecords, records::BUFFER_BYTES, records::initialise),
        _ => return None,
    };
    let address = memory.map(owner, vec![0; size], 0..u64::MAX);
    initialise(memory.bytes_of(owner)?, address);
    Some(address)
}

impl Host {
    /// Answers the calls that waves have made.
    pub fn serve(&mut self, memory: &mut GlobalMemory) -> Result<(), Fault> {
        match memory.bytes_of(Owner::HostCalls) {
            Some(buffer) => self.messages.serve(buffer, &mut self.printed),
            None => Ok(()),
        }
    }

    /// All that the kernel has printed. `formats` are the entries of `amdhsa.printf`.
    pub fn take_printed(&mut self, memory: &mut GlobalMemory, formats: &[String]) -> String {
        if let Some(buffer) = memory.bytes_of(Owner::PrintedRecords) {
            records::print(buffer, formats, &mut self.printed);
        }
        String::from_utf8_lossy(&std::mem::take(&mut self.printed)).into_owned()
    }
}

/// The number in up to eight bytes, in little-endian order.
fn number(bytes: &[u8]) -> u64 {
    bytes.iter().take(8).rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

/// What comes before the first zero.
fn c_string(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}
