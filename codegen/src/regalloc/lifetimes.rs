//! Finds where the words of one bank are live: between which blocks, until which step, and how many at once.
//!
//! Lowering notes each read as it meets it. Only the words that cross a boundary then go into the live sets, and one
//! walk backwards finds the last reads.
//!
//! A constant that only phis and fixed operands read is not live, since a move can make it from nothing.

use comber_mir::analysis::{LiveEvent, LiveSets, Loops, Members, Set, SharedSets};
use comber_mir::{Block, Flow, Function, List, Scratch};

use super::program::{Access, Accesses, BankCode, BlockCode, LOCAL, NEVER, PerWord, Program, Step, Word, WordInfo};

pub(super) fn find_lifetimes<'s>(
    func: &Function,
    program: &mut Program<'s>,
    bank: usize,
    flow: Flow,
    reads: &mut Reads,
    scratch: &'s Scratch,
) {
    let mut code = std::mem::replace(&mut program.banks[bank], BankCode::new(scratch));
    reads.settle_copies(&mut program.words, &mut code);
    reads.add_definitions(&program.words, &code);
    let sets = SharedSets::new(reads.crossing.len(), u64::count_ones, scratch);
    let live = LiveSets::solve(func, flow, sets, &reads.events, scratch);
    extend_round_loops(func, program, &code, flow, &live, &reads.crossing);

    let last_reads = scratch.slice_of(NEVER, reads.crossing.len());
    let Program { words, pool, .. } = program;
    let accesses = &mut code.accesses;
    let mut walk = Walk { sets: &live.sets, words, pool, last_reads, at_end: Set::EMPTY, end: 0, count: 0 };
    for block in code.blocks.iter_mut().rev() {
        walk.start_from(live.live_out(block.block), block.end);
        block.pressure = walk.count;
        for time in (block.start + 1..block.end).rev() {
            let own = match &mut code.steps[time as usize] {
                Step::Boundary | Step::Copy { is_dead: true, .. } => continue,
                Step::Copy { word, source, source_dies, .. } => {
                    *source_dies = walk.copy(*word, *source, time);
                    block.pressure = block.pressure.max(walk.count);
                    continue;
                }
                Step::Inst { accesses, .. } => *accesses,
                Step::Constrained(index) => code.demands[*index as usize].accesses,
            };
            block.pressure = block.pressure.max(walk.instruction(accesses, own, time));
        }
    }
    add_loop_pressures(&program.loops, &mut code);
    code.live = Some(live);
    program.banks[bank] = code;
}

fn add_loop_pressures(loops: &Loops, code: &mut BankCode) {
    let pressures = &mut code.loop_pressures;
    for block in &code.blocks {
        if let Some(id) = loops.innermost(block.block) {
            pressures[id] = block.pressure.max(pressures[id]);
        }
    }
    for id in loops.iter() {
        if let Some(parent) = loops[id].parent {
            pressures[parent] = pressures[id].max(pressures[parent]);
        }
    }
}

#[inline]
fn is_read(word: Word, info: &WordInfo, access: &Access) -> bool {
    let is_made_in_place = access.is_fixed && info.constant.is_some();
    word != Word::UNDEF && !is_made_in_place
}

/// Finds the words of a bank that cross a boundary, and the copies that nothing reads.
pub(super) struct Reads<'s> {
    events: List<'s, (Block, LiveEvent)>,
    /// The words that cross a boundary, by their numbers in the live sets.
    crossing: List<'s, Word>,
    /// The times of the copies.
    copies: List<'s, u32>,
    /// The block that is being lowered, and the time of its start.
    block: Block,
    start: u32,
}

impl<'s> Reads<'s> {
    pub fn new(func: &Function, scratch: &'s Scratch) -> Self {
        let insts = func.inst_count();
        Reads {
            events: scratch.list_for(insts),
            crossing: scratch.list_for(insts),
            copies: scratch.list_for(insts),
            block: func.entry(),
            start: 0,
        }
    }

    pub fn enter(&mut self, block: Block, start: u32) {
        self.block = block;
        self.start = start;
    }

    /// Notes a use in the present block.
    #[inline(always)]
    pub fn note_use(&mut self, access: &Access, pool: &[Word], words: &mut PerWord<WordInfo>, time: u32) {
        self.note_word(access, access.first, &mut words[access.first], time);
        for word in (1..access.len).map(|index| access.word(index, pool)) {
            self.note_word(access, word, &mut words[word], time);
        }
    }

    #[inline(always)]
    fn note_word(&mut self, access: &Access, word: Word, info: &mut WordInfo, time: u32) {
        if !is_read(word, info, access) {
            return;
        }
        if info.defined < self.start && !(self.start..time + 1).contains(&info.read_at) {
            self.cross(self.block, info, word, LiveEvent::Exposed);
        }
        info.read_at = time;
    }

    /// Notes a copy. Whether it reads its source is known only once all other reads are.
    pub fn note_copy(&mut self, time: u32) {
        self.copies.push(time);
    }

    /// Notes a word that a phi takes from `pred`.
    pub fn note_phi_value(&mut self, info: &mut WordInfo, word: Word, pred: &BlockCode) {
        info.read_at = pred.end;
        info.end = info.end.max(pred.end);
        self.cross(pred.block, info, word, LiveEvent::UsedAtEnd);
    }

    #[inline]
    fn cross(&mut self, block: Block, info: &mut WordInfo, word: Word, event: fn(Members) -> LiveEvent) {
        if info.member == LOCAL {
            info.member = self.crossing.len() as u32;
            self.crossing.push(word);
        }
        self.events.push((block, event(Members::one(info.member))));
    }

    /// Marks the copies that nothing reads, last first, and notes the sources of the others.
    fn settle_copies(&mut self, words: &mut PerWord<WordInfo>, code: &mut BankCode) {
        while let Some(time) = self.copies.pop() {
            let Step::Copy { word, source, is_dead, .. } = &mut code.steps[time as usize] else { continue };
            *is_dead = words[*word].read_at == NEVER;
            if *is_dead || *source == Word::UNDEF {
                continue;
            }
            let block = block_at(&code.blocks, time);
            let info = &mut words[*source];
            // A word that stays in its block keeps the time of its last read.
            if info.read_at == NEVER || info.read_at < time {
                info.read_at = time;
            }
            if info.defined < block.start {
                self.cross(block.block, info, *source, LiveEvent::Exposed);
            }
        }
    }

    fn add_definitions(&mut self, words: &PerWord<WordInfo>, code: &BankCode) {
        let mut block = &code.blocks[0];
        for (member, &word) in (0..).zip(&self.crossing) {
            let defined = words[word].defined;
            if !(block.start..block.end).contains(&defined) {
                block = block_at(&code.blocks, defined);
            }
            self.events.push((block.block, LiveEvent::Defined(Members::one(member))));
        }
    }
}

fn block_at<'b, 's>(blocks: &'b [BlockCode<'s>], time: u32) -> &'b BlockCode<'s> {
    &blocks[blocks.partition_point(|block| block.end < time)]
}

/// What is live at the end of a latch lives at least until then.
fn extend_round_loops(
    func: &Function,
    program: &mut Program,
    code: &BankCode,
    flow: Flow,
    live: &LiveSets,
    crossing: &[Word],
) {
    let Program { words, places, .. } = program;
    let mut at_later_latch = Set::EMPTY;
    for block in code.blocks.iter().rev() {
        let is_latch = func.succs_in(flow, block.block).iter().any(|&succ| places[succ] <= places[block.block]);
        if !is_latch {
            continue;
        }
        let at_end = live.live_out(block.block);
        live.sets.difference(at_end, at_later_latch, |members| {
            for member in members.iter() {
                let info = &mut words[crossing[member as usize]];
                info.end = info.end.max(block.end);
            }
        });
        at_later_latch = at_end;
    }
}

/// The live words on the way back through one block.
struct Walk<'w, 's> {
    sets: &'w SharedSets<'s>,
    words: &'w mut PerWord<'s, WordInfo>,
    pool: &'w [Word],
    /// For each word that crosses a boundary: its last read in the block where the walk last met one, or that block's
    /// end if it is live out.
    last_reads: &'w mut [u32],
    at_end: Set,
    /// The time of the block's end.
    end: u32,
    count: u32,
}

impl Walk<'_, '_> {
    fn start_from(&mut self, at_end: Set, end: u32) {
        self.at_end = at_end;
        self.end = end;
        self.count = self.sets.weight(at_end);
    }

    /// Whether a word is live after the step at `time`, which the walk has come to.
    #[inline(always)]
    fn outlives(&mut self, word: Word, time: u32) -> bool {
        let info = &self.words[word];
        if info.member == LOCAL {
            return info.read_at != NEVER && info.read_at > time;
        }
        let last_read = &mut self.last_reads[info.member as usize];
        if *last_read > self.end && self.sets.contains(self.at_end, info.member) {
            *last_read = self.end;
        }
        *last_read > time && *last_read <= self.end
    }

    /// Passes a word's last read in this block, after which it is dead. One instruction may read it twice.
    #[inline]
    fn pass_last_read(&mut self, word: Word, time: u32) {
        let info = &mut self.words[word];
        let is_counted = match self.last_reads.get_mut(info.member as usize) {
            Some(last_read) => std::mem::replace(last_read, time) == time,
            None => info.end == time,
        };
        if !is_counted {
            self.count += 1;
        }
        info.end = info.end.max(time);
    }

    /// Returns whether the source dies.
    fn copy(&mut self, word: Word, source: Word, time: u32) -> bool {
        self.pass_definition(word, time);
        let source_dies = source != Word::UNDEF && !self.outlives(source, time);
        if source_dies {
            self.pass_last_read(source, time);
            self.words[word].heir_of = source;
        }
        source_dies
    }

    /// Marks the words that die, and returns how many registers the instruction needs.
    #[inline(always)]
    fn instruction(&mut self, all: &mut [Access], accesses: Accesses, time: u32) -> u32 {
        let pool = self.pool;
        let (uses, defs) = all[accesses.range()].split_at_mut(accesses.uses.into());
        let mut written = 0;
        let mut written_early = 0;
        for def in defs.iter_mut() {
            def.dying = self.pass_definition(def.first, time).into();
            for index in 1..def.len {
                def.dying |= u32::from(self.pass_definition(def.word(index, pool), time)) << index;
            }
            written += u32::from(def.len);
            if def.early_clobber && !uses.iter().any(|access| access.is_tied_to(def)) {
                written_early += u32::from(def.len);
            }
        }
        let needed_after = self.count + written;
        for access in uses.iter_mut() {
            access.dying = self.pass_use(access, access.first, time).into();
            for index in 1..access.len {
                access.dying |= u32::from(self.pass_use(access, access.word(index, pool), time)) << index;
            }
        }
        // A result is the heir of the last dying source of its size.
        if let [def] = defs
            && let Some(source) = uses.iter().rfind(|source| source.len == def.len && source.dies(0))
        {
            self.words[def.first].heir_of = source.first;
            for index in 1..def.len {
                self.words[def.word(index, pool)].heir_of = source.word(index, pool);
            }
        }
        needed_after.max(self.count + written_early)
    }

    /// Returns whether nothing reads the word.
    #[inline(always)]
    fn pass_definition(&mut self, word: Word, time: u32) -> bool {
        let is_live = self.outlives(word, time);
        if is_live {
            self.count -= 1;
        }
        !is_live
    }

    /// Returns whether the word is dead after this use.
    #[inline(always)]
    fn pass_use(&mut self, access: &Access, word: Word, time: u32) -> bool {
        if self.outlives(word, time) {
            return false;
        }
        if is_read(word, &self.words[word], access) {
            self.pass_last_read(word, time);
        }
        true
    }
}
