//! A subtarget, as the generic crates see it.

use std::fmt;
use std::ops::Deref;

use comber_amdgpu_mc::{Flags, Generation, Opcode, RelocationKind, Subtarget, op};
use comber_mir::target::{BankInfo, ClassInfo, Machine};
use comber_mir::{Effects, Function, Inst, Operand, PhysReg, RegClass, RegFlags, SubReg};

use crate::operands::Problem;
use crate::registers::{self, BANKS, Bank, CLASSES, phys};

/// The address spaces.
pub(crate) mod space {
    pub const FLAT: u8 = 0;
    pub const GLOBAL: u8 = 1;
    pub const LOCAL: u8 = 3;
    pub const CONSTANT: u8 = 4;
    pub const PRIVATE: u8 = 5;
    pub const CONSTANT_32BIT: u8 = 6;
    /// A buffer resource and a 32-bit offset.
    pub const BUFFER_FAT_POINTER: u8 = 7;
    pub const BUFFER_RESOURCE: u8 = 8;
}

/// What an [`Operand::Global`](comber_mir::Operand::Global) can ask for: its `relocation` is an index here.
pub(crate) const RELOCATIONS: [(Option<&str>, RelocationKind); 7] = [
    (None, RelocationKind::Abs32),
    (Some("amdgpu-rel32-lo"), RelocationKind::Rel32Lo),
    (Some("amdgpu-rel32-hi"), RelocationKind::Rel32Hi),
    (Some("amdgpu-gotprel32-lo"), RelocationKind::GotPcRel32Lo),
    (Some("amdgpu-gotprel32-hi"), RelocationKind::GotPcRel32Hi),
    (Some("amdgpu-abs32-lo"), RelocationKind::Abs32Lo),
    (Some("amdgpu-abs32-hi"), RelocationKind::Abs32Hi),
];

pub(crate) fn relocation(kind: RelocationKind) -> u8 {
    RELOCATIONS.iter().position(|&(_, listed)| listed == kind).expect("an operand can ask for it") as u8
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Gpu(pub Subtarget);

impl Deref for Gpu {
    type Target = Subtarget;

    fn deref(&self) -> &Subtarget {
        &self.0
    }
}

impl Gpu {
    pub fn machine(&self) -> &dyn Machine {
        self
    }

    #[inline]
    pub fn is_rdna(&self) -> bool {
        self.generation() == Generation::Rdna3
    }

    #[inline]
    pub fn class(&self, bank: Bank, words: u32) -> RegClass {
        registers::tuple_class(bank, words, self.needs_aligned_vgprs())
    }

    /// How many SGPRs a lane mask takes.
    #[inline]
    pub fn mask_words(&self) -> u32 {
        self.wave_size() / 32
    }

    /// The opcode for a lane mask, of these two for 32 and 64 bits.
    #[inline]
    pub fn mask_op(&self, b32: Opcode, b64: Opcode) -> Opcode {
        if self.is_wave32() { b32 } else { b64 }
    }

    /// The opcode that multiplies two words and adds 64 bits.
    pub fn long_multiply_add(&self, signed: bool) -> Opcode {
        match (signed, self.is_rdna()) {
            (true, true) => op::V_MAD_I64_I32_gfx11_e64,
            (true, false) => op::V_MAD_I64_I32_e64,
            (false, true) => op::V_MAD_U64_U32_gfx11_e64,
            (false, false) => op::V_MAD_U64_U32_e64,
        }
    }

    /// Whether every atomic works on fine-grained memory, the host's too, if its scope is within the device.
    pub fn has_device_atomics_on_fine_grained_memory(&self) -> bool {
        match self.generation() {
            Generation::Cdna3 => true,
            Generation::Rdna3 => false,
        }
    }

    /// Whether the waves of a work-group may run on compute units with different first-level caches.
    pub fn splits_workgroups(&self) -> bool {
        !self.cumode() || self.tg_split()
    }

    /// The part of EXEC that holds a lane mask.
    pub fn exec_mask(&self) -> PhysReg {
        phys(self.exec())
    }

    /// The part of VCC that holds a lane mask.
    pub fn vcc_mask(&self) -> PhysReg {
        phys(self.vcc())
    }

    /// The number of a tuple's first register must be a multiple of this.
    pub fn tuple_align(&self, bank: Bank, words: u32) -> u32 {
        match bank {
            Bank::Sgpr => words.next_power_of_two().min(4),
            Bank::Vgpr | Bank::Agpr => 1 + u32::from(words > 1 && self.needs_aligned_vgprs()),
        }
    }
}

#[inline]
pub(crate) fn opcode_at(index: u16) -> Opcode {
    Opcode::from_index(index).expect("a target opcode is in the table")
}

impl Machine for Gpu {
    fn banks(&self) -> &[BankInfo] {
        &BANKS
    }

    fn classes(&self) -> &[ClassInfo] {
        CLASSES
    }

    fn unit_count(&self) -> usize {
        registers::UNIT_COUNT
    }

    fn is_reserved(&self, reg: PhysReg) -> bool {
        registers::is_special(reg)
    }

    fn opcode_name(&self, opcode: u16) -> &'static str {
        opcode_at(opcode).name()
    }

    fn opcode_effects(&self, opcode: u16) -> Effects {
        opcode_effects(opcode_at(opcode))
    }

    fn write_reg(&self, reg: PhysReg, out: &mut dyn fmt::Write) -> fmt::Result {
        registers::write_reg(reg, out)
    }

    fn write_subreg(&self, sub: SubReg, out: &mut dyn fmt::Write) -> fmt::Result {
        registers::write_subreg(sub, out)
    }

    fn relocation_name(&self, relocation: u8) -> Option<&'static str> {
        RELOCATIONS.get(usize::from(relocation))?.0
    }

    fn opcode_named(&self, name: &str) -> Option<u16> {
        Opcode::from_name(name).map(Opcode::index)
    }

    fn reg_named(&self, name: &str) -> Option<PhysReg> {
        registers::reg_named(name)
    }

    fn subreg_named(&self, name: &str) -> Option<SubReg> {
        registers::subreg_named(name)
    }

    fn is_register_mask(&self, word: &str) -> bool {
        word.starts_with("amdgpu_")
    }

    fn constrain_operands(&self, opcode: u16, operands: &mut [Operand]) {
        for (info, operand) in opcode_at(opcode).desc().operands().iter().zip(operands) {
            if let Operand::Reg(reg) = operand {
                *reg = info.tied_to.map_or(*reg, |def| reg.tie(def.into()));
                reg.flags |= if info.is_early_clobber() { RegFlags::EARLY_CLOBBER } else { RegFlags::empty() };
            }
        }
    }

    fn verify_inst(&self, func: &Function, inst: Inst) -> Result<(), String> {
        crate::operands::check(self, func, &func[inst]).map_err(|problem| match problem {
            Problem::Unavailable => format!("{} has no such instruction", self.processor()),
            _ => problem.to_string(),
        })
    }
}

#[inline]
pub(crate) fn opcode_effects(opcode: Opcode) -> Effects {
    let desc = opcode.desc();
    let mut effects = Effects::empty();
    effects.set(Effects::LOAD, desc.is(Flags::LOAD));
    effects.set(Effects::STORE, desc.is(Flags::STORE));
    effects.set(Effects::SIDE_EFFECT, desc.is(Flags::SIDE_EFFECTS | Flags::CALL));
    effects.set(Effects::CONVERGENT, desc.is(Flags::CONVERGENT));
    effects.set(Effects::TERMINATOR, desc.is(Flags::TERMINATOR));
    effects.set(Effects::NO_FALLTHROUGH, desc.is(Flags::RETURN) || opcode == op::S_BRANCH);
    effects
}
