//! What each operand of an instruction is, as far as its text depends on that.

use std::fmt::Debug;

use spirv::{FPFastMathMode, FunctionControl, MemoryAccess, Op};

use crate::info::instructions::signature::Relation;
use crate::info::instructions::{Form, Set, Spv};

/// What an operand is. The last kind of an instruction repeats.
#[derive(Clone, Copy)]
pub(super) enum Kind {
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
    let flags = [
        (MemoryAccess::VOLATILE, "Volatile"),
        (MemoryAccess::ALIGNED, "Aligned"),
        (MemoryAccess::NONTEMPORAL, "Nontemporal"),
    ];
    mask_name(word, &flags.map(|(flag, name)| (flag.bits(), name)))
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

/// Which ids come before the operands of an instruction.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Results {
    None,
    Untyped,
    /// A type and then a result.
    Typed,
}

pub(super) fn results(op: Op) -> Results {
    use Op::*;
    if let Some(opcode) = Spv::numbered(Set::Core, op as u32) {
        return if opcode.group().has_result() { Results::Typed } else { Results::None };
    }
    match op {
        TypeVoid | TypeBool | TypeInt | TypeFloat | TypeVector | TypeArray | TypeRuntimeArray => Results::Untyped,
        TypeStruct | TypePointer | TypeFunction | TypeEvent | TypeImage | ExtInstImport | Label => Results::Untyped,
        Capability | Extension | MemoryModel | EntryPoint | ExecutionMode | Source | Name => Results::None,
        Decorate | MemberDecorate | FunctionEnd | ImageWrite => Results::None,
        _ => Results::Typed,
    }
}

/// The kinds of the operands after the type and the result.
pub(super) fn kinds(op: Op, operands: &[u32]) -> Vec<Kind> {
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

/// The kinds of the operands of an instruction that is in the table.
pub(super) fn signature_kinds(opcode: Spv) -> Vec<Kind> {
    let group = opcode.group();
    let is_extended = opcode.set() != Set::Core;
    let slots = group.operands().iter().chain(&group.rest).map(|slot| match slot.relation {
        Relation::GroupOperation => enumerant!(GroupOperation),
        Relation::Literal if is_extended => enumerant!(FPRoundingMode),
        Relation::Literal | Relation::Lanes => Kind::Number,
        _ => Kind::Id,
    });
    let mut kinds: Vec<Kind> = slots.collect();
    if group.form == Form::Access {
        kinds.extend([MEMORY_ACCESS, Kind::Number]);
    }
    kinds
}
