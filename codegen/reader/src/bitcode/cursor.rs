//! Reads the bits of a bitstream: numbers, the headers of blocks, abbreviations, and the records that use them.
//!
//! A function that returns `None` has found something malformed, and its caller says where.

use std::ops::Range;

use smallvec::SmallVec;

/// Blocks and blobs start and end at multiples of this many bits. No field is wider.
const WORD_BITS: u32 = 32;
const WORD_BYTES: usize = 4;

/// One load has this many bits after the cursor, wherever in a byte that is.
const PEEKED_BITS: u32 = u64::BITS - (u8::BITS - 1);

/// The widths of the chunks in which the container's own numbers are written.
mod chunk {
    pub const BLOCK_ID: u32 = 8;
    pub const ENTRY_WIDTH: u32 = 4;
    pub const FIELD_COUNT: u32 = 5;
    pub const FIELD_WIDTH: u32 = 5;
    pub const LITERAL: u32 = 8;
    /// This is for lengths, and for all of a record that has no abbreviation.
    pub const PLAIN: u32 = 6;
}

/// The numbers of the kinds of field in an abbreviation.
mod field_kind {
    pub const BITS: u32 = 3;
    pub const FIXED: u64 = 1;
    pub const VARIABLE: u64 = 2;
    pub const ARRAY: u64 = 3;
    pub const CHAR6: u64 = 4;
    pub const BLOB: u64 = 5;
}

const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// Literal fields take no bits, so a record could otherwise be far larger than its encoding. LLVM's have under 30.
pub(super) const MAX_FIELDS: u64 = 64;

/// How an abbreviation encodes an operand.
#[derive(Clone, Copy)]
pub(super) enum Field {
    /// The operand always has this value, and takes no bits.
    Literal(u64),
    /// The operand has this many bits.
    Fixed(u32),
    /// The operand is in chunks of this many bits.
    Variable(u32),
    /// The operand is a character of [`CHAR6`].
    Char6,
    /// A count of operands follows, and then each as the next field says.
    Array,
    /// A count of bytes follows, and then the bytes.
    Blob,
}

impl Field {
    fn is_scalar(&self) -> bool {
        !matches!(self, Field::Array | Field::Blob)
    }
}

/// The fields of a kind of record. The first is its code.
pub(super) type Abbreviation = SmallVec<[Field; 8]>;

/// A block that has not been decoded.
#[derive(Clone)]
pub(super) struct Block {
    pub id: u64,
    /// The bits of the number that starts each entry.
    pub entry_width: u32,
    pub bytes: Range<usize>,
}

/// Past the end it reads zeros, which end every variable-length thing. Its user checks for that once in a record.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'s> {
    bytes: &'s [u8],
    bit: usize,
}

impl<'s> Cursor<'s> {
    pub fn new(bytes: &'s [u8], offset: usize) -> Self {
        Cursor { bytes, bit: 8 * offset }
    }

    /// The offset of the byte that has the next bit.
    #[inline]
    pub fn offset(&self) -> usize {
        self.bit / 8
    }

    #[inline]
    pub fn is_past_end(&self) -> bool {
        self.bit > 8 * self.bytes.len()
    }

    /// The bits from the cursor on, of which at least [`PEEKED_BITS`] are the stream's.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let offset = self.offset();
        let word = match self.bytes.get(offset..offset + size_of::<u64>()).and_then(<[u8]>::first_chunk) {
            Some(&chunk) => u64::from_le_bytes(chunk),
            None => last_word(self.bytes, offset),
        };
        word >> (self.bit % 8)
    }

    /// Reads a number of `width` bits, which are at most 32.
    #[inline(always)]
    pub fn fixed(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.bit += width as usize;
        value
    }

    /// Reads a number in chunks of `width` bits. The highest bit of a chunk says that another follows.
    #[inline(always)]
    fn variable(&mut self, width: u32) -> u64 {
        let continues = 1 << (width - 1);
        let bits = self.peek();
        let low = bits & (continues - 1);
        if bits & continues == 0 {
            self.bit += width as usize;
            return low;
        }
        // A letter takes two of the usual chunks.
        let second = bits >> width;
        if 2 * width <= PEEKED_BITS && second & continues == 0 {
            self.bit += 2 * width as usize;
            return low | ((second & (continues - 1)) << (width - 1));
        }
        let (value, bit) = self.long_variable(width);
        self.bit = bit;
        value
    }

    /// A number in any count of chunks, and the position after it.
    #[inline(never)]
    fn long_variable(mut self, width: u32) -> (u64, usize) {
        let continues = 1 << (width - 1);
        let mut value = 0;
        let mut shift = 0u32;
        loop {
            let chunk = self.fixed(width);
            value |= (chunk & (continues - 1)).unbounded_shl(shift);
            if chunk & continues == 0 {
                return (value, self.bit);
            }
            shift = shift.saturating_add(width - 1);
        }
    }

    #[inline(always)]
    fn scalar(&mut self, field: Field) -> u64 {
        match field {
            Field::Literal(value) => value,
            Field::Fixed(width) => self.fixed(width),
            Field::Variable(width) => self.variable(width),
            Field::Char6 => CHAR6[self.fixed(CHAR6.len().ilog2()) as usize].into(),
            Field::Array | Field::Blob => unreachable!("abbreviations are checked where they are defined"),
        }
    }

    /// Reads the number of some things that follow, each of a bit or more.
    #[inline(always)]
    fn count(&mut self) -> Option<usize> {
        let count = self.variable(chunk::PLAIN);
        let bits_left = (8 * self.bytes.len()).saturating_sub(self.bit);
        if count <= bits_left as u64 { Some(count as usize) } else { None }
    }

    fn align(&mut self) {
        self.bit = self.bit.next_multiple_of(WORD_BITS as usize);
    }

    /// Passes whole bytes, and the padding after them.
    fn take(&mut self, len: usize) -> Option<Range<usize>> {
        let start = self.offset();
        let end = start.checked_add(len)?;
        if end > self.bytes.len() {
            return None;
        }
        self.bit = 8 * end;
        self.align();
        Some(start..end)
    }

    /// Reads a block's header, and passes its contents.
    pub fn skip_block(&mut self) -> Option<Block> {
        let id = self.variable(chunk::BLOCK_ID);
        let entry_width = self.variable(chunk::ENTRY_WIDTH);
        // It takes two bits to tell the entries that every block has.
        if !(2..=WORD_BITS.into()).contains(&entry_width) {
            return None;
        }
        self.align();
        let words = self.fixed(WORD_BITS) as usize;
        let bytes = self.take(words.checked_mul(WORD_BYTES)?)?;
        Some(Block { id, entry_width: entry_width as u32, bytes })
    }

    /// Reads the definition of an abbreviation. Only its end may be an array or a blob.
    pub fn abbreviation(&mut self) -> Option<Abbreviation> {
        let len = self.variable(chunk::FIELD_COUNT);
        if len > MAX_FIELDS {
            return None;
        }
        let mut fields = Abbreviation::new();
        for _ in 0..len {
            fields.push(self.field()?);
        }
        let scalars = match &fields[..] {
            [scalars @ .., Field::Array, element] if element.is_scalar() => scalars,
            [scalars @ .., Field::Blob] => scalars,
            scalars => scalars,
        };
        let is_valid = !scalars.is_empty() && scalars.iter().all(Field::is_scalar);
        if is_valid { Some(fields) } else { None }
    }

    fn field(&mut self) -> Option<Field> {
        let is_literal = self.fixed(1) == 1;
        if is_literal {
            return Some(Field::Literal(self.variable(chunk::LITERAL)));
        }
        match self.fixed(field_kind::BITS) {
            field_kind::FIXED => match self.field_width()? {
                0 => Some(Field::Literal(0)),
                width => Some(Field::Fixed(width)),
            },
            field_kind::VARIABLE => match self.field_width()? {
                0 => Some(Field::Literal(0)),
                // Such a chunk would have no room for any of the number.
                1 => None,
                width => Some(Field::Variable(width)),
            },
            field_kind::ARRAY => Some(Field::Array),
            field_kind::CHAR6 => Some(Field::Char6),
            field_kind::BLOB => Some(Field::Blob),
            _ => None,
        }
    }

    fn field_width(&mut self) -> Option<u32> {
        let width = self.variable(chunk::FIELD_WIDTH);
        if width <= WORD_BITS.into() { Some(width as u32) } else { None }
    }

    /// Appends the operands of a record with these fields, and returns its code.
    #[inline(never)]
    pub fn abbreviated(&mut self, fields: &[Field], operands: &mut Vec<u64>) -> Option<u64> {
        let code = self.scalar(fields[0]);
        for (index, &field) in fields.iter().enumerate().skip(1) {
            match field {
                Field::Array => {
                    let count = self.count()?;
                    let element = fields[index + 1];
                    for operand in room_in(operands, count) {
                        *operand = self.scalar(element);
                    }
                    break;
                }
                Field::Blob => {
                    let len = self.count()?;
                    self.align();
                    let bytes = self.take(len)?;
                    operands.extend([bytes.start as u64, len as u64]);
                }
                _ => operands.push(self.scalar(field)),
            }
        }
        Some(code)
    }

    /// Appends the operands of a record that has no abbreviation, and returns its code.
    #[inline(never)]
    pub fn unabbreviated(&mut self, operands: &mut Vec<u64>) -> Option<u64> {
        let code = self.variable(chunk::PLAIN);
        let count = self.count()?;
        for operand in room_in(operands, count) {
            *operand = self.variable(chunk::PLAIN);
        }
        Some(code)
    }
}

/// Adds `count` operands, to be filled in.
#[inline(always)]
fn room_in(operands: &mut Vec<u64>, count: usize) -> &mut [u64] {
    let start = operands.len();
    operands.resize(start + count, 0);
    &mut operands[start..]
}

/// The bytes from an offset near the end, with zeros after them.
#[cold]
fn last_word(bytes: &[u8], offset: usize) -> u64 {
    let rest = bytes.get(offset..).unwrap_or_default();
    rest.iter().rev().fold(0, |word, &byte| (word << 8) | u64::from(byte))
}

/// The lengths of `count` strings, from the start of their blob.
pub(super) fn string_lengths(bytes: &[u8], count: usize) -> impl Iterator<Item = u64> {
    let mut cursor = Cursor::new(bytes, 0);
    let count = count.min(8 * bytes.len());
    (0..count).map(move |_| cursor.variable(chunk::PLAIN))
}
