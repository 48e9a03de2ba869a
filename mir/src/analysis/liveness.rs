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

#[derive(Clone, Copy)]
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

impl Liveness {
    pub fn new(func: &Function, machine: &dyn Machine) -> Self {
        let (events, crossing) = scan(func, machine);
        let (mut live_in, mut live_out) = (Vec::new(), Vec::new());
        let mut states: Table<Block, BlockState> = func.block_table(BlockState::default());
        let (mut touched, mut work) = (Vec::new(), Vec::new());
        for reg in crossing {
            let Some(class) = func.class(reg) else { continue };
            let flow = machine.banks()[usize::from(machine.class_info(class).bank)].flow;
            for &(block, event, lanes) in &events[reg] {
                match event {
                    Event::Defined => {
                        states[block].defined |= lanes;
                        touched.push(block);
                    }
                    Event::Exposed | Event::PhiUse => work.push((block, event, lanes)),
                }
            }
            while let Some((block, event, mut lanes)) = work.pop() {
                let state = &mut states[block];
                touched.push(block);
                if let Event::PhiUse = event {
                    state.live_out |= lanes;
                    lanes &= !state.defined;
                }
                lanes &= !state.live_in;
                if lanes != 0 {
                    state.live_in |= lanes;
                    work.extend(func.preds_in(flow, block).iter().map(|&pred| (pred, Event::PhiUse, lanes)));
                }
            }
            for block in touched.drain(..) {
                let state = std::mem::take(&mut states[block]);
                live_in.extend((state.live_in != 0).then_some((block, (reg, state.live_in))));
                live_out.extend((state.live_out != 0).then_some((block, (reg, state.live_out))));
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
                let is_local = |reg: VReg| defined[reg] == (block, LaneMask::MAX);
                let distant = data.regs().filter(|used| used.is_read() && !used.vreg().is_none_or(is_local));
                for (reg, lanes) in distant.filter_map(lanes_of) {
                    let exposed = if defined[reg].0 == block { lanes & !defined[reg].1 } else { lanes };
                    if exposed != 0 {
                        expose(reg, (block, Event::Exposed, exposed));
                    }
                }
            }
            for def in data.regs().filter(|reg| reg.is_def()) {
                let Some((reg, lanes)) = lanes_of(def) else { continue };
                let lanes = if def.flags.contains(RegFlags::UNDEF) { LaneMask::MAX } else { lanes };
                if is_ssa {
                    defined[reg] = (block, LaneMask::MAX);
                } else {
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
