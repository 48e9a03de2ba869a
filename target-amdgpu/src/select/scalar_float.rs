//! The scalar unit's float instructions, where it has them. They take no modifiers.

use comber_amdgpu_mc::Opcode;
use comber_mir::{Function, Inst, InstData, Type, VReg};
use smallvec::SmallVec;

use super::{Node, Selector, Value};
use crate::info::operations::Operation;
use crate::info::registers::Bank;

/// The scalar instruction for a generic one that takes or gives floats.
pub(super) fn opcode(func: &Function, data: &InstData) -> Option<Opcode> {
    Operation::of(func, data).filter(|operation| operation.from.is_float() || operation.to.is_float())?.scalar
}

impl Selector<'_, '_> {
    pub(super) fn scalar_float_operands(&mut self, inst: Inst) -> SmallVec<[Value; 3]> {
        let args: SmallVec<[VReg; 3]> = self.func[inst].uses().collect();
        args.into_iter().map(|arg| self.scalar_float_operand(arg)).collect()
    }

    /// The 16-bit instructions take their inline constants as integers, so a constant half gets a register.
    fn scalar_float_operand(&mut self, arg: VReg) -> Value {
        match self.value(arg) {
            value @ Value::Bits(1..) if self.func.ty(arg) == Type::F16 => {
                Value::Reg(self.shared_in_bank(value, Bank::Sgpr, 1))
            }
            value => value,
        }
    }

    pub(super) fn scalar_float(&mut self, node: &Node, opcode: Opcode) {
        let values = self.scalar_float_operands(node.inst);
        self.emit(opcode, node.result, &values);
    }
}
