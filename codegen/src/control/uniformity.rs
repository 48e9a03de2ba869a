//! Finds the values, branches and loops on which the lanes of a wave may disagree.
//!
//! Needs a normalized graph. Divergence spreads from operands to results, from a branch to the phis where its paths
//! join, and from a loop that lanes leave at different times to whatever uses its values afterwards. One walk evaluates
//! each instruction. One that is not divergent yet then watches its operands, each of which rises at most twice, so the
//! cost is linear.

use std::sync::Arc;

use comber_mir::analysis::{DomTree, Loop, Loops};
use comber_mir::{Block, Def, Flow, Function, G, Inst, InstData, List, ListsIn, Scratch, TableIn, VReg};

use super::postdom::PostDominators;

/// How a value is spread over the lanes of a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spread {
    /// The wave computes it once.
    Scalar,
    /// Each lane computes it, and the active ones agree.
    Uniform,
    /// The lanes may disagree.
    Divergent,
}

/// What only the target knows about lanes.
pub trait SpreadRules {
    /// The spread of an instruction's results, given the widest among its operands. It must not fall as that rises.
    fn result(&self, func: &Function, inst: &InstData, operands: Spread) -> Spread;
}

/// The spread of each value, and which branches and loops are divergent.
pub struct Uniformity<'s> {
    /// Registers made after the analysis are divergent.
    values: TableIn<'s, VReg, Spread>,
    pub(super) divergent_branches: TableIn<'s, Block, bool>,
    /// The loops that lanes may leave at different times.
    pub(super) divergent_loops: TableIn<'s, Loop, bool>,
    /// The instructions that use a value of such a loop after it.
    pub(super) follows_divergent_loop: TableIn<'s, Inst, bool>,
    pub(super) dom: Arc<DomTree>,
    pub(super) loops: Arc<Loops>,
    pub(super) exits: ListsIn<'s, Loop, Block>,
    pub(super) post_dom: PostDominators<'s>,
}

impl<'s> Uniformity<'s> {
    /// Analyses a function whose graph is normalized.
    pub fn new(func: &Function, rules: &dyn SpreadRules, scratch: &'s Scratch) -> Self {
        let dom = func.dominators(Flow::Wave);
        let loops = func.loops(Flow::Wave);
        let exits = loops.all_exits(func, Flow::Wave, scratch);
        let mut values = scratch.vreg_table(func, Spread::Divergent);
        values.fill(Spread::Scalar);
        for &param in func.params() {
            values[param] = Spread::Divergent;
        }
        let mut analysis = Analysis {
            func,
            rules,
            scratch,
            first_watches: scratch.vreg_table(func, NO_WATCH),
            watches: scratch.list_for(2 * func.inst_count()),
            users_after: None,
            frontiers: dom.forward_frontiers(func, Flow::Wave, scratch),
            operands: scratch.inst_table(func, Spread::Scalar),
            reached_until: scratch.block_table(func, 0),
            work: scratch.list_for(func.inst_count()),
            sources: scratch.list(),
            result: Uniformity {
                values,
                divergent_branches: scratch.block_table(func, false),
                divergent_loops: scratch.table(false, loops.iter().len()),
                follows_divergent_loop: scratch.table(false, 0),
                post_dom: PostDominators::new(func, &loops, &exits, scratch),
                exits,
                dom,
                loops,
            },
        };
        analysis.run();
        analysis.result
    }

    /// The spread of a value where it is defined.
    #[inline]
    pub fn spread(&self, func: &Function, reg: VReg) -> Spread {
        if let Def::Constant(_) = func.def(reg) { Spread::Scalar } else { self.values[reg] }
    }

    /// Whether lanes may disagree on a value where `user` reads it, which they also do after a divergent loop.
    pub fn is_divergent_in(&self, func: &Function, reg: VReg, user: Block) -> bool {
        self.spread(func, reg) == Spread::Divergent
            || func.def_inst(reg).is_some_and(|def| self.leaves_divergent_loop(func[def].block(), user))
    }

    pub(super) fn set_spread(&mut self, reg: VReg, spread: Spread) {
        self.values[reg] = spread;
    }

    /// Whether lanes may reach `user` having left a loop around `home` in different iterations.
    pub(super) fn leaves_divergent_loop(&self, home: Block, user: Block) -> bool {
        self.loops.left_between(home, user).any(|id| self.divergent_loops[id])
    }
}

/// An instruction that is to be evaluated again if a value rises.
#[derive(Clone, Copy)]
struct Watch {
    user: Inst,
    /// The index of the value's next watch.
    next: u32,
}

/// Ends a list of watches.
const NO_WATCH: u32 = u32::MAX;

struct Analysis<'u, 's, 'a> {
    func: &'u Function<'a>,
    rules: &'u dyn SpreadRules,
    scratch: &'s Scratch,
    /// For each value, an index into `watches`.
    first_watches: TableIn<'s, VReg, u32>,
    watches: List<'s, Watch>,
    /// For each loop, the instructions outside it that use its values. It is made when a loop first diverges.
    users_after: Option<ListsIn<'s, Loop, Inst>>,
    frontiers: ListsIn<'s, Block, Block>,
    /// The widest spread among each instruction's operands so far.
    operands: TableIn<'s, Inst, Spread>,
    /// For each join, the latest meeting place among the divergent branches that reach it.
    reached_until: TableIn<'s, Block, u32>,
    /// Instructions whose operands have risen.
    work: List<'s, Inst>,
    /// The blocks from which the joins of the latest divergent branch are still to be sought.
    sources: List<'s, Block>,
    result: Uniformity<'s>,
}

impl Analysis<'_, '_, '_> {
    fn run(&mut self) {
        let func = self.func;
        let loops = self.result.loops.clone();
        for &block in loops.order() {
            for (inst, data) in func.entries(block) {
                if !data.defs().is_empty() || data.opcode == G::CondBr {
                    self.visit(inst, data);
                }
            }
            while let Some(risen) = self.work.pop() {
                self.evaluate(&func[risen], self.operands[risen]);
            }
        }
    }

    /// Evaluates an instruction for the first time.
    #[inline]
    fn visit(&mut self, inst: Inst, data: &InstData) {
        let widest = &mut self.operands[inst];
        for reg in data.uses() {
            *widest = self.result.values[reg].max(*widest);
        }
        let operands = *widest;
        if operands != Spread::Divergent {
            for reg in data.uses() {
                let next = std::mem::replace(&mut self.first_watches[reg], self.watches.len() as u32);
                self.watches.push(Watch { user: inst, next });
            }
        }
        self.evaluate(data, operands);
    }

    fn raise_operands(&mut self, inst: Inst, spread: Spread) {
        if self.operands[inst] < spread {
            self.operands[inst] = spread;
            self.work.push(inst);
        }
    }

    #[inline]
    fn tell_users(&mut self, reg: VReg, spread: Spread) {
        let mut index = self.first_watches[reg];
        while let Some(&Watch { user, next }) = self.watches.get(index as usize) {
            self.raise_operands(user, spread);
            index = next;
        }
    }

    #[inline]
    fn evaluate(&mut self, data: &InstData, operands: Spread) {
        let Some(first) = data.results().next() else {
            if data.opcode == G::CondBr && operands == Spread::Divergent {
                self.diverge_at(data.block());
            }
            return;
        };
        let new = self.rules.result(self.func, data, operands);
        if self.result.values[first] < new {
            for reg in data.results() {
                self.result.values[reg] = new;
                self.tell_users(reg, new);
            }
        }
    }

    fn diverge_at(&mut self, branch: Block) {
        if self.result.divergent_branches[branch] {
            return;
        }
        self.result.divergent_branches[branch] = true;
        let meeting = self.result.post_dom.immediate(self.result.loops.place(branch));
        self.sources.extend_from_slice(self.func.succs(branch));
        let mut enclosing = self.result.loops.innermost(branch);
        while let Some(id) = enclosing
            && !self.result.loops[id].span.contains(&meeting)
        {
            if !self.result.divergent_loops[id] {
                self.result.divergent_loops[id] = true;
                self.sources.extend_from_slice(&self.result.exits[id]);
                self.diverge_after(id);
            }
            enclosing = self.result.loops[id].parent;
        }
        self.diverge_at_joins(meeting);
    }

    /// The joins are the iterated dominance frontier of the sources, up to the place where all lanes meet.
    fn diverge_at_joins(&mut self, meeting: u32) {
        let func = self.func;
        while let Some(source) = self.sources.pop() {
            let place = self.result.loops.place(source);
            if place >= meeting {
                continue;
            }
            for index in 0..self.frontiers[source].len() {
                let join = self.frontiers[source][index];
                let is_ahead = self.result.loops.place(join) > place;
                if !is_ahead || self.reached_until[join] >= meeting {
                    continue;
                }
                self.reached_until[join] = meeting;
                self.sources.push(join);
                for phi in func.phis(join) {
                    self.raise_operands(phi, Spread::Divergent);
                }
            }
        }
    }

    /// What uses a divergent loop's values after it is divergent.
    fn diverge_after(&mut self, id: Loop) {
        let users_after =
            *self.users_after.get_or_insert_with(|| users_after_loops(self.func, &self.result.loops, self.scratch));
        for &user in &users_after[id] {
            self.result.follows_divergent_loop[user] = true;
            self.raise_operands(user, Spread::Divergent);
        }
    }
}

fn users_after_loops<'s>(func: &Function, loops: &Loops, scratch: &'s Scratch) -> ListsIn<'s, Loop, Inst> {
    let mut pairs = scratch.list();
    for &block in func.layout() {
        for (user, data) in func.entries(block) {
            for def in data.uses().filter_map(|reg| func.def_inst(reg)) {
                let home = func[def].block();
                if home != block {
                    pairs.extend(loops.left_between(home, block).map(|id| (id, user)));
                }
            }
        }
    }
    ListsIn::group_in(&pairs, scratch)
}
