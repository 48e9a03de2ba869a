//! Finds the places that an object's code and descriptors refer to, so that their disassembly can be edited.

use super::assembly::branch_target;
use super::image::{Kind, PlacedSymbol};
use super::unlink::Unlinked;
use super::{KernelDescriptor, Relocation};
use crate::decode::decode;
use crate::inst::{Inst, RelocationKind, SymbolRef};
use crate::opcode::Opcode;
use crate::reg::Reg;
use crate::schema::OperandName::{Sdst, Src0, Src1};
use crate::subtarget::Subtarget;
use crate::table::op;

const DWORD_BYTES: usize = 4;
/// How many instructions may lie between `s_getpc_b64` and the end of the sum that follows it.
const ADDRESS_WINDOW: usize = 8;

struct Decoded {
    offset: usize,
    size: usize,
    inst: Inst,
}

/// Everything in the code that decodes.
fn instructions<'a>(code: &'a [u8], subtarget: &'a Subtarget) -> impl Iterator<Item = Decoded> {
    let mut next = 0;
    std::iter::from_fn(move || {
        loop {
            let offset = next;
            match decode(code.get(offset..)?, subtarget) {
                Ok((inst, size)) => {
                    next += size;
                    return Some(Decoded { offset, size, inst });
                }
                Err(_) => next += DWORD_BYTES,
            }
        }
    })
}

/// The distance to an address of the linked file, as some bytes of a section hold it.
struct Distance {
    section: Kind,
    /// The offset in that section which the distance is counted from.
    base: usize,
    /// How far after `base` the bytes are.
    addend: usize,
    kind: RelocationKind,
    address: u64,
}

fn relocate(object: &mut Unlinked, Distance { section, base, addend, kind, address }: Distance) {
    let Some(place) = object.place_of(address) else { return };
    let reference = SymbolRef { symbol: object.add_label(place), kind, addend: addend as i32 };
    object.image.section(section).relocations.push(Relocation { offset: base + addend, reference });
}

/// Turns each descriptor's distance to its code into a relocation.
pub(super) fn entries(object: &mut Unlinked) {
    let entries: Vec<Distance> = object.image.symbols.iter().filter_map(|symbol| entry(object, symbol)).collect();
    for entry in entries {
        relocate(object, entry);
    }
}

fn entry(object: &Unlinked, symbol: &PlacedSymbol) -> Option<Distance> {
    let addend = KernelDescriptor::ENTRY_OFFSET;
    let distance = u64::from_le_bytes(*object.descriptor_bytes(symbol)?[addend..].first_chunk()?);
    let (section, offset) = symbol.place?;
    let address = object.address_of(section, offset)?.wrapping_add(distance);
    Some(Distance { section, base: offset as usize, addend, kind: RelocationKind::Rel64, address })
}

/// A constant that is added to one half of an address.
struct Addend {
    value: u32,
    /// Where its literal is, unless it is an inline constant.
    literal: Option<usize>,
}

/// Turns the two literals that are added to the result of `s_getpc_b64` into relocations.
pub(super) fn addresses(object: &mut Unlinked) {
    let code = object.image.section(Kind::Text).bytes.clone();
    let subtarget = object.subtarget;
    for getpc in instructions(&code, &subtarget).filter(|decoded| decoded.inst.opcode == op::S_GETPC_B64) {
        let Some(pair) = getpc.inst.reg(Sdst) else { continue };
        let base = getpc.offset + getpc.size;
        let following = instructions(&code[base..], &subtarget).take(ADDRESS_WINDOW);
        let mut writers = following.filter(|next| next.inst.reg(Sdst).is_some_and(|result| result.overlaps(pair)));
        let Some(low) = addend(writers.next(), op::S_ADD_U32, pair.dword(0)) else { continue };
        let Some(high) = addend(writers.next(), op::S_ADDC_U32, pair.dword(1)) else { continue };
        let Some(start) = object.address_of(Kind::Text, base as u64) else { continue };
        let address = start.wrapping_add(u64::from(high.value) << 32 | u64::from(low.value));
        // A half that is an inline constant stays one. The sections keep their order, so the high half keeps its value.
        for (half, kind) in [(low, RelocationKind::Rel32Lo), (high, RelocationKind::Rel32Hi)] {
            if let Some(addend) = half.literal {
                relocate(object, Distance { section: Kind::Text, base, addend, kind, address });
            }
        }
    }
}

/// The constant, if the instruction is `opcode` and adds one to `reg`.
fn addend(decoded: Option<Decoded>, opcode: Opcode, reg: Reg) -> Option<Addend> {
    let Decoded { offset, size, inst } = decoded?;
    if inst.opcode != opcode || inst.reg(Src0) != Some(reg) {
        return None;
    }
    let literal = if size > DWORD_BYTES { Some(offset + DWORD_BYTES) } else { None };
    Some(Addend { value: inst.imm(Src1)? as u32, literal })
}

/// Gives the target of each branch a label.
pub(super) fn branch_labels(object: &mut Unlinked) {
    let code = &object.image.sections[Kind::Text as usize].bytes;
    let targets =
        instructions(code, &object.subtarget).filter_map(|decoded| branch_target(decoded.offset, &decoded.inst));
    let targets: Vec<usize> = targets.filter(|target| *target <= code.len()).collect();
    for target in targets {
        object.add_label((Kind::Text, target as u64));
    }
}
