//! The settings that code is built for.

use std::fmt;
use std::str::FromStr;

use crate::feature::{Feature, Role, nearest};
use crate::processor::{Erratum, Facts, Features, Limits, Processor};
use crate::reg::Reg;
use crate::schema::Generation;

/// What code assumes about XNACK replay or SRAM ECC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Setting {
    /// The processor does not have the feature.
    Unsupported,
    /// The code must run either way.
    Any,
    /// The code runs only with the feature off.
    Off,
    /// The code runs only with the feature on.
    On,
}

impl Setting {
    /// Whether the code has to work with the feature on.
    #[inline]
    pub fn may_be_on(self) -> bool {
        matches!(self, Setting::Any | Setting::On)
    }

    /// The setting once it has been turned on or off, which does nothing if the processor lacks the feature.
    fn turned(self, on: bool) -> Setting {
        match self {
            Setting::Unsupported => self,
            _ if on => Setting::On,
            _ => Setting::Off,
        }
    }
}

/// The settings that a target id may have.
const TARGET_ID_SETTINGS: &[&str] = &["sramecc", "xnack"];

/// Why a triple, a target id or a feature list was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TargetError {
    /// The triple is not one for AMD GPUs.
    #[error("the target triple `{0}` is not supported; the usual one for AMD GPUs is `amdgcn-amd-amdhsa`")]
    UnknownArchitecture(String),
    /// The triple has an unknown vendor, system or environment.
    #[error("the target triple `{triple}` is not supported; the nearest is `{nearest}`")]
    UnknownTriple {
        /// The triple as it was given.
        triple: String,
        /// The known triple that is most like it.
        nearest: String,
    },
    /// No supported processor has this name.
    #[error(
        "unsupported processor `{0}`; the nearest is `{nearest}`, and the supported ones are {all}",
        nearest = Processor::nearest(.0),
        all = Processor::ALL.iter().map(|processor| processor.name()).collect::<Vec<_>>().join(", ")
    )]
    UnknownProcessor(String),
    /// A setting of a target id ends in neither `+` nor `-`.
    #[error("`{0}` is not a setting of a target id, such as `xnack+` or `sramecc-`")]
    BadSetting(String),
    /// A target id has no setting of this name.
    #[error("a target id has no setting `{0}`; the nearest is `{nearest}`", nearest = nearest(.0, TARGET_ID_SETTINGS))]
    UnknownSetting(String),
    /// No version of LLVM has a feature of this name.
    #[error("there is no feature `{name}`; the nearest is `{nearest}`")]
    UnknownFeature {
        /// The name as it was given.
        name: String,
        /// The known name that is most like it.
        nearest: &'static str,
    },
    /// A feature starts with neither `+` nor `-`.
    #[error("feature `{0}` must start with `+` or `-`")]
    UnsignedFeature(String),
    /// The feature would change the code in a way that is not implemented.
    #[error("the feature `{0}` is not supported")]
    RefusedFeature(String),
    /// The processor lacks what the feature or the setting asks for.
    #[error("{processor} does not support `{feature}`")]
    UnsupportedFeature {
        /// The GPU model.
        processor: Processor,
        /// The feature that it lacks.
        feature: String,
    },
}

/// A processor together with the settings that change its code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Subtarget {
    processor: Processor,
    wave32: bool,
    xnack: Setting,
    sramecc: Setting,
    real_true16: bool,
    cumode: bool,
    unaligned_access_mode: bool,
    has_unaligned_hardware: bool,
    tg_split: bool,
    trap_handler: bool,
}

impl Subtarget {
    /// The processor with LLVM's defaults: on RDNA, wave32 in workgroup-processor mode, and on gfx11 real true16.
    pub const fn new(processor: Processor) -> Subtarget {
        let features = &processor.facts().features;
        Subtarget {
            processor,
            wave32: features.wave32,
            xnack: if features.xnack { Setting::Any } else { Setting::Unsupported },
            sramecc: if features.sramecc { Setting::Any } else { Setting::Unsupported },
            real_true16: features.true16_by_default,
            cumode: !features.workgroup_processors,
            unaligned_access_mode: true,
            has_unaligned_hardware: true,
            tg_split: false,
            trap_handler: true,
        }
    }

    /// Applies a list such as `+wavefrontsize64,-real-true16`.
    ///
    /// An unknown name is an error, and so is a feature whose meaning cannot be kept. Front ends also list what the
    /// processor has and lacks, which changes nothing. Neither does a mode that it lacks, unless that is a wave size.
    pub fn with_features(mut self, features: &str) -> Result<Subtarget, TargetError> {
        for feature in Feature::list(features) {
            self.apply(feature?)?;
        }
        Ok(self)
    }

    /// Like [`Subtarget::with_features`], for a list that was written for a processor of another generation. Only the
    /// features that ask for the same thing on any processor apply.
    pub fn with_portable_features(mut self, features: &str) -> Result<Subtarget, TargetError> {
        for feature in Feature::list(features) {
            let feature = feature?;
            if feature.role.is_portable() {
                self.apply(feature)?;
            }
        }
        Ok(self)
    }

    fn apply(&mut self, Feature { text, role, is_on }: Feature) -> Result<(), TargetError> {
        let features = self.features();
        let refusal = || Err(TargetError::RefusedFeature(text.into()));
        match role {
            Role::Wave32 if is_on && !features.wave32 => return Err(self.unsupported("wavefrontsize32")),
            Role::Wave32 => *self = self.with_wave32(is_on),
            Role::Wave64 => *self = self.with_wave32(!is_on),
            Role::CuMode => *self = self.with_cumode(is_on),
            Role::RealTrue16 => *self = self.with_real_true16(is_on),
            Role::Xnack => self.xnack = self.xnack.turned(is_on),
            Role::SramEcc => self.sramecc = self.sramecc.turned(is_on),
            Role::TgSplit => self.tg_split = is_on && features.split_workgroups,
            Role::TrapHandler => self.trap_handler = is_on,
            Role::UnalignedAccessMode => self.unaligned_access_mode = is_on,
            Role::UnalignedHardware => self.has_unaligned_hardware &= is_on,
            Role::MissingMode | Role::ForeignAbi if is_on => return refusal(),
            Role::FixedAbi if !is_on => return refusal(),
            Role::ArchitectedScratch if is_on != features.architected_scratch => return refusal(),
            Role::ArchitectedSgprs if is_on != features.workgroup_ids_in_ttmp => return refusal(),
            Role::FlatScratch if is_on && !features.architected_scratch => return refusal(),
            Role::MissingMode | Role::ForeignAbi | Role::FixedAbi => {}
            Role::ArchitectedScratch | Role::ArchitectedSgprs | Role::FlatScratch => {}
            Role::MixedFma | Role::Hint | Role::Erratum | Role::Instructions | Role::Hardware => {}
        }
        Ok(())
    }

    /// Turns the setting of this name on or off. Returns whether the processor has it.
    pub(crate) fn change_setting(&mut self, name: &str, on: bool) -> bool {
        let setting = match name {
            "xnack" => &mut self.xnack,
            "sramecc" => &mut self.sramecc,
            _ => return false,
        };
        *setting = setting.turned(on);
        *setting != Setting::Unsupported
    }

    fn unsupported(&self, feature: &str) -> TargetError {
        TargetError::UnsupportedFeature { processor: self.processor, feature: feature.into() }
    }

    /// Takes over the settings of XNACK and SRAM ECC that another target id fixes.
    pub fn with_settings_of(mut self, other: &Subtarget) -> Subtarget {
        for (name, setting) in [("sramecc", other.sramecc), ("xnack", other.xnack)] {
            if matches!(setting, Setting::On | Setting::Off) {
                self.change_setting(name, setting == Setting::On);
            }
        }
        self
    }

    /// Chooses wave32 or wave64. A processor that has only wave64 keeps it.
    pub fn with_wave32(self, wave32: bool) -> Subtarget {
        Subtarget { wave32: wave32 && self.features().wave32, ..self }
    }

    /// Chooses whether 16-bit values live in register halves, where the processor has those.
    pub(crate) fn with_real_true16(self, real_true16: bool) -> Subtarget {
        Subtarget { real_true16: real_true16 && self.features().true16, ..self }
    }

    /// Chooses between compute-unit and workgroup-processor mode, where the processor has both.
    pub fn with_cumode(self, cumode: bool) -> Subtarget {
        Subtarget { cumode: cumode || !self.features().workgroup_processors, ..self }
    }

    /// The GPU model.
    #[inline]
    pub const fn processor(&self) -> Processor {
        self.processor
    }

    /// Its processor's family.
    #[inline]
    pub const fn generation(&self) -> Generation {
        self.processor.generation()
    }

    /// The lanes of a wave: 32 or 64.
    #[inline]
    pub const fn wave_size(&self) -> u32 {
        if self.wave32 { 32 } else { 64 }
    }

    /// Whether a wave has 32 lanes.
    #[inline]
    pub const fn is_wave32(&self) -> bool {
        self.wave32
    }

    /// What code assumes about the replay of memory accesses.
    pub const fn xnack(&self) -> Setting {
        self.xnack
    }

    /// What code assumes about error correction.
    pub const fn sramecc(&self) -> Setting {
        self.sramecc
    }

    /// Whether 16-bit values live in register halves.
    #[inline]
    pub const fn real_true16(&self) -> bool {
        self.real_true16
    }

    /// Whether all waves of a workgroup run on one compute unit. They always do before RDNA.
    pub const fn cumode(&self) -> bool {
        self.cumode
    }

    /// Whether the memory units are set up to take an address that is less aligned than its access is wide.
    #[inline]
    pub const fn unaligned_access_mode(&self) -> bool {
        self.unaligned_access_mode && self.has_unaligned_hardware
    }

    /// Whether `s_trap` may be used, on a system that has a handler for it.
    pub const fn trap_handler(&self) -> bool {
        self.trap_handler
    }

    /// Whether the waves of a workgroup may run on different compute units. Only CDNA has this mode.
    #[inline]
    pub const fn tg_split(&self) -> bool {
        self.tg_split
    }

    /// The part of VCC that holds a lane mask.
    #[inline]
    pub const fn vcc(&self) -> Reg {
        if self.wave32 { Reg::VCC_LO } else { Reg::VCC }
    }

    /// The part of EXEC that holds a lane mask.
    #[inline]
    pub const fn exec(&self) -> Reg {
        if self.wave32 { Reg::EXEC_LO } else { Reg::EXEC }
    }

    /// Its processor's row of the table.
    #[inline]
    pub const fn facts(&self) -> &'static Facts {
        self.processor.facts()
    }

    /// What its processor can do.
    #[inline]
    pub const fn features(&self) -> &'static Features {
        &self.facts().features
    }

    /// The sizes of its processor's registers and memories.
    #[inline]
    pub const fn limits(&self) -> &'static Limits {
        &self.facts().limits
    }

    /// Whether its processor has this fault.
    #[inline]
    pub fn has_erratum(&self, erratum: Erratum) -> bool {
        self.facts().errata.contains(&erratum)
    }
}

/// Reads a target id: a processor, then settings such as `:sramecc+:xnack-`.
impl FromStr for Subtarget {
    type Err = TargetError;

    fn from_str(target_id: &str) -> Result<Subtarget, TargetError> {
        let mut parts = target_id.split(':');
        let mut subtarget = Subtarget::new(parts.next().unwrap_or_default().parse()?);
        for setting in parts {
            let name = setting.strip_suffix(['+', '-']).ok_or_else(|| TargetError::BadSetting(setting.into()))?;
            if !TARGET_ID_SETTINGS.contains(&name) {
                return Err(TargetError::UnknownSetting(name.into()));
            }
            if !subtarget.change_setting(name, setting.ends_with('+')) {
                return Err(subtarget.unsupported(name));
            }
        }
        Ok(subtarget)
    }
}

/// Writes the target id.
impl fmt::Display for Subtarget {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.processor.name())?;
        for (name, setting) in [("sramecc", self.sramecc), ("xnack", self.xnack)] {
            match setting {
                Setting::On => write!(formatter, ":{name}+")?,
                Setting::Off => write!(formatter, ":{name}-")?,
                Setting::Any | Setting::Unsupported => {}
            }
        }
        Ok(())
    }
}
