//! Blocks, their order, and the edges between them.

use std::cell::OnceCell;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::analysis::{DomTree, Loops};
use crate::{Block, Function, G, Inst, PhysReg, Position, Properties, Table};

/// One of a function's two control-flow graphs.
///
/// They are the same until structurization. After it, a wave runs both sides of a divergent branch while each lane
/// still takes only one. A register with a value per lane lives along the lanes' edges, because writing it leaves the
/// inactive lanes alone; a register that the wave shares lives along the wave's. A phi names the predecessors of its
/// result's graph. Blocks that only switch lanes on and off are not in the lanes' graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// The edges that the wave takes, which are those of the branches in the code.
    Wave,
    /// The edges that one lane takes, which are those of the program.
    Lane,
}

const WAVE: usize = 0;
const LANES: usize = 1;

type Edges = SmallVec<[Block; 4]>;

#[derive(Debug, Default)]
pub(crate) struct BlockData {
    pub first: Inst,
    pub last: Inst,
    /// The wave's edges, and then the lanes'.
    succs: [Edges; 2],
    preds: [Edges; 2],
    live_ins: Vec<PhysReg>,
    /// Set only while the layout is being changed, on the blocks that stay.
    is_marked: bool,
}

/// The analyses of one graph. Each is made when it is first asked for, and kept until an edge changes.
#[derive(Clone, Default)]
pub(crate) struct Shape {
    dominators: OnceCell<Arc<DomTree>>,
    loops: OnceCell<Arc<Loops>>,
}

impl Function<'_> {
    /// The dominator tree of one of the graphs, with its reverse postorder. The passes share it until an edge changes.
    pub fn dominators(&self, flow: Flow) -> Arc<DomTree> {
        let shape = &self.shapes[self.graph(flow)];
        shape.dominators.get_or_init(|| Arc::new(DomTree::new(self, flow))).clone()
    }

    /// The loops of one of the graphs. The passes share them until an edge changes.
    pub fn loops(&self, flow: Flow) -> Arc<Loops> {
        let shape = &self.shapes[self.graph(flow)];
        shape.loops.get_or_init(|| Arc::new(Loops::new(self, flow, &self.dominators(flow)))).clone()
    }

    /// Adds an empty block at the end of the layout.
    pub fn new_block(&mut self) -> Block {
        let block = Block::from_key(self.blocks.insert(BlockData::default()));
        self.layout.push(block);
        block
    }

    /// The block where the function starts.
    #[inline]
    pub fn entry(&self) -> Block {
        self.layout[0]
    }

    /// The blocks in the order of their code. The first is the entry.
    #[inline]
    pub fn layout(&self) -> &[Block] {
        &self.layout
    }

    /// A table with room for every block so far.
    pub fn block_table<V: Clone>(&self, default: V) -> Table<Block, V> {
        Table::with_len(default, self.block_slots())
    }

    /// One more than the highest index that a block has.
    #[inline]
    pub fn block_slots(&self) -> usize {
        self.blocks.len() + 1
    }

    /// Reorders the blocks, and erases those that `order` leaves out. Nothing else may name those; edges are stale.
    pub fn set_layout(&mut self, order: impl AsRef<[Block]>) {
        let order = order.as_ref();
        if order.first() != self.layout.first() {
            self.shapes = Default::default();
        }
        if order.len() != self.layout.len() {
            self.erase_blocks_outside(order);
        }
        self.layout.clear();
        self.layout.extend_from_slice(order);
    }

    fn erase_blocks_outside(&mut self, kept: &[Block]) {
        self.shapes = Default::default();
        for &block in kept {
            self.blocks[block.key()].is_marked = true;
        }
        for index in 0..self.layout.len() {
            let block = self.layout[index];
            if std::mem::take(&mut self.blocks[block.key()].is_marked) {
                continue;
            }
            while let Some(inst) = self.first(block) {
                self.erase(inst);
            }
            self.blocks[block.key()] = BlockData::default();
        }
    }

    #[inline]
    fn graph(&self, flow: Flow) -> usize {
        if flow == Flow::Lane && self.properties.contains(Properties::LANE_CFG) { LANES } else { WAVE }
    }

    /// The distinct blocks that the wave can go to next.
    #[inline]
    pub fn succs(&self, block: Block) -> &[Block] {
        self.succs_in(Flow::Wave, block)
    }

    /// The distinct blocks that the wave can come from.
    #[inline]
    pub fn preds(&self, block: Block) -> &[Block] {
        self.preds_in(Flow::Wave, block)
    }

    /// A block's successors in one of the graphs.
    #[inline]
    pub fn succs_in(&self, flow: Flow, block: Block) -> &[Block] {
        &self.blocks[block.key()].succs[self.graph(flow)]
    }

    /// A block's predecessors in one of the graphs.
    #[inline]
    pub fn preds_in(&self, flow: Flow, block: Block) -> &[Block] {
        &self.blocks[block.key()].preds[self.graph(flow)]
    }

    /// Records an edge that is not there yet.
    pub fn add_edge(&mut self, flow: Flow, from: Block, to: Block) {
        let graph = self.graph(flow);
        self.shapes[graph] = Shape::default();
        self.blocks[from.key()].succs[graph].push(to);
        self.blocks[to.key()].preds[graph].push(from);
    }

    /// Lists a block's successors in the wave's graph in the opposite order, which the block orders follow.
    pub fn reverse_succs(&mut self, block: Block) {
        self.shapes[WAVE] = Shape::default();
        self.blocks[block.key()].succs[WAVE].reverse();
    }

    /// Forgets every edge of the wave's graph.
    pub fn clear_edges(&mut self) {
        self.shapes[WAVE] = Shape::default();
        for block in &self.layout {
            let data = &mut self.blocks[block.key()];
            data.succs[WAVE].clear();
            data.preds[WAVE].clear();
        }
    }

    /// Derives the wave's edges from the branches that end each block. No block may fall through to the next.
    pub fn recompute_edges(&mut self) {
        for block in &self.layout {
            self.blocks[block.key()].preds[WAVE].clear();
        }
        let mut targets = Edges::new();
        for index in 0..self.layout.len() {
            let block = self.layout[index];
            self.list_branch_targets(block, &mut targets);
            targets.retain(|target| {
                let preds = &mut self.blocks[target.key()].preds[WAVE];
                let is_new = preds.last() != Some(&block);
                if is_new {
                    preds.push(block);
                }
                is_new
            });
            let succs = &mut self.blocks[block.key()].succs[WAVE];
            if *succs != targets {
                std::mem::swap(succs, &mut targets);
                self.shapes[WAVE] = Shape::default();
            }
        }
    }

    /// Lists the blocks that the branches at the end of a block name, in order.
    fn list_branch_targets(&self, block: Block, targets: &mut Edges) {
        targets.clear();
        for (_, data) in self.entries_rev(block) {
            let listed = targets.len();
            if !data.is_phi() {
                for target in data.operands().iter().rev().filter_map(|operand| operand.block()) {
                    targets.push(target);
                }
            }
            if targets.len() == listed {
                break;
            }
        }
        targets.reverse();
    }

    /// Makes the present edges the lanes' graph, which later changes to the wave's leave alone.
    pub fn fork_lane_cfg(&mut self) {
        self.properties |= Properties::LANE_CFG;
        self.shapes[LANES] = self.shapes[WAVE].clone();
        for data in self.blocks.values_mut() {
            data.succs[LANES] = data.succs[WAVE].clone();
            data.preds[LANES] = data.preds[WAVE].clone();
        }
    }

    /// Makes the phis of `block` take from `new` what they took from `old`.
    pub fn rename_incoming(&mut self, block: Block, old: Block, new: Block) {
        let mut cursor = self.cursor(block);
        while let Some(phi) = cursor.next(self)
            && self[phi].is_phi()
        {
            self[phi].replace_block(old, new);
        }
    }

    /// Moves `first` and what follows it to a new block, which takes over the successors. The old block is left
    /// without a terminator, and edges are stale.
    pub fn split_block(&mut self, first: Inst) -> Block {
        let head = self[first].block();
        let tail = self.new_block();
        let mut next = Some(first);
        while let Some(inst) = next {
            next = self.next(inst);
            self.move_to(inst, Position::End(tail));
        }
        let succs: Edges = self[self.terminator(tail)].blocks().collect();
        for succ in succs {
            self.rename_incoming(succ, head, tail);
        }
        tail
    }

    /// Puts a new block on an edge of generic code. Edges are stale.
    pub fn split_edge(&mut self, from: Block, to: Block) -> Block {
        let middle = self.new_block();
        let branch = self.terminator(from);
        self.insert(Position::End(middle), G::Br, &[to.into()], self[branch].loc);
        self[branch].replace_block(to, middle);
        self.rename_incoming(to, from, middle);
        middle
    }

    /// The physical registers that are listed as live into a block.
    pub fn live_ins(&self, block: Block) -> &[PhysReg] {
        &self.blocks[block.key()].live_ins
    }

    /// The list of the registers that are live into a block, to be changed.
    pub fn live_ins_mut(&mut self, block: Block) -> &mut Vec<PhysReg> {
        &mut self.blocks[block.key()].live_ins
    }
}
