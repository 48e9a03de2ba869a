//! A subtarget, as the generic crates see it.

use std::fmt;
use std::ops::{Deref, RangeInclusive};

use comber_amdgpu_mc::{Erratum, Flags, Opcode, RelocationKind, Schedule, Subtarget, op};
use comber_mir::target::{BankInfo, ClassInfo, Machine};
use comber_mir::{Effects, Function, Inst, Operand, PhysReg, RegClass, RegFlags, SubReg};

use crate::info::operands;
use crate::info::register_names;
use crate::info::registers::{self, BANKS, Bank, CLASSES, phys};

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

/// The index in [`RELOCATIONS`] of a kind.
pub(crate) fn relocation(kind: RelocationKind) -> u8 {
    RELOCATIONS.iter().position(|&(_, listed)| listed == kind).expect("an operand can ask for it") as u8
}

/// A processor with its modes, and what the passes derive from those.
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

    /// Whether two VALU instructions may issue as one.
    #[inline]
    pub fn issues_pairs(&self) -> bool {
        self.features().dual_issue && self.is_wave32()
    }

    /// The modelled cost of an instruction.
    #[inline]
    pub fn cost_of(&self, opcode: Opcode) -> Schedule {
        opcode.schedule(self.generation())
    }

    /// The bytes of an instruction without a literal; zero if it has no encoding here.
    #[inline]
    pub fn base_size_of(&self, opcode: Opcode) -> u32 {
        opcode.base_size(self.generation())
    }

    /// The offsets that a vector instruction for an address space can add by itself.
    #[inline]
    pub fn offset_range(&self, address_space: u8) -> RangeInclusive<i64> {
        let offsets = &self.facts().offsets;
        let range = match address_space {
            space::GLOBAL | space::CONSTANT => &offsets.global,
            space::LOCAL => &offsets.lds,
            space::PRIVATE => &offsets.scratch,
            space::BUFFER_FAT_POINTER | space::BUFFER_RESOURCE => &offsets.buffer,
            _ => &offsets.flat,
        };
        range.clone()
    }

    /// The narrowest class of a bank that holds `words` registers.
    #[inline]
    pub fn class(&self, bank: Bank, words: u32) -> RegClass {
        registers::tuple_class(bank, words, self.features().aligned_vgpr_tuples)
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
        // These forms keep their result apart from their sources.
        if self.has_erratum(Erratum::MadForwarding) {
            return if signed { op::V_MAD_I64_I32_gfx11_e64 } else { op::V_MAD_U64_U32_gfx11_e64 };
        }
        if signed { op::V_MAD_I64_I32_e64 } else { op::V_MAD_U64_U32_e64 }
    }

    /// Whether the stack is reached through a buffer resource, in which the words of a wave's lanes take turns.
    #[inline]
    pub fn has_buffer_stack(&self) -> bool {
        !self.features().architected_scratch
    }

    /// The stack and frame pointers are a lane's addresses shifted left by this. In a buffer they count the bytes of
    /// the whole wave.
    pub fn stack_shift(&self) -> u32 {
        if self.has_buffer_stack() { self.wave_size().ilog2() } else { 0 }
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
            Bank::Vgpr | Bank::Agpr if words > 1 && self.features().aligned_vgpr_tuples => 2,
            Bank::Vgpr | Bank::Agpr => 1,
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
        register_names::write_reg(reg, out)
    }

    fn write_subreg(&self, sub: SubReg, out: &mut dyn fmt::Write) -> fmt::Result {
        register_names::write_subreg(sub, out)
    }

    fn relocation_name(&self, relocation: u8) -> Option<&'static str> {
        RELOCATIONS.get(usize::from(relocation))?.0
    }

    fn opcode_named(&self, name: &str) -> Option<u16> {
        Opcode::from_name(name).map(Opcode::index)
    }

    fn reg_named(&self, name: &str) -> Option<PhysReg> {
        register_names::reg_named(name)
    }

    fn subreg_named(&self, name: &str) -> Option<SubReg> {
        register_names::subreg_named(name)
    }

    fn is_register_mask(&self, word: &str) -> bool {
        word.starts_with("amdgpu_")
    }

    fn constrain_operands(&self, opcode: u16, operands: &mut [Operand]) {
        for (info, operand) in opcode_at(opcode).desc().operands().iter().zip(operands) {
            let Operand::Reg(reg) = operand else { continue };
            if let Some(def) = info.tied_to {
                *reg = reg.tie(def.into());
            }
            if info.is_early_clobber() {
                reg.flags |= RegFlags::EARLY_CLOBBER;
            }
        }
    }

    fn verify_inst(&self, func: &Function, inst: Inst) -> Result<(), String> {
        let data = &func[inst];
        // LLVM checks that only when it encodes, and its MIR may be on its way to another processor.
        if !operands::is_available(self, data) && !func.is_foreign() {
            return Err(format!("{} has no such instruction", self.processor()));
        }
        operands::check(self, func, data).map_err(|problem| problem.to_string())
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
