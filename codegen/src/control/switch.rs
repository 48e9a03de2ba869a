//! Turns each switch into a binary search over its cases. Needs generic SSA form, and keeps edges up to date.

use comber_mir::{Block, Builder, Function, G, Inst, IntPredicate, Position, VReg};

/// Up to this many cases are tried one by one.
const LINEAR_CASES: usize = 3;

pub fn lower_switches(func: &mut Function) {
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
    let (block, loc) = (func[switch].block(), func[switch].loc);
    // Several comparisons may lead to one target, whose phis must still see one predecessor.
    let mut landings = rustc_hash::FxHashMap::default();
    for target in func.succs(block).to_vec() {
        let landing = func.new_block();
        Builder::new(func, Position::End(landing), loc).br(target);
        func.rename_incoming(target, block, landing);
        landings.insert(target, landing);
    }
    let data = &func[switch];
    let (value, default) = (data.arg(0), landings[&data.block_arg(1)]);
    let mut cases: Vec<(VReg, Block)> = data.uses().zip(data.blocks().map(|to| landings[&to])).skip(1).collect();
    cases.sort_by_key(|&(case, _)| func.bits_of(case));
    func.erase(switch);

    let mut work = vec![(block, &cases[..])];
    while let Some((block, cases)) = work.pop() {
        let mut b = Builder::new(func, Position::End(block), loc);
        let mut search = |b: &mut Builder, cases| {
            let block = b.new_block();
            work.push((block, cases));
            block
        };
        match cases {
            [] => b.br(default),
            [(case, target), rest @ ..] if cases.len() <= LINEAR_CASES => {
                let (found, next) = (b.icmp(IntPredicate::Eq, value, *case), search(&mut b, rest));
                b.cond_br(found, *target, next)
            }
            _ => {
                let (low, high) = cases.split_at(cases.len() / 2);
                let is_low = b.icmp(IntPredicate::Ult, value, high[0].0);
                let (low, high) = (search(&mut b, low), search(&mut b, high));
                b.cond_br(is_low, low, high)
            }
        };
    }
}
