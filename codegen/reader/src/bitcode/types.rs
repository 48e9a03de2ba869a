//! Types, each interpreted at its first use. A typed pointer is read as the opaque pointer of its address space.

use comber_mir::{Composite, Error, Loc, Result, Type};

use super::Reader;
use super::codes::ty;
use super::stream::{Operands, Record, malformed, text};
use crate::build::Types;

/// The numbers of a function's types.
pub(super) struct FunctionType<'r> {
    pub is_variadic: bool,
    pub result: u64,
    pub params: &'r [u64],
}

impl<'r> Reader<'r, '_> {
    /// `loc` is that of the use, which says more than the table's.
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

    fn type_records(&self, id: u64, loc: Loc) -> Result<(Option<Record>, Record)> {
        self.file.types.get(id as usize).copied().ok_or_else(|| malformed(loc, "a type is missing"))
    }

    pub(super) fn function_type(&self, id: u64, loc: Loc) -> Result<FunctionType<'r>> {
        let (_, record) = self.type_records(id, loc)?;
        match (record.code, self.file.records.operands(record)) {
            (ty::FUNCTION, &[variadic, result, ref params @ ..]) => {
                Ok(FunctionType { is_variadic: variadic != 0, result, params })
            }
            _ => Err(malformed(loc, "a function needs a function type")),
        }
    }

    #[cold]
    fn new_type(&mut self, id: u64, loc: Loc) -> Result<Type> {
        let (name, record) = self.type_records(id, loc)?;
        let name = name.map(|name| text(self.file.records.operands(name))).unwrap_or_default();
        let operands = Operands { loc, ..Operands::of(&self.file.records, record) };
        let ty = self.nested(loc, |reader| reader.interpret_type(record.code, operands, name))?;
        self.known.types[id as usize] = Some(ty);
        Ok(ty)
    }

    fn type_list(&mut self, ids: &[u64], loc: Loc) -> Result<Vec<Type>> {
        ids.iter().map(|&id| self.ty(id, loc)).collect()
    }

    fn interpret_type(&mut self, code: u32, mut operands: Operands, name: String) -> Result<Type> {
        let loc = operands.loc;
        let refuse = |keyword: &str| Err(Error::unsupported(loc, format_args!("the type `{keyword}` here")));
        let shape = match code {
            ty::VOID => return Ok(Type::VOID),
            ty::HALF => return Ok(Type::F16),
            ty::BFLOAT => return Ok(Type::BF16),
            ty::FLOAT => return Ok(Type::F32),
            ty::DOUBLE => return Ok(Type::F64),
            ty::INTEGER => return self.types.int(operands.next()?, loc),
            ty::TOKEN => return Ok(self.types.opaque("token")),
            ty::OPAQUE => return Ok(self.types.opaque(&name)),
            ty::POINTER | ty::TYPED_POINTER => {
                operands.take((code == ty::TYPED_POINTER).into())?;
                return Ok(self.types.layout.pointer(Types::address_space(operands.optional(), loc)?));
            }
            ty::VECTOR => {
                let (len, element) = (operands.next()?, self.ty(operands.next()?, loc)?);
                return match operands.optional() {
                    0 => Types::vector(element, len, loc),
                    _ => Err(Error::unsupported(loc, "a scalable vector")),
                };
            }
            ty::ARRAY => Composite::Array { len: operands.next()?, element: self.ty(operands.next()?, loc)? },
            ty::STRUCT | ty::NAMED_STRUCT => {
                Composite::Struct { packed: operands.next()? != 0, fields: self.type_list(operands.rest, loc)? }
            }
            ty::TARGET => {
                let count = operands.next()?;
                let types = self.type_list(operands.take(count)?, loc)?;
                Composite::Opaque { name, types, integers: operands.rest.iter().map(|&number| number as u32).collect() }
            }
            ty::LABEL => return refuse("label"),
            ty::METADATA => return refuse("metadata"),
            ty::FP128 => return refuse("fp128"),
            ty::X86_FP80 => return refuse("x86_fp80"),
            ty::PPC_FP128 => return refuse("ppc_fp128"),
            _ => return Err(Error::unsupported(loc, format_args!("the type with code {code} here"))),
        };
        self.types.composite(shape, loc)
    }
}
