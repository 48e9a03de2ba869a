//! Keeps stack objects in registers: scalar replacement of aggregates, and promotion to SSA values.
//!
//! An object is promoted if its address is only ever offset by constants, cast between address spaces, and accessed.
//! It is cut wherever an access starts or ends, and each piece becomes a variable. Needs SSA form with no struct or
//! array in a load or a store, and keeps it.

mod block_operations;
mod pieces;
mod uses;

use comber_mir::analysis::DomTree;
use comber_mir::{Builder, Flow, FrameId, Function, G, Id, ListsIn, ModuleInfo, Operand, Scratch};

use self::pieces::Pieces;
use self::uses::{Access, Uses};
use super::variables::Variables;

/// Returns whether it changed anything. It leaves copies and dead address arithmetic behind.
pub(super) fn promote_stack_objects(func: &mut Function, info: &ModuleInfo, scratch: &Scratch) -> bool {
    if func.frame.is_empty() {
        return false;
    }
    let dom = func.dominators(Flow::Wave);
    let mut uses = Uses::find(func, &dom, scratch);
    let expanded = expand_block_operations(func, info, &uses);
    if expanded {
        uses = Uses::find(func, &dom, scratch);
    }
    let promoted = replace_accesses(func, &dom, &uses, scratch);
    promoted || expanded
}

/// Returns whether there was a block operation on a promotable object.
fn expand_block_operations(func: &mut Function, info: &ModuleInfo, uses: &Uses) -> bool {
    let mut expanded = false;
    for &(inst, place) in &uses.block_operations {
        // A copy between two objects is listed twice.
        if uses.is_promotable[place.object] && func.contains(inst) {
            block_operations::expand(func, info, inst, place);
            expanded = true;
        }
    }
    expanded
}

/// Returns whether any access became a read or a write of variables.
fn replace_accesses(func: &mut Function, dom: &DomTree, uses: &Uses, scratch: &Scratch) -> bool {
    let by_object = ListsIn::group_in(&uses.accesses, scratch);
    let mut variables = Variables::default();
    let mut plans = scratch.list_for(func.frame.len());
    for object in (0..func.frame.len() as u32).map(FrameId) {
        let plan = if uses.is_promotable[object] { Pieces::plan(&by_object[object], &mut variables) } else { None };
        plans.push(plan);
    }
    let mut promoted = false;
    for &(object, access) in &uses.accesses {
        if let Some(pieces) = &plans[object.index()] {
            replace_access(func, pieces, &mut variables, access);
            promoted = true;
        }
    }
    if promoted {
        variables.resolve(func, dom);
    }
    promoted
}

fn replace_access(func: &mut Function, pieces: &Pieces, variables: &mut Variables, access: Access) {
    let mut builder = Builder::before(func, access.inst);
    if builder[access.inst].opcode == G::Load {
        let result = builder[access.inst].result();
        let value = pieces.read(&mut builder, variables, access.offset, access.ty);
        builder.define(G::Copy, result, &[value.into()]);
    } else {
        let value = builder[access.inst].arg(0);
        pieces.write(&mut builder, variables, access.offset, value);
    }
    func.erase(access.inst);
}

/// Removes the objects whose addresses nothing takes, and renumbers the rest.
pub(super) fn drop_unused_objects(func: &mut Function, scratch: &Scratch) {
    if func.frame.is_empty() {
        return;
    }
    let old_frame = scratch.copy(&func.frame);
    func.frame.clear();
    let renumbered = scratch.slice_of(None, old_frame.len());
    let addresses = scratch.collect(func.all_insts().filter(|&inst| func[inst].opcode == G::FrameIndex));
    for inst in addresses {
        let Operand::Frame(old) = func[inst].args()[0] else { continue };
        let new = renumbered[old.index()].get_or_insert_with(|| func.add_frame_object(old_frame[old.index()]));
        func[inst].args_mut()[0] = Operand::Frame(*new);
    }
}
