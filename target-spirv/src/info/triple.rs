//! What a triple says: kernels or shaders, the width of a pointer, and the version of SPIR-V.

use std::fmt;

use comber_mir::Type;

/// A minor version of SPIR-V 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version(pub u8);

impl Version {
    pub const V1_0: Version = Version(0);
    pub const V1_1: Version = Version(1);
    pub const V1_3: Version = Version(3);
    pub const V1_4: Version = Version(4);
    pub const V1_5: Version = Version(5);
    pub const V1_6: Version = Version(6);
    /// The version of a triple that names none. LLVM has the same.
    const DEFAULT: Version = Version::V1_4;
    const LATEST: Version = Version::V1_6;
    /// Stands for the version that took in an extension, where none has.
    pub const NEVER: Version = Version(u8::MAX);

    /// The newest version that a version of Vulkan takes.
    fn of_vulkan(vulkan: &str) -> Option<Version> {
        match vulkan {
            "1.0" => Some(Version::V1_0),
            "1.1" => Some(Version::V1_3),
            "1.2" => Some(Version::V1_5),
            "1.3" | "1.4" => Some(Version::V1_6),
            _ => None,
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "1.{}", self.0)
    }
}

/// The kind of module that is being compiled.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    /// Whether it is for Vulkan, with logical addressing and structured control flow, and not for OpenCL.
    pub is_shader: bool,
    pub pointer_bits: u32,
    pub version: Version,
}

impl Target {
    /// Takes `spirv32`, `spirv64` or `spirv`, each with an optional version, and any vendor and system.
    pub fn parse(triple: &str) -> Option<Target> {
        let mut parts = triple.split('-');
        let suffix = parts.next()?.strip_prefix("spirv")?;
        let after_width = suffix.strip_prefix("32").or_else(|| suffix.strip_prefix("64"));
        let is_shader = after_width.is_none();
        let pointer_bits = if suffix.starts_with("32") { 32 } else { 64 };

        let newest = match parts.find_map(|part| part.strip_prefix("vulkan")) {
            Some(_) if !is_shader => return None,
            None | Some("") => None,
            Some(vulkan) => Some(Version::of_vulkan(vulkan)?),
        };
        let version = match after_width.unwrap_or(suffix).trim_start_matches('v') {
            "" => newest.unwrap_or(Version::DEFAULT),
            number => Version(number.strip_prefix("1.")?.parse().ok()?),
        };
        if version > newest.unwrap_or(Version::LATEST) {
            return None;
        }
        Some(Target { is_shader, pointer_bits, version })
    }

    /// OpenCL's `size_t`.
    pub fn size_type(self) -> Type {
        Type::int(self.pointer_bits)
    }

    /// Whether the module can have vectors of this length.
    pub fn has_vector_of(self, lanes: u32) -> bool {
        match lanes {
            2..=4 => true,
            8 | 16 => !self.is_shader,
            _ => false,
        }
    }
}

/// The vendors, systems and environments that may follow the architecture, without their versions.
#[rustfmt::skip]
const WORDS: [&str; 17] = [
    "", "unknown", "none", "pc", "amd", "intel", "vulkan", "opencl", "linux", "amdhsa", "chipstar", "gnu", "compute",
    "library", "pixel", "vertex", "elf",
];

/// The triple with the nearest known word in the place of each that is not known.
pub(crate) fn nearest_known(triple: &str) -> String {
    let mut parts = triple.split('-');
    let mut corrected = parts.next().unwrap_or("").to_owned();
    for part in parts {
        let word = part.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
        if WORDS.contains(&word) {
            corrected.extend(["-", part]);
            continue;
        }
        let version = &part[word.len()..];
        let nearest = WORDS.into_iter().min_by_key(|known| strsim::osa_distance(known, word));
        corrected.extend(["-", nearest.unwrap_or(word), version]);
    }
    corrected
}
