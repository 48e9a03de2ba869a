//! The processor table: a row for each family, and one for each processor with what differs from its family.

use super::facts::{Counters, Erratum, Facts, Features, Latencies, Limits, Offsets, SgprFile};
use crate::imm::cpol;
use crate::schema::Generation;

/// From the CDNA3 manual. The latencies are those of its section 4.5.
const CDNA3: Facts = Facts {
    generation: Generation::Cdna3,
    features: Features {
        wave32: false,
        workgroup_processors: false,
        split_workgroups: true,
        true16: false,
        xnack: true,
        sramecc: true,
        agprs: true,
        aligned_vgpr_tuples: true,
        vop3_literal: false,
        salu_float: false,
        dpp_scalar_src1: false,
        sdwa: true,
        shader_cycles_register: false,
        packed_f32: true,
        dual_issue: false,
        delay_hints: false,
        early_vgpr_release: false,
        dpp_across_rows: true,
        dpp_row_share: false,
        exact_half_loads: false,
        constant_accumulators: true,
        clean_workitem_ids: true,
        atomics_on_fine_grained_memory: true,
    },
    errata: &[Erratum::ShiftByLastVgpr, Erratum::Fp8ConversionNeedsSdwa, Erratum::StaleVccz],
    limits: Limits {
        waves_per_simd: 8,
        vgpr_file: 1024,
        vgpr_granule: 16,
        addressable_sgprs: 102,
        sgpr_file: Some(SgprFile { size: 800, extra_per_wave: 6 }),
        constant_bus: 1,
        simds_per_unit: 4,
        lds_bytes: 64 << 10,
        scratch_size_bits: 13,
        scratch_granule: 1024,
        hard_clause_length: 0,
        cache_policy_bits: cpol::SC0 | cpol::SC1 | cpol::NT,
    },
    offsets: Offsets {
        global: -0x1000..=0xfff,
        flat: 0..=0xfff,
        scratch: 0..=0xfff,
        buffer: 0..=0xfff,
        lds: 0..=0xffff,
        scalar: 0..=0xf_ffc0,
    },
    counters: Counters { flat_in_order: false },
    latencies: Latencies { to_register_file: 3, sgpr_to_memory: 6, dot_to_other: 4, partial_result: 2 },
};

/// From the RDNA3 manual.
const RDNA3: Facts = Facts {
    generation: Generation::Rdna3,
    features: Features {
        wave32: true,
        workgroup_processors: true,
        split_workgroups: false,
        true16: true,
        xnack: false,
        sramecc: false,
        agprs: false,
        aligned_vgpr_tuples: false,
        vop3_literal: true,
        salu_float: false,
        dpp_scalar_src1: false,
        sdwa: false,
        shader_cycles_register: true,
        packed_f32: false,
        dual_issue: true,
        delay_hints: true,
        early_vgpr_release: true,
        dpp_across_rows: false,
        dpp_row_share: true,
        exact_half_loads: true,
        constant_accumulators: false,
        clean_workitem_ids: false,
        atomics_on_fine_grained_memory: false,
    },
    errata: &[
        Erratum::DualIssueParity,
        Erratum::MadForwarding,
        Erratum::TranscendentalUse,
        Erratum::PrivilegedTrapIgnored,
    ],
    limits: Limits {
        waves_per_simd: 16,
        vgpr_file: 1024,
        vgpr_granule: 16,
        addressable_sgprs: 106,
        sgpr_file: None,
        constant_bus: 2,
        simds_per_unit: 2,
        lds_bytes: 64 << 10,
        scratch_size_bits: 15,
        scratch_granule: 256,
        // The field holds more, but LLVM keeps to this length.
        hard_clause_length: 32,
        cache_policy_bits: cpol::GLC | cpol::SLC | cpol::DLC,
    },
    offsets: Offsets {
        global: -0x1000..=0xfff,
        flat: 0..=0xfff,
        scratch: 0..=0xfff,
        buffer: 0..=0xfff,
        lds: 0..=0xffff,
        scalar: 0..=0xf_ffc0,
    },
    counters: Counters { flat_in_order: true },
    latencies: Latencies { to_register_file: 0, sgpr_to_memory: 0, dot_to_other: 0, partial_result: 0 },
};

const RDNA3_5: Facts = Facts {
    features: Features { salu_float: true, dpp_scalar_src1: true, ..RDNA3.features },
    errata: &[Erratum::DualIssueParity, Erratum::MadForwarding, Erratum::ExportPriority],
    ..RDNA3
};

/// The larger chips have half as many vector registers again.
const RDNA3_LARGE_FILE: Limits = Limits { vgpr_file: 1536, vgpr_granule: 24, ..RDNA3.limits };

const GFX1100_ERRATA: &[Erratum] = &[
    Erratum::DualIssueParity,
    Erratum::MadForwarding,
    Erratum::TranscendentalUse,
    Erratum::PrivilegedTrapIgnored,
    Erratum::FewInitialSgprs,
];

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
    Gfx942 = "gfx942", 0x4c, CDNA3;
    Gfx1100 = "gfx1100", 0x41, Facts { limits: RDNA3_LARGE_FILE, errata: GFX1100_ERRATA, ..RDNA3 };
    Gfx1101 = "gfx1101", 0x46, Facts { limits: RDNA3_LARGE_FILE, ..RDNA3 };
    Gfx1102 = "gfx1102", 0x47, Facts { errata: GFX1100_ERRATA, ..RDNA3 };
    Gfx1103 = "gfx1103", 0x44, RDNA3;
    Gfx1150 = "gfx1150", 0x43, RDNA3_5;
    Gfx1151 = "gfx1151", 0x4a, Facts { limits: RDNA3_LARGE_FILE, ..RDNA3_5 };
    Gfx1152 = "gfx1152", 0x55, RDNA3_5;
    Gfx1153 = "gfx1153", 0x58, RDNA3_5;
}
