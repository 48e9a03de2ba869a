//! Natural loops and their nesting. A cycle with several entries is not a loop.

use std::ops::{Index, Range};

use smallvec::{SmallVec, smallvec};

use super::{BlockTable, DomTree, PerBlock, block_table};
use crate::{Block, Flow, Function, Id, ListsIn, Scratch};

/// How many loops there is room for without an allocation.
const FEW_LOOPS: usize = 8;

/// One of a function's [`Loops`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Loop(u32);

impl Id for Loop {
    fn index(self) -> usize {
        self.0 as usize
    }
}

/// What is known of one loop.
#[derive(Clone, Debug)]
pub struct LoopData {
    /// The one block through which it is entered.
    pub header: Block,
    /// The innermost loop around it.
    pub parent: Option<Loop>,
    /// One for an outermost loop.
    pub depth: u32,
    /// Where its blocks are in [`Loops::order`].
    pub span: Range<u32>,
}

/// The loops of a function, and an order of its blocks that keeps each loop together.
pub struct Loops {
    loops: SmallVec<[LoopData; FEW_LOOPS]>,
    innermost: BlockTable<Option<Loop>>,
    order: PerBlock<Block>,
    places: BlockTable<u32>,
}

impl Loops {
    /// The loops of one of a function's graphs, whose dominator tree is `dom`.
    pub fn new(func: &Function, flow: Flow, dom: &DomTree) -> Self {
        let mut loops = Loops {
            loops: SmallVec::new(),
            innermost: block_table(func, None),
            order: dom.preorder(),
            places: block_table(func, u32::MAX),
        };
        loops.discover(func, flow, dom);
        loops.make_contiguous();
        loops
    }

    /// Finds inner loops first, by walking back from each latch and stepping over the loops found so far.
    fn discover(&mut self, func: &Function, flow: Flow, dom: &DomTree) {
        let mut work = PerBlock::new();
        for &header in dom.rpo().iter().rev() {
            work.extend(func.preds_in(flow, header).iter().copied().filter(|&pred| dom.dominates(header, pred)));
            if work.is_empty() {
                continue;
            }
            let id = Loop(self.loops.len() as u32);
            self.loops.push(LoopData { header, parent: None, depth: 0, span: 0..0 });
            self.innermost[header] = Some(id);
            while let Some(mut block) = work.pop() {
                match self.enclosing(block).last() {
                    Some(outermost) if outermost == id => continue,
                    Some(outermost) => {
                        self.loops[outermost.index()].parent = Some(id);
                        block = self[outermost].header;
                    }
                    None => self.innermost[block] = Some(id),
                }
                work.extend(func.preds_in(flow, block).iter().copied().filter(|&pred| dom.is_reachable(pred)));
            }
        }
    }

    /// How many blocks each loop has, with those of the loops within it.
    fn sizes(&self) -> PerBlock<u32> {
        let mut sizes: PerBlock<u32> = smallvec![0; self.loops.len()];
        for id in self.order.iter().filter_map(|&block| self.innermost[block]) {
            sizes[id.index()] += 1;
        }
        for (index, data) in self.loops.iter().enumerate() {
            if let Some(parent) = data.parent {
                sizes[parent.index()] += sizes[index];
            }
        }
        sizes
    }

    /// Moves each loop's blocks up to its header, keeping their order otherwise. A span grows as its blocks arrive.
    fn make_contiguous(&mut self) {
        let sizes = self.sizes();
        let mut next_outside = 0;
        let mut take_places = |loops: &mut [LoopData], container: Option<Loop>, count: u32| {
            let next = match container {
                Some(id) => &mut loops[id.index()].span.end,
                None => &mut next_outside,
            };
            *next += count;
            *next - count
        };
        for block in self.order.clone() {
            let place;
            if let Some(id) = self.headed_by(block) {
                let parent = self[id].parent;
                place = take_places(&mut self.loops, parent, sizes[id.index()]);
                self.loops[id.index()].depth = 1 + parent.map_or(0, |parent| self[parent].depth);
                self.loops[id.index()].span = place..place + 1;
            } else {
                place = take_places(&mut self.loops, self.innermost[block], 1);
            }
            self.order[place as usize] = block;
            self.places[block] = place;
        }
    }

    /// Every loop, each before those around it.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Loop> + ExactSizeIterator + use<> {
        (0..self.loops.len() as u32).map(Loop)
    }

    /// The reachable blocks in dominator preorder, except that each loop's blocks are together. In a reducible
    /// graph, only back edges go backwards in it.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// A block's index in [`Self::order`]; `u32::MAX` if it is unreachable.
    #[inline]
    pub fn place(&self, block: Block) -> u32 {
        self.places[block]
    }

    /// The blocks of a loop and of those within it, header first.
    pub fn blocks(&self, id: Loop) -> &[Block] {
        &self.order[self[id].span.start as usize..self[id].span.end as usize]
    }

    /// The blocks of a loop that are in none within it.
    pub fn own_blocks(&self, id: Loop) -> impl Iterator<Item = Block> + '_ {
        let mut places = self[id].span.clone();
        std::iter::from_fn(move || {
            loop {
                let block = self.order[places.next()? as usize];
                match self.innermost[block] {
                    Some(inner) if inner != id => places.start = self[inner].span.end,
                    _ => return Some(block),
                }
            }
        })
    }

    /// The smallest loop that a block is in.
    #[inline]
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block]
    }

    /// The loops around a block, from the innermost out.
    pub fn enclosing(&self, block: Block) -> impl Iterator<Item = Loop> + '_ {
        std::iter::successors(self.innermost[block], |&id| self[id].parent)
    }

    /// The loops around `from` that do not hold `to`, from the innermost out.
    pub fn left_between(&self, from: Block, to: Block) -> impl Iterator<Item = Loop> + '_ {
        self.enclosing(from).take_while(move |&id| !self.contains(id, to))
    }

    /// The loop that `block` is the header of.
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost[block].filter(|&id| self[id].header == block)
    }

    /// How many loops a block is in.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost[block].map_or(0, |id| self[id].depth)
    }

    /// Whether a block is in a loop, or in one within it.
    #[inline]
    pub fn contains(&self, id: Loop, block: Block) -> bool {
        self[id].span.contains(&self.places[block])
    }

    /// The targets of the edges that leave a loop, once for each edge.
    pub fn exits<'s>(&'s self, func: &'s Function, flow: Flow, id: Loop) -> impl Iterator<Item = Block> + 's {
        let succs = self.blocks(id).iter().flat_map(move |&block| func.succs_in(flow, block));
        succs.copied().filter(move |&succ| !self.contains(id, succ))
    }

    /// The exits of every loop. Unlike asking for each, this visits a block once however deep it is.
    pub fn all_exits<'s>(&self, func: &Function, flow: Flow, scratch: &'s Scratch) -> ListsIn<'s, Loop, Block> {
        let mut exits = scratch.list();
        for &block in self.order.iter().filter(|&&block| self.innermost(block).is_some()) {
            for &succ in func.succs_in(flow, block) {
                exits.extend(self.left_between(block, succ).map(|id| (id, succ)));
            }
        }
        ListsIn::group_in(&exits, scratch)
    }
}

impl Index<Loop> for Loops {
    type Output = LoopData;

    #[inline]
    fn index(&self, id: Loop) -> &LoopData {
        &self.loops[id.index()]
    }
}
