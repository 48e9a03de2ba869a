//! Decides whether a node may be placed early without breaking the register budget, now or later.
//!
//! A greedy scheduler that only watches the current pressure fills the budget with early work, and then must exceed it
//! to finish anything. So, as in the banker's algorithm, a way out is always kept: the remaining nodes in the *base*
//! order. A node may jump that queue only if the nodes that it passes still fit. A segment tree over the base order
//! answers that in logarithmic time.

use petgraph::graph::NodeIndex;

use super::Tracker;
use crate::dag::Values;
use crate::{Pressure, Region};

const NO_USE: u32 = u32::MAX;

/// What a run of nodes does to the pressure that it starts with.
#[derive(Clone, Copy, Default)]
struct Run {
    change: Pressure,
    rise: Pressure,
}

impl Run {
    #[inline(always)]
    fn then(self, next: Run) -> Run {
        Run { change: self.change + next.change, rise: self.rise.max(self.change + next.rise) }
    }
}

pub(super) struct Headroom {
    tracker: Tracker,
    /// The root is at 1, and the leaves start at `leaves`. A placed node's leaf is zero.
    tree: Vec<Run>,
    leaves: usize,
    is_placed: Vec<bool>,
    /// For each value, the entry of `uses` for its last user that is not placed.
    last_use: Vec<u32>,
    /// A user's place in the base order, and the entry for the user before it.
    uses: Vec<(u32, u32)>,
}

impl Headroom {
    pub fn new(values: &Values) -> Self {
        let last_use = vec![NO_USE; values.len()];
        Headroom {
            tracker: Tracker::new(values),
            tree: Vec::new(),
            leaves: 0,
            is_placed: Vec::new(),
            last_use,
            uses: Vec::new(),
        }
    }

    pub fn start(&mut self, values: &Values, region: &Region, base: &[NodeIndex]) {
        self.leaves = base.len().next_power_of_two();
        self.tree.clear();
        self.tree.resize(2 * self.leaves, Run::default());
        self.is_placed.clear();
        self.is_placed.resize(base.len(), false);
        self.uses.clear();
        self.tracker.start(values, region);
        for (place, &node) in base.iter().enumerate() {
            let before = self.tracker.current;
            let rise = self.tracker.place(values, node) - before;
            self.tree[self.leaves + place] = Run { change: self.tracker.current - before, rise };
            for used in values.uses(node) {
                let earlier = std::mem::replace(&mut self.last_use[used.value as usize], self.uses.len() as u32);
                self.uses.push((place as u32, earlier));
            }
        }
        (1..self.leaves).rev().for_each(|index| self.tree[index] = self.tree[2 * index].then(self.tree[2 * index + 1]));
        self.tracker.start(values, region);
    }

    /// The most registers that the placed nodes need.
    pub fn peak(&self) -> Pressure {
        self.tracker.peak
    }

    /// Whether the node at `place` in the base order can go next.
    #[inline]
    pub fn allows(&self, values: &Values, node: NodeIndex, place: usize, budget: Pressure) -> bool {
        let (footprint, room) = (values.footprint(node), budget - self.tracker.current);
        if (self.tree[1].rise + footprint.written).fits(room) {
            return true;
        }
        let killed = self.tracker.killed(values, node);
        let (growth, rise) = (footprint.born - killed, (footprint.written - killed).max(footprint.early));
        if !rise.fits(room.max(Pressure::ZERO)) {
            return false;
        }
        growth.fits(Pressure::ZERO) || growth.fits((room - self.rise_before(place)).max(Pressure::ZERO))
    }

    #[inline]
    fn rise_before(&self, place: usize) -> Pressure {
        let (mut index, mut rise) = (self.leaves + place, Pressure::ZERO);
        while index > 1 {
            if index % 2 == 1 {
                let left = self.tree[index - 1];
                rise = left.rise.max(left.change + rise);
            }
            index /= 2;
        }
        rise
    }

    #[inline]
    pub fn place(&mut self, values: &Values, node: NodeIndex, place: usize) {
        self.tracker.place(values, node);
        self.is_placed[place] = true;
        let mut changed = place;
        self.tree[self.leaves + place] = Run::default();
        for used in values.uses(node) {
            let last = &mut self.last_use[used.value as usize];
            if self.uses[*last as usize].0 as usize != place {
                continue;
            }
            while self.uses.get(*last as usize).is_some_and(|&(user, _)| self.is_placed[user as usize]) {
                *last = self.uses[*last as usize].1;
            }
            // The value now dies at an earlier user.
            let Some(user) = self.uses.get(*last as usize).map(|&(user, _)| user as usize) else { continue };
            if user != changed {
                self.propagate(std::mem::replace(&mut changed, user));
            }
            self.tree[self.leaves + user].change -= Pressure::one_if(true, used.bank);
        }
        self.propagate(changed);
    }

    #[inline]
    fn propagate(&mut self, place: usize) {
        let mut index = (self.leaves + place) / 2;
        while index > 0 {
            self.tree[index] = self.tree[2 * index].then(self.tree[2 * index + 1]);
            index /= 2;
        }
    }
}
