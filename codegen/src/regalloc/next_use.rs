//! How far ahead each word is used next: what a spill decision rests on. Built only once a bank runs out.

use std::ops::RangeInclusive;

use comber_mir::{Flow, Function, Lists, Table};

use super::program::{BankCode, Program, Step, Word};

/// Added to the distance of a use that comes only after the current loop.
pub(super) const AFTER_LOOP: u32 = 1 << 30;

pub(super) struct NextUses {
    times: Lists<Word, u32>,
    /// The last answer for each word, and the time until which it holds.
    cache: Table<Word, (u32, u32)>,
}

/// The time, and its surroundings.
#[derive(Clone, Debug)]
pub(super) struct Moment {
    pub time: u32,
    pub block_end: u32,
    pub innermost_loop: Option<RangeInclusive<u32>>,
}

impl NextUses {
    pub fn new(func: &Function, program: &Program, code: &BankCode, flow: Flow) -> Self {
        let mut pairs = Vec::new();
        for block in &code.blocks {
            for time in block.start..block.end {
                match &code.steps[time as usize] {
                    Step::Boundary => {}
                    Step::Copy { source, .. } => pairs.push((*source, time)),
                    Step::Inst { accesses, .. } => {
                        let uses = code.operands[accesses.start as usize..accesses.end as usize].iter();
                        let words = uses.filter(|access| !access.is_def).flat_map(|access| program.words_of(access));
                        pairs.extend(words.map(|&word| (word, time)));
                    }
                }
            }
            for &succ in func.succs_in(flow, block.block) {
                let moves = program.phi_moves(func, &code.blocks[program.places[succ] as usize], block.block);
                pairs.extend(moves.map(|(_, value)| (value, block.end)));
            }
        }
        NextUses { times: Lists::group(&pairs), cache: Table::with_len((0, 0), program.word_count) }
    }

    /// When `word` is used next. Times go on counting round a loop.
    #[inline]
    pub fn of(&mut self, program: &Program, word: Word, now: &Moment) -> u32 {
        let (answer, valid_until) = self.cache[word];
        if now.time < valid_until { answer } else { self.look_up(program, word, now) }
    }

    fn look_up(&mut self, program: &Program, word: Word, now: &Moment) -> u32 {
        let times = &self.times[word];
        let first_from = |time: u32| times.get(times.partition_point(|&used| used < time)).copied();
        let next = first_from(now.time).unwrap_or(AFTER_LOOP);
        let answer = match &now.innermost_loop {
            Some(span) if next > *span.end() => match first_from(*span.start()) {
                Some(again) if again < now.time && program.words[word].defined < *span.start() => {
                    span.end() + (again - span.start())
                }
                _ => AFTER_LOOP + next,
            },
            _ => next,
        };
        self.cache[word] = (answer, next.min(now.block_end) + 1);
        answer
    }
}
