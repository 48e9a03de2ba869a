//! Buffer resources, the intrinsics that access them, and fat pointers.
//!
//! Each legal access is a call of a buffer intrinsic in one shape: `data?, resource, index?, vector offset, scalar
//! offset, cache policy`, and then the opcode to use if the result is wanted and if it is not.

use comber_amdgpu_mc::{Opcode, Variant, op};
use comber_codegen::legalize::{Legalizer, Part};
use comber_mir::{Builder, G, Inst, InstFlags, MemFlags, MemOperand, Operand, Result, Type, VReg};
use smallvec::SmallVec;

use super::atomics;
use crate::info::gpu::{Gpu, space};
use crate::intrinsics::{BufferAccess, BufferKind, Callee, opcode_operand};

/// The bit of a cache-policy argument that makes the access volatile.
const VOLATILE: u128 = 1 << 31;

struct Address {
    resource: VReg,
    index: Option<VReg>,
    offset: VReg,
    scalar_offset: VReg,
    policy: VReg,
}

impl Address {
    fn emit(
        &self,
        b: &mut Builder,
        kind: BufferKind,
        opcodes: [Opcode; 2],
        part: &Part,
        data: Option<VReg>,
    ) -> Option<VReg> {
        let offset = part.address(b, self.offset);
        b.flags = InstFlags::empty();
        let result = (!matches!(kind, BufferKind::Store | BufferKind::StoreFormat | BufferKind::LoadLds))
            .then(|| b.new_vreg(part.ty));
        let mut operands: SmallVec<[Operand; 10]> = result.map(Operand::def).into_iter().collect();
        operands.push(Callee::Buffer(BufferAccess { kind, indexed: self.index.is_some() }).intrinsic().into());
        let values = [data, Some(self.resource), self.index, Some(offset), Some(self.scalar_offset), Some(self.policy)];
        operands.extend(values.into_iter().flatten().map(Operand::from));
        operands.extend(opcodes.map(opcode_operand));
        let inst = b.inst(G::Intrinsic, &operands);
        b.set_mem(inst, &[part.mem]);
        result
    }
}

fn by_size(size: u32, opcodes: [Opcode; 6]) -> [Opcode; 2] {
    [opcodes[if size < 4 { size - 1 } else { size / 4 + 1 } as usize]; 2]
}

#[rustfmt::skip]
const LOADS: [Opcode; 6] = [
    op::BUFFER_LOAD_UBYTE_OFFSET, op::BUFFER_LOAD_USHORT_OFFSET, op::BUFFER_LOAD_DWORD_OFFSET,
    op::BUFFER_LOAD_DWORDX2_OFFSET, op::BUFFER_LOAD_DWORDX3_OFFSET, op::BUFFER_LOAD_DWORDX4_OFFSET,
];
#[rustfmt::skip]
const STORES: [Opcode; 6] = [
    op::BUFFER_STORE_BYTE_OFFSET, op::BUFFER_STORE_SHORT_OFFSET, op::BUFFER_STORE_DWORD_OFFSET,
    op::BUFFER_STORE_DWORDX2_OFFSET, op::BUFFER_STORE_DWORDX3_OFFSET, op::BUFFER_STORE_DWORDX4_OFFSET,
];
#[rustfmt::skip]
const FORMATTED: [[Opcode; 2]; 4] = [
    [op::BUFFER_LOAD_FORMAT_X_OFFSET, op::BUFFER_STORE_FORMAT_X_OFFSET],
    [op::BUFFER_LOAD_FORMAT_XY_OFFSET, op::BUFFER_STORE_FORMAT_XY_OFFSET],
    [op::BUFFER_LOAD_FORMAT_XYZ_OFFSET, op::BUFFER_STORE_FORMAT_XYZ_OFFSET],
    [op::BUFFER_LOAD_FORMAT_XYZW_OFFSET, op::BUFFER_STORE_FORMAT_XYZW_OFFSET],
];

/// A load, store or atomic through a fat pointer.
pub(super) fn fat_pointer_access(l: &mut Legalizer, gpu: &Gpu, inst: Inst, kind: BufferKind) -> Result<()> {
    let mut args: SmallVec<[VReg; 3]> = l.b[inst].uses().collect();
    let pointer = args.remove(usize::from(kind == BufferKind::Store));
    args.reverse();
    let (address, mem) = (fat_pointer(l, pointer), l.b[inst].mem()[0]);
    access(l, gpu, inst, kind, &args, &address, mem)
}

fn fat_pointer(l: &mut Legalizer, pointer: VReg) -> Address {
    let (offset, resource, zero) = (l.word_range(pointer, 0..1), l.word_range(pointer, 1..5), l.b.int(Type::I32, 0));
    Address { resource, index: None, offset, scalar_offset: zero, policy: zero }
}

pub(super) fn intrinsic(
    l: &mut Legalizer,
    gpu: &Gpu,
    inst: Inst,
    BufferAccess { kind, indexed }: BufferAccess,
) -> Result<()> {
    let args: SmallVec<[VReg; 8]> = l.b[inst].uses().collect();
    let (data, rest) = args.split_at(kind.data_count());
    let mut rest: SmallVec<[VReg; 8]> = rest.iter().map(|&arg| l.register(arg)).collect();
    let to_lds = (kind == BufferKind::LoadLds).then(|| [rest.remove(1), rest.remove(1), rest.remove(rest.len() - 2)]);
    let index = indexed.then(|| rest.remove(1));
    let address = Address { resource: rest[0], index, offset: rest[1], scalar_offset: rest[2], policy: rest[3] };
    if let Some(to_lds) = to_lds {
        return load_to_lds(l, address, to_lds);
    }
    let mut mem = l.b[inst].mem().first().copied().unwrap_or_default();
    if constant(l, address.policy)? & VOLATILE != 0 {
        mem.flags = (mem.flags | MemFlags::VOLATILE) - MemFlags::INVARIANT;
    }
    access(l, gpu, inst, kind, data, &address, mem)
}

pub(super) fn constant(l: &Legalizer, value: VReg) -> Result<u128> {
    l.b.bits_of(value).ok_or_else(|| l.unsupported("a variable in place of this intrinsic's constant argument"))
}

fn access(
    l: &mut Legalizer,
    gpu: &Gpu,
    inst: Inst,
    kind: BufferKind,
    data: &[VReg],
    address: &Address,
    mem: MemOperand,
) -> Result<()> {
    let result = l.b[inst].results().next();
    let value = data.first().copied().or(result).expect("an access has data or a result");
    let ty = l.b.ty(value);
    let operation = match kind {
        BufferKind::Load => {
            l.load_parts(value, &mem, |b, part| {
                address.emit(b, kind, by_size(part.mem.size, LOADS), part, None).expect("a load has a result")
            });
            return Ok(());
        }
        BufferKind::Store => {
            l.store_parts(value, &mem, |b, part, data| {
                _ = address.emit(b, kind, by_size(part.mem.size, STORES), part, Some(data))
            });
            return Ok(());
        }
        BufferKind::Atomic(operation) => Some(operation),
        _ => None,
    };
    let opcodes = match kind {
        BufferKind::LoadFormat | BufferKind::StoreFormat => {
            let row = FORMATTED.get(ty.lanes() as usize - 1).filter(|_| ty.element_bits() == 32);
            row.map(|row| [row[data.len()]; 2])
        }
        _ => atomics::opcodes(gpu, operation, ty, space::BUFFER_RESOURCE),
    };
    let opcodes =
        opcodes.ok_or_else(|| l.unsupported(format_args!("this buffer access of `{ty}` on {}", gpu.processor())))?;
    let words: SmallVec<[VReg; 4]> = data.iter().flat_map(|&value| l.words(value)).collect();
    let data = (!words.is_empty()).then(|| l.merge(&words));
    let part = Part::whole(ty, MemOperand { size: ty.bits() / 8, ..mem });
    let loaded = address.emit(&mut l.b, kind, opcodes, &part, data);
    if let Some((result, loaded)) = result.zip(loaded) {
        let words = l.split(loaded);
        l.set_words(result, &words);
    }
    Ok(())
}

/// `llvm.amdgcn.load.to.lds` from a fat pointer.
pub(super) fn fat_pointer_to_lds(l: &mut Legalizer, args: &[VReg]) -> Result<()> {
    let address = Address { policy: l.register(args[4]), ..fat_pointer(l, args[0]) };
    let to_lds = [args[1], args[2], args[3]].map(|arg| l.register(arg));
    load_to_lds(l, address, to_lds)
}

/// The LDS address is the access's data. The instruction's own offset would count for both sides, so it is added to each.
fn load_to_lds(l: &mut Legalizer, address: Address, [lds, size, offset]: [VReg; 3]) -> Result<()> {
    let size = lds_transfer_size(l, size)?;
    let opcode = by_size(size, LOADS)[0].with_variant(Variant::LDS, true).expect("small loads can go to LDS");
    let [lds, offset] = [lds, address.offset].map(|base| l.b.binary(G::Add, base, offset));
    let part = Part::whole(Type::I32, MemOperand::new(MemFlags::LOAD, space::BUFFER_RESOURCE, size, 1));
    Address { offset, ..address }.emit(&mut l.b, BufferKind::LoadLds, [opcode; 2], &part, Some(lds));
    Ok(())
}

pub(super) fn lds_transfer_size(l: &Legalizer, size: VReg) -> Result<u32> {
    match constant(l, size)? {
        size @ (1 | 2 | 4) => Ok(size as u32),
        size => Err(l.unsupported(format_args!("a load to LDS of {size} bytes"))),
    }
}

/// A resource holds 48 bits of address, the stride, the number of records and the flags.
pub(super) fn make_resource(l: &mut Legalizer, result: VReg, args: &[VReg]) {
    let (base, stride, records, flags) =
        (l.words(args[0]), l.register(args[1]), l.words(args[2])[0], l.register(args[3]));
    let (high, stride) = (l.extend(base[1], 16, false), l.b.binary_imm(G::Shl, stride, 16));
    let mut words: SmallVec<[VReg; 5]> =
        [base[0], l.b.binary(G::Or, high, stride), records, flags].into_iter().collect();
    if l.b.ty(result).space() == space::BUFFER_FAT_POINTER {
        words.insert(0, l.b.int(Type::I32, 0));
    }
    l.set_words(result, &words);
}
