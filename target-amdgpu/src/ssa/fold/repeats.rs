//! Finds the instructions that only give M0 or SCC the value that it has.

use comber_amdgpu_mc::{Flags, Format, Opcode};
use comber_mir::{InstData, Operand, PhysReg, RegOperand};

use super::moves::is_move;
use crate::info::instr::TargetInst;
use crate::info::registers::{EXEC, M0, SCC};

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

/// Which of the registers that the pass follows an instruction names as written.
#[derive(Clone, Copy, Default)]
pub(super) struct Writes {
    m0: bool,
    scc: bool,
    pub exec: bool,
}

impl Writes {
    #[inline]
    pub fn add(&mut self, reg: PhysReg) {
        self.m0 |= reg == M0;
        self.scc |= reg == SCC;
        self.exec |= reg.overlaps(EXEC);
    }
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
    #[inline]
    pub fn repeats_m0(&mut self, data: &InstData, writes: Writes) -> bool {
        if !writes.m0 && !data.is(Flags::CALL) {
            return false;
        }
        let before = self.m0;
        self.m0 = moved_value(data);
        before.is_some() && self.m0 == before
    }

    /// Selection makes a comparison anew for each of its users.
    #[inline]
    pub fn repeats_comparison(&mut self, data: &InstData, writes: Writes) -> bool {
        if data.is(Flags::VALU) || !(writes.scc || data.is(Flags::CALL)) {
            return false;
        }
        let before = self.scc;
        self.scc = comparison(data);
        before.is_some() && self.scc == before
    }
}
