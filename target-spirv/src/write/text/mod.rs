//! Prints a module that comber wrote in the syntax of `spirv-as`, which turns it back into the same instructions.

mod kinds;

use std::fmt::{self, Write};

use rustc_hash::FxHashMap;
use spirv::Op;

use self::kinds::{Kind, Results, kinds, results, signature_kinds};
use super::Id;
use super::section::COUNT_SHIFT;
use crate::info::instructions::{Set, Spv};
use crate::info::triple::Target;
use crate::info::types::{WORD_BITS, WORD_BYTES, fraction_bits};

/// Opcodes start in this column.
const INDENT: usize = 15;

/// The type of a literal.
#[derive(Clone, Copy)]
struct Number {
    is_float: bool,
    width: u32,
}

struct Printer {
    text: String,
    /// The key is the id of a type, or of a value of that type.
    numbers: FxHashMap<Id, Number>,
    extended_set: Set,
}

/// The text of a module that was written for this target.
pub(crate) fn disassemble(words: &[u32], target: Target) -> String {
    let ([_magic, _version, _generator, bound, _schema], mut rest) =
        words.split_first_chunk().expect("a module has a header");
    let text = format!("; SPIR-V\n; Version: {}\n; Bound: {bound}\n", target.version);
    let extended_set = if target.is_shader { Set::Glsl } else { Set::OpenCl };
    let mut printer = Printer { text, numbers: FxHashMap::default(), extended_set };
    while let Some(&first) = rest.first() {
        let (instruction, after) = rest.split_at((first >> COUNT_SHIFT) as usize);
        let op = Op::from_u32(first % (1 << COUNT_SHIFT)).expect("comber writes known opcodes");
        printer.instruction(op, &instruction[1..]).expect("a string takes any text");
        rest = after;
    }
    printer.text
}

impl Printer {
    fn instruction(&mut self, op: Op, words: &[u32]) -> fmt::Result {
        let (ty, result, operands) = match results(op) {
            Results::None => (None, None, words),
            Results::Untyped => (None, Some(words[0]), &words[1..]),
            Results::Typed => (Some(words[0]), Some(words[1]), &words[2..]),
        };
        let assignment = result.map_or(String::new(), |id| format!("%{id} = "));
        write!(self.text, "{assignment:>INDENT$}Op{op:?}")?;
        if let Some(ty) = ty {
            write!(self.text, " %{ty}")?;
        }
        let number = match op {
            Op::TypeInt | Op::TypeFloat => Some(Number { is_float: op == Op::TypeFloat, width: operands[0] }),
            _ => ty.and_then(|ty| self.numbers.get(&ty).copied()),
        };
        if let Some(result) = result
            && let Some(number) = number
        {
            self.numbers.insert(result, number);
        }
        match (op, number) {
            (Op::Constant | Op::SpecConstant, Some(number)) => self.number(number, operands)?,
            (Op::Switch, _) => self.switch(operands)?,
            (Op::ExtInst, _) => self.extended(operands)?,
            _ => self.operands(&kinds(op, operands), operands)?,
        }
        self.text.write_char('\n')
    }

    fn extended(&mut self, words: &[u32]) -> fmt::Result {
        let (&[set, number], operands) = words.split_first_chunk().expect("an extended instruction names itself");
        let opcode = Spv::numbered(self.extended_set, number).expect("comber writes known opcodes");
        let name = opcode.name().rsplit('.').next().unwrap_or("");
        write!(self.text, " %{set} {name}")?;
        self.operands(&signature_kinds(opcode), operands)
    }

    fn operands(&mut self, kinds: &[Kind], mut words: &[u32]) -> fmt::Result {
        let repeated = kinds.last().into_iter().cycle();
        for kind in kinds.iter().chain(repeated) {
            let Some(&word) = words.first() else { break };
            let mut count = 1;
            match kind {
                Kind::Id => write!(self.text, " %{word}")?,
                Kind::Number => write!(self.text, " {word}")?,
                Kind::Named(name) => write!(self.text, " {}", name(word))?,
                Kind::String => count = self.string(words)?,
            }
            words = &words[count..];
        }
        Ok(())
    }

    /// Prints the string that these words start with, and returns how many of them it takes.
    fn string(&mut self, words: &[u32]) -> Result<usize, fmt::Error> {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
        let escaped = String::from_utf8_lossy(&bytes).replace('\\', "\\\\").replace('"', "\\\"");
        write!(self.text, " \"{escaped}\"")?;
        Ok(bytes.len() / WORD_BYTES as usize + 1)
    }

    fn switch(&mut self, operands: &[u32]) -> fmt::Result {
        let (selector_and_default, cases) = operands.split_at(2);
        let number = self.numbers.get(&operands[0]).copied().unwrap_or(Number { is_float: false, width: WORD_BITS });
        let value_words = number.width.div_ceil(WORD_BITS) as usize;
        self.operands(&[Kind::Id], selector_and_default)?;
        for case in cases.chunks(value_words + 1) {
            let (value, label) = case.split_at(value_words);
            self.number(number, value)?;
            self.operands(&[Kind::Id], label)?;
        }
        Ok(())
    }

    fn number(&mut self, number: Number, words: &[u32]) -> fmt::Result {
        let bits = words.iter().rev().fold(0, |bits, &word| (bits << WORD_BITS) | u64::from(word));
        if number.is_float { self.float(number.width, bits) } else { write!(self.text, " {bits}") }
    }

    /// A float that is not normal is in hexadecimal, the only exact form that `spirv-as` has for it.
    fn float(&mut self, width: u32, bits: u64) -> fmt::Result {
        let fraction_bits = fraction_bits(width);
        let top_field = (1 << (width - 1 - fraction_bits)) - 1;
        let bias = top_field / 2;
        let field = (bits >> fraction_bits) as i32 & top_field;
        let sign = if bits >> (width - 1) == 1 { "-" } else { "" };
        let fraction = bits << (u64::BITS - fraction_bits);
        if field == top_field {
            return write!(self.text, " {sign}0x1.{}p+{}", hex_digits(fraction), bias + 1);
        }
        if field == 0 && fraction != 0 {
            let shift = fraction.leading_zeros() + 1;
            return write!(self.text, " {sign}0x1.{}p-{}", hex_digits(fraction << shift), bias - 1 + shift as i32);
        }
        match width {
            16 => write!(self.text, " {:?}", half::f16::from_bits(bits as u16).to_f32()),
            32 => write!(self.text, " {:?}", f32::from_bits(bits as u32)),
            _ => write!(self.text, " {:?}", f64::from_bits(bits)),
        }
    }
}

/// The digits of a fraction that fills its word from the top.
fn hex_digits(fraction: u64) -> String {
    let all = format!("{fraction:016x}");
    format!("{:0<1}", all.trim_end_matches('0'))
}
