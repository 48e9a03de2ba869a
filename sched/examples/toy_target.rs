//! A whole target for the scheduler: one bank of registers, an adder, and a slow memory.
//!
//! The program doubles eight words, one after the other. With more registers, more loads can be under way at once.

use std::fmt;

use comber_sched::mir::target::{BankInfo, ClassInfo, Machine};
use comber_sched::mir::text::print_function;
use comber_sched::mir::{
    Arena, Effects, Flow, Function, GlobalId, InstData, Loc, MemFlags, MemOperand, ModuleInfo, Opcode, Operand,
    PhysReg, Position, RegClass,
};
use comber_sched::{Address, Description, Pressure, Schedule, Spills, Target, Timing};

const WORD: RegClass = RegClass(0);
const WORD_BYTES: u32 = 4;
/// MIR measures registers in units of 16 bits.
const WORD_UNITS: u8 = 2;

const ADDER: u8 = 0;
const MEMORY: u8 = 1;
const LOAD_LATENCY: u16 = 20;

/// Each opcode's name, effects and cost, at its number.
const OPCODES: [(&str, Effects, Timing); 4] = [
    ("BASE", Effects::empty(), Timing::pipelined(ADDER, 1)),
    ("ADD", Effects::empty(), Timing::pipelined(ADDER, 2)),
    ("LOAD", Effects::LOAD, Timing::pipelined(MEMORY, LOAD_LATENCY)),
    ("STORE", Effects::STORE, Timing::pipelined(MEMORY, 1)),
];
const BASE: Opcode = Opcode::Target(0);
const ADD: Opcode = Opcode::Target(1);
const LOAD: Opcode = Opcode::Target(2);
const STORE: Opcode = Opcode::Target(3);

struct Toy {
    registers: i32,
}

/// What MIR needs to know: the registers and the opcodes.
impl Machine for Toy {
    fn banks(&self) -> &[BankInfo] {
        &[BankInfo { name: "R", flow: Flow::Wave, first_unit: 0 }]
    }

    fn classes(&self) -> &[ClassInfo] {
        &[ClassInfo { name: "word", bank: 0, units: WORD_UNITS, align: 1 }]
    }

    fn unit_count(&self) -> usize {
        self.registers as usize * usize::from(WORD_UNITS)
    }

    fn is_reserved(&self, _: PhysReg) -> bool {
        false
    }

    fn opcode_name(&self, opcode: u16) -> &'static str {
        OPCODES[usize::from(opcode)].0
    }

    fn opcode_effects(&self, opcode: u16) -> Effects {
        OPCODES[usize::from(opcode)].1
    }

    fn write_reg(&self, reg: PhysReg, out: &mut dyn fmt::Write) -> fmt::Result {
        write!(out, "r{}", reg.first / u16::from(WORD_UNITS))
    }
}

/// What the scheduler needs to know: what instructions cost, and what registers cost.
impl Target for Toy {
    fn machine(&self) -> &dyn Machine {
        self
    }

    fn describe(&self, _: &Function, inst: &InstData) -> Description {
        let Opcode::Target(opcode) = inst.opcode else { return Description::default() };
        let (_, effects, timing) = OPCODES[usize::from(opcode)];
        Description { timing, effects, ..Description::default() }
    }

    /// A load or a store is `value, base, offset`. Knowing that, the scheduler moves a load past another word's store.
    fn address(&self, inst: &InstData) -> Option<Address> {
        let &[_, base, offset] = inst.operands() else { return None };
        Some(Address { base: [base.reg(), None, None], mode: 0, offset: offset.imm()?, size: WORD_BYTES })
    }

    /// It runs one wave, which has every register.
    fn occupancy(&self, _: Pressure) -> u32 {
        1
    }

    fn budget(&self, _: u32, _: Pressure) -> Pressure {
        Pressure([self.registers, 0, 0, 0])
    }

    fn spills(&self, pressure: Pressure) -> Spills {
        let memory = (pressure[0] - self.registers).max(0) as u32;
        Spills { memory, cycles: memory * u32::from(LOAD_LATENCY) }
    }
}

fn double_words(arena: &Arena, count: u32) -> Function<'_> {
    let mut func = Function::new(arena, GlobalId(0));
    let end = Position::End(func.new_block());
    let base = func.new_vreg_in(WORD);
    func.insert(end, BASE, &[Operand::def(base)], Loc::NONE);
    for word in 0..count {
        let offset = Operand::Imm((word * WORD_BYTES).into());
        let value = func.new_vreg_in(WORD);
        let doubled = func.new_vreg_in(WORD);
        let load = func.insert(end, LOAD, &[Operand::def(value), base.into(), offset], Loc::NONE);
        func.insert(end, ADD, &[Operand::def(doubled), value.into(), value.into()], Loc::NONE);
        let store = func.insert(end, STORE, &[doubled.into(), base.into(), offset], Loc::NONE);
        func.set_mem(load, &[MemOperand::new(MemFlags::LOAD, 0, WORD_BYTES, WORD_BYTES)]);
        func.set_mem(store, &[MemOperand::new(MemFlags::STORE, 0, WORD_BYTES, WORD_BYTES)]);
    }
    func
}

fn cycles(schedule: &Schedule) -> u64 {
    schedule.issue_cycles().into_iter().max().map_or(0, |last| last + 1)
}

fn main() {
    let arena = Arena::new();
    for registers in [3, 5, 9] {
        let toy = Toy { registers };
        let mut func = double_words(&arena, 8);
        let mut schedule = Schedule::new(&func, &toy);
        let before = cycles(&schedule);
        schedule.raise_occupancy();
        schedule.shorten();
        schedule.apply(&mut func);

        let after = cycles(&schedule);
        let used = schedule.peak()[0];
        println!("with {registers} registers: {before} cycles become {after}, using {used}");
        println!("{}", print_function(&func, &ModuleInfo::default(), Some(&toy), None));
    }
}
