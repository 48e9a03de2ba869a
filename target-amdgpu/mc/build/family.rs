//! What the rules that expand the table need to know about each generation. No fact has a default.

use crate::layout::{self, Layout};
use crate::schema::Generation;

/// Which forms a generation's instructions come in, what they usually cost, and where their bits are.
pub struct Family {
    /// The generation whose column and options hold wherever a row gives none for this one.
    pub parent: Option<Generation>,
    /// Memory instructions can keep their data in AGPRs.
    pub agprs: bool,
    /// Instructions on 16-bit values come as `_t16` and `_fake16`.
    pub true16: bool,
    /// `v_cmpx` writes EXEC and no other lane mask.
    pub cmpx_writes_only_exec: bool,
    /// The short VALU formats have an SDWA form.
    pub sdwa: bool,
    /// Whatever has a DPP16 form also has a DPP8 form.
    pub dpp8: bool,
    /// Instructions on 64-bit values have a DPP form.
    pub wide_dpp: bool,
    /// Comparisons have a DPP form.
    pub compare_dpp: bool,
    /// VOP3 and VOP3P have DPP forms.
    pub vop3_dpp: bool,
    /// The ending of the names of dual-issue opcodes, if the rows with a `dual=` number pair up.
    pub dual_issue: Option<&'static str>,
    /// A scalar memory instruction may have an offset register and no constant.
    pub lone_scalar_offset: bool,
    /// A scratch instruction may have both a vector and a scalar address, or neither.
    pub free_scratch_addresses: bool,
    /// A global or scratch load to LDS is the plain load with the word `lds`.
    pub flat_lds_word: bool,
    /// Buffer instructions come as `_VBUFFER`.
    pub vbuffer: bool,
    /// MIR has a twin of each LDS instruction that reads M0, although the hardware does not.
    pub lds_twins_with_m0: bool,
    /// A buffer load can go straight to LDS.
    pub buffer_loads_to_lds: bool,
    /// A buffer access can return a status word (`tfe`).
    pub buffer_status: bool,
    pub latencies: UsualLatencies,
    pub layout: &'static Layout,
}

/// The latency of an instruction whose row gives none, as in LLVM's scheduling models.
pub struct UsualLatencies {
    pub salu: u16,
    pub valu: u16,
    /// `None` if transcendental instructions have no unit of their own.
    pub trans: Option<u16>,
    pub lgkm: u16,
    pub vmem: u16,
    pub export: u16,
}

const CDNA3: Family = Family {
    parent: None,
    agprs: true,
    true16: false,
    cmpx_writes_only_exec: false,
    sdwa: true,
    dpp8: false,
    wide_dpp: true,
    compare_dpp: false,
    vop3_dpp: false,
    dual_issue: None,
    lone_scalar_offset: true,
    free_scratch_addresses: true,
    flat_lds_word: false,
    vbuffer: false,
    lds_twins_with_m0: true,
    buffer_loads_to_lds: true,
    buffer_status: false,
    latencies: UsualLatencies { salu: 1, valu: 1, trans: None, lgkm: 5, vmem: 80, export: 4 },
    layout: &layout::CDNA3,
};

/// gfx90a is the older one, but the table states it by what it lacks of gfx942.
const CDNA2: Family = Family {
    parent: Some(Generation::Cdna3),
    free_scratch_addresses: false,
    flat_lds_word: true,
    layout: &layout::CDNA2,
    ..CDNA3
};

const CDNA4: Family = Family { parent: Some(Generation::Cdna3), ..CDNA3 };

const RDNA3: Family = Family {
    parent: None,
    agprs: false,
    true16: true,
    cmpx_writes_only_exec: true,
    sdwa: false,
    dpp8: true,
    wide_dpp: false,
    compare_dpp: true,
    vop3_dpp: true,
    dual_issue: Some("_gfx11"),
    lone_scalar_offset: true,
    free_scratch_addresses: true,
    flat_lds_word: false,
    vbuffer: false,
    lds_twins_with_m0: false,
    buffer_loads_to_lds: false,
    buffer_status: true,
    latencies: UsualLatencies { salu: 2, valu: 5, trans: Some(10), lgkm: 20, vmem: 320, export: 16 },
    layout: &layout::RDNA3,
};

const RDNA4: Family = Family {
    parent: Some(Generation::Rdna3),
    dual_issue: Some("_gfx12"),
    lone_scalar_offset: false,
    vbuffer: true,
    layout: &layout::RDNA4,
    ..RDNA3
};

impl Family {
    pub fn of(generation: Generation) -> &'static Family {
        match generation {
            Generation::Cdna2 => &CDNA2,
            Generation::Cdna3 => &CDNA3,
            Generation::Cdna4 => &CDNA4,
            Generation::Rdna3 => &RDNA3,
            Generation::Rdna4 => &RDNA4,
        }
    }
}

/// The generation, then its parent, and so on.
pub fn lineage(generation: Generation) -> impl Iterator<Item = Generation> {
    std::iter::successors(Some(generation), |generation| Family::of(*generation).parent)
}
