//! The moves that lead from the state at the end of each block to the state that its successor starts from.

use comber_mir::{Block, Table};

use super::assign::Assigner;
use super::file::Resident;
use super::moves::{Location, Move, Sequencer};
use super::program::{BlockCode, PhiMove, Word};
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
        let mut homes = Table::new(Home::SLOT);
        let mut phi_moves = Vec::new();
        for (place, block) in self.code.blocks.iter().enumerate() {
            if self.preds(block.block).len() < 2 {
                continue;
            }
            let entry = self.boundaries[place].entry.clone();
            for &Resident { word, reg, stored } in &self.file.saved[entry.clone()] {
                homes[word] = Home { reg: Some(reg.into()), stored };
            }
            for index in 0..self.preds(block.block).len() {
                let pred = self.preds(block.block)[index];
                phi_moves.clear();
                phi_moves.extend(self.program.phi_moves(self.func, block, pred));
                self.collect_edge_moves(pred, block, &phi_moves, &homes);
                self.emit_edge_moves(pred, block.block);
            }
            for resident in &self.file.saved[entry] {
                homes[resident.word] = Home::SLOT;
            }
        }
    }

    /// A word that is in no register on either side of the edge is in its slot on both, and needs nothing.
    fn collect_edge_moves(&mut self, pred: Block, block: &BlockCode, phi_moves: &[PhiMove], homes: &Table<Word, Home>) {
        let program = self.program;
        let exit = self.boundaries[program.place(pred)].exit.clone();
        self.file.restore(exit.clone());
        for &PhiMove { phi, value } in phi_moves {
            if program.words[phi].end > block.start && value != Word::UNDEF {
                self.bring_home(phi, value, homes[phi]);
            }
        }
        for index in self.boundaries[program.place(block.block)].entry.clone() {
            let word = self.file.saved[index].word;
            let is_phi = program.words[word].defined == block.start;
            if !is_phi {
                self.bring_home(word, word, homes[word]);
            }
        }
        for index in exit {
            let word = self.file.saved[index].word;
            if homes[word].reg.is_none() && self.code.is_among(word, self.live_in(block.block)) {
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
        let is_there = !self.program.is_constant(source) && self.file.stored[source] && self.slot(source) == to;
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
            spare: self.file.free & !self.occupied_at_entry(succ),
            edits: &mut self.edits,
        };
        sequencer.run(&mut self.moves);
    }

    fn occupied_at_entry(&self, block: Block) -> RegSet {
        self.boundaries.get(self.program.place(block)).map_or(RegSet::EMPTY, |state| state.occupied_at_entry)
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
