//! Conversions with a scale.

use comber_amdgpu_mc::OperandName::*;

use super::Lowering;
use crate::semantics::Type;
use crate::semantics::float::Format;
use crate::semantics::scaled::{Scaled, Shape};
use crate::step::{ScaledConversion, VectorClass};

impl Lowering<'_> {
    pub(super) fn scaled_conversion(&self, conversion: Scaled) -> ScaledConversion {
        let Scaled { to, from, shape } = conversion;
        let mut first = self.source(Src0, Type::Float(from));
        first.field.shift = match conversion.count() * from.bits() {
            8 => 8 * u32::from(self.selects_high(Src0)) + 16 * u32::from(self.selects_high(Src1)),
            16 if self.selects_high(Src0) => 16,
            _ => 0,
        };
        let shift = match conversion.count() * to.bits() {
            8 => 8 * self.written_byte(),
            16 => 16 * self.written_half(),
            _ => 0,
        };
        let (second, scale) = match shape {
            Shape::Nearest(_) => (first, Src1),
            Shape::Interleaved(_) => (self.source(Src1, Type::Float(from)), Src2),
            Shape::Stochastic(_) => (self.source(Src1, Type::U32), Src2),
        };
        // LLVM's `getDstSelForwardingOperand` singles out stochastic rounding to four bits, whichever byte it writes.
        let is_late = shift != 0 || (to == Format::Fp4 && matches!(shape, Shape::Stochastic(_)));
        ScaledConversion {
            conversion,
            sources: [first, second],
            scale: self.operand(scale, Type::F32),
            destination: self.span(Vdst),
            shift,
            class: if is_late { VectorClass::PartialWrite } else { VectorClass::Plain },
        }
    }
}
