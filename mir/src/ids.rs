//! Typed ids, and the dense side tables that hold facts about them.

use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::{Deref, DerefMut, Index, IndexMut};

use slotmap::{DefaultKey, Key, KeyData, new_key_type};
use smallvec::SmallVec;

use crate::{List, Scratch};

new_key_type! {
    /// An instruction. Its slot is reused once it is erased, and the key's version tells the two apart.
    pub struct Inst;
}

/// Declares the id of something whose slot is never freed. Every key of such a map has the first version, so the id
/// holds only the slot's index, in half the space.
macro_rules! lasting_id {
    ($(#[$doc:meta])* $id:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(NonZeroU32);

        impl $id {
            #[inline]
            pub(crate) fn from_key(key: DefaultKey) -> Self {
                $id(NonZeroU32::new(key.data().as_ffi() as u32).expect("a slotmap leaves its first slot empty"))
            }

            #[inline]
            pub(crate) fn key(self) -> DefaultKey {
                KeyData::from_ffi(FIRST_VERSION | u64::from(self.0.get())).into()
            }
        }

        /// The id of nothing, to fill a table with.
        impl Default for $id {
            fn default() -> Self {
                $id(NonZeroU32::MAX)
            }
        }

        impl Id for $id {
            #[inline]
            fn index(self) -> usize {
                self.0.get() as usize
            }
        }
    };
}

/// The version of a slot that has never been freed, in the high half of a key's bits.
const FIRST_VERSION: u64 = 1 << 32;

lasting_id! {
    /// A basic block. Its id is not given to another, even once it has left the layout.
    Block
}

lasting_id! {
    /// A virtual register: the result of an instruction, a parameter or a constant. Never erased.
    VReg
}

/// A variable or function of the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GlobalId(pub u32);

/// An object in a function's stack frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FrameId(pub u32);

/// An id that can index a [`Table`].
pub trait Id: Copy {
    /// A small number that no other live id of its kind has.
    fn index(self) -> usize;
}

impl Id for Inst {
    #[inline]
    fn index(self) -> usize {
        self.data().as_ffi() as u32 as usize
    }
}

impl Id for GlobalId {
    fn index(self) -> usize {
        self.0 as usize
    }
}

impl Id for FrameId {
    fn index(self) -> usize {
        self.0 as usize
    }
}

/// Where a [`Table`] keeps its values: on the heap, in a [`Scratch`], or in place while they are few.
pub trait Store<V>: DerefMut<Target = [V]> {
    /// Lengthens it to `len` with copies of `value`.
    fn lengthen(&mut self, len: usize, value: V);
}

impl<V: Clone> Store<V> for Vec<V> {
    fn lengthen(&mut self, len: usize, value: V) {
        self.resize(len, value);
    }
}

impl<V: Clone> Store<V> for List<'_, V> {
    fn lengthen(&mut self, len: usize, value: V) {
        self.resize(len, value);
    }
}

impl<V: Clone, const N: usize> Store<V> for SmallVec<[V; N]> {
    fn lengthen(&mut self, len: usize, value: V) {
        self.resize(len, value);
    }
}

/// A value for every id: the default until it is written. It grows on demand, so ids made later need no care.
///
/// It is indexed by slot alone, so an id that reuses an erased one's slot sees that one's entry.
#[derive(Clone, Debug)]
pub struct Table<K, V, S = Vec<V>> {
    values: S,
    default: V,
    key: PhantomData<K>,
}

impl<K: Id, V: Clone> Table<K, V> {
    /// A table in which every id has the default.
    pub fn new(default: V) -> Self {
        Self::with_len(default, 0)
    }

    /// A table with room for `len` slots.
    pub fn with_len(default: V, len: usize) -> Self {
        Table::over(vec![default.clone(); len], default)
    }
}

impl<K: Id, V: Clone, S: Store<V>> Table<K, V, S> {
    pub(crate) fn over(values: S, default: V) -> Self {
        Table { values, default, key: PhantomData }
    }

    /// Gives every id the default again.
    pub fn clear(&mut self) {
        self.values.fill(self.default.clone());
    }

    /// Gives a value to every id that it has room for. Later ids still have the default.
    pub fn fill(&mut self, value: V) {
        self.values.fill(value);
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, index: usize) -> &mut V {
        let len = (index + 1).max(self.values.len() * 3 / 2);
        self.values.lengthen(len, self.default.clone());
        &mut self.values[index]
    }
}

impl<K: Id, V: Clone + Default> Default for Table<K, V> {
    fn default() -> Self {
        Self::new(V::default())
    }
}

impl<K: Id, V, S: Store<V>> Index<K> for Table<K, V, S> {
    type Output = V;

    #[inline]
    fn index(&self, key: K) -> &V {
        self.values.get(key.index()).unwrap_or(&self.default)
    }
}

impl<K: Id, V: Clone, S: Store<V>> IndexMut<K> for Table<K, V, S> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        if key.index() < self.values.len() { &mut self.values[key.index()] } else { self.grow(key.index()) }
    }
}

/// A list for every id, all in one run of memory.
#[derive(Clone, Copy, Debug)]
pub struct Lists<K, V, Starts = Vec<u32>, Items = Vec<V>> {
    starts: Starts,
    items: Items,
    key: PhantomData<(K, V)>,
}

/// [`Lists`] in a [`Scratch`].
pub type ListsIn<'s, K, V> = Lists<K, V, &'s [u32], &'s [V]>;

impl<K: Id, V: Copy> Lists<K, V> {
    /// Groups `pairs` by key in linear time, keeping their order within each list.
    pub fn group(pairs: &[(K, V)]) -> Self {
        let Some(&(_, any)) = pairs.first() else {
            return Lists { starts: Vec::new(), items: Vec::new(), key: PhantomData };
        };
        let mut starts = vec![0; count_starts(pairs)];
        let mut items = vec![any; pairs.len()];
        sort_into(pairs, &mut starts, &mut items);
        Lists { starts, items, key: PhantomData }
    }
}

impl<'s, K: Id, V: Copy> ListsIn<'s, K, V> {
    /// As [`Lists::group`], in a scratch.
    pub fn group_in(pairs: &[(K, V)], scratch: &'s Scratch) -> Self {
        let Some(&(_, any)) = pairs.first() else { return Lists { starts: &[], items: &[], key: PhantomData } };
        let starts = scratch.slice_of(0, count_starts(pairs));
        let items = scratch.slice_of(any, pairs.len());
        sort_into(pairs, starts, items);
        Lists { starts, items, key: PhantomData }
    }
}

/// A list's length is counted this many places after its key. The sums then put its start one place after, and
/// filling it moves that on to its end, which is the start of the next.
const COUNT_OFFSET: usize = 2;

fn count_starts<K: Id, V>(pairs: &[(K, V)]) -> usize {
    pairs.iter().map(|(key, _)| key.index() + 1).max().unwrap_or(0) + COUNT_OFFSET
}

/// `starts` is all zeros.
fn sort_into<K: Id, V: Copy>(pairs: &[(K, V)], starts: &mut [u32], items: &mut [V]) {
    for (key, _) in pairs {
        starts[key.index() + COUNT_OFFSET] += 1;
    }
    let mut total = 0;
    for start in starts.iter_mut() {
        total += *start;
        *start = total;
    }
    for &(key, value) in pairs {
        let next = &mut starts[key.index() + 1];
        items[*next as usize] = value;
        *next += 1;
    }
}

impl<K: Id, V, Starts: Deref<Target = [u32]>, Items: Deref<Target = [V]>> Index<K> for Lists<K, V, Starts, Items> {
    type Output = [V];

    #[inline]
    fn index(&self, key: K) -> &[V] {
        match self.starts.get(key.index()..key.index() + 2) {
            Some(&[start, end]) => &self.items[start as usize..end as usize],
            _ => &[],
        }
    }
}
