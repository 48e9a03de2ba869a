//! What a triple says: kernels or shaders, the width of a pointer, and the version of SPIR-V.

use std::fmt;

use comber_mir::Type;

/// A minor version of SPIR-V 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version(pub u8);

impl Version {
    /// As in LLVM.
    const DEFAULT: Version = Version(4);
    const LATEST: Version = Version(6);
    /// When an extension joined the core, if it has not.
    pub const NEVER: Version = Version(u8::MAX);
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "1.{}", self.0)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    /// A Vulkan module, with logical addressing and structured control flow.
    pub is_shader: bool,
    pub pointer_bits: u32,
    pub version: Version,
}

impl Target {
    /// Takes `spirv32`, `spirv64` or `spirv`, each with an optional version, and any vendor and system.
    pub fn parse(triple: &str) -> Option<Target> {
        let mut parts = triple.split('-');
        let architecture = parts.next()?.strip_prefix("spirv")?;
        let (is_shader, pointer_bits, version) = match architecture.split_at_checked(2) {
            Some(("32", version)) => (false, 32, version),
            Some(("64", version)) => (false, 64, version),
            _ => (true, 64, architecture),
        };
        let newest = match parts.find_map(|part| part.strip_prefix("vulkan")) {
            Some(_) if !is_shader => return None,
            None | Some("") => None,
            Some("1.0") => Some(Version(0)),
            Some("1.1") => Some(Version(3)),
            Some("1.2") => Some(Version(5)),
            Some("1.3" | "1.4") => Some(Version(6)),
            Some(_) => return None,
        };
        let version = match version.trim_start_matches('v') {
            "" => newest.unwrap_or(Version::DEFAULT),
            number => Version(number.strip_prefix("1.")?.parse().ok()?),
        };
        (version <= newest.unwrap_or(Version::LATEST)).then_some(Target { is_shader, pointer_bits, version })
    }

    /// OpenCL's `size_t`.
    pub fn size_type(self) -> Type {
        Type::int(self.pointer_bits)
    }

    pub fn has_vector_of(self, lanes: u32) -> bool {
        matches!(lanes, 2..=4) || !self.is_shader && matches!(lanes, 8 | 16)
    }
}

/// The vendors, systems and environments that may follow the architecture, without their versions.
#[rustfmt::skip]
const WORDS: [&str; 17] = [
    "", "unknown", "none", "pc", "amd", "intel", "vulkan", "opencl", "linux", "amdhsa", "chipstar", "gnu", "compute",
    "library", "pixel", "vertex", "elf",
];

/// If the triple has a word that is not known, the triple with the nearest known word in its place.
pub(crate) fn corrected(triple: &str) -> Option<String> {
    let mut parts = triple.split('-');
    let mut corrected = parts.next()?.to_owned();
    for part in parts {
        let word = part.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
        let nearest = WORDS.into_iter().min_by_key(|known| strsim::osa_distance(known, word))?;
        corrected.extend(["-", nearest, &part[word.len()..]]);
    }
    (corrected != triple).then_some(corrected)
}
