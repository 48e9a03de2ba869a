//! Loads and stores of vector registers in the frame.

use comber_amdgpu_mc::OperandName::{Offset, Saddr, Soffset, Srsrc, Vdata, Vdst};
use comber_amdgpu_mc::{Opcode, Reg, Variant, op};
use comber_mir::{Function, Inst, MemFlags, MemOperand, Operand};

use crate::abi::convention::SCRATCH_RESOURCE;
use crate::info::accesses::{self, Width};
use crate::info::gpu::{Gpu, space};
use crate::info::instr::NewInst;
use crate::info::registers::{SCC, WORD_BYTES, phys};

/// The most registers that one access takes.
pub(super) const MAX_WORDS: u32 = 4;

/// SCC is taken to be live if so many instructions do not touch it.
const SCC_SEARCH: usize = 1024;

/// Which way a register's value goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Direction {
    Save,
    Restore,
}

/// An access to the frame that starts at `base`, or else at zero.
pub(super) struct FrameAccess {
    pub reg: Reg,
    pub base: Option<Reg>,
    pub offset: u32,
    pub direction: Direction,
}

impl FrameAccess {
    pub fn insert(mut self, gpu: &Gpu, func: &mut Function, next: Inst, temporary_sgpr: Reg) {
        let words = self.reg.dwords();
        let words_at_once = if gpu.has_buffer_stack() { 1 } else { words };
        let last_offset = self.offset + WORD_BYTES * (words - words_at_once);
        if !gpu.offset_range(space::PRIVATE).contains(&last_offset.into()) {
            self.compute_address(gpu, func, next, temporary_sgpr);
            self.base = Some(temporary_sgpr);
            self.offset = 0;
        }
        for first in (0..words).step_by(words_at_once as usize) {
            let reg = self.reg.slice(first, words_at_once);
            let part = FrameAccess { reg, offset: self.offset + WORD_BYTES * first, ..self };
            part.insert_one(gpu, func, next);
        }
    }

    fn insert_one(&self, gpu: &Gpu, func: &mut Function, next: Inst) {
        let (direction, flags) = match self.direction {
            Direction::Save => (accesses::Direction::Store, MemFlags::STORE),
            Direction::Restore => (accesses::Direction::Load, MemFlags::LOAD),
        };
        let words = self.reg.dwords();
        let mut access = self.with_base(gpu, accesses::opcode(gpu, space::PRIVATE, direction, Width::Words(words)));
        let data_operand = if access.has(Vdst) { Vdst } else { Vdata };
        access.set(data_operand, phys(self.reg)).set(Offset, i64::from(self.offset));
        let inst = access.insert_before(gpu, func, next);
        func.set_mem(inst, &[MemOperand::new(flags, space::PRIVATE, WORD_BYTES * words, WORD_BYTES)]);
    }

    /// An access with no vector address.
    fn with_base(&self, gpu: &Gpu, opcode: Opcode) -> NewInst {
        if gpu.has_buffer_stack() {
            let mut access = NewInst::new(opcode);
            access.set(Srsrc, phys(SCRATCH_RESOURCE));
            if let Some(base) = self.base {
                access.set(Soffset, phys(base));
            }
            return access;
        }
        let variant = if self.base.is_some() { Variant::SADDR } else { Variant::empty() };
        let opcode = opcode.sibling(opcode.desc().form, variant).expect("scratch has these addressing modes");
        let mut access = NewInst::new(opcode);
        if let Some(base) = self.base {
            access.set(Saddr, phys(base));
        }
        access
    }

    /// The sum is even, so a live SCC can wait in its low bit as the carry.
    fn compute_address(&self, gpu: &Gpu, func: &mut Function, next: Inst, sum: Reg) {
        let sum = Operand::from(phys(sum));
        let offset = Operand::Imm(i64::from(self.offset) << gpu.stack_shift());
        let low_bit = Operand::Imm(0);
        let keeps_scc = self.base.is_some() && is_scc_live(func, next);
        let mut emit = |opcode: Opcode, operands: &[Operand]| {
            NewInst::of(opcode, operands).insert_before(gpu, func, next);
        };
        match self.base.map(phys) {
            None => emit(op::S_MOV_B32, &[sum, offset]),
            Some(base) if keeps_scc => {
                emit(op::S_ADDC_U32, &[sum, base.into(), offset]);
                emit(op::S_BITCMP1_B32, &[sum, low_bit]);
                emit(op::S_BITSET0_B32, &[sum, low_bit, sum]);
            }
            Some(base) => emit(op::S_ADD_I32, &[sum, base.into(), offset]),
        }
    }
}

/// Whether SCC may be read from `first` on, before it is written. It is never live from one block into another.
fn is_scc_live(func: &Function, first: Inst) -> bool {
    let later = std::iter::successors(Some(first), |&inst| func.next(inst));
    for (distance, inst) in later.enumerate() {
        let mut mentions = func[inst].regs().filter(|reg| reg.phys() == Some(SCC)).peekable();
        if mentions.peek().is_some() {
            return mentions.any(|reg| reg.is_read());
        }
        if distance == SCC_SEARCH {
            return true;
        }
    }
    false
}
