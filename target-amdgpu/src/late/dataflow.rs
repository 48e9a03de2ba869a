//! Forward dataflow for passes whose own insertions change the state.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use comber_mir::{Block, Function};

/// What may be in flight at some point. The default is nothing.
pub(super) trait State: Clone + Default {
    /// Adds what may be in flight on another path, and returns whether that is news.
    fn join(&mut self, other: &Self) -> bool;
}

/// Returns the edits that are right on every path.
///
/// `visit` turns the state at a block's start into that at its end, as if the edits that it lists were made. The states
/// at the blocks' starts only grow, so this ends even though more in flight at the start can mean less at the end.
/// Blocks are taken in layout order, so that one outside a loop is visited once.
pub(super) fn solve<S: State, E: Clone>(func: &Function, mut visit: impl FnMut(Block, &mut S, &mut Vec<E>)) -> Vec<E> {
    let layout = func.layout();
    let mut places = func.block_table(0);
    for (place, &block) in layout.iter().enumerate() {
        places[block] = place;
    }
    let mut starts = vec![S::default(); layout.len()];
    let mut edits = vec![Vec::new(); layout.len()];
    let mut is_queued = vec![true; layout.len()];
    let mut work: BinaryHeap<_> = (0..layout.len()).map(Reverse).collect();
    let mut state = S::default();
    while let Some(Reverse(place)) = work.pop() {
        is_queued[place] = false;
        state.clone_from(&starts[place]);
        edits[place].clear();
        visit(layout[place], &mut state, &mut edits[place]);
        for &succ in func.succs(layout[place]) {
            let succ_place = places[succ];
            let has_grown = starts[succ_place].join(&state);
            if has_grown && !is_queued[succ_place] {
                is_queued[succ_place] = true;
                work.push(Reverse(succ_place));
            }
        }
    }
    edits.concat()
}

/// Adds a member to a small set, unless it is there.
pub(super) fn add_member<T: PartialEq>(set: &mut Vec<T>, member: T) {
    if !set.contains(&member) {
        set.push(member);
    }
}

/// Adds the missing members of `theirs` to a small set, and returns whether there were any.
pub(super) fn unite<T: Copy + PartialEq>(ours: &mut Vec<T>, theirs: &[T]) -> bool {
    let known = ours.len();
    for &member in theirs {
        add_member(ours, member);
    }
    ours.len() > known
}

/// Sets our flag if theirs is set, and returns whether that changed it.
pub(super) fn unite_flags(ours: &mut bool, theirs: bool) -> bool {
    let is_news = theirs && !*ours;
    *ours |= theirs;
    is_news
}
