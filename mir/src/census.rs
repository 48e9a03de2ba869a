//! Which generic operations a function may contain, so that a pass with nothing to do knows it without a walk.

use smallvec::SmallVec;

use crate::{Function, G, Opcode, Operand};

/// How many different intrinsics there is room for without an allocation.
const FEW_INTRINSICS: usize = 32;

/// All that a function has ever been given. Erasing an instruction takes nothing out.
pub(crate) struct Census {
    opcodes: [bool; G::ALL.len()],
    intrinsics: SmallVec<[u16; FEW_INTRINSICS]>,
}

impl Census {
    pub fn new() -> Self {
        Census { opcodes: [false; G::ALL.len()], intrinsics: SmallVec::new() }
    }

    #[inline(always)]
    pub fn note(&mut self, opcode: Opcode, operands: &[Operand]) {
        let Opcode::Generic(opcode) = opcode else { return };
        self.opcodes[opcode as usize] = true;
        if opcode == G::Intrinsic {
            self.note_callee(operands);
        }
    }

    #[inline(never)]
    fn note_callee(&mut self, operands: &[Operand]) {
        if let Some(Operand::Intrinsic(callee)) = operands.iter().find(|operand| operand.reg().is_none())
            && !self.intrinsics.contains(&callee.id)
        {
            self.intrinsics.push(callee.id);
        }
    }
}

impl Function<'_> {
    /// Whether an instruction may have this opcode: whether any was ever inserted or rewritten with it. An assignment
    /// to an instruction's field goes unnoticed.
    #[inline]
    pub fn may_have(&self, opcode: G) -> bool {
        self.census.opcodes[opcode as usize]
    }

    /// The ids of the intrinsics that it may call, in the same sense.
    #[inline]
    pub fn intrinsic_ids(&self) -> &[u16] {
        &self.census.intrinsics
    }
}
