//! The number and the kinds of the generic opcodes' operands, which passes find by their places.

use super::{Verdict, require};
use crate::{Function, G, InstData, Operand, Properties, RegFlags};

pub(super) fn check_shape(func: &Function, data: &InstData) -> Verdict {
    use G::*;
    use Operand::{Block, Frame, Imm, Reg, SubRegIndex};
    let Some(opcode) = data.generic() else { return Ok(()) };
    let is_explicit = |arg: &&Operand| arg.reg().is_none_or(|reg| !reg.flags.contains(RegFlags::IMPLICIT));
    let args = &data.args()[..data.args().iter().take_while(is_explicit).count()];
    let registers = |count: usize| args.len() == count && args.iter().all(|arg| arg.reg().is_some());
    let pairs = |fits: fn(&[Operand]) -> bool| args.chunks(2).all(fits);
    let (results, fits) = match opcode {
        Kill | Bundle | Debug | Marker | Return => return Ok(()),
        InlineAsm | Call => (data.defs().len(), !args.is_empty()),
        Intrinsic => (data.defs().len(), data.intrinsic().is_some()),
        Phi => (1, pairs(|pair| matches!(pair, [Reg(_), Block(_)]))),
        RegSequence => (1, pairs(|pair| matches!(pair, [Reg(_), SubRegIndex(_)]))),
        Pack => (1, !args.is_empty() && pairs(|pair| matches!(pair, [Reg(_), Imm(0..)]))),
        InsertSubreg => (1, matches!(args, [Reg(_), Reg(_), SubRegIndex(_)])),
        SubregToReg => (1, matches!(args, [Imm(_), Reg(_), SubRegIndex(_)])),
        LoadImm => (1, matches!(args, [Imm(_)])),
        Reload => (1, matches!(args, [Imm(0..)])),
        Spill => (0, matches!(args, [Reg(_), Imm(0..)])),
        ImplicitDef | ActiveLanes => (1, args.is_empty()),
        Fence | Trap | Unreachable => (0, args.is_empty()),
        Copy | Abs | Ctlz | Cttz | Ctpop | BSwap | BitReverse | FNeg | FAbs | FCanonicalize | FFloor | FCeil
        | FTrunc | FRint | FRound | FSqrt | FExp | FExp2 | FExp10 | FLog | FLog2 | FLog10 | FSin | FCos | Freeze
        | Trunc | ZExt | SExt | AnyExt | FpTrunc | FpExt | FpToUi | FpToSi | FpToUiSat | FpToSiSat | UiToFp
        | SiToFp | Bitcast | PtrToInt | IntToPtr | AddrSpaceCast => (1, registers(1)),
        Add | Sub | Mul | UMulH | SMulH | UDiv | SDiv | URem | SRem | And | Or | Xor | Shl | LShr | AShr | UMin
        | UMax | SMin | SMax | UAddSat | SAddSat | USubSat | SSubSat | UShlSat | SShlSat | FAdd | FSub | FMul
        | FDiv | FRem | FCopySign | FMinNum | FMaxNum | FMinimum | FMaximum | FPow | FPowI | FLdexp | PtrAdd
        | PtrMask | ExtractElement => (1, registers(2)),
        FShl | FShr | Fma | FMulAdd | Select | InsertElement | MaskedLoad => (1, registers(3)),
        Park => (0, registers(1)),
        ParkedLanes => (1, registers(1)),
        FFrexp => (2, registers(1)),
        UAddO | SAddO | USubO | SSubO | UMulO | SMulO | Swap => (2, registers(2)),
        MemCopy | MemMove | MemSet | MaskedStore => (0, registers(3)),
        Build | Merge => (1, registers(args.len())),
        SExtInReg | AssertZExt | IsFpClass | DynAlloca | ExtractValue | Extract | NarrowLanes => {
            (1, matches!(args, [Reg(_), Imm(0..)]))
        }
        InsertValue => (1, matches!(args, [Reg(_), Reg(_), Imm(0..)])),
        SetLanes => (0, matches!(args, [Reg(_), Reg(_), Imm(_)])),
        ICmp | FCmp => (1, matches!(args, [Reg(_), Reg(_), _])),
        LifetimeStart => (0, matches!(args, [] | [Frame(_)])),
        LifetimeEnd => (0, matches!(args, [Frame(_)])),
        FrameIndex => (1, matches!(args, [Frame(_), ..])),
        Shuffle => (1, matches!(args, [Reg(_), Reg(_), rest @ ..] if rest.iter().all(|index| index.imm().is_some()))),
        // A target may add operands that say how to address memory.
        Load => (1, matches!(args, [Reg(_), ..])),
        Store => (0, matches!(args, [Reg(_), Reg(_), ..])),
        AtomicRmw => (1, matches!(args, [Reg(_), Reg(_), Operand::AtomicOp(_), ..])),
        CmpXchg => (1, matches!(args, [Reg(_), Reg(_), Reg(_), ..])),
        Br => (0, matches!(args, [Block(_)])),
        CondBr => (0, matches!(args, [Reg(_), Block(_), Block(_)])),
        BrAnyLane => (0, matches!(args, [Block(_), Block(_)])),
        Switch => (0, !args.is_empty() && pairs(|pair| matches!(pair, [Reg(_), Block(_)]))),
    };
    let defines_more = args.iter().any(|arg| arg.reg().is_some_and(|reg| reg.is_def())) && opcode != InlineAsm;
    require(fits && data.defs().len() == results && !defines_more, "the operands do not fit the opcode")?;
    let is_generic = !func.properties.contains(Properties::SELECTED);
    require(!is_generic || data.regs().all(|reg| reg.vreg().is_some()), "generic code has a physical register")
}
