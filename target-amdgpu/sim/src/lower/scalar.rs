//! Program control, the scalar ALU and scalar memory.

use comber_amdgpu_mc::OperandName::*;
use comber_amdgpu_mc::Operation::{self, *};
use comber_amdgpu_mc::imm::Hwreg;

use super::Lowering;
use crate::registers::Span;
use crate::semantics::access::Access;
use crate::semantics::float::Mode;
use crate::semantics::signature::Signature;
use crate::semantics::{Type, access, low_mask, scalar};
use crate::step::{Action, Control, Operand, Relative, ScalarAccess, ScalarKind, ScalarOp, ScalarTransfer};

/// RDNA3 5.3 and 3.4.10.
const MESSAGE_INTERRUPT: i64 = 1;
const MESSAGE_DEALLOC_VGPRS: i64 = 3;
const MESSAGE_GET_DOORBELL: i64 = 128;
const MESSAGE_GET_REALTIME: i64 = 131;
/// The bits of `s_nop` and of `s_clause` that hold a count, less one.
const NOP_COUNT: i64 = 0xf;
const CLAUSE_COUNT: i64 = 0x3f;
/// The bits of MODE for rounding, and also those for denormals once they are shifted down.
const MODE_FIELD: u32 = 0xf;

impl Lowering<'_> {
    pub(super) fn scalar(&self) -> Option<Action> {
        if let Some(signature) = Signature::of(self.operation()) {
            let is_float = signature.result.format().is_some() || signature.source.format().is_some();
            return if is_float {
                self.scalar_float().map(Action::Vector)
            } else {
                self.scalar_alu(signature).map(Action::Scalar)
            };
        }
        if let Some(access) = access::scalar(self.operation()) {
            return self.scalar_access(access).map(Action::ScalarMemory);
        }
        let control = self
            .flow()
            .or_else(|| self.wait())
            .or_else(|| self.barrier().map(Control::Barrier))
            .or_else(|| self.state())?;
        Some(Action::Control(control))
    }

    fn scalar_access(&self, access: Access) -> Option<ScalarAccess> {
        let mut destination = self.span(Sdst);
        let (transfer, ty) = match access {
            Access::Load(ty) => (ScalarTransfer::Load, ty),
            Access::Store(ty, _) => (ScalarTransfer::Store, ty),
            Access::Atomic(atomic) => {
                // A compare-and-swap gives back only half as much as it takes.
                destination = destination.part(0, atomic.bytes() / 4);
                (ScalarTransfer::Atomic(atomic), Type::Unsigned(atomic.ty.bits()))
            }
            _ => return None,
        };
        Some(ScalarAccess {
            transfer,
            destination,
            data: self.span(Sdata),
            ty,
            base: self.span(Sbase),
            register_offset: self.operand(Soffset, Type::U32),
            offset: self.number(Offset),
        })
    }

    fn flow(&self) -> Option<Control> {
        let target = self.next.wrapping_add_signed(4 * i64::from(self.number(Target) as i16));
        let branch = |condition, taken_if| Control::Branch { condition, taken_if, target };
        Some(match self.operation() {
            S_BRANCH => branch(Operand::ZERO, false),
            S_CBRANCH_SCC0 => branch(Operand::Scc, false),
            S_CBRANCH_SCC1 => branch(Operand::Scc, true),
            S_CBRANCH_VCCZ => branch(Operand::IsZero(self.vcc()), true),
            S_CBRANCH_VCCNZ => branch(Operand::IsZero(self.vcc()), false),
            S_CBRANCH_EXECZ => branch(Operand::IsZero(self.exec()), true),
            S_CBRANCH_EXECNZ => branch(Operand::IsZero(self.exec()), false),
            S_GETPC_B64 => Control::Call { link: self.span(Sdst), target: None },
            S_SETPC_B64 | S_SWAPPC_B64 => {
                Control::Call { link: self.span(Sdst), target: Some(self.operand(Src0, Type::U64)) }
            }
            S_CALL_B64 => Control::CallRelative { link: self.span(Sdst), target },
            S_SLEEP | S_SLEEP_VAR => Control::Sleep { duration: self.operand(Src0, Type::U32) },
            S_ENDPGM => Control::End,
            S_TRAP => Control::Trap { id: self.number(Simm16) as u32 },
            S_SETHALT => Control::Halt,
            S_SENDMSG if self.number(Simm16) == MESSAGE_INTERRUPT => Control::Interrupt,
            S_NOP => Control::Nop { wait_states: (self.number(Simm16) & NOP_COUNT) as u32 + 1 },
            S_SENDMSG if self.machine.facts.releases_vgprs && self.number(Simm16) == MESSAGE_DEALLOC_VGPRS => {
                Control::ReleaseVgprs
            }
            S_CLAUSE => Control::Clause { length: (self.number(Simm16) & CLAUSE_COUNT) as u32 + 1 },
            S_DELAY_ALU | S_INST_PREFETCH | S_SETPRIO | S_WAKEUP | S_VERSION | S_ICACHE_INV | S_INCPERFLEVEL
            | S_DECPERFLEVEL | S_TTRACEDATA | S_TTRACEDATA_IMM => Control::Hint,
            S_DCACHE_INV | S_DCACHE_INV_VOL => Control::ScalarCache { invalidates: true, writes_back: false },
            S_DCACHE_WB | S_DCACHE_WB_VOL => Control::ScalarCache { invalidates: false, writes_back: true },
            S_GL1_INV
            | S_ATC_PROBE
            | S_ATC_PROBE_BUFFER
            | S_BUFFER_PREFETCH_DATA
            | S_PREFETCH_DATA
            | S_PREFETCH_DATA_PC_REL
            | S_PREFETCH_INST
            | S_PREFETCH_INST_PC_REL => Control::ScalarCache { invalidates: false, writes_back: false },
            S_SETVSKIP => {
                Control::SetSkipping { bits: self.operand(Src0, Type::U32), position: self.operand(Src1, Type::U32) }
            }
            _ => return None,
        })
    }

    /// Instructions on MODE and the other hardware registers.
    fn state(&self) -> Option<Control> {
        let immediate = self.number(Simm16);
        let destination = self.span(Sdst);
        let Hwreg { id, offset, size } = Hwreg::unpack(immediate);
        let mask = (low_mask(size.into()) << offset) as u32;
        let set =
            |mask, value: i64| Control::SetMode { mask, value: Operand::Constant(value as u64), is_setreg: false };
        let index = if self.has(Src0) { Some(self.operand(Src0, Type::U32)) } else { None };
        let operands = self.inst.imm(Simm16).map(|operands| operands as u32);
        Some(match self.operation() {
            S_SETREG_B32 if id == Hwreg::MODE => {
                Control::SetMode { mask, value: self.operand(Src0, Type::U32), is_setreg: true }
            }
            S_SETREG_IMM32_B32 if id == Hwreg::MODE => {
                Control::SetMode { mask, value: self.operand(Literal, Type::U32), is_setreg: true }
            }
            S_GETREG_B32 if id == Hwreg::MODE => Control::GetMode { mask, destination },
            S_GETREG_B32 => {
                let dword = self.machine.facts.cycle_registers.iter().position(|&register| register == id)?;
                Control::ReadClock { destination, shift: 32 * dword as u32, through_memory: false }
            }
            S_MEMTIME | S_MEMREALTIME => Control::ReadClock { destination, shift: 0, through_memory: true },
            S_SENDMSG_RTN_B32 | S_SENDMSG_RTN_B64 if immediate == MESSAGE_GET_REALTIME => {
                Control::ReadClock { destination, shift: 0, through_memory: true }
            }
            S_SENDMSG_RTN_B32 if immediate == MESSAGE_GET_DOORBELL => Control::ReadDoorbell { destination },
            S_ROUND_MODE => set(MODE_FIELD, immediate),
            S_DENORM_MODE => set(MODE_FIELD << Mode::DENORMALS_SHIFT, immediate),
            S_SET_GPR_IDX_OFF => set(Mode::GPR_INDEXING, 0),
            S_SET_GPR_IDX_ON => Control::SetIndexing { enable: true, index, operands },
            S_SET_GPR_IDX_IDX | S_SET_GPR_IDX_MODE => Control::SetIndexing { enable: false, index, operands },
            _ => return None,
        })
    }

    fn scalar_alu(&self, Signature { operation, source: ty, .. }: Signature) -> Option<ScalarOp> {
        let destination = self.span(Sdst);
        // A 16-bit constant takes the place of whichever source an instruction lacks.
        let source = |name| if self.has(name) { self.operand(name, ty) } else { self.operand(Simm16, ty) };
        let exec = Operand::Registers(Span::EXEC.for_wave(ty.bits()));
        let mut kind = ScalarKind::Plain(scalar::lookup(operation)?);
        let sources = match operation {
            S_ANDN1_SAVEEXEC_B32 | S_ANDN1_SAVEEXEC_B64 | S_ANDN2_SAVEEXEC_B32 | S_ANDN2_SAVEEXEC_B64
            | S_AND_SAVEEXEC_B32 | S_AND_SAVEEXEC_B64 | S_NAND_SAVEEXEC_B32 | S_NAND_SAVEEXEC_B64
            | S_NOR_SAVEEXEC_B32 | S_NOR_SAVEEXEC_B64 | S_ORN1_SAVEEXEC_B32 | S_ORN1_SAVEEXEC_B64
            | S_ORN2_SAVEEXEC_B32 | S_ORN2_SAVEEXEC_B64 | S_OR_SAVEEXEC_B32 | S_OR_SAVEEXEC_B64
            | S_XNOR_SAVEEXEC_B32 | S_XNOR_SAVEEXEC_B64 | S_XOR_SAVEEXEC_B32 | S_XOR_SAVEEXEC_B64 => {
                kind = ScalarKind::WriteExec { compute: scalar::bitwise(operation)?, saves: true };
                [source(Src0), exec]
            }
            S_ANDN1_WREXEC_B32 | S_ANDN1_WREXEC_B64 | S_ANDN2_WREXEC_B32 | S_ANDN2_WREXEC_B64 => {
                kind = ScalarKind::WriteExec { compute: scalar::bitwise(operation)?, saves: false };
                [source(Src0), exec]
            }
            S_BITSET0_B32 | S_BITSET0_B64 | S_BITSET1_B32 | S_BITSET1_B64 | S_CMOVK_I32 | S_CMOV_B32 | S_CMOV_B64 => {
                [Operand::Registers(destination), source(Src0)]
            }
            _ => [source(Src0), source(Src1)],
        };
        Some(ScalarOp { kind, destination, sources, ty, relative: relative(operation) })
    }
}

/// Which operands M0 offsets, if the operation is one of the indexed moves.
pub(super) fn relative(operation: Operation) -> Option<Relative> {
    match operation {
        S_MOVRELS_B32 | S_MOVRELS_B64 | V_MOVRELS_B32 => Some(Relative::Source),
        S_MOVRELD_B32 | S_MOVRELD_B64 | V_MOVRELD_B32 => Some(Relative::Destination),
        V_MOVRELSD_B32 => Some(Relative::Both),
        S_MOVRELSD_2_B32 | V_MOVRELSD_2_B32 => Some(Relative::Separately),
        _ => None,
    }
}
