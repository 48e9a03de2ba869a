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
enum Event {
    /// A `Copy` whose operand is to be the variable's value.
    Read(Inst),
    Write(VReg),
}

#[derive(Clone, Copy)]
struct VariableData {
    ty: Type,
    last_written_in: Option<Block>,
    crosses_blocks: bool,
}

/// Collects the reads and writes, which must come block by block and in order within each.
#[derive(Default)]
pub(crate) struct Variables {
    variables: Vec<VariableData>,
    events: Vec<(Block, (Variable, Event))>,
    written_in: Vec<(Variable, Block)>,
}

impl Variables {
    pub fn add(&mut self, ty: Type) -> Variable {
        self.variables.push(VariableData { ty, last_written_in: None, crosses_blocks: false });
        Variable(self.variables.len() as u32 - 1)
    }

    pub fn ty(&self, variable: Variable) -> Type {
        self.variables[variable.index()].ty
    }

    pub fn read(&mut self, builder: &mut Builder, variable: Variable) -> VReg {
        let (data, block) = (&mut self.variables[variable.index()], builder.block_at(builder.at));
        data.crosses_blocks |= data.last_written_in != Some(block);
        let result = builder.new_vreg(data.ty);
        self.events.push((block, (variable, Event::Read(builder.define(G::Copy, result, &[result.into()])))));
        result
    }

    pub fn write(&mut self, block: Block, variable: Variable, value: VReg) {
        if self.variables[variable.index()].last_written_in.replace(block) != Some(block) {
            self.written_in.push((variable, block));
        }
        self.events.push((block, (variable, Event::Write(value))));
    }

    /// Gives each read its value.
    pub fn resolve(self, func: &mut Function, dom: &DomTree) {
        let (phis, events) = (self.place_phis(func, dom), Lists::group(&self.events));
        let mut values: Vec<VReg> = self.variables.iter().map(|data| func.undef(data.ty)).collect();
        // What each write on the path down the dominator tree replaced.
        let mut undo: Vec<(Block, Variable, VReg)> = Vec::new();
        let mut edges_done = func.block_table(0);
        for block in dom.preorder() {
            while let Some((_, variable, old)) = undo.pop_if(|(home, ..)| !dom.dominates(*home, block)) {
                values[variable.index()] = old;
            }
            for &(variable, phi) in &phis[block] {
                undo.push((block, variable, std::mem::replace(&mut values[variable.index()], func[phi].result())));
            }
            for &(variable, event) in &events[block] {
                match event {
                    Event::Read(copy) => func[copy].args_mut()[0] = values[variable.index()].into(),
                    Event::Write(value) => {
                        undo.push((block, variable, std::mem::replace(&mut values[variable.index()], value)))
                    }
                }
            }
            for succ in SmallVec::<[Block; 2]>::from_slice(func.succs(block)) {
                for &(variable, phi) in &phis[succ] {
                    let pair = [values[variable.index()].into(), block.into()];
                    func[phi].args_mut()[2 * edges_done[succ]..][..2].copy_from_slice(&pair);
                }
                edges_done[succ] += 1;
            }
        }
    }

    /// Makes phis with room for their operands.
    fn place_phis(&self, func: &mut Function, dom: &DomTree) -> Lists<Block, (Variable, Inst)> {
        let (frontiers, written_in) = (dom.frontiers(func, Flow::Wave), Lists::group(&self.written_in));
        let mut last_placed = func.block_table(None);
        let (mut phis, mut work, mut operands) = (Vec::new(), Vec::new(), Vec::new());
        for (index, data) in (0..).zip(&self.variables).filter(|(_, data)| data.crosses_blocks) {
            work.extend_from_slice(&written_in[Variable(index)]);
            while let Some(block) = work.pop() {
                for &join in frontiers[block].iter().filter(|&&join| last_placed[join].replace(index) != Some(index)) {
                    operands.clear();
                    operands.push(Operand::def(func.new_vreg(data.ty)));
                    operands.resize(1 + 2 * func.preds(join).len(), Operand::Imm(0));
                    let loc = func.first(join).map_or(Loc::NONE, |first| func[first].loc);
                    phis.push((join, (Variable(index), func.insert(func.start(join), G::Phi, &operands, loc))));
                    work.push(join);
                }
            }
        }
        Lists::group(&phis)
    }
}
