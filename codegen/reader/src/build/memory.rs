//! Addresses, stack objects and memory accesses.

use comber_mir::target::Dialect;
use comber_mir::{
    AtomicOp, Composite, Constant, Error, FrameObject, G, InstFlags, IntPredicate, Loc, MemFlags, MemOperand, Operand,
    Ordering, Result, Scope, Type, VReg,
};

use super::function::RESULT;
use super::{FunctionBuilder, Types};

/// What the input says about an access, besides its operands.
#[derive(Clone, Copy, Default)]
pub(crate) struct Access {
    pub flags: MemFlags,
    pub align: Option<u32>,
    pub ordering: Ordering,
    pub failure_ordering: Ordering,
    pub scope: Scope,
}

impl Access {
    /// Sets the scope from its name in `syncscope`.
    pub fn set_scope(&mut self, name: &str, dialect: &dyn Dialect, loc: Loc) -> Result<()> {
        let scope = match name {
            "" => Some((Scope::System, false)),
            "singlethread" => Some((Scope::Thread, false)),
            _ => dialect.sync_scope(name),
        };
        let (scope, one_space) = scope.ok_or_else(|| Error::unsupported(loc, format_args!("the scope `{name}`")))?;
        self.scope = scope;
        self.flags.set(MemFlags::ONE_ADDRESS_SPACE, one_space);
        Ok(())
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

    /// Takes the next index, which adds `offset + index * stride` bytes, and returns those two.
    pub fn step(&mut self, types: &Types, index: Option<i64>, loc: Loc) -> Result<(i64, i64)> {
        if !std::mem::take(&mut self.is_first) {
            self.ty = match types.table.composite(self.ty) {
                Some(Composite::Array { element, .. }) => *element,
                Some(Composite::Struct { .. }) => {
                    let field = index.and_then(|index| types.table.member(self.ty, index as u64));
                    let (ty, offset) =
                        field.ok_or_else(|| Error::new(loc, "the index names no field of the struct"))?;
                    self.ty = ty;
                    return Ok((offset as i64, 0));
                }
                None if self.ty.is_vector() => self.ty.element(),
                _ => return Err(Error::new(loc, format!("cannot index into {}", types.describe(self.ty)))),
            };
        }
        Ok((0, types.table.size_of(self.ty) as i64))
    }
}

impl FunctionBuilder<'_> {
    /// `getelementptr`: a `PtrAdd` for each variable index, and then one for all the constants.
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
        let (mut walk, mut constant) = (IndexWalk::new(pointee), 0i64);
        for &index in indices {
            let known = self.func.int_of(index);
            let (field_offset, stride) = walk.step(types, known, self.loc)?;
            constant = constant.wrapping_add(field_offset).wrapping_add(known.unwrap_or(0).wrapping_mul(stride));
            if known.is_none() && stride != 0 {
                let offset = self.scale_index(index, stride, flags, offset_type);
                if constant != 0 && !flags.contains(InstFlags::NUW) {
                    // The index may be negative and rely on the constant, which now comes after it.
                    flags -= InstFlags::INBOUNDS;
                }
                address = self.emit_with(flags - InstFlags::NSW).binary(G::PtrAdd, address, offset);
            }
        }
        Ok(match self.func.constant_of(address) {
            _ if constant == 0 => self.same_as(address),
            Some(Constant::Global { id, offset }) => {
                let offset = offset_type.sign_extend(offset.wrapping_add(constant) as u128) as i64;
                self.func.constant(pointer, Constant::Global { id, offset })
            }
            _ => {
                let offset = self.func.int(offset_type, constant);
                self.emit_with(flags - InstFlags::NSW).binary(G::PtrAdd, address, offset)
            }
        })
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

    fn scale_index(&mut self, index: VReg, stride: i64, flags: InstFlags, offset_type: Type) -> VReg {
        let wrap_flags = flags & (InstFlags::NSW | InstFlags::NUW);
        let is_non_negative = wrap_flags == InstFlags::NSW | InstFlags::NUW;
        let index = self.splat(offset_type, index);
        let index = if is_non_negative && self.func.ty(index).bits() < offset_type.bits() {
            self.emit_with(InstFlags::NON_NEG).cast(G::ZExt, offset_type, index)
        } else {
            self.emit().resize(G::SExt, offset_type, index)
        };
        let fits = stride.ilog2() + 1 < offset_type.element_bits();
        match stride {
            1 => index,
            _ if !fits => self.emit().binary_imm(G::Mul, index, stride),
            _ if stride.count_ones() == 1 => {
                self.emit_with(wrap_flags).binary_imm(G::Shl, index, stride.ilog2().into())
            }
            _ => self.emit_with(wrap_flags).binary_imm(G::Mul, index, stride),
        }
    }

    /// An `alloca` of a constant size in the entry block is a frame object. One in another address space than the
    /// stack's is made on the stack and cast.
    pub fn alloca(
        &mut self,
        types: &Types,
        ty: Type,
        count: Option<VReg>,
        align: Option<u32>,
        space: u8,
    ) -> Result<VReg> {
        self.require(ty != Type::VOID, "`void` has no size")?;
        let count = count.unwrap_or_else(|| self.func.int(Type::I32, 1));
        self.require(self.func.ty(count).is_int() && !self.func.ty(count).is_vector(), "the count must be an integer")?;
        let (size, align) = (types.table.size_of(ty), align.unwrap_or_else(|| types.table.align_of(ty)));
        let stack = types.layout.stack_space;
        let address = match self.func.bits_of(count).filter(|_| self.in_entry()) {
            Some(count) => {
                let size = Types::check_object_size(count.saturating_mul(size.into()), "an `alloca`", self.loc)?;
                let object = self.func.add_frame_object(FrameObject { ty, size, align });
                self.operation(
                    G::FrameIndex,
                    InstFlags::empty(),
                    types.layout.pointer(stack),
                    &mut [RESULT, object.into()],
                )
            }
            None => {
                let count = self.emit().resize(G::ZExt, types.layout.offset_type(stack), count);
                let size = self.emit().binary_imm(G::Mul, count, size as i64);
                self.emit().value(G::DynAlloca, types.layout.pointer(stack), &[size.into(), i64::from(align).into()])
            }
        };
        self.cast(types, G::AddrSpaceCast, InstFlags::empty(), address, types.layout.pointer(space))
    }

    fn mem_operand(
        &self,
        types: &Types,
        kind: MemFlags,
        ty: Type,
        address: VReg,
        access: Access,
    ) -> Result<MemOperand> {
        let pointer = self.func.ty(address);
        self.require(pointer.is_pointer() && !pointer.is_vector(), "the address must be a pointer")?;
        let Access { flags, align, ordering, failure_ordering, scope } = access;
        if ordering != Ordering::NotAtomic {
            let is_whole = ty.bits() >= 8 && ty.bits().is_power_of_two();
            self.require(is_whole, "the size of an atomic access must be a power of two bytes")?;
        }
        let (size, align) = (types.table.store_size(ty) as u32, align.unwrap_or_else(|| types.table.align_of(ty)));
        Ok(MemOperand {
            ordering,
            failure_ordering,
            scope,
            ..MemOperand::new(kind | flags, pointer.space(), size, align)
        })
    }

    pub(super) fn set_mem(&mut self, mem: &[MemOperand]) {
        if let Some(inst) = self.principal {
            self.func.set_mem(inst, mem);
        }
    }

    /// Changes the memory operands of the current operation, if it has any.
    pub(super) fn update_mem(&mut self, update: impl Fn(&mut MemOperand)) {
        let Some(inst) = self.principal else { return };
        let mut mem = smallvec::SmallVec::<[MemOperand; 2]>::from_slice(self.func[inst].mem());
        mem.iter_mut().for_each(update);
        self.func.set_mem(inst, &mem);
    }

    pub fn load(&mut self, types: &Types, ty: Type, address: VReg, access: Access) -> Result<VReg> {
        self.require(!matches!(access.ordering, Ordering::Release | Ordering::AcqRel), "a load cannot release")?;
        let mem = self.mem_operand(types, MemFlags::LOAD, ty, address, access)?;
        let result = self.operation(G::Load, InstFlags::empty(), ty, &mut [RESULT, address.into()]);
        self.set_mem(&[mem]);
        Ok(result)
    }

    pub fn store(&mut self, types: &Types, value: VReg, address: VReg, access: Access) -> Result<()> {
        self.require(!matches!(access.ordering, Ordering::Acquire | Ordering::AcqRel), "a store cannot acquire")?;
        let mem = self.mem_operand(types, MemFlags::STORE, self.func.ty(value), address, access)?;
        self.statement(G::Store, InstFlags::empty(), &[value.into(), address.into()]);
        self.set_mem(&[mem]);
        Ok(())
    }

    /// An atomic that reads and writes a `ty` at the address in `operands[1]`.
    fn atomic(&mut self, types: &Types, opcode: G, ty: Type, operands: &mut [Operand], access: Access) -> Result<VReg> {
        self.require(access.ordering != Ordering::Unordered, "this atomic cannot be `unordered`")?;
        let address = operands[1].vreg().expect("an atomic's first operand is its address");
        let access = Access { align: access.align.or(Some(ty.bits() / 8)), ..access };
        let mem = self.mem_operand(types, MemFlags::LOAD | MemFlags::STORE, ty, address, access)?;
        let result = self.operation(opcode, InstFlags::empty(), ty, operands);
        self.set_mem(&[mem]);
        Ok(result)
    }

    pub fn atomic_rmw(
        &mut self,
        types: &Types,
        op: AtomicOp,
        address: VReg,
        value: VReg,
        access: Access,
    ) -> Result<VReg> {
        use AtomicOp::*;
        let ty = self.func.ty(value);
        let is_valid = match op {
            Xchg => !ty.is_vector(),
            FAdd | FSub | FMax | FMin | FMaximum | FMinimum => ty.is_float(),
            Add | Sub | And | Nand | Or | Xor | Max | Min | UMax | UMin | UIncWrap | UDecWrap | USubCond | USubSat => {
                ty.is_int() && !ty.is_vector()
            }
        };
        if !is_valid {
            return Err(self.error(format!("`atomicrmw {}` cannot take {}", op.name(), types.describe(ty))));
        }
        self.atomic(types, G::AtomicRmw, ty, &mut [RESULT, address.into(), value.into(), op.into()], access)
    }

    pub fn cmpxchg(&mut self, types: &mut Types, [address, expected, new]: [VReg; 3], access: Access) -> Result<VReg> {
        let ty = self.func.ty(expected);
        self.check_type(types, new, ty)?;
        self.require((ty.is_int() || ty.is_pointer()) && !ty.is_vector(), "`cmpxchg` needs an integer or a pointer")?;
        let may_fail = matches!(access.failure_ordering, Ordering::Monotonic | Ordering::Acquire | Ordering::SeqCst);
        self.require(may_fail, "invalid failure ordering for `cmpxchg`")?;
        let old =
            self.atomic(types, G::CmpXchg, ty, &mut [RESULT, address.into(), expected.into(), new.into()], access)?;
        let success = self.emit().icmp(IntPredicate::Eq, old, expected);
        let pair = types.composite(Composite::Struct { fields: vec![ty, Type::I1], packed: false }, self.loc)?;
        Ok(self.build(pair, &[old, success]))
    }

    pub fn fence(&mut self, Access { flags, ordering, scope, .. }: Access) -> Result<()> {
        self.require(ordering.acquires() || ordering.releases(), "a `fence` must acquire or release")?;
        self.statement(G::Fence, InstFlags::empty(), &[]);
        self.set_mem(&[MemOperand { ordering, scope, ..MemOperand::new(flags, 0, 0, 1) }]);
        Ok(())
    }

    /// If the current operation is a fence, makes it order only the accesses to one address space.
    pub(super) fn limit_fence(&mut self, space: u8) {
        if self.principal.is_some_and(|inst| self.func[inst].opcode == G::Fence) {
            self.update_mem(|mem| mem.space = space);
        }
    }
}
