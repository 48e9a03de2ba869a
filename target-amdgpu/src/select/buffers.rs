//! Accesses to buffers.

use comber_amdgpu_mc::OperandName::*;
use comber_amdgpu_mc::{Opcode, Reg, Variant};
use comber_mir::{MemFlags, MemOperand, VReg};

use super::address::{NO_OFFSET, Sum};
use super::memory::ScalarAddress;
use super::{Node, Selector, Value};
use crate::info::accesses::{self, Direction, Width};
use crate::info::gpu::space;
use crate::info::registers::{Bank, WORD_BYTES, phys};
use crate::intrinsics::{BufferAccess, BufferKind};

/// The arguments of a legal access.
pub(super) struct BufferOperands {
    data: Option<VReg>,
    pub resource: VReg,
    index: Option<VReg>,
    offset: VReg,
    pub scalar_offset: VReg,
    policy: VReg,
}

impl BufferOperands {
    pub fn new(access: BufferAccess, mut args: impl Iterator<Item = VReg>) -> Self {
        let mut next = || args.next().expect("a legal access has this argument");
        BufferOperands {
            data: if access.kind.legal_data_count() > 0 { Some(next()) } else { None },
            resource: next(),
            index: if access.indexed { Some(next()) } else { None },
            offset: next(),
            scalar_offset: next(),
            policy: next(),
        }
    }
}

fn with_vector_address(opcode: Opcode, index: Option<VReg>, offset: Option<VReg>) -> Option<Opcode> {
    opcode.with_variant(Variant::IDXEN, index.is_some())?.with_variant(Variant::OFFEN, offset.is_some())
}

impl Selector<'_, '_> {
    pub(super) fn scalar_buffer_load(&mut self, node: &Node) {
        if !self.is_scalar(node.result) {
            return self.fail("`llvm.amdgcn.s.buffer.load` with divergent operands");
        }
        let narrow_size = self.func[node.inst].mem().first().map(|mem| mem.size);
        let size = narrow_size.unwrap_or(node.ty.bits() / u8::BITS);
        let flags = MemFlags::LOAD | MemFlags::INVARIANT;
        let mem = MemOperand::new(flags, space::BUFFER_RESOURCE, size, size.min(WORD_BYTES));
        let split = self.split_scalar_offset(node.args[1], size.min(WORD_BYTES), Sum::InBounds);
        let resource = self.value(node.args[0]);
        let addend = split.base.map(|addend| self.value(addend));
        self.scalar_load(node.result, ScalarAddress { base: resource, addend, offset: split.offset }, mem);
    }

    pub(super) fn buffer_access(&mut self, node: &Node, access: BufferAccess) {
        let operands = BufferOperands::new(access, node.args.iter().copied());
        let mem = self.func[node.inst].mem()[0];
        let goes_to_lds = access.kind == BufferKind::LoadLds;
        let range = if goes_to_lds { NO_OFFSET } else { self.gpu.offset_range(space::BUFFER_RESOURCE) };
        let split = self.split_offset(operands.offset, range, Sum::InBounds);
        let vector_address = self.index_and_offset(operands.index, split.base);
        let opcode = with_vector_address(self.buffer_opcode(node, &mem), operands.index, split.base);
        let opcode = opcode.expect("the instruction has this addressing mode");
        // Only this form says that its scalar offset must be a register.
        let wide_form = opcode.with_variant(Variant::VBUFFER, true).filter(|wide| wide.is_available(&self.gpu));
        let opcode = wide_form.unwrap_or(opcode);

        let words = mem.size / WORD_BYTES;
        let dst = match access.kind {
            _ if opcode.desc().def_count() == 0 => None,
            // A compare-exchange returns the old value in the first half of its data.
            BufferKind::CmpSwap => Some(self.temp(Bank::Vgpr, 2 * words)),
            _ => Some(node.result),
        };
        let mut draft = self.draft(opcode, dst);
        if let Some(vector_address) = vector_address {
            draft.set(Vaddr, vector_address);
        }
        draft.set(Srsrc, self.value(operands.resource));
        let takes_constant = draft.inst.desc().operand(Soffset).is_some_and(|info| info.accepts_inline_constant());
        let scalar_offset = match self.value(operands.scalar_offset) {
            Value::Bits(0) | Value::Undef if !takes_constant => phys(Reg::NULL).into(),
            value => value,
        };
        draft.set(Soffset, scalar_offset);
        draft.imm(Offset, split.offset);
        let policy = self.func.int_of(operands.policy).unwrap_or(0);
        draft.imm(Cpol, policy & self.gpu.limits().cache_policy_bits);
        if policy & self.gpu.limits().swizzle_bit != 0 {
            draft.imm_if_present(Swz, 1);
        }

        if let Some(data) = operands.data {
            if goes_to_lds {
                let lds_address = self.value(data);
                return self.finish_load_to_lds(&mut draft, lds_address, mem);
            }
            // An atomic that returns has its data in the register of its result.
            let name = if draft.inst.has(Vdata) { Vdata } else { DstIn };
            draft.set(name, self.stored(data, mem.size));
        }
        self.finish_access(&mut draft, &[mem]);
        if let Some(both_values) = dst
            && access.kind == BufferKind::CmpSwap
        {
            self.assign(node.result, Value::from(both_values).words(0, words));
        }
    }

    fn buffer_opcode(&self, node: &Node, mem: &MemOperand) -> Opcode {
        if node.result_if_any().is_some_and(|result| self.facts[result].is_sign_extended) {
            return accesses::opcode(
                &self.gpu,
                space::BUFFER_RESOURCE,
                Direction::SignedLoad,
                Width::of_bytes(mem.size),
            );
        }
        self.chosen_opcode(node)
    }

    /// The vector address that holds whichever of the two an access has.
    fn index_and_offset(&mut self, index: Option<VReg>, offset: Option<VReg>) -> Option<Value> {
        let index = index.map(|index| self.word(index, 0));
        let offset = offset.map(|offset| self.word(offset, 0));
        match (index, offset) {
            (Some(index), Some(offset)) => Some(self.tuple(Bank::Vgpr, &[index, offset])),
            _ => index.or(offset),
        }
    }
}
