//! Fully unrolls short innermost loops whose trip count is constant.
//!
//! All iterations but the last are copied in front of the loop. The original blocks become the last one, so the code
//! after the loop needs no change. Needs SSA form and keeps it.

use comber_mir::analysis::{DomTree, Loop, Loops};
use comber_mir::{Block, Function, G, Inst, InstData, InstFlags, Operand, Position, Scratch, Table, VReg};

use super::cfg::{restore_layout, simplify_cfg_in};
use super::clone::Template;
use super::combine::{compare_ints, fold_binary};
use super::pointers::is_on_stack;

/// How many instructions an unrolled loop may have.
const SIZE_LIMIT: usize = 256;
/// How many instructions a raw loop may have once unrolled. See [`CountedLoop::is_raw`].
const RAW_SIZE_LIMIT: usize = 1024;
/// How many instructions a loop may have once unrolled if it indexes a stack object, which may then move to registers.
const STACK_SIZE_LIMIT: usize = 4096;

/// Returns whether it unrolled anything.
pub(super) fn unroll_loops(func: &mut Function, dom: &DomTree, loops: &Loops, scratch: &Scratch) -> bool {
    let mut is_unrolled = scratch.block_table(func, false);
    let mut copier = Copier::default();
    let mut changed = false;
    for id in loops.iter() {
        let Some(shape) = CountedLoop::find(func, dom, loops, id) else { continue };
        // Unrolling one loop changes the way into the next if nothing lies between them, so that one waits a round.
        if is_unrolled[shape.entering] {
            continue;
        }
        let most_iterations = || (shape.size_limit(func, loops, id) / shape.size(func)).max(1);
        if let Some(repeats) = shape.back_edge_count(func, most_iterations) {
            copier.unroll(func, &shape, repeats);
            for &block in shape.blocks {
                is_unrolled[block] = true;
            }
            changed = true;
        }
    }
    if changed {
        restore_layout(func);
        simplify_cfg_in(func, scratch);
    }
    changed
}

/// A loop with one way in, one way round and one way out.
struct CountedLoop<'l> {
    /// Its blocks, starting with the header.
    blocks: &'l [Block],
    entering: Block,
    latch: Block,
    /// The conditional branch that leaves the loop.
    test: Inst,
    /// The target of `test` inside the loop.
    stay: Block,
    /// The target of `test` outside the loop.
    exit: Block,
}

/// An integer that starts at a constant, and is combined with another constant in each iteration.
struct Counter {
    start: u128,
    step: G,
    amount: u128,
    /// The loop tests the value after the step, and not the one before it.
    is_tested_after_step: bool,
}

impl<'l> CountedLoop<'l> {
    fn find(func: &Function, dom: &DomTree, loops: &'l Loops, id: Loop) -> Option<Self> {
        let blocks = loops.blocks(id);
        let &[first, second] = func.preds(loops[id].header) else { return None };
        let (entering, latch) = if loops.contains(id, first) { (second, first) } else { (first, second) };
        if func[func.terminator(latch)].flags.contains(InstFlags::NO_UNROLL) || has_inner_cycle(func, loops, id) {
            return None;
        }
        let exiting = only_exiting_block(func, loops, id)?;
        let test = func.terminator(exiting);
        if !dom.dominates(exiting, latch) || func[test].opcode != G::CondBr {
            return None;
        }
        let if_true = func[test].block_arg(1);
        let if_false = func[test].block_arg(2);
        let (stay, exit) = if loops.contains(id, if_true) { (if_true, if_false) } else { (if_false, if_true) };
        Some(CountedLoop { blocks, entering, latch, test, stay, exit })
    }

    fn header(&self) -> Block {
        self.blocks[0]
    }

    fn insts<'f>(&self, func: &'f Function) -> impl Iterator<Item = &'f InstData<'f>> {
        self.blocks.iter().flat_map(|&block| func.entries(block)).map(|(_, data)| data)
    }

    /// A raw loop does not test at its bottom, so no other optimiser has looked at it and chosen to keep it.
    fn is_raw(&self, func: &Function) -> bool {
        func[self.test].block() != self.latch
    }

    fn size(&self, func: &Function) -> usize {
        let is_raw = self.is_raw(func);
        self.insts(func).filter(|data| !is_raw || !is_free(func, data)).count()
    }

    fn size_limit(&self, func: &Function, loops: &Loops, id: Loop) -> usize {
        if self.indexes_stack(func, loops, id) {
            STACK_SIZE_LIMIT
        } else if self.is_raw(func) {
            RAW_SIZE_LIMIT
        } else {
            SIZE_LIMIT
        }
    }

    /// Whether the loop adds an offset of its own making to the address of a stack object.
    fn indexes_stack(&self, func: &Function, loops: &Loops, id: Loop) -> bool {
        if func.frame.is_empty() {
            return false;
        }
        let varies = |reg: VReg| func.def_inst(reg).is_some_and(|def| loops.contains(id, func[def].block()));
        self.insts(func).any(|data| data.opcode == G::PtrAdd && varies(data.arg(1)) && is_on_stack(func, data.arg(0)))
    }

    /// The counter that `tested` is the value of, before or after its step.
    fn counter(&self, func: &Function, tested: VReg) -> Option<Counter> {
        let def = &func[func.def_inst(tested)?];
        let is_tested_after_step = !def.is_phi();
        let phi = if is_tested_after_step { func.def_if(def.uses().next()?, G::Phi)? } else { def };
        if phi.block() != self.header() {
            return None;
        }
        let next = phi.incoming_from(self.latch)?;
        if (is_tested_after_step && next != tested) || !func.ty(next).is_int() {
            return None;
        }
        let step = &func[func.def_inst(next)?];
        if step.uses().count() != 2 || step.uses().next() != Some(phi.result()) {
            return None;
        }
        Some(Counter {
            start: func.bits_of(phi.incoming_from(self.entering)?)?,
            step: step.generic()?,
            amount: func.bits_of(step.uses().last()?)?,
            is_tested_after_step,
        })
    }

    /// How often the back edge is taken, if that is less than `limit`. The test must compare a counter with a constant.
    fn back_edge_count(&self, func: &Function, limit: impl FnOnce() -> usize) -> Option<usize> {
        let test = &func[self.test];
        let compare = func.def_if(test.arg(0), G::ICmp)?;
        let predicate = compare.int_predicate()?;
        let bound = func.bits_of(compare.arg(1))?;
        let counter = self.counter(func, compare.arg(0))?;
        let ty = func.ty(compare.arg(0));
        let stays_if = test.block_arg(1) == self.stay;

        let mut value = counter.start;
        for count in 0..limit() {
            let stepped = fold_binary(counter.step, ty.bits(), value, counter.amount)? & ty.element_mask();
            let tested = if counter.is_tested_after_step { stepped } else { value };
            if compare_ints(predicate, ty.bits(), tested, bound) != stays_if {
                return Some(count);
            }
            value = stepped;
        }
        None
    }
}

/// Whether an edge within the loop goes backwards, to another block than the header.
fn has_inner_cycle(func: &Function, loops: &Loops, id: Loop) -> bool {
    let goes_back = |from: Block, to: Block| {
        to != loops[id].header && loops.contains(id, to) && loops.place(to) <= loops.place(from)
    };
    let is_in_inner_loop = |block: Block| loops.innermost(block) != Some(id);
    let mut blocks = loops.blocks(id).iter();
    blocks.any(|&block| is_in_inner_loop(block) || func.succs(block).iter().any(|&succ| goes_back(block, succ)))
}

fn only_exiting_block(func: &Function, loops: &Loops, id: Loop) -> Option<Block> {
    let leaves = |&block: &Block| func.succs(block).iter().any(|&succ| !loops.contains(id, succ));
    let mut exiting = loops.blocks(id).iter().copied().filter(leaves);
    let first = exiting.next();
    if exiting.next().is_some() { None } else { first }
}

/// Whether an instruction of a raw loop will come to no code.
fn is_free(func: &Function, data: &InstData) -> bool {
    match data.generic() {
        Some(G::Phi | G::Build | G::Bitcast) => true,
        Some(G::PtrAdd | G::ExtractElement | G::InsertElement) => {
            data.uses().last().is_some_and(|last| func.bits_of(last).is_some())
        }
        _ => false,
    }
}

/// The latest copy of each register and block. The entries of a loop are cleared when it is done.
#[derive(Default)]
struct Copier {
    regs: Table<VReg, Option<VReg>>,
    blocks: Table<Block, Option<Block>>,
}

impl Copier {
    /// Puts `repeats` copies of the loop's body in front of it, and makes the body itself leave.
    fn unroll(&mut self, func: &mut Function, shape: &CountedLoop, repeats: usize) {
        let header = shape.header();
        let phis: Vec<Inst> = func.phis(header).collect();
        let carried = values_from(func, &phis, shape.latch);
        let mut values = values_from(func, &phis, shape.entering);
        let mut previous = shape.entering;
        for _ in 0..repeats {
            for (&phi, &value) in phis.iter().zip(&values) {
                self.regs[func[phi].result()] = Some(value);
            }
            self.copy_body(func, shape);
            let first = self.copy_of(header);
            let last = self.copy_of(shape.latch);
            redirect(func, last, first, header);
            redirect(func, previous, header, first);
            values = carried.iter().map(|&reg| self.regs[reg].unwrap_or(reg)).collect();
            previous = last;
        }
        self.forget(func, shape.blocks);
        func.rewrite(shape.test, G::Br, &[shape.exit.into()]);
        for (&phi, value) in phis.iter().zip(values) {
            func.rewrite(phi, G::Phi, &[Operand::def(func[phi].result()), value.into(), previous.into()]);
        }
    }

    fn copy_of(&self, block: Block) -> Block {
        self.blocks[block].expect("the block is in the loop")
    }

    /// Copies one iteration that stays in the loop, without the header's phis.
    fn copy_body(&mut self, func: &mut Function, shape: &CountedLoop) {
        for &block in shape.blocks {
            self.blocks[block] = Some(func.new_block());
        }
        for &block in shape.blocks {
            let end = Position::End(self.copy_of(block));
            let mut cursor = func.cursor(block);
            while let Some(inst) = cursor.next(func) {
                if block == shape.header() && func[inst].is_phi() {
                    continue;
                }
                let mut template = Template::of(&func[inst]);
                if inst == shape.test {
                    template.make_jump(shape.stay);
                }
                template.renew_results(func, &mut self.regs);
                template.map_blocks(&self.blocks);
                template.insert(func, end);
            }
        }
    }

    fn forget(&mut self, func: &Function, blocks: &[Block]) {
        for &block in blocks {
            self.blocks[block] = None;
            for result in func.insts(block).flat_map(|inst| func[inst].results()) {
                self.regs[result] = None;
            }
        }
    }
}

fn values_from(func: &Function, phis: &[Inst], pred: Block) -> Vec<VReg> {
    phis.iter().filter_map(|&phi| func[phi].incoming_from(pred)).collect()
}

/// Makes `block` branch to `new` where it branched to `old`.
fn redirect(func: &mut Function, block: Block, old: Block, new: Block) {
    let branch = func.terminator(block);
    func[branch].replace_block(old, new);
}
