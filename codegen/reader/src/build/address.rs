//! `getelementptr`, as additions of byte offsets to a pointer.

use comber_mir::{Composite, Constant, Error, G, InstFlags, Loc, Result, Type, VReg};

use super::{FunctionBuilder, Types};

/// What one index of a `getelementptr` adds to the address: the offset of a field, or a multiple of a stride.
pub(super) struct Step {
    field_offset: i64,
    stride: i64,
}

impl Step {
    /// The bytes that it adds if the index has this value.
    pub fn bytes(&self, index: i64) -> i64 {
        self.field_offset.wrapping_add(index.wrapping_mul(self.stride))
    }
}

/// Follows the indices of a `getelementptr` through its type.
pub(super) struct IndexWalk {
    ty: Type,
    is_first: bool,
}

impl IndexWalk {
    pub fn new(pointee: Type) -> Self {
        IndexWalk { ty: pointee, is_first: true }
    }

    /// Takes the next index, which is `None` unless it is a constant.
    #[inline]
    pub fn step(&mut self, types: &Types, index: Option<i64>, loc: Loc) -> Result<Step> {
        if self.is_first {
            // The first index counts whole pointees, and goes into none of them.
            self.is_first = false;
        } else {
            self.ty = match types.table.composite(self.ty) {
                Some(Composite::Array { element, .. }) => *element,
                Some(Composite::Struct { .. }) => return self.enter_field(types, index, loc),
                None if self.ty.is_vector() => self.ty.element(),
                _ => return Err(Error::new(loc, format!("cannot index into {}", types.describe(self.ty)))),
            };
        }
        Ok(Step { field_offset: 0, stride: types.table.size_of(self.ty) as i64 })
    }

    fn enter_field(&mut self, types: &Types, index: Option<i64>, loc: Loc) -> Result<Step> {
        let field = index.and_then(|index| types.table.member(self.ty, index as u64));
        let (ty, offset) = field.ok_or_else(|| Error::new(loc, "the index names no field of the struct"))?;
        self.ty = ty;
        Ok(Step { field_offset: offset as i64, stride: 0 })
    }
}

impl FunctionBuilder<'_, '_> {
    /// Emits a `PtrAdd` for each variable index, and then one for all the constants.
    /// Among the flags, `NSW` stands for `nusw`.
    pub fn element_address(
        &mut self,
        types: &Types,
        pointee: Type,
        mut flags: InstFlags,
        base: VReg,
        indices: &[VReg],
    ) -> Result<VReg> {
        let pointer = self.address_type(pointee, base, indices)?;
        let offset_type = pointer.with_element(types.layout.offset_type(pointer.space()));
        let mut address = self.splat(pointer, base);
        let mut walk = IndexWalk::new(pointee);
        let mut constant = 0i64;
        for &index in indices {
            let known = self.func.int_of(index);
            let step = walk.step(types, known, self.loc)?;
            if let Some(known) = known {
                constant = constant.wrapping_add(step.bytes(known));
            } else if step.stride != 0 {
                let offset = self.scale_index(index, step.stride, flags, offset_type);
                if constant != 0 && !flags.contains(InstFlags::NUW) {
                    // The index may be negative and rely on the constant, which now comes after it.
                    flags -= InstFlags::INBOUNDS;
                }
                address = self.emit_with(flags - InstFlags::NSW).binary(G::PtrAdd, address, offset);
            }
        }
        if constant == 0 {
            return Ok(self.same_as(address));
        }
        if let Some(Constant::Global { id, offset }) = self.func.constant_of(address) {
            let offset = offset_type.sign_extend(offset.wrapping_add(constant) as u128) as i64;
            return Ok(self.func.constant(pointer, Constant::Global { id, offset }));
        }
        let offset = self.func.int(offset_type, constant);
        Ok(self.emit_with(flags - InstFlags::NSW).binary(G::PtrAdd, address, offset))
    }

    /// The type of a `getelementptr`, which is a vector if any operand is.
    fn address_type(&self, pointee: Type, base: VReg, indices: &[VReg]) -> Result<Type> {
        let mut pointer = self.func.ty(base);
        self.require(pointer.is_pointer(), "the base of a `getelementptr` must be a pointer")?;
        self.require(pointee != Type::VOID, "`void` has no size")?;
        for index in indices.iter().map(|&index| self.func.ty(index)) {
            self.require(index.is_int(), "the indices of a `getelementptr` must be integers")?;
            if index.is_vector() {
                self.require(!pointer.is_vector() || pointer.lanes() == index.lanes(), "vector lengths differ")?;
                pointer = index.with_element(pointer);
            }
        }
        Ok(pointer)
    }

    /// The index times the stride, as an `offset_type`.
    fn scale_index(&mut self, index: VReg, stride: i64, flags: InstFlags, offset_type: Type) -> VReg {
        let wrap_flags = flags & (InstFlags::NSW | InstFlags::NUW);
        let is_non_negative = flags.contains(InstFlags::NSW | InstFlags::NUW);
        let index = self.splat(offset_type, index);
        let index = if is_non_negative && self.func.ty(index).bits() < offset_type.bits() {
            self.emit_with(InstFlags::NON_NEG).cast(G::ZExt, offset_type, index)
        } else {
            self.emit().resize(G::SExt, offset_type, index)
        };
        let stride_fits = stride.ilog2() + 1 < offset_type.element_bits();
        if stride == 1 {
            index
        } else if !stride_fits {
            self.emit().binary_imm(G::Mul, index, stride)
        } else if stride.count_ones() == 1 {
            self.emit_with(wrap_flags).binary_imm(G::Shl, index, stride.ilog2().into())
        } else {
            self.emit_with(wrap_flags).binary_imm(G::Mul, index, stride)
        }
    }
}
