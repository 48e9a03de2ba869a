//! Finds how a function uses its stack objects, and which of them can be promoted.

use comber_mir::analysis::DomTree;
use comber_mir::{FrameId, Function, G, Id, Inst, InstData, List, Operand, Scratch, TableIn, Type, VReg};

/// A larger object, in bytes, would not fit in registers.
const MAX_OBJECT_SIZE: u32 = 4096;
/// A `memcpy`, `memmove` or `memset` of more bytes than this keeps its object in memory.
const MAX_BLOCK_OPERATION_SIZE: u32 = 1024;

/// A constant offset into a stack object.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub object: FrameId,
    pub offset: i64,
}

/// A load or a store that lies within its object.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub inst: Inst,
    pub offset: u32,
    pub size: u32,
    pub ty: Type,
}

/// How a function uses its stack objects. The lists are in the order of the code.
pub(super) struct Uses<'s> {
    pub is_promotable: TableIn<'s, FrameId, bool>,
    pub accesses: List<'s, (FrameId, Access)>,
    /// Each `memcpy`, `memmove` and `memset`, once for each of its addresses that points into an object.
    pub block_operations: List<'s, (Inst, Place)>,
    /// Where each pointer into an object points.
    places: TableIn<'s, VReg, Option<Place>>,
}

impl<'s> Uses<'s> {
    pub fn find(func: &Function, dom: &DomTree, scratch: &'s Scratch) -> Self {
        let mut uses = Uses {
            is_promotable: scratch.table(false, func.frame.len()),
            accesses: scratch.list(),
            block_operations: scratch.list(),
            places: scratch.vreg_table(func, None),
        };
        for (index, object) in (0..).zip(&func.frame) {
            uses.is_promotable[FrameId(index)] = object.size <= MAX_OBJECT_SIZE;
        }
        for inst in dom.rpo().iter().flat_map(|&block| func.insts(block)) {
            uses.visit(func, inst);
        }
        // A phi may come before the definition of its operand.
        for phi in dom.rpo().iter().flat_map(|&block| func.phis(block)) {
            for place in func[phi].uses().filter_map(|reg| uses.places[reg]) {
                uses.is_promotable[place.object] = false;
            }
        }
        uses
    }

    fn visit(&mut self, func: &Function, inst: Inst) {
        let data = &func[inst];
        for (position, &operand) in data.args().iter().enumerate() {
            if let Operand::Frame(object) = operand {
                self.places[data.result()] = Some(Place { object, offset: 0 });
            } else if let Some(reg) = operand.vreg()
                && let Some(place) = self.places[reg]
            {
                let is_understood = self.record(func, inst, position, place).is_some();
                self.is_promotable[place.object] &= is_understood;
            }
        }
    }

    /// Notes that the argument at `position` of `inst` points to `place`. Returns `None` if that prevents promotion.
    fn record(&mut self, func: &Function, inst: Inst, position: usize, place: Place) -> Option<()> {
        let data = &func[inst];
        match (data.generic()?, position) {
            (G::Copy | G::AddrSpaceCast, 0) => self.places[data.result()] = Some(place),
            (G::PtrAdd, 0) => {
                let offset = place.offset.checked_add(func.int_of(data.arg(1))?)?;
                self.places[data.result()] = Some(Place { offset, ..place });
            }
            (G::Load, 0) | (G::Store, 1) => {
                let value = if data.opcode == G::Load { data.result() } else { data.arg(0) };
                let ty = func.ty(value);
                // Only an opaque value is still composite here, and that has no bits to cut.
                if ty.is_composite() {
                    return None;
                }
                let offset = offset_of_plain_access(func, data, place)?;
                self.accesses.push((place.object, Access { inst, offset, size: data.mem()[0].size, ty }));
            }
            (G::MemCopy | G::MemMove | G::MemSet, _) if data.mem()[0].size <= MAX_BLOCK_OPERATION_SIZE => {
                offset_of_plain_access(func, data, place)?;
                self.block_operations.push((inst, place));
            }
            _ => return None,
        }
        Some(())
    }
}

/// The offset of an access, if it is neither atomic nor volatile, has a known size, and lies within its object.
fn offset_of_plain_access(func: &Function, data: &InstData, place: Place) -> Option<u32> {
    let size = data.mem()[0].size;
    if size == 0 || !data.mem().iter().all(|mem| mem.is_simple()) {
        return None;
    }
    let offset = u32::try_from(place.offset).ok()?;
    let end = offset.checked_add(size)?;
    if end <= func.frame[place.object.index()].size { Some(offset) } else { None }
}
