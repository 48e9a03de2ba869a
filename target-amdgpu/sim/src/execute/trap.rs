//! How a wave ends after a trap.
//!
//! On gfx1100 to gfx1103 `s_trap 2` does nothing in privileged mode (LLVM's `PrivEnabledTrap2NopBug`). The wave must
//! then do the trap handler's work: send the host an interrupt that names its queue, and halt.

use crate::error::Fault;
use crate::machine::Machine;
use crate::step::{Action, Control};

/// The trap that aborts a kernel.
const ABORT_TRAP: u32 = 2;
/// The queue's doorbell, which is ten bits wide.
const DOORBELL: u32 = 0x2a5;
/// The reply to a request for it. The other bits are not promised to be zero.
pub(super) const DOORBELL_REPLY: u32 = 0xdead_0000 | DOORBELL;
/// The interrupt that aborts the queue.
const ABORT_INTERRUPT: u32 = 1 << 10 | DOORBELL;

/// How far a wave is with a trap that hardware ignored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Abort {
    None,
    Owed,
    Reported,
}

impl Abort {
    /// After a trap, only scalar work may lead to the halt.
    #[inline]
    pub fn admit(self, action: &Action) -> Result<(), Fault> {
        if self == Abort::None {
            return Ok(());
        }
        match action {
            Action::Control(Control::End | Control::Barrier(_)) => Err(RUNS_ON),
            Action::Control(_) | Action::Scalar(_) => Ok(()),
            _ => Err(RUNS_ON),
        }
    }

    pub fn trap(&mut self, id: u32, machine: Machine) -> Result<(), Fault> {
        if id != ABORT_TRAP || !machine.facts.errata.ignores_abort_trap {
            return Err(Fault::Trap);
        }
        *self = Abort::Owed;
        Ok(())
    }

    pub fn interrupt(&mut self, payload: u32) -> Result<(), Fault> {
        // Any other interrupt is for a host, and there is none.
        if payload != ABORT_INTERRUPT {
            return Err(Fault::UnknownInstruction);
        }
        *self = Abort::Reported;
        Ok(())
    }

    pub fn halt(self) -> Fault {
        match self {
            Abort::Owed => Fault::Illegal("the wave halts after an ignored trap without telling the host"),
            Abort::None | Abort::Reported => Fault::Trap,
        }
    }
}

const RUNS_ON: Fault = Fault::Illegal("the wave runs on after `s_trap 2`, which does nothing in privileged mode");
