//! Branches over more code than a test file should hold.

use comber_amdgpu_mc::op;
use comber_codegen::pipeline::PassContext;
use comber_mir::{Block, Function, Scratch};

use super::with_kernel;
use crate::emit::emit_function;
use crate::info::instr::TargetInst;
use crate::late::branch_relaxation::relax_branches;

/// Where a branch to `block` ends up.
fn past_islands(func: &Function, mut block: Block) -> Block {
    while let Some(jump) = func.first(block).filter(|&first| func[first].mc() == Some(op::S_BRANCH)) {
        block = func[jump].block_arg(0);
    }
    block
}

#[test]
fn long_branches_reach_their_targets_in_both_directions() {
    let body = vec!["v_add3_u32 v0, v1, v2, v3"; 50_000];
    let statements = [&["s_cbranch_scc0 b2", "b1:"], &body[..], &["s_cbranch_scc1 b1", "b2:", "s_endpgm"]].concat();
    with_kernel("gfx942", &statements, |func, cx| {
        let &[entry, header, exit] = func.layout() else { panic!("there are three blocks") };
        let branches = [(func.terminator(entry), exit), (func.terminator(header), header)];
        assert!(emit_function(func, cx.clone(), &comber_mir::Scratch::new()).is_err());
        relax_branches(func, cx, &mut Scratch::new()).unwrap();
        cx.verify(func).unwrap();
        emit_function(func, cx.clone(), &comber_mir::Scratch::new()).unwrap();
        for (branch, target) in branches {
            assert_eq!(past_islands(func, func[branch].block_arg(0)), target);
        }
        // Falling through from the loop's start runs all of its body, and no island.
        let mut block = header;
        let mut executed = 0;
        while block != func[branches[1].0].block() {
            executed += func.insts(block).count() - 1;
            block = func[func.terminator(block)].block_arg(0);
        }
        assert_eq!(executed + func.insts(block).count() - 1, body.len());
    });
}
