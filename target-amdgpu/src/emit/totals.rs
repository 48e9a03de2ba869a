//! What a kernel needs together with everything that it may call: the most registers, and the deepest stack.

use comber_mir::{Error, GlobalId, List, ModuleInfo, Result, Scratch, Table};

use super::Emitted;
use crate::info::gpu::Gpu;
use crate::info::kernel::Kernel;
use crate::info::occupancy::ADDRESSABLE_VGPRS;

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

impl Totals {
    /// What a function needs by itself.
    fn of(function: &Emitted) -> Totals {
        let Kernel { scratch_size, stack, .. } = function.kernel;
        let bytes = u64::from(scratch_size) + u64::from(stack.outgoing_bytes);
        Totals { registers: function.code.registers, stack: bytes, is_dynamic: stack.is_dynamic }
    }
}

/// The calls between the module's functions, which are named by their indices.
struct Calls {
    /// For each function, the caller of each call to it.
    callers: Vec<Vec<usize>>,
    /// For each function, how many of those calls it makes.
    outgoing: Vec<u32>,
}

/// The totals of each function, in order.
pub(super) fn sum<'s>(
    functions: &[Emitted],
    info: &ModuleInfo,
    gpu: &Gpu,
    scratch: &'s Scratch,
) -> Result<List<'s, Totals>> {
    let mut totals = scratch.collect(functions.iter().map(Totals::of));
    if functions.iter().all(|function| function.code.callees.is_empty()) {
        return Ok(totals);
    }
    let mut indices: Table<GlobalId, Option<usize>> = Table::new(None);
    let mut of_any_callee = Registers::default();
    for (index, function) in functions.iter().enumerate() {
        indices[function.symbol] = Some(index);
        if function.kernel.is_callee {
            of_any_callee = of_any_callee.max(function.code.registers);
        }
    }

    let mut calls = Calls { callers: vec![Vec::new(); functions.len()], outgoing: vec![0; functions.len()] };
    for (caller, function) in functions.iter().enumerate() {
        for &callee in &function.code.callees {
            let body = callee.and_then(|id| indices[id]);
            if let Some(body) = body {
                calls.callers[body].push(caller);
                calls.outgoing[caller] += 1;
            }
            let may_be_elsewhere = body.is_none() || callee.is_some_and(|id| info[id].is_replaceable);
            if may_be_elsewhere {
                let assumed = assume(&function.kernel, callee, info, gpu)?;
                totals[caller].registers = totals[caller].registers.max(assumed).max(of_any_callee);
                totals[caller].is_dynamic = true;
            }
        }
    }
    sum_stacks(functions, &calls, &mut totals);
    pass_up_to_callers(&calls, &mut totals);
    Ok(totals)
}

/// Adds each callee's stack to its callers', callees first. A function whose callees never all finish has recursion.
fn sum_stacks(functions: &[Emitted], calls: &Calls, totals: &mut [Totals]) {
    let add = |totals: &mut [Totals], caller: usize, callee: usize| {
        let through = u64::from(functions[caller].kernel.scratch_size) + totals[callee].stack;
        totals[caller].stack = totals[caller].stack.max(through);
    };
    let mut waiting = calls.outgoing.clone();
    let mut ready: Vec<usize> = (0..functions.len()).filter(|&index| waiting[index] == 0).collect();
    while let Some(callee) = ready.pop() {
        for &caller in &calls.callers[callee] {
            add(totals, caller, callee);
            waiting[caller] -= 1;
            if waiting[caller] == 0 {
                ready.push(caller);
            }
        }
    }
    for callee in (0..functions.len()).filter(|&index| waiting[index] > 0) {
        totals[callee].is_dynamic = true;
        for &caller in &calls.callers[callee] {
            if caller != callee {
                add(totals, caller, callee);
            }
        }
    }
}

/// Gives each function the registers of everything that it may reach, and a dynamic stack if any of that has one.
fn pass_up_to_callers(calls: &Calls, totals: &mut [Totals]) {
    let mut work: Vec<usize> = (0..totals.len()).collect();
    while let Some(callee) = work.pop() {
        let called = totals[callee];
        for &caller in &calls.callers[callee] {
            let old = totals[caller];
            totals[caller].registers = old.registers.max(called.registers);
            totals[caller].is_dynamic |= called.is_dynamic;
            if totals[caller] != old {
                work.push(caller);
            }
        }
    }
}

/// The registers of code that is compiled elsewhere: all that its declaration and its caller allow it.
fn assume(caller: &Kernel, callee: Option<GlobalId>, info: &ModuleInfo, gpu: &Gpu) -> Result<Registers> {
    let mut limit = gpu.vgprs_for_any_workgroup();
    let mut has_agprs = gpu.features().agprs && !caller.forgoes_agprs;
    if let Some(id) = callee
        && info[id].signature().is_some()
    {
        let declared = Kernel::new(gpu, &info[id], "")?;
        limit = declared.vgpr_limit(gpu);
        has_agprs &= !declared.forgoes_agprs;
    }
    limit = limit.min(caller.vgpr_limit(gpu));
    let agprs = if has_agprs { limit / 2 } else { 0 };
    let vgprs = (limit - agprs).min(ADDRESSABLE_VGPRS);
    Ok(Registers { sgprs: gpu.limits().addressable_sgprs, vgprs, agprs, uses_vcc: true })
}

/// Refuses a kernel that could not be launched with all that it calls.
pub(super) fn check(function: &Emitted, totals: &Totals, info: &ModuleInfo, gpu: &Gpu) -> Result<()> {
    let symbol = &info[function.symbol];
    let processor = gpu.processor();
    let refuse = |needs: String| Err(Error::over_limit(symbol.loc, format!("kernel `{}` needs {needs}", symbol.name)));

    let limit = gpu.max_scratch();
    if totals.stack > limit.into() {
        return refuse(format!("{} bytes of scratch for each lane, but {processor} has {limit}", totals.stack));
    }

    let needed = gpu.combined_vgprs(totals.registers.vgprs, totals.registers.agprs);
    let workitems = function.kernel.max_workgroup_size();
    let limit = gpu.vgprs_for_workgroup(workitems);
    if needed > limit {
        return refuse(format!("{needed} vector registers, but {processor} has {limit} in work-groups of {workitems}"));
    }
    Ok(())
}
