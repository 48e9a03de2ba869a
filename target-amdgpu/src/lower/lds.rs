//! Gives each LDS variable that a kernel uses its address.
//!
//! A variable that another function names has one address in every kernel, which the call graph has chosen. A kernel's
//! own follow the last of those that it can reach.

use comber_mir::{
    Constant, Error, Function, Global, GlobalId, Initializer, Metadata, ModuleInfo, Result, Table, Variable,
};

use crate::abi::lds::{fixed_address, in_lds, place_variables};
use crate::context::Context;
use crate::info::gpu::space;

fn check_variable(global: &Global, variable: &Variable) -> Result<()> {
    let name = &global.name;
    if !matches!(variable.initializer, Initializer::Undef | Initializer::External) {
        return Err(Error::unsupported(global.loc, format_args!("an initializer for the LDS variable `{name}`")));
    }
    let range = variable.attached("absolute_symbol");
    let allows_any = matches!(range, None | Some([Metadata::Int(-1), Metadata::Int(-1)]));
    if !allows_any && fixed_address(variable).is_none() {
        return Err(Error::unsupported(global.loc, format_args!("a range of addresses for the LDS variable `{name}`")));
    }
    Ok(())
}

fn named_variables(func: &Function, info: &ModuleInfo) -> Vec<GlobalId> {
    let mut named = Vec::new();
    if info.globals.iter().any(|global| global.variable().is_some_and(|variable| variable.space == space::LOCAL)) {
        for reg in func.all_insts().flat_map(|inst| func[inst].uses()) {
            if let Some(Constant::Global { id, .. }) = func.constant_of(reg) {
                named.extend(in_lds(info, id).map(|_| id));
            }
        }
    }
    named.sort();
    named.dedup();
    named
}

/// The variables of no size all stand for the dynamic LDS, which starts where the others end.
pub(super) fn lay_out(func: &Function, cx: &mut Context) -> Result<Table<GlobalId, Option<u32>>> {
    let (info, symbol, needs) = (cx.info, &cx.info[func.symbol], cx.graph.node(func.symbol).needs);
    let (mut addresses, mut own, mut dynamic) = (Table::new(None), Vec::new(), Vec::new());
    let mut start = needs.lds_end.max((*cx.kernel.lds_frame.start()).into());
    let mut dynamic_align = needs.dynamic_lds_align.max(1);
    for (id, variable) in named_variables(func, info).into_iter().filter_map(|id| Some((id, in_lds(info, id)?))) {
        check_variable(&info[id], variable)?;
        addresses[id] = fixed_address(variable).or(cx.graph.node(id).lds_address);
        match (addresses[id], info.types.size_of(variable.ty)) {
            (Some(address), size) => start = start.max(size.saturating_add(address.into())),
            (None, 0) => {
                dynamic.push(id);
                dynamic_align = dynamic_align.max(variable.align);
            }
            (None, _) => own.push(id),
        }
    }
    let (placed, end) = place_variables(info, own, start);
    let end = end.checked_next_multiple_of(dynamic_align.into()).unwrap_or(u64::MAX);
    let limit = cx.gpu.limits().lds_bytes;
    if end > limit.into() {
        let kind = cx.kernel.noun();
        let message =
            format!("{kind} `{}` needs {end} bytes of LDS, but {} has {limit}", symbol.name, cx.gpu.processor());
        return Err(Error::over_limit(symbol.loc, message));
    }
    let allowed = *cx.kernel.lds_frame.end();
    if end > allowed.into() {
        let message = format!("`{}` needs {end} bytes of LDS, but its `amdgpu-lds-size` allows {allowed}", symbol.name);
        return Err(Error::new(symbol.loc, message));
    }
    cx.kernel.lds_size = end as u32;
    let dynamic = dynamic.into_iter().map(|id| (id, end as u32));
    placed.into_iter().chain(dynamic).for_each(|(id, address)| addresses[id] = Some(address));
    Ok(addresses)
}
