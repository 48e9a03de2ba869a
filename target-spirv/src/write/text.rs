//! Prints a module that comber wrote in the syntax of `spirv-as`, which turns it back into the same instructions.

use std::fmt::{self, Debug, Write};

use rustc_hash::FxHashMap;
use spirv::{FPFastMathMode, FunctionControl, MemoryAccess, Op};

use crate::instructions::signature::Relation;
use crate::instructions::{Form, Set, Spv};

pub(super) const OPENCL: &str = "OpenCL.std";
pub(super) const GLSL: &str = "GLSL.std.450";

const HEADER_WORDS: usize = 5;
/// Opcodes start in this column.
const INDENT: usize = 15;

/// What an operand is. The last kind of an instruction repeats.
#[derive(Clone, Copy)]
enum Kind {
    Id,
    Number,
    String,
    /// An enumerant or a mask, by its name.
    Named(fn(u32) -> String),
}

macro_rules! enumerant {
    ($kind:ident) => {
        Kind::Named(|word| debug_name(spirv::$kind::from_u32(word), word))
    };
}

fn debug_name(value: Option<impl Debug>, word: u32) -> String {
    value.map_or_else(|| format!("!{word}"), |value| format!("{value:?}"))
}

fn mask_name(word: u32, names: &[(u32, &str)]) -> String {
    let set: Vec<&str> = names.iter().filter(|(bit, _)| word & bit != 0).map(|&(_, name)| name).collect();
    if set.is_empty() { "None".to_owned() } else { set.join("|") }
}

const MEMORY_ACCESS: Kind = Kind::Named(|word| {
    let bits = [MemoryAccess::VOLATILE, MemoryAccess::ALIGNED, MemoryAccess::NONTEMPORAL].map(|bit| bit.bits());
    mask_name(word, &[(bits[0], "Volatile"), (bits[1], "Aligned"), (bits[2], "Nontemporal")])
});
const FUNCTION_CONTROL: Kind = Kind::Named(|word| {
    mask_name(word, &[(FunctionControl::INLINE.bits(), "Inline"), (FunctionControl::DONT_INLINE.bits(), "DontInline")])
});
const FAST_MATH: Kind = Kind::Named(|word| {
    use FPFastMathMode as Mode;
    let modes = [
        (Mode::NOT_NAN, "NotNaN"),
        (Mode::NOT_INF, "NotInf"),
        (Mode::NSZ, "NSZ"),
        (Mode::ALLOW_RECIP, "AllowRecip"),
        (Mode::FAST, "Fast"),
    ];
    mask_name(word, &modes.map(|(mode, name)| (mode.bits(), name)))
});
const NO_HINT: Kind = Kind::Named(|word| mask_name(word, &[]));
const OPCODE: Kind = Kind::Named(|word| debug_name(Op::from_u32(word), word));

/// A number's type: whether it is a float, and its width.
type Number = (bool, u32);

struct Printer {
    text: String,
    /// By the id of a type, or of a value of that type.
    numbers: FxHashMap<u32, Number>,
    extended_set: Set,
}

pub(crate) fn disassemble(words: &[u32], is_shader: bool) -> String {
    let text = format!("; SPIR-V\n; Version: 1.{}\n; Bound: {}\n", words[1] >> 8 & 0xff, words[3]);
    let extended_set = if is_shader { Set::Glsl } else { Set::OpenCl };
    let (mut printer, mut rest) =
        (Printer { text, numbers: FxHashMap::default(), extended_set }, &words[HEADER_WORDS..]);
    while let Some(first) = rest.first() {
        let (instruction, after) = rest.split_at((first >> 16) as usize);
        let op = Op::from_u32(first & 0xffff).expect("comber writes known opcodes");
        printer.instruction(op, &instruction[1..]).expect("a string takes any text");
        rest = after;
    }
    printer.text
}

/// Whether an instruction has a type, and whether it has a result.
fn results(op: Op) -> (bool, bool) {
    use Op::*;
    match (op, Spv::numbered(Set::Core, op as u32)) {
        (_, Some(opcode)) => [opcode.group().signature[0].relation != Relation::Absent; 2].into(),
        (TypeVoid | TypeBool | TypeInt | TypeFloat | TypeVector | TypeArray | TypeRuntimeArray | TypeStruct, _)
        | (TypePointer | TypeFunction | TypeEvent | TypeImage | ExtInstImport | Label, _) => (false, true),
        (Capability | Extension | MemoryModel | EntryPoint | ExecutionMode | Source | Name | Decorate, _)
        | (MemberDecorate | FunctionEnd | ImageWrite, _) => (false, false),
        _ => (true, true),
    }
}

/// The kinds of the operands after the type and the result.
fn kinds(op: Op, operands: &[u32]) -> Vec<Kind> {
    use Kind::{Id, Number, String};
    match op {
        Op::Capability => vec![enumerant!(Capability)],
        Op::Extension | Op::ExtInstImport => vec![String],
        Op::MemoryModel => vec![enumerant!(AddressingModel), enumerant!(MemoryModel)],
        Op::EntryPoint => vec![enumerant!(ExecutionModel), Id, String, Id],
        Op::ExecutionMode => vec![Id, enumerant!(ExecutionMode), Number],
        Op::Source => vec![enumerant!(SourceLanguage), Number],
        Op::Name => vec![Id, String],
        Op::Decorate => [vec![Id, enumerant!(Decoration)], decoration_kinds(operands[1])].concat(),
        Op::MemberDecorate => vec![Id, Number, enumerant!(Decoration), Number],
        Op::TypeInt | Op::TypeFloat => vec![Number],
        Op::TypeVector => vec![Id, Number],
        Op::TypeImage => {
            vec![Id, Kind::Named(|_| "Buffer".to_owned()), Number, Number, Number, Number, enumerant!(ImageFormat)]
        }
        Op::TypePointer | Op::Variable => vec![enumerant!(StorageClass), Id],
        Op::GenericCastToPtrExplicit => vec![Id, enumerant!(StorageClass)],
        Op::SpecConstantOp => vec![OPCODE, Id],
        Op::Function => vec![FUNCTION_CONTROL, Id],
        Op::SelectionMerge => vec![Id, NO_HINT],
        Op::LoopMerge => vec![Id, Id, NO_HINT],
        Op::Branch | Op::BranchConditional => vec![Id],
        _ => Spv::numbered(Set::Core, op as u32).map_or(vec![Id], signature_kinds),
    }
}

fn decoration_kinds(decoration: u32) -> Vec<Kind> {
    use spirv::Decoration::*;
    match spirv::Decoration::from_u32(decoration) {
        Some(BuiltIn) => vec![enumerant!(BuiltIn)],
        Some(FuncParamAttr) => vec![enumerant!(FunctionParameterAttribute)],
        Some(FPRoundingMode) => vec![enumerant!(FPRoundingMode)],
        Some(FPFastMathMode) => vec![FAST_MATH],
        Some(LinkageAttributes) => vec![Kind::String, enumerant!(LinkageType)],
        _ => vec![Kind::Number],
    }
}

fn signature_kinds(opcode: Spv) -> Vec<Kind> {
    let (group, is_extended) = (opcode.group(), opcode.set().0 != Set::Core);
    let slots = group.signature[1..].iter().chain(&group.rest).map(|slot| match slot.relation {
        Relation::GroupOperation => enumerant!(GroupOperation),
        Relation::Literal if is_extended => enumerant!(FPRoundingMode),
        Relation::Literal | Relation::Lanes => Kind::Number,
        _ => Kind::Id,
    });
    slots.chain([MEMORY_ACCESS, Kind::Number].into_iter().filter(|_| group.form == Form::Access)).collect()
}

impl Printer {
    fn instruction(&mut self, op: Op, mut operands: &[u32]) -> fmt::Result {
        let (has_type, has_result) = results(op);
        let [ty, result] =
            [has_type, has_result].map(|is_there| is_there.then(|| operands.split_off_first().copied()).flatten());
        write!(self.text, "{:>INDENT$}Op{op:?}", result.map_or(String::new(), |id| format!("%{id} = ")))?;
        ty.map_or(Ok(()), |ty| write!(self.text, " %{ty}"))?;
        let number = match op {
            Op::TypeInt | Op::TypeFloat => Some((op == Op::TypeFloat, operands[0])),
            _ => ty.and_then(|ty| self.numbers.get(&ty).copied()),
        };
        self.numbers.extend(result.zip(number));
        match (op, number) {
            (Op::Constant | Op::SpecConstant, Some(number)) => self.number(number, operands)?,
            (Op::Switch, _) => self.switch(operands)?,
            (Op::ExtInst, _) => {
                let opcode = Spv::numbered(self.extended_set, operands[1]).expect("comber writes known opcodes");
                write!(self.text, " %{} {}", operands[0], opcode.name().rsplit('.').next().unwrap_or(""))?;
                self.operands(&signature_kinds(opcode), &operands[2..])?
            }
            _ => self.operands(&kinds(op, operands), operands)?,
        }
        self.text.write_char('\n')
    }

    fn operands(&mut self, kinds: &[Kind], mut words: &[u32]) -> fmt::Result {
        for kind in kinds.iter().chain(kinds.last().into_iter().cycle()) {
            let (&[word, ..], mut count) = (words, 1) else { break };
            match kind {
                Kind::Id => write!(self.text, " %{word}")?,
                Kind::Number => write!(self.text, " {word}")?,
                Kind::Named(name) => write!(self.text, " {}", name(word))?,
                Kind::String => {
                    let bytes: Vec<u8> =
                        words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
                    write!(
                        self.text,
                        " \"{}\"",
                        String::from_utf8_lossy(&bytes).replace('\\', "\\\\").replace('"', "\\\"")
                    )?;
                    count = bytes.len() / 4 + 1;
                }
            }
            words = &words[count..];
        }
        Ok(())
    }

    fn switch(&mut self, operands: &[u32]) -> fmt::Result {
        let number = self.numbers.get(&operands[0]).copied().unwrap_or((false, 32));
        self.operands(&[Kind::Id], &operands[..2])?;
        for case in operands[2..].chunks(number.1.div_ceil(32) as usize + 1) {
            let (value, label) = case.split_at(case.len() - 1);
            self.number(number, value)?;
            self.operands(&[Kind::Id], label)?;
        }
        Ok(())
    }

    /// A float that is not normal is in hexadecimal, the only exact form that `spirv-as` has for it.
    fn number(&mut self, (is_float, width): Number, words: &[u32]) -> fmt::Result {
        let bits = words.iter().rev().fold(0, |bits, &word| bits << 32 | u64::from(word));
        if !is_float {
            return write!(self.text, " {bits}");
        }
        let fraction_bits = [10, 23, 52][width.ilog2() as usize - 4];
        let top = (1 << (width - 1 - fraction_bits)) - 1;
        let (exponent, fraction) = ((bits >> fraction_bits) as i32 & top, bits & ((1 << fraction_bits) - 1));
        let (sign, padded) = (if bits >> (width - 1) == 1 { "-" } else { "" }, fraction << (64 - fraction_bits));
        match width {
            _ if exponent == top => write!(self.text, " {sign}0x1.{}p+{}", hex_digits(padded), top / 2 + 1),
            _ if exponent == 0 && fraction != 0 => {
                let shift = padded.leading_zeros() + 1;
                write!(self.text, " {sign}0x1.{}p-{}", hex_digits(padded << shift), top / 2 - 1 + shift as i32)
            }
            16 => write!(self.text, " {:?}", half::f16::from_bits(bits as u16).to_f32()),
            32 => write!(self.text, " {:?}", f32::from_bits(bits as u32)),
            _ => write!(self.text, " {:?}", f64::from_bits(bits)),
        }
    }
}

/// The digits of a fraction that fills its word from the top.
fn hex_digits(fraction: u64) -> String {
    format!("{:0<1}", format!("{fraction:016x}").trim_end_matches('0'))
}
