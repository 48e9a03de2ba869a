//! Tables of keywords, in which a look-up need not first find the end of a word.

use super::lexer::is_word_byte;

/// Every keyword of a table is shorter than this, so these many bytes hold it and the byte after it.
const WINDOW: usize = size_of::<u128>();

/// How many chains the keywords are spread over.
const CHAINS: usize = 128;

/// Stands for the end of a chain.
const NO_ROW: u8 = u8::MAX;

#[derive(Clone, Copy)]
struct Row<T> {
    /// The keyword's bytes, from the low end.
    bytes: u128,
    /// The bits that those take.
    mask: u128,
    len: u8,
    /// The next row of the same chain.
    next: u8,
    meaning: T,
}

/// Keywords with their meanings, in chains by their first two letters.
pub(super) struct Keywords<T, const N: usize> {
    first: [u8; CHAINS],
    rows: [Row<T>; N],
}

#[inline(always)]
const fn chain_of(first: u8, second: u8) -> usize {
    const MULTIPLIER: usize = 9;
    (MULTIPLIER * first as usize + second as usize) % CHAINS
}

impl<T: Copy, const N: usize> Keywords<T, N> {
    /// Of the keywords that start alike, an earlier one is found sooner.
    pub const fn new(list: [(&str, T); N]) -> Self {
        assert!(N < NO_ROW as usize);
        let blank = Row { bytes: 0, mask: 0, len: 0, next: NO_ROW, meaning: list[0].1 };
        let mut table = Keywords { first: [NO_ROW; CHAINS], rows: [blank; N] };
        let mut index = N;
        while index > 0 {
            index -= 1;
            let (keyword, meaning) = list[index];
            assert!(keyword.len() < WINDOW);
            let window = padded(keyword.as_bytes());
            let chain = chain_of(window[0], window[1]);
            table.rows[index] = Row {
                bytes: u128::from_le_bytes(window),
                mask: (1 << (u8::BITS as usize * keyword.len())) - 1,
                len: keyword.len() as u8,
                next: table.first[chain],
                meaning,
            };
            table.first[chain] = index as u8;
        }
        table
    }

    /// The meaning and the length of the keyword that is the first word of a text.
    #[inline(always)]
    pub fn find(&self, text: &[u8]) -> Option<(T, usize)> {
        let near_end;
        let window = match text.first_chunk() {
            Some(window) => window,
            None => {
                near_end = padded(text);
                &near_end
            }
        };
        let bytes = u128::from_le_bytes(*window);
        let mut row = self.rows.get(usize::from(self.first[chain_of(window[0], window[1])]))?;
        loop {
            let len = usize::from(row.len) % WINDOW;
            if bytes & row.mask == row.bytes && !is_word_byte(window[len]) {
                return Some((row.meaning, len));
            }
            row = self.rows.get(usize::from(row.next))?;
        }
    }
}

/// A short text with zeros after it.
#[cold]
const fn padded(text: &[u8]) -> [u8; WINDOW] {
    let mut window = [0; WINDOW];
    window.split_at_mut(text.len()).0.copy_from_slice(text);
    window
}
