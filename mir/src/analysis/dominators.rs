//! The dominator tree, by Cooper, Harvey and Kennedy's iteration over the reverse postorder.

use crate::{Block, Flow, Function, Lists, Table};

/// The reachable blocks, each before its successors except along back edges. A block's first successor comes first.
pub fn reverse_postorder(func: &Function, flow: Flow) -> Vec<Block> {
    let mut order = Vec::with_capacity(func.layout().len());
    let mut seen = func.block_table(false);
    let mut stack = vec![(func.entry(), func.succs_in(flow, func.entry()))];
    seen[func.entry()] = true;
    while let Some((block, unvisited)) = stack.last_mut() {
        match unvisited.split_off_last() {
            Some(&succ) if !std::mem::replace(&mut seen[succ], true) => stack.push((succ, func.succs_in(flow, succ))),
            Some(_) => {}
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

const UNREACHABLE: u32 = u32::MAX;
/// Up to this many predecessors, their order hardly matters.
const FEW_PREDS: usize = 16;

#[derive(Clone, Copy)]
struct Node {
    rpo: u32,
    idom: u32,
    /// Its place in the tree's preorder, and the size of its subtree.
    preorder: u32,
    size: u32,
}

pub struct DomTree {
    rpo: Vec<Block>,
    nodes: Table<Block, Node>,
}

impl DomTree {
    pub fn new(func: &Function, flow: Flow) -> Self {
        let rpo = reverse_postorder(func, flow);
        let mut nodes = func.block_table(Node { rpo: UNREACHABLE, idom: UNREACHABLE, preorder: UNREACHABLE, size: 0 });
        (0..).zip(&rpo).for_each(|(index, &block)| nodes[block].rpo = index);

        let mut idoms = vec![UNREACHABLE; rpo.len()];
        idoms[0] = 0;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (index, &block) in rpo.iter().enumerate().skip(1) {
                let preds = func.preds_in(flow, block).iter().map(|&pred| nodes[pred].rpo);
                let known = preds.filter(|&pred| idoms.get(pred as usize).is_some_and(|&idom| idom != UNREACHABLE));
                let meet = |left, right| meet(&idoms, left, right);
                let idom = if func.preds_in(flow, block).len() <= FEW_PREDS {
                    known.reduce(meet)
                } else {
                    // Late predecessors first: along a chain of early exits, each step up the tree is then short.
                    let mut sorted: Vec<u32> = known.collect();
                    sorted.sort_unstable();
                    sorted.into_iter().rev().reduce(meet)
                };
                let idom = idom.expect("its parent precedes a block");
                changed |= std::mem::replace(&mut idoms[index], idom) != idom;
            }
        }

        let mut sizes = vec![1; rpo.len()];
        (1..rpo.len()).rev().for_each(|index| sizes[idoms[index] as usize] += sizes[index]);
        let mut next_child = vec![0; rpo.len()];
        for (index, &block) in rpo.iter().enumerate() {
            let preorder = next_child[idoms[index] as usize];
            next_child[idoms[index] as usize] += sizes[index];
            next_child[index] = preorder + 1;
            nodes[block] = Node { rpo: index as u32, idom: idoms[index], preorder, size: sizes[index] };
        }
        DomTree { rpo, nodes }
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
    pub fn preorder(&self) -> Vec<Block> {
        let mut order = self.rpo.clone();
        self.rpo.iter().for_each(|&block| order[self.nodes[block].preorder as usize] = block);
        order
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes[block].rpo != UNREACHABLE
    }

    pub fn idom(&self, block: Block) -> Option<Block> {
        let node = self.nodes[block];
        self.rpo.get(node.idom as usize).copied().filter(|_| node.rpo != 0)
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
        let mut last_join = func.block_table(None);
        for &join in self.rpo.iter().filter(|&&block| func.preds_in(flow, block).len() > 1) {
            for &pred in func.preds_in(flow, join).iter().filter(|&&pred| self.is_reachable(pred)) {
                let path = std::iter::successors(Some(pred), |&block| self.idom(block));
                let unseen =
                    |&block: &Block| Some(block) != self.idom(join) && last_join[block].replace(join) != Some(join);
                pairs.extend(path.take_while(unseen).map(|block| (block, join)));
            }
        }
        Lists::group(&pairs)
    }
}

fn meet(idoms: &[u32], mut left: u32, mut right: u32) -> u32 {
    while left != right {
        if left > right {
            left = idoms[left as usize];
        } else {
            right = idoms[right as usize];
        }
    }
    left
}
