//! Solves liveness for any numbered things, along one of a function's graphs.
//!
//! The sets are shared, so time and memory follow the number of blocks and events, not blocks times live things.

use super::shared_sets::{Change, Members, Set, SharedSets};
use crate::{Block, Flow, Function, Lists, Table};

/// What a block does that liveness depends on.
#[derive(Clone, Copy, Debug)]
pub enum LiveEvent {
    /// It reads these before it writes them.
    Exposed(Members),
    /// It writes these.
    Defined(Members),
    /// A phi of a successor reads these.
    UsedAtEnd(Members),
}

/// What is live at the start and at the end of each block. A phi's result is not live into its block.
pub struct LiveSets {
    /// Where the sets are.
    pub sets: SharedSets,
    live_in: Table<Block, Set>,
    live_out: Table<Block, Set>,
}

impl LiveSets {
    /// The order of the `events` does not matter.
    pub fn solve(func: &Function, flow: Flow, sets: SharedSets, events: &[(Block, LiveEvent)]) -> Self {
        let mut live = LiveSets { sets, live_in: Table::default(), live_out: Table::default() };
        if events.is_empty() {
            return live;
        }
        let events = Lists::group(events);
        let mut is_stale = func.block_table(true);
        let mut stale_count = func.layout().len();
        while stale_count > 0 {
            for &block in func.layout().iter().rev() {
                if !is_stale[block] {
                    continue;
                }
                is_stale[block] = false;
                stale_count -= 1;
                if !live.update(block, func.succs_in(flow, block), &events[block]) {
                    continue;
                }
                for &pred in func.preds_in(flow, block) {
                    if !is_stale[pred] {
                        is_stale[pred] = true;
                        stale_count += 1;
                    }
                }
            }
        }
        live
    }

    /// Returns whether more is now live into the block.
    fn update(&mut self, block: Block, succs: &[Block], events: &[LiveEvent]) -> bool {
        let mut at_end = Set::EMPTY;
        for &succ in succs {
            at_end = self.sets.union(at_end, self.live_in[succ]);
        }
        let used_at_end = events.iter().filter_map(|event| match *event {
            LiveEvent::UsedAtEnd(members) => Some(Change::Insert(members)),
            _ => None,
        });
        at_end = self.sets.changed(at_end, used_at_end);
        self.live_out[block] = at_end;

        let defined = events.iter().filter_map(|event| match *event {
            LiveEvent::Defined(members) => Some(Change::Remove(members)),
            _ => None,
        });
        let exposed = events.iter().filter_map(|event| match *event {
            LiveEvent::Exposed(members) => Some(Change::Insert(members)),
            _ => None,
        });
        let at_start = self.sets.changed(at_end, defined.chain(exposed));
        if self.sets.are_equal(self.live_in[block], at_start) {
            return false;
        }
        self.live_in[block] = at_start;
        true
    }

    /// What is live at the start of a block.
    #[inline]
    pub fn live_in(&self, block: Block) -> Set {
        self.live_in[block]
    }

    /// What is live at its end.
    #[inline]
    pub fn live_out(&self, block: Block) -> Set {
        self.live_out[block]
    }
}
