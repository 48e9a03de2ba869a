//! Buffer resources, the intrinsics that access them, and fat pointers.
//!
//! Each legal access is a call of a buffer intrinsic in one shape: `data?, resource, index?, vector offset, scalar
//! offset, cache policy`, and then the opcode to use if the result is wanted and if it is not.

use comber_amdgpu_mc::{Opcode, Variant, op};
use comber_codegen::legalize::{Legalizer, Part, Signedness};
use comber_mir::{Builder, G, Inst, InstData, InstFlags, MemFlags, MemOperand, Operand, Result, Type, VReg};
use smallvec::SmallVec;

use super::atomics::{self, Atomic};
use crate::info::accesses::{self, Direction, Width};
use crate::info::gpu::{Gpu, space};
use crate::intrinsics::{AccessOpcodes, BufferAccess, BufferKind, Builtin, Traits};

/// The bit of a cache-policy argument that makes the access volatile.
const VOLATILE: u128 = 1 << 31;
/// The second word of a resource has this many bits of the address, and then the stride.
const HIGH_ADDRESS_BITS: u32 = 16;

/// The formatted loads and stores of one to four words.
const FORMATTED_LOADS: [Opcode; 4] = [
    op::BUFFER_LOAD_FORMAT_X_OFFSET,
    op::BUFFER_LOAD_FORMAT_XY_OFFSET,
    op::BUFFER_LOAD_FORMAT_XYZ_OFFSET,
    op::BUFFER_LOAD_FORMAT_XYZW_OFFSET,
];
const FORMATTED_STORES: [Opcode; 4] = [
    op::BUFFER_STORE_FORMAT_X_OFFSET,
    op::BUFFER_STORE_FORMAT_XY_OFFSET,
    op::BUFFER_STORE_FORMAT_XYZ_OFFSET,
    op::BUFFER_STORE_FORMAT_XYZW_OFFSET,
];

/// An access to a buffer, without its data.
struct Access {
    kind: BufferKind,
    resource: VReg,
    index: Option<VReg>,
    offset: VReg,
    scalar_offset: VReg,
    policy: VReg,
}

/// What a load to LDS has besides its source.
struct LdsTransfer {
    address: VReg,
    size: VReg,
    /// It is added to the addresses on both sides.
    offset: VReg,
    flags: MemFlags,
}

/// The flags of the load that a call of one of the loads to LDS makes.
pub(super) fn lds_transfer_flags(call: &InstData) -> MemFlags {
    let is_async = Builtin::of(call).is_some_and(|called| called.has(Traits::ASYNC));
    if is_async { MemFlags::LOAD | MemFlags::ASYNC } else { MemFlags::LOAD }
}

impl Access {
    fn through_fat_pointer(l: &mut Legalizer, kind: BufferKind, pointer: VReg) -> Access {
        let offset = l.word_range(pointer, 0..1);
        let resource = l.word_range(pointer, 1..5);
        let zero = l.b.int(Type::I32, 0);
        Access { kind, resource, index: None, offset, scalar_offset: zero, policy: zero }
    }

    /// Emits the legal access to one part, and gives its result.
    fn emit(&self, b: &mut Builder, opcodes: AccessOpcodes, part: &Part, data: Option<VReg>) -> Option<VReg> {
        let offset = part.address(b, self.offset);
        b.flags = InstFlags::empty();
        let result = if self.kind.has_result() { Some(b.new_vreg(part.ty)) } else { None };
        let access = BufferAccess { kind: self.kind, indexed: self.index.is_some() };
        let callee = access.builtin().expect("an access that has an opcode has an intrinsic");

        let mut operands = SmallVec::<[Operand; 10]>::new();
        operands.extend(result.map(Operand::def));
        operands.push(callee.intrinsic().into());
        operands.extend(data.map(Operand::from));
        operands.push(self.resource.into());
        operands.extend(self.index.map(Operand::from));
        operands.extend([offset, self.scalar_offset, self.policy].map(Operand::from));
        operands.extend(opcodes.operands());
        let inst = b.inst(G::Intrinsic, &operands);
        b.set_mem(inst, &[part.mem]);
        result
    }

    /// Replaces `inst`, which has this data.
    fn lower(&self, l: &mut Legalizer, gpu: &Gpu, inst: Inst, data: &[VReg], mem: MemOperand) -> Result<()> {
        let result = l.b[inst].results().next();
        let value = data.first().copied().or(result).expect("an access has data or a result");
        let ty = l.b.ty(value);
        let opcodes = match self.kind {
            BufferKind::Load => {
                l.load_parts(value, &mem, |b, part| {
                    self.emit(b, plain_opcodes(gpu, Direction::Load, part), part, None).expect("a load has a result")
                });
                return Ok(());
            }
            BufferKind::Store => {
                l.store_parts(value, &mem, |b, part, data| {
                    self.emit(b, plain_opcodes(gpu, Direction::Store, part), part, Some(data));
                });
                return Ok(());
            }
            BufferKind::LoadFormat => formatted_opcodes(&FORMATTED_LOADS, ty),
            BufferKind::StoreFormat => formatted_opcodes(&FORMATTED_STORES, ty),
            BufferKind::CmpSwap => atomics::opcodes(gpu, Atomic::CmpSwap, ty, space::BUFFER_RESOURCE),
            BufferKind::Atomic(operation) => {
                atomics::opcodes(gpu, Atomic::Update(operation), ty, space::BUFFER_RESOURCE)
            }
            BufferKind::LoadLds => unreachable!("a load to LDS has neither data nor a result"),
        };
        let Some(opcodes) = opcodes else {
            return Err(l.unsupported(format_args!("this buffer access of `{ty}` on {}", gpu.processor())));
        };
        let words: SmallVec<[VReg; 4]> = data.iter().flat_map(|&value| l.words(value)).collect();
        let data = if words.is_empty() { None } else { Some(l.merge(&words)) };
        let part = Part::whole(ty, MemOperand { size: ty.bits() / u8::BITS, ..mem });
        let loaded = self.emit(&mut l.b, opcodes, &part, data);
        if let Some((result, loaded)) = result.zip(loaded) {
            let words = l.split(loaded);
            l.set_words(result, &words);
        }
        Ok(())
    }

    /// The LDS address takes the place of data. The instruction's own offset is not used, so each side gets it added.
    fn load_to_lds(mut self, l: &mut Legalizer, gpu: &Gpu, transfer: LdsTransfer) -> Result<()> {
        let size = lds_transfer_size(l, transfer.size)?;
        let load = accesses::opcode(gpu, space::BUFFER_RESOURCE, Direction::Load, Width::of_bytes(size));
        let opcode = load.with_variant(Variant::LDS, true).expect("loads of these sizes can go to LDS");
        let lds_address = l.b.binary(G::Add, transfer.address, transfer.offset);
        self.offset = l.b.binary(G::Add, self.offset, transfer.offset);
        let part = Part::whole(Type::I32, MemOperand::new(transfer.flags, space::BUFFER_RESOURCE, size, 1));
        self.emit(&mut l.b, AccessOpcodes::always(opcode), &part, Some(lds_address));
        Ok(())
    }
}

fn plain_opcodes(gpu: &Gpu, direction: Direction, part: &Part) -> AccessOpcodes {
    AccessOpcodes::always(accesses::opcode(gpu, space::BUFFER_RESOURCE, direction, Width::of_bytes(part.mem.size)))
}

fn formatted_opcodes(by_words: &[Opcode], ty: Type) -> Option<AccessOpcodes> {
    if ty.element_bits() != 32 {
        return None;
    }
    by_words.get(ty.lanes() as usize - 1).copied().map(AccessOpcodes::always)
}

/// Lowers a load, a store or an atomic through a fat pointer.
pub(super) fn fat_pointer_access(l: &mut Legalizer, gpu: &Gpu, inst: Inst, kind: BufferKind) -> Result<()> {
    let mut data: SmallVec<[VReg; 3]> = l.b[inst].uses().collect();
    let pointer_index = if kind == BufferKind::Store { 1 } else { 0 };
    let pointer = data.remove(pointer_index);
    // A buffer's compare-exchange takes the new value before the expected one.
    data.reverse();
    let mem = l.b[inst].mem()[0];
    Access::through_fat_pointer(l, kind, pointer).lower(l, gpu, inst, &data, mem)
}

/// Lowers a call of a buffer intrinsic.
pub(super) fn intrinsic(l: &mut Legalizer, gpu: &Gpu, inst: Inst, called: BufferAccess) -> Result<()> {
    let flags = lds_transfer_flags(&l.b[inst]);
    let args = l.values_used(inst);
    let (data, rest) = args.split_at(called.kind.data_count());
    let mut rest = rest.iter();
    let mut next = || l.register(*rest.next().expect("the signature has this argument"));

    let resource = next();
    let lds_address_and_size = if called.kind == BufferKind::LoadLds { Some([next(), next()]) } else { None };
    let index = if called.indexed { Some(next()) } else { None };
    let offset = next();
    let scalar_offset = next();
    let transfer = lds_address_and_size.map(|[address, size]| LdsTransfer { address, size, offset: next(), flags });
    let access = Access { kind: called.kind, resource, index, offset, scalar_offset, policy: next() };
    if let Some(transfer) = transfer {
        return access.load_to_lds(l, gpu, transfer);
    }
    let mut mem = l.b[inst].mem().first().copied().unwrap_or_default();
    if constant(l, access.policy)? & VOLATILE != 0 {
        mem.flags.insert(MemFlags::VOLATILE);
        mem.flags.remove(MemFlags::INVARIANT);
    }
    access.lower(l, gpu, inst, data, mem)
}

/// Lowers `llvm.amdgcn.load.to.lds` from a fat pointer.
pub(super) fn fat_pointer_to_lds(l: &mut Legalizer, gpu: &Gpu, args: &[VReg], flags: MemFlags) -> Result<()> {
    let policy = l.register(args[4]);
    let access = Access { policy, ..Access::through_fat_pointer(l, BufferKind::LoadLds, args[0]) };
    let transfer =
        LdsTransfer { address: l.register(args[1]), size: l.register(args[2]), offset: l.register(args[3]), flags };
    access.load_to_lds(l, gpu, transfer)
}

/// The bits of an argument that must be a constant.
pub(super) fn constant(l: &Legalizer, value: VReg) -> Result<u128> {
    l.b.bits_of(value).ok_or_else(|| l.unsupported("a variable in place of this intrinsic's constant argument"))
}

pub(super) fn lds_transfer_size(l: &Legalizer, size: VReg) -> Result<u32> {
    match constant(l, size)? {
        size @ (1 | 2 | 4 | 12 | 16) => Ok(size as u32),
        size => Err(l.unsupported(format_args!("a load to LDS of {size} bytes"))),
    }
}

/// A resource holds 48 bits of address, the stride, the number of records and the flags.
pub(super) fn make_resource(l: &mut Legalizer, result: VReg, args: &[VReg]) {
    let base = l.words(args[0]);
    let stride = l.register(args[1]);
    let records = l.words(args[2])[0];
    let flags = l.register(args[3]);
    let high_address = l.extend(base[1], HIGH_ADDRESS_BITS, Signedness::Unsigned);
    let stride = l.b.binary_imm(G::Shl, stride, HIGH_ADDRESS_BITS.into());
    let second = l.b.binary(G::Or, high_address, stride);
    let mut words = SmallVec::<[VReg; 5]>::from_slice(&[base[0], second, records, flags]);
    if l.b.ty(result).space() == space::BUFFER_FAT_POINTER {
        let offset = l.b.int(Type::I32, 0);
        words.insert(0, offset);
    }
    l.set_words(result, &words);
}
