//! Turns each switch into a binary search over its cases. Needs generic SSA form, and keeps edges up to date.
//!
//! Neighbouring cases with one target are tested together. A test is left out where the earlier ones have decided it.

use std::ops::RangeInclusive;

use comber_mir::{Block, Builder, Function, G, Inst, IntPredicate, Position, VReg};
use rustc_hash::FxHashMap;

/// Up to this many cases are tried one by one.
const LINEAR_CASES: usize = 3;

/// Values in a row, as unsigned numbers, that lead to one block.
struct Case {
    values: RangeInclusive<u128>,
    target: Block,
}

/// A block that is to choose among some cases, and the values that can reach it.
struct Choice<'c> {
    block: Block,
    cases: &'c [Case],
    possible: RangeInclusive<u128>,
}

/// Afterwards the function has no switch.
pub fn lower_switches(func: &mut Function) {
    if !func.may_have(G::Switch) {
        return;
    }
    let ends = func.layout().iter().map(|&block| func.terminator(block));
    let switches: Vec<Inst> = ends.filter(|&end| func[end].opcode == G::Switch).collect();
    for &switch in &switches {
        lower(func, switch);
    }
    if !switches.is_empty() {
        func.recompute_edges();
    }
}

fn lower(func: &mut Function, switch: Inst) {
    let block = func[switch].block();
    let loc = func[switch].loc;
    let value = func[switch].arg(0);
    let landings = add_landings(func, switch);
    let default = landings[&func[switch].block_arg(1)];
    let cases = sorted_cases(func, switch, &landings);
    func.erase(switch);

    let highest = func.ty(value).element_mask();
    let is_highest = |case: &Case| *case.values.end() == highest;
    let mut work = vec![Choice { block, cases: &cases, possible: 0..=highest }];
    while let Some(choice) = work.pop() {
        let b = &mut Builder::new(func, Position::End(choice.block), loc);
        match choice.cases {
            [] => {
                b.br(default);
            }
            // The default keeps an edge even if the cases cover every value, so that no block becomes unreachable.
            [only] if only.values == choice.possible && !is_highest(only) => {
                b.br(only.target);
            }
            cases if cases.len() <= LINEAR_CASES => work.push(test_first_case(b, value, choice)),
            _ => work.extend(bisect(b, value, choice)),
        }
    }
}

/// Several comparisons may lead to one target, whose phis must still see one predecessor. So each gets a landing.
fn add_landings(func: &mut Function, switch: Inst) -> FxHashMap<Block, Block> {
    let block = func[switch].block();
    let loc = func[switch].loc;
    let mut landings = FxHashMap::default();
    for target in func.succs(block).to_vec() {
        let landing = func.new_block();
        Builder::new(func, Position::End(landing), loc).br(target);
        func.rename_incoming(target, block, landing);
        landings.insert(target, landing);
    }
    landings
}

fn sorted_cases(func: &Function, switch: Inst, landings: &FxHashMap<Block, Block>) -> Vec<Case> {
    let data = &func[switch];
    let mut single: Vec<(u128, Block)> = Vec::new();
    for (constant, target) in data.uses().zip(data.blocks()).skip(1) {
        single.push((func.bits_of(constant).unwrap_or(0), landings[&target]));
    }
    single.sort_by_key(|&(bits, _)| bits);
    let runs = single.chunk_by(|&(low, left), &(high, right)| high - low == 1 && left == right);
    runs.map(|run| Case { values: run[0].0..=run[run.len() - 1].0, target: run[0].1 }).collect()
}

fn compare(b: &mut Builder, predicate: IntPredicate, value: VReg, bound: u128) -> VReg {
    let ty = b.ty(value);
    let bound = b.bits(ty, bound);
    b.icmp(predicate, value, bound)
}

/// Returns the choice among the other cases.
fn test_first_case<'c>(b: &mut Builder, value: VReg, choice: Choice<'c>) -> Choice<'c> {
    let (case, rest) = choice.cases.split_first().expect("there is a case");
    let (low, high) = case.values.clone().into_inner();
    let is_lowest = low == *choice.possible.start();
    let found = if low == high {
        compare(b, IntPredicate::Eq, value, low)
    } else if is_lowest {
        compare(b, IntPredicate::Ule, value, high)
    } else {
        let ty = b.ty(value);
        let first = b.bits(ty, low);
        let distance = b.binary(G::Sub, value, first);
        compare(b, IntPredicate::Ule, distance, high - low)
    };
    let block = b.new_block();
    b.cond_br(found, case.target, block);
    let possible = if is_lowest { high.saturating_add(1)..=*choice.possible.end() } else { choice.possible };
    Choice { block, cases: rest, possible }
}

fn bisect<'c>(b: &mut Builder, value: VReg, choice: Choice<'c>) -> [Choice<'c>; 2] {
    let (low_cases, high_cases) = choice.cases.split_at(choice.cases.len() / 2);
    let middle = *high_cases[0].values.start();
    let is_low = compare(b, IntPredicate::Ult, value, middle);
    let low = Choice { block: b.new_block(), cases: low_cases, possible: *choice.possible.start()..=middle - 1 };
    let high = Choice { block: b.new_block(), cases: high_cases, possible: middle..=*choice.possible.end() };
    b.cond_br(is_low, low.block, high.block);
    [low, high]
}
