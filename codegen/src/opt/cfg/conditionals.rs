//! Turns short conditional code into selects, and fuses neighbouring conditionals that test the same value.

use comber_mir::{Block, Builder, Function, G, Inst, InstData, Position, VReg};
use smallvec::SmallVec;

use super::round::Round;
use crate::opt::speculation::{fits_budget, speculation_cost, words};

/// What both sides of a conditional and its selects may cost, in simple operations. A divergent branch takes about
/// as long to switch lanes off and on.
const SPECULATION_BUDGET: u32 = 8;

/// A triangle or a diamond of blocks.
#[derive(Clone, Copy)]
struct Conditional {
    fork: Block,
    join: Block,
    /// The blocks that enter the join on the true path and on the false one. In a triangle, one of them is the fork.
    sources: [Block; 2],
}

impl Conditional {
    /// The blocks between the fork and the join.
    fn sides(self) -> impl Iterator<Item = Block> {
        self.sources.into_iter().filter(move |&source| source != self.fork)
    }

    /// Each side, with the block that enters the join of `other` on the same path.
    fn sides_paired_with(self, other: Conditional) -> impl Iterator<Item = (Block, Block)> {
        self.sources.into_iter().zip(other.sources).filter(move |&(side, _)| side != self.fork)
    }

    /// What a phi of the join takes on the true path and on the false one.
    fn choices(self, phi: &InstData) -> [VReg; 2] {
        self.sources.map(|source| phi.incoming_from(source).expect("a phi covers its predecessors"))
    }
}

impl Round<'_, '_> {
    /// Returns whether the block started a conditional that has changed.
    pub(super) fn simplify_conditional(&mut self, block: Block) -> bool {
        let Some(first) = self.conditional(block) else { return false };
        if !self.is_loop_header[first.join] && is_cheap(self.func, first) {
            self.if_convert(first);
            return true;
        }
        if let Some(second) = self.conditional(first.join)
            && self.can_fuse(first, second)
        {
            self.fuse(first, second);
            return true;
        }
        false
    }

    fn conditional(&self, fork: Block) -> Option<Conditional> {
        let [left, right] = self.targets(fork)?;
        match (self.passes_to(left), self.passes_to(right)) {
            (Some(join), Some(other)) if join == other => Some(Conditional { fork, join, sources: [left, right] }),
            (Some(join), _) if join == right => Some(Conditional { fork, join, sources: [left, fork] }),
            (_, Some(join)) if join == left => Some(Conditional { fork, join, sources: [fork, right] }),
            _ => None,
        }
    }

    /// Moves the instructions of a side to the end of another block.
    fn dissolve_side(&mut self, side: Block, into: Block) {
        self.func.erase(self.func.terminator(side));
        self.move_contents(side, Position::Before(self.func.terminator(into)));
    }

    /// Turns a conditional into straight code.
    fn if_convert(&mut self, conditional: Conditional) {
        let Conditional { fork, join, sources } = conditional;
        for side in conditional.sides() {
            self.dissolve_side(side, fork);
        }
        let branch = self.func.terminator(fork);
        let condition = self.func[branch].arg(0);
        let mut cursor = self.func.cursor(join);
        while let Some(phi) = cursor.next(self.func)
            && self.func[phi].is_phi()
        {
            let [if_true, if_false] = conditional.choices(&self.func[phi]);
            let value = if if_true == if_false {
                if_true
            } else {
                Builder::before(self.func, branch).select(condition, if_true, if_false)
            };
            self.func.retain_incoming(phi, |pred| !sources.contains(&pred));
            self.func.append_operands(phi, &[value.into(), fork.into()]);
        }
        self.func.rewrite(branch, G::Br, &[join.into()]);
        self.pred_counts[join] -= 1;
        self.values_changed = true;
    }

    /// Whether `second`, which starts at the join of `first`, tests the same value and needs nothing from `first`.
    fn can_fuse(&self, first: Conditional, second: Conditional) -> bool {
        let func = &*self.func;
        let condition_of = |conditional: Conditional| func[func.terminator(conditional.fork)].arg(0);
        if condition_of(first) != condition_of(second) {
            return false;
        }
        let has_other_edges = self.pred_counts[first.join] != 2 || self.pred_counts[second.join] != 2;
        let lacks_a_side = second.sides_paired_with(first).any(|(_, source)| source == first.fork);
        if has_other_edges || lacks_a_side {
            return false;
        }
        let middle = first.join;
        if body_backwards(func, middle).any(|inst| speculation_cost(func, &func[inst]).is_none()) {
            return false;
        }
        let is_result_of_first =
            |reg: VReg| func.def_if(self.latest(reg), G::Phi).is_some_and(|phi| phi.block() == middle);
        let in_sides = second.sides().flat_map(|side| func.insts(side));
        let mut moved = body_backwards(func, middle).chain(in_sides).chain(func.phis(second.join));
        !moved.any(|inst| func[inst].uses().any(is_result_of_first))
    }

    /// Moves the sides of `second` into those of `first`, and the code between the two above both.
    /// Front ends give each masked load a conditional of its own, and only loads in one block can be merged.
    fn fuse(&mut self, first: Conditional, second: Conditional) {
        let middle = first.join;
        let end = second.join;
        let branch = self.func.terminator(first.fork);
        let repeated = self.func.terminator(middle);
        let between: SmallVec<[Inst; 8]> = body_backwards(self.func, middle).collect();
        for inst in between.into_iter().rev() {
            self.func.move_to(inst, Position::Before(branch));
        }
        for (side, source) in second.sides_paired_with(first) {
            self.dissolve_side(side, source);
        }
        for (old, new) in second.sources.into_iter().zip(first.sources) {
            self.func.rename_incoming(end, old, new);
        }
        while let Some(phi) = self.func.first(end)
            && self.func[phi].is_phi()
        {
            self.func.move_to(phi, Position::Before(repeated));
        }
        self.func.rewrite(repeated, G::Br, &[end.into()]);
        self.pred_counts[end] = 1;
        self.merge(middle);
    }
}

/// The instructions between a block's phis and its terminator, from the last to the first.
fn body_backwards<'f>(func: &'f Function, block: Block) -> impl Iterator<Item = Inst> + 'f {
    func.insts_rev(block).skip(1).take_while(|&inst| !func[inst].is_phi())
}

/// Whether both sides may run, and cost so little with their selects that they should.
fn is_cheap(func: &Function, conditional: Conditional) -> bool {
    let moved = conditional.sides().flat_map(|side| func.insts_rev(side).skip(1));
    let moved_costs = moved.map(|inst| speculation_cost(func, &func[inst]));
    let select_costs = func.phis(conditional.join).map(|phi| select_cost(func, conditional, &func[phi]));
    fits_budget(moved_costs.chain(select_costs), SPECULATION_BUDGET)
}

/// The cost of the select that would replace a phi, or `None` if no select can.
fn select_cost(func: &Function, conditional: Conditional, phi: &InstData) -> Option<u32> {
    let ty = func.ty(phi.result());
    if ty.is_composite() {
        return None;
    }
    let [if_true, if_false] = conditional.choices(phi);
    Some(if if_true == if_false { 0 } else { words(ty) })
}
