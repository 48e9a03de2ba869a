//! The addressing modes and other variants of memory instructions.

use crate::draft::Draft;
use crate::schema::{Flags, Format, Variant, Word};

/// What a memory instruction does, which is the first word of its profile.
#[derive(Clone, Copy, PartialEq)]
enum Access {
    Load,
    Store,
    Atomic,
    /// A load from memory straight into LDS.
    ToLds,
    /// A probe of the address translation.
    Probe,
    /// Drops a line from the scalar cache.
    Discard,
}

impl Access {
    fn of(draft: &Draft) -> Access {
        match draft.row.profile[0].as_str() {
            "load" => Access::Load,
            "store" => Access::Store,
            "atomic" => Access::Atomic,
            "lds" => Access::ToLds,
            "probe" => Access::Probe,
            "discard" => Access::Discard,
            word => panic!("{}: unknown access `{word}`", draft.name),
        }
    }

    fn flags(self) -> Flags {
        match self {
            Access::Load => Flags::LOAD,
            Access::Store => Flags::STORE,
            Access::Atomic => Flags::LOAD | Flags::STORE | Flags::ATOMIC_NO_RETURN,
            Access::ToLds => Flags::LOAD | Flags::STORE | Flags::LDS_DMA,
            Access::Probe | Access::Discard => Flags::empty(),
        }
    }
}

/// The width of the data, which is the second word of the profile.
fn data_bits(draft: &Draft) -> u32 {
    draft.row.number(1)
}

fn returning<'a>(atomic: &Draft<'a>) -> Draft<'a> {
    let flags = atomic.flags.difference(Flags::ATOMIC_NO_RETURN) | Flags::ATOMIC_RETURN;
    Draft { flags, ..atomic.variant("_RTN", Variant::RETURN) }
}

/// The copy of an instruction whose result and data are all in AGPRs. One bit of the encoding covers both.
fn in_agprs<'a>(draft: &Draft<'a>) -> Draft<'a> {
    let pair = if draft.format == Format::Ds { ":a64u" } else { ":a64" };
    let operands = draft.operands.replace(":av64", pair).replace(":av", ":a");
    Draft { operands, ..draft.variant("_agpr", Variant::AGPR) }
}

fn in_vgprs(draft: Draft) -> Draft {
    Draft { operands: draft.operands.replace(":av", ":v"), ..draft }
}

/// The pseudo instruction that loads or stores a register half; it becomes the low or the high form.
fn true16_pseudo<'a>(draft: &Draft<'a>) -> Option<Draft<'a>> {
    if !draft.row.has("t16") || !draft.family().true16 {
        return None;
    }
    let operands = draft.operands.replace("dst_in:av32@0", "").replace(":av32", ":v16");
    Some(Draft { format: Format::Pseudo, operands, ..draft.variant("_t16", Variant::TRUE16) })
}

/// The addressing modes of scalar memory: the suffix of the name, the variant and the operands.
const SCALAR_MODES: [(&str, Variant, &str); 3] = [
    ("_IMM", Variant::IMM_OFFSET, "offset"),
    ("_SGPR", Variant::SOFFSET, "soffset:s32"),
    ("_SGPR_IMM", Variant::SOFFSET.union(Variant::IMM_OFFSET), "soffset:s32 offset"),
];

pub fn scalar(mut base: Draft) -> Vec<Draft> {
    let access = Access::of(&base);
    base.flags |= access.flags();
    let bits = data_bits(&base);
    // Only a narrow register could be M0 or EXEC, and it must not be.
    let data = if bits <= 64 { format!("s{bits}x") } else { format!("s{bits}") };
    let sbase = if base.row.has("buffer") { "sbase:s128" } else { "sbase:s64" };
    let mut drafts = Vec::new();
    let has_lone_register = base.family().lone_scalar_offset;
    for (mut suffix, variant, offsets) in SCALAR_MODES {
        if !has_lone_register && variant == Variant::SOFFSET {
            continue;
        }
        // Where the constant of a probe may be left out, MIR says so in its name.
        if !has_lone_register && access == Access::Probe && variant.contains(Variant::SOFFSET) {
            suffix = "_SGPR_OPT_IMM";
        }
        let mode = base.variant(suffix, variant);
        let address = format!("{sbase} {offsets}");
        if base.row.has("ec") {
            drafts.push(mode.twin("_ec", Variant::EARLY_CLOBBER).with(&format!("=&sdst:{data} {address} cpol")));
        }
        if access == Access::Atomic {
            drafts.push(returning(&mode).with(&format!("=sdst:{data} sdata:{data}@0 {address} cpol")));
        }
        let operands = match access {
            Access::Load => format!("=sdst:{data} {address} cpol"),
            Access::Probe => format!("sdata {address}"),
            Access::Discard => address,
            _ => format!("sdata:{data} {address} cpol"),
        };
        drafts.push(mode.with(&operands));
    }
    drafts
}

pub fn lds(mut base: Draft) -> Vec<Draft> {
    let row = base.row;
    base.push(&row.profile.join(" "));
    let is_atomic = base.flags.contains(Flags::LOAD | Flags::STORE) && base.operands.contains("data0");
    if is_atomic {
        let has_result = base.operands.contains('=');
        base.flags |= if has_result { Flags::ATOMIC_RETURN } else { Flags::ATOMIC_NO_RETURN };
    }

    let mut drafts = Vec::new();
    if row.has("optional-m0") {
        drafts.extend(true16_pseudo(&base));
        drafts.push(base.variant("_gfx9", Variant::NO_M0));
        if base.family().lds_twins_with_m0 {
            let mut with_m0 = base.twin("", Variant::empty());
            with_m0.uses.insert(0, "m0".into());
            drafts.push(with_m0);
        }
    } else {
        drafts.push(base.clone());
    }

    // Several data operands must all be in one register file, so each file has an opcode of its own.
    let is_data = |operand: &&String| operand.contains(":av") && !operand.contains('@');
    if row.profile.iter().filter(is_data).count() > 1 {
        drafts = drafts.into_iter().map(in_vgprs).collect();
        if base.family().agprs {
            drafts.push(in_agprs(&base));
        }
    }
    drafts
}

/// An addressing mode of buffer instructions.
struct BufferMode {
    suffix: &'static str,
    variant: Variant,
    vaddr: &'static str,
    words: &'static [Word],
}

fn buffer_modes(format: Format) -> [BufferMode; 4] {
    let pair = if format == Format::Mtbuf { "vaddr:v64u" } else { "vaddr:v64" };
    let both = Variant::OFFEN | Variant::IDXEN;
    [
        BufferMode { suffix: "_OFFSET", variant: Variant::empty(), vaddr: "", words: &[] },
        BufferMode { suffix: "_OFFEN", variant: Variant::OFFEN, vaddr: "vaddr:v32", words: &[Word::Offen] },
        BufferMode { suffix: "_IDXEN", variant: Variant::IDXEN, vaddr: "vaddr:v32", words: &[Word::Idxen] },
        BufferMode { suffix: "_BOTHEN", variant: both, vaddr: pair, words: &[Word::Idxen, Word::Offen] },
    ]
}

pub fn buffer<'a>(mut base: Draft<'a>) -> Vec<Draft<'a>> {
    let access = Access::of(&base);
    base.flags |= access.flags();
    base.reads("exec");
    let mut transfers = vec![base.clone()];
    if base.row.has_on(base.generation, "lds") && base.family().buffer_loads_to_lds {
        let mut to_lds = base.variant("_LDS", Variant::LDS);
        to_lds.flags |= Flags::STORE | Flags::LDS_DMA;
        to_lds.words.push(Word::Lds);
        to_lds.reads("m0");
        transfers.push(to_lds);
    }
    if base.format == Format::Mubuf && access != Access::Atomic && base.family().buffer_status {
        let mut with_status = base.variant("_TFE", Variant::TFE);
        with_status.words.push(Word::Tfe);
        transfers.push(with_status);
    }
    if base.family().vbuffer {
        // The plain opcodes keep an encoding too, as long as their scalar offset is a register.
        let both = |transfer: &Draft<'a>| {
            [transfer.twin("", Variant::empty()), transfer.variant("_VBUFFER", Variant::VBUFFER)]
        };
        transfers = transfers.iter().flat_map(both).collect();
    }
    let mut drafts = Vec::new();
    for transfer in &transfers {
        for mode in buffer_modes(base.format) {
            let mut draft = transfer.variant(mode.suffix, mode.variant);
            draft.words.extend(mode.words);
            drafts.extend(with_buffer_operands(draft, access, mode.vaddr));
        }
    }
    drafts
}

fn with_buffer_operands<'a>(mut draft: Draft<'a>, access: Access, vaddr: &str) -> [Draft<'a>; 2] {
    let status_bits = if draft.variant.contains(Variant::TFE) { 32 } else { 0 };
    let bits = data_bits(&draft) + status_bits;
    let format = if draft.format == Format::Mtbuf { "buffer_format" } else { "" };
    let soffset = if draft.variant.contains(Variant::VBUFFER) { "soffset:s32" } else { "soffset:s32:i32!" };
    let address = format!("{vaddr} srsrc:s128 {soffset} offset {format} cpol");
    if access == Access::Atomic {
        let with_result = returning(&draft).with(&format!("=vdst:av{bits} vdata:av{bits}@0 {address}"));
        return [draft.with(&format!("vdata:av{bits} {address}")), with_result];
    }
    let data = if access == Access::Load { "=vdst" } else { "vdata" };
    draft.push_if(!draft.variant.contains(Variant::LDS), &format!("{data}:av{bits}"));
    draft.push(&format!("{address} swz"));
    draft.push_if(draft.row.has("keeps-half"), &format!("dst_in:av{bits}@0"));
    let exact = draft.twin("_exact", Variant::EXACT);
    [draft, exact]
}

/// An addressing mode of flat, global or scratch instructions. An address that it lacks is empty.
struct FlatMode {
    suffix: &'static str,
    vaddr: &'static str,
    saddr: &'static str,
}

impl FlatMode {
    fn variant(&self) -> Variant {
        let mut variant = Variant::empty();
        variant.set(Variant::VADDR, !self.vaddr.is_empty());
        variant.set(Variant::SADDR, !self.saddr.is_empty());
        variant
    }
}

/// The first two have exactly one address.
const SCRATCH_MODES: [FlatMode; 4] = [
    FlatMode { suffix: "", vaddr: "vaddr:v32", saddr: "" },
    FlatMode { suffix: "_SADDR", vaddr: "", saddr: "saddr:s32h" },
    FlatMode { suffix: "_SVS", vaddr: "vaddr:v32", saddr: "saddr:s32h" },
    FlatMode { suffix: "_ST", vaddr: "", saddr: "" },
];

fn flat_modes(base: &Draft) -> &'static [FlatMode] {
    match base.format {
        Format::Global if base.row.has("lane-address") => &[
            FlatMode { suffix: "", vaddr: "", saddr: "" },
            FlatMode { suffix: "_SADDR", vaddr: "", saddr: "saddr:s64" },
        ],
        Format::Global => &[
            FlatMode { suffix: "", vaddr: "vaddr:v64", saddr: "" },
            FlatMode { suffix: "_SADDR", vaddr: "vaddr:v32", saddr: "saddr:s64x" },
        ],
        Format::Scratch if base.family().free_scratch_addresses => &SCRATCH_MODES,
        Format::Scratch => &SCRATCH_MODES[..2],
        _ => &[FlatMode { suffix: "", vaddr: "vaddr:v64", saddr: "" }],
    }
}

pub fn flat(mut base: Draft) -> Vec<Draft> {
    let access = Access::of(&base);
    base.flags |= access.flags();
    if access == Access::ToLds {
        base.reads("m0");
        if base.family().flat_lds_word {
            base.words.push(Word::Lds);
        }
    }
    base.reads("exec");
    if base.format != Format::Global && access != Access::ToLds {
        base.reads("flat_scr");
    }
    let mut drafts = Vec::new();
    for mode in flat_modes(&base) {
        let mut draft = base.variant(mode.suffix, mode.variant());
        let operands = flat_operands(&base, access, mode);
        if access == Access::Atomic {
            let bits = data_bits(&base);
            let result_bits = if base.row.has("compare-swap") { bits / 2 } else { bits };
            let with_result = returning(&draft).with(&format!("=vdst:av{result_bits} {operands}"));
            if base.family().agprs {
                drafts.push(in_agprs(&with_result));
            }
            drafts.push(in_vgprs(with_result));
        }
        draft.push(&operands);
        draft.push_if(base.row.has("keeps-half"), "dst_in:av32@0");
        drafts.extend(true16_pseudo(&draft));
        drafts.push(draft);
    }
    drafts
}

fn flat_operands(base: &Draft, access: Access, FlatMode { vaddr, saddr, .. }: &FlatMode) -> String {
    let bits = data_bits(base);
    let address = if base.format == Format::Global { format!("{saddr} {vaddr}") } else { format!("{vaddr} {saddr}") };
    match access {
        Access::Load => format!("=vdst:av{bits} {address} offset cpol"),
        Access::ToLds => format!("{address} offset cpol"),
        _ if base.format == Format::Scratch => format!("vdata:av{bits} {address} offset cpol"),
        _ => format!("{vaddr} vdata:av{bits} {saddr} offset cpol"),
    }
}
