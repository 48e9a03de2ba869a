//! Copies instructions, within a function or from another.

use comber_mir::{
    Block, Function, G, Inst, InstData, InstFlags, Loc, MemOperand, Opcode, Operand, Position, Table, VReg,
};
use smallvec::{SmallVec, smallvec};

/// An instruction apart from its function.
pub(super) struct Template {
    pub opcode: Opcode,
    pub operands: SmallVec<[Operand; 6]>,
    flags: InstFlags,
    loc: Loc,
    mem: SmallVec<[MemOperand; 1]>,
}

impl Template {
    pub fn of(data: &InstData) -> Self {
        Template {
            opcode: data.opcode,
            operands: data.operands().into(),
            flags: data.flags,
            loc: data.loc,
            mem: data.mem().into(),
        }
    }

    /// Turns a terminator into an unconditional branch.
    pub fn make_jump(&mut self, target: Block) {
        self.opcode = G::Br.into();
        self.operands = smallvec![target.into()];
    }

    /// Replaces each register that it defines or uses.
    pub fn map_regs(&mut self, mut replace: impl FnMut(VReg) -> VReg) {
        for operand in &mut self.operands {
            if let Operand::Reg(reg) = operand
                && let Some(old) = reg.vreg()
            {
                reg.reg = replace(old).into();
            }
        }
    }

    /// Gives it new results, noted in `copies`, and makes it use the copy of each register that has one.
    pub fn renew_results(&mut self, func: &mut Function, copies: &mut Table<VReg, Option<VReg>>) {
        for reg in self.operands.iter().filter_map(|operand| operand.reg()) {
            if reg.is_def()
                && let Some(result) = reg.vreg()
            {
                copies[result] = Some(func.new_vreg(func.ty(result)));
            }
        }
        self.map_regs(|reg| copies[reg].unwrap_or(reg));
    }

    /// Replaces each block that has a copy.
    pub fn map_blocks(&mut self, copies: &Table<Block, Option<Block>>) {
        for operand in &mut self.operands {
            if let Some(block) = operand.block()
                && let Some(copy) = copies[block]
            {
                *operand = copy.into();
            }
        }
    }

    pub fn insert(&self, func: &mut Function, at: Position) -> Inst {
        let inst = func.insert(at, self.opcode, &self.operands, self.loc);
        func[inst].flags = self.flags;
        if !self.mem.is_empty() {
            func.set_mem(inst, &self.mem);
        }
        inst
    }
}
