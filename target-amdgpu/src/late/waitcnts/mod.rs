//! `si-insert-waitcnts`: waits for each load before its register is used again, with the largest count that is safe.
//!
//! Waits that are in the code already are merged with the new ones: a hard one always stays, and a soft one only if it
//! has something to wait for. No soft wait is left.
//!
//! A function waits for its caller's loads when it starts, and for its own before it returns, as does a shader
//! before its epilogue. gfx11's stores may stay in flight across all of these.

mod loops;
mod scoreboard;

use comber_amdgpu_mc::imm::Waitcnt;
use comber_amdgpu_mc::{Desc, Erratum, Flags, Format, Opcode, OperandName, Operation, Reg, op};
use comber_mir::analysis::UnitSet;
use comber_mir::{
    Block, Function, Inst, InstData, Loc, MemFlags, MemOperand, Operand, PhysReg, Position, RegFlags, Result, Table,
};

use self::scoreboard::{COUNTERS, Counter, Kinds, LDS, Scoreboard, Snapshot, Wait, slots};
use super::dataflow::solve;
use super::edit::{insert_before, is_vector, issued_or_exit, reads, register, with_imm, writes};
use crate::context::Context;
use crate::info::gpu::{Gpu, space};
use crate::info::instr::{NewInst, TargetInst};
use crate::info::registers::{VCC, phys};

const MSG_DEALLOC_VGPRS: i64 = 3;
/// A wait also stands for a later one if at most so many VALU instructions lie between them, and that one waits for at
/// most so many more operations.
const JOIN_DISTANCE: u32 = 3;
const JOIN_COUNT: u8 = 4;

#[derive(Clone)]
enum Edit {
    Erase(Inst),
    Wait(Position, Wait),
    /// Lets another wave have the VGPRs while this one's last stores finish.
    ReleaseVgprs(Inst),
    /// On gfx942, writing half of VCC leaves VCCZ stale.
    RefreshVccz(Inst),
}

pub(crate) fn insert_waitcnts(func: &mut Function, cx: &mut Context) -> Result<()> {
    let gpu = &cx.gpu;
    let writes_half_of_vcc = |data: &InstData| writes(data).any(|reg| reg.overlaps(VCC) && reg != VCC);
    let mut planner = Planner {
        func,
        gpu,
        board: Scoreboard::new(gpu.generation()),
        open: None,
        joins_waits: cx.options.opt_level > 0 && !func.is_foreign(),
        loop_reads: loops::reads_after_preheaders(func, gpu),
        releases_vgprs: gpu.features().early_vgpr_release
            && cx.options.opt_level > 0
            && gpu.waves_with_vgprs(cx.kernel.usage.vgprs) < gpu.max_waves(),
        is_callee: cx.kernel.is_callee && !func.is_foreign(),
        vccz_may_be_stale: gpu.has_erratum(Erratum::StaleVccz) && func.unordered_insts().any(writes_half_of_vcc),
    };
    let edits = solve(func, |block, state, edits| planner.visit(block, state, edits));
    edits.into_iter().for_each(|edit| apply(func, gpu, edit));
    Ok(())
}

struct Planner<'p, 'a> {
    func: &'p Function<'a>,
    gpu: &'p Gpu,
    board: Scoreboard,
    loop_reads: Table<Block, Option<UnitSet>>,
    /// Releasing VGPRs early is worth a message only where they limit occupancy.
    releases_vgprs: bool,
    is_callee: bool,
    vccz_may_be_stale: bool,
    /// The index of the last wait's edit, and for how many more ALU instructions it may also wait.
    open: Option<(usize, u32)>,
    joins_waits: bool,
}

impl Planner<'_, '_> {
    fn visit(&mut self, block: Block, state: &mut Snapshot, edits: &mut Vec<Edit>) {
        self.board.restore(state);
        let mut wait = Wait::NONE;
        if self.is_callee && block == self.func.entry() {
            self.assume_stores();
            wait = Wait::LOADS;
        }
        self.open = None;
        for inst in self.func.insts(block) {
            let data = &self.func[inst];
            let Some(desc) = issued_or_exit(self.func, data) else { continue };
            if self.absorb(data, desc, &mut wait) {
                edits.push(Edit::Erase(inst));
                continue;
            }
            self.require(data, desc, &mut wait);
            if desc.is(Flags::TERMINATOR) {
                self.require_before_loop(block, &mut wait);
                if self.is_callee && desc.is(Flags::RETURN) || data.mc() == Some(op::SI_RETURN_TO_EPILOG) {
                    let pending = COUNTERS.into_iter().filter(|&counter| self.board.exceeds(counter, 0));
                    pending.for_each(|counter| wait.tighten(counter, Wait::LOADS[counter]));
                }
            }
            if self.open.is_some() && wait != Wait::NONE {
                self.join_open_wait(&mut wait, edits);
            }
            self.flush(Position::Before(inst), &mut wait, edits);
            let is_uncounted = desc.is(Flags::VALU) && desc.format != Format::Ldsdir;
            self.open = self.open.filter(|open| open.1 > 0 && is_uncounted).map(|(at, left)| (at, left - 1));
            edits.extend(self.side_edit(inst, desc));
            self.count(data, desc);
        }
        self.require_before_loop(block, &mut wait);
        self.flush(Position::End(block), &mut wait, edits);
        self.board.save(state);
    }

    /// Other code has run, which may have left any number of stores in flight.
    fn assume_stores(&mut self) {
        if self.gpu.facts().counters.counts_stores_apart {
            self.board.issue(Counter::Vs, Kinds::UNORDERED | Kinds::SCRATCH, std::iter::empty());
        }
    }

    #[inline]
    fn flush(&mut self, at: Position, wait: &mut Wait, edits: &mut Vec<Edit>) {
        if *wait != Wait::NONE {
            self.board.apply(*wait);
            self.open = self.joins_waits.then_some((edits.len(), JOIN_DISTANCE));
            edits.push(Edit::Wait(at, std::mem::replace(wait, Wait::NONE)));
        }
    }

    /// Tightens the last wait instead of adding one.
    fn join_open_wait(&mut self, wait: &mut Wait, edits: &mut [Edit]) {
        if let Some(Edit::Wait(_, open)) = self.open.map(|(at, _)| &mut edits[at]) {
            // Only operations that are queued behind one another are sure to finish at about the same time.
            let is_close = |&counter: &Counter| {
                wait[counter] == Wait::ANY || open[counter].saturating_sub(wait[counter]) <= JOIN_COUNT
            };
            if COUNTERS.iter().all(is_close) {
                COUNTERS.iter().for_each(|&counter| open.tighten(counter, wait[counter]));
                self.board.apply(std::mem::replace(wait, Wait::NONE));
            }
        }
    }

    /// If the instruction is a wait, adds it to `wait` and returns true.
    #[inline]
    fn absorb(&self, data: &InstData, desc: &Desc, wait: &mut Wait) -> bool {
        let is_soft = desc.format == Format::Pseudo;
        let mut ask = |counter, count: u8| {
            if !is_soft || self.board.exceeds(counter, count) {
                wait.tighten(counter, count);
            }
        };
        match data.mc() {
            Some(op::S_WAITCNT | op::S_WAITCNT_soft) => {
                let generation = self.gpu.generation();
                let (asked, none) =
                    (Waitcnt::unpack(data.imm(OperandName::Simm16), generation), Waitcnt::none(generation));
                let counts = [
                    (Counter::Vm, asked.vm, none.vm),
                    (Counter::Lgkm, asked.lgkm, none.lgkm),
                    (Counter::Exp, asked.exp, none.exp),
                ];
                counts
                    .into_iter()
                    .filter(|(_, count, none)| count < none)
                    .for_each(|(counter, count, _)| ask(counter, count));
            }
            Some(op::S_WAITCNT_VSCNT | op::S_WAITCNT_VSCNT_soft)
                if register(data, OperandName::Src0) == Some(phys(Reg::NULL)) =>
            {
                ask(Counter::Vs, data.imm(OperandName::Simm16).try_into().unwrap_or(0));
            }
            Some(op::S_WAITCNT_lds_direct) => self.board.require(Counter::Vm, LDS..LDS + 1, wait),
            _ => return false,
        }
        true
    }

    /// Tightens `wait` to what must have finished before the instruction issues.
    #[inline]
    fn require(&self, data: &InstData, desc: &Desc, wait: &mut Wait) {
        let board = &self.board;
        if COUNTERS.iter().all(|&counter| board.kinds(counter).is_empty()) {
            return;
        }
        // Loads through the texture cache write their registers in order.
        let writes_in_order = desc.is(Flags::BUFFER | Flags::GLOBAL | Flags::SCRATCH)
            && !board.kinds(Counter::Vm).contains(Kinds::UNORDERED);
        for operand in data.regs() {
            let Some(reg) = operand.phys() else { continue };
            if operand.flags.contains(RegFlags::UNDEF) && operand.tied_to().is_some() {
                continue;
            }
            board.require(Counter::Lgkm, slots(reg), wait);
            if is_vector(reg) && !(operand.is_def() && writes_in_order) {
                board.require(Counter::Vm, slots(reg), wait);
            }
            if is_vector(reg) && !board.kinds(Counter::Exp).is_empty() && (operand.is_def() || !desc.is(Flags::EXP)) {
                board.require(Counter::Exp, slots(reg), wait);
            }
        }
        if desc.is(Flags::LOAD | Flags::STORE) && may_access_lds(data, desc) {
            board.require(Counter::Vm, LDS..LDS + 1, wait);
        }
        // A load in flight could refill the cache with what is stale.
        if matches!(desc.operation, Operation::BUFFER_GL0_INV | Operation::BUFFER_GL1_INV)
            && board.exceeds(Counter::Vm, 0)
        {
            wait.tighten(Counter::Vm, 0);
        }
        // The scalar cache could otherwise see a store that comes after the load.
        if desc.is(Flags::VMEM)
            && desc.is(Flags::STORE)
            && !desc.is(Flags::SCRATCH | Flags::LDS_DMA)
            && board.kinds(Counter::Lgkm).contains(Kinds::VARIABLE)
        {
            wait.tighten(Counter::Lgkm, 0);
        }
    }

    fn require_before_loop(&self, block: Block, wait: &mut Wait) {
        let Some(read) = self.loop_reads[block].as_ref().filter(|_| !self.board.kinds(Counter::Vm).is_empty()) else {
            return;
        };
        let mut needed = Wait::NONE;
        for slot in (0..LDS).filter(|slot| read.overlaps(PhysReg { first: 2 * slot, units: 2 })) {
            self.board.require(Counter::Vm, slot..slot + 1, &mut needed);
        }
        wait.tighten(Counter::Vm, needed[Counter::Vm]);
    }

    #[inline]
    fn side_edit(&self, inst: Inst, desc: &Desc) -> Option<Edit> {
        match desc.operation {
            Operation::S_ENDPGM if self.releases_vgprs => {
                let stores = self.board.kinds(Counter::Vs);
                (!stores.is_empty() && !stores.contains(Kinds::SCRATCH)).then_some(Edit::ReleaseVgprs(inst))
            }
            Operation::S_CBRANCH_VCCZ | Operation::S_CBRANCH_VCCNZ if self.vccz_may_be_stale => {
                let earlier = self.func.insts_rev(self.func[inst].block());
                let last_write = earlier.flat_map(|inst| writes(&self.func[inst])).find(|reg| reg.overlaps(VCC));
                (last_write != Some(VCC)).then_some(Edit::RefreshVccz(inst))
            }
            _ => None,
        }
    }

    /// Puts the instruction on the counters that it raises.
    #[inline]
    fn count(&mut self, data: &InstData, desc: &Desc) {
        let results = || data.defs().iter().filter_map(|def| def.phys()).flat_map(slots);
        if desc.operation == Operation::BUFFER_WBL2 {
            self.board.issue(Counter::Vm, Kinds::UNORDERED, results());
        } else if desc.is(Flags::VMEM) && desc.is(Flags::LOAD | Flags::STORE) {
            self.count_vector_memory(data, desc);
        } else if desc.is(Flags::DS) {
            let is_gds = data.imm(OperandName::Gds) != 0;
            self.board.issue(Counter::Lgkm, if is_gds { Kinds::UNORDERED } else { Kinds::ORDERED }, results());
        } else if desc.is(Flags::SMEM) || is_message(desc.operation) {
            let is_constant = |mem: &MemOperand| {
                mem.flags.contains(MemFlags::INVARIANT) || matches!(mem.space, space::CONSTANT | space::CONSTANT_32BIT)
            };
            let variable = if data.mem().iter().all(is_constant) { Kinds::empty() } else { Kinds::VARIABLE };
            self.board.issue(Counter::Lgkm, Kinds::UNORDERED | variable, results());
        } else if matches!(desc.format, Format::Exp | Format::Ldsdir) {
            let held = reads(data).chain(writes(data)).filter(|&reg| is_vector(reg));
            self.board.issue(Counter::Exp, Kinds::UNORDERED, held.flat_map(slots));
        } else if desc.is(Flags::CALL) && !self.func.is_foreign() {
            self.board.apply(Wait::LOADS);
            self.assume_stores();
        }
    }

    fn count_vector_memory(&mut self, data: &InstData, desc: &Desc) {
        let results = || data.defs().iter().filter_map(|def| def.phys()).flat_map(slots);
        // On gfx942 a flat access may leave either counter early, whichever memory it goes to.
        let order = if is_flat(desc) && !self.gpu.facts().counters.flat_in_order {
            Kinds::UNORDERED | Kinds::FLAT
        } else {
            Kinds::ORDERED
        };
        if self.gpu.facts().counters.counts_stores_apart && data.defs().is_empty() {
            let may_be_stack = desc.is(Flags::SCRATCH) || is_flat(desc);
            self.board.issue(Counter::Vs, if may_be_stack { order | Kinds::SCRATCH } else { order }, results());
        } else {
            self.board.issue(Counter::Vm, order, results().chain(desc.is(Flags::LDS_DMA).then_some(LDS)));
        }
        if is_flat(desc) {
            self.board.issue(Counter::Lgkm, order, results());
        }
    }
}

/// Whether it takes a generic address.
fn is_flat(desc: &Desc) -> bool {
    desc.is(Flags::FLAT) && !desc.is(Flags::GLOBAL | Flags::SCRATCH)
}

fn may_access_lds(data: &InstData, desc: &Desc) -> bool {
    desc.is(Flags::DS) || is_flat(desc) && data.mem().iter().all(|mem| mem.space != space::GLOBAL)
}

fn is_message(operation: Operation) -> bool {
    use Operation::*;
    matches!(operation, S_SENDMSG | S_SENDMSGHALT | S_SENDMSG_RTN_B32 | S_SENDMSG_RTN_B64 | S_MEMTIME | S_MEMREALTIME)
}

fn apply(func: &mut Function, gpu: &Gpu, edit: Edit) {
    let mut insert = |at: Position, opcode: Opcode, operands: &[Operand]| match at {
        Position::Before(next) => insert_before(func, gpu, next, NewInst::of(opcode, operands)),
        Position::End(_) => _ = NewInst::of(opcode, operands).insert(gpu, func, at, Loc::NONE),
    };
    match edit {
        Edit::Erase(inst) => func.erase(inst),
        Edit::Wait(at, wait) => {
            let counts = Waitcnt { vm: wait[Counter::Vm], exp: wait[Counter::Exp], lgkm: wait[Counter::Lgkm] };
            if [counts.vm, counts.exp, counts.lgkm] != [Wait::ANY; 3] {
                insert(at, op::S_WAITCNT, &[counts.pack(gpu.generation()).into()]);
            }
            if wait[Counter::Vs] != Wait::ANY {
                insert(at, op::S_WAITCNT_VSCNT, &[phys(Reg::NULL).into(), i64::from(wait[Counter::Vs]).into()]);
            }
        }
        Edit::ReleaseVgprs(end) => {
            // gfx11 needs a wait state before this message.
            insert_before(func, gpu, end, with_imm(op::S_NOP, 0));
            insert_before(func, gpu, end, with_imm(op::S_SENDMSG, MSG_DEALLOC_VGPRS));
        }
        Edit::RefreshVccz(branch) => insert(Position::Before(branch), op::S_MOV_B64, &[VCC.into(), VCC.into()]),
    }
}
