//! Types, each interpreted at its first use. A typed pointer is read as the opaque pointer of its address space.

use comber_mir::{Composite, Error, Loc, Result, Type};

use super::Reader;
use super::codes::ty;
use super::file::TypeRecords;
use super::records::{Operands, malformed, text};
use crate::build::Types;

/// The numbers of a function's types.
pub(super) struct FunctionType<'r> {
    pub is_variadic: bool,
    pub result: u64,
    pub params: &'r [u64],
}

impl<'r> Reader<'r, '_> {
    /// The type with this number. An error is placed at its use, `loc`, which says more than the table's record.
    #[inline]
    pub(super) fn ty(&mut self, id: u64, loc: Loc) -> Result<Type> {
        match self.known.types.get(id as usize) {
            Some(&Some(ty)) => Ok(ty),
            _ => self.new_type(id, loc),
        }
    }

    /// A type that a register may have.
    #[inline]
    pub(super) fn value_type(&mut self, id: u64, loc: Loc) -> Result<Type> {
        let ty = self.ty(id, loc)?;
        self.types.check_value(ty, loc)?;
        Ok(ty)
    }

    /// A type that a register may have, or `void`.
    pub(super) fn result_type(&mut self, id: u64, loc: Loc) -> Result<Type> {
        if self.ty(id, loc)? == Type::VOID { Ok(Type::VOID) } else { self.value_type(id, loc) }
    }

    fn type_records(&self, id: u64, loc: Loc) -> Result<TypeRecords> {
        self.file.types.get(id as usize).copied().ok_or_else(|| malformed(loc, "a type is missing"))
    }

    pub(super) fn function_type(&self, id: u64, loc: Loc) -> Result<FunctionType<'r>> {
        let record = self.type_records(id, loc)?.shape;
        match (record.code, self.file.records.operands(record)) {
            (ty::FUNCTION, &[variadic, result, ref params @ ..]) => {
                Ok(FunctionType { is_variadic: variadic != 0, result, params })
            }
            _ => Err(malformed(loc, "a function needs a function type")),
        }
    }

    #[cold]
    fn new_type(&mut self, id: u64, loc: Loc) -> Result<Type> {
        let TypeRecords { name, shape } = self.type_records(id, loc)?;
        let name = name.map(|name| text(self.file.records.operands(name))).unwrap_or_default();
        let operands = Operands::of(&self.file.records, shape, loc);
        let ty = self.nested(loc, |reader| reader.interpret_type(shape.code, operands, name))?;
        self.known.types[id as usize] = Some(ty);
        Ok(ty)
    }

    fn type_list(&mut self, ids: &[u64], loc: Loc) -> Result<Vec<Type>> {
        ids.iter().map(|&id| self.ty(id, loc)).collect()
    }

    fn interpret_type(&mut self, code: u32, mut operands: Operands, name: String) -> Result<Type> {
        let loc = operands.loc;
        let refuse = |keyword: &str| Err(Error::unsupported(loc, format_args!("the type `{keyword}` here")));
        match code {
            ty::VOID => Ok(Type::VOID),
            ty::HALF => Ok(Type::F16),
            ty::BFLOAT => Ok(Type::BF16),
            ty::FLOAT => Ok(Type::F32),
            ty::DOUBLE => Ok(Type::F64),
            ty::INTEGER => self.types.int(operands.next()?, loc),
            ty::TOKEN => Ok(self.types.opaque("token")),
            ty::OPAQUE => Ok(self.types.opaque(&name)),
            ty::POINTER | ty::TYPED_POINTER => {
                if code == ty::TYPED_POINTER {
                    let _pointee = operands.next()?;
                }
                let space = Types::address_space(operands.optional(), loc)?;
                Ok(self.types.layout.pointer(space))
            }
            ty::VECTOR => {
                let len = operands.next()?;
                let element = self.ty(operands.next()?, loc)?;
                let is_scalable = operands.optional() != 0;
                if is_scalable {
                    return Err(Error::unsupported(loc, "a scalable vector"));
                }
                Types::vector(element, len, loc)
            }
            ty::ARRAY => {
                let len = operands.next()?;
                let element = self.ty(operands.next()?, loc)?;
                self.types.composite(Composite::Array { len, element }, loc)
            }
            ty::STRUCT | ty::NAMED_STRUCT => {
                let packed = operands.next()? != 0;
                let fields = self.type_list(operands.rest, loc)?;
                self.types.composite(Composite::Struct { packed, fields }, loc)
            }
            ty::TARGET => {
                let count = operands.next()?;
                let types = self.type_list(operands.take(count)?, loc)?;
                let integers = operands.rest.iter().map(|&number| number as u32).collect();
                self.types.composite(Composite::Opaque { name: name.into(), types: types.into(), integers }, loc)
            }
            ty::LABEL => refuse("label"),
            ty::METADATA => refuse("metadata"),
            ty::FP128 => refuse("fp128"),
            ty::X86_FP80 => refuse("x86_fp80"),
            ty::PPC_FP128 => refuse("ppc_fp128"),
            _ => Err(Error::unsupported(loc, format_args!("the type with code {code} here"))),
        }
    }
}
