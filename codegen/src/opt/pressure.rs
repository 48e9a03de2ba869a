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
    let mut intervals: Table<VReg, (usize, usize)> = func.vreg_table((0, 0));
    // The places of each block's first and last instructions, counted from one.
    let (mut spans, mut count) = (func.block_table((0, 0)), 0);
    for &block in loops.order() {
        let first = count + 1;
        for inst in func.insts(block) {
            count += 1;
            func[inst].results().for_each(|reg| intervals[reg].0 = count);
        }
        spans[block] = (first, count);
    }
    let mut use_at = |reg: VReg, block: Block, place: usize| {
        let (start, end) = &mut intervals[reg];
        let enclosing = loops.enclosing(block).map(|id| loops.blocks(id));
        let outermost = enclosing.take_while(|blocks| *start < spans[blocks[0]].0).last();
        *end = outermost.and_then(|blocks| blocks.last()).map_or(place, |&last| spans[last].1).max(*end);
    };
    for &block in loops.order() {
        for (place, data) in (spans[block].0..).zip(func.insts(block).map(|inst| &func[inst])) {
            match data.is_phi() {
                true => data.uses().zip(data.blocks()).for_each(|(reg, pred)| use_at(reg, pred, spans[pred].1)),
                false => data.uses().for_each(|reg| use_at(reg, block, place)),
            }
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
    for &block in loops.order() {
        for change in &changes[spans[block].0..=spans[block].1] {
            live += change;
            pressures[block] = live.max(pressures[block]);
        }
    }
    pressures
}
