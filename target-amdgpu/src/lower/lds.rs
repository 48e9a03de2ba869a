//! Gives each LDS variable that a kernel uses its address.
//!
//! A variable that another function names has one address in every kernel, which the call graph has chosen. A kernel's
//! own follow the last of those that it can reach.

use comber_mir::{
    Error, Function, Global, GlobalId, Initializer, List, Map, Metadata, ModuleInfo, Result, Scratch, Variable,
};

use crate::abi::lds::{fixed_address, in_lds, place_variables};
use crate::context::Context;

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
fn named_variables<'s>(func: &Function, info: &ModuleInfo, scratch: &'s Scratch) -> List<'s, GlobalId> {
    let mut named = scratch.list();
    // A constant stays when its last use goes, so each variable's address is only a candidate until a use is found.
    let mut unseen = scratch.set(0);
    let mut variable_at = scratch.table(None, 0);
    for address in func.constants() {
        if let Some(id) = func.global_of(address)
            && in_lds(info, id).is_some()
        {
            variable_at[address] = Some(id);
            unseen.insert(id);
        }
    }
    for data in func.unordered_insts() {
        if unseen.is_empty() {
            break;
        }
        for address in data.uses() {
            if let Some(id) = variable_at[address]
                && unseen.remove(&id)
            {
                named.push(id);
            }
        }
    }
    named.sort_unstable();
    named
}

/// The variables of no size all stand for the dynamic LDS, which starts where the others end.
pub(super) fn lay_out<'s>(func: &Function, cx: &mut Context, scratch: &'s Scratch) -> Result<Map<'s, GlobalId, u32>> {
    let info = cx.info;
    let needs = cx.graph.node(func.symbol).needs;
    let mut addresses = scratch.map(0);
    let mut own = Vec::new();
    let mut start = needs.lds_end.max((*cx.kernel.lds_frame.start()).into());
    let mut dynamic = scratch.list();
    let mut dynamic_align = needs.dynamic_lds_align.max(1);
    for id in named_variables(func, info, scratch) {
        let variable = in_lds(info, id).expect("it is in LDS");
        check_variable(&info[id], variable)?;
        let size = info.types.size_of(variable.ty);
        if let Some(address) = fixed_address(variable).or(cx.graph.node(id).lds_address) {
            addresses.insert(id, address);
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
    addresses.extend(placement.addresses);
    for id in dynamic {
        addresses.insert(id, cx.kernel.lds_size);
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
