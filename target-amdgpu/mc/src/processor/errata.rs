//! The faults of hardware that code has to avoid, and the processors that have each.

/// A fault that only some processors have. Each names its feature or function in LLVM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Erratum {
    /// A 64-bit shift goes wrong if its amount is in the last VGPR that the wave owns (`fixShift64HighRegBug`).
    ShiftByLastVgpr,
    /// Only the SDWA form of a conversion from an 8-bit float is reliable (`CvtFP8VOP1Bug`).
    Fp8ConversionNeedsSdwa,
    /// A write to half of VCC does not update `vccz` (`partialVCCWritesUpdateVCCZ`).
    StaleVccz,
    /// A dual-issue pair that reads two even or two odd VGPRs in one source slot may not wait for one of them to be
    /// written (`VOPDInterlockHazard`).
    DualIssueParity,
    /// The VALU may not wait for the result of a transcendental instruction (`VALUTransUseHazard`).
    TranscendentalUse,
    /// A 64-bit multiply-add goes wrong if its result overlaps a source (`MADIntraFwdBug`).
    MadForwarding,
    /// `s_trap 2` does nothing in privileged mode (`PrivEnabledTrap2NopBug`).
    PrivilegedTrapIgnored,
    /// Exports may never be granted unless the wave lowers its priority (`RequiredExportPriority`).
    ExportPriority,
    /// A wave32 kernel must have at least 16 SGPRs initialised (`UserSGPRInit16Bug`).
    FewInitialSgprs,
}

use Erratum::*;

pub(super) const GFX90A: &[Erratum] = &[ShiftByLastVgpr, StaleVccz];
pub(super) const GFX942: &[Erratum] = &[ShiftByLastVgpr, Fp8ConversionNeedsSdwa, StaleVccz];
pub(super) const GFX950: &[Erratum] = &[ShiftByLastVgpr, StaleVccz];
pub(super) const GFX9_4_GENERIC: &[Erratum] = &[ShiftByLastVgpr, StaleVccz];
pub(super) const GFX1100: &[Erratum] =
    &[DualIssueParity, MadForwarding, TranscendentalUse, PrivilegedTrapIgnored, FewInitialSgprs];
pub(super) const GFX1101: &[Erratum] = &[DualIssueParity, MadForwarding, TranscendentalUse, PrivilegedTrapIgnored];
pub(super) const GFX1150: &[Erratum] = &[DualIssueParity, MadForwarding, ExportPriority];
pub(super) const GFX11_GENERIC: &[Erratum] =
    &[DualIssueParity, MadForwarding, TranscendentalUse, PrivilegedTrapIgnored, FewInitialSgprs, ExportPriority];
pub(super) const GFX1200: &[Erratum] = &[];
