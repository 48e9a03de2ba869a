//! AMDGPU's side of legalization: intrinsics, address-space casts and atomics.

use comber_amdgpu_mc::imm::Hwreg;
use comber_amdgpu_mc::{Opcode, op};
use comber_codegen::legalize::{self as generic, LegalizeTarget, Legalizer};
use comber_mir::IntPredicate::{Eq, Ne};
use comber_mir::{
    AtomicOp, Builder, FloatPredicate, Function, G, GlobalId, Inst, IntPredicate, MemFlags, MemOperand, Operand,
    Result, Table, Type, VReg,
};
use smallvec::SmallVec;

use super::{atomics, buffers, builtin, call, float, lds};
use crate::context::Context;
use crate::info::gpu::space;
use crate::info::kernel::Kernel;
use crate::intrinsics::{BufferKind, Builtin, Callee, opcode_operand};

pub(crate) fn expand_loops(func: &mut Function, cx: &mut Context) -> Result<()> {
    super::stack_atomics::guard_flat_atomics(func, cx);
    super::calls::lower_calls(func, cx)?;
    generic::expand_loops(func, cx.info, &Rules { cx, lds: Table::new(None) });
    Ok(())
}

pub(crate) fn legalize(func: &mut Function, cx: &mut Context) -> Result<()> {
    let lds = lds::lay_out(func, cx)?;
    generic::legalize(func, cx.info, &Rules { cx, lds })
}

struct Rules<'r> {
    cx: &'r Context<'r>,
    lds: Table<GlobalId, Option<u32>>,
}

impl LegalizeTarget for Rules<'_> {
    fn lower(&self, l: &mut Legalizer, inst: Inst) -> Result<bool> {
        let (data, gpu) = (&l.b.func[inst], &self.cx.gpu);
        let operation = data
            .args()
            .last()
            .and_then(|last| if let &Operand::AtomicOp(operation) = last { Some(operation) } else { None });
        let space = data.mem().first().map_or(space::FLAT, |mem| mem.space);
        let kind = match (data.generic(), Callee::of(data)) {
            (_, Some(callee)) => return self.intrinsic(l, inst, callee).map(|()| true),
            (Some(G::AddrSpaceCast), _) => return address_space_cast(l, inst, &self.cx.kernel).map(|()| true),
            (Some(G::Call), _) => {
                l.reissue(inst);
                return Ok(true);
            }
            (Some(G::Return), _) if !data.args().is_empty() && !self.cx.kernel.is_callee => {
                return return_value(l, inst).map(|()| true);
            }
            (Some(G::InlineAsm), _) => return inline_asm(l, inst).map(|()| true),
            (Some(G::Load), _) => BufferKind::Load,
            (Some(G::Store), _) => BufferKind::Store,
            (Some(G::AtomicRmw | G::CmpXchg), _) => operation.map_or(BufferKind::CmpSwap, BufferKind::Atomic),
            _ => return Ok(false),
        };
        let is_wide_atomic = data.mem()[0].is_atomic() && data.mem()[0].size > 8;
        let is_misaligned_atomic = data.mem()[0].is_atomic() && data.mem()[0].align < data.mem()[0].size;
        match (space, kind) {
            _ if is_wide_atomic || is_misaligned_atomic => {
                Err(l.unsupported("an atomic access that is misaligned or wider than 64 bits"))
            }
            (space::BUFFER_FAT_POINTER, _) => buffers::fat_pointer_access(l, gpu, inst, kind).map(|()| true),
            (space::CONSTANT | space::CONSTANT_32BIT, BufferKind::Load) => Ok(false),
            (space::FLAT | space::GLOBAL | space::LOCAL | space::PRIVATE, BufferKind::Load | BufferKind::Store) => {
                Ok(false)
            }
            _ => {
                let ty = l.b[inst].results().next().map(|result| l.b.ty(result));
                let opcodes = ty.and_then(|ty| atomics::opcodes(gpu, operation, ty, space));
                let opcodes =
                    opcodes.ok_or_else(|| l.unsupported(format_args!("this access to address space {space}")))?;
                let new = l.reissue(inst);
                l.b.append_operands(new, &opcodes.map(opcode_operand));
                Ok(true)
            }
        }
    }

    fn expand(&self, b: &mut Builder, opcode: G, args: &[VReg]) -> Option<VReg> {
        float::expand(b, self.cx.kernel.mode, opcode, args)
    }

    fn reciprocal(&self, b: &mut Builder, divisor: VReg) -> VReg {
        float::integer_reciprocal(b, divisor)
    }

    fn short_quotient(&self, b: &mut Builder, dividend: VReg, bits: u32, divisor: VReg) -> Option<VReg> {
        (bits <= float::SHORT_DIVIDEND_BITS).then(|| float::short_quotient(b, dividend, divisor))
    }

    fn frexp(&self, b: &mut Builder, value: VReg) -> [VReg; 2] {
        float::frexp(b, value)
    }

    fn packs(&self, opcode: G, element: Type) -> bool {
        match element {
            Type::F16 => {
                matches!(opcode, G::FAdd | G::FSub | G::FMul | G::Fma | G::FMulAdd | G::FNeg | G::FMinNum | G::FMaxNum)
            }
            Type::F32 => {
                matches!(opcode, G::FAdd | G::FSub | G::FMul | G::Fma | G::FMulAdd) && self.cx.gpu.features().packed_f32
            }
            Type::I16 => matches!(
                opcode,
                G::Add | G::Sub | G::Mul | G::Shl | G::LShr | G::AShr | G::UMin | G::UMax | G::SMin | G::SMax
            ),
            _ => false,
        }
    }

    fn max_access(&self, mem: &MemOperand) -> u32 {
        super::merge::max_access(&self.cx.gpu, mem)
    }

    fn has_atomic(&self, operation: AtomicOp, ty: Type, mem: &MemOperand) -> bool {
        let gpu = &self.cx.gpu;
        atomics::opcodes(gpu, Some(operation), ty, mem.space).is_some() && atomics::works_on(gpu, operation, ty, mem)
    }

    fn is_private(&self, space: u8) -> bool {
        space == space::PRIVATE
    }

    fn address_of(&self, global: GlobalId) -> Option<u64> {
        self.lds[global].map(u64::from)
    }
}

impl Rules<'_> {
    fn intrinsic(&self, l: &mut Legalizer, inst: Inst, callee: Callee) -> Result<()> {
        use Builtin::*;
        let (args, result): (SmallVec<[VReg; 8]>, _) = (l.b[inst].uses().collect(), l.b[inst].results().next());
        let (called, result) = match (callee, result) {
            (Callee::Buffer(access), _) => return buffers::intrinsic(l, &self.cx.gpu, inst, access),
            (Callee::Builtin(GlobalLoadLds | LoadToLds), _) => return load_to_lds(l, inst, &args),
            (Callee::Builtin(called), Some(result)) => (called, result),
            (Callee::Machine(opcode @ (op::S_MEMTIME | op::S_MEMREALTIME)), Some(result))
                if !opcode.is_available(&self.cx.gpu) =>
            {
                let time = rdna_clock(&mut l.b, opcode == op::S_MEMREALTIME);
                l.set_register(result, time);
                return Ok(());
            }
            _ => {
                l.reissue(inst);
                return Ok(());
            }
        };
        let value = match called {
            GroupStaticSize if !self.cx.kernel.is_callee => l.b.int(Type::I32, self.cx.kernel.lds_size.into()),
            IsShared | IsPrivate => {
                let aperture = builtin(
                    &mut l.b,
                    if called == IsShared { SharedAperture } else { PrivateAperture },
                    Type::I32,
                    &[],
                );
                let high = l.words(args[0])[1];
                l.b.icmp(Eq, high, aperture)
            }
            CompareInts | CompareFloats => {
                let (ty, holds) = (l.b.ty(result), compare(l, called, &args)?);
                builtin(&mut l.b, Ballot, ty, &[holds])
            }
            ScalarInput | VectorInput => {
                let (first, words) = (buffers::constant(l, args[0])? as i64, l.b.ty(result).bits().div_ceil(32));
                let word = |b: &mut Builder, word: u32| {
                    let number = b.int(Type::I32, first + i64::from(word));
                    builtin(b, called, Type::I32, &[number])
                };
                let words: SmallVec<[VReg; 4]> = (0..words).map(|index| word(&mut l.b, index)).collect();
                l.set_words(result, &words);
                return Ok(());
            }
            MakeBufferResource => {
                buffers::make_resource(l, result, &args);
                return Ok(());
            }
            WholeQuad | ReadFirstLane | ReadLane | WriteLane | UpdateDpp | MovDpp | MovDpp8 | Permlane16
            | PermlaneX16 | Permlane64 | ArithmeticFence => {
                word_by_word(l, called, result, &args);
                return Ok(());
            }
            _ => {
                l.reissue(inst);
                return Ok(());
            }
        };
        l.set_register(result, value);
        Ok(())
    }
}

/// gfx11 counts cycles in 20 bits of a hardware register, and tells the real time in answer to a message.
fn rdna_clock(b: &mut Builder, is_real_time: bool) -> VReg {
    const SHADER_CYCLES: Hwreg = Hwreg { id: 29, offset: 0, size: 20 };
    const GET_REALTIME: i64 = 131;
    let (opcode, ty, which) = match is_real_time {
        true => (op::S_SENDMSG_RTN_B64, Type::I64, GET_REALTIME),
        false => (op::S_GETREG_B32, Type::I32, SHADER_CYCLES.pack()),
    };
    let which = b.int(Type::I32, which);
    let time = call(b, Callee::Machine(opcode), ty, &[which]);
    b.resize(G::ZExt, Type::I64, time)
}

/// The operations that move data between lanes take any type, and do the same to each of its words.
fn word_by_word(l: &mut Legalizer, called: Builtin, result: VReg, args: &[VReg]) {
    let is_data = |index: usize| match called {
        Builtin::WriteLane => index != 1,
        Builtin::UpdateDpp | Builtin::Permlane16 | Builtin::PermlaneX16 => index < 2,
        _ => index == 0,
    };
    let operand = |l: &mut Legalizer, index, arg| {
        if is_data(index) { l.words(arg) } else { [l.register(arg)].into_iter().collect() }
    };
    let operands: SmallVec<[_; 6]> = args.iter().enumerate().map(|(index, &arg)| operand(l, index, arg)).collect();
    let word = |l: &mut Legalizer, word: usize| {
        let args: SmallVec<[VReg; 6]> = operands.iter().map(|words| words[word.min(words.len() - 1)]).collect();
        builtin(&mut l.b, called, Type::I32, &args)
    };
    let words: SmallVec<[VReg; 4]> = (0..operands[0].len()).map(|index| word(l, index)).collect();
    l.set_words(result, &words);
}

/// The comparison of `llvm.amdgcn.icmp` or `fcmp`, whose last argument is LLVM's number for the predicate.
fn compare(l: &mut Legalizer, called: Builtin, args: &[VReg]) -> Result<VReg> {
    const FIRST_INT_PREDICATE: usize = 32;
    let (ty, [left, right, code]) = (l.b.ty(args[0]), [args[0], args[1], args[2]].map(|arg| l.register(arg)));
    let code = buffers::constant(l, code)? as usize;
    match (called, FloatPredicate::ALL.get(code), IntPredicate::ALL.get(code.wrapping_sub(FIRST_INT_PREDICATE))) {
        (Builtin::CompareFloats, Some(&predicate), _) if ty != Type::BF16 => Ok(l.b.fcmp(predicate, left, right)),
        (Builtin::CompareInts, _, Some(&predicate)) if ty.bits() <= 64 => {
            let [left, right] = [left, right].map(|value| l.extend(value, ty.bits(), predicate.is_signed()));
            Ok(l.b.icmp(predicate, left, right))
        }
        _ => Err(l.unsupported(format_args!("predicate {code} on `{ty}`"))),
    }
}

/// The legal form has the opcode as its last operand.
fn load_to_lds(l: &mut Legalizer, inst: Inst, args: &[VReg]) -> Result<()> {
    if l.b.ty(args[0]).space() == space::BUFFER_FAT_POINTER {
        return buffers::fat_pointer_to_lds(l, args);
    }
    let size = l.register(args[2]);
    let size = buffers::lds_transfer_size(l, size)?;
    let opcodes: [Opcode; 3] = [op::GLOBAL_LOAD_LDS_UBYTE, op::GLOBAL_LOAD_LDS_USHORT, op::GLOBAL_LOAD_LDS_DWORD];
    let new = l.reissue(inst);
    l.b.append_operands(new, &[opcode_operand(opcodes[size.ilog2() as usize])]);
    l.b.set_mem(new, &[MemOperand::new(MemFlags::LOAD, space::GLOBAL, size, 1)]);
    Ok(())
}

/// A shader returns a list of words, of which the floats are `f32`.
fn return_value(l: &mut Legalizer, inst: Inst) -> Result<()> {
    let mut operands = Vec::new();
    for (ty, words) in l.leaf_words(l.b[inst].arg(0)) {
        if ty.is_vector() && !ty.element_bits().is_multiple_of(16) {
            return Err(l.unsupported(format_args!("returning a `{ty}`")));
        }
        operands.extend(
            words.iter().map(|&word| Operand::from(if ty.is_float() { l.b.bitcast(Type::F32, word) } else { word })),
        );
    }
    l.b.inst(G::Return, &operands);
    Ok(())
}

fn inline_asm(l: &mut Legalizer, inst: Inst) -> Result<()> {
    let has_no_class = |ty: &Type| !matches!(ty.bits().div_ceil(32), 1..=12 | 16 | 32);
    let misfit = l.b[inst].regs().filter_map(|reg| reg.vreg()).map(|reg| l.b.ty(reg)).find(has_no_class);
    if let Some(ty) = misfit {
        return Err(l.unsupported(format_args!("an operand of type `{ty}` in inline assembly")));
    }
    l.reissue(inst);
    Ok(())
}

/// The null pointers of LDS and scratch are -1, since 0 is an address there.
fn address_space_cast(l: &mut Legalizer, inst: Inst, kernel: &Kernel) -> Result<()> {
    use space::*;
    let (result, source) = (l.b[inst].result(), l.b[inst].arg(0));
    let (ty, from) = (l.b.ty(result), l.b.ty(source).space());
    let is_object = l.b.def_if(source, G::FrameIndex).is_some()
        || l.b.constant_of(source).is_some() && l.b.bits_of(source).is_none();
    let (sources, mut words) = (l.words(source), SmallVec::<[VReg; 8]>::new());
    for pointer in sources.chunks(sources.len() / ty.lanes() as usize) {
        let b = &mut l.b.without_flags();
        let [zero, minus_one] = [0, -1].map(|value| b.int(Type::I32, value));
        match (from, ty.space()) {
            (FLAT | GLOBAL | CONSTANT, FLAT | GLOBAL | CONSTANT) => words.extend_from_slice(pointer),
            (FLAT | GLOBAL | CONSTANT, CONSTANT_32BIT) => words.push(pointer[0]),
            (CONSTANT_32BIT, FLAT | GLOBAL | CONSTANT) => {
                words.extend([pointer[0], b.int(Type::I32, kernel.address_high_bits.into())]);
            }
            (BUFFER_RESOURCE, BUFFER_FAT_POINTER) => words.extend([zero].into_iter().chain(pointer.iter().copied())),
            (LOCAL | PRIVATE, FLAT) => {
                let aperture = if from == LOCAL { Builtin::SharedAperture } else { Builtin::PrivateAperture };
                let aperture = builtin(b, aperture, Type::I32, &[]);
                let is_valid = (!is_object).then(|| b.icmp(Ne, pointer[0], minus_one));
                words.extend(
                    [pointer[0], aperture].map(|word| is_valid.map_or(word, |is_valid| b.select(is_valid, word, zero))),
                );
            }
            (FLAT, LOCAL | PRIVATE) => {
                let any_bit = b.binary(G::Or, pointer[0], pointer[1]);
                let is_valid = b.icmp(Ne, any_bit, zero);
                words.push(b.select(is_valid, pointer[0], minus_one));
            }
            (from, to) => return Err(l.unsupported(format_args!("a cast from address space {from} to {to}"))),
        }
    }
    l.set_words(result, &words);
    Ok(())
}
