//! Links inputs into one module.
//!
//! Each input first lists its symbols, and nothing else of it is read. Then a work list reads the roots and whatever
//! they refer to, so the cost and the errors are those of what is reached.

mod symbols;

use comber_mir::target::Dialect;
use comber_mir::{
    Arena, Error, Function, Global, GlobalId, GlobalKind, Initializer, Inst, Linkage, Loc, Metadata, Module,
    ModuleInfo, Result, Visibility,
};
use rustc_hash::FxHashSet;

use crate::build::{Types, check_call, truncate_wider_result};
use crate::input::{Input, starts};
use crate::{bitcode, limits, text};
pub(crate) use symbols::{Binding, Symbol, SymbolId, SymbolKind, Symbols};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Roots {
    Everything,
    /// The programs' variables, kernels and exported functions.
    Exported,
}

/// What the readers of all inputs share.
pub(crate) struct Shared<'s> {
    pub dialect: &'s dyn Dialect,
    pub types: Types,
    pub symbols: Symbols<'s>,
}

pub(crate) type NamedMetadata = Vec<(String, Vec<Metadata>)>;

/// A function's body, and its calls, which are checked once every callee has been read.
pub(crate) struct Body<'a> {
    pub func: Function<'a>,
    pub calls: Vec<Inst>,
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
    ) -> Result<(GlobalKind, Option<Body<'a>>)>;

    fn named_metadata(&mut self, shared: &mut Shared<'s>) -> Result<NamedMetadata>;

    fn triple(&self) -> &str;
}

struct Member<'s> {
    unit: Box<dyn Unit<'s> + 's>,
    symbols: std::ops::Range<SymbolId>,
    is_program: bool,
}

pub(crate) fn link<'s, 'a>(
    inputs: &'s [Input<'s>],
    roots: Roots,
    arena: Option<&'a Arena>,
    dialect: &'s dyn Dialect,
) -> Result<Module<'a>> {
    let mut shared = Shared { dialect, types: Types::new(dialect), symbols: Symbols::new(inputs) };
    let mut members = open(inputs, &mut shared)?;
    shared.symbols.resolve()?;
    let mut info = ModuleInfo { layout: shared.types.layout, ..ModuleInfo::default() };
    info.triple = members.iter().map(|member| member.unit.triple()).find(|it| !it.is_empty()).unwrap_or("").into();
    for member in members.iter().filter(|member| member.is_program) {
        reach_roots(member, roots, &mut shared.symbols)?;
    }
    let root_count = shared.symbols.reached.len();
    for member in members.iter_mut().filter(|member| member.is_program) {
        merge_metadata(&mut info.metadata, member.unit.named_metadata(&mut shared)?);
    }
    let (mut bodies, mut data_size) = (Vec::new(), 0);
    while let Some(&symbol) = shared.symbols.reached.get(info.globals.len()) {
        let owner = members.partition_point(|member| member.symbols.end <= symbol);
        let (member, id) = (&mut members[owner], GlobalId(info.globals.len() as u32));
        let (kind, body) = member.unit.read(symbol - member.symbols.start, id, arena, &mut shared)?;
        let mut global = global(&shared.symbols.all[symbol], kind, &shared.types)?;
        if !member.is_program && info.globals.len() >= root_count && shared.symbols.all[symbol].is_defined {
            adopt(&mut global, bodies.first().map(|first: &Body| &info[first.func.symbol]));
        }
        data_size = add_data_size(data_size, &global)?;
        info.globals.push(global);
        bodies.extend(body);
    }
    if inputs.len() > 1 {
        rename_locals(&mut info.globals, &shared.symbols);
    }
    for Body { func, calls } in &mut bodies {
        calls.iter().for_each(|&call| truncate_wider_result(func, call, &info));
        calls.iter().try_for_each(|&call| check_call(func, call, &info, &shared.types))?;
    }
    let mut functions: Vec<Function> = bodies.into_iter().map(|body| body.func).collect();
    functions.sort_by_cached_key(|func| info[func.symbol].loc);
    info.types = shared.types.table;
    Ok(Module { info, functions })
}

fn open<'s>(inputs: &'s [Input<'s>], shared: &mut Shared<'s>) -> Result<Vec<Member<'s>>> {
    if inputs.iter().map(|input| input.bytes().len()).sum::<usize>() > limits::INPUT_SIZE {
        return Err(Error::unsupported(Loc::NONE, format_args!("more than {} bytes of input", limits::INPUT_SIZE)));
    }
    let mut members = Vec::with_capacity(inputs.len());
    for (input, start) in inputs.iter().zip(starts(inputs)) {
        let (start, first) = (start as u32, shared.symbols.all.len());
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
        members.first_mut().ok_or_else(|| Error::new(Loc::NONE, "there is no input"))?.is_program = true;
    }
    Ok(members)
}

fn reach_roots(member: &Member, roots: Roots, symbols: &mut Symbols) -> Result<()> {
    let mut ids: Vec<SymbolId> = member.symbols.clone().collect();
    if roots == Roots::Exported {
        // Bitcode has its variables first, and both forms of a module are to number their globals alike.
        ids.sort_by_key(|&id| symbols.all[id].kind != SymbolKind::Variable);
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

fn is_for_llvm_alone(variable: &str) -> bool {
    matches!(variable, "llvm.used" | "llvm.compiler.used" | "llvm.global.annotations")
}

/// Lists of one name are joined, so the first program's module flags win.
fn merge_metadata(merged: &mut NamedMetadata, more: NamedMetadata) {
    let known = merged.len();
    for (name, items) in more {
        match merged[..known].iter_mut().find(|(other, _)| *other == name) {
            Some((_, list)) => list.extend(items),
            None => merged.push((name, items)),
        }
    }
}

fn global(symbol: &Symbol, mut kind: GlobalKind, types: &Types) -> Result<Global> {
    if let (GlobalKind::Variable(list), "llvm.global_ctors" | "llvm.global_dtors") = (&kind, &*symbol.name)
        && types.table.size_of(list.ty) > 0
    {
        return Err(Error::unsupported(symbol.loc, format_args!("`@{}`", symbol.name)));
    }
    if let (GlobalKind::Function(signature), Binding::Weak) = (&mut kind, symbol.binding) {
        signature.attributes.0.push((Linkage::MUST_KEEP.to_owned(), String::new()));
    }
    let mut linkage = match symbol.binding {
        Binding::External => Linkage::External,
        Binding::Weak | Binding::LinkOnce => Linkage::Weak,
        Binding::Internal | Binding::AvailableExternally => Linkage::Internal,
    };
    // A copy serves for code and constants, but a store must reach the one definition.
    if let (GlobalKind::Variable(variable), Binding::AvailableExternally) = (&mut kind, symbol.binding)
        && !variable.is_constant
    {
        variable.initializer = Initializer::External;
        linkage = Linkage::External;
    }
    let is_replaceable = linkage == Linkage::Weak && !symbol.has_one_meaning;
    let name = symbol.name.to_string();
    Ok(Global { name, loc: symbol.loc, linkage, visibility: symbol.visibility, kind, is_replaceable })
}

fn add_data_size(total: u64, global: &Global) -> Result<u64> {
    let Some(Initializer::Data { bytes, .. }) = global.variable().map(|it| &it.initializer) else { return Ok(total) };
    let too_much = || Error::unsupported(global.loc, format_args!("more than {} bytes of data", limits::DATA_SIZE));
    Some(total + bytes.len() as u64).filter(|&total| total <= limits::DATA_SIZE).ok_or_else(too_much)
}

/// Makes a library's definition the module's own. A function gets the processor of the program's first one.
fn adopt(global: &mut Global, first_function: Option<&Global>) {
    match &mut global.kind {
        GlobalKind::Variable(variable) if !variable.is_constant => return,
        GlobalKind::Variable(_) => {}
        GlobalKind::Function(signature) => {
            let names_processor = |(key, _): &(String, String)| {
                matches!(key.as_str(), "target-cpu" | "target-features" | "amdgpu-tg-split")
            };
            let inherited = first_function.and_then(Global::signature).map_or(&[][..], |first| &first.attributes.0);
            signature.attributes.0.retain(|pair| !names_processor(pair));
            signature.attributes.0.extend(inherited.iter().filter(|pair| names_processor(pair)).cloned());
        }
    }
    global.linkage = Linkage::Internal;
    global.visibility = Visibility::Default;
    global.is_replaceable = false;
}

/// Gives a suffix to each input's own symbol whose name another input also uses.
fn rename_locals(globals: &mut [Global], symbols: &Symbols) {
    let is_local = |index: usize| symbols.all[symbols.reached[index]].is_local();
    let shared = globals.iter().enumerate().filter(|&(index, _)| !is_local(index));
    let mut taken: FxHashSet<String> = shared.map(|(_, global)| global.name.clone()).collect();
    for (index, global) in globals.iter_mut().enumerate().filter(|&(index, _)| is_local(index)) {
        while !taken.insert(global.name.clone()) {
            global.name += &format!(".{index}");
        }
    }
}
