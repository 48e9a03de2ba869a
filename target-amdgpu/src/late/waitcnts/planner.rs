//! Walks a block, and decides where its waits go.

use comber_amdgpu_mc::{Desc, Erratum, Flags, Format, Operation, op};
use comber_mir::analysis::UnitSet;
use comber_mir::{Block, Function, Inst, InstData, Position, Table};

use super::in_flight::InFlight;
use super::loops::reads_after_preheaders;
use super::scoreboard::Snapshot;
use super::{Edit, WaitSettings};
use crate::context::Context;
use crate::info::instr::TargetInst;
use crate::info::registers::VCC;
use crate::late::calls::Calls;
use crate::late::counters::{Counter, CounterRules, Wait};
use crate::late::edit::writes;

/// A wait may stand for a later one if at most this many VALU instructions lie between them.
const JOIN_DISTANCE: u32 = 3;
/// A wait may stand for a later one that waits for at most this many more operations.
const JOIN_COUNT: u8 = 4;

/// The last wait, while it may still stand for a later one.
#[derive(Clone, Copy)]
struct OpenWait {
    /// Its index among the block's edits.
    edit: usize,
    /// How many more VALU instructions it may reach across.
    distance_left: u32,
}

pub(super) struct Planner<'p, 'a> {
    func: &'p Function<'a>,
    rules: &'static CounterRules,
    settings: WaitSettings,
    /// Whether the function starts and ends with a wait for the sake of its caller.
    guards_caller: bool,
    releases_vgprs: bool,
    vccz_may_be_stale: bool,
    /// For each block that leads into a loop, the registers that should be ready before the loop starts.
    loop_reads: Table<Block, Option<UnitSet>>,
    in_flight: InFlight,
    /// What has to be waited for before the next instruction.
    needed: Wait,
    open: Option<OpenWait>,
}

impl<'p, 'a> Planner<'p, 'a> {
    pub fn new(func: &'p Function<'a>, cx: &Context, settings: WaitSettings) -> Self {
        let gpu = &cx.gpu;
        Planner {
            func,
            rules: CounterRules::of(gpu),
            settings,
            guards_caller: cx.kernel.is_callee && settings.calls == Calls::Guarded,
            releases_vgprs: is_early_release_worthwhile(cx),
            vccz_may_be_stale: gpu.has_erratum(Erratum::StaleVccz) && func.unordered_insts().any(writes_half_of_vcc),
            loop_reads: reads_after_preheaders(func, gpu),
            in_flight: InFlight::new(gpu, settings.calls),
            needed: Wait::NONE,
            open: None,
        }
    }

    /// Turns the state at the block's start into that at its end, and lists the edits that the block needs.
    pub fn visit(&mut self, block: Block, state: &mut Snapshot, edits: &mut Vec<Edit>) {
        self.in_flight.board.restore(state);
        self.open = None;
        if self.guards_caller && block == self.func.entry() {
            self.in_flight.assume_stores();
            self.needed = self.rules.all_but_stores();
        }
        for inst in self.func.insts(block) {
            let data = &self.func[inst];
            let Some(desc) = self.settings.calls.issued_or_exit(data) else { continue };
            if self.absorb(data, desc) {
                edits.push(Edit::Erase(inst));
                continue;
            }
            self.in_flight.require_for(data, desc, &mut self.needed);
            if desc.is(Flags::TERMINATOR) {
                self.require_before_loop(block);
                self.require_before_exit(data, desc);
            }
            self.flush_or_join(Position::Before(inst), edits);
            self.age_open_wait(desc);
            edits.extend(self.side_edit(inst, desc));
            self.in_flight.issue(data, desc);
        }
        self.require_before_loop(block);
        self.flush(Position::End(block), edits);
        self.in_flight.board.save(state);
    }

    /// If the instruction is a wait, adds it to what is needed and returns true.
    #[inline]
    fn absorb(&mut self, data: &InstData, desc: &Desc) -> bool {
        if data.mc() == Some(op::S_WAITCNT_lds_direct) {
            self.in_flight.require_loads_to_lds(&mut self.needed);
            return true;
        }
        let Some(asked) = (self.rules.decode)(data) else { return false };
        let is_hard = desc.format != Format::Pseudo;
        for counter in Counter::ALL {
            if is_hard || self.in_flight.board.exceeds(counter, asked[counter]) {
                self.needed.tighten(counter, asked[counter]);
            }
        }
        true
    }

    fn require_before_loop(&mut self, block: Block) {
        if let Some(read) = &self.loop_reads[block] {
            self.in_flight.require_vector_loads_of(read, &mut self.needed);
        }
    }

    /// The code that runs after a return, or as a shader's epilogue, knows nothing of our loads.
    fn require_before_exit(&mut self, data: &InstData, desc: &Desc) {
        let returns_to_caller = self.guards_caller && desc.is(Flags::RETURN);
        if !returns_to_caller && data.mc() != Some(op::SI_RETURN_TO_EPILOG) {
            return;
        }
        let all_but_stores = self.rules.all_but_stores();
        for counter in Counter::ALL {
            if self.in_flight.board.exceeds(counter, 0) {
                self.needed.tighten(counter, all_but_stores[counter]);
            }
        }
    }

    /// Waits for what is needed, by tightening the open wait if that costs little.
    #[inline]
    fn flush_or_join(&mut self, at: Position, edits: &mut Vec<Edit>) {
        if self.needed == Wait::NONE {
            return;
        }
        if let Some(open) = self.open
            && let Edit::Wait(_, earlier) = &mut edits[open.edit]
            && is_close(*earlier, self.needed)
        {
            for counter in Counter::ALL {
                earlier.tighten(counter, self.needed[counter]);
            }
            self.in_flight.board.apply(self.needed);
            self.needed = Wait::NONE;
        } else {
            self.flush(at, edits);
        }
    }

    /// Adds a wait for what is needed, if anything is.
    fn flush(&mut self, at: Position, edits: &mut Vec<Edit>) {
        if self.needed == Wait::NONE {
            return;
        }
        if self.settings.joins_waits {
            self.open = Some(OpenWait { edit: edits.len(), distance_left: JOIN_DISTANCE });
        }
        edits.push(Edit::Wait(at, self.needed));
        self.in_flight.board.apply(self.needed);
        self.needed = Wait::NONE;
    }

    /// A wait stays open only across a few VALU instructions that raise no counter.
    #[inline]
    fn age_open_wait(&mut self, desc: &Desc) {
        let Some(open) = &mut self.open else { return };
        let is_uncounted = desc.is(Flags::VALU) && desc.format != Format::Ldsdir;
        if is_uncounted && open.distance_left > 0 {
            open.distance_left -= 1;
        } else {
            self.open = None;
        }
    }

    /// What the instruction needs besides a wait.
    #[inline]
    fn side_edit(&self, inst: Inst, desc: &Desc) -> Option<Edit> {
        match desc.operation {
            Operation::S_ENDPGM if self.releases_vgprs && self.in_flight.has_stores_but_none_to_stack() => {
                Some(Edit::ReleaseVgprs(inst))
            }
            Operation::S_CBRANCH_VCCZ | Operation::S_CBRANCH_VCCNZ if self.is_vccz_stale_at(inst) => {
                Some(Edit::RefreshVccz(inst))
            }
            _ => None,
        }
    }

    /// VCCZ is known to be right only if the branch's own block last wrote VCC whole.
    fn is_vccz_stale_at(&self, branch: Inst) -> bool {
        if !self.vccz_may_be_stale {
            return false;
        }
        let latest_first = self.func.insts_rev(self.func[branch].block());
        let last_write = latest_first.flat_map(|inst| writes(&self.func[inst])).find(|reg| reg.overlaps(VCC));
        last_write != Some(VCC)
    }
}

/// Only operations that are queued closely behind one another are sure to finish at about the same time.
fn is_close(earlier: Wait, later: Wait) -> bool {
    Counter::ALL.into_iter().all(|counter| earlier[counter].saturating_sub(later[counter]) <= JOIN_COUNT)
}

/// Releasing VGPRs early is worth a message only where they limit occupancy.
fn is_early_release_worthwhile(cx: &Context) -> bool {
    let gpu = &cx.gpu;
    gpu.features().early_vgpr_release
        && cx.options.opt_level > 0
        && gpu.waves_with_vgprs(cx.kernel.usage.vgprs) < gpu.max_waves()
}

fn writes_half_of_vcc(data: &InstData) -> bool {
    writes(data).any(|reg| reg.overlaps(VCC) && reg != VCC)
}
