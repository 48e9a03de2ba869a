//! Typed buffers: their image types, and the instructions that read, write and measure them.
//!
//! The integers of a signed format are the only signed ones in a module, so they are cast on the way in and out.

use comber_mir::Type;
use spirv::{Capability, Dim, ImageFormat, Op};

use super::{Id, Writer};
use crate::info::texels::{SAMPLED_IMAGE, STORAGE_IMAGE, TEXEL_LANES, Texels};
use crate::info::types::{Opaque, WORD_BITS, opaque};

/// An image says neither that it holds depths nor that it does not.
const UNKNOWN_DEPTH: u32 = 2;

/// A typed buffer that has been loaded from its variable.
#[derive(Clone, Copy)]
pub(super) struct Image {
    pub id: Id,
    texels: Texels,
    is_writable: bool,
}

/// The types of a signed element, and of a texel of those.
#[derive(Clone, Copy)]
pub(super) struct SignedTypes {
    element: Id,
    texel: Id,
}

impl Writer<'_> {
    fn signed_types(&mut self) -> SignedTypes {
        const SIGNED: u32 = 1;
        if let Some(known) = self.signed_types {
            return known;
        }
        let element = self.declare(Op::TypeInt, &[WORD_BITS, SIGNED]);
        let texel = self.declare(Op::TypeVector, &[element, TEXEL_LANES]);
        *self.signed_types.insert(SignedTypes { element, texel })
    }

    pub(super) fn declare_image(&mut self, texels: Texels, is_writable: bool) -> Id {
        self.require(if is_writable { Capability::ImageBuffer } else { Capability::SampledBuffer });
        if texels.is_extended() {
            self.require(Capability::StorageImageExtendedFormats);
        }
        let element =
            if texels.is_signed { self.signed_types().element } else { self.type_id(texels.wide().element()) };
        let sampled = if is_writable { STORAGE_IMAGE } else { SAMPLED_IMAGE };
        let arrayed = 0;
        let multisampled = 0;
        let dimension = Dim::DimBuffer as u32;
        let format = texels.format as u32;
        self.declare(Op::TypeImage, &[element, dimension, UNKNOWN_DEPTH, arrayed, multisampled, sampled, format])
    }

    /// Loads a typed buffer from its variable. `None` if a `ty` points to no typed buffer.
    pub(super) fn load_image(&mut self, pointer: Id, ty: Type) -> Option<Image> {
        let (image, _) = self.cx.pointee(ty)?;
        let Opaque::Image { texels, is_writable } = opaque(&self.cx.info.types, image)? else { return None };
        let ty = self.type_id(image);
        let id = self.fresh();
        self.out.code.emit(Op::Load, &[ty, id, pointer]);
        Some(Image { id, texels, is_writable })
    }

    pub(super) fn read_texel(&mut self, Image { id, texels, is_writable }: Image, result: Id, index: Id) {
        if is_writable && texels.format == ImageFormat::Unknown {
            self.require(Capability::StorageImageReadWithoutFormat);
        }
        let op = if is_writable { Op::ImageRead } else { Op::ImageFetch };
        let ty = self.type_id(texels.wide());
        if !texels.is_signed {
            return self.out.code.emit(op, &[ty, result, id, index]);
        }
        let signed = self.signed_types().texel;
        let texel = self.fresh();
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
            let signed = self.signed_types().texel;
            let cast = self.fresh();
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
