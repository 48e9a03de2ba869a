//! The addresses of LDS variables.

use std::cmp::Reverse;

use comber_mir::{Global, GlobalId, GlobalKind, Metadata, ModuleInfo, Variable};

use crate::info::gpu::space;
use crate::info::kernel::reserved_lds;

/// The variable with this id, if it is in LDS.
pub(crate) fn in_lds(info: &ModuleInfo, id: GlobalId) -> Option<&Variable> {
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

pub(crate) struct Placement {
    pub addresses: Vec<(GlobalId, u32)>,
    pub end: u64,
}

/// Places LDS variables from `start`, in order of falling alignment so that little is lost between them. Addresses
/// saturate, for the limit on LDS to refuse.
pub(crate) fn place_variables(info: &ModuleInfo, ids: Vec<GlobalId>, start: u64) -> Placement {
    let mut variables: Vec<_> = ids.into_iter().filter_map(|id| Some((id, in_lds(info, id)?))).collect();
    variables.sort_by_key(|&(id, variable)| (Reverse(variable.align), id));
    let mut addresses = Vec::new();
    let mut end = start;
    for (id, variable) in variables {
        let address = end.checked_next_multiple_of(variable.align.max(1).into()).unwrap_or(u64::MAX);
        end = address.saturating_add(info.types.size_of(variable.ty));
        addresses.push((id, address.try_into().unwrap_or(u32::MAX)));
    }
    Placement { addresses, end }
}
