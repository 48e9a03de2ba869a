//! Dead code elimination by mark and sweep, so that cycles of unused phis go too.

use comber_mir::{Function, InstData, Table, VReg};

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
    let is_used = |marks: &Table<VReg, Mark>, data: &InstData| data.results().any(|reg| marks[reg] == Mark::Used);
    // Walking backwards, most uses are seen before their definitions. The rest are suspects that a later use revives.
    let (mut suspects, mut revived) = (Vec::new(), Vec::new());
    for &block in func.layout().iter().rev() {
        for inst in func.insts_rev(block) {
            let mut live =
                Some(&func[inst]).filter(|data| is_used(&marks, data) || data.generic_effects().is_observable());
            if live.is_none() {
                func[inst].results().for_each(|reg| marks[reg] = Mark::Suspect);
                suspects.push(inst);
            }
            while let Some(data) = live {
                data.uses().for_each(|reg| {
                    if std::mem::replace(&mut marks[reg], Mark::Used) == Mark::Suspect {
                        revived.extend(func.def_inst(reg));
                    }
                });
                live = revived.pop().map(|def| &func[def]);
            }
        }
    }
    suspects.retain(|&inst| !is_used(&marks, &func[inst]));
    suspects.into_iter().for_each(|inst| func.erase(inst));
}
