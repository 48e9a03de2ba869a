//! The verifier: checks what every pass relies on, in any form of MIR.

mod generic;
mod shapes;

use rustc_hash::FxHashSet;

use crate::analysis::DomTree;
use crate::target::Machine;
use crate::text::Printer;
use crate::{
    Block, Def, Effects, Error, Flow, Function, G, Inst, Loc, ModuleInfo, Properties, RegOperand, Result, Table, VReg,
};

/// The rule that something breaks.
type Verdict = std::result::Result<(), String>;

fn require(holds: bool, rule: &str) -> Verdict {
    if holds { Ok(()) } else { Err(rule.to_owned()) }
}

/// Checks a function, and names the first instruction that breaks a rule. Selected code needs its `machine`.
pub fn verify(func: &Function, info: &ModuleInfo, machine: Option<&dyn Machine>) -> Result<()> {
    let verifier = Verifier::new(func, machine);
    for &block in func.layout() {
        verifier.block(block).map_err(|rule| verifier.complain(info, block, None, &rule))?;
        for inst in func.insts(block) {
            verifier.inst(inst).map_err(|rule| verifier.complain(info, block, Some(inst), &rule))?;
        }
    }
    Ok(())
}

/// Whether the operands of a generic instruction have the types that its opcode takes.
pub fn has_fitting_types(func: &Function, inst: Inst) -> bool {
    has_fitting_operands(func, inst) && generic::check_types(func, &func[inst]).is_ok()
}

/// Whether a generic instruction has as many operands as its opcode takes, and of the right kinds.
pub fn has_fitting_operands(func: &Function, inst: Inst) -> bool {
    shapes::check_shape(func, &func[inst]).is_ok()
}

struct Verifier<'v, 'a> {
    func: &'v Function<'a>,
    machine: Option<&'v dyn Machine>,
    wave_dom: DomTree,
    lane_dom: DomTree,
    /// The index of each instruction in the layout.
    places: Table<Inst, u32>,
}

impl<'v, 'a> Verifier<'v, 'a> {
    fn new(func: &'v Function<'a>, machine: Option<&'v dyn Machine>) -> Self {
        let mut places = func.inst_table(0);
        for (place, inst) in (0..).zip(func.all_insts()) {
            places[inst] = place;
        }
        Verifier {
            func,
            machine,
            wave_dom: DomTree::new(func, Flow::Wave),
            lane_dom: DomTree::new(func, Flow::Lane),
            places,
        }
    }

    fn complain(&self, info: &ModuleInfo, block: Block, inst: Option<Inst>, rule: &str) -> Error {
        let func = self.func;
        let symbol = &info[func.symbol];
        let printer = Printer::new(func, info, self.machine, None);
        let mut message = format!("bad machine code in `{}`, bb.{}: {rule}", symbol.name, printer.block_number(block));
        if let Some(inst) = inst {
            message += ": ";
            printer.inst(inst, &mut message).expect("a string takes any text");
        }
        let nearest = inst.or(func.last(block));
        Error::new(nearest.map_or(Loc::NONE, |inst| func[inst].loc), message).or_at(symbol.loc)
    }

    fn has_effect(&self, inst: Inst, effect: Effects) -> bool {
        let data = &self.func[inst];
        let effects = match self.machine {
            Some(machine) => machine.effects(data),
            None => data.generic_effects(),
        };
        effects.contains(effect)
    }

    fn is(&self, properties: Properties) -> bool {
        self.func.properties.contains(properties)
    }

    fn block(&self, block: Block) -> Verdict {
        let func = self.func;
        if self.is(Properties::SELECTED) {
            return Ok(());
        }
        let end = func.last(block).filter(|&last| self.has_effect(last, Effects::TERMINATOR));
        let targets: FxHashSet<Block> = func[end.ok_or("the block has no terminator")?].blocks().collect();
        require(func.succs(block).iter().all(|succ| targets.contains(succ)), "no branch to a successor")
    }

    fn inst(&self, inst: Inst) -> Verdict {
        let func = self.func;
        let data = &func[inst];
        shapes::check_shape(func, data)?;
        if data.is_phi() {
            self.phi(inst)?;
        } else {
            require(data.blocks().all(|to| func.succs(data.block()).contains(&to)), "the target is not a successor")?;
        }
        if let Some(prev) = func.prev(inst)
            && self.has_effect(prev, Effects::TERMINATOR)
        {
            require(!self.has_effect(prev, Effects::NO_FALLTHROUGH), "nothing can reach it")?;
            require(self.has_effect(inst, Effects::TERMINATOR), "it follows a terminator")?;
        }
        for operand in data.regs() {
            self.register(operand)?;
        }
        if self.is(Properties::SSA) && data.opcode != G::Kill {
            self.ssa(inst)?;
        }
        match self.machine {
            Some(machine) if self.is(Properties::SELECTED) => machine.verify_inst(func, inst),
            _ => generic::check_types(func, data),
        }
    }

    fn phi(&self, phi: Inst) -> Verdict {
        let func = self.func;
        let data = &func[phi];
        require(func.prev(phi).is_none_or(|prev| func[prev].is_phi()), "a phi follows another instruction")?;
        let named: FxHashSet<Block> = data.blocks().collect();
        let matches = |flow: Flow| {
            let preds = func.preds_in(flow, data.block());
            data.incoming().count() == preds.len() && preds.iter().all(|pred| named.contains(pred))
        };
        // Until it has a class, a phi may belong to either graph.
        let is_lane_phi = !self.is(Properties::SELECTED) && matches(Flow::Lane);
        let own_flow = data.results().next().map_or(Flow::Wave, |result| self.flow(result));
        require(is_lane_phi || matches(own_flow), "the phi does not have one value for each predecessor")
    }

    fn register(&self, operand: RegOperand) -> Verdict {
        let Some(reg) = operand.vreg() else { return Ok(()) };
        require(!self.is(Properties::ALLOCATED), "a virtual register is left after allocation")?;
        let Some(machine) = self.machine else { return Ok(()) };
        let class = self.func.class(reg);
        if let Some(class) = class
            && let Some(implied) = machine.class_for(self.func.ty(reg))
        {
            require(class == implied, "a register's class is not that of its type")?;
        }
        if !self.is(Properties::SELECTED) {
            return Ok(());
        }
        let class = machine.class_info(class.ok_or("a virtual register has no class")?);
        require(operand.sub.offset + operand.sub.units <= class.units, "the sub-register is outside its register")
    }

    /// The graph that a register lives along.
    fn flow(&self, reg: VReg) -> Flow {
        let Some(machine) = self.machine else { return Flow::Wave };
        let Some(class) = self.func.class(reg) else { return Flow::Wave };
        machine.banks()[usize::from(machine.class_info(class).bank)].flow
    }

    fn ssa(&self, inst: Inst) -> Verdict {
        const AT_END: u32 = u32::MAX;
        let data = &self.func[inst];
        require(data.results().all(|reg| self.func.def(reg) == Def::Inst(inst)), "a register has another definition")?;
        if data.is_phi() {
            for (value, pred) in data.incoming() {
                self.available(value, pred, AT_END)?;
            }
        } else {
            for value in data.regs() {
                self.available(value, data.block(), self.places[inst])?;
            }
        }
        Ok(())
    }

    fn available(&self, value: RegOperand, block: Block, place: u32) -> Verdict {
        let func = self.func;
        let Some(reg) = value.vreg() else { return Ok(()) };
        if !value.is_read() || matches!(func.def(reg), Def::Param(_) | Def::Constant(_)) {
            return Ok(());
        }
        let def = func.def_inst(reg).filter(|&def| func[def].results().any(|result| result == reg));
        let def = def.ok_or("a register is used but not defined")?;
        let home = func[def].block();
        let dom = match self.flow(reg) {
            Flow::Wave => &self.wave_dom,
            Flow::Lane => &self.lane_dom,
        };
        let dominates = if home == block {
            self.places[def] < place
        } else {
            // Until selection, any value may live along the lanes' graph.
            dom.dominates(home, block) || (!self.is(Properties::SELECTED) && self.lane_dom.dominates(home, block))
        };
        require(dominates || !dom.is_reachable(block), "a definition does not dominate this use")
    }
}
