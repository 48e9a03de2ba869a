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
    let mut intervals: Table<VReg, (u32, u32)> = func.vreg_table((0, 0));
    // The places of each block's first and last instructions, counted from one.
    let (mut spans, mut count) = (func.block_table((0, 0)), 0);
    // The uses that may make a value outlive a loop, or come before its definition.
    let mut distant = Vec::new();
    for &block in loops.order() {
        let first = count + 1;
        for data in func.insts(block).map(|inst| &func[inst]) {
            count += 1;
            data.results().for_each(|reg| intervals[reg].0 = count);
            if data.is_phi() {
                distant.extend(data.uses().zip(data.blocks()).map(|(reg, pred)| (reg, pred, None)));
                continue;
            }
            for reg in data.uses() {
                match intervals[reg].0 {
                    start if start >= first => intervals[reg].1 = count,
                    _ if matches!(func.def(reg), Def::Constant(_)) => {}
                    _ => distant.push((reg, block, Some(count))),
                }
            }
        }
        spans[block] = (first, count);
    }
    for (reg, block, place) in distant {
        let (start, end) = &mut intervals[reg];
        let enclosing = loops.enclosing(block).map(|id| loops.blocks(id));
        let outermost = enclosing.take_while(|blocks| *start < spans[blocks[0]].0).last();
        let loop_end = outermost.and_then(|blocks| blocks.last()).map(|&last| spans[last].1);
        *end = loop_end.or(place).unwrap_or(spans[block].1).max(*end);
    }
    let mut changes = vec![0; count as usize + 1];
    for reg in
        func.vregs().filter(|&reg| intervals[reg].0 < intervals[reg].1 && !matches!(func.def(reg), Def::Constant(_)))
    {
        let ((start, end), weight) = (intervals[reg], weight(func.ty(reg)));
        changes[start as usize] += weight;
        changes[end as usize] -= weight;
    }
    let (mut pressures, mut live) = (func.block_table(0), changes[0]);
    for &block in loops.order() {
        for change in &changes[spans[block].0 as usize..=spans[block].1 as usize] {
            live += change;
            pressures[block] = live.max(pressures[block]);
        }
    }
    pressures
}
