//! What each function must know of the others beforehand: the implicit inputs and the LDS
//! that its callees need, and how the vector file is shared.

use comber_mir::{
    CallingConv, Constant, Function, G, Global, GlobalId, Initializer, InstData, Linkage, ModuleInfo, Table,
};

use super::convention::Implicit;
use super::lds::{end_of_fixed_variables, fixed_address, place_variables};
use crate::abi::hidden;
use crate::info::gpu::space;
use crate::intrinsics::{Builtin, Callee};

/// What a function needs of the kernel that it runs in, with all that it calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Needs {
    pub inputs: Implicit,
    /// A bit for each of [`hidden::ARGUMENTS`] that may be read.
    pub hidden_arguments: u32,
    /// Where the LDS variables with addresses for the whole module end.
    pub lds_end: u64,
    /// Zero if it uses no dynamic LDS.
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

/// Empty for a module whose entry points call nothing.
#[derive(Debug, Default)]
pub(crate) struct CallGraph {
    nodes: Vec<Node>,
    /// Whether code that comber does not see, or that names AGPRs, may share a wave with the module's functions.
    pub may_meet_agprs: bool,
}

/// The function that a call names.
pub(crate) fn direct_callee(func: &Function, info: &ModuleInfo, call: &InstData) -> Option<GlobalId> {
    match func.constant_of(call.uses().next()?)? {
        Constant::Global { id, offset: 0 } => info[id].signature().map(|_| id),
        _ => None,
    }
}

fn uses_stack(data: &InstData) -> bool {
    matches!(data.generic(), Some(G::Call | G::DynAlloca))
        || matches!(Callee::of(data), Some(Callee::Builtin(Builtin::StackSave | Builtin::StackRestore)))
}

impl CallGraph {
    pub const EMPTY: &CallGraph = &CallGraph { nodes: Vec::new(), may_meet_agprs: false };

    pub fn new(info: &ModuleInfo, functions: &[&Function]) -> Self {
        let is_callee = |func: &Function| info.signature(func).conv == CallingConv::C;
        let takes_part = |func: &&Function| {
            !func.is_foreign() && (is_callee(func) || func.all_insts().any(|inst| uses_stack(&func[inst])))
        };
        let members: Vec<&Function> = functions.iter().copied().filter(takes_part).collect();
        if members.is_empty() {
            return CallGraph::default();
        }
        let mut graph = CallGraph { nodes: vec![Node::default(); info.globals.len()], may_meet_agprs: false };
        functions.iter().for_each(|func| graph.node_mut(func.symbol).is_defined = true);
        functions.iter().for_each(|func| graph.note_addresses(info, func));
        for variable in info.globals.iter().filter_map(Global::variable) {
            if let Initializer::Data { pointers, .. } = &variable.initializer {
                pointers.iter().for_each(|pointer| graph.node_mut(pointer.target).is_address_taken = true);
            }
        }
        let callees: Vec<&Function> = members.iter().copied().filter(|func| is_callee(func)).collect();
        graph.place_lds(info, &callees);
        members.iter().for_each(|func| graph.add(info, func));
        graph.may_meet_agprs |= callees.iter().any(|func| info[func.symbol].linkage != Linkage::Internal);

        // An unknown callee may lead to any function, so its callers need the LDS of all. They have its inputs already.
        let all = callees.iter().fold(Needs::default(), |all, func| all.join(graph.node(func.symbol).needs));
        let lds = Needs { inputs: all.inputs & Implicit::LDS_SIZE, ..all };
        graph.nodes.iter_mut().filter(|node| node.calls_unknown).for_each(|node| node.needs = node.needs.join(lds));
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
        let known = callee.filter(|&id| !(self.node(id).is_defined && self.node(id).is_address_taken));
        let allowed = |id: GlobalId| Some(Implicit::allowed_by(&info[id].signature()?.attributes));
        known.and_then(|id| Some(allowed(id)? | self.node(id).needs.inputs)).unwrap_or(Implicit::all())
    }

    fn note_addresses(&mut self, info: &ModuleInfo, func: &Function) {
        for data in func.all_insts().map(|inst| &func[inst]) {
            let is_direct = data.opcode == G::Call && direct_callee(func, info, data).is_some();
            for id in data.uses().skip(is_direct.into()).filter_map(|reg| func.global_of(reg)) {
                self.node_mut(id).is_address_taken = true;
            }
        }
    }

    fn place_lds(&mut self, info: &ModuleInfo, callees: &[&Function]) {
        let mut is_listed = Table::new(false);
        let mut unplaced = Vec::new();
        for (id, size) in callees.iter().flat_map(|func| lds_variables(info, func)) {
            let fixed = info[id].variable().and_then(fixed_address);
            self.node_mut(id).lds_address = fixed;
            if fixed.is_none() && size > 0 && !is_listed[id] {
                is_listed[id] = true;
                unplaced.push(id);
            }
        }
        let (placed, _) = place_variables(info, unplaced, end_of_fixed_variables(info));
        for (id, address) in placed {
            self.node_mut(id).lds_address = Some(address);
        }
    }

    fn add(&mut self, info: &ModuleInfo, func: &Function) {
        let signature = info.signature(func);
        let mut needs = Needs { hidden_arguments: hidden::read_by(func), ..Needs::default() };
        let allowed = Implicit::allowed_by(&signature.attributes);
        for data in func.all_insts().map(|inst| &func[inst]) {
            if let Some(Callee::Builtin(builtin)) = Callee::of(data) {
                needs.inputs |= Implicit::read_by(builtin);
            } else if data.opcode == G::Call {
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
        }
        for (id, size) in lds_variables(info, func).filter(|_| signature.conv == CallingConv::C) {
            let align = info[id].variable().map_or(1, |variable| variable.align.max(1));
            needs = needs.join(match self.node(id).lds_address {
                Some(address) => Needs { lds_end: size.saturating_add(address.into()), ..needs },
                None => Needs { inputs: Implicit::LDS_SIZE, dynamic_lds_align: align, ..needs },
            });
        }
        self.may_meet_agprs |= func.inline_asm.iter().any(|asm| asm.constraints.contains('a'));
        let node = self.node_mut(func.symbol);
        (node.uses_stack, node.needs) = (true, needs);
    }

    fn propagate(&mut self, mut work: Vec<GlobalId>) {
        while let Some(callee) = work.pop() {
            for index in 0..self.node(callee).callers.len() {
                let (caller, needs) = (self.node(callee).callers[index], self.node(callee).needs);
                let joined = self.node(caller).needs.join(needs);
                if std::mem::replace(&mut self.node_mut(caller).needs, joined) != joined {
                    work.push(caller);
                }
            }
        }
    }
}

/// Each mention of an LDS variable, with its size.
fn lds_variables<'f>(info: &'f ModuleInfo, func: &'f Function) -> impl Iterator<Item = (GlobalId, u64)> + 'f {
    func.all_insts().flat_map(|inst| func[inst].uses()).filter_map(|reg| {
        let id = func.global_of(reg)?;
        let variable = info[id].variable().filter(|variable| variable.space == space::LOCAL)?;
        Some((id, info.types.size_of(variable.ty)))
    })
}
