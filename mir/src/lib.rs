//! Machine IR for GPU compilers.
//!
//! One IR serves from the reader to the emitter. It starts as typed SSA with [generic opcodes](G), and instruction
//! selection replaces those with a target's. This crate knows no target: it asks the traits in [`target`].

#![warn(missing_docs)]

#[macro_use]
mod named;

pub mod analysis;
mod attributes;
mod builder;
mod census;
mod cfg;
mod error;
mod function;
mod ids;
mod inst;
mod layout;
mod memory;
mod min_heap;
mod module;
mod opcode;
mod operand;
mod scratch;
pub mod target;
pub mod text;
mod types;
mod verify;

pub use attributes::Attributes;
pub use builder::Builder;
pub use cfg::Flow;
pub use error::{Error, ErrorKind, Loc, Result};
pub use function::{Arena, Constant, Cursor, Def, FrameObject, Function, InlineAsm, Position, Properties};
pub use ids::{Block, FrameId, GlobalId, Id, Inst, Lists, ListsIn, Store, Table, VReg};
pub use inst::{InstData, InstFlags};
pub use layout::DataLayout;
pub use memory::{AtomicOp, MemFlags, MemObject, MemOperand, Ordering, Scope};
pub use min_heap::MinHeap;
pub use module::{
    CallingConv, Global, GlobalKind, InitPointer, Initializer, Linkage, Metadata, Module, ModuleInfo, NamedMetadata,
    Param, ParamFlags, Passing, Signature, Variable, Visibility,
};
pub use opcode::{Effects, FloatPredicate, G, IntPredicate, Intrinsic, Opcode};
pub use operand::{LaneMask, Operand, PhysReg, Reg, RegClass, RegFlags, RegOperand, SubReg};
pub use scratch::{KeySet, List, Map, Scratch, TableIn, Text};
pub use smol_str::SmolStr;
pub use types::{Composite, Type, TypeKind, TypeTable};
pub use verify::{has_fitting_operands, has_fitting_types, verify};
