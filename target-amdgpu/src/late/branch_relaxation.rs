//! `branch-relaxation`: makes every branch reach its target.
//!
//! A branch reaches 128 KiB. A longer one hops along *islands*: blocks that hold only an `s_branch`, and that the code
//! around them jumps over. Unlike a computed jump, that needs no register, keeps SCC and can cause no hazard.

use std::collections::BTreeMap;

use comber_amdgpu_mc::{Flags, OperandName, op};
use comber_mir::{Block, Effects, Error, Flow, Function, Inst, InstFlags, Loc, Position, Result, Table};

use crate::context::Context;
use crate::emit::size_of;
use crate::info::gpu::Gpu;
use crate::info::instr::{NewInst, TargetInst};

const REACH: usize = 128 << 10;
const LONGEST_INST: usize = 12;
/// The places for islands are this far apart, and a hop goes to the third.
const SPACING: usize = REACH / 4;
const HOP: usize = 3;
/// Islands make other branches longer, which may take another round.
const MAX_ROUNDS: usize = 8;

pub(crate) fn relax_branches(func: &mut Function, cx: &mut Context) -> Result<()> {
    if func.inst_count() * LONGEST_INST < REACH || func.layout().iter().all(|&block| func.succs(block).is_empty()) {
        return Ok(());
    }
    for _ in 0..MAX_ROUNDS {
        let map = CodeMap::new(func, &cx.gpu)?;
        if map.branches.iter().all(|&(_, offset, target)| offset.abs_diff(map.starts[target]) < REACH) {
            return Ok(());
        }
        add_islands(func, &cx.gpu, &map);
    }
    Err(Error::unsupported(cx.info[func.symbol].loc, "a kernel with so many long branches"))
}

struct CodeMap {
    starts: Table<Block, usize>,
    /// Each branch with its offset and its target.
    branches: Vec<(Inst, usize, Block)>,
    /// For each multiple of [`SPACING`], the next instruction that islands can go before.
    sites: Vec<Inst>,
}

impl CodeMap {
    fn new(func: &Function, gpu: &Gpu) -> Result<Self> {
        let mut map = CodeMap { starts: func.block_table(0), branches: Vec::new(), sites: Vec::new() };
        let (mut offset, mut clause_members) = (0, 0);
        for &block in func.layout() {
            map.starts[block] = offset;
            let mut follows_terminator = false;
            for inst in func.insts(block) {
                let data = &func[inst];
                let is_bound = clause_members > 0
                    || follows_terminator
                    || data.flags.contains(InstFlags::BUNDLED)
                    || data.mc() == Some(op::S_SENDMSG);
                if !is_bound && offset >= map.sites.len() * SPACING {
                    map.sites.push(inst);
                }
                map.branches.extend(data.blocks().map(|target| (inst, offset, target)));
                let size = size_of(data, gpu)? as usize;
                offset += size;
                follows_terminator = data.is(Flags::TERMINATOR);
                clause_members = match data.mc() {
                    Some(op::S_CLAUSE) => data.imm(OperandName::Simm16) + 1,
                    _ => clause_members - i64::from(size > 0),
                };
            }
        }
        Ok(map)
    }
}

fn add_islands(func: &mut Function, gpu: &Gpu, map: &CodeMap) {
    let old_layout = func.layout().to_vec();
    // By site, then by the target's offset.
    let mut islands: Vec<BTreeMap<usize, Block>> = vec![BTreeMap::new(); map.sites.len()];
    for &(mut branch, mut offset, target) in &map.branches {
        let goal = map.starts[target];
        // What is barely in reach now may not be once the islands are in.
        while offset.abs_diff(goal) > REACH - SPACING / 2 {
            let site = if goal > offset { offset / SPACING + HOP } else { offset.div_ceil(SPACING) - HOP };
            let known = islands[site].get(&goal).copied();
            let island = *islands[site].entry(goal).or_insert_with(|| func.new_block());
            func[branch].replace_block(target, island);
            if known.is_some() {
                break;
            }
            (branch, offset) = (jump(func, gpu, island, target), site * SPACING);
        }
    }
    // From the last site to the first, so that each instruction moves once.
    let mut followers = func.block_table(Vec::new());
    for (&site, islands) in map.sites.iter().zip(&islands).rev().filter(|(_, islands)| !islands.is_empty()) {
        let (head, tail) = (func[site].block(), func.split_block(site));
        jump(func, gpu, head, tail);
        followers[head].push(tail);
        followers[head].extend(islands.values());
    }
    let with_followers = |block: Block| std::iter::once(block).chain(followers[block].iter().rev().copied());
    func.set_layout(old_layout.into_iter().flat_map(with_followers).collect());
    recompute_edges(func, gpu);
}

fn jump(func: &mut Function, gpu: &Gpu, from: Block, to: Block) -> Inst {
    NewInst::of(op::S_BRANCH, &[to.into()]).insert(gpu, func, Position::End(from), Loc::NONE)
}

pub(super) fn recompute_edges(func: &mut Function, gpu: &Gpu) {
    func.clear_edges();
    let layout = func.layout().to_vec();
    for (place, &block) in layout.iter().enumerate() {
        let ends = |last: Inst| gpu.machine().effects(&func[last]).contains(Effects::NO_FALLTHROUGH);
        let next = layout.get(place + 1).filter(|_| !func.last(block).is_some_and(ends));
        let succs: Vec<Block> = func.insts(block).flat_map(|inst| func[inst].blocks()).chain(next.copied()).collect();
        succs.into_iter().for_each(|succ| func.add_edge(Flow::Wave, block, succ));
    }
}
