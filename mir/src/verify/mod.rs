//! The verifier: checks what every pass relies on, in any form of MIR.

mod generic;
mod shapes;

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
    let mut places = func.inst_table(0);
    (0..).zip(func.all_insts()).for_each(|(place, inst)| places[inst] = place);
    let doms = [Flow::Wave, Flow::Lane].map(|flow| DomTree::new(func, flow));
    let verifier = Verifier { func, machine, doms, places };
    let complain = |block: Block, inst: Option<Inst>, rule: String| {
        let printer = Printer::new(func, info, machine, None);
        let (name, number) = (&info[func.symbol].name, printer.block_number(block));
        let mut message = format!("bad machine code in `{name}`, bb.{number}: {rule}");
        if let Some(inst) = inst {
            message += ": ";
            printer.inst(inst, &mut message).expect("a string takes any text");
        }
        let nearest = inst.or(func.last(block)).map(|inst| func[inst].loc);
        Error::new(nearest.filter(|&loc| loc != Loc::NONE).unwrap_or(info[func.symbol].loc), message)
    };
    for &block in func.layout() {
        verifier.block(block).map_err(|rule| complain(block, None, rule))?;
        for inst in func.insts(block) {
            verifier.inst(inst).map_err(|rule| complain(block, Some(inst), rule))?;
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
    /// Indexed by [`Flow`].
    doms: [DomTree; 2],
    places: Table<Inst, u32>,
}

impl Verifier<'_, '_> {
    fn effects(&self, inst: Inst) -> Effects {
        self.machine.map_or_else(|| self.func[inst].generic_effects(), |machine| machine.effects(&self.func[inst]))
    }

    fn is(&self, properties: Properties) -> bool {
        self.func.properties.contains(properties)
    }

    fn block(&self, block: Block) -> Verdict {
        let func = self.func;
        if self.is(Properties::SELECTED) {
            return Ok(());
        }
        let end = func.last(block).filter(|&last| self.effects(last).contains(Effects::TERMINATOR));
        let end = &func[end.ok_or("the block has no terminator")?];
        require(func.succs(block).iter().all(|&succ| end.blocks().any(|to| to == succ)), "no branch to a successor")
    }

    fn inst(&self, inst: Inst) -> Verdict {
        let (func, data) = (self.func, &self.func[inst]);
        shapes::check_shape(func, data)?;
        if data.is_phi() {
            require(func.prev(inst).is_none_or(|prev| func[prev].is_phi()), "a phi follows another instruction")?;
            let matches = |flow: Flow| {
                let preds = func.preds_in(flow, data.block());
                data.incoming().count() == preds.len() && preds.iter().all(|&pred| data.blocks().any(|it| it == pred))
            };
            // Until it has a class, a phi may belong to either graph.
            let is_lane_phi = !self.is(Properties::SELECTED) && matches(Flow::Lane);
            require(
                is_lane_phi || matches(self.flow(data.result())),
                "the phi does not have one value for each predecessor",
            )?;
        } else {
            require(data.blocks().all(|to| func.succs(data.block()).contains(&to)), "the target is not a successor")?;
        }
        if let Some(before) =
            func.prev(inst).map(|prev| self.effects(prev)).filter(|it| it.contains(Effects::TERMINATOR))
        {
            require(!before.contains(Effects::NO_FALLTHROUGH), "nothing can reach it")?;
            require(self.effects(inst).contains(Effects::TERMINATOR), "it follows a terminator")?;
        }
        data.regs().try_for_each(|operand| self.register(operand))?;
        if self.is(Properties::SSA) && data.opcode != G::Kill {
            self.ssa(inst)?;
        }
        match self.machine {
            Some(machine) if self.is(Properties::SELECTED) => machine.verify_inst(func, inst),
            _ => generic::check_types(func, data),
        }
    }

    fn register(&self, operand: RegOperand) -> Verdict {
        let Some(reg) = operand.vreg() else { return Ok(()) };
        require(!self.is(Properties::ALLOCATED), "a virtual register is left after allocation")?;
        let implied = self.machine.and_then(|machine| machine.class_for(self.func.ty(reg)));
        let agrees = implied.zip(self.func.class(reg)).is_none_or(|(implied, class)| implied == class);
        require(agrees, "a register's class is not that of its type")?;
        let Some(machine) = self.machine.filter(|_| self.is(Properties::SELECTED)) else { return Ok(()) };
        let class = machine.class_info(self.func.class(reg).ok_or("a virtual register has no class")?);
        require(operand.sub.offset + operand.sub.units <= class.units, "the sub-register is outside its register")
    }

    /// The graph that a register lives along.
    fn flow(&self, reg: VReg) -> Flow {
        let bank = |(machine, class): (&dyn Machine, _)| machine.banks()[usize::from(machine.class_info(class).bank)];
        self.machine.zip(self.func.class(reg)).map_or(Flow::Wave, |known| bank(known).flow)
    }

    fn ssa(&self, inst: Inst) -> Verdict {
        let (func, data) = (self.func, &self.func[inst]);
        require(data.results().all(|reg| func.def(reg) == Def::Inst(inst)), "a register has another definition")?;
        if data.is_phi() {
            data.incoming().try_for_each(|(value, pred)| self.available(value, pred, u32::MAX))
        } else {
            data.regs().try_for_each(|value| self.available(value, data.block(), self.places[inst]))
        }
    }

    fn available(&self, value: RegOperand, block: Block, place: u32) -> Verdict {
        let Some(reg) = value.vreg().filter(|_| value.is_read()) else { return Ok(()) };
        if let Def::Param(_) | Def::Constant(_) = self.func.def(reg) {
            return Ok(());
        }
        let def = self.func.def_inst(reg).filter(|&def| self.func[def].results().any(|result| result == reg));
        let def = def.ok_or("a register is used but not defined")?;
        let (home, dom) = (self.func[def].block(), &self.doms[self.flow(reg) as usize]);
        let dominates = if home == block { self.places[def] < place } else { dom.dominates(home, block) };
        let lanes = &self.doms[Flow::Lane as usize];
        let dominates = dominates || !self.is(Properties::SELECTED) && home != block && lanes.dominates(home, block);
        require(dominates || !dom.is_reachable(block), "a definition does not dominate this use")
    }
}
