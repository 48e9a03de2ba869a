//! What a function that was read from LLVM's MIR says beyond what comber interprets.
//!
//! Where the text is about something that a pass may change, what it stood for is kept beside it, and it is printed
//! only while that still holds.

use std::collections::BTreeMap;

use slotmap::SecondaryMap;

use crate::{Block, Inst, MemOperand, PhysReg, VReg};

#[derive(Default)]
pub(crate) struct Carried {
    /// What each [`Operand::Text`](crate::Operand::Text) says.
    pub texts: Vec<String>,
    pub insts: SecondaryMap<Inst, InstText>,
    pub blocks: BTreeMap<Block, BlockText>,
    pub vregs: BTreeMap<VReg, VRegText>,
}

#[derive(Default)]
pub(crate) struct InstText {
    /// What follows the operands, such as a debug location.
    pub suffix: String,
    pub mem: Spelled<MemOperand>,
    pub shows_ties: bool,
}

#[derive(Default)]
pub(crate) struct BlockText {
    pub number: u32,
    /// What follows the number in its label: a name and attributes.
    pub label: String,
    pub succs: Spelled<Block>,
    pub live_ins: Spelled<PhysReg>,
}

#[derive(Default)]
pub(crate) struct VRegText {
    /// Its number or name, without the `%`.
    pub name: String,
    /// GlobalISel's register bank, if it has one in place of a class.
    pub bank: String,
    /// GlobalISel's type, in its parentheses.
    pub low_level_type: String,
}

/// A list, and its text. A list that the text left to be inferred has none.
pub(crate) struct Spelled<T> {
    pub items: Vec<T>,
    pub text: Option<String>,
}

impl<T> Default for Spelled<T> {
    fn default() -> Self {
        Spelled { items: Vec::new(), text: None }
    }
}

impl<T> Spelled<T> {
    /// Adds items with their text. A line of a block's header may be repeated.
    pub fn extend(&mut self, items: Vec<T>, text: &str) {
        self.items.extend(items);
        let spelled = self.text.get_or_insert_default();
        let text = text.trim();
        if !spelled.is_empty() && !text.is_empty() {
            spelled.push_str(", ");
        }
        spelled.push_str(text);
    }
}
