//! Gives each LDS variable that a kernel uses its address.
//!
//! A variable that another function names has one address in every kernel, which the call graph has chosen. A kernel's
//! own follow the last of those that it can reach.

use comber_mir::{
    Constant, Error, Function, Global, GlobalId, GlobalKind, Initializer, Metadata, ModuleInfo, Result, Table, Variable,
};

use crate::context::Context;
use crate::gpu::space;
use crate::kernel::reserved_lds;
use crate::occupancy::MAX_LDS;

fn in_lds(info: &ModuleInfo, id: GlobalId) -> Option<&Variable> {
    info[id].variable().filter(|variable| variable.space == space::LOCAL)
}

/// The address that `!absolute_symbol` gives a variable: a range of one number.
pub(crate) fn fixed_address(variable: &Variable) -> Option<u32> {
    match variable.attached("absolute_symbol")? {
        &[Metadata::Int(address), Metadata::Int(end)] if address.checked_add(1) == Some(end) => address.try_into().ok(),
        _ => None,
    }
}

/// Where the LDS ends that the module has laid out by itself, for any of its kernels.
pub(crate) fn end_of_fixed_variables(info: &ModuleInfo) -> u64 {
    let end = |global: &Global| match &global.kind {
        GlobalKind::Function(signature) => Some(reserved_lds(&signature.attributes).into()),
        GlobalKind::Variable(variable) if variable.space == space::LOCAL => {
            Some(info.types.size_of(variable.ty).saturating_add(fixed_address(variable)?.into()))
        }
        GlobalKind::Variable(_) => None,
    };
    info.globals.iter().filter_map(end).max().unwrap_or(0)
}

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

/// Places LDS variables from `start`, in order of falling alignment so that little is lost between them. Gives their
/// addresses, and their end.
pub(crate) fn place_variables(info: &ModuleInfo, ids: Vec<GlobalId>, start: u64) -> (Vec<(GlobalId, u32)>, u64) {
    let mut variables: Vec<_> = ids.into_iter().filter_map(|id| Some((id, in_lds(info, id)?))).collect();
    variables.sort_by_key(|&(id, variable)| (!variable.align, id));
    let mut end = start;
    let place = |(id, variable): (GlobalId, &Variable)| {
        let address = end.checked_next_multiple_of(variable.align.max(1).into()).unwrap_or(u64::MAX);
        end = address.saturating_add(info.types.size_of(variable.ty));
        (id, address.try_into().unwrap_or(u32::MAX))
    };
    (variables.into_iter().map(place).collect(), end)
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
    if end > MAX_LDS.into() {
        let (name, gpu) = (&symbol.name, cx.gpu.processor());
        let kind = cx.kernel.noun();
        return Err(Error::new(
            symbol.loc,
            format!("{kind} `{name}` needs {end} bytes of LDS, but {gpu} has {MAX_LDS}"),
        ));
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
