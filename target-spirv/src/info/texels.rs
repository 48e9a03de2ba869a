//! The format of a typed buffer, which Vulkan calls a texel buffer.
//!
//! To the optimiser such a buffer is an array of texels of four elements each, whatever the format leaves out.

use comber_mir::Type;
use spirv::{Dim, ImageFormat};

/// The elements of a texel, as an instruction reads it.
pub(crate) const TEXEL_LANES: u32 = 4;

/// The `Sampled` operand of an image type that is only read.
pub(crate) const SAMPLED_IMAGE: u32 = 1;
/// The `Sampled` operand of an image type that may be written.
pub(crate) const STORAGE_IMAGE: u32 = 2;

/// The types that a shader may see elements as.
const ELEMENTS: [Type; 4] = [Type::I32, Type::F32, Type::I16, Type::F16];

// The fields of `Texels::number` are an index into `ELEMENTS`, the sign, and the format.
const ELEMENT_MASK: u32 = 0b011;
const SIGNED_BIT: u32 = 0b100;
const FORMAT_SHIFT: u32 = 3;

/// What the texels of a typed buffer are.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Texels {
    /// The type that the shader sees an element as. Vulkan reads and writes only 32 bits.
    pub element: Type,
    pub is_signed: bool,
    pub format: ImageFormat,
}

/// What LLVM's image type says of a typed buffer.
pub(crate) struct BufferImage {
    pub format: ImageFormat,
    pub is_writable: bool,
}

impl Texels {
    /// The texels that a shader has `asked` for, if their format allows them. Only an unknown format leaves the sign to
    /// the shader.
    pub fn checked(asked: Texels) -> Option<Texels> {
        use ImageFormat::*;
        let Texels { element, format, .. } = asked;
        if !ELEMENTS.contains(&element) || matches!(format, R64i | R64ui) {
            return None;
        }
        if format == Unknown {
            return Some(Texels { is_signed: asked.is_signed && element.is_int(), ..asked });
        }
        // SPIR-V numbers the formats of floats in one run, and those of signed integers in another.
        let is_among = |first: ImageFormat, last: ImageFormat| (first as u32..=last as u32).contains(&(format as u32));
        if is_among(Rgba32f, R8Snorm) != element.is_float() {
            return None;
        }
        Some(Texels { is_signed: is_among(Rgba32i, R8i), ..asked })
    }

    /// Reads the integers of LLVM's image type, if that type is a buffer.
    pub fn buffer_image(integers: &[u32]) -> Option<BufferImage> {
        let &[dimension, _depth, arrayed, multisampled, sampled, format] = integers else { return None };
        let is_buffer = dimension == Dim::DimBuffer as u32 && arrayed == 0 && multisampled == 0;
        if !is_buffer || !matches!(sampled, SAMPLED_IMAGE | STORAGE_IMAGE) {
            return None;
        }
        Some(BufferImage { format: ImageFormat::from_u32(format)?, is_writable: sampled == STORAGE_IMAGE })
    }

    /// The literal that stands for these texels in an instruction or a type.
    pub fn number(self) -> u32 {
        let element = ELEMENTS.iter().position(|&element| element == self.element).unwrap_or(0) as u32;
        let sign = if self.is_signed { SIGNED_BIT } else { 0 };
        ((self.format as u32) << FORMAT_SHIFT) | sign | element
    }

    /// The texels that have this [number](Self::number).
    pub fn numbered(number: u32) -> Option<Texels> {
        let asked = Texels {
            element: ELEMENTS[(number & ELEMENT_MASK) as usize],
            is_signed: number & SIGNED_BIT != 0,
            format: ImageFormat::from_u32(number >> FORMAT_SHIFT)?,
        };
        Texels::checked(asked).filter(|&texels| texels == asked)
    }

    /// The bytes of an element, as the shader sees it.
    pub fn element_size(self) -> u32 {
        self.element.bits() / 8
    }

    /// The bytes from one texel to the next.
    pub fn stride(self) -> u32 {
        TEXEL_LANES * self.element_size()
    }

    /// The type that an instruction reads or writes.
    pub fn wide(self) -> Type {
        let element = if self.element.is_float() { Type::F32 } else { Type::I32 };
        element.vector(TEXEL_LANES as u16)
    }

    /// How many elements a store must give to replace a texel.
    pub fn lanes(self) -> u32 {
        use ImageFormat::*;
        match self.format {
            R32f | R16f | R16 | R8 | R16Snorm | R8Snorm | R32i | R16i | R8i | R32ui | R16ui | R8ui => 1,
            Rg32f | Rg16f | Rg16 | Rg8 | Rg16Snorm | Rg8Snorm | Rg32i | Rg16i | Rg8i | Rg32ui | Rg16ui | Rg8ui => 2,
            R11fG11fB10f => 3,
            _ => TEXEL_LANES,
        }
    }

    /// Whether the format needs a capability of its own.
    pub fn is_extended(self) -> bool {
        use ImageFormat::*;
        !matches!(self.format, Unknown | R32f | R32i | R32ui | Rgba8 | Rgba8Snorm | Rgba8i | Rgba8ui)
            && !matches!(self.format, Rgba16f | Rgba16i | Rgba16ui | Rgba32f | Rgba32i | Rgba32ui)
    }
}
