//! The part of an instruction that most rules look at, read once.

use comber_mir::{Function, G, Inst, InstData, InstFlags, Operand, Reg, RegOperand, Type, VReg};

/// A copy of what rules match on in a generic instruction with one result.
#[derive(Clone, Copy)]
pub(crate) struct Node {
    pub inst: Inst,
    pub opcode: G,
    pub flags: InstFlags,
    pub ty: Type,
    pub result: VReg,
    /// The first operand. If it is missing or is no register, this is the result.
    pub left: VReg,
    /// The second operand. If it is missing or is no register, this is the result.
    pub right: VReg,
}

impl Node {
    /// `data` is that of `inst`.
    #[inline(always)]
    pub fn of(func: &Function, inst: Inst, data: &InstData) -> Option<Node> {
        let opcode = data.generic()?;
        let [Operand::Reg(RegOperand { reg: Reg::Virtual(result), .. })] = *data.defs() else { return None };
        let operand = |index: usize| match data.operands().get(index) {
            Some(&Operand::Reg(RegOperand { reg: Reg::Virtual(reg), .. })) => reg,
            _ => result,
        };
        Some(Node { inst, opcode, flags: data.flags, ty: func.ty(result), result, left: operand(1), right: operand(2) })
    }

    /// The two operands as they stand, and swapped.
    #[inline]
    pub fn either_order(self) -> [(VReg, VReg); 2] {
        [(self.left, self.right), (self.right, self.left)]
    }

    /// The other operand, if one of the two is `operand`.
    #[inline]
    pub fn operand_besides(self, operand: VReg) -> Option<VReg> {
        if self.left == operand {
            Some(self.right)
        } else if self.right == operand {
            Some(self.left)
        } else {
            None
        }
    }
}
