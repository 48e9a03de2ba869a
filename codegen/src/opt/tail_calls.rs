//! Turns the `musttail` calls that could repeat without end into jumps.
//!
//! The lanes of a wave return together, so some cannot leave for another function while the rest go back to the caller.
//! Instead, the functions that reach each other by such calls become the cases of one loop, in a new function. Its first
//! parameter says which case is next, and each of the old functions only calls it. Any other `musttail` call adds a
//! bounded number of frames, and stays an ordinary call.
//!
//! Needs generic SSA form and keeps it. Each body is copied once.

use comber_mir::{
    Arena, Block, Builder, Constant, Error, Function, G, Global, GlobalId, GlobalKind, Inst, InstFlags, IntPredicate,
    Linkage, Module, ModuleInfo, Operand, Param, ParamFlags, Passing, Position, Result, Signature, Table, Type, VReg,
    Visibility,
};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

use super::cfg::restore_layout;
use super::inline::{Lifetimes, inline_call};

/// Makes each cycle of `musttail` calls a loop, and the other such calls ordinary ones.
///
/// `is_whole_program` says that no linker will add functions, which a call through a pointer could then reach.
pub fn merge_tail_calls<'a>(module: &mut Module<'a>, arena: &'a Arena, is_whole_program: bool) -> Result<()> {
    let calls: Vec<Vec<Inst>> = module.functions.iter().map(tail_calls).collect();
    if calls.iter().all(Vec::is_empty) {
        return Ok(());
    }
    let graph = tail_call_graph(module, &calls, is_whole_program)?;
    for component in kosaraju_scc(&graph) {
        let is_cycle = component.len() > 1 || graph.contains_edge(component[0], component[0]);
        if is_cycle {
            let mut members: Vec<usize> = component.iter().filter_map(|&node| graph[node]).collect();
            members.sort_unstable();
            let has_indirect_calls = members.len() < component.len();
            merge(module, arena, &members, has_indirect_calls)?;
        }
    }
    for func in &mut module.functions {
        for call in tail_calls(func) {
            func[call].flags -= InstFlags::MUST_TAIL;
        }
    }
    Ok(())
}

fn tail_calls(func: &Function) -> Vec<Inst> {
    func.all_insts().filter(|&inst| func[inst].flags.contains(InstFlags::MUST_TAIL)).collect()
}

/// The types of the result and the parameters.
fn prototype(signature: &Signature) -> Vec<Type> {
    let params = signature.params.iter().map(|param| param.ty);
    std::iter::once(signature.result).chain(params).collect()
}

/// Which function calls which by `musttail`. A node has the index of a function, or no index if it stands for any
/// function of one prototype, as the target of a call through a pointer does.
fn tail_call_graph(module: &Module, calls: &[Vec<Inst>], is_whole_program: bool) -> Result<DiGraph<Option<usize>, ()>> {
    let Module { info, functions } = module;
    let mut graph = DiGraph::new();
    let mut nodes: Table<GlobalId, Option<NodeIndex>> = Table::new(None);
    for (index, func) in functions.iter().enumerate() {
        nodes[func.symbol] = Some(graph.add_node(Some(index)));
    }
    let mut any_of_prototype = FxHashMap::default();
    for (index, func) in functions.iter().enumerate().filter(|&(index, _)| !calls[index].is_empty()) {
        let caller = NodeIndex::new(index);
        let own_prototype = prototype(info.signature(func));
        let any = *any_of_prototype.entry(own_prototype.clone()).or_insert_with(|| graph.add_node(None));
        graph.add_edge(any, caller, ());
        for &call in &calls[index] {
            check_call(func, call, &own_prototype)?;
            let callee = match func.global_of(func[call].arg(0)) {
                Some(id) if !info[id].is_replaceable => nodes[id],
                None if is_whole_program => Some(any),
                _ => None,
            };
            let Some(callee) = callee else {
                return Err(Error::unsupported(func[call].loc, "a `musttail` call that may leave the module"));
            };
            graph.add_edge(caller, callee, ());
        }
    }
    Ok(graph)
}

fn check_call(func: &Function, call: Inst, own_prototype: &[Type]) -> Result<()> {
    let result = func[call].results().next();
    let result_type = result.map_or(Type::VOID, |result| func.ty(result));
    let arg_types = func[call].uses().skip(1).map(|arg| func.ty(arg));
    if !std::iter::once(result_type).chain(arg_types).eq(own_prototype.iter().copied()) {
        return Err(Error::new(func[call].loc, "a `musttail` call must have the prototype of its caller"));
    }
    let end = &func[func.terminator(func[call].block())];
    let mut between = func.insts_rev(end.block()).skip(1).take_while(|&inst| inst != call);
    if end.opcode != G::Return || between.any(|inst| !func[inst].generic_effects().is_empty()) {
        return Err(Error::new(func[call].loc, "a `musttail` call must be followed by a return"));
    }
    Ok(())
}

/// Refuses a function whose objects would pile up on the stack, or be overwritten while they are passed on.
fn check_member(func: &Function, info: &ModuleInfo) -> Result<()> {
    let copies = info.signature(func).params.iter().filter(|param| param.flags.contains(ParamFlags::BY_VAL));
    let obstacle = if copies.count() > 1 {
        "several `byval` parameters"
    } else if func.unordered_insts().any(|data| data.opcode == G::DynAlloca) {
        "an `alloca` of variable size"
    } else {
        return Ok(());
    };
    Err(Error::unsupported(info[func.symbol].loc, format_args!("recursion by `musttail` with {obstacle}")))
}

/// How the loop tells its cases apart.
struct Cases {
    symbols: Vec<GlobalId>,
    numbers: Table<GlobalId, Option<i64>>,
    /// A case is known by its function's address, which a call through a pointer needs. Otherwise by its number.
    is_by_address: bool,
    key_type: Type,
}

impl Cases {
    fn key(&self, func: &mut Function, id: GlobalId) -> Option<VReg> {
        let number = self.numbers[id]?;
        if self.is_by_address {
            return Some(func.constant(self.key_type, Constant::Global { id, offset: 0 }));
        }
        Some(func.int(self.key_type, number))
    }

    /// The key of what a call reaches, if that may be one of the cases.
    fn key_of_callee(&self, func: &mut Function, callee: VReg) -> Option<VReg> {
        match func.global_of(callee) {
            Some(id) => self.key(func, id),
            None if self.is_by_address => Some(callee),
            None => None,
        }
    }
}

/// Moves the bodies of `members` into one new function, and makes each member a call of that.
fn merge<'a>(module: &mut Module<'a>, arena: &'a Arena, members: &[usize], is_by_address: bool) -> Result<()> {
    let Module { info, functions } = module;
    let key_type = if is_by_address { info.layout.pointer(0) } else { Type::I32 };
    let mut cases = Cases { symbols: Vec::new(), numbers: Table::new(None), is_by_address, key_type };
    for (number, &member) in (0..).zip(members) {
        check_member(&functions[member], info)?;
        cases.symbols.push(functions[member].symbol);
        cases.numbers[functions[member].symbol] = Some(number);
    }
    let signature = info.signature(&functions[members[0]]).clone();
    let symbol = declare_loop(info, cases.symbols[0], &signature, key_type);

    let mut merged = Function::new(arena, symbol);
    let Dispatch { header, calls } = dispatch(&mut merged, info, &signature, &cases);
    for (call, &member) in calls.into_iter().zip(members) {
        inline_call(&mut merged, call, &functions[member], info, Lifetimes::Unmarked);
        functions[member] = thunk(Function::new(arena, functions[member].symbol), info, symbol, &cases);
    }
    for call in tail_calls(&merged) {
        let callee = merged[call].arg(0);
        if let Some(key) = cases.key_of_callee(&mut merged, callee) {
            jump_to(header, &mut merged, call, key);
        }
    }
    restore_layout(&mut merged);
    functions.push(merged);
    Ok(())
}

fn declare_loop(info: &mut ModuleInfo, first: GlobalId, signature: &Signature, key_type: Type) -> GlobalId {
    let plain = |ty| Param { name: Default::default(), ty, flags: ParamFlags::empty(), pointee: None, align: None };
    let types = std::iter::once(key_type).chain(signature.params.iter().map(|param| param.ty));
    let signature = Signature { params: types.map(plain).collect(), ..signature.clone() };
    info.add_global(Global {
        name: format!("{}.tail.calls", info.symbol_name(first)),
        loc: info[first].loc,
        linkage: Linkage::Internal,
        visibility: Visibility::Default,
        kind: GlobalKind::Function(signature),
        is_replaceable: false,
    })
}

/// The code that chooses a case.
struct Dispatch {
    /// The loop's header, which has a phi for each parameter.
    header: Block,
    /// A call of each case's function.
    calls: Vec<Inst>,
}

/// Fills an empty function with the code that chooses a case.
fn dispatch(func: &mut Function, info: &ModuleInfo, signature: &Signature, cases: &Cases) -> Dispatch {
    let loc = info[func.symbol].loc;
    let entry = func.new_block();
    let header = func.new_block();
    let params = add_params(func, info);
    let b = &mut Builder::new(func, Position::End(entry), loc);
    b.br(header);
    b.at = Position::End(header);
    let state: Vec<VReg> =
        params.iter().map(|&param| b.value(G::Phi, b.ty(param), &[param.into(), entry.into()])).collect();
    let key = state[0];
    let args: Vec<Operand> = state[1..].iter().map(|&arg| arg.into()).collect();

    let mut calls = Vec::new();
    for (index, &id) in cases.symbols.iter().enumerate() {
        let is_only_choice = !cases.is_by_address && index + 1 == cases.symbols.len();
        let mut otherwise = None;
        if !is_only_choice {
            let wanted = cases.key(b, id).expect("it is a case");
            let is_wanted = b.icmp(IntPredicate::Eq, key, wanted);
            let case = b.new_block();
            let next = b.new_block();
            b.cond_br(is_wanted, case, next);
            b.at = Position::End(case);
            otherwise = Some(next);
        }
        let callee = b.constant(info.layout.pointer(0), Constant::Global { id, offset: 0 });
        calls.push(call_and_return(b, callee, &args, signature.result));
        if let Some(next) = otherwise {
            b.at = Position::End(next);
        }
    }
    if cases.is_by_address {
        let passing = signature.params.iter().map(|param| Passing::of(param, &info.types).to_bits().into());
        let args: Vec<Operand> = args.into_iter().chain(passing).collect();
        call_and_return(b, key, &args, signature.result);
    }
    func.recompute_edges();
    Dispatch { header, calls }
}

fn add_params(func: &mut Function, info: &ModuleInfo) -> Vec<VReg> {
    info.signature(func).params.iter().map(|param| func.add_param(param.ty)).collect()
}

fn call_and_return(b: &mut Builder, callee: VReg, args: &[Operand], result_type: Type) -> Inst {
    let result = if result_type == Type::VOID { None } else { Some(b.new_vreg(result_type)) };
    let mut operands: Vec<Operand> = result.map(Operand::def).into_iter().collect();
    operands.push(callee.into());
    operands.extend_from_slice(args);
    let call = b.inst(G::Call, &operands);
    b.inst(G::Return, result.map(Operand::from).as_slice());
    call
}

/// Fills an empty function with a call of the loop.
fn thunk<'a>(mut func: Function<'a>, info: &ModuleInfo, merged: GlobalId, cases: &Cases) -> Function<'a> {
    let symbol = func.symbol;
    let entry = func.new_block();
    let key = cases.key(&mut func, symbol).expect("it is a case");
    let params = add_params(&mut func, info);
    let args: Vec<Operand> = std::iter::once(key).chain(params).map(Operand::from).collect();
    let callee = func.constant(info.layout.pointer(0), Constant::Global { id: merged, offset: 0 });
    let result_type = info.signature(&func).result;
    let mut builder = Builder::new(&mut func, Position::End(entry), info[symbol].loc);
    call_and_return(&mut builder, callee, &args, result_type);
    func
}

/// Ends a block at a call with a jump to the loop's header. What followed the call can no longer be reached.
fn jump_to(header: Block, func: &mut Function, call: Inst, key: VReg) {
    let block = func[call].block();
    let loc = func[call].loc;
    let state: Vec<VReg> = std::iter::once(key).chain(func[call].uses().skip(1)).collect();
    func.split_block(call);
    Builder::new(func, Position::End(block), loc).br(header);
    let phis: Vec<Inst> = func.phis(header).collect();
    for (phi, value) in phis.into_iter().zip(state) {
        func.append_operands(phi, &[value.into(), block.into()]);
    }
}
