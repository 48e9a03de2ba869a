//! Holds the table against the instruction table, and against LLVM.

mod against_llc;

use std::io::Write;
use std::process::{Command, Stdio};

use comber_mir::Type;
use comber_mir::target::Dialect;

use super::signature::Shape;
use super::{Amdgcn, Builtin, LAYOUT, Lowering, Role, Traits, names};
use crate::info::gpu::space;

#[test]
fn every_argument_of_an_instruction_has_an_operand() {
    for builtin in Builtin::ALL {
        let row = builtin.row();
        let (Lowering::Instruction(opcode) | Lowering::LaneRead(opcode)) = row.lowering else { continue };
        let has = |name| opcode.desc().index_of(name).is_some();
        assert_eq!(row.signature.results.len(), opcode.desc().def_count(), "{builtin:?}");
        assert!(row.roles.len() >= row.signature.args.len(), "{builtin:?}");
        for role in &row.roles[..row.signature.args.len()] {
            if let Role::Operand(name) | Role::Scaled(name, _) = *role {
                assert!(has(name), "{builtin:?} has no {name:?}");
            }
        }
        assert!(row.presets.iter().all(|&(name, _)| has(name)), "{builtin:?}");
    }
}

#[test]
fn a_name_in_mir_reads_back_as_the_same_operation() {
    for builtin in Builtin::ALL {
        let name = Amdgcn.intrinsic_name(builtin.intrinsic());
        let read = Builtin::with_id(Amdgcn.intrinsic_named(name).unwrap().id).unwrap();
        assert_eq!(read.row().lowering, builtin.row().lowering, "{name}");
        assert_eq!(read.row().effects, builtin.row().effects, "{name}");
    }
}

#[test]
fn every_row_can_be_called() {
    for &builtin in Builtin::ALL.iter().filter(|builtin| !builtin.row().is_internal()) {
        assert!(!accepted_calls(builtin).is_empty(), "{builtin:?}");
    }
}

#[test]
#[ignore = "needs llvm-as-22"]
fn llvm_takes_every_call_that_the_table_takes() {
    let mut refused = Vec::new();
    for &builtin in Builtin::ALL {
        for call in accepted_calls(builtin) {
            if !is_of_another_release(builtin, &call) && suits_zeros(builtin, &call) && !llvm_takes(&call.module()) {
                refused.push(call.module());
            }
        }
    }
    assert!(refused.is_empty(), "{}", refused.concat());
}

/// Whether a call's types go with immediates of zero. Those make the factors of a scaled MFMA fp8, its widest format.
fn suits_zeros(builtin: Builtin, call: &Call) -> bool {
    let is_scaled = matches!(builtin, Builtin::ScaledMfma16x16x128 | Builtin::ScaledMfma32x32x64);
    !is_scaled || call.args[..2].iter().all(|factor| factor.bits() == 256)
}

/// Whether a call is spelled as in some release of LLVM from 17 to 24, but not as in 22.
fn is_of_another_release(builtin: Builtin, call: &Call) -> bool {
    match builtin {
        Builtin::Fdot2F32Bf16 | Builtin::Fdot2Bf16Bf16 => call.args[0].is_int(),
        Builtin::MakeBufferResource => call.args[2] == Type::I32,
        Builtin::AsyncMark | Builtin::WaitAsyncMark => true,
        _ => builtin.has(Traits::ASYNC),
    }
}

struct Call {
    name: String,
    results: Vec<Type>,
    args: Vec<Type>,
}

fn list(types: &[Type], value: &str) -> String {
    types.iter().map(|&ty| llvm_type(ty) + value).collect::<Vec<_>>().join(", ")
}

impl Call {
    fn result_type(&self) -> String {
        match self.results.len() {
            0 => "void".to_owned(),
            1 => list(&self.results, ""),
            _ => format!("{{ {} }}", list(&self.results, "")),
        }
    }

    fn module(&self) -> String {
        let result = self.result_type();
        let callee = format!("{result} @{}", self.name);
        let call = format!("call {callee}({})", list(&self.args, " zeroinitializer"));
        format!("declare {callee}({})\ndefine void @f() {{ {call} ret void }}\n", list(&self.args, ""))
    }
}

fn llvm_type(ty: Type) -> String {
    match ty {
        _ if ty.is_vector() => format!("<{} x {}>", ty.lanes(), llvm_type(ty.element())),
        _ if ty.is_pointer() => format!("ptr addrspace({})", ty.space()),
        Type::F16 => "half".to_owned(),
        Type::BF16 => "bfloat".to_owned(),
        Type::F32 => "float".to_owned(),
        Type::F64 => "double".to_owned(),
        _ => format!("i{}", ty.bits()),
    }
}

fn llvm_takes(module: &str) -> bool {
    let mut command = Command::new("llvm-as-22");
    command.arg("-disable-output").stdin(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().expect("llvm-as-22 is installed");
    child.stdin.take().unwrap().write_all(module.as_bytes()).unwrap();
    child.wait().unwrap().success()
}

/// The types that are tried where a signature leaves a choice.
fn sample_types() -> Vec<Type> {
    let mut types = vec![Type::I1, Type::I16, Type::I32, Type::I64, Type::F16, Type::BF16, Type::F32, Type::F64];
    types.extend([
        Type::I16.vector(2),
        Type::BF16.vector(2),
        Type::I32.vector(4),
        Type::I16.vector(4),
        Type::F16.vector(8),
        Type::I32.vector(8),
    ]);
    let spaces = [space::GLOBAL, space::LOCAL, space::BUFFER_FAT_POINTER, space::BUFFER_RESOURCE];
    types.extend(spaces.map(|space| LAYOUT.pointer(space)));
    types
}

/// Each way to fill a list of shapes from the samples, given the type of the tied ones.
fn fillings(shapes: &[Shape], tied: Type) -> Vec<Vec<Type>> {
    let mut lists = vec![Vec::new()];
    for &shape in shapes {
        let choices = match shape {
            Shape::Is(ty) => vec![ty],
            Shape::Any(test) => sample_types().into_iter().filter(|&ty| test(ty)).collect(),
            Shape::Tied(_) => vec![tied],
            Shape::TiedPair => vec![tied.vector(2)],
        };
        lists = lists.iter().flat_map(|list| choices.iter().map(move |&ty| [&list[..], &[ty]].concat())).collect();
    }
    lists
}

/// The calls with sample types that the reader resolves to a row.
fn accepted_calls(builtin: Builtin) -> Vec<Call> {
    let row = builtin.row();
    let prefix = if builtin.has(Traits::GENERIC_NAME) { "llvm." } else { "llvm.amdgcn." };
    let mut names = vec![format!("{prefix}{}", row.name)];
    if let Lowering::Buffer(_) = row.lowering {
        names.push(names[0].replace(".buffer.", ".ptr.buffer."));
    }
    let shapes = [row.signature.results, row.signature.args].concat();
    let mut lists: Vec<Vec<Type>> = sample_types().into_iter().flat_map(|tied| fillings(&shapes, tied)).collect();
    lists.sort_by_cached_key(|types| format!("{types:?}"));
    lists.dedup();

    let mut calls = Vec::new();
    for types in lists {
        let (results, args) = types.split_at(row.signature.results.len());
        for name in &names {
            if names::resolve(name, results, args) == Some(builtin) {
                calls.push(Call { name: name.clone(), results: results.to_vec(), args: args.to_vec() });
            }
        }
    }
    calls
}
