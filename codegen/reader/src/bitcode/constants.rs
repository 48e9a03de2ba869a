//! Constants and constant expressions, which refer to their parts by number.

use comber_mir::{Composite, Constant, Error, G, InstFlags, Loc, Result, Type};

use super::Reader;
use super::codes::{ADDRESS_FLAGS, BINARY, CASTS, INBOUNDS, constant, flags};
use super::file::Value;
use super::records::{Operands, malformed, signed};
use crate::build::{Const, ConstKind};
use crate::limits;

impl Reader<'_, '_> {
    /// The constant with this number, which something at `loc` uses.
    pub(super) fn constant(&mut self, id: u64, loc: Loc) -> Result<Const> {
        // Each use in the file pays for a constant of the size that a register can have.
        self.known.budget += limits::VALUE_MEMBERS as usize;
        self.shared_constant(id, loc)
    }

    /// A constant that is a part of another or of a node. It adds nothing to the budget.
    pub(super) fn shared_constant(&mut self, id: u64, loc: Loc) -> Result<Const> {
        match self.file.values.get(id as usize) {
            Some(&Value::Global(index)) => {
                let symbol = self.first_symbol + index;
                let id = self.symbols.reach(symbol)?;
                let ty = self.types.layout.pointer(self.symbols.all[symbol].space);
                Ok(Const { ty, kind: ConstKind::Simple(Constant::Global { id, offset: 0 }) })
            }
            Some(&Value::Constant { ty, record }) => {
                let ty = self.ty(ty, loc)?;
                let operands = Operands::of(&self.file.records, record, loc);
                self.spend(operands.rest.len(), loc)?;
                match simple_constant(ty, record.code, &operands)? {
                    Some(simple) => Ok(Const { ty, kind: ConstKind::Simple(simple) }),
                    None => self.nested(loc, |reader| reader.compound_constant(ty, record.code, operands)),
                }
            }
            Some(Value::Parameter) | None => Err(malformed(loc, "a constant is missing")),
        }
    }

    /// A constant whose type must be `expected`.
    pub(super) fn part(&mut self, id: u64, expected: Type, loc: Loc) -> Result<Const> {
        let part = self.shared_constant(id, loc)?;
        self.types.check_equal(part.ty, expected, loc)?;
        Ok(part)
    }

    fn compound_constant(&mut self, ty: Type, code: u32, mut operands: Operands) -> Result<Const> {
        let loc = operands.loc;
        let kind = match code {
            constant::AGGREGATE | constant::DATA => return self.parts(ty, code, operands),
            constant::STRING | constant::C_STRING => {
                let mut bytes: Vec<u8> = operands.rest.iter().map(|&byte| byte as u8).collect();
                if code == constant::C_STRING {
                    bytes.push(0);
                }
                let shape = Composite::Array { element: Type::I8, len: bytes.len() as u64 };
                if self.types.table.composite(ty) != Some(&shape) {
                    return Err(malformed(loc, "a string does not match its type"));
                }
                ConstKind::Bytes(bytes)
            }
            constant::CAST => {
                let (opcode, _) = operands.choose(&CASTS, "a cast")?;
                let from = self.ty(operands.next()?, loc)?;
                let operand = self.part(operands.next()?, from, loc)?;
                ConstKind::Operation(opcode, vec![operand])
            }
            constant::BINARY => {
                let (opcode, ..) = operands.choose(&BINARY, "an operation")?;
                if !matches!(opcode, G::Add | G::Sub | G::Mul | G::Shl | G::Xor) {
                    return Err(Error::unsupported(loc, "this operation as a constant expression"));
                }
                let left = self.part(operands.next()?, ty, loc)?;
                let right = self.part(operands.next()?, ty, loc)?;
                ConstKind::Operation(opcode, vec![left, right])
            }
            constant::ADDRESS | constant::ADDRESS_IN_RANGE | constant::PLAIN_ADDRESS | constant::INBOUNDS_ADDRESS => {
                self.address(ty, code, operands)?
            }
            _ => return Err(Error::unsupported(loc, format_args!("the constant with code {code}"))),
        };
        Ok(Const { ty, kind })
    }

    /// Reads a constant with parts. An `AGGREGATE` record lists their numbers, and a `DATA` record their bits.
    fn parts(&mut self, ty: Type, code: u32, Operands { rest, loc }: Operands) -> Result<Const> {
        let mismatch = || malformed(loc, "a constant does not match its type");
        if rest.is_empty() || rest.len() as u64 != self.types.table.part_count(ty) {
            return Err(mismatch());
        }
        let mut parts = Vec::with_capacity(rest.len());
        for (index, &operand) in (0..).zip(rest) {
            let ty = self.types.table.part(ty, index).ok_or_else(mismatch)?;
            let part = if code == constant::AGGREGATE {
                self.part(operand, ty, loc)?
            } else if ty.is_composite() || ty.is_vector() {
                return Err(mismatch());
            } else {
                let bits = u128::from(operand) & ty.element_mask();
                Const { ty, kind: ConstKind::Simple(Constant::Bits(bits)) }
            };
            parts.push(part);
        }
        Ok(Const::from_parts(ty, parts))
    }

    fn address(&mut self, ty: Type, code: u32, mut operands: Operands) -> Result<ConstKind> {
        let loc = operands.loc;
        let pointee = self.ty(operands.next()?, loc)?;
        let flags = match code {
            constant::PLAIN_ADDRESS => InstFlags::empty(),
            constant::INBOUNDS_ADDRESS => INBOUNDS,
            _ => flags(ADDRESS_FLAGS, operands.next()?),
        };
        if code == constant::ADDRESS_IN_RANGE {
            let bits = operands.next()?;
            operands.range(bits)?;
        }
        let mut parts = Vec::new();
        while parts.is_empty() || !operands.rest.is_empty() {
            let ty = self.ty(operands.next()?, loc)?;
            parts.push(self.part(operands.next()?, ty, loc)?);
        }
        self.types.check_equal(parts[0].ty.element(), ty.element(), loc)?;
        Ok(ConstKind::Address { pointee, flags, operands: parts })
    }
}

/// A constant that has no parts, if this is one. A number with a vector's type is in every element.
fn simple_constant(ty: Type, code: u32, operands: &Operands) -> Result<Option<Constant>> {
    let word = |operand: u64| u128::from(signed(operand) as u64);
    let bits = match (code, operands.rest) {
        (constant::UNDEF | constant::POISON, _) => return Ok(Some(Constant::Undef)),
        (constant::NULL, _) => 0,
        (constant::INTEGER, &[value]) if ty.is_int() && ty.element_bits() <= u128::BITS => signed(value) as u128,
        (constant::WIDE_INTEGER, &[low]) if ty.is_int() => word(low),
        (constant::WIDE_INTEGER, &[low, high]) if ty.is_int() => word(low) | (word(high) << u64::BITS),
        (constant::WIDE_INTEGER, _) => {
            return Err(limits::exceeded(operands.loc, "this integer", limits::INT_BITS, "bits"));
        }
        (constant::FLOAT, &[bits]) if ty.is_float() => bits.into(),
        (constant::INTEGER | constant::FLOAT, _) => {
            return Err(malformed(operands.loc, "a number does not match its type"));
        }
        _ => return Ok(None),
    };
    Ok(Some(Constant::Bits(bits & ty.element_mask())))
}
