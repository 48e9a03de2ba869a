//! Loads, stores, atomics and fences.

use comber_amdgpu_mc::OperandName::*;
use comber_amdgpu_mc::imm::cpol;
use comber_amdgpu_mc::{Flags, Opcode, OperandName, Operation, Variant, op};
use comber_mir::{G, MemFlags, MemOperand, Result, VReg};

use super::address::{NO_OFFSET, Split, Sum, with_mode};
use super::draft::Draft;
use super::{Node, Selector, Value};
use crate::info::accesses::{self, Direction, Width};
use crate::info::gpu::space;
use crate::info::registers::{Bank, WORD_BYTES};
use crate::intrinsics::{AccessOpcodes, named_opcode};

/// An LDS access in two parts counts its offsets in parts, and the second offset has eight bits.
const LAST_FIRST_PART: i64 = u8::MAX as i64 - 1;

#[derive(Clone, Copy)]
pub(super) struct ScalarAddress {
    /// A pointer, or a buffer's resource.
    pub base: Value,
    pub addend: Option<Value>,
    pub offset: i64,
}

impl ScalarAddress {
    pub fn of(base: Value) -> Self {
        ScalarAddress { base, addend: None, offset: 0 }
    }
}

/// The operand that has the data of a store or an atomic.
fn data_operand(mem: &MemOperand) -> OperandName {
    if mem.space == space::LOCAL { Data0 } else { Vdata }
}

/// Whether an LDS compare-exchange takes the new value before the expected one.
fn takes_replacement_first(opcode: Opcode) -> bool {
    use Operation::*;
    matches!(opcode.desc().operation, DS_CMPSTORE_B32 | DS_CMPSTORE_B64 | DS_CMPSTORE_RTN_B32 | DS_CMPSTORE_RTN_B64)
}

impl<'a> Selector<'_, 'a> {
    pub(super) fn finish_access(&mut self, draft: &mut Draft<'a>, mem: &[MemOperand]) {
        if draft.inst.desc().is(Flags::ATOMIC_RETURN) {
            // An LDS atomic has no cache policy. Its opcode alone says that it returns.
            draft.imm_if_present(Cpol, cpol::GLC);
        }
        let inst = self.finish(draft);
        self.func.set_mem(inst, mem);
    }

    pub(super) fn memory(&mut self, node: &Node) {
        let mem = self.func[node.inst].mem()[0];
        let is_in_two_parts = mem.space == space::LOCAL && matches!(mem.size, 8 | 16) && mem.align == mem.size / 2;
        let mut draft = match node.opcode {
            G::Fence => self.draft(op::ATOMIC_FENCE, None),
            G::Load if self.is_scalar(node.result) => return self.uniform_load(node.result, node.args[0], mem),
            G::Load if let Some(&half) = self.joined_loads.get(&node.result) => self.half_load(node, half),
            G::Load if is_in_two_parts => self.load_two_parts(node, mem.align),
            G::Load => self.load(node, &mem),
            G::Store if is_in_two_parts => self.store_two_parts(node, mem.align),
            G::Store => self.store(node, &mem),
            G::CmpXchg => self.compare_exchange(node, &mem),
            _ => self.atomic_update(node, &mem),
        };
        self.finish_access(&mut draft, &[mem]);
    }

    fn load_direction(&self, result: VReg) -> Direction {
        if self.facts[result].is_sign_extended { Direction::SignedLoad } else { Direction::Load }
    }

    fn load(&mut self, node: &Node, mem: &MemOperand) -> Draft<'a> {
        let opcode =
            accesses::opcode(&self.gpu, mem.space, self.load_direction(node.result), Width::of_bytes(mem.size));
        self.address(opcode, Some(node.result), node.args[0], mem.space)
    }

    pub(super) fn transposing_load(&mut self, node: &Node, opcode: Opcode) {
        let mem = self.func[node.inst].mem()[0];
        let mut draft = self.address(opcode, Some(node.result), node.args[0], mem.space);
        self.finish_access(&mut draft, &[mem]);
    }

    fn store(&mut self, node: &Node, mem: &MemOperand) -> Draft<'a> {
        let opcode = accesses::opcode(&self.gpu, mem.space, Direction::Store, Width::of_bytes(mem.size));
        let mut draft = self.address(opcode, None, node.args[1], mem.space);
        draft.set(data_operand(mem), self.stored(node.args[0], mem.size));
        draft
    }

    /// The data of a store. A narrow one ignores what lies above its bytes.
    pub(super) fn stored(&mut self, value: VReg, size: u32) -> Value {
        if size >= WORD_BYTES {
            return self.value(value);
        }
        let field = self.field_source(value, 0, 8 * size);
        if field.bit_in_word() == 0 { self.word_with(field) } else { self.word(value, 0) }
    }

    /// A load from LDS whose two halves are aligned apart.
    fn load_two_parts(&mut self, node: &Node, part_bytes: u32) -> Draft<'a> {
        let opcode = if part_bytes == WORD_BYTES { op::DS_READ2_B32_gfx9 } else { op::DS_READ2_B64_gfx9 };
        self.two_part_address(opcode, Some(node.result), node.args[0], part_bytes.into())
    }

    fn store_two_parts(&mut self, node: &Node, part_bytes: u32) -> Draft<'a> {
        let opcode = if part_bytes == WORD_BYTES { op::DS_WRITE2_B32_gfx9 } else { op::DS_WRITE2_B64_gfx9 };
        let part_words = part_bytes / WORD_BYTES;
        let mut draft = self.two_part_address(opcode, None, node.args[1], part_bytes.into());
        draft.set(Data0, self.words(node.args[0], 0, part_words));
        draft.set(Data1, self.words(node.args[0], part_words, part_words));
        draft
    }

    fn two_part_address(&mut self, opcode: Opcode, dst: Option<VReg>, address: VReg, part_bytes: i64) -> Draft<'a> {
        let mut split = self.split_offset(address, 0..=LAST_FIRST_PART * part_bytes, Sum::Wrapping);
        if split.offset % part_bytes != 0 {
            split = Split::whole(address);
        }
        let first_part = split.offset / part_bytes;
        let mut draft = self.draft(opcode, dst);
        draft.set(Vaddr, self.lds_base(split));
        draft.imm(Offset0, first_part).imm(Offset1, first_part + 1);
        draft
    }

    /// The opcode that legalization chose, in the form that returns a value only if that is needed.
    pub(super) fn chosen_opcode(&self, node: &Node) -> Opcode {
        let opcodes = AccessOpcodes::of(&self.func[node.inst]).expect("legalization chose them");
        let is_needed = node.result_if_any().is_some_and(|result| self.facts[result].is_needed);
        if is_needed { opcodes.if_result_used } else { opcodes.if_result_unused }
    }

    fn atomic_address(&mut self, node: &Node, mem: &MemOperand) -> Draft<'a> {
        let opcode = self.chosen_opcode(node);
        let dst = if opcode.desc().def_count() > 0 { Some(node.result) } else { None };
        self.address(opcode, dst, node.args[0], mem.space)
    }

    fn atomic_update(&mut self, node: &Node, mem: &MemOperand) -> Draft<'a> {
        let mut draft = self.atomic_address(node, mem);
        draft.set(data_operand(mem), self.value(node.args[1]));
        draft
    }

    fn compare_exchange(&mut self, node: &Node, mem: &MemOperand) -> Draft<'a> {
        let mut draft = self.atomic_address(node, mem);
        let expected = self.value(node.args[1]);
        let replacement = self.value(node.args[2]);
        if mem.space != space::LOCAL {
            let words = mem.size / WORD_BYTES;
            let data = self.temp(Bank::Vgpr, 2 * words);
            self.reg_sequence(data, &[(replacement, words), (expected, words)]);
            draft.set(Vdata, data.into());
        } else if takes_replacement_first(draft.inst.opcode) {
            draft.set(Data0, replacement).set(Data1, expected);
        } else {
            draft.set(Data0, expected).set(Data1, replacement);
        }
        draft
    }

    /// Splits the address of a scalar load. The hardware drops the low bits of each part, so the offset must be aligned
    /// by itself.
    pub(super) fn split_scalar_offset(&self, address: VReg, align: u32, sum: Sum) -> Split {
        let split = self.split_offset(address, self.gpu.facts().offsets.scalar.clone(), sum);
        if split.offset % i64::from(align) == 0 { split } else { Split::whole(address) }
    }

    fn uniform_load(&mut self, dst: VReg, pointer: VReg, mem: MemOperand) {
        if mem.space == space::CONSTANT_32BIT {
            let base = self.widened_address(pointer, Bank::Sgpr);
            return self.scalar_load(dst, ScalarAddress::of(base), mem);
        }
        let align = mem.size.min(WORD_BYTES);
        let Split { base, offset } = self.split_scalar_offset(pointer, align, Sum::Wrapping);
        let base = base.expect("only a 32-bit address can be all offset");
        let address = if let Some([scalar, addend]) = self.scalar_plus_word(base)
            && self.known(addend).is_some_and(|known| known.trailing_zeros() >= align.ilog2())
        {
            ScalarAddress { base: self.value(scalar), addend: Some(self.word(addend, 0)), offset }
        } else {
            ScalarAddress { base: self.value(base), addend: None, offset }
        };
        self.scalar_load(dst, address, mem);
    }

    /// Loads from an address, or from a buffer if `mem` says so.
    pub(super) fn scalar_load(&mut self, dst: VReg, address: ScalarAddress, mem: MemOperand) {
        let words = mem.size / WORD_BYTES;
        let mut opcode = accesses::scalar_load(mem.space, self.load_direction(dst), mem.size);
        if words == 3 && !opcode.is_available(&self.gpu) {
            let pair = self.scalar_load_part(address, mem, 0, 2);
            let last = self.scalar_load_part(address, mem, 2, 1);
            self.reg_sequence(dst, &[(pair, 2), (last, 1)]);
            return;
        }
        if address.addend.is_some() {
            opcode = with_mode(opcode, Variant::SOFFSET);
        }
        // A load that is replayed after a fault must find its address intact.
        if self.gpu.xnack().may_be_on() && words > 1 {
            opcode = with_mode(opcode, Variant::EARLY_CLOBBER);
        }
        let mut draft = self.draft(opcode, Some(dst));
        draft.set(Sbase, address.base).imm(Offset, address.offset);
        if let Some(addend) = address.addend {
            draft.set(Soffset, addend);
        }
        self.finish_access(&mut draft, &[mem]);
    }

    fn scalar_load_part(&mut self, mut address: ScalarAddress, mem: MemOperand, first: u32, words: u32) -> Value {
        let part = self.temp(Bank::Sgpr, words);
        address.offset += i64::from(first * WORD_BYTES);
        self.scalar_load(part, address, mem.part(first * WORD_BYTES, words * WORD_BYTES));
        part.into()
    }

    /// Its arguments are the source, the LDS address, the size, the offset and the cache policy.
    pub(super) fn global_load_to_lds(&mut self, node: &Node) -> Result<()> {
        let data = &self.func[node.inst];
        let opcode = data.args().last().copied().and_then(named_opcode).expect("legalization chose it");
        let mem = data.mem()[0];
        // The instruction's offset counts for both sides, so it can take nothing from the source's address.
        let mut draft = self.global_access(opcode, None, node.args[0], NO_OFFSET);
        let lds_address = self.value(node.args[1]);
        let offset = self.constant(node.args[3])?;
        let cache_policy = self.constant(node.args[4])?;
        draft.imm(Offset, offset);
        draft.imm(Cpol, cache_policy & self.gpu.limits().cache_policy_bits);
        self.finish_load_to_lds(&mut draft, lds_address, mem);
        Ok(())
    }

    pub(super) fn finish_load_to_lds(&mut self, draft: &mut Draft<'a>, lds_address: Value, load: MemOperand) {
        self.in_m0(lds_address);
        self.finish_access(draft, &[load, MemOperand::new(MemFlags::STORE, space::LOCAL, 0, 1)]);
    }
}
