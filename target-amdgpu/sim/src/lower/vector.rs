//! The vector ALU in all its encodings.

use comber_amdgpu_mc::OperandName::*;
use comber_amdgpu_mc::Operation::*;
use comber_amdgpu_mc::imm::{omod, sdwa};
use comber_amdgpu_mc::{Inst, Reg};

use super::Lowering;
use super::passes::is_dot_product;
use super::scalar::relative;
use crate::error::Fault;
use crate::registers::Span;
use crate::semantics::{Type, compare, product, scaled};
use crate::step::*;

impl Lowering<'_> {
    pub(super) fn vector(&self) -> Result<Action, Fault> {
        if let Some(product) = product::lookup(self.operation()) {
            return self.matrix(product).map(Action::Matrix).ok_or(Fault::UnknownInstruction);
        }
        if let Some(op) = self.cross_lane() {
            return Ok(Action::CrossLane(op));
        }
        if let Some(conversion) = scaled::lookup(self.operation()) {
            return Ok(Action::Scaled(self.scaled_conversion(conversion)));
        }
        let op = match self.inst.dual_halves() {
            Some(halves) => self.dual(halves)?,
            None => {
                let dpp = self.dpp()?;
                let plain = self.vector_alu().ok_or(Fault::UnknownInstruction)?;
                VectorOp { dpp, ..plain }
            }
        };
        Ok(Action::Vector(op))
    }

    fn cross_lane(&self) -> Option<CrossLane> {
        let lane = self.operand(Src1, Type::U32);
        let permute = |selects| CrossLaneKind::Permute16 {
            selects,
            other_row: matches!(self.operation(), V_PERMLANEX16_B32 | V_PERMLANEX16_VAR_B32),
            // Two bits of `op_sel` stand for these controls.
            inactive: inactive_source(self.selects_high(Src0), self.selects_high(Src1)),
        };
        let swap = |lanes| CrossLaneKind::SwapRuns {
            lanes,
            inactive: inactive_source(self.number(FetchInactive) != 0, self.number(BoundCtrl) != 0),
        };
        let kind = match self.operation() {
            V_READFIRSTLANE_B32 => CrossLaneKind::ReadFirstLane,
            V_READLANE_B32 => CrossLaneKind::ReadLane { lane },
            V_WRITELANE_B32 => CrossLaneKind::WriteLane { lane },
            V_PERMLANE64_B32 => CrossLaneKind::SwapHalves,
            V_PERMLANE16_B32 | V_PERMLANEX16_B32 => permute(LaneSelects::Shared([lane, self.operand(Src2, Type::U32)])),
            V_PERMLANE16_VAR_B32 | V_PERMLANEX16_VAR_B32 => permute(LaneSelects::PerLane(lane)),
            V_PERMLANE16_SWAP_B32 => swap(16),
            V_PERMLANE32_SWAP_B32 => swap(32),
            _ => return None,
        };
        Some(CrossLane { kind, destination: self.span(self.result()), data: self.operand(Src0, Type::U32) })
    }

    fn dual(&self, [x, y]: [Inst; 2]) -> Result<VectorOp, Fault> {
        let lower = |inst| Lowering { inst, ..*self }.vector_alu().ok_or(Fault::UnknownInstruction);
        let mut first = lower(&x)?;
        let second = lower(&y)?;
        first.passes.extend(second.passes);
        Ok(VectorOp { class: VectorClass::Dual, has_literal: self.has_literal(), ..first })
    }

    pub(super) fn scalar_float(&self) -> Option<VectorOp> {
        let mut op = self.vector_alu()?;
        op.flags = Flags { scc: !self.has(Sdst), ..Flags::default() };
        Some(VectorOp { class: VectorClass::ScalarFloat, ..op })
    }

    pub(super) fn has_literal(&self) -> bool {
        let base_size = self.inst.opcode.base_size(self.machine.facts.generation);
        self.has(Literal) || self.has(LiteralY) || self.size > base_size.into()
    }

    fn vector_alu(&self) -> Option<VectorOp> {
        let mut passes = self.passes()?;
        // A 16-bit result in an SGPR clears the other half.
        let writes_sgpr = passes.iter().any(|pass| pass.destination.span.is_scalar());
        if writes_sgpr && let [pass] = &mut passes[..] {
            pass.destination.fill = Fill::Zero;
        }
        let mask = if writes_sgpr {
            Span::NONE
        } else if self.has(Sdst) {
            self.span(Sdst)
        } else if self.inst.desc().implicit_defs().contains(&Reg::VCC) {
            self.vcc()
        } else {
            Span::NONE
        };
        let exec = compare::writes_exec(self.operation()).unwrap_or(false);
        let scale = match self.number(Omod) {
            omod::MUL2 => Some(2.0),
            omod::MUL4 => Some(4.0),
            omod::DIV2 => Some(0.5),
            _ => None,
        };
        Some(VectorOp {
            class: self.class(&passes),
            passes,
            flags: Flags { mask, exec, scc: false },
            clamp: self.number(Clamp) != 0,
            scale,
            dpp: None,
            relative: relative(self.operation()),
            has_literal: self.has_literal(),
            quirk: self.quirk(),
        })
    }

    fn class(&self, passes: &[Pass]) -> VectorClass {
        let Some(pass) = passes.first() else { return VectorClass::Nop };
        let operation = self.operation();
        let writes_high_part = pass.destination.field.shift != 0 && operation != V_FMA_MIXHI_F16;
        let selects_part = self.inst.imm(DstSel).is_some_and(|select| select != sdwa::DWORD);
        if is_dot_product(operation) {
            VectorClass::Dot(operation)
        } else if matches!(operation, V_FMA_F64 | V_FMAC_F64) {
            VectorClass::DoubleFma
        } else if pass.function.transcendental && !pass.destination.span.is_vector() {
            VectorClass::PseudoScalar
        } else if pass.function.transcendental {
            VectorClass::Transcendental
        } else if writes_high_part || selects_part {
            VectorClass::PartialWrite
        } else {
            VectorClass::Plain
        }
    }

    fn quirk(&self) -> Option<Quirk> {
        match self.operation() {
            V_LSHLREV_B64 | V_LSHRREV_B64 | V_ASHRREV_I64 => Some(Quirk::WideShift),
            V_FMA_MIXLO_F16 | V_FMA_MIXHI_F16 => Some(Quirk::MixedHalf),
            V_CVT_F32_FP8 | V_CVT_F32_BF8 | V_CVT_PK_F32_FP8 | V_CVT_PK_F32_BF8 if !self.has(Src0Sel) => {
                Some(Quirk::PlainFp8Conversion)
            }
            V_PK_ADD_F32 | V_PK_MUL_F32 if self.selects_high(Src1) && !self.selects_high(Src0) => {
                Some(Quirk::CrossedSingles)
            }
            V_PK_FMA_F32 if self.selects_high(Src1) || self.selects_high(Src2) => Some(Quirk::CrossedSingles),
            _ => None,
        }
    }
}

fn inactive_source(fetch_inactive: bool, bound_control: bool) -> InactiveSource {
    if fetch_inactive {
        InactiveSource::Fetched
    } else if bound_control {
        InactiveSource::Zero
    } else {
        InactiveSource::Skipped
    }
}
