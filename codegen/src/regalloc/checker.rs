//! Proves an allocation, with none of the allocator's logic.
//!
//! It notes which values each operand names beforehand. Afterwards it runs the code symbolically, tracking the values
//! that each register and slot is sure to hold, until nothing changes; then every operand must find its own.
//! A call must find each operand in the register that it dictates, and afterwards those that it clobbers hold nothing.
//!
//! A per-lane bank is followed along the lanes' graph, which is the view of any one lane: it sits out the other blocks
//! inactive, and their writes pass it by. That holds only if no such register is touched in a block outside that
//! graph, and if those kept for the whole wave, above the bank's `limit`, are touched nowhere. Both are checked too.

use comber_mir::analysis::reverse_postorder;
use comber_mir::{
    Block, Error, Function, G, Inst, InstData, Operand, PhysReg, RegFlags, RegOperand, Result, Table, VReg,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::{AllocTarget, Constraints};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Value {
    Undefined,
    Constant(u32),
    /// One register's worth of an instruction's result.
    Part(VReg, u8),
}

type Values = SmallVec<[Value; 2]>;

/// A place that holds one register's worth: a register's number, or a slot's number plus this.
const FIRST_SLOT: usize = 1 << 10;

#[derive(Clone, Default, PartialEq)]
struct State {
    held: FxHashMap<usize, Values>,
    /// Phis that were given no value, so that any place will do.
    arbitrary: FxHashSet<Value>,
}

impl State {
    fn holds(&self, place: usize, value: Value) -> bool {
        value == Value::Undefined
            || self.arbitrary.contains(&value)
            || self.held.get(&place).is_some_and(|values| values.contains(&value))
    }

    fn meet(&self, other: &State) -> State {
        let mut held = FxHashMap::<usize, Values>::default();
        for (&place, values) in self.held.iter().chain(&other.held) {
            for &value in values.iter().filter(|&&value| self.holds(place, value) && other.holds(place, value)) {
                let common = held.entry(place).or_default();
                if !common.contains(&value) {
                    common.push(value);
                }
            }
        }
        State { held, arbitrary: self.arbitrary.intersection(&other.arbitrary).copied().collect() }
    }

    /// Whether this knows all that `other` does.
    fn implies(&self, other: &State) -> bool {
        let mut facts = other.held.iter().flat_map(|(&place, values)| values.iter().map(move |&value| (place, value)));
        other.arbitrary.is_subset(&self.arbitrary) && facts.all(|(place, value)| self.holds(place, value))
    }

    fn get(&self, place: usize) -> Values {
        self.held.get(&place).cloned().unwrap_or_default()
    }
}

/// What a function said before allocation.
pub struct Checker<'t> {
    target: &'t dyn AllocTarget,
    values: Table<VReg, Values>,
    operands: FxHashMap<Inst, Vec<Operand>>,
    phis: FxHashMap<Block, Vec<Vec<Operand>>>,
    inputs: Vec<(PhysReg, VReg)>,
    constraints: FxHashMap<Inst, Constraints>,
}

impl<'t> Checker<'t> {
    pub fn before(func: &Function, target: &'t dyn AllocTarget) -> Self {
        let mut checker = Checker {
            target,
            values: func.vreg_table(Values::new()),
            operands: FxHashMap::default(),
            phis: func.layout().iter().map(|&block| (block, Vec::new())).collect(),
            inputs: Vec::new(),
            constraints: FxHashMap::default(),
        };
        for inst in func.all_insts() {
            let data = &func[inst];
            for reg in data.regs().filter(|reg| reg.is_def()).filter_map(|reg| reg.vreg()) {
                checker.values[reg] = checker.meaning(func, data, reg);
            }
            let constraints = data.generic().and_then(|_| target.constraints(func, data));
            checker.constraints.extend(constraints.map(|constraints| (inst, constraints)));
            match data.is_phi() {
                true => checker.phis.entry(data.block()).or_default().push(data.operands().to_vec()),
                false => drop(checker.operands.insert(inst, data.operands().to_vec())),
            }
        }
        checker
    }

    fn bank_of(&self, func: &Function, operand: RegOperand) -> Option<usize> {
        Some(self.target.machine().class_info(func.class(operand.vreg()?)?).bank.into())
    }

    fn values_of(&self, func: &Function, operand: RegOperand) -> Values {
        let count = self.target.machine().operand_units(func, operand.into()).div_ceil(2).into();
        match operand.vreg().filter(|_| operand.is_def() || operand.is_read()) {
            Some(reg) => self.values[reg].iter().skip((operand.sub.offset / 2).into()).take(count).copied().collect(),
            None => smallvec![Value::Undefined; count],
        }
    }

    /// The values of a register that `data` defines.
    fn meaning(&mut self, func: &Function, data: &InstData, reg: VReg) -> Values {
        let (whole, machine) = (RegOperand::new(reg), self.target.machine());
        let count = machine.operand_units(func, whole.into()).div_ceil(2);
        let source = data.args().first().and_then(|operand| operand.reg());
        match (data.generic(), source, self.target.constant_of(data)) {
            (_, _, Some(bits)) => {
                return (0..count).map(|word| Value::Constant((bits >> (32 * word)) as u32)).collect();
            }
            (Some(G::ImplicitDef), ..) => return smallvec![Value::Undefined; count.into()],
            (Some(G::RegSequence), ..) => {
                let mut values = smallvec![Value::Undefined; count.into()];
                for pair in data.args().chunks_exact(2) {
                    let (Operand::Reg(part), Operand::SubRegIndex(sub)) = (pair[0], pair[1]) else { continue };
                    let places = values.iter_mut().skip((sub.offset / 2).into());
                    places.zip(self.values_of(func, part)).for_each(|(place, value)| *place = value);
                }
                return values;
            }
            (Some(G::Copy), Some(source), _) => {
                if self.bank_of(func, source) == self.bank_of(func, whole) && source.sub.offset.is_multiple_of(2) {
                    return self.values_of(func, source);
                }
                self.inputs
                    .extend(source.phys().filter(|&input| !machine.is_reserved(input)).map(|input| (input, reg)));
            }
            _ => {}
        }
        (0..count).map(|word| Value::Part(reg, word)).collect()
    }

    /// Checks one bank of the allocated function. It may use the registers below `limit`.
    pub fn check(&self, func: &Function, bank: usize, limit: u32) -> Result<()> {
        self.check_around(func, bank, limit, &[])
    }

    /// As [`Self::check`], where the registers with these numbers are not the allocator's either.
    pub fn check_around(&self, func: &Function, bank: usize, limit: u32, reserved: &[u32]) -> Result<()> {
        let info = self.target.machine().banks()[bank];
        let run = BankRun { checker: self, func, bank, first_unit: info.first_unit, limit, reserved };
        let order = reverse_postorder(func, info.flow);
        let mut entries: Table<Block, Option<State>> = func.block_table(None);
        let mut start = State::default();
        for &(input, reg) in self.inputs.iter().filter(|(input, _)| run.number(*input).is_some()) {
            let places = run.number(input).into_iter().flat_map(|first| first..);
            places.zip(&self.values[reg]).for_each(|(place, &value)| start.held.entry(place).or_default().push(value));
        }
        entries[func.entry()] = Some(start);

        // Facts only ever shrink, so an operand that lacks its value in any round lacks it in the last.
        let mut stale = func.block_table(true);
        while let Some(from) = order.iter().position(|&block| stale[block]) {
            for &block in &order[from..] {
                let Some(mut state) = std::mem::take(&mut stale[block]).then(|| entries[block].clone()).flatten()
                else {
                    continue;
                };
                func.insts(block).try_for_each(|inst| run.step(inst, &mut state))?;
                for &succ in func.succs_in(info.flow, block) {
                    let arriving = run.cross_edge(block, succ, state.clone());
                    if entries[succ].as_ref().is_none_or(|known| !arriving.implies(known)) {
                        entries[succ] =
                            Some(entries[succ].as_ref().map_or(arriving.clone(), |known| known.meet(&arriving)));
                        stale[succ] = true;
                    }
                }
            }
        }

        let mut outside =
            func.layout().iter().filter(|&&block| entries[block].is_none()).flat_map(|&block| func.insts(block));
        match outside.find(|&inst| func[inst].regs().any(|reg| reg.phys().and_then(|reg| run.number(reg)).is_some())) {
            Some(inst) => Err(run.fault(inst, "a per-lane register is touched where the active lanes are changing")),
            None => Ok(()),
        }
    }
}

struct BankRun<'r, 'a> {
    checker: &'r Checker<'r>,
    func: &'r Function<'a>,
    bank: usize,
    first_unit: u16,
    limit: u32,
    reserved: &'r [u32],
}

impl BankRun<'_, '_> {
    /// The number of a register of this bank.
    fn number(&self, reg: PhysReg) -> Option<usize> {
        let machine = self.checker.target.machine();
        let owner = machine.banks().iter().map(|bank| bank.first_unit).filter(|&first| first <= reg.first).max();
        (owner == Some(self.first_unit) && !machine.is_reserved(reg))
            .then(|| usize::from(reg.first - self.first_unit) / 2)
    }

    fn fault(&self, inst: Inst, rule: &str) -> Error {
        let (data, name) = (&self.func[inst], self.checker.target.machine().banks()[self.bank].name);
        let place = self.func.layout().iter().position(|&block| block == data.block()).unwrap_or(0);
        let index = self.func.insts(data.block()).take_while(|&other| other != inst).count();
        Error::new(data.loc, format!("bad {name} allocation at instruction {index} of bb.{place}: {rule}"))
    }

    fn step(&self, inst: Inst, state: &mut State) -> Result<()> {
        let data = &self.func[inst];
        for (reg, is_def) in data.regs().filter_map(|reg| Some((reg.phys()?, reg.is_def()))) {
            let Some(first) = self.number(reg) else { continue };
            let numbers = first as u32..first as u32 + u32::from(reg.units.div_ceil(2));
            if numbers.end > self.limit || is_def && self.reserved.iter().any(|number| numbers.contains(number)) {
                return Err(self.fault(inst, "the register is not the allocator's to use"));
            }
        }
        match self.checker.operands.get(&inst) {
            Some(before) => self.original(inst, before, state),
            None => {
                self.inserted(data, state);
                Ok(())
            }
        }
    }

    fn inserted(&self, data: &InstData, state: &mut State) {
        let place = |index: usize| match data.operands()[index] {
            Operand::Imm(slot) => Some(FIRST_SLOT.wrapping_add(slot as usize)),
            operand => self.number(operand.phys()?),
        };
        let Some(opcode @ (G::Copy | G::Swap | G::Spill | G::Reload | G::LoadImm)) = data.generic() else { return };
        let (Some(first), Some(second)) = (place(0), place(1)) else { return };
        match opcode {
            G::LoadImm => state.held.insert(first, smallvec![Value::Constant(data.imm_arg(0) as u32)]),
            G::Spill => state.held.insert(second, state.get(first)),
            G::Swap => {
                let old = state.held.insert(first, state.get(second));
                state.held.insert(second, old.unwrap_or_default())
            }
            _ => state.held.insert(first, state.get(second)),
        };
    }

    fn original(&self, inst: Inst, before: &[Operand], state: &mut State) -> Result<()> {
        let after = self.func[inst].operands();
        let ours = before.iter().zip(after).filter_map(|(old, new)| Some((old.reg()?, new.phys())));
        let ours = ours.filter(|&(old, _)| self.checker.bank_of(self.func, old) == Some(self.bank));
        let mut written: SmallVec<[(usize, Value); 4]> = SmallVec::new();
        for (old, new) in ours.clone() {
            let (new, first) =
                new.zip(new.and_then(|new| self.number(new))).ok_or_else(|| self.fault(inst, "wrong bank"))?;
            let mut expected = (first..).zip(self.checker.values_of(self.func, old));
            if old.is_def() {
                written.extend(expected);
            } else if !expected.all(|(place, value)| state.holds(place, value)) {
                return Err(self.fault(inst, "an operand's register may not hold its value"));
            } else if old
                .tied_to()
                .is_some_and(|def| after[def].phys().is_none_or(|def| self.number(def) != Some(first)))
            {
                return Err(self.fault(inst, "tied operands are in different registers"));
            }
            let is_live =
                |other: RegOperand| self.checker.values_of(self.func, other).iter().any(|&v| v != Value::Undefined);
            let mut others =
                ours.clone().filter(|&(other, _)| other != old && other.tied_to().is_none() && is_live(other));
            let conflicts = |other: RegOperand| other.is_def() || old.flags.contains(RegFlags::EARLY_CLOBBER);
            if old.is_def() && others.any(|(other, reg)| conflicts(other) && reg.is_some_and(|reg| reg.overlaps(new))) {
                return Err(self.fault(inst, "a result overlaps an operand that it must not"));
            }
        }
        if let Some(Constraints { fixed, clobbers }) = self.checker.constraints.get(&inst) {
            let is_elsewhere = |&(index, reg): &(usize, PhysReg)| {
                self.number(reg).is_some() && after[index].phys().is_none_or(|given| given.first != reg.first)
            };
            if fixed.iter().any(is_elsewhere) {
                return Err(self.fault(inst, "an operand is not in the register that the instruction dictates"));
            }
            for (first, count) in clobbers.iter().filter_map(|&reg| Some((self.number(reg)?, reg.units.div_ceil(2)))) {
                (first..first + usize::from(count)).for_each(|place| _ = state.held.remove(&place));
            }
        }
        for (place, value) in written {
            state.held.insert(place, smallvec![value]);
        }
        Ok(())
    }

    /// Every place that holds a phi's incoming value holds the phi from here on, and no other does.
    fn cross_edge(&self, mut pred: Block, succ: Block, mut state: State) -> State {
        let checker = self.checker;
        while !checker.phis.contains_key(&pred) {
            pred = self.func.preds(pred)[0];
        }
        let mut renames = FxHashMap::<Value, Values>::default();
        for phi in checker.phis.get(&succ).into_iter().flatten() {
            let result = phi[0].reg().filter(|&result| checker.bank_of(self.func, result) == Some(self.bank));
            let value =
                phi[1..].chunks_exact(2).find(|pair| pair[1] == Operand::Block(pred)).and_then(|pair| pair[0].reg());
            let Some((result, value)) = result.zip(value) else { continue };
            for (result, value) in
                checker.values_of(self.func, result).into_iter().zip(checker.values_of(self.func, value))
            {
                renames.entry(value).or_default().push(result);
            }
        }
        let results: FxHashSet<Value> = renames.values().flatten().copied().collect();
        let rename = |old: &mut dyn Iterator<Item = &Value>| -> Values {
            let names = |value: &Value| {
                (!results.contains(value))
                    .then_some(*value)
                    .into_iter()
                    .chain(renames.get(value).into_iter().flatten().copied())
            };
            old.flat_map(names).collect()
        };
        state.held.values_mut().for_each(|values| *values = rename(&mut values.iter()));
        let arbitrary = rename(&mut state.arbitrary.iter().chain([&Value::Undefined]));
        State { arbitrary: arbitrary.into_iter().collect(), ..state }
    }
}
