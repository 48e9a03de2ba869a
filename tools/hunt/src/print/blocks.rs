//! Blocks, the edges between them, and the phis that join the variables' values.

use super::{Printer, Value};
use crate::program::Variable;

/// An index into the printer's blocks.
pub(super) type Label = usize;

pub(super) const ENTRY: Label = 0;

#[derive(Default)]
pub(super) struct Block {
    /// The edges that arrive.
    edges: Vec<Edge>,
    phis: Vec<Phi>,
    pub text: String,
}

struct Edge {
    from: Label,
    /// Each variable's value on the edge.
    values: Vec<Value>,
}

struct Phi {
    variable: Variable,
    result: Value,
}

impl Block {
    fn phi_line(&self, Phi { variable, result }: &Phi) -> String {
        let incoming = |edge: &Edge| format!("[ {}, %b{} ]", edge.values[*variable].name, edge.from);
        let incomings: Vec<String> = self.edges.iter().map(incoming).collect();
        format!("  {} = phi {} {}\n", result.name, result.ty, incomings.join(", "))
    }
}

impl Printer<'_> {
    pub(super) fn new_label(&mut self) -> Label {
        self.blocks.push(Block::default());
        self.blocks.len() - 1
    }

    /// Whether any edge so far leads to a block.
    pub(super) fn is_reached(&self, label: Label) -> bool {
        !self.blocks[label].edges.is_empty()
    }

    pub(super) fn add_edge(&mut self, to: Label) {
        self.blocks[to].edges.push(Edge { from: self.current, values: self.variables.clone() });
    }

    pub(super) fn goto(&mut self, to: Label) {
        self.line(format_args!("br label %b{to}"));
        self.add_edge(to);
    }

    pub(super) fn branch(&mut self, condition: &Value, then: Label, otherwise: Label) {
        self.line(format_args!("br {condition}, label %b{then}, label %b{otherwise}"));
        self.add_edge(then);
        self.add_edge(otherwise);
    }

    /// Starts a block whose edges have all been made.
    pub(super) fn enter(&mut self, label: Label) {
        self.enter_header(label, &[]);
    }

    /// Starts a block. Edges that are still to come may change only the `unsettled` variables, which are sorted.
    pub(super) fn enter_header(&mut self, label: Label, unsettled: &[Variable]) {
        self.current = label;
        self.order.push(label);
        for variable in 0..self.variables.len() {
            let (first, others) = self.blocks[label].edges.split_first().expect("an edge leads to each block");
            let mut value = first.values[variable].clone();
            let differs = others.iter().any(|edge| edge.values[variable] != value);
            if differs || unsettled.binary_search(&variable).is_ok() {
                value.name = self.fresh_name();
                self.blocks[label].phis.push(Phi { variable, result: value.clone() });
            }
            self.variables[variable] = value;
        }
    }

    /// A new block that reads no variable, and has only the text that is made of its own label.
    pub(super) fn ending(&mut self, text: impl FnOnce(Label) -> String) -> Label {
        let label = self.new_label();
        self.blocks[label].text = format!("  {}\n", text(label));
        self.order.push(label);
        label
    }

    /// What follows the opening brace of the function.
    pub(super) fn blocks_text(&self) -> String {
        let mut text = String::new();
        for &label in &self.order {
            let block = &self.blocks[label];
            text += &format!("b{label}:\n");
            if label == ENTRY {
                text += &self.objects;
                text += &self.prologue();
            }
            text.extend(block.phis.iter().map(|phi| block.phi_line(phi)));
            text += &block.text;
        }
        text + "}\n"
    }
}
