//! Target instructions in MIR: reading their operands by name, and building them from the table.

use comber_amdgpu_mc::{Desc, Flags, MAX_OPERANDS, Opcode, OperandName, Operation, Reg};
use comber_mir::{Function, Inst, InstData, Loc, Operand, Position, RegFlags, RegOperand};
use smallvec::SmallVec;

use crate::info::gpu::{Gpu, opcode_at};
use crate::info::registers::{Bank, bank_of_class, bank_of_phys, phys};

/// Reads and writes the operands of a selected instruction by name.
pub(crate) trait TargetInst {
    /// `None` for a generic instruction.
    fn mc(&self) -> Option<Opcode>;

    fn get(&self, name: OperandName) -> Option<Operand>;

    /// Replaces an operand, flags and all. Panics if the opcode has none of this name.
    fn set(&mut self, name: OperandName, operand: impl Into<Operand>);

    /// Whether it has any of these flags.
    #[inline]
    fn is(&self, flags: Flags) -> bool {
        self.mc().is_some_and(|opcode| opcode.desc().is(flags))
    }

    /// An immediate operand; zero if the opcode has none of this name.
    #[inline]
    fn imm(&self, name: OperandName) -> i64 {
        self.get(name).and_then(Operand::imm).unwrap_or(0)
    }
}

impl TargetInst for InstData<'_> {
    #[inline]
    fn mc(&self) -> Option<Opcode> {
        match self.opcode {
            comber_mir::Opcode::Target(index) => Some(opcode_at(index)),
            comber_mir::Opcode::Generic(_) => None,
        }
    }

    #[inline]
    fn get(&self, name: OperandName) -> Option<Operand> {
        self.operands().get(self.mc()?.desc().index_of(name)?).copied()
    }

    fn set(&mut self, name: OperandName, operand: impl Into<Operand>) {
        let opcode = self.mc().expect("only a target instruction has named operands");
        self.operands_mut()[operand_index(opcode, name)] = operand.into();
    }
}

/// The place of an operand that the opcode must have.
#[inline]
pub(crate) fn operand_index(opcode: Opcode, name: OperandName) -> usize {
    opcode.desc().index_of(name).unwrap_or_else(|| panic!("`{opcode}` has no operand {name:?}"))
}

/// Whether it moves one lane of a VGPR to an SGPR.
#[inline]
pub(crate) fn reads_lane(desc: &Desc) -> bool {
    matches!(desc.operation, Operation::V_READLANE_B32 | Operation::V_READFIRSTLANE_B32)
}

#[inline]
pub(crate) fn mir_opcode(opcode: Opcode) -> comber_mir::Opcode {
    comber_mir::Opcode::Target(opcode.index())
}

/// The bank of a register operand, virtual or physical.
#[inline]
pub(crate) fn bank_of(func: &Function, operand: RegOperand) -> Option<Bank> {
    match operand.reg {
        comber_mir::Reg::Virtual(reg) => func.class(reg).map(bank_of_class),
        comber_mir::Reg::Physical(reg) => Some(bank_of_phys(reg)),
    }
}

/// A target instruction being put together. Operands that are not given are zero.
#[derive(Clone)]
pub(crate) struct NewInst {
    pub opcode: Opcode,
    operands: SmallVec<[Operand; MAX_OPERANDS + 3]>,
}

impl NewInst {
    // A `NewInst` is large, so its constructors are inlined to build it where it is used.
    #[inline(always)]
    pub fn new(opcode: Opcode) -> Self {
        let mut new = NewInst { opcode, operands: SmallVec::new() };
        new.fill();
        new
    }

    fn fill(&mut self) {
        self.operands.resize(self.desc().operands().len(), Operand::Imm(0));
    }

    /// An instruction with its first operands given in the table's order.
    #[inline(always)]
    pub fn of(opcode: Opcode, operands: &[Operand]) -> Self {
        let mut new = NewInst::new(opcode);
        for (index, &operand) in operands.iter().enumerate() {
            new.set_at(index, operand);
        }
        new
    }

    /// An instruction with those operands of `model` whose names it shares.
    #[inline(always)]
    pub fn like(opcode: Opcode, model: &InstData) -> Self {
        let mut new = NewInst::new(opcode);
        new.copy_operands(model);
        new
    }

    fn copy_operands(&mut self, model: &InstData) {
        let Some(theirs) = model.mc().map(Opcode::desc) else { return };
        for (index, info) in self.desc().operands().iter().enumerate() {
            if let Some(at) = theirs.index_of(info.name)
                && let Some(&operand) = model.operands().get(at)
            {
                self.set_at(index, operand);
            }
        }
    }

    #[inline]
    pub fn desc(&self) -> &'static Desc {
        self.opcode.desc()
    }

    pub fn operands(&self) -> &[Operand] {
        &self.operands
    }

    /// Sets an operand, with the flags that its place in the table gives it.
    #[inline]
    pub fn set_at(&mut self, index: usize, mut operand: Operand) {
        if let Operand::Reg(reg) = &mut operand {
            let info = &self.desc().operands()[index];
            *reg = match info.tied_to {
                Some(def) => reg.tie(def.into()),
                None => reg.untied(),
            };
            reg.flags.remove(RegFlags::IMPLICIT);
            reg.flags.set(RegFlags::DEF, info.is_def());
            reg.flags.set(RegFlags::EARLY_CLOBBER, info.is_early_clobber());
        }
        self.operands[index] = operand;
    }

    /// Sets an operand. Panics if the opcode has none of this name.
    #[inline]
    pub fn set(&mut self, name: OperandName, operand: impl Into<Operand>) -> &mut Self {
        self.set_at(operand_index(self.opcode, name), operand.into());
        self
    }

    /// Like [`Self::set`], but does nothing if the opcode has no such operand.
    #[inline]
    pub fn set_if_present(&mut self, name: OperandName, operand: impl Into<Operand>) -> &mut Self {
        if let Some(index) = self.desc().index_of(name) {
            self.set_at(index, operand.into());
        }
        self
    }

    #[inline]
    pub fn has(&self, name: OperandName) -> bool {
        self.desc().index_of(name).is_some()
    }

    #[inline]
    pub fn get(&self, name: OperandName) -> Option<Operand> {
        self.desc().index_of(name).map(|index| self.operands[index])
    }

    /// Sets bits of an immediate operand that the opcode has.
    pub fn add_bits(&mut self, name: OperandName, bits: i64) -> &mut Self {
        let old = self.get(name).and_then(Operand::imm).unwrap_or(0);
        self.set(name, old | bits)
    }

    /// Calls `finish` with the explicit operands followed by the implicit ones.
    #[inline]
    fn with_implicit<T>(&mut self, gpu: &Gpu, finish: impl FnOnce(&[Operand]) -> T) -> T {
        let desc = self.desc();
        let explicit = self.operands.len();
        for (regs, flags) in [(desc.implicit_defs(), RegFlags::DEF), (desc.implicit_uses(), RegFlags::empty())] {
            for &reg in regs {
                let reg = if reg == Reg::VCC { gpu.vcc() } else { reg };
                self.operands.push(RegOperand::new(phys(reg)).with(RegFlags::IMPLICIT | flags).into());
            }
        }
        let result = finish(&self.operands);
        self.operands.truncate(explicit);
        result
    }

    #[inline]
    pub fn insert(&mut self, gpu: &Gpu, func: &mut Function, at: Position, loc: Loc) -> Inst {
        let opcode = mir_opcode(self.opcode);
        self.with_implicit(gpu, |operands| func.insert(at, opcode, operands, loc))
    }

    pub fn insert_before(&mut self, gpu: &Gpu, func: &mut Function, next: Inst) -> Inst {
        self.insert(gpu, func, Position::Before(next), func[next].loc)
    }

    /// Takes the place of `inst`, which keeps its id, flags and memory operands.
    pub fn replace(&mut self, gpu: &Gpu, func: &mut Function, inst: Inst) {
        let opcode = mir_opcode(self.opcode);
        self.with_implicit(gpu, |operands| func.rewrite(inst, opcode, operands));
    }
}
