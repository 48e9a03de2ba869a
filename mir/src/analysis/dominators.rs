//! The dominator tree, by Cooper, Harvey and Kennedy's iteration over the reverse postorder.

use smallvec::smallvec;

use super::{BlockTable, PerBlock, block_table};
use crate::{Block, Flow, Function, Lists, ListsIn, Scratch};

/// The reachable blocks, each before its successors except along back edges. A block's first successor comes first.
pub fn reverse_postorder(func: &Function, flow: Flow) -> PerBlock<Block> {
    let mut order = PerBlock::with_capacity(func.layout().len());
    let mut is_seen = block_table(func, false);
    let mut stack: PerBlock<_> = smallvec![(func.entry(), func.succs_in(flow, func.entry()))];
    is_seen[func.entry()] = true;
    while let Some((block, unvisited)) = stack.last_mut() {
        let Some(&succ) = unvisited.split_off_last() else {
            order.push(*block);
            stack.pop();
            continue;
        };
        if !is_seen[succ] {
            is_seen[succ] = true;
            stack.push((succ, func.succs_in(flow, succ)));
        }
    }
    order.reverse();
    order
}

const UNREACHABLE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Node {
    rpo: u32,
    /// The place of its immediate dominator in reverse postorder.
    idom: u32,
    /// Its place in the tree's preorder.
    preorder: u32,
    /// How many blocks it dominates.
    size: u32,
}

/// Which blocks lie on every path from the entry to which others.
pub struct DomTree {
    rpo: PerBlock<Block>,
    nodes: BlockTable<Node>,
}

impl DomTree {
    /// The tree of one of a function's graphs.
    pub fn new(func: &Function, flow: Flow) -> Self {
        let rpo = reverse_postorder(func, flow);
        let mut nodes = block_table(func, Node { rpo: UNREACHABLE, idom: UNREACHABLE, preorder: UNREACHABLE, size: 0 });
        for (index, &block) in (0..).zip(&rpo) {
            nodes[block].rpo = index;
        }
        let mut search = Search::new(rpo.len());
        let mut tree = DomTree { rpo, nodes };
        tree.sweep(func, flow, &mut search);
        tree.number(&search.idoms);
        // The first sweep sees only the edges that go forward. The others change nothing if all are back edges.
        if !tree.is_reducible(func, flow) {
            while tree.sweep(func, flow, &mut search) {}
            tree.number(&search.idoms);
        }
        tree
    }

    /// Returns whether any block got another immediate dominator.
    fn sweep(&self, func: &Function, flow: Flow, search: &mut Search) -> bool {
        let mut has_changed = false;
        for (index, &block) in self.rpo.iter().enumerate().skip(1) {
            let idom = search.meet(func.preds_in(flow, block).iter().map(|&pred| self.rpo_index(pred)));
            has_changed |= search.idoms[index] != idom;
            search.idoms[index] = idom;
        }
        has_changed
    }

    /// Whether every cycle has one entry.
    pub fn is_reducible(&self, func: &Function, flow: Flow) -> bool {
        let is_forward_or_back = |from, to| self.rpo_index(from) < self.rpo_index(to) || self.dominates(to, from);
        self.rpo.iter().all(|&from| func.succs_in(flow, from).iter().all(|&to| is_forward_or_back(from, to)))
    }

    fn number(&mut self, idoms: &[u32]) {
        let mut sizes: PerBlock<u32> = smallvec![1; idoms.len()];
        for index in (1..idoms.len()).rev() {
            sizes[idoms[index] as usize] += sizes[index];
        }
        let mut next_child: PerBlock<u32> = smallvec![0; idoms.len()];
        for (index, &block) in self.rpo.iter().enumerate() {
            let idom = idoms[index];
            let preorder = next_child[idom as usize];
            next_child[idom as usize] += sizes[index];
            next_child[index] = preorder + 1;
            self.nodes[block] = Node { rpo: index as u32, idom, preorder, size: sizes[index] };
        }
    }

    /// The reachable blocks in reverse postorder.
    pub fn rpo(&self) -> &[Block] {
        &self.rpo
    }

    /// A block's place in [`Self::rpo`]; `u32::MAX` if it is unreachable.
    pub fn rpo_index(&self, block: Block) -> u32 {
        self.nodes[block].rpo
    }

    /// The reachable blocks, each directly before the others that it dominates, with siblings in reverse postorder.
    pub fn preorder(&self) -> PerBlock<Block> {
        let mut order = self.rpo.clone();
        for &block in &self.rpo {
            order[self.nodes[block].preorder as usize] = block;
        }
        order
    }

    /// Whether any path leads to a block from the entry.
    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes[block].rpo != UNREACHABLE
    }

    /// A block's immediate dominator. The entry and the unreachable blocks have none.
    pub fn idom(&self, block: Block) -> Option<Block> {
        let node = self.nodes[block];
        if node.rpo == 0 {
            return None;
        }
        self.rpo.get(node.idom as usize).copied()
    }

    /// Whether every path to the reachable `block` passes `dominator`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let node = self.nodes[dominator];
        self.nodes[block].preorder.wrapping_sub(node.preorder) < node.size
    }

    /// The nearest block that dominates two reachable ones.
    pub fn common_dominator(&self, mut left: Block, right: Block) -> Block {
        while !self.dominates(left, right) {
            left = self.idom(left).expect("the entry dominates every reachable block");
        }
        left
    }

    /// Each block's dominance frontier: the joins where its dominance ends.
    pub fn frontiers(&self, func: &Function, flow: Flow) -> Lists<Block, Block> {
        let mut pairs = Vec::new();
        self.visit_frontiers(func, flow, |_, _| true, |pair| pairs.push(pair));
        Lists::group(&pairs)
    }

    /// Each block's frontier without the headers of the loops around it, which make those of a deep nest large.
    pub fn forward_frontiers<'s>(
        &self,
        func: &Function,
        flow: Flow,
        scratch: &'s Scratch,
    ) -> ListsIn<'s, Block, Block> {
        let mut pairs = scratch.list_for(self.rpo.len());
        self.visit_frontiers(func, flow, |pred, join| !self.dominates(join, pred), |pair| pairs.push(pair));
        ListsIn::group_in(&pairs, scratch)
    }

    /// Visits each block together with each join in its frontier.
    fn visit_frontiers(
        &self,
        func: &Function,
        flow: Flow,
        edge_counts: impl Fn(Block, Block) -> bool,
        mut visit: impl FnMut((Block, Block)),
    ) {
        let mut last_join = block_table(func, None);
        for &join in self.rpo.iter().filter(|&&block| func.preds_in(flow, block).len() > 1) {
            for &pred in
                func.preds_in(flow, join).iter().filter(|&&pred| self.is_reachable(pred) && edge_counts(pred, join))
            {
                let mut next = Some(pred);
                while let Some(block) = next
                    && next != self.idom(join)
                    && last_join[block] != Some(join)
                {
                    last_join[block] = Some(join);
                    visit((block, join));
                    next = self.idom(block);
                }
            }
        }
    }
}

/// The tree so far. Blocks are named by their places in reverse postorder.
struct Search {
    idoms: PerBlock<u32>,
    /// The last meeting whose paths have passed each block. So a join with many edges walks no path twice.
    passed_in: PerBlock<u32>,
    meetings: u32,
}

impl Search {
    fn new(blocks: usize) -> Search {
        let mut idoms: PerBlock<u32> = smallvec![UNREACHABLE; blocks];
        idoms[0] = 0;
        Search { idoms, passed_in: smallvec![0; blocks], meetings: 0 }
    }

    /// The nearest common dominator of those blocks that are in the tree already.
    fn meet(&mut self, blocks: impl Iterator<Item = u32>) -> u32 {
        self.meetings += 1;
        let mut common = None;
        for block in blocks {
            if self.idoms.get(block as usize).is_some_and(|&idom| idom != UNREACHABLE) {
                common = Some(common.map_or(block, |common| self.climb(common, block)));
            }
        }
        common.expect("its parent precedes a block")
    }

    fn climb(&mut self, mut common: u32, mut other: u32) -> u32 {
        while common != other && self.passed_in[other as usize] != self.meetings {
            let lower = if common > other { &mut common } else { &mut other };
            self.passed_in[*lower as usize] = self.meetings;
            *lower = self.idoms[*lower as usize];
        }
        common
    }
}
