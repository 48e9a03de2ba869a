//! The order among memory accesses and side effects.
//!
//! The stores to one memory keep their order. So a load needs only one edge, from the last store that it may read,
//! and one to the first store that may overwrite it. The first search is capped and the second is indexed by offset.

use std::collections::BTreeMap;

use comber_mir::{Effects, MemFlags, MemObject, MemOperand};
use petgraph::graph::NodeIndex;

use super::{Dag, DependenceKind};
use crate::Target;

/// How many stores a load may be moved above.
const STORE_WINDOW: usize = 32;
/// The loads from any further objects count as loads from anywhere.
const MAX_OBJECTS: usize = 16;
/// A set of memories is a byte.
const MEMORIES: usize = u8::BITS as usize;
const ALL_MEMORIES: u8 = u8::MAX;

/// What a register holds at some point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Base {
    pub first_word: u32,
    /// Changes whenever a word of the register is defined again.
    pub version: u32,
}

impl Base {
    pub const ABSENT: Base = Base { first_word: u32::MAX, version: u32::MAX };
}

/// A load or a store that is neither atomic nor volatile, and whose address is known.
#[derive(Clone, Copy)]
pub(crate) struct PlainAccess {
    pub node: NodeIndex,
    pub location: Location,
}

/// An [`Address`](crate::Address) whose base registers are identified by what they hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Location {
    pub base: [Base; 3],
    pub mode: u8,
    pub offset: i64,
    pub size: u32,
}

impl Location {
    #[inline]
    pub fn shares_base(&self, other: &Location) -> bool {
        self.mode == other.mode && self.base == other.base
    }

    #[inline]
    pub fn end(&self) -> i64 {
        self.offset.saturating_add(self.size.into())
    }
}

#[derive(Clone, Copy)]
struct Access {
    node: NodeIndex,
    object: MemObject,
    location: Option<Location>,
}

#[inline]
fn are_distinct(left: MemObject, right: MemObject) -> bool {
    left != right && left != MemObject::Unknown && right != MemObject::Unknown
}

impl Access {
    #[inline]
    fn may_alias(&self, other: &Access) -> bool {
        if are_distinct(self.object, other.object) {
            return false;
        }
        if let Some(ours) = &self.location
            && let Some(theirs) = &other.location
            && ours.shares_base(theirs)
        {
            return ours.offset < theirs.end() && theirs.offset < ours.end();
        }
        true
    }
}

#[inline]
fn order(dag: &mut Dag, target: &dyn Target, earlier: NodeIndex, later: NodeIndex) {
    dag.add_edge(earlier, later, DependenceKind::Order, target.order_latency(dag[earlier].timing, dag[later].timing));
}

/// The loads from one object that no store follows yet.
#[derive(Default)]
struct PendingLoads {
    object: MemObject,
    /// Those since the last store that may be to the object.
    fresh: Vec<Access>,
    /// The earlier ones, by offset, each with its end. They have the base of that store, which is `base`.
    passed: BTreeMap<(i64, NodeIndex), i64>,
    base: Option<Location>,
    /// The size of the largest load in `passed`.
    widest: u32,
}

impl PendingLoads {
    /// Removes the loads that a store at `location` may overwrite.
    fn take_aliases(&mut self, location: Option<Location>, mut take: impl FnMut(NodeIndex)) {
        let is_comparable = |theirs: &Location| location.is_some_and(|ours| ours.shares_base(theirs));
        if !self.base.as_ref().is_some_and(is_comparable) {
            while let Some(((_, node), _)) = self.passed.pop_first() {
                take(node);
            }
        }
        self.base = location;
        for load in self.fresh.drain(..) {
            if let Some(theirs) = load.location.filter(is_comparable) {
                self.passed.insert((theirs.offset, load.node), theirs.end());
                self.widest = self.widest.max(theirs.size);
            } else {
                take(load.node);
            }
        }

        let Some(store) = location else { return };
        let lowest_key = |offset: i64| (offset, NodeIndex::new(0));
        let earliest_start = store.offset.saturating_sub(self.widest.into());
        let candidates = lowest_key(earliest_start)..lowest_key(store.end());
        for ((_, node), _) in self.passed.extract_if(candidates, |_, end| *end > store.offset) {
            take(node);
        }
    }
}

/// The accesses of the open region to one memory.
#[derive(Default)]
struct Memory {
    stores: Vec<Access>,
    loads: Vec<PendingLoads>,
}

impl Memory {
    fn load(&mut self, dag: &mut Dag, target: &dyn Target, load: Access, flags: MemFlags) {
        if !flags.contains(MemFlags::NO_CLOBBER)
            && let Some(store) = self.last_store_before(&load)
        {
            order(dag, target, store, load.node);
        }
        let list = self.list_for(load.object);
        self.loads[list].fresh.push(load);
    }

    /// The last store that a load has to follow.
    fn last_store_before(&self, load: &Access) -> Option<NodeIndex> {
        for (age, store) in self.stores.iter().rev().enumerate() {
            if age == STORE_WINDOW || store.may_alias(load) {
                return Some(store.node);
            }
        }
        None
    }

    /// The index of the list that takes the loads from an object.
    fn list_for(&mut self, mut object: MemObject) -> usize {
        let position = |object| self.loads.iter().position(|loads| loads.object == object);
        if let Some(own) = position(object) {
            return own;
        }
        if self.loads.len() >= MAX_OBJECTS {
            object = MemObject::Unknown;
            if let Some(shared) = position(object) {
                return shared;
            }
        }
        self.loads.push(PendingLoads { object, ..PendingLoads::default() });
        self.loads.len() - 1
    }

    fn store(&mut self, dag: &mut Dag, target: &dyn Target, store: Access) {
        if let Some(last) = self.stores.last() {
            order(dag, target, last.node, store.node);
        }
        for loads in self.loads.iter_mut().filter(|loads| !are_distinct(loads.object, store.object)) {
            loads.take_aliases(store.location, |load| order(dag, target, load, store.node));
        }
        self.stores.push(store);
    }
}

/// The state of one region.
#[derive(Default)]
pub(super) struct MemoryOrder {
    memories: [Memory; MEMORIES],
    /// A bit for each memory that the region has used.
    used: u8,
    last_side_effect: Option<NodeIndex>,
}

impl MemoryOrder {
    pub fn add(
        &mut self,
        dag: &mut Dag,
        target: &dyn Target,
        node: NodeIndex,
        effects: Effects,
        mem: &[MemOperand],
        location: Option<Location>,
    ) {
        let has_side_effect = effects.contains(Effects::SIDE_EFFECT) || !mem.iter().all(MemOperand::is_simple);
        if has_side_effect && let Some(last) = self.last_side_effect.replace(node) {
            order(dag, target, last, node);
        }
        if mem.is_empty() || effects.contains(Effects::SIDE_EFFECT) || mem.iter().any(synchronizes) {
            let anywhere = Access { node, object: MemObject::Unknown, location: None };
            let writes = has_side_effect || effects.contains(Effects::STORE);
            let flags = if writes { MemFlags::STORE } else { MemFlags::LOAD };
            self.access(dag, target, ALL_MEMORIES, anywhere, flags);
            return;
        }
        // With several memory operands, it is not known which one the address and the effects are of.
        let is_single = mem.len() == 1;
        let location = if is_single { location } else { None };
        for operand in mem {
            let is_store = !operand.is_simple() || (is_single && effects.contains(Effects::STORE));
            let flags = if is_store { MemFlags::STORE } else { operand.flags };
            let access = Access { node, object: operand.object, location };
            self.access(dag, target, target.memories(operand.space), access, flags);
        }
    }

    fn access(&mut self, dag: &mut Dag, target: &dyn Target, memories: u8, access: Access, flags: MemFlags) {
        let is_store = flags.contains(MemFlags::STORE);
        if !is_store && flags.contains(MemFlags::INVARIANT) {
            return;
        }
        self.used |= memories;
        for (index, memory) in self.memories.iter_mut().enumerate() {
            if memories & (1 << index) == 0 {
                continue;
            }
            if is_store {
                memory.store(dag, target, access);
            } else {
                memory.load(dag, target, access, flags);
            }
        }
    }

    /// Ends a region.
    pub fn finish(&mut self) {
        if self.used != 0 {
            for memory in &mut self.memories {
                memory.stores.clear();
                memory.loads.clear();
            }
        }
        self.used = 0;
        self.last_side_effect = None;
    }
}

fn synchronizes(mem: &MemOperand) -> bool {
    [mem.ordering, mem.failure_ordering].iter().any(|ordering| ordering.acquires() || ordering.releases())
}
