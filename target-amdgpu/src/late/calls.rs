//! How the passes for waits and hazards treat the places where other code takes over.

use comber_amdgpu_mc::{Desc, Flags};
use comber_mir::InstData;

use crate::info::instr::TargetInst;

/// What happens at a call, at a return, at a callee's start, and where a shader runs on into its epilogue.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Calls {
    /// Loads and hazards are waited out there, since the code on the other side does not know of them.
    Guarded,
    /// Nothing is added for the sake of other code.
    Ignored,
}

impl Calls {
    /// The description of an instruction that hardware executes, or of a guarded exit that emits no code.
    #[inline]
    pub(super) fn issued_or_exit(self, data: &InstData) -> Option<&'static Desc> {
        let desc = data.mc()?.desc();
        if !desc.is(Flags::META) {
            return Some(desc);
        }
        if self == Calls::Guarded && desc.is(Flags::RETURN) { Some(desc) } else { None }
    }

    /// Whether this is a guarded instruction after which the wave goes on in other code.
    #[inline]
    pub(super) fn leaves_function(self, desc: &Desc) -> bool {
        if self == Calls::Ignored || !desc.is(Flags::CALL | Flags::RETURN) {
            return false;
        }
        let has_address = desc.operands().iter().any(|info| info.is_register());
        has_address || desc.is(Flags::META)
    }
}
