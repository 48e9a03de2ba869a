//! How far ahead each word is used next: what a spill decision rests on. Built only once a bank runs out.

use std::ops::RangeInclusive;

use comber_mir::{Flow, Function, ListsIn, Scratch};

use super::program::{BankCode, PerWord, Program, Word};

/// Added to the distance of a use that comes only after the current loop.
pub(super) const AFTER_LOOP: u32 = 1 << 30;

pub(super) struct NextUses<'s> {
    times: ListsIn<'s, Word, u32>,
    last_answers: PerWord<'s, Answer>,
}

#[derive(Clone, Copy, Default)]
struct Answer {
    next_use: u32,
    /// The first time at which it no longer holds.
    expires: u32,
}

/// The time, and its surroundings.
#[derive(Clone, Debug)]
pub(super) struct Moment {
    pub time: u32,
    pub block_end: u32,
    pub innermost_loop: Option<RangeInclusive<u32>>,
}

impl<'s> NextUses<'s> {
    pub fn new(func: &Function, program: &Program, code: &BankCode, flow: Flow, scratch: &'s Scratch) -> Self {
        let mut uses = scratch.list_for(code.accesses.len());
        for block in &code.blocks {
            let succs = func.succs_in(flow, block.block);
            program.visit_uses(func, code, block, succs, |word, time| uses.push((word, time)));
        }
        let last_answers = PerWord::filled(Answer::default(), program.word_count(), scratch);
        NextUses { times: ListsIn::group_in(&uses, scratch), last_answers }
    }

    /// When `word` is used next. Times go on counting round a loop.
    #[inline]
    pub fn of(&mut self, program: &Program, word: Word, now: &Moment) -> u32 {
        if now.time >= self.last_answers[word].expires {
            self.last_answers[word] = self.look_up(program, word, now);
        }
        self.last_answers[word].next_use
    }

    fn look_up(&self, program: &Program, word: Word, now: &Moment) -> Answer {
        let times = &self.times[word];
        let first_from = |time: u32| times.get(times.partition_point(|&used| used < time)).copied();
        let next = first_from(now.time).unwrap_or(AFTER_LOOP);
        let expires = next.min(now.block_end) + 1;
        let Some(span) = now.innermost_loop.as_ref().filter(|span| next > *span.end()) else {
            return Answer { next_use: next, expires };
        };
        let comes_from_outside = program.words[word].defined < *span.start();
        let next_use = match first_from(*span.start()) {
            Some(again) if again < now.time && comes_from_outside => span.end() + (again - span.start()),
            _ => AFTER_LOOP + next,
        };
        Answer { next_use, expires }
    }
}
