//! Gives each LDS variable that a kernel uses its address.
//!
//! A variable that another function names has one address in every kernel, which the call graph has chosen. A kernel's
//! own follow the last of those that it can reach.

use comber_mir::{Error, Function, Global, GlobalId, Initializer, Metadata, ModuleInfo, Result, Table, Variable};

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

/// The LDS variables that a function names, in the module's order.
fn named_variables(func: &Function, info: &ModuleInfo) -> Vec<GlobalId> {
    if !info.globals.iter().filter_map(Global::variable).any(|variable| variable.space == space::LOCAL) {
        return Vec::new();
    }
    let globals = func.unordered_insts().flat_map(|data| data.uses()).filter_map(|reg| func.global_of(reg));
    let mut named: Vec<GlobalId> = globals.filter(|&id| in_lds(info, id).is_some()).collect();
    named.sort();
    named.dedup();
    named
}

/// The variables of no size all stand for the dynamic LDS, which starts where the others end.
pub(super) fn lay_out(func: &Function, cx: &mut Context) -> Result<Table<GlobalId, Option<u32>>> {
    let info = cx.info;
    let needs = cx.graph.node(func.symbol).needs;
    let mut addresses = Table::new(None);
    let mut own = Vec::new();
    let mut start = needs.lds_end.max((*cx.kernel.lds_frame.start()).into());
    let mut dynamic = Vec::new();
    let mut dynamic_align = needs.dynamic_lds_align.max(1);
    for id in named_variables(func, info) {
        let variable = in_lds(info, id).expect("it is in LDS");
        check_variable(&info[id], variable)?;
        let size = info.types.size_of(variable.ty);
        addresses[id] = fixed_address(variable).or(cx.graph.node(id).lds_address);
        if let Some(address) = addresses[id] {
            start = start.max(size.saturating_add(address.into()));
        } else if size == 0 {
            dynamic.push(id);
            dynamic_align = dynamic_align.max(variable.align);
        } else {
            own.push(id);
        }
    }
    let placement = place_variables(info, own, start);
    let end = placement.end.checked_next_multiple_of(dynamic_align.into()).unwrap_or(u64::MAX);
    check_size(&info[func.symbol], cx, end)?;
    cx.kernel.lds_size = end as u32;
    for (id, address) in placement.addresses {
        addresses[id] = Some(address);
    }
    for id in dynamic {
        addresses[id] = Some(cx.kernel.lds_size);
    }
    Ok(addresses)
}

fn check_size(symbol: &Global, cx: &Context, bytes: u64) -> Result<()> {
    let name = &symbol.name;
    let limit = cx.gpu.limits().lds_bytes;
    if bytes > limit.into() {
        let noun = cx.kernel.noun();
        let message = format!("{noun} `{name}` needs {bytes} bytes of LDS, but {} has {limit}", cx.gpu.processor());
        return Err(Error::over_limit(symbol.loc, message));
    }
    let allowed = *cx.kernel.lds_frame.end();
    if bytes > allowed.into() {
        let message = format!("`{name}` needs {bytes} bytes of LDS, but its `amdgpu-lds-size` allows {allowed}");
        return Err(Error::over_limit(symbol.loc, message));
    }
    Ok(())
}
