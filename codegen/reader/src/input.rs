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
    /// Bitcode if the bytes start as bitcode does, and otherwise UTF-8 text. Messages call it `name`.
    pub fn new(name: &'s str, bytes: &'s [u8]) -> Self {
        Input { name, bytes, text: str::from_utf8(bytes).ok() }
    }

    pub fn text(name: &'s str, text: &'s str) -> Self {
        Input { name, bytes: text.as_bytes(), text: Some(text) }
    }

    pub fn name(&self) -> &'s str {
        self.name
    }

    pub fn bytes(&self) -> &'s [u8] {
        self.bytes
    }

    pub fn is_bitcode(&self) -> bool {
        bitcode::is_bitcode(self.bytes)
    }

    /// The input as text. An error is located within this input.
    pub fn as_text(&self) -> Result<&'s str> {
        self.text
            .map_or_else(|| str::from_utf8(self.bytes), Ok)
            .map_err(|error| Error::new(Loc(error.valid_up_to() as u32), "the input is not UTF-8 text"))
    }

    /// The target triple that each input names, and where, found without reading the rest.
    pub fn triples(inputs: &[Input<'s>]) -> impl Iterator<Item = (Cow<'s, str>, Loc)> {
        inputs.iter().zip(starts(inputs)).filter_map(|(input, start)| {
            let (triple, offset) = input.triple().filter(|(triple, _)| !triple.is_empty())?;
            Some((triple, Loc((start + offset) as u32)))
        })
    }

    fn triple(&self) -> Option<(Cow<'s, str>, usize)> {
        if self.is_bitcode() {
            return bitcode::triple(self.bytes).map(|(triple, offset)| (triple.into(), offset));
        }
        let triple = text::triple(self.as_text().ok()?)?;
        Some((triple.into(), triple.as_ptr().addr() - self.bytes.as_ptr().addr()))
    }

    /// How a message calls a place within this input: `NAME:LINE:COLUMN`, or for bitcode the byte and the function.
    pub fn place(&self, loc: Loc) -> String {
        if self.is_bitcode() && loc.0 as usize <= self.bytes.len() {
            let global = bitcode::global_at(self.bytes, loc.0 as usize).map(|name| format!(", in `@{name}`"));
            return format!("{}: byte {}{}", self.name, loc.0, global.unwrap_or_default());
        }
        let before = self.bytes.get(..loc.0 as usize).and_then(|before| str::from_utf8(before).ok());
        match before.and_then(|before| loc.line_and_column(before)) {
            Some((line, column)) => format!("{}:{line}:{column}", self.name),
            None => self.name.to_owned(),
        }
    }
}

/// Where each input's locations start.
pub(crate) fn starts(inputs: &[Input]) -> impl Iterator<Item = usize> {
    inputs.iter().scan(0, |next, input| Some(std::mem::replace(next, *next + input.bytes.len() + 1)))
}

/// The index of the input that a location of the linked module is in, and the location within that input.
pub fn locate(inputs: &[Input], loc: Loc) -> Option<(usize, Loc)> {
    let (index, start) = starts(inputs).take_while(|&start| start <= loc.0 as usize).enumerate().last()?;
    let offset = loc.0 as usize - start;
    (offset <= inputs[index].bytes.len()).then_some((index, Loc(offset as u32)))
}

/// `PLACE: error: MESSAGE`, for an error in reading or compiling these inputs.
pub fn describe_error(inputs: &[Input], error: &Error) -> String {
    match locate(inputs, error.loc) {
        Some((index, loc)) => format!("{}: error: {error}", inputs[index].place(loc)),
        None => format!("error: {error}"),
    }
}
