//! Completes a function: resolves forward references, checks phis and dominance, and drops unreachable blocks.

use comber_mir::analysis::DomTree;
use comber_mir::{Block, Def, Error, Flow, Function, G, Inst, Result, Table, VReg};

use super::{FunctionBuilder, Types};
use crate::limits;
use crate::link::Body;

impl<'a> FunctionBuilder<'a> {
    /// Completes the function. Every block must have been started and terminated, and every placeholder resolved.
    pub fn finish(self, types: &Types) -> Result<Body<'a>> {
        let FunctionBuilder { mut func, order, resolved, has_placeholders, mut calls, .. } = self;
        if types.has_wide_ints {
            check_wide_ints(&func)?;
        }
        if order.len() == 1 && !has_placeholders {
            return Ok(Body { func, calls });
        }
        func.set_layout(order);
        func.recompute_edges();
        let dom = func.dominators(Flow::Wave);
        tidy_phis(&mut func, &dom, &resolved)?;
        check_dominance(&mut func, &dom, &resolved)?;
        if dom.rpo().len() < func.layout().len() {
            calls.retain(|&call| dom.is_reachable(func[call].block()));
            let reachable: Vec<_> = func.layout().iter().copied().filter(|&block| dom.is_reachable(block)).collect();
            func.set_layout(reachable);
            func.recompute_edges();
        }
        Ok(Body { func, calls })
    }
}

/// Leaves each phi with one value for each reachable predecessor.
fn tidy_phis(func: &mut Function, dom: &DomTree, resolved: &Table<VReg, Option<VReg>>) -> Result<()> {
    // For each block, the last of its successors that has been visited.
    let mut successor = func.block_table(None);
    // For each block, the last phi that has named it, and the value that the phi takes from it.
    let mut seen: Table<Block, Option<(Inst, VReg)>> = func.block_table(None);
    for &block in dom.rpo() {
        for &pred in func.preds(block) {
            successor[pred] = Some(block);
        }
        let mut cursor = func.cursor(block);
        while let Some(phi) = cursor.next(func)
            && func[phi].is_phi()
        {
            func[phi].map_uses(|reg| resolved[reg].unwrap_or(reg));
            let loc = func[phi].loc;
            let mut distinct = 0;
            for (value, pred) in func[phi].uses().zip(func[phi].blocks()) {
                if successor[pred] != Some(block) {
                    return Err(Error::new(loc, "the `phi` names a block that is not a predecessor"));
                }
                if let Some((earlier_phi, earlier)) = seen[pred]
                    && earlier_phi == phi
                {
                    if earlier != value {
                        return Err(Error::new(loc, "the `phi` has two values for one block"));
                    }
                } else {
                    seen[pred] = Some((phi, value));
                    distinct += 1;
                }
            }
            if distinct != func.preds(block).len() {
                return Err(Error::new(loc, "the `phi` lacks a value for a predecessor"));
            }
            func.retain_incoming(phi, |pred| {
                let is_first_mention = seen[pred].take().is_some();
                is_first_mention && dom.is_reachable(pred)
            });
        }
    }
    Ok(())
}

/// Checks that definitions dominate their uses, and replaces the placeholders outside phis as it goes.
fn check_dominance(func: &mut Function, dom: &DomTree, resolved: &Table<VReg, Option<VReg>>) -> Result<()> {
    // The block that defines each register, once the walk has passed the definition.
    let mut homes: Table<VReg, Option<Block>> = func.vreg_table(None);
    for reg in func.vregs().filter(|&reg| matches!(func.def(reg), Def::Param(_) | Def::Constant(_))) {
        homes[reg] = Some(func.entry());
    }
    let reaches = |home: Option<Block>, block| home.is_some_and(|home| home == block || dom.dominates(home, block));
    let undominated = |loc| Err(Error::new(loc, "an operand's definition does not dominate this use"));
    let mut phis = Vec::new();
    for &block in dom.rpo() {
        let mut cursor = func.cursor(block);
        while let Some(inst) = cursor.next(func) {
            let data = &mut func[inst];
            if data.is_phi() {
                phis.push(inst);
            } else if !data.uses().all(|reg| reaches(homes[reg], block)) {
                data.map_uses(|reg| resolved[reg].unwrap_or(reg));
                if !data.uses().all(|reg| reaches(homes[reg], block)) {
                    return undominated(data.loc);
                }
            }
            for reg in data.results() {
                homes[reg] = Some(block);
            }
        }
    }
    for data in phis.into_iter().map(|phi| &func[phi]) {
        if !data.uses().zip(data.blocks()).all(|(reg, pred)| reaches(homes[reg], pred)) {
            return undominated(data.loc);
        }
    }
    Ok(())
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
