//! Splits a function into regions and builds their graph, in one walk.

use comber_mir::analysis::Liveness;
use comber_mir::{Block, Effects, Flow, Function, G, Inst, InstData, InstFlags, PhysReg, Position, Properties};
use petgraph::graph::{DiGraph, NodeIndex};

use super::live_out::LiveOut;
use super::memory::{Base, Location, MemoryOrder, PlainAccess};
use super::registers::Overwrites;
use super::words::Words;
use super::{Dag, Node, Region};
use crate::mutation::{RegionDag, TopologicalOrder};
use crate::{Description, Pressure, Target, Timing};

/// How many times a loop is taken to run.
const TRIP_COUNT: u64 = 8;
/// Loops that are nested more deeply than this count for no more.
const DEEPEST_LOOP: u32 = 6;
/// The edges that the graph has room for at first, for each node.
const USUAL_EDGES: usize = 3;

/// The graph of a function.
pub(crate) struct Built {
    pub dag: Dag,
    pub regions: Vec<Region>,
    /// A legal order of the nodes.
    pub order: Vec<NodeIndex>,
}

pub(crate) fn build(func: &Function, target: &dyn Target) -> Built {
    let mut builder = Builder::new(func, target);
    let has_edges = func.layout().iter().any(|&block| !func.succs(block).is_empty());
    if builder.has_vregs && has_edges {
        let liveness = Liveness::new(func, target.machine());
        let loops = func.loops(Flow::Wave);
        for &block in func.layout() {
            let frequency = TRIP_COUNT.pow(loops.depth(block).min(DEEPEST_LOOP));
            builder.add_block(block, frequency, Some(&liveness));
        }
        builder.dag.liveness = Some(liveness);
    } else {
        for &block in func.layout() {
            builder.add_block(block, 1, None);
        }
    }
    Built { dag: builder.dag, regions: builder.regions, order: builder.order.into_nodes() }
}

/// The state of the walk. Its methods for register operands are in [`super::operands`].
pub(super) struct Builder<'b, 'a> {
    pub func: &'b Function<'a>,
    pub target: &'b dyn Target,
    ambient: &'b [PhysReg],
    has_vregs: bool,
    pub is_ssa: bool,
    pub dag: Dag,
    regions: Vec<Region>,
    order: TopologicalOrder,
    pub words: Words<'b>,
    pub live_out: LiveOut,
    pub overwrites: Overwrites,
    memory: MemoryOrder,
    /// How often the open block runs.
    frequency: u64,
    /// In SSA form, the nodes of the open block that only load constants.
    pub constants: Vec<NodeIndex>,
    /// The open region's plain loads and stores.
    accesses: Vec<PlainAccess>,
    /// The index of the open region's first node.
    pub first_node: usize,
    /// The index of the open region's first arrival.
    first_arrival: usize,
}

impl<'b, 'a> Builder<'b, 'a> {
    fn new(func: &'b Function<'a>, target: &'b dyn Target) -> Self {
        let has_vregs = !func.properties.contains(Properties::ALLOCATED);
        let count = func.inst_count();
        let mut dag = Dag { graph: DiGraph::with_capacity(count, USUAL_EDGES * count), ..Dag::default() };
        if has_vregs {
            dag.values.reserve(count);
        }
        Builder {
            func,
            target,
            ambient: target.ambient_registers(),
            has_vregs,
            is_ssa: has_vregs && func.properties.contains(Properties::SSA),
            dag,
            regions: Vec::new(),
            order: TopologicalOrder::with_capacity(count),
            words: Words::new(func, target.machine(), has_vregs),
            live_out: LiveOut::default(),
            overwrites: Overwrites::default(),
            memory: MemoryOrder::default(),
            frequency: 1,
            constants: Vec::new(),
            accesses: Vec::new(),
            first_node: 0,
            first_arrival: 0,
        }
    }

    fn add_block(&mut self, block: Block, frequency: u64, liveness: Option<&Liveness>) {
        let func = self.func;
        let first_region = self.regions.len();
        self.frequency = frequency;
        for phi in func.phis(block) {
            self.add_phi(&func[phi]);
        }
        let mut next = func.insts(block).find(|&inst| !func[inst].is_phi());
        while let Some(head) = next {
            if self.is_rename(&func[head]) {
                self.add_rename(head);
                next = func.next(head);
            } else {
                next = self.add_bundle(block, head);
            }
        }
        self.finish_region(block, None);

        if let Some(liveness) = liveness {
            self.live_out.move_to(block, liveness, func, &mut self.words);
        }
        if self.has_vregs {
            self.dag.values.finish_block(&mut self.regions[first_region..], &self.words, &self.live_out);
            self.discount_constants();
        }
    }

    /// Adds one node for an instruction and those that are bundled with it. Returns the instruction after them.
    #[inline]
    fn add_bundle(&mut self, block: Block, head: Inst) -> Option<Inst> {
        let func = self.func;
        let own = self.describe(&func[head]);
        let mut whole = own;
        let mut last = head;
        for member in members_after(func, head) {
            extend_bundle(&mut whole, self.describe(&func[member]));
            last = member;
        }
        let next = func.next(last);

        if whole.is_boundary {
            self.finish_region(block, Some(head));
        }
        let node = self.add_node(head, whole.timing);
        if self.is_ssa && own.is_constant && func[head].results().count() == 1 {
            self.constants.push(node);
        }
        self.add_dependences(node, &func[head], own);
        if last != head {
            for member in members_after(func, head) {
                self.add_dependences(node, &func[member], self.describe(&func[member]));
            }
        }
        if whole.is_boundary {
            self.finish_region(block, next);
        }
        next
    }

    #[inline]
    pub fn is_ambient(&self, reg: PhysReg) -> bool {
        self.ambient.iter().any(|ambient| ambient.overlaps(reg))
    }

    /// The target's description, with the boundaries that every target has.
    #[inline]
    fn describe(&self, data: &InstData) -> Description {
        let mut description = self.target.describe(self.func, data);
        let mut written = data.regs().filter(|operand| operand.is_def()).filter_map(|operand| operand.phys());
        description.is_boundary |= description.effects.contains(Effects::TERMINATOR)
            || self.copies_argument(data)
            || written.any(|reg| self.is_ambient(reg));
        description
    }

    /// An argument's register is free for other values once it has been copied, so nothing may pass that copy.
    #[inline]
    fn copies_argument(&self, data: &InstData) -> bool {
        if !self.has_vregs || data.opcode != G::Copy {
            return false;
        }
        let source = data.args().first().and_then(|arg| arg.phys());
        source.is_some_and(|reg| !self.target.machine().is_reserved(reg))
    }

    #[inline]
    pub fn add_node(&mut self, inst: Inst, timing: Timing) -> NodeIndex {
        if self.has_vregs {
            self.dag.values.add_node();
        }
        let node = Node { inst, timing, cluster_next: None, is_rename: false, has_result: false, pred_count: 0 };
        self.dag.graph.add_node(node)
    }

    #[inline]
    fn add_dependences(&mut self, node: NodeIndex, data: &InstData, description: Description) {
        // A bundle's header only repeats the operands of its members.
        if data.opcode == G::Bundle {
            return;
        }
        if description.effects.intersects(Effects::LOAD | Effects::STORE | Effects::SIDE_EFFECT) {
            let location = self.location(data);
            self.memory.add(&mut self.dag, self.target, node, description.effects, data.mem(), location);
            if let Some(location) = location
                && data.mem().iter().all(|mem| mem.is_simple())
            {
                self.accesses.push(PlainAccess { node, location });
            }
        }
        self.add_operands(node, data, description);
    }

    fn location(&mut self, data: &InstData) -> Option<Location> {
        let address = self.target.address(data).filter(|address| address.size != 0)?;
        let mut base = [Base::ABSENT; 3];
        for (slot, operand) in base.iter_mut().zip(address.base) {
            let Some(operand) = operand else { continue };
            let words = self.words.of(self.func, operand);
            // A word that nothing has defined yet wraps round to version zero.
            let versions = words.clone().map(|word| self.words[word].def.wrapping_add(1));
            if let Some(version) = versions.max() {
                *slot = Base { first_word: words.start, version };
            }
        }
        Some(Location { base, mode: address.mode, offset: address.offset, size: address.size })
    }

    /// Allocation loads only those words of a constant that are read, so one with none is as free as a rename.
    fn discount_constants(&mut self) {
        for node in self.constants.drain(..) {
            if self.dag.values.drop_dead_results(node) == 0 {
                let node = &mut self.dag.graph[node];
                node.is_rename = true;
                node.timing = Timing::default();
            }
        }
    }

    /// Closes the open region, which ends before `next` or else with its block.
    fn finish_region(&mut self, block: Block, next: Option<Inst>) {
        let nodes = self.first_node..self.dag.len();
        if nodes.is_empty() {
            return;
        }
        let arrivals = self.first_arrival..self.dag.arrivals.len();
        self.overwrites.finish(&mut self.dag, &mut self.words);
        self.memory.finish();
        self.order.open_region(nodes.clone());
        if nodes.len() > 1 {
            let mut region = RegionDag::new(&mut self.dag, &mut self.order, nodes.clone(), &mut self.accesses);
            for mutation in self.target.mutations() {
                mutation.apply(self.func, &mut region);
            }
        }
        self.accesses.clear();
        self.first_node = nodes.end;
        self.first_arrival = arrivals.end;
        self.regions.push(Region {
            block,
            nodes,
            frequency: self.frequency,
            entry: Pressure::ZERO,
            pressure: Pressure::ZERO,
            source: None,
            end: next.map_or(Position::End(block), Position::Before),
            arrivals,
        });
    }
}

/// The instructions that are bundled with `head`.
#[inline]
fn members_after<'f>(func: &'f Function, head: Inst) -> impl Iterator<Item = Inst> + 'f {
    let following = std::iter::successors(func.next(head), |&inst| func.next(inst));
    following.take_while(|&inst| func[inst].flags.contains(InstFlags::BUNDLED))
}

/// The members of a bundle issue one after another.
fn extend_bundle(bundle: &mut Description, member: Description) {
    let member_done = member.timing.latency.saturating_add(bundle.timing.slots.into());
    let latency = bundle.timing.latency.max(member_done);
    let slots = bundle.timing.slots.saturating_add(member.timing.slots);
    bundle.timing = Timing { latency, slots, ..member.timing };
    bundle.is_boundary |= member.is_boundary;
}
