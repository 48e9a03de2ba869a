//! The order in which assembly writes an opcode's operands, which is not the order of MIR.

use crate::draft::Draft;
use crate::schema::OperandName::*;
use crate::schema::Piece::{Named, Operand};
use crate::schema::{Flags, Format, OperandInfo, OperandName, Piece, Word};

/// The named operands of vector ALU instructions, in order.
const ALU_CONTROLS: [OperandName; 23] = [
    Bitop3,
    IndexKey,
    OpSel,
    OpSelHi,
    NegLo,
    NegHi,
    Clamp,
    Omod,
    ByteSel,
    DstSel,
    DstUnused,
    Src0Sel,
    Src1Sel,
    DppCtrl,
    RowMask,
    BankMask,
    BoundCtrl,
    Dpp8,
    FetchInactive,
    Cbsz,
    Abid,
    Blgp,
    WaitExp,
];

pub fn pieces(draft: &Draft, operands: &[OperandInfo]) -> Vec<Piece> {
    use Format::*;
    // Each format lists all that its instructions can have, and what this one lacks is taken out afterwards.
    let mut pieces = match draft.format {
        // Such an instruction is only ever written as half of a dual-issue pair.
        Pseudo if draft.row.value_on(draft.generation, "dual").is_some() => vector_alu(draft, operands),
        Pseudo | Vopd => Vec::new(),
        Sop1 | Sop2 | Sopc | Sopk | Sopp => scalar_alu(draft, operands),
        Vop1 | Vop2 | Vopc | Vop3 | Vop3p | Vinterp => vector_alu(draft, operands),
        Smem if draft.row.has("prefetch") => in_order(draft, operands),
        Smem => scalar_memory(operands),
        Ds => lds(operands),
        Flat | Global | Scratch => flat(draft.format, operands),
        Mubuf if draft.row.has("from-lds") => store_from_lds(),
        Mubuf | Mtbuf => buffer(operands),
        Exp => export(),
        Ldsdir => vec![Operand(Vdst), Operand(Attr), Named(WaitVdst), Named(WaitVaVdst), Named(WaitVmVsrc)],
    };
    pieces.retain(|piece| match piece {
        Named(Cpol) if draft.ignores_policy() => false,
        // These lists choose the bytes of an MFMA's scales.
        Named(OpSel | OpSelHi) if has(operands, Scale0) => true,
        Operand(name) | Named(name) => has(operands, *name),
        Piece::Word(word) => draft.words.contains(word),
        Piece::Vcc | Piece::M0 | Piece::Off => true,
    });
    pieces
}

fn has(operands: &[OperandInfo], name: OperandName) -> bool {
    operands.iter().any(|operand| operand.name == name)
}

/// An address operand, or `off` in its place.
fn or_off(operands: &[OperandInfo], name: OperandName) -> Piece {
    if has(operands, name) { Operand(name) } else { Piece::Off }
}

/// The operands in the order of MIR.
fn in_order(draft: &Draft, operands: &[OperandInfo]) -> Vec<Piece> {
    let written = operands.iter().filter(|operand| !draft.implies(operand));
    written.map(|operand| Operand(operand.name)).collect()
}

fn scalar_alu(draft: &Draft, operands: &[OperandInfo]) -> Vec<Piece> {
    let mut pieces = in_order(draft, operands);
    if draft.row.has("reversed") {
        pieces.reverse();
    }
    if draft.row.has("names-m0") {
        pieces.push(Piece::M0);
    }
    pieces
}

fn vector_alu(draft: &Draft, operands: &[OperandInfo]) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for operand in operands {
        let is_positional =
            matches!(operand.name, Vdst | Vdst1 | Sdst | Src0 | Src1 | Src2 | Literal | Scale0 | Scale1);
        if is_positional && !draft.implies(operand) {
            pieces.push(Operand(operand.name));
        }
    }
    let writes_vcc = draft.defs.iter().any(|register| register == "vcc");
    if draft.is_short_valu() && writes_vcc && !pieces.contains(&Operand(Sdst)) {
        // A carry follows the vector result, which a comparison does not have.
        let position = if draft.flags.contains(Flags::COMPARE) { 0 } else { 1 };
        pieces.insert(position, Piece::Vcc);
    }
    let reads_vcc = draft.uses.iter().any(|register| register == "vcc");
    if draft.is_short_valu() && reads_vcc {
        pieces.push(Piece::Vcc);
    }
    match draft.format {
        Format::Vinterp => pieces.extend([Clamp, OpSel, WaitExp].map(Named)),
        _ => pieces.extend(ALU_CONTROLS.map(Named)),
    }
    // The registers of `v_cndmask_b16` alone say which halves it uses.
    if draft.row.has("select") {
        pieces.retain(|piece| *piece != Named(OpSel));
    }
    pieces
}

fn scalar_memory(operands: &[OperandInfo]) -> Vec<Piece> {
    let data = if has(operands, Sdst) { Sdst } else { Sdata };
    let offset = if has(operands, Soffset) { Named(Offset) } else { Operand(Offset) };
    vec![Operand(data), Operand(Sbase), Operand(Soffset), offset, Named(Cpol)]
}

fn lds(operands: &[OperandInfo]) -> Vec<Piece> {
    let address = if has(operands, Vdst1) { Vdst1 } else { Vaddr };
    let mut pieces = Vec::from([Vdst, address, Data0, Data1].map(Operand));
    pieces.extend([Offset, Offset0, Offset1, Gds].map(Named));
    pieces.push(Piece::Word(Word::Gds));
    pieces
}

fn flat(format: Format, operands: &[OperandInfo]) -> Vec<Piece> {
    // The instructions that control a cache have no address.
    if !has(operands, Offset) {
        return vec![Named(Cpol)];
    }
    let vaddr = if format == Format::Scratch { or_off(operands, Vaddr) } else { Operand(Vaddr) };
    let saddr = if format == Format::Flat { Operand(Saddr) } else { or_off(operands, Saddr) };
    vec![Operand(Vdst), vaddr, Operand(Vdata), saddr, Named(Offset), Named(Cpol), Piece::Word(Word::Lds)]
}

fn buffer(operands: &[OperandInfo]) -> Vec<Piece> {
    // The instructions that control a cache have no address.
    if !has(operands, Srsrc) {
        return vec![Named(Cpol)];
    }
    let data = if has(operands, Vdst) { Vdst } else { Vdata };
    vec![
        Operand(data),
        or_off(operands, Vaddr),
        Operand(Srsrc),
        Operand(Soffset),
        Named(BufferFormat),
        Piece::Word(Word::Idxen),
        Piece::Word(Word::Offen),
        Named(Offset),
        Named(Cpol),
        Piece::Word(Word::Lds),
        Piece::Word(Word::Tfe),
    ]
}

fn store_from_lds() -> Vec<Piece> {
    vec![Operand(Srsrc), Operand(Soffset), Named(Offset), Piece::Word(Word::Lds), Named(Cpol)]
}

fn export() -> Vec<Piece> {
    let mut pieces = Vec::from([ExportTarget, Src0, Src1, Src2, Src3].map(Operand));
    pieces.extend([Word::Done, Word::RowEn].map(Piece::Word));
    pieces
}
