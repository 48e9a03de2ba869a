//! Instruction selection. By now each generic instruction is one of SPIR-V's, so each is rewritten in place.
//!
//! Every register gets the class of its type. Whatever is not plain arithmetic or a branch is checked against its signature, with
//! or without the verifier: that refuses a builtin with the wrong arguments, or a sine of doubles in a shader.

use comber_mir::{
    AtomicOp, Error, FloatPredicate, Function, G, Inst, InstData, IntPredicate, MemOperand, Opcode, Operand, Ordering,
    Properties, Result, Scope, Table, Type, TypeTable, VReg,
};
use smallvec::{SmallVec, smallvec};
use spirv::{GlslStd450Op as Glsl, MemorySemantics, Op, OpenclStd100Op as Cl};

use crate::context::Context;
use crate::expand::is_private;
use crate::instructions::signature::fits;
use crate::instructions::{Form, Spv};
use crate::legalize::is_plain_arithmetic;
use crate::triple::Target;
use crate::types::{Class, describe, space};

/// Every memory that the invocations of a shader share: buffers, typed buffers and group-shared variables.
pub(crate) const SHADER_MEMORIES: MemorySemantics =
    MemorySemantics::UNIFORM_MEMORY.union(MemorySemantics::IMAGE_MEMORY).union(MemorySemantics::WORKGROUP_MEMORY);

struct Selector<'f, 'a> {
    func: &'f mut Function<'a>,
    target: Target,
    /// The results and then the arguments of the new instruction.
    operands: Vec<Operand>,
}

pub(crate) fn select(func: &mut Function, cx: &mut Context) -> Result<()> {
    if func.unordered_insts().any(|data| data.opcode == G::Copy) {
        forward_copies(func);
    }
    let mut selector = Selector { func, target: cx.target, operands: Vec::new() };
    for index in 0..selector.func.layout().len() {
        let mut cursor = selector.func.cursor(selector.func.layout()[index]);
        while let Some(inst) = cursor.next(selector.func) {
            if !selector.func[inst].is_phi() {
                selector.instruction(inst, cx)?;
            }
        }
    }
    assign_classes(func, &cx.info.types);
    func.properties |= Properties::SELECTED;
    Ok(())
}

/// Gives each register without a class that of its type. The text of MIR has none for constants.
pub(crate) fn assign_classes(func: &mut Function, table: &TypeTable) {
    for reg in func.vregs().collect::<Vec<_>>() {
        if let (None, Some(class)) = (func.class(reg), Class::of(table, func.ty(reg))) {
            func.set_class(reg, class.into());
        }
    }
}

/// The structurizer leaves copies, each after the definition of what it copies.
fn forward_copies(func: &mut Function) {
    let copies: Vec<Inst> = func.all_insts().filter(|&inst| func[inst].opcode == G::Copy).collect();
    let mut sources: Table<VReg, Option<VReg>> = func.vreg_table(None);
    for copy in copies {
        let source = func[copy].arg(0);
        sources[func[copy].result()] = Some(sources[source].unwrap_or(source));
        func.erase(copy);
    }
    for inst in func.all_insts().collect::<Vec<_>>() {
        func[inst].map_uses(|reg| sources[reg].unwrap_or(reg));
    }
}

impl Selector<'_, '_> {
    fn instruction(&mut self, inst: Inst, cx: &Context) -> Result<()> {
        let data = &self.func[inst];
        let (generic, loc) = (data.generic().expect("selection runs once"), data.loc);
        if is_plain_arithmetic(generic)
            && generic != G::Xor
            && self.func.ty(data.result()).element() != Type::I1
            && let Some(op) = core_opcode(generic)
        {
            self.func[inst].opcode = Opcode::Target(Spv::from(op).0);
            return Ok(());
        }
        self.operands.clear();
        self.operands.extend_from_slice(data.operands());
        let opcode = match generic {
            G::Fence if data.mem()[0].scope == Scope::Thread && self.target.is_shader => {
                self.func.erase(inst);
                return Ok(());
            }
            G::Load | G::Store | G::AtomicRmw | G::CmpXchg | G::Fence => self.access(inst, generic).map(Spv::from),
            _ => self.operation(inst, generic),
        };
        let unknown = || Error::unsupported(loc, format_args!("`{}`", generic.name()));
        let opcode = opcode.ok_or_else(unknown)?;
        self.func.rewrite(inst, Opcode::Target(opcode.0), &self.operands);
        let (func, data) = (&*self.func, &self.func[inst]);
        if is_plain_arithmetic(generic)
            || matches!(generic, G::Br | G::CondBr)
            || fits(self.target, &cx.info.types, func, data, opcode)
        {
            return Ok(());
        }
        let name = |reg: VReg| describe(&cx.info.types, func.ty(reg));
        let args: Vec<String> = data.uses().map(name).collect();
        let result = data.results().next().map_or("void".to_owned(), name);
        Err(Error::unsupported(loc, format_args!("`{}` as `{result} ({})`", opcode.name(), args.join(", "))))
    }

    fn operation(&mut self, inst: Inst, generic: G) -> Option<Spv> {
        let (func, data, operands) = (&*self.func, &self.func[inst], &mut self.operands);
        let first = data.uses().next().map_or(Type::VOID, |reg| func.ty(reg));
        let (is_bool, is_all_ones) = (first.element() == Type::I1, || func.int_of(data.arg(1)) == Some(-1));
        let op = match generic {
            G::Intrinsic => {
                operands.remove(data.defs().len());
                return Spv::of(data);
            }
            G::Xor if is_all_ones() => {
                operands.pop();
                if is_bool { Op::LogicalNot } else { Op::Not }
            }
            G::And if is_bool => Op::LogicalAnd,
            G::Or if is_bool => Op::LogicalOr,
            G::Xor if is_bool => Op::LogicalNotEqual,
            G::ICmp | G::FCmp => {
                operands.pop();
                comparison(data, is_bool)?
            }
            G::Build if !data.args().is_empty() && data.uses().any(|arg| !is_number(func, arg)) => {
                Op::CompositeConstruct
            }
            G::Build => Op::ConstantComposite,
            G::ExtractElement | G::InsertElement => {
                let index = data.uses().last().and_then(|index| func.bits_of(index));
                let lane = index.filter(|&lane| lane < first.lanes().into()).map(|lane| Operand::Imm(lane as i64));
                *operands.last_mut()? = lane.unwrap_or(*operands.last()?);
                match (generic, lane) {
                    (G::ExtractElement, Some(_)) => Op::CompositeExtract,
                    (G::ExtractElement, None) => Op::VectorExtractDynamic,
                    (_, None) => Op::VectorInsertDynamic,
                    (_, Some(_)) => {
                        operands.swap(1, 2);
                        Op::CompositeInsert
                    }
                }
            }
            G::InsertValue => {
                operands.swap(1, 2);
                Op::CompositeInsert
            }
            G::CondBr if data.block_arg(1) == data.block_arg(2) => {
                operands.drain(..2);
                Op::Branch
            }
            G::Switch => {
                for case in operands.iter_mut().skip(2).step_by(2) {
                    *case = Operand::Imm(func.bits_of(case.vreg()?)? as i64);
                }
                Op::Switch
            }
            G::Return if !data.args().is_empty() => Op::ReturnValue,
            _ => return self.same_operands(generic),
        };
        Some(op.into())
    }

    fn same_operands(&mut self, generic: G) -> Option<Spv> {
        let opcode = core_opcode(generic).or_else(|| conversion_opcode(generic)).map(Spv::from);
        let opcode = opcode.or_else(|| extended_opcode(generic, self.target.is_shader))?;
        if opcode.group().form == Form::Conversion {
            self.operands.extend([0, -1].map(Operand::Imm));
        }
        Some(opcode)
    }

    fn access(&mut self, inst: Inst, generic: G) -> Option<Op> {
        let (mem, target) = (self.func[inst].mem()[0], self.target);
        let address = if generic == G::Store { 0 } else { 1 };
        let op = match generic {
            G::Store => {
                self.operands.swap(0, 1);
                if mem.is_atomic() && !is_private(mem.space) { Op::AtomicStore } else { return Some(Op::Store) }
            }
            G::Load if !mem.is_atomic() || is_private(mem.space) => return Some(Op::Load),
            G::Load => Op::AtomicLoad,
            G::CmpXchg => {
                self.operands.swap(2, 3);
                Op::AtomicCompareExchange
            }
            G::AtomicRmw if let Some(Operand::AtomicOp(op)) = self.operands.pop() => atomic_opcode(op)?,
            _ => Op::MemoryBarrier,
        };
        let ordering = expressible_ordering(target, generic, &mem);
        let mut words: SmallVec<[u32; 3]> =
            smallvec![scope_id(target, mem.scope) as u32, semantics(target, ordering, &mem)];
        if generic == G::CmpXchg {
            let on_failure = match mem.failure_ordering {
                Ordering::SeqCst if !target.is_shader => Ordering::SeqCst,
                failure if failure.acquires() && ordering.acquires() => Ordering::Acquire,
                _ => Ordering::Monotonic,
            };
            words.push(semantics(target, on_failure, &mem));
        }
        let at = if generic == G::Fence { 0 } else { address + 1 };
        self.operands.splice(at..at, words.into_iter().map(|word| self.func.bits(Type::I32, word.into()).into()));
        Some(op)
    }
}

/// The weakest ordering that SPIR-V allows of an access, and that is no weaker than its own.
fn expressible_ordering(target: Target, generic: G, mem: &MemOperand) -> Ordering {
    match (generic, mem.ordering, mem.failure_ordering) {
        _ if target.is_shader && mem.scope == Scope::Thread => Ordering::Monotonic,
        (G::Load, Ordering::SeqCst, _) if target.is_shader => Ordering::Acquire,
        (G::Store, Ordering::SeqCst, _) if target.is_shader => Ordering::Release,
        (G::Load, Ordering::Release | Ordering::AcqRel, _) => Ordering::Acquire,
        (G::Store, Ordering::Acquire | Ordering::AcqRel, _) => Ordering::Release,
        // SPIR-V wants no less of success than of failure.
        (_, _, Ordering::SeqCst) => Ordering::SeqCst,
        (_, Ordering::Monotonic, failure) if failure.acquires() => Ordering::Acquire,
        (_, Ordering::Release, failure) if failure.acquires() => Ordering::AcqRel,
        (_, ordering, _) => ordering,
    }
}

/// Whether a value may be part of a constant composite.
fn is_number(func: &Function, value: VReg) -> bool {
    func.bits_of(value).is_some()
}

/// Vulkan has no scope wider than the device, and needs a capability for the sub-group's.
pub(crate) fn scope_id(target: Target, scope: Scope) -> spirv::Scope {
    match scope {
        Scope::Thread => spirv::Scope::Invocation,
        Scope::Subgroup if !target.is_shader => spirv::Scope::Subgroup,
        Scope::Subgroup | Scope::Workgroup => spirv::Scope::Workgroup,
        Scope::System if !target.is_shader => spirv::Scope::CrossDevice,
        Scope::Device | Scope::System => spirv::Scope::Device,
    }
}

pub(crate) fn ordering_semantics(target: Target, ordering: Ordering) -> MemorySemantics {
    match ordering {
        Ordering::NotAtomic | Ordering::Unordered | Ordering::Monotonic => MemorySemantics::empty(),
        Ordering::Acquire => MemorySemantics::ACQUIRE,
        Ordering::Release => MemorySemantics::RELEASE,
        Ordering::SeqCst if !target.is_shader => MemorySemantics::SEQUENTIALLY_CONSISTENT,
        Ordering::AcqRel | Ordering::SeqCst => MemorySemantics::ACQUIRE_RELEASE,
    }
}

/// An ordering in LLVM binds every memory. A relaxed access in a kernel names its own.
fn semantics(target: Target, ordering: Ordering, mem: &MemOperand) -> u32 {
    let order = ordering_semantics(target, ordering);
    let memories = match (target.is_shader, order.is_empty(), mem.space) {
        (true, true, _) => MemorySemantics::empty(),
        (true, false, _) => SHADER_MEMORIES,
        (false, true, space::WORKGROUP) => MemorySemantics::WORKGROUP_MEMORY,
        (false, true, space::GLOBAL) => MemorySemantics::CROSS_WORKGROUP_MEMORY,
        (false, ..) => MemorySemantics::CROSS_WORKGROUP_MEMORY | MemorySemantics::WORKGROUP_MEMORY,
    };
    (order | memories).bits()
}

pub(crate) fn atomic_opcode(op: AtomicOp) -> Option<Op> {
    Some(match op {
        AtomicOp::Xchg => Op::AtomicExchange,
        AtomicOp::Add => Op::AtomicIAdd,
        AtomicOp::Sub => Op::AtomicISub,
        AtomicOp::And => Op::AtomicAnd,
        AtomicOp::Or => Op::AtomicOr,
        AtomicOp::Xor => Op::AtomicXor,
        AtomicOp::Max => Op::AtomicSMax,
        AtomicOp::Min => Op::AtomicSMin,
        AtomicOp::UMax => Op::AtomicUMax,
        AtomicOp::UMin => Op::AtomicUMin,
        _ => return None,
    })
}

#[rustfmt::skip]
fn comparison(data: &InstData, is_bool: bool) -> Option<Op> {
    use {FloatPredicate as F, IntPredicate as I, Op::*};
    Some(match data.int_predicate() {
        Some(I::Eq) if is_bool => LogicalEqual,
        Some(I::Ne) if is_bool => LogicalNotEqual,
        Some(I::Eq) => IEqual, Some(I::Ne) => INotEqual,
        Some(I::Ugt) => UGreaterThan, Some(I::Uge) => UGreaterThanEqual,
        Some(I::Ult) => ULessThan, Some(I::Ule) => ULessThanEqual,
        Some(I::Sgt) => SGreaterThan, Some(I::Sge) => SGreaterThanEqual,
        Some(I::Slt) => SLessThan, Some(I::Sle) => SLessThanEqual,
        None => match data.float_predicate()? {
            F::Oeq => FOrdEqual, F::One => FOrdNotEqual, F::Ueq => FUnordEqual, F::Une => FUnordNotEqual,
            F::Ogt => FOrdGreaterThan, F::Oge => FOrdGreaterThanEqual,
            F::Olt => FOrdLessThan, F::Ole => FOrdLessThanEqual,
            F::Ugt => FUnordGreaterThan, F::Uge => FUnordGreaterThanEqual,
            F::Ult => FUnordLessThan, F::Ule => FUnordLessThanEqual,
            F::Ord => Ordered, F::Uno => Unordered,
            F::False | F::True => return None,
        },
    })
}

#[rustfmt::skip]
fn core_opcode(generic: G) -> Option<Op> {
    Some(match generic {
        G::Add => Op::IAdd, G::Sub => Op::ISub, G::Mul => Op::IMul,
        G::UDiv => Op::UDiv, G::SDiv => Op::SDiv, G::URem => Op::UMod, G::SRem => Op::SRem,
        G::And => Op::BitwiseAnd, G::Or => Op::BitwiseOr, G::Xor => Op::BitwiseXor,
        G::Shl => Op::ShiftLeftLogical, G::LShr => Op::ShiftRightLogical, G::AShr => Op::ShiftRightArithmetic,
        G::Ctpop => Op::BitCount, G::BitReverse => Op::BitReverse,
        G::FAdd => Op::FAdd, G::FSub => Op::FSub, G::FMul => Op::FMul, G::FDiv => Op::FDiv, G::FNeg => Op::FNegate,
        G::Trunc | G::ZExt | G::AnyExt => Op::UConvert, G::SExt => Op::SConvert, G::Bitcast => Op::Bitcast,
        G::Select => Op::Select, G::Shuffle => Op::VectorShuffle, G::ExtractValue => Op::CompositeExtract,
        G::FrameIndex => Op::Variable, G::Call => Op::FunctionCall,
        G::Br => Op::Branch, G::CondBr => Op::BranchConditional,
        G::Return => Op::Return, G::Unreachable => Op::Unreachable,
        _ => return None,
    })
}

pub(crate) fn conversion_opcode(generic: G) -> Option<Op> {
    Some(match generic {
        G::FpToUi => Op::ConvertFToU,
        G::FpToSi => Op::ConvertFToS,
        G::UiToFp => Op::ConvertUToF,
        G::SiToFp => Op::ConvertSToF,
        G::FpExt | G::FpTrunc => Op::FConvert,
        _ => return None,
    })
}

/// Where a shader has no instruction, legalization has left no operation.
#[rustfmt::skip]
fn extended_opcode(generic: G, is_shader: bool) -> Option<Spv> {
    let both = |kernel: Cl, shader: Glsl| Some(if is_shader { shader.into() } else { kernel.into() });
    let kernel = |kernel: Cl| (!is_shader).then(|| kernel.into());
    match generic {
        G::UMin => both(Cl::u_min, Glsl::UMin), G::UMax => both(Cl::u_max, Glsl::UMax),
        G::SMin => both(Cl::s_min, Glsl::SMin), G::SMax => both(Cl::s_max, Glsl::SMax),
        G::Abs => both(Cl::s_abs, Glsl::SAbs), G::FAbs => both(Cl::fabs, Glsl::FAbs),
        G::Fma | G::FMulAdd => both(Cl::fma, Glsl::Fma),
        G::FMinNum => both(Cl::fmin, Glsl::NMin), G::FMaxNum => both(Cl::fmax, Glsl::NMax),
        G::FFloor => both(Cl::floor, Glsl::Floor), G::FCeil => both(Cl::ceil, Glsl::Ceil),
        G::FTrunc => both(Cl::trunc, Glsl::Trunc), G::FRint => both(Cl::rint, Glsl::RoundEven),
        G::FSqrt => both(Cl::sqrt, Glsl::Sqrt), G::FPow => both(Cl::pow, Glsl::Pow),
        G::FExp => both(Cl::exp, Glsl::Exp), G::FExp2 => both(Cl::exp2, Glsl::Exp2),
        G::FLog => both(Cl::log, Glsl::Log), G::FLog2 => both(Cl::log2, Glsl::Log2),
        G::FSin => both(Cl::sin, Glsl::Sin), G::FCos => both(Cl::cos, Glsl::Cos),
        G::FLdexp => both(Cl::ldexp, Glsl::Ldexp),
        G::FRem => kernel(Cl::fmod).or(Some(Op::FRem.into())),
        G::UMulH => kernel(Cl::u_mul_hi), G::SMulH => kernel(Cl::s_mul_hi),
        G::UAddSat => kernel(Cl::u_add_sat), G::SAddSat => kernel(Cl::s_add_sat),
        G::USubSat => kernel(Cl::u_sub_sat), G::SSubSat => kernel(Cl::s_sub_sat),
        G::Ctlz => kernel(Cl::clz), G::Cttz => kernel(Cl::ctz),
        G::FCopySign => kernel(Cl::copysign), G::FRound => kernel(Cl::round),
        G::FExp10 => kernel(Cl::exp10), G::FLog10 => kernel(Cl::log10), G::FPowI => kernel(Cl::pown),
        _ => None,
    }
}
