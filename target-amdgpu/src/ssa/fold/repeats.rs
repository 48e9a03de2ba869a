//! Finds the instructions that only give M0 or SCC the value that it has.

use comber_amdgpu_mc::{Flags, Format, Opcode};
use comber_mir::{InstData, Operand, PhysReg, RegOperand};

use super::moves::is_move;
use crate::info::instr::TargetInst;
use crate::info::registers::{M0, SCC};

#[derive(Clone, Copy, PartialEq)]
struct Comparison {
    opcode: Opcode,
    sources: [Operand; 2],
}

/// What the two registers are known to hold at some point of a block. Each instruction must be shown to it, in order.
#[derive(Default)]
pub(super) struct HeldValues {
    m0: Option<Operand>,
    scc: Option<Comparison>,
}

fn may_write(data: &InstData, reg: PhysReg) -> bool {
    data.is(Flags::CALL) || data.regs().any(|operand| operand.is_def() && operand.phys() == Some(reg))
}

/// The constant or the virtual register that an instruction moves, without flags.
fn moved_value(data: &InstData) -> Option<Operand> {
    match *data.args().first()? {
        source if !is_move(data) || source.phys().is_some() => None,
        Operand::Reg(reg) => Some(RegOperand::new(reg.reg).part(reg.sub).into()),
        source => Some(source),
    }
}

/// The scalar comparison that an instruction is, unless it reads a physical register, which may have changed.
fn comparison(data: &InstData) -> Option<Comparison> {
    let opcode = data.mc().filter(|opcode| opcode.desc().format == Format::Sopc)?;
    let sources: [Operand; 2] = *data.operands().first_chunk()?;
    if sources.iter().any(|source| source.phys().is_some()) {
        return None;
    }
    Some(Comparison { opcode, sources })
}

impl HeldValues {
    pub fn repeats_m0(&mut self, data: &InstData) -> bool {
        if !may_write(data, M0) {
            return false;
        }
        let before = self.m0;
        self.m0 = moved_value(data);
        before.is_some() && self.m0 == before
    }

    /// Selection makes a comparison anew for each of its users.
    pub fn repeats_comparison(&mut self, data: &InstData) -> bool {
        if data.is(Flags::VALU) || !may_write(data, SCC) {
            return false;
        }
        let before = self.scc;
        self.scc = comparison(data);
        before.is_some() && self.scc == before
    }
}
