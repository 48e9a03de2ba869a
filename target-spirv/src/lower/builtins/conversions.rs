//! OpenCL's conversions, which may saturate and may name a rounding mode.

use comber_mir::{G, VReg};
use spirv::FPRoundingMode;

use super::Lowering;
use crate::builtins::{Conversion, Sign};
use crate::info::instructions::{BuildSpirv, conversion_literals};
use crate::info::operations::conversion_opcode;

impl Lowering<'_, '_, '_> {
    pub(super) fn convert(&mut self, conversion: Conversion, mut value: VReg) -> Option<VReg> {
        let from = self.b.ty(value);
        let to = self.ty;
        if from.is_int() && to.is_int() {
            if conversion.saturates {
                value = self.clamp_to_result(conversion, value);
            }
            return Some(self.b.resize(conversion.from.extension(), to, value));
        }
        let opcode = if to.is_int() {
            conversion.to.choose(G::FpToSi, G::FpToUi)
        } else if from.is_int() {
            conversion.from.choose(G::SiToFp, G::UiToFp)
        } else if from == to {
            return Some(value);
        } else if from.bits() < to.bits() {
            return Some(self.b.cast(G::FpExt, to, value));
        } else {
            G::FpTrunc
        };

        let usual = if to.is_int() { FPRoundingMode::RTZ } else { FPRoundingMode::RTE };
        let rounding = conversion.rounding.filter(|&mode| mode != usual);
        let saturates = conversion.saturates && to.is_int();
        if rounding.is_none() && !saturates {
            return Some(self.b.cast(opcode, to, value));
        }
        if self.cx.target.is_shader {
            return None;
        }
        let [saturation, rounding] = conversion_literals(saturates, rounding);
        Some(self.b.spirv_value(conversion_opcode(opcode)?, to, &[value.into(), saturation, rounding]))
    }

    /// Limits an integer to the values that the result of a conversion can have.
    fn clamp_to_result(&mut self, conversion: Conversion, mut value: VReg) -> VReg {
        let b = &mut self.b;
        let from = b.ty(value);
        let greatest = conversion.to.greatest(self.ty);
        let has_higher_floor = conversion.to == Sign::Unsigned || self.ty.bits() < from.bits();
        if conversion.from == Sign::Signed && has_higher_floor {
            let least = b.bits(from, conversion.to.choose(!greatest, 0));
            value = b.binary(G::SMax, value, least);
        }
        if greatest < conversion.from.greatest(from) {
            let greatest = b.bits(from, greatest);
            value = b.binary(conversion.from.choose(G::SMin, G::UMin), value, greatest);
        }
        value
    }
}
