//! The families that have a counter and a wait for each kind of operation, and two waits for pairs of them.

use comber_amdgpu_mc::imm::CombinedWait;
use comber_amdgpu_mc::{Opcode, OperandName, op};
use comber_mir::InstData;

use super::{Counter, CounterRules, Events, Firmness, Wait};
use crate::info::instr::{NewInst, TargetInst};
use crate::late::edit::with_imm;

/// From section 5.7.1 of the RDNA4 manual.
pub(super) static RDNA4: CounterRules = CounterRules {
    events: Events {
        vector_load: Counter::Load,
        vector_store: Counter::Store,
        load_to_lds: None,
        write_back: Counter::Store,
        invalidate: Some(Counter::Load),
        lds: Counter::Lds,
        scalar_memory: Counter::Scalar,
        message: Counter::Scalar,
        export: Counter::Export,
    },
    limits: LIMITS,
    foreign_waits: &[op::S_WAIT_SAMPLECNT, op::S_WAIT_BVHCNT],
    decode,
    encode,
};

const LIMITS: Wait = Wait::NONE
    .with(Counter::Load, 63)
    .with(Counter::Store, 63)
    .with(Counter::Lds, 63)
    .with(Counter::Scalar, 31)
    .with(Counter::Export, 7);

/// The waits for one counter.
struct Single {
    counter: Counter,
    hard: Opcode,
    soft: Opcode,
}

const SINGLES: [Single; Counter::COUNT] = [
    Single { counter: Counter::Load, hard: op::S_WAIT_LOADCNT, soft: op::S_WAIT_LOADCNT_soft },
    Single { counter: Counter::Scalar, hard: op::S_WAIT_KMCNT, soft: op::S_WAIT_KMCNT_soft },
    Single { counter: Counter::Store, hard: op::S_WAIT_STORECNT, soft: op::S_WAIT_STORECNT_soft },
    Single { counter: Counter::Lds, hard: op::S_WAIT_DSCNT, soft: op::S_WAIT_DSCNT_soft },
    // The memory model never waits for exports, so there is no soft wait for them.
    Single { counter: Counter::Export, hard: op::S_WAIT_EXPCNT, soft: op::S_WAIT_EXPCNT },
];

/// The waits for LDS and one other counter. They have no soft forms.
const COMBINED: [(Counter, Opcode); 2] =
    [(Counter::Load, op::S_WAIT_LOADCNT_DSCNT), (Counter::Store, op::S_WAIT_STORECNT_DSCNT)];

fn decode(data: &InstData) -> Option<Wait> {
    let opcode = data.mc()?;
    let operand = data.get(OperandName::Simm16)?.imm()?;
    if let Some(&(counter, _)) = COMBINED.iter().find(|&&(_, combined)| combined == opcode) {
        let CombinedWait { memory, ds } = CombinedWait::unpack(operand);
        let wait = with_field(Wait::NONE, counter, memory.into());
        return Some(with_field(wait, Counter::Lds, ds.into()));
    }
    let single = SINGLES.iter().find(|single| opcode == single.hard || opcode == single.soft)?;
    Some(with_field(Wait::NONE, single.counter, operand))
}

/// Adds the count in an instruction's field. Hardware reads only as many bits as the counter has.
fn with_field(wait: Wait, counter: Counter, field: i64) -> Wait {
    let count = field as u8 & LIMITS[counter];
    if count == LIMITS[counter] { wait } else { wait.with(counter, count) }
}

fn encode(mut wait: Wait, firmness: Firmness, emit: &mut dyn FnMut(NewInst)) {
    for (counter, opcode) in COMBINED {
        if firmness == Firmness::Hard && wait[counter] != Wait::ANY && wait[Counter::Lds] != Wait::ANY {
            emit(with_imm(opcode, CombinedWait { memory: wait[counter], ds: wait[Counter::Lds] }.pack()));
            wait[counter] = Wait::ANY;
            wait[Counter::Lds] = Wait::ANY;
        }
    }
    for Single { counter, hard, soft } in SINGLES {
        if wait[counter] == Wait::ANY {
            continue;
        }
        let opcode = match firmness {
            Firmness::Hard => hard,
            Firmness::Soft => soft,
        };
        emit(with_imm(opcode, wait[counter].into()));
    }
}
