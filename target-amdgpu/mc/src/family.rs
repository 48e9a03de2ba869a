//! What differs between generations in operand codes and code objects. No fact has a default.

use crate::reg::Reg;
use crate::schema::Generation;

pub(crate) const S_NOP: u32 = 0xbf80_0000;
pub(crate) const S_CODE_END: u32 = 0xbf9f_0000;

/// The AGPRs start at a multiple of this in the file that they share with the VGPRs.
pub(crate) const ACCUM_GRANULE: u32 = 4;

pub(crate) struct Family {
    /// M0 has the operand code that [`Reg::NULL`] has as its index, and NULL that of M0.
    pub exchanges_m0_and_null: bool,
    /// The named registers that it does not have.
    pub missing_registers: &'static [Reg],
    /// The SGPRs that a kernel takes besides the numbered ones, if it uses VCC.
    pub extra_sgprs_with_vcc: u32,
    /// The SGPRs that a kernel takes besides the numbered ones, if it does not use VCC.
    pub extra_sgprs_without_vcc: u32,
    /// The step in which a descriptor counts the VGPRs of a wave of 64 lanes.
    pub wave64_vgpr_granule: u32,
    pub descriptor: DescriptorFields,
    pub padding: Padding,
}

/// Which of the optional fields a kernel descriptor has.
pub(crate) struct DescriptorFields {
    /// The number of SGPRs. Without it, every wave gets them all.
    pub sgpr_count: bool,
    /// Where the AGPRs start, in a file that they share with the VGPRs.
    pub accum_offset: bool,
    /// The assembler takes a directive for it, although the register is always set aside.
    pub reserve_xnack_mask: bool,
    pub kernarg_preload: bool,
    pub wavefront_size32: bool,
    pub tg_split: bool,
    pub workgroup_processor_mode: bool,
    pub memory_ordered: bool,
    pub forward_progress: bool,
    pub shared_vgpr_count: bool,
    pub inst_pref_size: bool,
}

/// What follows the last function, so that the instruction prefetcher never leaves the code object.
#[derive(Clone, Copy)]
pub(crate) struct Padding {
    pub alignment: u64,
    pub dwords: usize,
    pub fill: u32,
}

const CDNA3: Family = Family {
    exchanges_m0_and_null: false,
    missing_registers: &[Reg::NULL],
    // VCC, XNACK_MASK and FLAT_SCRATCH are always set aside.
    extra_sgprs_with_vcc: 6,
    extra_sgprs_without_vcc: 6,
    wave64_vgpr_granule: 8,
    descriptor: DescriptorFields {
        sgpr_count: true,
        accum_offset: true,
        reserve_xnack_mask: true,
        kernarg_preload: true,
        wavefront_size32: false,
        tg_split: true,
        workgroup_processor_mode: false,
        memory_ordered: false,
        forward_progress: false,
        shared_vgpr_count: false,
        inst_pref_size: false,
    },
    padding: Padding { alignment: 64, dwords: 256, fill: S_NOP },
};

const RDNA3: Family = Family {
    exchanges_m0_and_null: true,
    missing_registers: &[
        Reg::FLAT_SCR,
        Reg::FLAT_SCR_LO,
        Reg::FLAT_SCR_HI,
        Reg::XNACK_MASK,
        Reg::XNACK_MASK_LO,
        Reg::XNACK_MASK_HI,
        Reg::SRC_POPS_EXITING_WAVE_ID,
        Reg::SRC_VCCZ,
        Reg::SRC_EXECZ,
    ],
    extra_sgprs_with_vcc: 2,
    extra_sgprs_without_vcc: 0,
    wave64_vgpr_granule: 4,
    descriptor: DescriptorFields {
        sgpr_count: false,
        accum_offset: false,
        reserve_xnack_mask: false,
        kernarg_preload: false,
        wavefront_size32: true,
        tg_split: false,
        workgroup_processor_mode: true,
        memory_ordered: true,
        forward_progress: true,
        shared_vgpr_count: true,
        inst_pref_size: true,
    },
    padding: Padding { alignment: 128, dwords: 96, fill: S_CODE_END },
};

impl Family {
    #[inline]
    pub fn of(generation: Generation) -> &'static Family {
        match generation {
            Generation::Cdna2 | Generation::Cdna3 | Generation::Cdna4 => &CDNA3,
            Generation::Rdna3 | Generation::Rdna4 => &RDNA3,
        }
    }

    /// The SGPRs that a kernel takes besides the numbered ones.
    pub fn extra_sgprs(&self, uses_vcc: bool) -> u32 {
        if uses_vcc { self.extra_sgprs_with_vcc } else { self.extra_sgprs_without_vcc }
    }
}
