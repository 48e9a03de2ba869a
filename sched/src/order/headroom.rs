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
const ROOT: usize = 1;

/// An entry in the list of a value's users.
#[derive(Clone, Copy)]
struct User {
    /// Its place in the base order.
    place: u32,
    /// The entry for the user before it, or [`NO_USE`].
    earlier: u32,
}

/// What a run of nodes does to the pressure that it starts with.
#[derive(Clone, Copy, Default)]
struct Run {
    /// How much higher the pressure is after the run.
    change: Pressure,
    /// How much higher the pressure gets during the run.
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
    uses: Vec<User>,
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
                let last_use = &mut self.last_use[used.value as usize];
                self.uses.push(User { place: place as u32, earlier: *last_use });
                *last_use = self.uses.len() as u32 - 1;
            }
        }
        for index in (ROOT..self.leaves).rev() {
            self.combine_children(index);
        }
        self.tracker.start(values, region);
    }

    /// The most registers that the placed nodes need.
    pub fn peak(&self) -> Pressure {
        self.tracker.peak
    }

    /// Whether the node at `place` in the base order can go next.
    #[inline]
    pub fn allows(&self, values: &Values, node: NodeIndex, place: usize, budget: Pressure) -> bool {
        let footprint = values.footprint(node);
        let room = budget - self.tracker.current;
        let fits_at_any_time = (self.tree[ROOT].rise + footprint.written).fits(room);
        if fits_at_any_time {
            return true;
        }
        let killed = self.tracker.killed(values, node);
        let own_rise = (footprint.written - killed).max(footprint.early);
        if !own_rise.fits(room.max(Pressure::ZERO)) {
            return false;
        }
        let growth = footprint.born - killed;
        growth.fits(Pressure::ZERO) || growth.fits(room.excess_over(self.rise_before(place)))
    }

    /// How much the pressure would rise while the unplaced nodes before `place` run in base order.
    #[inline]
    fn rise_before(&self, place: usize) -> Pressure {
        let mut index = self.leaves + place;
        let mut rise = Pressure::ZERO;
        while index > ROOT {
            let is_right_child = index % 2 == 1;
            if is_right_child {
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
        self.tree[self.leaves + place] = Run::default();
        // The words of a tuple mostly move to one user, so the tree is updated only when the leaf changes.
        let mut changed = place;
        for used in values.uses(node) {
            let Some(user) = self.pass_last_use_on(used.value, place) else { continue };
            if user != changed {
                self.propagate(changed);
                changed = user;
            }
            self.tree[self.leaves + user].change -= Pressure::one_if(true, used.bank);
        }
        self.propagate(changed);
    }

    /// If the node at `place` was a value's last user, returns the place of the user at which it dies now.
    #[inline]
    fn pass_last_use_on(&mut self, value: u32, place: usize) -> Option<usize> {
        let last_use = &mut self.last_use[value as usize];
        if self.uses[*last_use as usize].place as usize != place {
            return None;
        }
        while *last_use != NO_USE {
            let user = self.uses[*last_use as usize];
            if !self.is_placed[user.place as usize] {
                return Some(user.place as usize);
            }
            *last_use = user.earlier;
        }
        None
    }

    #[inline(always)]
    fn combine_children(&mut self, index: usize) {
        self.tree[index] = self.tree[2 * index].then(self.tree[2 * index + 1]);
    }

    /// Updates the runs that contain the leaf at `place`.
    #[inline]
    fn propagate(&mut self, place: usize) {
        let mut index = (self.leaves + place) / 2;
        while index >= ROOT {
            self.combine_children(index);
            index /= 2;
        }
    }
}
