//! Turns a loop that tests at its top into a guarded one that tests at its bottom, which saves a branch in each
//! iteration and lets its body be one block.

use comber_mir::analysis::{Loop, Loops};
use comber_mir::{Block, Builder, Flow, Function, G, Inst, Position, Table, VReg};

use super::clone::Template;
use super::speculation::speculation_cost;

/// What a header may cost, in simple operations, since it is copied twice.
const MAX_HEADER_COST: u32 = 12;

/// A loop that only its header leaves, to a block that nothing else enters.
struct TopTestedLoop {
    header: Block,
    /// The way in and the latch, which both end in a plain branch.
    preds: [Block; 2],
    stay: Block,
    exit: Block,
}

/// Returns whether it rotated anything.
pub(super) fn rotate_loops(func: &mut Function, loops: &Loops) -> bool {
    let shapes: Vec<_> = loops.iter().filter_map(|id| Some((id, TopTestedLoop::find(func, loops, id)?))).collect();
    if shapes.is_empty() {
        return false;
    }
    // For each value of a header: its loop, and the phi that stands for it outside.
    let mut outside: Table<VReg, Option<(Loop, VReg)>> = Table::new(None);
    let mut copies = Table::new(None);
    for (id, shape) in shapes {
        shape.rotate(func, &mut copies, |value, phi| outside[value] = Some((id, phi)));
    }
    for &block in loops.order() {
        let mut cursor = func.cursor(block);
        while let Some(inst) = cursor.next(func) {
            // A phi uses each value at the end of the predecessor that follows it among the operands.
            let (is_phi, args) = (func[inst].is_phi(), func[inst].args_mut());
            for index in 0..args.len() {
                let user = if is_phi { args[index | 1].block().unwrap_or(block) } else { block };
                if let Some((_, phi)) =
                    args[index].vreg().and_then(|reg| outside[reg]).filter(|&(id, _)| !loops.contains(id, user))
                {
                    args[index] = phi.into();
                }
            }
        }
    }
    func.recompute_edges();
    true
}

impl TopTestedLoop {
    fn find(func: &Function, loops: &Loops, id: Loop) -> Option<Self> {
        let header = loops[id].header;
        let (&[first, second], &[left, right]) = (func.preds(header), func.succs(header)) else { return None };
        let (stay, exit) = if loops.contains(id, left) { (left, right) } else { (right, left) };
        let ends_in = |block: Block, opcode: G| func[func.terminator(block)].opcode == opcode;
        let is_shaped = ends_in(header, G::CondBr) && ends_in(first, G::Br) && ends_in(second, G::Br);
        if !is_shaped || !loops.exits(func, Flow::Wave, id).eq([exit]) || loops.contains(id, exit) {
            return None;
        }
        let mut body = func.insts_rev(header).skip(1).filter(|&inst| !func[inst].is_phi());
        body.try_fold(MAX_HEADER_COST, |left, inst| left.checked_sub(speculation_cost(func, &func[inst])?))?;
        let is_dedicated = func.preds(exit).len() == 1 && func.phis(exit).next().is_none();
        is_dedicated.then_some(TopTestedLoop { header, preds: [first, second], stay, exit })
    }

    /// Tells `record` each value of the header, and the phi that has it after the loop.
    fn rotate(&self, func: &mut Function, copies: &mut Table<VReg, Option<VReg>>, mut record: impl FnMut(VReg, VReg)) {
        let insts: Vec<Inst> = func.insts(self.header).collect();
        let values: Vec<VReg> = insts.iter().flat_map(|&inst| func[inst].results()).collect();
        let [first, second] = self.preds.map(|pred| {
            self.copy_header(func, &insts, pred, copies);
            values.iter().filter_map(|&value| copies[value].take()).collect::<Vec<_>>()
        });
        let test = func.terminator(self.header);
        let (start, loc) = (func.start(self.exit), func[test].loc);
        for (index, &value) in values.iter().enumerate() {
            let ty = func.ty(value);
            let incoming = [first[index].into(), self.preds[0].into(), second[index].into(), self.preds[1].into()];
            record(value, Builder::new(func, start, loc).value(G::Phi, ty, &incoming));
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
