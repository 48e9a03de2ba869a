//! The text of inline assembly: its operands, its statements and its labels.

use comber_amdgpu_mc as mc;
use comber_mir::{Block, Operand};

use crate::info::gpu::Gpu;
use crate::info::registers::mc_reg;

/// The text with `$0`, `${0}` or `${0:modifier}` replaced by that operand, and `$$` by `$`. Labels are
/// local to their statement, so `${:uid}` need not make them unique.
pub(super) fn substitute(mut text: &str, operands: &[Operand]) -> Option<String> {
    let mut result = String::new();
    while let Some((plain, escaped)) = text.split_once('$') {
        result += plain;
        if let Some(rest) = escaped.strip_prefix('$') {
            result.push('$');
            text = rest;
        } else if let Some(rest) = escaped.strip_prefix("{:uid}") {
            result.push('0');
            text = rest;
        } else {
            let (number, rest) = operand_number(escaped)?;
            result += &spell(*operands.get(number)?)?;
            text = rest;
        }
    }
    Some(result + text)
}

/// The number that follows a `$`, and the text after it.
fn operand_number(text: &str) -> Option<(usize, &str)> {
    if let Some(braced) = text.strip_prefix('{') {
        let (inside, rest) = braced.split_once('}')?;
        let digits = inside.split(':').next()?;
        return Some((digits.parse().ok()?, rest));
    }
    let (digits, rest) = text.split_at(leading_digits(text));
    Some((digits.parse().ok()?, rest))
}

fn leading_digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

fn spell(operand: Operand) -> Option<String> {
    match operand {
        Operand::Imm(value) => Some(value.to_string()),
        _ => Some(mc_reg(operand.phys()?).to_string()),
    }
}

/// With real true16 an operand of 16 bits names half a register. Such a value is in the low half, so a line that is
/// wrong as it stands is tried with `.l` after each choice of its VGPRs.
pub(super) fn parse_with_low_halves(gpu: &Gpu, line: &str, labels: &mut Labels) -> Option<mc::Inst> {
    const MOST_OPERANDS: usize = 4;
    let mut ends = vgpr_ends(line);
    ends.truncate(MOST_OPERANDS);
    (1..1_u32 << ends.len()).find_map(|choice| {
        let mut attempt = line.to_owned();
        for (bit, &end) in ends.iter().enumerate().rev() {
            if choice & (1 << bit) != 0 {
                attempt.insert_str(end, ".l");
            }
        }
        mc::parse_with(&attempt, gpu, labels).ok()
    })
}

/// Where the names of single VGPRs end in a line.
fn vgpr_ends(line: &str) -> Vec<usize> {
    let ends_word = |letter: char| !letter.is_ascii_alphanumeric() && !"_.".contains(letter);
    let mut ends = Vec::new();
    let mut start = 0;
    for word in line.split_inclusive(ends_word) {
        let digits = word.strip_prefix('v').map_or(0, leading_digits);
        if digits > 0 {
            ends.push(start + "v".len() + digits);
        }
        start += word.len();
    }
    ends
}

pub(super) enum Statement<'t> {
    Label(&'t str),
    Instruction(&'t str),
}

pub(super) fn statements(text: &str) -> Vec<Statement<'_>> {
    let mut statements = Vec::new();
    for mut line in text.lines().map(str::trim) {
        while let Some((label, rest)) = line.split_once(':')
            && is_name(label)
        {
            statements.push(Statement::Label(label));
            line = rest.trim_start();
        }
        let is_comment = line.starts_with(';') || line.starts_with("//");
        if !line.is_empty() && !is_comment {
            statements.push(Statement::Instruction(line));
        }
    }
    statements
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.$".contains(letter))
}

/// The labels of one statement of inline assembly, in order.
#[derive(Default)]
pub(super) struct Labels<'t> {
    pub names: Vec<&'t str>,
    pub blocks: Vec<Block>,
    /// How many come before the current instruction.
    pub passed: usize,
}

impl mc::Scope for Labels<'_> {
    /// `1b` is the last label `1` so far, and `1f` the next.
    fn label(&mut self, name: &str) -> Option<u32> {
        let numbered = |suffix| name.strip_suffix(suffix).filter(|number| number.parse::<u32>().is_ok());
        let index = if let Some(number) = numbered('b') {
            (0..self.passed).rfind(|&index| self.names[index] == number)
        } else if let Some(number) = numbered('f') {
            (self.passed..self.names.len()).find(|&index| self.names[index] == number)
        } else {
            self.names.iter().position(|&label| label == name)
        };
        index.map(|index| index as u32)
    }
}
