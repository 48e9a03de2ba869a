//! Inline assembly keeps its text until after allocation. Here its operands get the registers that it asks for.

use comber_amdgpu_mc::RegFile;
use comber_mir::{Error, G, Operand, RegFlags, RegOperand, Result, VReg};
use smallvec::SmallVec;

use super::calls::implicit;
use super::{Node, Selector, Value};
use crate::abi::inline_asm::{Constraint, Home, clobbers, constraints};
use crate::info::registers::{Bank, EXEC, M0, SCC, phys};

impl Selector<'_, '_> {
    pub(super) fn inline_asm(&mut self, node: &Node) -> Result<()> {
        let data = &self.func[node.inst];
        let index = data.imm_arg(0);
        let flags = data.flags;
        let results: SmallVec<[VReg; 2]> = data.results().collect();
        let asm = &self.func.inline_asm[index as usize];
        let listed = constraints(asm, self.loc)?;
        if !self.gpu.features().agprs && clobbers(asm).any(|reg| reg.file() == RegFile::Agpr) {
            self.fail("a clobber of an AGPR");
        }

        let (outputs, inputs) = listed.split_at(results.len().min(listed.len()));
        let mut operands = SmallVec::<[Operand; 8]>::new();
        for (&result, &constraint) in results.iter().zip(outputs) {
            operands.push(self.asm_output(constraint, result)?.into());
        }
        operands.push(index.into());
        for (&arg, &constraint) in node.args.iter().zip(inputs) {
            let operand = match constraint {
                Constraint::Input(home) => self.asm_input(home, arg)?.into(),
                Constraint::Tied(output)
                    if let Some(&Constraint::Output { home, .. }) = outputs.get(output)
                        && self.word_count(results[output]) == self.word_count(arg) =>
                {
                    self.asm_input(home, arg)?.tie(output).into()
                }
                Constraint::Immediate if let Some(value) = self.func.int_of(arg) => value.into(),
                _ => return Err(self.misfit()),
            };
            operands.push(operand);
        }
        operands.extend([SCC, self.gpu.vcc_mask(), M0].map(|reg| implicit(reg, RegFlags::DEF)));
        operands.push(implicit(EXEC, RegFlags::empty()));

        let inst = self.func.insert(self.at, G::InlineAsm, &operands, self.loc);
        self.func[inst].flags = flags;
        for (&result, def) in results.iter().zip(operands.iter().filter_map(|operand| operand.reg())) {
            self.assign(result, Value::Reg(RegOperand::new(def.reg)));
        }
        Ok(())
    }

    fn misfit(&self) -> Error {
        Error::new(self.loc, "an operand of this inline assembly does not fit its constraint")
    }

    fn check_home(&mut self, home: Home, value: VReg) -> Result<()> {
        if home.bank() == Bank::Agpr && !self.gpu.features().agprs {
            self.fail("the constraint `a`");
        }
        match home {
            Home::Register(reg) if reg.dwords() != self.word_count(value) => Err(self.misfit()),
            _ => Ok(()),
        }
    }

    fn asm_output(&mut self, constraint: Constraint, result: VReg) -> Result<RegOperand> {
        let Constraint::Output { home, early_clobber } = constraint else {
            return Err(Error::new(self.loc, "the outputs must come first"));
        };
        self.check_home(home, result)?;
        let reg = match home.special() {
            Some(special) => RegOperand::new(phys(special)),
            None => RegOperand::new(self.temp(home.bank(), self.word_count(result))),
        };
        let flags = if early_clobber { RegFlags::DEF | RegFlags::EARLY_CLOBBER } else { RegFlags::DEF };
        Ok(reg.with(flags))
    }

    fn asm_input(&mut self, home: Home, arg: VReg) -> Result<RegOperand> {
        self.check_home(home, arg)?;
        let value = self.value(arg);
        let reg = self.in_bank(value, home.bank(), self.word_count(arg));
        let Some(special) = home.special() else { return Ok(reg) };
        self.copy(phys(special), reg);
        Ok(RegOperand::new(phys(special)))
    }
}
