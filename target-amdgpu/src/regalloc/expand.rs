//! Turns what allocation leaves into real instructions: copies, swaps, constants, spills and inline assembly.
//!
//! Needs allocated MIR. Neighbouring moves become one wider instruction where there is one. SCC keeps its value.

use comber_amdgpu_mc::OperandName::{Offset, Saddr, Vdata, Vdst};
use comber_amdgpu_mc::{Opcode, Reg, RegFile, ValueType, Variant, is_inline_constant, op};
use comber_mir::{Error, Function, G, Inst, InstFlags, MemFlags, MemOperand, Operand, RegFlags, Result};

use super::SpillLayout;
use crate::context::Context;
use crate::info::gpu::{Gpu, space};
use crate::info::instr::{NewInst, TargetInst};
use crate::info::registers::{SCC, mc_reg, phys};

/// Of one to four words, with a vector address.
const SCRATCH_LOADS: [Opcode; 4] =
    [op::SCRATCH_LOAD_DWORD, op::SCRATCH_LOAD_DWORDX2, op::SCRATCH_LOAD_DWORDX3, op::SCRATCH_LOAD_DWORDX4];
const SCRATCH_STORES: [Opcode; 4] =
    [op::SCRATCH_STORE_DWORD, op::SCRATCH_STORE_DWORDX2, op::SCRATCH_STORE_DWORDX3, op::SCRATCH_STORE_DWORDX4];

/// SCC is taken to be live if so many instructions do not touch it.
const SCC_SEARCH: usize = 1024;

pub(crate) fn expand_pseudos(func: &mut Function, cx: &mut Context, layout: &SpillLayout) -> Result<()> {
    let frame = super::frame::base(&cx.kernel);
    for block in func.layout().to_vec() {
        let mut next = func.first(block);
        while let Some(inst) = next {
            let (generic, opcode) = (func[inst].generic(), func[inst].mc());
            let mut expander = Expander { func, gpu: &cx.gpu, layout, frame, inst };
            generic.map_or(Ok(()), |generic| expander.expand(generic))?;
            if opcode == Some(op::SI_RETURN_TO_EPILOG) {
                expander.place_results();
            }
            // The flag has done its work, and LLVM's parser does not know it.
            func[inst].flags -= InstFlags::NO_MERGE;
            next = func.next(inst);
            let moves_nothing =
                || opcode == Some(op::V_MOV_B32_e32) && func[inst].args()[0].phys() == func[inst].defs()[0].phys();
            if func[inst].generic().is_some() || moves_nothing() {
                func.erase(inst);
            }
        }
    }
    Ok(())
}

struct Expander<'e, 'a> {
    func: &'e mut Function<'a>,
    gpu: &'e Gpu,
    layout: &'e SpillLayout,
    frame: Option<Reg>,
    inst: Inst,
}

fn is_scalar(reg: Reg) -> bool {
    !reg.is_vector()
}

impl Expander<'_, '_> {
    fn emit(&mut self, opcode: Opcode, operands: &[Operand]) {
        NewInst::of(opcode, operands).insert_before(self.gpu, self.func, self.inst);
    }

    /// The whole registers that an operand of `inst` lies in.
    fn reg(&self, inst: Inst, index: usize) -> Option<Reg> {
        self.func[inst].operands()[index].phys().map(mc_reg).map(|reg| reg.slice(0, reg.dwords()))
    }

    fn temporary_sgpr(&self) -> Reg {
        Reg::sgpr(self.layout.temporary_sgpr, 1)
    }

    /// Erases the next instruction if it has the same opcode as this one and passes a test.
    fn absorb_next<T>(&mut self, test: impl FnOnce(&Self, Inst) -> Option<T>) -> Option<T> {
        let next = self.func.next(self.inst).filter(|&next| self.func[next].opcode == self.func[self.inst].opcode)?;
        test(self, next).inspect(|_| self.func.erase(next))
    }

    fn expand(&mut self, opcode: G) -> Result<()> {
        let inst = self.inst;
        if opcode == G::InlineAsm {
            return super::inline_asm::expand(self.gpu, self.func, inst);
        }
        let Some((&second, first)) =
            self.func[inst].operands().get(1).and_then(|second| Some((second, self.reg(inst, 0)?)))
        else {
            return Err(Error::new(self.func[inst].loc, format!("cannot expand {}", opcode.name())));
        };
        match (opcode, self.reg(inst, 1), second.imm()) {
            (G::Swap, Some(other), _) => self.swap(first, other),
            (_, Some(source), _) => self.copy(first, source),
            (G::LoadImm, _, Some(value)) => self.load_immediate(first, value),
            (_, _, slot) => self.spill(first, slot.unwrap_or(0) as u32, opcode == G::Spill),
        }
        Ok(())
    }

    /// Moves the tuples that a shader returns down to the first registers, where its epilogue expects them.
    fn place_results(&mut self) {
        let (implicit, tuples): (Vec<_>, Vec<_>) =
            self.func[self.inst].regs().partition(|reg| reg.flags.contains(RegFlags::IMPLICIT));
        let tuples = tuples.into_iter().filter_map(|reg| reg.phys().map(mc_reg));
        let mut results = Vec::new();
        for (tuple, word) in tuples.flat_map(|tuple| (0..tuple.dwords()).map(move |word| (tuple, word))) {
            let home = Reg::new(tuple.file(), word, 1);
            if tuple.index() != 0 {
                self.move_word(home, tuple.dword(word));
            }
            results.push(phys(home).into());
        }
        results.extend(implicit.into_iter().map(Operand::from));
        self.func.rewrite(self.inst, self.func[self.inst].opcode, &results);
    }

    /// The instruction that moves a pair into these registers.
    fn pair_move(&self, to: Reg) -> Option<Opcode> {
        match to.file() {
            _ if !to.index().is_multiple_of(2) => None,
            RegFile::Vgpr => Some(op::V_MOV_B64_e32).filter(|opcode| opcode.is_available(self.gpu)),
            RegFile::Agpr => None,
            _ => Some(op::S_MOV_B64),
        }
    }

    fn copy(&mut self, mut to: Reg, mut from: Reg) {
        let pair_move = |this: &Self, to: Reg, from: Reg| {
            this.pair_move(to).filter(|_| from.index().is_multiple_of(2) && from.file() != RegFile::Agpr)
        };
        if to.dwords() == 1 && pair_move(self, to, from).is_some() {
            let continues = |this: &Self, next| {
                (this.reg(next, 0)? == to.dword(1) && this.reg(next, 1)? == from.dword(1)).then_some(())
            };
            if self.absorb_next(continues).is_some() {
                (to, from) = (to.slice(0, 2), from.slice(0, 2));
            }
        }
        let mut word = 0;
        while word < to.dwords() && to != from {
            let (to_rest, from_rest) = (to.dword(word), from.dword(word));
            match pair_move(self, to_rest, from_rest).filter(|_| word + 1 < to.dwords()) {
                Some(opcode) => {
                    self.emit(opcode, &[phys(to.slice(word, 2)).into(), phys(from.slice(word, 2)).into()]);
                    word += 1;
                }
                None => self.move_word(to_rest, from_rest),
            }
            word += 1;
        }
    }

    fn move_word(&mut self, to: Reg, from: Reg) {
        let opcode = match (to.file(), from.file()) {
            (RegFile::Agpr, RegFile::Agpr) => op::V_ACCVGPR_MOV_B32,
            (RegFile::Agpr, _) => op::V_ACCVGPR_WRITE_B32_e64,
            (_, RegFile::Agpr) => op::V_ACCVGPR_READ_B32_e64,
            (RegFile::Vgpr, _) => op::V_MOV_B32_e32,
            _ => op::S_MOV_B32,
        };
        self.emit(opcode, &[phys(to).into(), phys(from).into()]);
    }

    fn swap(&mut self, left: Reg, right: Reg) {
        if left.file() == RegFile::Vgpr {
            return self.emit(op::V_SWAP_B32, &[left, right, right, left].map(|reg| phys(reg).into()));
        }
        let temporary = if is_scalar(left) { self.temporary_sgpr() } else { Reg::vgpr(self.layout.temporary_vgpr, 1) };
        [(temporary, left), (left, right), (right, temporary)]
            .into_iter()
            .for_each(|(to, from)| self.move_word(to, from));
    }

    fn load_immediate(&mut self, to: Reg, value: i64) {
        if let Some(opcode) = self.pair_move(to) {
            let pair = self.absorb_next(|this, next| {
                let pair = this.func[next].imm_arg(0) << 32 | i64::from(value as u32);
                (this.reg(next, 0)? == to.dword(1) && is_inline_constant(pair, ValueType::I64)).then_some(pair)
            });
            if let Some(pair) = pair {
                return self.emit(opcode, &[phys(to.slice(0, 2)).into(), pair.into()]);
            }
        }
        match to.file() {
            RegFile::Agpr if is_inline_constant(value, ValueType::I32) => {
                self.emit(op::V_ACCVGPR_WRITE_B32_e64, &[phys(to).into(), value.into()])
            }
            RegFile::Agpr => {
                let temporary = self.temporary_sgpr();
                self.emit(op::S_MOV_B32, &[phys(temporary).into(), value.into()]);
                self.move_word(to, temporary);
            }
            _ => self
                .emit(if is_scalar(to) { op::S_MOV_B32 } else { op::V_MOV_B32_e32 }, &[phys(to).into(), value.into()]),
        }
    }

    fn spill(&mut self, reg: Reg, slot: u32, is_store: bool) {
        let layout = self.layout;
        match reg.file() {
            RegFile::Vgpr if slot < layout.spare_agprs => {
                let spare = Reg::agpr(layout.first_spare_agpr + slot, 1);
                if is_store { self.move_word(spare, reg) } else { self.move_word(reg, spare) }
            }
            RegFile::Vgpr => self.scratch(reg, slot, layout.vgpr_offset + 4 * (slot - layout.spare_agprs), is_store),
            RegFile::Agpr => self.scratch(reg, slot, layout.agpr_offset + 4 * slot, is_store),
            _ => _ = lane_move(self.gpu, layout, reg, slot, is_store).insert_before(self.gpu, self.func, self.inst),
        }
    }

    fn scratch(&mut self, reg: Reg, slot: u32, offset: u32, is_store: bool) {
        let mut words = 1;
        let continues = |this: &Self, next: Inst, words: u32| {
            let is_next_slot = this.func[next].operands()[1] == Operand::Imm((slot + words).into());
            (this.reg(next, 0)? == reg.dword(words) && is_next_slot).then_some(())
        };
        let may_widen = !self.gpu.features().aligned_vgpr_tuples || reg.index().is_multiple_of(2);
        while may_widen && words < 4 && self.absorb_next(|this, next| continues(this, next, words)).is_some() {
            words += 1;
        }
        let access = FrameAccess { reg: reg.slice(0, words), base: self.frame, offset, is_store };
        access.insert(self.gpu, self.func, self.inst, self.temporary_sgpr());
    }
}

/// Moves an SGPR to or from the lane that is its slot.
pub(crate) fn lane_move(gpu: &Gpu, layout: &SpillLayout, reg: Reg, slot: u32, is_store: bool) -> NewInst {
    let lanes = Operand::from(phys(Reg::vgpr(layout.lane_vgprs[(slot / gpu.wave_size()) as usize], 1)));
    let (scalar, lane) = (phys(reg).into(), Operand::Imm((slot % gpu.wave_size()).into()));
    match is_store {
        true => NewInst::of(op::V_WRITELANE_B32, &[lanes, scalar, lane, lanes]),
        false => NewInst::of(op::V_READLANE_B32, &[scalar, lanes, lane]),
    }
}

/// A load or a store of up to four vector registers, in the frame that starts at `base` or else at zero.
pub(crate) struct FrameAccess {
    pub reg: Reg,
    pub base: Option<Reg>,
    pub offset: u32,
    pub is_store: bool,
}

impl FrameAccess {
    pub fn insert(self, gpu: &Gpu, func: &mut Function, next: Inst, temporary_sgpr: Reg) {
        let FrameAccess { reg, mut base, mut offset, is_store } = self;
        if !gpu.offset_range(space::PRIVATE).contains(&offset.into()) {
            add_keeping_scc(gpu, func, next, temporary_sgpr, base, std::mem::take(&mut offset));
            base = Some(temporary_sgpr);
        }
        let opcode = if is_store { SCRATCH_STORES } else { SCRATCH_LOADS }[reg.dwords() as usize - 1];
        let variant = if base.is_some() { Variant::SADDR } else { Variant::empty() };
        let mut access =
            NewInst::new(opcode.sibling(opcode.desc().form, variant).expect("scratch has these addressing modes"));
        base.inspect(|&base| _ = access.set(Saddr, phys(base)));
        access.set(if is_store { Vdata } else { Vdst }, phys(reg)).set(Offset, i64::from(offset));
        let inst = access.insert_before(gpu, func, next);
        let flags = if is_store { MemFlags::STORE } else { MemFlags::LOAD };
        func.set_mem(inst, &[MemOperand::new(flags, space::PRIVATE, 4 * reg.dwords(), 4)]);
    }
}

/// The sum is even, so a live SCC can wait in its low bit as the carry.
fn add_keeping_scc(gpu: &Gpu, func: &mut Function, next: Inst, sum: Reg, base: Option<Reg>, offset: u32) {
    let (sum, offset, zero) = (Operand::from(phys(sum)), Operand::Imm(offset.into()), Operand::Imm(0));
    let Some(base) = base.map(|base| Operand::from(phys(base))) else {
        NewInst::of(op::S_MOV_B32, &[sum, offset]).insert_before(gpu, func, next);
        return;
    };
    let mut later = std::iter::successors(Some(next), |&inst| func.next(inst)).enumerate();
    let touches = |inst: Inst| func[inst].regs().filter(|reg| reg.phys() == Some(SCC)).map(|reg| reg.is_read()).max();
    let sequence: &[(Opcode, &[Operand])] =
        match later.find_map(|(distance, inst)| touches(inst).or((distance == SCC_SEARCH).then_some(true))) {
            Some(true) => &[
                (op::S_ADDC_U32, &[sum, base, offset]),
                (op::S_BITCMP1_B32, &[sum, zero]),
                (op::S_BITSET0_B32, &[sum, zero, sum]),
            ],
            _ => &[(op::S_ADD_I32, &[sum, base, offset])],
        };
    sequence.iter().for_each(|&(opcode, operands)| _ = NewInst::of(opcode, operands).insert_before(gpu, func, next));
}
