//! Calls, returns and the stack pointer. [`constraints`](convention::constraints) describes the forms that they take.

use comber_mir::{Constant, G, Operand, PhysReg, RegFlags, RegOperand, VReg};

use super::{Node, Selector, Value};
use crate::abi::convention::{self, RETURN_ADDRESS};
use crate::info::registers::{Bank, EXEC, M0, SCC, STACK_RESOURCE, STACK_TOP, VCC, bank_of_phys};
use crate::intrinsics::Builtin;

pub(super) fn implicit(reg: PhysReg, flags: RegFlags) -> Operand {
    RegOperand::new(reg).with(RegFlags::IMPLICIT | flags).into()
}

impl Selector<'_, '_> {
    pub(super) fn call(&mut self, node: &Node) {
        let data = &self.func[node.inst];
        let mut operands = data.defs().to_vec();
        let arguments: Vec<(VReg, i64)> =
            (1..data.args().len()).step_by(2).map(|index| (data.arg(index), data.imm_arg(index + 1))).collect();
        let target = node.args[0];
        let mut callee = Operand::Imm(0);
        let address = if let Some(Constant::Global { id, offset: 0 }) = self.func.constant_of(target) {
            callee = Operand::Global { id, offset: 0, relocation: 0 };
            // An address costs less to compute again than to keep across other calls.
            self.global_address(id, 0).into()
        } else {
            self.value(target)
        };
        operands.extend([self.in_bank(address, Bank::Sgpr, 2).into(), callee]);
        for (argument, register) in arguments {
            let value = self.value(argument);
            let bank = bank_of_phys(convention::named_register(register));
            if value != Value::Undef {
                operands.extend([self.in_bank(value, bank, 1).into(), Operand::Imm(register)]);
            }
        }
        operands.extend([SCC, VCC, M0].map(|reg| implicit(reg, RegFlags::DEF)));
        operands.extend([EXEC, STACK_TOP].map(|reg| implicit(reg, RegFlags::empty())));
        if self.gpu.has_buffer_stack() {
            operands.push(implicit(STACK_RESOURCE, RegFlags::empty()));
        }
        self.func.insert(self.at, G::Call, &operands, self.loc);
    }

    pub(super) fn return_to_caller(&mut self, node: &Node) {
        let mut operands = vec![Operand::from(self.input_value(RETURN_ADDRESS, Bank::Sgpr))];
        for &word in node.args {
            let value = self.value(word);
            operands.push(self.in_bank(value, Bank::Vgpr, 1).into());
        }
        operands.push(implicit(EXEC, RegFlags::empty()));
        self.func.insert(self.at, G::Return, &operands, self.loc);
    }

    #[inline]
    pub(super) fn is_frame_base(&self, reg: VReg) -> bool {
        self.cx.kernel.is_callee && self.def(reg).and_then(Builtin::of) == Some(Builtin::FrameBase)
    }

    /// Defines the result as the address, for one lane, that the stack or the frame pointer stands for.
    pub(super) fn lane_address(&mut self, node: &Node, pointer: PhysReg) {
        let address = self.word_logic(G::LShr, Bank::Sgpr, pointer.into(), self.gpu.stack_shift().into());
        self.assign(node.result, address);
    }

    pub(super) fn set_stack_pointer(&mut self, node: &Node) {
        let address = self.value(node.args[0]);
        let pointer = self.word_logic(G::Shl, Bank::Sgpr, address, self.gpu.stack_shift().into());
        let pointer = self.in_bank(pointer, Bank::Sgpr, 1);
        self.copy(STACK_TOP, pointer);
    }
}
