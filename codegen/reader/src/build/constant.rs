//! Constants of LLVM IR, and the registers that hold them in a function.

use comber_mir::{Constant, Error, G, InstFlags, List, Loc, Metadata, Result, Type, VReg};
use smallvec::SmallVec;

use super::{FunctionBuilder, Types};

/// A constant of any type, as both readers give it.
#[derive(Clone, PartialEq)]
pub(crate) struct Const {
    pub ty: Type,
    pub kind: ConstKind,
}

#[derive(Clone, PartialEq)]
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

    /// Adds the indices of a `shufflevector`'s mask to an empty list. `None` is an undefined element.
    pub fn shuffle_mask(&self, loc: Loc, mask: &mut List<Option<u32>>) -> Result<()> {
        let invalid = || Error::new(loc, "a shuffle's mask must be a vector of `i32` numbers");
        if !self.ty.is_vector() || self.ty.element() != Type::I32 {
            return Err(invalid());
        }
        let index = |element: &Const| match element.kind {
            ConstKind::Simple(Constant::Bits(index)) => Ok(Some(index as u32)),
            ConstKind::Simple(Constant::Undef) => Ok(None),
            _ => Err(invalid()),
        };
        let ConstKind::Parts(parts) = &self.kind else {
            mask.resize(self.ty.lanes() as usize, index(self)?);
            return Ok(());
        };
        mask.reserve(parts.len());
        for part in parts {
            mask.push(index(part)?);
        }
        Ok(())
    }

    /// The list that held its parts, emptied, for the next constant to use.
    pub fn into_spare_list(self) -> Vec<Const> {
        match self.kind {
            ConstKind::Parts(mut list)
            | ConstKind::Operation(_, mut list)
            | ConstKind::Address { operands: mut list, .. } => {
                list.clear();
                list
            }
            ConstKind::Simple(_) | ConstKind::Bytes(_) => Vec::new(),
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

/// How instructions compute a constant from the registers of its parts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Step {
    Build,
    Operation(G),
    Address { pointee: Type, flags: InstFlags },
}

/// A constant that instructions compute.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Computed<'s> {
    ty: Type,
    step: Step,
    parts: &'s [VReg],
}

impl FunctionBuilder<'_, '_> {
    /// The register that holds a constant. Whatever computes it goes in the entry block, once.
    pub fn constant(&mut self, types: &Types, value: &Const) -> Result<VReg> {
        let mut parts = SmallVec::<[VReg; 16]>::new();
        let (step, operands) = match &value.kind {
            ConstKind::Simple(simple) => return Ok(self.func.constant(value.ty, *simple)),
            ConstKind::Parts(parts) => (Step::Build, &parts[..]),
            ConstKind::Bytes(_) => (Step::Build, &[][..]),
            ConstKind::Operation(opcode, operands) => (Step::Operation(*opcode), &operands[..]),
            &ConstKind::Address { pointee, flags, ref operands } => (Step::Address { pointee, flags }, &operands[..]),
        };
        types.check_value(value.ty, self.loc)?;
        if let ConstKind::Bytes(bytes) = &value.kind {
            parts.extend(bytes.iter().map(|&byte| self.func.bits(Type::I8, byte.into())));
        }
        for operand in operands {
            parts.push(self.constant(types, operand)?);
        }
        let computed = Computed { ty: value.ty, step, parts: &parts };
        if let Some(&known) = self.constants.get(&computed) {
            return Ok(known);
        }
        let result = self.compute_in_entry(types, computed)?;
        self.constants.insert(Computed { ty: value.ty, step, parts: self.scratch.copy(&parts) }, result);
        Ok(result)
    }

    fn compute_in_entry(&mut self, types: &Types, Computed { ty, step, parts }: Computed) -> Result<VReg> {
        let entry = self.end_of_entry();
        let at = std::mem::replace(&mut self.at, entry);
        let result = match (step, parts) {
            (Step::Build, _) => self.build(ty, parts),
            (Step::Operation(opcode), &[left, right]) => self.binary(types, opcode, InstFlags::empty(), left, right)?,
            (Step::Operation(opcode), _) => self.cast(types, opcode, InstFlags::empty(), parts[0], ty)?,
            (Step::Address { pointee, flags }, _) => {
                self.element_address(types, pointee, flags, parts[0], &parts[1..])?
            }
        };
        self.at = at;
        self.check_type(types, result, ty)?;
        Ok(result)
    }
}
