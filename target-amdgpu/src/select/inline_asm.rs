//! Inline assembly keeps its text until after allocation. Here its operands get the registers that it asks for.

use comber_amdgpu_mc::{Reg, RegFile};
use comber_mir::{Error, G, Operand, RegFlags, RegOperand, Result, VReg};
use smallvec::SmallVec;

use super::{Node, Selector, Value};
use crate::abi::inline_asm::{Constraint, Home, clobbers, constraints};
use crate::info::registers::{Bank, EXEC, M0, SCC, is_special, phys};

/// A special register is an operand itself. The allocator sees to the others.
fn special(home: Home) -> Option<Reg> {
    if let Home::Register(reg) = home { Some(reg).filter(|&reg| is_special(phys(reg))) } else { None }
}

impl Selector<'_, '_> {
    pub(super) fn inline_asm(&mut self, node: &Node) -> Result<()> {
        let data = &self.func[node.inst];
        let (index, flags, results): (_, _, SmallVec<[VReg; 2]>) =
            (data.imm_arg(0), data.flags, data.results().collect());
        let listed = constraints(&self.func.inline_asm[index as usize], self.loc)?;
        let clobbers_agprs = clobbers(&self.func.inline_asm[index as usize]).any(|reg| reg.file() == RegFile::Agpr);
        if clobbers_agprs && !self.gpu.features().agprs {
            self.fail("a clobber of an AGPR");
        }
        let (outputs, inputs) = listed.split_at(results.len().min(listed.len()));
        let mut operands = SmallVec::<[Operand; 8]>::new();
        for (&result, &constraint) in results.iter().zip(outputs) {
            let Constraint::Output { home, early_clobber } = constraint else {
                return Err(Error::new(self.loc, "the outputs must come first"));
            };
            let words = self.check_home(home, result)?;
            let reg = special(home)
                .map_or_else(|| RegOperand::new(self.temp(home.bank(), words)), |reg| RegOperand::new(phys(reg)));
            operands.push(
                reg.with(if early_clobber { RegFlags::DEF | RegFlags::EARLY_CLOBBER } else { RegFlags::DEF }).into(),
            );
        }
        operands.push(index.into());
        for (&arg, &constraint) in node.args.iter().zip(inputs) {
            let is_alike = |def: usize| results.get(def).is_some_and(|&it| self.word_count(it) == self.word_count(arg));
            operands.push(match constraint {
                Constraint::Input(home) => self.asm_input(home, arg)?.into(),
                Constraint::Tied(def)
                    if is_alike(def)
                        && let Constraint::Output { home, .. } = outputs[def] =>
                {
                    self.asm_input(home, arg)?.tie(def).into()
                }
                Constraint::Immediate if let Some(value) = self.func.int_of(arg) => value.into(),
                _ => return Err(self.misfit()),
            });
        }
        let clobbers =
            [SCC, self.gpu.vcc_mask(), M0].map(|reg| RegOperand::new(reg).with(RegFlags::IMPLICIT | RegFlags::DEF));
        operands
            .extend(clobbers.into_iter().chain([RegOperand::new(EXEC).with(RegFlags::IMPLICIT)]).map(Operand::from));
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

    /// Gives the number of words in `value`.
    fn check_home(&mut self, home: Home, value: VReg) -> Result<u32> {
        if home.bank() == Bank::Agpr && !self.gpu.features().agprs {
            self.fail("the constraint `a`");
        }
        match (home, self.word_count(value)) {
            (Home::Register(reg), words) if reg.dwords() != words => Err(self.misfit()),
            (_, words) => Ok(words),
        }
    }

    fn asm_input(&mut self, home: Home, arg: VReg) -> Result<RegOperand> {
        let (words, value) = (self.check_home(home, arg)?, self.value(arg));
        let reg = self.in_bank(value, home.bank(), words);
        Ok(special(home).map_or(reg, |special| {
            self.copy(phys(special), reg);
            RegOperand::new(phys(special))
        }))
    }
}
