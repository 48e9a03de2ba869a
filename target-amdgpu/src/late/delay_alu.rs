//! `amdgpu-insert-delay-alu`: tells gfx11 which ALU instructions will stall, so that it runs another wave (RDNA3 5.7).
//!
//! `s_delay_alu` is a hint, and code is right without it. So the state just follows the layout, whatever the edges.

use comber_amdgpu_mc::{Desc, Flags, Format, OperandName, Operation, op};
use comber_mir::{Function, Inst, InstData, InstFlags, PhysReg, Result};
use smallvec::SmallVec;

use super::edit::{is_vector, issued, with_imm, writes};
use crate::context::Context;
use crate::info::instr::TargetInst;

/// Where the distance to a second instruction, and that one's dependency, go.
const SKIP_SHIFT: u32 = 4;
const SECOND_SHIFT: u32 = 7;
const MAX_SKIP: i64 = 5;

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Trans,
    Valu,
    Salu,
}

impl Unit {
    fn of(desc: &Desc) -> Option<Unit> {
        match () {
            _ if desc.is(Flags::TRANS) => Some(Unit::Trans),
            _ if desc.is(Flags::VALU) => Some(Unit::Valu),
            _ => (desc.is(Flags::SALU) && desc.format != Format::Sopp).then_some(Unit::Salu),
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
    /// The dependency's code, if it is near enough to have one.
    fn code(&self) -> Option<i64> {
        let (before_first, count, number) = match self.unit {
            Unit::Valu => (0, 4, self.distance),
            Unit::Trans => (4, 3, self.distance),
            Unit::Salu => (8, 3, self.cycles_left.min(3)),
        };
        (number <= count).then_some(before_first + i64::from(number))
    }
}

pub(crate) fn insert_delays(func: &mut Function, cx: &mut Context) -> Result<()> {
    if !cx.gpu.features().delay_hints {
        return Ok(());
    }
    let mut pending: Vec<Pending> = Vec::new();
    for block in func.layout().to_vec() {
        // The last hint if it has room for a second dependency, and how many instructions follow it.
        let mut open: Option<(Inst, i64)> = None;
        let mut cursor = func.cursor(block);
        while let Some(inst) = cursor.next(func) {
            let data = &func[inst];
            let (Some(opcode), Some(desc)) = (data.mc(), issued(data)) else { continue };
            let is_bundled = data.flags.contains(InstFlags::BUNDLED);
            let codes = dependencies(&mut pending, data, desc);
            advance(&mut pending, data, desc, cx.gpu.cost_of(opcode).latency);
            let mut hint = |value: i64| with_imm(op::S_DELAY_ALU, value).insert_before(&cx.gpu, func, inst);
            open = match (&codes[..], open) {
                _ if is_bundled || codes.is_empty() => {
                    open.filter(|&(_, skip)| skip < MAX_SKIP).map(|(at, skip)| (at, skip + 1))
                }
                ([code], Some((at, skip))) => {
                    let value = func[at].imm(OperandName::Simm16) | skip << SKIP_SHIFT | code << SECOND_SHIFT;
                    func[at].set(OperandName::Simm16, value);
                    None
                }
                ([code], None) => Some((hint(*code), 1)),
                _ => {
                    hint(codes[0] | codes[1] << SECOND_SHIFT);
                    None
                }
            };
        }
    }
    Ok(())
}

/// The nearest dependency on each unit. What the instruction waits for is then no longer pending.
#[inline]
fn dependencies(pending: &mut Vec<Pending>, data: &InstData, desc: &Desc) -> SmallVec<[i64; 3]> {
    let mut codes = SmallVec::new();
    let Some(consumer) = Unit::of(desc).filter(|_| !pending.is_empty()) else { return codes };
    let sources = &data.operands()[data.defs().len()..desc.operands().len()];
    let is_source =
        |result: &Pending| sources.iter().filter_map(|source| source.phys()).any(|reg| reg.overlaps(result.reg));
    for unit in [Unit::Trans, Unit::Valu, Unit::Salu] {
        // Hardware itself holds the SALU back until the VALU has written an SGPR.
        let is_hinted = consumer != Unit::Salu || unit == Unit::Salu;
        if let Some(&nearest) = pending.iter().rfind(|result| is_hinted && result.unit == unit && is_source(result)) {
            codes.extend(nearest.code());
            pending.retain(|result| result.unit != unit || result.distance < nearest.distance);
        }
    }
    codes
}

#[inline]
fn advance(pending: &mut Vec<Pending>, data: &InstData, desc: &Desc, latency: u16) {
    let unit = Unit::of(desc);
    let drains_valu = desc.is(Flags::VMEM | Flags::DS | Flags::EXP) || desc.operation == Operation::S_WAITCNT_DEPCTR;
    pending.retain_mut(|result| {
        result.cycles_left -= 1;
        result.distance += u16::from(Some(result.unit) == unit);
        result.cycles_left > 0 && !desc.is(Flags::TERMINATOR) && !(drains_valu && is_vector(result.reg))
    });
    if let Some(unit) = unit.filter(|_| latency > 1) {
        pending.extend(writes(data).map(|reg| Pending { reg, unit, cycles_left: latency - 1, distance: 1 }));
    }
}
