//! Gives each LDS variable that a kernel uses its address.

use comber_mir::{Constant, Error, Function, GlobalId, Initializer, Result, Table};

use crate::context::Context;
use crate::gpu::space;
use crate::occupancy::MAX_LDS;

/// Variables go in order of falling alignment, so that little is lost between them. Those of no size all stand for
/// the dynamic LDS, which starts where the others end.
pub(super) fn lay_out(func: &Function, cx: &mut Context) -> Result<Table<GlobalId, Option<u32>>> {
    let (info, symbol) = (cx.info, &cx.info[func.symbol]);
    let mut used = Vec::new();
    if info.globals.iter().any(|global| global.variable().is_some_and(|variable| variable.space == space::LOCAL)) {
        for reg in func.all_insts().flat_map(|inst| func[inst].uses()) {
            if let Some(Constant::Global { id, .. }) = func.constant_of(reg) {
                used.extend(
                    info[id]
                        .variable()
                        .filter(|variable| variable.space == space::LOCAL)
                        .map(|variable| (id, variable)),
                );
            }
        }
    }
    used.sort_by_key(|&(id, variable)| (info.types.size_of(variable.ty) == 0, !variable.align, id));
    used.dedup_by_key(|&mut (id, _)| id);

    let (mut addresses, mut end) = (Table::new(None), 0u64);
    for (id, variable) in used {
        if !matches!(variable.initializer, Initializer::Undef | Initializer::External) {
            return Err(Error::unsupported(
                info[id].loc,
                format_args!("an initializer for the LDS variable `{}`", info[id].name),
            ));
        }
        let address = end.checked_next_multiple_of(variable.align.max(1).into()).unwrap_or(u64::MAX);
        addresses[id] = Some(address as u32);
        end = address.saturating_add(info.types.size_of(variable.ty));
    }
    if end > MAX_LDS.into() {
        let (name, gpu) = (&symbol.name, cx.gpu.processor());
        return Err(Error::new(
            symbol.loc,
            format!("kernel `{name}` needs {end} bytes of LDS, but {gpu} has {MAX_LDS}"),
        ));
    }
    cx.kernel.lds_size = end as u32;
    Ok(addresses)
}
