//! Splits a function into regions and builds their graph, in one walk.
//!
//! In SSA form, a `COPY` or `REG_SEQUENCE` within one bank is a *rename*: allocation gives its words the registers of
//! its sources. Pressure and latency are therefore seen through it.

use comber_mir::analysis::{DomTree, Liveness, Loops};
use comber_mir::{
    Block, Effects, Flow, Function, G, Inst, InstData, InstFlags, Operand, PhysReg, Position, Properties, RegFlags,
    RegOperand,
};
use petgraph::graph::{DiGraph, NodeIndex};

use super::memory::{Location, MemoryOrder};
use super::registers::Overwrites;
use super::words::{NONE, Word, Words};
use super::{Arrival, Dag, DependenceKind, Node, Region};
use crate::mutation::{RegionDag, TopologicalOrder};
use crate::{Description, Pressure, Target, Timing};

/// How many times a loop is taken to run, and the depth past which loops count for no more.
const TRIP_COUNT: u64 = 8;
const DEEPEST_LOOP: u32 = 6;

/// The graph, its regions, and a legal order of the nodes.
pub(crate) fn build(func: &Function, target: &dyn Target) -> (Dag, Vec<Region>, Vec<NodeIndex>) {
    let has_vregs = !func.properties.contains(Properties::ALLOCATED);
    let has_edges = func.layout().iter().any(|&block| !func.succs(block).is_empty());
    let liveness = (has_vregs && has_edges).then(|| Liveness::new(func, target.machine()));
    let loops = (has_vregs && has_edges).then(|| Loops::new(func, Flow::Wave, &DomTree::new(func, Flow::Wave)));
    let count = func.inst_count();
    let mut builder = Builder {
        func,
        target,
        ambient: target.ambient_registers(),
        has_vregs,
        is_ssa: has_vregs && func.properties.contains(Properties::SSA),
        dag: Dag { graph: DiGraph::with_capacity(count, 3 * count), ..Dag::default() },
        regions: Vec::new(),
        order: TopologicalOrder::with_capacity(count),
        words: Words::new(func, target.machine(), has_vregs),
        overwrites: Overwrites::default(),
        memory: MemoryOrder::default(),
        constants: Vec::new(),
        accesses: Vec::new(),
        first_node: 0,
        first_arrival: 0,
    };
    builder.dag.values.reserve(if has_vregs { count } else { 0 });
    for &block in func.layout() {
        let first_region = builder.regions.len();
        builder.block(block);
        if has_vregs {
            liveness.as_ref().inspect(|liveness| builder.mark_live_out(liveness, block));
            builder.dag.values.finish_block(&mut builder.regions[first_region..]);
            builder.discount_constants();
        }
        let depth = loops.as_ref().map_or(0, |loops| loops.depth(block).min(DEEPEST_LOOP));
        builder.regions[first_region..].iter_mut().for_each(|region| region.frequency = TRIP_COUNT.pow(depth));
    }
    builder.dag.liveness = liveness;
    (builder.dag, builder.regions, builder.order.into_nodes())
}

struct Builder<'b, 'a> {
    func: &'b Function<'a>,
    target: &'b dyn Target,
    ambient: &'b [PhysReg],
    has_vregs: bool,
    is_ssa: bool,
    dag: Dag,
    regions: Vec<Region>,
    order: TopologicalOrder,
    words: Words<'b>,
    overwrites: Overwrites,
    memory: MemoryOrder,
    /// The nodes of the open block that only load constants, in SSA form.
    constants: Vec<NodeIndex>,
    /// The open region's plain loads and stores, as the next two fields are its first node and arrival.
    accesses: Vec<(NodeIndex, Location)>,
    first_node: usize,
    first_arrival: usize,
}

impl Builder<'_, '_> {
    fn block(&mut self, block: Block) {
        let func = self.func;
        func.phis(block).for_each(|phi| self.phi(&func[phi]));
        let mut next = func.insts(block).find(|&inst| !func[inst].is_phi());
        while let Some(head) = next {
            next = func.next(head);
            if self.is_rename(&func[head]) {
                self.rename(head);
                continue;
            }
            let mut description = self.describe(&func[head]);
            let first = description;
            while let Some(member) = next.filter(|&inst| func[inst].flags.contains(InstFlags::BUNDLED)) {
                extend_bundle(&mut description, self.describe(&func[member]));
                next = func.next(member);
            }
            if description.is_boundary {
                self.finish_region(block, Some(head));
            }
            let node = self.add_node(head, description.timing);
            self.constants
                .extend((self.is_ssa && first.is_constant && func[head].results().count() == 1).then_some(node));
            self.instruction(node, &func[head], first);
            for member in
                std::iter::successors(func.next(head), |&inst| func.next(inst)).take_while(|&inst| Some(inst) != next)
            {
                self.instruction(node, &func[member], self.describe(&func[member]));
            }
            if description.is_boundary {
                self.finish_region(block, next);
            }
        }
        self.finish_region(block, None);
    }

    /// A phi's result arrives with the slowest of its values from earlier blocks.
    fn phi(&mut self, data: &InstData) {
        let result = self.words.of_vreg(self.func, data.result());
        for (value, _) in data.incoming() {
            for (word, source) in result.clone().zip(self.words.of(self.func, value)) {
                let latency = |def: u32| self.dag.graph.node_weight(def.into()).map(|node| node.timing.latency);
                let def = Some(self.words[source].original)
                    .filter(|&word| word != NONE)
                    .map_or(NONE, |word| self.words[word].def);
                if latency(def) > latency(self.words[word].def) {
                    self.words[word].def = def;
                }
            }
        }
    }

    #[inline]
    fn is_ambient(&self, reg: PhysReg) -> bool {
        self.ambient.iter().any(|ambient| ambient.overlaps(reg))
    }

    #[inline]
    fn describe(&self, data: &InstData) -> Description {
        let mut description = self.target.describe(self.func, data);
        let writes_ambient =
            |operand: RegOperand| operand.is_def() && operand.phys().is_some_and(|reg| self.is_ambient(reg));
        // An argument's register is free for other values once it has been copied, so that comes first.
        let is_argument = |reg| self.has_vregs && !self.target.machine().is_reserved(reg);
        let copies_argument =
            data.opcode == G::Copy && data.args().first().and_then(|arg| arg.phys()).is_some_and(is_argument);
        description.is_boundary |=
            description.effects.contains(Effects::TERMINATOR) || copies_argument || data.regs().any(writes_ambient);
        description
    }

    #[inline]
    fn add_node(&mut self, inst: Inst, timing: Timing) -> NodeIndex {
        if self.has_vregs {
            self.dag.values.add_node();
        }
        self.dag.graph.add_node(Node {
            inst,
            timing,
            cluster_next: None,
            is_rename: false,
            has_result: false,
            pred_count: 0,
        })
    }

    #[inline]
    fn is_rename(&self, data: &InstData) -> bool {
        if !self.is_ssa || !matches!(data.generic(), Some(G::Copy | G::RegSequence | G::ImplicitDef)) {
            return false;
        }
        let bank = |operand: RegOperand| {
            let class = self.target.machine().class_info(self.func.class(operand.vreg()?)?);
            (operand.sub.offset | operand.sub.units | class.units).is_multiple_of(2).then_some(class.bank)
        };
        let first = data.regs().next().and_then(bank);
        first.is_some() && data.regs().skip(1).all(|operand| bank(operand) == first)
    }

    fn rename(&mut self, inst: Inst) {
        let (func, node) = (self.func, self.add_node(inst, Timing::default()));
        let (data, mut constants) = (&func[inst], 0);
        let result = self.words.of_vreg(func, data.result());
        // A word that has no source is undefined, and needs no register.
        for word in result.clone() {
            (self.words[word].def, self.words[word].original) = (node.index() as u32, NONE);
        }
        for pair in data.args().chunks(2) {
            let Some(part) = pair[0].reg().filter(|part| part.is_read()) else { continue };
            let offset = if let Some(Operand::SubRegIndex(sub)) = pair.get(1) { u32::from(sub.offset / 2) } else { 0 };
            for (word, source) in (result.start + offset..result.end).zip(self.words.of(func, part)) {
                self.order_after_def(source, node);
                let original = self.words[source].original;
                self.words[word].original = original;
                // A constant is not shared between tuples, but loaded into each.
                if data.opcode == G::RegSequence && original != NONE && self.words[original].is_constant {
                    (self.words[word].original, self.words[word].is_constant) = (word, true);
                    self.dag.values.write(&mut self.words[word], false);
                    constants += 1;
                }
            }
        }
        self.constants.extend((constants != 0).then_some(node));
        let node = &mut self.dag.graph[node];
        (node.is_rename, node.has_result) = (constants == 0, true);
        node.timing = Timing { slots: constants, latency: constants.into(), ..Timing::default() };
    }

    #[inline]
    fn order_after_def(&mut self, word: u32, node: NodeIndex) {
        let def = self.words[word].def;
        if def != NONE && def as usize >= self.first_node {
            self.dag.add_edge(def.into(), node, DependenceKind::Data, 0);
        }
    }

    #[inline]
    fn instruction(&mut self, node: NodeIndex, data: &InstData, description: Description) {
        // A bundle's header only repeats the operands of its members.
        if data.opcode == G::Bundle {
            return;
        }
        if description.effects.intersects(Effects::LOAD | Effects::STORE | Effects::SIDE_EFFECT) {
            let location = self.location(data);
            self.memory.add(&mut self.dag, self.target, node, description.effects, data.mem(), location);
            self.accesses.extend(
                location.filter(|_| data.mem().iter().all(|mem| mem.is_simple())).map(|location| (node, location)),
            );
        }
        for operand in data.regs() {
            let is_needed = match operand.phys() {
                Some(reg) if operand.is_def() => !(reg.first | reg.units).is_multiple_of(2),
                Some(reg) => !self.is_ambient(reg),
                // Writing half a word keeps the other half.
                None if operand.is_def() => {
                    !(operand.sub.offset | operand.sub.units).is_multiple_of(2)
                        && !operand.flags.contains(RegFlags::UNDEF)
                }
                None => operand.is_read(),
            };
            if is_needed {
                self.read(node, operand);
            }
        }
        for operand in data.regs().filter(|operand| operand.is_def()) {
            self.write(node, operand, description.is_constant);
        }
    }

    #[inline]
    fn read(&mut self, node: NodeIndex, operand: RegOperand) {
        let (is_virtual, mut last_def) = (operand.vreg().is_some(), NONE);
        for word in self.words.of(self.func, operand) {
            let original = self.words[word].original;
            if original != word {
                self.order_after_def(word, node);
            }
            if original == NONE {
                continue;
            }
            if is_virtual {
                self.dag.values.read(&mut self.words[original]);
            }
            if !is_virtual || !self.is_ssa {
                self.overwrites.read(&mut self.dag, &mut self.words, word, node);
            }
            let Word { def, bank, .. } = self.words[original];
            if def != NONE && def != std::mem::replace(&mut last_def, def) {
                self.depend(def.into(), node, bank);
            }
        }
    }

    #[inline]
    fn depend(&mut self, producer: NodeIndex, consumer: NodeIndex, bank: u8) {
        let latency = self.target.operand_latency(self.dag[producer].timing, self.dag[consumer].timing, bank.into());
        if producer.index() >= self.first_node {
            self.dag.add_edge(producer, consumer, DependenceKind::Data, latency);
        } else if latency > 1 {
            self.dag.arrivals.push(Arrival { consumer, producer, latency });
        }
    }

    #[inline]
    fn write(&mut self, node: NodeIndex, operand: RegOperand, is_constant: bool) {
        let written = self.words.of(self.func, operand);
        // A definition that leaves the rest of its register undefined must stay before those of the rest, unless it is
        // the region's first mention of the register: then whichever comes first can take over its flag.
        let mut whole = operand.vreg().filter(|_| operand.flags.contains(RegFlags::UNDEF));
        if let Some(reg) = whole.filter(|_| !self.is_ssa) {
            let is_untouched =
                |word: &Word| word.readers == NONE && (word.def == NONE || (word.def as usize) < self.first_node);
            if self.words.of_vreg(self.func, reg).all(|word| is_untouched(&self.words[word])) {
                self.dag.openers.push((node, reg));
                whole = None;
            }
        }
        for word in whole.map_or(written.clone(), |reg| self.words.of_vreg(self.func, reg)) {
            if operand.vreg().is_none() || !self.is_ssa {
                self.overwrites.write(&mut self.dag, &mut self.words, word, node);
            }
            let state = &mut self.words[word];
            (state.def, state.is_constant) = (node.index() as u32, is_constant);
            if operand.vreg().is_some() && written.contains(&word) {
                self.dag.values.write(state, operand.flags.contains(RegFlags::EARLY_CLOBBER));
            }
        }
        self.dag.graph[node].has_result = true;
    }

    fn location(&mut self, data: &InstData) -> Option<Location> {
        let address = self.target.address(data).filter(|address| address.size != 0)?;
        let base = address.base.map(|operand| {
            let words = operand.map_or(0..0, |operand| self.words.of(self.func, operand));
            let last_def = words.clone().map(|word| self.words[word].def.wrapping_add(1)).max();
            last_def.map_or((NONE, NONE), |last_def| (words.start, last_def))
        });
        Some(Location { base, mode: address.mode, offset: address.offset, size: address.size })
    }

    fn mark_live_out(&mut self, liveness: &Liveness, block: Block) {
        for &(reg, lanes) in liveness.live_out(block) {
            for (word, index) in self.words.of_vreg(self.func, reg).zip(0..) {
                let original = self.words[word].original;
                if lanes >> (2 * index) & 0b11 != 0 && original != NONE {
                    self.dag.values.mark_live_out(&mut self.words[original]);
                }
            }
        }
    }

    /// Allocation loads only those words of a constant that are read, so one with none is as free as a rename.
    fn discount_constants(&mut self) {
        for node in self.constants.drain(..) {
            if self.dag.values.drop_dead_results(node) == 0 {
                let node = &mut self.dag.graph[node];
                (node.is_rename, node.timing) = (true, Timing::default());
            }
        }
    }

    /// Closes the open region, which ends before `next`.
    fn finish_region(&mut self, block: Block, next: Option<Inst>) {
        let (nodes, arrivals) = (self.first_node..self.dag.len(), self.first_arrival..self.dag.arrivals.len());
        if nodes.is_empty() {
            return;
        }
        self.overwrites.finish(&mut self.dag, &mut self.words);
        self.memory.finish();
        self.order.open_region(nodes.clone());
        if nodes.len() > 1 {
            let mut region = RegionDag::new(&mut self.dag, &mut self.order, nodes.clone(), &mut self.accesses);
            self.target.mutations().iter().for_each(|mutation| mutation.apply(self.func, &mut region));
        }
        self.accesses.clear();
        (self.first_node, self.first_arrival) = (nodes.end, arrivals.end);
        let end = next.map_or(Position::End(block), Position::Before);
        self.regions.push(Region {
            block,
            nodes,
            frequency: 1,
            entry: Pressure::ZERO,
            pressure: Pressure::ZERO,
            source: None,
            end,
            arrivals,
        });
    }
}

fn extend_bundle(bundle: &mut Description, member: Description) {
    let latency = bundle.timing.latency.max(member.timing.latency.saturating_add(bundle.timing.slots.into()));
    bundle.timing = Timing { latency, slots: bundle.timing.slots.saturating_add(member.timing.slots), ..member.timing };
    bundle.is_boundary |= member.is_boundary;
}
