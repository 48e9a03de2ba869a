//! Gives every cycle a single entry.
//!
//! The edges to the entries of an irreducible cycle, except for some that go forward within it, are led through one new
//! header, which dispatches on the number of the entry that was meant. That keeps dominance, so only the entries' phis
//! change. Needs generic SSA form without unreachable blocks, keeps edges up to date, and adds switches. A reducible
//! function costs one dominator tree.

use comber_mir::analysis::DomTree;
use comber_mir::{Block, Builder, Flow, Function, G, Inst, Operand, Position, Table, Type};
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashSet;

pub fn make_reducible(func: &mut Function) {
    let dom = DomTree::new(func, Flow::Wave);
    let goes_forward_or_back = |from, to| dom.rpo_index(from) < dom.rpo_index(to) || dom.dominates(to, from);
    if dom.rpo().iter().all(|&from| func.succs(from).iter().all(|&to| goes_forward_or_back(from, to))) {
        return;
    }
    let mut regions = vec![dom.rpo().to_vec()];
    let (mut nodes, mut inside) = (func.block_table(None), func.block_table(false));
    // A dispatcher changes only the edges into entries. No inner region has those, so stale edges do no harm.
    while let Some(region) = regions.pop() {
        for cycle in cycles(func, &region, &mut nodes) {
            cycle.iter().for_each(|&block| inside[block] = true);
            let is_entry =
                |&block: &Block| block == func.entry() || func.preds(block).iter().any(|&pred| !inside[pred]);
            let (entries, rest): (Vec<Block>, Vec<Block>) = cycle.iter().copied().partition(is_entry);
            if entries.len() > 1 {
                let inner_cycles = InnerCycles::new(func, &dom, &rest);
                add_dispatcher(func, &entries, |from, to| {
                    inside[from] && dom.rpo_index(from) < dom.rpo_index(to) && !inner_cycles.may_pass(dom.rpo_index(to))
                });
            }
            cycle.iter().for_each(|&block| inside[block] = false);
            regions.push(rest);
        }
    }
    func.recompute_edges();
}

/// The strongly connected components of `region` that have more than one block. `nodes` is empty before and after.
fn cycles(func: &Function, region: &[Block], nodes: &mut Table<Block, Option<NodeIndex>>) -> Vec<Vec<Block>> {
    let mut graph = DiGraph::<Block, ()>::new();
    region.iter().for_each(|&block| nodes[block] = Some(graph.add_node(block)));
    for &block in region {
        let edges = func.succs(block).iter().filter_map(|&succ| nodes[block].zip(nodes[succ]));
        graph.extend_with_edges(edges);
    }
    region.iter().for_each(|&block| nodes[block] = None);
    let components = petgraph::algo::kosaraju_scc(&graph).into_iter().filter(|nodes| nodes.len() > 1);
    components.map(|nodes| nodes.into_iter().map(|node| graph[node]).collect()).collect()
}

/// For each block of a cycle that is no entry, in order: its place in reverse postorder, and the last place from which
/// an edge leads to it or to an earlier one.
struct InnerCycles(Vec<(u32, u32)>);

impl InnerCycles {
    fn new(func: &Function, dom: &DomTree, blocks: &[Block]) -> Self {
        let last_pred = |block: Block| func.preds(block).iter().map(|&pred| dom.rpo_index(pred)).max().unwrap_or(0);
        let mut spans: Vec<_> = blocks.iter().map(|&block| (dom.rpo_index(block), last_pred(block))).collect();
        spans.sort_unstable();
        (1..spans.len()).for_each(|index| spans[index].1 = spans[index].1.max(spans[index - 1].1));
        InnerCycles(spans)
    }

    /// Whether a cycle that goes back to none of the entries may lead through the one at this place.
    fn may_pass(&self, place: u32) -> bool {
        self.0[..self.0.partition_point(|span| span.0 < place)].last().is_some_and(|span| span.1 >= place)
    }
}

/// A forward edge within the cycle `stays`, so that one trip can pass several entries.
fn add_dispatcher(func: &mut Function, entries: &[Block], stays: impl Fn(Block, Block) -> bool) {
    let dispatcher = func.new_block();
    let mut arrivals = Vec::new();
    for (number, &entry) in (0..).zip(entries) {
        for pred in func.preds(entry).to_vec().into_iter().filter(|&pred| !stays(pred, entry)) {
            let edge = func.split_edge(pred, entry);
            let jump = func.terminator(edge);
            func[jump].replace_block(entry, dispatcher);
            arrivals.push((edge, number));
        }
    }
    let edges: FxHashSet<Block> = arrivals.iter().map(|&(edge, _)| edge).collect();
    let phis: Vec<Inst> = entries.iter().flat_map(|&entry| func.phis(entry)).collect();
    for phi in phis {
        let ty = func.ty(func[phi].result());
        let (undef, merged) = (func.undef(ty), func.new_vreg(ty));
        let mut operands = vec![Operand::def(merged)];
        for &(edge, _) in &arrivals {
            operands.extend([func[phi].incoming_from(edge).unwrap_or(undef).into(), Operand::Block(edge)]);
        }
        func.insert(Position::End(dispatcher), G::Phi, &operands, func[phi].loc);
        func.retain_incoming(phi, |pred| !edges.contains(&pred));
        func.append_operands(phi, &[merged.into(), dispatcher.into()]);
    }
    let loc = func[func.terminator(entries[0])].loc;
    let mut b = Builder::new(func, Position::End(dispatcher), loc);
    let numbers: Vec<Operand> =
        arrivals.iter().flat_map(|&(edge, number)| [b.int(Type::I32, number).into(), edge.into()]).collect();
    let mut switch = vec![b.value(G::Phi, Type::I32, &numbers).into(), entries[0].into()];
    for (number, &entry) in (0..).zip(entries).skip(1) {
        switch.extend([b.int(Type::I32, number).into(), Operand::Block(entry)]);
    }
    b.inst(G::Switch, &switch);
}
