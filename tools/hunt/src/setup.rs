//! How a program is compiled.

use std::fmt;

use comber_target_amdgpu::Options;

use crate::matrix::MatrixUnit;
use crate::random::Random;

/// A processor and its features.
pub(crate) const PROCESSORS: [(&str, &str); 7] = [
    ("gfx942", ""),
    ("gfx942", "-xnack,-sramecc"),
    ("gfx1100", ""),
    ("gfx1100", "+wavefrontsize64"),
    ("gfx1100", "-real-true16"),
    ("gfx1100", "+cumode"),
    ("gfx1150", ""),
];

const VULKAN: &str = "spirv-unknown-vulkan1.3-compute";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Platform {
    Amdgpu,
    OpenCl { pointer_bits: u32 },
    Vulkan,
}

/// The processor, and the choices that must not change a program's results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Setup {
    /// Such as `gfx942`; for SPIR-V, a triple.
    pub cpu: &'static str,
    /// As `-mattr` takes them.
    pub features: &'static str,
    /// 0 or 3.
    pub level: u8,
    /// The most VGPRs and AGPRs.
    pub vgprs: Option<usize>,
    /// The most SGPRs.
    pub sgprs: Option<usize>,
    /// The seed of a random schedule.
    pub shuffle: Option<u64>,
    /// Whether the verifier runs after each pass.
    pub verify: bool,
}

impl Setup {
    /// With no limits and the usual schedule.
    pub(crate) fn plain((cpu, features): (&'static str, &'static str), level: u8) -> Setup {
        Setup { cpu, features, level, vgprs: None, sgprs: None, shuffle: None, verify: true }
    }

    pub(crate) fn random(random: &mut Random) -> Setup {
        let processor = if random.percent(15) { PROCESSORS[0] } else { random.pick(&PROCESSORS) };
        Setup {
            vgprs: random.percent(40).then(|| random.pick(&[12, 16, 16, 20, 24, 32])),
            sgprs: random.percent(40).then(|| random.pick(&[24, 32, 32, 40, 48])),
            shuffle: random.percent(40).then(|| random.next()),
            verify: random.percent(10),
            ..Setup::plain(processor, random.pick(&[0, 3, 3]))
        }
    }

    /// No runtime here has 32-bit pointers.
    pub(crate) fn random_spirv(random: &mut Random, for_running: bool) -> Setup {
        let triple = random.pick(&[VULKAN, VULKAN, "spirv64", if for_running { "spirv64" } else { "spirv32" }]);
        Setup::plain((triple, ""), if triple == VULKAN { 3 } else { random.pick(&[0, 3]) })
    }

    pub(crate) fn platform(&self) -> Platform {
        match self.cpu {
            VULKAN => Platform::Vulkan,
            "spirv32" => Platform::OpenCl { pointer_bits: 32 },
            "spirv64" => Platform::OpenCl { pointer_bits: 64 },
            _ => Platform::Amdgpu,
        }
    }

    /// Raises the limits to enough for the widest instruction.
    pub(crate) fn make_room(&mut self, needed: usize) {
        self.vgprs = self.vgprs.map(|limit| limit.max(needed));
        self.sgprs = self.sgprs.map(|limit| limit.max(2 * needed));
    }

    pub(crate) fn is_cdna(&self) -> bool {
        self.cpu == "gfx942"
    }

    pub(crate) fn wave_size(&self) -> usize {
        if self.is_cdna() || self.features.contains("+wavefrontsize64") { 64 } else { 32 }
    }

    pub(crate) fn matrix_unit(&self) -> MatrixUnit {
        if self.is_cdna() { MatrixUnit::Mfma } else { MatrixUnit::Wmma { wave_size: self.wave_size() } }
    }

    pub(crate) fn spirv_options(&self) -> comber_target_spirv::Options {
        let mut options = comber_target_spirv::Options::for_triple(self.cpu);
        options.opt_level = self.level;
        options.instrumentation.verify = self.verify;
        options
    }

    pub(crate) fn options(&self) -> Options {
        let mut options = Options::for_cpu(self.cpu);
        options.features = self.features.to_owned();
        options.opt_level = self.level;
        options.shuffle_schedule = self.shuffle;
        options.instrumentation.verify = self.verify;
        options
    }
}

/// As llc's flags. The register limits are in the IR.
impl fmt::Display for Setup {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.platform() != Platform::Amdgpu {
            return write!(f, "-mtriple={} -O{}", self.cpu, self.level);
        }
        write!(f, "-mtriple=amdgcn-amd-amdhsa -mcpu={} -mattr={} -O{}", self.cpu, self.features, self.level)
    }
}
