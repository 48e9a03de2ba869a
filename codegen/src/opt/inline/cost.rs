//! Chooses the calls to inline.
//!
//! A call is dear on a GPU, so only code size speaks against inlining. Each call has an allowance, by how often it is
//! likely to run and by what its arguments would let the optimiser do. It is inlined if its callee is small enough for
//! that, or has so few calls that all copies together are. The whole module has a budget too.
//!
//! Callees are settled before their callers, which recursion never lets happen, and the size of a function counts the
//! calls that are inlined into it. Sizes are in instructions, without those that will come to no code.

use comber_mir::{Flow, Function, G, Inst, InstData, ModuleInfo, Table, VReg};

use super::{Bodies, Inlining, calls, direct_callee, is_entry_point};
use crate::opt::pointers::is_on_stack;

/// A callee of this size takes about as much code as a call of it does.
const CALL_SIZE: usize = 32;
/// Even instructions that come to no code take time to copy, so this many of them count as one.
const MAX_INSTS_PER_SIZE: usize = 8;
/// What the copies may add to any module.
const BASE_BUDGET: usize = 1 << 18;
/// What they may add besides, for each instruction that the module has.
const BUDGET_PER_INST: usize = 2;

/// What may be copied for one call.
#[derive(Clone, Copy)]
struct Allowance {
    /// A callee of up to this size is copied however many calls it has.
    size: usize,
    /// A larger one is copied if copies for all its calls would add no more than this.
    growth: usize,
}

impl Allowance {
    /// For a call that hardly ever runs, such as that of a failed assertion's handler.
    const COLD: Allowance = Allowance { size: CALL_SIZE, growth: 256 };
    /// For a call that no entry point leads to. A library may have thousands of functions that call each other.
    const LIBRARY: Allowance = Allowance { size: 512, growth: 512 };
    const ORDINARY: Allowance = Allowance { size: 640, growth: 1 << 12 };
    /// For a call in a loop, or one whose arguments would simplify the callee.
    const PROMISING: Allowance = Allowance { size: 640, growth: 1 << 14 };
    /// For a callee that is `alwaysinline`.
    const REQUESTED: Allowance = Allowance { size: 1 << 16, growth: 1 << 16 };
    /// For the only call of an exported function, if an entry point leads to that call.
    const ONLY_CALL: Allowance = Allowance { size: 640, growth: 1 << 16 };

    fn covers(self, size: usize, growth: usize) -> bool {
        size <= self.size || growth <= self.growth
    }
}

/// The calls to inline. Functions are known by their places in the module.
pub(super) struct Choices {
    by_caller: Vec<Table<Inst, bool>>,
    /// For each function, whether to inline a call of it that only inlining makes direct.
    anywhere: Vec<bool>,
}

impl Choices {
    pub fn is_chosen(&self, caller: usize, call: Inst) -> bool {
        self.by_caller[caller][call]
    }

    pub fn is_chosen_anywhere(&self, callee: usize) -> bool {
        self.anywhere[callee]
    }

    /// Says that a function's chosen calls are gone. The calls that it has now stay, also in copies of it.
    pub fn forget(&mut self, caller: usize) {
        self.by_caller[caller] = Table::new(false);
    }
}

/// A direct call of a function with a body.
#[derive(Clone, Copy)]
struct Site {
    caller: usize,
    call: Inst,
    is_in_loop: bool,
}

/// What is known of one function.
#[derive(Clone, Default)]
struct Node {
    size: usize,
    /// The calls of this function.
    sites: Vec<Site>,
    /// The callee of each of its own calls.
    callees: Vec<usize>,
    is_reached_from_entry: bool,
}

pub(super) fn choose(functions: &[Function], bodies: &Bodies, info: &ModuleInfo, rules: &Inlining) -> Choices {
    let nodes = call_graph(functions, bodies, info);
    let module_size: usize = nodes.iter().map(|node| node.size).sum();
    let mut unsettled_calls: Vec<usize> = nodes.iter().map(|node| node.callees.len()).collect();
    let mut ready: Vec<usize> = (0..functions.len()).filter(|&index| unsettled_calls[index] == 0).collect();
    let mut chooser = Chooser {
        functions,
        info,
        rules,
        nodes,
        budget: BASE_BUDGET + BUDGET_PER_INST * module_size,
        choices: Choices {
            by_caller: vec![Table::new(false); functions.len()],
            anywhere: vec![false; functions.len()],
        },
    };
    while let Some(callee) = ready.pop() {
        let sites = std::mem::take(&mut chooser.nodes[callee].sites);
        chooser.settle(callee, &sites);
        for site in sites {
            unsettled_calls[site.caller] -= 1;
            if unsettled_calls[site.caller] == 0 {
                ready.push(site.caller);
            }
        }
    }
    chooser.choices
}

fn call_graph(functions: &[Function], bodies: &Bodies, info: &ModuleInfo) -> Vec<Node> {
    let mut nodes = vec![Node::default(); functions.len()];
    for (caller, func) in functions.iter().enumerate() {
        nodes[caller].size = own_size(func);
        let mut loops = None;
        for call in calls(func) {
            let Some(callee) = direct_callee(func, call, bodies) else { continue };
            let loops = loops.get_or_insert_with(|| func.loops(Flow::Wave));
            let is_in_loop = loops.innermost(func[call].block()).is_some();
            nodes[callee].sites.push(Site { caller, call, is_in_loop });
            nodes[caller].callees.push(callee);
        }
    }
    let mut work: Vec<usize> = (0..functions.len()).filter(|&index| is_entry_point(&functions[index], info)).collect();
    while let Some(index) = work.pop() {
        if !nodes[index].is_reached_from_entry {
            nodes[index].is_reached_from_entry = true;
            work.extend(&nodes[index].callees);
        }
    }
    nodes
}

fn own_size(func: &Function) -> usize {
    let with_code = func.unordered_insts().filter(|data| !is_free(func, data)).count();
    with_code.max(func.inst_count() / MAX_INSTS_PER_SIZE)
}

/// Whether an instruction will come to no code. Most of a front end's raw output only moves its variables.
fn is_free(func: &Function, data: &InstData) -> bool {
    use G::*;
    match data.generic() {
        Some(FrameIndex | LifetimeStart | LifetimeEnd | Phi | Copy | Bitcast | Br | Return) => true,
        Some(Build | ExtractValue | InsertValue) => true,
        Some(PtrAdd) => func.constant_of(data.arg(1)).is_some(),
        Some(AddrSpaceCast | Load) => is_variable(func, data.arg(0)),
        Some(Store) => is_variable(func, data.arg(1)),
        _ => false,
    }
}

/// Whether a pointer is the very address of a stack object, in any address space.
fn is_variable(func: &Function, pointer: VReg) -> bool {
    let uncast = func.def_if(pointer, G::AddrSpaceCast).map_or(pointer, |cast| cast.arg(0));
    func.def_if(uncast, G::FrameIndex).is_some()
}

struct Chooser<'c, 'a> {
    functions: &'c [Function<'a>],
    info: &'c ModuleInfo,
    rules: &'c Inlining<'c>,
    nodes: Vec<Node>,
    /// What further copies may add to the module.
    budget: usize,
    choices: Choices,
}

impl Chooser<'_, '_> {
    /// Decides on all calls of a function, whose own calls have been decided on.
    fn settle(&mut self, callee: usize, sites: &[Site]) {
        let func = &self.functions[callee];
        let symbol = &self.info[func.symbol];
        if !self.may_inline(func) {
            return;
        }
        let size = self.nodes[callee].size;
        let is_mandatory = (self.rules.must_be_inlined)(symbol);
        self.choices.anywhere[callee] = is_mandatory || size <= Allowance::PROMISING.size;
        if sites.is_empty() {
            return;
        }
        // Unless the function is exported, one copy only takes the place of the original.
        let copies = if (self.rules.is_exported)(symbol) { sites.len() } else { sites.len() - 1 };
        let is_unconditional = is_mandatory || copies == 0 || size <= CALL_SIZE;
        let traits = Traits::of(func, self.info);
        for &site in sites {
            if !is_unconditional {
                let allowance = self.allowance(site, sites.len(), &traits);
                if size > self.budget || !allowance.covers(size, size.saturating_mul(copies)) {
                    continue;
                }
                self.budget -= size;
            }
            self.choices.by_caller[site.caller][site.call] = true;
            let caller = &mut self.nodes[site.caller];
            caller.size = caller.size.saturating_add(size);
        }
    }

    fn may_inline(&self, func: &Function) -> bool {
        let symbol = &self.info[func.symbol];
        let stays_apart = is_entry_point(func, self.info) || symbol.is_replaceable || (self.rules.stays_apart)(symbol);
        !stays_apart && func.unordered_insts().all(|data| data.opcode != G::DynAlloca)
    }

    fn allowance(&self, site: Site, site_count: usize, callee: &Traits) -> Allowance {
        let caller = &self.functions[site.caller];
        let call = &caller[site.call];
        let leads_nowhere = caller[caller.terminator(call.block())].opcode == G::Unreachable;
        if callee.is_requested {
            Allowance::REQUESTED
        } else if callee.is_cold || leads_nowhere {
            Allowance::COLD
        } else if !self.nodes[site.caller].is_reached_from_entry {
            Allowance::LIBRARY
        } else if site_count == 1 {
            Allowance::ONLY_CALL
        } else if site.is_in_loop || callee.gains_from_arguments(caller, call) {
            Allowance::PROMISING
        } else {
            Allowance::ORDINARY
        }
    }
}

/// What a callee's attributes and code say about the worth of inlining it.
struct Traits {
    is_requested: bool,
    is_cold: bool,
    /// For each parameter, whether a constant in its place may decide a branch or make an operation cheap.
    gains_from_constant: Vec<bool>,
}

impl Traits {
    fn of(func: &Function, info: &ModuleInfo) -> Traits {
        let has_attribute = |key: &str| info.signature(func).attributes.get(key).is_some();
        let mut returns = false;
        let mut is_decisive = func.vreg_table(false);
        for data in func.unordered_insts() {
            returns |= data.opcode == G::Return;
            if let Some(operand) = decisive_operand(func, data) {
                is_decisive[operand] = true;
            }
        }
        Traits {
            is_requested: has_attribute("alwaysinline"),
            is_cold: !returns || has_attribute("noreturn") || has_attribute("cold"),
            gains_from_constant: func.params().iter().map(|&param| is_decisive[param]).collect(),
        }
    }

    /// A call keeps the objects that it is given on the stack, and hides the address space of a generic pointer.
    fn gains_from_arguments(&self, caller: &Function, call: &InstData) -> bool {
        call.uses().skip(1).zip(&self.gains_from_constant).any(|(arg, &gains_from_constant)| {
            let is_useful_constant = gains_from_constant && caller.constant_of(arg).is_some();
            is_useful_constant || is_on_stack(caller, arg) || caller.def_if(arg, G::AddrSpaceCast).is_some()
        })
    }
}

/// The operand of an instruction that would simplify it most by being constant.
fn decisive_operand(func: &Function, data: &InstData) -> Option<VReg> {
    use G::*;
    match data.generic()? {
        ICmp | FCmp | CondBr | Switch | Select | Call => Some(data.arg(0)),
        UDiv | SDiv | URem | SRem => Some(data.arg(1)),
        // Raw code first stores each parameter in a variable, which hides its uses.
        Store if is_variable(func, data.arg(1)) => Some(data.arg(0)),
        _ => None,
    }
}
