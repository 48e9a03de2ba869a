//! Solves liveness for any numbered things, along one of a function's graphs.
//!
//! The sets are shared, so time and memory follow the number of blocks and events, not blocks times live things.

use super::shared_sets::{Change, Members, Set, SharedSets};
use crate::{Block, Flow, Function, ListsIn, Scratch, TableIn};

/// About how many different sets are made for a block until all have settled.
const SETS_PER_BLOCK: usize = 3;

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

/// All that a block does to one word of the sets' bits.
#[derive(Clone, Copy, Default)]
struct Effect {
    index: u32,
    exposed: u64,
    defined: u64,
    used_at_end: u64,
}

/// A block while liveness is being solved.
#[derive(Clone, Copy, Default)]
struct Progress<'s> {
    effects: &'s [Effect],
    /// Nothing has become live into its successors since it was last updated.
    is_settled: bool,
}

#[derive(Clone, Copy, Default)]
struct Ends {
    live_in: Set,
    live_out: Set,
}

/// What is live at the start and at the end of each block. A phi's result is not live into its block.
pub struct LiveSets<'s> {
    /// Where the sets are.
    pub sets: SharedSets<'s>,
    ends: TableIn<'s, Block, Ends>,
}

impl<'s> LiveSets<'s> {
    /// The order of the `events` does not matter.
    pub fn solve(
        func: &Function,
        flow: Flow,
        sets: SharedSets<'s>,
        events: &[(Block, LiveEvent)],
        scratch: &'s Scratch,
    ) -> Self {
        if events.is_empty() {
            return LiveSets { sets, ends: scratch.table(Ends::default(), 0) };
        }
        let mut blocks = sum_up(func, events, sets.word_count(), scratch);
        let mut live = LiveSets { sets, ends: scratch.block_table(func, Ends::default()) };
        live.sets.reserve(SETS_PER_BLOCK * func.layout().len());
        let mut unsettled = func.layout().len();
        while unsettled > 0 {
            for &block in func.layout().iter().rev() {
                let progress = &mut blocks[block];
                if progress.is_settled {
                    continue;
                }
                progress.is_settled = true;
                unsettled -= 1;
                if !live.update(block, func.succs_in(flow, block), progress.effects) {
                    continue;
                }
                for &pred in func.preds_in(flow, block) {
                    if blocks[pred].is_settled {
                        blocks[pred].is_settled = false;
                        unsettled += 1;
                    }
                }
            }
        }
        live
    }

    /// Returns whether more is now live into the block.
    fn update(&mut self, block: Block, succs: &[Block], effects: &[Effect]) -> bool {
        let mut live_out = Set::EMPTY;
        for &succ in succs {
            live_out = self.sets.union(live_out, self.live_in(succ));
        }
        // Most blocks only pass on what is live.
        if effects.is_empty() {
            return self.set_ends(block, Ends { live_in: live_out, live_out });
        }
        let for_phis = effects.iter().filter(|effect| effect.used_at_end != 0);
        let for_phis = for_phis.map(|effect| Change { index: effect.index, removed: 0, inserted: effect.used_at_end });
        live_out = self.sets.changed(live_out, for_phis);

        let inside =
            |effect: &Effect| Change { index: effect.index, removed: effect.defined, inserted: effect.exposed };
        let live_in = self.sets.changed(live_out, effects.iter().map(inside));
        self.set_ends(block, Ends { live_in, live_out })
    }

    /// Returns whether more is now live into the block.
    #[inline]
    fn set_ends(&mut self, block: Block, new: Ends) -> bool {
        let ends = &mut self.ends[block];
        ends.live_out = new.live_out;
        if self.sets.are_equal(ends.live_in, new.live_in) {
            return false;
        }
        ends.live_in = new.live_in;
        true
    }

    /// What is live at the start of a block.
    #[inline]
    pub fn live_in(&self, block: Block) -> Set {
        self.ends[block].live_in
    }

    /// What is live at its end.
    #[inline]
    pub fn live_out(&self, block: Block) -> Set {
        self.ends[block].live_out
    }
}

/// Sums up each block's events in one effect for each word of bits that they touch.
fn sum_up<'s>(
    func: &Function,
    events: &[(Block, LiveEvent)],
    word_count: usize,
    scratch: &'s Scratch,
) -> TableIn<'s, Block, Progress<'s>> {
    let events = ListsIn::group_in(events, scratch);
    let mut blocks = scratch.block_table(func, Progress::default());
    let mut effects = scratch.list::<Effect>();
    // Where each word's effect is, if the block at hand has one.
    let places = scratch.slice_of(0, word_count);
    for &block in func.layout() {
        effects.clear();
        for &event in &events[block] {
            let (LiveEvent::Exposed(members) | LiveEvent::Defined(members) | LiveEvent::UsedAtEnd(members)) = event;
            let place = &mut places[members.index as usize];
            if effects.get(*place).is_none_or(|effect| effect.index != members.index) {
                *place = effects.len();
                effects.push(Effect { index: members.index, ..Effect::default() });
            }
            let effect = &mut effects[*place];
            match event {
                LiveEvent::Exposed(_) => effect.exposed |= members.bits,
                LiveEvent::Defined(_) => effect.defined |= members.bits,
                LiveEvent::UsedAtEnd(_) => effect.used_at_end |= members.bits,
            }
        }
        if !effects.is_empty() {
            blocks[block].effects = scratch.copy(&effects);
        }
    }
    blocks
}
