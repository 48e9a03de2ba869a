//! Named inputs, and the places in them.
//!
//! Locations count through the inputs in order, with one byte between two inputs to stand for the end of the first.

use std::borrow::Cow;

use comber_mir::{Error, Loc, Result};

use crate::{bitcode, text};

/// A file of LLVM IR.
#[derive(Clone, Copy, Debug)]
pub struct Input<'s> {
    name: &'s str,
    bytes: &'s [u8],
    /// The bytes, if they are UTF-8.
    text: Option<&'s str>,
}

impl<'s> Input<'s> {
    /// An input that is bitcode if it starts as bitcode does, and otherwise UTF-8 text. Messages call it `name`.
    pub fn new(name: &'s str, bytes: &'s [u8]) -> Self {
        Input { name, bytes, text: simdutf8::basic::from_utf8(bytes).ok() }
    }

    /// An input that is known to be text. Messages call it `name`.
    pub fn text(name: &'s str, text: &'s str) -> Self {
        Input { name, bytes: text.as_bytes(), text: Some(text) }
    }

    /// What messages call this input.
    pub fn name(&self) -> &'s str {
        self.name
    }

    /// The contents of the file.
    pub fn bytes(&self) -> &'s [u8] {
        self.bytes
    }

    /// Whether it starts with the magic number of bitcode, or of a wrapper around bitcode.
    pub fn is_bitcode(&self) -> bool {
        bitcode::is_bitcode(self.bytes)
    }

    /// The input as text. An error is located within this input.
    pub fn as_text(&self) -> Result<&'s str> {
        if let Some(text) = self.text {
            return Ok(text);
        }
        str::from_utf8(self.bytes)
            .map_err(|error| Error::new(Loc(error.valid_up_to() as u32), "the input is not UTF-8 text"))
    }

    /// The target triple that each input names, and where, found without reading the rest.
    pub fn triples(inputs: &[Input<'s>]) -> impl Iterator<Item = (Cow<'s, str>, Loc)> {
        inputs.iter().zip(starts(inputs)).filter_map(|(input, start)| {
            let (triple, offset) = input.triple()?;
            if triple.is_empty() { None } else { Some((triple, Loc((start + offset) as u32))) }
        })
    }

    /// The target triple, and its offset in this input.
    fn triple(&self) -> Option<(Cow<'s, str>, usize)> {
        if self.is_bitcode() {
            return bitcode::triple(self.bytes).map(|(triple, offset)| (triple.into(), offset));
        }
        let triple = text::triple(self.as_text().ok()?)?;
        let offset = triple.as_ptr().addr() - self.bytes.as_ptr().addr();
        Some((triple.into(), offset))
    }

    /// How a message calls a place within this input: `NAME:LINE:COLUMN`, or for bitcode the byte and the function.
    pub fn place(&self, loc: Loc) -> String {
        let offset = loc.0 as usize;
        let Some(before) = self.bytes.get(..offset) else { return self.name.to_owned() };
        if self.is_bitcode() {
            return match bitcode::global_at(self.bytes, offset) {
                Some(global) => format!("{}: byte {offset}, in `@{global}`", self.name),
                None => format!("{}: byte {offset}", self.name),
            };
        }
        if let Ok(before) = str::from_utf8(before)
            && let Some((line, column)) = loc.line_and_column(before)
        {
            return format!("{}:{line}:{column}", self.name);
        }
        self.name.to_owned()
    }
}

/// Where each input's locations start.
pub(crate) fn starts(inputs: &[Input]) -> impl Iterator<Item = usize> {
    inputs.iter().scan(0, |next, input| {
        let start = *next;
        *next += input.bytes.len() + 1;
        Some(start)
    })
}

/// The index of the input that a location of the linked module is in, and the location within that input.
pub fn locate(inputs: &[Input], loc: Loc) -> Option<(usize, Loc)> {
    let (index, start) = starts(inputs).take_while(|&start| start <= loc.0 as usize).enumerate().last()?;
    let offset = loc.0 as usize - start;
    if offset > inputs[index].bytes.len() {
        return None;
    }
    Some((index, Loc(offset as u32)))
}

/// `PLACE: error: MESSAGE`, for an error in reading or compiling these inputs.
pub fn describe_error(inputs: &[Input], error: &Error) -> String {
    match locate(inputs, error.loc) {
        Some((index, loc)) => format!("{}: error: {error}", inputs[index].place(loc)),
        None => format!("error: {error}"),
    }
}
