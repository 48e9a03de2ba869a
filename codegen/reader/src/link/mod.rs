//! Links inputs into one module.
//!
//! Each input first lists its symbols, and nothing else of it is read. Then a work list reads the roots and whatever
//! they refer to, so the cost and the errors are those of what is reached.

mod globals;
mod symbols;

use comber_mir::target::Dialect;
use comber_mir::{
    Arena, Error, Function, GlobalId, GlobalKind, Inst, List, Loc, Module, ModuleInfo, NamedMetadata, Result, Scratch,
};

use crate::build::{Types, check_call, truncate_wider_result};
use crate::input::{Input, starts};
use crate::{bitcode, limits, text};
pub(crate) use symbols::{Binding, Symbol, SymbolId, SymbolKind, Symbols, USUAL_SYMBOLS};

/// How many globals there is room for at first, beside the roots.
const USUAL_REACHED: usize = 16;

/// Which of the programs' symbols are read even if nothing refers to them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Roots {
    /// Every variable and function.
    Everything,
    /// The programs' variables, kernels and exported functions.
    Exported,
}

/// What the readers of all inputs share.
pub(crate) struct Shared<'s> {
    pub dialect: &'s dyn Dialect,
    pub scratch: &'s Scratch,
    pub types: Types<'s>,
    pub symbols: Symbols<'s>,
}

/// A function's body, and its calls, which are checked once every callee has been read.
pub(crate) struct Body<'s, 'a> {
    pub func: Function<'a>,
    pub calls: List<'s, Inst>,
}

/// An input whose symbols have been listed.
pub(crate) trait Unit<'s> {
    /// Reads this input's symbol with this index. Without an arena, a body is left unread.
    fn read<'a>(
        &mut self,
        index: usize,
        id: GlobalId,
        arena: Option<&'a Arena>,
        shared: &mut Shared<'s>,
    ) -> Result<(GlobalKind, Option<Body<'s, 'a>>)>;

    /// Reads the module's named lists of metadata, except for debug information.
    fn named_metadata(&mut self, shared: &mut Shared<'s>) -> Result<NamedMetadata>;

    /// The target triple, which is empty if the input names none.
    fn triple(&self) -> &str;
}

/// One of the inputs that are being linked.
struct Member<'s> {
    unit: Box<dyn Unit<'s> + 's>,
    symbols: std::ops::Range<SymbolId>,
    is_program: bool,
}

/// Reads the roots and all that they reach. Without an arena, the functions' bodies are left unread.
pub(crate) fn link<'s, 'a>(
    inputs: &'s [Input<'s>],
    roots: Roots,
    arena: Option<&'a Arena>,
    dialect: &'s dyn Dialect,
    scratch: &'s Scratch,
) -> Result<Module<'a>> {
    let mut shared =
        Shared { dialect, scratch, types: Types::new(dialect, scratch), symbols: Symbols::new(inputs, scratch) };
    let mut members = open(inputs, &mut shared)?;
    shared.symbols.resolve()?;
    let mut info = ModuleInfo { layout: shared.types.layout, ..ModuleInfo::default() };
    let mut triples = members.iter().map(|member| member.unit.triple());
    info.triple = triples.find(|triple| !triple.is_empty()).unwrap_or("").into();
    for member in members.iter().filter(|member| member.is_program) {
        reach_roots(member, roots, &mut shared.symbols, scratch)?;
    }
    let root_count = shared.symbols.reached.len();
    for member in members.iter_mut().filter(|member| member.is_program) {
        let lists = member.unit.named_metadata(&mut shared)?;
        merge_metadata(&mut info.metadata, lists);
    }
    let mut bodies = read_reached(&mut members, root_count, arena, &mut shared, &mut info)?;
    if inputs.len() > 1 {
        globals::rename_locals(&mut info.globals, &shared.symbols);
    }
    for Body { func, calls } in &mut bodies {
        for &call in calls.iter() {
            truncate_wider_result(func, call, &info);
            check_call(func, call, &info, &shared.types)?;
        }
    }
    let mut functions: Vec<Function> = bodies.into_iter().map(|body| body.func).collect();
    functions.sort_by_cached_key(|func| info[func.symbol].loc);
    info.types = std::mem::take(&mut shared.types.table);
    Ok(Module { info, functions })
}

/// Adds each reached symbol to `info`, which may reach more. The first `root_count` of them are the roots.
fn read_reached<'s, 'a>(
    members: &mut [Member<'s>],
    root_count: usize,
    arena: Option<&'a Arena>,
    shared: &mut Shared<'s>,
    info: &mut ModuleInfo,
) -> Result<List<'s, Body<'s, 'a>>> {
    let mut bodies: List<Body> = shared.scratch.list_for(root_count);
    info.globals.reserve(shared.symbols.all.len().min(root_count + USUAL_REACHED));
    let mut data_size = 0;
    while let Some(&symbol_id) = shared.symbols.reached.get(info.globals.len()) {
        let id = GlobalId(info.globals.len() as u32);
        let is_root = info.globals.len() < root_count;
        let owner = members.partition_point(|member| member.symbols.end <= symbol_id);
        let member = &mut members[owner];
        let (kind, body) = member.unit.read(symbol_id - member.symbols.start, id, arena, shared)?;

        let symbol = &shared.symbols.all[symbol_id];
        let mut global = globals::make_global(symbol, kind, &shared.types)?;
        if !member.is_program && !is_root && symbol.is_defined {
            let first_function = bodies.first().map(|first| &info[first.func.symbol]);
            globals::adopt(&mut global, first_function);
        }
        data_size += globals::data_size(&global);
        if data_size > limits::DATA_SIZE {
            return Err(limits::exceeded(global.loc, "the data of all variables", limits::DATA_SIZE, "bytes"));
        }
        info.globals.push(global);
        if let Some(body) = body {
            bodies.push(body);
        }
    }
    Ok(bodies)
}

/// Lists the symbols of every input, and decides which inputs are programs.
fn open<'s>(inputs: &'s [Input<'s>], shared: &mut Shared<'s>) -> Result<List<'s, Member<'s>>> {
    if inputs.is_empty() {
        return Err(Error::new(Loc::NONE, "there is no input"));
    }
    let size: usize = inputs.iter().map(|input| input.bytes().len()).sum();
    if size > limits::INPUT_SIZE {
        return Err(limits::exceeded(Loc::NONE, "the input", limits::INPUT_SIZE as u64, "bytes"));
    }
    let mut members = shared.scratch.list_for(inputs.len());
    for (input, start) in inputs.iter().zip(starts(inputs)) {
        let start = start as u32;
        let first = shared.symbols.all.len();
        let unit: Box<dyn Unit> = if input.is_bitcode() {
            Box::new(bitcode::open(input.bytes(), start, shared)?)
        } else {
            let source = input.as_text().map_err(|error| Error { loc: Loc(start + error.loc.0), ..error })?;
            Box::new(text::open(source, start, shared)?)
        };
        let symbols = &shared.symbols.all[first..];
        let is_program = symbols.iter().any(|symbol| symbol.kind == SymbolKind::Kernel);
        members.push(Member { unit, symbols: first..shared.symbols.all.len(), is_program });
    }
    if !members.iter().any(|member| member.is_program) {
        members[0].is_program = true;
    }
    Ok(members)
}

fn reach_roots(member: &Member, roots: Roots, symbols: &mut Symbols, scratch: &Scratch) -> Result<()> {
    let mut ids = scratch.collect(member.symbols.clone());
    if roots == Roots::Exported {
        // Bitcode has its variables first, and both forms of a module are to number their globals alike.
        ids.sort_unstable_by_key(|&id| (symbols.all[id].kind != SymbolKind::Variable, id));
    }
    for id in ids {
        let symbol = &symbols.all[id];
        let is_exported = symbol.is_defined && matches!(symbol.binding, Binding::External | Binding::Weak);
        let is_root = match symbol.kind {
            SymbolKind::Variable => !is_for_llvm_alone(&symbol.name),
            SymbolKind::Function => is_exported || roots == Roots::Everything,
            SymbolKind::Kernel => true,
            SymbolKind::Alias(_) if is_exported => return Err(Error::unsupported(symbol.loc, "an exported `alias`")),
            SymbolKind::Alias(_) => false,
        };
        if is_root {
            symbols.reach(id)?;
        }
    }
    Ok(())
}

/// Whether a variable only speaks to LLVM's optimiser or linker, and is no data of the program.
fn is_for_llvm_alone(variable: &str) -> bool {
    matches!(variable, "llvm.used" | "llvm.compiler.used" | "llvm.global.annotations")
}

/// Joins the lists of one name in the order of the inputs, so that the first program's module flags win.
fn merge_metadata(merged: &mut NamedMetadata, more: NamedMetadata) {
    let known = merged.len();
    if known == 0 {
        *merged = more;
        return;
    }
    for (name, items) in more {
        match merged[..known].iter_mut().find(|(other, _)| *other == name) {
            Some((_, list)) => list.extend(items),
            None => merged.push((name, items)),
        }
    }
}
