//! DPP16 and DPP8: the lane from which each lane takes its first source (CDNA3 13.3, RDNA3 7.7).

use comber_amdgpu_mc::OperandName::{BankMask, BoundCtrl, Dpp8, DppCtrl, FetchInactive, RowMask};
use comber_amdgpu_mc::imm::dpp::*;

use super::Lowering;
use crate::error::Fault;
use crate::machine::Facts;
use crate::step::Dpp;

const BANK: i64 = 4;
const ROW: i64 = 16;
const WAVE: i64 = 64;

impl Lowering<'_> {
    pub(super) fn dpp(&self) -> Result<Option<Box<Dpp>>, Fault> {
        if let Some(selects) = self.inst.imm(Dpp8) {
            let lanes = std::array::from_fn(|lane| Some(dpp8_source_lane(selects, lane)));
            let fetch_inactive = self.number(FetchInactive) != 0;
            return Ok(Some(Box::new(Dpp { lanes, enabled: u64::MAX, bound_control: true, fetch_inactive })));
        }
        let Some(control) = self.inst.imm(DppCtrl) else { return Ok(None) };
        let mut lanes = [None; WAVE as usize];
        let mut enabled = 0;
        for (lane, source) in (0..).zip(&mut lanes) {
            let from = source_lane(control & !FETCH_INACTIVE, lane, self.machine.facts)?;
            *source = from.map(|from| from as u8);
            let is_row_enabled = (self.number(RowMask) >> (lane / ROW)) & 1 != 0;
            let is_bank_enabled = (self.number(BankMask) >> (lane % ROW / BANK)) & 1 != 0;
            if is_row_enabled && is_bank_enabled {
                enabled |= 1 << lane;
            }
        }
        let bound_control = self.number(BoundCtrl) != 0;
        let fetch_inactive = control & FETCH_INACTIVE != 0;
        Ok(Some(Box::new(Dpp { lanes, enabled, bound_control, fetch_inactive })))
    }
}

/// The lane that `lane` reads within its group of eight. `selects` has three bits for each place in a group.
fn dpp8_source_lane(selects: i64, lane: usize) -> u8 {
    let position = lane % 8;
    let select = (selects >> (3 * position)) & 0b111;
    (lane - position) as u8 + select as u8
}

/// The lane that `lane` reads, unless that would be beyond its row or the wave.
fn source_lane(control: i64, lane: i64, facts: &Facts) -> Result<Option<i64>, Fault> {
    let position = lane % ROW;
    let row = lane - position;
    let amount = control % ROW;
    let in_row = |position| if (0..ROW).contains(&position) { Some(row + position) } else { None };
    let in_wave = |lane| if (0..WAVE).contains(&lane) { Some(lane) } else { None };
    Ok(match control - amount {
        ..ROW_SHL => {
            // A `quad_perm` has two bits for each lane of a bank.
            let select = (control >> (lane % BANK * 2)) & 0b11;
            Some(lane - lane % BANK + select)
        }
        ROW_SHL => in_row(position + amount),
        ROW_SHR => in_row(position - amount),
        ROW_ROR => in_row((position - amount).rem_euclid(ROW)),
        ROW_SHARE => in_row(amount),
        ROW_XMASK if facts.dpp_row_xmask => in_row(position ^ amount),
        _ => match control {
            ROW_MIRROR => Some(lane ^ (ROW - 1)),
            ROW_HALF_MIRROR => Some(lane ^ (ROW / 2 - 1)),
            _ if !facts.dpp_across_rows => return Err(Fault::UnknownInstruction),
            WAVE_SHL1 => in_wave(lane + 1),
            WAVE_SHR1 => in_wave(lane - 1),
            WAVE_ROL1 => Some((lane + 1) % WAVE),
            WAVE_ROR1 => Some((lane - 1).rem_euclid(WAVE)),
            ROW_BCAST15 => in_wave(row - 1),
            ROW_BCAST31 if lane > 31 => Some(31),
            ROW_BCAST31 => None,
            _ => return Err(Fault::UnknownInstruction),
        },
    })
}
