//! A toy target, and a way to write programs for it: one bank of registers, a condition flag, and a slow memory.

use std::fmt;

use comber_mir::target::{BankInfo, ClassInfo, Machine};
use comber_mir::{
    Arena, Block, Effects, Flow, Function, GlobalId, Inst, InstData, Loc, MemFlags, MemOperand, Opcode, Operand,
    PhysReg, Position, RegClass, RegFlags, RegOperand, VReg,
};
use comber_sched::{Address, ClusterMemory, Description, Mutation, Pressure, Spills, Target, Timing};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// `result, immediate`
    Constant,
    /// `results..., operands...`
    Add,
    /// `result, address, offset`
    Load,
    /// `value, address, offset`
    Store,
}

impl Op {
    const ALL: [Op; 4] = [Op::Constant, Op::Add, Op::Load, Op::Store];

    pub fn of(data: &InstData) -> Option<Op> {
        if let Opcode::Target(index) = data.opcode { Some(Op::ALL[usize::from(index)]) } else { None }
    }
}

pub const WORD: RegClass = RegClass(0);
pub const FLAG: PhysReg = PhysReg { first: 64, units: 2 };
pub const LOAD_LATENCY: u16 = 20;

pub struct Toy {
    /// Shared by up to two waves.
    pub registers: i32,
    pub mutations: &'static [&'static dyn Mutation],
}

impl Toy {
    pub fn with_registers(registers: i32) -> Toy {
        Toy { registers, mutations: &[&ClusterMemory { span: 16, max_length: 4 }] }
    }
}

impl Machine for Toy {
    fn banks(&self) -> &[BankInfo] {
        &[BankInfo { name: "R", flow: Flow::Wave, first_unit: 0 }]
    }

    fn classes(&self) -> &[ClassInfo] {
        &[
            ClassInfo { name: "word", bank: 0, units: 2, align: 1 },
            ClassInfo { name: "pair", bank: 0, units: 4, align: 1 },
        ]
    }

    fn unit_count(&self) -> usize {
        FLAG.range().end
    }

    fn is_reserved(&self, reg: PhysReg) -> bool {
        reg == FLAG
    }

    fn opcode_name(&self, opcode: u16) -> &'static str {
        ["CONSTANT", "ADD", "LOAD", "STORE"][usize::from(opcode)]
    }

    fn opcode_effects(&self, opcode: u16) -> Effects {
        [Effects::empty(), Effects::empty(), Effects::LOAD, Effects::STORE][usize::from(opcode)]
    }

    fn write_reg(&self, reg: PhysReg, out: &mut dyn fmt::Write) -> fmt::Result {
        write!(out, "r{}", reg.first / 2)
    }
}

impl Target for Toy {
    fn machine(&self) -> &dyn Machine {
        self
    }

    fn describe(&self, _: &Function, data: &InstData) -> Description {
        let timing =
            if Op::of(data) == Some(Op::Load) { Timing::pipelined(1, LOAD_LATENCY) } else { Timing::pipelined(0, 2) };
        Description { timing, effects: self.machine().effects(data), ..Description::default() }
    }

    fn address(&self, data: &InstData) -> Option<Address> {
        Some(Address {
            base: [data.operands()[1].reg(), None, None],
            mode: 0,
            offset: data.operands()[2].imm()?,
            size: 4,
        })
    }

    fn mutations(&self) -> &[&dyn Mutation] {
        self.mutations
    }

    fn occupancy(&self, peak: Pressure) -> u32 {
        if 2 * peak[0] <= self.registers { 2 } else { 1 }
    }

    fn budget(&self, occupancy: u32, _: Pressure) -> Pressure {
        Pressure([self.registers / occupancy as i32, 0, 0, 0])
    }

    fn spills(&self, pressure: Pressure) -> Spills {
        let memory = (pressure[0] - self.registers).max(0) as u32;
        Spills { memory, cycles: memory * u32::from(LOAD_LATENCY) }
    }

    fn is_rematerializable(&self, data: &InstData) -> bool {
        matches!(Op::of(data), Some(Op::Constant | Op::Add))
    }
}

/// Appends instructions to a block.
pub struct Program<'a> {
    pub func: Function<'a>,
    pub block: Block,
}

impl<'a> Program<'a> {
    pub fn new(arena: &'a Arena) -> Self {
        let mut func = Function::new(arena, GlobalId(0));
        Program { block: func.new_block(), func }
    }

    pub fn inst(&mut self, op: Op, operands: &[Operand]) -> Inst {
        let inst = self.func.insert(Position::End(self.block), Opcode::Target(op as u16), operands, Loc::NONE);
        match op {
            Op::Load => self.func.set_mem(inst, &[MemOperand::new(MemFlags::LOAD, 0, 4, 4)]),
            Op::Store => self.func.set_mem(inst, &[MemOperand::new(MemFlags::STORE, 0, 4, 4)]),
            Op::Constant | Op::Add => {}
        }
        inst
    }

    pub fn value(&mut self, op: Op, args: &[Operand]) -> VReg {
        let result = self.func.new_vreg_in(WORD);
        self.inst(op, &[&[Operand::def(result)], args].concat());
        result
    }

    pub fn constant(&mut self, value: i64) -> VReg {
        self.value(Op::Constant, &[value.into()])
    }

    /// It also sets the flag, which nothing reads.
    pub fn add(&mut self, left: VReg, right: VReg) -> VReg {
        self.value(
            Op::Add,
            &[left.into(), right.into(), RegOperand::new(FLAG).with(RegFlags::DEF | RegFlags::IMPLICIT).into()],
        )
    }

    pub fn load(&mut self, base: VReg, word: usize) -> VReg {
        self.value(Op::Load, &[base.into(), (4 * word as i64).into()])
    }

    pub fn store(&mut self, value: VReg, base: VReg, word: usize) {
        self.inst(Op::Store, &[value.into(), base.into(), (4 * word as i64).into()]);
    }

    /// Doubles `count` words in place. `batch` words are loaded, then doubled, then stored, before the next.
    pub fn double_words(&mut self, count: usize, batch: usize) {
        let base = self.constant(0);
        for first in (0..count).step_by(batch) {
            let words = first..count.min(first + batch);
            let loaded: Vec<VReg> = words.clone().map(|word| self.load(base, word)).collect();
            let doubled: Vec<VReg> = loaded.into_iter().map(|value| self.add(value, value)).collect();
            for (word, value) in words.zip(doubled) {
                self.store(value, base, word);
            }
        }
    }
}
