//! Which calls are inlined, where the target has real functions too, and which functions are then left.

use comber_mir::{CallingConv, Function, G, Global, GlobalId, Initializer, Linkage, Module, ModuleInfo, Result, Table};

use super::inline::inline_into;

/// A function that has more instructions than this, with its own callees inlined, is not copied to several places.
const MAX_COPIED: usize = 1 << 16;
/// The same, for copies in other functions than entry points. A library may have thousands that call each other.
const MAX_COPIED_TO_FUNCTIONS: usize = 1 << 9;

/// The place of each function's body in the module.
type Bodies = Table<GlobalId, Option<usize>>;

/// What the target says about a function with the ordinary calling convention.
pub struct Inlining<'i> {
    is_exported: &'i dyn Fn(&Global) -> bool,
    stays_apart: &'i dyn Fn(&Global) -> bool,
    must_be_inlined: &'i dyn Fn(&Global) -> bool,
}

impl<'i> Inlining<'i> {
    /// A function that `is_exported` is kept although nothing calls it. One that `stays_apart` is never inlined.
    pub fn new(is_exported: &'i dyn Fn(&Global) -> bool, stays_apart: &'i dyn Fn(&Global) -> bool) -> Self {
        Inlining { is_exported, stays_apart, must_be_inlined: &|_| false }
    }

    /// Names the functions that the target cannot call. They are inlined everywhere, whatever that costs.
    pub fn with_mandatory(self, must_be_inlined: &'i dyn Fn(&Global) -> bool) -> Self {
        Inlining { must_be_inlined, ..self }
    }
}

/// Inlines every direct call, except of a function that stays apart, may be replaced, leads to recursion, allocates on the stack as it
/// runs, or is huge. Keeps the entry points, the exported functions, and those that something kept still refers to.
pub fn inline_and_prune_calls(module: &mut Module, rules: &Inlining) -> Result<()> {
    let Module { info, functions } = module;
    let is_entry = |func: &Function| info.signature(func).conv != CallingConv::C;
    if functions.iter().all(is_entry) {
        return Ok(());
    }
    let mut bodies: Bodies = Table::new(None);
    functions.iter().enumerate().for_each(|(index, func)| bodies[func.symbol] = Some(index));
    let [in_entries, in_functions] = choose(functions, &bodies, info, rules);

    let roots = functions.iter().filter(|func| is_entry(func) || (rules.is_exported)(&info[func.symbol]));
    let is_visible = |&id: &GlobalId| info[id].variable().is_some() && info[id].linkage != Linkage::Internal;
    let variables = (0..info.globals.len() as u32).map(GlobalId).filter(is_visible);
    let mut work: Vec<GlobalId> = roots.map(|func| func.symbol).chain(variables).collect();
    let mut is_kept = Table::new(false);
    while let Some(id) = work.pop() {
        if std::mem::replace(&mut is_kept[id], true) {
            continue;
        }
        if let Some(index) = bodies[id] {
            let inlined = if is_entry(&functions[index]) { &in_entries } else { &in_functions };
            inline_into(functions, index, inlined, info)?;
            work.extend(named_globals(&functions[index]));
        } else if let Some(Initializer::Data { pointers, .. }) = info[id].variable().map(|data| &data.initializer) {
            work.extend(pointers.iter().map(|pointer| pointer.target));
        }
    }
    functions.retain(|func| is_kept[func.symbol]);
    Ok(())
}

fn named_globals<'f>(func: &'f Function) -> impl Iterator<Item = GlobalId> + 'f {
    func.all_insts().flat_map(|inst| func[inst].uses()).filter_map(|reg| func.global_of(reg))
}

/// The bodies that are inlined into entry points, and into other functions. Callees are settled before their callers,
/// which recursion never lets happen.
fn choose(functions: &[Function], bodies: &Bodies, info: &ModuleInfo, rules: &Inlining) -> [Bodies; 2] {
    let (mut callers, mut waiting) = (vec![Vec::new(); functions.len()], vec![0; functions.len()]);
    let mut may_inline = vec![false; functions.len()];
    for (index, func) in functions.iter().enumerate() {
        let symbol = &info[func.symbol];
        let stays_apart = symbol.is_replaceable || (rules.stays_apart)(symbol);
        may_inline[index] = info.signature(func).conv == CallingConv::C && !stays_apart;
        for data in func.all_insts().map(|inst| &func[inst]) {
            may_inline[index] &= data.opcode != G::DynAlloca;
            if data.opcode == G::Call
                && let Some(callee) = func.global_of(data.arg(0)).and_then(|id| bodies[id])
            {
                callers[callee].push(index);
                waiting[index] += 1;
            }
        }
    }
    let mut sizes: Vec<usize> = functions.iter().map(Function::inst_count).collect();
    let mut ready: Vec<usize> = (0..functions.len()).filter(|&index| waiting[index] == 0).collect();
    let [mut in_entries, mut in_functions] = [Table::new(None), Table::new(None)];
    while let Some(callee) = ready.pop() {
        let id = functions[callee].symbol;
        let is_moved = callers[callee].len() == 1 && !(rules.is_exported)(&info[id]);
        let has_no_limit = is_moved || (rules.must_be_inlined)(&info[id]);
        let fits = |limit: usize| (may_inline[callee] && (has_no_limit || sizes[callee] <= limit)).then_some(callee);
        (in_entries[id], in_functions[id]) = (fits(MAX_COPIED), fits(MAX_COPIED_TO_FUNCTIONS));
        for &caller in &callers[callee] {
            sizes[caller] += in_entries[id].map_or(0, |callee| sizes[callee]);
            waiting[caller] -= 1;
            ready.extend((waiting[caller] == 0).then_some(caller));
        }
    }
    [in_entries, in_functions]
}
