//! Constants of LLVM IR: as registers of a function, and as the memory image of a variable.

use comber_mir::{
    Constant, Error, G, GlobalId, InitPointer, Initializer, InstFlags, Loc, Metadata, Operand, Result, Type, VReg,
};
use smallvec::SmallVec;

use super::memory::IndexWalk;
use super::{FunctionBuilder, Types};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Const {
    pub ty: Type,
    pub kind: ConstKind,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum ConstKind {
    Simple(Constant),
    /// Every element or member, each of the right type.
    Parts(Vec<Const>),
    /// An array of `i8`.
    Bytes(Vec<u8>),
    /// A cast or a binary operation.
    Operation(G, Vec<Const>),
    /// A `getelementptr`: the base, then the indices.
    Address {
        pointee: Type,
        flags: InstFlags,
        operands: Vec<Const>,
    },
}

impl Const {
    /// A vector, a struct or an array, in its simplest form.
    pub fn from_parts(ty: Type, parts: Vec<Const>) -> Const {
        let shared = match parts.first().map(|first| &first.kind) {
            None => Some(Constant::Bits(0)),
            Some(&ConstKind::Simple(first @ (Constant::Undef | Constant::Bits(0)))) => Some(first),
            Some(&ConstKind::Simple(first @ Constant::Bits(_))) if ty.is_vector() => Some(first),
            Some(_) => None,
        };
        let shared = shared.map(ConstKind::Simple).filter(|shared| parts.iter().all(|part| part.kind == *shared));
        Const { ty, kind: shared.unwrap_or(ConstKind::Parts(parts)) }
    }

    /// The bits of a scalar, or of every element of a vector.
    pub fn bits(&self) -> Option<u128> {
        if let ConstKind::Simple(Constant::Bits(bits)) = self.kind { Some(bits) } else { None }
    }

    /// The indices of a `shufflevector`'s mask. `None` is an undefined element.
    pub fn shuffle_mask(&self, loc: Loc) -> Result<SmallVec<[Option<u32>; 16]>> {
        let index = |element: &Const| match element.kind {
            ConstKind::Simple(Constant::Bits(index)) => Some(Some(index as u32)),
            ConstKind::Simple(Constant::Undef) => Some(None),
            _ => None,
        };
        let indices = match &self.kind {
            _ if !self.ty.is_vector() || self.ty.element() != Type::I32 => None,
            ConstKind::Parts(parts) => parts.iter().map(index).collect(),
            _ => index(self).map(|index| SmallVec::from_elem(index, self.ty.lanes() as usize)),
        };
        indices.ok_or_else(|| Error::new(loc, "a shuffle's mask must be a vector of `i32` numbers"))
    }

    /// This constant as an item of metadata.
    pub fn metadata(&self) -> Metadata {
        match self.kind {
            _ if self.ty == Type::I1 => Metadata::Int((self.bits() == Some(1)).into()),
            ConstKind::Simple(Constant::Global { id, .. }) => Metadata::Global(id),
            _ => self.int().map_or(Metadata::Other, Metadata::Int),
        }
    }

    /// The sign-extended value of an integer, wrapped to 64 bits.
    pub fn int(&self) -> Option<i64> {
        self.bits().filter(|_| self.ty.is_int()).map(|bits| self.ty.sign_extend(bits) as i64)
    }
}

impl FunctionBuilder<'_> {
    /// The register that holds a constant. Whatever computes it goes in the entry block, once.
    pub fn constant(&mut self, types: &Types, value: &Const) -> Result<VReg> {
        if let ConstKind::Simple(simple) = value.kind {
            return Ok(self.func.constant(value.ty, simple));
        }
        if let Some(&known) = self.constants.get(value) {
            return Ok(known);
        }
        let entry = self.end_of_entry();
        let at = std::mem::replace(&mut self.at, entry);
        let result = self.compute_constant(types, value)?;
        self.at = at;
        types.check_equal(self.func.ty(result), value.ty, self.loc)?;
        self.constants.insert(value.clone(), result);
        Ok(result)
    }

    fn constant_list(&mut self, types: &Types, values: &[Const]) -> Result<SmallVec<[VReg; 8]>> {
        values.iter().map(|value| self.constant(types, value)).collect()
    }

    fn compute_constant(&mut self, types: &Types, value: &Const) -> Result<VReg> {
        types.check_value(value.ty, self.loc)?;
        match &value.kind {
            ConstKind::Simple(simple) => Ok(self.func.constant(value.ty, *simple)),
            ConstKind::Parts(parts) => {
                let parts = self.constant_list(types, parts)?;
                Ok(self.build(value.ty, &parts))
            }
            ConstKind::Bytes(bytes) => {
                let parts: Vec<Operand> =
                    bytes.iter().map(|&byte| self.func.bits(Type::I8, byte.into()).into()).collect();
                Ok(self.emit().value(G::Build, value.ty, &parts))
            }
            ConstKind::Operation(opcode, operands) => match self.constant_list(types, operands)?[..] {
                [left, right] => self.binary(types, *opcode, InstFlags::empty(), left, right),
                ref operands => self.cast(types, *opcode, InstFlags::empty(), operands[0], value.ty),
            },
            ConstKind::Address { pointee, flags, operands } => {
                let operands = self.constant_list(types, operands)?;
                self.element_address(types, *pointee, *flags, operands[0], &operands[1..])
            }
        }
    }
}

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

struct Image<'t> {
    types: &'t Types,
    loc: Loc,
    bytes: Vec<u8>,
    pointers: Vec<InitPointer>,
}

impl Image<'_> {
    /// Offsets are in bits, because a vector's elements are packed.
    fn write(&mut self, value: &Const, offset: u64) -> Result<()> {
        let width = u64::from(value.ty.element_bits());
        match &value.kind {
            ConstKind::Simple(Constant::Undef | Constant::Bits(0)) => {}
            ConstKind::Simple(Constant::Bits(bits)) => {
                (0..u64::from(value.ty.lanes())).for_each(|lane| self.write_bits(*bits, offset + lane * width));
            }
            ConstKind::Bytes(bytes) => self.bytes[offset as usize / 8..][..bytes.len()].copy_from_slice(bytes),
            ConstKind::Parts(parts) => {
                for (index, part) in (0..).zip(parts) {
                    let member = self.types.table.member(value.ty, index);
                    self.write(part, offset + member.map_or(index * width, |(_, bytes)| 8 * bytes))?;
                }
            }
            _ => match self.evaluate(value)? {
                (Some(target), addend) if offset.is_multiple_of(8) => {
                    self.pointers.push(InitPointer { offset: offset / 8, ty: value.ty, target, addend });
                }
                (None, number) => self.write_bits(number as u64 as u128 & value.ty.element_mask(), offset),
                _ => return Err(self.too_complex()),
            },
        }
        Ok(())
    }

    fn write_bits(&mut self, mut bits: u128, mut offset: u64) {
        while bits != 0 {
            let shift = offset % 8;
            self.bytes[offset as usize / 8] |= (bits as u8) << shift;
            bits >>= 8 - shift;
            offset += 8 - shift;
        }
    }

    /// A scalar as the address of a global, or zero, plus a number.
    fn evaluate(&self, value: &Const) -> Result<(Option<GlobalId>, i64)> {
        if value.ty.is_vector() || !(1..=64).contains(&value.ty.bits()) {
            return Err(self.too_complex());
        }
        let (base, offset) = match &value.kind {
            ConstKind::Simple(Constant::Global { id, offset }) => (Some(*id), *offset),
            ConstKind::Simple(Constant::Bits(bits)) => (None, *bits as i64),
            ConstKind::Operation(opcode @ (G::Bitcast | G::IntToPtr | G::PtrToInt | G::AddrSpaceCast), operands) => {
                let (base, offset) = self.evaluate(&operands[0])?;
                let casts_null =
                    *opcode == G::AddrSpaceCast && operands[0].ty.space() == 0 && (base, offset) == (None, 0);
                let null = self.types.narrow_nulls.iter().find(|&&(space, _)| casts_null && space == value.ty.space());
                // Only the target knows how the bits of an address change between spaces of different widths.
                let resized = operands[0].ty.bits() != value.ty.bits();
                if resized && null.is_none() && (base.is_some() || *opcode == G::AddrSpaceCast) {
                    return Err(self.too_complex());
                }
                (base, null.map_or(offset, |&(_, bits)| bits))
            }
            ConstKind::Address { pointee, operands, .. } => {
                let (base, mut offset) = self.evaluate(&operands[0])?;
                let mut walk = IndexWalk::new(*pointee);
                for index in &operands[1..] {
                    let index = index.int().ok_or_else(|| self.too_complex())?;
                    let (field_offset, stride) = walk.step(self.types, Some(index), self.loc)?;
                    offset = offset.wrapping_add(field_offset).wrapping_add(index.wrapping_mul(stride));
                }
                (base, offset)
            }
            _ => return Err(self.too_complex()),
        };
        Ok((base, if base.is_some() { offset } else { offset & value.ty.element_mask() as i64 }))
    }

    fn too_complex(&self) -> Error {
        Error::unsupported(self.loc, "a constant expression in an initializer, other than an address plus an offset,")
    }
}
