//! The ways in which processors differ, as the simulator knows them.
//!
//! These rows are the simulator's own. It takes no fact from the table that the compiler reads, so a mistake there
//! shows as a violation. No fact has a default.

use comber_amdgpu_mc::{Generation, Processor};

/// A processor in the configuration that a kernel asks for.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Machine {
    pub facts: &'static Facts,
    pub wave_size: u32,
    /// Memory instructions may be replayed after a page fault.
    pub xnack: bool,
    /// Loads write whole registers.
    pub sram_ecc: bool,
    /// The waves of a work-group may sit behind different first-level caches: WGP mode, or `tgsplit`.
    pub split_groups: bool,
}

#[derive(Debug)]
pub(crate) struct Facts {
    /// Says how to read an instruction's size and immediates, and nothing else.
    pub generation: Generation,
    pub hazards: HazardRules,
    pub resources: ResourceLayout,
    /// How far instruction prefetch reads ahead, in bytes.
    pub prefetch_bytes: u64,
    /// The most LDS that a work-group can have.
    pub lds_bytes: u64,
    /// How many different scalar values most VALU instructions can read.
    pub constant_bus: usize,
    /// How many lanes `ds_permute_b32` and `ds_bpermute_b32` reach across.
    pub permute_width: usize,
    /// AGPRs follow the VGPRs in one register file.
    pub agprs: bool,
    /// A 16-bit result always leaves the other half of its register alone.
    pub keeps_other_half: bool,
    /// Vector accesses that return nothing count on `vscnt`.
    pub counts_stores_apart: bool,
    /// A flat access completes in order with the other accesses of each of its two counters.
    pub flat_in_order: bool,
    /// DPP shifts and rotates whole waves, and broadcasts from one row to the next.
    pub dpp_across_rows: bool,
    /// DPP permutes a row by an exclusive or.
    pub dpp_row_xmask: bool,
    /// A message gives the wave's VGPRs back.
    pub releases_vgprs: bool,
    /// A hardware register counts cycles.
    pub shader_cycles: bool,
    pub errata: Errata,
}

/// Which set of rules in `check` applies.
#[derive(Debug, Clone, Copy)]
pub(crate) enum HazardRules {
    Cdna3,
    Rdna3,
}

/// Where the fields of a buffer resource are, and how it checks a range.
#[derive(Debug, Clone, Copy)]
pub(crate) enum ResourceLayout {
    Cdna3,
    Rdna3,
}

/// The faults that are no part of a set of [`HazardRules`].
#[derive(Debug)]
pub(crate) struct Errata {
    /// A scratch access with an SGPR and a negative offset faults (LLVM's `NegativeScratchOffsetBug`).
    pub negative_scratch_offset: bool,
    /// A scratch access goes astray if its two offsets carry out of bit 1.
    pub scratch_offset_carry: bool,
    /// The VALU may not wait for the result of a transcendental instruction.
    pub transcendental_use: bool,
    /// A 64-bit multiply-add goes wrong if its result overlaps a source.
    pub wide_mad_overlap: bool,
    /// `s_trap 2` does nothing in privileged mode. Waves are then taken to run in that mode, as under some runtimes.
    pub ignores_abort_trap: bool,
    /// A wave32 kernel must have at least 16 SGPRs initialised.
    pub few_initial_sgprs: bool,
}

const GFX942: Facts = Facts {
    generation: Generation::Cdna3,
    hazards: HazardRules::Cdna3,
    resources: ResourceLayout::Cdna3,
    // The manual gives no figure, and this is LLVM's.
    prefetch_bytes: 1024,
    lds_bytes: 64 << 10,
    constant_bus: 1,
    permute_width: 64,
    agprs: true,
    keeps_other_half: false,
    counts_stores_apart: false,
    flat_in_order: false,
    dpp_across_rows: true,
    dpp_row_xmask: false,
    releases_vgprs: false,
    shader_cycles: false,
    errata: Errata {
        negative_scratch_offset: true,
        scratch_offset_carry: false,
        transcendental_use: false,
        wide_mad_overlap: false,
        ignores_abort_trap: false,
        few_initial_sgprs: false,
    },
};

const GFX1101: Facts = Facts {
    generation: Generation::Rdna3,
    hazards: HazardRules::Rdna3,
    resources: ResourceLayout::Rdna3,
    // RDNA3 2.4.
    prefetch_bytes: 256,
    lds_bytes: 64 << 10,
    constant_bus: 2,
    permute_width: 32,
    agprs: false,
    keeps_other_half: true,
    counts_stores_apart: true,
    flat_in_order: true,
    dpp_across_rows: false,
    dpp_row_xmask: true,
    releases_vgprs: true,
    shader_cycles: true,
    errata: Errata {
        negative_scratch_offset: false,
        scratch_offset_carry: true,
        transcendental_use: true,
        wide_mad_overlap: true,
        ignores_abort_trap: true,
        few_initial_sgprs: false,
    },
};

const GFX1100: Facts = Facts { errata: Errata { few_initial_sgprs: true, ..GFX1101.errata }, ..GFX1101 };

const GFX1150: Facts = Facts {
    errata: Errata { transcendental_use: false, wide_mad_overlap: false, ignores_abort_trap: false, ..GFX1101.errata },
    ..GFX1101
};

impl Facts {
    /// The processor's row, if the simulator has one.
    pub fn of(processor: Processor) -> Option<&'static Facts> {
        use Processor::*;
        match processor.generation() {
            Generation::Cdna2 | Generation::Cdna3 | Generation::Cdna4 => match processor {
                Gfx942 => Some(&GFX942),
                _ => None,
            },
            Generation::Rdna3 | Generation::Rdna4 => match processor {
                Gfx1100 | Gfx1102 => Some(&GFX1100),
                Gfx1101 | Gfx1103 => Some(&GFX1101),
                Gfx1150 | Gfx1151 | Gfx1152 | Gfx1153 => Some(&GFX1150),
                _ => None,
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_processor_has_a_row() {
        for &processor in Processor::ALL {
            assert!(Facts::of(processor).is_some(), "{processor}");
        }
    }
}
