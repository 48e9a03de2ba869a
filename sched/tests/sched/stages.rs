//! What each stage achieves.

use comber_mir::{Arena, Flow, Function, G, Inst, Loc, Opcode, Operand, Position, RegClass, RegOperand, SubReg, VReg};
use comber_sched::{Edits, Mutation, RegionDag, Rematerialize, Rewrite, Schedule};

use crate::toy::{LOAD_LATENCY, Op, Program, Toy, WORD};

fn schedule<'t>(func: &mut Function, toy: &'t Toy) -> Schedule<'t> {
    let mut schedule = Schedule::new(func, toy);
    schedule.raise_occupancy();
    schedule.rewrite(func, &mut Rematerialize::to_fit());
    schedule.shorten();
    schedule.apply(func);
    schedule
}

fn cycles(schedule: &Schedule) -> u64 {
    schedule.issue_cycles().into_iter().max().unwrap() + 1
}

fn ops(func: &Function) -> Vec<Op> {
    func.all_insts().filter_map(|inst| Op::of(&func[inst])).collect()
}

#[test]
fn loads_rise_until_nothing_stalls() {
    let arena = Arena::new();
    let toy = Toy::with_registers(100);
    let mut program = Program::new(&arena);
    program.double_words(30, 1);
    assert!(cycles(&Schedule::new(&program.func, &toy)) > 30 * u64::from(LOAD_LATENCY));
    assert!(cycles(&schedule(&mut program.func, &toy)) <= 2 + program.func.inst_count() as u64);
}

#[test]
fn a_wide_order_is_narrowed_to_the_budget_and_fills_it() {
    let arena = Arena::new();
    let toy = Toy::with_registers(16);
    let mut program = Program::new(&arena);
    program.double_words(200, 200);
    assert_eq!(Schedule::new(&program.func, &toy).peak()[0], 201);
    let schedule = schedule(&mut program.func, &toy);
    assert_eq!(schedule.peak()[0], 16 / schedule.occupancy() as i32);
    assert!(cycles(&schedule) < 200 * 4);
    assert!(schedule.attempts().iter().any(|attempt| attempt.is_kept && attempt.stage.starts_with("occupancy")));
}

#[test]
fn occupancy_is_given_up_only_for_more_throughput() {
    let occupancy = |registers| {
        let arena = Arena::new();
        let mut program = Program::new(&arena);
        program.double_words(100, 1);
        schedule(&mut program.func, &Toy::with_registers(registers)).occupancy()
    };
    // With two registers a wave has one load under way, and with four it has three.
    assert_eq!([occupancy(4), occupancy(16)], [1, 2]);
}

#[test]
fn a_rename_takes_no_register_and_each_word_dies_alone() {
    let arena = Arena::new();
    let toy = Toy::with_registers(100);
    let mut program = Program::new(&arena);
    let base = program.constant(0);
    let [pair, copy] = [(); 2].map(|()| program.func.new_vreg_in(RegClass(1)));
    let [low, high] = [0, 1].map(|word| program.load(base, word));
    let at = Position::End(program.block);
    let halves = [0, 1].map(|word| SubReg::words(word, 1));
    program.func.insert(
        at,
        G::RegSequence,
        &[Operand::def(pair), low.into(), halves[0].into(), high.into(), halves[1].into()],
        Loc::NONE,
    );
    program.func.insert(at, G::Copy, &[Operand::def(copy), pair.into()], Loc::NONE);
    let sum = program.value(Op::Add, &[RegOperand::new(copy).part(halves[0]).into()]);
    let sum = program.add(sum, high);
    program.store(sum, base, 0);
    assert_eq!(schedule(&mut program.func, &toy).peak()[0], 3);
}

#[test]
fn a_value_that_passes_through_a_block_counts_once_whatever_its_names() {
    let arena = Arena::new();
    let toy = Toy::with_registers(100);
    let mut program = Program::new(&arena);
    let base = program.constant(0);
    let loaded = program.load(base, 0);
    let copy = program.func.new_vreg_in(WORD);
    program.func.insert(Position::End(program.block), G::Copy, &[Operand::def(copy), loaded.into()], Loc::NONE);
    for stored in [base, loaded, base, copy, base] {
        let next = program.func.new_block();
        program.func.add_edge(Flow::Wave, program.block, next);
        program.block = next;
        program.store(stored, base, 0);
    }
    let schedule = Schedule::new(&program.func, &toy);
    let entries: Vec<i32> = schedule.regions().iter().map(|region| region.entry[0]).collect();
    assert_eq!(entries, [0, 2, 2, 2, 2, 1]);
}

struct Reverse;

impl Mutation for Reverse {
    fn apply(&self, _: &Function, dag: &mut RegionDag) {
        let nodes: Vec<_> = dag.nodes().collect();
        assert!(dag.order(nodes[2], nodes[1]) && dag.order(nodes[3], nodes[2]));
        assert!(!dag.order(nodes[1], nodes[3]), "a cycle of artificial edges");
        assert!(!dag.order(nodes[1], nodes[0]), "a cycle through a data edge");
    }
}

#[test]
fn a_mutation_may_reverse_the_source_order_but_closes_no_cycle() {
    let arena = Arena::new();
    let toy = Toy { registers: 100, mutations: &[&Reverse] };
    let mut program = Program::new(&arena);
    let base = program.constant(0);
    let loaded = [0, 8, 16].map(|word| program.load(base, word));
    schedule(&mut program.func, &toy);
    let results: Vec<VReg> = program.func.all_insts().map(|inst| program.func[inst].result()).collect();
    assert_eq!(results, [base, loaded[2], loaded[1], loaded[0]]);
}

#[test]
fn neighbouring_loads_issue_together() {
    let arena = Arena::new();
    let toy = Toy::with_registers(100);
    let mut program = Program::new(&arena);
    let base = program.constant(0);
    for word in [0, 100, 1, 101] {
        let value = program.load(base, word);
        program.add(value, value);
    }
    schedule(&mut program.func, &toy);
    let offsets: Vec<i64> =
        program.func.all_insts().filter_map(|inst| program.func[inst].operands().get(2)?.imm()).collect();
    assert_eq!(offsets, [0, 4, 400, 404]);
}

/// A loop that needs twelve addresses, each of them a constant from one base.
fn loop_over_addresses(arena: &Arena) -> Function<'_> {
    let mut program = Program::new(arena);
    let entry = program.block;
    let base = program.constant(0);
    let addresses: Vec<VReg> =
        (0..12).map(|index| program.value(Op::Add, &[base.into(), Operand::Imm(index)])).collect();
    program.block = program.func.new_block();
    program.func.add_edge(Flow::Wave, entry, program.block);
    program.func.add_edge(Flow::Wave, program.block, program.block);
    for address in addresses {
        program.store(address, address, 0);
    }
    program.func
}

#[test]
fn rematerialisation_gains_occupancy() {
    let arena = Arena::new();
    let toy = Toy::with_registers(20);
    let mut func = loop_over_addresses(&arena);
    assert_eq!(Schedule::new(&func, &toy).occupancy(), 1);
    let mut schedule = Schedule::new(&func, &toy);
    schedule.rewrite(&mut func, &mut Rematerialize::to_fit());
    assert_eq!(schedule.occupancy(), 2);
    assert_eq!(ops(&func).iter().filter(|&&op| op == Op::Add).count(), 12);
}

type Snapshot = Vec<(Inst, Opcode, Vec<Operand>, Vec<Option<RegClass>>)>;

fn snapshot(func: &Function) -> Snapshot {
    let classes = |inst: Inst| func[inst].regs().filter_map(RegOperand::vreg).map(|reg| func.class(reg)).collect();
    func.all_insts().map(|inst| (inst, func[inst].opcode, func[inst].operands().to_vec(), classes(inst))).collect()
}

/// Uses every kind of edit, to no advantage.
struct Meddle(bool);

impl Rewrite for Meddle {
    fn name(&self) -> &'static str {
        "meddle"
    }

    fn propose(&mut self, _: &Schedule, func: &mut Edits) {
        if std::mem::take(&mut self.0) {
            let insts = func.all_insts().collect::<Vec<_>>();
            let extra = func.new_vreg(WORD);
            func.set_class(func[insts[1]].result(), RegClass(1));
            func.insert(
                Position::Before(insts[1]),
                Opcode::Target(Op::Constant as u16),
                &[Operand::def(extra), 7.into()],
                insts[1],
            );
            func.set_operand(insts[2], 1, extra.into());
            func.set_opcode(insts[2], Opcode::Target(Op::Load as u16));
            func.rewrite(insts[4], G::ImplicitDef.into(), &[Operand::def(func[insts[4]].result())]);
            func.move_to(insts[3], Position::Before(insts[1]));
        }
    }
}

#[test]
fn a_rewrite_that_loses_leaves_the_function_identical() {
    let arena = Arena::new();
    let toy = Toy::with_registers(100);
    let mut func = loop_over_addresses(&arena);
    let before = snapshot(&func);
    let mut schedule = Schedule::new(&func, &toy);
    schedule.rewrite(&mut func, &mut Meddle(true));
    assert!(matches!(schedule.attempts(), [attempt] if attempt.stage == "meddle" && !attempt.is_kept));
    assert_eq!(snapshot(&func), before);
}

#[test]
fn a_huge_block_has_a_linear_graph() {
    let arena = Arena::new();
    let toy = Toy::with_registers(256);
    let mut program = Program::new(&arena);
    program.double_words(33_333, 1500);
    let schedule = schedule(&mut program.func, &toy);
    assert!(schedule.dag().graph().edge_count() < 4 * schedule.dag().graph().node_count());
    assert!(schedule.peak()[0] <= 128);
}
