//! Barriers that a wave signals and waits for in two steps.

use comber_amdgpu_mc::{Opcode, op};
use comber_mir::{Operand, Result};

use super::{Node, Selector, Value};

/// The number of the barrier that all waves of a work-group belong to.
const WORKGROUP_BARRIER: i64 = -1;

impl Selector<'_, '_> {
    pub(super) fn split_barrier(&mut self) {
        self.barrier_step(op::S_BARRIER_SIGNAL_IMM, WORKGROUP_BARRIER);
        self.barrier_step(op::S_BARRIER_WAIT, WORKGROUP_BARRIER);
    }

    fn barrier_step(&mut self, opcode: Opcode, barrier: i64) {
        let mut draft = self.draft(opcode, None);
        draft.inst.set_at(0, barrier.into());
        self.finish(&mut draft);
    }

    /// A wave that is its whole work-group leaves SCC alone, so that is set beforehand.
    pub(super) fn signal_is_first(&mut self, node: &Node) -> Result<()> {
        let barrier = self.constant(node.args[0])?;
        self.insert(op::S_CMP_EQ_U32, &[Operand::Imm(0), Operand::Imm(0)]);
        self.barrier_step(op::S_BARRIER_SIGNAL_ISFIRST_IMM, barrier);
        self.select_by_scc(node.result, true, [Value::Bits(u64::MAX), Value::Bits(0)]);
        Ok(())
    }
}
