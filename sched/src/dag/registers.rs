//! The order among the readers and writers of a word that is written more than once.
//!
//! Definitions that nothing reads, such as most writes of a condition code, may pass each other. They stay between
//! the live ranges around them. No dead flag is needed: a definition proves live when its first reader comes.

use comber_mir::{List, Scratch};
use petgraph::graph::NodeIndex;

use super::words::{NONE, Word, Words};
use super::{Dag, DependenceKind};

/// With more readers than this, only the first new definition depends on them all, and the others on it.
const SHARED_READERS: usize = 2;

/// An entry of a linked list of nodes.
#[derive(Clone, Copy)]
struct Link {
    node: u32,
    rest: u32,
}

/// The state of one region.
pub(super) struct Overwrites<'s> {
    first_node: u32,
    /// The entries of all lists. A list is the index of its first, or [`NONE`].
    pool: List<'s, Link>,
    /// The words with a list.
    touched: List<'s, u32>,
}

impl<'s> Overwrites<'s> {
    pub fn new(nodes: usize, scratch: &'s Scratch) -> Self {
        Overwrites { first_node: 0, pool: scratch.list_for(nodes), touched: scratch.list_for(nodes) }
    }

    /// The list that starts with `node` and goes on with `list`.
    #[inline]
    fn push(&mut self, list: u32, node: u32) -> u32 {
        self.pool.push(Link { node, rest: list });
        self.pool.len() as u32 - 1
    }

    /// Puts the nodes of a list before `node`, and counts them.
    #[inline]
    fn order_before(&self, dag: &mut Dag, mut list: u32, node: u32) -> usize {
        let mut count = 0;
        while let Some(&Link { node: earlier, rest }) = self.pool.get(list as usize) {
            dag.add_edge(earlier.into(), node.into(), DependenceKind::Overwrite, 0);
            list = rest;
            count += 1;
        }
        count
    }

    #[inline]
    fn touch(&mut self, index: u32, word: &Word) {
        if word.readers == NONE && word.unread_defs == NONE {
            self.touched.push(index);
        }
    }

    #[inline]
    fn has_unread_def(&self, word: &Word) -> bool {
        !word.is_def_read && word.def >= self.first_node
    }

    #[inline]
    pub fn read(&mut self, dag: &mut Dag, word: &mut Word, index: u32, node: NodeIndex) {
        self.touch(index, word);
        if self.has_unread_def(word) {
            self.order_before(dag, word.unread_defs, word.def);
            word.readers = NONE;
            word.unread_defs = NONE;
        }
        word.is_def_read = true;
        word.readers = self.push(word.readers, node.index() as u32);
    }

    /// Orders a new definition of a word, which must not have been stored in the word yet.
    #[inline]
    pub fn write(&mut self, dag: &mut Dag, word: &mut Word, index: u32, node: NodeIndex) {
        let node = node.index() as u32;
        if self.has_unread_def(word) {
            self.touch(index, word);
            word.unread_defs = self.push(word.unread_defs, word.def);
        }
        let readers = self.order_before(dag, word.readers, node);
        if readers > SHARED_READERS {
            word.readers = self.push(NONE, node);
        }
        word.is_def_read = false;
    }

    /// Ends a region. Whatever follows it may read each word's last definition.
    #[inline]
    pub fn finish(&mut self, dag: &mut Dag, words: &mut Words) {
        while let Some(index) = self.touched.pop() {
            let word = &mut words[index];
            self.order_before(dag, word.unread_defs, word.def);
            word.readers = NONE;
            word.unread_defs = NONE;
        }
        self.pool.clear();
        self.first_node = dag.len() as u32;
    }
}
