//! Chooses the globals that get a symbol, and renumbers relocations to match.

use comber_amdgpu_mc::code_object::{self, Binding, Definition, Relocation, Symbol};
use comber_codegen::driver::FileType;
use comber_mir::{Error, Global, GlobalId, Linkage, List, ModuleInfo, Result, Scratch, TableIn, Visibility};

use super::data;

/// The functions, the variables that other objects can see, and whatever those refer to.
pub(super) fn symbols(
    functions: List<(GlobalId, code_object::Function)>,
    info: &ModuleInfo,
    file: FileType,
    scratch: &Scratch,
) -> Result<Vec<Symbol>> {
    let mut listed = Listed { order: scratch.list(), indices: scratch.table(None, info.globals.len()) };
    let mut symbols = Vec::with_capacity(functions.len());
    for (id, function) in functions {
        listed.index_of(id);
        symbols.push(symbol(info, id, Definition::Function(function)));
    }
    for (id, global) in (0..).zip(&info.globals) {
        if data::is_exported(global) {
            listed.index_of(GlobalId(id));
        }
    }
    // The list grows while it is walked, as relocations name further globals.
    let mut next = 0;
    while let Some(&id) = listed.order.get(next) {
        if next == symbols.len() {
            symbols.push(symbol(info, id, data::define(info, &info[id], file)?));
        }
        if symbols[next].definition != Definition::External {
            check_section(&info[id])?;
        }
        for Relocation { reference, .. } in relocations(&mut symbols[next].definition) {
            reference.symbol = listed.index_of(GlobalId(reference.symbol));
        }
        next += 1;
    }
    Ok(symbols)
}

/// The globals that get a symbol.
struct Listed<'s> {
    order: List<'s, GlobalId>,
    indices: TableIn<'s, GlobalId, Option<u32>>,
}

impl Listed<'_> {
    /// The index of a global's symbol. One that has none yet is added.
    fn index_of(&mut self, id: GlobalId) -> u32 {
        if let Some(index) = self.indices[id] {
            return index;
        }
        let index = self.order.len() as u32;
        self.order.push(id);
        self.indices[id] = Some(index);
        index
    }
}

fn relocations(definition: &mut Definition) -> &mut [Relocation] {
    match definition {
        Definition::External => &mut [],
        Definition::Function(function) => &mut function.relocations,
        Definition::Data(data) => &mut data.relocations,
    }
}

fn symbol(info: &ModuleInfo, id: GlobalId, definition: Definition) -> Symbol {
    let Global { linkage, visibility, .. } = &info[id];
    Symbol {
        name: info.symbol_name(id).into_owned(),
        binding: match linkage {
            Linkage::Weak => Binding::Weak,
            Linkage::Internal if definition != Definition::External => Binding::Local,
            Linkage::Internal | Linkage::External => Binding::Global,
        },
        visibility: match visibility {
            Visibility::Default => code_object::Visibility::Default,
            Visibility::Hidden => code_object::Visibility::Hidden,
            Visibility::Protected => code_object::Visibility::Protected,
        },
        definition,
    }
}

/// A linker gathers these, and those whose names go on from them after a dot, so only their contents matter.
const STANDARD_SECTIONS: [&str; 4] = [".text", ".rodata", ".data", ".bss"];

fn check_section(global: &Global) -> Result<()> {
    let Some(section) = global.section() else { return Ok(()) };
    let is_part_of =
        |standard| section.strip_prefix(standard).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    if section.is_empty() || STANDARD_SECTIONS.into_iter().any(is_part_of) {
        return Ok(());
    }
    Err(Error::unsupported(global.loc, format_args!("the section `{section}` of `{}`", global.name)))
}
