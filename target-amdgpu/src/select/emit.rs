//! Emits machine instructions, moves and tuples.

use comber_amdgpu_mc::imm::mods;
use comber_amdgpu_mc::{Opcode, OperandName, op};
use comber_mir::{Block, G, Inst, Operand, RegOperand, SubReg, VReg};
use smallvec::SmallVec;

use super::draft::{SOURCES, Source, SourceList, result_bank};
use super::{Selector, Value};
use crate::info::instr::{InPlace, bank_of};
use crate::info::operations::{Operation, Sources};
use crate::info::registers::{Bank, M0, WIDEST_TUPLE, bank_of_class, units_of_class};

/// What a register's class says.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub bank: Bank,
    pub words: u32,
}

/// A move of a value into a bank, which a block makes once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct SharedMove {
    pub block: Block,
    pub value: Value,
    pub bank: Bank,
    pub words: u32,
}

/// The instruction of a shared move.
#[derive(Clone, Copy)]
pub(super) struct PlacedMove {
    pub inst: Inst,
    /// The generation that last put it in its place, or zero.
    pub generation: u32,
}

impl Selector<'_, '_> {
    pub(super) fn temp(&mut self, bank: Bank, words: u32) -> VReg {
        self.func.new_vreg_in(self.gpu.class(bank, words))
    }

    /// The shape of a register that has its class.
    #[inline]
    pub(super) fn shape(&self, reg: VReg) -> Shape {
        let class = self.func.class(reg).expect("the register has a class");
        Shape { bank: bank_of_class(class), words: u32::from(units_of_class(class)).div_ceil(2) }
    }

    pub(super) fn bank_of(&self, value: Value) -> Option<Bank> {
        if let Value::Reg(reg) = value { bank_of(self.func, reg) } else { None }
    }

    /// Emits an instruction whose first operands are these, in the table's order, and are legal.
    pub(super) fn insert(&mut self, opcode: Opcode, operands: &[Operand]) -> Inst {
        InPlace::filled(opcode, operands, self.func).hand_over(&self.gpu, self.func, self.at, self.loc)
    }

    pub(super) fn copy(&mut self, to: impl Into<comber_mir::Reg>, from: RegOperand) -> Inst {
        self.func.insert(self.at, G::Copy, &[Operand::def(to), from.into()], self.loc)
    }

    /// Defines a register of any bank as a value.
    pub(super) fn assign(&mut self, dst: VReg, value: Value) -> Inst {
        match value {
            Value::Reg(reg) => self.copy(dst, reg),
            Value::Undef => self.func.insert(self.at, G::ImplicitDef, &[Operand::def(dst)], self.loc),
            Value::Bits(bits) => self.assign_constant(dst, bits),
        }
    }

    fn assign_constant(&mut self, dst: VReg, bits: u64) -> Inst {
        let Shape { bank, words } = self.shape(dst);
        let opcode = match (bank, words) {
            (Bank::Sgpr, 1) => op::S_MOV_B32,
            (Bank::Sgpr, 2) => op::S_MOV_B64_IMM_PSEUDO,
            (Bank::Vgpr, 1) => op::V_MOV_B32_e32,
            (Bank::Vgpr, 2) => op::V_MOV_B64_PSEUDO,
            (Bank::Agpr, _) => {
                let vector = self.in_bank(Value::Bits(bits), Bank::Vgpr, words);
                return self.copy(dst, vector);
            }
            _ => {
                // A wider constant is a splat of its low word.
                let word = Value::from(bits as u32);
                return self.reg_sequence(dst, &[(word, 1); WIDEST_TUPLE as usize][..words as usize]);
            }
        };
        let immediate = if words == 1 { (bits as i32).into() } else { bits as i64 };
        self.insert(opcode, &[dst.into(), immediate.into()])
    }

    /// A register of a bank that holds a value, moved there right here if need be.
    pub(super) fn in_bank(&mut self, value: Value, bank: Bank, words: u32) -> RegOperand {
        match value {
            Value::Reg(reg) if bank_of(self.func, reg) == Some(bank) && reg.vreg().is_some() => reg,
            _ => {
                let dst = self.temp(bank, words);
                self.assign(dst, value);
                RegOperand::new(dst)
            }
        }
    }

    /// Like [`Self::in_bank`], but a block makes each move once, before its first user; and a loop gets its constants
    /// beforehand, since the allocator can always make them again.
    pub(super) fn shared_in_bank(&mut self, value: Value, bank: Bank, words: u32) -> RegOperand {
        let is_constant = matches!(value, Value::Bits(_));
        let is_generic = matches!(value, Value::Reg(reg) if reg.vreg().is_some_and(|reg| self.facts[reg].is_needed));
        if words > 2 || !(is_constant || is_generic) {
            return self.in_bank(value, bank, words);
        }
        let preheader = if is_constant { self.preheaders[self.block()] } else { None };
        let key = SharedMove { block: preheader.unwrap_or(self.block()), value, bank, words };
        let generation = self.generation;
        let PlacedMove { inst, generation: placed_in } = match self.moves.get_mut(&key) {
            Some(placed) => std::mem::replace(placed, PlacedMove { generation, ..*placed }),
            None => {
                let dst = self.temp(bank, words);
                let inst = self.assign(dst, value);
                self.moves.insert(key, PlacedMove { inst, generation });
                PlacedMove { inst, generation: 0 }
            }
        };
        // Selection goes backwards, so each new user is the first so far.
        if placed_in != generation {
            let before_loop = preheader.map(|block| self.func.after_phis(block));
            self.func.move_to(inst, before_loop.unwrap_or(self.at));
        }
        RegOperand::new(self.func[inst].result())
    }

    pub(super) fn in_m0(&mut self, value: Value) -> RegOperand {
        let scalar = self.in_bank(value, Bank::Sgpr, 1);
        self.copy(M0, scalar);
        RegOperand::new(M0)
    }

    /// Defines a tuple from values and their widths in words.
    pub(super) fn reg_sequence(&mut self, dst: VReg, parts: &[(Value, u32)]) -> Inst {
        let bank = self.shape(dst).bank;
        let mut operands = SmallVec::<[Operand; 1 + 2 * WIDEST_TUPLE as usize]>::new();
        operands.push(Operand::def(dst));
        let mut first = 0;
        for &(value, words) in parts {
            if value != Value::Undef {
                operands.push(self.in_bank(value, bank, words).into());
                operands.push(SubReg::words(first, words).into());
            }
            first += words;
        }
        self.func.insert(self.at, G::RegSequence, &operands, self.loc)
    }

    /// Single words side by side, in a register of a bank.
    pub(super) fn tuple(&mut self, bank: Bank, words: &[Value]) -> Value {
        let dst = self.temp(bank, words.len() as u32);
        self.join_words(dst, words);
        dst.into()
    }

    /// Defines a tuple from single words.
    pub(super) fn join_words(&mut self, dst: VReg, words: &[Value]) {
        let parts = self.scratch.collect(words.iter().map(|&word| (word, 1)));
        self.reg_sequence(dst, &parts);
    }

    /// Defines a register by calling `define` on each of its words.
    pub(super) fn word_by_word(&mut self, dst: VReg, words: u32, mut define: impl FnMut(&mut Self, VReg, u32)) {
        if words == 1 {
            return define(self, dst, 0);
        }
        let mut parts = self.scratch.list_for(words as usize);
        for word in 0..words {
            let part = self.temp(self.shape(dst).bank, 1);
            define(self, part, word);
            parts.push((part.into(), 1));
        }
        self.reg_sequence(dst, &parts);
    }

    pub(super) fn emit_with_mods(&mut self, opcode: Opcode, dst: VReg, sources: &[Source]) -> Inst {
        let mut draft = self.draft_with(opcode, dst, sources);
        self.finish(&mut draft)
    }

    pub(super) fn emit(&mut self, opcode: Opcode, dst: VReg, sources: &[Value]) -> Inst {
        let mut draft = self.draft(opcode, Some(dst));
        for (&value, (name, _)) in sources.iter().zip(SOURCES) {
            draft.set(name, value);
        }
        self.finish(&mut draft)
    }

    /// Emits an instruction with a new register for its result.
    pub(super) fn compute(&mut self, opcode: Opcode, sources: &[Value]) -> Value {
        let info = &opcode.desc().operands()[0];
        let dst = self.temp(result_bank(info), info.bits_on(&self.gpu).div_ceil(32));
        self.emit(opcode, dst, sources);
        dst.into()
    }

    /// Computes a lane mask, by the one of two opcodes that suits the wave size.
    pub(super) fn mask_op(&mut self, b32: Opcode, b64: Opcode, sources: &[Value]) -> Value {
        self.compute(self.gpu.mask_op(b32, b64), sources)
    }

    /// Emits a row of the table of operations: its scalar instruction if `dst` is in SGPRs and it has one.
    pub(super) fn emit_operation(&mut self, operation: &Operation, dst: VReg, sources: &[Value]) -> Inst {
        if let Some(opcode) = operation.scalar
            && self.shape(dst).bank == Bank::Sgpr
        {
            return self.emit(opcode, dst, sources);
        }
        match (operation.sources, sources) {
            (Sources::Same, _) => self.emit(operation.vector, dst, sources),
            (Sources::Reversed, &[first, second]) => self.emit(operation.vector, dst, &[second, first]),
            _ => self.emit_vector_operation(operation, dst, sources.iter().map(|&value| value.into()).collect()),
        }
    }

    /// Emits a row's vector instruction, given the operands in the generic order.
    pub(super) fn emit_vector_operation(&mut self, operation: &Operation, dst: VReg, mut sources: SourceList) -> Inst {
        match operation.sources {
            Sources::Same | Sources::Clamped => {}
            Sources::Reversed => sources.reverse(),
            Sources::Twice => sources.push(sources[0]),
            Sources::SecondNegated if operation.from.is_vector() => sources[1].mods ^= mods::NEG | mods::NEG_HI,
            Sources::SecondNegated => sources[1].mods ^= mods::NEG,
            Sources::LowField(width) => sources.extend([0, width].map(|number| Source::from(Value::from(number)))),
            Sources::EachWord => unreachable!("selection splits a long operation before it looks for a vector row"),
        }
        let mut draft = self.draft_with(operation.vector, dst, &sources);
        if operation.sources == Sources::Clamped {
            draft.imm(OperandName::Clamp, 1);
        }
        self.finish(&mut draft)
    }
}
