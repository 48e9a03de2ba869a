//! Finds where the words of one bank are live: between which blocks, until which step, and how many at once.
//!
//! A constant that only phis and fixed operands read is not live, since a move can make it from nothing.

use comber_mir::analysis::{LiveEvent, LiveSets, Loop, Loops, Members, Set, SharedSets};
use comber_mir::{Block, Flow, Function, Table};

use super::program::{Access, BankCode, BlockCode, Program, Step, Word, uses_and_defs};

pub(super) fn find_lifetimes(func: &Function, program: &mut Program, bank: usize, flow: Flow) {
    let mut code = std::mem::take(&mut program.banks[bank]);
    let events = Reads::new(program).collect(func, program, &mut code, flow);
    let sets = SharedSets::new(program.word_count, u64::count_ones);
    let live = LiveSets::solve(func, flow, sets, &events);
    extend_to_edges(func, program, &code, flow, &live, &events);

    let states = Table::with_len(State::Unseen, program.word_count);
    let mut walk = Walk { live: &live, at_end: Set::EMPTY, states, seen: Vec::new(), count: 0 };
    for block in code.blocks.iter_mut().rev() {
        walk.start_from(live.live_out(block.block));
        block.pressure = walk.count;
        for time in (block.start + 1..block.end).rev() {
            let needed = walk.step_back(program, &mut code.steps[time as usize], &mut code.operands, time);
            block.pressure = block.pressure.max(needed);
        }
        block.pressure = block.pressure.max(walk.count);
    }
    code.loop_pressures = loop_pressures(&program.loops, &code.blocks);
    code.live = Some(live);
    program.banks[bank] = code;
}

fn loop_pressures(loops: &Loops, blocks: &[BlockCode]) -> Table<Loop, u32> {
    let mut pressures = Table::new(0);
    for block in blocks {
        if let Some(id) = loops.innermost(block.block) {
            pressures[id] = block.pressure.max(pressures[id]);
        }
    }
    for id in loops.iter() {
        if let Some(parent) = loops[id].parent {
            pressures[parent] = pressures[id].max(pressures[parent]);
        }
    }
    pressures
}

fn is_read(program: &Program, access: &Access, word: Word) -> bool {
    if access.is_fixed { program.needs_storage(word) } else { word != Word::UNDEF }
}

/// Finds the words that cross a boundary, and the copies that nothing reads.
struct Reads {
    events: Vec<(Block, LiveEvent)>,
    is_read: Table<Word, bool>,
    crosses: Table<Word, bool>,
    crossing: Vec<Word>,
}

impl Reads {
    fn new(program: &Program) -> Self {
        Reads {
            events: Vec::new(),
            is_read: Table::with_len(false, program.word_count),
            crosses: Table::with_len(false, program.word_count),
            crossing: Vec::new(),
        }
    }

    fn collect(
        mut self,
        func: &Function,
        program: &Program,
        code: &mut BankCode,
        flow: Flow,
    ) -> Vec<(Block, LiveEvent)> {
        for place in (0..code.blocks.len()).rev() {
            let block = &code.blocks[place];
            for phi_move in program.moves_out_of(func, code, block.block, func.succs_in(flow, block.block)) {
                if program.needs_storage(phi_move.value) {
                    self.is_read[phi_move.value] = true;
                    self.cross(block.block, phi_move.value, LiveEvent::UsedAtEnd);
                }
            }
            for step in code.steps[block.start as usize..block.end as usize].iter_mut().rev() {
                self.step(program, block, step, &code.operands);
            }
        }
        for &word in &self.crossing {
            let place = code.blocks.partition_point(|block| block.end < program.words[word].defined);
            self.events.push((code.blocks[place].block, LiveEvent::Defined(Members::one(word.0))));
        }
        self.events
    }

    fn step(&mut self, program: &Program, block: &BlockCode, step: &mut Step, operands: &[Access]) {
        match step {
            Step::Boundary => {}
            Step::Copy { word, source, is_dead, .. } => {
                *is_dead = !self.is_read[*word];
                if !*is_dead && *source != Word::UNDEF {
                    self.read(program, block, *source);
                }
            }
            Step::Inst { accesses, .. } => {
                let (uses, _) = uses_and_defs(&operands[accesses.start as usize..accesses.end as usize]);
                for access in uses {
                    for &word in program.words_of(access).iter().filter(|&&word| is_read(program, access, word)) {
                        self.read(program, block, word);
                    }
                }
            }
        }
    }

    #[inline]
    fn read(&mut self, program: &Program, block: &BlockCode, word: Word) {
        self.is_read[word] = true;
        if program.words[word].defined < block.start {
            self.cross(block.block, word, LiveEvent::Exposed);
        }
    }

    fn cross(&mut self, block: Block, word: Word, event: fn(Members) -> LiveEvent) {
        self.events.push((block, event(Members::one(word.0))));
        if !self.crosses[word] {
            self.crosses[word] = true;
            self.crossing.push(word);
        }
    }
}

/// A word's life ends at a step that reads it, unless it goes on into a phi or round a loop.
fn extend_to_edges(
    func: &Function,
    program: &mut Program,
    code: &BankCode,
    flow: Flow,
    live: &LiveSets,
    events: &[(Block, LiveEvent)],
) {
    let Program { words, places, .. } = program;
    let mut extend = |members: Members, time: u32| {
        for word in members.iter().map(Word) {
            words[word].end = words[word].end.max(time);
        }
    };
    for &(block, event) in events {
        if let LiveEvent::UsedAtEnd(members) = event {
            extend(members, code.blocks[places[block] as usize].end);
        }
    }
    let mut at_later_latch = Set::EMPTY;
    for block in code.blocks.iter().rev() {
        let is_latch = func.succs_in(flow, block.block).iter().any(|&succ| places[succ] <= places[block.block]);
        if is_latch {
            let at_end = live.live_out(block.block);
            live.sets.difference(at_end, at_later_latch, |members| extend(members, block.end));
            at_later_latch = at_end;
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// The walk has not met it in this block, so it is as it was at the block's end.
    Unseen,
    Live,
    Dead,
}

/// The live words on the way back through one block.
struct Walk<'w> {
    live: &'w LiveSets,
    at_end: Set,
    states: Table<Word, State>,
    seen: Vec<Word>,
    count: u32,
}

impl Walk<'_> {
    fn start_from(&mut self, at_end: Set) {
        for word in self.seen.drain(..) {
            self.states[word] = State::Unseen;
        }
        self.at_end = at_end;
        self.count = self.live.sets.weight(at_end);
    }

    #[inline]
    fn is_live(&mut self, word: Word) -> bool {
        if self.states[word] == State::Unseen {
            let is_live_out = self.live.sets.contains(self.at_end, word.0);
            self.states[word] = if is_live_out { State::Live } else { State::Dead };
            self.seen.push(word);
        }
        self.states[word] == State::Live
    }

    /// Passes a use. Returns whether it is the word's last in this block, and the word is not live out.
    #[inline]
    fn pass_use(&mut self, program: &mut Program, word: Word, time: u32) -> bool {
        let is_last = !self.is_live(word);
        if is_last {
            self.states[word] = State::Live;
            self.count += 1;
            program.words[word].end = program.words[word].end.max(time);
        }
        is_last
    }

    #[inline]
    fn pass_definition(&mut self, word: Word) {
        if self.is_live(word) {
            self.states[word] = State::Dead;
            self.count -= 1;
        }
    }

    /// Returns how many registers the step needs.
    fn step_back(&mut self, program: &mut Program, step: &mut Step, operands: &mut [Access], time: u32) -> u32 {
        match step {
            Step::Boundary | Step::Copy { is_dead: true, .. } => self.count,
            Step::Copy { word, source, source_dies, .. } => {
                self.pass_definition(*word);
                *source_dies = *source != Word::UNDEF && self.pass_use(program, *source, time);
                if *source_dies {
                    program.words[*word].heir_of = *source;
                }
                self.count
            }
            Step::Inst { accesses, .. } => {
                self.instruction(program, &mut operands[accesses.start as usize..accesses.end as usize], time)
            }
        }
    }

    fn instruction(&mut self, program: &mut Program, accesses: &mut [Access], time: u32) -> u32 {
        for access in accesses.iter_mut() {
            for (index, word) in program.indexed_words(access) {
                if !self.is_live(word) {
                    access.dying |= 1 << index;
                }
            }
        }
        let (uses, defs) = uses_and_defs(accesses);
        let mut written = 0;
        let mut written_early = 0;
        for def in defs {
            for &word in program.words_of(def) {
                self.pass_definition(word);
            }
            written += u32::from(def.len);
            if def.early_clobber && uses.iter().all(|access| access.tied_to != Some(def.operand)) {
                written_early += u32::from(def.len);
            }
        }
        let needed_after = self.count + written;
        for access in uses {
            for index in 0..access.len.into() {
                let word = program.words_of(access)[index];
                if is_read(program, access, word) {
                    self.pass_use(program, word, time);
                }
            }
        }
        if let [def] = defs {
            make_heir(program, def, uses);
        }
        needed_after.max(self.count + written_early)
    }
}

/// Makes a result the heir of the last dying source of its size.
fn make_heir(program: &mut Program, def: &Access, uses: &[Access]) {
    let Some(source) = uses.iter().rfind(|source| source.len == def.len && source.dies(0)) else { return };
    for index in 0..def.len.into() {
        let heir = program.words_of(def)[index];
        program.words[heir].heir_of = program.words_of(source)[index];
    }
}
