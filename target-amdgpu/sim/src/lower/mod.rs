//! Turns a decoded instruction into a [`Step`]. This is the only part of the simulator that reads the instruction
//! table, and it takes from it only operations and operands.

#[cfg(test)]
mod coverage;
mod dpp;
mod limits;
mod matrix;
mod memory;
mod passes;
mod scalar;
mod scaled;
mod vector;
mod waits;

use comber_amdgpu_mc::{self as mc, Format, Inst, OperandName, Operation, Reg, RegFile};

use crate::check::footprint::Footprint;
use crate::error::Fault;
use crate::machine::Machine;
use crate::memory::{LDS_APERTURE, SCRATCH_APERTURE};
use crate::registers::{Budget, Span};
use crate::semantics::access::{self, Access};
use crate::semantics::float::Format as FloatFormat;
use crate::semantics::{Type, low_mask};
use crate::step::{Action, Operand, Step};

pub(crate) fn lower(inst: &Inst, address: u64, size: u64, machine: Machine, budget: Budget) -> Result<Step, Fault> {
    let desc = inst.desc();
    // M0 says which registers of a block count, so those are checked when it runs.
    let is_block = matches!(access::lookup(desc.operation), Some(Access::LoadBlock | Access::StoreBlock));
    let mut flaws = Vec::new();
    for (operand, info) in inst.operands().iter().zip(desc.operands()) {
        let Some(register) = operand.reg() else { continue };
        let is_data = matches!(info.name, OperandName::Vdst | OperandName::Vdata);
        let checked = if is_block && is_data { register.dword(0) } else { register };
        match check_register(checked, info.is_def(), machine, budget) {
            Ok(()) => {}
            Err(Fault::UnknownInstruction) => return Err(Fault::UnknownInstruction),
            Err(flaw) => flaws.push(flaw),
        }
    }
    let lowering = Lowering { inst, machine, budget, next: address + size, size };
    let action = lowering.action()?;
    flaws.extend(lowering.check_operands(&action).err());
    let footprint = Footprint::of(&action, machine.wave_size);
    let uses_scc = desc.implicit_uses().contains(&Reg::SCC) || desc.implicit_defs().contains(&Reg::SCC);
    Ok(Step { address, size, action, footprint, uses_scc, flaws })
}

fn check_register(register: Reg, is_written: bool, machine: Machine, budget: Budget) -> Result<(), Fault> {
    let facts = machine.facts;
    let declared = match register.file() {
        RegFile::Sgpr => budget.sgprs,
        RegFile::Vgpr => budget.vgprs,
        RegFile::Agpr => budget.agprs,
        RegFile::Special if register.index() >= Reg::VCC.index() && register != Reg::SRC_POPS_EXITING_WAVE_ID => {
            return Ok(());
        }
        RegFile::Special if register.overlaps(Reg::FLAT_SCR) && !budget.flat_scratch.is_none() => return Ok(()),
        RegFile::Ttmp if facts.errata.ignores_abort_trap => return Ok(()),
        RegFile::Ttmp if is_written => return Err(Fault::Illegal("only the trap handler can write its registers")),
        RegFile::Ttmp if facts.ids_in_trap_temporaries => return Ok(()),
        RegFile::Special | RegFile::Ttmp => return Err(Fault::UnknownInstruction),
    };
    if register.index() + register.dwords() > declared {
        return Err(Fault::UndeclaredRegister { register: register.to_string(), declared });
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Lowering<'a> {
    inst: &'a Inst,
    machine: Machine,
    budget: Budget,
    /// The address of the following instruction.
    next: u64,
    size: u64,
}

impl Lowering<'_> {
    /// What the instruction computes, in whatever form and generation.
    fn operation(&self) -> Operation {
        self.inst.desc().operation
    }

    fn action(&self) -> Result<Action, Fault> {
        let action = match self.inst.desc().format {
            Format::Sop1 | Format::Sop2 | Format::Sopc | Format::Sopk | Format::Sopp | Format::Smem => self.scalar(),
            Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3 | Format::Vop3p | Format::Vopd => {
                return self.vector();
            }
            Format::Ds => self.lds(),
            Format::Flat | Format::Global | Format::Scratch | Format::Mubuf => self.vector_memory(),
            Format::Vinterp | Format::Ldsdir | Format::Mtbuf | Format::Exp | Format::Pseudo => None,
        };
        action.ok_or(Fault::UnknownInstruction)
    }

    fn has(&self, name: OperandName) -> bool {
        self.inst.get(name).is_some()
    }

    /// An immediate, or zero if the instruction has none of this name.
    fn number(&self, name: OperandName) -> i64 {
        self.inst.imm(name).unwrap_or(0)
    }

    /// A register operand, or [`Span::NONE`].
    fn span(&self, name: OperandName) -> Span {
        self.operand(name, Type::U32).span()
    }

    /// A type of the tables, as this processor has it.
    fn native(&self, ty: Type) -> Type {
        match ty {
            _ if self.machine.facts.floats.ocp_formats => ty,
            Type::FP8 => Type::Float(FloatFormat::Fp8Fnuz),
            Type::BF8 => Type::Float(FloatFormat::Bf8Fnuz),
            _ => ty,
        }
    }

    fn vcc(&self) -> Span {
        Span::VCC.for_wave(self.machine.wave_size)
    }

    fn exec(&self) -> Span {
        Span::EXEC.for_wave(self.machine.wave_size)
    }

    /// A source that the instruction reads as `ty`, or zero if it has none of this name.
    fn operand(&self, name: OperandName, ty: Type) -> Operand {
        match self.inst.get(name) {
            Some(mc::Operand::Reg(register)) => self.register(register),
            // A 32-bit literal is sign-extended for a signed 64-bit source only.
            Some(mc::Operand::Imm(value)) if ty == Type::I64 && u32::try_from(value).is_ok() => {
                Operand::Constant(value as i32 as u64)
            }
            Some(mc::Operand::Imm(value)) => Operand::Constant(value as u64),
            _ => Operand::ZERO,
        }
    }

    fn register(&self, register: Reg) -> Operand {
        let first = register.index();
        let dwords = register.dwords();
        match (register, register.file()) {
            (Reg::NULL, _) => Operand::ZERO,
            (Reg::SRC_SHARED_BASE, _) => Operand::Constant(LDS_APERTURE),
            (Reg::SRC_SHARED_LIMIT, _) => Operand::Constant(LDS_APERTURE | low_mask(32)),
            (Reg::SRC_PRIVATE_BASE, _) => Operand::Constant(SCRATCH_APERTURE),
            (Reg::SRC_PRIVATE_LIMIT, _) => Operand::Constant(SCRATCH_APERTURE | low_mask(32)),
            (Reg::SRC_VCCZ, _) => Operand::IsZero(self.vcc()),
            (Reg::SRC_EXECZ, _) => Operand::IsZero(self.exec()),
            (Reg::SRC_SCC, _) => Operand::Scc,
            _ if register.overlaps(Reg::FLAT_SCR) => {
                Operand::Registers(self.budget.flat_scratch.part(first - Reg::FLAT_SCR.index(), dwords))
            }
            (_, RegFile::Vgpr) => Operand::Registers(Span::vector(first, dwords)),
            (_, RegFile::Agpr) => Operand::Registers(Span::vector(self.budget.first_agpr + first, dwords)),
            (_, RegFile::Ttmp) => Operand::Registers(Span::trap_temporaries(first, dwords)),
            _ => Operand::Registers(Span::scalar(first, dwords)),
        }
    }
}
