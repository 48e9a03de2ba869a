//! The constraints of inline assembly: where its operands must be, and what it overwrites.

use comber_amdgpu_mc::{Reg, RegFile};
use comber_codegen::regalloc::Constraints;
use comber_mir::{Error, Function, InlineAsm, InstData, Loc, Result, Type};

use crate::info::occupancy::{ADDRESSABLE_VGPRS, MOST_SGPRS};
use crate::info::registers::{Bank, WIDEST_TUPLE, bank_of_phys, is_special, phys};

/// Where an operand must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Home {
    Bank(Bank),
    /// These very registers, such as `{v[0:1]}` or `{vcc}`.
    Register(Reg),
}

/// What is asked of one output or input.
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
        match self {
            Home::Register(reg) if !is_special(phys(reg)) => Some(reg),
            _ => None,
        }
    }

    /// The special register that it names. That is an operand itself, and no concern of the allocator.
    pub fn special(self) -> Option<Reg> {
        match self {
            Home::Register(reg) if is_special(phys(reg)) => Some(reg),
            _ => None,
        }
    }
}

impl Constraint {
    fn parse(code: &str) -> Option<Constraint> {
        if let Some(home) = code.strip_prefix("=&") {
            return Some(Constraint::Output { home: Home::parse(home)?, early_clobber: true });
        }
        if let Some(home) = code.strip_prefix('=') {
            return Some(Constraint::Output { home: Home::parse(home)?, early_clobber: false });
        }
        if matches!(code, "i" | "n" | "I" | "J" | "A" | "B" | "C") {
            return Some(Constraint::Immediate);
        }
        match Home::parse(code) {
            Some(home) => Some(Constraint::Input(home)),
            None => code.parse().ok().map(Constraint::Tied),
        }
    }
}

/// Reads a name such as `{v3}`, `{s[4:7]}` or `{vcc}`.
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
    let mut range = &name[1..];
    if let Some(opened) = range.strip_prefix('[') {
        range = opened.strip_suffix(']')?;
    }
    let (first, last) = range.split_once(':').unwrap_or((range, range));
    let first: u32 = first.parse().ok()?;
    let last: u32 = last.parse().ok()?;
    if last < first || last >= size || last - first >= WIDEST_TUPLE {
        return None;
    }
    Some(Reg::new(file, first, last - first + 1))
}

fn is_known_clobber(code: &str) -> bool {
    let Some(name) = code.strip_prefix('~') else { return false };
    parse_register(name).is_some() || ASSUMED_CLOBBERS.contains(&name.trim_matches(['{', '}']))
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

/// The allocatable registers that any inline assembly of a function names.
pub(crate) fn named_registers(func: &Function) -> Vec<Reg> {
    func.inline_asm.iter().flat_map(|asm| clobbers(asm).chain(operand_registers(asm))).collect()
}

/// The constraint of each output and input.
pub(crate) fn constraints(asm: &InlineAsm, loc: Loc) -> Result<Vec<Constraint>> {
    let mut listed = Vec::new();
    for code in codes(asm).filter(|code| !is_known_clobber(code)) {
        let Some(constraint) = Constraint::parse(code) else {
            return Err(Error::unsupported(loc, format_args!("the constraint `{code}` of inline assembly")));
        };
        listed.push(constraint);
    }
    let is_output = |index: usize| matches!(listed[index], Constraint::Output { .. });
    let named: Vec<(usize, Reg)> = dictated(&listed).collect();
    for (at, &(index, reg)) in named.iter().enumerate() {
        let clashes =
            |&(other, other_reg): &(usize, Reg)| other_reg.overlaps(reg) && is_output(other) == is_output(index);
        if named[..at].iter().any(clashes) {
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
    let asm = func.inline_asm.get(data.args().first()?.imm()? as usize)?;
    if !asm.constraints.contains('{') {
        return None;
    }
    let listed = constraints(asm, data.loc).ok()?;
    let mut fixed = Vec::new();
    for (position, reg) in dictated(&listed) {
        // The index of the assembly stands between the outputs and the inputs.
        let index = if position < data.defs().len() { position } else { position + 1 };
        if data.operands().get(index).is_some_and(|operand| operand.vreg().is_some()) {
            fixed.push((index, phys(reg)));
        }
    }
    Some(Constraints { fixed, clobbers: clobbers(asm).map(phys).collect() })
}

/// Whether all the outputs of a generic `INLINEASM` are in SGPRs, and none is a lane mask.
pub(crate) fn has_only_scalar_outputs(func: &Function, data: &InstData) -> bool {
    let Ok(listed) = constraints(&func.inline_asm[data.imm_arg(0) as usize], data.loc) else { return false };
    let is_vector_output =
        |constraint: &Constraint| matches!(constraint, Constraint::Output { home, .. } if home.bank() != Bank::Sgpr);
    let is_mask = |result| func.ty(result) == Type::I1;
    !listed.iter().any(is_vector_output) && !data.results().any(is_mask)
}
