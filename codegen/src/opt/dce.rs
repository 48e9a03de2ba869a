//! Dead code elimination by mark and sweep, so that cycles of unused phis go too.

use comber_mir::{Function, Inst};

/// Erases every generic instruction that nothing observable depends on.
pub fn eliminate_dead_code(func: &mut Function) {
    let mut is_used = func.vreg_table(false);
    // Walking backwards, most uses are seen before their definitions. The rest are suspects that a later use revives.
    let mut is_suspect = func.inst_table(false);
    let (mut suspects, mut work) = (Vec::new(), Vec::<Inst>::new());
    for inst in func.layout().iter().rev().flat_map(|&block| func.insts_rev(block)) {
        if !func[inst].results().any(|reg| is_used[reg]) && !func[inst].generic_effects().is_observable() {
            is_suspect[inst] = true;
            suspects.push(inst);
            continue;
        }
        work.push(inst);
        while let Some(live) = work.pop() {
            for reg in func[live].uses().filter(|&reg| !std::mem::replace(&mut is_used[reg], true)) {
                work.extend(func.def_inst(reg).filter(|&def| std::mem::take(&mut is_suspect[def])));
            }
        }
    }
    suspects.into_iter().filter(|&inst| is_suspect[inst]).for_each(|inst| func.erase(inst));
}
