//! What several passes ask of pointers, or make of them.

use comber_mir::{Builder, Function, G, Inst, InstFlags, ModuleInfo, VReg};

/// How many additions and casts an address is followed through, in search of a stack object.
const MAX_ADDRESS_STEPS: usize = 8;

/// Whether a pointer is seen to be derived from the address of a stack object.
pub(super) fn is_on_stack(func: &Function, mut pointer: VReg) -> bool {
    for _ in 0..MAX_ADDRESS_STEPS {
        let Some(def) = func.def_inst(pointer) else { return false };
        match func[def].generic() {
            Some(G::FrameIndex) => return true,
            Some(G::PtrAdd | G::AddrSpaceCast) => pointer = func[def].arg(0),
            _ => return false,
        }
    }
    false
}

/// Computes, before `user`, the address that lies `offset` bytes after `base` in the same object.
pub(super) fn offset_within_object(
    func: &mut Function,
    info: &ModuleInfo,
    user: Inst,
    base: VReg,
    offset: u32,
) -> VReg {
    let offset_type = info.layout.offset_type(func.ty(base).space());
    let offset = func.int(offset_type, offset.into());
    let mut builder = Builder::before(func, user);
    builder.flags = InstFlags::INBOUNDS | InstFlags::NUW;
    builder.binary(G::PtrAdd, base, offset)
}
