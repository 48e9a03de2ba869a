//! The moves that lead from the state at the end of each block to the state that its successor starts from.

use comber_mir::Block;

use super::assign::Assigner;
use super::moves::{Location, Move, Sequencer};
use super::program::{BlockCode, PerWord, Word};
use super::reg_set::RegSet;

/// Where a block expects a live word.
#[derive(Clone, Copy)]
struct Home {
    reg: Option<u32>,
    /// Its slot must hold it.
    stored: bool,
}

impl Home {
    const SLOT: Home = Home { reg: None, stored: true };
}

impl Assigner<'_, '_> {
    pub(super) fn resolve_edges(&mut self) {
        // For each word, the start of the last block that was found to expect it in a register.
        let mut expected_at = PerWord::filled(0, self.program.word_count(), self.scratch);
        for block in &self.code.blocks {
            let pred_count = self.preds(block.block).len();
            if pred_count < 2 {
                continue;
            }
            for index in 0..pred_count {
                let pred = self.preds(block.block)[index];
                self.file.restore(&self.boundaries[self.program.place(pred)].exit);
                self.move_phi_values(pred, block);
                self.move_passing_words(block, &mut expected_at);
                self.emit_edge_moves(pred, block.block);
            }
        }
    }

    fn move_phi_values(&mut self, pred: Block, block: &BlockCode) {
        let program = self.program;
        for phi in block.phis {
            for (word, &value) in (phi.first.0..).map(Word).zip(program.phi_values(self.func, block, phi, pred)) {
                if program.words[word].end > block.start && value != Word::UNDEF {
                    let home = match self.births[word] {
                        Some(birth) => Home { reg: Some(birth.reg.into()), stored: false },
                        None => Home::SLOT,
                    };
                    self.bring_home(word, value, home);
                }
            }
        }
    }

    /// Only the registers that differ across the edge matter. A word that is in no register on either side is in its
    /// slot on both.
    fn move_passing_words(&mut self, block: &BlockCode, expected_at: &mut PerWord<u32>) {
        let program = self.program;
        let entry = self.boundaries[program.place(block.block)].entry;
        let differences = self.file.differences(&entry);
        for reg in (differences & entry.occupied).iter() {
            let word = entry.occupant(reg);
            let is_phi = program.words[word].defined == block.start;
            if !is_phi {
                expected_at[word] = block.start;
                self.bring_home(word, word, Home { reg: Some(reg), stored: entry.stored.contains(reg) });
            }
        }
        let live_in = self.live_in(block.block);
        for reg in (differences & self.file.occupied()).iter() {
            let word = self.file.occupant(reg);
            if expected_at[word] != block.start && program.is_among(word, self.code, live_in) {
                self.bring_home(word, word, Home::SLOT);
            }
        }
    }

    /// Adds the moves that put `source` where `word` is expected. The two differ only for a phi.
    fn bring_home(&mut self, word: Word, source: Word, home: Home) {
        let from = self.location(source);
        if let Some(reg) = home.reg
            && from != Location::Reg(reg)
        {
            self.moves.push(Move::new(Location::Reg(reg), from));
        }
        if !home.stored || self.program.is_constant(word) {
            return;
        }
        let to = self.slot(word);
        let is_there = !self.program.is_constant(source) && self.file.is_stored(source) && self.slot(source) == to;
        if !is_there {
            let saves = if word == source { Some(word) } else { None };
            self.moves.push(Move { to, from, saves });
        }
    }

    fn emit_edge_moves(&mut self, pred: Block, succ: Block) {
        if self.moves.is_empty() {
            return;
        }
        let block = if self.fit_before_branch(pred, succ) { pred } else { self.split_edge(pred, succ) };
        let mut sequencer = Sequencer {
            at: self.target.machine().before_terminators(self.func, block),
            time: self.code_of(pred).end,
            lender: self.lender,
            spare: self.file.free & !self.occupied_at_entry(succ),
            edits: &mut self.edits,
        };
        sequencer.run(&mut self.moves);
    }

    fn occupied_at_entry(&self, block: Block) -> RegSet {
        self.boundaries.get(self.program.place(block)).map_or(RegSet::EMPTY, |state| state.entry.occupied)
    }

    /// Whether the moves can be made in `pred`, because they write only registers that no other way out looks at.
    fn fit_before_branch(&self, pred: Block, succ: Block) -> bool {
        if self.succs(pred).len() == 1 {
            return true;
        }
        let mut in_use = self.file.occupied();
        for &other in self.succs(pred).iter().filter(|&&other| other != succ) {
            in_use |= self.occupied_at_entry(other);
        }
        self.moves.iter().all(|action| matches!(action.to, Location::Reg(reg) if !in_use.contains(reg)))
    }

    /// The new block goes at the end of the layout, and the wave's edges are stale until allocation is over.
    fn split_edge(&mut self, pred: Block, succ: Block) -> Block {
        let middle = self.func.new_block();
        self.target.add_jump(self.func, middle, succ);
        let mut next = self.func.last(pred);
        while let Some(branch) = next {
            let data = &mut self.func[branch];
            if data.is_phi() || data.blocks().next().is_none() {
                break;
            }
            data.replace_block(succ, middle);
            next = self.func.prev(branch);
        }
        middle
    }
}
