//! MIR files, as `-stop-after` writes them and `-start-after` and `-run-pass` read them.
//!
//! Pointees are in the types of registers, so a function needs only one note: the last pass that it has been through.

use std::fmt::{self, Write};

use comber_mir::text::{MirFile, NOTE, Names, Printer, write_stub};
use comber_mir::{
    Arena, Error, Function, G, GlobalId, InstData, Loc, Module, ModuleInfo, Properties, Result, TypeTable, VReg,
};

use super::Program;
use super::pipeline::SELECTION;
use crate::builtins::decorations::check_globals;
use crate::context::Context;
use crate::info::instructions::Spv;
use crate::info::machine::Spirv;
use crate::info::triple::Target;
use crate::info::types::pointee;
use crate::select::assign_classes;

/// The word that starts the note on the last pass.
const AFTER: &str = "after";

/// The file for functions that have been through the pass `done`.
pub(super) fn print(functions: &[Function], cx: &Context, done: &str) -> String {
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

/// Reads a file, which may have been edited, and checks what the passes take for granted.
pub(super) fn read<'a>(file: &MirFile, source: &str, arena: &'a Arena, target: Target) -> Result<Program<'a>> {
    let (mut info, globals) = comber_reader::read_mir_declarations(file, source, &target)?;
    // The parser asks the machine only for names, and needs the module's own table to add types to.
    let namer = Spirv { target, table: &TypeTable::default() };
    let mut functions = Vec::new();
    let mut done: Option<String> = None;
    for document in &file.documents {
        let mut func = Function::new(arena, globals[&document.name]);
        let mut names = Names { machine: &namer, dialect: &target, globals: &globals, types: &mut info.types };
        let notes = document.parse_body(&mut func, &mut names)?.unwrap_or_default();
        let Some(after) = notes.iter().find_map(|note| note.strip_prefix(AFTER)).map(str::trim) else {
            return Err(Error::new(document.loc, "the SPIR-V target takes only MIR that comber wrote"));
        };
        if done.as_deref().is_some_and(|done| done != after) {
            return Err(Error::new(document.loc, "the functions of a SPIR-V module must all be after the same pass"));
        }
        done = Some(after.to_owned());
        admit(&mut func, &info, target, after, document.loc)?;
        functions.push(func);
    }
    check_globals(&info)?;
    Ok(Program { module: Module { info, functions }, done })
}

/// Checks that a function is as it would be after the pass `done`, and gives its constants their classes.
fn admit(func: &mut Function, info: &ModuleInfo, target: Target, done: &str, loc: Loc) -> Result<()> {
    let is_selected = func.properties.contains(Properties::SELECTED);
    if is_selected != (done == SELECTION) || !func.properties.contains(Properties::SSA) {
        return Err(Error::new(loc, format!("this is not the form of MIR after `{done}`")));
    }
    if is_selected {
        assign_classes(func, &info.types);
    }
    comber_mir::verify(func, info, Some(&Spirv { target, table: &info.types }))?;
    for inst in func.all_insts() {
        let data = &func[inst];
        if data.opcode == G::Intrinsic && !is_sound_intrinsic(data) {
            return Err(Error::new(data.loc, "the operands do not fit the intrinsic"));
        }
        if !is_sound_access_or_call(func, data, &info.types) {
            return Err(Error::new(data.loc, "the operands do not fit the opcode"));
        }
    }
    Ok(())
}

/// Passes find an intrinsic's operands by their places, long before selection checks their types.
fn is_sound_intrinsic(data: &InstData) -> bool {
    let Some(group) = Spv::of(data).map(Spv::group) else { return true };
    let has_result = !data.defs().is_empty();
    // The first argument names the intrinsic.
    let has_operands = data.args().len() > group.operands().len();
    let are_in_place = group.slots(data).all(|(operand, slot)| slot.is_literal() == operand.reg().is_none());
    has_result == group.has_result() && has_operands && are_in_place
}

/// Passes take it for granted that an access is as large as its value, and that a call has only values.
fn is_sound_access_or_call(func: &Function, data: &InstData, table: &TypeTable) -> bool {
    let has_size_of = |value: VReg| {
        let ty = func.ty(value);
        // A typed pointer is an opaque type, which has no size.
        let is_typed_pointer = ty.is_composite() && pointee(table, ty).is_some();
        is_typed_pointer || u64::from(data.mem()[0].size) == table.store_size(ty)
    };
    match data.generic() {
        Some(G::Load | G::MaskedLoad | G::AtomicRmw | G::CmpXchg) => has_size_of(data.result()),
        Some(G::Store | G::MaskedStore) => has_size_of(data.arg(0)),
        Some(G::Call) => data.defs().len() <= 1 && data.args()[0].vreg().is_some(),
        _ => true,
    }
}
