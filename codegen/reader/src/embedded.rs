//! The module of LLVM IR that a MIR file embeds.

use comber_mir::target::Dialect;
use comber_mir::text::{Document, MirFile};
use comber_mir::{Error, GlobalId, Loc, ModuleInfo, Result, Type};
use rustc_hash::FxHashMap;

type Symbols = FxHashMap<String, GlobalId>;

/// Reads what the IR in a MIR file declares, and adds a plain function for each document that the IR does not mention.
/// Also returns the globals by their names. `source` is the text that `file` was parsed from.
pub fn read_mir_declarations(file: &MirFile, source: &str, dialect: &dyn Dialect) -> Result<(ModuleInfo, Symbols)> {
    let ir_start = file.ir_loc(source);
    let shift = |loc: Loc| Loc(loc.0.saturating_add(ir_start.0));
    let read = crate::read_declarations(file.ir.unwrap_or(""), dialect);
    let mut info = read.map_err(|error| Error { loc: shift(error.loc), ..error })?;

    let mut symbols = Symbols::default();
    for (id, global) in (0..).zip(&mut info.globals) {
        global.loc = shift(global.loc);
        symbols.insert(global.name.clone(), GlobalId(id));
    }
    for Document { name, loc, .. } in &file.documents {
        let Some(&id) = symbols.get(name) else {
            let id = info.add_function(name, &[], Type::VOID);
            info[id].loc = *loc;
            symbols.insert(name.clone(), id);
            continue;
        };
        if info[id].signature().is_none() {
            return Err(Error::new(*loc, format!("`{name}` is a variable, not a function")));
        }
    }
    Ok((info, symbols))
}
