//! Disassembles bytes that are written as numbers, as llvm-mc does.
//!
//! Commas and white space separate the numbers, and `#` starts a comment. An instruction may span lines, but not the
//! brackets around a group, and a group ends at its first bad instruction.

use comber_amdgpu_mc::code_object::{Assembled, AssemblyError};
use comber_amdgpu_mc::{Subtarget, decode, encode};
use comber_tools::input::BYTE_ORDER_MARK;

/// How many bytes are read before they are decoded.
const BATCH: usize = 1024;
const LONGEST_INSTRUCTION: usize = 12;
/// Decoding goes on this many bytes after a bad instruction.
const WORD: usize = 4;

/// Where a number is in the text. Both are counted from one.
#[derive(Clone, Copy)]
struct Place {
    line: u32,
    column: u32,
}

struct Disassembler<'a> {
    subtarget: &'a Subtarget,
    shows_encoding: bool,
    /// The bytes that are not decoded yet.
    bytes: Vec<u8>,
    /// The place of each of those bytes.
    places: Vec<Place>,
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
    for (line, number) in text.trim_start_matches(BYTE_ORDER_MARK).lines().zip(1..) {
        disassembler.read_line(line.as_bytes(), number);
        if disassembler.bytes.len() > BATCH && !disassembler.is_in_group {
            disassembler.flush(LONGEST_INSTRUCTION);
        }
    }
    disassembler.flush(0);
    Assembled { bytes: disassembler.out.into_bytes(), errors: disassembler.errors }
}

impl Disassembler<'_> {
    fn report(&mut self, Place { line, column }: Place, message: String) {
        self.errors.push(AssemblyError { line: line as usize, column: column as usize, message });
    }

    fn read_line(&mut self, line: &[u8], number: u32) {
        let mut at = 0;
        while let Some(&letter) = line.get(at) {
            let place = Place { line: number, column: at as u32 + 1 };
            match letter {
                b'#' => return,
                b' ' | b'\t' | b',' => at += 1,
                b'[' | b']' if self.is_in_group == (letter == b']') => {
                    self.flush(0);
                    self.is_in_group = !self.is_in_group;
                    at += 1;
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
        let mut offset = 0;
        let mut encoded = Vec::new();
        while offset + kept < self.bytes.len() {
            match decode(&self.bytes[offset..], self.subtarget) {
                Ok((inst, size)) => {
                    // As llvm-mc does, show the bytes that the text assembles to.
                    encoded.clear();
                    let is_shown = self.shows_encoding && encode(&inst, self.subtarget, &mut encoded).is_ok();
                    let comment = if is_shown { Some(encoded.as_slice()) } else { None };
                    inst.display(self.subtarget).write_line(comment, &mut self.out);
                    offset += size;
                }
                Err(error) => {
                    self.report(self.places[offset], error.to_string());
                    offset = if self.is_in_group { self.bytes.len() } else { self.bytes.len().min(offset + WORD) };
                }
            }
        }
        self.bytes.drain(..offset);
        self.places.drain(..offset);
    }
}

/// The byte that the text starts with, and the length of its number.
fn byte(text: &[u8]) -> Option<(u8, usize)> {
    match *text {
        // This is how llvm-mc writes every byte, so it gets a short path.
        [b'0', b'x', high, low, b',' | b' ' | b']', ..] if low.is_ascii_hexdigit() => {
            let value = digit(high, 16)? * 16 + digit(low, 16)?;
            Some((value, "0xff".len()))
        }
        [b'0', b'x' | b'X', ..] => number(text, "0x".len(), 16),
        [b'0', b'b' | b'B', ..] => number(text, "0b".len(), 2),
        [b'0', ..] => number(text, 0, 8),
        _ => number(text, 0, 10),
    }
}

fn digit(letter: u8, radix: u8) -> Option<u8> {
    char::from(letter).to_digit(radix.into()).map(|value| value as u8)
}

/// The value of the digits from `start` on, and where they end.
fn number(text: &[u8], start: usize, radix: u8) -> Option<(u8, usize)> {
    let mut value = 0u8;
    let mut end = start;
    for &letter in text[start..].iter().take_while(|letter| letter.is_ascii_alphanumeric()) {
        value = value.checked_mul(radix)?.checked_add(digit(letter, radix)?)?;
        end += 1;
    }
    if end == start { None } else { Some((value, end)) }
}
