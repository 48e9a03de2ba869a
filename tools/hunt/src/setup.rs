//! How a program is compiled.

use std::fmt;

use comber::Options;
use comber_amdgpu_mc::Processor as Gpu;

use crate::matrix::{MatrixUnit, MfmaSet};
use crate::random::Random;

/// An AMDGPU processor with some of its features set, and what a program must know of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Processor {
    pub name: &'static str,
    /// The features, as `-mattr` takes them.
    pub features: &'static str,
    pub wave_size: usize,
    pub matrices: MatrixUnit,
    /// Whether a kernel's arguments can be in registers at its start.
    pub preloads_arguments: bool,
    /// How many registers each unit of `amdgpu-num-vgpr` allows: a VGPR, and an AGPR where there are such.
    pub registers_per_unit: usize,
    /// The last word of a buffer resource for plain words.
    pub raw_buffer_flags: u32,
}

impl Processor {
    pub const GFX942: Processor = Processor {
        name: "gfx942",
        features: "",
        wave_size: 64,
        matrices: MatrixUnit::Mfma(MfmaSet::Gfx942),
        preloads_arguments: true,
        registers_per_unit: 2,
        raw_buffer_flags: 0x0002_7000,
    };
    pub const GFX1100: Processor = Processor {
        name: "gfx1100",
        features: "",
        wave_size: 32,
        matrices: MatrixUnit::Wmma { wave_size: 32 },
        preloads_arguments: false,
        registers_per_unit: 1,
        raw_buffer_flags: 0x3101_6000,
    };
    pub const GFX1100_WAVE64: Processor = Processor {
        features: "+wavefrontsize64",
        wave_size: 64,
        matrices: MatrixUnit::Wmma { wave_size: 64 },
        ..Processor::GFX1100
    };
    pub const GFX1150: Processor = Processor { name: "gfx1150", ..Processor::GFX1100 };
    pub const GFX90A: Processor =
        Processor { name: "gfx90a", matrices: MatrixUnit::Mfma(MfmaSet::Gfx90a), ..Processor::GFX942 };
    pub const GFX950: Processor =
        Processor { name: "gfx950", matrices: MatrixUnit::Mfma(MfmaSet::Gfx950), ..Processor::GFX942 };
    pub const GFX1201: Processor =
        Processor { name: "gfx1201", matrices: MatrixUnit::CompactWmma { wave_size: 32 }, ..Processor::GFX1100 };
    pub const GFX1201_WAVE64: Processor =
        Processor { name: "gfx1201", matrices: MatrixUnit::CompactWmma { wave_size: 64 }, ..Processor::GFX1100_WAVE64 };

    /// Every choice of a seed. Those of CDNA that are listed twice have fewer modes than RDNA, but as much to try.
    pub const ALL: [Processor; 23] = [
        Processor::GFX90A,
        Processor::GFX90A,
        Processor { features: "-xnack,-sramecc", ..Processor::GFX90A },
        Processor::GFX942,
        Processor::GFX942,
        Processor { features: "-xnack,-sramecc", ..Processor::GFX942 },
        Processor::GFX950,
        Processor::GFX950,
        Processor { features: "-xnack,-sramecc", ..Processor::GFX950 },
        Processor { name: "gfx9-4-generic", matrices: MatrixUnit::Mfma(MfmaSet::Generic), ..Processor::GFX942 },
        Processor::GFX1100,
        Processor::GFX1100_WAVE64,
        Processor { features: "-real-true16", ..Processor::GFX1100 },
        Processor { features: "+cumode", ..Processor::GFX1100 },
        Processor::GFX1150,
        Processor { name: "gfx11-generic", ..Processor::GFX1100 },
        Processor::GFX1201,
        Processor::GFX1201_WAVE64,
        Processor { features: "+real-true16", ..Processor::GFX1201 },
        Processor { features: "+real-true16,+wavefrontsize64", ..Processor::GFX1201_WAVE64 },
        Processor { name: "gfx1200", features: "+cumode", ..Processor::GFX1201 },
        Processor { name: "gfx12-generic", ..Processor::GFX1201 },
        Processor { name: "gfx12-generic", ..Processor::GFX1201_WAVE64 },
    ];
}

/// The names of the AMDGPU processors that seeds choose from.
pub fn processor_names() -> Vec<&'static str> {
    let mut names = Processor::ALL.map(|processor| processor.name).to_vec();
    names.dedup();
    names
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Platform {
    Amdgpu(Processor),
    OpenCl { pointer_bits: u32 },
    Vulkan,
}

impl Platform {
    fn triple(self) -> &'static str {
        match self {
            Platform::Amdgpu(_) => "amdgcn-amd-amdhsa",
            Platform::OpenCl { pointer_bits: 32 } => "spirv32",
            Platform::OpenCl { .. } => "spirv64",
            Platform::Vulkan => "spirv-unknown-vulkan1.3-compute",
        }
    }
}

/// The target, and the choices that must not change a program's results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Setup {
    pub(crate) platform: Platform,
    /// The optimisation level, 0 or 3.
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
    /// A setup with no limits and the usual schedule.
    pub(crate) fn plain(platform: Platform, level: u8) -> Setup {
        Setup { platform, level, vgprs: None, sgprs: None, shuffle: None, verify: true }
    }

    pub(crate) fn random_amdgpu(random: &mut Random) -> Setup {
        let processor = random.pick(&Processor::ALL);
        let mut setup = Setup::plain(Platform::Amdgpu(processor), random.pick(&[0, 3, 3]));
        if random.percent(40) {
            setup.vgprs = Some(random.pick(&[12, 16, 16, 20, 24, 32]));
        }
        if random.percent(40) {
            setup.sgprs = Some(random.pick(&[24, 32, 32, 40, 48]));
        }
        if random.percent(40) {
            setup.shuffle = Some(random.next());
        }
        setup.verify = random.percent(10);
        setup
    }

    /// Half of these are for Vulkan, and half for OpenCL with pointers of one of these sizes.
    pub(crate) fn random_spirv(random: &mut Random, pointer_sizes: &[u32]) -> Setup {
        if random.percent(50) {
            return Setup::plain(Platform::Vulkan, 3);
        }
        let pointer_bits = random.pick(pointer_sizes);
        Setup::plain(Platform::OpenCl { pointer_bits }, random.pick(&[0, 3]))
    }

    /// Sets both register limits to about the lowest that any program allows.
    pub(crate) fn starve(&mut self, random: &mut Random) {
        self.vgprs = Some(random.pick(&[12, 12, 16]));
        self.sgprs = Some(random.pick(&[24, 32]));
    }

    /// Raises the limits to enough for the widest instruction.
    pub(crate) fn make_room(&mut self, needed: usize) {
        self.vgprs = self.vgprs.map(|limit| limit.max(needed));
        self.sgprs = self.sgprs.map(|limit| limit.max(2 * needed));
    }

    /// Programs for SPIR-V have no lane operations, so each work-item counts as a wave there.
    pub(crate) fn wave_size(&self) -> usize {
        match self.platform {
            Platform::Amdgpu(processor) => processor.wave_size,
            Platform::OpenCl { .. } | Platform::Vulkan => 1,
        }
    }

    /// The name of the AMDGPU processor, if the target is one.
    pub fn processor_name(&self) -> Option<&'static str> {
        match self.platform {
            Platform::Amdgpu(processor) => Some(processor.name),
            Platform::OpenCl { .. } | Platform::Vulkan => None,
        }
    }

    /// The same setup for a real GPU, if it is for a processor of that GPU's generation.
    pub fn for_gpu(self, gpu: Gpu) -> Option<Setup> {
        let Platform::Amdgpu(processor) = self.platform else { return None };
        let own: Gpu = processor.name.parse().ok()?;
        // A runtime refuses code that fixes XNACK or SRAM ECC otherwise than the GPU is set up.
        let fixes_settings = processor.features.contains("xnack");
        if own.generation() != gpu.generation() || fixes_settings {
            return None;
        }
        Some(Setup { platform: Platform::Amdgpu(Processor { name: gpu.name(), ..processor }), ..self })
    }

    /// Whether the result is a shader for Vulkan.
    pub fn is_vulkan(&self) -> bool {
        self.platform == Platform::Vulkan
    }

    pub(crate) fn options(&self) -> Options {
        let mut options = Options::for_triple(self.platform.triple());
        if let Platform::Amdgpu(processor) = self.platform {
            options.cpu = Some(processor.name.to_owned());
            options.features = processor.features.to_owned();
        }
        options.opt_level = self.level;
        options.shuffle_schedule = self.shuffle;
        options.instrumentation.verify = self.verify;
        options
    }
}

/// Writes llc's flags. The register limits are in the IR.
impl fmt::Display for Setup {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "-mtriple={}", self.platform.triple())?;
        if let Platform::Amdgpu(processor) = self.platform {
            write!(f, " -mcpu={} -mattr={}", processor.name, processor.features)?;
        }
        write!(f, " -O{}", self.level)
    }
}
