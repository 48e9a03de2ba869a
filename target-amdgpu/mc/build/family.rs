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
    /// The rows with a `dual=` number pair up.
    pub dual_issue: bool,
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
    dual_issue: false,
    lds_twins_with_m0: true,
    buffer_loads_to_lds: true,
    buffer_status: false,
    latencies: UsualLatencies { salu: 1, valu: 1, trans: None, lgkm: 5, vmem: 80, export: 4 },
    layout: &layout::CDNA3,
};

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
    dual_issue: true,
    lds_twins_with_m0: false,
    buffer_loads_to_lds: false,
    buffer_status: true,
    latencies: UsualLatencies { salu: 2, valu: 5, trans: Some(10), lgkm: 20, vmem: 320, export: 16 },
    layout: &layout::RDNA3,
};

impl Family {
    pub fn of(generation: Generation) -> &'static Family {
        match generation {
            Generation::Cdna2 | Generation::Cdna3 | Generation::Cdna4 => &CDNA3,
            Generation::Rdna3 | Generation::Rdna4 => &RDNA3,
        }
    }
}

/// The generation, then its parent, and so on.
pub fn lineage(generation: Generation) -> impl Iterator<Item = Generation> {
    std::iter::successors(Some(generation), |generation| Family::of(*generation).parent)
}
