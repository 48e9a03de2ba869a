//! Restores SSA form after nesting. The old phis, the values that no longer dominate their uses, and the number of the
//! falling edge become variables.

use std::sync::Arc;

use comber_mir::analysis::DomTree;
use comber_mir::{Block, Builder, Flow, Function, G, Inst, IntPredicate, Lists, Table, Type, VReg};

use crate::opt::variables::{Variable, Variables};

/// How blocks pass on the number of the block that a falling edge is bound for.
#[derive(Default)]
pub(super) struct Destinations {
    /// The number that a block leaves in the variable.
    pub set: Table<Block, Option<u32>>,
    /// The number that a block's branch tests for.
    pub tested: Table<Block, Option<u32>>,
}

/// The value that a block gives to an old phi.
#[derive(Clone, Copy)]
struct Handover {
    phi: Variable,
    value: VReg,
}

struct Repair {
    dom: Arc<DomTree>,
    variables: Variables,
    destination: Variable,
    of_phi: Table<Inst, Option<Variable>>,
    of_value: Table<VReg, Option<Variable>>,
}

pub(super) fn restore_ssa(func: &mut Function, destinations: &Destinations) {
    let mut variables = Variables::default();
    let mut repair = Repair {
        dom: func.dominators(Flow::Wave),
        destination: variables.add_local(Type::I32),
        variables,
        of_phi: func.inst_table(None),
        of_value: func.vreg_table(None),
    };
    let handovers = repair.find_variables(func);
    for block in func.layout().to_vec() {
        let mut cursor = func.cursor(block);
        while let Some(inst) = cursor.next(func) {
            repair.instruction(func, inst);
        }
        repair.end_block(func, block, &handovers[block], destinations);
    }
    repair.variables.resolve(func, &repair.dom);
}

impl Repair {
    /// Whether the definition of `reg` no longer dominates `block`.
    fn is_hidden(&self, func: &Function, reg: VReg, block: Block) -> bool {
        func.def_inst(reg).is_some_and(|def| !self.dom.dominates(func[def].block(), block))
    }

    /// Makes a variable for each phi and each hidden value. Returns what each block gives to the phis.
    fn find_variables(&mut self, func: &Function) -> Lists<Block, Handover> {
        let mut handovers = Vec::new();
        for inst in func.all_insts() {
            let data = &func[inst];
            if !data.is_phi() {
                for reg in data.uses() {
                    self.note_use(func, reg, data.block());
                }
                continue;
            }
            let phi = self.variables.add_local(func.ty(data.result()));
            self.of_phi[inst] = Some(phi);
            for (value, pred) in data.uses().zip(data.blocks()) {
                handovers.push((pred, Handover { phi, value }));
                self.note_use(func, value, pred);
            }
        }
        Lists::group(&handovers)
    }

    fn note_use(&mut self, func: &Function, reg: VReg, block: Block) {
        if self.of_value[reg].is_none() && self.is_hidden(func, reg, block) {
            self.of_value[reg] = Some(self.variables.add_local(func.ty(reg)));
        }
    }

    /// What stands for `reg` where the builder is.
    fn visible(&mut self, b: &mut Builder, reg: VReg) -> VReg {
        match self.of_value[reg] {
            Some(variable) if self.is_hidden(b, reg, b.block_at(b.at)) => self.variables.read(b, variable),
            _ => reg,
        }
    }

    fn instruction(&mut self, func: &mut Function, inst: Inst) {
        let mut b = Builder::before(func, inst);
        if let Some(variable) = self.of_phi[inst] {
            let result = b[inst].defs()[0];
            let value = self.variables.read(&mut b, variable);
            b.rewrite(inst, G::Copy, &[result, value.into()]);
        }
        for index in 0..b[inst].args().len() {
            let Some(reg) = b[inst].args()[index].vreg() else { continue };
            b[inst].args_mut()[index] = self.visible(&mut b, reg).into();
        }
        for result in b[inst].results() {
            if let Some(variable) = self.of_value[result] {
                self.variables.write(b[inst].block(), variable, result);
            }
        }
    }

    fn end_block(&mut self, func: &mut Function, block: Block, handovers: &[Handover], destinations: &Destinations) {
        let end = func.terminator(block);
        let mut b = Builder::before(func, end);
        for handover in handovers {
            let value = self.visible(&mut b, handover.value);
            self.variables.write(block, handover.phi, value);
        }
        if let Some(number) = destinations.set[block] {
            let number = b.int(Type::I32, number.into());
            self.variables.write(block, self.destination, number);
        }
        if let Some(number) = destinations.tested[block] {
            let found = self.variables.read(&mut b, self.destination);
            let has_arrived = b.icmp_imm(IntPredicate::Eq, found, number.into());
            b[end].args_mut()[0] = has_arrived.into();
        }
    }
}
