//! Moves invariant code out of loops, as far as register pressure allows.
//!
//! Loops are taken from the inside out. An instruction moves to the block that dominates the header while the loop's
//! estimated pressure stays within the budget, or if moving it frees as many registers as it takes.

use comber_mir::analysis::{Loop, Loops};
use comber_mir::{Block, Effects, Flow, Function, G, Inst, InstData, Map, MemFlags, Position, Scratch, TableIn, VReg};
use smallvec::{SmallVec, smallvec};

use super::pressure::{Pressures, weight};
use super::speculation::speculation_cost;

/// How many registers hoisting may add to one loop, whatever the budget: they may all come from a smaller file than
/// the one that the budget describes.
const MAX_GROWTH: i64 = 40;

/// Hoists loop invariants in generic MIR, legalized or not, and leaves the CFG alone. `budget` is in 32-bit registers.
pub fn hoist_invariants(func: &mut Function, budget: u32) {
    hoist_invariants_in(func, budget, &Scratch::new());
}

/// As [`hoist_invariants`], in a scratch.
pub fn hoist_invariants_in(func: &mut Function, budget: u32, scratch: &Scratch) {
    if func.layout().len() == 1 {
        return;
    }
    let dom = func.dominators(Flow::Wave);
    let loops = func.loops(Flow::Wave);
    let Some(first_place) = first_place_with_invariants(func, &loops) else { return };
    let estimate = Pressures::new(func, &loops, first_place, scratch);
    let mut pressures = own_pressures(&estimate.peaks, &loops, scratch);
    let mut hoister = Hoister {
        estimate,
        hoisted_uses: scratch.map(0),
        deferred_in: scratch.vreg_table(func, None),
        loops: &loops,
        func,
    };
    for id in loops.iter() {
        // The dominator may lie in a neighbouring loop, where the code would run more often.
        if loops[id].span.start >= first_place
            && let Some(target) = dom.idom(loops[id].header)
            && loops.innermost(target) == loops[id].parent
        {
            let room = (i64::from(budget) - pressures[id]).clamp(0, MAX_GROWTH);
            pressures[id] += hoister.hoist_from(id, target, room);
        }
        if let Some(parent) = loops[id].parent {
            pressures[parent] = pressures[parent].max(pressures[id]);
        }
    }
}

/// Where the first nest of loops starts in the loops' order, of those that may have something to hoist.
fn first_place_with_invariants(func: &Function, loops: &Loops) -> Option<u32> {
    for &block in loops.order() {
        let Some(id) = loops.innermost(block) else { continue };
        let is_from_outside = |reg: VReg| def_within(func, loops, id, reg).is_none();
        for (_, data) in func.entries(block) {
            if !data.is_phi() && data.uses().all(is_from_outside) && saving(func, data).is_some() {
                return loops.enclosing(block).last().map(|outermost| loops[outermost].span.start);
            }
        }
    }
    None
}

#[inline]
fn def_within(func: &Function, loops: &Loops, id: Loop, reg: VReg) -> Option<Inst> {
    func.def_inst(reg).filter(|&def| loops.contains(id, func[def].block()))
}

/// What an iteration saves without an instruction, or `None` if the instruction cannot move.
fn saving(func: &Function, data: &InstData) -> Option<u32> {
    let is_constant = |reg: VReg| func.bits_of(reg).is_some();
    match data.generic()? {
        G::Load if is_safe_anywhere(data) => Some(1),
        // Most of these end up in the offset field of an access.
        G::Add | G::PtrAdd if is_constant(data.arg(1)) => Some(0),
        // A constant part, as a buffer resource has, takes a move each time.
        G::Merge if data.uses().any(is_constant) && data.uses().count() > 2 => Some(1),
        _ => speculation_cost(func, data),
    }
}

/// The highest pressure in each loop, outside the loops within it.
fn own_pressures<'s>(peaks: &TableIn<Block, i64>, loops: &Loops, scratch: &'s Scratch) -> TableIn<'s, Loop, i64> {
    let mut pressures = scratch.table(0, loops.iter().len());
    for &block in loops.order() {
        if let Some(id) = loops.innermost(block) {
            pressures[id] = peaks[block].max(pressures[id]);
        }
    }
    pressures
}

struct Hoister<'h, 'a> {
    func: &'h mut Function<'a>,
    loops: &'h Loops,
    estimate: Pressures<'h>,
    /// How many uses of a value have left a loop.
    hoisted_uses: Map<'h, (Loop, VReg), u32>,
    /// The loop in which a value is invariant but costs nothing, so that it moves only along with a user.
    deferred_in: TableIn<'h, VReg, Option<Loop>>,
}

impl Hoister<'_, '_> {
    /// Returns how many registers it added to the loop, which it tries to keep within `room`.
    fn hoist_from(&mut self, id: Loop, target: Block, room: i64) -> i64 {
        let at = Position::Before(self.func.terminator(target));
        let mut growth = 0;
        for block in self.loops.own_blocks(id) {
            let mut cursor = self.func.cursor(block);
            while let Some(inst) = cursor.next(self.func) {
                let data = &self.func[inst];
                if data.is_phi() || !data.uses().all(|reg| self.is_invariant(id, reg)) {
                    continue;
                }
                let Some(saving) = saving(self.func, data) else { continue };
                if saving == 0 {
                    for result in data.results() {
                        self.deferred_in[result] = Some(id);
                    }
                } else if growth + self.added_pressure(id, data) <= room {
                    growth += self.hoist(id, inst, at);
                }
            }
        }
        growth
    }

    #[inline]
    fn def_within(&self, id: Loop, reg: VReg) -> Option<Inst> {
        def_within(self.func, self.loops, id, reg)
    }

    #[inline]
    fn is_invariant(&self, id: Loop, reg: VReg) -> bool {
        self.def_within(id, reg).is_none() || self.deferred_in[reg] == Some(id)
    }

    fn hoisted_use_count(&self, id: Loop, reg: VReg) -> u32 {
        self.hoisted_uses.get(&(id, reg)).copied().unwrap_or(0)
    }

    /// Whether the loop no longer needs a register for `reg` once one more of its uses has left.
    fn is_freed_by_next_use(&self, id: Loop, reg: VReg) -> bool {
        let uses_left = self.estimate.use_count(reg) - self.hoisted_use_count(id, reg);
        uses_left == 1 && self.func.constant_of(reg).is_none() && self.def_within(id, reg).is_none()
    }

    /// The registers of the results, less those of the operands that the loop then no longer needs.
    fn added_pressure(&self, id: Loop, data: &InstData) -> i64 {
        let weigh = |reg: VReg| weight(self.func.ty(reg));
        let taken: i64 = data.results().map(weigh).sum();
        let freed: i64 = data.uses().filter(|&reg| self.is_freed_by_next_use(id, reg)).map(weigh).sum();
        taken - freed
    }

    /// Moves an instruction, after the deferred ones that it needs. Returns the change in pressure.
    fn hoist(&mut self, id: Loop, inst: Inst, at: Position) -> i64 {
        let mut pending: SmallVec<[Inst; 8]> = smallvec![inst];
        let mut growth = 0;
        while let Some(&next) = pending.last() {
            if let Some(needed) = self.func[next].uses().find_map(|reg| self.def_within(id, reg)) {
                pending.push(needed);
                continue;
            }
            growth += self.added_pressure(id, &self.func[next]);
            for reg in self.func[next].uses() {
                *self.hoisted_uses.entry((id, reg)).or_default() += 1;
            }
            self.func.move_to(next, at);
            pending.pop();
        }
        growth
    }
}

/// Whether a load cannot fault, and gives the same value wherever it runs.
fn is_safe_anywhere(load: &InstData) -> bool {
    let is_plain = load.generic_effects() == Effects::LOAD;
    is_plain && load.mem()[0].flags.contains(MemFlags::INVARIANT | MemFlags::DEREFERENCEABLE)
}
