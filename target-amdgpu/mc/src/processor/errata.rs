//! The faults of hardware that code has to avoid, and the processors that have each.

/// A fault that only some processors have. Each names its source: a feature or function of LLVM, or a manual.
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
    /// Packed arithmetic on `f32` may lose its low result if that takes the high word of the second source but not of
    /// the first. So may a fused multiply-add if it takes that of the second or the third (rocMLIR pull request 2459).
    PackedFloatSelect,
    /// Once the VALU has read a pair of SGPRs, a later write to either may not be waited for (`VALUReadSGPRHazard`).
    RewrittenSgprs,
    /// `s_getpc_b64` extends its 48 bits with zeros instead of their sign (`hasGetPCZeroExtension`).
    PcZeroExtension,
    /// A plain store at system scope may overtake earlier accesses (`WaitsBeforeSystemScopeStores`).
    SystemStoreOrder,
    /// The second half of a dual-issue pair may see what the first writes (section 7.8 of the RDNA4 manual).
    DualIssueOrder,
    /// A scalar transcendental function of `f16` misreads an inline constant (`NoF16PseudoScalarTransInlineConstants`).
    ScalarHalfConstants,
}

use Erratum::*;

pub(super) const GFX90A: &[Erratum] = &[ShiftByLastVgpr, StaleVccz];
pub(super) const GFX942: &[Erratum] = &[ShiftByLastVgpr, Fp8ConversionNeedsSdwa, StaleVccz];
pub(super) const GFX950: &[Erratum] = &[StaleVccz, PackedFloatSelect];
pub(super) const GFX9_4_GENERIC: &[Erratum] = &[ShiftByLastVgpr, StaleVccz, PackedFloatSelect];
pub(super) const GFX1100: &[Erratum] =
    &[DualIssueParity, MadForwarding, TranscendentalUse, PrivilegedTrapIgnored, FewInitialSgprs];
pub(super) const GFX1101: &[Erratum] = &[DualIssueParity, MadForwarding, TranscendentalUse, PrivilegedTrapIgnored];
pub(super) const GFX1150: &[Erratum] = &[DualIssueParity, MadForwarding, ExportPriority];
pub(super) const GFX11_GENERIC: &[Erratum] =
    &[DualIssueParity, MadForwarding, TranscendentalUse, PrivilegedTrapIgnored, FewInitialSgprs, ExportPriority];
pub(super) const GFX1200: &[Erratum] =
    &[RewrittenSgprs, PcZeroExtension, SystemStoreOrder, DualIssueOrder, ScalarHalfConstants];
