//! The order among memory accesses and side effects.
//!
//! The stores to one memory keep their order. So a load needs only one edge, from the last store that it may read,
//! and one to the first store that may overwrite it. Both searches are capped, which keeps the cost linear.

use comber_mir::{Effects, MemFlags, MemObject, MemOperand};
use petgraph::graph::NodeIndex;

use super::{Dag, DependenceKind};
use crate::Target;

/// How many stores a load may be moved above, or below.
const STORE_WINDOW: usize = 32;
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

impl Access {
    #[inline]
    fn may_alias(&self, other: &Access) -> bool {
        let are_known = self.object != MemObject::Unknown && other.object != MemObject::Unknown;
        match (&self.location, &other.location) {
            _ if are_known && self.object != other.object => false,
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

#[derive(Default)]
struct Memory {
    stores: Vec<Access>,
    /// The loads that no store follows yet, each with the number of stores before it.
    loads: Vec<(Access, usize)>,
}

impl Memory {
    fn load(&mut self, dag: &mut Dag, target: &dyn Target, load: Access, is_unclobbered: bool) {
        let mut stores = self.stores.iter().rev().enumerate();
        if !is_unclobbered
            && let Some((_, store)) = stores.find(|(age, store)| *age == STORE_WINDOW || store.may_alias(&load))
        {
            order(dag, target, store.node, load.node);
        }
        self.loads.push((load, self.stores.len()));
    }

    fn store(&mut self, dag: &mut Dag, target: &dyn Target, store: Access) {
        if let Some(last) = self.stores.last() {
            order(dag, target, last.node, store.node);
        }
        self.loads.retain(|(load, stores_before)| {
            let must_precede = self.stores.len() - stores_before >= STORE_WINDOW || load.may_alias(&store);
            if must_precede {
                order(dag, target, load.node, store.node);
            }
            !must_precede
        });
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
