//! Eliminates dead code by mark and sweep, so that cycles of unused phis go too.
//!
//! Needs SSA form and keeps it. One walk backwards sees most uses before their definitions. A definition that has no
//! use yet is a suspect, which a use that is seen later revives.

use comber_mir::{Function, Inst, InstData, Table, VReg};

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Unseen,
    Used,
    /// Its definition was passed over as dead.
    Suspect,
}

/// Erases every generic instruction that nothing observable depends on.
pub fn eliminate_dead_code(func: &mut Function) {
    let mut marks = func.vreg_table(Mark::Unseen);
    let mut suspects = Vec::new();
    let mut revived = Vec::new();
    for &block in func.layout().iter().rev() {
        for inst in func.insts_rev(block) {
            let data = &func[inst];
            if has_used_result(data, &marks) || data.generic_effects().is_observable() {
                mark_operands(func, data, &mut marks, &mut revived);
                while let Some(def) = revived.pop() {
                    mark_operands(func, &func[def], &mut marks, &mut revived);
                }
            } else {
                for result in data.results() {
                    marks[result] = Mark::Suspect;
                }
                suspects.push(inst);
            }
        }
    }
    for inst in suspects {
        if !has_used_result(&func[inst], &marks) {
            func.erase(inst);
        }
    }
}

#[inline]
fn has_used_result(data: &InstData, marks: &Table<VReg, Mark>) -> bool {
    data.results().any(|result| marks[result] == Mark::Used)
}

/// Marks the operands of a live instruction as used, and adds the suspects that define them to `revived`.
#[inline]
fn mark_operands(func: &Function, data: &InstData, marks: &mut Table<VReg, Mark>, revived: &mut Vec<Inst>) {
    for reg in data.uses() {
        let before = std::mem::replace(&mut marks[reg], Mark::Used);
        if before == Mark::Suspect {
            revived.extend(func.def_inst(reg));
        }
    }
}
