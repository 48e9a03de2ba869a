//! `si-insert-hard-clauses`: marks runs of memory instructions of one type with `s_clause` (RDNA3 5.2), so that other
//! waves' accesses do not come between them and take their cache lines.
//!
//! Needs the waits in place, since a wait ends a clause.

use comber_amdgpu_mc::{Desc, Flags, op};
use comber_mir::{Function, Inst, List, Result, Scratch};

use super::edit::{insert_before, issued, with_imm};
use crate::context::Context;

/// Two instructions may share a clause if this is the same for both.
#[derive(Clone, Copy, PartialEq)]
struct ClauseType {
    path: Path,
    is_load: bool,
}

/// How an access gets to memory.
#[derive(Clone, Copy, PartialEq)]
enum Path {
    Scalar,
    Vector,
    Flat,
}

/// A run of instructions of one type.
struct Clause {
    ty: ClauseType,
    first: Inst,
    length: u32,
}

pub(crate) fn insert_hard_clauses(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    let max_length = cx.gpu.limits().hard_clause_length;
    if max_length == 0 {
        return Ok(());
    }
    for clause in find_clauses(func, max_length, scratch) {
        if clause.length > 1 {
            insert_before(func, &cx.gpu, clause.first, with_imm(op::S_CLAUSE, i64::from(clause.length) - 1));
        }
    }
    Ok(())
}

fn find_clauses<'s>(func: &Function, max_length: u32, scratch: &'s Scratch) -> List<'s, Clause> {
    let mut clauses = scratch.list_for::<Clause>(func.inst_count());
    for &block in func.layout() {
        let mut is_open = false;
        for (inst, data) in func.entries(block) {
            let Some(desc) = issued(data) else { continue };
            let Some(ty) = clause_type(desc) else {
                is_open = false;
                continue;
            };
            match clauses.last_mut() {
                Some(clause) if is_open && clause.ty == ty && clause.length < max_length => clause.length += 1,
                _ => clauses.push(Clause { ty, first: inst, length: 1 }),
            }
            is_open = true;
        }
    }
    clauses
}

/// Only plain loads and stores have a type, so atomics stay out of clauses.
fn clause_type(desc: &Desc) -> Option<ClauseType> {
    let is_load = desc.is(Flags::LOAD);
    if !desc.is(Flags::SMEM | Flags::VMEM) || is_load == desc.is(Flags::STORE) {
        return None;
    }
    let path = if desc.is(Flags::SMEM) {
        Path::Scalar
    } else if desc.is(Flags::BUFFER | Flags::GLOBAL | Flags::SCRATCH) {
        Path::Vector
    } else {
        Path::Flat
    };
    Some(ClauseType { path, is_load })
}
