//! The rules for selected code.

use comber_mir::{Effects, G, InstData, Operand, RegFlags, RegOperand};

use super::{Checker, MISFIT, Verdict, require};
use crate::driver::form::Form;
use crate::info::instr::bank_of;
use crate::info::registers::{Bank, UNITS_PER_WORD};

impl Checker<'_, '_> {
    /// Until allocation no block falls through, and each branches to all its successors.
    pub(super) fn selected_blocks(&self) -> Verdict {
        let func = self.func;
        for &block in func.layout() {
            let effects = func.last(block).map(|last| self.gpu.machine().effects(&func[last]));
            let has_end = effects.is_some_and(|effects| effects.contains(Effects::NO_FALLTHROUGH));
            require(has_end, "a block does not end in a branch or a return")?;
        }
        Ok(())
    }

    pub(super) fn selected_inst(&self, data: &InstData) -> Verdict {
        let has_frame_object = data.operands().iter().any(|operand| matches!(operand, Operand::Frame(_)));
        require(!has_frame_object, "selection replaces a stack object by its offset")?;
        let Some(opcode) = data.generic() else { return Ok(()) };
        if self.form >= Form::Allocated {
            let may_occur = matches!(opcode, G::Copy | G::ImplicitDef | G::Bundle);
            return require(may_occur, "this opcode cannot occur after allocation");
        }
        let is_explicit = |operand: &&Operand| operand.reg().is_none_or(|reg| !reg.flags.contains(RegFlags::IMPLICIT));
        let explicit_count = data.args().iter().take_while(is_explicit).count();
        let args = &data.args()[..explicit_count];
        let has_only_virtual_registers = data.regs().all(|reg| reg.vreg().is_some());
        match (opcode, args) {
            (G::InlineAsm, _) => self.inline_assembly(data),
            (G::Call, [address, Operand::Imm(0) | Operand::Global { .. }, arguments @ ..])
                if address.vreg().is_some() =>
            {
                self.call_arguments(arguments)
            }
            (G::Return, [_, ..]) => {
                require(data.defs().is_empty() && args.iter().all(|arg| arg.vreg().is_some()), MISFIT)
            }
            (G::Park, &[number]) => require(self.is_in(number, Bank::Vgpr, 1), MISFIT),
            (G::ParkedLanes, &[number]) => {
                let is_mask = self.is_in(data.defs()[0], Bank::Sgpr, self.gpu.mask_words());
                require(is_mask && self.is_in(number, Bank::Sgpr, 1), MISFIT)
            }
            (G::Call | G::Return | G::Bundle, _) => Err(MISFIT),
            (G::Copy, _) => self.keeps_size(data),
            (G::Phi, _) => {
                require(has_only_virtual_registers, MISFIT)?;
                self.keeps_size(data)
            }
            (G::RegSequence, _) => require(has_only_virtual_registers, MISFIT),
            _ => Ok(()),
        }
    }

    /// Whether an operand is so many words of a virtual register of this bank.
    fn is_in(&self, operand: Operand, bank: Bank, words: u32) -> bool {
        let Some(reg) = operand.reg().filter(|reg| reg.vreg().is_some()) else { return false };
        let units = self.gpu.machine().operand_units(self.func, operand);
        bank_of(self.func, reg) == Some(bank) && u32::from(units) == u32::from(UNITS_PER_WORD) * words
    }

    /// Each source of a copy or a phi has as many words as its result.
    fn keeps_size(&self, data: &InstData) -> Verdict {
        let words = |reg: RegOperand| self.gpu.machine().operand_units(self.func, reg.into()).div_ceil(UNITS_PER_WORD);
        let mut sizes = data.regs().filter(|reg| !reg.flags.contains(RegFlags::IMPLICIT)).map(words);
        let result = sizes.next();
        require(sizes.all(|source| Some(source) == result), "a source has another size than the result")
    }
}
