//! The rules for an instruction's operands. The verifier enforces them; selection and folding ask what they allow.

use std::fmt;

use comber_amdgpu_mc::{
    Desc, Flags, Format, Opcode, OperandFlags, OperandInfo, OperandKind, OperandName, Operation, Reg, RegFile,
    ValueType, is_inline_constant, literal_bits,
};
use comber_mir::{Function, G, InstData, Operand, RegFlags, RegOperand};
use smallvec::SmallVec;

use crate::info::gpu::Gpu;
use crate::info::instr::{TargetInst, bank_of};
use crate::info::registers::{Bank, M0, VCC, is_either_vector, is_special, mc_reg};

/// A rule that an instruction breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Problem {
    Unavailable,
    Count,
    Operand(usize, &'static str),
    ConstantBus(usize),
    Literals(usize),
}

impl Problem {
    /// The operand that would have to change.
    pub fn operand(self) -> Option<usize> {
        match self {
            Problem::Operand(index, _) | Problem::ConstantBus(index) | Problem::Literals(index) => Some(index),
            Problem::Unavailable | Problem::Count => None,
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Problem::Unavailable => write!(out, "the processor has no such instruction"),
            Problem::Count => write!(out, "the number of explicit operands is wrong"),
            Problem::Operand(index, rule) => write!(out, "operand {index} {rule}"),
            Problem::ConstantBus(index) => write!(out, "operand {index} exceeds the constant bus limit"),
            Problem::Literals(index) => write!(out, "operand {index} is a second literal"),
        }
    }
}

pub(crate) fn check(gpu: &Gpu, func: &Function, data: &InstData) -> Result<(), Problem> {
    let Some(opcode) = data.mc() else { return check_generic(gpu, func, data) };
    let is_explicit = |operand: &&Operand| operand.reg().is_none_or(|reg| !reg.flags.contains(RegFlags::IMPLICIT));
    let (explicit, listed) = (data.operands().iter().take_while(is_explicit).count(), opcode.desc().operands());
    if explicit < listed.len() || explicit > listed.len() && !opcode.desc().is(Flags::VARIADIC | Flags::CALL) {
        return Err(Problem::Count);
    }
    // LLVM checks that only when it encodes, and its MIR may be on its way to another processor.
    if !opcode.is_available(gpu) && !func.is_foreign() {
        return Err(Problem::Unavailable);
    }
    let operands = &data.operands()[..listed.len()];
    for (index, (info, operand)) in listed.iter().zip(operands).enumerate() {
        match (info.kind, operand) {
            (OperandKind::Value | OperandKind::Literal | OperandKind::Any, _) | (_, Operand::Text(_)) => {}
            (OperandKind::Label, Operand::Block(_)) => {}
            (OperandKind::Label, _) => return Err(Problem::Operand(index, "is not a block")),
            (_, Operand::Imm(_)) => {}
            (_, _) => return Err(Problem::Operand(index, "is not an immediate")),
        }
        let (Some(reg), true) = (operand.reg(), info.is_register()) else { continue };
        let tied = info.tied_to.and_then(|def| operands[usize::from(def)].phys());
        if reg.is_def() != info.is_def() {
            return Err(Problem::Operand(index, "confuses a definition and a use"));
        } else if tied.zip(reg.phys()).is_some_and(|(def, used)| def != used) {
            return Err(Problem::Operand(index, "is not the register that it is tied to"));
        }
        check_width(gpu, func, info, reg).map_err(|rule| Problem::Operand(index, rule))?;
    }
    check_sources(gpu, func, opcode, operands)
}

/// The few generic instructions that outlast selection.
fn check_generic(gpu: &Gpu, func: &Function, data: &InstData) -> Result<(), Problem> {
    use G::*;
    let units = |index: usize| u32::from(gpu.machine().operand_units(func, data.operands()[index]));
    match data.generic() {
        Some(RegSequence) => (2..data.operands().len()).try_for_each(|index| match data.operands()[index] {
            Operand::SubRegIndex(sub)
                if u32::from(sub.offset) + u32::from(sub.units) > units(0).next_multiple_of(2) =>
            {
                Err(Problem::Operand(index, "is outside the result"))
            }
            Operand::SubRegIndex(sub) if u32::from(sub.units) > units(index - 1).next_multiple_of(2) => {
                Err(Problem::Operand(index - 1, "is narrower than its part"))
            }
            _ => Ok(()),
        }),
        Some(Phi | Copy | ImplicitDef | Bundle | InlineAsm | Call | Return) => Ok(()),
        _ if func.is_foreign() => Ok(()),
        _ => Err(Problem::Unavailable),
    }
}

fn check_width(gpu: &Gpu, func: &Function, info: &OperandInfo, reg: RegOperand) -> Result<(), &'static str> {
    let (bank, bits) = (bank_of(func, reg), 16 * u32::from(gpu.machine().operand_units(func, reg.into())));
    let fits_any_width =
        reg.phys().map(mc_reg).is_some_and(|reg| reg == Reg::NULL || reg.index() >= Reg::SRC_SHARED_BASE.index())
            && reg.phys().is_some_and(is_special);
    let wanted = info.bits_on(gpu).max(if bank == Some(Bank::Sgpr) { 32 } else { 16 });
    if bits != wanted && !fits_any_width {
        return Err("has the wrong size");
    }
    match reg.phys().filter(|&reg| !is_special(reg)).map(mc_reg).zip(bank) {
        Some((reg, bank)) if !reg.index().is_multiple_of(gpu.tuple_align(bank, reg.dwords())) => Err("is misaligned"),
        _ => Ok(()),
    }
}

/// Checks what the explicit `operands` hold: their banks, their constants, and how many are scalar.
pub(crate) fn check_sources(gpu: &Gpu, func: &Function, opcode: Opcode, operands: &[Operand]) -> Result<(), Problem> {
    let desc = opcode.desc();
    // The distinct scalar registers and literals that it reads.
    let mut scalars = SmallVec::<[Operand; 4]>::new();
    if desc.implicit_uses().contains(&Reg::VCC) {
        scalars.push(VCC.into());
    }
    let mut check = |index: usize, info: &OperandInfo| {
        let scalar = match info.kind {
            OperandKind::Value => check_value(gpu, func, desc, index, operands[index])?,
            OperandKind::Literal => Some(operands[index]),
            _ => None,
        };
        let Some(scalar) = scalar.filter(|scalar| !info.is_def() && !scalars.contains(scalar)) else { return Ok(()) };
        if scalar.reg().is_none() && scalars.iter().any(|other| other.reg().is_none()) {
            return Err(Problem::Literals(index));
        }
        scalars.push(scalar);
        match desc.is(Flags::VALU) && scalars.len() > constant_bus_limit(gpu, opcode, &scalars) {
            true => Err(Problem::ConstantBus(index)),
            false => Ok(()),
        }
    };
    // A lane mask must be scalar, so it has the first claim.
    let infos = &desc.operands()[..operands.len()];
    let mask = desc.index_of(OperandName::Src2).filter(|&index| infos[index].flags.contains(OperandFlags::LANE_MASK));
    if let Some(index) = mask {
        check(index, &infos[index])?;
    }
    for (index, info) in infos.iter().enumerate() {
        // Most operands are modifiers, or VGPRs where those are wanted.
        let is_plain = match (info.kind, operands[index]) {
            (OperandKind::Value, Operand::Reg(reg)) => {
                info.accepts_file(RegFile::Vgpr) && bank_of(func, reg) == Some(Bank::Vgpr)
            }
            (kind, _) => !matches!(kind, OperandKind::Value | OperandKind::Literal),
        };
        if !is_plain && Some(index) != mask {
            check(index, info)?;
        }
    }
    Ok(())
}

/// Checks one register or constant, and returns it if it comes from the scalar side.
#[inline]
fn check_value(
    gpu: &Gpu,
    func: &Function,
    desc: &Desc,
    index: usize,
    operand: Operand,
) -> Result<Option<Operand>, Problem> {
    let info = &desc.operands()[index];
    let takes_literal = || desc.accepts_literal(index, gpu);
    match operand {
        Operand::Reg(reg) => match bank_of(func, reg) {
            _ if info.accepts_file(RegFile::Agpr)
                && reg.vreg().and_then(|reg| func.class(reg)).is_some_and(is_either_vector) =>
            {
                Ok(None)
            }
            Some(bank) if !info.accepts_file(bank.file()) || bank == Bank::Agpr && !gpu.features().agprs => {
                Err(Problem::Operand(index, "is in the wrong register bank"))
            }
            Some(Bank::Sgpr) if reg.phys().map(mc_reg) != Some(Reg::NULL) => {
                Ok(Some(RegOperand { flags: RegFlags::empty(), ..reg }.into()))
            }
            _ => Ok(None),
        },
        Operand::Imm(value) if info.accepts_inline_constant() && is_inline_constant(value, info.value_type) => Ok(None),
        Operand::Imm(value) if takes_literal() && fits_literal(value, info.value_type) => Ok(Some(operand)),
        Operand::Imm(_) if takes_literal() && desc.format == Format::Pseudo => Ok(None),
        // What a stack object comes to, and so whether it fits, is settled later.
        Operand::Frame(_) | Operand::Text(_) => Ok(takes_literal().then_some(operand)),
        Operand::Global { .. } | Operand::Block(_) if takes_literal() => Ok(Some(operand)),
        _ => Err(Problem::Operand(index, "cannot be this constant")),
    }
}

/// Whether a literal gives an operand this value. Some instructions sign-extend the literal of a 64-bit integer and
/// others do not, so its top bit must be clear.
pub(crate) fn fits_literal(value: i64, value_type: ValueType) -> bool {
    literal_bits(value, value_type).is_some_and(|bits| value_type != ValueType::I64 || bits as i32 >= 0)
}

fn constant_bus_limit(gpu: &Gpu, opcode: Opcode, scalars: &[Operand]) -> usize {
    let limit = gpu.limits().constant_bus as usize;
    match opcode.desc().operation {
        Operation::V_LSHLREV_B64 | Operation::V_LSHRREV_B64 | Operation::V_ASHRREV_I64 => 1,
        // Its lane number may come from M0, which does not use the bus.
        Operation::V_WRITELANE_B32 => limit + usize::from(scalars.contains(&M0.into())),
        _ if opcode.desc().format == Format::Vopd => 2,
        _ => limit,
    }
}
