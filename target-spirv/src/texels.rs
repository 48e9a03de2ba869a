//! The format of a typed buffer, which Vulkan calls a texel buffer.
//!
//! To the optimiser such a buffer is an array of texels of four elements each, whatever the format leaves out.

use comber_mir::Type;
use spirv::{Dim, ImageFormat};

/// The elements of a texel, as an instruction reads it.
pub(crate) const TEXEL_LANES: u32 = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Texels {
    /// As the shader sees it. Vulkan reads and writes only 32 bits.
    pub element: Type,
    pub is_signed: bool,
    pub format: ImageFormat,
}

const ELEMENTS: [Type; 4] = [Type::I32, Type::F32, Type::I16, Type::F16];

impl Texels {
    /// From the parameters of LLVM's image type, with whether the buffer is writable.
    pub fn of_image(element: Type, is_signed: bool, integers: &[u32]) -> Option<(Texels, bool)> {
        let &[dimension, _, 0, 0, sampled @ (1 | 2), number] = integers else { return None };
        let format = ImageFormat::from_u32(number)?;
        let is_among = |first: ImageFormat, last: ImageFormat| (first as u32..=last as u32).contains(&number);
        let (has_floats, is_signed) = match format {
            ImageFormat::Unknown => (element.is_float(), is_signed && element.is_int()),
            ImageFormat::R64i | ImageFormat::R64ui => return None,
            _ => {
                (is_among(ImageFormat::Rgba32f, ImageFormat::R8Snorm), is_among(ImageFormat::Rgba32i, ImageFormat::R8i))
            }
        };
        let fits =
            dimension == Dim::DimBuffer as u32 && ELEMENTS.contains(&element) && has_floats == element.is_float();
        fits.then_some((Texels { element, is_signed, format }, sampled == 2))
    }

    /// As a literal of an instruction or of a type.
    pub fn number(self) -> u32 {
        let element = ELEMENTS.iter().position(|&element| element == self.element).unwrap_or(0) as u32;
        (self.format as u32) << 3 | u32::from(self.is_signed) << 2 | element
    }

    pub fn numbered(number: u32) -> Option<Texels> {
        let parameters = [Dim::DimBuffer as u32, 0, 0, 0, 1, number >> 3];
        let (texels, _) = Texels::of_image(ELEMENTS[number as usize & 3], number & 4 != 0, &parameters)?;
        (texels.number() == number).then_some(texels)
    }

    /// The bytes from one texel to the next.
    pub fn stride(self) -> u32 {
        TEXEL_LANES * self.element.bits() / 8
    }

    /// What an instruction reads or writes.
    pub fn wide(self) -> Type {
        (if self.element.is_float() { Type::F32 } else { Type::I32 }).vector(TEXEL_LANES as u16)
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
