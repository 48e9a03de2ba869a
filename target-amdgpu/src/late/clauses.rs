//! `si-insert-hard-clauses`: marks runs of memory instructions of one type with `s_clause` (RDNA3 5.2), so that other
//! waves' accesses do not come between them and take their cache lines.
//!
//! Needs the waits in place, since a wait ends a clause.

use comber_amdgpu_mc::{Desc, Flags, Format, op};
use comber_mir::{Function, Inst, Result};

use super::edit::{insert_before, issued, with_imm};
use crate::context::Context;

pub(crate) fn insert_hard_clauses(func: &mut Function, cx: &mut Context) -> Result<()> {
    let max_length = cx.gpu.limits().hard_clause_length as usize;
    if max_length == 0 {
        return Ok(());
    }
    let mut clauses: Vec<(Inst, usize)> = Vec::new();
    let mut run = Vec::new();
    for &block in func.layout() {
        run.clear();
        run.extend(func.insts(block).filter_map(|inst| Some((inst, clause_type(issued(&func[inst])?)))));
        let typed = run.chunk_by(|(_, ours), (_, theirs)| ours == theirs).filter(|members| members[0].1.is_some());
        let long = typed.flat_map(|members| members.chunks(max_length)).filter(|members| members.len() > 1);
        clauses.extend(long.map(|members| (members[0].0, members.len())));
    }
    for (first, length) in clauses {
        insert_before(func, &cx.gpu, first, with_imm(op::S_CLAUSE, length as i64 - 1));
    }
    Ok(())
}

/// Two instructions may share a clause if this is the same for both. Atomics stay out.
fn clause_type(desc: &Desc) -> Option<(Format, bool)> {
    let is_plain_access = desc.is(Flags::SMEM | Flags::VMEM) && desc.is(Flags::LOAD) != desc.is(Flags::STORE);
    // A true16 access is a pseudo instruction, so its flags must tell the format.
    let format = match () {
        _ if desc.is(Flags::SMEM) => Format::Smem,
        _ if desc.is(Flags::BUFFER | Flags::GLOBAL | Flags::SCRATCH) => Format::Global,
        _ => Format::Flat,
    };
    is_plain_access.then_some((format, desc.is(Flags::LOAD)))
}
