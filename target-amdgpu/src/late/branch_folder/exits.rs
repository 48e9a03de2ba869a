//! Takes the branches out of the code and into a table, and puts back those that the final layout needs.

use comber_amdgpu_mc::{Flags, Opcode, op};
use comber_mir::{Block, Flow, Function, Loc, Position, Scratch, TableIn};

use crate::info::gpu::Gpu;
use crate::info::instr::{NewInst, TargetInst};

#[derive(Clone, Copy)]
pub(super) struct Branch {
    pub opcode: Opcode,
    pub target: Block,
}

/// How a block ends, while its branches are out of the code.
#[derive(Clone, Copy, Default)]
pub(super) struct Exit {
    pub conditional: Option<Branch>,
    /// Where the wave goes if it does not take the conditional branch.
    pub otherwise: Option<Block>,
}

pub(super) type Exits<'s> = TableIn<'s, Block, Exit>;

impl Exit {
    pub fn targets(self) -> impl Iterator<Item = Block> {
        self.conditional.map(|branch| branch.target).into_iter().chain(self.otherwise)
    }

    pub fn only_target(self) -> Option<Block> {
        if self.conditional.is_some() { None } else { self.otherwise }
    }

    /// Where the conditional branch goes, if it is taken when no lane is active.
    pub fn skip(self) -> Option<Block> {
        let branch = self.conditional.filter(|branch| branch.opcode == op::S_CBRANCH_EXECZ)?;
        Some(branch.target)
    }

    pub fn tests_scc(self) -> bool {
        self.conditional.is_some_and(|branch| matches!(branch.opcode, op::S_CBRANCH_SCC0 | op::S_CBRANCH_SCC1))
    }

    pub fn tests_exec(self) -> bool {
        self.conditional.is_some_and(|branch| matches!(branch.opcode, op::S_CBRANCH_EXECZ | op::S_CBRANCH_EXECNZ))
    }

    /// The same exit with the opposite condition, if that takes fewer branches. The way to the `next` block needs none,
    /// and the way back into a loop should need only one.
    fn inverted_if_better(self, next: Option<Block>, is_passed: &TableIn<Block, bool>) -> Exit {
        let Exit { conditional: Some(branch), otherwise: Some(otherwise) } = self else { return self };
        let jumps_back = is_passed[otherwise] && !is_passed[branch.target];
        let is_better = Some(branch.target) == next || jumps_back;
        if is_better && let Some(opcode) = opposite(branch.opcode) {
            return Exit { conditional: Some(Branch { opcode, target: otherwise }), otherwise: Some(branch.target) };
        }
        self
    }
}

fn opposite(branch: Opcode) -> Option<Opcode> {
    match branch {
        op::S_CBRANCH_SCC0 => Some(op::S_CBRANCH_SCC1),
        op::S_CBRANCH_SCC1 => Some(op::S_CBRANCH_SCC0),
        op::S_CBRANCH_EXECZ => Some(op::S_CBRANCH_EXECNZ),
        op::S_CBRANCH_EXECNZ => Some(op::S_CBRANCH_EXECZ),
        _ => None,
    }
}

pub(super) fn take_branches<'s>(func: &mut Function, scratch: &'s Scratch) -> Exits<'s> {
    let mut exits = scratch.block_table(func, Exit::default());
    for &block in &*scratch.copy(func.layout()) {
        while let Some(last) = func.last(block)
            && func[last].is(Flags::BRANCH)
        {
            let target = func[last].block_arg(0);
            match func[last].mc() {
                Some(op::S_BRANCH) | None => exits[block].otherwise = Some(target),
                Some(opcode) => exits[block].conditional = Some(Branch { opcode, target }),
            }
            func.erase(last);
        }
    }
    exits
}

pub(super) fn put_branches(gpu: &Gpu, func: &mut Function, exits: &Exits, scratch: &Scratch) {
    func.clear_edges();
    let layout = scratch.copy(func.layout());
    let mut is_passed = scratch.block_table(func, false);
    for (place, &block) in layout.iter().enumerate() {
        is_passed[block] = true;
        let next = layout.get(place + 1).copied();
        let exit = exits[block].inverted_if_better(next, &is_passed);
        if let Some(Branch { opcode, target }) = exit.conditional {
            NewInst::of(opcode, &[target.into()]).insert(gpu, func, Position::End(block), Loc::NONE);
        }
        if let Some(target) = exit.otherwise
            && Some(target) != next
        {
            NewInst::of(op::S_BRANCH, &[target.into()]).insert(gpu, func, Position::End(block), Loc::NONE);
        }
        for target in exit.targets() {
            func.add_edge(Flow::Wave, block, target);
        }
    }
}
