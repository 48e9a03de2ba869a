//! Constants of LLVM IR, and the registers that hold them in a function.

use comber_mir::{Constant, Error, G, InstFlags, Loc, Metadata, Operand, Result, Type, VReg};
use smallvec::SmallVec;

use super::{FunctionBuilder, Types};

/// A constant of any type, as both readers give it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Const {
    pub ty: Type,
    pub kind: ConstKind,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum ConstKind {
    /// A constant without parts. In a vector or an aggregate it stands for every element.
    Simple(Constant),
    /// Every element or member, each of the right type.
    Parts(Vec<Const>),
    /// An array of `i8`.
    Bytes(Vec<u8>),
    /// A cast or a binary operation.
    Operation(G, Vec<Const>),
    /// A `getelementptr`: the base, then the indices.
    Address { pointee: Type, flags: InstFlags, operands: Vec<Const> },
}

impl Const {
    /// A vector, a struct or an array, in its simplest form.
    pub fn from_parts(ty: Type, parts: Vec<Const>) -> Const {
        let Some(first) = parts.first() else { return Const { ty, kind: ConstKind::Simple(Constant::Bits(0)) } };
        let can_stand_for_all = match first.kind {
            ConstKind::Simple(Constant::Undef | Constant::Bits(0)) => true,
            ConstKind::Simple(Constant::Bits(_)) => ty.is_vector(),
            _ => false,
        };
        if can_stand_for_all && parts.iter().all(|part| part.kind == first.kind) {
            return Const { ty, kind: first.kind.clone() };
        }
        Const { ty, kind: ConstKind::Parts(parts) }
    }

    /// The bits of a scalar, or of every element of a vector.
    pub fn bits(&self) -> Option<u128> {
        if let ConstKind::Simple(Constant::Bits(bits)) = self.kind { Some(bits) } else { None }
    }

    /// The indices of a `shufflevector`'s mask. `None` is an undefined element.
    pub fn shuffle_mask(&self, loc: Loc) -> Result<SmallVec<[Option<u32>; 16]>> {
        let invalid = || Error::new(loc, "a shuffle's mask must be a vector of `i32` numbers");
        if !self.ty.is_vector() || self.ty.element() != Type::I32 {
            return Err(invalid());
        }
        let index = |element: &Const| match element.kind {
            ConstKind::Simple(Constant::Bits(index)) => Ok(Some(index as u32)),
            ConstKind::Simple(Constant::Undef) => Ok(None),
            _ => Err(invalid()),
        };
        match &self.kind {
            ConstKind::Parts(parts) => parts.iter().map(index).collect(),
            _ => Ok(SmallVec::from_elem(index(self)?, self.ty.lanes() as usize)),
        }
    }

    /// This constant as an item of metadata.
    pub fn metadata(&self) -> Metadata {
        if self.ty == Type::I1 {
            // `true` counts as one, though its sign is set.
            return Metadata::Int(self.bits().unwrap_or(0) as i64);
        }
        match self.kind {
            ConstKind::Simple(Constant::Global { id, .. }) => Metadata::Global(id),
            _ => self.int().map_or(Metadata::Other, Metadata::Int),
        }
    }

    /// The sign-extended value of an integer, wrapped to 64 bits.
    pub fn int(&self) -> Option<i64> {
        let bits = self.bits()?;
        if self.ty.is_int() { Some(self.ty.sign_extend(bits) as i64) } else { None }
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
