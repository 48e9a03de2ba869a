//! The state that a block starts from: that of one predecessor, with places for the phis.
//!
//! At a loop's header it may also drop and reload words. Nothing here emits a move; `edges` makes each edge fit.

use std::ops::RangeInclusive;

use comber_mir::analysis::{Loop, Set};
use comber_mir::{Block, List, Loc, Result, Scratch};

use super::assign::Assigner;
use super::next_use::{AFTER_LOOP, Moment};
use super::program::{BlockCode, MAX_TUPLE, Step, Word};
use super::reg_set::RegSet;

/// Registers kept free before a loop that spills, so that tuples find room without moves.
const LOOP_SLACK: usize = 2;
/// A spilled word is reloaded before a loop only if one of so many of its first blocks uses it.
const RELOAD_HORIZON: usize = 128;

/// A live word of a phi, as it arrives on the primary edge.
#[derive(Clone, Copy)]
struct Arrival {
    phi: Word,
    value: Word,
    value_reg: Option<u32>,
}

/// The phis of a block, by where they are to live.
pub(super) struct Phis<'s> {
    in_registers: List<'s, Arrival>,
    in_memory: List<'s, Arrival>,
}

impl<'s> Phis<'s> {
    pub fn new(scratch: &'s Scratch) -> Self {
        Phis { in_registers: scratch.list(), in_memory: scratch.list() }
    }

    fn send_to_memory(&mut self, mut test: impl FnMut(&Arrival) -> bool) {
        if !self.in_registers.iter().any(&mut test) {
            return;
        }
        self.in_memory.extend(self.in_registers.iter().copied().filter(&mut test));
        self.in_registers.retain(|arrival| !test(arrival));
    }
}

impl<'s> Assigner<'s, '_> {
    pub(super) fn enter_block(&mut self, block: &BlockCode) -> Result<()> {
        let program = self.program;
        let innermost_loop = program.loops.innermost(block.block).map(|id| self.loop_times(id));
        self.now = Moment { time: block.start, block_end: block.end, innermost_loop };
        let mut phis = std::mem::replace(&mut self.phis, Phis::new(self.scratch));
        match self.primary_pred(block.block) {
            Some(pred) => self.take_over(pred, block, &mut phis),
            None => self.place_inputs(block)?,
        }
        match program.loops.headed_by(block.block) {
            Some(id) => {
                self.prepare_loop(id, &mut phis);
                self.make_way_in_loop(self.loop_times(id));
            }
            None => phis.send_to_memory(|arrival| arrival.value_reg.is_none() && program.needs_storage(arrival.value)),
        }
        self.place_phis(block, &mut phis);
        for arrival in &phis.in_memory {
            self.keep_in_memory(block, arrival);
        }
        for lifted in &self.lifted {
            if !self.file.holds(lifted.word) {
                self.file.mark_stored(lifted.word);
            }
        }
        self.lifted.clear();
        for &Arrival { phi, .. } in &phis.in_registers {
            let Some(reg) = self.file.reg(phi) else { continue };
            self.define(phi, reg);
            self.hints.anchor_web(program, phi, reg);
        }
        phis.in_registers.clear();
        phis.in_memory.clear();
        self.phis = phis;
        Ok(())
    }

    /// The blocks from a loop's header to its last latch.
    fn loop_code(&self, id: Loop) -> &'s [BlockCode<'s>] {
        let program = self.program;
        let header = program.loops[id].header;
        let places = self.func.preds(header).iter().map(|&pred| program.place(pred));
        let latch = places.filter(|&place| place < self.code.blocks.len()).max();
        &self.code.blocks[program.place(header)..=latch.expect("a loop has a latch")]
    }

    fn loop_times(&self, id: Loop) -> RangeInclusive<u32> {
        let blocks = self.loop_code(id);
        blocks[0].start..=blocks[blocks.len() - 1].end
    }

    /// The predecessor whose state a block takes over. Moves are left to the other edges, so it is the one where they
    /// would hurt most: a critical edge, or else the block that could otherwise vanish.
    fn primary_pred(&self, block: Block) -> Option<Block> {
        if let &[only] = self.preds(block) {
            return Some(only);
        }
        let earlier =
            self.preds(block).iter().copied().filter(|&pred| self.program.place(pred) < self.boundaries.len());
        earlier.min_by_key(|&pred| {
            let is_critical = self.succs(pred).len() > 1;
            let code = self.code_of(pred);
            (!is_critical, code.end - code.start)
        })
    }

    /// Starts from the state at the end of `pred`, without the words that die on the edge.
    fn take_over(&mut self, pred: Block, block: &BlockCode, phis: &mut Phis) {
        let program = self.program;
        if self.last_block != Some(pred) {
            self.file.restore(&self.boundaries[program.place(pred)].exit);
        }
        for phi in block.phis {
            for (word, &value) in (phi.first.0..).map(Word).zip(program.phi_values(self.func, block, phi, pred)) {
                if program.words[word].end > block.start {
                    phis.in_registers.push(Arrival { phi: word, value, value_reg: self.file.reg(value) });
                }
            }
        }
        let live_in = self.live_in(block.block);
        if live_in != self.code.live().live_out(pred) {
            for reg in self.file.occupied().iter() {
                if !program.is_among(self.file.occupant(reg), self.code, live_in) {
                    self.file.forget(reg);
                }
            }
        }
    }

    pub(super) fn live_in(&self, block: Block) -> Set {
        self.code.live().live_in(block)
    }

    fn place_inputs(&mut self, block: &BlockCode) -> Result<()> {
        for &(word, reg) in &self.code.inputs {
            if self.program.words[word].end > block.start {
                self.grow_to(reg + 1, Loc::NONE)?;
                self.define(word, reg);
            }
        }
        Ok(())
    }

    /// Decides before a loop what it keeps in registers: what it uses soonest, and the rest only if there is room.
    fn prepare_loop(&mut self, id: Loop, phis: &mut Phis) {
        let blocks = self.loop_code(id);
        let excess = self.code.loop_pressures[id].saturating_sub(self.budget.limit) as usize;
        let passing = self.code.live().sets.weight(self.live_in(blocks[0].block));
        if excess == 0 && passing == self.file.occupied().len() {
            return;
        }
        let ranked = self.rank_for_loop(blocks, phis);
        let used = ranked.partition_point(|&(next_use, _)| next_use < AFTER_LOOP);
        let slack = if excess > 0 { LOOP_SLACK } else { 0 };
        let live = passing as usize + phis.in_registers.len();
        let room = (self.budget.limit as usize).saturating_sub(slack);
        let kept = live.saturating_sub(excess + slack).max(used).min(room);

        let mut dropped: Vec<Word> = ranked.iter().skip(kept).map(|&(_, word)| word).collect();
        for &word in &dropped {
            if let Some(reg) = self.file.reg(word) {
                self.file.forget(reg);
            }
        }
        dropped.sort_unstable();
        phis.send_to_memory(|arrival| dropped.binary_search(&arrival.phi).is_ok());
        for &(_, word) in &ranked[..kept.min(used)] {
            let is_absent = !self.file.holds(word) && self.program.words[word].defined < self.now.time;
            if is_absent && let Some(reg) = self.free_run(&[word], 1, self.file.free) {
                self.file.put(word, reg);
            }
        }
    }

    /// The words that a loop could keep in registers, with their next uses, soonest first.
    fn rank_for_loop(&mut self, blocks: &[BlockCode], phis: &Phis) -> Vec<(u32, Word)> {
        let live_in = self.live_in(blocks[0].block);
        let mut words: Vec<Word> = self.file.occupied().iter().map(|reg| self.file.occupant(reg)).collect();
        words.extend(phis.in_registers.iter().map(|arrival| arrival.phi));
        for block in blocks.iter().take(RELOAD_HORIZON) {
            self.program.visit_uses(self.func, self.code, block, self.succs(block.block), |word, _| {
                if !self.file.holds(word) && self.program.is_among(word, self.code, live_in) {
                    words.push(word);
                }
            });
        }
        let mut ranked: Vec<(u32, Word)> = words.into_iter().map(|word| (self.next_use(word), word)).collect();
        ranked.sort_unstable();
        ranked.dedup();
        ranked
    }

    /// First the phis that can stay where their values are, then the tuples, then the rest.
    fn place_phis(&mut self, block: &BlockCode, phis: &mut Phis) {
        for arrival in &phis.in_registers {
            if let Some(reg) = arrival.value_reg
                && self.suits_phi(arrival.phi, reg)
                && self.file.free.contains(reg)
            {
                self.file.put(arrival.phi, reg);
            }
        }
        let affinity = &self.program.affinity;
        let words = phis.in_registers.iter().map(|arrival| arrival.phi);
        let in_tuples = words.clone().filter(|&phi| affinity.is_in_group(phi));
        let alone = words.filter(|&phi| !affinity.is_in_group(phi));
        let is_header = self.program.loops.headed_by(block.block).is_some();
        for phi in in_tuples.chain(alone) {
            if !self.file.holds(phi) {
                self.place_phi(phi, is_header);
            }
        }
        phis.send_to_memory(|arrival| !self.file.holds(arrival.phi));
    }

    /// Whether a phi's tuple allows it this register. If so, the tuple's other words are promised theirs.
    fn suits_phi(&mut self, phi: Word, reg: u32) -> bool {
        if let Some(promised) = self.hints.promised(phi) {
            return promised == reg;
        }
        let Some((group, offset)) = self.program.affinity.group(phi) else { return true };
        let origin = reg as i32 - offset;
        let fits = self.group_fits(group, origin, self.file.free);
        if fits {
            self.promise(group, origin);
        }
        fits
    }

    /// Gives a phi a register, if one is free.
    fn place_phi(&mut self, phi: Word, is_header: bool) {
        if is_header {
            self.make_room_for_group(phi);
        }
        if self.file.free.is_empty() {
            self.grow();
        }
        let promised = self.hints.promised(phi).filter(|&reg| self.file.free.contains(reg));
        if let Some(reg) = promised.or_else(|| self.free_run(&[phi], 1, self.file.free)) {
            self.file.put(phi, reg);
        }
    }

    /// Moves words aside before a loop, where that is cheap, for a tuple that it carries.
    fn make_room_for_group(&mut self, phi: Word) {
        let Some((group, _)) = self.program.affinity.group(phi) else { return };
        let (low, run) = group.extent();
        let is_started = group.words().any(|word| self.file.holds(word) || self.hints.promised(word).is_some());
        let has_room = self.hints.lowest(self.file.free, run).is_some();
        let could_have_room = run.len as usize <= MAX_TUPLE && self.file.free.len() >= run.len;
        if is_started || has_room || !could_have_room {
            return;
        }
        let nobody = &[Word::UNDEF; MAX_TUPLE][..run.len as usize];
        if let Some(first) = self.find_room(nobody, run.align, RegSet::EMPTY) {
            self.promise(group, first as i32 - low);
        }
    }

    /// Makes a phi live in a slot: that of its first value if this dies, and of its next if that comes late enough.
    fn keep_in_memory(&mut self, block: &BlockCode, &Arrival { phi, value, .. }: &Arrival) {
        let program = self.program;
        let edge_times = self.preds(block.block).iter().map(|&pred| self.code_of(pred).end);
        let first_edge = edge_times.clone().min().unwrap_or(0);
        let last_edge = edge_times.max().unwrap_or(0);
        let may_share = self.owners.is_alone(phi);
        self.file.mark_stored(phi);
        if may_share && program.needs_storage(value) && self.slot_end(value) <= first_edge {
            self.owners.share(phi, value, program.words[phi].end);
        }
        self.owners.extend(phi, last_edge);
        if may_share && let Some(next) = self.successor_in_slot(block, phi) {
            self.owners.share(next, phi, program.words[next].end);
        }
    }

    /// The value that a loop's phi takes in the next iteration, if that can be stored over it.
    fn successor_in_slot(&self, block: &BlockCode, phi: Word) -> Option<Word> {
        let program = self.program;
        let latch = self.preds(block.block).iter().find(|&&pred| program.place(pred) >= program.place(block.block))?;
        let next = program.phi_value(self.func, block, phi, *latch)?;
        let defined = program.words[next].defined;
        let is_free = program.needs_storage(next) && self.owners.is_alone(next);
        let is_phi = matches!(self.code.steps[defined as usize], Step::Boundary);
        if is_free && !is_phi && defined >= program.words[phi].end { Some(next) } else { None }
    }
}
