//! A table of names, each of which ends in a NUL.

use smallvec::{SmallVec, smallvec};

/// A list with an item for each name. The sections of a usual file fit without the heap.
type PerName<T> = SmallVec<[T; 16]>;

#[derive(Default)]
pub(super) struct StringTable {
    pub(super) bytes: SmallVec<[u8; 256]>,
    /// Where each name starts, in the order that they were given.
    pub(super) offsets: PerName<u32>,
}

impl StringTable {
    /// A name that is the end of another shares its bytes, as `.text` does with `.rela.text`.
    pub(super) fn new<'a>(names: impl Iterator<Item = &'a str>) -> StringTable {
        let mut sorted: PerName<(usize, &str)> = names.enumerate().collect();
        // This order puts each name right after those that end in it.
        sorted.sort_unstable_by(|(_, first), (_, second)| second.bytes().rev().cmp(first.bytes().rev()));
        let mut table = StringTable { bytes: smallvec![0], offsets: smallvec![0; sorted.len()] };
        let mut last_written = "";
        for (index, name) in sorted {
            if !last_written.ends_with(name) {
                table.bytes.extend_from_slice(name.as_bytes());
                table.bytes.push(0);
                last_written = name;
            }
            let nul = table.bytes.len() - 1;
            table.offsets[index] = (nul - name.len()) as u32;
        }
        table
    }
}
