//! `amdgpu-insert-delay-alu`: tells the sequencer which ALU instructions will stall, so that it runs another wave
//! meanwhile (RDNA3 5.7).
//!
//! `s_delay_alu` is a hint, and code is right without it. So the state just follows the layout, whatever the edges.

use comber_amdgpu_mc::{Desc, Flags, Format, OperandName, Operation, op};
use comber_mir::{Function, Inst, InstData, InstFlags, PhysReg, Result, Scratch};
use smallvec::SmallVec;

use super::edit::{is_vector, issued, with_imm, writes};
use crate::context::Context;
use crate::info::gpu::Gpu;
use crate::info::instr::TargetInst;

/// Where a hint holds the distance to a second instruction.
const SKIP_SHIFT: u32 = 4;
/// Where a hint holds that instruction's dependency.
const SECOND_SHIFT: u32 = 7;
const MAX_SKIP: i64 = 5;

/// The codes for a dependency on each of the last VALU instructions, the nearest first.
const VALU_CODES: [i64; 4] = [1, 2, 3, 4];
/// The codes for a dependency on each of the last transcendental instructions, the nearest first.
const TRANS_CODES: [i64; 3] = [5, 6, 7];
/// The codes for a wait of one, two and three cycles for the SALU.
const SALU_CODES: [i64; 3] = [9, 10, 11];

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Trans,
    Valu,
    Salu,
}

impl Unit {
    const ALL: [Unit; 3] = [Unit::Trans, Unit::Valu, Unit::Salu];

    fn of(desc: &Desc) -> Option<Unit> {
        if desc.is(Flags::TRANS) {
            Some(Unit::Trans)
        } else if desc.is(Flags::VALU) {
            Some(Unit::Valu)
        } else if desc.is(Flags::SALU) && desc.format != Format::Sopp {
            Some(Unit::Salu)
        } else {
            None
        }
    }
}

/// A result that is not ready yet.
#[derive(Clone, Copy)]
struct Pending {
    reg: PhysReg,
    unit: Unit,
    cycles_left: u16,
    /// How many instructions back it is, among those of its unit.
    distance: u16,
}

impl Pending {
    /// The code for a dependency on it, if it is near enough to have one.
    fn code(&self) -> Option<i64> {
        let between = usize::from(self.distance) - 1;
        match self.unit {
            Unit::Valu => VALU_CODES.get(between).copied(),
            Unit::Trans => TRANS_CODES.get(between).copied(),
            Unit::Salu => {
                let cycles = usize::from(self.cycles_left).min(SALU_CODES.len());
                Some(SALU_CODES[cycles - 1])
            }
        }
    }
}

/// A hint that has room for a second dependency.
#[derive(Clone, Copy)]
struct OpenHint {
    inst: Inst,
    /// How many instructions follow it.
    skip: i64,
}

impl OpenHint {
    /// The same hint one instruction later, if it still reaches that far.
    fn passed(self) -> Option<OpenHint> {
        if self.skip < MAX_SKIP { Some(OpenHint { skip: self.skip + 1, ..self }) } else { None }
    }
}

pub(crate) fn insert_delays(func: &mut Function, cx: &mut Context, _: &mut Scratch) -> Result<()> {
    if !cx.gpu.features().delay_hints {
        return Ok(());
    }
    let mut pending: Vec<Pending> = Vec::new();
    for block in func.layout().to_vec() {
        let mut open = None;
        let mut cursor = func.cursor(block);
        while let Some(inst) = cursor.next(func) {
            let data = &func[inst];
            let Some(opcode) = data.mc() else { continue };
            let Some(desc) = issued(data) else { continue };
            let codes = take_dependencies(&mut pending, data, desc);
            advance(&mut pending, data, desc, cx.gpu.cost_of(opcode).latency);
            if codes.is_empty() || data.flags.contains(InstFlags::BUNDLED) {
                open = open.and_then(OpenHint::passed);
            } else {
                open = add_hint(func, &cx.gpu, inst, &codes, open);
            }
        }
    }
    Ok(())
}

/// States the first two dependencies of `inst`, and returns the hint that has room left, if any.
fn add_hint(func: &mut Function, gpu: &Gpu, inst: Inst, codes: &[i64], open: Option<OpenHint>) -> Option<OpenHint> {
    if let &[first, second, ..] = codes {
        with_imm(op::S_DELAY_ALU, first | (second << SECOND_SHIFT)).insert_before(gpu, func, inst);
        return None;
    }
    let Some(open) = open else {
        let hint = with_imm(op::S_DELAY_ALU, codes[0]).insert_before(gpu, func, inst);
        return Some(OpenHint { inst: hint, skip: 1 });
    };
    let first = func[open.inst].imm(OperandName::Simm16);
    func[open.inst].set(OperandName::Simm16, first | (open.skip << SKIP_SHIFT) | (codes[0] << SECOND_SHIFT));
    None
}

/// The code of the nearest dependency on each unit. What the instruction waits for is then no longer pending.
#[inline]
fn take_dependencies(pending: &mut Vec<Pending>, data: &InstData, desc: &Desc) -> SmallVec<[i64; Unit::ALL.len()]> {
    let mut codes = SmallVec::new();
    if pending.is_empty() {
        return codes;
    }
    let Some(consumer) = Unit::of(desc) else { return codes };
    let sources = &data.operands()[data.defs().len()..desc.operands().len()];
    let is_source = |reg: PhysReg| sources.iter().filter_map(|source| source.phys()).any(|it| it.overlaps(reg));
    for unit in Unit::ALL {
        // Hardware itself holds the SALU back until the VALU has written an SGPR.
        if consumer == Unit::Salu && unit != Unit::Salu {
            continue;
        }
        if let Some(&nearest) = pending.iter().rfind(|result| result.unit == unit && is_source(result.reg)) {
            codes.extend(nearest.code());
            pending.retain(|result| result.unit != unit || result.distance < nearest.distance);
        }
    }
    codes
}

/// Lets the instruction's cycle pass, and adds its own results.
#[inline]
fn advance(pending: &mut Vec<Pending>, data: &InstData, desc: &Desc, latency: u16) {
    if desc.is(Flags::TERMINATOR) {
        pending.clear();
    }
    let unit = Unit::of(desc);
    let drains_valu = desc.is(Flags::VMEM | Flags::DS | Flags::EXP) || desc.operation == Operation::S_WAITCNT_DEPCTR;
    pending.retain_mut(|result| {
        result.cycles_left -= 1;
        if Some(result.unit) == unit {
            result.distance += 1;
        }
        let is_drained = drains_valu && is_vector(result.reg);
        result.cycles_left > 0 && !is_drained
    });
    if let Some(unit) = unit
        && latency > 1
    {
        pending.extend(writes(data).map(|reg| Pending { reg, unit, cycles_left: latency - 1, distance: 1 }));
    }
}
