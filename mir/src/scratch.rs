//! Memory that lasts for one pass.
//!
//! A pass takes its lists, maps and tables from a [`Scratch`], at the cost of moving a pointer. The pipeline resets it
//! between passes, so each pass works in the memory that the last one warmed, and a second compile asks the system for
//! none. Nothing is freed before a reset: a loop clears and reuses its lists rather than making new ones.

use std::any::Any;
use std::cell::RefCell;

use bumpalo::Bump;
use rustc_hash::FxBuildHasher;

use crate::{Block, Function, Id, Inst, Table, VReg};

/// The size of the first chunk. It holds any pass over a function of ten thousand instructions, and what is never
/// touched of it takes no memory.
const FIRST_CHUNK: usize = 8 << 20;

/// A vector in a [`Scratch`].
pub type List<'s, T> = bumpalo::collections::Vec<'s, T>;

/// A string in a [`Scratch`].
pub type Text<'s> = bumpalo::collections::String<'s>;

/// A hash map in a [`Scratch`].
pub type Map<'s, K, V> = hashbrown::HashMap<K, V, FxBuildHasher, &'s Bump>;

/// A hash set in a [`Scratch`].
pub type KeySet<'s, K> = hashbrown::HashSet<K, FxBuildHasher, &'s Bump>;

/// A [`Table`] in a [`Scratch`].
pub type TableIn<'s, K, V> = Table<K, V, List<'s, V>>;

/// The memory behind a pass's working data.
pub struct Scratch {
    bump: Bump,
    spares: Spares,
}

/// Values that own memory on the heap and are not in use: a `Vec<T>` for each of their types.
type Spares = RefCell<Vec<Box<dyn Any + Send>>>;

impl Default for Scratch {
    fn default() -> Self {
        Scratch { bump: Bump::with_capacity(FIRST_CHUNK), spares: Spares::default() }
    }
}

impl Scratch {
    /// One that holds nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Frees everything, but keeps the memory.
    #[inline]
    pub fn reset(&mut self) {
        self.bump.reset();
    }

    /// How many bytes it has taken from the system, besides those of its spares.
    pub fn size(&self) -> usize {
        self.bump.allocated_bytes()
    }

    /// A value that was handed to [`Self::put_spare`], with whatever it held then, or else a new one.
    pub fn take_spare<T: Any + Default>(&self) -> T {
        let mut spares = self.spares.borrow_mut();
        let of_type = spares.iter_mut().find_map(|list| list.downcast_mut::<Vec<T>>());
        of_type.and_then(Vec::pop).unwrap_or_default()
    }

    /// Keeps a value past any reset, so that its memory on the heap serves again.
    pub fn put_spare<T: Any + Send>(&self, value: T) {
        let mut spares = self.spares.borrow_mut();
        match spares.iter_mut().find_map(|list| list.downcast_mut::<Vec<T>>()) {
            Some(of_type) => of_type.push(value),
            None => spares.push(Box::new(vec![value])),
        }
    }

    /// An empty list.
    #[inline]
    pub fn list<T>(&self) -> List<'_, T> {
        List::new_in(&self.bump)
    }

    /// An empty list with room for `capacity` items. Room that is never written costs nothing, and growing copies.
    #[inline]
    pub fn list_for<T>(&self, capacity: usize) -> List<'_, T> {
        List::with_capacity_in(capacity, &self.bump)
    }

    /// A list of `len` equal items.
    #[inline]
    pub fn list_of<T: Clone>(&self, item: T, len: usize) -> List<'_, T> {
        let mut list = self.list_for(len);
        list.resize(len, item);
        list
    }

    /// A list of all that an iterator gives.
    #[inline]
    pub fn collect<T>(&self, items: impl IntoIterator<Item = T>) -> List<'_, T> {
        List::from_iter_in(items, &self.bump)
    }

    /// A slice of `len` equal items.
    #[inline]
    pub fn slice_of<T: Copy>(&self, item: T, len: usize) -> &mut [T] {
        self.bump.alloc_slice_fill_copy(len, item)
    }

    /// A copy of a slice.
    #[inline]
    pub fn copy<T: Copy>(&self, items: &[T]) -> &mut [T] {
        self.bump.alloc_slice_copy(items)
    }

    /// Moves a value in. It is never dropped, so it must own nothing on the heap.
    #[inline]
    pub fn keep<T>(&self, value: T) -> &mut T {
        self.bump.alloc(value)
    }

    /// An empty string.
    #[inline]
    pub fn text(&self) -> Text<'_> {
        Text::new_in(&self.bump)
    }

    /// An empty map with room for `capacity` entries.
    #[inline]
    pub fn map<K, V>(&self, capacity: usize) -> Map<'_, K, V> {
        Map::with_capacity_and_hasher_in(capacity, FxBuildHasher, &self.bump)
    }

    /// An empty set with room for `capacity` keys.
    #[inline]
    pub fn set<K>(&self, capacity: usize) -> KeySet<'_, K> {
        KeySet::with_capacity_and_hasher_in(capacity, FxBuildHasher, &self.bump)
    }

    /// A table with room for `len` slots.
    #[inline]
    pub fn table<K: Id, V: Clone>(&self, default: V, len: usize) -> TableIn<'_, K, V> {
        Table::over(self.list_of(default.clone(), len), default)
    }

    /// A table with room for every virtual register so far.
    pub fn vreg_table<V: Clone>(&self, func: &Function, default: V) -> TableIn<'_, VReg, V> {
        self.table(default, func.vreg_slots())
    }

    /// A table with room for every instruction so far.
    pub fn inst_table<V: Clone>(&self, func: &Function, default: V) -> TableIn<'_, Inst, V> {
        self.table(default, func.inst_slots())
    }

    /// A table with room for every block so far.
    pub fn block_table<V: Clone>(&self, func: &Function, default: V) -> TableIn<'_, Block, V> {
        self.table(default, func.block_slots())
    }
}
