//! The addressing modes and other variants of memory instructions.

use crate::draft::Draft;
use crate::schema::{Flags, Format, Generation, Variant, Word};

/// Sets the flags that the profile's first word implies, and returns that word and the width of the data.
fn access<'a>(base: &mut Draft<'a>) -> (&'a str, u32) {
    let kind = base.row.profile[0].as_str();
    base.flags |= match kind {
        "load" => Flags::LOAD,
        "store" => Flags::STORE,
        "atomic" => Flags::LOAD | Flags::STORE | Flags::ATOMIC_NO_RETURN,
        "lds" => Flags::LOAD | Flags::STORE | Flags::LDS_DMA,
        _ => Flags::empty(),
    };
    (kind, base.row.number(1))
}

fn returning<'a>(atomic: &Draft<'a>) -> Draft<'a> {
    let flags = atomic.flags.difference(Flags::ATOMIC_NO_RETURN) | Flags::ATOMIC_RETURN;
    Draft { flags, ..atomic.variant("_RTN", Variant::RETURN) }
}

/// The copy of an instruction whose result and data are all in AGPRs. One bit of the encoding covers both.
fn in_agprs<'a>(draft: &Draft<'a>) -> Draft<'a> {
    let pair = if draft.format == Format::Ds { ":a64u" } else { ":a64" };
    Draft {
        operands: draft.operands.replace(":av64", pair).replace(":av", ":a"),
        ..draft.variant("_agpr", Variant::AGPR)
    }
}

fn in_vgprs(draft: Draft) -> Draft {
    Draft { operands: draft.operands.replace(":av", ":v"), ..draft }
}

/// The pseudo instruction that loads or stores a register half; it becomes the low or the high form.
fn true16_pseudo<'a>(draft: &Draft<'a>) -> Option<Draft<'a>> {
    (draft.row.has("t16") && draft.has_true16()).then(|| {
        let operands = draft.operands.replace("dst_in:av32@0", "").replace(":av32", ":v16");
        Draft { format: Format::Pseudo, operands, ..draft.variant("_t16", Variant::TRUE16) }
    })
}

pub fn scalar(mut base: Draft) -> Vec<Draft> {
    let (kind, bits) = access(&mut base);
    let data = format!("s{bits}{}", if bits <= 64 { "x" } else { "" });
    let sbase = if base.row.has("buffer") { "sbase:s128" } else { "sbase:s64" };
    let modes = [
        ("_IMM", Variant::IMM_OFFSET, "offset"),
        ("_SGPR", Variant::SOFFSET, "soffset:s32"),
        ("_SGPR_IMM", Variant::SOFFSET | Variant::IMM_OFFSET, "soffset:s32 offset"),
    ];
    let mut drafts = Vec::new();
    for (name, variant, offsets) in modes {
        let mode = base.variant(name, variant);
        let address = format!("{sbase} {offsets}");
        if base.row.has("ec") {
            drafts.push(mode.twin("_ec", Variant::EARLY_CLOBBER).with(&format!("=&sdst:{data} {address} cpol")));
        }
        if kind == "atomic" {
            drafts.push(returning(&mode).with(&format!("=sdst:{data} sdata:{data}@0 {address} cpol")));
        }
        drafts.push(mode.with(&match kind {
            "load" => format!("=sdst:{data} {address} cpol"),
            "probe" => format!("sdata {address}"),
            "discard" => address,
            _ => format!("sdata:{data} {address} cpol"),
        }));
    }
    drafts
}

pub fn lds(mut base: Draft) -> Vec<Draft> {
    let row = base.row;
    base.push(&row.profile.join(" "));
    if base.flags.contains(Flags::LOAD | Flags::STORE) && base.operands.contains("data0") {
        base.flags |= if base.operands.contains('=') { Flags::ATOMIC_RETURN } else { Flags::ATOMIC_NO_RETURN };
    }
    let data_operands = row.profile.iter().filter(|operand| operand.contains(":av") && !operand.contains('@')).count();
    let with_agprs = (data_operands > 1 && base.has_agprs()).then(|| in_agprs(&base));
    let mut drafts = Vec::new();
    if row.has("optional-m0") {
        drafts.extend(true16_pseudo(&base));
        drafts.push(base.variant("_gfx9", Variant::NO_M0));
        base.uses.insert(0, "m0".into());
        base.is_twin = true;
    }
    if !row.has("optional-m0") || base.generation == Generation::Cdna3 {
        drafts.push(base.clone());
    }
    if data_operands > 1 {
        drafts = drafts.into_iter().map(in_vgprs).collect();
        drafts.extend(with_agprs);
    }
    drafts
}

pub fn buffer(mut base: Draft) -> Vec<Draft> {
    let (kind, bits) = access(&mut base);
    base.reads("exec");
    let mut transfers = vec![(base.clone(), bits)];
    if base.row.has("lds") && base.generation == Generation::Cdna3 {
        let mut to_lds = base.variant("_LDS", Variant::LDS);
        to_lds.flags |= Flags::STORE | Flags::LDS_DMA;
        to_lds.words.push(Word::Lds);
        to_lds.reads("m0");
        transfers.push((to_lds, bits));
    }
    if base.format == Format::Mubuf && kind != "atomic" && base.generation == Generation::Rdna3 {
        let mut with_status = base.variant("_TFE", Variant::TFE);
        with_status.words.push(Word::Tfe);
        transfers.push((with_status, bits + 32));
    }
    let pair = if base.format == Format::Mtbuf { "vaddr:v64u" } else { "vaddr:v64" };
    let modes: [(_, _, _, &[Word]); 4] = [
        ("_OFFSET", Variant::empty(), "", &[]),
        ("_OFFEN", Variant::OFFEN, "vaddr:v32", &[Word::Offen]),
        ("_IDXEN", Variant::IDXEN, "vaddr:v32", &[Word::Idxen]),
        ("_BOTHEN", Variant::OFFEN | Variant::IDXEN, pair, &[Word::Idxen, Word::Offen]),
    ];
    let mut drafts = Vec::new();
    for (transfer, bits) in &transfers {
        for (name, variant, vaddr, words) in modes {
            let mut mode = transfer.variant(name, variant);
            mode.words.extend(words);
            drafts.extend(with_buffer_operands(mode, kind, *bits, vaddr));
        }
    }
    drafts
}

fn with_buffer_operands<'a>(mut draft: Draft<'a>, kind: &str, bits: u32, vaddr: &str) -> [Draft<'a>; 2] {
    let format = if draft.format == Format::Mtbuf { "buffer_format" } else { "" };
    let address = format!("{vaddr} srsrc:s128 soffset:s32:i32! offset {format} cpol");
    if kind == "atomic" {
        let with_result = returning(&draft).with(&format!("=vdst:av{bits} vdata:av{bits}@0 {address}"));
        return [draft.with(&format!("vdata:av{bits} {address}")), with_result];
    }
    let data = if kind == "load" { "=vdst" } else { "vdata" };
    draft.push_if(!draft.variant.contains(Variant::LDS), &format!("{data}:av{bits}"));
    draft.push(&format!("{address} swz"));
    draft.push_if(draft.row.has("keeps-half"), &format!("dst_in:av{bits}@0"));
    let exact = draft.twin("_exact", Variant::EXACT);
    [draft, exact]
}

/// The addressing modes of a flat segment: name, variant, vector address and scalar address.
fn flat_modes(base: &Draft) -> Vec<(&'static str, Variant, &'static str, &'static str)> {
    let (vector, scalar) = (Variant::VADDR, Variant::SADDR);
    match base.format {
        Format::Global if base.row.has("lane-address") => {
            vec![("", Variant::empty(), "", ""), ("_SADDR", scalar, "", "saddr:s64")]
        }
        Format::Global => vec![("", vector, "vaddr:v64", ""), ("_SADDR", vector | scalar, "vaddr:v32", "saddr:s64x")],
        Format::Scratch => vec![
            ("", vector, "vaddr:v32", ""),
            ("_SADDR", scalar, "", "saddr:s32"),
            ("_SVS", vector | scalar, "vaddr:v32", "saddr:s32"),
            ("_ST", Variant::empty(), "", ""),
        ],
        _ => vec![("", vector, "vaddr:v64", "")],
    }
}

pub fn flat(mut base: Draft) -> Vec<Draft> {
    let (kind, bits) = access(&mut base);
    let is_global = base.format == Format::Global;
    if kind == "lds" {
        base.reads("m0");
    }
    base.reads("exec");
    if !is_global && kind != "lds" {
        base.reads("flat_scr");
    }
    let mut drafts = Vec::new();
    for (name, variant, vaddr, saddr) in flat_modes(&base) {
        let mut draft = base.variant(name, variant);
        let address = if is_global { format!("{saddr} {vaddr}") } else { format!("{vaddr} {saddr}") };
        let operands = match kind {
            "load" => format!("=vdst:av{bits} {address} offset cpol"),
            "lds" => format!("{address} offset cpol"),
            _ if base.format == Format::Scratch => format!("vdata:av{bits} {address} offset cpol"),
            _ => format!("{vaddr} vdata:av{bits} {saddr} offset cpol"),
        };
        if kind == "atomic" {
            let result_bits = if base.row.has("compare-swap") { bits / 2 } else { bits };
            let with_result = returning(&draft).with(&format!("=vdst:av{result_bits} {operands}"));
            drafts.extend(base.has_agprs().then(|| in_agprs(&with_result)));
            drafts.push(in_vgprs(with_result));
        }
        draft.push(&operands);
        draft.push_if(base.row.has("keeps-half"), "dst_in:av32@0");
        drafts.extend(true16_pseudo(&draft));
        drafts.push(draft);
    }
    drafts
}
