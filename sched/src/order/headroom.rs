//! Decides whether a node may be placed early without breaking the register budget, now or later.
//!
//! A greedy scheduler that only watches the current pressure fills the budget with early work, and then must exceed it
//! to finish anything. So, as in the banker's algorithm, a way out is always kept: the remaining nodes in the *base*
//! order. A node may jump that queue only if the nodes that it passes still fit. A segment tree over the base order
//! answers that in time that is logarithmic in their number.

use comber_mir::{List, Scratch};
use petgraph::graph::NodeIndex;

use super::Tracker;
use crate::dag::Values;
use crate::{Pressure, Region};

const NO_USE: u32 = u32::MAX;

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

/// The runs of the base order, in a segment tree. A placed node's leaf is zero.
///
/// The leaves are the second half of the list, and each other entry combines the two at twice its index. Nothing asks
/// about the nodes before the front, so an entry that covers any of them is not kept up to date.
struct Runs<'s> {
    tree: List<'s, Run>,
    /// The index of the first leaf.
    leaves: usize,
    /// Until something is asked, only the leaves are kept.
    is_combined: bool,
}

impl Runs<'_> {
    /// Updates the runs that contain the leaf at `place`, and no place before `front`.
    #[inline(always)]
    fn propagate(&mut self, front: usize, place: usize) {
        if !self.is_combined {
            return;
        }
        let mut passed = (self.leaves + front - 1) / 2;
        let mut index = (self.leaves + place) / 2;
        while index > passed {
            self.combine_children(index);
            index /= 2;
            passed /= 2;
        }
    }

    #[inline(always)]
    fn combine_children(&mut self, index: usize) {
        let children = &self.tree[2 * index..2 * index + 2];
        self.tree[index] = children[0].then(children[1]);
    }

    /// How much the pressure would rise while the unplaced nodes from `front` up to `place` run in base order.
    fn rise_between(&mut self, front: usize, place: usize) -> Pressure {
        if !self.is_combined {
            self.is_combined = true;
            for index in (1..self.leaves).rev() {
                self.combine_children(index);
            }
        }
        let mut low = self.leaves + front;
        let mut high = self.leaves + place;
        let mut head = Run::default();
        let mut tail_rise = Pressure::ZERO;
        while low < high {
            if low % 2 == 1 {
                head = head.then(self.tree[low]);
                low += 1;
            }
            if high % 2 == 1 {
                let run = self.tree[high - 1];
                tail_rise = run.rise.max(run.change + tail_rise);
            }
            low /= 2;
            high /= 2;
        }
        head.rise.max(head.change + tail_rise)
    }
}

pub(super) struct Headroom<'s> {
    values: &'s Values,
    pub tracker: Tracker<'s>,
    runs: Runs<'s>,
    /// The first place in the base order whose node is not placed.
    front: usize,
    is_placed: List<'s, bool>,
    /// For each value with several users, the entry of `users` for the last that is not placed.
    last_use: &'s mut [LastUse],
    users: List<'s, User>,
}

/// The last user of a value that has several.
#[derive(Clone, Copy)]
struct LastUse {
    /// Its entry in the list of the value's users.
    entry: u32,
    /// While that list is being made, how long it is.
    count: u32,
}

impl LastUse {
    const NONE: LastUse = LastUse { entry: NO_USE, count: 0 };
}

impl<'s> Headroom<'s> {
    pub fn new(values: &'s Values, scratch: &'s Scratch) -> Self {
        Headroom {
            values,
            tracker: Tracker::new(values, scratch),
            runs: Runs { tree: scratch.list(), leaves: 0, is_combined: false },
            front: 0,
            is_placed: scratch.list(),
            last_use: scratch.slice_of(LastUse::NONE, values.all.len()),
            users: scratch.list_for(values.all.len()),
        }
    }

    pub fn start(&mut self, region: &Region, base: &[NodeIndex]) {
        self.tracker.start(region);
        self.front = 0;
        self.is_placed.clear();
        self.is_placed.resize(base.len(), false);
        self.last_use[region.values.clone()].fill(LastUse::NONE);
        self.users.clear();
        self.runs.leaves = base.len();
        self.runs.is_combined = false;
        if self.runs.tree.len() < 2 * base.len() {
            self.runs.tree.resize(2 * base.len(), Run::default());
        }
        let leaves = &mut self.runs.tree[base.len()..];
        for (place, (&node, leaf)) in base.iter().zip(leaves).enumerate() {
            let footprint = self.values.footprint(node);
            let mut killed = Pressure::ZERO;
            for used in self.values.uses(footprint) {
                let users = self.tracker.value(used.value).users;
                if users > 1 {
                    let last = &mut self.last_use[used.value as usize];
                    self.users.push(User { place: place as u32, earlier: last.entry });
                    *last = LastUse { entry: self.users.len() as u32 - 1, count: last.count + 1 };
                    if last.count < users {
                        continue;
                    }
                }
                killed += Pressure::one(used.bank);
            }
            *leaf = Run { change: footprint.born - killed, rise: footprint.rise(killed) };
        }
    }

    /// Whether the node at `place` in the base order can go next.
    #[inline(always)]
    pub fn allows(&mut self, node: NodeIndex, place: usize, budget: Pressure) -> bool {
        place == self.front || self.allows_early(node, place, budget)
    }

    fn allows_early(&mut self, node: NodeIndex, place: usize, budget: Pressure) -> bool {
        let footprint = self.values.footprint(node);
        let room = (budget - self.tracker.current).max(Pressure::ZERO);
        let killed = self.tracker.killed(node);
        if !footprint.rise(killed).fits(room) {
            return false;
        }
        let growth = footprint.born - killed;
        growth.fits(Pressure::ZERO) || growth.fits(room.excess_over(self.runs.rise_between(self.front, place)))
    }

    #[inline(always)]
    pub fn place(&mut self, node: NodeIndex, place: usize) {
        self.is_placed[place] = true;
        if place != self.front {
            return self.place_early(node, place);
        }
        self.tracker.place(node);
        while self.is_placed.get(self.front) == Some(&true) {
            self.front += 1;
        }
    }

    /// Takes a node out of the base order. The values that it was the last to read there die at an earlier user.
    fn place_early(&mut self, node: NodeIndex, place: usize) {
        let Headroom { tracker, runs, front, is_placed, last_use, users, .. } = self;
        // The words of a tuple mostly move to one user, so the tree is updated only when the leaf changes.
        let mut changed = None;
        let leaf = &mut runs.tree[runs.leaves + place];
        if leaf.change != Pressure::ZERO || leaf.rise != Pressure::ZERO {
            *leaf = Run::default();
            changed = Some(place);
        }
        tracker.place_with(node, |used, _| {
            let entry = &mut last_use[used.value as usize].entry;
            let mut user = users[*entry as usize];
            if user.place as usize != place {
                return;
            }
            while is_placed[user.place as usize] {
                *entry = user.earlier;
                user = users[*entry as usize];
            }
            let heir = user.place as usize;
            if let Some(other) = changed.replace(heir)
                && other != heir
            {
                runs.propagate(*front, other);
            }
            runs.tree[runs.leaves + heir].change -= Pressure::one(used.bank);
        });
        if let Some(changed) = changed {
            runs.propagate(*front, changed);
        }
    }
}
