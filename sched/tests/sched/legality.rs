//! Random programs in each form must compute the same in any order that the scheduler chooses.

use std::collections::HashMap;

use comber_mir::{
    Arena, Function, G, Id, InstFlags, Loc, Operand, PhysReg, Position, Properties, Reg, RegClass, RegFlags,
    RegOperand, Scratch, SubReg,
};
use comber_sched::{Schedule, fill_stalls};

use crate::toy::{FLAG, Op, Program, Toy, WORD};

const PAIR: RegClass = RegClass(1);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Ssa,
    Coalesced,
    Allocated,
    Bundled,
}

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }
}

fn random_program(arena: &Arena, form: Form, seed: u64) -> Function<'_> {
    let mut program = Program::new(arena);
    let mut random = Random(seed);
    let mut words: Vec<RegOperand> = Vec::new();
    for index in 0..4 {
        let pair = if matches!(form, Form::Allocated | Form::Bundled) {
            Reg::from(PhysReg { first: 4 * index, units: 4 })
        } else {
            program.func.new_vreg_in(PAIR).into()
        };
        program.inst(Op::Constant, &[Operand::def(pair), i64::from(index).into()]);
        words.extend([0, 1].map(|word| RegOperand::new(pair).part(SubReg::words(word, 1))));
    }
    for step in 0..80 {
        let [left, right, overwritten] = [(); 3].map(|()| words[random.below(words.len())]);
        let result = if form == Form::Ssa { RegOperand::new(program.func.new_vreg_in(WORD)) } else { overwritten };
        let def = result.with(RegFlags::DEF).into();
        let offset = Operand::Imm(4 * random.below(3) as i64);
        let flag = |flags| Operand::from(RegOperand::new(FLAG).with(RegFlags::IMPLICIT | flags));
        let inst = match random.below(8) {
            0 => program.inst(Op::Constant, &[def, step.into()]),
            1 => program.inst(Op::Add, &[def, left.into(), flag(RegFlags::empty())]),
            2 | 3 => program.inst(Op::Add, &[def, left.into(), right.into(), flag(RegFlags::DEF)]),
            4 => program.inst(Op::Load, &[def, words[random.below(2)].into(), offset]),
            5 => {
                program.inst(Op::Store, &[left.into(), words[random.below(2)].into(), offset]);
                continue;
            }
            6 if form == Form::Ssa => {
                let pair = program.func.new_vreg_in(PAIR);
                let parts = [
                    Operand::def(pair),
                    left.into(),
                    SubReg::words(0, 1).into(),
                    right.into(),
                    SubReg::words(1, 1).into(),
                ];
                program.func.insert(Position::End(program.block), G::RegSequence, &parts, Loc::NONE);
                words.push(RegOperand::new(pair).part(SubReg::words(random.below(2) as u32, 1)));
                continue;
            }
            _ => program.func.insert(Position::End(program.block), G::Copy, &[def, left.into()], Loc::NONE),
        };
        program.func[inst].flags.set(InstFlags::BUNDLED, form == Form::Bundled && random.below(5) == 0);
        if form == Form::Ssa {
            words.push(result);
        }
    }
    program.func.properties = match form {
        Form::Ssa => Properties::SSA,
        Form::Coalesced => Properties::empty(),
        Form::Allocated | Form::Bundled => Properties::ALLOCATED,
    };
    program.func
}

/// The words of an operand, as keys that virtual and physical registers do not share.
fn keys(func: &Function, operand: RegOperand) -> Vec<(usize, usize)> {
    match operand.reg {
        Reg::Physical(reg) => reg.range().step_by(2).map(|unit| (usize::MAX, unit)).collect(),
        Reg::Virtual(reg) if !operand.sub.is_whole() => vec![(reg.index(), usize::from(operand.sub.offset / 2))],
        Reg::Virtual(reg) if func.class(reg) == Some(PAIR) => vec![(reg.index(), 0), (reg.index(), 1)],
        Reg::Virtual(reg) => vec![(reg.index(), 0)],
    }
}

/// What each instruction reads, and then what the registers and the memory hold. Addresses often collide.
fn run(func: &Function) -> Vec<(usize, usize, u64)> {
    let mut state = HashMap::from([((usize::MAX, FLAG.range().start), 0)]);
    let mut seen = Vec::new();
    for inst in func.all_insts() {
        let data = &func[inst];
        let read = data.regs().filter(|reg| !reg.is_def()).flat_map(|reg| keys(func, reg));
        let mut inputs: Vec<u64> = read.map(|key| state[&key]).collect();
        let immediate = data.operands().iter().find_map(|operand| operand.imm()).unwrap_or(0) as u64;
        let cell = |base: u64| (0, (base % 2 * 4 + immediate) as usize);
        match Op::of(data) {
            Some(Op::Load) => inputs.push(state.get(&cell(inputs[0])).copied().unwrap_or(0)),
            Some(Op::Store) => {
                state.insert(cell(inputs[1]), inputs[0]);
            }
            _ => {}
        }
        let mixed = inputs
            .iter()
            .fold(immediate, |hash, &input| (hash.rotate_left(7) ^ input).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let written = data.regs().filter(|reg| reg.is_def()).flat_map(|reg| keys(func, reg));
        for (index, key) in written.enumerate() {
            let value = if data.generic().is_some() { inputs[index] } else { mixed + index as u64 };
            state.insert(key, value);
        }
        let leader = if data.flags.contains(InstFlags::BUNDLED) { func.prev(inst) } else { None };
        seen.push((inst.index(), leader.map_or(0, Id::index), mixed));
    }
    seen.extend(state.into_iter().map(|((reg, word), value)| (reg, word, value)));
    seen.sort_unstable();
    seen
}

#[test]
fn every_order_computes_the_same() {
    for form in [Form::Ssa, Form::Coalesced, Form::Bundled] {
        for seed in 0..300 {
            check_orders(form, seed);
        }
    }
}

#[test]
fn filling_stalls_changes_no_result() {
    let mut reordered = 0;
    for seed in 0..1000 {
        let arena = Arena::new();
        let mut func = random_program(&arena, Form::Allocated, seed);
        let expected = run(&func);
        let source = func.all_insts().collect::<Vec<_>>();
        fill_stalls(&mut func, &Toy::with_registers(8), &Scratch::new());
        assert_eq!(run(&func), expected, "{seed}");
        if !func.all_insts().eq(source) {
            reordered += 1;
        }
    }
    assert!(reordered > 900);
}

fn check_orders(form: Form, seed: u64) {
    let arena = Arena::new();
    let toy = Toy::with_registers(8 + seed as i32 % 24);
    let mut func = random_program(&arena, form, seed);
    let expected = run(&func);
    let source = func.all_insts().collect::<Vec<_>>();

    let mut schedule = Schedule::new(&func, &toy);
    schedule.shuffle(seed);
    schedule.apply(&mut func);
    assert_ne!(func.all_insts().collect::<Vec<_>>(), source);
    assert_eq!(run(&func), expected, "{form:?} {seed}, shuffled");

    let mut schedule = Schedule::new(&func, &toy);
    schedule.raise_occupancy();
    schedule.shorten();
    schedule.apply(&mut func);
    assert_eq!(run(&func), expected, "{form:?} {seed}, scheduled");
    assert_eq!(Schedule::new(&func, &toy).peak(), schedule.peak(), "{form:?} {seed}");
}
