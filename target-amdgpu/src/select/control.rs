//! Branches, returns, traps, and the instructions that change which lanes are active.

use comber_amdgpu_mc::OperandName::{Sdst, Src0, Src1};
use comber_amdgpu_mc::{Opcode, op};
use comber_mir::{G, Operand, RegFlags, RegOperand, VReg};
use smallvec::SmallVec;

use super::{Node, Selector, Value};
use crate::abi::ABORT_TRAP;
use crate::info::registers::{Bank, EXEC};

/// The trap that `llvm.debugtrap` raises.
const DEBUG_TRAP: i64 = 3;

impl Selector<'_, '_> {
    pub(super) fn control(&mut self, node: &Node) {
        match node.opcode {
            G::Br => self.jump(op::S_BRANCH, node, 0),
            G::CondBr => {
                let set_if_holds = self.test(node.args[0]);
                let opcode = if set_if_holds { op::S_CBRANCH_SCC1 } else { op::S_CBRANCH_SCC0 };
                self.jump(opcode, node, 1);
                self.jump(op::S_BRANCH, node, 2);
            }
            G::BrAnyLane => {
                self.jump(op::S_CBRANCH_EXECZ, node, 1);
                self.jump(op::S_BRANCH, node, 0);
            }
            G::Trap if self.cx.has_trap_handler() => self.trap(ABORT_TRAP),
            G::Trap => self.fail("`llvm.trap` without the HSA runtime"),
            G::ActiveLanes => {
                self.assign(node.result, self.gpu.exec_mask().into());
            }
            G::NarrowLanes => self.narrow_lanes(node),
            G::SetLanes => {
                let mask = self.value(node.args[0]);
                let (condition, wanted) = self.lane_test(node, 1);
                self.set_exec(mask, condition, wanted);
            }
            G::Park => self.parking(node, None, Bank::Vgpr),
            G::ParkedLanes => self.parking(node, Some(node.result), Bank::Sgpr),
            G::Return if self.cx.kernel.is_callee => self.return_to_caller(node),
            G::Return if !node.args.is_empty() => self.return_to_epilogue(node),
            _ => {
                self.insert(op::S_ENDPGM, &[]);
            }
        }
    }

    /// Goes to the block that is the node's operand with this index.
    fn jump(&mut self, opcode: Opcode, node: &Node, index: usize) {
        let target = self.func[node.inst].block_arg(index);
        self.insert(opcode, &[target.into()]);
    }

    fn trap(&mut self, id: i64) {
        self.insert(op::S_TRAP, &[id.into()]);
    }

    /// Without the HSA runtime there is no debugger to stop in.
    pub(super) fn debug_trap(&mut self) {
        if self.cx.has_trap_handler() {
            self.trap(DEBUG_TRAP);
        }
    }

    /// The mask of the condition at this index, and the value that it has in the lanes that the node wants.
    fn lane_test(&mut self, node: &Node, index: usize) -> (Value, bool) {
        let wanted = self.func[node.inst].imm_arg(index + 1) == 1;
        let (mask, is_inverted) = self.condition(node.args[index]);
        (mask, wanted != is_inverted)
    }

    fn narrow_lanes(&mut self, node: &Node) {
        let (condition, wanted) = self.lane_test(node, 0);
        if !self.facts[node.result].is_needed {
            self.set_exec(self.gpu.exec_mask().into(), condition, wanted);
            return;
        }
        let opcode = if wanted {
            self.gpu.mask_op(op::S_AND_SAVEEXEC_B32, op::S_AND_SAVEEXEC_B64)
        } else {
            self.gpu.mask_op(op::S_ANDN1_SAVEEXEC_B32, op::S_ANDN1_SAVEEXEC_B64)
        };
        self.emit(opcode, node.result, &[condition]);
    }

    /// Activates the lanes of `mask` in which `condition` is `wanted`.
    pub(super) fn set_exec(&mut self, mask: Value, condition: Value, wanted: bool) {
        let opcode = match (condition, wanted) {
            (Value::Bits(1..), true) => self.gpu.mask_op(op::S_MOV_B32, op::S_MOV_B64),
            (_, true) => self.gpu.mask_op(op::S_AND_B32, op::S_AND_B64),
            (_, false) => self.gpu.mask_op(op::S_ANDN2_B32, op::S_ANDN2_B64),
        };
        let mut draft = self.draft(opcode, None);
        draft.set(Sdst, self.gpu.exec_mask().into()).set(Src0, mask).set_if_present(Src1, condition);
        self.finish(&mut draft);
    }

    /// The instructions on parked lanes stay generic until their register is known. Their number is in `bank`.
    fn parking(&mut self, node: &Node, result: Option<VReg>, bank: Bank) {
        let number = self.value(node.args[0]);
        let mut operands: SmallVec<[Operand; 3]> = result.map(Operand::def).into_iter().collect();
        operands.push(self.in_bank(number, bank, 1).into());
        operands.push(RegOperand::new(EXEC).with(RegFlags::IMPLICIT).into());
        self.func.insert(self.at, node.opcode, &operands, self.loc);
    }
}
