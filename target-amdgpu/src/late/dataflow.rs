//! Forward dataflow for passes whose own insertions change the state.

use comber_mir::{Block, Function, List, MinHeap, Scratch};

/// What may be in flight at some point.
pub(super) trait State<'s> {
    /// Nothing is in flight.
    fn new(scratch: &'s Scratch) -> Self;

    /// Adds what may be in flight on another path, and returns whether that is news.
    fn join(&mut self, other: &Self) -> bool;
}

/// What is known of a block so far.
struct Progress<'s, S, E> {
    start: S,
    edits: List<'s, E>,
    /// It has been visited with the state at its start as that is now.
    is_settled: bool,
}

/// Returns the edits that are right on every path.
///
/// `visit` gets the state at a block's start, and overwrites the other with that at its end, as if the edits that it
/// lists were made. The states at the blocks' starts only grow, so this ends even though more in flight at the start
/// can mean less at the end. Blocks are taken in layout order, so that one outside a loop is visited once.
#[inline]
pub(super) fn solve<'s, S: State<'s>, E: Copy + 's>(
    func: &Function,
    scratch: &'s Scratch,
    mut visit: impl FnMut(Block, &S, &mut S, &mut List<'s, E>),
) -> List<'s, E> {
    let layout = func.layout();
    let mut places = scratch.block_table(func, 0);
    let mut blocks = scratch.list_for(layout.len());
    for (place, &block) in layout.iter().enumerate() {
        places[block] = place as u32;
        blocks.push(Progress { start: S::new(scratch), edits: scratch.list(), is_settled: false });
    }
    let mut unvisited = 0..layout.len() as u32;
    let mut revisits = MinHeap::new(0, scratch);
    let mut end = S::new(scratch);
    let mut edits = scratch.list_for(func.inst_count());
    while let Some(place) = revisits.pop().or_else(|| unvisited.next()) {
        let block = layout[place as usize];
        let progress = &mut blocks[place as usize];
        edits.clear();
        visit(block, &progress.start, &mut end, &mut edits);
        assign(&mut progress.edits, &edits);
        progress.is_settled = true;
        for &succ in func.succs(block) {
            let progress = &mut blocks[places[succ] as usize];
            if progress.start.join(&end) && progress.is_settled {
                progress.is_settled = false;
                revisits.push(places[succ]);
            }
        }
    }
    edits.clear();
    for progress in &blocks {
        edits.extend_from_slice_copy(&progress.edits);
    }
    edits
}

/// Makes a list a copy of a slice.
#[inline(always)]
pub(super) fn assign<T: Copy>(list: &mut List<T>, items: &[T]) {
    list.clear();
    if !items.is_empty() {
        list.extend_from_slice_copy(items);
    }
}

/// Updates each item of a list, and keeps those for which that returns true.
#[inline(always)]
pub(super) fn update_all<T: Copy>(list: &mut List<T>, mut update: impl FnMut(&mut T) -> bool) {
    let items = &mut list[..];
    let mut kept = 0;
    for index in 0..items.len() {
        let mut item = items[index];
        if update(&mut item) {
            items[kept] = item;
            kept += 1;
        }
    }
    list.truncate(kept);
}

/// Adds a member to a small set, unless it is there.
#[inline]
pub(super) fn add_member<T: PartialEq>(set: &mut List<T>, member: T) {
    if !set.contains(&member) {
        set.push(member);
    }
}

/// Adds the missing members of `theirs` to a small set, and returns whether there were any.
#[inline]
pub(super) fn unite<T: Copy + PartialEq>(ours: &mut List<T>, theirs: &[T]) -> bool {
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
