//! An opcode of one generation, while the form rules are shaping it.

use crate::rows::{Column, Row, member, stem};
use crate::schema::{Flags, Form, Format, Generation, Schedule, Unit, Variant, Word};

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

const FLAG_OPTIONS: [(&str, Flags); 17] = [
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

impl<'a> Draft<'a> {
    /// What all the opcodes of a row have in common.
    pub fn new(row: &'a Row, generation: Generation, column: &Column) -> Self {
        let options = FLAG_OPTIONS.iter().filter(|(option, _)| row.has(option));
        let flags = options.fold(format_flags(column.format), |flags, (_, flag)| flags | *flag);
        let words = [("gds", Word::Gds), ("done", Word::Done), ("row_en", Word::RowEn)];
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
            variant: Variant::empty(),
            flags,
            operands: String::new(),
            defs: row.list("defs"),
            uses: row.list("uses"),
            words: words.iter().filter(|(option, _)| row.has(option)).map(|(_, word)| *word).collect(),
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

    pub fn push(&mut self, operands: &str) {
        self.operands.push(' ');
        self.operands.push_str(operands);
    }

    pub fn push_if(&mut self, condition: bool, operands: &str) {
        if condition {
            self.push(operands);
        }
    }

    pub fn with(mut self, operands: &str) -> Self {
        self.push(operands);
        self
    }

    pub fn reads(&mut self, register: &str) {
        if !self.uses.iter().any(|known| known == register) {
            self.uses.push(register.into());
        }
    }

    pub fn has_agprs(&self) -> bool {
        self.generation == Generation::Cdna3
    }

    pub fn has_true16(&self) -> bool {
        self.generation == Generation::Rdna3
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
    if let Some(passes) = row.value("passes").and_then(|passes| passes.parse().ok()) {
        return Schedule { unit: Unit::Xdl, latency: u16::from(passes), held: passes };
    }
    let (unit, latencies) = match flags {
        _ if flags.contains(Flags::META) => (Unit::None, [0, 0]),
        _ if flags.contains(Flags::SALU) => (Unit::Salu, [1, 2]),
        _ if flags.intersects(Flags::SMEM | Flags::DS) => (Unit::Lgkm, [5, 20]),
        _ if flags.contains(Flags::VMEM) => (Unit::Vmem, [80, 320]),
        _ if flags.contains(Flags::EXP) => (Unit::Export, [4, 16]),
        _ if flags.contains(Flags::TRANS) && generation == Generation::Rdna3 => (Unit::Trans, [4, 10]),
        _ => (Unit::Valu, [1, 5]),
    };
    let column = generation as usize;
    let figure = |key| row.list(key).get(column).cloned();
    Schedule {
        unit: row.value("unit").and_then(|word| member(Unit::ALL, word)).unwrap_or(unit),
        latency: figure("latency").and_then(|cycles| cycles.parse().ok()).unwrap_or(latencies[column]),
        held: figure("held").and_then(|cycles| cycles.parse().ok()).unwrap_or(u8::from(unit != Unit::None)),
    }
}
