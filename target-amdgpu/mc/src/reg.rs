//! Physical registers.

use std::fmt;

/// Where a register lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RegFile {
    /// The numbered scalar registers.
    Sgpr,
    /// The vector registers.
    Vgpr,
    /// The accumulation registers.
    Agpr,
    /// The trap handler's temporaries.
    Ttmp,
    /// The registers that have names, such as [`Reg::VCC`]. The halves of a pair have consecutive indices.
    Special,
}

/// One of the 16-bit halves of a VGPR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Half {
    /// Bits 0 to 15.
    Low,
    /// Bits 16 to 31.
    High,
}

/// A register, a run of consecutive registers, or half of a register.
///
/// It packs into 24 bits: the index, the number of dwords, the half and the file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(u32);

const DWORDS_SHIFT: u32 = 12;
const HALF_SHIFT: u32 = 18;
const FILE_SHIFT: u32 = 20;
const INDEX_MASK: u32 = (1 << DWORDS_SHIFT) - 1;
const DWORDS_MASK: u32 = (1 << (HALF_SHIFT - DWORDS_SHIFT)) - 1;
const LOW_HALF: u32 = 1 << HALF_SHIFT;
const HIGH_HALF: u32 = 2 << HALF_SHIFT;

/// Declares the named registers. The index of one that instructions can name is its operand code on gfx9.
macro_rules! special_registers {
    ($($(#[$meta:meta])* $constant:ident = $index:literal, $dwords:literal, $name:literal;)*) => {
        impl Reg {
            $(#[doc = concat!("The register `", $name, "`.")] $(#[$meta])* pub const $constant: Reg = Reg::new(RegFile::Special, $index, $dwords);)*

            /// The assembly name of a special register.
            pub fn special_name(self) -> Option<&'static str> {
                match self {
                    $(Reg::$constant => Some($name),)*
                    _ => None,
                }
            }

            /// The special register with this assembly name.
            pub fn from_special_name(name: &str) -> Option<Reg> {
                match name {
                    $($name => Some(Reg::$constant),)*
                    _ => None,
                }
            }
        }
    };
}

special_registers! {
    FLAT_SCR = 102, 2, "flat_scratch";
    FLAT_SCR_LO = 102, 1, "flat_scratch_lo";
    FLAT_SCR_HI = 103, 1, "flat_scratch_hi";
    XNACK_MASK = 104, 2, "xnack_mask";
    XNACK_MASK_LO = 104, 1, "xnack_mask_lo";
    XNACK_MASK_HI = 105, 1, "xnack_mask_hi";
    VCC = 106, 2, "vcc";
    VCC_LO = 106, 1, "vcc_lo";
    VCC_HI = 107, 1, "vcc_hi";
    M0 = 124, 1, "m0";
    /// Reads as zero and discards what is written. It fits an operand of any width.
    NULL = 125, 1, "null";
    EXEC = 126, 2, "exec";
    EXEC_LO = 126, 1, "exec_lo";
    EXEC_HI = 127, 1, "exec_hi";
    /// Like the other `SRC_` registers, this is read-only and fits an operand of 32 or 64 bits.
    SRC_SHARED_BASE = 235, 1, "src_shared_base";
    SRC_SHARED_LIMIT = 236, 1, "src_shared_limit";
    SRC_PRIVATE_BASE = 237, 1, "src_private_base";
    SRC_PRIVATE_LIMIT = 238, 1, "src_private_limit";
    SRC_POPS_EXITING_WAVE_ID = 239, 1, "src_pops_exiting_wave_id";
    SRC_VCCZ = 251, 1, "src_vccz";
    SRC_EXECZ = 252, 1, "src_execz";
    SRC_SCC = 253, 1, "src_scc";
    /// The scalar condition code as an implicit operand. An explicit source reads it as [`Reg::SRC_SCC`].
    SCC = 256, 1, "scc";
    /// The floating-point mode, which is only ever an implicit operand.
    MODE = 257, 1, "mode";
}

impl Reg {
    /// The run of `dwords` registers, at most 32, that starts at `index`.
    #[inline]
    pub const fn new(file: RegFile, index: u32, dwords: u32) -> Reg {
        Reg((file as u32) << FILE_SHIFT | (dwords & DWORDS_MASK) << DWORDS_SHIFT | (index & INDEX_MASK))
    }

    /// A run of SGPRs.
    #[inline]
    pub const fn sgpr(index: u32, dwords: u32) -> Reg {
        Reg::new(RegFile::Sgpr, index, dwords)
    }

    /// A run of VGPRs.
    #[inline]
    pub const fn vgpr(index: u32, dwords: u32) -> Reg {
        Reg::new(RegFile::Vgpr, index, dwords)
    }

    /// A run of AGPRs.
    #[inline]
    pub const fn agpr(index: u32, dwords: u32) -> Reg {
        Reg::new(RegFile::Agpr, index, dwords)
    }

    /// Where it lives.
    #[inline]
    pub const fn file(self) -> RegFile {
        match self.0 >> FILE_SHIFT {
            0 => RegFile::Sgpr,
            1 => RegFile::Vgpr,
            2 => RegFile::Agpr,
            3 => RegFile::Ttmp,
            _ => RegFile::Special,
        }
    }

    /// The number of the first register.
    #[inline]
    pub const fn index(self) -> u32 {
        self.0 & INDEX_MASK
    }

    /// How many registers it touches: one for a half.
    #[inline]
    pub const fn dwords(self) -> u32 {
        (self.0 >> DWORDS_SHIFT) & DWORDS_MASK
    }

    /// Its width.
    #[inline]
    pub const fn bits(self) -> u32 {
        if self.half().is_some() { 16 } else { 32 * self.dwords() }
    }

    /// Which half it is, if it is one.
    #[inline]
    pub const fn half(self) -> Option<Half> {
        match self.0 & (LOW_HALF | HIGH_HALF) {
            0 => None,
            LOW_HALF => Some(Half::Low),
            _ => Some(Half::High),
        }
    }

    /// A half of the first register.
    #[inline]
    pub const fn with_half(self, half: Half) -> Reg {
        let bit = match half {
            Half::Low => LOW_HALF,
            Half::High => HIGH_HALF,
        };
        Reg(self.dword(0).0 | bit)
    }

    /// The whole register at `offset` in the run.
    #[inline]
    pub const fn dword(self, offset: u32) -> Reg {
        self.slice(offset, 1)
    }

    /// The run of `dwords` registers that starts at `offset` in this one.
    #[inline]
    pub const fn slice(self, offset: u32, dwords: u32) -> Reg {
        Reg::new(self.file(), self.index() + offset, dwords)
    }

    /// Whether it is a VGPR or an AGPR.
    #[inline]
    pub const fn is_vector(self) -> bool {
        matches!(self.file(), RegFile::Vgpr | RegFile::Agpr)
    }

    /// Whether the two have a bit in common.
    #[inline]
    pub fn overlaps(self, other: Reg) -> bool {
        let other_halves = matches!((self.half(), other.half()), (Some(mine), Some(theirs)) if mine != theirs);
        self.file() == other.file()
            && self.index() < other.index() + other.dwords()
            && other.index() < self.index() + self.dwords()
            && !other_halves
    }

    /// The packed form, which is never zero and is below `1 << 24`.
    #[inline]
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    /// The inverse of [`Reg::to_bits`].
    #[inline]
    pub const fn from_bits(bits: u32) -> Reg {
        Reg(bits)
    }
}

/// The assembly name, such as `v[4:7]`, `v1.h` or `vcc_lo`.
impl fmt::Display for Reg {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.write_to(formatter)
    }
}

impl Reg {
    pub(crate) fn write_to(self, out: &mut impl fmt::Write) -> fmt::Result {
        let prefix = match self.file() {
            RegFile::Sgpr => "s",
            RegFile::Vgpr => "v",
            RegFile::Agpr => "a",
            RegFile::Ttmp => "ttmp",
            RegFile::Special => match self.special_name() {
                Some(name) => return out.write_str(name),
                None => "special",
            },
        };
        for letter in prefix.chars() {
            out.write_char(letter)?;
        }
        if self.dwords() > 1 {
            out.write_str("[")?;
            write_index(self.index(), out)?;
            out.write_str(":")?;
            write_index(self.index() + self.dwords() - 1, out)?;
            return out.write_str("]");
        }
        write_index(self.index(), out)?;
        match self.half() {
            None => Ok(()),
            Some(Half::Low) => out.write_str(".l"),
            Some(Half::High) => out.write_str(".h"),
        }
    }
}

/// Registers are most of a listing, and this is several times faster than formatting a number.
fn write_index(index: u32, out: &mut impl fmt::Write) -> fmt::Result {
    if index >= 10 {
        write_index(index / 10, out)?;
    }
    out.write_char(char::from(b'0' + (index % 10) as u8))
}

impl fmt::Debug for Reg {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
