//! `amdgpu-wait-sgpr-hazards`: avoids [`Erratum::RewrittenSgprs`], by section 5.7 of the RDNA4 manual.
//!
//! Once the VALU has read either register of an aligned pair of SGPRs, the pair is *exposed* for good: an ALU's write
//! to it is no longer sure to be waited for. So a read that follows such a write gets an `s_wait_alu`. That some
//! instructions wait by themselves is from LLVM's pass of this name.
//!
//! Needs physical registers. All scalar registers fit in one number, so each instruction costs a few operations on bits.

use comber_amdgpu_mc::{Desc, Erratum, Flags, OperandName, Operation, Reg, RegFile};
use comber_mir::{CallingConv, Function, InstData, PhysReg, Result, Scratch};

use super::cure::{Cure, depctr};
use crate::context::Context;
use crate::info::calling_conv::Convention;
use crate::info::instr::TargetInst;
use crate::info::registers::{UNITS_PER_WORD, VCC, phys};
use crate::late::calls::Calls;
use crate::late::dataflow::{State, solve};
use crate::late::edit::registers;

/// A bit for each SGPR and each trap temporary, at its number in MIR, and then two for VCC.
type Scalars = u128;

const UNITS: u16 = UNITS_PER_WORD as u16;
const LAST_TTMP: PhysReg = phys(Reg::new(RegFile::Ttmp, 15, 1));
const VCC_BITS: Scalars = 0b11 << (Scalars::BITS - 2);
/// The first register of each aligned pair.
const EVEN: Scalars = Scalars::MAX / 3;

pub(crate) fn wait_for_rewritten_sgprs(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    if !cx.gpu.has_erratum(Erratum::RewrittenSgprs) {
        return Ok(());
    }
    let follows_other_code = is_called(cx.info.signature(func).conv);
    let waits = solve(func, scratch, |block, start: &Writes, writes, waits| {
        *writes = *start;
        if follows_other_code && block == func.entry() {
            writes.exposed = Scalars::MAX;
        }
        for (inst, data) in func.entries(block) {
            let Some(desc) = Calls::Guarded.issued_or_exit(data) else { continue };
            let fields = writes.issue(data, desc);
            if fields != 0 {
                waits.push((inst, fields));
            }
        }
    });
    for (inst, fields) in waits {
        Cure::WaitBefore(fields).apply(func, &cx.gpu, inst);
    }
    Ok(())
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Writes {
    /// Both registers of each exposed pair.
    exposed: Scalars,
    /// The exposed registers that the SALU may still be writing.
    by_salu: Scalars,
    /// The exposed registers that the VALU may still be writing.
    by_valu: Scalars,
}

impl State<'_> for Writes {
    fn new(_: &Scratch) -> Self {
        Writes::default()
    }

    fn join(&mut self, other: &Writes) -> bool {
        let known = *self;
        self.exposed |= other.exposed;
        self.by_salu |= other.by_salu;
        self.by_valu |= other.by_valu;
        *self != known
    }
}

impl Writes {
    /// Takes in an instruction, and returns the fields of [`depctr`] that it has to wait for.
    #[inline]
    fn issue(&mut self, data: &InstData, desc: &Desc) -> i64 {
        if desc.is(Flags::SMEM | Flags::BUFFER) {
            self.finish(depctr::SA_SDST | depctr::VA_SDST | depctr::VA_VCC);
            return 0;
        }
        if desc.operation == Operation::S_WAITCNT_DEPCTR {
            self.finish(!data.imm(OperandName::Simm16));
            return 0;
        }
        if !desc.is(Flags::VALU | Flags::SALU) {
            return 0;
        }
        let Access { read, written } = Access::of(data, desc);
        if desc.is(Flags::VALU) { self.issue_valu(read, written) } else { self.issue_salu(read, written, desc) }
    }

    #[inline]
    fn issue_valu(&mut self, read: Scalars, written: Scalars) -> i64 {
        if read | written == 0 {
            return 0;
        }
        let fields = self.await_writes(read);
        self.exposed |= whole_pairs(read);
        self.by_valu |= written & self.exposed;
        self.by_salu &= !(written & VCC_BITS);
        fields
    }

    #[inline]
    fn issue_salu(&mut self, read: Scalars, written: Scalars, desc: &Desc) -> i64 {
        let awaited = if goes_to_other_code(desc) {
            Scalars::MAX
        } else {
            // Before the SALU reads a register, hardware waits for all the VALU's writes of that kind.
            if read & self.exposed & !VCC_BITS != 0 {
                self.finish(depctr::VA_SDST);
            }
            if read & VCC_BITS != 0 {
                self.finish(depctr::VA_VCC);
            }
            read
        };
        let fields = self.await_writes(awaited);
        if desc.is(Flags::CALL) {
            self.exposed = Scalars::MAX;
        }
        self.by_salu |= written & self.exposed;
        self.by_valu &= !(written & VCC_BITS);
        fields
    }

    /// Returns the fields that wait for the writes to these registers, and takes that wait to have passed.
    #[inline]
    fn await_writes(&mut self, read: Scalars) -> i64 {
        let mut fields = 0;
        if read & self.by_salu != 0 {
            fields |= depctr::SA_SDST;
        }
        if read & self.by_valu & !VCC_BITS != 0 {
            fields |= depctr::VA_SDST;
        }
        if read & self.by_valu & VCC_BITS != 0 {
            fields |= depctr::VA_VCC;
        }
        self.finish(fields);
        fields
    }

    /// Notes a wait until the fields that are all ones here have counted down to zero.
    #[inline]
    fn finish(&mut self, fields: i64) {
        let has = |field: i64| fields & field == field;
        if has(depctr::SA_SDST) {
            self.by_salu = 0;
        }
        if has(depctr::VA_SDST) {
            self.by_valu &= VCC_BITS;
        }
        if has(depctr::VA_VCC) {
            self.by_valu &= !VCC_BITS;
        }
    }
}

/// The scalar registers that an instruction really reads and writes, without those that only say what is live.
struct Access {
    read: Scalars,
    written: Scalars,
}

impl Access {
    #[inline]
    fn of(data: &InstData, desc: &Desc) -> Access {
        let mut access = Access { read: 0, written: 0 };
        let listed = desc.operands().len() + desc.implicit_defs().len() + desc.implicit_uses().len();
        for (reg, operand) in registers(data.operands().get(..listed).unwrap_or(data.operands())) {
            if reg.first > VCC.first + VCC.units {
                continue;
            }
            if operand.is_def() {
                access.written |= bits_of(reg);
            } else {
                access.read |= bits_of(reg);
            }
        }
        // The halves of VCC share one counter.
        if access.read & VCC_BITS != 0 {
            access.read |= VCC_BITS;
        }
        access
    }
}

/// The bits of a register. One that is neither SGPRs, trap temporaries nor VCC has none.
#[inline]
fn bits_of(reg: PhysReg) -> Scalars {
    let first = if reg.first <= LAST_TTMP.first + 1 {
        u32::from(reg.first / UNITS)
    } else if VCC.covers(reg) {
        VCC_BITS.trailing_zeros() + u32::from((reg.first - VCC.first) / UNITS)
    } else {
        return 0;
    };
    let words = reg.units.div_ceil(UNITS);
    Scalars::from((1u64 << words) - 1) << first
}

fn whole_pairs(parts: Scalars) -> Scalars {
    let firsts = (parts | (parts >> 1)) & EVEN;
    firsts | (firsts << 1)
}

/// Whether other code may have run on the wave before a function of this convention.
fn is_called(conv: CallingConv) -> bool {
    conv != CallingConv::Kernel && !Convention::of(conv).is_some_and(Convention::is_shader)
}

/// Whether the wave goes on in code that knows nothing of our writes.
fn goes_to_other_code(desc: &Desc) -> bool {
    match desc.operation {
        Operation::S_ENDPGM | Operation::S_ENDPGM_SAVED => false,
        Operation::S_SETPC_B64 => true,
        _ => desc.is(Flags::CALL | Flags::RETURN),
    }
}
