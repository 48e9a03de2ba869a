//! The words of the assembly syntax, which the printer and the parser share.

use super::dialect::Dialect;
use crate::imm::{dpp, mods};
use crate::inst::{Inst, RelocationKind};
use crate::opcode::Desc;
use crate::reg::{Half, Reg, RegFile};
use crate::schema::{Flags, Format, Generation, OperandKind, OperandName, ValueType, Word};
use crate::table::Operation;

/// The inline floating-point constants, in the order of their codes.
pub(super) const FLOAT_CONSTANTS: [&str; 9] =
    ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];
pub(super) const SDWA_SELECTORS: [&str; 7] = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
pub(super) const SDWA_UNUSED: [&str; 3] = ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];
/// The word and number of each output modifier, from 1 up.
pub(super) const OUTPUT_MODIFIERS: [(&str, i64); 3] = [("mul", 2), ("mul", 4), ("div", 2)];
pub(super) const CHANNELS: [&str; 4] = ["x", "y", "z", "w"];
pub(super) const SOURCES: [OperandName; 4] =
    [OperandName::Src0, OperandName::Src1, OperandName::Src2, OperandName::Src3];
pub(super) const SOURCE_MODIFIERS: [OperandName; 3] =
    [OperandName::Src0Mods, OperandName::Src1Mods, OperandName::Src2Mods];
/// The lists of a scaled MFMA have a third element, for an operand that it lacks.
const SCALE_SELECTORS: [OperandName; 3] = [OperandName::Scale0Sel, OperandName::Scale1Sel, OperandName::Src2Mods];

/// Whether the text names VCC where the encoding implies it. That of a dual-issue instruction does not.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ImpliedVcc {
    Written,
    Omitted,
}

/// What follows a symbol's name to choose a relocation.
pub(crate) fn relocation_specifier(kind: RelocationKind) -> &'static str {
    match kind {
        RelocationKind::Abs32 | RelocationKind::Rel32 => "",
        RelocationKind::Abs32Lo => "@abs32@lo",
        RelocationKind::Abs32Hi => "@abs32@hi",
        RelocationKind::Abs64 => "@abs64",
        RelocationKind::Rel32Lo => "@rel32@lo",
        RelocationKind::Rel32Hi => "@rel32@hi",
        RelocationKind::Rel64 => "@rel64",
        RelocationKind::GotPcRel32Lo => "@gotpcrel32@lo",
        RelocationKind::GotPcRel32Hi => "@gotpcrel32@hi",
    }
}

pub(super) fn word(word: Word) -> &'static str {
    match word {
        Word::Idxen => "idxen",
        Word::Offen => "offen",
        Word::Lds => "lds",
        Word::Tfe => "tfe",
        Word::Gds => "gds",
        Word::Done => "done",
        Word::RowEn => "row_en",
    }
}

/// The word before the colon of a named operand. It is empty for those that have several spellings.
pub(super) fn key(name: OperandName) -> &'static str {
    use OperandName::*;
    match name {
        Clamp => "clamp",
        OpSel => "op_sel",
        OpSelHi => "op_sel_hi",
        NegLo => "neg_lo",
        NegHi => "neg_hi",
        DstSel => "dst_sel",
        DstUnused => "dst_unused",
        Src0Sel => "src0_sel",
        Src1Sel => "src1_sel",
        RowMask => "row_mask",
        BankMask => "bank_mask",
        BoundCtrl => "bound_ctrl",
        Dpp8 => "dpp8",
        FetchInactive => "fi",
        Cbsz => "cbsz",
        Abid => "abid",
        Blgp => "blgp",
        Offset => "offset",
        Offset0 => "offset0",
        Offset1 => "offset1",
        Gds => "gds",
        BufferFormat => "format",
        WaitExp => "wait_exp",
        WaitVdst => "wait_vdst",
        WaitVaVdst => "wait_va_vdst",
        WaitVmVsrc => "wait_vm_vsrc",
        IndexKey => "index_key",
        Bitop3 => "bitop3",
        ByteSel => "byte_sel",
        _ => "",
    }
}

/// The operand that holds a source's modifiers.
pub(super) fn modifiers_of(source: OperandName) -> Option<OperandName> {
    match source {
        OperandName::Src0 => Some(OperandName::Src0Mods),
        OperandName::Src1 => Some(OperandName::Src1Mods),
        OperandName::Src2 => Some(OperandName::Src2Mods),
        _ => None,
    }
}

/// For a list such as `op_sel:[0,1,0]`: the modifiers operand and the bit in it that each element stands for.
pub(super) fn list_elements(
    name: OperandName,
    desc: &Desc,
) -> impl Iterator<Item = (OperandName, i64)> + Clone + use<> {
    let bit = match name {
        OperandName::OpSel => mods::OP_SEL_0,
        OperandName::OpSelHi => mods::OP_SEL_1,
        OperandName::NegLo => mods::NEG,
        _ => mods::NEG_HI,
    };
    let has = |name: &&OperandName| desc.index_of(**name).is_some();
    let mut sources = SOURCE_MODIFIERS.iter().filter(has).count();
    let mut result = None;
    let is_dpp_compare = desc.flags().contains(Flags::COMPARE | Flags::DPP);
    if is_lane_select(desc) {
        sources = 2;
    } else if desc.format == Format::Vop3p {
        // Here a source has an element even if it has no modifiers.
        sources = SOURCES.iter().filter(has).count();
    } else if desc.def_count() > 0 && !is_dpp_compare {
        result = Some((OperandName::Src0Mods, mods::DST_OP_SEL));
    }
    let holders = if is_scaled(desc) { SCALE_SELECTORS } else { SOURCE_MODIFIERS };
    holders.into_iter().take(sources).map(move |modifiers| (modifiers, bit)).chain(result)
}

fn is_scaled(desc: &Desc) -> bool {
    desc.index_of(OperandName::Scale0).is_some()
}

/// Whether the accumulator is a high half. The result's bit of `op_sel` selects it, so its own is not encoded.
pub(super) fn accumulates_high(inst: &Inst) -> bool {
    inst.desc().operand(OperandName::Src2).is_some_and(|source| source.tied_to.is_some())
        && inst.reg(OperandName::Src2).and_then(Reg::half) == Some(Half::High)
}

/// `v_permlane16` uses two of the `op_sel` bits for fetch-inactive and bound control.
fn is_lane_select(desc: &Desc) -> bool {
    use Operation::*;
    matches!(desc.operation, V_PERMLANE16_B32 | V_PERMLANEX16_B32 | V_PERMLANE16_VAR_B32 | V_PERMLANEX16_VAR_B32)
}

/// The value of a list's elements for which it is not printed: `op_sel_hi` is set for packed sources and scales.
pub(super) fn list_default(name: OperandName, desc: &Desc) -> bool {
    let is_packed = desc.operand(OperandName::Src0Mods).is_some_and(|info| info.kind == OperandKind::PackedMods);
    name == OperandName::OpSelHi && (is_packed || is_scaled(desc))
}

/// Whether an MFMA's `blgp` bits are the negations of its three sources, as they may be for doubles.
pub(super) fn blgp_negates(inst: &Inst, generation: Generation) -> bool {
    let accumulator = inst.desc().operand(OperandName::Src2);
    Dialect::of(generation).doubles_negate && accumulator.is_some_and(|info| info.value_type == ValueType::F64)
}

/// DPP on 64-bit values can only broadcast within rows.
pub(super) fn is_dpp_control_legal(desc: &Desc, control: i64) -> bool {
    let is_wide = desc.operands().iter().any(|operand| operand.bits >= 64 && operand.accepts_file(RegFile::Vgpr));
    !is_wide || (dpp::ROW_SHARE..dpp::ROW_XMASK).contains(&control)
}

pub(super) fn export_target(target: i64) -> Option<String> {
    Some(match target {
        0..=7 => format!("mrt{target}"),
        8 => "mrtz".into(),
        12..=16 => format!("pos{}", target - 12),
        20 => "prim".into(),
        21..=22 => format!("dual_src_blend{}", target - 21),
        _ => return None,
    })
}
