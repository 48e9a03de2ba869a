//! AMDGPU machine code: instruction table, encodings, assembly and code objects.
//!
//! ```
//! use comber_amdgpu_mc::{Subtarget, decode, encode, op, parse};
//!
//! let gpu: Subtarget = "gfx942".parse()?;
//! let mut code = Vec::new();
//! encode(&parse("v_add_f32 v0, 1.0, v1", &gpu)?, &gpu, &mut code)?;
//!
//! let (inst, size) = decode(&code, &gpu)?;
//! assert_eq!((inst.opcode, size), (op::V_ADD_F32_e32, 4));
//! assert_eq!(inst.display(&gpu).to_string(), "v_add_f32_e32 v0, 1.0, v1");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

mod asm;
pub mod code_object;
mod constant;
mod decode;
mod encode;
mod family;
mod feature;
pub mod imm;
mod inst;
mod opcode;
mod operand_code;
mod processor;
mod reg;
mod schema;
mod subtarget;
mod table;
mod triple;

pub use asm::{Names, ParseError, Printed, Scope, parse, parse_with};
pub use constant::{is_inline_constant, literal_bits};
pub use decode::{DecodeError, decode};
pub use encode::{EncodeError, Fixup, OperandProblem, branch_distance, encode, encoded_size, patch_branch};
pub use inst::{Inst, Operand, RelocationKind, SymbolRef};
pub use opcode::{Desc, Opcode};
pub use operand_code::{RegisterError, check_register};
pub use processor::{Counters, Erratum, Facts, Features, Latencies, Limits, Offsets, Processor, SgprFile};
pub use reg::{Half, Reg, RegFile};
pub use schema::{
    Flags, Form, Format, Generation, MAX_OPERANDS, OperandFlags, OperandInfo, OperandKind, OperandName, Schedule, Unit,
    ValueType, Variant,
};
pub use subtarget::{Setting, Subtarget, TargetError};
pub use table::{Operation, op};
pub use triple::{Triple, split_target};
