//! Typed buffers: their image types, and the instructions that read, write and measure them.
//!
//! The integers of a signed format are the only signed ones in a module, so they are cast on the way in and out.

use comber_mir::Type;
use spirv::{Capability, Decoration, Dim, ImageFormat, Op};

use super::{Id, Writer};
use crate::texels::{TEXEL_LANES, Texels};
use crate::types::{Opaque, opaque, pointee};

/// An image says neither that it holds depths nor that it does not.
const UNKNOWN_DEPTH: u32 = 2;

/// A typed buffer that has been loaded from its variable.
#[derive(Clone, Copy)]
pub(super) struct Image {
    id: Id,
    texels: Texels,
    is_writable: bool,
}

impl Writer<'_> {
    /// The types of a signed element and of a texel of those.
    fn signed_types(&mut self) -> [Id; 2] {
        let ids = self.signed_types.unwrap_or_else(|| {
            let element = self.declare(Op::TypeInt, &[32, 1]);
            [element, self.declare(Op::TypeVector, &[element, TEXEL_LANES])]
        });
        *self.signed_types.insert(ids)
    }

    pub(super) fn declare_image(&mut self, texels: Texels, is_writable: bool) -> Id {
        self.require(if is_writable { Capability::ImageBuffer } else { Capability::SampledBuffer });
        if texels.is_extended() {
            self.require(Capability::StorageImageExtendedFormats);
        }
        let element = if texels.is_signed { self.signed_types()[0] } else { self.type_id(texels.wide().element()) };
        let sampled = 1 + u32::from(is_writable);
        self.declare(
            Op::TypeImage,
            &[element, Dim::DimBuffer as u32, UNKNOWN_DEPTH, 0, 0, sampled, texels.format as u32],
        )
    }

    /// `None` if a `ty` points to no typed buffer.
    pub(super) fn load_image(&mut self, pointer: Id, ty: Type, is_non_uniform: bool) -> Option<Image> {
        let (image, _) = pointee(&self.cx.info.types, ty)?;
        let Opaque::Image { texels, is_writable } = opaque(&self.cx.info.types, image)? else { return None };
        let (ty, id) = (self.type_id(image), self.fresh());
        self.out.code.emit(Op::Load, &[ty, id, pointer]);
        if is_non_uniform {
            self.decorate(id, Decoration::NonUniform, &[]);
        }
        Some(Image { id, texels, is_writable })
    }

    pub(super) fn read_texel(&mut self, Image { id, texels, is_writable }: Image, result: Id, index: Id) {
        if is_writable && texels.format == ImageFormat::Unknown {
            self.require(Capability::StorageImageReadWithoutFormat);
        }
        let (op, ty) = (if is_writable { Op::ImageRead } else { Op::ImageFetch }, self.type_id(texels.wide()));
        if !texels.is_signed {
            return self.out.code.emit(op, &[ty, result, id, index]);
        }
        let ([_, signed], texel) = (self.signed_types(), self.fresh());
        self.out.code.emit(op, &[signed, texel, id, index]);
        self.out.code.emit(Op::Bitcast, &[ty, result, texel]);
    }

    pub(super) fn write_texel(&mut self, Image { id, texels, is_writable }: Image, index: Id, mut texel: Id) {
        if !is_writable {
            self.refuse("a store to a typed buffer that is not writable");
        } else if texels.format == ImageFormat::Unknown {
            self.require(Capability::StorageImageWriteWithoutFormat);
        }
        if texels.is_signed {
            let ([_, signed], cast) = (self.signed_types(), self.fresh());
            self.out.code.emit(Op::Bitcast, &[signed, cast, texel]);
            texel = cast;
        }
        self.out.code.emit(Op::ImageWrite, &[id, index, texel]);
    }

    pub(super) fn count_texels(&mut self, image: Image, result: Id) {
        let ty = self.type_id(Type::I32);
        self.out.code.emit(Op::ImageQuerySize, &[ty, result, image.id]);
    }
}
