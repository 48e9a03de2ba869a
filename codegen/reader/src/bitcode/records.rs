//! Decoded records, each a code and a list of numbers, and the ways in which those numbers encode other things.

use std::borrow::Cow;
use std::ops::Range;

use comber_mir::{Error, Loc, Result, Scratch};

#[cold]
pub(super) fn malformed(loc: Loc, what: &str) -> Error {
    Error::new(loc, format!("malformed bitcode: {what}"))
}

#[derive(Clone, Copy)]
pub(super) struct Record {
    pub code: u32,
    pub loc: Loc,
    /// The index of its first operand in [`Records::all_operands`].
    start: u32,
    end: u32,
}

/// Decoded records. A blob adds two operands: its offset in the file and its length.
pub(super) struct Records {
    pub list: Vec<Record>,
    pub all_operands: Vec<u64>,
}

impl Records {
    /// Has room for the records of about this many bytes.
    pub fn for_bytes(bytes: usize) -> Self {
        const BYTES_PER_RECORD: usize = 4;
        /// Beyond this, growing in steps costs little beside the decoding.
        const MOST_BYTES: usize = 1 << 16;
        let bytes = bytes.min(MOST_BYTES);
        Records { list: Vec::with_capacity(bytes / BYTES_PER_RECORD), all_operands: Vec::with_capacity(bytes) }
    }

    /// Adds a record, which has the operands from `start` to the last. A code that is too large becomes an unknown one.
    #[inline]
    pub fn push(&mut self, code: u64, loc: Loc, start: usize) {
        let code = code.try_into().unwrap_or(u32::MAX);
        self.list.push(Record { code, loc, start: start as u32, end: self.all_operands.len() as u32 });
    }

    #[inline]
    pub fn operands(&self, record: Record) -> &[u64] {
        &self.all_operands[record.start as usize..record.end as usize]
    }

    /// The records with these indices, and their operands.
    pub fn slice(&self, range: Range<usize>) -> impl Iterator<Item = (Record, &[u64])> {
        self.list[range].iter().map(|&record| (record, self.operands(record)))
    }

    /// Keeps the first `len` records.
    pub fn truncate(&mut self, len: usize) {
        self.list.truncate(len);
        let operand_count = self.list.last().map_or(0, |last| last.end as usize);
        self.all_operands.truncate(operand_count);
    }
}

/// A record's operands, taken in turn.
pub(super) struct Operands<'r> {
    pub rest: &'r [u64],
    /// The place of any error in them.
    pub loc: Loc,
}

impl<'r> Operands<'r> {
    /// The operands of a record in a table, which something at `loc` uses.
    #[inline]
    pub fn of(records: &'r Records, record: Record, loc: Loc) -> Self {
        Operands { rest: records.operands(record), loc }
    }

    #[inline]
    pub fn next(&mut self) -> Result<u64> {
        self.rest.split_off_first().copied().ok_or_else(|| self.too_short())
    }

    /// The next operand, or zero if the record has ended.
    #[inline]
    pub fn optional(&mut self) -> u64 {
        self.rest.split_off_first().copied().unwrap_or(0)
    }

    pub fn take(&mut self, count: u64) -> Result<&'r [u64]> {
        self.rest.split_off(..count as usize).ok_or_else(|| self.too_short())
    }

    /// The entry of a table that the next operand selects.
    #[inline]
    pub fn choose<T: Copy>(&mut self, table: &[T], what: &str) -> Result<T> {
        let code = self.next()?;
        match table.get(code as usize) {
            Some(&entry) => Ok(entry),
            None => Err(Error::unsupported(self.loc, format_args!("{what} with code {code}"))),
        }
    }

    /// A string that follows its length.
    pub fn counted_text(&mut self) -> Result<String> {
        let len = self.next()?;
        self.take(len).map(text)
    }

    /// A string that ends in a zero.
    pub fn terminated_text<'s>(&mut self, scratch: &'s Scratch) -> Result<Cow<'s, str>> {
        let len = self.rest.iter().position(|&byte| byte == 0).unwrap_or(self.rest.len());
        let string = text_in(self.take(len as u64)?, scratch);
        self.next()?;
        Ok(string)
    }

    /// The bounds of a range of integers with this many bits, if they fit in 64.
    pub fn range(&mut self, bits: u64) -> Result<Option<(i64, i64)>> {
        if bits <= i64::BITS.into() {
            let low = signed(self.next()?);
            let high = signed(self.next()?);
            return Ok(Some((low, high)));
        }
        // The two halves of one operand count the words of the two bounds.
        let counts = self.next()?;
        let low_words = counts & u64::from(u32::MAX);
        let high_words = counts >> u32::BITS;
        self.take(low_words + high_words)?;
        Ok(None)
    }

    #[cold]
    fn too_short(&self) -> Error {
        malformed(self.loc, "a record is too short")
    }
}

/// A string that has an operand for each byte. Bytes that are not UTF-8 are replaced.
pub(super) fn text(operands: &[u64]) -> String {
    let bytes = operands.iter().map(|&byte| byte as u8).collect();
    String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// As [`text`], but in the scratch.
pub(super) fn text_in<'s>(operands: &[u64], scratch: &'s Scratch) -> Cow<'s, str> {
    let bytes = scratch.slice_of(0, operands.len());
    for (byte, &operand) in bytes.iter_mut().zip(operands) {
        *byte = operand as u8;
    }
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::from)
}

/// A number whose lowest bit is its sign. Negative zero is the least number.
#[inline]
pub(super) fn signed(operand: u64) -> i64 {
    let is_negative = operand & 1 != 0;
    let magnitude = (operand >> 1) as i64;
    if !is_negative {
        magnitude
    } else if magnitude == 0 {
        i64::MIN
    } else {
        -magnitude
    }
}
