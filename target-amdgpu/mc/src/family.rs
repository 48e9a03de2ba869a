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
    pub extra_sgprs: ExtraSgprs,
    /// The step in which a descriptor counts the VGPRs of a wave of 64 lanes.
    pub wave64_vgpr_granule: u32,
    pub descriptor: DescriptorFields,
    pub padding: Padding,
}

/// The SGPRs that a kernel takes besides the numbered ones, by the last of the named pairs that it uses.
pub(crate) struct ExtraSgprs {
    none: u32,
    vcc: u32,
    xnack_mask: u32,
    flat_scratch: u32,
}

/// Which of the named pairs of SGPRs a kernel uses.
#[derive(Clone, Copy)]
pub(crate) struct Reserved {
    pub vcc: bool,
    pub xnack_mask: bool,
    pub flat_scratch: bool,
}

impl ExtraSgprs {
    fn count(&self, reserved: Reserved) -> u32 {
        if reserved.flat_scratch {
            self.flat_scratch
        } else if reserved.xnack_mask {
            self.xnack_mask
        } else if reserved.vcc {
            self.vcc
        } else {
            self.none
        }
    }
}

/// Which of the optional fields a kernel descriptor has.
pub(crate) struct DescriptorFields {
    /// The number of SGPRs. Without it, every wave gets them all.
    pub sgpr_count: bool,
    /// Where the AGPRs start, in a file that they share with the VGPRs.
    pub accum_offset: bool,
    pub reserve_xnack_mask: bool,
    /// The inputs from which a kernel sets up its scratch by itself, and the register that it keeps that in.
    pub scratch_setup: bool,
    /// The modes `ieee_mode` and `dx10_clamp`.
    pub ieee_modes: bool,
    pub round_robin_scheduling: bool,
    pub kernarg_preload: bool,
    pub wavefront_size32: bool,
    pub tg_split: bool,
    pub workgroup_processor_mode: bool,
    pub memory_ordered: bool,
    pub forward_progress: bool,
    pub shared_vgpr_count: bool,
    pub inst_pref_size: bool,
    /// The width of `inst_pref_size`, if there is one.
    pub inst_pref_size_bits: u32,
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
    extra_sgprs: ExtraSgprs { none: 6, vcc: 6, xnack_mask: 6, flat_scratch: 6 },
    wave64_vgpr_granule: 8,
    descriptor: DescriptorFields {
        sgpr_count: true,
        accum_offset: true,
        reserve_xnack_mask: true,
        scratch_setup: false,
        ieee_modes: true,
        round_robin_scheduling: false,
        kernarg_preload: true,
        wavefront_size32: false,
        tg_split: true,
        workgroup_processor_mode: false,
        memory_ordered: false,
        forward_progress: false,
        shared_vgpr_count: false,
        inst_pref_size: false,
        inst_pref_size_bits: 0,
    },
    padding: Padding { alignment: 64, dwords: 256, fill: S_NOP },
};

const CDNA2: Family = Family {
    extra_sgprs: ExtraSgprs { none: 0, vcc: 2, xnack_mask: 4, flat_scratch: 6 },
    descriptor: DescriptorFields { scratch_setup: true, ..CDNA3.descriptor },
    ..CDNA3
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
    extra_sgprs: ExtraSgprs { none: 0, vcc: 2, xnack_mask: 0, flat_scratch: 0 },
    wave64_vgpr_granule: 4,
    descriptor: DescriptorFields {
        sgpr_count: false,
        accum_offset: false,
        reserve_xnack_mask: false,
        scratch_setup: false,
        ieee_modes: true,
        round_robin_scheduling: false,
        kernarg_preload: false,
        wavefront_size32: true,
        tg_split: false,
        workgroup_processor_mode: true,
        memory_ordered: true,
        forward_progress: true,
        shared_vgpr_count: true,
        inst_pref_size: true,
        inst_pref_size_bits: 6,
    },
    padding: Padding { alignment: 128, dwords: 96, fill: S_CODE_END },
};

const RDNA4: Family = Family {
    descriptor: DescriptorFields {
        ieee_modes: false,
        round_robin_scheduling: true,
        shared_vgpr_count: false,
        inst_pref_size_bits: 8,
        ..RDNA3.descriptor
    },
    ..RDNA3
};

impl Family {
    #[inline]
    pub fn of(generation: Generation) -> &'static Family {
        match generation {
            Generation::Cdna2 => &CDNA2,
            Generation::Cdna3 | Generation::Cdna4 => &CDNA3,
            Generation::Rdna3 => &RDNA3,
            Generation::Rdna4 => &RDNA4,
        }
    }

    /// The SGPRs that a kernel takes besides the numbered ones. A pair that the generation lacks counts as unused.
    pub fn extra_sgprs(&self, mut reserved: Reserved) -> u32 {
        reserved.xnack_mask &= self.descriptor.reserve_xnack_mask;
        reserved.flat_scratch &= self.descriptor.scratch_setup;
        self.extra_sgprs.count(reserved)
    }
}
