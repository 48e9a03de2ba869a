//! Turns a parallel copy into a sequence of moves.

use comber_mir::Position;

use super::file::RegSet;
use super::program::Word;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Location {
    Reg(u32),
    /// The spill slot that this word owns.
    Slot(Word),
    /// One of two slots that hold a value only within one parallel copy.
    Temporary(u8),
    Constant(u32),
}

/// One move of a parallel copy.
#[derive(Clone, Copy, Debug)]
pub(super) struct Move {
    pub to: Location,
    pub from: Location,
    /// The word, if all that this does is to store it in its own slot.
    pub saves: Option<Word>,
}

/// A move that has a register on at least one side, at its place in the code.
#[derive(Clone, Copy, Debug)]
pub(super) struct Edit {
    pub at: Position,
    pub time: u32,
    pub action: Move,
    /// The two registers exchange their values.
    pub swaps: bool,
}

/// Appends edits that do all `moves` at once, and empties them. `spare` registers hold nothing, before or after.
pub(super) fn sequence(moves: &mut Vec<Move>, spare: RegSet, at: Position, time: u32, edits: &mut Vec<Edit>) {
    let mut push = |action: Move, swaps: bool| edits.push(Edit { at, time, action, swaps });
    let plain = |to, from| Move { to, from, saves: None };
    let mut emit = |action: Move, swaps: bool| {
        if matches!(action.to, Location::Reg(_)) || matches!(action.from, Location::Reg(_)) {
            return push(action, swaps);
        }
        let carrier = Location::Reg(spare.first().unwrap_or(0));
        if spare.is_empty() {
            push(plain(Location::Temporary(1), carrier), false);
        }
        push(plain(carrier, action.from), false);
        push(plain(action.to, carrier), false);
        if spare.is_empty() {
            push(plain(carrier, Location::Temporary(1)), false);
        }
    };

    moves.retain(|action| action.to != action.from);
    if let [only] = moves[..] {
        emit(only, false);
        return moves.clear();
    }
    moves.sort_by_key(|action| action.to);
    let writer = |moves: &[Move], location: Location| moves.binary_search_by_key(&location, |action| action.to).ok();
    // How many moves have yet to read each move's destination; `None` once the move is done.
    let mut readers = vec![Some(0u32); moves.len()];
    for index in moves.iter().filter_map(|action| writer(moves, action.from)) {
        readers[index] = readers[index].map(|count| count + 1);
    }
    // Stores go first, and then the rest by their destinations, so that neighbours can become one wide access.
    let mut stores: Vec<usize> =
        (0..moves.len()).filter(|&index| !matches!(moves[index].to, Location::Reg(_))).collect();
    stores.sort_by_key(|&index| moves[index].from);
    for index in stores {
        if readers[index] == Some(0) {
            emit(moves[index], false);
            readers[index] = None;
            writer(moves, moves[index].from)
                .inspect(|&source| readers[source] = readers[source].map(|count| count - 1));
        }
    }
    for start in 0..moves.len() {
        let mut next = Some(start);
        while let Some(index) = next.filter(|&index| readers[index] == Some(0)) {
            emit(moves[index], false);
            readers[index] = None;
            next = writer(moves, moves[index].from);
            next.inspect(|&source| readers[source] = readers[source].map(|count| count - 1));
        }
    }

    // What is left is cycles.
    for start in 0..moves.len() {
        let path = std::iter::successors(Some(start), |&index| writer(moves, moves[index].from));
        let cycle: Vec<Move> = path.map_while(|index| readers[index].take().map(|_| moves[index])).collect();
        let Some((last, rest)) = cycle.split_last() else { continue };
        if cycle.iter().all(|action| matches!(action.to, Location::Reg(_))) {
            rest.iter().for_each(|&action| emit(action, true));
        } else {
            emit(plain(Location::Temporary(0), last.from), false);
            rest.iter().for_each(|&action| emit(action, false));
            emit(plain(last.to, Location::Temporary(0)), false);
        }
    }
    moves.clear();
}
