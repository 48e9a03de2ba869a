//! Finds the values, branches and loops on which the lanes of a wave may disagree.
//!
//! Needs a normalized graph. Divergence spreads from operands to results, from a branch to the phis where its paths
//! join, and from a loop that lanes leave at different times to whatever uses its values afterwards. Each value rises
//! at most twice, so the cost is linear.

use std::sync::Arc;

use comber_mir::analysis::{DomTree, Loop, Loops, users};
use comber_mir::{Block, Def, Flow, Function, G, Inst, InstData, Lists, Table, VReg};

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
pub struct Uniformity {
    /// Registers made after the analysis are divergent.
    values: Table<VReg, Spread>,
    pub(super) divergent_branches: Table<Block, bool>,
    /// The loops that lanes may leave at different times.
    pub(super) divergent_loops: Table<Loop, bool>,
    pub(super) dom: Arc<DomTree>,
    pub(super) loops: Arc<Loops>,
    pub(super) exits: Lists<Loop, Block>,
    pub(super) post_dom: PostDominators,
}

impl Uniformity {
    /// Analyses a function whose graph is normalized.
    pub fn new(func: &Function, rules: &dyn SpreadRules) -> Self {
        let dom = func.dominators(Flow::Wave);
        let loops = func.loops(Flow::Wave);
        let exits = loops.all_exits(func, Flow::Wave);
        let mut values = func.vreg_table(Spread::Divergent);
        for reg in func.vregs().filter(|&reg| !matches!(func.def(reg), Def::Param(_))) {
            values[reg] = Spread::Scalar;
        }
        let mut analysis = Analysis {
            func,
            rules,
            users: users(func),
            users_after: None,
            frontiers: dom.forward_frontiers(func, Flow::Wave),
            operands: func.inst_table(Spread::Scalar),
            reached_until: func.block_table(0),
            work: Vec::new(),
            result: Uniformity {
                values,
                divergent_branches: func.block_table(false),
                divergent_loops: Table::new(false),
                post_dom: PostDominators::new(func, &loops, &exits),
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

struct Analysis<'u, 'a> {
    func: &'u Function<'a>,
    rules: &'u dyn SpreadRules,
    users: Lists<VReg, Inst>,
    /// For each loop, the instructions outside it that use its values. It is made when a loop first diverges.
    users_after: Option<Lists<Loop, Inst>>,
    frontiers: Lists<Block, Block>,
    /// The widest spread among each instruction's operands so far.
    operands: Table<Inst, Spread>,
    /// For each join, the latest meeting place among the divergent branches that reach it.
    reached_until: Table<Block, u32>,
    /// Instructions whose operands have risen.
    work: Vec<Inst>,
    result: Uniformity,
}

impl Analysis<'_, '_> {
    fn run(&mut self) {
        let func = self.func;
        for &param in func.params() {
            self.tell_users(param, Spread::Divergent);
        }
        for inst in func.all_insts() {
            self.evaluate(inst);
            while let Some(risen) = self.work.pop() {
                self.evaluate(risen);
            }
        }
    }

    fn raise_operands(&mut self, inst: Inst, spread: Spread) {
        if self.operands[inst] < spread {
            self.operands[inst] = spread;
            self.work.push(inst);
        }
    }

    fn tell_users(&mut self, reg: VReg, spread: Spread) {
        for index in 0..self.users[reg].len() {
            self.raise_operands(self.users[reg][index], spread);
        }
    }

    fn evaluate(&mut self, inst: Inst) {
        let data = &self.func[inst];
        let operands = self.operands[inst];
        if data.opcode == G::CondBr && operands == Spread::Divergent {
            self.diverge_at(data.block());
            return;
        }
        let Some(first) = data.results().next() else { return };
        let old = self.result.values[first];
        if old == Spread::Divergent {
            return;
        }
        let new = self.rules.result(self.func, data, operands);
        if old < new {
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
        let mut sources = self.func.succs(branch).to_vec();
        let mut enclosing = self.result.loops.innermost(branch);
        while let Some(id) = enclosing
            && !self.result.loops[id].span.contains(&meeting)
        {
            if !self.result.divergent_loops[id] {
                self.result.divergent_loops[id] = true;
                sources.extend(&self.result.exits[id]);
                self.diverge_after(id);
            }
            enclosing = self.result.loops[id].parent;
        }
        self.diverge_at_joins(sources, meeting);
    }

    /// The joins are the iterated dominance frontier of the `sources`, up to the place where all lanes meet.
    fn diverge_at_joins(&mut self, mut sources: Vec<Block>, meeting: u32) {
        let func = self.func;
        while let Some(source) = sources.pop() {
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
                sources.push(join);
                for phi in func.phis(join) {
                    self.raise_operands(phi, Spread::Divergent);
                }
            }
        }
    }

    /// What uses a divergent loop's values after it is divergent.
    fn diverge_after(&mut self, id: Loop) {
        let users_after = self.users_after.take().unwrap_or_else(|| users_after_loops(self.func, &self.result.loops));
        for &user in &users_after[id] {
            self.raise_operands(user, Spread::Divergent);
        }
        self.users_after = Some(users_after);
    }
}

fn users_after_loops(func: &Function, loops: &Loops) -> Lists<Loop, Inst> {
    let mut pairs = Vec::new();
    for user in func.all_insts() {
        for def in func[user].uses().filter_map(|reg| func.def_inst(reg)) {
            pairs.extend(loops.left_between(func[def].block(), func[user].block()).map(|id| (id, user)));
        }
    }
    Lists::group(&pairs)
}
