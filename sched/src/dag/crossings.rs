//! Finds the words that are live from one block to another, from what the builder's walk meets.
//!
//! Liveness is that of the originals, so a word with several live names counts once. A word that merely passes through
//! a block adds to that block's pressure, but to no table.

use comber_mir::analysis::{LiveEvent, LiveSets, Members, SharedSets};
use comber_mir::target::Machine;
use comber_mir::{Block, Function, List, Scratch};

use super::words::{NONE, Word};
use crate::Pressure;

/// What a block does with a word.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Exposed,
    Defined,
    UsedAtEnd,
}

impl Role {
    const ALL: [Role; 3] = [Role::Exposed, Role::Defined, Role::UsedAtEnd];

    fn event(self, members: Members) -> LiveEvent {
        match self {
            Role::Exposed => LiveEvent::Exposed(members),
            Role::Defined => LiveEvent::Defined(members),
            Role::UsedAtEnd => LiveEvent::UsedAtEnd(members),
        }
    }
}

/// What the blocks do with the words of one bank.
struct BankEvents<'s> {
    events: List<'s, (Block, LiveEvent)>,
    /// For each role, the event that is still being gathered. Words that are met together mostly have near bits.
    open: [(Block, Members); Role::ALL.len()],
    /// How many words have a bit.
    bits: u32,
}

impl BankEvents<'_> {
    #[inline(always)]
    fn add(&mut self, block: Block, role: Role, bit: u32) {
        let member = Members::one(bit);
        let (open_block, members) = &mut self.open[role as usize];
        if *open_block == block && members.index == member.index {
            members.bits |= member.bits;
        } else {
            self.close(role);
            self.open[role as usize] = (block, member);
        }
    }

    #[inline]
    fn close(&mut self, role: Role) {
        let (block, members) = self.open[role as usize];
        if members.bits != 0 {
            self.events.push((block, role.event(members)));
        }
    }
}

pub(super) struct Crossings<'s> {
    banks: List<'s, BankEvents<'s>>,
}

impl<'s> Crossings<'s> {
    pub fn new(func: &Function, machine: &dyn Machine, scratch: &'s Scratch) -> Self {
        let open = [(Block::default(), Members { index: 0, bits: 0 }); _];
        let no_events = |_| BankEvents { events: scratch.list_for(func.inst_count()), open, bits: 0 };
        Crossings { banks: scratch.collect(machine.banks().iter().map(no_events)) }
    }

    /// Notes what a block does with a word. The first event gives the word a bit, and makes up for its definition.
    #[inline(always)]
    pub fn record(&mut self, word: &mut Word, block: Block, role: Role) {
        let bank = &mut self.banks[usize::from(word.machine_bank)];
        if word.bit == NONE {
            word.bit = bank.bits;
            bank.bits += 1;
            if word.block != Block::default() {
                bank.add(word.block, Role::Defined, word.bit);
            }
        }
        bank.add(block, role, word.bit);
    }

    pub fn solve(mut self, func: &Function, machine: &dyn Machine, scratch: &'s Scratch) -> LiveWords<'s> {
        for bank in &mut self.banks {
            for role in Role::ALL {
                bank.close(role);
            }
        }
        let solved = self.banks.iter().zip(machine.banks()).map(|(bank, info)| {
            let sets = SharedSets::new(bank.bits as usize, u64::count_ones, scratch);
            LiveSets::solve(func, info.flow, sets, &bank.events, scratch)
        });
        LiveWords(scratch.collect(solved))
    }
}

/// The words of each bank that are live out of each block.
pub(super) struct LiveWords<'s>(List<'s, LiveSets<'s>>);

impl LiveWords<'_> {
    pub fn pressure_out(&self, block: Block) -> Pressure {
        let mut pressure = Pressure::ZERO;
        for (bank, live) in self.0.iter().enumerate() {
            pressure[bank] += live.sets.weight(live.live_out(block)) as i32;
        }
        pressure
    }

    #[inline(always)]
    pub fn is_live_out(&self, word: &Word, block: Block) -> bool {
        if word.bit == NONE {
            return false;
        }
        let live = &self.0[usize::from(word.machine_bank)];
        live.sets.contains(live.live_out(block), word.bit)
    }
}
