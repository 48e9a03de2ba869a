//! Turns a loop that tests at its top into a guarded one that tests at its bottom, which saves a branch in each
//! iteration and lets its body be one block.
//!
//! The header's instructions are copied to the end of both its predecessors. Needs SSA form and keeps it.

use comber_mir::analysis::{Loop, Loops};
use comber_mir::{Block, Builder, Flow, Function, G, Inst, Position, Table, VReg};

use super::clone::Template;
use super::speculation::{fits_budget, speculation_cost};

/// What a header may cost, in simple operations, since it is copied twice.
const MAX_HEADER_COST: u32 = 12;

/// A loop that only its header leaves, to a block that nothing else enters.
struct TopTestedLoop {
    id: Loop,
    header: Block,
    /// The way in and the latch, which both end in a plain branch.
    preds: [Block; 2],
    stay: Block,
    exit: Block,
}

/// The phi that stands for a value of a header, outside that header's loop.
#[derive(Clone, Copy)]
struct ExitValue {
    home: Loop,
    phi: VReg,
}

type ExitValues = Table<VReg, Option<ExitValue>>;

/// Returns whether it rotated anything.
pub(super) fn rotate_loops(func: &mut Function, loops: &Loops) -> bool {
    let shapes: Vec<_> = loops.iter().filter_map(|id| TopTestedLoop::find(func, loops, id)).collect();
    if shapes.is_empty() {
        return false;
    }
    let mut exit_values = Table::new(None);
    let mut copies = Table::new(None);
    for shape in shapes {
        shape.rotate(func, &mut copies, &mut exit_values);
    }
    for &block in loops.order() {
        let mut cursor = func.cursor(block);
        while let Some(inst) = cursor.next(func) {
            use_exit_values(func, inst, loops, &exit_values);
        }
    }
    func.recompute_edges();
    true
}

fn use_exit_values(func: &mut Function, inst: Inst, loops: &Loops, exit_values: &ExitValues) {
    let data = &mut func[inst];
    for index in 0..data.args().len() {
        let Some(reg) = data.args()[index].vreg() else { continue };
        let Some(exit_value) = exit_values[reg] else { continue };
        // A phi uses each value at the end of the predecessor that follows it among the operands.
        let used_in = if data.is_phi() { data.block_arg(index + 1) } else { data.block() };
        if !loops.contains(exit_value.home, used_in) {
            data.args_mut()[index] = exit_value.phi.into();
        }
    }
}

impl TopTestedLoop {
    fn find(func: &Function, loops: &Loops, id: Loop) -> Option<Self> {
        let header = loops[id].header;
        let &[first, second] = func.preds(header) else { return None };
        let &[left, right] = func.succs(header) else { return None };
        let ends_in = |block: Block, opcode: G| func[func.terminator(block)].opcode == opcode;
        if !ends_in(header, G::CondBr) || !ends_in(first, G::Br) || !ends_in(second, G::Br) {
            return None;
        }
        let (stay, exit) = if loops.contains(id, left) { (left, right) } else { (right, left) };
        let is_only_exit = loops.exits(func, Flow::Wave, id).eq([exit]);
        let is_dedicated = func.preds(exit).len() == 1 && func.phis(exit).next().is_none();
        if !is_only_exit || !is_dedicated {
            return None;
        }
        let body = func.insts_rev(header).skip(1).filter(|&inst| !func[inst].is_phi());
        if !fits_budget(body.map(|inst| speculation_cost(func, &func[inst])), MAX_HEADER_COST) {
            return None;
        }
        Some(TopTestedLoop { id, header, preds: [first, second], stay, exit })
    }

    /// `copies` is scratch space, which it leaves empty.
    fn rotate(&self, func: &mut Function, copies: &mut Table<VReg, Option<VReg>>, exit_values: &mut ExitValues) {
        let insts: Vec<Inst> = func.insts(self.header).collect();
        let values: Vec<VReg> = insts.iter().flat_map(|&inst| func[inst].results()).collect();
        let [first, second] = self.preds.map(|pred| {
            self.copy_header(func, &insts, pred, copies);
            values.iter().filter_map(|&value| copies[value].take()).collect::<Vec<_>>()
        });
        let test = func.terminator(self.header);
        let start = func.start(self.exit);
        let loc = func[test].loc;
        for (index, &value) in values.iter().enumerate() {
            let ty = func.ty(value);
            let incoming = [first[index].into(), self.preds[0].into(), second[index].into(), self.preds[1].into()];
            let phi = Builder::new(func, start, loc).value(G::Phi, ty, &incoming);
            exit_values[value] = Some(ExitValue { home: self.id, phi });
        }
        func.rewrite(test, G::Br, &[self.stay.into()]);
    }

    /// Makes `pred` do the header's test before it goes there.
    fn copy_header(&self, func: &mut Function, insts: &[Inst], pred: Block, copies: &mut Table<VReg, Option<VReg>>) {
        let branch = func.terminator(pred);
        for &inst in insts {
            if func[inst].is_phi() {
                copies[func[inst].result()] = func[inst].incoming_from(pred);
                continue;
            }
            let mut template = Template::of(&func[inst]);
            template.renew_results(func, copies);
            let copy = template.insert(func, Position::Before(branch));
            if template.opcode == G::CondBr {
                func[copy].replace_block(self.stay, self.header);
                func[copy].flags = func[branch].flags;
            }
        }
        func.erase(branch);
    }
}
