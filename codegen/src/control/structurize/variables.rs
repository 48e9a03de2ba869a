//! SSA form for a variable of the wave, over the span of blocks from its first write to its one use.

use comber_mir::{Block, Builder, Function, G, Inst, List, Loc, Operand, Scratch, TableIn, VReg};
use smallvec::SmallVec;

/// Where a variable lives.
#[derive(Clone, Copy)]
pub(super) struct Span {
    /// It gets its first value each time that the wave enters this block, which dominates the reader.
    pub anchor: Block,
    /// It still has that value wherever the wave comes before this block in the layout.
    pub first: Block,
    pub reader: Block,
}

/// A loop header's phi that lacks the value from its latch.
struct OpenPhi {
    phi: Inst,
    latch: Block,
}

/// Builds variables in a function whose layout is a topological order of the wave's graph, with contiguous loops.
pub(super) struct Variables<'s> {
    places: TableIn<'s, Block, u32>,
    at_end: TableIn<'s, Block, VReg>,
    /// The place of each writer, in order, with its index among the writers.
    writes: List<'s, (u32, usize)>,
    open_phis: List<'s, OpenPhi>,
    phis: List<'s, VReg>,
    first_place: u32,
    initial: VReg,
}

impl<'s> Variables<'s> {
    pub fn new(func: &Function, scratch: &'s Scratch) -> Self {
        let mut places = scratch.block_table(func, 0);
        for (place, &block) in (0..).zip(func.layout()) {
            places[block] = place;
        }
        Variables {
            places,
            at_end: scratch.block_table(func, VReg::default()),
            writes: scratch.list(),
            open_phis: scratch.list(),
            phis: scratch.list(),
            first_place: 0,
            initial: VReg::default(),
        }
    }

    /// The phis that the last variable needed.
    pub fn last_phis(&self) -> &[VReg] {
        &self.phis
    }

    /// The value that a variable has at its reader. At the end of each of the `writers`, `update` gets that one's index
    /// and the old value, and gives the new one.
    pub fn read(
        &mut self,
        func: &mut Function,
        span: Span,
        initial: VReg,
        writers: &[Block],
        mut update: impl FnMut(&mut Builder, usize, VReg) -> VReg,
    ) -> VReg {
        self.initial = initial;
        self.first_place = self.places[span.first];
        self.phis.clear();
        self.writes.clear();
        self.writes.extend(writers.iter().map(|&writer| self.places[writer]).zip(0..));
        self.writes.sort_unstable();

        let mut next_write = 0;
        for place in self.first_place..=self.places[span.reader] {
            let block = func.layout()[place as usize];
            let mut value = if block == span.anchor { initial } else { self.merge(func, block) };
            while let Some(&(written_at, index)) = self.writes.get(next_write)
                && written_at == place
            {
                value = update(&mut Builder::before(func, func.terminator(block)), index, value);
                next_write += 1;
            }
            self.at_end[block] = value;
        }
        for OpenPhi { phi, latch } in self.open_phis.drain(..) {
            func.append_operands(phi, &[self.at_end[latch].into(), latch.into()]);
        }
        self.at_end[span.reader]
    }

    fn is_written_between(&self, first: u32, last: u32) -> bool {
        let next = self.writes.partition_point(|&(place, _)| place < first);
        self.writes.get(next).is_some_and(|&(place, _)| place <= last)
    }

    /// The value at the start of a block.
    fn merge(&mut self, func: &mut Function, block: Block) -> VReg {
        let place = self.places[block];
        let mut incoming = SmallVec::<[(VReg, Block); 4]>::new();
        let mut latch = None;
        for &pred in func.preds(block) {
            if self.places[pred] < self.first_place {
                incoming.push((self.initial, pred));
            } else if self.places[pred] < place {
                incoming.push((self.at_end[pred], pred));
            } else if self.is_written_between(place, self.places[pred]) {
                latch = Some(pred);
            }
        }
        let (first_value, _) = incoming[0];
        if latch.is_none() && incoming.iter().all(|&(value, _)| value == first_value) {
            return first_value;
        }
        let operands: SmallVec<[Operand; 8]> =
            incoming.into_iter().flat_map(|(value, pred)| [value.into(), pred.into()]).collect();
        let result = func.new_vreg(func.ty(self.initial));
        let phi = Builder::new(func, func.start(block), Loc::NONE).define(G::Phi, result, &operands);
        if let Some(latch) = latch {
            self.open_phis.push(OpenPhi { phi, latch });
        }
        self.phis.push(result);
        result
    }
}
