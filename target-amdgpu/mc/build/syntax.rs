//! The order in which assembly writes an opcode's operands, which is not the order of MIR.

use crate::draft::Draft;
use crate::schema::OperandName::*;
use crate::schema::Piece::{Named, Operand};
use crate::schema::{Flags, Format, OperandInfo, OperandName, Piece, Variant, Word};

/// The named operands of vector ALU instructions, in order.
const ALU_CONTROLS: [OperandName; 20] = [
    OpSel,
    OpSelHi,
    NegLo,
    NegHi,
    Clamp,
    Omod,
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
    let has = |name| operands.iter().any(|operand| operand.name == name);
    let or_off = |name| if has(name) { Operand(name) } else { Piece::Off };
    let word = Piece::Word;
    let mut pieces = match draft.format {
        // One instruction is only ever half of a dual-issue pair.
        Format::Pseudo if draft.row.value("dual").is_some() => vector_alu(draft, operands),
        Format::Pseudo | Format::Vopd => Vec::new(),
        Format::Sop1 | Format::Sop2 | Format::Sopc | Format::Sopk | Format::Sopp => scalar_alu(draft, operands),
        Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3 | Format::Vop3p | Format::Vinterp => {
            vector_alu(draft, operands)
        }
        Format::Smem => {
            let offset = if has(Soffset) { Named(Offset) } else { Operand(Offset) };
            vec![Operand(if has(Sdst) { Sdst } else { Sdata }), Operand(Sbase), Operand(Soffset), offset, Named(Cpol)]
        }
        Format::Ds => {
            let registers = [Vdst, if has(Vdst1) { Vdst1 } else { Vaddr }, Data0, Data1].map(Operand);
            [&registers[..], &[Offset, Offset0, Offset1, Gds].map(Named), &[word(Word::Gds)]].concat()
        }
        Format::Flat | Format::Global | Format::Scratch => {
            let vaddr = if draft.format == Format::Scratch { or_off(Vaddr) } else { Operand(Vaddr) };
            let saddr = if draft.format == Format::Flat { Operand(Saddr) } else { or_off(Saddr) };
            vec![Operand(Vdst), vaddr, Operand(Vdata), saddr, Named(Offset), Named(Cpol)]
        }
        Format::Mubuf | Format::Mtbuf if !has(Srsrc) => vec![Named(Cpol)],
        Format::Mubuf | Format::Mtbuf => vec![
            Operand(if has(Vdst) { Vdst } else { Vdata }),
            or_off(Vaddr),
            Operand(Srsrc),
            Operand(Soffset),
            Named(BufferFormat),
            word(Word::Idxen),
            word(Word::Offen),
            Named(Offset),
            Named(Cpol),
            word(Word::Lds),
            word(Word::Tfe),
        ],
        Format::Exp => {
            [&[ExportTarget, Src0, Src1, Src2, Src3].map(Operand)[..], &[Word::Done, Word::RowEn].map(word)].concat()
        }
        Format::Ldsdir => vec![Operand(Vdst), Operand(Attr), Named(WaitVdst)],
    };
    pieces.retain(|piece| match piece {
        Operand(name) | Named(name) => has(*name),
        Piece::Word(word) => draft.words.contains(word),
        Piece::Vcc | Piece::Off => true,
    });
    pieces
}

fn scalar_alu(draft: &Draft, operands: &[OperandInfo]) -> Vec<Piece> {
    let mut pieces: Vec<Piece> =
        operands.iter().filter(|operand| operand.tied_to.is_none()).map(|operand| Operand(operand.name)).collect();
    if draft.mnemonic.starts_with("s_setreg") || draft.mnemonic.starts_with("s_subvector") {
        pieces.reverse();
    }
    pieces
}

fn vector_alu(draft: &Draft, operands: &[OperandInfo]) -> Vec<Piece> {
    let is_short = matches!(draft.format, Format::Vop1 | Format::Vop2 | Format::Vopc);
    let is_compare = draft.flags.contains(Flags::COMPARE);
    let mut pieces = Vec::new();
    for operand in operands {
        let is_implied = operand.tied_to.is_some() && !draft.variant.contains(Variant::TIED);
        if matches!(operand.name, Vdst | Vdst1 | Sdst | Src0 | Src1 | Src2 | Literal) && !is_implied {
            pieces.push(Operand(operand.name));
        }
    }
    if is_short && draft.defs.iter().any(|register| register == "vcc") && !pieces.contains(&Operand(Sdst)) {
        pieces.insert(usize::from(!is_compare), Piece::Vcc);
    }
    if is_short && draft.uses.iter().any(|register| register == "vcc") {
        pieces.push(Piece::Vcc);
    }
    match draft.format {
        Format::Vinterp => pieces.extend([Clamp, OpSel, WaitExp].map(Named)),
        _ => pieces.extend(ALU_CONTROLS.map(Named)),
    }
    // The registers of `v_cndmask_b16` alone say which halves it uses.
    pieces.retain(|piece| *piece != Named(OpSel) || !draft.row.has("select"));
    pieces
}
