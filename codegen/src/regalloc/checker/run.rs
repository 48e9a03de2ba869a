//! Runs one bank of an allocated function symbolically.

use std::ops::Range;

use comber_mir::analysis::reverse_postorder;
use comber_mir::{
    Block, Error, Flow, Function, G, Inst, InstData, Operand, PhysReg, RegFlags, RegOperand, Result, Table,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Checker;
use super::state::{Place, State, Value, Values};
use crate::regalloc::Constraints;
use crate::regalloc::program::UNITS_PER_WORD;

/// An operand of this bank, before and after allocation.
#[derive(Clone, Copy)]
struct Assigned {
    old: RegOperand,
    new: PhysReg,
    /// The number of its first register.
    first: u32,
}

pub(super) struct BankRun<'r, 'a> {
    pub checker: &'r Checker<'r>,
    pub func: &'r Function<'a>,
    pub bank: usize,
    pub limit: u32,
    pub reserved: &'r [u32],
}

impl BankRun<'_, '_> {
    pub fn check(&self) -> Result<()> {
        let flow = self.checker.target.machine().banks()[self.bank].flow;
        let entries = self.run_until_stable(flow)?;
        for &block in self.func.layout().iter().filter(|&&block| entries[block].is_none()) {
            if let Some(inst) = self.func.insts(block).find(|&inst| self.touches_bank(&self.func[inst])) {
                return Err(self.fault(inst, "a per-lane register is touched where the active lanes are changing"));
            }
        }
        Ok(())
    }

    /// Returns the state at the start of each block that the graph reaches. Facts only ever shrink, so an operand that
    /// lacks its value in any round lacks it in the last.
    fn run_until_stable(&self, flow: Flow) -> Result<Table<Block, Option<State>>> {
        let func = self.func;
        let order = reverse_postorder(func, flow);
        let mut entries = func.block_table(None);
        entries[func.entry()] = Some(self.initial_state());
        let mut is_stale = func.block_table(true);
        while let Some(from) = order.iter().position(|&block| is_stale[block]) {
            for &block in &order[from..] {
                if !std::mem::take(&mut is_stale[block]) {
                    continue;
                }
                let Some(mut state) = entries[block].clone() else { continue };
                for inst in func.insts(block) {
                    self.step(inst, &mut state)?;
                }
                for &succ in func.succs_in(flow, block) {
                    let mut arriving = state.clone();
                    arriving.assign_phis(&self.phis_on_edge(block, succ));
                    entries[succ] = match &entries[succ] {
                        Some(known) if arriving.implies(known) => continue,
                        Some(known) => Some(known.meet(&arriving)),
                        None => Some(arriving),
                    };
                    is_stale[succ] = true;
                }
            }
        }
        Ok(entries)
    }

    fn initial_state(&self) -> State {
        let mut state = State::default();
        for &(input, reg) in &self.checker.inputs {
            let Some(numbers) = self.numbers(input) else { continue };
            for (number, &value) in (numbers.start..).zip(&self.checker.values[reg]) {
                state.add(Place::Reg(number), value);
            }
        }
        state
    }

    /// The numbers of the registers that make up `reg`, if it is of this bank.
    fn numbers(&self, reg: PhysReg) -> Option<Range<u32>> {
        let machine = self.checker.target.machine();
        let first_unit = machine.banks()[self.bank].first_unit;
        let owner = machine.banks().iter().map(|bank| bank.first_unit).filter(|&first| first <= reg.first).max();
        if owner != Some(first_unit) || machine.is_reserved(reg) {
            return None;
        }
        let units_per_word = u32::from(UNITS_PER_WORD);
        let first = u32::from(reg.first - first_unit) / units_per_word;
        Some(first..first + u32::from(reg.units).div_ceil(units_per_word))
    }

    fn first_number(&self, operand: Operand) -> Option<u32> {
        Some(self.numbers(operand.phys()?)?.start)
    }

    fn touches_bank(&self, data: &InstData) -> bool {
        data.operands().iter().any(|&operand| self.first_number(operand).is_some())
    }

    fn fault(&self, inst: Inst, rule: &str) -> Error {
        let data = &self.func[inst];
        let name = self.checker.target.machine().banks()[self.bank].name;
        let place = self.func.layout().iter().position(|&block| block == data.block()).unwrap_or(0);
        let index = self.func.insts(data.block()).take_while(|&other| other != inst).count();
        Error::new(data.loc, format!("bad {name} allocation at instruction {index} of bb.{place}: {rule}"))
    }

    fn step(&self, inst: Inst, state: &mut State) -> Result<()> {
        let data = &self.func[inst];
        for operand in data.regs() {
            let Some(numbers) = operand.phys().and_then(|reg| self.numbers(reg)) else { continue };
            let writes_reserved = operand.is_def() && self.reserved.iter().any(|number| numbers.contains(number));
            if numbers.end > self.limit || writes_reserved {
                return Err(self.fault(inst, "the register is not the allocator's to use"));
            }
        }
        match self.checker.operands.get(&inst) {
            Some(before) => self.original(inst, before, state)?,
            None => self.inserted(data, state),
        }
        Ok(())
    }

    /// Runs an instruction that the allocator made.
    fn inserted(&self, data: &InstData, state: &mut State) {
        let place = |index: usize| match data.operands()[index] {
            Operand::Imm(slot) => Some(Place::Slot(slot)),
            operand => self.first_number(operand).map(Place::Reg),
        };
        let Some(opcode @ (G::Copy | G::Swap | G::Spill | G::Reload | G::LoadImm)) = data.generic() else { return };
        let (Some(first), Some(second)) = (place(0), place(1)) else { return };
        match opcode {
            G::LoadImm => state.write(first, Value::Constant(data.imm_arg(0) as u32)),
            G::Spill => state.copy(second, first),
            G::Swap => state.swap(first, second),
            _ => state.copy(first, second),
        }
    }

    /// Runs an instruction that had these operands before allocation.
    fn original(&self, inst: Inst, before: &[Operand], state: &mut State) -> Result<()> {
        let operands = self.assigned_operands(inst, before)?;
        for operand in &operands {
            if operand.old.is_def() {
                self.check_overlaps(inst, operand, &operands)?;
            } else {
                self.check_use(inst, operand, state)?;
            }
        }
        if let Some(constraints) = self.checker.constraints.get(&inst) {
            self.obey(inst, constraints, state)?;
        }
        for def in operands.iter().filter(|operand| operand.old.is_def()) {
            for (number, value) in (def.first..).zip(self.values_of(def.old)) {
                state.write(Place::Reg(number), value);
            }
        }
        Ok(())
    }

    fn values_of(&self, operand: RegOperand) -> Values {
        self.checker.values_of(self.func, operand)
    }

    fn is_of_bank(&self, operand: RegOperand) -> bool {
        self.checker.bank_of(self.func, operand) == Some(self.bank)
    }

    fn assigned_operands(&self, inst: Inst, before: &[Operand]) -> Result<SmallVec<[Assigned; 8]>> {
        let mut operands = SmallVec::new();
        for (old, &new) in before.iter().zip(self.func[inst].operands()) {
            let Some(old) = old.reg().filter(|&old| self.is_of_bank(old)) else { continue };
            let (Some(reg), Some(first)) = (new.phys(), self.first_number(new)) else {
                return Err(self.fault(inst, "wrong bank"));
            };
            operands.push(Assigned { old, new: reg, first });
        }
        Ok(operands)
    }

    fn check_use(&self, inst: Inst, operand: &Assigned, state: &State) -> Result<()> {
        let mut expected = (operand.first..).zip(self.values_of(operand.old));
        if !expected.all(|(number, value)| state.holds(Place::Reg(number), value)) {
            return Err(self.fault(inst, "an operand's register may not hold its value"));
        }
        if let Some(def) = operand.old.tied_to()
            && self.first_number(self.func[inst].operands()[def]) != Some(operand.first)
        {
            return Err(self.fault(inst, "tied operands are in different registers"));
        }
        Ok(())
    }

    fn check_overlaps(&self, inst: Inst, def: &Assigned, operands: &[Assigned]) -> Result<()> {
        let is_early = def.old.flags.contains(RegFlags::EARLY_CLOBBER);
        for other in operands.iter().filter(|other| other.old != def.old && other.old.tied_to().is_none()) {
            let must_differ = other.old.is_def() || is_early;
            let matters = self.values_of(other.old).iter().any(|&value| value != Value::Undefined);
            if must_differ && matters && other.new.overlaps(def.new) {
                return Err(self.fault(inst, "a result overlaps an operand that it must not"));
            }
        }
        Ok(())
    }

    fn obey(&self, inst: Inst, constraints: &Constraints, state: &mut State) -> Result<()> {
        for &(index, wanted) in constraints.fixed.iter().filter(|&&(_, reg)| self.numbers(reg).is_some()) {
            let given = self.func[inst].operands()[index].phys();
            if given.is_none_or(|given| given.first != wanted.first) {
                return Err(self.fault(inst, "an operand is not in the register that the instruction dictates"));
            }
        }
        for number in constraints.clobbers.iter().filter_map(|&reg| self.numbers(reg)).flatten() {
            state.clobber(Place::Reg(number));
        }
        Ok(())
    }

    /// For each value that phis of `succ` take on this edge, those phis.
    fn phis_on_edge(&self, mut pred: Block, succ: Block) -> FxHashMap<Value, Values> {
        let phis = &self.checker.phis;
        // A block that the allocator put on the edge stands for the one before it.
        while !phis.contains_key(&pred) {
            pred = self.func.preds(pred)[0];
        }
        let mut phis_of = FxHashMap::<Value, Values>::default();
        for phi in phis.get(&succ).into_iter().flatten().filter(|phi| self.is_of_bank(phi.result)) {
            let Some(&value) = phi.values.get(&pred) else { continue };
            for (result, value) in self.values_of(phi.result).into_iter().zip(self.values_of(value)) {
                phis_of.entry(value).or_default().push(result);
            }
        }
        phis_of
    }
}
