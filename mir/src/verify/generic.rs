//! The type rules of the generic opcodes, for instructions whose operands have the right shape.

use super::{Verdict, require};
use crate::{Function, G, InstData, Type};

pub(super) fn check_types(func: &Function, data: &InstData) -> Verdict {
    use G::*;
    let Some(opcode) = data.generic() else { return Ok(()) };
    let result = data.results().next().map_or(Type::VOID, |reg| func.ty(reg));
    let arg = |index: usize| data.uses().nth(index).map_or(Type::VOID, |reg| func.ty(reg));
    // Whether it takes so many values, all of its result's type.
    let alike = |count: usize| data.uses().count() == count && data.uses().all(|reg| func.ty(reg) == result);
    // The type of a truth value for each element.
    let flag = |shape: Type| shape.with_element(Type::I1);
    let converts =
        |from: fn(Type) -> bool, to: fn(Type) -> bool| from(arg(0)) && to(result) && flag(arg(0)) == flag(result);
    let int = Type::is_int;
    let float = Type::is_float;
    let pointer = Type::is_pointer;
    let narrows = result.bits() < arg(0).bits();
    let widens = result.bits() > arg(0).bits();
    // Whether a pair of a value and a bit offset names so many bits within that value.
    let has_field =
        |pair: usize, bits: u32| data.imm_arg(2 * pair + 1) <= i64::from(arg(pair).bits()) - i64::from(bits);
    let accesses = |address: Type| matches!(data.mem(), [mem] if !pointer(address) || address.space() == mem.space);
    let holds = match opcode {
        Phi => data.uses().all(|reg| func.ty(reg) == result),
        Freeze => alike(1),
        Abs | Ctlz | Cttz | Ctpop | BSwap | BitReverse => int(result) && alike(1),
        SExtInReg | AssertZExt => {
            int(result) && alike(1) && (1..=result.element_bits().into()).contains(&data.imm_arg(1))
        }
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
        Shuffle => {
            let is_lane = |index: usize| (-1..2 * i64::from(arg(0).lanes())).contains(&data.imm_arg(index));
            arg(0) == arg(1) && data.args().len() == 2 + result.lanes() as usize && (2..data.args().len()).all(is_lane)
        }
        ExtractValue => arg(0).is_composite(),
        InsertValue => result.is_composite() && arg(0) == result,
        Extract => has_field(0, result.bits()),
        Pack => (0..data.args().len() / 2).all(|pair| has_field(pair, 1)),
        Merge => data.uses().map(|reg| u64::from(func.ty(reg).bits())).sum::<u64>() == result.bits().into(),
        Load | AtomicRmw | CmpXchg | MemSet | MaskedLoad => accesses(arg(0)),
        Store | MaskedStore => accesses(arg(1)),
        Fence => data.mem().len() == 1,
        MemCopy | MemMove => data.mem().len() == 2,
        CondBr => arg(0) == Type::I1,
        Park => arg(0) == Type::I32,
        ParkedLanes => arg(0) == Type::I32 && result == Type::I1,
        Switch => int(arg(0)) && data.uses().all(|reg| func.ty(reg) == arg(0)),
        Copy | ImplicitDef | RegSequence | InsertSubreg | SubregToReg | Kill | Bundle | InlineAsm | FrameIndex
        | DynAlloca | Call | Intrinsic | Trap | Br | Return | Unreachable | ActiveLanes | NarrowLanes | SetLanes
        | BrAnyLane | LoadImm | Swap | Spill | Reload | Debug | Marker | LifetimeStart | LifetimeEnd => true,
    };
    require(holds, "the operands do not fit the opcode")
}
