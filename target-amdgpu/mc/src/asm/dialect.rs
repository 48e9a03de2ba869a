//! What differs between generations in assembly. No fact has a default.

use crate::imm::{cpol, dpp};
use crate::schema::Generation;

/// Numbers, each with its name.
pub(super) type NameList = &'static [(i64, &'static str)];

/// The words of a cache policy, in the order in which they are printed, each with its bit.
pub(super) type CacheWords = [(&'static str, i64); 3];

pub(super) struct Dialect {
    /// Old mnemonics that follow no rule, each with today's.
    pub aliases: &'static [(&'static str, &'static str)],
    /// The generations whose mnemonics still stand for the instructions that this one has renamed.
    pub former_names: &'static [Generation],
    /// The comparison that always holds is spelled `_t_`, and `_tru_` is an alias.
    pub shortens_true: bool,
    /// The names of the hardware registers, after `HW_REG_`.
    pub hardware_registers: NameList,
    /// The names of the messages, after `MSG_`.
    pub messages: NameList,
    /// A message has four bits, and is followed by an operation and a stream. Otherwise it has eight.
    pub messages_have_operations: bool,
    pub cache_syntax: CacheSyntax,
    /// The DPP controls that not all generations have.
    pub dpp_controls: &'static [DppControl],
    /// DPP16 takes `fi:1`.
    pub dpp_fetches_inactive: bool,
    /// `bound_ctrl:0` is an old way to write the set bit.
    pub bound_ctrl_zero_sets: bool,
    /// A dot product takes `op_sel` and `op_sel_hi`.
    pub dots_select_halves: bool,
    /// An MFMA on doubles uses the bits of `blgp` to negate its sources.
    pub doubles_negate: bool,
    /// The second of two moves that issue together reads its source through the accumulator's port.
    pub paired_moves_share_banks: bool,
    /// Two instructions that issue together may have one VGPR as their first sources, or as their second.
    pub pairs_share_sources: bool,
    pub buffer_formats: BufferFormats,
}

/// How a cache policy is written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum CacheSyntax {
    /// A word for each bit, which may differ between scalar and vector memory.
    Words { scalar: CacheWords, vector: CacheWords },
    /// `th:` and `scope:`, each with a name.
    HintAndScope,
}

/// How the format of a typed buffer is numbered.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum BufferFormats {
    /// The low bits give the layout of the data, and the high bits the kind of number.
    Split,
    /// One number counts through the pairs of layout and kind that exist.
    Unified,
}

/// A DPP control other than `quad_perm`.
pub(super) struct DppControl {
    pub word: &'static str,
    /// Its value with the lowest number.
    pub first: i64,
    /// The lowest and the highest number after the colon, if it takes one.
    pub numbers: Option<(i64, i64)>,
}

const fn numbered(word: &'static str, first: i64, lowest: i64, highest: i64) -> DppControl {
    DppControl { word, first, numbers: Some((lowest, highest)) }
}

const SHARED_DPP_CONTROLS: &[DppControl] = &[
    numbered("row_shl", dpp::ROW_SHL + 1, 1, 15),
    numbered("row_shr", dpp::ROW_SHR + 1, 1, 15),
    numbered("row_ror", dpp::ROW_ROR + 1, 1, 15),
    DppControl { word: "row_mirror", first: dpp::ROW_MIRROR, numbers: None },
    DppControl { word: "row_half_mirror", first: dpp::ROW_HALF_MIRROR, numbers: None },
];

const COHERENCE_WORDS: CacheWords = [("glc", cpol::GLC), ("slc", cpol::SLC), ("dlc", cpol::DLC)];

/// The first two are those of gfx90a.
const CDNA3_ALIASES: &[(&str, &str)] = &[
    ("v_accvgpr_read", "v_accvgpr_read_b32"),
    ("v_accvgpr_write", "v_accvgpr_write_b32"),
    ("v_mfma_f32_32x32x4bf16", "v_mfma_f32_32x32x4_2b_bf16"),
    ("v_mfma_f32_16x16x4bf16", "v_mfma_f32_16x16x4_4b_bf16"),
    ("v_mfma_f32_4x4x4bf16", "v_mfma_f32_4x4x4_16b_bf16"),
];

/// The last five are not on gfx90a.
const CDNA3_HARDWARE_REGISTERS: NameList = &[
    (1, "MODE"),
    (2, "STATUS"),
    (3, "TRAPSTS"),
    (4, "HW_ID"),
    (5, "GPR_ALLOC"),
    (6, "LDS_ALLOC"),
    (7, "IB_STS"),
    (15, "SH_MEM_BASES"),
    (16, "TBA_LO"),
    (17, "TBA_HI"),
    (18, "TMA_LO"),
    (19, "TMA_HI"),
    (20, "XCC_ID"),
    (21, "SQ_PERF_SNAPSHOT_DATA"),
    (22, "SQ_PERF_SNAPSHOT_DATA1"),
    (23, "SQ_PERF_SNAPSHOT_PC_LO"),
    (24, "SQ_PERF_SNAPSHOT_PC_HI"),
];

const CDNA3: Dialect = Dialect {
    aliases: CDNA3_ALIASES,
    former_names: &[],
    shortens_true: false,
    hardware_registers: CDNA3_HARDWARE_REGISTERS,
    messages: &[
        (1, "INTERRUPT"),
        (2, "GS"),
        (3, "GS_DONE"),
        (4, "SAVEWAVE"),
        (5, "STALL_WAVE_GEN"),
        (6, "HALT_WAVES"),
        (7, "ORDERED_PS_DONE"),
        (8, "EARLY_PRIM_DEALLOC"),
        (9, "GS_ALLOC_REQ"),
        (10, "GET_DOORBELL"),
        (15, "SYSMSG"),
    ],
    messages_have_operations: true,
    cache_syntax: CacheSyntax::Words {
        scalar: COHERENCE_WORDS,
        vector: [("sc0", cpol::SC0), ("nt", cpol::NT), ("sc1", cpol::SC1)],
    },
    dpp_controls: &[
        numbered("wave_shl", dpp::WAVE_SHL1, 1, 1),
        numbered("wave_rol", dpp::WAVE_ROL1, 1, 1),
        numbered("wave_shr", dpp::WAVE_SHR1, 1, 1),
        numbered("wave_ror", dpp::WAVE_ROR1, 1, 1),
        numbered("row_bcast", dpp::ROW_BCAST15, 15, 15),
        numbered("row_bcast", dpp::ROW_BCAST31, 31, 31),
        numbered("row_newbcast", dpp::ROW_SHARE, 0, 15),
    ],
    dpp_fetches_inactive: false,
    bound_ctrl_zero_sets: true,
    dots_select_halves: false,
    doubles_negate: true,
    paired_moves_share_banks: false,
    pairs_share_sources: false,
    buffer_formats: BufferFormats::Split,
};

const CDNA2: Dialect = Dialect {
    aliases: CDNA3_ALIASES.split_at(2).0,
    hardware_registers: CDNA3_HARDWARE_REGISTERS.split_at(CDNA3_HARDWARE_REGISTERS.len() - 5).0,
    cache_syntax: CacheSyntax::Words {
        scalar: COHERENCE_WORDS,
        vector: [("glc", cpol::GLC), ("slc", cpol::SLC), ("scc", cpol::SCC)],
    },
    dots_select_halves: true,
    doubles_negate: false,
    ..CDNA3
};

const RDNA3: Dialect = Dialect {
    aliases: &[
        ("v_interp_p2_new_f32", "v_interp_p2_f32"),
        ("v_add3_nc_u32", "v_add3_u32"),
        ("v_xor_add_u32", "v_xad_u32"),
        ("v_dot4_i32_i8", "v_dot4_i32_iu8"),
        ("v_dot8_i32_i4", "v_dot8_i32_iu4"),
    ],
    former_names: &[Generation::Cdna3],
    shortens_true: true,
    hardware_registers: &[
        (1, "MODE"),
        (2, "STATUS"),
        (3, "TRAPSTS"),
        (5, "GPR_ALLOC"),
        (6, "LDS_ALLOC"),
        (7, "IB_STS"),
        (15, "SH_MEM_BASES"),
        (18, "PERF_SNAPSHOT_PC_LO"),
        (19, "PERF_SNAPSHOT_PC_HI"),
        (20, "FLAT_SCR_LO"),
        (21, "FLAT_SCR_HI"),
        (23, "HW_ID1"),
        (24, "HW_ID2"),
        (27, "PERF_SNAPSHOT_DATA"),
        (29, "SHADER_CYCLES"),
    ],
    messages: &[
        (1, "INTERRUPT"),
        (2, "HS_TESSFACTOR"),
        (3, "DEALLOC_VGPRS"),
        (5, "STALL_WAVE_GEN"),
        (6, "HALT_WAVES"),
        (9, "GS_ALLOC_REQ"),
        (128, "RTN_GET_DOORBELL"),
        (129, "RTN_GET_DDID"),
        (130, "RTN_GET_TMA"),
        (131, "RTN_GET_REALTIME"),
        (132, "RTN_SAVE_WAVE"),
        (133, "RTN_GET_TBA"),
        (134, "RTN_GET_TBA_TO_PC"),
    ],
    messages_have_operations: false,
    cache_syntax: CacheSyntax::Words { scalar: COHERENCE_WORDS, vector: COHERENCE_WORDS },
    dpp_controls: &[numbered("row_share", dpp::ROW_SHARE, 0, 15), numbered("row_xmask", dpp::ROW_XMASK, 0, 15)],
    dpp_fetches_inactive: true,
    bound_ctrl_zero_sets: false,
    dots_select_halves: true,
    doubles_negate: false,
    paired_moves_share_banks: false,
    pairs_share_sources: false,
    buffer_formats: BufferFormats::Unified,
};

const RDNA4: Dialect = Dialect {
    aliases: &[
        ("v_interp_p2_new_f32", "v_interp_p2_f32"),
        ("v_add3_nc_u32", "v_add3_u32"),
        ("v_xor_add_u32", "v_xad_u32"),
        ("v_dot4_i32_i8", "v_dot4_i32_iu8"),
        ("v_dot8_i32_i4", "v_dot8_i32_iu4"),
        ("v_max_f64", "v_max_num_f64"),
        ("v_min_f64", "v_min_num_f64"),
        ("lds_direct_load", "ds_direct_load"),
        ("lds_param_load", "ds_param_load"),
        ("ds_subrev_u32", "ds_rsub_u32"),
        ("ds_subrev_u64", "ds_rsub_u64"),
        ("ds_subrev_rtn_u32", "ds_rsub_rtn_u32"),
        ("ds_subrev_rtn_u64", "ds_rsub_rtn_u64"),
    ],
    former_names: &[Generation::Rdna3, Generation::Cdna3],
    hardware_registers: &[
        (1, "WAVE_MODE"),
        (2, "WAVE_STATUS"),
        (4, "WAVE_STATE_PRIV"),
        (5, "WAVE_GPR_ALLOC"),
        (6, "WAVE_LDS_ALLOC"),
        (7, "IB_STS"),
        (10, "PERF_SNAPSHOT_DATA"),
        (11, "PERF_SNAPSHOT_PC_LO"),
        (12, "PERF_SNAPSHOT_PC_HI"),
        (15, "PERF_SNAPSHOT_DATA1"),
        (16, "PERF_SNAPSHOT_DATA2"),
        (17, "WAVE_EXCP_FLAG_PRIV"),
        (18, "WAVE_EXCP_FLAG_USER"),
        (19, "WAVE_TRAP_CTRL"),
        (20, "WAVE_SCRATCH_BASE_LO"),
        (21, "WAVE_SCRATCH_BASE_HI"),
        (23, "WAVE_HW_ID1"),
        (24, "WAVE_HW_ID2"),
        (26, "WAVE_SCHED_MODE"),
        (29, "SHADER_CYCLES_LO"),
        (30, "SHADER_CYCLES_HI"),
        (31, "WAVE_DVGPR_ALLOC_LO"),
        (32, "WAVE_DVGPR_ALLOC_HI"),
    ],
    messages: &[
        (1, "INTERRUPT"),
        (2, "HS_TESSFACTOR"),
        (3, "DEALLOC_VGPRS"),
        (9, "GS_ALLOC_REQ"),
        (128, "RTN_GET_DOORBELL"),
        (129, "RTN_GET_DDID"),
        (130, "RTN_GET_TMA"),
        (131, "RTN_GET_REALTIME"),
        (132, "RTN_SAVE_WAVE"),
        (133, "RTN_GET_TBA"),
        (134, "RTN_GET_TBA_TO_PC"),
        (135, "RTN_GET_SE_AID_ID"),
    ],
    cache_syntax: CacheSyntax::HintAndScope,
    paired_moves_share_banks: true,
    pairs_share_sources: true,
    ..RDNA3
};

impl Dialect {
    pub fn of(generation: Generation) -> &'static Dialect {
        match generation {
            Generation::Cdna2 => &CDNA2,
            Generation::Cdna3 | Generation::Cdna4 => &CDNA3,
            Generation::Rdna3 => &RDNA3,
            Generation::Rdna4 => &RDNA4,
        }
    }

    /// All its DPP controls besides `quad_perm`.
    pub fn all_dpp_controls(&self) -> impl Iterator<Item = &'static DppControl> + use<> {
        SHARED_DPP_CONTROLS.iter().chain(self.dpp_controls)
    }
}
