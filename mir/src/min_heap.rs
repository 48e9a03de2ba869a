//! A priority queue in a [`Scratch`], where the standard library's cannot live.

use crate::{List, Scratch};

/// A binary heap whose least item comes out first.
pub struct MinHeap<'s, T>(List<'s, T>);

impl<'s, T: Copy + Ord> MinHeap<'s, T> {
    /// An empty one with room for `capacity` items.
    #[inline]
    pub fn new(capacity: usize, scratch: &'s Scratch) -> Self {
        MinHeap(scratch.list_for(capacity))
    }

    /// Whether it has no item.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Removes every item.
    #[inline]
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// The least item.
    #[inline]
    pub fn peek(&self) -> Option<T> {
        self.0.first().copied()
    }

    /// Adds an item.
    #[inline(always)]
    pub fn push(&mut self, item: T) {
        let mut hole = self.0.len();
        self.0.push(item);
        let items = &mut self.0[..];
        while hole > 0 {
            let parent = (hole - 1) / 2;
            if items[parent] <= item {
                break;
            }
            items.swap(hole, parent);
            hole = parent;
        }
    }

    /// Takes the least item out.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<T> {
        let last = self.0.pop()?;
        let items = &mut self.0[..];
        let Some(&least) = items.first() else { return Some(last) };
        let mut hole = 0;
        let mut child = 1;
        while child < items.len() {
            if child + 1 < items.len() && items[child + 1] < items[child] {
                child += 1;
            }
            let lesser = items[child];
            if last <= lesser {
                break;
            }
            items[hole] = lesser;
            hole = child;
            child = 2 * hole + 1;
        }
        items[hole] = last;
        Some(least)
    }
}

#[cfg(test)]
mod tests {
    use super::MinHeap;
    use crate::Scratch;

    #[test]
    fn items_come_out_sorted() {
        let scratch = Scratch::new();
        let mut heap = MinHeap::new(0, &scratch);
        let mut items: Vec<u32> = (0..200).map(|index| index * 37 % 101).collect();
        for &item in &items {
            heap.push(item);
        }
        items.sort_unstable();
        assert_eq!(std::iter::from_fn(|| heap.pop()).collect::<Vec<_>>(), items);
    }
}
