//! Finds how each virtual register is defined, in MIR that need not be in SSA form.

use comber_mir::{Function, G, InstData, Operand, Table, VReg};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Definition {
    None,
    /// Its one definition is among the copies that the function opens with.
    Argument,
    /// It has one definition, which is not such a copy.
    Single,
    Several,
}

pub(super) struct Definitions(Table<VReg, Definition>);

impl Definitions {
    pub fn new(func: &Function) -> Self {
        let mut table = func.vreg_table(Definition::None);
        let mut is_opening = true;
        for data in func.all_insts().map(|inst| &func[inst]) {
            is_opening &= data.block() == func.entry() && copies_argument(data);
            for reg in data.regs().filter(|reg| reg.is_def()).filter_map(|reg| reg.vreg()) {
                table[reg] = match table[reg] {
                    Definition::None if is_opening => Definition::Argument,
                    Definition::None => Definition::Single,
                    _ => Definition::Several,
                };
            }
        }
        Definitions(table)
    }

    /// What is not a virtual register has no definition.
    pub fn of(&self, operand: Operand) -> Definition {
        operand.vreg().map_or(Definition::None, |reg| self.0[reg])
    }
}

/// Whether an instruction copies a physical register to a virtual one.
pub(super) fn copies_argument(data: &InstData) -> bool {
    let [to] = data.defs() else { return false };
    let [from, ..] = data.args() else { return false };
    data.opcode == G::Copy && to.vreg().is_some() && from.phys().is_some()
}
