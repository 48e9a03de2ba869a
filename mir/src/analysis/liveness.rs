//! Which lanes of which virtual registers are live across block boundaries.
//!
//! Needs a class on every register, but not SSA form. Each register is followed up from its uses along the graph of
//! its bank, so the cost is the total size of the live sets. A phi uses its values at the end of their predecessors,
//! and its result is not live into its block.

use crate::target::Machine;
use crate::{Block, Function, LaneMask, Lists, Properties, RegFlags, RegOperand, Table, VReg};

pub struct Liveness {
    live_in: Lists<Block, (VReg, LaneMask)>,
    live_out: Lists<Block, (VReg, LaneMask)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Event {
    /// Lanes that the block reads before it writes them.
    Exposed,
    /// Lanes that a phi of a successor reads.
    PhiUse,
    Defined,
}

type Events = Lists<VReg, (Block, Event, LaneMask)>;

#[derive(Clone, Copy, Default)]
struct BlockState {
    defined: LaneMask,
    live_in: LaneMask,
    live_out: LaneMask,
}

/// One register's way up from its uses.
struct Walk {
    states: Table<Block, BlockState>,
    touched: Vec<Block>,
    /// Lanes that have been found live into a block, and that its predecessors have yet to hear of.
    work: Vec<(Block, LaneMask)>,
}

impl Walk {
    #[inline(always)]
    fn state(&mut self, block: Block) -> &mut BlockState {
        let state = &mut self.states[block];
        if state.defined | state.live_in | state.live_out == 0 {
            self.touched.push(block);
        }
        state
    }

    /// Makes lanes live at the end of a block, or else only at its start.
    #[inline(always)]
    fn reach(&mut self, block: Block, mut lanes: LaneMask, is_at_end: bool) {
        let state = self.state(block);
        if is_at_end {
            state.live_out |= lanes;
            lanes &= !state.defined;
        }
        lanes &= !state.live_in;
        if lanes != 0 {
            state.live_in |= lanes;
            self.work.push((block, lanes));
        }
    }
}

impl Liveness {
    pub fn new(func: &Function, machine: &dyn Machine) -> Self {
        let (events, crossing) = scan(func, machine);
        let (mut live_in, mut live_out) = (Vec::new(), Vec::new());
        let mut walk = Walk { states: func.block_table(BlockState::default()), touched: Vec::new(), work: Vec::new() };
        for reg in crossing {
            let Some(class) = func.class(reg) else { continue };
            let flow = machine.banks()[usize::from(machine.class_info(class).bank)].flow;
            for &(block, _, lanes) in events[reg].iter().filter(|event| event.1 == Event::Defined) {
                walk.state(block).defined |= lanes;
            }
            for &(block, event, lanes) in events[reg].iter().filter(|event| event.1 != Event::Defined) {
                walk.reach(block, lanes, event == Event::PhiUse);
            }
            while let Some((block, lanes)) = walk.work.pop() {
                func.preds_in(flow, block).iter().for_each(|&pred| walk.reach(pred, lanes, true));
            }
            for block in walk.touched.drain(..) {
                let state = std::mem::take(&mut walk.states[block]);
                for (list, lanes) in [(&mut live_in, state.live_in), (&mut live_out, state.live_out)] {
                    if lanes != 0 {
                        list.push((block, (reg, lanes)));
                    }
                }
            }
        }
        Liveness { live_in: Lists::group(&live_in), live_out: Lists::group(&live_out) }
    }

    pub fn live_in(&self, block: Block) -> &[(VReg, LaneMask)] {
        &self.live_in[block]
    }

    pub fn live_out(&self, block: Block) -> &[(VReg, LaneMask)] {
        &self.live_out[block]
    }
}

/// What each block does to the registers that cross a boundary, and those registers.
fn scan(func: &Function, machine: &dyn Machine) -> (Events, Vec<VReg>) {
    let (classes, is_ssa) = (machine.classes(), func.properties.contains(Properties::SSA));
    let lanes_of = |operand: RegOperand| {
        let reg = operand.vreg()?;
        Some((reg, operand.sub.lanes(classes[usize::from(func.class(reg)?.0)].units)))
    };
    let mut events = Vec::with_capacity(func.inst_count());
    let mut defined: Table<VReg, (Block, LaneMask)> = func.vreg_table(Default::default());
    let (mut crosses, mut crossing) = (func.vreg_table(false), Vec::new());
    for &block in func.layout() {
        for data in func.insts(block).map(|inst| &func[inst]) {
            let mut expose = |reg: VReg, event: (Block, Event, LaneMask)| {
                events.push((reg, event));
                crossing.extend((!std::mem::replace(&mut crosses[reg], true)).then_some(reg));
            };
            if data.is_phi() {
                for (value, pred) in data.incoming().filter(|(value, _)| value.is_read()) {
                    lanes_of(value).inspect(|&(reg, lanes)| expose(reg, (pred, Event::PhiUse, lanes)));
                }
            } else {
                for used in data.regs() {
                    let Some(reg) = used.vreg().filter(|_| used.is_read()) else { continue };
                    let unwritten = if defined[reg].0 == block { !defined[reg].1 } else { LaneMask::MAX };
                    if unwritten != 0
                        && let Some((_, lanes)) = lanes_of(used).filter(|(_, lanes)| lanes & unwritten != 0)
                    {
                        expose(reg, (block, Event::Exposed, lanes & unwritten));
                    }
                }
            }
            for def in data.regs().filter(|reg| reg.is_def()) {
                if is_ssa {
                    def.vreg().inspect(|&reg| defined[reg] = (block, LaneMask::MAX));
                } else if let Some((reg, lanes)) = lanes_of(def) {
                    let lanes = if def.flags.contains(RegFlags::UNDEF) { LaneMask::MAX } else { lanes };
                    defined[reg] = (block, if defined[reg].0 == block { defined[reg].1 | lanes } else { lanes });
                    events.push((reg, (block, Event::Defined, lanes)));
                }
            }
        }
    }
    if is_ssa {
        let is_defined = |reg: &&VReg| defined[**reg].1 != 0;
        events.extend(
            crossing.iter().filter(is_defined).map(|&reg| (reg, (defined[reg].0, Event::Defined, LaneMask::MAX))),
        );
    } else {
        events.retain(|&(reg, _)| crosses[reg]);
    }
    (Lists::group(&events), crossing)
}
