//! LLVM's bitstream container: blocks, abbreviations and records.
//!
//! A block is decoded into flat lists, without the blocks inside it. Those are passed by their length, and can be
//! decoded later.

use std::ops::Range;

use comber_mir::{Error, Loc, Result};
use smallvec::SmallVec;

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;
const TOP_LEVEL_WIDTH: u32 = 2;
const BLOCK_INFO: u64 = 0;
const SET_BLOCK_ID: u64 = 1;
const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
/// Literal fields take no bits, so a record could otherwise be far larger than its encoding. LLVM's have under 30.
const MAX_FIELDS: u64 = 64;
/// LLVM has under 30 kinds of block.
const MAX_BLOCK_ID: u64 = 63;

#[cold]
pub(super) fn malformed(loc: Loc, what: &str) -> Error {
    Error::new(loc, format!("malformed bitcode: {what}"))
}

#[derive(Clone, Copy)]
enum Field {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    Char6,
    /// The next field is its element.
    Array,
    Blob,
}

type Abbreviation = SmallVec<[Field; 8]>;

/// A block that has not been decoded.
#[derive(Clone)]
pub(super) struct Block {
    pub id: u64,
    /// The bits of an abbreviation's number.
    width: u32,
    pub bytes: Range<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Record {
    pub code: u32,
    pub loc: Loc,
    start: u32,
    end: u32,
}

/// Decoded records. A blob adds two operands: its offset in the file and its length.
#[derive(Default)]
pub(super) struct Records {
    pub list: Vec<Record>,
    operands: Vec<u64>,
}

impl Records {
    #[inline]
    pub fn operands(&self, record: Record) -> &[u64] {
        &self.operands[record.start as usize..record.end as usize]
    }

    /// The records with these indices, and their operands.
    pub fn slice(&self, range: Range<usize>) -> impl Iterator<Item = (Record, &[u64])> {
        self.list[range].iter().map(|&record| (record, self.operands(record)))
    }

    pub fn truncate(&mut self, len: usize) {
        self.list.truncate(len);
        self.operands.truncate(self.list.last().map_or(0, |last| last.end as usize));
    }
}

/// Past the end it reads zeros, which end every variable-length thing. Its user checks for that once in a record.
struct Cursor<'s> {
    bytes: &'s [u8],
    bit: usize,
}

impl Cursor<'_> {
    /// At most 32 bits.
    #[inline]
    fn fixed(&mut self, width: u32) -> u64 {
        let rest = self.bytes.get(self.bit / 8..).unwrap_or_default();
        let word = match rest.first_chunk() {
            Some(&chunk) => u64::from_le_bytes(chunk),
            None => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        let value = word >> (self.bit % 8) & ((1 << width) - 1);
        self.bit += width as usize;
        value
    }

    /// Chunks of `width` bits, of which the highest says that another follows.
    #[inline]
    fn variable(&mut self, width: u32) -> u64 {
        let (more, mut value, mut shift) = (1 << (width - 1), 0, 0u32);
        loop {
            let chunk = self.fixed(width);
            value |= (chunk & (more - 1)).unbounded_shl(shift);
            if chunk & more == 0 {
                return value;
            }
            shift = shift.saturating_add(width - 1);
        }
    }

    #[inline]
    fn scalar(&mut self, field: Field) -> u64 {
        match field {
            Field::Literal(value) => value,
            Field::Fixed(width) => self.fixed(width),
            Field::Variable(width) => self.variable(width),
            Field::Char6 => CHAR6[self.fixed(6) as usize].into(),
            Field::Array | Field::Blob => unreachable!("abbreviations are checked where they are defined"),
        }
    }

    /// A number of things that follow, each of a bit or more.
    #[inline]
    fn count(&mut self) -> Option<usize> {
        let count = self.variable(6);
        (count <= (8 * self.bytes.len()).saturating_sub(self.bit) as u64).then_some(count as usize)
    }

    fn align(&mut self) {
        self.bit = self.bit.next_multiple_of(32);
    }

    /// Passes whole bytes, and the padding after them.
    fn take(&mut self, len: usize) -> Option<Range<usize>> {
        let start = self.bit / 8;
        let end = start.checked_add(len).filter(|&end| end <= self.bytes.len())?;
        self.bit = 8 * end;
        self.align();
        Some(start..end)
    }

    fn skip_block(&mut self) -> Option<Block> {
        let (id, width) = (self.variable(8), self.variable(4));
        self.align();
        let words = self.fixed(32) as usize;
        (2..=32).contains(&width).then_some(())?;
        Some(Block { id, width: width as u32, bytes: self.take(words.checked_mul(4)?)? })
    }

    fn abbreviation(&mut self) -> Option<Abbreviation> {
        let len = Some(self.variable(5)).filter(|len| (1..=MAX_FIELDS).contains(len))?;
        let fields: Abbreviation = (0..len).map(|_| self.field()).collect::<Option<_>>()?;
        let scalars = match &fields[..] {
            [scalars @ .., Field::Array, Field::Fixed(_) | Field::Variable(_) | Field::Char6 | Field::Literal(_)] => {
                scalars
            }
            [scalars @ .., Field::Blob] | scalars => scalars,
        };
        let is_valid = !scalars.is_empty() && !scalars.iter().any(|field| matches!(field, Field::Array | Field::Blob));
        is_valid.then_some(fields)
    }

    fn field(&mut self) -> Option<Field> {
        if self.fixed(1) == 1 {
            return Some(Field::Literal(self.variable(8)));
        }
        Some(match self.fixed(3) {
            encoding @ (1 | 2) => match self.variable(5) {
                0 => Field::Literal(0),
                width @ 1..=32 if encoding == 1 => Field::Fixed(width as u32),
                width @ 2..=32 => Field::Variable(width as u32),
                _ => return None,
            },
            3 => Field::Array,
            4 => Field::Char6,
            5 => Field::Blob,
            _ => return None,
        })
    }

    /// Appends a record's operands, and returns its code.
    #[inline]
    fn abbreviated(&mut self, fields: &[Field], operands: &mut Vec<u64>) -> Option<u64> {
        let code = self.scalar(fields[0]);
        for (index, &field) in fields.iter().enumerate().skip(1) {
            match field {
                Field::Array => {
                    let (count, element) = (self.count()?, fields[index + 1]);
                    operands.extend((0..count).map(|_| self.scalar(element)));
                    break;
                }
                Field::Blob => {
                    let len = self.count()?;
                    self.align();
                    operands.extend([self.take(len)?.start as u64, len as u64]);
                }
                _ => operands.push(self.scalar(field)),
            }
        }
        Some(code)
    }

    fn unabbreviated(&mut self, operands: &mut Vec<u64>) -> Option<u64> {
        let (code, count) = (self.variable(6), self.count()?);
        operands.extend((0..count).map(|_| self.variable(6)));
        Some(code)
    }
}

pub(super) struct Stream<'s> {
    bytes: &'s [u8],
    /// The location of the first byte.
    start: u32,
    /// The abbreviations that every block of a kind starts with, by its id.
    inherited: Vec<Vec<Abbreviation>>,
}

impl<'s> Stream<'s> {
    pub fn new(bytes: &'s [u8], start: u32) -> Self {
        Stream { bytes, start, inherited: Vec::new() }
    }

    pub fn loc(&self, offset: usize) -> Loc {
        Loc(self.start + offset.min(self.bytes.len()) as u32)
    }

    /// The blob that these two operands stand for.
    pub fn blob(&self, offset: u64, len: u64) -> Option<&'s [u8]> {
        self.bytes.get(offset as usize..)?.get(..len as usize)
    }

    /// The blocks at the top level, from `offset` on. Anything else ends them, as padding may follow.
    pub fn top_level(&self, offset: usize) -> Result<Vec<Block>> {
        let (mut cursor, mut blocks) = (Cursor { bytes: self.bytes, bit: 8 * offset }, Vec::new());
        while cursor.fixed(TOP_LEVEL_WIDTH) == ENTER_BLOCK {
            let loc = self.loc(cursor.bit / 8);
            blocks.push(cursor.skip_block().ok_or_else(|| malformed(loc, "the file is cut short"))?);
        }
        Ok(blocks)
    }

    /// Appends a block's records, and the blocks in it. Returns the indices of the records.
    pub fn decode(&mut self, block: &Block, records: &mut Records, inner: &mut Vec<Block>) -> Result<Range<usize>> {
        let mut cursor = Cursor { bytes: &self.bytes[..block.bytes.end], bit: 8 * block.bytes.start };
        let (first, first_operand) = (records.list.len(), records.operands.len());
        // Even with its literal fields, no record of LLVM's has an operand for each of its bits.
        let most_operands = (first_operand + 8 * block.bytes.len() + MAX_FIELDS as usize).min(u32::MAX as usize);
        let (mut own, mut described) = (Vec::new(), None);
        loop {
            let (loc, start) = (self.loc(cursor.bit / 8), records.operands.len());
            let entry = cursor.fixed(block.width);
            if cursor.bit > 8 * block.bytes.end || start > most_operands {
                return Err(malformed(loc, "a block is longer than it says"));
            }
            let code = match entry {
                END_BLOCK => return Ok(first..records.list.len()),
                ENTER_BLOCK => {
                    inner.push(cursor.skip_block().ok_or_else(|| malformed(loc, "a bad block"))?);
                    continue;
                }
                DEFINE_ABBREVIATION => {
                    let abbreviation = cursor.abbreviation().ok_or_else(|| malformed(loc, "a bad abbreviation"))?;
                    described.map_or(&mut own, |id: usize| &mut self.inherited[id]).push(abbreviation);
                    continue;
                }
                UNABBREVIATED => cursor.unabbreviated(&mut records.operands),
                _ => {
                    let inherited = self.inherited.get(block.id as usize).map_or(&[][..], Vec::as_slice);
                    let index = (entry - UNABBREVIATED - 1) as usize;
                    let fields = inherited.get(index).or_else(|| own.get(index - inherited.len()));
                    fields.and_then(|fields| cursor.abbreviated(fields, &mut records.operands))
                }
            };
            let code = code.ok_or_else(|| malformed(loc, "a bad record"))?;
            if let (BLOCK_INFO, SET_BLOCK_ID, &[id]) = (block.id, code, &records.operands[start..]) {
                let id = id.min(MAX_BLOCK_ID) as usize;
                self.inherited.resize_with(self.inherited.len().max(id + 1), Vec::new);
                described = Some(id);
            }
            let (code, end) = (code.try_into().unwrap_or(u32::MAX), records.operands.len() as u32);
            records.list.push(Record { code, loc, start: start as u32, end });
        }
    }
}

/// A record's operands, taken in turn.
pub(super) struct Operands<'r> {
    pub rest: &'r [u64],
    pub loc: Loc,
}

impl<'r> Operands<'r> {
    #[inline]
    pub fn of(records: &'r Records, record: Record) -> Self {
        Operands { rest: records.operands(record), loc: record.loc }
    }

    #[inline]
    pub fn next(&mut self) -> Result<u64> {
        self.rest.split_off_first().copied().ok_or_else(|| self.too_short())
    }

    /// Zero if the record has ended.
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
        table
            .get(code as usize)
            .copied()
            .ok_or_else(|| Error::unsupported(self.loc, format_args!("{what} with code {code}")))
    }

    #[cold]
    fn too_short(&self) -> Error {
        malformed(self.loc, "a record is too short")
    }
}

/// A string that has an operand for each byte.
pub(super) fn text(operands: &[u64]) -> String {
    String::from_utf8_lossy(&operands.iter().map(|&byte| byte as u8).collect::<Vec<_>>()).into_owned()
}

/// A number whose lowest bit is its sign. Negative zero is the least number.
#[inline]
pub(super) fn signed(operand: u64) -> i64 {
    match (operand & 1, (operand >> 1) as i64) {
        (0, magnitude) => magnitude,
        (_, 0) => i64::MIN,
        (_, magnitude) => -magnitude,
    }
}

/// The lengths of `count` strings, from the start of their blob.
pub(super) fn string_lengths(bytes: &[u8], count: usize) -> impl Iterator<Item = u64> {
    let mut cursor = Cursor { bytes, bit: 0 };
    (0..count.min(8 * bytes.len())).map(move |_| cursor.variable(6))
}
