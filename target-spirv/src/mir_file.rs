//! MIR files, as `-stop-after` writes them and `-start-after` and `-run-pass` read them.
//!
//! Pointees are in the types of registers, so a function needs only one note: the last pass that it has been through.

use std::fmt::{self, Write};

use comber_mir::text::{MirFile, NOTE, Names, Printer, QuotedName, StubStyle, write_stub};
use comber_mir::{
    Arena, CallingConv, Error, Function, G, GlobalId, InstData, Module, Properties, Result, Signature, TypeTable, VReg,
};

use crate::context::Context;
use crate::decorations::check_globals;
use crate::float_modes::is_denormal_attribute;
use crate::functions::MAXIMAL_RECONVERGENCE;
use crate::instructions::Spv;
use crate::instructions::signature::Relation;
use crate::machine::Spirv;
use crate::select::assign_classes;
use crate::triple::Target;
use crate::types::pointee;

const AFTER: &str = "after";

impl StubStyle for Target {
    fn convention(&self, conv: CallingConv) -> &'static str {
        if conv == CallingConv::Kernel { "spir_kernel" } else { "spir_func" }
    }

    fn write_attributes(&self, signature: &Signature, out: &mut String) -> fmt::Result {
        signature.attributes.0.iter().try_for_each(|(key, value)| match key.as_str() {
            "noinline" | "alwaysinline" => write!(out, " {key}"),
            _ if key.starts_with("hlsl.") || key == MAXIMAL_RECONVERGENCE || is_denormal_attribute(key) => {
                write!(out, " {:#}={:#}", QuotedName(key), QuotedName(value))
            }
            _ => Ok(()),
        })
    }

    fn keeps_metadata(&self, name: &str) -> bool {
        ["opencl.", "spirv.", "hlsl."].iter().any(|prefix| name.starts_with(prefix))
    }
}

pub(crate) fn print(functions: &[Function], cx: &Context, done: &str) -> String {
    let mut text = String::new();
    write(functions, cx, done, &mut text).expect("a string takes any text");
    text
}

fn write(functions: &[Function], cx: &Context, done: &str, out: &mut String) -> fmt::Result {
    let symbols: Vec<GlobalId> = functions.iter().map(|func| func.symbol).collect();
    write_stub(&symbols, &cx.info, &cx.target, out)?;
    for func in functions {
        writeln!(out, "---\nname: '{}'\nbody: |", cx.info.symbol_name(func.symbol).replace('\'', "''"))?;
        let machine = cx.machine();
        let printer = Printer::new(func, &cx.info, Some(&machine), Some(&cx.target));
        printer.notes(out)?;
        writeln!(out, "  {NOTE} {AFTER} {done}")?;
        printer.body(out)?;
        out.write_str("...\n")?;
    }
    Ok(())
}

/// The module, and the last required pass that its functions have been through, if it has any.
pub(crate) fn read<'a>(
    file: &MirFile,
    source: &str,
    arena: &'a Arena,
    target: Target,
) -> Result<(Module<'a>, Option<String>)> {
    let (mut info, globals) = comber_reader::read_mir_declarations(file, source, &target)?;
    let (mut functions, mut done) = (Vec::new(), None);
    for document in &file.documents {
        let (mut func, machine) =
            (Function::new(arena, globals[&document.name]), Spirv { target, table: &TypeTable::default() });
        let mut names = Names { machine: &machine, dialect: &target, globals: &globals, types: &mut info.types };
        let notes = document.parse_body(&mut func, &mut names)?.unwrap_or_default();
        let after = notes.iter().find_map(|note| note.strip_prefix(AFTER)).map(str::trim);
        let after =
            after.ok_or_else(|| Error::new(document.loc, "the SPIR-V target takes only MIR that comber wrote"))?;
        if *done.get_or_insert_with(|| after.to_owned()) != after {
            return Err(Error::new(document.loc, "the functions of a SPIR-V module must all be after the same pass"));
        }
        let is_selected = func.properties.contains(Properties::SELECTED);
        if is_selected != (after == crate::pipeline::SELECTION) || !func.properties.contains(Properties::SSA) {
            return Err(Error::new(document.loc, format!("this is not the form of MIR after `{after}`")));
        } else if is_selected {
            assign_classes(&mut func, &info.types);
        }
        comber_mir::verify(&func, &info, Some(&Spirv { target, table: &info.types }))?;
        check_intrinsics(&func)?;
        check_accesses_and_calls(&func, &info.types)?;
        functions.push(func);
    }
    check_globals(&info)?;
    Ok((Module { info, functions }, done))
}

/// Passes find an intrinsic's operands by their places, long before selection checks their types.
fn check_intrinsics(func: &Function) -> Result<()> {
    let is_malformed = |data: &&InstData| {
        let Some(group) = Spv::of(data).filter(|_| data.opcode == G::Intrinsic).map(Spv::group) else { return false };
        let is_misplaced = group.slots(data).any(|(operand, slot)| slot.is_literal() == operand.reg().is_some());
        let has_result = group.signature[0].relation != Relation::Absent;
        is_misplaced || data.args().len() < group.signature.len() || has_result == data.defs().is_empty()
    };
    let malformed = func.all_insts().map(|inst| &func[inst]).find(is_malformed);
    malformed.map_or(Ok(()), |data| Err(Error::new(data.loc, "the operands do not fit the intrinsic")))
}

/// Passes also take it for granted that an access is as large as its value, and that a call has only values.
fn check_accesses_and_calls(func: &Function, table: &TypeTable) -> Result<()> {
    for data in func.all_insts().map(|inst| &func[inst]) {
        let has_size_of = |value: VReg| {
            let ty = func.ty(value);
            // A typed pointer is an opaque type, which has no size.
            let is_typed_pointer = ty.is_composite() && pointee(table, ty).is_some();
            is_typed_pointer || u64::from(data.mem()[0].size) == table.store_size(ty)
        };
        let fits = match data.generic() {
            Some(G::Load | G::MaskedLoad | G::AtomicRmw | G::CmpXchg) => has_size_of(data.result()),
            Some(G::Store | G::MaskedStore) => has_size_of(data.arg(0)),
            Some(G::Call) => data.defs().len() <= 1 && data.args()[0].vreg().is_some(),
            _ => true,
        };
        if !fits {
            return Err(Error::new(data.loc, "the operands do not fit the opcode"));
        }
    }
    Ok(())
}
