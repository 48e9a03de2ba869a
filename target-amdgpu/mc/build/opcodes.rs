//! Joins the drafts of all generations into opcodes, and finds the opcode that each commutes to.

use std::collections::HashMap;

use crate::draft::Draft;
use crate::layout::{self, Pattern};
use crate::operand::OperandReader;
use crate::rows::Row;
use crate::schema::{Field, Flags, Generation, MAX_OPERANDS, OperandFlags, OperandInfo, Piece};
use crate::{forms, syntax};

/// The index of [`Field::Absent`] among the table's fields.
pub const ABSENT_FIELD: u8 = 0;

/// The whole table.
pub struct Expansion<'a> {
    /// Those of one row are next to each other, and the dual-issue ones are last.
    pub opcodes: Vec<Opcode<'a>>,
    /// The distinct fields, which operands refer to by index.
    pub fields: Vec<Field>,
}

/// An opcode, on all generations.
pub struct Opcode<'a> {
    /// The draft of the first generation that has the opcode. Its operands and flags hold for all.
    pub draft: Draft<'a>,
    pub operands: Vec<OperandInfo>,
    pub encodings: [Option<Encoding<'a>>; Generation::ALL.len()],
    /// The index of the opcode that gives the same result with the first two sources exchanged.
    pub commuted: Option<usize>,
}

/// An opcode on one generation.
pub struct Encoding<'a> {
    pub draft: Draft<'a>,
    pub pattern: Pattern,
    pub syntax: Vec<Piece>,
}

pub fn expand(rows: &[Row]) -> Expansion<'_> {
    let mut drafts = Vec::new();
    for row in rows {
        for &generation in Generation::ALL {
            if let Some(column) = row.column(generation) {
                drafts.extend(forms::expand(Draft::new(row, generation, column), column));
            }
        }
    }
    let mut pairs = forms::dual_issue(&drafts);

    let mut table = Table { fields: vec![Field::Absent], ..Table::default() };
    for draft in drafts {
        table.add(draft);
    }
    // The library finds a pair by a binary search for its halves.
    let index_of = |name: &String| table.indices[name];
    pairs.sort_by_key(|pair| pair.halves.iter().flatten().map(index_of).collect::<Vec<_>>());
    for pair in pairs {
        for half in pair.halves.iter().flatten() {
            table.opcodes[table.indices[half]].draft.flags |= Flags::DUAL_HALF;
        }
        table.add(pair);
    }
    for opcode in &mut table.opcodes {
        opcode.commuted = commuted(&opcode.draft, &table.indices);
        if opcode.operands.iter().any(|operand| operand.flags.contains(OperandFlags::LANE_MASK)) {
            opcode.draft.flags |= Flags::LANE_MASK;
        }
    }
    Expansion { opcodes: table.opcodes, fields: table.fields }
}

#[derive(Default)]
struct Table<'a> {
    opcodes: Vec<Opcode<'a>>,
    /// The index of each opcode, by its name.
    indices: HashMap<String, usize>,
    fields: Vec<Field>,
    reader: OperandReader,
}

impl<'a> Table<'a> {
    /// Adds one generation's encoding of an opcode.
    fn add(&mut self, draft: Draft<'a>) {
        let index = self.index_of(&draft);
        let opcode = &mut self.opcodes[index];
        let slot = &mut opcode.encodings[draft.generation as usize];
        assert!(slot.is_none(), "{} is in the table twice", draft.name);
        assert_eq!(draft.operands, opcode.draft.operands, "{} differs between generations", draft.name);
        let (pattern, fields) = layout::place(&draft, &opcode.operands);
        for (operand, field) in opcode.operands.iter_mut().zip(fields) {
            operand.fields[draft.generation as usize] = field_index(&mut self.fields, field);
        }
        let syntax = syntax::pieces(&draft, &opcode.operands);
        *slot = Some(Encoding { draft, pattern, syntax });
    }

    /// The index of the draft's opcode, which is added if it is new.
    fn index_of(&mut self, draft: &Draft<'a>) -> usize {
        if let Some(index) = self.indices.get(&draft.name) {
            return *index;
        }
        let operands: Vec<_> = draft.operands.split_whitespace().map(|operand| self.reader.read(operand)).collect();
        assert!(operands.len() <= MAX_OPERANDS, "{} has too many operands", draft.name);
        let index = self.opcodes.len();
        self.opcodes.push(Opcode { draft: draft.clone(), operands, encodings: Default::default(), commuted: None });
        self.indices.insert(draft.name.clone(), index);
        index
    }
}

/// The index of the field, which is added if it is new.
fn field_index(fields: &mut Vec<Field>, field: Field) -> u8 {
    let index = fields.iter().position(|known| *known == field).unwrap_or(fields.len());
    if index == fields.len() {
        fields.push(field);
    }
    index.try_into().expect("there are at most 256 distinct fields")
}

/// Words of a name that turn into each other when the sources are exchanged.
const MIRRORS: [(&str, &str); 6] =
    [("SUB", "SUBREV"), ("SUBB", "SUBBREV"), ("LT", "GT"), ("LE", "GE"), ("NLT", "NGT"), ("NLE", "NGE")];

fn mirrored(word: &str) -> &str {
    for (left, right) in MIRRORS {
        if word == left {
            return right;
        }
        if word == right {
            return left;
        }
    }
    word
}

fn commuted(draft: &Draft, indices: &HashMap<String, usize>) -> Option<usize> {
    if !draft.flags.contains(Flags::COMMUTABLE) {
        return None;
    }
    let words: Vec<&str> = draft.name.split('_').map(mirrored).collect();
    let name = words.join("_");
    // A shift with reversed operands has no counterpart on these processors.
    if name == draft.name && name.contains("REV") {
        return None;
    }
    indices.get(&name).copied()
}
