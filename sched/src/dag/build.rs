//! Splits a function into regions and builds their graph, in one walk.

use comber_mir::{
    Block, Effects, Flow, Function, G, Inst, InstData, InstFlags, List, Map, Operand, Position, Properties, RegFlags,
    Scratch,
};
use petgraph::graph::NodeIndex;

use super::crossings::Crossings;
use super::memory::{Location, MemoryOrder, PlainAccess};
use super::registers::Overwrites;
use super::values::Trace;
use super::words::Words;
use super::{Dag, Node, Region};
use crate::mutation::{RegionDag, TopologicalOrder};
use crate::{Attempt, Description, Mutation, Pressure, Target, Timing};

/// How many times a loop is taken to run.
const TRIP_COUNT: u64 = 8;
/// Loops that are nested more deeply than this count for no more.
const DEEPEST_LOOP: u32 = 6;
/// The regions that there is room for at first, for each block.
const USUAL_REGIONS: usize = 4;
/// The distinct bases of addresses that there is room for at first.
const USUAL_BASES: usize = 28;

/// All that a schedule owns on the heap. The next schedule is built in the same memory.
#[derive(Default)]
pub(crate) struct Built {
    pub dag: Dag,
    pub regions: Vec<Region>,
    /// A legal order of the nodes.
    pub order: Vec<NodeIndex>,
    /// Empty.
    pub source_order: Vec<NodeIndex>,
    /// Empty.
    pub attempts: Vec<Attempt>,
}

/// The regions' pressures are those of the source order.
pub(crate) fn build(func: &Function, target: &dyn Target, scratch: &Scratch) -> Built {
    let Built { mut dag, mut regions, mut order, mut source_order, mut attempts } = scratch.take_spare();
    dag.reset(func.inst_count());
    regions.clear();
    regions.reserve(USUAL_REGIONS * func.layout().len());
    order.clear();
    order.reserve(func.inst_count());
    source_order.clear();
    attempts.clear();
    attempts.reserve(regions.capacity());

    let mut builder = Builder::new(func, target, dag, regions, order, scratch);
    let has_edges = func.layout().iter().any(|&block| !func.succs(block).is_empty());
    let loops = if builder.has_vregs && has_edges { Some(func.loops(Flow::Wave)) } else { None };
    for &block in func.layout() {
        let depth = loops.as_ref().map_or(0, |loops| loops.depth(block));
        builder.add_block(block, TRIP_COUNT.pow(depth.min(DEEPEST_LOOP)));
    }
    builder.add_phi_uses();

    let Builder { mut dag, mut regions, order, words, crossings, trace, has_vregs, .. } = builder;
    if has_vregs {
        let live = crossings.solve(func, target.machine(), scratch);
        trace.finish(&mut dag, &mut regions, words.all(), &live, scratch);
    }
    Built { dag, regions, order: order.into_nodes(), source_order, attempts }
}

/// What the registers of an address hold, and how the instruction combines them.
type BaseKey = ([u64; 3], u8);

/// What one look at all of an instruction's operands finds.
#[derive(Clone, Copy)]
pub(super) struct Described {
    pub description: Description,
    /// The index after its last definition.
    pub defs_end: usize,
}

/// The state of the walk. Its methods for register operands are in [`super::operands`].
pub(super) struct Builder<'s> {
    pub func: &'s Function<'s>,
    pub target: &'s dyn Target,
    mutations: &'s [&'s dyn Mutation],
    has_vregs: bool,
    pub is_ssa: bool,
    pub dag: Dag,
    regions: Vec<Region>,
    order: TopologicalOrder<'s>,
    pub words: Words<'s>,
    pub crossings: Crossings<'s>,
    pub trace: Trace<'s>,
    pub overwrites: Overwrites<'s>,
    memory: MemoryOrder<'s>,
    /// A number for each distinct base of an address.
    bases: Map<'s, BaseKey, u32>,
    pub phis: List<'s, &'s InstData<'s>>,
    /// The open block.
    pub block: Block,
    /// How often the open block runs.
    frequency: u64,
    /// The open region's plain loads and stores.
    accesses: List<'s, PlainAccess>,
    /// The union of the classes of the open region's nodes.
    classes: u32,
    /// The index of the open region's first node.
    pub first_node: u32,
    /// The index of the open region's first arrival.
    first_arrival: usize,
}

impl<'s> Builder<'s> {
    fn new(
        func: &'s Function<'s>,
        target: &'s dyn Target,
        dag: Dag,
        regions: Vec<Region>,
        order: Vec<NodeIndex>,
        scratch: &'s Scratch,
    ) -> Self {
        let has_vregs = !func.properties.contains(Properties::ALLOCATED);
        let count = func.inst_count();
        Builder {
            func,
            target,
            mutations: target.mutations(),
            has_vregs,
            is_ssa: has_vregs && func.properties.contains(Properties::SSA),
            dag,
            regions,
            order: TopologicalOrder::new(order, scratch),
            words: Words::new(func, target, scratch),
            crossings: Crossings::new(func, target.machine(), scratch),
            trace: Trace::new(count, scratch),
            overwrites: Overwrites::new(count, scratch),
            memory: MemoryOrder::new(scratch),
            bases: scratch.map(USUAL_BASES),
            phis: scratch.list_for(count),
            block: Block::default(),
            frequency: 1,
            accesses: scratch.list_for(count),
            classes: 0,
            first_node: 0,
            first_arrival: 0,
        }
    }

    fn add_block(&mut self, block: Block, frequency: u64) {
        self.block = block;
        self.frequency = frequency;
        let mut entries = self.func.entries(block);
        let mut next = entries.next();
        while let Some((_, data)) = next
            && data.is_phi()
        {
            self.add_phi(data);
            next = entries.next();
        }
        while let Some((inst, data)) = next {
            next = entries.next();
            if next.is_some_and(|(_, data)| is_bundled(data)) {
                while next.is_some_and(|(_, data)| is_bundled(data)) {
                    next = entries.next();
                }
                self.add_bundle(inst);
            } else if self.is_rename(data) {
                self.add_rename(inst, data);
            } else {
                self.add_inst(inst, data);
            }
        }
        self.finish_region(None);
    }

    #[inline(always)]
    fn add_inst(&mut self, inst: Inst, data: &InstData) {
        let described = self.describe(data);
        let Description { timing, is_boundary, is_constant, .. } = described.description;
        if is_boundary {
            self.finish_region(Some(inst));
        }
        let node = self.add_node(inst, timing, described.defs_end > 0);
        if is_constant && self.is_ssa && data.results().count() == 1 {
            self.dag.graph[node].is_constant = true;
        }
        self.add_dependences(node, data, described);
        if is_boundary {
            self.finish_region(self.func.next(inst));
        }
    }

    /// Adds one node for an instruction and those that are bundled with it. They issue one after another.
    #[cold]
    fn add_bundle(&mut self, head: Inst) {
        let func = self.func;
        let members = || bundle_at(func, head).filter(|&inst| func[inst].opcode != G::Bundle).map(|inst| &func[inst]);
        let mut timing = Timing::default();
        let mut is_boundary = false;
        let mut has_result = false;
        for member in members() {
            let Described { description, defs_end } = self.describe(member);
            let latency = timing.latency.max(description.timing.latency.saturating_add(timing.slots.into()));
            let slots = timing.slots.saturating_add(description.timing.slots);
            timing = Timing { latency, slots, ..description.timing };
            is_boundary |= description.is_boundary;
            has_result |= defs_end > 0;
        }

        self.dag.has_bundles = true;
        // A header only repeats the operands of its members, but may have flags of its own.
        self.dag.has_kill_flags = true;
        if is_boundary {
            self.finish_region(Some(head));
        }
        let node = self.add_node(head, timing, has_result);
        for member in members() {
            let mut described = self.describe(member);
            described.description.timing = timing;
            self.add_dependences(node, member, described);
        }
        if is_boundary {
            self.finish_region(bundle_at(func, head).last().and_then(|last| func.next(last)));
        }
    }

    /// The target's description, with the boundaries that every target has.
    #[inline(always)]
    fn describe(&mut self, data: &InstData) -> Described {
        let mut description = self.target.describe(self.func, data);
        description.is_boundary |= description.effects.contains(Effects::TERMINATOR) || self.copies_argument(data);
        let mut defs_end = 0;
        for (index, operand) in data.operands().iter().enumerate() {
            let Operand::Reg(operand) = operand else { continue };
            if !operand.flags.intersects(RegFlags::DEF | RegFlags::KILL) {
                continue;
            }
            if operand.is_def() {
                defs_end = index + 1;
                description.is_boundary |= operand.phys().is_some_and(|reg| self.words.is_ambient(reg));
            } else {
                self.dag.has_kill_flags = true;
            }
        }
        Described { description, defs_end }
    }

    /// An argument's register is free for other values once it has been copied, so nothing may pass that copy.
    #[inline]
    fn copies_argument(&self, data: &InstData) -> bool {
        if data.opcode != G::Copy || !self.has_vregs {
            return false;
        }
        let source = data.args().first().and_then(|arg| arg.phys());
        source.is_some_and(|reg| !self.target.machine().is_reserved(reg))
    }

    #[inline(always)]
    pub fn add_node(&mut self, inst: Inst, timing: Timing, has_result: bool) -> NodeIndex {
        self.trace.start_node();
        self.classes |= timing.class;
        self.dag.graph.add_node(Node {
            inst,
            timing,
            cluster_next: None,
            is_rename: false,
            is_constant: false,
            has_result,
            pred_count: 0,
            last_succ: NodeIndex::end(),
        })
    }

    #[inline(always)]
    fn add_dependences(&mut self, node: NodeIndex, data: &InstData, described: Described) {
        let effects = described.description.effects;
        if effects.intersects(Effects::LOAD | Effects::STORE | Effects::SIDE_EFFECT) {
            self.add_access(node, data, effects);
        }
        self.add_operands(node, data, described);
    }

    #[inline(never)]
    fn add_access(&mut self, node: NodeIndex, data: &InstData, effects: Effects) {
        let location = self.location(data);
        self.memory.add(&mut self.dag, self.target, node, effects, data.mem(), location);
        if let Some(location) = location
            && data.mem().iter().all(|mem| mem.is_simple())
        {
            self.accesses.push(PlainAccess { has_result: self.dag[node].has_result, location, node });
        }
    }

    #[inline]
    fn location(&mut self, data: &InstData) -> Option<Location> {
        let address = self.target.address(data).filter(|address| address.size != 0)?;
        let mut contents = [u64::MAX; 3];
        for (content, operand) in contents.iter_mut().zip(address.base) {
            let Some(operand) = operand else { continue };
            let words = self.words.of(operand);
            // The version changes whenever a word is defined again. One that nothing has defined wraps round to zero.
            let versions = words.clone().map(|word| self.words[word].def.wrapping_add(1));
            if let Some(version) = versions.max() {
                *content = (u64::from(words.start) << u32::BITS) | u64::from(version);
            }
        }
        let unused = self.bases.len() as u32;
        let base = *self.bases.entry((contents, address.mode)).or_insert(unused);
        Some(Location { base, offset: address.offset, size: address.size })
    }

    /// Closes the open region, which ends before `next` or else with its block.
    #[inline(always)]
    fn finish_region(&mut self, next: Option<Inst>) {
        if self.first_node as usize != self.dag.len() {
            self.push_region(next.map_or(Position::End(self.block), Position::Before));
        }
    }

    fn push_region(&mut self, end: Position) {
        let nodes = self.first_node as usize..self.dag.len();
        let arrivals = self.first_arrival..self.dag.arrivals.len();
        self.overwrites.finish(&mut self.dag, &mut self.words);
        self.memory.finish();
        self.order.open_region(nodes.clone());
        if nodes.len() > 1 {
            let mut region = RegionDag {
                dag: &mut self.dag,
                order: &mut self.order,
                nodes: nodes.clone(),
                accesses: &mut self.accesses,
                classes: self.classes,
                frequency: self.frequency,
            };
            for mutation in self.mutations {
                mutation.apply(self.func, &mut region);
            }
        }
        self.accesses.clear();
        self.classes = 0;
        self.first_node = nodes.end as u32;
        self.first_arrival = arrivals.end;
        self.regions.push(Region {
            block: self.block,
            nodes,
            frequency: self.frequency,
            entry: Pressure::ZERO,
            pressure: Pressure::ZERO,
            source_pressure: None,
            ceiling: Pressure::ZERO,
            values: 0..0,
            end,
            arrivals,
        });
    }
}

#[inline]
fn is_bundled(data: &InstData) -> bool {
    data.flags.contains(InstFlags::BUNDLED)
}

/// An instruction and those that are bundled with it.
pub(crate) fn bundle_at<'f>(func: &'f Function, head: Inst) -> impl Iterator<Item = Inst> + 'f {
    std::iter::successors(Some(head), |&inst| func.next(inst).filter(|&next| is_bundled(&func[next])))
}
