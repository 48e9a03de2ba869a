//! Stack objects and memory accesses.

use comber_mir::target::Dialect;
use comber_mir::{
    AtomicOp, Composite, Error, FrameObject, G, InstFlags, IntPredicate, Loc, MemFlags, MemOperand, Operand, Ordering,
    Result, Scope, Type, VReg,
};
use smallvec::SmallVec;

use super::function::RESULT;
use super::{FunctionBuilder, Types};

/// The greatest alignment that MIR can state. LLVM's greatest is twice that, and is read as this.
pub(crate) const MAX_ALIGN: u32 = 1 << 31;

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

impl FunctionBuilder<'_, '_> {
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
        let count_type = self.func.ty(count);
        self.require(count_type.is_int() && !count_type.is_vector(), "the count must be an integer")?;
        let size = types.table.size_of(ty);
        let align = align.unwrap_or_else(|| types.table.align_of(ty));
        let stack = types.layout.stack_space;
        let pointer = types.layout.pointer(stack);
        let address = if self.in_entry()
            && let Some(count) = self.func.bits_of(count)
        {
            let size = Types::check_object_size(count.saturating_mul(size.into()), "an `alloca`", self.loc)?;
            let object = self.func.add_frame_object(FrameObject { ty, size, align });
            self.operation(G::FrameIndex, InstFlags::empty(), pointer, &[RESULT, object.into()])
        } else {
            let count = self.emit().resize(G::ZExt, types.layout.offset_type(stack), count);
            let size = self.emit().binary_imm(G::Mul, count, size as i64);
            self.emit().value(G::DynAlloca, pointer, &[size.into(), i64::from(align).into()])
        };
        self.cast(types, G::AddrSpaceCast, InstFlags::empty(), address, types.layout.pointer(space))
    }

    #[inline]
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
        let size = types.table.store_size(ty) as u32;
        let align = align.unwrap_or_else(|| types.table.align_of(ty));
        let plain = MemOperand::new(kind | flags, pointer.space(), size, align);
        Ok(MemOperand { ordering, failure_ordering, scope, ..plain })
    }

    /// Sets the memory operands of the current operation.
    pub(super) fn set_mem(&mut self, mem: &[MemOperand]) {
        if let Some(inst) = self.principal {
            self.func.set_mem(inst, mem);
        }
    }

    /// Changes the memory operands of the current operation, if it has any.
    pub(super) fn update_mem(&mut self, update: impl Fn(&mut MemOperand)) {
        let Some(inst) = self.principal else { return };
        let mut mem = SmallVec::<[MemOperand; 2]>::from_slice(self.func[inst].mem());
        for operand in &mut mem {
            update(operand);
        }
        self.func.set_mem(inst, &mem);
    }

    pub fn load(&mut self, types: &Types, ty: Type, address: VReg, access: Access) -> Result<VReg> {
        self.require(!matches!(access.ordering, Ordering::Release | Ordering::AcqRel), "a load cannot release")?;
        let mem = self.mem_operand(types, MemFlags::LOAD, ty, address, access)?;
        let result = self.operation(G::Load, InstFlags::empty(), ty, &[RESULT, address.into()]);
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
    fn atomic(&mut self, types: &Types, opcode: G, ty: Type, operands: &[Operand], access: Access) -> Result<VReg> {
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
        self.atomic(types, G::AtomicRmw, ty, &[RESULT, address.into(), value.into(), op.into()], access)
    }

    pub fn cmpxchg(&mut self, types: &mut Types, [address, expected, new]: [VReg; 3], access: Access) -> Result<VReg> {
        let ty = self.func.ty(expected);
        self.check_type(types, new, ty)?;
        self.require((ty.is_int() || ty.is_pointer()) && !ty.is_vector(), "`cmpxchg` needs an integer or a pointer")?;
        let may_fail = matches!(access.failure_ordering, Ordering::Monotonic | Ordering::Acquire | Ordering::SeqCst);
        self.require(may_fail, "invalid failure ordering for `cmpxchg`")?;
        let operands = [RESULT, address.into(), expected.into(), new.into()];
        let old = self.atomic(types, G::CmpXchg, ty, &operands, access)?;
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
