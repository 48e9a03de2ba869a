//! An estimate of register pressure on generic MIR, which knows no banks.

use comber_mir::analysis::Loops;
use comber_mir::{Block, Def, Function, Table, Type, VReg};

use super::speculation::words;

/// The registers that a value holds. A condition may be a mask of 64 lanes.
pub(super) fn weight(ty: Type) -> i64 {
    if ty == Type::I1 { 2 } else { words(ty).into() }
}

/// The most registers that are live in each block, taking each value to live over one interval of the
/// loop order.
pub(super) fn block_pressures(func: &Function, loops: &Loops) -> Table<Block, i64> {
    let (mut block_ends, mut count) = (func.block_table(0), 0);
    for &block in loops.order() {
        count += func.insts(block).count();
        block_ends[block] = count;
    }
    let insts = || (1..).zip(loops.order().iter().flat_map(|&block| func.insts(block)));
    let mut intervals: Table<VReg, (usize, usize)> = func.vreg_table((0, 0));
    let home = |reg: VReg| func.def_inst(reg).map_or(func.entry(), |def| func[def].block());
    for (place, inst) in insts() {
        let data = &func[inst];
        data.results().for_each(|reg| intervals[reg].0 = place);
        let mut preds = data.blocks().filter(|_| data.is_phi());
        for reg in data.uses() {
            let (block, place) = preds.next().map_or((data.block(), place), |pred| (pred, block_ends[pred]));
            let outermost = loops.enclosing(block).take_while(|&id| !loops.contains(id, home(reg))).last();
            let end = outermost.and_then(|id| loops.blocks(id).last()).map_or(place, |&last| block_ends[last]);
            intervals[reg].1 = intervals[reg].1.max(end);
        }
    }
    let mut changes = vec![0; count + 1];
    for reg in
        func.vregs().filter(|&reg| intervals[reg].0 < intervals[reg].1 && !matches!(func.def(reg), Def::Constant(_)))
    {
        changes[intervals[reg].0] += weight(func.ty(reg));
        changes[intervals[reg].1] -= weight(func.ty(reg));
    }
    let (mut pressures, mut live) = (func.block_table(0), changes[0]);
    for (place, inst) in insts() {
        live += changes[place];
        let pressure = &mut pressures[func[inst].block()];
        *pressure = live.max(*pressure);
    }
    pressures
}
