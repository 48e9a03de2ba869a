//! The names that AMDGPU gives a meaning in LLVM IR: intrinsics, calling conventions and scopes.
//!
//! Each intrinsic is a [`Builtin`], and everything that is known of it is in its [`Row`] of the [`table`]. The reader,
//! the legalizer, the choice of bank, selection and the check of edited MIR all read that row.

mod build;
mod dialect;
mod names;
mod row;
mod signature;
mod table;
#[cfg(test)]
mod tests;

pub(crate) use build::{builtin, builtin_statement, same_type};
pub(crate) use dialect::{Amdgcn, LAYOUT};
pub(crate) use row::{BufferAccess, BufferKind, Lanes, Lowering, Role, Traits};
pub(crate) use table::Builtin;

use comber_amdgpu_mc::Opcode;
use comber_mir::{Effects, InstData, Intrinsic, Operand};

use crate::info::gpu::opcode_at;

/// The ids below this one are rows of the table. Those from here on stand for opcodes.
const FIRST_OPCODE_ID: u16 = Builtin::ALL.len() as u16;

impl Builtin {
    /// The intrinsic that an instruction calls.
    #[inline]
    pub fn of(data: &InstData) -> Option<Builtin> {
        Builtin::with_id(data.intrinsic()?.id)
    }

    #[inline]
    fn with_id(id: u16) -> Option<Builtin> {
        Builtin::ALL.get(usize::from(id)).copied()
    }

    /// The operand by which generic MIR calls it.
    pub fn intrinsic(self) -> Intrinsic {
        Intrinsic { id: self as u16, effects: self.row().effects }
    }

    #[inline]
    pub fn has(self, traits: Traits) -> bool {
        self.row().traits.intersects(traits)
    }

    /// Its opcode, if it always becomes one instruction.
    #[inline]
    pub fn opcode(self) -> Option<Opcode> {
        match self.row().lowering {
            Lowering::Instruction(opcode) => Some(opcode),
            _ => None,
        }
    }
}

impl BufferAccess {
    /// What an instruction does, if it calls a buffer intrinsic.
    #[inline]
    pub fn of(data: &InstData) -> Option<BufferAccess> {
        match Builtin::of(data)?.row().lowering {
            Lowering::Buffer(access) => Some(access),
            _ => None,
        }
    }

    /// The intrinsic that does this, if there is one.
    pub fn builtin(self) -> Option<Builtin> {
        Builtin::ALL.iter().copied().find(|builtin| builtin.row().lowering == Lowering::Buffer(self))
    }
}

fn opcode_intrinsic(opcode: Opcode) -> Intrinsic {
    Intrinsic { id: FIRST_OPCODE_ID + opcode.index(), effects: Effects::empty() }
}

fn opcode_with_id(id: u16) -> Option<Opcode> {
    id.checked_sub(FIRST_OPCODE_ID).map(opcode_at)
}

/// An operand of a generic instruction that names the opcode to select for it.
pub(crate) fn opcode_operand(opcode: Opcode) -> Operand {
    opcode_intrinsic(opcode).into()
}

/// The inverse of [`opcode_operand`].
pub(crate) fn named_opcode(operand: Operand) -> Option<Opcode> {
    match operand {
        Operand::Intrinsic(intrinsic) => opcode_with_id(intrinsic.id),
        _ => None,
    }
}

/// The opcodes that legalization has chosen for an atomic or a buffer access. They are its last two operands.
#[derive(Clone, Copy)]
pub(crate) struct AccessOpcodes {
    pub if_result_used: Opcode,
    pub if_result_unused: Opcode,
}

impl AccessOpcodes {
    /// For an access that has one form, whatever becomes of its result.
    pub fn always(opcode: Opcode) -> Self {
        AccessOpcodes { if_result_used: opcode, if_result_unused: opcode }
    }

    pub fn of(data: &InstData) -> Option<Self> {
        let &[used, unused] = data.args().last_chunk()?;
        Some(AccessOpcodes { if_result_used: named_opcode(used)?, if_result_unused: named_opcode(unused)? })
    }

    pub fn operands(self) -> [Operand; 2] {
        [opcode_operand(self.if_result_used), opcode_operand(self.if_result_unused)]
    }
}
