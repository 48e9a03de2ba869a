//! Target instructions in MIR: reading their operands by name, and building them from the table.

use comber_amdgpu_mc::{Desc, Flags, MAX_OPERANDS, Opcode, OperandInfo, OperandName, Operation, Reg};
use comber_mir::{Function, Inst, InstData, InstFlags, Loc, Operand, Position, RegFlags, RegOperand};

use crate::info::gpu::{Gpu, opcode_at};
use crate::info::registers::{Bank, EXEC, MODE, bank_of_class, bank_of_phys, phys};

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

/// Whether it exchanges lanes of two VGPRs.
#[inline]
pub(crate) fn swaps_lanes(desc: &Desc) -> bool {
    matches!(desc.operation, Operation::V_PERMLANE16_SWAP_B32 | Operation::V_PERMLANE32_SWAP_B32)
}

/// Whether it is one of the VALU's transcendental instructions that take and give SGPRs.
#[inline]
pub(crate) fn is_scalar_transcendental(data: &InstData) -> bool {
    data.is(Flags::TRANS) && data.get(OperandName::Sdst).is_some()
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

/// The most implicit operands that an opcode has.
const MAX_IMPLICIT: usize = 7;

/// A target instruction being put together. Operands that are not given are zero.
#[derive(Clone)]
pub(crate) struct NewInst<Room = [Operand; MAX_OPERANDS]> {
    pub opcode: Opcode,
    infos: &'static [OperandInfo],
    operands: Room,
}

/// One whose operands are written where the function will keep them. It is for code that is nearly sure to insert it.
pub(crate) type InPlace<'a> = NewInst<&'a mut [Operand]>;

impl<'a> InPlace<'a> {
    #[inline]
    pub fn in_place(opcode: Opcode, func: &mut Function<'a>) -> Self {
        let desc = opcode.desc();
        NewInst { opcode, infos: desc.operands(), operands: func.operand_room(operand_count(desc)) }
    }

    /// An instruction with its first operands given in the table's order.
    #[inline]
    pub fn filled(opcode: Opcode, operands: &[Operand], func: &mut Function<'a>) -> Self {
        let mut new = InPlace::in_place(opcode, func);
        new.set_first(operands);
        new
    }

    /// Gives the function the instruction, and leaves this without operands.
    #[inline]
    pub fn hand_over(&mut self, gpu: &Gpu, func: &mut Function<'a>, at: Position, loc: Loc) -> Inst {
        let operands = std::mem::take(&mut self.operands);
        write_implicit(gpu, self.desc(), &mut operands[self.infos.len()..]);
        func.insert_with(at, mir_opcode(self.opcode), InstFlags::empty(), operands, loc)
    }
}

impl NewInst {
    // A `NewInst` is large, so its constructors are inlined to build it where it is used.
    #[inline(always)]
    pub fn new(opcode: Opcode) -> Self {
        NewInst { opcode, infos: opcode.desc().operands(), operands: [Operand::Imm(0); _] }
    }

    /// An instruction with its first operands given in the table's order.
    #[inline(always)]
    pub fn of(opcode: Opcode, operands: &[Operand]) -> Self {
        let mut new = NewInst::new(opcode);
        new.set_first(operands);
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
        for (index, info) in self.infos.iter().enumerate() {
            if let Some(at) = theirs.index_of(info.name)
                && let Some(&operand) = model.operands().get(at)
            {
                self.set_at(index, operand);
            }
        }
    }

    pub fn insert(&mut self, gpu: &Gpu, func: &mut Function, at: Position, loc: Loc) -> Inst {
        let mut placed = InPlace::in_place(self.opcode, func);
        placed.operands[..self.infos.len()].copy_from_slice(self.operands());
        placed.hand_over(gpu, func, at, loc)
    }

    pub fn insert_before(&mut self, gpu: &Gpu, func: &mut Function, next: Inst) -> Inst {
        self.insert(gpu, func, Position::Before(next), func[next].loc)
    }

    /// Takes the place of `inst`, which keeps its id, flags and memory operands.
    pub fn replace(&mut self, gpu: &Gpu, func: &mut Function, inst: Inst) {
        let room = &mut [Operand::Imm(0); MAX_OPERANDS + MAX_IMPLICIT][..operand_count(self.desc())];
        let (explicit, implicit) = room.split_at_mut(self.infos.len());
        explicit.copy_from_slice(self.operands());
        write_implicit(gpu, self.desc(), implicit);
        func.rewrite(inst, mir_opcode(self.opcode), room);
    }
}

impl<Room: AsRef<[Operand]> + AsMut<[Operand]>> NewInst<Room> {
    #[inline]
    pub fn desc(&self) -> &'static Desc {
        self.opcode.desc()
    }

    /// The table's rows for its explicit operands.
    #[inline]
    pub fn infos(&self) -> &'static [OperandInfo] {
        self.infos
    }

    #[inline]
    pub fn operands(&self) -> &[Operand] {
        &self.operands.as_ref()[..self.infos.len()]
    }

    /// Sets an operand, with the flags that its place in the table gives it.
    #[inline]
    pub fn set_at(&mut self, index: usize, mut operand: Operand) {
        let info = &self.infos[index];
        if let Operand::Reg(reg) = &mut operand {
            *reg = reg.untied();
            reg.flags -= RegFlags::IMPLICIT | RegFlags::DEF | RegFlags::EARLY_CLOBBER;
            if info.is_def() {
                reg.flags |= RegFlags::DEF;
                reg.flags.set(RegFlags::EARLY_CLOBBER, info.is_early_clobber());
            } else if let Some(def) = info.tied_to {
                *reg = reg.tie(def.into());
            }
        }
        self.operands.as_mut()[index] = operand;
    }

    #[inline]
    fn set_first(&mut self, operands: &[Operand]) {
        for (index, &operand) in operands.iter().enumerate() {
            self.set_at(index, operand);
        }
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
        self.desc().index_of(name).map(|index| self.operands.as_ref()[index])
    }

    /// Sets bits of an immediate operand that the opcode has.
    pub fn add_bits(&mut self, name: OperandName, bits: i64) -> &mut Self {
        let old = self.get(name).and_then(Operand::imm).unwrap_or(0);
        self.set(name, old | bits)
    }
}

/// How many operands an instruction has, with the implicit ones.
#[inline]
fn operand_count(desc: &Desc) -> usize {
    desc.operands().len() + desc.implicit_defs().len() + desc.implicit_uses().len()
}

#[inline]
fn write_implicit(gpu: &Gpu, desc: &Desc, room: &mut [Operand]) {
    let (defs, uses) = room.split_at_mut(desc.implicit_defs().len());
    for (operand, &reg) in defs.iter_mut().zip(desc.implicit_defs()) {
        *operand = implicit_operand(gpu, reg).with(RegFlags::DEF).into();
    }
    for (operand, &reg) in uses.iter_mut().zip(desc.implicit_uses()) {
        *operand = implicit_operand(gpu, reg).into();
    }
}

#[inline]
fn implicit_operand(gpu: &Gpu, reg: Reg) -> RegOperand {
    // Nearly all are one of the first two, which then need no conversion.
    let reg = match reg {
        Reg::EXEC => EXEC,
        Reg::MODE => MODE,
        Reg::VCC => gpu.vcc_mask(),
        _ => phys(reg),
    };
    RegOperand::new(reg).with(RegFlags::IMPLICIT)
}

#[cfg(test)]
mod tests {
    use super::{MAX_IMPLICIT, MAX_OPERANDS, Opcode, operand_count};

    #[test]
    fn every_opcode_has_room_for_its_implicit_operands() {
        assert!(Opcode::all().all(|opcode| operand_count(opcode.desc()) <= MAX_OPERANDS + MAX_IMPLICIT));
    }
}
