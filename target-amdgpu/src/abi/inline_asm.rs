//! Inline assembly: its constraints, and its expansion once its operands have registers.

use comber_amdgpu_mc::{Reg, RegFile};
use comber_codegen::regalloc::Constraints;
use comber_mir::{Error, Function, InlineAsm, InstData, Loc, Result};

use crate::info::occupancy::{ADDRESSABLE_VGPRS, MOST_SGPRS};
use crate::info::registers::{Bank, bank_of_phys, is_special, phys};

/// Where an operand must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Home {
    Bank(Bank),
    /// These very registers, such as `{v[0:1]}` or `{vcc}`.
    Register(Reg),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Constraint {
    Output {
        home: Home,
        early_clobber: bool,
    },
    Input(Home),
    /// An input in the register of this output.
    Tied(usize),
    Immediate,
}

/// The clobbers that are assumed of all inline assembly.
const ASSUMED_CLOBBERS: [&str; 10] =
    ["memory", "scc", "cc", "vcc", "vcc_lo", "vcc_hi", "m0", "exec", "exec_lo", "exec_hi"];

impl Home {
    fn parse(code: &str) -> Option<Home> {
        match code {
            "v" | "VA" => Some(Home::Bank(Bank::Vgpr)),
            "s" | "r" => Some(Home::Bank(Bank::Sgpr)),
            "a" => Some(Home::Bank(Bank::Agpr)),
            _ => parse_register(code).map(Home::Register),
        }
    }

    pub fn bank(self) -> Bank {
        match self {
            Home::Bank(bank) => bank,
            Home::Register(reg) => bank_of_phys(phys(reg)),
        }
    }

    /// The registers that it names, if the allocator hands those out.
    fn allocatable(self) -> Option<Reg> {
        if let Home::Register(reg) = self { Some(reg).filter(|&reg| !is_special(phys(reg))) } else { None }
    }
}

fn parse_register(code: &str) -> Option<Reg> {
    let name = code.strip_prefix('{')?.strip_suffix('}')?;
    if let "vcc" | "vcc_lo" | "vcc_hi" | "m0" = name {
        return Reg::from_special_name(name);
    }
    let (file, size) = match name.get(..1)? {
        "s" => (RegFile::Sgpr, MOST_SGPRS),
        "v" => (RegFile::Vgpr, ADDRESSABLE_VGPRS),
        "a" => (RegFile::Agpr, ADDRESSABLE_VGPRS),
        _ => return None,
    };
    let range = name[1..].strip_prefix('[').map_or(Some(&name[1..]), |range| range.strip_suffix(']'))?;
    let (first, last) = range.split_once(':').unwrap_or((range, range));
    let (first, last): (u32, u32) = (first.parse().ok()?, last.parse().ok()?);
    (first <= last && last < size && last - first < 32).then(|| Reg::new(file, first, last - first + 1))
}

fn codes(asm: &InlineAsm) -> impl Iterator<Item = &str> {
    asm.constraints.split(',').filter(|code| !code.is_empty())
}

/// The allocatable registers that it says it overwrites.
pub(crate) fn clobbers(asm: &InlineAsm) -> impl Iterator<Item = Reg> {
    codes(asm).filter_map(|code| Home::parse(code.strip_prefix('~')?)?.allocatable())
}

/// The allocatable registers that it wants operands in.
pub(crate) fn operand_registers(asm: &InlineAsm) -> impl Iterator<Item = Reg> {
    codes(asm).filter_map(|code| Home::parse(code.trim_start_matches(['=', '&']))?.allocatable())
}

pub(crate) fn named_registers(func: &Function) -> Vec<Reg> {
    func.inline_asm.iter().flat_map(|asm| clobbers(asm).chain(operand_registers(asm))).collect()
}

/// The constraint of each output and input.
pub(crate) fn constraints(asm: &InlineAsm, loc: Loc) -> Result<Vec<Constraint>> {
    let parse = |code: &str| match (code.strip_prefix("=&"), code.strip_prefix('=')) {
        (Some(code), _) => Home::parse(code).map(|home| Constraint::Output { home, early_clobber: true }),
        (_, Some(code)) => Home::parse(code).map(|home| Constraint::Output { home, early_clobber: false }),
        _ if matches!(code, "i" | "n" | "I" | "J" | "A" | "B" | "C") => Some(Constraint::Immediate),
        _ => Home::parse(code).map(Constraint::Input).or_else(|| code.parse().ok().map(Constraint::Tied)),
    };
    let is_clobber = |code: &&str| {
        let Some(code) = code.strip_prefix('~') else { return false };
        parse_register(code).is_some() || ASSUMED_CLOBBERS.contains(&code.trim_matches(['{', '}']))
    };
    let unknown = |code: &str| Error::unsupported(loc, format_args!("the constraint `{code}` of inline assembly"));
    let listed = codes(asm).filter(|code| !is_clobber(code)).map(|code| parse(code).ok_or_else(|| unknown(code)));
    let listed = listed.collect::<Result<Vec<_>>>()?;
    let is_output = |index: usize| matches!(listed[index], Constraint::Output { .. });
    let named: Vec<(usize, Reg)> = dictated(&listed).collect();
    for (at, &(index, reg)) in named.iter().enumerate() {
        if named[..at].iter().any(|&(other, its)| its.overlaps(reg) && is_output(other) == is_output(index)) {
            return Err(Error::new(loc, format!("this inline assembly has two operands in `{reg}`")));
        }
    }
    Ok(listed)
}

/// The index of each constraint that names a register, by itself or through a tie.
fn dictated(listed: &[Constraint]) -> impl Iterator<Item = (usize, Reg)> {
    listed.iter().enumerate().filter_map(|(index, constraint)| {
        let own = if let Constraint::Tied(output) = constraint { listed.get(*output)? } else { constraint };
        match own {
            Constraint::Output { home: Home::Register(reg), .. } | Constraint::Input(Home::Register(reg)) => {
                Some((index, *reg))
            }
            _ => None,
        }
    })
}

/// What a selected `INLINEASM` asks of the allocator, if it names any register.
pub(crate) fn demands(func: &Function, data: &InstData) -> Option<Constraints> {
    let asm = func.inline_asm.get(data.args().first()?.imm()? as usize).filter(|asm| asm.constraints.contains('{'))?;
    let listed = constraints(asm, data.loc).ok()?;
    // The index of the assembly stands between the outputs and the inputs.
    let fixed = dictated(&listed).map(|(index, reg)| (index + usize::from(index >= data.defs().len()), phys(reg)));
    let is_virtual = |&(index, _): &(usize, _)| data.operands().get(index).is_some_and(|it| it.vreg().is_some());
    Some(Constraints { fixed: fixed.filter(is_virtual).collect(), clobbers: clobbers(asm).map(phys).collect() })
}

pub(crate) fn has_only_scalar_outputs(func: &Function, data: &InstData) -> bool {
    let is_vector = |it: &Constraint| matches!(it, Constraint::Output { home, .. } if home.bank() != Bank::Sgpr);
    let is_mask = |result| func.ty(result) == comber_mir::Type::I1;
    let listed = constraints(&func.inline_asm[data.imm_arg(0) as usize], data.loc);
    listed.is_ok_and(|listed| !listed.iter().any(is_vector)) && !data.results().any(is_mask)
}
