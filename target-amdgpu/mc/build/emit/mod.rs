//! Writes the opcodes as Rust: flat arrays that refer to each other by index, so that loading them relocates nothing.

mod columns;
mod pool;

use std::collections::BTreeSet;

use self::pool::{Pool, Pools};
use crate::opcodes::{Expansion, Opcode};
use crate::schema::{Form, Generation, NO_OPERAND, OperandInfo, OperandName, Piece, Schedule};

/// The index that a relation between opcodes has where it leads to none.
const NO_OPCODE: usize = u16::MAX as usize;

pub fn table(Expansion { opcodes, fields }: &Expansion) -> String {
    let mut pools = Pools::default();
    let mut parts = vec![
        operations(opcodes),
        constants(opcodes),
        descriptions(opcodes, &mut pools),
        by_name(opcodes),
        dual_halves(opcodes),
        array("FIELDS", "Field", fields.iter().map(|field| format!("Field::{field:?}"))),
        columns::encodings(opcodes, &mut pools),
    ];
    for generation in Generation::ALL {
        parts.extend(columns::arrays(opcodes, *generation));
    }
    parts.push(columns::chooser());

    let text = String::from_utf8(pools.text.items).expect("names are ASCII");
    parts.extend([
        format!("pub(crate) static TEXT: &str = {text:?};"),
        format!("pub(crate) static POSITIONS: &[u8] = b\"{}\";", pools.positions.items.escape_ascii()),
        operands(&pools.operands.items),
        array("REGISTERS", "Reg", pools.registers.items.iter().map(|name| format!("Reg::{}", name.to_uppercase()))),
        array("PIECES", "Piece", pools.pieces.items.iter().map(piece)),
        array("SCHEDULES", "Schedule", pools.schedules.items.iter().map(schedule)),
        array("MASKS", "u128", pools.masks.items.iter().map(|mask| format!("{mask:#x}"))),
        requirements(&pools.requirements.items),
    ]);
    parts.join("\n")
}

fn array(name: &str, element: &str, items: impl Iterator<Item = String>) -> String {
    let items: Vec<String> = items.collect();
    format!("pub(crate) static {name}: [{element}; {}] = [\n{}];", items.len(), items.join(",\n"))
}

fn operations(opcodes: &[Opcode]) -> String {
    let names: BTreeSet<&str> = opcodes.iter().map(|opcode| opcode.draft.operation.as_str()).collect();
    let names: Vec<&str> = names.into_iter().collect();
    format!(
        "/// What an instruction computes: a row of the table, whatever its form and generation.\n\
         #[allow(non_camel_case_types, clippy::upper_case_acronyms, missing_docs)]\n\
         #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]\n\
         pub enum Operation {{\n{}\n}}",
        names.join(",\n")
    )
}

fn constants(opcodes: &[Opcode]) -> String {
    let mut lines = String::new();
    for (index, opcode) in opcodes.iter().enumerate() {
        lines += &format!("pub const {}: Opcode = Opcode({index});\n", opcode.draft.name);
    }
    format!(
        "/// Every opcode, under its name in LLVM's MIR.\n\
         #[allow(non_upper_case_globals, missing_docs)]\n\
         pub mod op {{\nuse super::Opcode;\n{lines}}}"
    )
}

fn by_name(opcodes: &[Opcode]) -> String {
    let mut indices: Vec<usize> = (0..opcodes.len()).collect();
    indices.sort_by_key(|index| &opcodes[*index].draft.name);
    array("BY_NAME", "u16", indices.iter().map(usize::to_string))
}

fn descriptions(opcodes: &[Opcode], pools: &mut Pools) -> String {
    // Each dual-issue opcode counts as a row by itself.
    let same_row = |a: &Opcode, b: &Opcode| std::ptr::eq(a.draft.row, b.draft.row) && b.draft.halves.is_none();
    let mut lines = Vec::new();
    for row in opcodes.chunk_by(same_row) {
        let first = lines.len();
        lines.extend(row.iter().map(|opcode| description(opcode, row, first, pools)));
    }
    array("DESCS", "Desc", lines.into_iter())
}

/// Describes one of the opcodes of `row`, the first of which has the index `first`.
fn description(opcode: &Opcode, row: &[Opcode], first: usize, pools: &mut Pools) -> String {
    let draft = &opcode.draft;
    let in_form = |form: Form| {
        let position = row.iter().position(|other| other.draft.form == form && other.draft.variant == draft.variant);
        position.map_or(NO_OPCODE, |position| first + position)
    };
    let fields = [
        format!("operation:Operation::{}", draft.operation),
        format!("format:Format::{:?}", draft.format),
        format!("form:Form::{:?}", draft.form),
        format!("flag_bits:{:#x}", draft.flags.bits()),
        format!("variant_bits:{:#x}", draft.variant.bits()),
        format!("name:{}", pools.text.span(draft.name.as_bytes())),
        format!("operands:{}", pools.operands.span(&opcode.operands)),
        format!("positions:{}", pools.positions.start(&positions(&opcode.operands))),
        format!("defs:{}", pools.registers.span(&draft.defs)),
        format!("uses:{}", pools.registers.span(&draft.uses)),
        format!("row:Span({first},{})", row.len()),
        format!("commuted:{}", opcode.commuted.unwrap_or(NO_OPCODE)),
        format!("e32:{}", in_form(Form::E32)),
        format!("e64:{}", in_form(Form::E64)),
    ];
    format!("Desc{{{}}}", fields.join(","))
}

/// For each name that an operand can have, its position among these operands.
fn positions(operands: &[OperandInfo]) -> Vec<u8> {
    let position = |name: &OperandName| operands.iter().position(|operand| operand.name == *name);
    OperandName::ALL.iter().map(|name| position(name).map_or(NO_OPERAND, |at| at as u8)).collect()
}

/// Each distinct operand becomes a constant, which keeps the file short enough to compile quickly.
fn operands(operands: &[OperandInfo]) -> String {
    let mut distinct = Pool::default();
    let uses = operands.iter().map(|operand| format!("O{}", distinct.start(&[*operand])));
    let list = array("OPERANDS", "OperandInfo", uses);
    let mut text = String::new();
    for (index, operand) in distinct.items.iter().enumerate() {
        let OperandInfo { name, kind, flags, value_type, bits, tied_to, fields } = operand;
        text += &format!(
            "const O{index}: OperandInfo = OperandInfo{{name:OperandName::{name:?},kind:OperandKind::{kind:?},\
             flags:OperandFlags::from_bits_retain({}),value_type:ValueType::{value_type:?},bits:{bits},\
             tied_to:{tied_to:?},fields:{fields:?}}};\n",
            flags.bits()
        );
    }
    text + &list
}

fn piece(piece: &Piece) -> String {
    match piece {
        Piece::Operand(name) => format!("Piece::Operand(OperandName::{name:?})"),
        Piece::Named(name) => format!("Piece::Named(OperandName::{name:?})"),
        Piece::Word(word) => format!("Piece::Word(Word::{word:?})"),
        Piece::Vcc | Piece::M0 | Piece::Off => format!("Piece::{piece:?}"),
    }
}

fn schedule(Schedule { unit, latency, held }: &Schedule) -> String {
    format!("Schedule{{unit:Unit::{unit:?},latency:{latency},held:{held}}}")
}

/// The function that tests a requirement. It names fields of `Features`, so a row that misspells one does not compile.
fn requirements(conditions: &[String]) -> String {
    let mut arms = String::new();
    for (index, condition) in conditions.iter().enumerate() {
        arms += &format!("{index} => {condition},\n");
    }
    format!(
        "#[inline]\n\
         fn is_met(requirement: u8, features: &Features) -> bool {{\nmatch requirement {{\n{arms}_ => false,\n}}\n}}"
    )
}

/// The halves of each dual-issue opcode. Those are the last opcodes, and come in the order of their halves.
/// Each generation has its own opcode for a pair.
fn dual_halves(opcodes: &[Opcode]) -> String {
    let halves = opcodes.iter().filter_map(|opcode| opcode.draft.halves.as_ref());
    array("DUAL_HALVES", "[Opcode; 2]", halves.map(|[x, y]| format!("[op::{x},op::{y}]")))
}
