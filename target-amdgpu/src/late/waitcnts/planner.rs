//! Walks a block, and decides where its waits go.

use std::cell::OnceCell;

use comber_amdgpu_mc::{Desc, Erratum, Flags, Format, Operation, op};
use comber_mir::{Block, Function, Inst, InstData, List, Position, Scratch};

use super::in_flight::InFlight;
use super::loops::LoopReads;
use super::scoreboard::Snapshot;
use super::{Edit, WaitSettings};
use crate::context::Context;
use crate::info::instr::TargetInst;
use crate::info::registers::VCC;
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
    guards_caller: bool,
    releases_vgprs: bool,
    /// It is found out at the first branch on VCCZ, unless the processor rules it out.
    vccz_may_be_stale: OnceCell<bool>,
    loop_reads: LoopReads<'p>,
    in_flight: InFlight<'p>,
    /// What has to be waited for before the next instruction.
    needed: Wait,
    open: Option<OpenWait>,
}

impl<'p, 'a> Planner<'p, 'a> {
    pub fn new(func: &'p Function<'a>, cx: &Context, settings: WaitSettings, scratch: &'p Scratch) -> Self {
        let gpu = &cx.gpu;
        // Only LLVM's MIR has soft waits for counts other than zero.
        let counts_exactly = func.is_foreign();
        Planner {
            func,
            rules: CounterRules::of(gpu),
            settings,
            guards_caller: settings.guards_caller(cx),
            releases_vgprs: is_early_release_worthwhile(cx),
            vccz_may_be_stale: if gpu.has_erratum(Erratum::StaleVccz) { OnceCell::new() } else { false.into() },
            loop_reads: LoopReads::new(gpu, scratch),
            in_flight: InFlight::new(gpu, settings.calls, counts_exactly, scratch),
            needed: Wait::NONE,
            open: None,
        }
    }

    /// Finds the state at the block's end from that at its start, and lists the edits that the block needs.
    pub fn visit(&mut self, block: Block, start: &Snapshot, end: &mut Snapshot, edits: &mut List<Edit>) {
        self.in_flight.board.restore(start);
        self.open = None;
        if self.guards_caller && block == self.func.entry() {
            self.in_flight.assume_stores();
            self.needed = self.rules.all_but_stores();
        }
        for (inst, data) in self.func.entries(block) {
            let Some(desc) = self.settings.calls.issued_or_exit(data) else { continue };
            if only_computes(desc) {
                self.in_flight.require_registers(data, desc, &mut self.needed);
                self.flush_or_join(Position::Before(inst), edits);
                self.age_open_wait(desc);
            } else {
                self.visit_other(inst, data, desc, edits);
            }
        }
        self.require_before_loop(block);
        self.flush(Position::End(block), edits);
        self.in_flight.board.save(end);
    }

    /// Visits an instruction that may wait, raise a counter or leave its block.
    #[inline(never)]
    fn visit_other(&mut self, inst: Inst, data: &InstData, desc: &Desc, edits: &mut List<Edit>) {
        if !desc.is(Flags::VMEM | Flags::DS) && self.absorb(data, desc) {
            edits.push(Edit::Erase(inst));
            return;
        }
        self.in_flight.require_registers(data, desc, &mut self.needed);
        self.in_flight.require_for(data, desc, &mut self.needed);
        if desc.is(Flags::TERMINATOR) {
            self.require_before_loop(data.block());
            self.require_before_exit(data, desc);
        }
        self.flush_or_join(Position::Before(inst), edits);
        self.age_open_wait(desc);
        if let Some(edit) = self.side_edit(inst, desc) {
            edits.push(edit);
        }
        self.in_flight.issue(data, desc);
    }

    /// If the instruction is a wait or a mark, takes over its meaning and returns true.
    #[inline]
    fn absorb(&mut self, data: &InstData, desc: &Desc) -> bool {
        match data.mc() {
            Some(op::S_WAITCNT_lds_direct) => self.in_flight.require_loads_to_lds(&mut self.needed),
            Some(op::ASYNCMARK) => self.in_flight.add_async_mark(),
            Some(op::WAIT_ASYNCMARK) => self.in_flight.require_async_marks(data.imm_arg(0) as u16, &mut self.needed),
            _ => return self.absorb_counts(data, desc),
        }
        true
    }

    /// If the instruction is a wait for counts, adds it to what is needed and returns true.
    #[inline]
    fn absorb_counts(&mut self, data: &InstData, desc: &Desc) -> bool {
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
        if self.in_flight.has_vector_loads()
            && let Some(read) = self.loop_reads.after(self.func, block)
        {
            self.in_flight.require_vector_loads_of(|reg| read[reg.range()].contains(&true), &mut self.needed);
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
    #[inline(always)]
    fn flush_or_join(&mut self, at: Position, edits: &mut List<Edit>) {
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
    fn flush(&mut self, at: Position, edits: &mut List<Edit>) {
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
        if !self.vccz_may_be_stale.get_or_init(|| self.func.unordered_insts().any(writes_half_of_vcc)) {
            return false;
        }
        let latest_first = self.func.insts_rev(self.func[branch].block());
        let last_write = latest_first.flat_map(|inst| writes(&self.func[inst])).find(|reg| reg.overlaps(VCC));
        last_write != Some(VCC)
    }
}

/// Whether an instruction needs nothing but its registers, and raises no counter.
#[inline(always)]
fn only_computes(desc: &Desc) -> bool {
    let does_more = Flags::LOAD | Flags::STORE | Flags::SIDE_EFFECTS | Flags::TERMINATOR | Flags::CALL;
    desc.is(Flags::VALU | Flags::SALU) && !desc.is(does_more) && desc.format != Format::Pseudo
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
