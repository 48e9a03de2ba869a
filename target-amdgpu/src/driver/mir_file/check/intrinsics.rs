//! The rules for calls of intrinsics, and for the opcodes that legalization names in generic instructions.

use comber_amdgpu_mc::{Flags, Opcode, OperandFlags, OperandInfo, OperandName, Variant};
use comber_mir::{InstData, MemOperand, Type};
use smallvec::SmallVec;

use super::generic::{WORD_BITS, are_registers, is_scalar_access_size, is_vector_access_size};
use super::{Checker, Verdict, require};
use crate::driver::form::Form;
use crate::info::accesses;
use crate::info::gpu::space;
use crate::info::occupancy::ADDRESSABLE_VGPRS;
use crate::intrinsics::{AccessOpcodes, BufferAccess, Builtin, Lowering, Role, Traits, named_opcode};

const MISFIT: &str = "the operands do not fit the intrinsic";
const WRONG_OPCODE: &str = "the opcode that it names cannot do this access";

/// A call of an intrinsic, with the types of its registers.
struct Call {
    callee: Builtin,
    results: SmallVec<[Type; 2]>,
    args: SmallVec<[Type; 8]>,
}

impl Call {
    fn fits_signature(&self) -> bool {
        self.callee.row().signature.fits(&self.results, &self.args)
    }

    /// Whether it fits its signature, where vectors of floats have become tuples of words.
    fn fits_in_words(&self) -> bool {
        let signature = &self.callee.row().signature;
        let floats = signature.fixed_result();
        let words = Type::I32.vector(floats.lanes() as u16);
        let mut args = self.args.clone();
        if let Some(accumulator) = args.get_mut(2).filter(|ty| **ty == words) {
            *accumulator = floats;
        }
        self.results[..] == [words] && signature.fits(&[floats], &args)
    }

    /// How many operands that name opcodes follow its arguments in legal code.
    fn opcode_count(&self) -> usize {
        match (self.callee, self.callee.row().lowering) {
            (_, Lowering::Buffer(_)) => 2,
            (
                Builtin::GlobalLoadLds | Builtin::LoadToLds | Builtin::GlobalLoadAsyncLds | Builtin::LoadAsyncToLds,
                _,
            ) => 1,
            _ => 0,
        }
    }

    /// Whether each register is as wide as the operand that it goes to. That is all that is left of a legal call's
    /// types.
    fn fits_instruction(&self, opcode: Opcode) -> bool {
        let row = self.callee.row();
        let desc = opcode.desc();
        let fits_role = |(role, &ty): (&Role, &Type)| match *role {
            Role::Operand(name) => desc.operand(name).is_some_and(|info| fits_operand(info, ty)),
            Role::Scaled(..) | Role::TwoBits(_) | Role::Unused => ty.is_int() && !ty.is_vector(),
            Role::M0 => ty.bits() == WORD_BITS,
            Role::Vcc => ty == Type::I1,
        };
        row.signature.has_arity(self.results.len(), self.args.len())
            && desc.operands().iter().zip(&self.results).all(|(info, &ty)| fits_operand(info, ty))
            && row.roles.iter().zip(&self.args).all(fits_role)
    }
}

fn fits_operand(info: &OperandInfo, ty: Type) -> bool {
    if info.flags.contains(OperandFlags::LANE_MASK) {
        return ty == Type::I1;
    }
    ty.bits() >= u16::BITS && ty.bits().max(WORD_BITS) == u32::from(info.bits).max(WORD_BITS)
}

impl Checker<'_, '_> {
    pub(super) fn intrinsic(&self, data: &InstData) -> Verdict {
        require(data.intrinsic().is_some(), MISFIT)?;
        let call = Call {
            callee: Builtin::of(data).ok_or("this instruction is no intrinsic")?,
            results: data.results().map(|reg| self.func.ty(reg)).collect(),
            args: data.uses().map(|reg| self.func.ty(reg)).collect(),
        };
        let (values, opcodes) = data.args()[1..].split_at(call.args.len());
        require(are_registers(values), MISFIT)?;
        if self.form >= Form::Legal {
            require(opcodes.len() == call.opcode_count(), MISFIT)?;
            self.legal_call(data, &call)?;
        } else {
            require(opcodes.is_empty() && call.fits_signature(), MISFIT)?;
        }
        match call.callee {
            Builtin::ScalarInput => self.input(data, self.gpu.limits().addressable_sgprs),
            Builtin::VectorInput => self.input(data, ADDRESSABLE_VGPRS),
            _ => Ok(()),
        }
    }

    /// An argument lies within its file of `file_size` registers, and in legal code is one of them.
    fn input(&self, data: &InstData, file_size: u32) -> Verdict {
        let words = self.func.ty(data.result()).bits().div_ceil(WORD_BITS);
        let first = self.func.bits_of(data.arg(1)).ok_or(MISFIT)?;
        require(first.saturating_add(words.into()) <= file_size.into(), MISFIT)?;
        require(words == 1 || self.form < Form::Legal, MISFIT)
    }

    /// Legalization has turned pointers into integers, and split what moves between lanes into words.
    fn legal_call(&self, data: &InstData, call: &Call) -> Verdict {
        use Builtin::*;
        let results = &call.results[..];
        let args = &call.args[..];
        let fits = match (call.callee, call.callee.row().lowering) {
            (_, Lowering::Buffer(access)) => return self.legal_buffer_access(data, access, args),
            (ArithmeticFence, _) => matches!((results, args), ([result], [value]) if result == value),
            (callee, _) if callee.has(Traits::BY_WORD) => call.fits_signature() && results[0].bits() == WORD_BITS,
            (_, Lowering::Instruction(opcode)) => call.fits_instruction(opcode),
            (_, Lowering::Load(opcode)) => {
                let (space, address) =
                    if opcode.desc().is(Flags::DS) { (space::LOCAL, Type::I32) } else { (space::GLOBAL, Type::I64) };
                let fits_result = matches!(results, &[result] if fits_operand(&opcode.desc().operands()[0], result));
                fits_result && args == [address] && matches!(data.mem(), [mem] if mem.space == space)
            }
            (ScaledMfma16x16x128 | ScaledMfma32x32x64, _) => call.fits_in_words(),
            (KernargPtr | ImplicitargPtr | DispatchPtr | QueuePtr, _) => results == [Type::I64] && args.is_empty(),
            (ScalarBufferLoad, _) => match (results, args) {
                ([result], [resource, Type::I32, Type::I32]) => {
                    let is_narrow = |mem: &MemOperand| matches!(mem.size, 1 | 2) && *result == Type::I32;
                    let has_size = is_scalar_access_size(result.bits() / u8::BITS) && data.mem().iter().all(is_narrow);
                    is_resource(*resource) && has_size
                }
                _ => false,
            },
            (GlobalLoadLds | LoadToLds | GlobalLoadAsyncLds | LoadAsyncToLds, _) => {
                let named = data.args().last().copied().and_then(named_opcode);
                let wanted = data.mem().first().and_then(|mem| accesses::global_to_lds(mem.size));
                require(named.is_some() && named == wanted, WRONG_OPCODE)?;
                let has_types = results.is_empty() && args == [Type::I64, Type::I32, Type::I32, Type::I32, Type::I32];
                has_types && data.mem().len() == 1
            }
            _ => call.fits_signature(),
        };
        require(fits, MISFIT)
    }

    /// Its operands are the data unless it loads, the resource, perhaps an index, two offsets and the cache policy.
    fn legal_buffer_access(&self, data: &InstData, access: BufferAccess, args: &[Type]) -> Verdict {
        let [mem] = data.mem() else { return Err(MISFIT) };
        let Some([resource, words @ ..]) = args.get(access.kind.legal_data_count()..) else { return Err(MISFIT) };
        let word_count = if access.indexed { 4 } else { 3 };
        let result_count = if access.kind.has_result() { 1 } else { 0 };
        require(is_resource(*resource) && data.defs().len() == result_count, MISFIT)?;
        require(words.len() == word_count && words.iter().all(|&ty| ty == Type::I32), MISFIT)?;
        require(is_vector_access_size(mem.size), "no instruction accesses this many bytes")?;
        require(
            data.results().all(|result| self.fills(result, mem.size)),
            "the access has another size than its value",
        )?;
        self.named_opcodes(data, |opcode| {
            let Some(opcode) = opcode.with_variant(Variant::IDXEN, access.indexed) else { return false };
            let has_mode = |has_offset| opcode.with_variant(Variant::OFFEN, has_offset).is_some();
            let has = |name| opcode.desc().index_of(name).is_some();
            // A load to LDS takes its address from M0.
            let takes_data = has(OperandName::Vdata) || has(OperandName::DstIn) || opcode.desc().is(Flags::LDS_DMA);
            let has_data = access.kind.legal_data_count() > 0;
            has(OperandName::Srsrc) && has_mode(true) && has_mode(false) && (takes_data || !has_data)
        })
    }

    pub(super) fn atomic_opcodes(&self, data: &InstData, space: u8) -> Verdict {
        self.named_opcodes(data, |opcode| {
            let desc = opcode.desc();
            let reaches_space = match space {
                space::LOCAL => desc.is(Flags::DS),
                space::GLOBAL => {
                    desc.is(Flags::GLOBAL)
                        && desc.index_of(OperandName::Vaddr).is_some()
                        && !desc.variant().contains(Variant::SADDR)
                }
                space::FLAT => desc.is(Flags::FLAT) && !desc.is(Flags::GLOBAL | Flags::SCRATCH),
                _ => false,
            };
            reaches_space && desc.is(Flags::LOAD) && desc.is(Flags::STORE)
        })
    }

    /// The last two operands name the opcode for when the result is used, and the one for when it is not.
    fn named_opcodes(&self, data: &InstData, fits: impl Fn(Opcode) -> bool) -> Verdict {
        let AccessOpcodes { if_result_used: used, if_result_unused: unused } =
            AccessOpcodes::of(data).ok_or(WRONG_OPCODE)?;
        let results = data.defs().len();
        let has_results = used.desc().def_count() == results && unused.desc().def_count() <= results;
        require(has_results && fits(used) && fits(unused), WRONG_OPCODE)
    }
}

fn is_resource(ty: Type) -> bool {
    const RESOURCE_WORDS: u32 = 4;
    ty.bits() == RESOURCE_WORDS * WORD_BITS
}
