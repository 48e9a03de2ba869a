//! Turns a parallel copy into a sequence of moves.

use comber_mir::{List, Position};
use smallvec::{SmallVec, smallvec};

use super::program::Word;
use super::reg_set::RegSet;

/// A parallel copy of up to this many moves needs no allocation.
const USUAL_MOVES: usize = 128;

/// The temporary slot that holds a value while a cycle of moves goes round.
const CYCLE_SLOT: Location = Location::Temporary(0);
/// The temporary slot that holds a register's value while the register carries another between slots.
const CARRIER_SLOT: Location = Location::Temporary(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Location {
    Reg(u32),
    /// The spill slot that this word owns.
    Slot(Word),
    /// A slot that holds a value only within one parallel copy.
    Temporary(u8),
    Constant(u32),
}

impl Location {
    pub fn is_reg(self) -> bool {
        matches!(self, Location::Reg(_))
    }
}

/// One move of a parallel copy.
#[derive(Clone, Copy, Debug)]
pub(super) struct Move {
    pub to: Location,
    pub from: Location,
    /// The word, if all that this does is to store it in its own slot.
    pub saves: Option<Word>,
}

impl Move {
    pub fn new(to: Location, from: Location) -> Move {
        Move { to, from, saves: None }
    }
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

/// How far one move of a parallel copy has come.
#[derive(Clone, Copy, Default)]
struct Progress {
    /// The move that overwrites its source.
    overwriter: Option<u32>,
    /// How many moves have yet to read its destination.
    readers: u32,
    is_done: bool,
}

/// The moves of a parallel copy, sorted by destination, and how far each has come.
struct Pending<'p> {
    moves: &'p [Move],
    progress: &'p mut [Progress],
}

impl<'p> Pending<'p> {
    fn new(moves: &'p [Move], progress: &'p mut [Progress]) -> Self {
        let has_slot_destination = moves.last().is_some_and(|action| !action.to.is_reg());
        for (index, action) in moves.iter().enumerate() {
            if (action.from.is_reg() || has_slot_destination)
                && let Ok(overwriter) = moves.binary_search_by_key(&action.from, |action| action.to)
            {
                progress[index].overwriter = Some(overwriter as u32);
                progress[overwriter].readers += 1;
            }
        }
        Pending { moves, progress }
    }

    fn is_ready(&self, index: usize) -> bool {
        !self.progress[index].is_done && self.progress[index].readers == 0
    }

    /// Returns the move that this may have made ready.
    fn finish(&mut self, index: usize) -> Option<usize> {
        self.progress[index].is_done = true;
        let overwriter = self.progress[index].overwriter? as usize;
        self.progress[overwriter].readers -= 1;
        Some(overwriter)
    }
}

/// Appends edits at one place in the code.
pub(super) struct Sequencer<'e, 's> {
    pub edits: &'e mut List<'s, Edit>,
    pub at: Position,
    pub time: u32,
    /// Registers that hold nothing, before or after.
    pub spare: RegSet,
    /// The register to borrow where none is spare.
    pub lender: u32,
}

impl Sequencer<'_, '_> {
    /// Does all `moves` at once, and empties them.
    pub fn run(&mut self, moves: &mut List<Move>) {
        if moves.iter().any(|action| action.to == action.from) {
            moves.retain(|action| action.to != action.from);
        }
        if let [only] = moves[..] {
            self.emit(only);
        } else {
            moves.sort_unstable_by_key(|action| action.to);
            let mut progress: SmallVec<[Progress; USUAL_MOVES]> = smallvec![Progress::default(); moves.len()];
            let mut pending = Pending::new(moves, &mut progress);
            self.emit_stores(&mut pending);
            self.emit_chains(&mut pending);
            self.emit_cycles(&mut pending);
        }
        moves.clear();
    }

    /// Stores go first, by their sources, so that neighbours can become one wide access.
    fn emit_stores(&mut self, pending: &mut Pending) {
        let moves = pending.moves;
        let mut stores: SmallVec<[usize; USUAL_MOVES]> =
            (0..moves.len()).filter(|&index| !moves[index].to.is_reg()).collect();
        stores.sort_by_key(|&index| moves[index].from);
        for index in stores {
            if pending.is_ready(index) {
                self.emit(moves[index]);
                pending.finish(index);
            }
        }
    }

    fn emit_chains(&mut self, pending: &mut Pending) {
        for start in 0..pending.moves.len() {
            let mut next = Some(start);
            while let Some(index) = next
                && pending.is_ready(index)
            {
                self.emit(pending.moves[index]);
                next = pending.finish(index);
            }
        }
    }

    fn emit_cycles(&mut self, pending: &mut Pending) {
        let mut cycle = SmallVec::<[Move; 8]>::new();
        for start in 0..pending.moves.len() {
            cycle.clear();
            let mut next = Some(start);
            while let Some(index) = next
                && !pending.progress[index].is_done
            {
                cycle.push(pending.moves[index]);
                next = pending.finish(index);
            }
            self.emit_cycle(&cycle);
        }
    }

    /// Each move reads what the next one overwrites, and the last reads what the first does.
    fn emit_cycle(&mut self, cycle: &[Move]) {
        let Some((last, rest)) = cycle.split_last() else { return };
        if cycle.iter().all(|action| action.to.is_reg()) {
            for &action in rest {
                self.edits.push(Edit { at: self.at, time: self.time, action, swaps: true });
            }
            return;
        }
        self.emit(Move::new(CYCLE_SLOT, last.from));
        for &action in rest {
            self.emit(action);
        }
        self.emit(Move::new(last.to, CYCLE_SLOT));
    }

    /// A move between slots goes through a register, which is borrowed if none is spare.
    fn emit(&mut self, action: Move) {
        if action.to.is_reg() || action.from.is_reg() {
            self.push(action);
            return;
        }
        let must_borrow = self.spare.is_empty();
        let carrier = Location::Reg(self.spare.first().unwrap_or(self.lender));
        if must_borrow {
            self.push(Move::new(CARRIER_SLOT, carrier));
        }
        self.push(Move::new(carrier, action.from));
        self.push(Move::new(action.to, carrier));
        if must_borrow {
            self.push(Move::new(carrier, CARRIER_SLOT));
        }
    }

    fn push(&mut self, action: Move) {
        self.edits.push(Edit { at: self.at, time: self.time, action, swaps: false });
    }
}
