//! Rewrites a load or a store in a typed buffer as a read or a write of the texel around it.

use comber_mir::{Builder, Error, G, Inst, MemOperand, Result, Type, VReg};
use smallvec::SmallVec;

use super::addresses::Offset;
use crate::instructions::{BuildSpirv, Pseudo};
use crate::legalize::same_bytes;
use crate::texels::{TEXEL_LANES, Texels};

/// Returns what a load gives. A store of a part of a texel reads the rest first.
pub(super) fn access(b: &mut Builder, inst: Inst, image: VReg, texels: Texels, offset: Offset) -> Result<Option<VReg>> {
    let (mem, size, stride) = (b[inst].mem()[0], texels.element.bits() / 8, texels.stride());
    let (count, start) = (mem.size / size, offset.remainder(stride));
    if mem.is_atomic() || mem.size % size != 0 || start.is_some_and(|start| start % size != 0) {
        return Err(Error::unsupported(b.loc, "in a typed buffer, an atomic or an access to a part of an element"));
    } else if start.unwrap_or(0) + mem.size > stride {
        return Err(Error::unsupported(b.loc, "an access to several texels of a typed buffer"));
    }
    let place = [image.into(), offset.in_units(b, stride.ilog2()).into()];
    let lanes: SmallVec<[VReg; 4]> =
        (0..count).map(|index| lane_at(b, offset.plus_bytes(index * size), size)).collect();
    let (wide, part) = (texels.wide(), if count == 1 { texels.element } else { texels.element.vector(count as u16) });
    let wide_part = part.with_element(wide.element());
    if b[inst].opcode == G::Load {
        let ty = b.ty(b[inst].result());
        let mut value = b.spirv_value(Pseudo::ReadTexel, wide, &place);
        let read = b.def_inst(value).expect("it has just been emitted");
        keep_volatile(b, read, mem);
        if count < TEXEL_LANES {
            let element = |&lane: &VReg| b.value(G::ExtractElement, wide.element(), &[value.into(), lane.into()]);
            let elements: SmallVec<[VReg; 4]> = lanes.iter().map(element).collect();
            value = b.gather(wide_part, &elements);
        }
        let value = convert(b, texels, value, part);
        return Ok(Some(same_bytes(b, value, ty)));
    }
    let stored = b[inst].arg(0);
    let stored = same_bytes(b, stored, part);
    let mut texel = convert(b, texels, stored, wide_part);
    if count < TEXEL_LANES {
        let is_whole = start == Some(0) && count >= texels.lanes();
        let old = if is_whole { b.bits(wide, 0) } else { b.spirv_value(Pseudo::ReadTexel, wide, &place) };
        texel = (0..).zip(lanes).fold(old, |whole, (index, lane)| {
            let element = b.lane(texel, index);
            b.value(G::InsertElement, wide, &[whole.into(), element.into(), lane.into()])
        });
    }
    let write = b.spirv_statement(Pseudo::WriteTexel, &[place[0], place[1], texel.into()]);
    keep_volatile(b, write, mem);
    Ok(None)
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

/// Between the shader's elements and Vulkan's.
fn convert(b: &mut Builder, texels: Texels, value: VReg, to: Type) -> VReg {
    match b.ty(value) {
        from if from == to => value,
        from if from.is_float() => b.cast(if from.bits() < to.bits() { G::FpExt } else { G::FpTrunc }, to, value),
        _ => b.resize(if texels.is_signed { G::SExt } else { G::ZExt }, to, value),
    }
}
