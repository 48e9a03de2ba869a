//! Keeps stack objects in registers: scalar replacement of aggregates, and promotion to SSA values.
//!
//! An object is promoted if its address is only ever offset by constants, cast between address spaces, and accessed.
//! It is cut wherever an access starts or ends, and each piece becomes a variable.

mod block_operations;
mod pieces;

use comber_mir::analysis::DomTree;
use comber_mir::{Builder, Flow, FrameId, Function, G, Id, Inst, Lists, ModuleInfo, Operand, Table, Type, VReg};

use self::pieces::Pieces;
use super::variables::Variables;

/// A larger object would not fit in registers.
const MAX_OBJECT_SIZE: u32 = 4096;
const MAX_BLOCK_OPERATION_SIZE: u32 = 1024;

/// A constant offset into a stack object.
#[derive(Clone, Copy)]
struct Place {
    object: FrameId,
    offset: i64,
}

/// A load or a store that lies within its object.
#[derive(Clone, Copy)]
struct Access {
    inst: Inst,
    offset: u32,
    size: u32,
    ty: Type,
}

/// How a function uses its stack objects.
struct Uses {
    is_promotable: Vec<bool>,
    /// In the order of the code, as `block_operations` is.
    accesses: Vec<(FrameId, Access)>,
    block_operations: Vec<(Inst, Place)>,
}

/// Returns whether it promoted anything. It leaves copies and dead address arithmetic behind.
pub(super) fn promote_stack_objects(func: &mut Function, info: &ModuleInfo) -> bool {
    if func.frame.is_empty() {
        return false;
    }
    let dom = DomTree::new(func, Flow::Wave);
    let mut uses = Uses::find(func, &dom);
    let mut expanded = false;
    for &(inst, place) in uses.block_operations.iter().filter(|(_, place)| uses.is_promotable[place.object.index()]) {
        if func.contains(inst) {
            block_operations::expand(func, info, inst, place);
            expanded = true;
        }
    }
    if expanded {
        uses = Uses::find(func, &dom);
    }
    let mut variables = Variables::default();
    let by_object = Lists::group(&uses.accesses);
    let plan = |(index, &is_promotable): (u32, &bool)| {
        is_promotable.then(|| Pieces::plan(&by_object[FrameId(index)], &mut variables))?
    };
    let plans: Vec<Option<Pieces>> = (0..).zip(&uses.is_promotable).map(plan).collect();
    let mut promoted = false;
    for &(object, access) in &uses.accesses {
        if let Some(pieces) = &plans[object.index()] {
            rewrite_access(func, pieces, &mut variables, access);
            promoted = true;
        }
    }
    if promoted {
        variables.resolve(func, &dom);
    }
    promoted || expanded
}

fn rewrite_access(func: &mut Function, pieces: &Pieces, variables: &mut Variables, access: Access) {
    let mut builder = Builder::before(func, access.inst);
    if builder[access.inst].opcode == G::Load {
        let (result, value) =
            (builder[access.inst].result(), pieces.read(&mut builder, variables, access.offset, access.ty));
        builder.define(G::Copy, result, &[value.into()]);
    } else {
        let value = builder[access.inst].arg(0);
        pieces.write(&mut builder, variables, access.offset, value);
    }
    func.erase(access.inst);
}

impl Uses {
    fn find(func: &Function, dom: &DomTree) -> Uses {
        let is_promotable = func.frame.iter().map(|object| object.size <= MAX_OBJECT_SIZE).collect();
        let mut uses = Uses { is_promotable, accesses: Vec::new(), block_operations: Vec::new() };
        let mut places: Table<VReg, Option<Place>> = func.vreg_table(None);
        for inst in dom.rpo().iter().flat_map(|&block| func.insts(block)) {
            let data = &func[inst];
            for (position, &operand) in data.args().iter().enumerate() {
                if let Operand::Frame(object) = operand {
                    places[data.result()] = Some(Place { object, offset: 0 });
                } else if let Some(place) = operand.vreg().and_then(|reg| places[reg]) {
                    let is_understood = uses.record(func, inst, position, place, &mut places).is_some();
                    uses.is_promotable[place.object.index()] &= is_understood;
                }
            }
        }
        // A phi may come before the definition of its operand.
        for phi in dom.rpo().iter().flat_map(|&block| func.phis(block)) {
            func[phi]
                .uses()
                .filter_map(|reg| places[reg])
                .for_each(|place| uses.is_promotable[place.object.index()] = false);
        }
        uses
    }

    /// Notes that the argument at `position` of `inst` points to `place`. `None` if that prevents promotion.
    fn record(
        &mut self,
        func: &Function,
        inst: Inst,
        position: usize,
        place: Place,
        places: &mut Table<VReg, Option<Place>>,
    ) -> Option<()> {
        let data = &func[inst];
        let within = |size: u32| {
            let offset = u32::try_from(place.offset).ok()?;
            let is_plain = size > 0 && data.mem().iter().all(|mem| mem.is_simple());
            (is_plain && offset.checked_add(size)? <= func.frame[place.object.index()].size).then_some(offset)
        };
        match (data.generic()?, position) {
            (G::Copy | G::AddrSpaceCast, 0) => places[data.result()] = Some(place),
            (G::PtrAdd, 0) => {
                places[data.result()] =
                    Some(Place { offset: place.offset.checked_add(func.int_of(data.arg(1))?)?, ..place });
            }
            (G::Load, 0) | (G::Store, 1) => {
                let (ty, size) = (func.ty(data.operands()[0].vreg()?), data.mem()[0].size);
                // Only an opaque value is still composite here, and that has no bits to cut.
                (!ty.is_composite()).then_some(())?;
                self.accesses.push((place.object, Access { inst, offset: within(size)?, size, ty }));
            }
            (G::MemCopy | G::MemMove | G::MemSet, _) if data.mem()[0].size <= MAX_BLOCK_OPERATION_SIZE => {
                within(data.mem()[0].size)?;
                self.block_operations.push((inst, place));
            }
            _ => return None,
        }
        Some(())
    }
}

/// Removes the objects whose addresses nothing takes, and renumbers the rest.
pub(super) fn drop_unused_objects(func: &mut Function) {
    if func.frame.is_empty() {
        return;
    }
    let old = std::mem::take(&mut func.frame);
    let mut renumbered = vec![None; old.len()];
    let addresses: Vec<Inst> = func.all_insts().filter(|&inst| func[inst].opcode == G::FrameIndex).collect();
    for inst in addresses {
        if let Operand::Frame(object) = func[inst].args()[0] {
            let new = *renumbered[object.index()].get_or_insert_with(|| func.add_frame_object(old[object.index()]));
            func[inst].args_mut()[0] = new.into();
        }
    }
}
