//! Finds the values, branches and loops on which the lanes of a wave may disagree.
//!
//! Needs a normalized graph. Divergence spreads from operands to results, from a branch to the phis where its paths
//! join, and from a loop that lanes leave at different times to whatever uses its values afterwards. Each value rises
//! at most twice, so the cost is linear.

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
    Divergent,
}

/// What only the target knows about lanes.
pub trait SpreadRules {
    /// The spread of an instruction's results, given the widest among its operands. It must not fall as that rises.
    fn result(&self, func: &Function, inst: &InstData, operands: Spread) -> Spread;
}

pub struct Uniformity {
    /// Registers made after the analysis are divergent.
    values: Table<VReg, Spread>,
    pub(super) divergent_branches: Table<Block, bool>,
    /// The loops that lanes may leave at different times.
    pub(super) divergent_loops: Table<Loop, bool>,
    pub(super) dom: DomTree,
    pub(super) loops: Loops,
    pub(super) post_dom: PostDominators,
}

impl Uniformity {
    pub fn new(func: &Function, rules: &dyn SpreadRules) -> Self {
        let dom = DomTree::new(func, Flow::Wave);
        let loops = Loops::new(func, Flow::Wave, &dom);
        let mut values = func.vreg_table(Spread::Divergent);
        func.vregs()
            .filter(|&reg| !matches!(func.def(reg), Def::Param(_)))
            .for_each(|reg| values[reg] = Spread::Scalar);
        let mut analysis = Analysis {
            func,
            rules,
            users: users(func),
            frontiers: dom.frontiers(func, Flow::Wave),
            operands: func.inst_table(Spread::Scalar),
            reached_until: func.block_table(0),
            work: Vec::new(),
            result: Uniformity {
                values,
                divergent_branches: func.block_table(false),
                divergent_loops: Table::new(false),
                post_dom: PostDominators::new(func, &loops),
                dom,
                loops,
            },
        };
        analysis.run();
        analysis.result
    }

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
        let mut left = self.loops.enclosing(home).take_while(|&id| !self.loops.contains(id, user));
        left.any(|id| self.divergent_loops[id])
    }
}

struct Analysis<'u, 'a> {
    func: &'u Function<'a>,
    rules: &'u dyn SpreadRules,
    users: Lists<VReg, Inst>,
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
        func.params().iter().for_each(|&param| self.tell_users(param, Spread::Divergent));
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
        (0..self.users[reg].len()).for_each(|index| self.raise_operands(self.users[reg][index], spread));
    }

    fn evaluate(&mut self, inst: Inst) {
        let (data, operands) = (&self.func[inst], self.operands[inst]);
        if data.opcode == G::CondBr && operands == Spread::Divergent {
            return self.diverge_at(data.block());
        }
        let Some(first) = data.results().next().filter(|&first| self.result.values[first] < Spread::Divergent) else {
            return;
        };
        let spread = self.rules.result(self.func, data, operands);
        if self.result.values[first] < spread {
            for reg in data.results() {
                self.result.values[reg] = spread;
                self.tell_users(reg, spread);
            }
        }
    }

    /// The joins of a branch are the iterated dominance frontier of its successors, up to where all lanes meet.
    fn diverge_at(&mut self, branch: Block) {
        if std::mem::replace(&mut self.result.divergent_branches[branch], true) {
            return;
        }
        let (func, loops) = (self.func, &self.result.loops);
        let meeting = self.result.post_dom.immediate(loops.place(branch));
        let mut sources = func.succs(branch).to_vec();
        let left = loops.enclosing(branch).take_while(|&id| !loops[id].span.contains(&meeting));
        for id in left.collect::<Vec<_>>() {
            if !std::mem::replace(&mut self.result.divergent_loops[id], true) {
                sources.extend(self.result.loops.exits(func, Flow::Wave, id));
                self.diverge_after(id);
            }
        }
        while let Some(source) = sources.pop() {
            let place = self.result.loops.place(source);
            for index in 0..if place < meeting { self.frontiers[source].len() } else { 0 } {
                let join = self.frontiers[source][index];
                if self.result.loops.place(join) > place && self.reached_until[join] < meeting {
                    self.reached_until[join] = meeting;
                    sources.push(join);
                    func.phis(join).for_each(|phi| self.raise_operands(phi, Spread::Divergent));
                }
            }
        }
    }

    fn diverge_after(&mut self, id: Loop) {
        let (func, loops) = (self.func, &self.result.loops);
        let defined =
            loops.blocks(id).iter().flat_map(|&block| func.insts(block)).flat_map(|inst| func[inst].results());
        let outside = defined.flat_map(|reg| &self.users[reg]).filter(|&&user| !loops.contains(id, func[user].block()));
        for user in outside.copied().collect::<Vec<_>>() {
            self.raise_operands(user, Spread::Divergent);
        }
    }
}
