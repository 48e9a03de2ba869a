//! Writes the opcodes as Rust: flat arrays that refer to each other by index, so that loading them relocates nothing.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

use crate::opcodes::{Encoding, Opcode};
use crate::schema::{Form, Format, Generation, OperandInfo, OperandName, Piece, Schedule};

/// How many of an instruction's top bits tell the formats apart.
const FORMAT_BITS: u32 = 9;

/// An array that stores each distinct run of items once.
struct Pool<T> {
    items: Vec<T>,
    starts: HashMap<Vec<T>, usize>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Pool { items: Vec::new(), starts: HashMap::new() }
    }
}

impl<T: Clone + Eq + Hash> Pool<T> {
    fn start(&mut self, run: &[T]) -> usize {
        *self.starts.entry(run.to_vec()).or_insert_with(|| {
            self.items.extend_from_slice(run);
            self.items.len() - run.len()
        })
    }

    /// Adds the run, and returns the Rust expression that finds it again.
    fn span(&mut self, run: &[T]) -> String {
        format!("Span({},{})", self.start(run), run.len())
    }
}

#[derive(Default)]
struct Pools {
    text: Pool<u8>,
    operands: Pool<OperandInfo>,
    positions: Pool<u8>,
    registers: Pool<String>,
    pieces: Pool<Piece>,
    schedules: Pool<Schedule>,
}

pub fn table(opcodes: &[Opcode]) -> String {
    let mut pools = Pools::default();
    let mut by_name: Vec<usize> = (0..opcodes.len()).collect();
    by_name.sort_by_key(|index| &opcodes[*index].draft.name);
    let mut parts = vec![
        operations(opcodes),
        constants(opcodes),
        descriptions(opcodes, &mut pools),
        array("BY_NAME", "u16", by_name.iter().map(usize::to_string)),
        dual_halves(opcodes),
    ];
    for generation in Generation::ALL {
        parts.extend(generation_tables(opcodes, *generation, &mut pools));
    }
    let text = String::from_utf8(pools.text.items).expect("names are ASCII");
    let schedule =
        |cost: &Schedule| format!("Schedule{{unit:Unit::{:?},latency:{},held:{}}}", cost.unit, cost.latency, cost.held);
    parts.extend([
        format!("pub(crate) static TEXT: &str = {text:?};"),
        format!("pub(crate) static POSITIONS: &[u8] = b\"{}\";", pools.positions.items.escape_ascii()),
        operands(&pools.operands.items),
        array("REGISTERS", "Reg", pools.registers.items.iter().map(|name| format!("Reg::{}", name.to_uppercase()))),
        array("PIECES", "Piece", pools.pieces.items.iter().map(piece)),
        array("SCHEDULES", "Schedule", pools.schedules.items.iter().map(schedule)),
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
         #[allow(non_camel_case_types, clippy::upper_case_acronyms)]\n\
         #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]\n\
         pub enum Operation {{\n{}\n}}",
        names.join(",\n")
    )
}

fn constants(opcodes: &[Opcode]) -> String {
    let constant =
        |(index, opcode): (usize, &Opcode)| format!("pub const {}: Opcode = Opcode({index});\n", opcode.draft.name);
    format!(
        "/// Every opcode, under its name in LLVM's MIR.\n\
         #[allow(non_upper_case_globals)]\n\
         pub mod op {{\nuse super::Opcode;\n{}}}",
        opcodes.iter().enumerate().map(constant).collect::<String>()
    )
}

fn descriptions(opcodes: &[Opcode], pools: &mut Pools) -> String {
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
    let position = |name| opcode.operands.iter().position(|operand| operand.name == name);
    let positions: Vec<u8> =
        OperandName::ALL.iter().map(|name| position(*name).map_or(u8::MAX, |at| at as u8)).collect();
    let in_form =
        |form: Form| row.iter().position(|other| other.draft.form == form && other.draft.variant == draft.variant);
    let link = |index: Option<usize>| index.unwrap_or(usize::from(u16::MAX));
    let fields = [
        format!(
            "operation:Operation::{},format:Format::{:?},form:Form::{:?}",
            draft.operation, draft.format, draft.form
        ),
        format!("flag_bits:{:#x},variant_bits:{:#x}", draft.flags.bits(), draft.variant.bits()),
        format!("name:{}", pools.text.span(draft.name.as_bytes())),
        format!("operands:{},positions:{}", pools.operands.span(&opcode.operands), pools.positions.start(&positions)),
        format!("defs:{},uses:{}", pools.registers.span(&draft.defs), pools.registers.span(&draft.uses)),
        format!("row:Span({first},{}),commuted:{}", row.len(), link(opcode.commuted)),
        format!("e32:{}", link(in_form(Form::E32).map(|at| first + at))),
        format!("e64:{}", link(in_form(Form::E64).map(|at| first + at))),
    ];
    format!("Desc{{{}}}", fields.join(","))
}

fn operands(operands: &[OperandInfo]) -> String {
    let mut distinct = Pool::default();
    let list =
        array("OPERANDS", "OperandInfo", operands.iter().map(|operand| format!("O{}", distinct.start(&[*operand]))));
    let define = |(index, operand): (usize, &OperandInfo)| {
        let OperandInfo { name, kind, flags, value_type, bits, tied_to, fields } = operand;
        let fields = fields.map(|field| format!("Field::{field:?}")).join(",");
        format!(
            "const O{index}: OperandInfo = OperandInfo{{name:OperandName::{name:?},kind:OperandKind::{kind:?},\
             flags:OperandFlags::from_bits_retain({}),value_type:ValueType::{value_type:?},bits:{bits},\
             tied_to:{tied_to:?},fields:[{fields}]}};\n",
            flags.bits()
        )
    };
    distinct.items.iter().enumerate().map(define).collect::<String>() + &list
}

fn piece(piece: &Piece) -> String {
    match piece {
        Piece::Operand(name) => format!("Piece::Operand(OperandName::{name:?})"),
        Piece::Named(name) => format!("Piece::Named(OperandName::{name:?})"),
        Piece::Word(word) => format!("Piece::Word(Word::{word:?})"),
        Piece::Vcc | Piece::Off => format!("Piece::{piece:?}"),
    }
}

/// The halves of each dual-issue opcode. Those are the last opcodes, and come in the order of their halves.
fn dual_halves(opcodes: &[Opcode]) -> String {
    let halves = opcodes.iter().filter_map(|opcode| opcode.draft.halves.as_ref());
    array("DUAL_HALVES", "[Opcode; 2]", halves.map(|[x, y]| format!("[op::{x},op::{y}]")))
}

fn generation_tables(opcodes: &[Opcode], generation: Generation, pools: &mut Pools) -> Vec<String> {
    let prefix = format!("{generation:?}").to_uppercase();
    let column: Vec<Option<&Encoding>> =
        opcodes.iter().map(|opcode| opcode.encodings[generation as usize].as_ref()).collect();
    let encodings =
        column.iter().map(|encoding| encoding.map_or("Encoding::ABSENT".into(), |known| encoding_text(known, pools)));
    let mut tables = vec![array(&format!("{prefix}_ENCODINGS"), "Encoding", encodings)];

    let mut real: Vec<(usize, &Encoding)> =
        column.iter().enumerate().filter_map(|(index, encoding)| Some((index, (*encoding)?))).collect();
    real.retain(|(_, encoding)| !encoding.draft.is_twin && encoding.draft.format != Format::Pseudo);
    // The assembler takes the first form that fits, so the short ones come first.
    real.sort_by_key(|(_, encoding)| (&encoding.draft.mnemonic, encoding.draft.form));
    tables.push(array(&format!("{prefix}_BY_MNEMONIC"), "u16", real.iter().map(|(index, _)| index.to_string())));
    // So does the decoder, so the patterns that say the most come first.
    real.sort_by_key(|(_, encoding)| std::cmp::Reverse(encoding.pattern.mask.count_ones()));
    tables.extend(decoder_tables(&prefix, &real));
    tables
}

fn encoding_text(encoding: &Encoding, pools: &mut Pools) -> String {
    let Encoding { draft, pattern, syntax } = encoding;
    format!(
        "Encoding{{bits:{:#x},mask:{:#x},size:{},mnemonic:{},suffix_length:{},syntax:{},schedule:{}}}",
        pattern.bits,
        pattern.mask,
        pattern.size,
        pools.text.span(format!("{}{}", draft.mnemonic, draft.suffix).as_bytes()),
        draft.suffix.len(),
        pools.pieces.span(syntax),
        pools.schedules.start(&[draft.schedule]),
    )
}

/// For each value of the top bits, the bits of the first dword that all its opcodes fix; and the opcodes, sorted by
/// the value of those bits.
fn decoder_tables(prefix: &str, encodings: &[(usize, &Encoding)]) -> [String; 3] {
    let shift = 32 - FORMAT_BITS;
    let mut masks = Vec::new();
    let mut entries = Vec::new();
    for top in 0..1u32 << FORMAT_BITS {
        let matches_top = |encoding: &Encoding| {
            (u64::from(top) ^ encoding.pattern.bits >> shift)
                & encoding.pattern.mask >> shift
                & ((1 << FORMAT_BITS) - 1)
                == 0
        };
        let members: Vec<_> = encodings.iter().filter(|(_, encoding)| matches_top(encoding)).collect();
        let fixed = members.iter().fold(u32::MAX, |mask, (_, encoding)| mask & encoding.pattern.mask as u32);
        masks.push(fixed | u32::MAX << shift);
        entries.extend(
            members.iter().map(|(index, encoding)| (encoding.pattern.bits as u32 & fixed | top << shift, *index)),
        );
    }
    entries.sort_by_key(|(key, _)| *key);
    [
        array(&format!("{prefix}_KEY_MASKS"), "u32", masks.iter().map(u32::to_string)),
        array(&format!("{prefix}_KEYS"), "u32", entries.iter().map(|(key, _)| key.to_string())),
        array(&format!("{prefix}_BY_KEY"), "u16", entries.iter().map(|(_, index)| index.to_string())),
    ]
}
