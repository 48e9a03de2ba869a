//! AMDGPU machine code: instruction table, encodings, assembly and code objects.

mod asm;
pub mod code_object;
mod constant;
mod decode;
mod encode;
pub mod imm;
mod inst;
mod opcode;
mod operand_code;
mod reg;
mod schema;
mod subtarget;
mod table;

pub use asm::{Names, Printed};
pub use constant::{is_inline_constant, literal_bits};
pub use decode::{DecodeError, decode};
pub use encode::{EncodeError, Fixup, OperandProblem, branch_distance, encode, encoded_size, patch_branch};
pub use inst::{Inst, Operand, RelocationKind, SymbolRef};
pub use opcode::{Desc, Opcode};
pub use operand_code::{RegisterError, check_register};
pub use reg::{Half, Reg, RegFile};
pub use schema::{
    Flags, Form, Format, Generation, MAX_OPERANDS, OperandFlags, OperandInfo, OperandKind, OperandName, Schedule, Unit,
    ValueType, Variant,
};
pub use subtarget::{Processor, Setting, Subtarget, TargetError};
pub use table::{Operation, op};
