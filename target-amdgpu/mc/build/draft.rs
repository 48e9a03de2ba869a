//! An opcode of one generation, while the form rules are shaping it.

use crate::family::Family;
use crate::rows::{Column, Row, member, stem};
use crate::schema::{Flags, Form, Format, Generation, OperandInfo, Schedule, Unit, Variant, Word};

#[derive(Clone)]
pub struct Draft<'a> {
    pub row: &'a Row,
    pub generation: Generation,
    pub name: String,
    pub operation: String,
    pub format: Format,
    pub number: u32,
    pub mnemonic: String,
    /// What the printer appends to the mnemonic.
    pub suffix: &'static str,
    pub form: Form,
    pub variant: Variant,
    pub flags: Flags,
    /// The operands in the table's notation, separated by spaces.
    pub operands: String,
    pub defs: Vec<String>,
    pub uses: Vec<String>,
    /// The words that the opcode implies.
    pub words: Vec<Word>,
    pub schedule: Schedule,
    /// Another opcode has the same bits and text, and is the one that the decoder and the assembler give.
    pub is_twin: bool,
    /// The names of a dual-issue instruction's halves.
    pub halves: Option<[String; 2]>,
}

/// The options that set a flag.
pub const FLAG_OPTIONS: [(&str, Flags); 17] = [
    ("load", Flags::LOAD),
    ("store", Flags::STORE),
    ("effects", Flags::SIDE_EFFECTS),
    ("commutes", Flags::COMMUTABLE),
    ("branch", Flags::BRANCH),
    ("terminator", Flags::TERMINATOR),
    ("convergent", Flags::CONVERGENT),
    ("call", Flags::CALL),
    ("return", Flags::RETURN),
    ("salu", Flags::SALU),
    ("valu", Flags::VALU),
    ("vmem", Flags::VMEM),
    ("trans", Flags::TRANS),
    ("dot", Flags::DOT),
    ("salu-float", Flags::SALU_FLOAT),
    ("meta", Flags::META),
    ("variadic", Flags::VARIADIC),
];

/// The options that make a word of assembly a fixed part of the opcode.
const WORD_OPTIONS: [(&str, Word); 4] =
    [("gds", Word::Gds), ("done", Word::Done), ("row_en", Word::RowEn), ("from-lds", Word::Lds)];

/// The options that keep a row to one wave size.
const WAVE_OPTIONS: [(&str, Variant); 2] = [("wave32", Variant::WAVE32), ("wave64", Variant::WAVE64)];

impl<'a> Draft<'a> {
    /// What all the opcodes of a row have in common.
    pub fn new(row: &'a Row, generation: Generation, column: &Column) -> Self {
        let row_flags: Flags =
            FLAG_OPTIONS.iter().filter(|(option, _)| row.has(option)).map(|(_, flag)| *flag).collect();
        let flags = format_flags(column.format) | row_flags;
        Draft {
            row,
            generation,
            name: row.name.clone(),
            operation: row.value("operation").unwrap_or(stem(&row.name)).into(),
            format: column.format,
            number: column.number,
            mnemonic: column.mnemonic.clone(),
            suffix: "",
            form: Form::Plain,
            variant: WAVE_OPTIONS.iter().filter(|(option, _)| row.has(option)).map(|(_, wave)| *wave).collect(),
            flags,
            operands: String::new(),
            defs: row.list("defs"),
            uses: row.list("uses"),
            words: WORD_OPTIONS.iter().filter(|(option, _)| row.has(option)).map(|(_, word)| *word).collect(),
            schedule: schedule(row, generation, flags),
            is_twin: row.has("twin"),
            halves: None,
        }
    }

    /// A copy with a longer name, and more bits in its variant.
    pub fn variant(&self, suffix: &str, variant: Variant) -> Self {
        Draft { name: format!("{}{suffix}", self.name), variant: self.variant | variant, ..self.clone() }
    }

    /// A copy that differs from this one only for the compiler.
    pub fn twin(&self, suffix: &str, variant: Variant) -> Self {
        Draft { is_twin: true, ..self.variant(suffix, variant) }
    }

    /// Appends operands, which are in the table's notation.
    pub fn push(&mut self, operands: &str) {
        self.operands.push(' ');
        self.operands.push_str(operands);
    }

    pub fn push_if(&mut self, condition: bool, operands: &str) {
        if condition {
            self.push(operands);
        }
    }

    /// The same draft, with more operands.
    pub fn with(mut self, operands: &str) -> Self {
        self.push(operands);
        self
    }

    /// Adds an implicit use, unless the row has it already.
    pub fn reads(&mut self, register: &str) {
        if !self.uses.iter().any(|known| known == register) {
            self.uses.push(register.into());
        }
    }

    pub fn family(&self) -> &'static Family {
        Family::of(self.generation)
    }

    /// Whether it has a cache policy in MIR only. Assembly has no words for it, so no object may have its bits.
    pub fn ignores_policy(&self) -> bool {
        self.row.has_on(self.generation, "ignores-policy")
    }

    /// Whether it is in one of the 32-bit VALU formats.
    pub fn is_short_valu(&self) -> bool {
        matches!(self.format, Format::Vop1 | Format::Vop2 | Format::Vopc)
    }

    /// Whether the operand is left out of bits and text, since it is the register that it is tied to. A matrix
    /// instruction names its accumulator even if that is tied.
    pub fn implies(&self, operand: &OperandInfo) -> bool {
        operand.tied_to.is_some() && !self.variant.contains(Variant::TIED)
    }
}

fn format_flags(format: Format) -> Flags {
    use Format::*;
    match format {
        Sop1 | Sop2 | Sopc | Sopk | Sopp => Flags::SALU,
        Smem => Flags::SMEM,
        Vop1 | Vop2 | Vop3 | Vop3p | Vopd | Vinterp | Ldsdir => Flags::VALU,
        Vopc => Flags::VALU | Flags::COMPARE,
        Ds => Flags::DS,
        Flat => Flags::VMEM | Flags::FLAT,
        Global => Flags::VMEM | Flags::FLAT | Flags::GLOBAL,
        Scratch => Flags::VMEM | Flags::FLAT | Flags::SCRATCH,
        Mubuf | Mtbuf => Flags::VMEM | Flags::BUFFER,
        Exp => Flags::EXP,
        Pseudo => Flags::empty(),
    }
}

/// The unit's usual cost, unless the row gives its own.
fn schedule(row: &Row, generation: Generation, flags: Flags) -> Schedule {
    if let Some(passes) = row.number_on::<u8>(generation, "passes") {
        return Schedule { unit: Unit::Xdl, latency: passes.into(), held: passes };
    }
    let usual = usual_schedule(Family::of(generation), flags);
    let unit = match row.value_on(generation, "unit") {
        Some(word) => member(Unit::ALL, word).unwrap_or_else(|| panic!("{}: unknown unit `{word}`", row.name)),
        None => usual.unit,
    };
    Schedule {
        unit,
        latency: row.number_on(generation, "latency").unwrap_or(usual.latency),
        held: row.number_on(generation, "held").unwrap_or(usual.held),
    }
}

fn usual_schedule(family: &Family, flags: Flags) -> Schedule {
    let latencies = &family.latencies;
    let pipelined = |unit, latency| Schedule { unit, latency, held: 1 };
    if flags.contains(Flags::META) {
        Schedule { unit: Unit::None, latency: 0, held: 0 }
    } else if flags.contains(Flags::SALU) {
        pipelined(Unit::Salu, latencies.salu)
    } else if flags.intersects(Flags::SMEM | Flags::DS) {
        pipelined(Unit::Lgkm, latencies.lgkm)
    } else if flags.contains(Flags::VMEM) {
        pipelined(Unit::Vmem, latencies.vmem)
    } else if flags.contains(Flags::EXP) {
        pipelined(Unit::Export, latencies.export)
    } else if flags.contains(Flags::TRANS)
        && let Some(latency) = latencies.trans
    {
        pipelined(Unit::Trans, latency)
    } else {
        pipelined(Unit::Valu, latencies.valu)
    }
}
