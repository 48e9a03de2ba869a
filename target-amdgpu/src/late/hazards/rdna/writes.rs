//! The two ways in which the VALU can read a VGPR before the VALU has written it.
//!
//! With [`Erratum::TranscendentalUse`], nothing waits for a transcendental result. And RDNA3's wave64, which forwards
//! results in halves, can give an instruction a stale half if the SALU wrote EXEC between the writes of two sources.

use comber_amdgpu_mc::{Desc, Erratum, Flags};
use comber_mir::{InstData, List, PhysReg, Scratch};

use super::Rules;
use crate::late::dataflow::{assign, unite, update_all};
use crate::late::edit::{is_vector, reads_from, writes};

/// A transcendental result is safe after this many VALU instructions.
const TRANS_VALUS: u8 = 6;
/// A transcendental result is also safe after this many other transcendental instructions.
const TRANS_TRANSCENDENTALS: u8 = 2;
/// Forwarding fails only if the second write is at most this many VALU instructions later than the first.
const FORWARDING_GAP: u8 = 3;
/// Forwarding fails only if at most this many VALU instructions follow the second write.
const FORWARDING_TAIL: u8 = 4;

/// A VGPR that the VALU may still be writing.
#[derive(Clone, Copy, PartialEq)]
struct Write {
    reg: PhysReg,
    /// How many VALU instructions have followed it.
    age: u8,
    /// While it is an unsafe transcendental result, how many transcendental instructions have followed it.
    transcendentals: Option<u8>,
    /// Its age when the SALU first wrote EXEC after it.
    age_at_exec_write: Option<u8>,
}

impl Write {
    /// Notes that another VALU instruction has issued.
    fn pass(&mut self, desc: &Desc) {
        self.age += 1;
        let Some(count) = &mut self.transcendentals else { return };
        if desc.is(Flags::TRANS) {
            *count += 1;
        }
        if *count >= TRANS_TRANSCENDENTALS || self.age >= TRANS_VALUS {
            self.transcendentals = None;
        }
    }

    /// Whether the SALU wrote EXEC between this write and a `later` one, and the two are close and recent.
    fn is_half_forwarded_with(&self, later: &Write) -> bool {
        let Some(age_then) = self.age_at_exec_write else { return false };
        let since_exec_write = self.age - age_then;
        later.age < since_exec_write && later.age <= FORWARDING_TAIL && self.age - later.age <= FORWARDING_GAP
    }
}

/// The writes that one of the two hazards can still reach.
pub(super) struct VgprWrites<'s>(List<'s, Write>);

impl<'s> VgprWrites<'s> {
    pub fn new(scratch: &'s Scratch) -> Self {
        VgprWrites(scratch.list())
    }

    pub fn assign(&mut self, other: &VgprWrites) {
        assign(&mut self.0, &other.0);
    }

    /// Adds the writes on another path, and returns whether that is news.
    pub fn join(&mut self, other: &VgprWrites) -> bool {
        unite(&mut self.0, &other.0)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn note_exec_write(&mut self) {
        for write in &mut self.0 {
            write.age_at_exec_write.get_or_insert(write.age);
        }
    }

    /// Whether a VALU instruction would meet one of the hazards.
    #[inline]
    pub fn are_read_too_early(&self, rules: &Rules, data: &InstData) -> bool {
        let sources = || self.0.iter().filter(|write| reads_from(data, write.reg));
        for first in sources() {
            if first.transcendentals.is_some() {
                return true;
            }
            if rules.hazards.half_forwarding && sources().any(|later| first.is_half_forwarded_with(later)) {
                return true;
            }
        }
        false
    }

    #[inline]
    pub fn record_valu(&mut self, rules: &Rules, data: &InstData, desc: &Desc) {
        let forwards_in_halves = rules.hazards.half_forwarding;
        update_all(&mut self.0, |write| {
            write.pass(desc);
            let may_be_half_forwarded = forwards_in_halves && write.age <= FORWARDING_GAP + FORWARDING_TAIL;
            write.transcendentals.is_some() || may_be_half_forwarded
        });
        let is_unsafe_trans = desc.is(Flags::TRANS) && rules.gpu.has_erratum(Erratum::TranscendentalUse);
        if !forwards_in_halves && !is_unsafe_trans {
            return;
        }
        let transcendentals = if is_unsafe_trans { Some(0) } else { None };
        for reg in writes(data).filter(|&reg| is_vector(reg)) {
            self.0.push(Write { reg, age: 0, transcendentals, age_at_exec_write: None });
        }
    }
}
