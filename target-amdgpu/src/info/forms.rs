//! Which of an instruction's opcodes a processor has. Tables name one, and passes ask here for the one to emit.

use comber_amdgpu_mc::{Opcode, op};

use crate::info::gpu::Gpu;

/// An opcode that some processors have in place of this one, where the instruction table does not relate the two.
fn twin(opcode: Opcode) -> Option<Opcode> {
    Some(match opcode {
        op::V_ALIGNBIT_B32_fake16_e64 => op::V_ALIGNBIT_B32_opsel_e64,
        op::V_ALIGNBYTE_B32_fake16_e64 => op::V_ALIGNBYTE_B32_opsel_e64,
        op::V_ADD_F64_e64 => op::V_ADD_F64_pseudo_e64,
        op::V_MUL_F64_e64 => op::V_MUL_F64_pseudo_e64,
        op::V_MIN_F64_e64 => op::V_MIN_NUM_F64_e64,
        op::V_MAX_F64_e64 => op::V_MAX_NUM_F64_e64,
        op::V_LSHLREV_B64_e64 => op::V_LSHLREV_B64_pseudo_e64,
        op::V_CVT_PK_FP8_F32_e64 => op::V_CVT_PK_FP8_F32_fake16_e64,
        op::V_CVT_PK_BF8_F32_e64 => op::V_CVT_PK_BF8_F32_fake16_e64,
        op::LDS_PARAM_LOAD => op::DS_PARAM_LOAD,
        _ => return None,
    })
}

impl Gpu {
    /// The same instruction as this processor has it, if it does. The operands may differ.
    #[inline]
    pub fn form_of(&self, opcode: Opcode) -> Option<Opcode> {
        if opcode.is_available(self) { Some(opcode) } else { self.other_form_of(opcode) }
    }

    fn other_form_of(&self, opcode: Opcode) -> Option<Opcode> {
        twin(opcode).and_then(|twin| twin.for_subtarget(self)).or_else(|| opcode.for_subtarget(self))
    }
}
