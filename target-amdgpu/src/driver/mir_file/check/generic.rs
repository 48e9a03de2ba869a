//! The rules for code that has not been selected.

use comber_mir::{CallingConv, G, InstData, Operand, RegFlags, RegOperand, Type, VReg};

use super::{Checker, MISFIT, Verdict, require};
use crate::driver::form::Form;
use crate::info::gpu::space;
use crate::info::registers::{Bank, CLASSES, LANE_MASK, bank_of_class};

pub(super) const WORD_BITS: u32 = 32;
const WIDEST_TUPLE_BITS: u32 = 1024;
const WIDEST_VECTOR_ACCESS: u32 = 16;
/// The operands of an atomic operation before legalization, which adds the two opcodes that can do it.
const ATOMIC_OPERANDS: usize = 3;
const ATOMIC_OPCODES: usize = 2;

const WRONG_SIZE: &str = "the access has another size than its value";
const WRONG_SPACE: &str = "the address is not of the memory operand's space";

/// Whether one instruction moves this many bytes between memory and VGPRs.
pub(super) fn is_vector_access_size(bytes: u32) -> bool {
    matches!(bytes, 1 | 2 | 4 | 8 | 12 | WIDEST_VECTOR_ACCESS)
}

/// Whether one instruction loads this many bytes into SGPRs.
pub(super) fn is_scalar_access_size(bytes: u32) -> bool {
    matches!(bytes, 4 | 8 | 12 | 16 | 32 | 64)
}

pub(super) fn are_registers(operands: &[Operand]) -> bool {
    operands.iter().all(|operand| operand.vreg().is_some())
}

impl Checker<'_, '_> {
    pub(super) fn generic_inst(&self, data: &InstData) -> Verdict {
        let opcode = data.generic().ok_or("a machine instruction comes before selection")?;
        require(self.may_occur(opcode), "this opcode cannot occur at this point of the pipeline")?;
        let is_whole =
            |reg: RegOperand| reg.sub.is_whole() && !reg.flags.intersects(RegFlags::IMPLICIT | RegFlags::UNDEF);
        require(data.regs().all(is_whole), "generic code has a sub-register, or an implicit or undefined operand")?;
        for reg in data.results().chain(data.uses()) {
            self.value_type(self.func.ty(reg))?;
        }
        for reg in data.results() {
            self.class(reg)?;
        }
        self.operands(opcode, data)
    }

    fn operands(&self, opcode: G, data: &InstData) -> Verdict {
        let ty = |reg: VReg| self.func.ty(reg);
        match opcode {
            G::Intrinsic => self.intrinsic(data),
            G::InlineAsm => {
                self.inline_assembly(data)?;
                require(are_registers(&data.args()[1..]), MISFIT)
            }
            G::Call => self.call(data),
            G::Return => self.return_values(data),
            G::Load | G::Store => self.load_or_store(data),
            G::AtomicRmw | G::CmpXchg => self.atomic(data),
            G::Copy => require(ty(data.result()).bits() == ty(data.arg(0)).bits(), MISFIT),
            G::FrameIndex | G::DynAlloca => require(self.is_address(ty(data.result()), space::PRIVATE), MISFIT),
            G::UAddO | G::SAddO | G::USubO | G::SSubO | G::UMulO | G::SMulO => {
                let overflow = ty(data.result()).with_element(Type::I1);
                require(data.results().last().map(ty) == Some(overflow), MISFIT)
            }
            G::ActiveLanes | G::NarrowLanes | G::SetLanes => {
                require(data.results().chain(data.uses()).all(|reg| ty(reg) == Type::I1), MISFIT)
            }
            G::Merge => require(data.uses().all(|part| ty(part).bits() > 0), MISFIT),
            G::ExtractValue => require(self.member(data, data.imm_arg(1)) == Some(ty(data.result())), MISFIT),
            G::InsertValue => require(self.member(data, data.imm_arg(2)) == Some(ty(data.arg(1))), MISFIT),
            G::Build if ty(data.result()).is_composite() => self.composite(data),
            _ => Ok(()),
        }
    }

    fn may_occur(&self, opcode: G) -> bool {
        use G::*;
        match opcode {
            RegSequence | InsertSubreg | SubregToReg | Kill | Bundle | LoadImm | Swap | Spill | Reload => false,
            ImplicitDef | Debug | Marker => false,
            ActiveLanes | NarrowLanes | SetLanes | BrAnyLane | Park | ParkedLanes => self.form >= Form::Structured,
            LifetimeStart | LifetimeEnd => self.form < Form::Legal,
            Switch => self.form < Form::SwitchesLowered,
            MemCopy | MemMove | MemSet | MaskedLoad | MaskedStore | DynAlloca => self.form < Form::Legal,
            Build | ExtractElement | InsertElement | Shuffle | ExtractValue | InsertValue => self.form < Form::Legal,
            _ => true,
        }
    }

    fn value_type(&self, ty: Type) -> Verdict {
        require(ty != Type::VOID, "a value has no type")?;
        let is_legal = !ty.is_composite() && !ty.is_pointer() && ty.bits() <= WIDEST_TUPLE_BITS;
        require(is_legal || self.form < Form::Legal, "a value has a type that legalization removes")
    }

    /// Structurization gives each result the class of its bank and size.
    fn class(&self, reg: VReg) -> Verdict {
        let Some(class) = self.func.class(reg) else {
            return require(self.form < Form::Structured, "the result has no register class");
        };
        require(self.form >= Form::Structured, "the result has a register class before structurization")?;
        let ty = self.func.ty(reg);
        let fits = if ty == Type::I1 {
            class == LANE_MASK || class == self.gpu.class(Bank::Sgpr, self.gpu.mask_words())
        } else {
            let halves = u32::from(CLASSES[usize::from(class.0)].units);
            let expected = self.gpu.class(bank_of_class(class), ty.bits().div_ceil(WORD_BITS));
            class != LANE_MASK
                && bank_of_class(class) != Bank::Agpr
                && halves == u32::from(CLASSES[usize::from(expected.0)].units)
        };
        require(fits, "the register class does not fit the result's type")
    }

    /// An address is a pointer until legalization, and then an integer of that size.
    fn is_address(&self, ty: Type, space: u8) -> bool {
        let pointer = self.info.layout.pointer(space);
        ty == pointer || (self.form >= Form::Legal && ty == Type::int(pointer.bits()))
    }

    fn member(&self, data: &InstData, index: i64) -> Option<Type> {
        let (member, _) = self.info.types.member(self.func.ty(data.arg(0)), index as u64)?;
        Some(member)
    }

    fn composite(&self, data: &InstData) -> Verdict {
        let whole = self.func.ty(data.result());
        require(data.uses().count() as u64 == self.info.types.member_count(whole), MISFIT)?;
        for (index, part) in (0..).zip(data.uses()) {
            let member = self.info.types.member(whole, index).map(|(ty, _)| ty);
            require(member == Some(self.func.ty(part)), MISFIT)?;
        }
        Ok(())
    }

    fn call(&self, data: &InstData) -> Verdict {
        let callee = data.args()[0].vreg().map(|callee| self.func.ty(callee));
        require(callee.is_some_and(|ty| ty.bits() == u64::BITS && !ty.is_vector()), "the callee is no address")?;
        let rest = &data.args()[1..];
        if self.form < Form::CallsLowered {
            // The arguments are followed by numbers that say how they are passed.
            let argument_count = data.uses().count() - 1;
            let passing = &rest[argument_count..];
            return require(data.defs().len() <= 1 && passing.iter().all(|operand| operand.imm().is_some()), MISFIT);
        }
        let is_word = |reg| self.func.ty(reg).bits() == WORD_BITS;
        require(data.results().chain(data.uses().skip(1)).all(is_word), "a lowered call passes only words")?;
        self.call_arguments(rest)
    }

    fn return_values(&self, data: &InstData) -> Verdict {
        require(are_registers(data.args()) && data.defs().is_empty(), MISFIT)?;
        let signature = self.info.signature(self.func);
        let types = || data.uses().map(|reg| self.func.ty(reg));
        let is_callee = signature.conv == CallingConv::C;
        let words_from = if is_callee { Form::ArgumentsLowered } else { Form::Legal };
        let fits = if signature.result == Type::VOID {
            data.args().is_empty()
        } else if self.form >= words_from {
            types().all(|ty| ty.bits() == WORD_BITS)
        } else {
            types().all(|ty| ty == signature.result) && data.args().len() <= 1
        };
        require(fits, "the function does not return this")
    }

    fn load_or_store(&self, data: &InstData) -> Verdict {
        let is_load = data.opcode == G::Load;
        let operand_count = if is_load { 1 } else { 2 };
        require(data.args().len() == operand_count, MISFIT)?;
        let value = if is_load { data.result() } else { data.arg(0) };
        let mem = &data.mem()[0];
        let address = data.arg(data.args().len() - 1);
        require(self.is_address(self.func.ty(address), mem.space), WRONG_SPACE)?;
        let ty = self.func.ty(value);
        if self.form < Form::Legal {
            return require(u64::from(mem.size) == self.info.types.store_size(ty), WRONG_SIZE);
        }
        let bank = self.func.class(value).map(bank_of_class);
        let is_possible = match bank {
            Some(Bank::Sgpr) if is_load => is_scalar_access_size(mem.size),
            None if is_load => is_scalar_access_size(mem.size) || is_vector_access_size(mem.size),
            _ => is_vector_access_size(mem.size),
        };
        require(is_possible, "no instruction accesses this many bytes")?;
        require(self.fills(value, mem.size), WRONG_SIZE)
    }

    /// Whether a legal value is as many words as these bytes take.
    pub(super) fn fills(&self, value: VReg, bytes: u32) -> bool {
        let ty = self.func.ty(value);
        ty != Type::I1 && ty.bits().div_ceil(WORD_BITS) == bytes.div_ceil(WORD_BITS / u8::BITS)
    }

    fn atomic(&self, data: &InstData) -> Verdict {
        let mem = &data.mem()[0];
        let ty = self.func.ty(data.result());
        require(self.is_address(self.func.ty(data.arg(0)), mem.space), WRONG_SPACE)?;
        let is_alike = |reg| self.func.ty(reg).bits() == ty.bits();
        require(ty.bits() == mem.size.saturating_mul(u8::BITS) && data.uses().skip(1).all(is_alike), WRONG_SIZE)?;
        let (own, chosen) = data.args().split_at(ATOMIC_OPERANDS);
        require(data.uses().count() == own.iter().filter(|operand| operand.vreg().is_some()).count(), MISFIT)?;
        if self.form < Form::Legal {
            return require(chosen.is_empty(), MISFIT);
        }
        require(chosen.len() == ATOMIC_OPCODES, MISFIT)?;
        self.atomic_opcodes(data, mem.space)
    }
}
