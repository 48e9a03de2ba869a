//! The generic optimiser. Each pass takes generic MIR in SSA form, with its edges up to date and every block
//! reachable, and leaves it so. `docs/optimiser.md` has the rules that they share.

mod address_spaces;
mod cfg;
mod clone;
mod combine;
mod composites;
mod dce;
mod hoist;
mod inline;
mod insertions;
mod known_bits;
mod pointers;
mod pressure;
mod promote;
mod rotate;
mod sink;
mod speculation;
mod stack_slots;
mod tail_calls;
mod unroll;
pub(crate) mod variables;

#[cfg(test)]
mod tests;

use comber_mir::{Flow, Function, ModuleInfo, Scratch};

pub use self::address_spaces::{infer_address_spaces, infer_address_spaces_in};
pub use self::cfg::{remove_unreachable_blocks, simplify_cfg, simplify_cfg_in};
pub use self::composites::split_composites;
pub use self::dce::{eliminate_dead_code, eliminate_dead_code_in};
pub use self::hoist::{hoist_invariants, hoist_invariants_in};
pub use self::inline::{Inlining, inline_and_prune_calls, inline_calls};
pub use self::known_bits::{Bits, BitsOnDemand, KnownBits, KnownBitsIn};
pub use self::sink::{sink_to_users, sink_to_users_in};
pub use self::tail_calls::merge_tail_calls;

/// The width of a register. Costs and pressures are counted in these.
const WORD_BITS: u32 = 32;

/// Each round takes one level of nested loops, or of stack objects that point to each other.
const MAX_ROUNDS: usize = 8;

/// Does for a front end's raw output what matters of `opt -O2`. Code that is already optimised takes one round.
///
/// It also removes all lifetime markers, and lets the stack objects that they show never to be live at once share memory.
pub fn clean_up(func: &mut Function, info: &ModuleInfo) {
    clean_up_in(func, info, &mut Scratch::new());
}

/// As [`clean_up`], in a scratch, which it resets.
pub fn clean_up_in(func: &mut Function, info: &ModuleInfo, scratch: &mut Scratch) {
    let lifetimes = stack_slots::Lifetimes::take(func);
    insertions::choose_members(func, info);
    split_composites(func, info);
    promote::promote_stack_objects(func, info, scratch);
    for _ in 0..MAX_ROUNDS {
        scratch.reset();
        combine::combine(func, Some(info), scratch);
        scratch.reset();
        eliminate_dead_code_in(func, scratch);
        let simplified = simplify_cfg_in(func, scratch);
        if promote::promote_stack_objects(func, info, scratch) {
            continue;
        }
        let reshaped = reshape_loops(func, scratch);
        if !reshaped && !simplified {
            break;
        }
    }
    if let Some(lifetimes) = lifetimes {
        stack_slots::share_stack_slots(func, lifetimes);
    }
    promote::drop_unused_objects(func, scratch);
}

/// Returns whether any loop changed. Rotation waits for unrolling, which tells raw loops by their shape.
fn reshape_loops(func: &mut Function, scratch: &Scratch) -> bool {
    if func.layout().len() == 1 {
        return false;
    }
    let dom = func.dominators(Flow::Wave);
    let loops = func.loops(Flow::Wave);
    unroll::unroll_loops(func, &dom, &loops, scratch) || rotate::rotate_loops(func, &loops)
}

/// Folds, combines and value-numbers legalized MIR, and removes dead code. The result is legal and has the same CFG.
pub fn simplify_legal(func: &mut Function) {
    simplify_legal_in(func, &mut Scratch::new());
}

/// As [`simplify_legal`], in a scratch, which it resets.
pub fn simplify_legal_in(func: &mut Function, scratch: &mut Scratch) {
    scratch.reset();
    combine::combine(func, None, scratch);
    scratch.reset();
    eliminate_dead_code_in(func, scratch);
}
