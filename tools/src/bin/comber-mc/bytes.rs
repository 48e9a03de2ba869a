//! Disassembles bytes that are written as numbers, as llvm-mc does.
//!
//! Commas and white space separate the numbers, and `#` starts a comment. An instruction may span lines, but not the
//! brackets around a group, and a group ends at its first bad instruction.

use comber_amdgpu_mc::code_object::{Assembled, AssemblyError};
use comber_amdgpu_mc::{Subtarget, decode, encode};

/// How many bytes are read before they are decoded.
const BATCH: usize = 1024;
const LONGEST_INSTRUCTION: usize = 12;

struct Disassembler<'a> {
    subtarget: &'a Subtarget,
    shows_encoding: bool,
    /// The bytes that are not decoded yet, and the line and column of each.
    bytes: Vec<u8>,
    places: Vec<(u32, u32)>,
    is_in_group: bool,
    out: String,
    errors: Vec<AssemblyError>,
}

pub fn disassemble(text: &str, subtarget: &Subtarget, shows_encoding: bool) -> Assembled {
    let mut disassembler = Disassembler {
        subtarget,
        shows_encoding,
        bytes: Vec::new(),
        places: Vec::new(),
        is_in_group: false,
        out: String::new(),
        errors: Vec::new(),
    };
    for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
        disassembler.read_line(line.as_bytes(), number);
        if disassembler.bytes.len() > BATCH && !disassembler.is_in_group {
            disassembler.flush(LONGEST_INSTRUCTION);
        }
    }
    disassembler.flush(0);
    Assembled { bytes: disassembler.out.into_bytes(), errors: disassembler.errors }
}

impl Disassembler<'_> {
    fn report(&mut self, (line, column): (u32, u32), message: String) {
        self.errors.push(AssemblyError { line: line as usize, column: column as usize, message });
    }

    fn read_line(&mut self, line: &[u8], number: u32) {
        let mut at = 0;
        while let Some(&letter) = line.get(at) {
            let place = (number, at as u32 + 1);
            match letter {
                b'#' => return,
                b' ' | b'\t' | b',' => at += 1,
                b'[' | b']' if self.is_in_group == (letter == b']') => {
                    self.flush(0);
                    (self.is_in_group, at) = (letter == b'[', at + 1);
                }
                _ => {
                    let Some((byte, length)) = byte(&line[at..]) else {
                        return self.report(place, "expected a number from 0 to 255".into());
                    };
                    self.bytes.push(byte);
                    self.places.push(place);
                    at += length;
                }
            }
        }
    }

    /// Decodes until at most `kept` bytes are left.
    fn flush(&mut self, kept: usize) {
        let (mut offset, mut encoded) = (0, Vec::new());
        while offset + kept < self.bytes.len() {
            match decode(&self.bytes[offset..], self.subtarget) {
                Ok((inst, size)) => {
                    // As llvm-mc does, show the bytes that the text assembles to.
                    encoded.clear();
                    let is_shown = self.shows_encoding && encode(&inst, self.subtarget, &mut encoded).is_ok();
                    inst.display(self.subtarget).write_line(is_shown.then_some(&encoded), &mut self.out);
                    offset += size;
                }
                Err(error) => {
                    self.report(self.places[offset], error.to_string());
                    offset = if self.is_in_group { self.bytes.len() } else { self.bytes.len().min(offset + 4) };
                }
            }
        }
        self.bytes.drain(..offset);
        self.places.drain(..offset);
    }
}

/// The byte that the text starts with, and the length of its number.
fn byte(text: &[u8]) -> Option<(u8, usize)> {
    let (start, radix) = match text {
        [b'0', b'x', high, low, b',' | b' ' | b']', ..] | [b'0', b'x', high, low] if low.is_ascii_hexdigit() => {
            return Some(((char::from(*high).to_digit(16)? << 4 | char::from(*low).to_digit(16)?) as u8, 4));
        }
        [b'0', b'x' | b'X', ..] => (2, 16),
        [b'0', b'b' | b'B', ..] => (2, 2),
        [b'0', ..] => (0, 8),
        _ => (0, 10),
    };
    let (mut value, mut length) = (0u8, start);
    for digit in text[start..].iter().take_while(|letter| letter.is_ascii_alphanumeric()) {
        value = value.checked_mul(radix)?.checked_add(char::from(*digit).to_digit(radix.into())? as u8)?;
        length += 1;
    }
    (length > start).then_some((value, length))
}
