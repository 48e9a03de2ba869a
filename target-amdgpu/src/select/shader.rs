//! The instructions of graphics shaders: inputs, parameter loads, exports and the return to an epilogue.

use std::ops::{Range, RangeInclusive};

use comber_amdgpu_mc::OperandName::*;
use comber_amdgpu_mc::{Reg, op};
use comber_mir::{Error, Operand, RegFlags, RegOperand, Result, SubReg};

use super::calls::implicit;
use super::{Node, Selector, Value};
use crate::info::calling_conv::Convention;
use crate::info::instr::NewInst;
use crate::info::registers::{Bank, WIDEST_TUPLE, phys};

/// A shader exports to render targets and depth, to positions, or to the primitive and the two sources of blending.
const EXPORT_TARGETS: [RangeInclusive<i64>; 3] = [0..=8, 12..=16, 20..=22];
const FIRST_COLOR_TARGET: i64 = 0;
const DEPTH_TARGET: i64 = 8;
const PARAMETER_TARGETS: Range<i64> = 32..64;
const ALL_CHANNELS: i64 = 0b1111;
/// The value of `wait_vdst` that waits for nothing. The late passes lower it.
const NO_VDST_WAIT: i64 = 15;
/// The same for `wait_vm_vsrc`.
const NO_VSRC_WAIT: i64 = 1;

impl Selector<'_, '_> {
    /// Its arguments are the channel, the attribute, and the mask of primitives.
    pub(super) fn param_load(&mut self, node: &Node) -> Result<()> {
        let mut draft = self.draft(op::LDS_PARAM_LOAD, Some(node.result));
        let primitives = self.value(node.args[2]);
        draft.imm(AttrChan, self.constant(node.args[0])?);
        draft.imm(Attr, self.constant(node.args[1])?);
        draft.imm_if_present(WaitVdst, NO_VDST_WAIT);
        draft.imm_if_present(WaitVaVdst, NO_VDST_WAIT);
        draft.imm_if_present(WaitVmVsrc, NO_VSRC_WAIT);
        self.in_m0(primitives);
        self.finish(&mut draft);
        Ok(())
    }

    pub(super) fn whole_quad(&mut self, node: &Node) {
        let value = self.value(node.args[0]);
        let value = self.in_bank(value, Bank::Vgpr, 1);
        self.insert(op::WQM, &[node.result.into(), value.into()]);
    }

    /// There is no null target, so it goes to one that the shader has anyway.
    pub(super) fn export_nothing(&mut self) {
        let attributes = &self.cx.info.signature(self.func).attributes;
        let exports_color = attributes.get("amdgpu-color-export") != Some("0");
        let target = if exports_color { FIRST_COLOR_TARGET } else { DEPTH_TARGET };
        self.set_exec(0.into(), Value::Bits(1), true);
        let operands = [target.into(), unused_source(), unused_source(), unused_source(), unused_source()];
        let mut export = NewInst::of(op::EXP_DONE, &operands);
        export.set(ValidMask, Operand::Imm(1)).insert(&self.gpu, self.func, self.at, self.loc);
    }

    /// Its arguments are the target, a mask of channels, the four channels, whether it is the last export, and whether
    /// EXEC says which pixels are valid.
    pub(super) fn export(&mut self, node: &Node) -> Result<()> {
        let target = self.constant(node.args[0])?;
        let enabled = self.constant(node.args[1])? & ALL_CHANNELS;
        let channels = &node.args[2..6];
        self.check_export_target(target)?;
        let is_done = self.constant(node.args[6])? != 0;
        let mut draft = self.draft(if is_done { op::EXP_DONE } else { op::EXP }, None);
        draft.imm(ExportTarget, target).imm(Enable, enabled);
        draft.imm(ValidMask, self.constant(node.args[7])?);
        for (index, name) in [Src0, Src1, Src2, Src3].into_iter().enumerate() {
            let is_enabled = enabled & (1 << index) != 0;
            let value = if is_enabled { self.value(channels[index]) } else { Value::Undef };
            if value == Value::Undef {
                draft.inst.set(name, unused_source());
            } else {
                draft.set(name, value);
            }
        }
        self.finish(&mut draft);
        Ok(())
    }

    fn check_export_target(&mut self, target: i64) -> Result<()> {
        let is_shader = Convention::of(self.cx.info.signature(self.func).conv).is_some();
        if is_shader && PARAMETER_TARGETS.contains(&target) {
            let message = format!("{} has no parameter exports; store to the attribute ring", self.gpu.processor());
            return Err(Error::new(self.loc, message));
        }
        let is_possible = if is_shader {
            EXPORT_TARGETS.iter().any(|range| range.contains(&target))
        } else {
            // A kernel has nowhere to export to, so its exports only have to be encodable.
            (0..PARAMETER_TARGETS.end).contains(&target)
        };
        if !is_possible {
            self.fail(format_args!("export target {target}"));
        }
        Ok(())
    }

    /// A shader that returns something falls into its epilogue, with the integers in SGPRs and the floats in VGPRs.
    /// Each bank's words go in one tuple, which expansion moves to the first registers.
    pub(super) fn return_to_epilogue(&mut self, node: &Node) {
        let mut operands = Vec::new();
        for bank in [Bank::Sgpr, Bank::Vgpr] {
            let mut words = Vec::new();
            for &arg in node.args {
                let home = if self.func.ty(arg).is_float() { Bank::Vgpr } else { Bank::Sgpr };
                if home == bank {
                    words.push(self.value(arg));
                }
            }
            let count = words.len() as u32;
            if count > WIDEST_TUPLE {
                self.fail(format_args!("returning more than {WIDEST_TUPLE} registers of one kind"));
            } else if count > 0 {
                let tuple = self.temp(bank, count);
                self.join_words(tuple, &words);
                operands.push(RegOperand::new(tuple).part(SubReg::words(0, count)).into());
            }
        }
        // The epilogue runs in the lanes that are active here.
        operands.push(implicit(self.gpu.exec_mask(), RegFlags::empty()));
        let inst = self.insert(op::SI_RETURN_TO_EPILOG, &[]);
        self.func.append_operands(inst, &operands);
    }
}

fn unused_source() -> Operand {
    RegOperand::new(phys(Reg::vgpr(0, 1))).with(RegFlags::UNDEF).into()
}
