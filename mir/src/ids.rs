//! Typed ids, and the dense side tables that hold facts about them.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use slotmap::{Key, new_key_type};

new_key_type! {
    /// An instruction. Its slot is reused once it is erased.
    pub struct Inst;
    /// A basic block. Its slot is reused once it is erased.
    pub struct Block;
    /// A virtual register: the result of an instruction, a parameter or a constant. Never erased.
    pub struct VReg;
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

macro_rules! slot_ids {
    ($($id:ty),*) => {$(
        impl Id for $id {
            #[inline]
            fn index(self) -> usize {
                self.data().as_ffi() as u32 as usize
            }
        }
    )*};
}
slot_ids!(Inst, Block, VReg);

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

/// A value for every id: the default until it is written. It grows on demand, so ids made later need no care.
///
/// It is indexed by slot alone, so an id that reuses an erased one's slot sees that one's entry.
#[derive(Clone, Debug)]
pub struct Table<K, V> {
    values: Vec<V>,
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
        Table { values: vec![default.clone(); len], default, key: PhantomData }
    }

    #[cold]
    fn grow(&mut self, index: usize) {
        self.values.resize((index + 1).max(self.values.len() * 3 / 2), self.default.clone());
    }
}

impl<K: Id, V: Clone + Default> Default for Table<K, V> {
    fn default() -> Self {
        Self::new(V::default())
    }
}

impl<K: Id, V> Index<K> for Table<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: K) -> &V {
        self.values.get(key.index()).unwrap_or(&self.default)
    }
}

impl<K: Id, V: Clone> IndexMut<K> for Table<K, V> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        if key.index() >= self.values.len() {
            self.grow(key.index());
        }
        &mut self.values[key.index()]
    }
}

/// A list for every id, all in one allocation.
#[derive(Clone, Debug)]
pub struct Lists<K, V> {
    starts: Vec<u32>,
    items: Vec<V>,
    key: PhantomData<K>,
}

impl<K: Id, V: Copy> Lists<K, V> {
    /// Groups `pairs` by key in linear time, keeping their order within each list.
    pub fn group(pairs: &[(K, V)]) -> Self {
        let keys = pairs.iter().map(|(key, _)| key.index() + 1).max().unwrap_or(0);
        // A list's length is counted two places after its key. The sums then put its start one place after, and
        // filling it moves that on to its end, which is the start of the next.
        let mut starts = vec![0u32; keys + 2];
        for (key, _) in pairs {
            starts[key.index() + 2] += 1;
        }
        for index in 2..starts.len() {
            starts[index] += starts[index - 1];
        }
        let mut items = match pairs.first() {
            Some(&(_, any)) => vec![any; pairs.len()],
            None => Vec::new(),
        };
        for &(key, value) in pairs {
            let next = &mut starts[key.index() + 1];
            items[*next as usize] = value;
            *next += 1;
        }
        Lists { starts, items, key: PhantomData }
    }
}

impl<K: Id, V> Index<K> for Lists<K, V> {
    type Output = [V];

    #[inline]
    fn index(&self, key: K) -> &[V] {
        match self.starts.get(key.index()..key.index() + 2) {
            Some(&[start, end]) => &self.items[start as usize..end as usize],
            _ => &[],
        }
    }
}
