//! The instructions of graphics shaders: inputs, parameter loads, exports and the return to an epilogue.

use comber_amdgpu_mc::OperandName::*;
use comber_amdgpu_mc::{Reg, op};
use comber_mir::{Error, Operand, RegFlags, RegOperand, Result, SubReg};

use super::{Node, Selector, Value};
use crate::info::calling_conv::Convention;
use crate::info::instr::NewInst;
use crate::info::registers::{Bank, phys};
use crate::intrinsics::Builtin;

/// gfx11 exports to render targets and depth, positions, the primitive, and the two sources of blending.
const EXPORT_TARGETS: [std::ops::RangeInclusive<i64>; 3] = [0..=8, 12..=16, 20..=22];
const FIRST_COLOR_TARGET: i64 = 0;
const DEPTH_TARGET: i64 = 8;
const PARAMETER_TARGETS: std::ops::Range<i64> = 32..64;
/// The values of `wait_vdst` and `wait_exp` that wait for nothing. The late passes lower them.
const NO_VDST_WAIT: i64 = 15;
pub(super) const NO_EXP_WAIT: i64 = 7;

impl Selector<'_, '_> {
    pub(super) fn shader_builtin(&mut self, node: &Node, builtin: Builtin) -> Result<()> {
        let (dst, args) = (node.result, &node.args[..]);
        match builtin {
            Builtin::ScalarInput => self.input(node, Reg::sgpr(self.constant(args[0])? as u32, 1)),
            Builtin::VectorInput => self.input(node, Reg::vgpr(self.constant(args[0])? as u32, 1)),
            Builtin::ParamLoad => {
                let (mut draft, mask) = (self.draft(op::LDS_PARAM_LOAD, Some(dst)), self.value(args[2]));
                draft
                    .imm(AttrChan, self.constant(args[0])?)
                    .imm(Attr, self.constant(args[1])?)
                    .imm(WaitVdst, NO_VDST_WAIT);
                self.in_m0(mask);
                self.finish(&mut draft);
            }
            Builtin::WholeQuad => {
                let value = self.value(args[0]);
                let value = self.in_bank(value, Bank::Vgpr, 1);
                self.insert(&mut NewInst::of(op::WQM, &[dst.into(), value.into()]));
            }
            Builtin::Export => self.export(node)?,
            _ => self.export_nothing(),
        }
        Ok(())
    }

    /// There is no null target, so it goes to one that the shader has anyway.
    fn export_nothing(&mut self) {
        let attributes = &self.cx.info.signature(self.func).attributes;
        let exports_color = attributes.get("amdgpu-color-export") != Some("0");
        let target = if exports_color { FIRST_COLOR_TARGET } else { DEPTH_TARGET };
        self.set_exec(0.into(), Value::Bits(1), true);
        let operands = [target.into(), unused_source(), unused_source(), unused_source(), unused_source()];
        let mut export = NewInst::of(op::EXP_DONE, &operands);
        self.insert(export.set(ValidMask, Operand::Imm(1)));
    }

    fn export(&mut self, node: &Node) -> Result<()> {
        let [target, enabled, is_done, valid_mask] = [0, 1, 6, 7].map(|index| self.constant(node.args[index]));
        let (target, enabled) = (target?, enabled? & 0b1111);
        // A kernel has nowhere to export to, so its exports are only encoded, whatever their target.
        let is_shader = Convention::of(self.cx.info.signature(self.func).conv).is_some();
        if is_shader && PARAMETER_TARGETS.contains(&target) {
            return Err(Error::new(
                self.loc,
                format!("{} has no parameter exports; store to the attribute ring", self.gpu.processor()),
            ));
        } else if !(0..PARAMETER_TARGETS.end).contains(&target)
            || is_shader && !EXPORT_TARGETS.iter().any(|range| range.contains(&target))
        {
            self.fail(format_args!("export target {target}"));
        }
        let mut draft = self.draft(if is_done? != 0 { op::EXP_DONE } else { op::EXP }, None);
        draft.imm(ExportTarget, target).imm(Enable, enabled).imm(ValidMask, valid_mask?);
        for (channel, name) in [Src0, Src1, Src2, Src3].into_iter().enumerate() {
            match (enabled >> channel & 1 != 0).then(|| self.value(node.args[2 + channel])) {
                None | Some(Value::Undef) => _ = draft.inst.set(name, unused_source()),
                Some(value) => _ = draft.set(name, value),
            }
        }
        self.finish(&mut draft);
        Ok(())
    }

    /// A shader that returns something falls into its epilogue, with the integers in SGPRs and the floats in VGPRs.
    /// Each bank's words go in one tuple, which expansion moves to the first registers.
    pub(super) fn return_to_epilogue(&mut self, node: &Node) {
        let mut operands = Vec::new();
        for (bank, in_vgprs) in [(Bank::Sgpr, false), (Bank::Vgpr, true)] {
            let args: Vec<_> =
                node.args.iter().copied().filter(|&arg| self.func.ty(arg).is_float() == in_vgprs).collect();
            let words: Vec<Value> = args.into_iter().map(|arg| self.value(arg)).collect();
            match words.len() {
                0 => {}
                1..=32 => {
                    let tuple = self.tuple(bank, &words);
                    operands.push(self.in_bank(tuple, bank, 1).part(SubReg::words(0, words.len() as u32)).into());
                }
                _ => self.fail("returning more than 32 registers of one kind"),
            }
        }
        // The epilogue runs in the lanes that are active here.
        operands.push(RegOperand::new(self.gpu.exec_mask()).with(RegFlags::IMPLICIT).into());
        let inst = self.insert(&mut NewInst::new(op::SI_RETURN_TO_EPILOG));
        self.func.append_operands(inst, &operands);
    }
}

fn unused_source() -> Operand {
    RegOperand::new(phys(Reg::vgpr(0, 1))).with(RegFlags::UNDEF).into()
}
