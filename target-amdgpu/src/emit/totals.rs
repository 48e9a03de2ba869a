//! What a kernel needs together with everything that it may call: the most registers, and the deepest stack.

use comber_mir::{Error, GlobalId, ModuleInfo, Result, Table};

use super::Emitted;
use crate::info::gpu::Gpu;
use crate::info::kernel::Kernel;

/// One more than the highest register of each bank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Registers {
    pub sgprs: u32,
    pub vgprs: u32,
    pub agprs: u32,
    pub uses_vcc: bool,
}

impl Registers {
    fn max(self, other: Registers) -> Registers {
        Registers {
            sgprs: self.sgprs.max(other.sgprs),
            vgprs: self.vgprs.max(other.vgprs),
            agprs: self.agprs.max(other.agprs),
            uses_vcc: self.uses_vcc || other.uses_vcc,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Totals {
    pub registers: Registers,
    /// Bytes for each lane, along the deepest chain of calls that does not recur.
    pub stack: u64,
    /// There is recursion, an unknown callee or a dynamic object, for which the runtime must add room.
    pub is_dynamic: bool,
}

/// The totals of each function, in order.
pub(super) fn sum(functions: &[Emitted], info: &ModuleInfo, gpu: &Gpu) -> Result<Vec<Totals>> {
    let own = |function: &Emitted| {
        let Kernel { scratch_size, stack, .. } = function.kernel;
        let bytes = u64::from(scratch_size) + u64::from(stack.outgoing_bytes);
        Totals { registers: function.code.registers, stack: bytes, is_dynamic: stack.is_dynamic }
    };
    let mut totals: Vec<Totals> = functions.iter().map(own).collect();
    if functions.iter().all(|function| function.code.callees.is_empty()) {
        return Ok(totals);
    }
    let mut indices: Table<GlobalId, Option<usize>> = Table::new(None);
    functions.iter().enumerate().for_each(|(index, function)| indices[function.symbol] = Some(index));
    let callable = functions.iter().filter(|function| function.kernel.is_callee);
    let any_function = callable.fold(Registers::default(), |most, function| most.max(function.code.registers));

    let (mut callers, mut waiting) = (vec![Vec::new(); functions.len()], vec![0; functions.len()]);
    for (caller, function) in functions.iter().enumerate() {
        for &callee in &function.code.callees {
            let body = callee.and_then(|id| indices[id]);
            if let Some(body) = body {
                callers[body].push(caller);
                waiting[caller] += 1;
            }
            if body.is_none() || callee.is_some_and(|id| info[id].is_replaceable) {
                let assumed = assume(&function.kernel, callee, info, gpu)?;
                totals[caller].registers = totals[caller].registers.max(assumed).max(any_function);
                totals[caller].is_dynamic = true;
            }
        }
    }
    sum_stacks(functions, &callers, waiting, &mut totals);
    let mut work: Vec<usize> = (0..functions.len()).collect();
    while let Some(callee) = work.pop() {
        for &caller in &callers[callee] {
            let (old, called) = (totals[caller], totals[callee]);
            totals[caller].registers = old.registers.max(called.registers);
            totals[caller].is_dynamic |= called.is_dynamic;
            work.extend((totals[caller] != old).then_some(caller));
        }
    }
    Ok(totals)
}

/// Callees first. A function that is left `waiting` for one leads to recursion.
fn sum_stacks(functions: &[Emitted], callers: &[Vec<usize>], mut waiting: Vec<u32>, totals: &mut [Totals]) {
    let mut ready: Vec<usize> = (0..functions.len()).filter(|&index| waiting[index] == 0).collect();
    let add = |totals: &mut [Totals], caller: usize, callee: usize| {
        let through = u64::from(functions[caller].kernel.scratch_size) + totals[callee].stack;
        totals[caller].stack = totals[caller].stack.max(through);
    };
    while let Some(callee) = ready.pop() {
        for &caller in &callers[callee] {
            add(totals, caller, callee);
            waiting[caller] -= 1;
            ready.extend((waiting[caller] == 0).then_some(caller));
        }
    }
    for callee in (0..functions.len()).filter(|&index| waiting[index] > 0) {
        totals[callee].is_dynamic = true;
        callers[callee].iter().filter(|&&caller| caller != callee).for_each(|&caller| add(totals, caller, callee));
    }
}

/// The registers of code that is compiled elsewhere: all that its declaration and its caller allow it.
fn assume(caller: &Kernel, callee: Option<GlobalId>, info: &ModuleInfo, gpu: &Gpu) -> Result<Registers> {
    let declared = callee.filter(|&id| info[id].signature().is_some()).map(|id| Kernel::new(gpu, &info[id], ""));
    let declared = declared.transpose()?;
    let limit = declared.as_ref().map_or_else(|| gpu.vgprs_for_any_workgroup(), |callee| callee.vgpr_limit(gpu));
    let limit = limit.min(caller.vgpr_limit(gpu));
    let has_agprs = !caller.forgoes_agprs && !declared.is_some_and(|callee| callee.forgoes_agprs);
    let agprs = if has_agprs && gpu.features().agprs { limit / 2 } else { 0 };
    let vgprs = (limit - agprs).min(crate::info::occupancy::ADDRESSABLE_VGPRS);
    Ok(Registers { sgprs: gpu.limits().addressable_sgprs, vgprs, agprs, uses_vcc: true })
}

/// Refuses a kernel that could not be launched with all that it calls.
pub(super) fn check(function: &Emitted, totals: &Totals, info: &ModuleInfo, gpu: &Gpu) -> Result<()> {
    let (symbol, processor) = (&info[function.symbol], gpu.processor());
    let refuse = |needs: String| Err(Error::new(symbol.loc, format!("kernel `{}` needs {needs}", symbol.name)));
    let (bytes, limit) = (totals.stack, gpu.max_scratch());
    if bytes > limit.into() {
        return refuse(format!("{bytes} bytes of scratch for each lane, but {processor} has {limit}"));
    }
    let (needed, workitems) =
        (gpu.combined_vgprs(totals.registers.vgprs, totals.registers.agprs), function.kernel.max_workgroup_size());
    let limit = gpu.vgprs_for_workgroup(workitems);
    if needed > limit {
        return refuse(format!("{needed} vector registers, but {processor} has {limit} in work-groups of {workitems}"));
    }
    Ok(())
}
