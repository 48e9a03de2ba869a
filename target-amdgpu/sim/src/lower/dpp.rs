//! DPP16 and DPP8: the lane from which each lane takes its first source (CDNA3 13.3, RDNA3 7.7).

use comber_amdgpu_mc::OperandName::{BankMask, BoundCtrl, Dpp8, DppCtrl, FetchInactive, RowMask};
use comber_amdgpu_mc::imm::dpp::*;

use super::Lowering;
use crate::error::Fault;
use crate::step::Dpp;

const ROW: i64 = 16;
const WAVE: i64 = 64;

impl Lowering<'_> {
    pub(super) fn dpp(&self) -> Result<Option<Box<Dpp>>, Fault> {
        if let Some(selects) = self.inst.imm(Dpp8) {
            let lanes = std::array::from_fn(|lane| Some((lane & !7) as u8 | (selects >> (lane % 8 * 3) & 7) as u8));
            let fetch_inactive = self.number(FetchInactive) != 0;
            return Ok(Some(Box::new(Dpp { lanes, enabled: u64::MAX, bound_control: true, fetch_inactive })));
        }
        let Some(control) = self.inst.imm(DppCtrl) else { return Ok(None) };
        let mut lanes = [None; WAVE as usize];
        for (lane, source) in (0..).zip(&mut lanes) {
            *source = source_lane(control & !FETCH_INACTIVE, lane, self.machine.is_cdna())?.map(|from| from as u8);
        }
        let is_enabled =
            |lane: &i64| (self.number(RowMask) >> (lane / ROW)) & (self.number(BankMask) >> (lane / 4 % 4)) & 1 != 0;
        let enabled = (0..WAVE).filter(is_enabled).fold(0, |mask, lane| mask | 1 << lane);
        let (bound_control, fetch_inactive) = (self.number(BoundCtrl) != 0, control & FETCH_INACTIVE != 0);
        Ok(Some(Box::new(Dpp { lanes, enabled, bound_control, fetch_inactive })))
    }
}

fn source_lane(control: i64, lane: i64, is_cdna: bool) -> Result<Option<i64>, Fault> {
    let (row, position, amount) = (lane / ROW * ROW, lane % ROW, control % ROW);
    let in_row = |position| (0..ROW).contains(&position).then_some(row + position);
    let in_wave = |lane| (0..WAVE).contains(&lane).then_some(lane);
    Ok(match (control - amount, control, is_cdna) {
        (..ROW_SHL, ..) => Some(lane & !3 | control >> (lane % 4 * 2) & 3),
        (ROW_SHL, ..) => in_row(position + amount),
        (ROW_SHR, ..) => in_row(position - amount),
        (ROW_ROR, ..) => in_row((position - amount).rem_euclid(ROW)),
        (ROW_SHARE, ..) => in_row(amount),
        (ROW_XMASK, _, false) => in_row(position ^ amount),
        (_, ROW_MIRROR, _) => Some(lane ^ 15),
        (_, ROW_HALF_MIRROR, _) => Some(lane ^ 7),
        (_, WAVE_SHL1, true) => in_wave(lane + 1),
        (_, WAVE_SHR1, true) => in_wave(lane - 1),
        (_, WAVE_ROL1, true) => Some((lane + 1) % WAVE),
        (_, WAVE_ROR1, true) => Some((lane - 1).rem_euclid(WAVE)),
        (_, ROW_BCAST15, true) => in_wave(row - 1),
        (_, ROW_BCAST31, true) => (lane > 31).then_some(31),
        _ => return Err(Fault::UnknownInstruction),
    })
}
