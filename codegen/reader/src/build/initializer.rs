//! The memory image of a variable: bytes, and the addresses of globals among them.

use comber_mir::{Composite, Constant, Error, G, GlobalId, InitPointer, Initializer, Loc, Result, Type};

use super::address::IndexWalk;
use super::{Const, ConstKind, Types};

/// The memory image of a variable that starts as `value`.
pub(super) fn initializer(types: &Types, value: &Const, loc: Loc) -> Result<Initializer> {
    match value.kind {
        ConstKind::Simple(Constant::Undef) => Ok(Initializer::Undef),
        ConstKind::Simple(Constant::Bits(0)) => Ok(Initializer::Zero),
        _ => {
            let size = Types::check_object_size(types.table.size_of(value.ty).into(), "an initializer", loc)?;
            let mut image = Image { types, loc, bytes: vec![0; size as usize], pointers: Vec::new() };
            image.write(value, 0)?;
            Ok(Initializer::Data { bytes: image.bytes, pointers: image.pointers })
        }
    }
}

/// The value of a constant expression: a number, to which the address of a global may be added.
#[derive(Clone, Copy, PartialEq)]
struct Scalar {
    base: Option<GlobalId>,
    number: i64,
}

impl Scalar {
    const ZERO: Scalar = Scalar { base: None, number: 0 };
}

struct Image<'t> {
    types: &'t Types<'t>,
    loc: Loc,
    bytes: Vec<u8>,
    pointers: Vec<InitPointer>,
}

impl Image<'_> {
    /// The offset is in bits, because a vector's elements are packed.
    fn write(&mut self, value: &Const, offset: u64) -> Result<()> {
        let width = u64::from(value.ty.element_bits());
        match &value.kind {
            ConstKind::Simple(Constant::Undef | Constant::Bits(0)) => {}
            ConstKind::Simple(Constant::Bits(bits)) => {
                for lane in 0..u64::from(value.ty.lanes()) {
                    self.write_bits(*bits, offset + lane * width);
                }
            }
            ConstKind::Bytes(bytes) => {
                let start = offset as usize / 8;
                self.bytes[start..start + bytes.len()].copy_from_slice(bytes);
            }
            ConstKind::Parts(parts)
                if let Some(&Composite::Array { element, .. }) = self.types.table.composite(value.ty) =>
            {
                let stride = 8 * self.types.table.size_of(element);
                for (index, part) in (0..).zip(parts) {
                    match part.bits() {
                        Some(bits) if !element.is_vector() => self.write_bits(bits, offset + index * stride),
                        _ => self.write(part, offset + index * stride)?,
                    }
                }
            }
            ConstKind::Parts(parts) => {
                for (index, part) in (0..).zip(parts) {
                    let part_offset = match self.types.table.member(value.ty, index) {
                        Some((_, bytes)) => 8 * bytes,
                        None => index * width,
                    };
                    self.write(part, offset + part_offset)?;
                }
            }
            _ => self.write_expression(value, offset)?,
        }
        Ok(())
    }

    fn write_expression(&mut self, value: &Const, offset: u64) -> Result<()> {
        let Scalar { base, number } = self.evaluate(value)?;
        let Some(target) = base else {
            self.write_bits(u128::from(number as u64) & value.ty.element_mask(), offset);
            return Ok(());
        };
        if !offset.is_multiple_of(8) {
            return Err(self.too_complex());
        }
        self.pointers.push(InitPointer { offset: offset / 8, ty: value.ty, target, addend: number });
        Ok(())
    }

    #[inline]
    fn write_bits(&mut self, mut bits: u128, mut offset: u64) {
        if offset.is_multiple_of(8)
            && let Ok(bits) = u64::try_from(bits)
            && let Some(word) = self.bytes[offset as usize / 8..].first_chunk_mut()
        {
            *word = (u64::from_le_bytes(*word) | bits).to_le_bytes();
            return;
        }
        while bits != 0 {
            let shift = offset % 8;
            self.bytes[offset as usize / 8] |= (bits as u8) << shift;
            bits >>= 8 - shift;
            offset += 8 - shift;
        }
    }

    fn evaluate(&self, value: &Const) -> Result<Scalar> {
        if value.ty.is_vector() || !(1..=i64::BITS).contains(&value.ty.bits()) {
            return Err(self.too_complex());
        }
        let mut scalar = match &value.kind {
            ConstKind::Simple(Constant::Global { id, offset }) => Scalar { base: Some(*id), number: *offset },
            ConstKind::Simple(Constant::Bits(bits)) => Scalar { base: None, number: *bits as i64 },
            ConstKind::Operation(opcode @ (G::Bitcast | G::IntToPtr | G::PtrToInt | G::AddrSpaceCast), operands) => {
                self.evaluate_cast(*opcode, &operands[0], value.ty)?
            }
            ConstKind::Address { pointee, operands, .. } => {
                self.evaluate_address(*pointee, &operands[0], &operands[1..])?
            }
            _ => return Err(self.too_complex()),
        };
        if scalar.base.is_none() {
            scalar.number &= value.ty.element_mask() as i64;
        }
        Ok(scalar)
    }

    fn evaluate_cast(&self, opcode: G, operand: &Const, to: Type) -> Result<Scalar> {
        let scalar = self.evaluate(operand)?;
        let casts_null = opcode == G::AddrSpaceCast && operand.ty.space() == 0 && scalar == Scalar::ZERO;
        if casts_null && let Some(&(_, null)) = self.types.narrow_nulls.iter().find(|&&(space, _)| space == to.space())
        {
            return Ok(Scalar { base: None, number: null });
        }
        // Only the target knows how the bits of an address change between spaces of different widths.
        let is_address = scalar.base.is_some() || opcode == G::AddrSpaceCast;
        if is_address && operand.ty.bits() != to.bits() {
            return Err(self.too_complex());
        }
        Ok(scalar)
    }

    fn evaluate_address(&self, pointee: Type, base: &Const, indices: &[Const]) -> Result<Scalar> {
        let mut address = self.evaluate(base)?;
        let mut walk = IndexWalk::new(pointee);
        for index in indices {
            let index = index.int().ok_or_else(|| self.too_complex())?;
            let step = walk.step(self.types, Some(index), self.loc)?;
            address.number = address.number.wrapping_add(step.bytes(index));
        }
        Ok(address)
    }

    fn too_complex(&self) -> Error {
        Error::unsupported(self.loc, "a constant expression in an initializer, other than an address plus an offset,")
    }
}
