//! `branch-relaxation`: makes every branch reach its target.
//!
//! A branch reaches 128 KiB. A longer one hops along *islands*: blocks that hold only an `s_branch`, and that the code
//! around them jumps over. Unlike a computed jump, that needs no register, keeps SCC and can cause no hazard.

use std::collections::BTreeMap;

use comber_amdgpu_mc::{Flags, OperandName, op};
use comber_mir::{Block, Effects, Error, Flow, Function, Inst, InstFlags, Loc, Position, Result, Scratch, Table};

use crate::context::Context;
use crate::emit::size_of;
use crate::info::gpu::Gpu;
use crate::info::instr::{NewInst, TargetInst};

/// The bytes that a branch can go in either direction.
const REACH: usize = 128 << 10;
/// The size of an MFMA with scales.
const LONGEST_INST_BYTES: usize = 16;
/// The *sites*, where islands can go, are this many bytes apart.
const SPACING: usize = REACH / 4;
/// A hop goes this many sites ahead.
const HOP: usize = 3;
/// What is barely in reach may not be once the islands are in, so a branch over more bytes than this hops too.
const SAFE_REACH: usize = REACH - SPACING / 2;
/// Islands make other branches longer, which may take another round.
const MAX_ROUNDS: usize = 8;

pub(crate) fn relax_branches(func: &mut Function, cx: &mut Context, _: &mut Scratch) -> Result<()> {
    let is_short = func.inst_count() * LONGEST_INST_BYTES < REACH;
    if is_short || func.layout().iter().all(|&block| func.succs(block).is_empty()) {
        return Ok(());
    }
    for _ in 0..MAX_ROUNDS {
        let map = CodeMap::new(func, &cx.gpu)?;
        if map.branches.iter().all(|branch| map.reaches(branch)) {
            return Ok(());
        }
        let islands = make_islands(func, &cx.gpu, &map);
        place_islands(func, &cx.gpu, &map, &islands);
        recompute_edges(func, &cx.gpu);
    }
    Err(Error::unsupported(cx.info[func.symbol].loc, "a kernel with so many long branches"))
}

#[derive(Clone, Copy)]
struct Branch {
    inst: Inst,
    offset: usize,
    target: Block,
}

/// Where things are in a function's bytes.
struct CodeMap {
    layout: Vec<Block>,
    starts: Table<Block, usize>,
    branches: Vec<Branch>,
    /// For each multiple of [`SPACING`], the next instruction that islands can go before.
    sites: Vec<Inst>,
}

impl CodeMap {
    fn new(func: &Function, gpu: &Gpu) -> Result<Self> {
        let layout = func.layout().to_vec();
        let mut map = CodeMap { layout, starts: func.block_table(0), branches: Vec::new(), sites: Vec::new() };
        let mut offset = 0;
        let mut clause_members_left = 0;
        for &block in func.layout() {
            map.starts[block] = offset;
            let mut follows_terminator = false;
            for inst in func.insts(block) {
                let data = &func[inst];
                let is_bound_to_previous = clause_members_left > 0
                    || follows_terminator
                    || data.flags.contains(InstFlags::BUNDLED)
                    || data.mc() == Some(op::S_SENDMSG);
                if !is_bound_to_previous && offset >= map.sites.len() * SPACING {
                    map.sites.push(inst);
                }
                map.branches.extend(data.blocks().map(|target| Branch { inst, offset, target }));

                let size = size_of(data, gpu)? as usize;
                offset += size;
                follows_terminator = data.is(Flags::TERMINATOR);
                if data.mc() == Some(op::S_CLAUSE) {
                    clause_members_left = data.imm(OperandName::Simm16) + 1;
                } else if size > 0 {
                    clause_members_left -= 1;
                }
            }
        }
        Ok(map)
    }

    fn reaches(&self, branch: &Branch) -> bool {
        branch.offset.abs_diff(self.starts[branch.target]) < REACH
    }
}

/// The islands of one site, by the offset of the block that each leads to.
type Islands = BTreeMap<usize, Block>;

/// Sends each long branch along islands, and returns those of each site. Branches to one block share them.
fn make_islands(func: &mut Function, gpu: &Gpu, map: &CodeMap) -> Vec<Islands> {
    let mut islands = vec![Islands::new(); map.sites.len()];
    for &Branch { mut inst, mut offset, target } in &map.branches {
        let goal = map.starts[target];
        while offset.abs_diff(goal) > SAFE_REACH {
            let site = if goal > offset { offset / SPACING + HOP } else { offset.div_ceil(SPACING) - HOP };
            if let Some(&shared) = islands[site].get(&goal) {
                func[inst].replace_block(target, shared);
                break;
            }
            let island = func.new_block();
            islands[site].insert(goal, island);
            func[inst].replace_block(target, island);
            inst = jump(func, gpu, island, target);
            offset = site * SPACING;
        }
    }
    islands
}

/// Splits the code at each site that has islands, and lays those out in the gap.
fn place_islands(func: &mut Function, gpu: &Gpu, map: &CodeMap, islands: &[Islands]) {
    // The last site goes first, so that each instruction moves once. A block's followers are therefore in reverse.
    let mut followers = func.block_table(Vec::new());
    for (&site, islands) in map.sites.iter().zip(islands).rev() {
        if islands.is_empty() {
            continue;
        }
        let head = func[site].block();
        let tail = func.split_block(site);
        jump(func, gpu, head, tail);
        followers[head].push(tail);
        followers[head].extend(islands.values());
    }
    let mut layout = Vec::new();
    for &block in &map.layout {
        layout.push(block);
        layout.extend(followers[block].iter().rev());
    }
    func.set_layout(layout);
}

fn jump(func: &mut Function, gpu: &Gpu, from: Block, to: Block) -> Inst {
    NewInst::of(op::S_BRANCH, &[to.into()]).insert(gpu, func, Position::End(from), Loc::NONE)
}

/// Sets the wave's edges from the branches, and from the blocks that fall through.
pub(super) fn recompute_edges(func: &mut Function, gpu: &Gpu) {
    func.clear_edges();
    let layout = func.layout().to_vec();
    for (place, &block) in layout.iter().enumerate() {
        let mut succs: Vec<Block> = func.insts(block).flat_map(|inst| func[inst].blocks()).collect();
        let last_effects = func.last(block).map(|last| gpu.machine().effects(&func[last]));
        if last_effects.is_none_or(|effects| !effects.contains(Effects::NO_FALLTHROUGH)) {
            succs.extend(layout.get(place + 1));
        }
        for succ in succs {
            func.add_edge(Flow::Wave, block, succ);
        }
    }
}
