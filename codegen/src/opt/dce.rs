//! Eliminates dead code by mark and sweep, so that cycles of unused phis go too.
//!
//! Needs SSA form and keeps it. One walk backwards sees most uses before their definitions. A definition that has no
//! use yet is a suspect, which a use that is seen later revives.

use comber_mir::{Function, Id, Inst, InstData, List, Scratch};

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Unseen,
    Used,
    /// Its definition was passed over as dead.
    Suspect,
}

/// Erases every generic instruction that nothing observable depends on.
pub fn eliminate_dead_code(func: &mut Function) {
    eliminate_dead_code_in(func, &Scratch::new());
}

/// As [`eliminate_dead_code`], in a scratch.
pub fn eliminate_dead_code_in(func: &mut Function, scratch: &Scratch) {
    let marks = scratch.slice_of(Mark::Unseen, func.vreg_slots());
    let mut suspects = scratch.list_for(func.inst_count());
    let mut revived = scratch.list_for(func.inst_count());
    for &block in func.layout().iter().rev() {
        for (inst, data) in func.entries_rev(block) {
            if has_used_result(data, marks) || data.generic_effects().is_observable() {
                mark_operands(func, data, marks, &mut revived);
            } else {
                for result in data.results() {
                    marks[result.index()] = Mark::Suspect;
                }
                suspects.push(inst);
            }
        }
        while let Some(def) = revived.pop() {
            mark_operands(func, &func[def], marks, &mut revived);
        }
    }
    for inst in suspects {
        if !has_used_result(&func[inst], marks) {
            func.erase(inst);
        }
    }
}

#[inline(always)]
fn has_used_result(data: &InstData, marks: &[Mark]) -> bool {
    data.results().any(|result| marks[result.index()] == Mark::Used)
}

/// Marks the operands of a live instruction as used, and adds the suspects that define them to `revived`.
#[inline(always)]
fn mark_operands(func: &Function, data: &InstData, marks: &mut [Mark], revived: &mut List<Inst>) {
    for reg in data.uses() {
        let before = std::mem::replace(&mut marks[reg.index()], Mark::Used);
        if before == Mark::Suspect
            && let Some(def) = func.def_inst(reg)
        {
            revived.push(def);
        }
    }
}
