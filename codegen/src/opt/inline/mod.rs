//! Inlines the calls that are worth it, and drops the functions that nothing can call any more.
//!
//! [`cost`] chooses the calls, from the leaves of the call graph up. Callees are then copied straight into each function
//! that is kept, outermost first, so the work is proportional to the result. Needs generic SSA form and keeps it.

mod copy;
mod cost;

use comber_mir::{
    CallingConv, Constant, Error, Function, G, Global, GlobalId, Initializer, Inst, Linkage, Module, ModuleInfo,
    Result, Table, Type,
};

pub(super) use self::copy::{Lifetimes, inline_call};
use self::cost::Choices;
use super::cfg::restore_layout;

/// How many instructions may be copied into one function.
const MAX_GROWTH: usize = 1 << 21;

/// The place of each function's body in the module.
type Bodies = Table<GlobalId, Option<usize>>;

/// What the target says about a function with the ordinary calling convention.
pub struct Inlining<'i> {
    is_exported: &'i dyn Fn(&Global) -> bool,
    stays_apart: &'i dyn Fn(&Global) -> bool,
    must_be_inlined: &'i dyn Fn(&Global) -> bool,
    lifetimes: Lifetimes,
}

impl<'i> Inlining<'i> {
    /// A function that `is_exported` is kept although nothing calls it. One that `stays_apart` is never inlined.
    pub fn new(is_exported: &'i dyn Fn(&Global) -> bool, stays_apart: &'i dyn Fn(&Global) -> bool) -> Self {
        Inlining { is_exported, stays_apart, must_be_inlined: &|_| false, lifetimes: Lifetimes::Unmarked }
    }

    /// Names the functions that the target cannot call. They are inlined everywhere, whatever that costs.
    pub fn with_mandatory(self, must_be_inlined: &'i dyn Fn(&Global) -> bool) -> Self {
        Inlining { must_be_inlined, ..self }
    }

    /// Marks where the stack objects of each inlined call live, so that [`clean_up`](super::clean_up) can let them
    /// share memory.
    pub fn with_lifetimes(self) -> Self {
        Inlining { lifetimes: Lifetimes::Marked, ..self }
    }
}

/// Inlines every call that can be, whatever it costs, and keeps only the entry points and what they still refer to.
pub fn inline_calls(module: &mut Module) -> Result<()> {
    inline_and_prune_calls(module, &Inlining::new(&|_| false, &|_| false).with_mandatory(&|_| true))
}

/// Inlines the direct calls that are worth it. Keeps the entry points, the exported functions, and those that something
/// kept still refers to.
///
/// A function is never inlined if it stays apart, may be replaced, leads to recursion, or allocates on the stack as it
/// runs.
pub fn inline_and_prune_calls(module: &mut Module, rules: &Inlining) -> Result<()> {
    let Module { info, functions } = module;
    if functions.iter().all(|func| is_entry_point(func, info)) {
        return Ok(());
    }
    let mut bodies: Bodies = Table::new(None);
    for (index, func) in functions.iter().enumerate() {
        bodies[func.symbol] = Some(index);
    }
    let choices = cost::choose(functions, &bodies, info, rules);
    let mut work = roots(functions, info, rules);
    let mut inliner = Inliner { functions, info, bodies: &bodies, choices, lifetimes: rules.lifetimes };
    let mut is_kept = Table::new(false);
    while let Some(id) = work.pop() {
        if is_kept[id] {
            continue;
        }
        is_kept[id] = true;
        if let Some(index) = bodies[id] {
            inliner.inline_into(index)?;
            list_named_globals(&inliner.functions[index], &mut work);
        } else if let Some(variable) = info[id].variable()
            && let Initializer::Data { pointers, .. } = &variable.initializer
        {
            work.extend(pointers.iter().map(|pointer| pointer.target));
        }
    }
    functions.retain(|func| is_kept[func.symbol]);
    Ok(())
}

fn is_entry_point(func: &Function, info: &ModuleInfo) -> bool {
    info.signature(func).conv != CallingConv::C
}

/// The functions and variables that something outside the module may use.
fn roots(functions: &[Function], info: &ModuleInfo, rules: &Inlining) -> Vec<GlobalId> {
    let is_called = |func: &&Function| is_entry_point(func, info) || (rules.is_exported)(&info[func.symbol]);
    let is_visible_variable = |&id: &GlobalId| info[id].variable().is_some() && info[id].linkage != Linkage::Internal;
    let variables = (0..info.globals.len() as u32).map(GlobalId).filter(is_visible_variable);
    functions.iter().filter(is_called).map(|func| func.symbol).chain(variables).collect()
}

fn list_named_globals(func: &Function, globals: &mut Vec<GlobalId>) {
    for &block in func.layout() {
        for (_, data) in func.entries(block) {
            for reg in data.uses() {
                if let Some(id) = func.global_of(reg) {
                    globals.push(id);
                }
            }
        }
    }
}

fn calls(func: &Function) -> Vec<Inst> {
    let mut calls = Vec::new();
    for &block in func.layout() {
        calls.extend(func.entries(block).filter(|(_, data)| data.opcode == G::Call).map(|(call, _)| call));
    }
    calls
}

/// The place of the body that a call names.
fn direct_callee(func: &Function, call: Inst, bodies: &Bodies) -> Option<usize> {
    match func.constant_of(func[call].arg(0))? {
        Constant::Global { id, offset: 0 } => bodies[id],
        _ => None,
    }
}

/// A call through a pointer that inlining has made constant was never checked against its callee.
fn has_signature_of(func: &Function, call: Inst, info: &ModuleInfo, callee: &Function) -> bool {
    let signature = info.signature(callee);
    let result = func[call].results().next().map_or(Type::VOID, |reg| func.ty(reg));
    let args = func[call].uses().skip(1).map(|reg| func.ty(reg));
    result == signature.result && args.eq(signature.params.iter().map(|param| param.ty))
}

enum Step {
    Inline(Inst),
    /// Every call within a copy of the function at this place has been dealt with.
    Leave(usize),
}

struct Inliner<'i, 'a> {
    functions: &'i mut [Function<'a>],
    info: &'i ModuleInfo,
    bodies: &'i Bodies,
    choices: Choices,
    lifetimes: Lifetimes,
}

impl Inliner<'_, '_> {
    fn inline_into(&mut self, caller: usize) -> Result<()> {
        let calls = calls(&self.functions[caller]);
        if calls.is_empty() {
            return Ok(());
        }
        // Later calls come off the stack first, so that splitting a block moves each instruction only once.
        let chosen = calls.into_iter().filter(|&call| self.choices.is_chosen(caller, call));
        let mut work: Vec<Step> = chosen.map(Step::Inline).collect();
        let mut is_open: Table<GlobalId, bool> = Table::new(false);
        let mut growth = 0;
        while let Some(step) = work.pop() {
            match step {
                Step::Leave(callee) => is_open[self.functions[callee].symbol] = false,
                Step::Inline(call) => {
                    let Some(callee) = self.callee_to_copy(caller, call, &is_open) else { continue };
                    growth += self.functions[callee].inst_count();
                    if growth > MAX_GROWTH {
                        return Err(self.too_much_growth(caller, call));
                    }
                    is_open[self.functions[callee].symbol] = true;
                    work.push(Step::Leave(callee));
                    self.copy(caller, call, callee, &mut work);
                }
            }
        }
        self.choices.forget(caller);
        restore_layout(&mut self.functions[caller]);
        Ok(())
    }

    /// A function `is_open` while the calls in a copy of it are dealt with. A pointer may lead back to it.
    fn callee_to_copy(&self, caller: usize, call: Inst, is_open: &Table<GlobalId, bool>) -> Option<usize> {
        let func = &self.functions[caller];
        let callee = direct_callee(func, call, self.bodies)?;
        let body = &self.functions[callee];
        if callee == caller || is_open[body.symbol] || !has_signature_of(func, call, self.info, body) {
            return None;
        }
        Some(callee)
    }

    fn too_much_growth(&self, caller: usize, call: Inst) -> Error {
        let func = &self.functions[caller];
        let name = &self.info[func.symbol].name;
        Error::over_limit(func[call].loc, format!("inlining adds more than {MAX_GROWTH} instructions to `{name}`"))
    }

    /// Replaces one call, and adds those calls in the copy that are to be inlined to `work`.
    fn copy(&mut self, caller: usize, call: Inst, callee: usize, work: &mut Vec<Step>) {
        let [func, body] =
            self.functions.get_disjoint_mut([caller, callee]).expect("no function is copied into itself");
        for copied in inline_call(func, call, body, self.info, self.lifetimes) {
            let is_wanted = if body.constant_of(body[copied.original].arg(0)).is_some() {
                self.choices.is_chosen(callee, copied.original)
            } else {
                // An argument may have made this a direct call.
                direct_callee(func, copied.copy, self.bodies)
                    .is_some_and(|target| self.choices.is_chosen_anywhere(target))
            };
            if is_wanted {
                work.push(Step::Inline(copied.copy));
            }
        }
    }
}
