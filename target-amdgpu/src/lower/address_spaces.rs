//! Casts between address spaces, on the words of pointers.

use comber_codegen::legalize::Legalizer;
use comber_mir::IntPredicate::Ne;
use comber_mir::{Builder, Function, G, Inst, Result, Type, VReg};
use smallvec::SmallVec;

use crate::info::gpu::space::*;
use crate::info::kernel::Kernel;
use crate::intrinsics::{Builtin, builtin};

/// The null pointer of LDS and of scratch, where zero is an address.
const SEGMENT_NULL: i64 = -1;

/// The high word of the flat addresses in LDS or in scratch.
pub(super) fn aperture(b: &mut Builder, space: u8) -> VReg {
    let callee = if space == LOCAL { Builtin::SharedAperture } else { Builtin::PrivateAperture };
    builtin(b, callee, Type::I32, &[])
}

/// Whether a pointer is the address of a stack object or a variable, and so is not null.
fn is_object(func: &Function, pointer: VReg) -> bool {
    let is_symbolic = func.constant_of(pointer).is_some() && func.bits_of(pointer).is_none();
    is_symbolic || func.def_if(pointer, G::FrameIndex).is_some()
}

pub(super) fn lower_cast(l: &mut Legalizer, inst: Inst, kernel: &Kernel) -> Result<()> {
    let result = l.b[inst].result();
    let source = l.b[inst].arg(0);
    let from = l.b.ty(source).space();
    let to = l.b.ty(result).space();
    let may_be_null = !is_object(&l.b, source);
    let source_words = l.words(source);
    let words_per_pointer = source_words.len() / l.b.ty(result).lanes() as usize;
    let mut words = SmallVec::<[VReg; 8]>::new();
    for pointer in source_words.chunks(words_per_pointer) {
        let b = &mut l.b.without_flags();
        let zero = b.int(Type::I32, 0);
        let segment_null = b.int(Type::I32, SEGMENT_NULL);
        match (from, to) {
            (FLAT | GLOBAL | CONSTANT, FLAT | GLOBAL | CONSTANT) => words.extend_from_slice(pointer),
            (FLAT | GLOBAL | CONSTANT, CONSTANT_32BIT) => words.push(pointer[0]),
            (CONSTANT_32BIT, FLAT | GLOBAL | CONSTANT) => {
                words.push(pointer[0]);
                words.push(b.int(Type::I32, kernel.address_high_bits.into()));
            }
            (BUFFER_RESOURCE, BUFFER_FAT_POINTER) => {
                words.push(zero);
                words.extend_from_slice(pointer);
            }
            (LOCAL | PRIVATE, FLAT) => {
                let mut flat = [pointer[0], aperture(b, from)];
                if may_be_null {
                    let is_valid = b.icmp(Ne, pointer[0], segment_null);
                    flat = flat.map(|word| b.select(is_valid, word, zero));
                }
                words.extend(flat);
            }
            (FLAT, LOCAL | PRIVATE) => {
                let any_bit = b.binary(G::Or, pointer[0], pointer[1]);
                let is_valid = b.icmp(Ne, any_bit, zero);
                words.push(b.select(is_valid, pointer[0], segment_null));
            }
            _ => return Err(l.unsupported(format_args!("a cast from address space {from} to {to}"))),
        }
    }
    l.set_words(result, &words);
    Ok(())
}
