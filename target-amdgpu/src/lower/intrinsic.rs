//! Legalizes calls of intrinsics. Most only get legal registers, as their rows say.

use comber_amdgpu_mc::imm::Hwreg;
use comber_amdgpu_mc::op;
use comber_codegen::legalize::Legalizer;
use comber_mir::{Builder, FloatPredicate, G, Inst, IntPredicate, MemFlags, MemOperand, Result, Type, VReg};
use smallvec::SmallVec;

use super::{address_spaces, buffers, mode};
use crate::context::Context;
use crate::info::accesses;
use crate::info::gpu::{Gpu, space};
use crate::intrinsics::{Builtin, Lowering, Traits, builtin, opcode_operand};

/// LLVM numbers its float predicates from zero, and its integer predicates from this.
const FIRST_INT_PREDICATE: usize = 32;
const SHADER_CYCLES: Hwreg = Hwreg { id: 29, offset: 0, size: 20 };
const SHADER_CYCLES_LO: Hwreg = Hwreg { id: 29, offset: 0, size: 32 };
const SHADER_CYCLES_HI: Hwreg = Hwreg { id: 30, offset: 0, size: 32 };
/// The message that asks for the real time.
const GET_REALTIME: i64 = 131;

pub(super) fn lower(l: &mut Legalizer, cx: &Context, inst: Inst, called: Builtin) -> Result<()> {
    if let Lowering::Buffer(access) = called.row().lowering {
        return buffers::intrinsic(l, &cx.gpu, inst, access);
    }
    let args = l.values_used(inst);
    match called {
        _ if called.has(Traits::BY_WORD) => word_by_word(l, called, l.b[inst].result(), args),
        Builtin::GlobalLoadLds | Builtin::LoadToLds | Builtin::GlobalLoadAsyncLds | Builtin::LoadAsyncToLds => {
            load_to_lds(l, &cx.gpu, inst, args)?
        }
        _ if let Lowering::Load(_) = called.row().lowering => describe_load(l, inst, l.b.ty(args[0]).space()),
        Builtin::ScalarBufferLoad if l.b.ty(l.b[inst].result()).bits() < u32::BITS => {
            describe_load(l, inst, space::BUFFER_RESOURCE);
        }
        Builtin::MakeBufferResource => buffers::make_resource(l, l.b[inst].result(), args),
        Builtin::ScalarInput | Builtin::VectorInput => input_words(l, called, l.b[inst].result(), args[0])?,
        _ => {
            if let Some(value) = replacement(l, cx, inst, called, args)? {
                l.set_register(l.b[inst].result(), value);
            } else {
                l.reissue(inst);
            }
        }
    }
    Ok(())
}

/// Keeps a call that loads its result, and notes how many bytes that has, which its legal type may not say.
fn describe_load(l: &mut Legalizer, inst: Inst, space: u8) {
    let size = l.b.ty(l.b[inst].result()).bits() / u8::BITS;
    let known = l.b[inst].mem().first().copied();
    let mem = known.unwrap_or(MemOperand::new(MemFlags::LOAD, space, 0, 1));
    let legal = l.reissue(inst);
    l.b.set_mem(legal, &[MemOperand { size, ..mem }]);
}

/// Emits the result of a call as other legal code, if it is not to stay a call.
fn replacement(l: &mut Legalizer, cx: &Context, inst: Inst, called: Builtin, args: &[VReg]) -> Result<Option<VReg>> {
    let value = match called {
        Builtin::GroupStaticSize if !cx.kernel.is_callee => l.b.int(Type::I32, cx.kernel.lds_size.into()),
        Builtin::IsShared => points_into(l, args[0], space::LOCAL),
        Builtin::IsPrivate => points_into(l, args[0], space::PRIVATE),
        Builtin::CompareInts | Builtin::CompareFloats => {
            let mask_type = l.b.ty(l.b[inst].result());
            let holds = compare(l, called, args)?;
            builtin(&mut l.b, Builtin::Ballot, mask_type, &[holds])
        }
        _ => return Ok(other_clock(&mut l.b, &cx.gpu, called)),
    };
    Ok(Some(value))
}

fn points_into(l: &mut Legalizer, pointer: VReg, space: u8) -> VReg {
    let aperture = address_spaces::aperture(&mut l.b, space);
    let high = l.words(pointer)[1];
    l.b.icmp(IntPredicate::Eq, high, aperture)
}

/// Reads a clock in another way, where the processor lacks the intrinsic's own instruction.
fn other_clock(b: &mut Builder, gpu: &Gpu, called: Builtin) -> Option<VReg> {
    let opcode = called.opcode()?;
    match opcode {
        op::S_MEMTIME if !opcode.is_available(gpu) && gpu.features().shader_cycles_register => {
            let cycles = mode::read(b, SHADER_CYCLES);
            Some(b.cast(G::ZExt, Type::I64, cycles))
        }
        op::S_MEMTIME if !opcode.is_available(gpu) && gpu.features().shader_cycles_pair => Some(long_cycle_count(b)),
        op::S_MEMREALTIME if !opcode.is_available(gpu) => {
            let message = b.int(Type::I32, GET_REALTIME);
            Some(builtin(b, Builtin::MessageReplyI64, Type::I64, &[message]))
        }
        _ => None,
    }
}

/// If the low word wraps between the reads, the moment at which it did is one that lies between them.
fn long_cycle_count(b: &mut Builder) -> VReg {
    let high_before = mode::read(b, SHADER_CYCLES_HI);
    let low = mode::read(b, SHADER_CYCLES_LO);
    let high = mode::read(b, SHADER_CYCLES_HI);
    let is_steady = b.icmp(IntPredicate::Eq, high_before, high);
    let zero = b.int(Type::I32, 0);
    let low = b.select(is_steady, low, zero);
    b.value(G::Merge, Type::I64, &[low.into(), high.into()])
}

/// Reads an argument one register at a time.
fn input_words(l: &mut Legalizer, called: Builtin, result: VReg, first_register: VReg) -> Result<()> {
    let first = buffers::constant(l, first_register)? as i64;
    let mut words = SmallVec::<[VReg; 4]>::new();
    for word in 0..l.b.ty(result).bits().div_ceil(32) {
        let number = l.b.int(Type::I32, first + i64::from(word));
        words.push(builtin(&mut l.b, called, Type::I32, &[number]));
    }
    l.set_words(result, &words);
    Ok(())
}

/// Makes a call for each word of the tied arguments. Every call gets the other arguments whole.
fn word_by_word(l: &mut Legalizer, called: Builtin, result: VReg, args: &[VReg]) {
    let signature = &called.row().signature;
    let mut legal_args = SmallVec::<[_; 6]>::new();
    let mut word_count = 0;
    for (index, &arg) in args.iter().enumerate() {
        if signature.is_tied(index) {
            let words = l.words(arg);
            word_count = words.len();
            legal_args.push(words);
        } else {
            legal_args.push([l.register(arg)].into_iter().collect());
        }
    }
    let mut words = SmallVec::<[VReg; 4]>::new();
    for word in 0..word_count {
        let part = |index: usize| if signature.is_tied(index) { legal_args[index][word] } else { legal_args[index][0] };
        let parts: SmallVec<[VReg; 6]> = (0..args.len()).map(part).collect();
        words.push(builtin(&mut l.b, called, Type::I32, &parts));
    }
    l.set_words(result, &words);
}

/// The comparison of `llvm.amdgcn.icmp` or `fcmp`, whose last argument is LLVM's number for the predicate.
fn compare(l: &mut Legalizer, called: Builtin, args: &[VReg]) -> Result<VReg> {
    let ty = l.b.ty(args[0]);
    let left = l.register(args[0]);
    let right = l.register(args[1]);
    let code = l.register(args[2]);
    let code = buffers::constant(l, code)? as usize;
    if called == Builtin::CompareFloats
        && ty != Type::BF16
        && let Some(&predicate) = FloatPredicate::ALL.get(code)
    {
        return Ok(l.b.fcmp(predicate, left, right));
    }
    if called == Builtin::CompareInts
        && ty.bits() <= 64
        && let Some(&predicate) = IntPredicate::ALL.get(code.wrapping_sub(FIRST_INT_PREDICATE))
    {
        let left = l.extend(left, ty.bits(), predicate.into());
        let right = l.extend(right, ty.bits(), predicate.into());
        return Ok(l.b.icmp(predicate, left, right));
    }
    Err(l.unsupported(format_args!("predicate {code} on `{ty}`")))
}

/// The legal form has the opcode as its last operand.
fn load_to_lds(l: &mut Legalizer, gpu: &Gpu, inst: Inst, args: &[VReg]) -> Result<()> {
    let flags = buffers::lds_transfer_flags(&l.b[inst]);
    if l.b.ty(args[0]).space() == space::BUFFER_FAT_POINTER {
        return buffers::fat_pointer_to_lds(l, gpu, args, flags);
    }
    let size = l.register(args[2]);
    let size = buffers::lds_transfer_size(l, size)?;
    let opcode = accesses::global_to_lds(size).expect("each size has an instruction");
    let legal = l.reissue(inst);
    l.b.append_operands(legal, &[opcode_operand(opcode)]);
    l.b.set_mem(legal, &[MemOperand::new(flags, space::GLOBAL, size, 1)]);
    Ok(())
}
