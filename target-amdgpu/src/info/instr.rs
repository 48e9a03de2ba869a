//! Target instructions in MIR: reading their operands by name, and building them from the table.

use comber_amdgpu_mc::{Desc, Flags, MAX_OPERANDS, Opcode, OperandName, Operation, Reg};
use comber_mir::{Function, Inst, InstData, Loc, Operand, Position, RegFlags, RegOperand};
use smallvec::SmallVec;

use crate::info::gpu::{Gpu, opcode_at};
use crate::info::registers::{Bank, bank_of_class, bank_of_phys, phys};

pub(crate) trait TargetInst {
    /// `None` for a generic instruction.
    fn mc(&self) -> Option<Opcode>;

    fn get(&self, name: OperandName) -> Option<Operand>;

    /// Replaces an operand that the opcode has, flags and all.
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
        if let Some(index) = self.mc().and_then(|opcode| opcode.desc().index_of(name)) {
            self.operands_mut()[index] = operand.into();
        }
    }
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
    /// It is large, so what makes one is inlined, to build it where it is used.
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
        operands.iter().enumerate().for_each(|(index, &operand)| new.set_at(index, operand));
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
            theirs
                .index_of(info.name)
                .and_then(|at| model.operands().get(at))
                .inspect(|&&operand| self.set_at(index, operand));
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
            *reg = info.tied_to.map_or(reg.untied(), |def| reg.tie(def.into()));
            reg.flags.remove(RegFlags::IMPLICIT);
            reg.flags.set(RegFlags::DEF, info.is_def());
            reg.flags.set(RegFlags::EARLY_CLOBBER, info.is_early_clobber());
        }
        self.operands[index] = operand;
    }

    /// Sets the operand of this name, if the opcode has one.
    #[inline]
    pub fn set(&mut self, name: OperandName, operand: impl Into<Operand>) -> &mut Self {
        self.desc().index_of(name).inspect(|&index| self.set_at(index, operand.into()));
        self
    }

    #[inline]
    pub fn get(&self, name: OperandName) -> Option<Operand> {
        self.desc().index_of(name).map(|index| self.operands[index])
    }

    /// Sets bits of an immediate operand.
    pub fn add_bits(&mut self, name: OperandName, bits: i64) -> &mut Self {
        let old = self.get(name).and_then(Operand::imm).unwrap_or(0);
        self.set(name, old | bits)
    }

    #[inline]
    fn with_implicit<T>(&mut self, gpu: &Gpu, finish: impl FnOnce(&[Operand]) -> T) -> T {
        let (desc, explicit) = (self.desc(), self.operands.len());
        for (regs, flags) in [(desc.implicit_defs(), RegFlags::DEF), (desc.implicit_uses(), RegFlags::empty())] {
            for &reg in regs {
                let reg = phys(if reg == Reg::VCC { gpu.vcc() } else { reg });
                self.operands.push(RegOperand::new(reg).with(RegFlags::IMPLICIT | flags).into());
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
