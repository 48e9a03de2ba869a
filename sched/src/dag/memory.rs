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
const MEMORIES: usize = u8::BITS as usize;

/// An [`Address`](crate::Address) whose base registers are identified by what they hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Location {
    /// For each register, its first word and its last definition.
    pub base: [(u32, u32); 3],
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
        match (&self.location, &other.location) {
            _ if are_distinct(self.object, other.object) => false,
            (Some(ours), Some(theirs)) if ours.shares_base(theirs) => {
                ours.offset < theirs.end() && theirs.offset < ours.end()
            }
            _ => true,
        }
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
    widest: u32,
}

impl PendingLoads {
    /// Removes the loads that a store at `location` may overwrite.
    fn take_aliases(&mut self, location: Option<Location>, mut take: impl FnMut(NodeIndex)) {
        let is_comparable =
            |other: Option<Location>| other.zip(location).is_some_and(|(other, ours)| ours.shares_base(&other));
        if !is_comparable(std::mem::replace(&mut self.base, location)) && !self.passed.is_empty() {
            std::mem::take(&mut self.passed).into_keys().for_each(|(_, node)| take(node));
        }
        for load in self.fresh.drain(..) {
            match load.location.filter(|&theirs| is_comparable(Some(theirs))) {
                Some(theirs) => {
                    self.passed.insert((theirs.offset, load.node), theirs.end());
                    self.widest = self.widest.max(theirs.size);
                }
                None => take(load.node),
            }
        }
        if let Some(store) = location {
            let [low, high] =
                [store.offset.saturating_sub(self.widest.into()), store.end()].map(|at| (at, NodeIndex::new(0)));
            self.passed.extract_if(low..high, |_, end| *end > store.offset).for_each(|((_, node), _)| take(node));
        }
    }
}

#[derive(Default)]
struct Memory {
    stores: Vec<Access>,
    loads: Vec<PendingLoads>,
}

impl Memory {
    fn load(&mut self, dag: &mut Dag, target: &dyn Target, load: Access, is_unclobbered: bool) {
        let mut stores = self.stores.iter().rev().enumerate();
        if !is_unclobbered
            && let Some((_, store)) = stores.find(|(age, store)| *age == STORE_WINDOW || store.may_alias(&load))
        {
            order(dag, target, store.node, load.node);
        }
        let position = |object| self.loads.iter().position(|loads| loads.object == object);
        let object = if self.loads.len() < MAX_OBJECTS { load.object } else { MemObject::Unknown };
        let index = position(load.object).or_else(|| position(object)).unwrap_or(self.loads.len());
        if index == self.loads.len() {
            self.loads.push(PendingLoads { object, ..PendingLoads::default() });
        }
        self.loads[index].fresh.push(load);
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
        let anywhere = Access { node, object: MemObject::Unknown, location: None };
        let synchronizes = mem
            .iter()
            .any(|mem| [mem.ordering, mem.failure_ordering].iter().any(|order| order.acquires() || order.releases()));
        if synchronizes || effects.contains(Effects::SIDE_EFFECT) || mem.is_empty() {
            let writes = has_side_effect || effects.contains(Effects::STORE);
            return self.access(dag, target, u8::MAX, anywhere, if writes { MemFlags::STORE } else { MemFlags::LOAD });
        }
        for operand in mem {
            let location = location.filter(|_| mem.len() == 1);
            let is_store = !operand.is_simple() || effects.contains(Effects::STORE) && mem.len() == 1;
            let flags = if is_store { MemFlags::STORE } else { operand.flags };
            self.access(
                dag,
                target,
                target.memories(operand.space),
                Access { node, object: operand.object, location },
                flags,
            );
        }
    }

    fn access(&mut self, dag: &mut Dag, target: &dyn Target, memories: u8, access: Access, flags: MemFlags) {
        if flags & (MemFlags::INVARIANT | MemFlags::STORE) == MemFlags::INVARIANT {
            return;
        }
        self.used |= memories;
        for (_, memory) in self.memories.iter_mut().enumerate().filter(|(index, _)| memories >> index & 1 != 0) {
            if flags.contains(MemFlags::STORE) {
                memory.store(dag, target, access);
            } else {
                memory.load(dag, target, access, flags.contains(MemFlags::NO_CLOBBER));
            }
        }
    }

    /// Ends a region.
    pub fn finish(&mut self) {
        if std::mem::take(&mut self.used) != 0 {
            for memory in &mut self.memories {
                memory.stores.clear();
                memory.loads.clear();
            }
        }
        self.last_side_effect = None;
    }
}
