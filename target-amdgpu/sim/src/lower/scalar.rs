//! Program control, the scalar ALU and scalar memory.

use comber_amdgpu_mc::imm::{Hwreg, Waitcnt};
use comber_amdgpu_mc::{Flags, Generation, OperandName::*};

use super::Lowering;
use crate::check::waits::Counts;
use crate::registers::Span;
use crate::semantics::float::Mode;
use crate::semantics::{Name, Type, low_mask, scalar};
use crate::step::{Action, Control, Operand, Relative, ScalarKind, ScalarLoad, ScalarOp};

/// RDNA3 5.3 and 3.4.10.
const MESSAGE_INTERRUPT: i64 = 1;
const MESSAGE_DEALLOC_VGPRS: i64 = 3;
const MESSAGE_GET_DOORBELL: i64 = 128;
const MESSAGE_GET_REALTIME: i64 = 131;
const REGISTER_SHADER_CYCLES: u8 = 29;
/// The fields of `s_waitcnt_depctr` that count VALU and SALU results.
const VA_VDST: i64 = 0xf000;
const VA_SDST: i64 = 0x0e00;
const VA_VCC: i64 = 2;
const SA_SDST: i64 = 1;

impl Lowering<'_> {
    pub(super) fn scalar(&self, name: &str) -> Option<Action> {
        if self.inst.desc().is(Flags::SALU_FLOAT) {
            return self.scalar_float(name).map(Action::Vector);
        }
        if name.starts_with("LOAD_") || name.starts_with("BUFFER_LOAD_") {
            let (register_offset, offset) = (self.operand(Soffset, Type::U32), self.number(Offset));
            let load = ScalarLoad { destination: self.span(Sdst), base: self.span(Sbase), register_offset, offset };
            return Some(Action::ScalarLoad(load));
        }
        let control = self.flow(name).or_else(|| self.wait(name)).or_else(|| self.state(name));
        control.map(Action::Control).or_else(|| self.scalar_alu(name).map(Action::Scalar))
    }

    fn flow(&self, name: &str) -> Option<Control> {
        let target = self.next.wrapping_add_signed(4 * i64::from(self.number(Target) as i16));
        let branch = |condition, when| Control::Branch { condition, when, target };
        Some(match name {
            "BRANCH" => branch(Operand::ZERO, false),
            "CBRANCH_SCC0" => branch(Operand::Scc, false),
            "CBRANCH_SCC1" => branch(Operand::Scc, true),
            "CBRANCH_VCCZ" => branch(Operand::IsZero(self.vcc()), true),
            "CBRANCH_VCCNZ" => branch(Operand::IsZero(self.vcc()), false),
            "CBRANCH_EXECZ" => branch(Operand::IsZero(self.exec()), true),
            "CBRANCH_EXECNZ" => branch(Operand::IsZero(self.exec()), false),
            "GETPC_B64" => Control::Call { link: self.span(Sdst), target: None },
            "SETPC_B64" | "SWAPPC_B64" => {
                Control::Call { link: self.span(Sdst), target: Some(self.operand(Src0, Type::U64)) }
            }
            "CALL_B64" => Control::CallRelative { link: self.span(Sdst), target },
            "BARRIER" => Control::Barrier,
            "SLEEP" => Control::Sleep,
            "ENDPGM" => Control::End,
            "TRAP" => Control::Trap { id: self.number(Simm16) as u32 },
            "SETHALT" => Control::Halt,
            "SENDMSG" if self.number(Simm16) == MESSAGE_INTERRUPT => Control::Interrupt,
            "NOP" => Control::Nop { wait_states: (self.number(Simm16) & 0xf) as u32 + 1 },
            "SENDMSG" if !self.machine.is_cdna() && self.number(Simm16) == MESSAGE_DEALLOC_VGPRS => {
                Control::ReleaseVgprs
            }
            "CLAUSE" => Control::Clause { length: (self.number(Simm16) & 0x3f) as u32 + 1 },
            "DELAY_ALU" | "INST_PREFETCH" | "SETPRIO" | "WAKEUP" | "VERSION" | "ICACHE_INV" | "DCACHE_INV"
            | "DCACHE_INV_VOL" | "DCACHE_WB" | "DCACHE_WB_VOL" | "GL1_INV" | "INCPERFLEVEL" | "DECPERFLEVEL"
            | "TTRACEDATA" | "TTRACEDATA_IMM" | "WAITCNT_EXPCNT" => Control::Hint,
            _ => return None,
        })
    }

    pub(super) fn generation(&self) -> Generation {
        if self.machine.is_cdna() { Generation::Cdna3 } else { Generation::Rdna3 }
    }

    fn wait(&self, name: &str) -> Option<Control> {
        let (immediate, largest) = (self.number(Simm16), Waitcnt::none(self.generation()));
        // A counter can always be at its largest, so waiting for that proves nothing.
        let below = |count: u8, largest: u8| (count < largest).then_some(count.into());
        let single = below(immediate as u8 & largest.vm, largest.vm);
        Some(Control::Wait(match name {
            "WAITCNT" => {
                let counts = Waitcnt::unpack(immediate, self.generation());
                Counts { vm: below(counts.vm, largest.vm), vs: None, lgkm: below(counts.lgkm, largest.lgkm) }
            }
            "WAITCNT_DEPCTR" => {
                return Some(Control::WaitForAlu {
                    vector: immediate & VA_VDST == 0,
                    vcc: immediate & VA_VCC == 0,
                    sgprs: immediate & VA_SDST == 0,
                    scalar: immediate & SA_SDST == 0,
                });
            }
            "WAIT_IDLE" => Counts { vm: Some(0), vs: Some(0), lgkm: Some(0) },
            _ if !self.span(Src0).is_none() => return None,
            "WAITCNT_VMCNT" => Counts { vm: single, ..Counts::default() },
            "WAITCNT_VSCNT" => Counts { vs: single, ..Counts::default() },
            "WAITCNT_LGKMCNT" => Counts { lgkm: single, ..Counts::default() },
            _ => return None,
        }))
    }

    /// Instructions on MODE and the other hardware registers.
    fn state(&self, name: &str) -> Option<Control> {
        let (immediate, destination) = (self.number(Simm16), self.span(Sdst));
        let Hwreg { id, offset, size } = Hwreg::unpack(immediate);
        let mask = (low_mask(size.into()) << offset) as u32;
        let set = |mask, value: i64| Control::SetMode { mask, value: Operand::Constant(value as u64), timed: false };
        let (index, operands) =
            (self.has(Src0).then(|| self.operand(Src0, Type::U32)), self.has(Simm16).then_some(immediate as u32));
        Some(match (name, id) {
            ("SETREG_B32", Hwreg::MODE) => Control::SetMode { mask, value: self.operand(Src0, Type::U32), timed: true },
            ("SETREG_IMM32_B32", Hwreg::MODE) => {
                Control::SetMode { mask, value: self.operand(Literal, Type::U32), timed: true }
            }
            ("GETREG_B32", Hwreg::MODE) => Control::GetMode { mask, destination },
            ("GETREG_B32", REGISTER_SHADER_CYCLES) if !self.machine.is_cdna() => {
                Control::ReadClock { destination, through_memory: false }
            }
            ("MEMTIME" | "MEMREALTIME", _) => Control::ReadClock { destination, through_memory: true },
            ("SENDMSG_RTN_B32" | "SENDMSG_RTN_B64", _) if immediate == MESSAGE_GET_REALTIME => {
                Control::ReadClock { destination, through_memory: true }
            }
            ("SENDMSG_RTN_B32", _) if immediate == MESSAGE_GET_DOORBELL => Control::ReadDoorbell { destination },
            ("ROUND_MODE", _) => set(0xf, immediate),
            ("DENORM_MODE", _) => set(0xf << Mode::DENORMALS_SHIFT, immediate),
            ("SET_GPR_IDX_OFF", _) => set(Mode::GPR_INDEXING, 0),
            ("SET_GPR_IDX_ON", _) => Control::SetIndexing { enable: true, index, operands },
            ("SET_GPR_IDX_IDX" | "SET_GPR_IDX_MODE", _) => Control::SetIndexing { enable: false, index, operands },
            _ => return None,
        })
    }

    fn scalar_alu(&self, name: &str) -> Option<ScalarOp> {
        let name = Name::parse(name);
        let ty = if name.stem.starts_with("PACK") { Type::U32 } else { name.source };
        let destination = self.span(Sdst);
        let source = |operand| self.operand(if self.has(operand) { operand } else { Simm16 }, ty);
        let (kind, sources) = match name.stem.rsplit_once('_') {
            Some((stem, suffix @ ("SAVEEXEC" | "WREXEC"))) => {
                let kind = ScalarKind::WriteExec { compute: scalar::bitwise(stem)?, saves: suffix == "SAVEEXEC" };
                (kind, [source(Src0), Operand::Registers(Span::EXEC.for_wave(ty.bits()))])
            }
            _ => {
                let modifies = matches!(name.stem, "CMOV" | "CMOVK" | "BITSET0" | "BITSET1");
                let sources =
                    if modifies { [Operand::Registers(destination), source(Src0)] } else { [Src0, Src1].map(source) };
                (ScalarKind::Plain(scalar::lookup(name)?), sources)
            }
        };
        Some(ScalarOp {
            kind,
            destination,
            sources: sources.map(|operand| (operand, ty)),
            relative: relative(name.stem),
        })
    }
}

pub(super) fn relative(stem: &str) -> Option<Relative> {
    match stem {
        "MOVRELS" => Some(Relative::Source),
        "MOVRELD" => Some(Relative::Destination),
        "MOVRELSD" => Some(Relative::Both),
        "MOVRELSD_2" => Some(Relative::Separately),
        _ => None,
    }
}
