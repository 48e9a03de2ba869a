//! Turns variables that are assigned many times into SSA values, with phis on iterated dominance frontiers.
//!
//! A variable that no block reads before writing it gets no phis. Other unused phis are left for DCE.

use comber_mir::analysis::DomTree;
use comber_mir::{Block, Builder, Flow, Function, G, Id, Inst, Lists, Loc, Operand, Type, VReg};
use smallvec::SmallVec;

#[derive(Clone, Copy)]
pub(crate) struct Variable(u32);

impl Id for Variable {
    fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy)]
struct Event {
    variable: Variable,
    action: Action,
}

#[derive(Clone, Copy)]
enum Action {
    /// A `Copy` whose operand is to be the variable's value.
    Read(Inst),
    Write(VReg),
}

#[derive(Clone, Copy)]
struct VariableData {
    ty: Type,
    last_written_in: Option<Block>,
    crosses_blocks: bool,
    is_local: bool,
}

#[derive(Clone, Copy)]
struct Phi {
    variable: Variable,
    inst: Inst,
}

/// Collects the reads and writes, which must come block by block and in order within each.
#[derive(Default)]
pub(crate) struct Variables {
    variables: Vec<VariableData>,
    events: Vec<(Block, Event)>,
    written_in: Vec<(Variable, Block)>,
}

impl Variables {
    pub fn add(&mut self, ty: Type) -> Variable {
        self.variables.push(VariableData { ty, last_written_in: None, crosses_blocks: false, is_local: false });
        Variable(self.variables.len() as u32 - 1)
    }

    /// A variable whose value never comes from outside the nearest block that dominates all its reads and writes. It
    /// gets phis only below that block.
    pub fn add_local(&mut self, ty: Type) -> Variable {
        let variable = self.add(ty);
        self.variables[variable.index()].is_local = true;
        variable
    }

    pub fn ty(&self, variable: Variable) -> Type {
        self.variables[variable.index()].ty
    }

    pub fn read(&mut self, builder: &mut Builder, variable: Variable) -> VReg {
        let block = builder.block_at(builder.at);
        let data = &mut self.variables[variable.index()];
        data.crosses_blocks |= data.last_written_in != Some(block);
        let result = builder.new_vreg(data.ty);
        let copy = builder.define(G::Copy, result, &[result.into()]);
        self.events.push((block, Event { variable, action: Action::Read(copy) }));
        result
    }

    pub fn write(&mut self, block: Block, variable: Variable, value: VReg) {
        let data = &mut self.variables[variable.index()];
        if data.last_written_in != Some(block) {
            data.last_written_in = Some(block);
            self.written_in.push((variable, block));
        }
        self.events.push((block, Event { variable, action: Action::Write(value) }));
    }

    /// Gives each read its value.
    pub fn resolve(self, func: &mut Function, dom: &DomTree) {
        let phis = self.place_phis(func, dom);
        let events = Lists::group(&self.events);
        let current = self.variables.iter().map(|data| func.undef(data.ty)).collect();
        let mut values = Values { current, replaced: Vec::new() };
        let mut edges_done = func.block_table(0);
        for block in dom.preorder() {
            values.enter(dom, block);
            for phi in &phis[block] {
                values.set(block, phi.variable, func[phi.inst].result());
            }
            for event in &events[block] {
                match event.action {
                    Action::Read(copy) => func[copy].args_mut()[0] = values.get(event.variable).into(),
                    Action::Write(value) => values.set(block, event.variable, value),
                }
            }
            for succ in SmallVec::<[Block; 2]>::from_slice(func.succs(block)) {
                let pair = 2 * edges_done[succ];
                edges_done[succ] += 1;
                for phi in &phis[succ] {
                    let args = func[phi.inst].args_mut();
                    args[pair] = values.get(phi.variable).into();
                    args[pair + 1] = block.into();
                }
            }
        }
    }

    /// For each local variable, the nearest block that dominates its reads and writes.
    fn scopes(&self, dom: &DomTree) -> Vec<Option<Block>> {
        let mut scopes = vec![None; self.variables.len()];
        for &(block, Event { variable, .. }) in &self.events {
            if self.variables[variable.index()].is_local && dom.is_reachable(block) {
                let scope = &mut scopes[variable.index()];
                *scope = Some(dom.common_dominator(scope.unwrap_or(block), block));
            }
        }
        scopes
    }

    fn place_phis(&self, func: &mut Function, dom: &DomTree) -> Lists<Block, Phi> {
        let frontiers = dom.frontiers(func, Flow::Wave);
        let written_in = Lists::group(&self.written_in);
        let scopes = self.scopes(dom);
        let mut last_placed = func.block_table(None);
        let mut phis = Vec::new();
        let mut work = Vec::new();
        for (index, data) in (0..).zip(&self.variables).filter(|(_, data)| data.crosses_blocks) {
            let variable = Variable(index);
            let is_below = |scope: Block, join: Block| scope != join && dom.dominates(scope, join);
            work.extend_from_slice(&written_in[variable]);
            while let Some(block) = work.pop() {
                for &join in &frontiers[block] {
                    let is_in_scope = scopes[variable.index()].is_none_or(|scope| is_below(scope, join));
                    if is_in_scope && last_placed[join] != Some(index) {
                        last_placed[join] = Some(index);
                        phis.push((join, Phi { variable, inst: add_blank_phi(func, join, data.ty) }));
                        work.push(join);
                    }
                }
            }
        }
        Lists::group(&phis)
    }
}

/// A phi with room for its operands.
fn add_blank_phi(func: &mut Function, join: Block, ty: Type) -> Inst {
    let mut operands = SmallVec::<[Operand; 9]>::new();
    operands.push(Operand::def(func.new_vreg(ty)));
    operands.resize(1 + 2 * func.preds(join).len(), Operand::Imm(0));
    let loc = func.first(join).map_or(Loc::NONE, |first| func[first].loc);
    func.insert(func.start(join), G::Phi, &operands, loc)
}

/// The variables' values on the way down the dominator tree.
struct Values {
    current: Vec<VReg>,
    /// What each write on the path from the entry has replaced.
    replaced: Vec<Replaced>,
}

struct Replaced {
    by_block: Block,
    variable: Variable,
    value: VReg,
}

impl Values {
    /// Undoes the writes of the blocks that do not dominate this one.
    fn enter(&mut self, dom: &DomTree, block: Block) {
        while let Some(old) = self.replaced.pop_if(|old| !dom.dominates(old.by_block, block)) {
            self.current[old.variable.index()] = old.value;
        }
    }

    fn get(&self, variable: Variable) -> VReg {
        self.current[variable.index()]
    }

    fn set(&mut self, block: Block, variable: Variable, value: VReg) {
        self.replaced.push(Replaced { by_block: block, variable, value: self.get(variable) });
        self.current[variable.index()] = value;
    }
}
