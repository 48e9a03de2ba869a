//! LLVM's bitstream container: blocks, abbreviations and records.
//!
//! A block is decoded into flat lists, without the blocks inside it. Those are passed by their length, and can be
//! decoded later.

use std::ops::Range;

use comber_mir::{Loc, Result};
use smallvec::SmallVec;

use super::codes::block;
use super::cursor::{Abbreviation, Block, Cursor, MAX_FIELDS};
use super::records::{Records, malformed};

/// The numbers that start the entries of a block.
mod entry {
    pub const END_BLOCK: u64 = 0;
    pub const ENTER_BLOCK: u64 = 1;
    pub const DEFINE_ABBREVIATION: u64 = 2;
    pub const UNABBREVIATED: u64 = 3;
    /// From here on, a number selects an abbreviation: first the inherited ones, and then the block's own.
    pub const FIRST_ABBREVIATION: u64 = 4;
}

/// The bits of an entry's number outside any block.
const TOP_LEVEL_WIDTH: u32 = 2;
/// In the info block, this record says which kind of block the abbreviations after it are for.
const SET_BLOCK_ID: u64 = 1;
/// Few blocks define more abbreviations of their own than this.
const USUAL_ABBREVIATIONS: usize = 8;
/// LLVM has under 30 kinds of block.
const MAX_BLOCK_ID: u64 = 63;

/// A file of bitcode, with the abbreviations that its info block has defined.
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
        let mut cursor = Cursor::new(self.bytes, offset);
        let mut blocks = Vec::new();
        while cursor.fixed(TOP_LEVEL_WIDTH) == entry::ENTER_BLOCK {
            let loc = self.loc(cursor.offset());
            let block = cursor.skip_block().ok_or_else(|| malformed(loc, "the file is cut short"))?;
            blocks.push(block);
        }
        Ok(blocks)
    }

    /// Appends a block's records, and the blocks in it. Returns the indices of the records.
    pub fn decode(&mut self, block: &Block, records: &mut Records, inner: &mut Vec<Block>) -> Result<Range<usize>> {
        self.decode_until(block, records, inner, None)
    }

    /// As [`Self::decode`], but it stops after the first record with the code `last`, if one is given.
    pub fn decode_until(
        &mut self,
        block: &Block,
        records: &mut Records,
        inner: &mut Vec<Block>,
        last: Option<u32>,
    ) -> Result<Range<usize>> {
        let mut cursor = Cursor::new(&self.bytes[..block.bytes.end], block.bytes.start);
        let first = records.list.len();
        // Even with its literal fields, no record of LLVM's has an operand for each of its bits.
        let most_new_operands = 8 * block.bytes.len() + MAX_FIELDS as usize;
        let most_operands = (records.all_operands.len() + most_new_operands).min(u32::MAX as usize);
        let mut own = SmallVec::<[Abbreviation; USUAL_ABBREVIATIONS]>::new();
        // In the info block, this is the kind of block that abbreviations are being defined for.
        let mut described: Option<usize> = None;
        loop {
            let loc = self.loc(cursor.offset());
            let start = records.all_operands.len();
            let entry = cursor.fixed(block.entry_width);
            if cursor.is_past_end() || start > most_operands {
                return Err(malformed(loc, "a block is longer than it says"));
            }
            let code = match entry {
                entry::END_BLOCK => return Ok(first..records.list.len()),
                entry::ENTER_BLOCK => {
                    let nested = cursor.skip_block().ok_or_else(|| malformed(loc, "a bad block"))?;
                    inner.push(nested);
                    continue;
                }
                entry::DEFINE_ABBREVIATION => {
                    let abbreviation = cursor.abbreviation().ok_or_else(|| malformed(loc, "a bad abbreviation"))?;
                    match described {
                        Some(id) => self.inherited[id].push(abbreviation),
                        None => own.push(abbreviation),
                    }
                    continue;
                }
                entry::UNABBREVIATED => cursor.unabbreviated(&mut records.all_operands),
                _ => match self.abbreviation(block, &own, entry) {
                    Some(fields) => cursor.abbreviated(fields, &mut records.all_operands),
                    None => None,
                },
            };
            let code = code.ok_or_else(|| malformed(loc, "a bad record"))?;
            if block.id == block::INFO
                && code == SET_BLOCK_ID
                && let [id] = records.all_operands[start..]
            {
                described = Some(self.make_room_for_block_id(id));
            }
            records.push(code, loc, start);
            if last.is_some_and(|last| code == last.into()) {
                return Ok(first..records.list.len());
            }
        }
    }

    /// The abbreviation that an entry selects, in a block that has itself defined those in `own`.
    #[inline]
    fn abbreviation<'a>(&'a self, block: &Block, own: &'a [Abbreviation], entry: u64) -> Option<&'a Abbreviation> {
        let inherited = self.inherited.get(block.id as usize).map(Vec::as_slice).unwrap_or_default();
        let index = (entry - entry::FIRST_ABBREVIATION) as usize;
        inherited.get(index).or_else(|| own.get(index - inherited.len()))
    }

    /// Returns the index in `inherited` for a kind of block.
    fn make_room_for_block_id(&mut self, id: u64) -> usize {
        let index = id.min(MAX_BLOCK_ID) as usize;
        if index >= self.inherited.len() {
            self.inherited.resize_with(index + 1, Vec::new);
        }
        index
    }
}
