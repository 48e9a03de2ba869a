//! Completes a function: resolves forward references, checks phis and dominance, and drops unreachable blocks.

use comber_mir::analysis::DomTree;
use comber_mir::{Block, Def, Error, Flow, Function, G, Id, Inst, Loc, Result, Scratch, TableIn, VReg};

use super::{FunctionBuilder, Types};
use crate::limits;
use crate::link::Body;

impl<'s, 'a> FunctionBuilder<'s, 'a> {
    /// Completes the function. Every block must have been started and terminated, and every placeholder resolved.
    pub fn finish(self, types: &Types) -> Result<Body<'s, 'a>> {
        let FunctionBuilder {
            mut func, scratch, mut order, mut first_regs, resolved, has_placeholders, mut calls, ..
        } = self;
        if types.has_wide_ints {
            check_wide_ints(&func)?;
        }
        if order.len() == 1 && !has_placeholders {
            return Ok(Body { func, calls });
        }
        func.set_layout(&order);
        func.recompute_edges();
        first_regs.push(func.vreg_slots());
        let dom = func.dominators(Flow::Wave);
        let mut checker = Checker { func: &mut func, dom: &dom, resolved: &resolved, scratch };
        checker.tidy_phis()?;
        checker.check_uses(&first_regs)?;
        if dom.rpo().len() < order.len() {
            calls.retain(|&call| dom.is_reachable(func[call].block()));
            order.retain(|&block| dom.is_reachable(block));
            func.set_layout(&order);
            func.recompute_edges();
        }
        Ok(Body { func, calls })
    }
}

/// Replaces the placeholders in the reachable blocks, and checks that definitions dominate their uses.
struct Checker<'c, 'a> {
    func: &'c mut Function<'a>,
    dom: &'c DomTree,
    /// What each placeholder stands for.
    resolved: &'c TableIn<'c, VReg, Option<VReg>>,
    scratch: &'c Scratch,
}

/// What the walk over the phis knows of a block as a predecessor.
#[derive(Clone, Copy, Default)]
struct Source {
    /// The last of its successors that has been visited.
    successor: Option<Block>,
    /// The last phi that has named it, and the value that the phi takes from it.
    mention: Option<(Inst, VReg)>,
}

impl Checker<'_, '_> {
    /// Whether a value has been defined by the end of a reachable block.
    #[inline(always)]
    fn reaches(&self, value: VReg, block: Block) -> bool {
        match self.func.def(value) {
            Def::Inst(def) => {
                let home = self.func[def].block();
                home == block || (self.dom.is_reachable(home) && self.dom.dominates(home, block))
            }
            Def::Param(_) | Def::Constant(_) => true,
            Def::None => false,
        }
    }

    /// Leaves each phi with one value for each reachable predecessor.
    fn tidy_phis(&mut self) -> Result<()> {
        let mut sources = self.scratch.block_table(self.func, Source::default());
        for &block in self.dom.rpo() {
            for &pred in self.func.preds(block) {
                sources[pred].successor = Some(block);
            }
            let mut next = self.func.first(block);
            while let Some(phi) = next
                && self.func[phi].is_phi()
            {
                self.tidy_phi(phi, block, &mut sources)?;
                next = self.func.next(phi);
            }
        }
        Ok(())
    }

    fn tidy_phi(&mut self, phi: Inst, block: Block, sources: &mut TableIn<Block, Source>) -> Result<()> {
        self.func[phi].map_uses(|reg| self.resolved[reg].unwrap_or(reg));
        let data = &self.func[phi];
        let mut distinct = 0;
        let mut has_surplus = false;
        let mut is_dominated = true;
        for [value, pred] in data.args().as_chunks().0 {
            let value = value.vreg().expect("the reader gives a phi virtual registers");
            let pred = pred.block().expect("a phi has a block after each value");
            let source = &mut sources[pred];
            if source.successor != Some(block) {
                return Err(Error::new(data.loc, "the `phi` names a block that is not a predecessor"));
            }
            if let Some((earlier_phi, earlier)) = source.mention
                && earlier_phi == phi
            {
                if earlier != value {
                    return Err(Error::new(data.loc, "the `phi` has two values for one block"));
                }
                has_surplus = true;
                continue;
            }
            source.mention = Some((phi, value));
            distinct += 1;
            if self.dom.is_reachable(pred) {
                is_dominated &= self.reaches(value, pred);
            } else {
                has_surplus = true;
            }
        }
        if distinct != self.func.preds(block).len() {
            return Err(Error::new(data.loc, "the `phi` lacks a value for a predecessor"));
        }
        if !is_dominated {
            return Err(undominated(data.loc));
        }
        if has_surplus {
            self.func.retain_incoming(phi, |pred| {
                let is_first_mention = sources[pred].mention.take().is_some();
                is_first_mention && self.dom.is_reachable(pred)
            });
        }
        Ok(())
    }

    /// Checks the uses outside phis. `first_regs` divides the registers among the blocks of the layout that made them.
    ///
    /// A value that is no placeholder was defined earlier in the input. So one that the entry block or the user's own
    /// block made needs no look at its definition.
    fn check_uses(&mut self, first_regs: &[usize]) -> Result<()> {
        let mut doubtful = self.scratch.list();
        let entry_end = first_regs[1];
        for (&block, bounds) in self.func.layout().iter().zip(first_regs.windows(2)) {
            if !self.dom.is_reachable(block) {
                continue;
            }
            let is_sound = |value: VReg| {
                let is_near = value.index() < entry_end || (bounds[0]..bounds[1]).contains(&value.index());
                (is_near && self.resolved[value].is_none()) || self.reaches(value, block)
            };
            for (inst, data) in self.func.entries(block).skip_while(|(_, data)| data.is_phi()) {
                for operand in data.args() {
                    if operand.vreg().is_some_and(|value| !is_sound(value)) {
                        doubtful.push(inst);
                        break;
                    }
                }
            }
        }
        for inst in doubtful {
            self.resolve_uses(inst)?;
        }
        Ok(())
    }

    /// Replaces an instruction's placeholders. What they stand for is defined later, so it must be in another block.
    fn resolve_uses(&mut self, inst: Inst) -> Result<()> {
        let data = &self.func[inst];
        let block = data.block();
        for used in data.uses() {
            let value = self.resolved[used].unwrap_or(used);
            let is_in_block = self.func.def_inst(value).is_some_and(|def| self.func[def].block() == block);
            if !self.reaches(value, block) || (value != used && is_in_block) {
                return Err(undominated(data.loc));
            }
        }
        self.func[inst].map_uses(|reg| self.resolved[reg].unwrap_or(reg));
        Ok(())
    }
}

#[cold]
fn undominated(loc: Loc) -> Error {
    Error::new(loc, "an operand's definition does not dominate this use")
}

/// Refuses to compute with an integer that is wider than a constant can be.
fn check_wide_ints(func: &Function) -> Result<()> {
    use G::*;
    for data in func.all_insts().map(|inst| &func[inst]) {
        let computed = match data.generic() {
            Some(Phi | Copy | Select | Freeze | Bitcast | Load | Store | Call | Return | InlineAsm) => &[],
            Some(Build | Shuffle | ExtractValue | InsertValue) => &[],
            Some(ExtractElement | InsertElement) => &data.args()[data.args().len() - 1..],
            _ => data.operands(),
        };
        let mut types = computed.iter().filter_map(|operand| operand.vreg()).map(|reg| func.ty(reg).element());
        if let Some(wide) = types.find(|ty| ty.is_int() && ty.bits() > limits::INT_BITS) {
            return Err(limits::exceeded(data.loc, format_args!("arithmetic on `{wide}`"), limits::INT_BITS, "bits"));
        }
    }
    Ok(())
}
