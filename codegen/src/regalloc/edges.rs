//! Block boundaries: the state that a block starts from, and the moves that make each edge lead to it.

use std::ops::RangeInclusive;

use comber_mir::analysis::Loop;
use comber_mir::{Block, Loc, Position, Result, Table};

use super::assign::Assigner;
use super::file::{RegSet, Residence};
use super::moves::{Location, Move, sequence};
use super::next_use::{AFTER_LOOP, Moment};
use super::program::{BlockCode, MAX_TUPLE, Word};

impl Assigner<'_, '_> {
    fn place(&self, block: Block) -> usize {
        self.program.places[block] as usize
    }

    fn loop_code(&self, id: Loop) -> &[BlockCode] {
        let header = self.place(self.program.loops[id].header);
        let last = self.program.loops.blocks(id).iter().map(|&block| self.place(block)).max();
        &self.code.blocks[header..=last.unwrap_or(header)]
    }

    fn loop_times(&self, id: Loop) -> RangeInclusive<u32> {
        let header = self.program.loops[id].header;
        let latch =
            self.func.preds(header).iter().map(|&pred| self.place(pred)).filter(|&at| at < self.code.blocks.len());
        self.code.blocks[self.place(header)].start..=self.code.blocks[latch.max().unwrap_or(0)].end
    }

    /// The predecessor whose state a block takes over. Moves are left to the other edges, so it is the one where they
    /// would hurt most: a critical edge, or else the block that could otherwise vanish.
    fn primary_pred(&self, code: &BlockCode) -> Option<Block> {
        let preds = self.func.preds_in(self.bank.flow, code.block).iter().copied();
        preds.filter(|&pred| self.place(pred) < self.exits.len()).min_by_key(|&pred| {
            let pred_code = &self.code.blocks[self.place(pred)];
            (self.func.succs_in(self.bank.flow, pred).len() == 1, pred_code.end - pred_code.start)
        })
    }

    pub(super) fn enter_block(&mut self, code: &BlockCode) -> Result<()> {
        let program = self.program;
        let innermost_loop = program.loops.innermost(code.block).map(|id| self.loop_times(id));
        self.now = Moment { time: code.start, block_end: code.end, innermost_loop };
        let pred = self.primary_pred(code);
        let is_phi = |word: &Word| program.words[*word].defined == code.start;
        let mut phis = Vec::new();
        if let Some(pred) = pred {
            if self.place(pred) + 1 != self.exits.len() {
                self.file.restore(&self.exits[self.program.places[pred] as usize]);
            }
            let is_live = |&(phi, _): &(Word, Word)| program.words[phi].end > code.start;
            let moves = program.phi_moves(self.func, code, pred).filter(is_live);
            phis.extend(moves.map(|(phi, value)| (phi, value, self.file.reg(value))));
        }
        let mut through = Vec::with_capacity(code.live_in.len());
        through.extend(code.live_in.iter().filter(|word| !is_phi(word)).map(|&word| self.file.residence(word)));
        let held = through.iter().filter(|home| home.reg.is_some()).count();
        if held != self.file.occupied().len() as usize {
            self.file.restore(&through);
        }
        if code.start == 0 {
            self.place_inputs(code)?;
        }

        let mut in_memory = Vec::new();
        match program.loops.headed_by(code.block) {
            Some(id) => {
                self.prepare_loop(id, &through, &mut phis, &mut in_memory);
                self.make_way_in_loop(self.loop_times(id), &through);
            }
            None => {
                let is_spilled = |value: Word| value != Word::UNDEF && program.words[value].constant.is_none();
                in_memory.extend(phis.extract_if(.., |&mut (_, value, reg)| reg.is_none() && is_spilled(value)));
            }
        }
        self.place_phis(code, &phis, &mut in_memory);
        for (phi, value, _) in in_memory {
            self.keep_in_memory(code, phi, value);
        }
        for (word, _) in self.lifted.drain(..) {
            self.file.stored[word] |= self.file.reg(word).is_none();
        }
        let after = self.func.after_phis(code.block);
        for &(phi, ..) in &phis {
            let Some(reg) = self.file.reg(phi) else { continue };
            self.define(phi, reg, after);
            self.hints.anchor_web(program, phi, reg);
        }
        self.entries.push(code.live_in.iter().map(|&word| self.file.residence(word)).collect());
        Ok(())
    }

    fn place_inputs(&mut self, code: &BlockCode) -> Result<()> {
        for &(word, reg) in self.code.inputs.iter().filter(|(word, _)| code.live_in.contains(word)) {
            while reg >= self.file.size {
                self.grow().then_some(()).ok_or_else(|| self.exhausted(Loc::NONE))?;
            }
            self.define(word, reg, self.func.start(code.block));
        }
        Ok(())
    }

    /// Decides before a loop what it keeps in registers: what it uses soonest, and the rest only if there is room.
    fn prepare_loop(&mut self, id: Loop, through: &[Residence], phis: &mut Vec<Phi>, in_memory: &mut Vec<Phi>) {
        let pressure = self.loop_code(id).iter().map(|code| code.pressure).max().unwrap_or(0);
        let excess = pressure.saturating_sub(self.budget.limit) as usize;
        if excess == 0 && through.iter().all(|home| home.reg.is_some()) {
            return;
        }
        let words = through.iter().map(|home| home.word).chain(phis.iter().map(|&(phi, ..)| phi));
        let mut ranked: Vec<(u32, Word)> = words.map(|word| (self.next_use(word), word)).collect();
        let is_absent = |word: Word| self.file.reg(word).is_none() && self.program.words[word].defined < self.now.time;
        ranked.sort_by_key(|&(next_use, word)| (next_use >= AFTER_LOOP && is_absent(word), next_use, word));
        let used = ranked.partition_point(|&(next_use, _)| next_use < AFTER_LOOP);
        let slack = if excess > 0 { LOOP_SLACK } else { 0 };
        let kept = ranked.len().saturating_sub(excess + slack).max(used).min(self.budget.limit as usize - slack);

        let mut dropped = Table::new(false);
        for &(_, word) in ranked.iter().skip(kept) {
            dropped[word] = true;
            self.file.reg(word).inspect(|&reg| self.file.vacate(reg));
            self.file.stored[word] = true;
        }
        in_memory.extend(phis.extract_if(.., |&mut (phi, ..)| dropped[phi]));
        for &(_, word) in &ranked[..kept.min(used)] {
            let is_absent = self.file.reg(word).is_none() && self.program.words[word].defined < self.now.time;
            if is_absent && let Some(reg) = self.free_run(&[word], 1, self.file.free) {
                self.file.put(word, reg);
            }
        }
    }

    /// First the phis that can stay where their values are, then the tuples, then the rest.
    fn place_phis(&mut self, code: &BlockCode, phis: &[Phi], in_memory: &mut Vec<Phi>) {
        let affinity = &self.program.affinity;
        for &(phi, _, reg) in phis {
            let Some(reg) = reg else { continue };
            let stays = match affinity.group(phi) {
                _ if self.hints.promised(phi).is_some() => self.hints.promised(phi) == Some(reg),
                Some((group, offset)) => {
                    let fits = self.group_fits(group, reg as i32 - offset, self.file.free);
                    fits.then(|| self.promise(group, reg as i32 - offset)).is_some()
                }
                None => true,
            };
            if stays && self.file.free.contains(reg) {
                self.file.put(phi, reg);
            }
        }
        let in_tuple = |phi: &&Phi| affinity.group(phi.0).is_some();
        for entry @ &(phi, ..) in phis.iter().filter(in_tuple).chain(phis.iter().filter(|phi| !in_tuple(phi))) {
            if self.file.reg(phi).is_some() {
                continue;
            }
            if self.program.loops.headed_by(code.block).is_some() {
                self.make_room_for_group(phi);
            }
            if self.file.free.is_empty() {
                self.grow();
            }
            let promised = self.hints.promised(phi).filter(|&reg| self.file.free.contains(reg));
            match promised.or_else(|| self.free_run(&[phi], 1, self.file.free)) {
                Some(reg) => self.file.put(phi, reg),
                None => in_memory.push(*entry),
            }
        }
        in_memory.extend(
            phis.iter().filter(|(phi, ..)| {
                self.file.reg(*phi).is_none() && self.lifted.iter().any(|(lifted, _)| lifted == phi)
            }),
        );
    }

    /// Moves words aside before a loop, where that is cheap, for a tuple that it carries.
    fn make_room_for_group(&mut self, phi: Word) {
        let Some((group, _)) = self.program.affinity.group(phi) else { return };
        let (low, len) = group.extent();
        let is_unplaced =
            |&(word, _): &(Word, i32)| self.file.reg(word).is_none() && self.hints.promised(word).is_none();
        if !group.members.iter().all(is_unplaced) || self.hints.lowest(self.file.free, len, group.align).is_some() {
            return;
        }
        if len as usize <= MAX_TUPLE && self.file.free.len() >= len {
            let first = self.find_room(&[Word::UNDEF; MAX_TUPLE][..len as usize], group.align, RegSet::default());
            first.inspect(|&first| self.promise(group, first as i32 - low));
        }
    }

    /// Makes a phi live in a slot: that of its first value if this dies, and of its next if that comes late enough.
    fn keep_in_memory(&mut self, code: &BlockCode, phi: Word, first_value: Word) {
        let (program, words) = (self.program, &self.program.words);
        self.file.stored[phi] = true;
        let preds = self.func.preds_in(self.bank.flow, code.block).to_vec();
        let ends = || preds.iter().map(|&pred| self.code.blocks[program.places[pred] as usize].end);
        let (first_edge, last_edge) = (ends().min().unwrap_or(0), ends().max().unwrap_or(0));
        let is_spillable = |word: Word| word != Word::UNDEF && words[word].constant.is_none();
        let is_alone = self.owners.is_alone(phi);
        if is_alone && is_spillable(first_value) && self.slot_end(first_value) <= first_edge {
            self.owners.share(phi, first_value, words[phi].end);
        }
        self.owners.extend(phi, last_edge);
        let latch = preds.iter().copied().find(|&pred| self.place(pred) >= self.place(code.block));
        let next = latch.and_then(|latch| program.phi_value(self.func, code, phi, latch));
        if let Some(next) = next.filter(|&next| is_alone && is_spillable(next) && self.owners.is_alone(next))
            && words[next].defined >= words[phi].end
            && !matches!(self.code.steps[words[next].defined as usize], super::program::Step::Boundary)
        {
            self.owners.share(next, phi, words[next].end);
        }
    }

    pub(super) fn resolve_edges(&mut self) {
        let mut values = Table::with_len(None, self.program.word_count);
        for (place, code) in self.code.blocks.iter().enumerate() {
            let preds = self.func.preds_in(self.bank.flow, code.block);
            for pred in if preds.len() > 1 { preds.to_vec() } else { Vec::new() } {
                self.program.phi_moves(self.func, code, pred).for_each(|(phi, value)| values[phi] = Some(value));
                self.file.restore(&self.exits[self.program.places[pred] as usize]);
                for index in 0..self.entries[place].len() {
                    let home = self.entries[place][index];
                    self.add_edge_moves(home, values[home.word].take());
                }
                self.program.phi_moves(self.func, code, pred).for_each(|(phi, _)| values[phi] = None);
                self.emit_edge_moves(pred, code.block);
            }
        }
    }

    /// Adds the moves that bring a word home. A phi's word comes from its `value`.
    fn add_edge_moves(&mut self, home: Residence, value: Option<Word>) {
        let source = value.unwrap_or(home.word);
        if source == Word::UNDEF {
            return;
        }
        let (from, constant) = (self.location(source), self.program.words[source].constant);
        if let Some(reg) = home.reg.map(|reg| Location::Reg(reg.into())).filter(|&reg| reg != from) {
            self.moves.push(Move { to: reg, from, saves: None });
        }
        let is_there = match constant {
            Some(_) => value.is_none(),
            None => self.file.stored[source] && self.slot(source) == self.slot(home.word),
        };
        if home.stored && !is_there {
            self.moves.push(Move { to: self.slot(home.word), from, saves: value.is_none().then_some(home.word) });
        }
    }

    fn emit_edge_moves(&mut self, pred: Block, succ: Block) {
        if self.moves.is_empty() {
            return;
        }
        let regs_of = |state: &[Residence]| {
            let mut set = RegSet::default();
            state.iter().filter_map(|home| home.reg).for_each(|reg| set.insert(reg.into()));
            set
        };
        let others = self.func.succs_in(self.bank.flow, pred).iter().filter(|&&other| other != succ);
        let elsewhere =
            others.map(|&other| self.entries.get(self.place(other)).map_or(RegSet::default(), |s| regs_of(s)));
        let elsewhere = elsewhere.reduce(|left, right| left | right).map(|set| set | self.file.occupied());
        // Moves into registers that the other way does not look at can be made before the branch.
        let is_harmless =
            |action: &Move| matches!(action.to, Location::Reg(reg) if elsewhere.is_some_and(|set| !set.contains(reg)));
        let block = match elsewhere {
            Some(_) if !self.moves.iter().all(is_harmless) => self.split_edge(pred, succ),
            _ => pred,
        };
        let at: Position = self.target.machine().before_terminators(self.func, block);
        let spare = self.file.free & !regs_of(&self.entries[self.place(succ)]);
        let time = self.code.blocks[self.place(pred)].end;
        sequence(&mut self.moves, spare, at, time, &mut self.edits);
    }

    /// The new block goes at the end of the layout, and the wave's edges are stale until allocation is over.
    fn split_edge(&mut self, pred: Block, succ: Block) -> Block {
        let middle = self.func.new_block();
        self.target.add_jump(self.func, middle, succ);
        let mut next = self.func.last(pred);
        while let Some(branch) =
            next.filter(|&inst| !self.func[inst].is_phi() && self.func[inst].blocks().next().is_some())
        {
            self.func[branch].replace_block(succ, middle);
            next = self.func.prev(branch);
        }
        middle
    }
}

/// A phi's word, its value on the primary edge, and that value's register.
type Phi = (Word, Word, Option<u32>);

/// Registers kept free before a loop that spills, so that tuples find room without moves.
const LOOP_SLACK: usize = 2;
