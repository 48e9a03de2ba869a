//! Builds loops and conditionals in the middle of a block.
//!
//! The builder must be emitting before an instruction, and is again afterwards. Edges are left stale.

use comber_mir::{Block, Builder, G, Position, VReg};

/// Splits the block where `b` emits. Gives the first part, which has no terminator yet, and the second.
fn split(b: &mut Builder) -> (Block, Block) {
    let Position::Before(next) = b.at else { unreachable!("code is emitted before an instruction") };
    let head = b[next].block();
    (head, b.split_block(next))
}

/// Runs `body` on a state, at least once, for as long as the condition that it gives holds. Returns the last state.
pub(super) fn repeat<const N: usize>(
    b: &mut Builder,
    initial: [VReg; N],
    body: impl FnOnce(&mut Builder, [VReg; N]) -> (VReg, [VReg; N]),
) -> [VReg; N] {
    let resume = b.at;
    let (head, tail) = split(b);
    let block = b.new_block();
    b.at = Position::End(head);
    b.br(block);

    b.at = Position::End(block);
    let state = initial.map(|value| b.value(G::Phi, b.ty(value), &[value.into(), head.into()]));
    let (again, next) = body(b, state);
    b.cond_br(again, block, tail);
    for (value, next) in state.into_iter().zip(next) {
        let phi = b.def_inst(value).expect("a phi defines the state");
        b.append_operands(phi, &[next.into(), block.into()]);
    }
    b.at = resume;
    next
}

/// Runs `body` if `condition` holds.
pub(super) fn when(b: &mut Builder, condition: VReg, body: impl FnOnce(&mut Builder)) {
    let resume = b.at;
    let (head, tail) = split(b);
    let block = b.new_block();
    b.at = Position::End(head);
    b.cond_br(condition, block, tail);

    b.at = Position::End(block);
    let jump = b.br(tail);
    b.at = Position::Before(jump);
    body(b);
    b.at = resume;
}
