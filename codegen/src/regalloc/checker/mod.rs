//! Proves an allocation, with none of the allocator's logic.
//!
//! It notes which values each operand names beforehand. Afterwards it runs the code symbolically, tracking the values
//! that each register and slot is sure to hold, until nothing changes; then every operand must find its own.
//! A call must find each operand in the register that it dictates, and afterwards those that it clobbers hold nothing.
//!
//! A per-lane bank is followed along the lanes' graph, which is the view of any one lane: it sits out the other blocks
//! inactive, and their writes pass it by. That holds only if no such register is touched in a block outside that
//! graph, and if those kept for the whole wave, above the bank's `limit`, are touched nowhere. Both are checked too.

mod run;
mod state;

use comber_mir::{Block, Function, G, Inst, InstData, Operand, PhysReg, RegOperand, Result, Table, VReg};
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use self::run::BankRun;
use self::state::{Value, Values};
use super::program::UNITS_PER_WORD;
use super::{AllocTarget, Constraints};

struct Phi {
    result: RegOperand,
    /// By predecessor.
    values: FxHashMap<Block, RegOperand>,
}

/// What a function said before allocation.
pub struct Checker<'t> {
    target: &'t dyn AllocTarget,
    values: Table<VReg, Values>,
    operands: FxHashMap<Inst, Vec<Operand>>,
    /// It has an entry for every block.
    phis: FxHashMap<Block, Vec<Phi>>,
    inputs: Vec<(PhysReg, VReg)>,
    constraints: FxHashMap<Inst, Constraints>,
}

impl<'t> Checker<'t> {
    /// Takes note of a function that is about to be allocated.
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
            checker.note(func, inst);
        }
        checker
    }

    fn note(&mut self, func: &Function, inst: Inst) {
        let data = &func[inst];
        for reg in data.regs().filter(|reg| reg.is_def()).filter_map(|reg| reg.vreg()) {
            self.values[reg] = self.meaning(func, data, reg);
        }
        if data.is_phi() {
            let values = data.incoming().map(|(value, pred)| (pred, value)).collect();
            self.phis.entry(data.block()).or_default().push(Phi { result: RegOperand::new(data.result()), values });
            return;
        }
        self.operands.insert(inst, data.operands().to_vec());
        if data.generic().is_some()
            && let Some(constraints) = self.target.constraints(func, data)
        {
            self.constraints.insert(inst, constraints);
        }
    }

    fn bank_of(&self, func: &Function, operand: RegOperand) -> Option<usize> {
        let class = func.class(operand.vreg()?)?;
        Some(self.target.machine().class_info(class).bank.into())
    }

    fn word_count(&self, func: &Function, operand: RegOperand) -> u8 {
        self.target.machine().operand_units(func, operand.into()).div_ceil(UNITS_PER_WORD)
    }

    fn values_of(&self, func: &Function, operand: RegOperand) -> Values {
        let count = self.word_count(func, operand).into();
        let first = (operand.sub.offset / UNITS_PER_WORD).into();
        match operand.vreg() {
            Some(reg) if operand.is_def() || operand.is_read() => {
                self.values[reg].iter().skip(first).take(count).copied().collect()
            }
            _ => smallvec![Value::Undefined; count],
        }
    }

    /// The values of a register that `data` defines.
    fn meaning(&mut self, func: &Function, data: &InstData, reg: VReg) -> Values {
        let whole = RegOperand::new(reg);
        let count = self.word_count(func, whole);
        if let Some(bits) = self.target.constant_of(data) {
            return (0..count.into()).map(|word: u32| Value::Constant((bits >> (u32::BITS * word)) as u32)).collect();
        }
        if data.opcode == G::ImplicitDef {
            return smallvec![Value::Undefined; count.into()];
        }
        if data.opcode == G::RegSequence {
            return self.sequence_values(func, data, count);
        }
        if data.opcode == G::Copy
            && let Some(source) = data.args()[0].reg()
        {
            let is_same_bank = self.bank_of(func, source) == self.bank_of(func, whole);
            if is_same_bank && source.sub.offset.is_multiple_of(UNITS_PER_WORD) {
                return self.values_of(func, source);
            }
            if let Some(input) = source.phys()
                && !self.target.machine().is_reserved(input)
            {
                self.inputs.push((input, reg));
            }
        }
        (0..count).map(|word| Value::Part(reg, word)).collect()
    }

    fn sequence_values(&self, func: &Function, data: &InstData, count: u8) -> Values {
        let mut values: Values = smallvec![Value::Undefined; count.into()];
        for pair in data.args().chunks_exact(2) {
            let &[Operand::Reg(part), Operand::SubRegIndex(sub)] = pair else { continue };
            let places = values.iter_mut().skip((sub.offset / UNITS_PER_WORD).into());
            for (place, value) in places.zip(self.values_of(func, part)) {
                *place = value;
            }
        }
        values
    }

    /// Checks one bank of the allocated function. It may use the registers below `limit`.
    pub fn check(&self, func: &Function, bank: usize, limit: u32) -> Result<()> {
        self.check_around(func, bank, limit, &[])
    }

    /// As [`Self::check`], where the registers with these numbers are not the allocator's either.
    pub fn check_around(&self, func: &Function, bank: usize, limit: u32, reserved: &[u32]) -> Result<()> {
        BankRun { checker: self, func, bank, limit, reserved }.check()
    }
}
