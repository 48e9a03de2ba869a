//! The facts of each processor, from its manual. A generic target has the limits and the errata of all its processors.

use comber_amdgpu_mc::{Generation, Processor};

use super::{
    CachePolicy, Counting, Errata, Facts, Floats, HazardRules, Matrices, ResourceLayout, ScratchBase, wait_states,
};

const NO_ERRATA: Errata = Errata {
    negative_scratch_offset: false,
    scratch_offset_carry: false,
    transcendental_use: false,
    wide_mad_overlap: false,
    ignores_abort_trap: false,
    few_initial_sgprs: false,
    shift_by_last_vgpr: false,
    plain_fp8_conversion: false,
    crossed_packed_singles: false,
    late_buffer_data: false,
    late_mixed_result: false,
    unlike_mfma_chain: false,
    slowest_member: None,
};

const GFX942: Facts = Facts {
    generation: Generation::Cdna3,
    hazards: HazardRules::Cdna(&wait_states::CDNA3),
    resources: ResourceLayout::Cdna,
    cache_policy: CachePolicy::Bits,
    scratch: ScratchBase::Hardware,
    counting: Counting {
        stores_apart: false,
        flat_in_order: false,
        loads_land_in_order: true,
        combined_wait: true,
        lds_capacity: 15,
    },
    floats: Floats { ieee_bits: true, ocp_formats: false, atomics_flush: true },
    matrices: Matrices { flush_halves: false, negate_doubles: true, repeat_factors: false },
    // The manual gives no figure, and this is LLVM's.
    prefetch_bytes: 1024,
    lds_bytes: 64 << 10,
    constant_bus: 1,
    permute_width: 64,
    agprs: true,
    keeps_other_half: false,
    ids_in_trap_temporaries: false,
    signed_scratch_offsets: false,
    dual_moves_share_banks: false,
    dual_shared_slots: 0,
    skips_vectors: true,
    dpp_across_rows: true,
    dpp_row_xmask: false,
    releases_vgprs: false,
    cycle_registers: &[],
    errata: Errata {
        negative_scratch_offset: true,
        shift_by_last_vgpr: true,
        plain_fp8_conversion: true,
        late_buffer_data: true,
        late_mixed_result: true,
        unlike_mfma_chain: true,
        ..NO_ERRATA
    },
};

const GFX90A: Facts = Facts {
    generation: Generation::Cdna2,
    hazards: HazardRules::Cdna(&wait_states::CDNA2),
    scratch: ScratchBase::Kernel,
    matrices: Matrices { flush_halves: true, negate_doubles: false, repeat_factors: false },
    errata: Errata { negative_scratch_offset: true, shift_by_last_vgpr: true, ..NO_ERRATA },
    ..GFX942
};

const GFX950: Facts = Facts {
    generation: Generation::Cdna4,
    hazards: HazardRules::Cdna(&wait_states::CDNA4),
    floats: Floats { ocp_formats: true, ..GFX942.floats },
    lds_bytes: 160 << 10,
    errata: Errata {
        shift_by_last_vgpr: false,
        plain_fp8_conversion: false,
        crossed_packed_singles: true,
        ..GFX942.errata
    },
    ..GFX942
};

const GFX9_4_GENERIC: Facts = Facts {
    errata: Errata { crossed_packed_singles: true, slowest_member: Some(&wait_states::CDNA4), ..GFX942.errata },
    ..GFX942
};

const GFX1101: Facts = Facts {
    generation: Generation::Rdna3,
    hazards: HazardRules::Rdna3,
    resources: ResourceLayout::Rdna3,
    cache_policy: CachePolicy::Bits,
    scratch: ScratchBase::Hardware,
    counting: Counting {
        stores_apart: true,
        flat_in_order: true,
        loads_land_in_order: true,
        combined_wait: true,
        lds_capacity: 63,
    },
    floats: Floats { ieee_bits: true, ocp_formats: false, atomics_flush: true },
    matrices: Matrices { flush_halves: false, negate_doubles: false, repeat_factors: true },
    // RDNA3 2.4.
    prefetch_bytes: 256,
    lds_bytes: 64 << 10,
    constant_bus: 2,
    permute_width: 32,
    agprs: false,
    keeps_other_half: true,
    ids_in_trap_temporaries: false,
    signed_scratch_offsets: false,
    dual_moves_share_banks: false,
    dual_shared_slots: 0,
    skips_vectors: false,
    dpp_across_rows: false,
    dpp_row_xmask: true,
    releases_vgprs: true,
    cycle_registers: &[29],
    errata: Errata {
        scratch_offset_carry: true,
        transcendental_use: true,
        wide_mad_overlap: true,
        ignores_abort_trap: true,
        ..NO_ERRATA
    },
};

const GFX1100: Facts = Facts { errata: Errata { few_initial_sgprs: true, ..GFX1101.errata }, ..GFX1101 };

const GFX1150: Facts = Facts { errata: Errata { scratch_offset_carry: true, ..NO_ERRATA }, ..GFX1101 };

const GFX1200: Facts = Facts {
    generation: Generation::Rdna4,
    hazards: HazardRules::Rdna4,
    resources: ResourceLayout::Rdna4,
    cache_policy: CachePolicy::Scope,
    // RDNA4 5.7.1.
    counting: Counting { loads_land_in_order: false, combined_wait: false, ..GFX1101.counting },
    floats: Floats { ieee_bits: false, ocp_formats: true, atomics_flush: false },
    matrices: Matrices { repeat_factors: false, ..GFX1101.matrices },
    permute_width: 64,
    ids_in_trap_temporaries: true,
    signed_scratch_offsets: true,
    // RDNA4 7.8.
    dual_moves_share_banks: true,
    dual_shared_slots: 2,
    cycle_registers: &[29, 30],
    errata: NO_ERRATA,
    ..GFX1101
};

impl Facts {
    /// The processor's row, if the simulator has one.
    pub fn of(processor: Processor) -> Option<&'static Facts> {
        use Processor::*;
        match processor {
            Gfx90a => Some(&GFX90A),
            Gfx942 => Some(&GFX942),
            Gfx950 => Some(&GFX950),
            Gfx9_4Generic => Some(&GFX9_4_GENERIC),
            Gfx1100 | Gfx1102 | Gfx11Generic => Some(&GFX1100),
            Gfx1101 | Gfx1103 => Some(&GFX1101),
            Gfx1150 | Gfx1151 | Gfx1152 | Gfx1153 => Some(&GFX1150),
            Gfx1200 | Gfx1201 | Gfx12Generic => Some(&GFX1200),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_processor_has_a_row_of_its_generation() {
        for &processor in Processor::ALL {
            assert_eq!(Facts::of(processor).map(|facts| facts.generation), Some(processor.generation()), "{processor}");
        }
    }
}
