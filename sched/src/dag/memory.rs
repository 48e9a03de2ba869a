//! The order among memory accesses and side effects.
//!
//! The stores to one memory keep their order. So a load needs only one edge, from the last store that it may read,
//! and one to the first store that may overwrite it. The first search is capped and the second is indexed by offset.

use std::collections::BTreeMap;

use comber_mir::analysis::Members;
use comber_mir::{Effects, List, MemFlags, MemObject, MemOperand, Ordering, Scratch};
use petgraph::graph::NodeIndex;

use super::{Dag, DependenceKind};
use crate::Target;

/// How many stores a load may be moved above.
pub(crate) const STORE_WINDOW: usize = 32;
/// The loads from any further objects count as loads from anywhere.
const MAX_OBJECTS: usize = 16;
/// Each store looks at up to this many pending loads one by one. Any more are indexed.
const FEW_LOADS: usize = 24;
/// A set of memories is a byte.
pub(crate) const MEMORIES: usize = u8::BITS as usize;

/// How an instruction is ordered with the accesses to a memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AccessKind {
    /// It may rise above any store, but no store may rise above it.
    Unclobbered,
    Load,
    Store,
}

/// Whether an instruction stays in order with all others of which this is true.
#[inline]
pub(crate) fn has_side_effect(effects: Effects, mem: &[MemOperand]) -> bool {
    effects.contains(Effects::SIDE_EFFECT) || !mem.iter().all(MemOperand::is_simple)
}

/// Whether an instruction is ordered with any part of any memory.
#[inline]
fn reaches_anywhere(effects: Effects, mem: &[MemOperand]) -> bool {
    let synchronizes = |ordering: Ordering| ordering.acquires() || ordering.releases();
    mem.is_empty()
        || effects.contains(Effects::SIDE_EFFECT)
        || mem.iter().any(|mem| synchronizes(mem.ordering) || synchronizes(mem.failure_ordering))
}

/// Whether an instruction's address tells all that it reaches. With several memory operands, it is of only one.
#[inline]
pub(crate) fn is_told_by_address(effects: Effects, mem: &[MemOperand]) -> bool {
    mem.len() == 1 && !reaches_anywhere(effects, mem)
}

/// Visits the index of each memory in which an instruction has to keep some order, with what it does there and to
/// which object.
#[inline(always)]
pub(crate) fn for_each_access<T: Target + ?Sized>(
    target: &T,
    effects: Effects,
    mem: &[MemOperand],
    mut visit: impl FnMut(usize, AccessKind, MemObject),
) {
    if reaches_anywhere(effects, mem) {
        let writes = has_side_effect(effects, mem) || effects.contains(Effects::STORE);
        for index in 0..MEMORIES {
            visit(index, if writes { AccessKind::Store } else { AccessKind::Load }, MemObject::Unknown);
        }
        return;
    }
    // With several memory operands, it is not known which one the effects are of.
    let is_sure_to_store = mem.len() == 1 && effects.contains(Effects::STORE);
    for operand in mem {
        let kind = if is_sure_to_store || operand.flags.contains(MemFlags::STORE) || !operand.is_simple() {
            AccessKind::Store
        } else if operand.flags.contains(MemFlags::INVARIANT) {
            continue;
        } else if operand.flags.contains(MemFlags::NO_CLOBBER) {
            AccessKind::Unclobbered
        } else {
            AccessKind::Load
        };
        for index in each_memory(target.memories(operand.space)) {
            visit(index, kind, operand.object);
        }
    }
}

/// A load or a store that is neither atomic nor volatile, and whose address is known. Neighbours sort together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PlainAccess {
    pub has_result: bool,
    pub location: Location,
    pub node: NodeIndex,
}

/// An [`Address`](crate::Address) whose base registers are identified by what they hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Location {
    /// The same number stands for the same contents and the same mode.
    pub base: u32,
    pub offset: i64,
    pub size: u32,
}

impl Location {
    #[inline]
    pub fn end(&self) -> i64 {
        self.offset.saturating_add(self.size.into())
    }

    #[inline]
    fn is_apart_from(&self, other: &Location) -> bool {
        self.base == other.base && (self.end() <= other.offset || other.end() <= self.offset)
    }
}

#[derive(Clone, Copy)]
struct Access {
    node: NodeIndex,
    object: MemObject,
    location: Option<Location>,
}

#[inline]
pub(crate) fn are_distinct(left: MemObject, right: MemObject) -> bool {
    left != right && left != MemObject::Unknown && right != MemObject::Unknown
}

impl Access {
    /// Whether the two are at disjoint offsets from one base.
    #[inline]
    fn is_apart_from(&self, other: &Access) -> bool {
        self.location.zip(other.location).is_some_and(|(ours, theirs)| ours.is_apart_from(&theirs))
    }
}

#[inline]
fn order(dag: &mut Dag, target: &dyn Target, earlier: NodeIndex, later: NodeIndex) {
    dag.add_edge(earlier, later, DependenceKind::Order, target.order_latency(dag[earlier].timing, dag[later].timing));
}

/// The loads from one object that no store follows yet.
struct PendingLoads<'s> {
    object: MemObject,
    listed: List<'s, Access>,
    /// Those that stores have passed in great numbers, by offset, each with its end.
    indexed: BTreeMap<(i64, NodeIndex), i64>,
    /// The base of all the indexed loads.
    base: u32,
    /// The size of the largest indexed load.
    widest: u32,
}

impl PendingLoads<'_> {
    /// Removes the loads that a store may overwrite.
    #[inline]
    fn take_aliases(&mut self, store: &Access, mut take: impl FnMut(NodeIndex)) {
        if !self.indexed.is_empty() {
            self.take_indexed(store, &mut take);
        }
        self.listed.retain(|load| {
            let is_passed = load.is_apart_from(store);
            if !is_passed {
                take(load.node);
            }
            is_passed
        });
        if self.listed.len() > FEW_LOADS {
            self.index_listed();
        }
    }

    fn take_indexed(&mut self, store: &Access, take: &mut dyn FnMut(NodeIndex)) {
        let Some(store) = store.location.filter(|store| store.base == self.base) else {
            while let Some(((_, node), _)) = self.indexed.pop_first() {
                take(node);
            }
            return;
        };
        let lowest_key = |offset: i64| (offset, NodeIndex::new(0));
        let earliest_start = store.offset.saturating_sub(self.widest.into());
        let candidates = lowest_key(earliest_start)..lowest_key(store.end());
        for ((_, node), _) in self.indexed.extract_if(candidates, |_, end| *end > store.offset) {
            take(node);
        }
    }

    /// The last store must have passed all the pending loads, which therefore have its base.
    fn index_listed(&mut self) {
        for load in self.listed.drain(..) {
            let location = load.location.expect("a store passes only loads with a known address");
            self.indexed.insert((location.offset, load.node), location.end());
            self.base = location.base;
            self.widest = self.widest.max(location.size);
        }
    }
}

/// The accesses of the open region to one memory.
struct Memory<'s> {
    stores: List<'s, Access>,
    loads: List<'s, PendingLoads<'s>>,
    scratch: &'s Scratch,
}

impl Memory<'_> {
    #[inline]
    fn load(&mut self, dag: &mut Dag, target: &dyn Target, load: Access, kind: AccessKind) {
        if kind == AccessKind::Load
            && let Some(store) = self.last_store_before(&load)
        {
            order(dag, target, store, load.node);
        }
        let list = self.list_for(load.object);
        self.loads[list].listed.push(load);
    }

    /// The last store that a load has to follow.
    fn last_store_before(&self, load: &Access) -> Option<NodeIndex> {
        for (age, store) in self.stores.iter().rev().enumerate() {
            let may_alias = !are_distinct(store.object, load.object) && !store.is_apart_from(load);
            if may_alias || age == STORE_WINDOW {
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
        let listed = self.scratch.list_for(FEW_LOADS);
        self.loads.push(PendingLoads { object, listed, indexed: BTreeMap::new(), base: 0, widest: 0 });
        self.loads.len() - 1
    }

    fn store(&mut self, dag: &mut Dag, target: &dyn Target, store: Access) {
        if let Some(last) = self.stores.last() {
            order(dag, target, last.node, store.node);
        }
        for loads in self.loads.iter_mut().filter(|loads| !are_distinct(loads.object, store.object)) {
            loads.take_aliases(&store, |load| order(dag, target, load, store.node));
        }
        self.stores.push(store);
    }
}

/// The state of one region.
pub(super) struct MemoryOrder<'s> {
    memories: [Memory<'s>; MEMORIES],
    /// A bit for each memory that the region has used.
    used: u8,
    last_side_effect: Option<NodeIndex>,
}

impl<'s> MemoryOrder<'s> {
    pub fn new(scratch: &'s Scratch) -> Self {
        let memories = std::array::from_fn(|_| Memory { stores: scratch.list(), loads: scratch.list(), scratch });
        MemoryOrder { memories, used: 0, last_side_effect: None }
    }

    #[inline]
    pub fn add(
        &mut self,
        dag: &mut Dag,
        target: &dyn Target,
        node: NodeIndex,
        effects: Effects,
        mem: &[MemOperand],
        location: Option<Location>,
    ) {
        if has_side_effect(effects, mem)
            && let Some(last) = self.last_side_effect.replace(node)
        {
            order(dag, target, last, node);
        }
        let location = if is_told_by_address(effects, mem) { location } else { None };
        for_each_access(target, effects, mem, |index, kind, object| {
            self.used |= 1 << index;
            let access = Access { node, object, location };
            if kind == AccessKind::Store {
                self.memories[index].store(dag, target, access);
            } else {
                self.memories[index].load(dag, target, access, kind);
            }
        });
    }

    /// Ends a region.
    #[inline]
    pub fn finish(&mut self) {
        for index in each_memory(std::mem::take(&mut self.used)) {
            self.memories[index].stores.clear();
            self.memories[index].loads.clear();
        }
        self.last_side_effect = None;
    }
}

/// The indices of a set of memories.
#[inline]
fn each_memory(memories: u8) -> impl Iterator<Item = usize> {
    Members { index: 0, bits: memories.into() }.iter().map(|index| index as usize)
}
