//! Gives every cycle a single entry.
//!
//! The edges to the entries of an irreducible cycle, except for some that go forward within it, are led through one new
//! header, which dispatches on the number of the entry that was meant. That keeps dominance, so only the entries' phis
//! change. Needs generic SSA form without unreachable blocks, keeps edges up to date, and adds switches. A reducible
//! function costs one dominator tree.

use comber_mir::analysis::DomTree;
use comber_mir::{Block, Builder, Flow, Function, G, Inst, Operand, Position, Table, Type, VReg};
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

/// Afterwards every cycle is a natural loop.
pub fn make_reducible(func: &mut Function) {
    let dom = func.dominators(Flow::Wave);
    if dom.is_reducible(func, Flow::Wave) {
        return;
    }
    let goes_forward = |from, to| dom.rpo_index(from) < dom.rpo_index(to);
    let mut regions = vec![dom.rpo().to_vec()];
    let mut nodes = func.block_table(None);
    let mut is_inside = func.block_table(false);
    // A dispatcher changes only the edges into entries. No inner region has those, so stale edges do no harm.
    while let Some(region) = regions.pop() {
        for cycle in cycles(func, &region, &mut nodes) {
            for &block in &cycle {
                is_inside[block] = true;
            }
            let is_entry =
                |&block: &Block| block == func.entry() || func.preds(block).iter().any(|&pred| !is_inside[pred]);
            let (entries, rest): (Vec<Block>, Vec<Block>) = cycle.iter().copied().partition(is_entry);
            if entries.len() > 1 {
                let inner_cycles = InnerCycles::new(func, &dom, &rest);
                let stays =
                    |from, to| is_inside[from] && goes_forward(from, to) && !inner_cycles.may_pass(dom.rpo_index(to));
                add_dispatcher(func, &entries, stays);
            }
            for &block in &cycle {
                is_inside[block] = false;
            }
            regions.push(rest);
        }
    }
    func.recompute_edges();
}

/// The strongly connected components of `region` that have more than one block. `nodes` is empty before and after.
fn cycles(func: &Function, region: &[Block], nodes: &mut Table<Block, Option<NodeIndex>>) -> Vec<Vec<Block>> {
    let mut graph = DiGraph::<Block, ()>::new();
    for &block in region {
        nodes[block] = Some(graph.add_node(block));
    }
    for &block in region {
        let edges = func.succs(block).iter().filter_map(|&succ| nodes[block].zip(nodes[succ]));
        graph.extend_with_edges(edges);
    }
    for &block in region {
        nodes[block] = None;
    }
    let components = petgraph::algo::kosaraju_scc(&graph).into_iter().filter(|nodes| nodes.len() > 1);
    components.map(|nodes| nodes.into_iter().map(|node| graph[node]).collect()).collect()
}

/// Where the cycles may be that pass no entry of the one around them. It has a span for each block that is no entry.
struct InnerCycles(Vec<Span>);

/// Places in reverse postorder.
struct Span {
    /// The block's own place.
    start: u32,
    /// The last from which an edge leads to the block, or to that of an earlier span.
    end: u32,
}

impl InnerCycles {
    fn new(func: &Function, dom: &DomTree, blocks: &[Block]) -> Self {
        let span_of = |&block: &Block| {
            let last_pred = func.preds(block).iter().map(|&pred| dom.rpo_index(pred)).max();
            Span { start: dom.rpo_index(block), end: last_pred.unwrap_or(0) }
        };
        let mut spans: Vec<Span> = blocks.iter().map(span_of).collect();
        spans.sort_unstable_by_key(|span| span.start);
        for index in 1..spans.len() {
            spans[index].end = spans[index].end.max(spans[index - 1].end);
        }
        InnerCycles(spans)
    }

    /// Whether a cycle that goes back to none of the entries may lead through the one at this place.
    fn may_pass(&self, place: u32) -> bool {
        let earlier = &self.0[..self.0.partition_point(|span| span.start < place)];
        earlier.last().is_some_and(|span| span.end >= place)
    }
}

/// A forward edge within the cycle `stays`, so that one trip can pass several entries.
fn add_dispatcher(func: &mut Function, entries: &[Block], stays: impl Fn(Block, Block) -> bool) {
    let mut dispatcher = Dispatcher { block: func.new_block(), edges: Vec::new(), carriers: Vec::new() };
    let mut numbers = Vec::new();
    for (number, &entry) in (0..).zip(entries) {
        let diverted: Vec<Block> = func.preds(entry).iter().copied().filter(|&pred| !stays(pred, entry)).collect();
        dispatcher.divert(func, &diverted, entry);
        numbers.resize(dispatcher.edges.len(), func.int(Type::I32, number));
    }
    let loc = func[func.terminator(entries[0])].loc;
    let mut b = Builder::new(func, Position::End(dispatcher.block), loc);
    for carrier in &dispatcher.carriers {
        dispatcher.add_phi(&mut b, carrier.result, &carrier.values);
    }
    let chosen = b.new_vreg(Type::I32);
    dispatcher.add_phi(&mut b, chosen, &numbers);
    let mut switch = vec![chosen.into(), entries[0].into()];
    for (number, &entry) in (0..).zip(entries).skip(1) {
        switch.extend([b.int(Type::I32, number).into(), Operand::Block(entry)]);
    }
    b.inst(G::Switch, &switch);
}

/// A phi of a dispatcher. Only one entry is meant at a time, so it carries a value for each entry that has one of its
/// type: the dispatcher has no more phis of a type than some entry does.
struct Carrier {
    result: VReg,
    /// For each edge. Those past the end are undefined.
    values: Vec<VReg>,
}

struct Dispatcher {
    block: Block,
    /// The new blocks that lead to it.
    edges: Vec<Block>,
    carriers: Vec<Carrier>,
}

impl Dispatcher {
    /// Leads the edges from `preds` to `entry` here instead.
    fn divert(&mut self, func: &mut Function, preds: &[Block], entry: Block) {
        let first_edge = self.edges.len();
        let mut edge_indices = FxHashMap::default();
        for &pred in preds {
            let edge = func.new_block();
            let branch = func.terminator(pred);
            func.insert(Position::End(edge), G::Br, &[self.block.into()], func[branch].loc);
            func[branch].replace_block(entry, edge);
            edge_indices.insert(pred, self.edges.len());
            self.edges.push(edge);
        }
        // For each type, how many carriers have been looked at for this entry.
        let mut searched = FxHashMap::default();
        for phi in func.phis(entry).collect::<Vec<Inst>>() {
            let ty = func.ty(func[phi].result());
            let index = self.next_carrier(func, ty, searched.get(&ty).copied().unwrap_or(0));
            searched.insert(ty, index + 1);
            let carrier = &mut self.carriers[index];
            carrier.values.resize(first_edge + preds.len(), func.undef(ty));
            for (value, pred) in func[phi].uses().zip(func[phi].blocks()) {
                if let Some(&edge) = edge_indices.get(&pred) {
                    carrier.values[edge] = value;
                }
            }
            func.retain_incoming(phi, |pred| !edge_indices.contains_key(&pred));
            func.append_operands(phi, &[carrier.result.into(), self.block.into()]);
        }
    }

    /// The index of the first carrier of this type from `start` on, which may be new.
    fn next_carrier(&mut self, func: &mut Function, ty: Type, start: usize) -> usize {
        let found = (start..self.carriers.len()).find(|&index| func.ty(self.carriers[index].result) == ty);
        found.unwrap_or_else(|| {
            self.carriers.push(Carrier { result: func.new_vreg(ty), values: Vec::new() });
            self.carriers.len() - 1
        })
    }

    fn add_phi(&self, b: &mut Builder, result: VReg, values: &[VReg]) {
        let ty = b.ty(result);
        let undef = b.undef(ty);
        let mut operands = Vec::with_capacity(2 * self.edges.len());
        for (index, &edge) in self.edges.iter().enumerate() {
            let value = values.get(index).copied().unwrap_or(undef);
            operands.extend([value.into(), Operand::Block(edge)]);
        }
        b.define(G::Phi, result, &operands);
    }
}
