//! Fully unrolls short innermost loops whose trip count is constant.
//!
//! All iterations but the last are copied in front of the loop. The original blocks become the last one, so the code
//! after the loop needs no change.

use comber_mir::analysis::{DomTree, Loop, Loops, reverse_postorder};
use comber_mir::{Block, Flow, Function, G, Inst, InstData, InstFlags, Operand, Position, Table, VReg};

use super::cfg::remove_unreachable_blocks;
use super::clone::Template;
use super::combine::{compare_ints, fold_binary};

/// How many instructions an unrolled loop may have.
const SIZE_LIMIT: usize = 256;
/// The same for a loop that does not test at its bottom, and so has not been kept by another optimiser.
const RAW_SIZE_LIMIT: usize = 1024;
/// The same for a loop that indexes a stack object, which may then be kept in registers.
const STACK_SIZE_LIMIT: usize = 4096;

/// A loop with one way in, one way round and one way out.
struct CountedLoop<'l> {
    blocks: &'l [Block],
    entering: Block,
    latch: Block,
    /// The branch that leaves, and its targets inside and outside the loop.
    test: Inst,
    stay: Block,
    exit: Block,
}

/// Whether an instruction of a raw loop will come to no code.
fn is_free(func: &Function, data: &InstData) -> bool {
    let has_constant_operand = || data.uses().last().is_some_and(|last| func.bits_of(last).is_some());
    match data.generic() {
        Some(G::PtrAdd | G::ExtractElement | G::InsertElement) => has_constant_operand(),
        opcode => matches!(opcode, Some(G::Phi | G::Build | G::Bitcast)),
    }
}

/// Returns whether it unrolled anything.
pub(super) fn unroll_loops(func: &mut Function, dom: &DomTree, loops: &Loops) -> bool {
    // Unrolling one loop changes the way into the next if nothing lies between them, so that one waits a round.
    let mut is_touched = func.block_table(false);
    let mut copier = Copier { regs: Table::new(None), blocks: Table::new(None) };
    let mut changed = false;
    for id in loops.iter() {
        let Some(shape) = CountedLoop::find(func, dom, loops, id).filter(|shape| !is_touched[shape.entering]) else {
            continue;
        };
        let limit = shape.size_limit(func, loops, id);
        let is_raw = func[shape.test].block() != shape.latch;
        let insts = shape.blocks.iter().flat_map(|&block| func.insts(block));
        let size = insts.filter(|&inst| !is_raw || !is_free(func, &func[inst])).count();
        if let Some(repeats) = shape.back_edge_count(func, (limit / size).max(1)) {
            copier.unroll(func, &shape, repeats);
            shape.blocks.iter().for_each(|&block| is_touched[block] = true);
            changed = true;
        }
    }
    if changed {
        remove_unreachable_blocks(func);
        func.set_layout(reverse_postorder(func, Flow::Wave));
        func.recompute_edges();
        super::simplify_cfg(func);
    }
    changed
}

impl<'l> CountedLoop<'l> {
    fn find(func: &Function, dom: &DomTree, loops: &'l Loops, id: Loop) -> Option<Self> {
        let (header, blocks) = (loops[id].header, loops.blocks(id));
        let &[first, second] = func.preds(header) else { return None };
        let (entering, latch) = if loops.contains(id, first) { (second, first) } else { (first, second) };
        let only_goes_forward = |&block: &Block| {
            func.succs(block)
                .iter()
                .all(|&succ| succ == header || !loops.contains(id, succ) || loops.place(succ) > loops.place(block))
        };
        if func[func.terminator(latch)].flags.contains(InstFlags::NO_UNROLL) || !blocks.iter().all(only_goes_forward) {
            return None;
        }
        let mut exiting =
            blocks.iter().filter(|&&block| func.succs(block).iter().any(|&succ| !loops.contains(id, succ)));
        let test =
            func.terminator(*exiting.next().filter(|&&block| exiting.next().is_none() && dom.dominates(block, latch))?);
        let (if_true, if_false) =
            (func[test].opcode == G::CondBr).then(|| (func[test].block_arg(1), func[test].block_arg(2)))?;
        let (stay, exit) = if loops.contains(id, if_true) { (if_true, if_false) } else { (if_false, if_true) };
        Some(CountedLoop { blocks, entering, latch, test, stay, exit })
    }

    fn size_limit(&self, func: &Function, loops: &Loops, id: Loop) -> usize {
        if self.indexes_stack(func, loops, id) {
            STACK_SIZE_LIMIT
        } else if func[self.test].block() == self.latch {
            SIZE_LIMIT
        } else {
            RAW_SIZE_LIMIT
        }
    }

    fn indexes_stack(&self, func: &Function, loops: &Loops, id: Loop) -> bool {
        const MAX_STEPS: usize = 8;
        let base = |&pointer: &VReg| {
            func.def_if(pointer, G::PtrAdd).or_else(|| func.def_if(pointer, G::AddrSpaceCast)).map(|step| step.arg(0))
        };
        let varies = |reg: VReg| func.def_inst(reg).is_some_and(|def| loops.contains(id, func[def].block()));
        let mut steps =
            self.blocks.iter().flat_map(|&block| func.insts(block)).filter(|&inst| func[inst].opcode == G::PtrAdd);
        !func.frame.is_empty()
            && steps.any(|step| {
                let mut bases = std::iter::successors(Some(func[step].arg(0)), base).take(MAX_STEPS);
                varies(func[step].arg(1)) && bases.any(|pointer| func.def_if(pointer, G::FrameIndex).is_some())
            })
    }

    /// How often the back edge is taken, if that is less than `limit`. The test must compare a constant with a
    /// counter that starts at a constant, before or after its step.
    fn back_edge_count(&self, func: &Function, limit: usize) -> Option<usize> {
        let test = &func[self.test];
        let compare = func.def_if(test.arg(0), G::ICmp)?;
        let (compared, bound, predicate) = (compare.arg(0), func.bits_of(compare.arg(1))?, compare.int_predicate()?);
        let before_step =
            func.def_inst(compared).map(|def| &func[def]).filter(|def| !def.is_phi()).and_then(|def| def.uses().next());
        let phi = func.def_if(before_step.unwrap_or(compared), G::Phi).filter(|phi| phi.block() == self.blocks[0])?;
        let next = phi.incoming_from(self.latch).filter(|&next| before_step.is_none() || next == compared)?;
        let step = func
            .def_inst(next)
            .map(|def| &func[def])
            .filter(|step| step.uses().count() == 2 && step.uses().next() == Some(phi.result()))?;
        let (ty, amount) = (func.ty(next), func.bits_of(step.uses().last()?)?);
        let mut counter = func.bits_of(phi.incoming_from(self.entering)?).filter(|_| ty.is_int())?;
        let stays_if = test.block_arg(1) == self.stay;
        for count in 0..limit {
            let stepped = fold_binary(step.generic()?, ty.bits(), counter, amount)? & ty.element_mask();
            if compare_ints(predicate, ty.bits(), if before_step.is_some() { stepped } else { counter }, bound)
                != stays_if
            {
                return Some(count);
            }
            counter = stepped;
        }
        None
    }
}

/// The latest copy of each register and block. Entries from an earlier loop are cleared when it is done.
struct Copier {
    regs: Table<VReg, Option<VReg>>,
    blocks: Table<Block, Option<Block>>,
}

impl Copier {
    fn unroll(&mut self, func: &mut Function, shape: &CountedLoop, repeats: usize) {
        let header = shape.blocks[0];
        let phis: Vec<Inst> = func.phis(header).collect();
        let from = |func: &Function, pred: Block| -> Vec<VReg> {
            phis.iter().filter_map(|&phi| func[phi].incoming_from(pred)).collect()
        };
        let (mut values, carried, mut previous) = (from(func, shape.entering), from(func, shape.latch), shape.entering);
        for _ in 0..repeats {
            phis.iter().zip(&values).for_each(|(&phi, &value)| self.regs[func[phi].result()] = Some(value));
            let (first, last) = self.copy_iteration(func, shape);
            let branch = func.terminator(previous);
            func[branch].replace_block(header, first);
            values = carried.iter().map(|&reg| self.regs[reg].unwrap_or(reg)).collect();
            previous = last;
        }
        for &block in shape.blocks {
            self.blocks[block] = None;
            func.insts(block).for_each(|inst| func[inst].results().for_each(|reg| self.regs[reg] = None));
        }
        func.rewrite(shape.test, G::Br, &[shape.exit.into()]);
        for (&phi, value) in phis.iter().zip(values) {
            func.rewrite(phi, G::Phi, &[Operand::def(func[phi].result()), value.into(), previous.into()]);
        }
    }

    /// Returns the copies of the header and of the latch. The latter branches to the original header.
    fn copy_iteration(&mut self, func: &mut Function, shape: &CountedLoop) -> (Block, Block) {
        let header = shape.blocks[0];
        let copies: Vec<Block> = shape.blocks.iter().map(|_| func.new_block()).collect();
        shape.blocks.iter().zip(&copies).for_each(|(&block, &copy)| self.blocks[block] = Some(copy));
        for (&block, &copy) in shape.blocks.iter().zip(&copies) {
            let mut cursor = func.cursor(block);
            while let Some(inst) = cursor.next(func) {
                if block == header && func[inst].is_phi() {
                    continue;
                }
                let mut template = Template::of(&func[inst]);
                if inst == shape.test {
                    (template.opcode, template.operands) = (G::Br.into(), smallvec::smallvec![shape.stay.into()]);
                }
                template.renew_results(func, &mut self.regs);
                template.map_blocks(&self.blocks);
                template.insert(func, Position::End(copy));
            }
        }
        let latch = self.blocks[shape.latch].expect("the latch is in the loop");
        let back_edge = func.terminator(latch);
        func[back_edge].replace_block(copies[0], header);
        (copies[0], latch)
    }
}
