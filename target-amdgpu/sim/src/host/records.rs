//! The buffer that `__printf_alloc` hands out, with the records that LLVM's `AMDGPUPrintfRuntimeBinding` writes for
//! OpenCL and its `AMDGPUEmitPrintf` for HIP.

use super::format::{self, Arguments, Slots};
use super::{c_string, number};

pub(super) const BUFFER_BYTES: usize = 1 << 20;
/// The buffer starts with how many bytes are taken, and how many it has.
const HEADER_BYTES: usize = 8;
/// A record of HIP starts with its size, above a bit that says that a hash stands for its format.
const IS_HASHED: u64 = 2;
const SIZE_SHIFT: u32 = 2;

pub(super) fn initialise(buffer: &mut [u8], _address: u64) {
    buffer[4..HEADER_BYTES].copy_from_slice(&((BUFFER_BYTES - HEADER_BYTES) as u32).to_le_bytes());
}

/// An entry of `amdhsa.printf`: an id, a count, that many sizes of arguments and the format, with colons between.
struct Entry {
    id: u64,
    sizes: Vec<usize>,
    format: Vec<u8>,
}

impl Entry {
    fn parse(text: &str) -> Option<Entry> {
        let (id, rest) = text.split_once(':')?;
        let (count, mut rest) = rest.split_once(':')?;
        let mut sizes = Vec::new();
        for _ in 0..count.parse::<usize>().ok()? {
            let (size, tail) = rest.split_once(':')?;
            sizes.push(size.parse::<u32>().ok()? as usize);
            rest = tail;
        }
        Some(Entry { id: id.parse().ok()?, sizes, format: rest.into() })
    }

    /// HIP's entries all have the id zero, and start their format with its hash and a comma.
    fn format_with_hash(&self, hash: u64) -> Option<&[u8]> {
        self.format.strip_prefix(format!("{hash:x},").as_bytes())
    }
}

pub(super) fn print(buffer: &[u8], formats: &[String], printed: &mut Vec<u8>) {
    let entries: Vec<Entry> = formats.iter().filter_map(|text| Entry::parse(text)).collect();
    let is_from_hip = entries.iter().all(|entry| entry.id == 0);
    let taken = (number(&buffer[..4]) as usize).min(BUFFER_BYTES - HEADER_BYTES);
    let mut records = &buffer[HEADER_BYTES..][..taken];
    while let Some((head, rest)) = records.split_at_checked(4) {
        let print_record = if is_from_hip { print_hip_record } else { print_opencl_record };
        let Some(following) = print_record(number(head), rest, &entries, printed) else { break };
        records = following;
    }
}

/// Returns what follows the record, unless that is malformed.
fn print_opencl_record<'a>(id: u64, rest: &'a [u8], entries: &[Entry], printed: &mut Vec<u8>) -> Option<&'a [u8]> {
    let entry = entries.iter().find(|entry| entry.id == id)?;
    let (bytes, following) = rest.split_at_checked(entry.sizes.iter().sum())?;
    format::print(&unescape(&entry.format), &mut Packed { sizes: &entry.sizes, bytes }, printed);
    Some(following)
}

fn print_hip_record<'a>(control: u64, rest: &'a [u8], entries: &[Entry], printed: &mut Vec<u8>) -> Option<&'a [u8]> {
    let (bytes, following) = rest.split_at_checked(((control >> SIZE_SHIFT) as usize).checked_sub(4)?)?;
    let mut arguments = Slots(bytes);
    let format = if control & IS_HASHED != 0 {
        let hash = number(arguments.value()?);
        entries.iter().find_map(|entry| entry.format_with_hash(hash))?
    } else {
        arguments.next_string()?
    };
    format::print(format, &mut arguments, printed);
    Some(following)
}

/// Undoes the escapes in a format of OpenCL. A backslash of the source is left as it is there.
fn unescape(mut text: &[u8]) -> Vec<u8> {
    const ESCAPES: [(&[u8], u8); 7] =
        [(b"\\a", 7), (b"\\b", 8), (b"\\f", 12), (b"\\n", b'\n'), (b"\\r", b'\r'), (b"\\v", 11), (b"\\72", b':')];
    let mut plain = Vec::new();
    while let Some((&first, rest)) = text.split_first() {
        let escaped = ESCAPES.iter().find_map(|&(escape, byte)| Some((byte, text.strip_prefix(escape)?)));
        let (byte, rest) = escaped.unwrap_or((first, rest));
        plain.push(byte);
        text = rest;
    }
    plain
}

/// Arguments that follow each other, each with its own size.
struct Packed<'a> {
    sizes: &'a [usize],
    bytes: &'a [u8],
}

impl Arguments for Packed<'_> {
    fn value(&mut self) -> Option<&[u8]> {
        let size = *self.sizes.split_off_first()?;
        self.bytes.split_off(..size)
    }

    fn string(&mut self) -> Option<&[u8]> {
        self.value().map(c_string)
    }
}
