//! Steers the results of neighbouring instructions to registers of unlike parity, so that they can issue together.

use comber_mir::Inst;

use super::assign::Assigner;
use super::file::RegSet;
use super::program::{Access, Word};

/// Whether an instruction can issue together with another, if one result is in an even register and one in an odd.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pairing {
    /// No, and no pair forms across it.
    Blocks,
    Never,
    /// Only while its result overwrites its last source.
    InPlace,
    Anywhere,
}

/// The most steps between two instructions that are worth steering.
const REACH: u32 = 3;

/// An instruction that has no partner yet.
#[derive(Clone, Copy)]
pub(super) struct Single {
    time: u32,
    word: Word,
    reg: u32,
}

impl Assigner<'_, '_> {
    pub(super) fn pairing(&mut self, inst: Inst) -> Pairing {
        let pairing = if self.is_crowded { Pairing::Blocks } else { self.target.pairing(&self.func[inst]) };
        self.single.take_if(|_| pairing == Pairing::Blocks);
        pairing
    }

    /// A register for the result of an instruction that can pair. `reusable` is as for [`Self::find_room`].
    pub(super) fn room_in_pair(
        &mut self,
        pairing: Pairing,
        word: Word,
        uses: &[Access],
        reusable: RegSet,
    ) -> Option<u32> {
        let is_partner = |single: &Single| {
            self.now.time - single.time <= REACH
                && !uses.iter().any(|used| self.program.words_of(used).contains(&single.word))
        };
        let partner = self.single.filter(is_partner);
        if let Some(partner) = partner.filter(|_| pairing == Pairing::Anywhere) {
            let even = RegSet::multiples_of(2);
            // A register beyond those in use could cost occupancy.
            let in_use = RegSet::below(self.high_water.next_multiple_of(self.budget.granule));
            self.hints.favoured = in_use & if partner.reg % 2 == 0 { !even } else { even };
        }
        let reg = self.find_room(&[word], 1, reusable);
        self.hints.favoured = RegSet::default();
        let single = Single { time: self.now.time, word, reg: reg? };
        self.single = Some(single).filter(|_| partner.is_none_or(|partner| partner.reg % 2 == single.reg % 2));
        reg
    }
}
