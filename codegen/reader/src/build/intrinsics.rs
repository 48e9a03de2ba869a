//! LLVM's target-independent intrinsics, as generic instructions.
//!
//! The types in an intrinsic's name are ignored, as LLVM's own parser ignores them: the call says what they are.

use comber_mir::{FloatPredicate, G, InstFlags, IntPredicate, MemFlags, MemOperand, Operand, Type, VReg};
use smallvec::{SmallVec, smallvec};

use super::function::RESULT;
use super::values::is_valid_cast;
use super::{Argument, FunctionBuilder, Types};

/// How an intrinsic is built.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Generic {
    /// A hint that is dropped with its arguments. A result is undefined.
    Marker,
    /// The start or the end of a stack object's life.
    Lifetime(G),
    /// Its first argument.
    Identity,
    /// This many operands of the result's type.
    Int(G, u8),
    Float(G, u8),
    /// An integer and a constant that, if true, allows the flags.
    IntWithPromise(G, InstFlags),
    Overflow(G),
    FloatAndInt(G),
    Frexp,
    SinCos,
    Modf,
    IsFpClass,
    SaturatingCast(G),
    RoundToInt(G),
    /// A minimum or maximum that treats signalling NaNs as quiet ones.
    QuietMinMax(G),
    /// With the predicate for "less".
    ThreeWayCompare(IntPredicate),
    ToHalfBits,
    FromHalfBits,
    PtrMask,
    Reduce(G),
    StepVector,
    Reverse,
    /// `memcpy`, `memmove` or `memset`.
    Block(G),
    MaskedLoad,
    MaskedStore,
    IsConstant,
    ObjectSize,
    Trap,
}

/// Whether a part of an intrinsic's name spells a type.
fn is_type_suffix(part: &str) -> bool {
    let digits = part.trim_start_matches(|letter: char| letter.is_ascii_alphabetic());
    let is_sized =
        !digits.is_empty() && matches!(&part[..part.len() - digits.len()], "i" | "f" | "bf" | "p" | "v" | "a");
    is_sized || matches!(part, "half" | "bfloat" | "float" | "double")
}

impl Generic {
    /// The intrinsic with this full name.
    pub fn named(name: &str) -> Option<Generic> {
        let name = name.strip_prefix("llvm.")?;
        let base_len: usize = name.split('.').take_while(|part| !is_type_suffix(part)).map(|part| part.len() + 1).sum();
        let base = &name[..base_len.saturating_sub(1)];
        Self::integer(base)
            .or_else(|| Self::float(base))
            .or_else(|| Self::reduction(base))
            .or_else(|| Self::other(base))
    }

    /// The operation of a constrained intrinsic, if hardware does it in one step and so in the current rounding mode.
    pub fn constrained(name: &str) -> Option<Generic> {
        Some(match name.strip_prefix("llvm.experimental.constrained.")?.split('.').next()? {
            "fadd" => Generic::Float(G::FAdd, 2),
            "fsub" => Generic::Float(G::FSub, 2),
            "fmul" => Generic::Float(G::FMul, 2),
            name @ ("fma" | "fmuladd" | "ldexp") => Self::float(name)?,
            _ => return None,
        })
    }

    #[rustfmt::skip]
    fn integer(name: &str) -> Option<Generic> {
        use {G::*, Generic::*};
        Some(match name {
            "smin" => Int(SMin, 2), "smax" => Int(SMax, 2), "umin" => Int(UMin, 2), "umax" => Int(UMax, 2),
            "uadd.sat" => Int(UAddSat, 2), "sadd.sat" => Int(SAddSat, 2),
            "usub.sat" => Int(USubSat, 2), "ssub.sat" => Int(SSubSat, 2),
            "ushl.sat" => Int(UShlSat, 2), "sshl.sat" => Int(SShlSat, 2),
            "fshl" => Int(FShl, 3), "fshr" => Int(FShr, 3),
            "ctpop" => Int(Ctpop, 1), "bswap" => Int(BSwap, 1), "bitreverse" => Int(BitReverse, 1),
            "abs" => IntWithPromise(Abs, InstFlags::empty()),
            "ctlz" => IntWithPromise(Ctlz, InstFlags::NON_ZERO), "cttz" => IntWithPromise(Cttz, InstFlags::NON_ZERO),
            "uadd.with.overflow" => Overflow(UAddO), "sadd.with.overflow" => Overflow(SAddO),
            "usub.with.overflow" => Overflow(USubO), "ssub.with.overflow" => Overflow(SSubO),
            "umul.with.overflow" => Overflow(UMulO), "smul.with.overflow" => Overflow(SMulO),
            "scmp" => ThreeWayCompare(IntPredicate::Slt), "ucmp" => ThreeWayCompare(IntPredicate::Ult),
            _ => return None,
        })
    }

    #[rustfmt::skip]
    fn float(name: &str) -> Option<Generic> {
        use {G::*, Generic::*};
        Some(match name {
            "fma" => Float(Fma, 3), "fmuladd" => Float(FMulAdd, 3),
            "fabs" => Float(FAbs, 1), "copysign" => Float(FCopySign, 2), "canonicalize" => Float(FCanonicalize, 1),
            "minnum" => Float(FMinNum, 2), "maxnum" => Float(FMaxNum, 2),
            "minimum" => Float(FMinimum, 2), "maximum" => Float(FMaximum, 2),
            "minimumnum" => QuietMinMax(FMinNum), "maximumnum" => QuietMinMax(FMaxNum),
            "floor" => Float(FFloor, 1), "ceil" => Float(FCeil, 1), "trunc" => Float(FTrunc, 1),
            "rint" | "nearbyint" | "roundeven" => Float(FRint, 1), "round" => Float(FRound, 1),
            "lrint" | "llrint" => RoundToInt(FRint), "lround" | "llround" => RoundToInt(FRound),
            "sqrt" => Float(FSqrt, 1), "pow" => Float(FPow, 2),
            "exp" => Float(FExp, 1), "exp2" => Float(FExp2, 1), "exp10" => Float(FExp10, 1),
            "log" => Float(FLog, 1), "log2" => Float(FLog2, 1), "log10" => Float(FLog10, 1),
            "sin" => Float(FSin, 1), "cos" => Float(FCos, 1), "sincos" => SinCos,
            "powi" => FloatAndInt(FPowI), "ldexp" => FloatAndInt(FLdexp), "frexp" => Frexp, "modf" => Modf,
            "is.fpclass" => Generic::IsFpClass,
            "fptoui.sat" => SaturatingCast(FpToUiSat), "fptosi.sat" => SaturatingCast(FpToSiSat),
            "convert.to.fp16" => ToHalfBits, "convert.from.fp16" => FromHalfBits,
            _ => return None,
        })
    }

    #[rustfmt::skip]
    fn reduction(name: &str) -> Option<Generic> {
        use G::*;
        Some(Generic::Reduce(match name.strip_prefix("vector.reduce.")? {
            "add" => Add, "mul" => Mul, "and" => And, "or" => Or, "xor" => Xor,
            "smin" => SMin, "smax" => SMax, "umin" => UMin, "umax" => UMax,
            "fadd" => FAdd, "fmul" => FMul, "fmin" => FMinNum, "fmax" => FMaxNum,
            "fminimum" => FMinimum, "fmaximum" => FMaximum,
            _ => return None,
        }))
    }

    fn other(name: &str) -> Option<Generic> {
        Some(match name.strip_prefix("experimental.").unwrap_or(name) {
            "lifetime.start" => Generic::Lifetime(G::LifetimeStart),
            "lifetime.end" => Generic::Lifetime(G::LifetimeEnd),
            "assume" | "invariant.start" | "invariant.end" | "donothing" | "sideeffect" | "prefetch"
            | "pseudoprobe" | "fake.use" | "var.annotation" | "noalias.scope.decl" | "dbg.declare" | "dbg.value"
            | "dbg.assign" | "dbg.label" | "convergence.entry" | "convergence.loop" | "convergence.anchor" => {
                Generic::Marker
            }
            "expect"
            | "expect.with.probability"
            | "annotation"
            | "ptr.annotation"
            | "ssa.copy"
            | "launder.invariant.group"
            | "strip.invariant.group" => Generic::Identity,
            "memcpy" | "memcpy.inline" => Generic::Block(G::MemCopy),
            "memmove" => Generic::Block(G::MemMove),
            "memset" | "memset.inline" => Generic::Block(G::MemSet),
            "masked.load" | "masked.gather" => Generic::MaskedLoad,
            "masked.store" | "masked.scatter" => Generic::MaskedStore,
            "ptrmask" => Generic::PtrMask,
            "stepvector" => Generic::StepVector,
            "vector.reverse" => Generic::Reverse,
            "is.constant" => Generic::IsConstant,
            "objectsize" => Generic::ObjectSize,
            "trap" | "ubsantrap" => Generic::Trap,
            _ => return None,
        })
    }
}

/// The call has a signature that the intrinsic does not.
pub(super) struct WrongSignature;

fn check(holds: bool) -> Result<(), WrongSignature> {
    if holds { Ok(()) } else { Err(WrongSignature) }
}

impl FunctionBuilder<'_> {
    /// A call that returns a `ty`.
    pub(super) fn generic_intrinsic(
        &mut self,
        types: &Types,
        kind: Generic,
        flags: InstFlags,
        ty: Type,
        args: &[Argument],
    ) -> Result<Option<VReg>, WrongSignature> {
        match kind {
            Generic::Lifetime(opcode) if ty == Type::VOID => self.lifetime_marker(opcode, args)?,
            Generic::Block(opcode) if ty == Type::VOID => self.block_operation(opcode, args)?,
            Generic::MaskedStore if ty == Type::VOID => self.masked_store(types, args)?,
            Generic::Trap if ty == Type::VOID => drop(self.statement(G::Trap, InstFlags::empty(), &[])),
            Generic::MaskedLoad => return self.masked_load(types, ty, args).map(Some),
            Generic::Overflow(opcode) => {
                let [left, right] = args else { return Err(WrongSignature) };
                let int = self.func.ty(left.value);
                check(int.is_int() && self.func.ty(right.value) == int)?;
                check(types.results(&ty) == [int, int.with_element(Type::I1)])?;
                return Ok(self.with_results(types, opcode, InstFlags::empty(), ty, None, args));
            }
            Generic::Frexp => {
                let ([value], &[fraction, exponent]) = (args, types.results(&ty)) else { return Err(WrongSignature) };
                check(self.func.ty(value.value) == fraction && is_valid_cast(G::FpToSi, fraction, exponent))?;
                return Ok(self.with_results(types, G::FFrexp, flags, ty, None, args));
            }
            _ => {
                let values: SmallVec<[VReg; 4]> = args.iter().map(|arg| arg.value).collect();
                return self.computation(types, kind, flags, ty, &values).map(Some).ok_or(WrongSignature);
            }
        }
        Ok(None)
    }

    /// The pointer is the last argument. Before LLVM 22 a size precedes it, and it need not be an `alloca` itself.
    fn lifetime_marker(&mut self, opcode: G, args: &[Argument]) -> Result<(), WrongSignature> {
        let pointer = args.last().ok_or(WrongSignature)?.value;
        let uncast = self.func.def_if(pointer, G::AddrSpaceCast).map_or(pointer, |cast| cast.arg(0));
        if let Some(address) = self.func.def_if(uncast, G::FrameIndex) {
            let object = address.args()[0];
            self.statement(opcode, InstFlags::empty(), &[object]);
        } else if opcode == G::LifetimeStart && self.func.constant_of(pointer).is_none() {
            // An unclear end can be left out, which only lengthens a life. An unclear start may revive any object.
            self.statement(opcode, InstFlags::empty(), &[]);
        }
        Ok(())
    }

    /// An intrinsic that only computes a value. `None` if the signature is wrong.
    fn computation(&mut self, types: &Types, kind: Generic, flags: InstFlags, ty: Type, args: &[VReg]) -> Option<VReg> {
        let arg_types: SmallVec<[Type; 4]> = args.iter().map(|&arg| self.func.ty(arg)).collect();
        let uniform = |arity: u8| args.len() == usize::from(arity) && arg_types.iter().all(|&arg| arg == ty);
        Some(match (kind, &arg_types[..]) {
            (Generic::Identity, &[first, ..]) if first == ty => self.same_as(args[0]),
            (Generic::Int(G::BSwap, _), _) if !ty.element_bits().is_multiple_of(16) => return None,
            (Generic::Int(opcode, arity), _) if ty.is_int() && uniform(arity) => self.apply(opcode, flags, ty, args),
            (Generic::Float(opcode, arity), _) if ty.is_float() && uniform(arity) => {
                self.apply(opcode, flags, ty, args)
            }
            (Generic::IntWithPromise(opcode, promised), &[value, Type::I1]) if ty.is_int() && value == ty => {
                let flags = if self.func.bits_of(args[1])? == 1 { promised } else { InstFlags::empty() };
                self.apply(opcode, flags, ty, &args[..1])
            }
            (Generic::FloatAndInt(opcode), &[value, exponent]) if value == ty => {
                let exponent =
                    if exponent.is_vector() || !exponent.is_int() { args[1] } else { self.splat(ty, args[1]) };
                is_valid_cast(G::FpToSi, ty, self.func.ty(exponent)).then_some(())?;
                self.apply(opcode, flags, ty, &[args[0], exponent])
            }
            (Generic::SinCos, &[value]) if value.is_float() && types.results(&ty) == [value, value] => {
                let parts = [G::FSin, G::FCos].map(|opcode| self.apply(opcode, flags, value, args));
                self.build(ty, &parts)
            }
            (Generic::Modf, &[value]) if value.is_float() && types.results(&ty) == [value, value] => {
                let parts = self.fraction_and_whole(args[0]);
                self.build(ty, &parts)
            }
            (Generic::IsFpClass, &[value, Type::I32]) if value.is_float() && ty == value.with_element(Type::I1) => {
                let classes = self.func.int_of(args[1]).filter(|classes| (0..1 << 10).contains(classes))?;
                self.emit().value(G::IsFpClass, ty, &[args[0].into(), classes.into()])
            }
            (Generic::SaturatingCast(opcode), &[value]) if is_valid_cast(opcode, value, ty) => {
                self.emit().cast(opcode, ty, args[0])
            }
            (Generic::RoundToInt(opcode), &[value]) if is_valid_cast(G::FpToSi, value, ty) => {
                let rounded = self.emit().unary(opcode, args[0]);
                self.emit().cast(G::FpToSi, ty, rounded)
            }
            (Generic::QuietMinMax(opcode), _) if ty.is_float() && uniform(2) => {
                let quiet = [args[0], args[1]].map(|arg| self.emit().unary(G::FCanonicalize, arg));
                self.apply(opcode, flags, ty, &quiet)
            }
            (Generic::ThreeWayCompare(less), &[left, right]) if left == right && left.is_int() => {
                is_valid_cast(G::ZExt, left.with_element(Type::I1), ty).then_some(())?;
                let [above, below] = [less.swapped(), less].map(|predicate| {
                    let holds = self.emit().icmp(predicate, args[0], args[1]);
                    self.emit().cast(G::ZExt, ty, holds)
                });
                self.emit().binary(G::Sub, above, below)
            }
            (Generic::ToHalfBits, &[Type::F32 | Type::F64]) if ty == Type::I16 => {
                let half = self.emit().cast(G::FpTrunc, Type::F16, args[0]);
                self.emit().bitcast(ty, half)
            }
            (Generic::FromHalfBits, &[Type::I16]) if matches!(ty, Type::F32 | Type::F64) => {
                let half = self.emit().bitcast(Type::F16, args[0]);
                self.emit().cast(G::FpExt, ty, half)
            }
            (Generic::PtrMask, &[pointer, mask]) if pointer == ty && ty.is_pointer() => {
                (mask == ty.with_element(types.layout.offset_type(ty.space()))).then_some(())?;
                self.apply(G::PtrMask, InstFlags::empty(), ty, args)
            }
            (Generic::IsConstant, &[_]) if ty == Type::I1 => self.func.int(ty, 0),
            (Generic::ObjectSize, &[_, Type::I1, ..]) if ty.is_int() => {
                let wants_minimum = self.func.bits_of(args[1])? == 1;
                self.func.int(ty, if wants_minimum { 0 } else { -1 })
            }
            (Generic::StepVector, []) if ty.is_vector() && ty.is_int() => {
                let steps: Vec<_> = (0..ty.lanes()).map(|lane| self.func.bits(ty.element(), lane.into())).collect();
                self.build(ty, &steps)
            }
            (Generic::Reverse, _) if uniform(1) => {
                let mask: Vec<_> = (0..ty.lanes()).rev().map(Some).collect();
                self.shuffle(types, args[0], args[0], &mask).ok()?
            }
            (Generic::Reduce(opcode), &[.., vector]) if vector.is_vector() && vector.element() == ty => {
                self.reduce(opcode, flags, ty, args)?
            }
            _ => return None,
        })
    }

    fn apply(&mut self, opcode: G, flags: InstFlags, ty: Type, args: &[VReg]) -> VReg {
        let mut operands: SmallVec<[Operand; 4]> = smallvec![RESULT];
        operands.extend(args.iter().map(|&arg| Operand::from(arg)));
        self.operation(opcode, flags, ty, &mut operands)
    }

    /// Both have the sign of the value. An infinity is whole.
    fn fraction_and_whole(&mut self, value: VReg) -> [VReg; 2] {
        let zero = self.func.bits(self.func.ty(value), 0);
        let mut b = self.emit();
        let whole = b.unary(G::FTrunc, value);
        let (is_whole, rest) = (b.fcmp(FloatPredicate::Oeq, value, whole), b.binary(G::FSub, value, whole));
        let fraction = b.select(is_whole, zero, rest);
        [b.binary(G::FCopySign, fraction, value), whole]
    }

    /// Combines a vector's elements in order, after the starting value of a float sum or product.
    fn reduce(&mut self, opcode: G, flags: InstFlags, ty: Type, args: &[VReg]) -> Option<VReg> {
        let (mut total, vector) = match (opcode, args) {
            (G::FAdd | G::FMul, &[start, vector]) if ty.is_float() && self.func.ty(start) == ty => {
                (Some(start), vector)
            }
            (G::FAdd | G::FMul, _) => return None,
            (G::FMinNum | G::FMaxNum | G::FMinimum | G::FMaximum, &[vector]) => {
                (None, ty.is_float().then_some(vector)?)
            }
            (_, &[vector]) if ty.is_int() => (None, vector),
            _ => return None,
        };
        for lane in 0..self.func.ty(vector).lanes() {
            let index = self.func.int(Type::I32, lane.into());
            let element = self.emit().value(G::ExtractElement, ty, &[vector.into(), index.into()]);
            total = Some(total.map_or(element, |total| self.emit_with(flags).binary(opcode, total, element)));
        }
        total
    }

    fn block_operation(&mut self, opcode: G, args: &[Argument]) -> Result<(), WrongSignature> {
        let &[to, from, size, volatile] = args else { return Err(WrongSignature) };
        let [to_type, from_type, size_type] = [to, from, size].map(|arg| self.func.ty(arg.value));
        check(to_type.is_pointer() && size_type.is_int() && self.func.ty(volatile.value) == Type::I1)?;
        check(if opcode == G::MemSet { from_type == Type::I8 } else { from_type.is_pointer() })?;
        check([to_type, from_type, size_type].iter().all(|ty| !ty.is_vector()))?;
        let is_volatile = self.func.bits_of(volatile.value).ok_or(WrongSignature)? == 1;
        let flags = if is_volatile { MemFlags::VOLATILE } else { MemFlags::empty() };
        let bytes = self.func.bits_of(size.value).and_then(|bytes| u32::try_from(bytes).ok()).unwrap_or(0);
        let mem = [
            MemOperand::new(MemFlags::STORE | flags, to_type.space(), bytes, to.attributes.align.unwrap_or(1)),
            MemOperand::new(MemFlags::LOAD | flags, from_type.space(), bytes, from.attributes.align.unwrap_or(1)),
        ];
        self.statement(opcode, InstFlags::empty(), &[to, from, size].map(|arg| arg.value.into()));
        self.set_mem(if opcode == G::MemSet { &mem[..1] } else { &mem });
        Ok(())
    }

    /// `args` holds the address, the alignment that was an operand until LLVM 22, and the mask.
    fn masked_access(
        &self,
        types: &Types,
        kind: MemFlags,
        ty: Type,
        args: &[Argument],
    ) -> Result<([Operand; 2], MemOperand), WrongSignature> {
        let (address, align, mask) = match *args {
            [address, mask] => (address.value, address.attributes.align, mask.value),
            [address, align, mask] => {
                let align = self.func.bits_of(align.value).and_then(|align| u32::try_from(align).ok());
                (address.value, Some(align.ok_or(WrongSignature)?.max(1)), mask.value)
            }
            _ => return Err(WrongSignature),
        };
        let (pointer, align) = (self.func.ty(address), align.unwrap_or(1));
        check(ty.is_vector() && self.func.ty(mask) == ty.with_element(Type::I1) && align.is_power_of_two())?;
        check(pointer.is_pointer() && (!pointer.is_vector() || pointer.lanes() == ty.lanes()))?;
        let mem = MemOperand::new(kind, pointer.space(), types.table.store_size(ty) as u32, align);
        Ok(([address.into(), mask.into()], mem))
    }

    fn masked_load(&mut self, types: &Types, ty: Type, args: &[Argument]) -> Result<VReg, WrongSignature> {
        let (otherwise, args) = args.split_last().ok_or(WrongSignature)?;
        check(self.func.ty(otherwise.value) == ty)?;
        let ([address, mask], mem) = self.masked_access(types, MemFlags::LOAD, ty, args)?;
        let mut operands = [RESULT, address, mask, otherwise.value.into()];
        let result = self.operation(G::MaskedLoad, InstFlags::empty(), ty, &mut operands);
        self.set_mem(&[mem]);
        Ok(result)
    }

    fn masked_store(&mut self, types: &Types, args: &[Argument]) -> Result<(), WrongSignature> {
        let (stored, args) = args.split_first().ok_or(WrongSignature)?;
        let ([address, mask], mem) = self.masked_access(types, MemFlags::STORE, self.func.ty(stored.value), args)?;
        self.statement(G::MaskedStore, InstFlags::empty(), &[stored.value.into(), address, mask]);
        self.set_mem(&[mem]);
        Ok(())
    }
}
