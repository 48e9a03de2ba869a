//! The faults of each processor that code has to avoid.

use crate::subtarget::{Processor, Subtarget};

/// A fault that only some processors have. Each names its feature or function in LLVM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Erratum {
    /// A 64-bit shift goes wrong if its amount is in the last VGPR that the wave owns (`fixShift64HighRegBug`).
    ShiftByLastVgpr,
    /// Only the SDWA form of a conversion from an 8-bit float is reliable (`CvtFP8VOP1Bug`).
    Fp8ConversionNeedsSdwa,
    /// A dual-issue pair that reads two even or two odd VGPRs in one source slot may not wait for one of them to be
    /// written (`VOPDInterlockHazard`).
    DualIssueParity,
    /// The VALU may not wait for the result of a transcendental instruction (`VALUTransUseHazard`).
    TranscendentalUse,
    /// `s_trap 2` does nothing in privileged mode (`PrivEnabledTrap2NopBug`).
    PrivilegedTrapIgnored,
    /// Exports may never be granted unless the wave lowers its priority (`RequiredExportPriority`).
    ExportPriority,
}

impl Processor {
    /// The faults that it has.
    #[inline]
    pub const fn errata(self) -> &'static [Erratum] {
        use Erratum::*;
        use Processor::*;
        match self {
            Gfx942 => &[ShiftByLastVgpr, Fp8ConversionNeedsSdwa],
            Gfx1100 | Gfx1101 | Gfx1102 | Gfx1103 => &[DualIssueParity, TranscendentalUse, PrivilegedTrapIgnored],
            Gfx1150 | Gfx1151 | Gfx1152 | Gfx1153 => &[DualIssueParity, ExportPriority],
        }
    }
}

impl Subtarget {
    /// Whether its processor has this fault.
    #[inline]
    pub fn has_erratum(&self, erratum: Erratum) -> bool {
        self.processor().errata().contains(&erratum)
    }
}
