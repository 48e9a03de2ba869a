//! The module of LLVM IR that a MIR file embeds.

use comber_mir::target::Dialect;
use comber_mir::text::{Document, MirFile};
use comber_mir::{Error, GlobalId, Loc, ModuleInfo, Result, Type};
use rustc_hash::FxHashMap;

type Symbols = FxHashMap<String, GlobalId>;

/// What the IR in a MIR file declares, with a plain function for each document that it does not mention, and the
/// globals by their names. `source` is what `file` was parsed from.
pub fn read_mir_declarations(file: &MirFile, source: &str, dialect: &dyn Dialect) -> Result<(ModuleInfo, Symbols)> {
    let shift = |loc: Loc| Loc(loc.0.saturating_add(file.ir_loc(source).0));
    let read = crate::read_declarations(file.ir.unwrap_or(""), dialect);
    let mut info = read.map_err(|error| Error { loc: shift(error.loc), ..error })?;
    info.globals.iter_mut().for_each(|global| global.loc = shift(global.loc));
    let mut symbols: Symbols =
        (0..).zip(&info.globals).map(|(id, global)| (global.name.clone(), GlobalId(id))).collect();
    for Document { name, loc, .. } in &file.documents {
        let id = *symbols.entry(name.clone()).or_insert_with(|| {
            let id = info.add_function(name, &[], Type::VOID);
            info[id].loc = *loc;
            id
        });
        if info[id].signature().is_none() {
            return Err(Error::new(*loc, format!("`{name}` is a variable, not a function")));
        }
    }
    Ok((info, symbols))
}
