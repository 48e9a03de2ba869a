//! Inline assembly: its constraints, and its expansion once its operands have registers.
//!
//! The text becomes ordinary instructions, so waits and hazards are handled within it and around it.

use comber_amdgpu_mc as mc;
use comber_mir::{Error, Function, InlineAsm, Inst, InstData, Loc, Operand, Result};
use smallvec::SmallVec;

use crate::gpu::Gpu;
use crate::instr::NewInst;
use crate::registers::{Bank, mc_reg, phys};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Constraint {
    Output {
        bank: Bank,
        early_clobber: bool,
    },
    Input(Bank),
    /// An input in the register of this output.
    Tied(usize),
    Immediate,
}

/// The clobbers that are assumed of all inline assembly.
const ASSUMED_CLOBBERS: [&str; 10] =
    ["memory", "scc", "cc", "vcc", "vcc_lo", "vcc_hi", "m0", "exec", "exec_lo", "exec_hi"];

/// The constraint of each output and input.
pub(crate) fn constraints(asm: &InlineAsm, loc: Loc) -> Result<Vec<Constraint>> {
    let bank = |code: &str| match code {
        "v" | "VA" => Some(Bank::Vgpr),
        "s" | "r" => Some(Bank::Sgpr),
        "a" => Some(Bank::Agpr),
        _ => None,
    };
    let parse = |code: &str| match (code.strip_prefix("=&"), code.strip_prefix('=')) {
        (Some(code), _) => bank(code).map(|bank| Constraint::Output { bank, early_clobber: true }),
        (_, Some(code)) => bank(code).map(|bank| Constraint::Output { bank, early_clobber: false }),
        _ if matches!(code, "i" | "n" | "I" | "J" | "A" | "B" | "C") => Some(Constraint::Immediate),
        _ => bank(code).map(Constraint::Input).or_else(|| code.parse().ok().map(Constraint::Tied)),
    };
    let is_assumed = |code: &&str| {
        code.strip_prefix("~{")
            .and_then(|rest| rest.strip_suffix('}'))
            .is_some_and(|name| ASSUMED_CLOBBERS.contains(&name))
    };
    let codes = asm.constraints.split(',').filter(|code| !code.is_empty() && !is_assumed(code));
    codes
        .map(|code| {
            parse(code)
                .ok_or_else(|| Error::unsupported(loc, format_args!("the constraint `{code}` of inline assembly")))
        })
        .collect()
}

pub(crate) fn has_only_scalar_outputs(func: &Function, data: &InstData) -> bool {
    let is_vector =
        |constraint: &Constraint| matches!(constraint, Constraint::Output { bank: Bank::Vgpr | Bank::Agpr, .. });
    let is_mask = |result| func.ty(result) == comber_mir::Type::I1;
    let listed = constraints(&func.inline_asm[data.imm_arg(0) as usize], data.loc);
    listed.is_ok_and(|listed| !listed.iter().any(is_vector)) && !data.results().any(is_mask)
}

/// The text with `$0`, `${0}` or `${0:modifier}` replaced by that operand, and `$$` by `$`.
fn substitute(text: &str, operands: &[Operand]) -> Option<String> {
    let mut pieces = text.split('$');
    let mut result = pieces.next()?.to_owned();
    while let Some(piece) = pieces.next() {
        let (number, rest) = match piece.strip_prefix('{') {
            _ if piece.is_empty() => {
                result.extend(["$", pieces.next()?]);
                continue;
            }
            Some(braced) => {
                braced.split_once('}').map(|(inside, rest)| (inside.split(':').next().unwrap_or(""), rest))?
            }
            None => piece.split_at(piece.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(piece.len())),
        };
        result += &match *operands.get(number.parse::<usize>().ok()?)? {
            Operand::Imm(value) => value.to_string(),
            operand => mc_reg(operand.phys()?).to_string(),
        };
        result += rest;
    }
    Some(result)
}

/// Puts the instructions of an `INLINEASM` before it.
pub(crate) fn expand(gpu: &Gpu, func: &mut Function, inst: Inst) -> Result<()> {
    let (data, loc) = (&func[inst], func[inst].loc);
    let operands: SmallVec<[Operand; 8]> = data.defs().iter().chain(&data.args()[1..]).copied().collect();
    let text = substitute(&func.inline_asm[data.imm_arg(0) as usize].text, &operands);
    let text = text.ok_or_else(|| Error::new(loc, "this inline assembly names an operand that it does not have"))?;
    for line in
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(';') && !line.starts_with("//"))
    {
        let parsed = mc::parse(line, gpu)
            .map_err(|error| Error::new(loc, format!("in the inline assembly `{line}`: {}", error.message)))?;
        if parsed.desc().is(mc::Flags::BRANCH | mc::Flags::TERMINATOR | mc::Flags::CALL) {
            return Err(Error::unsupported(loc, format_args!("the transfer of control `{line}` in inline assembly")));
        }
        let operand = |operand: &mc::Operand| {
            operand.reg().map_or(Operand::Imm(operand.imm().unwrap_or(0)), |reg| phys(reg).into())
        };
        let operands: SmallVec<[Operand; 8]> = parsed.operands().iter().map(operand).collect();
        NewInst::of(parsed.opcode, &operands).insert_before(gpu, func, inst);
    }
    Ok(())
}
