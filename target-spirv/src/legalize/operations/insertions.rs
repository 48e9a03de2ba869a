//! Keeps a chain of insertions into a split vector or aggregate linear.
//!
//! An insertion gives a `Build` of all the parts. Extractions and other insertions copy what they need out of that when
//! the walk passes them. So the last of those readers, if nothing else uses the `Build`, may change it in place.

use comber_mir::{Function, G, InstData, VReg};
use rustc_hash::FxHashMap;

use super::{Legalizer, Operation};
use crate::context::Context;
use crate::info::instructions::BuildSpirv;
use crate::info::types::Action;

/// For each result of an insertion that has only readers for users, how many of those the walk has not passed.
pub(super) type Readers = FxHashMap<VReg, u32>;

fn is_insertion(data: &InstData) -> bool {
    matches!(data.generic(), Some(G::InsertElement | G::InsertValue))
}

/// Whether an instruction only copies parts out of its first operand.
fn is_reader(data: &InstData) -> bool {
    is_insertion(data) || matches!(data.generic(), Some(G::ExtractElement | G::ExtractValue))
}

/// Counts the readers of every insertion into a type that is split.
pub(super) fn count_readers(func: &Function, cx: &Context) -> Readers {
    if !func.may_have(G::InsertElement) && !func.may_have(G::InsertValue) {
        return Readers::default();
    }
    let results = func.unordered_insts().filter(|data| is_insertion(data)).map(|data| data.result());
    let split = results.filter(|&result| cx.action(func.ty(result)) == Action::Split);
    let mut readers: Readers = split.map(|result| (result, 0)).collect();
    if readers.is_empty() {
        return readers;
    }
    for data in func.unordered_insts() {
        for (index, value) in data.uses().enumerate() {
            if index > 0 || !is_reader(data) {
                readers.remove(&value);
            } else if let Some(count) = readers.get_mut(&value) {
                *count += 1;
            }
        }
    }
    readers
}

impl Legalizer<'_, '_, '_> {
    /// Notes that the walk passes an instruction, which may be a reader.
    pub(super) fn pass_reader(&mut self, op: &Operation) {
        if is_reader(&self.b[op.inst])
            && let Some(count) = self.readers.get_mut(&op.args[0])
        {
            *count -= 1;
        }
    }

    /// What stands for an insertion that replaces the part at `index`. An index past the end changes nothing.
    pub(super) fn insert_at(&mut self, op: &Operation, index: usize) -> VReg {
        let mut whole = op.args[0];
        let is_spent = self.readers.get(&whole) == Some(&0);
        if !is_spent {
            let parts = self.parts(whole);
            whole = self.b.gather(op.ty, &parts);
        }
        let build = self.b.def_inst(whole).expect("a split value is built from its parts");
        // The new part may be defined after the `Build`. That does no harm, since the `Build` is dead in the end.
        if let Some(part) = self.b[build].args_mut().get_mut(index) {
            *part = op.args[1].into();
        }

        self.readers.remove(&whole);
        if let Some(count) = self.readers.remove(&self.b[op.inst].result()) {
            self.readers.insert(whole, count);
        }
        whole
    }
}
