//! Any logic on up to three words, as one instruction with a truth table.

use comber_amdgpu_mc::{OperandName, op};
use comber_mir::{G, Type, VReg};
use smallvec::SmallVec;

use super::word::sketch;
use crate::select::draft::Source;
use crate::select::{Node, Selector};

/// The truth table of each source by itself.
const SOURCE_TABLES: [u8; 3] = [0xf0, 0xcc, 0xaa];
/// No more operations than this are taken in.
const MAX_OPERATIONS: usize = 8;

/// The operations that one instruction is to do, and the values that they start from.
#[derive(Default)]
struct Cone {
    /// The results of the operations that it absorbs.
    inner: SmallVec<[VReg; MAX_OPERATIONS]>,
    leaves: SmallVec<[VReg; 4]>,
}

/// The table of a constant that is all zeros or all ones.
fn constant_table(s: &Selector, value: VReg) -> Option<u8> {
    match s.func.int_of(value)? {
        0 => Some(0),
        -1 => Some(u8::MAX),
        _ => None,
    }
}

/// The operands of a vector operation of logic that only one instruction uses.
fn lone_logic(s: &Selector, value: VReg) -> Option<[VReg; 2]> {
    let opcode = s.facts[value].source.filter(|opcode| matches!(opcode, G::And | G::Or | G::Xor))?;
    if s.is_scalar(value) { None } else { s.absorbable_args(value, opcode) }
}

impl Cone {
    fn add_leaf(&mut self, s: &Selector, value: VReg) {
        if constant_table(s, value).is_none() && !self.leaves.contains(&value) {
            self.leaves.push(value);
        }
    }

    /// Replaces one leaf by its operands, if the sources suffice for that. Returns whether it did.
    fn grow(&mut self, s: &Selector) -> bool {
        for index in 0..self.leaves.len() {
            let Some(operands) = lone_logic(s, self.leaves[index]) else { continue };
            let before = self.leaves.clone();
            let absorbed = self.leaves.remove(index);
            for operand in operands {
                self.add_leaf(s, operand);
            }
            if self.leaves.len() <= SOURCE_TABLES.len() {
                self.inner.push(absorbed);
                return true;
            }
            self.leaves = before;
        }
        false
    }

    /// The truth table of a leaf, a constant, or one of at most [`MAX_OPERATIONS`] operations on those.
    fn table(&self, s: &Selector, value: VReg) -> u8 {
        if let Some(index) = self.leaves.iter().position(|&leaf| leaf == value) {
            return SOURCE_TABLES[index];
        }
        if let Some(table) = constant_table(s, value) {
            return table;
        }
        let def = s.def(value).expect("an operation of the cone defines it");
        let left = self.table(s, def.arg(0));
        let right = self.table(s, def.arg(1));
        match def.generic() {
            Some(G::And) => left & right,
            Some(G::Or) => left | right,
            _ => left ^ right,
        }
    }
}

pub(super) fn truth_table(s: &mut Selector, node: &Node) -> Option<()> {
    if node.ty != Type::I32 {
        return None;
    }
    let mut cone = Cone::default();
    for &arg in node.args {
        cone.add_leaf(s, arg);
    }
    while cone.inner.len() < MAX_OPERATIONS && cone.grow(s) {}
    if cone.inner.is_empty() {
        return None;
    }
    // The table ignores the sources that there is no leaf for.
    let first = *cone.leaves.first()?;
    let args = [0, 1, 2].map(|index| cone.leaves.get(index).copied().unwrap_or(first));
    let sketches = args.map(|arg| Source::from(sketch(s, arg)));
    if !s.accepts(op::V_BITOP3_B32_e64, node.result, &sketches) {
        return None;
    }
    let table = cone.table(s, node.result);
    let sources = args.map(|arg| Source::from(s.word(arg, 0)));
    let mut draft = s.draft_with(op::V_BITOP3_B32_e64, node.result, &sources);
    draft.imm(OperandName::Bitop3, table.into());
    s.finish(&mut draft);
    Some(())
}
