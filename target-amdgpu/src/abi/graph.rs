//! What each function must know of the others beforehand: the implicit inputs and the LDS
//! that its callees need, and how the vector file is shared.

use comber_mir::{
    CallingConv, Constant, Function, G, Global, GlobalId, Initializer, InstData, Linkage, ModuleInfo, Table, Variable,
};

use super::convention::Implicit;
use super::lds::{end_of_fixed_variables, fixed_address, in_lds, place_variables};
use crate::abi::hidden;
use crate::intrinsics::{Builtin, Traits};

/// What a function needs of the kernel that it runs in, with all that it calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Needs {
    pub inputs: Implicit,
    /// A bit for each of [`hidden::ARGUMENTS`] that may be read.
    pub hidden_arguments: u32,
    /// Where the LDS variables with addresses for the whole module end.
    pub lds_end: u64,
    /// The alignment of the dynamic LDS that it uses, or zero if it uses none.
    pub dynamic_lds_align: u32,
}

impl Needs {
    fn join(self, other: Needs) -> Needs {
        Needs {
            inputs: self.inputs | other.inputs,
            hidden_arguments: self.hidden_arguments | other.hidden_arguments,
            lds_end: self.lds_end.max(other.lds_end),
            dynamic_lds_align: self.dynamic_lds_align.max(other.dynamic_lds_align),
        }
    }
}

/// What is known of one function or variable.
#[derive(Clone, Debug, Default)]
pub(crate) struct Node {
    pub is_defined: bool,
    /// It calls, is called, or moves the stack pointer.
    pub uses_stack: bool,
    pub needs: Needs,
    /// The address of an LDS variable that some function other than a kernel names.
    pub lds_address: Option<u32>,
    is_address_taken: bool,
    calls_unknown: bool,
    callers: Vec<GlobalId>,
}

/// The graph is empty for a module whose entry points call nothing.
#[derive(Debug, Default)]
pub(crate) struct CallGraph {
    nodes: Vec<Node>,
    /// Whether code that comber does not see, or that names AGPRs, may share a wave with the module's functions.
    pub may_meet_agprs: bool,
}

/// The function that a call names.
pub(crate) fn direct_callee(func: &Function, info: &ModuleInfo, call: &InstData) -> Option<GlobalId> {
    match func.constant_of(call.uses().next()?)? {
        Constant::Global { id, offset: 0 } if info[id].signature().is_some() => Some(id),
        _ => None,
    }
}

fn uses_stack(data: &InstData) -> bool {
    matches!(data.generic(), Some(G::Call | G::DynAlloca))
        || Builtin::of(data).is_some_and(|builtin| builtin.has(Traits::USES_STACK))
}

impl CallGraph {
    pub const EMPTY: &CallGraph = &CallGraph { nodes: Vec::new(), may_meet_agprs: false };

    /// The graph of the functions that follow comber's convention. Any other is as good as undefined.
    pub fn new(info: &ModuleInfo, functions: &[&Function]) -> Self {
        let is_callee = |func: &&Function| info.signature(func).conv == CallingConv::C;
        let takes_part = |func: &&Function| is_callee(func) || func.unordered_insts().any(uses_stack);
        let members: Vec<&Function> = functions.iter().copied().filter(takes_part).collect();
        if members.is_empty() {
            return CallGraph::default();
        }
        let callees: Vec<&Function> = members.iter().copied().filter(is_callee).collect();

        let mut graph = CallGraph { nodes: vec![Node::default(); info.globals.len()], may_meet_agprs: false };
        for func in functions {
            graph.node_mut(func.symbol).is_defined = true;
            graph.note_addresses_in_code(info, func);
        }
        graph.note_addresses_in_data(info);
        graph.place_lds(info, &callees);
        for func in &members {
            graph.add(info, func);
        }
        graph.may_meet_agprs |= callees.iter().any(|func| info[func.symbol].linkage != Linkage::Internal);
        graph.provide_for_unknown_callees(&callees);
        graph.propagate(members.iter().map(|func| func.symbol).collect());
        graph
    }

    pub fn node(&self, id: GlobalId) -> &Node {
        const ABSENT: &Node = &Node {
            is_defined: false,
            uses_stack: false,
            needs: Needs { inputs: Implicit::empty(), hidden_arguments: 0, lds_end: 0, dynamic_lds_align: 0 },
            lds_address: None,
            is_address_taken: false,
            calls_unknown: false,
            callers: Vec::new(),
        };
        self.nodes.get(id.0 as usize).unwrap_or(ABSENT)
    }

    fn node_mut(&mut self, id: GlobalId) -> &mut Node {
        &mut self.nodes[id.0 as usize]
    }

    /// Whether a call of this function runs the body that the module has for it.
    fn is_final(&self, info: &ModuleInfo, id: GlobalId) -> bool {
        self.node(id).is_defined && !info[id].is_replaceable
    }

    /// The implicit inputs that a call passes, if the caller has them.
    pub(crate) fn inputs_of(&self, info: &ModuleInfo, callee: Option<GlobalId>) -> Implicit {
        match callee {
            Some(id) if self.is_final(info, id) => self.node(id).needs.inputs,
            _ => self.reserved_for(info, callee),
        }
    }

    /// The implicit inputs whose registers a function's arguments avoid. An indirect call cannot see its attributes.
    pub(crate) fn reserved_for(&self, info: &ModuleInfo, callee: Option<GlobalId>) -> Implicit {
        let Some(id) = callee else { return Implicit::all() };
        let node = self.node(id);
        let may_be_called_indirectly = node.is_defined && node.is_address_taken;
        match info[id].signature() {
            Some(signature) if !may_be_called_indirectly => {
                Implicit::allowed_by(&signature.attributes) | node.needs.inputs
            }
            _ => Implicit::all(),
        }
    }

    fn note_addresses_in_code(&mut self, info: &ModuleInfo, func: &Function) {
        for data in func.unordered_insts() {
            // Calling a function does not take its address.
            let is_direct_call = data.opcode == G::Call && direct_callee(func, info, data).is_some();
            for operand in &data.args()[usize::from(is_direct_call)..] {
                if let Some(id) = operand.vreg().and_then(|reg| func.global_of(reg)) {
                    self.node_mut(id).is_address_taken = true;
                }
            }
        }
    }

    fn note_addresses_in_data(&mut self, info: &ModuleInfo) {
        for variable in info.globals.iter().filter_map(Global::variable) {
            let Initializer::Data { pointers, .. } = &variable.initializer else { continue };
            for pointer in pointers {
                self.node_mut(pointer.target).is_address_taken = true;
            }
        }
    }

    /// Gives the LDS variables that callees name one address for the whole module.
    fn place_lds(&mut self, info: &ModuleInfo, callees: &[&Function]) {
        let mut is_listed = Table::new(false);
        let mut unplaced = Vec::new();
        for (id, variable) in callees.iter().flat_map(|func| lds_variables(info, func)) {
            let fixed = fixed_address(variable);
            self.node_mut(id).lds_address = fixed;
            if fixed.is_none() && info.types.size_of(variable.ty) > 0 && !is_listed[id] {
                is_listed[id] = true;
                unplaced.push(id);
            }
        }
        for (id, address) in place_variables(info, unplaced, end_of_fixed_variables(info)).addresses {
            self.node_mut(id).lds_address = Some(address);
        }
    }

    /// Records what a function needs by itself, and whom it calls.
    fn add(&mut self, info: &ModuleInfo, func: &Function) {
        let signature = info.signature(func);
        let allowed = Implicit::allowed_by(&signature.attributes);
        let mut needs = Needs { hidden_arguments: hidden::read_by(func), ..Needs::default() };
        for data in func.all_insts().map(|inst| &func[inst]) {
            if let Some(builtin) = Builtin::of(data) {
                needs.inputs |= Implicit::read_by(builtin);
            }
            if data.opcode != G::Call {
                continue;
            }
            let callee = direct_callee(func, info, data);
            if let Some(callee) = callee
                && self.node(callee).is_defined
            {
                self.node_mut(callee).callers.push(func.symbol);
            }
            if !callee.is_some_and(|callee| self.is_final(info, callee)) {
                needs.inputs |= self.inputs_of(info, callee) & allowed;
                needs.hidden_arguments = hidden::ALL;
                self.node_mut(func.symbol).calls_unknown = true;
                self.may_meet_agprs = true;
            }
        }
        if signature.conv == CallingConv::C {
            needs = needs.join(self.lds_needs(info, func));
        }
        self.may_meet_agprs |= func.inline_asm.iter().any(|asm| asm.constraints.contains('a'));
        let node = self.node_mut(func.symbol);
        node.uses_stack = true;
        node.needs = needs;
    }

    fn lds_needs(&self, info: &ModuleInfo, callee: &Function) -> Needs {
        let mut needs = Needs::default();
        for (id, variable) in lds_variables(info, callee) {
            if let Some(address) = self.node(id).lds_address {
                let end = info.types.size_of(variable.ty).saturating_add(address.into());
                needs.lds_end = needs.lds_end.max(end);
            } else {
                needs.inputs |= Implicit::LDS_SIZE;
                needs.dynamic_lds_align = needs.dynamic_lds_align.max(variable.align).max(1);
            }
        }
        needs
    }

    /// An unknown callee may lead to any function, so its callers need the LDS of all. They have its inputs already.
    fn provide_for_unknown_callees(&mut self, callees: &[&Function]) {
        let all = callees.iter().map(|func| self.node(func.symbol).needs).fold(Needs::default(), Needs::join);
        let lds = Needs { inputs: all.inputs & Implicit::LDS_SIZE, ..all };
        for node in self.nodes.iter_mut().filter(|node| node.calls_unknown) {
            node.needs = node.needs.join(lds);
        }
    }

    /// Adds the needs of these functions to those of their callers, until nothing changes.
    fn propagate(&mut self, mut work: Vec<GlobalId>) {
        while let Some(callee) = work.pop() {
            for index in 0..self.node(callee).callers.len() {
                let caller = self.node(callee).callers[index];
                let joined = self.node(caller).needs.join(self.node(callee).needs);
                if joined != self.node(caller).needs {
                    self.node_mut(caller).needs = joined;
                    work.push(caller);
                }
            }
        }
    }
}

/// Each mention of an LDS variable.
fn lds_variables<'f>(info: &'f ModuleInfo, func: &'f Function) -> impl Iterator<Item = (GlobalId, &'f Variable)> + 'f {
    let globals = func.all_insts().flat_map(|inst| func[inst].uses()).filter_map(|reg| func.global_of(reg));
    globals.filter_map(|id| Some((id, in_lds(info, id)?)))
}
