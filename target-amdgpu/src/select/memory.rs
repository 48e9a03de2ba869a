//! Loads, stores and atomics, with their addressing modes.

use std::ops::RangeInclusive;

use comber_amdgpu_mc::OperandName::*;
use comber_amdgpu_mc::imm::cpol;
use comber_amdgpu_mc::{Flags, Opcode, Operation, Variant, op};
use comber_mir::{G, InstFlags, MemFlags, MemOperand, Type, VReg};

use super::emit::Draft;
use super::{Node, Selector, Value};
use crate::info::gpu::space;
use crate::info::registers::Bank;
use crate::intrinsics::{BufferAccess, BufferKind, named_opcode};

/// Loads and then stores, of 1, 2, 4, 8, 12 and 16 bytes.
#[rustfmt::skip]
fn opcodes(space: u8) -> [[Opcode; 6]; 2] {
    match space {
        space::LOCAL => [
            [op::DS_READ_U8_gfx9, op::DS_READ_U16_gfx9, op::DS_READ_B32_gfx9, op::DS_READ_B64_gfx9, op::DS_READ_B96_gfx9, op::DS_READ_B128_gfx9],
            [op::DS_WRITE_B8_gfx9, op::DS_WRITE_B16_gfx9, op::DS_WRITE_B32_gfx9, op::DS_WRITE_B64_gfx9, op::DS_WRITE_B96_gfx9, op::DS_WRITE_B128_gfx9],
        ],
        space::FLAT => [
            [op::FLAT_LOAD_UBYTE, op::FLAT_LOAD_USHORT, op::FLAT_LOAD_DWORD, op::FLAT_LOAD_DWORDX2, op::FLAT_LOAD_DWORDX3, op::FLAT_LOAD_DWORDX4],
            [op::FLAT_STORE_BYTE, op::FLAT_STORE_SHORT, op::FLAT_STORE_DWORD, op::FLAT_STORE_DWORDX2, op::FLAT_STORE_DWORDX3, op::FLAT_STORE_DWORDX4],
        ],
        space::PRIVATE => [
            [op::SCRATCH_LOAD_UBYTE, op::SCRATCH_LOAD_USHORT, op::SCRATCH_LOAD_DWORD, op::SCRATCH_LOAD_DWORDX2, op::SCRATCH_LOAD_DWORDX3, op::SCRATCH_LOAD_DWORDX4],
            [op::SCRATCH_STORE_BYTE, op::SCRATCH_STORE_SHORT, op::SCRATCH_STORE_DWORD, op::SCRATCH_STORE_DWORDX2, op::SCRATCH_STORE_DWORDX3, op::SCRATCH_STORE_DWORDX4],
        ],
        _ => [
            [op::GLOBAL_LOAD_UBYTE, op::GLOBAL_LOAD_USHORT, op::GLOBAL_LOAD_DWORD, op::GLOBAL_LOAD_DWORDX2, op::GLOBAL_LOAD_DWORDX3, op::GLOBAL_LOAD_DWORDX4],
            [op::GLOBAL_STORE_BYTE, op::GLOBAL_STORE_SHORT, op::GLOBAL_STORE_DWORD, op::GLOBAL_STORE_DWORDX2, op::GLOBAL_STORE_DWORDX3, op::GLOBAL_STORE_DWORDX4],
        ],
    }
}

/// Of one byte and of two.
fn signed_loads(space: u8) -> [Opcode; 2] {
    match space {
        space::LOCAL => [op::DS_READ_I8_gfx9, op::DS_READ_I16_gfx9],
        space::FLAT => [op::FLAT_LOAD_SBYTE, op::FLAT_LOAD_SSHORT],
        space::PRIVATE => [op::SCRATCH_LOAD_SBYTE, op::SCRATCH_LOAD_SSHORT],
        space::BUFFER_RESOURCE => [op::BUFFER_LOAD_SBYTE_OFFSET, op::BUFFER_LOAD_SSHORT_OFFSET],
        _ => [op::GLOBAL_LOAD_SBYTE, op::GLOBAL_LOAD_SSHORT],
    }
}

/// LDS accesses of two words and of two pairs, in halves that are aligned apart: loads, and then stores.
const LDS_HALVES: [[Opcode; 2]; 2] =
    [[op::DS_READ2_B32_gfx9, op::DS_READ2_B64_gfx9], [op::DS_WRITE2_B32_gfx9, op::DS_WRITE2_B64_gfx9]];

/// Of 1, 2, 4, 8 and 16 words.
#[rustfmt::skip]
const SCALAR_LOADS: [[Opcode; 5]; 2] = [
    [op::S_LOAD_DWORD_IMM, op::S_LOAD_DWORDX2_IMM, op::S_LOAD_DWORDX4_IMM, op::S_LOAD_DWORDX8_IMM, op::S_LOAD_DWORDX16_IMM],
    [
        op::S_BUFFER_LOAD_DWORD_IMM, op::S_BUFFER_LOAD_DWORDX2_IMM, op::S_BUFFER_LOAD_DWORDX4_IMM,
        op::S_BUFFER_LOAD_DWORDX8_IMM, op::S_BUFFER_LOAD_DWORDX16_IMM,
    ],
];
const SWIZZLE_BIT: u32 = 3;

/// How an address may be split between a register and an instruction's offset.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sum {
    /// The hardware adds as the program does.
    Wrapping,
    /// The register alone must be a valid address too.
    InBounds,
    /// The register alone decides which memory a generic address goes to, so it must point into the same object.
    InObject,
}

fn variant(opcode: Opcode, bits: Variant, set: bool) -> Opcode {
    opcode.with_variant(bits, set).expect("the instruction has this addressing mode")
}

impl Selector<'_, '_> {
    /// An address as a base, if there is more to it than a constant, and an offset within `range`.
    fn split_offset(&self, address: VReg, range: RangeInclusive<i64>, sum: Sum) -> (Option<VReg>, i64) {
        let constant = |reg: VReg| self.func.int_of(reg).or_else(|| self.frame_address(reg).map(i64::from));
        if let Some(offset) =
            constant(address).filter(|offset| range.contains(offset) && self.func.ty(address) == Type::I32)
        {
            return (None, offset);
        }
        let split = self.def(address).filter(|def| matches!(def.generic(), Some(G::Add | G::Or))).and_then(|def| {
            let (base, offset) = (def.arg(0), self.func.int_of(def.arg(1))?);
            let is_disjoint = def.flags.contains(InstFlags::DISJOINT) || self.known(base)?.max() & offset as u64 == 0;
            let cannot_wrap = is_disjoint || def.flags.contains(InstFlags::NUW) || self.known(base)?.is_non_negative();
            let is_sum = def.opcode == G::Add || is_disjoint;
            let is_allowed = match sum {
                Sum::Wrapping => true,
                Sum::InBounds => cannot_wrap && offset >= 0,
                Sum::InObject => (is_disjoint || def.flags.contains(InstFlags::INBOUNDS)) && offset >= 0,
            };
            (is_sum && is_allowed).then_some((base, offset))
        });
        match split
            .map(|(base, offset)| (base, offset, self.frame_address(base).map(|frame| offset + i64::from(frame))))
        {
            Some((_, _, Some(total))) if range.contains(&total) => (None, total),
            Some((base, offset, _)) if range.contains(&offset) => (Some(base), offset),
            _ => (Some(address), 0),
        }
    }

    /// A 64-bit sum as a scalar and an addend that fits 32 bits.
    fn scalar_plus_word(&self, address: VReg) -> Option<(VReg, VReg)> {
        let sum = self.func.def_if(address, G::Add)?;
        let sides = [(sum.arg(0), sum.arg(1)), (sum.arg(1), sum.arg(0))];
        sides.into_iter().find(|&(base, addend)| self.is_scalar(base) && self.fits_unsigned(addend, 32))
    }

    /// The 64-bit address that a 32-bit constant pointer stands for.
    fn widened_address(&mut self, address: VReg, bank: Bank) -> Value {
        let low = self.word(address, 0);
        let high = self.func.int(Type::I32, self.cx.kernel.address_high_bits.into());
        let high = self.word(high, 0);
        self.tuple(bank, &[low, high])
    }

    fn vector_word(&mut self, reg: Option<VReg>) -> Value {
        reg.map_or(0.into(), |reg| self.word(reg, 0))
    }

    /// An instruction of the flat family with its address, given the form that has just a vector one.
    pub(super) fn flat_address(
        &mut self,
        opcode: Opcode,
        dst: Option<VReg>,
        address: VReg,
        space: u8,
        sum_allowed: bool,
    ) -> Draft {
        let range = if sum_allowed { self.gpu.offset_range(space) } else { 0..=0 };
        let is_global = opcode.desc().is(Flags::GLOBAL);
        let narrow = if space == space::PRIVATE { Sum::InBounds } else { Sum::InObject };
        let (base, offset) = self.split_offset(address, range, if is_global { Sum::Wrapping } else { narrow });
        let (opcode, saddr, vaddr) = match (space, base) {
            (space::PRIVATE, None) => (variant(opcode, Variant::VADDR, false), Value::Undef, Value::Undef),
            (space::PRIVATE, Some(base)) if self.is_scalar(base) => {
                (variant(variant(opcode, Variant::VADDR, false), Variant::SADDR, true), self.value(base), Value::Undef)
            }
            (space::CONSTANT_32BIT, _) => {
                let pointer = self.widened_address(address, Bank::Vgpr);
                let mut draft = self.draft(opcode, dst);
                draft.set(Vaddr, pointer);
                return draft;
            }
            (_, base) => {
                let base = base.unwrap_or(address);
                match self.scalar_plus_word(base).filter(|_| !self.is_scalar(base)) {
                    _ if !is_global => (opcode, Value::Undef, self.value(base)),
                    Some((scalar, addend)) => {
                        (variant(opcode, Variant::SADDR, true), self.value(scalar), self.word(addend, 0))
                    }
                    None if self.is_scalar(base) => (variant(opcode, Variant::SADDR, true), self.value(base), 0.into()),
                    None => (opcode, Value::Undef, self.value(base)),
                }
            }
        };
        let mut draft = self.draft(opcode, dst);
        draft.set(Saddr, saddr).set(Vaddr, vaddr).imm(Offset, offset);
        draft
    }

    pub(super) fn lds_address(&mut self, opcode: Opcode, dst: Option<VReg>, address: VReg) -> Draft {
        let (base, offset) = self.split_offset(address, self.gpu.offset_range(space::LOCAL), Sum::Wrapping);
        let (mut draft, base) = (self.draft(opcode, dst), self.vector_word(base));
        draft.set(Vaddr, base).imm(Offset, offset);
        draft
    }

    fn address(&mut self, opcode: Opcode, dst: Option<VReg>, address: VReg, space: u8) -> Draft {
        match space {
            space::LOCAL => self.lds_address(opcode, dst, address),
            _ => self.flat_address(opcode, dst, address, space, true),
        }
    }

    pub(super) fn finish_access(&mut self, draft: &mut Draft, mem: &[MemOperand]) {
        if draft.inst.desc().is(Flags::ATOMIC_RETURN) {
            draft.imm(Cpol, cpol::GLC);
        }
        let inst = self.finish(draft);
        self.func.set_mem(inst, mem);
    }

    pub(super) fn memory(&mut self, node: &Node) {
        let mem = self.func[node.inst].mem()[0];
        let mut draft = match node.opcode {
            G::Fence => self.draft(op::ATOMIC_FENCE, None),
            G::Load if self.is_scalar(node.result) => return self.uniform_load(node.result, node.args[0], mem),
            G::Load if let Some(&(dst, half)) = self.joined_loads.get(&node.result) => self.half_load(node, dst, half),
            G::Load | G::Store => self.load_or_store(node, &mem),
            _ => self.atomic(node, &mem),
        };
        self.finish_access(&mut draft, &[mem]);
    }

    fn load_or_store(&mut self, node: &Node, mem: &MemOperand) -> Draft {
        let (row, address) = (usize::from(node.opcode == G::Store), node.args[node.args.len() - 1]);
        let dst = (node.opcode == G::Load).then_some(node.result);
        let half = mem.size / 2;
        if mem.space == space::LOCAL && matches!(mem.size, 8 | 16) && mem.align == half {
            let (base, offset) = match self.split_offset(address, 0..=254 * i64::from(half), Sum::Wrapping) {
                (_, offset) if offset % i64::from(half) != 0 => (Some(address), 0),
                (base, offset) => (base, offset / i64::from(half)),
            };
            let (mut draft, base) = (self.draft(LDS_HALVES[row][half as usize / 8], dst), self.vector_word(base));
            draft.set(Vaddr, base).imm(Offset0, offset).imm(Offset1, offset + 1);
            for (name, first) in [(Data0, 0), (Data1, half / 4)].into_iter().filter(|_| dst.is_none()) {
                draft.set(name, self.words(node.args[0], first, half / 4));
            }
            return draft;
        }
        let opcode = match dst.is_some_and(|dst| self.is_sign_extended[dst]) {
            true => signed_loads(mem.space)[mem.size as usize - 1],
            false => opcodes(mem.space)[row][if mem.size < 4 { mem.size - 1 } else { mem.size / 4 + 1 } as usize],
        };
        let mut draft = self.address(opcode, dst, address, mem.space);
        if dst.is_none() {
            let data = self.stored(node.args[0], mem.size);
            draft.set(Vdata, data).set(Data0, data);
        }
        draft
    }

    /// The data of a store. Constants wider than two words are not splats here, so they come as registers.
    fn stored(&mut self, value: VReg, size: u32) -> Value {
        match size {
            1 | 2 => match self.field_source(value, 0, 8 * size) {
                (source, offset) if offset % 32 == 0 => self.word(source, offset / 32),
                _ => self.word(value, 0),
            },
            _ => self.value(value),
        }
    }

    /// The opcode that legalization chose, in the form that returns a value only if that is needed.
    fn chosen_opcode(&self, node: &Node) -> (Opcode, Option<VReg>) {
        let (data, is_needed) = (&self.func[node.inst], node.ty != Type::VOID && self.needed[node.result]);
        let opcode = named_opcode(data, usize::from(is_needed)).expect("legalization chose it");
        (opcode, (opcode.desc().def_count() > 0).then_some(node.result))
    }

    fn atomic(&mut self, node: &Node, mem: &MemOperand) -> Draft {
        let ((opcode, dst), words) = (self.chosen_opcode(node), mem.size / 4);
        let mut draft = self.address(opcode, dst, node.args[0], mem.space);
        let operand = self.value(node.args[1]);
        let Some(replacement) = node.args.get(2).map(|&arg| self.value(arg)) else {
            draft.set(Vdata, operand).set(Data0, operand);
            return draft;
        };
        if mem.space == space::LOCAL {
            let stores_first = matches!(
                opcode.desc().operation,
                Operation::DS_CMPSTORE_B32
                    | Operation::DS_CMPSTORE_B64
                    | Operation::DS_CMPSTORE_RTN_B32
                    | Operation::DS_CMPSTORE_RTN_B64
            );
            let [first, second] = if stores_first { [replacement, operand] } else { [operand, replacement] };
            draft.set(Data0, first).set(Data1, second);
        } else {
            let data = self.temp(Bank::Vgpr, 2 * words);
            self.reg_sequence(data, &[(replacement, words), (operand, words)]);
            draft.set(Vdata, data.into());
        }
        draft
    }

    /// The hardware drops the low bits of each part of the address, so those must be aligned by themselves.
    fn uniform_load(&mut self, dst: VReg, address: VReg, mem: MemOperand) {
        if mem.space == space::CONSTANT_32BIT {
            let base = self.widened_address(address, Bank::Sgpr);
            return self.scalar_load(dst, base, None, 0, mem);
        }
        let (base, offset) = match self.split_offset(address, self.gpu.facts().offsets.scalar.clone(), Sum::Wrapping) {
            (Some(base), offset) if offset % 4 == 0 => (base, offset),
            _ => (address, 0),
        };
        let is_aligned =
            |&(_, addend): &(VReg, VReg)| self.known(addend).is_some_and(|known| known.trailing_zeros() >= 2);
        let (base, addend) =
            self.scalar_plus_word(base).filter(is_aligned).map_or((base, None), |(base, addend)| (base, Some(addend)));
        let (base, addend) = (self.value(base), addend.map(|addend| self.word(addend, 0)));
        self.scalar_load(dst, base, addend, offset, mem);
    }

    /// Loads from an address, or from a buffer if `mem` says so. There is no load of three words.
    pub(super) fn scalar_load(&mut self, dst: VReg, base: Value, addend: Option<Value>, offset: i64, mem: MemOperand) {
        let words = mem.size / 4;
        if words == 3 {
            let parts = [(0, 2), (2, 1)].map(|(first, words)| {
                let part = self.temp(Bank::Sgpr, words);
                self.scalar_load(part, base, addend, offset + i64::from(4 * first), mem.part(4 * first, 4 * words));
                (part.into(), words)
            });
            self.reg_sequence(dst, &parts);
            return;
        }
        let mut opcode = SCALAR_LOADS[usize::from(mem.space == space::BUFFER_RESOURCE)][words.ilog2() as usize];
        if addend.is_some() {
            opcode = variant(opcode, Variant::SOFFSET, true);
        }
        // A load that is replayed after a fault must find its address intact.
        if self.gpu.xnack().may_be_on() && words > 1 {
            opcode = variant(opcode, Variant::EARLY_CLOBBER, true);
        }
        let mut draft = self.draft(opcode, Some(dst));
        draft.set(Sbase, base).set(Soffset, addend.unwrap_or(Value::Undef)).imm(Offset, offset);
        self.finish_access(&mut draft, &[mem]);
    }

    pub(super) fn scalar_buffer_load(&mut self, node: &Node) {
        let size = node.ty.bits() / 8;
        let mem = MemOperand::new(MemFlags::LOAD | MemFlags::INVARIANT, space::BUFFER_RESOURCE, size, 4);
        if !self.is_scalar(node.result) {
            return self.fail("`llvm.amdgcn.s.buffer.load` with divergent operands");
        }
        let (addend, offset) =
            match self.split_offset(node.args[1], self.gpu.facts().offsets.scalar.clone(), Sum::InBounds) {
                (addend, offset) if offset % 4 == 0 => (addend, offset),
                _ => (Some(node.args[1]), 0),
            };
        let (resource, addend) = (self.value(node.args[0]), addend.map(|addend| self.value(addend)));
        self.scalar_load(node.result, resource, addend, offset, mem);
    }

    pub(super) fn buffer_access(&mut self, node: &Node, BufferAccess { kind, indexed }: BufferAccess) {
        let (data, args) = node.args.split_at(usize::from(!matches!(kind, BufferKind::Load | BufferKind::LoadFormat)));
        let (mem, (mut opcode, mut dst)) = (self.func[node.inst].mem()[0], self.chosen_opcode(node));
        if dst.is_some_and(|dst| self.is_sign_extended[dst]) {
            opcode = signed_loads(space::BUFFER_RESOURCE)[mem.size as usize - 1];
        }
        let [voffset, soffset, policy] = [1, 2, 3].map(|index| args[index + usize::from(indexed)]);
        let range = if kind == BufferKind::LoadLds { 0..=0 } else { self.gpu.offset_range(space::BUFFER_RESOURCE) };
        let (voffset, offset) = self.split_offset(voffset, range, Sum::InBounds);
        let parts: smallvec::SmallVec<[Value; 2]> =
            [indexed.then(|| args[1]), voffset].into_iter().flatten().map(|part| self.word(part, 0)).collect();
        let vaddr = if let [only] = parts[..] {
            only
        } else if parts.is_empty() {
            Value::Undef
        } else {
            self.tuple(Bank::Vgpr, &parts)
        };
        opcode = variant(variant(opcode, Variant::IDXEN, indexed), Variant::OFFEN, voffset.is_some());
        // A compare-exchange returns the old value in the first half of its data.
        let widened = dst.filter(|_| kind == BufferKind::CmpSwap).map(|_| self.temp(Bank::Vgpr, mem.size / 2));
        dst = widened.or(dst);

        let policy = self.func.int_of(policy).unwrap_or(0);
        let (resource, soffset) = (self.value(args[0]), self.value(soffset));
        let data = data.first().map_or(Value::Undef, |&data| {
            self.stored(data, mem.size.max(if kind == BufferKind::LoadLds { 4 } else { 0 }))
        });
        let mut draft = self.draft(opcode, dst);
        draft.set(Vaddr, vaddr).set(Srsrc, resource).set(Soffset, soffset).imm(Offset, offset);
        draft.imm(Cpol, policy & self.policy_bits()).imm(Swz, policy >> SWIZZLE_BIT & 1);
        if kind == BufferKind::LoadLds {
            return self.finish_load_to_lds(&mut draft, data, mem);
        }
        self.finish_access(draft.set(Vdata, data).set(DstIn, data), &[mem]);
        widened.map(|widened| self.assign(node.result, Value::from(widened).words(0, mem.size / 4)));
    }

    pub(super) fn policy_bits(&self) -> i64 {
        self.gpu.limits().cache_policy_bits
    }

    pub(super) fn finish_load_to_lds(&mut self, draft: &mut Draft, lds_address: Value, load: MemOperand) {
        self.in_m0(lds_address);
        self.finish_access(draft, &[load, MemOperand::new(MemFlags::STORE, space::LOCAL, 0, 1)]);
    }
}
