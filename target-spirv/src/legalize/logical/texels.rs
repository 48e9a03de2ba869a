//! Rewrites a load or a store in a typed buffer as a read or a write of the texel around it.

use comber_mir::{Builder, Error, G, Inst, MemOperand, Result, Type, VReg};
use smallvec::SmallVec;

use super::offsets::Offset;
use crate::info::instructions::{BuildSpirv, Pseudo};
use crate::info::texels::{TEXEL_LANES, Texels};
use crate::info::types::vector_or_scalar;
use crate::legalize::bytes::same_bytes;

/// An access to some elements of one texel.
struct TexelAccess {
    texels: Texels,
    mem: MemOperand,
    image: VReg,
    index: VReg,
    /// Which element of the texel each accessed element is.
    lanes: SmallVec<[VReg; 4]>,
    /// The type of the accessed elements together, as the shader sees them.
    part: Type,
    /// Whether a store gives every element that the format has.
    is_whole: bool,
}

/// Emits what stands for a load or a store, and returns what a load gives.
pub(super) fn access(b: &mut Builder, inst: Inst, image: VReg, texels: Texels, offset: Offset) -> Result<Option<VReg>> {
    let mem = b[inst].mem()[0];
    let size = texels.element_size();
    let start = offset.remainder(texels.stride());
    let known_start = start.unwrap_or(0);
    if mem.is_atomic() || !mem.size.is_multiple_of(size) || !known_start.is_multiple_of(size) {
        return Err(Error::unsupported(b.loc, "in a typed buffer, an atomic or an access to a part of an element"));
    }
    if known_start + mem.size > texels.stride() {
        return Err(Error::unsupported(b.loc, "an access to several texels of a typed buffer"));
    }

    let count = mem.size / size;
    let index = offset.in_units(b, texels.stride().ilog2());
    let lanes = (0..count).map(|element| lane_at(b, offset.plus_bytes(element * size), size)).collect();
    let part = vector_or_scalar(texels.element, count);
    let is_whole = start == Some(0) && count >= texels.lanes();
    let access = TexelAccess { texels, mem, image, index, lanes, part, is_whole };
    if b[inst].opcode == G::Load {
        let ty = b.ty(b[inst].result());
        let value = access.load(b);
        return Ok(Some(same_bytes(b, value, ty)));
    }
    let stored = b[inst].arg(0);
    let value = same_bytes(b, stored, part);
    access.store(b, value);
    Ok(None)
}

impl TexelAccess {
    /// The type of the accessed elements together, as Vulkan has them.
    fn wide_part(&self) -> Type {
        self.part.with_element(self.texels.wide().element())
    }

    fn read_texel(&self, b: &mut Builder) -> VReg {
        b.spirv_value(Pseudo::ReadTexel, self.texels.wide(), &[self.image.into(), self.index.into()])
    }

    fn load(&self, b: &mut Builder) -> VReg {
        let mut value = self.read_texel(b);
        let read = b.def_inst(value).expect("it has just been emitted");
        keep_volatile(b, read, self.mem);
        if self.part.lanes() < TEXEL_LANES {
            let element_type = self.texels.wide().element();
            let mut elements = SmallVec::<[VReg; 4]>::new();
            for &lane in &self.lanes {
                elements.push(b.value(G::ExtractElement, element_type, &[value.into(), lane.into()]));
            }
            value = b.gather(self.wide_part(), &elements);
        }
        convert(b, self.texels, value, self.part)
    }

    /// A store of a part of a texel reads the rest first.
    fn store(&self, b: &mut Builder, value: VReg) {
        let wide = self.texels.wide();
        let elements = convert(b, self.texels, value, self.wide_part());
        let mut texel = elements;
        if self.part.lanes() < TEXEL_LANES {
            texel = if self.is_whole { b.bits(wide, 0) } else { self.read_texel(b) };
            for (index, &lane) in (0..).zip(&self.lanes) {
                let element = b.lane(elements, index);
                texel = b.value(G::InsertElement, wide, &[texel.into(), element.into(), lane.into()]);
            }
        }
        let write = b.spirv_statement(Pseudo::WriteTexel, &[self.image.into(), self.index.into(), texel.into()]);
        keep_volatile(b, write, self.mem);
    }
}

fn keep_volatile(b: &mut Builder, inst: Inst, mem: MemOperand) {
    if !mem.is_simple() {
        b.set_mem(inst, &[mem]);
    }
}

/// Which of its texel's elements, of `size` bytes each, is at an offset.
fn lane_at(b: &mut Builder, offset: Offset, size: u32) -> VReg {
    if let Some(start) = offset.remainder(TEXEL_LANES * size) {
        return b.word(start / size);
    }
    let elements = offset.in_units(b, size.ilog2());
    b.binary_imm(G::And, elements, (TEXEL_LANES - 1).into())
}

/// Converts between the shader's elements and Vulkan's.
fn convert(b: &mut Builder, texels: Texels, value: VReg, to: Type) -> VReg {
    let from = b.ty(value);
    if from == to {
        return value;
    }
    if from.is_float() {
        let opcode = if from.bits() < to.bits() { G::FpExt } else { G::FpTrunc };
        return b.cast(opcode, to, value);
    }
    let extension = if texels.is_signed { G::SExt } else { G::ZExt };
    b.resize(extension, to, value)
}
