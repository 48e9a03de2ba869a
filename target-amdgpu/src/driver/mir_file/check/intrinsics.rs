//! The rules for calls of intrinsics, and for the opcodes that legalization names in generic instructions.

use comber_amdgpu_mc::{Flags, Format, Opcode, OperandName, Reg, Variant, op};
use comber_mir::{InstData, Type};
use smallvec::SmallVec;

use super::generic::{WORD_BITS, are_registers, is_scalar_access_size, is_vector_access_size};
use super::{Checker, Verdict, require};
use crate::driver::form::Form;
use crate::info::gpu::space;
use crate::info::occupancy::ADDRESSABLE_VGPRS;
use crate::intrinsics::{BufferAccess, BufferKind, Builtin, Callee, named_opcode};

const MISFIT: &str = "the operands do not fit the intrinsic";
const WRONG_OPCODE: &str = "the opcode that it names cannot do this access";

impl Checker<'_, '_> {
    pub(super) fn intrinsic(&self, data: &InstData) -> Verdict {
        let callee = Callee::of(data).ok_or(MISFIT)?;
        let results: SmallVec<[Type; 2]> = data.results().map(|reg| self.func.ty(reg)).collect();
        let args: SmallVec<[Type; 8]> = data.uses().map(|reg| self.func.ty(reg)).collect();
        let (values, opcodes) = data.args()[1..].split_at(args.len());
        require(are_registers(values), MISFIT)?;
        let is_legal = self.form >= Form::Legal;
        let opcode_count = match callee {
            Callee::Buffer(_) if is_legal => 2,
            Callee::Builtin(Builtin::GlobalLoadLds | Builtin::LoadToLds) if is_legal => 1,
            _ => 0,
        };
        require(opcodes.len() == opcode_count, MISFIT)?;
        match callee {
            Callee::Builtin(builtin) if builtin.is_internal() => self.internal(data, builtin, &results, &args),
            Callee::Builtin(builtin) if is_legal => self.legal_builtin(data, builtin, &results, &args),
            Callee::Buffer(access) if is_legal => self.legal_buffer_access(data, access, &args),
            Callee::Machine(opcode) if !can_be_intrinsic(opcode) => Err("this instruction is no intrinsic"),
            _ => require(callee.signature_fits(&results, &args), MISFIT),
        }
    }

    /// The builtins that LLVM does not have.
    fn internal(&self, data: &InstData, builtin: Builtin, results: &[Type], args: &[Type]) -> Verdict {
        use Builtin::*;
        let is_word = |ty: &Type| ty.bits() == WORD_BITS;
        let fits = match (builtin, results, args) {
            (ScalarInput | VectorInput, [result], [Type::I32]) => {
                let count =
                    if builtin == ScalarInput { self.gpu.limits().addressable_sgprs } else { ADDRESSABLE_VGPRS };
                let words = result.bits().div_ceil(WORD_BITS);
                let first = self.func.bits_of(data.arg(1));
                first.is_some_and(|first| first.saturating_add(words.into()) <= count.into())
                    && (words == 1 || self.form < Form::Legal && words > 0)
            }
            (PreferScalar, [result], [value]) => result == value,
            (ExportNothing, [], []) => true,
            (SetStackPointer, [], [pointer]) => is_word(pointer),
            (ScalarInput | VectorInput | PreferScalar | ExportNothing | SetStackPointer, ..) => false,
            // The rest read a register.
            (_, [result], []) => is_word(result),
            _ => false,
        };
        require(fits, MISFIT)
    }

    /// Legalization has turned pointers into integers, and split what moves between lanes into words.
    fn legal_builtin(&self, data: &InstData, builtin: Builtin, results: &[Type], args: &[Type]) -> Verdict {
        use Builtin::*;
        let fits_as_it_was = || Callee::Builtin(builtin).signature_fits(results, args);
        let fits = match builtin {
            KernargPtr | ImplicitargPtr | DispatchPtr | QueuePtr => results == [Type::I64] && args.is_empty(),
            ArithmeticFence => matches!((results, args), ([result], [value]) if result == value),
            WholeQuad | ReadFirstLane | ReadLane | WriteLane | UpdateDpp | MovDpp | MovDpp8 | Permlane16
            | PermlaneX16 | Permlane64 => fits_as_it_was() && results[0].bits() == WORD_BITS,
            ScalarBufferLoad => match (results, args) {
                ([result], [resource, Type::I32, Type::I32]) => {
                    is_resource(*resource) && is_scalar_access_size(result.bits() / u8::BITS)
                }
                _ => false,
            },
            GlobalLoadLds | LoadToLds => {
                let opcodes = [op::GLOBAL_LOAD_LDS_UBYTE, op::GLOBAL_LOAD_LDS_USHORT, op::GLOBAL_LOAD_LDS_DWORD];
                require(named_opcode(data, 0).is_some_and(|opcode| opcodes.contains(&opcode)), WRONG_OPCODE)?;
                data.mem().len() == 1
                    && matches!((results, args), ([], [Type::I64, Type::I32, Type::I32, Type::I32, Type::I32]))
            }
            _ => fits_as_it_was(),
        };
        require(fits, MISFIT)
    }

    /// Its operands are the data unless it loads, the resource, perhaps an index, two offsets and the cache policy.
    fn legal_buffer_access(&self, data: &InstData, access: BufferAccess, args: &[Type]) -> Verdict {
        let has_data = !matches!(access.kind, BufferKind::Load | BufferKind::LoadFormat);
        let has_result = !matches!(access.kind, BufferKind::Store | BufferKind::StoreFormat | BufferKind::LoadLds);
        let ([mem], Some([resource, words @ ..])) = (data.mem(), args.get(usize::from(has_data)..)) else {
            return Err(MISFIT);
        };
        let has_address = is_resource(*resource) && words.len() == 3 + usize::from(access.indexed);
        require(has_address && words.iter().all(|&ty| ty == Type::I32), MISFIT)?;
        require(data.defs().len() == usize::from(has_result), MISFIT)?;
        require(is_vector_access_size(mem.size), "no instruction accesses this many bytes")?;
        require(
            data.results().all(|result| self.fills(result, mem.size)),
            "the access has another size than its value",
        )?;
        let has_every_mode = |opcode: Opcode| {
            let has_mode = |is_indexed, has_offset| {
                opcode.with_variant(Variant::IDXEN, is_indexed)?.with_variant(Variant::OFFEN, has_offset)
            };
            let is_buffer = opcode.desc().index_of(OperandName::Srsrc).is_some();
            is_buffer && [true, false].into_iter().all(|has_offset| has_mode(access.indexed, has_offset).is_some())
        };
        self.named_opcodes(data, has_every_mode)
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
        let (Some(used), Some(unused)) = (named_opcode(data, 1), named_opcode(data, 0)) else {
            return Err(WRONG_OPCODE);
        };
        let results = data.defs().len();
        let has_results = used.desc().def_count() == results && unused.desc().def_count() <= results;
        require(has_results && fits(used) && fits(unused), WRONG_OPCODE)
    }
}

fn is_resource(ty: Type) -> bool {
    const RESOURCE_WORDS: u32 = 4;
    ty.bits() == RESOURCE_WORDS * WORD_BITS
}

/// An intrinsic stands for an instruction that only computes from its operands, or has an effect of its own.
fn can_be_intrinsic(opcode: Opcode) -> bool {
    let desc = opcode.desc();
    let has_address =
        desc.is(Flags::FLAT | Flags::GLOBAL | Flags::SCRATCH) || desc.index_of(OperandName::Srsrc).is_some();
    let changes_lanes = desc.implicit_defs().iter().any(|reg| reg.overlaps(Reg::EXEC));
    !has_address
        && !changes_lanes
        && desc.format != Format::Vopd
        && !desc.is(Flags::TERMINATOR | Flags::BRANCH | Flags::CALL)
}
