//! Refuses a cycle of calls, which Vulkan does not allow.

use comber_mir::{Error, Function, GlobalId, Loc, ModuleInfo, Result, Table};
use spirv::Op;

use crate::info::instructions::is_op;

#[derive(Clone, Copy)]
struct Call {
    callee: GlobalId,
    loc: Loc,
}

/// Follows each call of the selected functions once, depth first, and names the first that closes a cycle.
pub(super) fn refuse_recursion(functions: &[Function], info: &ModuleInfo) -> Result<()> {
    let mut unfollowed: Table<GlobalId, Vec<Call>> = Table::new(Vec::new());
    for func in functions {
        for data in func.all_insts().map(|inst| &func[inst]) {
            if is_op(data, Op::FunctionCall)
                && let Some(callee) = func.global_of(data.arg(0))
            {
                unfollowed[func.symbol].push(Call { callee, loc: data.loc });
            }
        }
    }
    let mut is_on_path: Table<GlobalId, bool> = Table::new(false);
    for func in functions {
        let mut path = vec![func.symbol];
        while let Some(&caller) = path.last() {
            is_on_path[caller] = true;
            match unfollowed[caller].pop() {
                Some(Call { callee, loc }) if is_on_path[callee] => {
                    let what = format!("in a shader, a recursive call of `{}`", info[callee].name);
                    return Err(Error::unsupported(loc, what));
                }
                Some(Call { callee, .. }) => path.push(callee),
                None => {
                    is_on_path[caller] = false;
                    path.pop();
                }
            }
        }
    }
    Ok(())
}
