//! The type rules of the generic opcodes.

use super::{Verdict, require};
use crate::{Function, G, InstData, Operand, Type};

pub(super) fn check_types(func: &Function, data: &InstData) -> Verdict {
    use G::*;
    let Some(opcode) = data.generic() else { return Ok(()) };
    let result = data.results().next().map_or(Type::VOID, |reg| func.ty(reg));
    let arg = |index: usize| data.uses().nth(index).map_or(Type::VOID, |reg| func.ty(reg));
    let alike = |count: usize| data.uses().count() == count && data.uses().all(|reg| func.ty(reg) == result);
    let flag = |shape: Type| shape.with_element(Type::I1);
    let converts =
        |from: fn(Type) -> bool, to: fn(Type) -> bool| from(arg(0)) && to(result) && flag(arg(0)) == flag(result);
    let (int, float, pointer) = (Type::is_int, Type::is_float, Type::is_pointer);
    let (narrows, widens) = (result.bits() < arg(0).bits(), result.bits() > arg(0).bits());
    let holds = match opcode {
        Phi => data.uses().all(|reg| func.ty(reg) == result),
        Freeze => alike(1),
        Abs | Ctlz | Cttz | Ctpop | BSwap | BitReverse | SExtInReg | AssertZExt => int(result) && alike(1),
        Add | Sub | Mul | UMulH | SMulH | UDiv | SDiv | URem | SRem | And | Or | Xor | UMin | UMax | SMin | SMax
        | UAddSat | SAddSat | USubSat | SSubSat | UShlSat | SShlSat | UAddO | SAddO | USubO | SSubO | UMulO | SMulO => {
            int(result) && alike(2)
        }
        Shl | LShr | AShr => int(result) && arg(0) == result && int(arg(1)),
        FShl | FShr => int(result) && alike(3),
        FNeg | FAbs | FCanonicalize | FFloor | FCeil | FTrunc | FRint | FRound | FSqrt | FExp | FExp2 | FExp10
        | FLog | FLog2 | FLog10 | FSin | FCos | FFrexp => float(result) && alike(1),
        FAdd | FSub | FMul | FDiv | FRem | FCopySign | FMinNum | FMaxNum | FMinimum | FMaximum | FPow => {
            float(result) && alike(2)
        }
        Fma | FMulAdd => float(result) && alike(3),
        FPowI | FLdexp => float(result) && arg(0) == result && int(arg(1)),
        ICmp => result == flag(arg(0)) && arg(0) == arg(1) && !float(arg(0)) && data.int_predicate().is_some(),
        FCmp => result == flag(arg(0)) && arg(0) == arg(1) && float(arg(0)) && data.float_predicate().is_some(),
        IsFpClass => result == flag(arg(0)) && float(arg(0)),
        Select => (arg(0) == Type::I1 || arg(0) == flag(result)) && arg(1) == result && arg(2) == result,
        Trunc => converts(int, int) && narrows,
        ZExt | SExt => converts(int, int) && widens,
        AnyExt => int(result) && widens,
        FpTrunc => converts(float, float) && narrows,
        FpExt => converts(float, float) && widens,
        FpToUi | FpToSi | FpToUiSat | FpToSiSat => converts(float, int),
        UiToFp | SiToFp => converts(int, float),
        Bitcast => result.bits() == arg(0).bits(),
        PtrToInt => converts(pointer, int),
        IntToPtr => converts(int, pointer),
        AddrSpaceCast => converts(pointer, pointer),
        PtrAdd | PtrMask => pointer(result) && arg(0) == result && int(arg(1)),
        Build if result.is_vector() => {
            data.uses().count() == result.lanes() as usize && data.uses().all(|reg| func.ty(reg) == result.element())
        }
        Build => result.is_composite(),
        ExtractElement => arg(0).is_vector() && result == arg(0).element() && int(arg(1)),
        InsertElement => arg(0) == result && arg(1) == result.element() && int(arg(2)),
        Shuffle => arg(0) == arg(1) && data.args().len() == 2 + result.lanes() as usize,
        ExtractValue => arg(0).is_composite(),
        InsertValue => result.is_composite() && arg(0) == result,
        Extract => data
            .args()
            .get(1)
            .and_then(|offset| offset.imm())
            .is_some_and(|offset| offset >= 0 && offset + i64::from(result.bits()) <= i64::from(arg(0).bits())),
        Merge => data.uses().map(|reg| func.ty(reg).bits()).sum::<u32>() == result.bits(),
        Load | Store | AtomicRmw | CmpXchg | Fence | MemSet | MaskedLoad | MaskedStore => data.mem().len() == 1,
        MemCopy | MemMove => data.mem().len() == 2,
        CondBr => arg(0) == Type::I1 && data.blocks().count() == 2,
        Switch => int(arg(0)) && data.uses().all(|reg| func.ty(reg) == arg(0)),
        Copy | ImplicitDef | RegSequence | InsertSubreg | SubregToReg | Kill | Bundle | InlineAsm | FrameIndex
        | DynAlloca | Pack | Call | Intrinsic | Trap | Br | Return | Unreachable | ActiveLanes | NarrowLanes
        | SetLanes | BrAnyLane | LoadImm | Swap | Spill | Reload | Debug | Marker => true,
    };
    require(holds && has_operands(opcode, data), "the operands do not fit the opcode")
}

/// Whether the operands that passes find by their places are there, where no rule on types has seen to that.
fn has_operands(opcode: G, data: &InstData) -> bool {
    use G::*;
    let (results, registers) = match opcode {
        Load | Copy | ExtractValue => (1, 1),
        Store => (0, 2),
        AtomicRmw | InsertValue | Shuffle => (1, 2),
        CmpXchg | MaskedLoad => (1, 3),
        MemCopy | MemMove | MemSet | MaskedStore => (0, 3),
        Call | CondBr | Switch => (0, 1),
        UAddO | SAddO | USubO | SSubO | UMulO | SMulO | FFrexp => (2, 1),
        Phi | FrameIndex => (1, 0),
        _ => (0, 0),
    };
    let (leading, rest) = data.args().split_at_checked(registers).unwrap_or((&[], &[]));
    let has_rest = match opcode {
        ExtractValue | InsertValue => matches!(rest, [Operand::Imm(0..)]),
        Shuffle => rest.iter().all(|index| index.imm().is_some()),
        SExtInReg | AssertZExt | IsFpClass => matches!(rest, [_, Operand::Imm(_)]),
        FrameIndex => matches!(rest, [Operand::Frame(_), ..]),
        Br => matches!(rest, [Operand::Block(_)]),
        Intrinsic => data.intrinsic().is_some(),
        _ => true,
    };
    data.defs().len() >= results && leading.iter().filter(|arg| arg.reg().is_some()).count() == registers && has_rest
}
