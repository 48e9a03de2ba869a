//! The processor table: a row for each family, and one for each processor with what differs from its family.

use super::facts::{Facts, Features, Limits, Offsets, SgprFile};
use super::{errata, timing};
use crate::imm::cpol;
use crate::schema::Generation;

// The hardware registers that note float exceptions.
const TRAPSTS: u8 = 3;
const EXCP_FLAG_USER: u8 = 18;

/// From the CDNA3 manual.
const CDNA3: Facts = Facts {
    generation: Generation::Cdna3,
    generic_version: None,
    features: Features {
        wave32: false,
        workgroup_processors: false,
        split_workgroups: true,
        true16: false,
        true16_by_default: false,
        xnack: true,
        sramecc: true,
        agprs: true,
        aligned_vgpr_tuples: true,
        vop3_literal: false,
        salu_float: false,
        dpp_scalar_src1: false,
        sdwa: true,
        shader_cycles_register: false,
        shader_cycles_pair: false,
        packed_f32: true,
        fp8: true,
        xf32: true,
        architected_scratch: true,
        workgroup_ids_in_ttmp: false,
        ieee_mode: true,
        dual_issue: false,
        delay_hints: false,
        early_vgpr_release: false,
        dpp_across_rows: true,
        dpp_row_share: false,
        exact_half_loads: false,
        constant_accumulators: true,
        clean_workitem_ids: true,
        atomics_on_fine_grained_memory: true,
        atomic_add_keeps_denormals: true,
    },
    errata: errata::GFX942,
    limits: Limits {
        waves_per_simd: 8,
        vgpr_file: 1024,
        vgpr_granule: 16,
        addressable_sgprs: 102,
        sgpr_file: Some(SgprFile { size: 800, extra_per_wave: 6 }),
        constant_bus: 1,
        simds_per_unit: 4,
        lds_bytes: 64 << 10,
        lds_granule: 512,
        scratch_size_bits: 13,
        scratch_granule: 1024,
        hard_clause_length: 0,
        cache_policy_bits: cpol::SC0 | cpol::SC1 | cpol::NT,
        swizzle_bit: 1 << 3,
        exception_register: TRAPSTS,
    },
    offsets: Offsets {
        global: -0x1000..=0xfff,
        flat: 0..=0xfff,
        scratch: 0..=0xfff,
        buffer: 0..=0xfff,
        lds: 0..=0xffff,
        scalar: 0..=0xf_ffc0,
    },
    counters: timing::CDNA_COUNTERS,
    latencies: timing::CDNA3_LATENCIES,
};

/// From the CDNA2 manual.
const CDNA2: Facts = Facts {
    generation: Generation::Cdna2,
    features: Features {
        fp8: false,
        xf32: false,
        architected_scratch: false,
        atomics_on_fine_grained_memory: false,
        atomic_add_keeps_denormals: false,
        ..CDNA3.features
    },
    errata: errata::GFX90A,
    limits: Limits { cache_policy_bits: cpol::GLC | cpol::SLC | cpol::SC1, ..CDNA3.limits },
    latencies: timing::CDNA2_LATENCIES,
    ..CDNA3
};

/// From the CDNA4 manual.
const CDNA4: Facts = Facts {
    generation: Generation::Cdna4,
    features: Features { xf32: false, ..CDNA3.features },
    errata: errata::GFX950,
    limits: Limits { lds_bytes: 160 << 10, lds_granule: 1280, ..CDNA3.limits },
    latencies: timing::CDNA4_LATENCIES,
    ..CDNA3
};

/// What gfx942 and gfx950 share. Their 8-bit floats have different formats.
const GFX9_4_GENERIC: Facts = Facts {
    generic_version: Some(1),
    features: Features { fp8: false, xf32: false, ..CDNA3.features },
    errata: errata::GFX9_4_GENERIC,
    latencies: timing::CDNA4_LATENCIES,
    ..CDNA3
};

/// From the RDNA3 manual.
const RDNA3: Facts = Facts {
    generation: Generation::Rdna3,
    generic_version: None,
    features: Features {
        wave32: true,
        workgroup_processors: true,
        split_workgroups: false,
        true16: true,
        true16_by_default: true,
        xnack: false,
        sramecc: false,
        agprs: false,
        aligned_vgpr_tuples: false,
        vop3_literal: true,
        salu_float: false,
        dpp_scalar_src1: false,
        sdwa: false,
        shader_cycles_register: true,
        shader_cycles_pair: false,
        packed_f32: false,
        fp8: false,
        xf32: false,
        architected_scratch: true,
        workgroup_ids_in_ttmp: false,
        ieee_mode: true,
        dual_issue: true,
        delay_hints: true,
        early_vgpr_release: true,
        dpp_across_rows: false,
        dpp_row_share: true,
        exact_half_loads: true,
        constant_accumulators: false,
        clean_workitem_ids: false,
        atomics_on_fine_grained_memory: false,
        atomic_add_keeps_denormals: true,
    },
    errata: errata::GFX1101,
    limits: Limits {
        waves_per_simd: 16,
        vgpr_file: 1024,
        vgpr_granule: 16,
        addressable_sgprs: 106,
        sgpr_file: None,
        constant_bus: 2,
        simds_per_unit: 2,
        lds_bytes: 64 << 10,
        lds_granule: 512,
        scratch_size_bits: 15,
        scratch_granule: 256,
        // The field holds more, but LLVM keeps to this length.
        hard_clause_length: 32,
        cache_policy_bits: cpol::GLC | cpol::SLC | cpol::DLC,
        swizzle_bit: 1 << 3,
        exception_register: TRAPSTS,
    },
    offsets: Offsets {
        global: -0x1000..=0xfff,
        flat: 0..=0xfff,
        scratch: 0..=0xfff,
        buffer: 0..=0xfff,
        lds: 0..=0xffff,
        scalar: 0..=0xf_ffc0,
    },
    counters: timing::RDNA3_COUNTERS,
    latencies: timing::RDNA3_LATENCIES,
};

const RDNA3_5: Facts = Facts {
    features: Features { salu_float: true, dpp_scalar_src1: true, ..RDNA3.features },
    errata: errata::GFX1150,
    ..RDNA3
};

/// The larger chips have half as many vector registers again.
const RDNA3_LARGE_FILE: Limits = Limits { vgpr_file: 1536, vgpr_granule: 24, ..RDNA3.limits };

/// From the RDNA4 manual.
const RDNA4: Facts = Facts {
    generation: Generation::Rdna4,
    generic_version: None,
    features: Features {
        true16_by_default: false,
        shader_cycles_register: false,
        shader_cycles_pair: true,
        fp8: true,
        workgroup_ids_in_ttmp: true,
        ieee_mode: false,
        constant_accumulators: true,
        atomics_on_fine_grained_memory: true,
        ..RDNA3_5.features
    },
    errata: errata::GFX1200,
    // The cache policy is a temporal hint of three bits and a scope of two.
    limits: Limits {
        scratch_size_bits: 18,
        cache_policy_bits: 0x1f,
        swizzle_bit: 1 << 6,
        exception_register: EXCP_FLAG_USER,
        ..RDNA3_LARGE_FILE
    },
    offsets: Offsets {
        global: -0x80_0000..=0x7f_ffff,
        flat: 0..=0x7f_ffff,
        scratch: 0..=0x7f_ffff,
        buffer: 0..=0x7f_ffff,
        lds: 0..=0xffff,
        scalar: 0..=0x7f_ffc0,
    },
    counters: timing::RDNA4_COUNTERS,
    latencies: timing::RDNA4_LATENCIES,
};

/// Declares the processors: name, machine number in the ELF header's flags, and facts.
macro_rules! processors {
    ($($processor:ident = $name:literal, $machine:literal, $facts:expr;)*) => {
        /// A GPU model.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Processor {
            $(#[doc = $name] $processor,)*
        }

        impl Processor {
            /// Every processor that is supported.
            pub const ALL: &[Processor] = &[$(Processor::$processor,)*];

            /// Its name, as `-mcpu` takes it.
            pub const fn name(self) -> &'static str {
                match self { $(Processor::$processor => $name,)* }
            }

            /// Its `EF_AMDGPU_MACH` value.
            pub const fn elf_machine(self) -> u32 {
                match self { $(Processor::$processor => $machine,)* }
            }

            /// Its row of the table.
            #[inline]
            pub const fn facts(self) -> &'static Facts {
                const ROWS: &[Facts] = &[$($facts,)*];
                &ROWS[self as usize]
            }
        }
    };
}

processors! {
    Gfx90a = "gfx90a", 0x3f, CDNA2;
    Gfx942 = "gfx942", 0x4c, CDNA3;
    Gfx950 = "gfx950", 0x4f, CDNA4;
    Gfx1100 = "gfx1100", 0x41, Facts { limits: RDNA3_LARGE_FILE, errata: errata::GFX1100, ..RDNA3 };
    Gfx1101 = "gfx1101", 0x46, Facts { limits: RDNA3_LARGE_FILE, ..RDNA3 };
    Gfx1102 = "gfx1102", 0x47, Facts { errata: errata::GFX1100, ..RDNA3 };
    Gfx1103 = "gfx1103", 0x44, RDNA3;
    Gfx1150 = "gfx1150", 0x43, RDNA3_5;
    Gfx1151 = "gfx1151", 0x4a, Facts { limits: RDNA3_LARGE_FILE, ..RDNA3_5 };
    Gfx1152 = "gfx1152", 0x55, RDNA3_5;
    Gfx1153 = "gfx1153", 0x58, RDNA3_5;
    Gfx1200 = "gfx1200", 0x48, RDNA4;
    Gfx1201 = "gfx1201", 0x4e, RDNA4;
    Gfx9_4Generic = "gfx9-4-generic", 0x5f, GFX9_4_GENERIC;
    Gfx11Generic = "gfx11-generic", 0x54, Facts { generic_version: Some(1), errata: errata::GFX11_GENERIC, ..RDNA3 };
    Gfx12Generic = "gfx12-generic", 0x59, Facts { generic_version: Some(1), ..RDNA4 };
}
