//! Loop-invariant code motion that minds register pressure.
//!
//! Loops are taken from the inside out. An instruction moves to the block that dominates the header while the loop's
//! estimated pressure stays within the budget, or if moving it frees as many registers as it takes.

use comber_mir::analysis::{DomTree, Loop, Loops, use_counts};
use comber_mir::{Block, Effects, Flow, Function, G, Inst, InstData, MemFlags, Position, Table, VReg};

use super::pressure::{block_pressures, weight};
use super::speculation::speculation_cost;

/// How many registers hoisting may add to one loop, whatever the budget: they may all come from a smaller file than
/// the one that the budget describes.
const MAX_GROWTH: i64 = 40;

/// Works on generic MIR, legalized or not, and leaves the CFG alone. `budget` is in 32-bit registers.
pub fn hoist_invariants(func: &mut Function, budget: u32) {
    if func.layout().len() == 1 {
        return;
    }
    let dom = DomTree::new(func, Flow::Wave);
    let loops = Loops::new(func, Flow::Wave, &dom);
    if loops.iter().len() == 0 {
        return;
    }
    let (by_block, mut pressures) = (block_pressures(func, &loops), Table::new(0));
    for (block, id) in loops.order().iter().filter_map(|&block| Some((block, loops.innermost(block)?))) {
        pressures[id] = by_block[block].max(pressures[id]);
    }
    let mut hoister = Hoister {
        use_counts: use_counts(func),
        hoisted_uses: Table::new((None, 0)),
        deferred_in: Table::new(None),
        loops: &loops,
        func,
    };
    for id in loops.iter() {
        // The dominator may lie in a neighbouring loop, where the code would run more often.
        if let Some(target) = dom.idom(loops[id].header).filter(|&target| loops.innermost(target) == loops[id].parent) {
            pressures[id] += hoister.hoist_from(id, target, (i64::from(budget) - pressures[id]).clamp(0, MAX_GROWTH));
        }
        if let Some(parent) = loops[id].parent {
            pressures[parent] = pressures[parent].max(pressures[id]);
        }
    }
}

struct Hoister<'h, 'a> {
    func: &'h mut Function<'a>,
    loops: &'h Loops,
    use_counts: Table<VReg, u32>,
    /// How many uses of a value have left a loop.
    hoisted_uses: Table<VReg, (Option<Loop>, u32)>,
    /// The loop in which a value is invariant but costs nothing, so that it moves only along with a user.
    deferred_in: Table<VReg, Option<Loop>>,
}

impl Hoister<'_, '_> {
    /// Returns how many registers it added to the loop, which it tries to keep within `room`.
    fn hoist_from(&mut self, id: Loop, target: Block, room: i64) -> i64 {
        let (loops, mut growth) = (self.loops, 0);
        let at = Position::Before(self.func.terminator(target));
        for &block in loops.blocks(id).iter().filter(|&&block| loops.innermost(block) == Some(id)) {
            let mut cursor = self.func.cursor(block);
            while let Some(inst) = cursor.next(self.func) {
                let data = &self.func[inst];
                if !data.uses().all(|reg| self.deferred_in[reg] == Some(id) || self.def_within(id, reg).is_none()) {
                    continue;
                }
                match self.saving(data) {
                    Some(0) => data.results().for_each(|reg| self.deferred_in[reg] = Some(id)),
                    Some(_) if growth + self.added_pressure(id, data) <= room => growth += self.hoist(id, inst, at),
                    _ => {}
                }
            }
        }
        growth
    }

    fn def_within(&self, id: Loop, reg: VReg) -> Option<Inst> {
        self.func.def_inst(reg).filter(|&def| self.loops.contains(id, self.func[def].block()))
    }

    /// What an iteration saves without an instruction; `None` if it cannot move.
    fn saving(&self, data: &InstData) -> Option<u32> {
        match data.generic()? {
            G::Load => {
                let is_safe = data.mem()[0].flags.contains(MemFlags::INVARIANT | MemFlags::DEREFERENCEABLE);
                (is_safe && data.generic_effects() == Effects::LOAD).then_some(1)
            }
            // Most of these end up in the offset field of an access.
            G::Add | G::PtrAdd if self.func.bits_of(data.arg(1)).is_some() => Some(0),
            // A constant part, as a buffer resource has, takes a move each time.
            G::Merge if data.uses().any(|part| self.func.bits_of(part).is_some()) && data.uses().count() > 2 => Some(1),
            _ => speculation_cost(self.func, data),
        }
    }

    fn uses_left(&self, id: Loop, reg: VReg) -> u32 {
        let (counted_in, hoisted) = self.hoisted_uses[reg];
        self.use_counts[reg] - if counted_in == Some(id) { hoisted } else { 0 }
    }

    /// The registers of the results, less those of the operands that the loop then no longer needs.
    fn added_pressure(&self, id: Loop, data: &InstData) -> i64 {
        let is_freed = |&reg: &VReg| {
            self.uses_left(id, reg) == 1 && self.func.constant_of(reg).is_none() && self.def_within(id, reg).is_none()
        };
        let weigh = |reg: VReg| weight(self.func.ty(reg));
        data.results().map(weigh).sum::<i64>() - data.uses().filter(is_freed).map(weigh).sum::<i64>()
    }

    /// Moves an instruction, after the deferred ones that it needs. Returns the change in pressure.
    fn hoist(&mut self, id: Loop, inst: Inst, at: Position) -> i64 {
        let (mut pending, mut growth) = (smallvec::SmallVec::<[Inst; 8]>::from_elem(inst, 1), 0);
        while let Some(&next) = pending.last() {
            if let Some(needed) = self.func[next].uses().find_map(|reg| self.def_within(id, reg)) {
                pending.push(needed);
                continue;
            }
            growth += self.added_pressure(id, &self.func[next]);
            for reg in self.func[next].uses() {
                self.hoisted_uses[reg] = (Some(id), self.use_counts[reg] - self.uses_left(id, reg) + 1);
            }
            self.func.move_to(next, at);
            pending.pop();
        }
        growth
    }
}
