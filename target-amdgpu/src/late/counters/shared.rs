//! The families in which LDS and scalar memory share a counter, and `s_waitcnt` waits for three counters at once.

use comber_amdgpu_mc::imm::Waitcnt;
use comber_amdgpu_mc::{Generation, OperandName, Reg, op};
use comber_mir::InstData;

use super::{Counter, CounterRules, Events, Firmness, Wait};
use crate::info::instr::{NewInst, TargetInst};
use crate::info::registers::phys;
use crate::late::edit::{register, with_imm};

// The three fields of `s_waitcnt`.
const VMCNT: Counter = Counter::Load;
const LGKMCNT: Counter = Counter::Lds;
const EXPCNT: Counter = Counter::Export;
/// The counter that `s_waitcnt_vscnt` waits for.
const VSCNT: Counter = Counter::Store;
const VSCNT_LIMIT: u8 = 63;

/// From section 4.4 of the CDNA3 manual. CDNA2 and CDNA4 count alike.
pub(super) static CDNA: CounterRules = CounterRules {
    events: Events {
        vector_load: VMCNT,
        vector_store: VMCNT,
        load_to_lds: Some(VMCNT),
        write_back: VMCNT,
        invalidate: None,
        lds: LGKMCNT,
        scalar_memory: LGKMCNT,
        message: LGKMCNT,
        export: EXPCNT,
    },
    limits: from_fields(Waitcnt::none(Generation::Cdna3)),
    foreign_waits: &[],
    decode: |data| decode_waitcnt(data, Generation::Cdna3),
    encode: |wait, firmness, emit| encode_waitcnt(wait, firmness, Generation::Cdna3, emit),
};

/// From section 5.6 of the RDNA3 manual.
pub(super) static RDNA3: CounterRules = CounterRules {
    events: Events {
        vector_load: VMCNT,
        vector_store: VSCNT,
        load_to_lds: None,
        write_back: VMCNT,
        invalidate: None,
        lds: LGKMCNT,
        scalar_memory: LGKMCNT,
        message: LGKMCNT,
        export: EXPCNT,
    },
    limits: from_fields(Waitcnt::none(Generation::Rdna3)).with(VSCNT, VSCNT_LIMIT),
    foreign_waits: &[],
    decode: |data| decode_waitcnt(data, Generation::Rdna3).or_else(|| decode_vscnt(data)),
    encode: |wait, firmness, emit| {
        encode_waitcnt(wait, firmness, Generation::Rdna3, emit);
        encode_vscnt(wait, firmness, emit);
    },
};

const fn from_fields(fields: Waitcnt) -> Wait {
    Wait::NONE.with(VMCNT, fields.vm).with(LGKMCNT, fields.lgkm).with(EXPCNT, fields.exp)
}

/// Reads an `s_waitcnt`, whose fields are laid out as in `layout`.
fn decode_waitcnt(data: &InstData, layout: Generation) -> Option<Wait> {
    if !matches!(data.mc()?, op::S_WAITCNT | op::S_WAITCNT_soft) {
        return None;
    }
    let limits = from_fields(Waitcnt::none(layout));
    let mut wait = from_fields(Waitcnt::unpack(data.imm(OperandName::Simm16), layout));
    for counter in Counter::ALL {
        if wait[counter] == limits[counter] {
            wait[counter] = Wait::ANY;
        }
    }
    Some(wait)
}

fn encode_waitcnt(wait: Wait, firmness: Firmness, layout: Generation, emit: &mut dyn FnMut(NewInst)) {
    let fields = Waitcnt { vm: wait[VMCNT], exp: wait[EXPCNT], lgkm: wait[LGKMCNT] };
    if from_fields(fields) == Wait::NONE {
        return;
    }
    let opcode = match firmness {
        Firmness::Hard => op::S_WAITCNT,
        Firmness::Soft => op::S_WAITCNT_soft,
    };
    emit(with_imm(opcode, fields.pack(layout)));
}

/// Reads an `s_waitcnt_vscnt`, unless a register adds to its count.
fn decode_vscnt(data: &InstData) -> Option<Wait> {
    let is_vscnt = matches!(data.mc()?, op::S_WAITCNT_VSCNT | op::S_WAITCNT_VSCNT_soft);
    if !is_vscnt || register(data, OperandName::Src0) != Some(phys(Reg::NULL)) {
        return None;
    }
    let count = u8::try_from(data.imm(OperandName::Simm16)).unwrap_or(0);
    Some(Wait::NONE.with(VSCNT, count))
}

fn encode_vscnt(wait: Wait, firmness: Firmness, emit: &mut dyn FnMut(NewInst)) {
    if wait[VSCNT] == Wait::ANY {
        return;
    }
    let opcode = match firmness {
        Firmness::Hard => op::S_WAITCNT_VSCNT,
        Firmness::Soft => op::S_WAITCNT_VSCNT_soft,
    };
    emit(NewInst::of(opcode, &[phys(Reg::NULL).into(), i64::from(wait[VSCNT]).into()]));
}
