//! SSA form for a variable of the wave, over the span of blocks from its first value to its one use.

use comber_mir::{Block, Builder, Function, G, Inst, Loc, Operand, Position, Table, VReg};
use smallvec::SmallVec;

/// Builds variables in a function whose layout is a topological order of the wave's graph, with contiguous loops.
pub(super) struct Variables {
    places: Table<Block, u32>,
    at_end: Table<Block, Option<VReg>>,
    assigned: Table<Block, bool>,
    /// Every phi made so far.
    pub phis: Vec<VReg>,
}

impl Variables {
    pub fn new(func: &Function) -> Self {
        let mut places = func.block_table(0);
        (0..).zip(func.layout()).for_each(|(place, &block)| places[block] = place);
        Variables { places, at_end: func.block_table(None), assigned: func.block_table(false), phis: Vec::new() }
    }

    /// The value at the start of `reader` of a variable that is `initial` in `anchor`, which dominates it.
    /// At the end of each of the `writers`, `update` turns its old value into the new one.
    pub fn read(
        &mut self,
        func: &mut Function,
        (anchor, initial): (Block, VReg),
        writers: &[Block],
        reader: Block,
        mut update: impl FnMut(&mut Builder, Block, VReg) -> VReg,
    ) -> VReg {
        writers.iter().for_each(|&writer| self.assigned[writer] = true);
        let mut open_phis = Vec::new();
        let mut value = initial;
        for place in self.places[anchor]..=self.places[reader] {
            let block = func.layout()[place as usize];
            if block != anchor {
                value = self.merge(func, block, writers, initial, &mut open_phis);
            }
            let mut at_end = value;
            if std::mem::take(&mut self.assigned[block]) {
                at_end = update(&mut Builder::before(func, func.terminator(block)), block, value);
            }
            self.at_end[block] = Some(at_end);
        }
        for (phi, latch) in open_phis {
            func.append_operands(phi, &[self.at_end[latch].unwrap_or(initial).into(), latch.into()]);
        }
        value
    }

    fn merge(
        &mut self,
        func: &mut Function,
        block: Block,
        writers: &[Block],
        initial: VReg,
        open_phis: &mut Vec<(Inst, Block)>,
    ) -> VReg {
        let place = self.places[block];
        let (mut operands, mut latch) = (SmallVec::<[Operand; 8]>::new(), None);
        for &pred in func.preds(block) {
            if self.places[pred] < place {
                operands.extend([self.at_end[pred].unwrap_or(initial).into(), pred.into()]);
            } else if writers.iter().any(|&writer| (place..=self.places[pred]).contains(&self.places[writer])) {
                latch = Some(pred);
            }
        }
        let agree = latch.is_none() && operands.iter().step_by(2).all(|value| *value == operands[0]);
        if let Some(only) = operands[0].vreg().filter(|_| agree) {
            return only;
        }
        let (at, result): (Position, _) = (func.start(block), func.new_vreg(func.ty(initial)));
        let phi = Builder::new(func, at, Loc::NONE).define(G::Phi, result, &operands);
        open_phis.extend(latch.map(|latch| (phi, latch)));
        self.phis.push(result);
        result
    }
}
