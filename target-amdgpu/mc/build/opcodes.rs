//! Joins the drafts of all generations into opcodes, and finds the opcode that each commutes to.

use std::collections::HashMap;

use crate::draft::Draft;
use crate::layout::{self, Pattern};
use crate::operand::OperandReader;
use crate::rows::Row;
use crate::schema::{Flags, Format, Generation, MAX_OPERANDS, OperandInfo, Piece};
use crate::{forms, syntax};

pub struct Opcode<'a> {
    /// The draft of the first generation that has the opcode. Its operands and flags hold for all.
    pub draft: Draft<'a>,
    pub operands: Vec<OperandInfo>,
    pub encodings: [Option<Encoding<'a>>; Generation::ALL.len()],
    /// The index of the opcode that gives the same result with the first two sources exchanged.
    pub commuted: Option<usize>,
}

pub struct Encoding<'a> {
    pub draft: Draft<'a>,
    pub pattern: Pattern,
    pub syntax: Vec<Piece>,
}

/// Returns the opcodes, with those of one row next to each other.
pub fn expand(rows: &[Row]) -> Vec<Opcode<'_>> {
    let mut drafts = Vec::new();
    for row in rows {
        for (generation, column) in Generation::ALL.iter().zip(&row.columns) {
            drafts.extend(column.iter().flat_map(|column| forms::expand(Draft::new(row, *generation, column), column)));
        }
    }
    drafts.extend(forms::dual_issue(&drafts));

    let mut reader = OperandReader::default();
    let mut opcodes: Vec<Opcode> = Vec::new();
    let mut indices: HashMap<String, usize> = HashMap::new();
    for draft in drafts {
        let index = *indices.entry(draft.name.clone()).or_insert_with(|| {
            let operands: Vec<_> = draft.operands.split_whitespace().map(|operand| reader.read(operand)).collect();
            assert!(operands.len() <= MAX_OPERANDS, "{} has too many operands", draft.name);
            opcodes.push(Opcode { draft: draft.clone(), operands, encodings: Default::default(), commuted: None });
            opcodes.len() - 1
        });
        add_generation(&mut opcodes[index], draft);
    }
    for index in 0..opcodes.len() {
        opcodes[index].commuted = commuted(&opcodes, index, &indices);
    }
    opcodes
}

fn add_generation<'a>(opcode: &mut Opcode<'a>, draft: Draft<'a>) {
    let slot = &mut opcode.encodings[draft.generation as usize];
    assert!(slot.is_none(), "{} is in the table twice", draft.name);
    assert_eq!(draft.operands, opcode.draft.operands, "{} differs between generations", draft.name);
    let mut pattern = layout::place(&draft, &mut opcode.operands);
    if draft.format == Format::Pseudo {
        pattern = Pattern { bits: 0, mask: 0, size: 0 };
    }
    *slot = Some(Encoding { syntax: syntax::pieces(&draft, &opcode.operands), draft, pattern });
}

/// Words of a name that turn into each other when the sources are exchanged.
const MIRRORS: [(&str, &str); 6] =
    [("SUB", "SUBREV"), ("SUBB", "SUBBREV"), ("LT", "GT"), ("LE", "GE"), ("NLT", "NGT"), ("NLE", "NGE")];

fn commuted(opcodes: &[Opcode], index: usize, indices: &HashMap<String, usize>) -> Option<usize> {
    let draft = &opcodes[index].draft;
    if !draft.flags.contains(Flags::COMMUTABLE) {
        return None;
    }
    let mirror = |word| {
        let pair = MIRRORS.iter().find(|(left, right)| word == *left || word == *right);
        pair.map_or(word, |(left, right)| if word == *left { *right } else { *left })
    };
    let name = draft.name.split('_').map(mirror).collect::<Vec<_>>().join("_");
    // A shift with reversed operands has no counterpart on these processors.
    if name == draft.name && name.contains("REV") {
        return None;
    }
    indices.get(&name).copied()
}
