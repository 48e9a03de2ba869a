//! Lowers a shader's pointers to logical addressing, where a pointer can only be an access chain from a variable.
//!
//! Each pointer becomes the object that it is in and a 32-bit offset ([`addresses`]). Each object is declared as an
//! array of the unit that suits its accesses ([`variables`]), and each access indexes that ([`accesses`]). A pointer
//! that can be in several objects carries the number of one, and its accesses branch on that.
//!
//! Needs generic SSA form without calls that take pointers. No pointer is left in a phi, so the structurizer is free.

mod accesses;
mod addresses;
mod chains;
mod offsets;
mod survey;
mod texel_races;
mod texels;
mod variables;

use comber_codegen::opt::eliminate_dead_code_in;
use comber_mir::{FrameId, Function, G, GlobalId, Result, Scratch, VReg};

use crate::context::Context;
use crate::info::code::find_insts;
use crate::info::instructions::Indexing;
use crate::info::texels::Texels;

/// What a pointer can point into.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Object {
    /// Null, or an undefined pointer.
    Nothing,
    Frame(FrameId),
    Global(GlobalId),
    Parameter(VReg),
    Buffer(Buffer),
}

/// One buffer of a binding.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Buffer {
    set: i64,
    binding: i64,
    is_implicit: bool,
    /// How many buffers the binding has, or zero if the pipeline says.
    count: i64,
    /// Which of its binding's buffers it is.
    index: VReg,
    indexing: Indexing,
    space: u8,
    is_writable: bool,
    /// The bytes of a constant buffer.
    size: u64,
    /// The format of a typed buffer.
    texels: Option<Texels>,
}

impl Buffer {
    /// Whether its binding has an array of buffers.
    fn is_in_array(self) -> bool {
        self.count != 1
    }
}

/// Replaces every pointer of a function by access chains.
pub(crate) fn lower_logical_pointers(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    eliminate_dead_code_in(func, scratch);
    let addresses = addresses::Addresses::new(func)?;
    accesses::lower_accesses(func, cx, &addresses)?;
    skip_round_trips(func);
    eliminate_dead_code_in(func, scratch);
    Ok(())
}

/// A value that is only moved would otherwise be cast from the units of one object, and back to those of another.
fn skip_round_trips(func: &mut Function) {
    for cast in find_insts(func, |data| data.opcode == G::Bitcast) {
        let loaded = func.def_if(func[cast].arg(0), G::Copy).and_then(|copy| func.def_if(copy.arg(0), G::Bitcast));
        if let Some(units) = loaded.map(|inner| inner.arg(0)) {
            func[cast].args_mut()[0] = units.into();
        }
    }
}
