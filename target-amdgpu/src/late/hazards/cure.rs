//! The instructions that end RDNA's hazards.

use comber_amdgpu_mc::{OperandName, op};
use comber_mir::{Function, Inst, Operand, PhysReg, RegFlags, RegOperand};

use crate::info::gpu::Gpu;
use crate::info::instr::{NewInst, TargetInst};
use crate::late::edit::{insert_after, insert_before, with_imm};

/// The fields of `s_waitcnt_depctr`, which RDNA4 calls `s_wait_alu`.
/// Clearing one waits until no such access is in flight.
pub(super) mod depctr {
    /// Every field at its largest value, which waits for nothing.
    pub const NONE: i64 = 0xff9f;
    /// The VALU's writes to VGPRs.
    pub const VA_VDST: i64 = 0xf000;
    /// The VALU's writes to SGPRs.
    pub const VA_SDST: i64 = 0x0e00;
    /// The VALU's writes to VCC.
    pub const VA_VCC: i64 = 0x0002;
    /// Vector memory's reads of VGPRs.
    pub const VM_VSRC: i64 = 0x001c;
    /// The SALU's writes.
    pub const SA_SDST: i64 = 0x0001;
}

/// What is added next to an instruction.
#[derive(Clone, Copy)]
pub(super) enum Cure {
    /// A wait for these fields of [`depctr`], before the instruction.
    WaitBefore(i64),
    /// A wait for these fields of [`depctr`], after the instruction.
    WaitAfter(i64),
    ScalarNop,
    VectorNop,
    /// The SALU moves this pair to itself, so that a wait can follow the write.
    ScalarMove(PhysReg),
    /// The VALU moves this register to itself, since hardware drops a `v_nop` that follows `v_cmpx`.
    VectorMove(PhysReg),
}

impl Cure {
    pub fn apply(self, func: &mut Function, gpu: &Gpu, inst: Inst) {
        match self {
            Cure::WaitBefore(fields) => insert_before(func, gpu, inst, wait_for(fields)),
            Cure::WaitAfter(fields) => insert_after(func, gpu, inst, wait_for(fields)),
            Cure::ScalarNop => insert_before(func, gpu, inst, NewInst::new(op::S_NOP)),
            Cure::VectorNop => insert_before(func, gpu, inst, NewInst::new(op::V_NOP_e32)),
            Cure::ScalarMove(pair) => {
                insert_before(func, gpu, inst, NewInst::of(op::S_MOV_B64, &[pair.into(), undefined(pair)]));
            }
            Cure::VectorMove(reg) => {
                let is_undefined = func[inst].get(OperandName::Src0) == Some(undefined(reg));
                let source = if is_undefined { undefined(reg) } else { reg.into() };
                insert_before(func, gpu, inst, NewInst::of(op::V_MOV_B32_e32, &[reg.into(), source]));
            }
        }
    }
}

fn wait_for(fields: i64) -> NewInst {
    with_imm(op::S_WAITCNT_DEPCTR, depctr::NONE & !fields)
}

fn undefined(reg: PhysReg) -> Operand {
    RegOperand::new(reg).with(RegFlags::UNDEF).into()
}
