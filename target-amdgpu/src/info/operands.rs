//! The rules for an instruction's operands. The verifier enforces them; selection and folding ask what they allow.

use std::fmt;

use comber_amdgpu_mc::{
    Desc, Flags, Format, Opcode, OperandFlags, OperandInfo, OperandKind, OperandName, Operation, Reg, RegFile,
    ValueType, is_inline_constant, literal_bits,
};
use comber_mir::{Function, G, InstData, Operand, PhysReg, RegFlags, RegOperand};

use crate::info::gpu::Gpu;
use crate::info::instr::{TargetInst, bank_of};
use crate::info::registers::{Bank, M0, VCC, bank_of_phys, is_either_vector, is_special, mc_reg, phys};

/// A rule that an instruction breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Problem {
    Count,
    /// The operand at this index breaks this rule.
    Operand(usize, &'static str),
    /// The operand at this index is one scalar too many.
    ConstantBus(usize),
    /// The operand at this index is a second literal.
    Literals(usize),
}

impl Problem {
    /// The operand that would have to change.
    pub fn operand(self) -> Option<usize> {
        match self {
            Problem::Operand(index, _) | Problem::ConstantBus(index) | Problem::Literals(index) => Some(index),
            Problem::Count => None,
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Problem::Count => write!(out, "the number of explicit operands is wrong"),
            Problem::Operand(index, rule) => write!(out, "operand {index} {rule}"),
            Problem::ConstantBus(index) => write!(out, "operand {index} exceeds the constant bus limit"),
            Problem::Literals(index) => write!(out, "operand {index} is a second literal"),
        }
    }
}

/// Whether the processor has an instruction, or it is one of the few generic ones that outlast selection.
pub(crate) fn is_available(gpu: &Gpu, data: &InstData) -> bool {
    use G::*;
    match data.mc() {
        Some(opcode) => opcode.is_available(gpu),
        None => {
            matches!(
                data.generic(),
                Some(RegSequence | Phi | Copy | ImplicitDef | Bundle | InlineAsm | Call | Return | Park | ParkedLanes)
            )
        }
    }
}

/// Checks all the explicit operands of a selected instruction.
pub(crate) fn check(gpu: &Gpu, func: &Function, data: &InstData) -> Result<(), Problem> {
    if data.opcode == G::RegSequence {
        return check_reg_sequence(gpu, func, data);
    }
    let Some(opcode) = data.mc() else { return Ok(()) };
    let listed = opcode.desc().operands();
    let is_explicit = |operand: &&Operand| operand.reg().is_none_or(|reg| !reg.flags.contains(RegFlags::IMPLICIT));
    let explicit = data.operands().iter().take_while(is_explicit).count();
    let takes_more = opcode.desc().is(Flags::VARIADIC | Flags::CALL);
    if explicit < listed.len() || (explicit > listed.len() && !takes_more) {
        return Err(Problem::Count);
    }
    let operands = &data.operands()[..listed.len()];
    for (index, (info, &operand)) in listed.iter().zip(operands).enumerate() {
        let at_index = |rule| Problem::Operand(index, rule);
        check_kind(info, operand).map_err(at_index)?;
        if let Some(reg) = operand.reg()
            && info.is_register()
        {
            check_direction(info, reg, operands).map_err(at_index)?;
            check_width(gpu, func, info, reg).map_err(at_index)?;
        }
    }
    check_sources(gpu, func, opcode, operands)
}

fn check_reg_sequence(gpu: &Gpu, func: &Function, data: &InstData) -> Result<(), Problem> {
    // A half counts as the whole register that it lies in.
    let units = |index: usize| u32::from(gpu.machine().operand_units(func, data.operands()[index])).next_multiple_of(2);
    for (index, &operand) in data.operands().iter().enumerate().skip(2) {
        let Operand::SubRegIndex(sub) = operand else { continue };
        if u32::from(sub.offset) + u32::from(sub.units) > units(0) {
            return Err(Problem::Operand(index, "is outside the result"));
        }
        if u32::from(sub.units) > units(index - 1) {
            return Err(Problem::Operand(index - 1, "is narrower than its part"));
        }
    }
    Ok(())
}

fn check_kind(info: &OperandInfo, operand: Operand) -> Result<(), &'static str> {
    match (info.kind, operand) {
        (OperandKind::Value | OperandKind::Literal | OperandKind::Any, _) | (_, Operand::Text(_)) => Ok(()),
        (OperandKind::Label, Operand::Block(_)) => Ok(()),
        (OperandKind::Label, _) => Err("is not a block"),
        (_, Operand::Imm(_)) => Ok(()),
        (_, _) => Err("is not an immediate"),
    }
}

fn check_direction(info: &OperandInfo, reg: RegOperand, operands: &[Operand]) -> Result<(), &'static str> {
    if reg.is_def() != info.is_def() {
        return Err("confuses a definition and a use");
    }
    if let Some(def) = info.tied_to
        && let Some(written) = operands[usize::from(def)].phys()
        && reg.phys().is_some_and(|read| read != written)
    {
        return Err("is not the register that it is tied to");
    }
    Ok(())
}

fn check_width(gpu: &Gpu, func: &Function, info: &OperandInfo, reg: RegOperand) -> Result<(), &'static str> {
    let bank = bank_of(func, reg);
    let bits = 16 * u32::from(gpu.machine().operand_units(func, reg.into()));
    let narrowest = if bank == Some(Bank::Sgpr) { 32 } else { 16 };
    if bits != info.bits_on(gpu).max(narrowest) && !reg.phys().is_some_and(fits_any_width) {
        return Err("has the wrong size");
    }
    if let Some(physical) = reg.phys()
        && !is_special(physical)
    {
        let tuple = mc_reg(physical);
        if !tuple.index().is_multiple_of(gpu.tuple_align(bank_of_phys(physical), tuple.dwords())) {
            return Err("is misaligned");
        }
    }
    Ok(())
}

/// Whether a register is `null`, or one of the read-only sources that are numbered from the LDS aperture up.
fn fits_any_width(reg: PhysReg) -> bool {
    let named = mc_reg(reg);
    is_special(reg) && (named == Reg::NULL || named.index() >= Reg::SRC_SHARED_BASE.index())
}

/// Checks what the explicit `operands` hold: their banks, their constants, and how many are scalar.
pub(crate) fn check_sources(gpu: &Gpu, func: &Function, opcode: Opcode, operands: &[Operand]) -> Result<(), Problem> {
    let desc = opcode.desc();
    let infos = &desc.operands()[..operands.len()];
    let mut sources = Sources { gpu, func, desc, infos, scalars: [Operand::Imm(0); _], scalar_count: 0 };
    if desc.implicit_uses().contains(&Reg::VCC) {
        sources.push_scalar(VCC.into());
    }
    // A lane mask must be scalar, so it has the first claim.
    let mask = desc.index_of(OperandName::Src2).filter(|&index| infos[index].flags.contains(OperandFlags::LANE_MASK));
    if let Some(index) = mask {
        sources.add(index, operands[index])?;
    }
    for (index, (info, operand)) in infos.iter().zip(operands).enumerate() {
        if !matches!(info.kind, OperandKind::Value | OperandKind::Literal) {
            continue;
        }
        if !is_free(func, desc, info, operand) && Some(index) != mask {
            sources.add(index, *operand)?;
        }
    }
    Ok(())
}

/// Whether an operand is of the usual kinds that are allowed and count against no limit.
#[inline]
fn is_free(func: &Function, desc: &Desc, info: &OperandInfo, operand: &Operand) -> bool {
    match *operand {
        Operand::Reg(reg) => match bank_of(func, reg) {
            Some(Bank::Vgpr) => info.accepts_file(RegFile::Vgpr),
            Some(Bank::Sgpr) => info.accepts_file(RegFile::Sgpr) && (info.is_def() || !desc.is(Flags::VALU)),
            Some(Bank::Agpr) | None => false,
        },
        Operand::Imm(value) => {
            info.accepts_inline_constant() && info.tied_to.is_none() && is_inline_constant(value, info.value_type)
        }
        _ => false,
    }
}

/// More scalars than the constant bus takes on any processor.
const MAX_SCALARS: usize = 4;

/// The operands of one instruction that have been checked so far.
struct Sources<'s, 'a> {
    gpu: &'s Gpu,
    func: &'s Function<'a>,
    desc: &'static Desc,
    infos: &'static [OperandInfo],
    /// The distinct scalar registers and literals that a VALU instruction reads. For any other, only its literal.
    scalars: [Operand; MAX_SCALARS],
    scalar_count: usize,
}

impl Sources<'_, '_> {
    fn scalars(&self) -> &[Operand] {
        &self.scalars[..self.scalar_count]
    }

    fn push_scalar(&mut self, scalar: Operand) {
        self.scalars[self.scalar_count] = scalar;
        self.scalar_count += 1;
    }

    fn add(&mut self, index: usize, operand: Operand) -> Result<(), Problem> {
        let desc = self.desc;
        let info = &self.infos[index];
        let scalar = match info.kind {
            OperandKind::Value => check_value(self.gpu, self.func, desc, info, index, operand)?,
            OperandKind::Literal => Some(operand),
            _ => None,
        };
        let Some(scalar) = scalar else { return Ok(()) };
        let is_literal = |operand: &Operand| operand.reg().is_none();
        let uses_bus = desc.is(Flags::VALU);
        if info.is_def() || !(uses_bus || is_literal(&scalar)) || self.scalars().contains(&scalar) {
            return Ok(());
        }
        if is_literal(&scalar) && self.scalars().iter().any(is_literal) {
            return Err(Problem::Literals(index));
        }
        self.push_scalar(scalar);
        if uses_bus && self.scalar_count > self.constant_bus_limit() {
            return Err(Problem::ConstantBus(index));
        }
        Ok(())
    }

    fn constant_bus_limit(&self) -> usize {
        let desc = self.desc;
        let limit = self.gpu.limits().constant_bus as usize;
        match desc.operation {
            Operation::V_LSHLREV_B64 | Operation::V_LSHRREV_B64 | Operation::V_ASHRREV_I64 => 1,
            // Its lane number may come from M0, which does not use the bus.
            Operation::V_WRITELANE_B32 if self.scalars().contains(&M0.into()) => limit + 1,
            _ if desc.format == Format::Vopd => 2,
            _ => limit,
        }
    }
}

/// Checks one register or constant, and returns it if it comes from the scalar side.
#[inline]
fn check_value(
    gpu: &Gpu,
    func: &Function,
    desc: &Desc,
    info: &OperandInfo,
    index: usize,
    operand: Operand,
) -> Result<Option<Operand>, Problem> {
    let takes_literal = || desc.accepts_literal(index, gpu);
    match operand {
        Operand::Reg(reg) => check_bank(gpu, func, info, reg).map_err(|rule| Problem::Operand(index, rule)),
        Operand::Imm(_) if info.tied_to.is_some() => {
            Err(Problem::Operand(index, "is tied, and so cannot be a constant"))
        }
        Operand::Imm(value) if info.accepts_inline_constant() && is_inline_constant(value, info.value_type) => Ok(None),
        Operand::Imm(value) if takes_literal() && fits_literal(value, info.value_type) => Ok(Some(operand)),
        Operand::Imm(_) if takes_literal() && desc.format == Format::Pseudo => Ok(None),
        // LLVM's frame lowering makes room for a stack object in an addition, whatever the other operand is.
        Operand::Frame(_) if is_word_addition(desc) => Ok(None),
        Operand::Frame(_) | Operand::Text(_) | Operand::Global { .. } | Operand::Block(_) if takes_literal() => {
            Ok(Some(operand))
        }
        // What a stack object comes to, and so whether it fits, is settled later.
        Operand::Frame(_) | Operand::Text(_) => Ok(None),
        _ => Err(Problem::Operand(index, "cannot be this constant")),
    }
}

fn is_word_addition(desc: &Desc) -> bool {
    matches!(desc.operation, Operation::S_ADD_I32 | Operation::V_ADD_U32 | Operation::V_ADD_CO_U32)
}

/// Returns the register, without its flags, if it takes a place on the constant bus.
#[inline]
fn check_bank(
    gpu: &Gpu,
    func: &Function,
    info: &OperandInfo,
    reg: RegOperand,
) -> Result<Option<Operand>, &'static str> {
    let may_be_agpr = || reg.vreg().and_then(|reg| func.class(reg)).is_some_and(is_either_vector);
    if info.accepts_file(RegFile::Agpr) && may_be_agpr() {
        return Ok(None);
    }
    let Some(bank) = bank_of(func, reg) else { return Ok(None) };
    if !info.accepts_file(bank.file()) || (bank == Bank::Agpr && !gpu.features().agprs) {
        return Err("is in the wrong register bank");
    }
    if bank == Bank::Sgpr && reg.phys() != Some(phys(Reg::NULL)) {
        return Ok(Some(RegOperand { flags: RegFlags::empty(), ..reg }.into()));
    }
    Ok(None)
}

/// Whether a literal gives an operand this value. Some instructions sign-extend the literal of a 64-bit integer and
/// others do not, so its top bit must be clear.
pub(crate) fn fits_literal(value: i64, value_type: ValueType) -> bool {
    literal_bits(value, value_type).is_some_and(|bits| value_type != ValueType::I64 || bits as i32 >= 0)
}
