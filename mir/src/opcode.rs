//! Opcodes: the generic ones, and the numbers that stand for a target's.

use bitflags::bitflags;

/// What an instruction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opcode {
    /// One that every target shares.
    Generic(G),
    /// An index into the target's instruction table.
    Target(u16),
}

impl From<G> for Opcode {
    fn from(opcode: G) -> Self {
        Opcode::Generic(opcode)
    }
}

impl PartialEq<G> for Opcode {
    fn eq(&self, other: &G) -> bool {
        *self == Opcode::Generic(*other)
    }
}

bitflags! {
    /// What an instruction does besides computing its results from its operands.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Effects: u8 {
        /// It may read memory.
        const LOAD = 1;
        /// It may write memory.
        const STORE = 1 << 1;
        /// Something that no operand models. It stays, in order with the other effects.
        const SIDE_EFFECT = 1 << 2;
        /// It involves other lanes, so the set of lanes that execute it together must not change.
        const CONVERGENT = 1 << 3;
        /// Only other terminators may follow it in its block.
        const TERMINATOR = 1 << 4;
        /// Control never reaches the next instruction.
        const NO_FALLTHROUGH = 1 << 5;
    }
}

impl Effects {
    /// Whether the instruction must stay although nothing uses its results.
    pub fn is_observable(self) -> bool {
        self.intersects(Effects::STORE | Effects::SIDE_EFFECT | Effects::TERMINATOR)
    }
}

/// A target's intrinsic function. It carries its effects, so that generic passes need not ask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Intrinsic {
    /// As the target numbers them.
    pub id: u16,
    /// Those of a call of it.
    pub effects: Effects,
}

named_enum! {
    /// The target-independent opcodes.
    ///
    /// Results come first among the operands; each comment lists the rest. Without one, an operation takes values of
    /// its result's type and means what its namesake in LLVM IR does, for each element of a vector.
    pub enum G {
        // These remain after instruction selection.
        /// `(value, block)*`, one pair for each distinct predecessor.
        Phi = "PHI",
        Copy = "COPY",
        ImplicitDef = "IMPLICIT_DEF",
        /// `(register, sub-register index)*`
        RegSequence = "REG_SEQUENCE",
        /// `whole, part, sub-register index`
        InsertSubreg = "INSERT_SUBREG",
        /// `immediate, part, sub-register index`
        SubregToReg = "SUBREG_TO_REG",
        Kill = "KILL",
        /// Heads the instructions that follow it with [`InstFlags::BUNDLED`](crate::InstFlags::BUNDLED).
        Bundle = "BUNDLE",
        /// `index into the function's inline assembly, inputs...`, with a result for each output.
        InlineAsm = "INLINEASM",
        /// One of LLVM's debug instructions. Its first operand is its name, as text, and its uses read nothing.
        Debug = "DEBUG",
        /// Another of LLVM's instructions that comber does not interpret. Its first operand is its name, as text.
        Marker = "MARKER",
        /// `immediate`. Register allocation makes it, `Swap`, `Spill` and `Reload`, for the target to expand.
        LoadImm = "LOAD_IMM",
        /// Defines two registers, then uses them: each gets the other's value.
        Swap = "SWAP",
        /// `register, immediate slot`. Each bank numbers its own slots, of one register each.
        Spill = "SPILL",
        /// `immediate slot`
        Reload = "RELOAD",

        Add = "G_ADD", Sub = "G_SUB", Mul = "G_MUL",
        /// The high half of the unsigned product.
        UMulH = "G_UMULH",
        /// The high half of the signed product.
        SMulH = "G_SMULH",
        UDiv = "G_UDIV", SDiv = "G_SDIV", URem = "G_UREM", SRem = "G_SREM",
        And = "G_AND", Or = "G_OR", Xor = "G_XOR",
        /// `value, amount`. After legalization the amount may be narrower than the value, as for the other shifts.
        Shl = "G_SHL",
        LShr = "G_LSHR", AShr = "G_ASHR", FShl = "G_FSHL", FShr = "G_FSHR",
        UMin = "G_UMIN", UMax = "G_UMAX", SMin = "G_SMIN", SMax = "G_SMAX", Abs = "G_ABS",
        UAddSat = "G_UADDSAT", SAddSat = "G_SADDSAT", USubSat = "G_USUBSAT", SSubSat = "G_SSUBSAT",
        UShlSat = "G_USHLSAT", SShlSat = "G_SSHLSAT",
        /// Each operation that ends in `O` has two results: the wrapped value, and an `i1` that tells of overflow.
        UAddO = "G_UADDO",
        SAddO = "G_SADDO", USubO = "G_USUBO", SSubO = "G_SSUBO", UMulO = "G_UMULO", SMulO = "G_SMULO",
        /// Here and in `Cttz`, zero gives the width, or anything with [`NON_ZERO`](crate::InstFlags::NON_ZERO).
        Ctlz = "G_CTLZ",
        Cttz = "G_CTTZ", Ctpop = "G_CTPOP", BSwap = "G_BSWAP", BitReverse = "G_BITREVERSE",
        /// `value, immediate width`: sign-extends the low `width` bits.
        SExtInReg = "G_SEXT_INREG",
        /// `value, immediate width`: the value, which is known to fit `width` bits as an unsigned number.
        AssertZExt = "G_ASSERT_ZEXT",

        FAdd = "G_FADD", FSub = "G_FSUB", FMul = "G_FMUL",
        /// Correctly rounded unless its flags allow less.
        FDiv = "G_FDIV",
        FRem = "G_FREM", Fma = "G_FMA",
        /// A multiplication and an addition, fused or not.
        FMulAdd = "G_FMULADD",
        FNeg = "G_FNEG", FAbs = "G_FABS", FCopySign = "G_FCOPYSIGN", FCanonicalize = "G_FCANONICALIZE",
        FMinNum = "G_FMINNUM", FMaxNum = "G_FMAXNUM", FMinimum = "G_FMINIMUM", FMaximum = "G_FMAXIMUM",
        FFloor = "G_FFLOOR", FCeil = "G_FCEIL", FTrunc = "G_INTRINSIC_TRUNC",
        /// To the nearest integer, ties to even.
        FRint = "G_FRINT",
        /// To the nearest integer, ties away from zero.
        FRound = "G_INTRINSIC_ROUND",
        FSqrt = "G_FSQRT", FExp = "G_FEXP", FExp2 = "G_FEXP2", FExp10 = "G_FEXP10",
        FLog = "G_FLOG", FLog2 = "G_FLOG2", FLog10 = "G_FLOG10", FSin = "G_FSIN", FCos = "G_FCOS", FPow = "G_FPOW",
        /// `float, integer`
        FPowI = "G_FPOWI",
        /// `float, integer`
        FLdexp = "G_FLDEXP",
        /// Two results: the fraction and the integer exponent.
        FFrexp = "G_FFREXP",

        /// `left, right, integer predicate`
        ICmp = "G_ICMP",
        /// `left, right, float predicate`
        FCmp = "G_FCMP",
        /// `value, immediate mask of LLVM's float classes`
        IsFpClass = "G_IS_FPCLASS",
        /// `condition, if true, if false`
        Select = "G_SELECT",
        Freeze = "G_FREEZE",

        Trunc = "G_TRUNC", ZExt = "G_ZEXT", SExt = "G_SEXT",
        /// Widens any scalar to an integer whose high bits are unspecified.
        AnyExt = "G_ANYEXT",
        FpTrunc = "G_FPTRUNC", FpExt = "G_FPEXT", FpToUi = "G_FPTOUI", FpToSi = "G_FPTOSI",
        FpToUiSat = "G_FPTOUI_SAT", FpToSiSat = "G_FPTOSI_SAT", UiToFp = "G_UITOFP", SiToFp = "G_SITOFP",
        Bitcast = "G_BITCAST", PtrToInt = "G_PTRTOINT", IntToPtr = "G_INTTOPTR", AddrSpaceCast = "G_ADDRSPACE_CAST",
        /// `pointer, byte offset`. The offset has the layout's offset type, in the pointer's shape.
        PtrAdd = "G_PTR_ADD",
        /// `pointer, mask`
        PtrMask = "G_PTRMASK",
        /// `frame object`
        FrameIndex = "G_FRAME_INDEX",
        /// `frame object?`. An object that has this marker anywhere is dead until one is reached. Without an operand,
        /// it may be that of any object.
        LifetimeStart = "G_LIFETIME_START",
        /// `frame object`: the object is dead until its next start.
        LifetimeEnd = "G_LIFETIME_END",
        /// `size in bytes, immediate alignment`
        DynAlloca = "G_DYN_STACKALLOC",

        /// Every element of a vector, or every member of a struct or an array.
        Build = "G_BUILD_VECTOR",
        /// `vector, index`
        ExtractElement = "G_EXTRACT_VECTOR_ELT",
        /// `vector, element, index`
        InsertElement = "G_INSERT_VECTOR_ELT",
        /// `left, right, immediate index*`, where -1 is an undefined element.
        Shuffle = "G_SHUFFLE_VECTOR",
        /// `composite, immediate index`
        ExtractValue = "G_EXTRACT_VALUE",
        /// `composite, member, immediate index`
        InsertValue = "G_INSERT_VALUE",
        /// `value, immediate bit offset`: some bits of a register. Legalization makes it, `Merge` and `Pack`.
        Extract = "G_EXTRACT",
        /// The concatenation of whole registers, lowest first.
        Merge = "G_MERGE_VALUES",
        /// `(value, immediate bit offset)*`: one register made of equally wide fields of others, lowest first.
        Pack = "G_PACK",

        /// `address`. After legalization an integer result may be wider than the access, and is zero-extended.
        Load = "G_LOAD",
        /// `value, address`. After legalization the value may be wider than the access.
        Store = "G_STORE",
        /// `address, value, atomic operation`
        AtomicRmw = "G_ATOMICRMW",
        /// `address, expected, replacement`. The one result is the old value.
        CmpXchg = "G_ATOMIC_CMPXCHG",
        Fence = "G_FENCE",
        /// `destination, source, size`, with the store's memory operand and then the load's. `MemMove` has the same.
        MemCopy = "G_MEMCPY",
        MemMove = "G_MEMMOVE",
        /// `destination, byte, size`
        MemSet = "G_MEMSET",
        /// `address or vector of addresses, mask, value of the elements that are off`
        MaskedLoad = "G_MASKED_LOAD",
        /// `value, address or vector of addresses, mask`
        MaskedStore = "G_MASKED_STORE",

        /// `callee, arguments..., (immediate `[`Passing`](crate::Passing)`)*`. A target gives it other operands when it
        /// applies its convention, and may keep it, and a `Return`, until registers are allocated.
        Call = "G_CALL",
        /// `intrinsic, arguments...`. One that returns a struct has a result for each field.
        Intrinsic = "G_INTRINSIC",
        Trap = "G_TRAP",

        /// `block`
        Br = "G_BR",
        /// `condition, block if true, block if false`
        CondBr = "G_BRCOND",
        /// `value, default block, (constant, block)*`
        Switch = "G_SWITCH",
        /// `value?`
        Return = "G_RETURN",
        Unreachable = "G_UNREACHABLE",

        /// The lanes that are active, as an `i1` that is true in them. Structurization makes it, and the other
        /// opcodes that speak of lanes.
        ActiveLanes = "G_ACTIVE_LANES",
        /// `condition, immediate wanted`: keeps active the lanes where they agree. The result is those active before.
        NarrowLanes = "G_NARROW_LANES",
        /// `mask, condition, immediate wanted`: activates exactly the mask's lanes where the other two agree.
        SetLanes = "G_SET_LANES",
        /// `block if any lane is active, block if none is`
        BrAnyLane = "G_BR_ANY_LANE",
        /// `number`: each active lane notes its `i32`, and keeps it while it is inactive. A lane starts with zero.
        Park = "G_PARK",
        /// `number`: the mask of the active lanes that last noted this `i32`, which is the same in all lanes.
        ParkedLanes = "G_PARKED_LANES",
    }
}

impl G {
    /// The effects of every instruction with this opcode. [`InstData::generic_effects`](crate::InstData) refines them.
    #[inline(always)]
    pub fn effects(self) -> Effects {
        use G::*;
        match self {
            Load | MaskedLoad | Reload => Effects::LOAD,
            Store | MaskedStore | MemSet | Spill => Effects::STORE,
            AtomicRmw | CmpXchg | MemCopy | MemMove => Effects::LOAD | Effects::STORE,
            Fence | DynAlloca | Trap | Marker => Effects::LOAD | Effects::STORE | Effects::SIDE_EFFECT,
            Call | Intrinsic | InlineAsm => Effects::LOAD | Effects::STORE | Effects::SIDE_EFFECT | Effects::CONVERGENT,
            LifetimeStart | LifetimeEnd => Effects::SIDE_EFFECT,
            ActiveLanes => Effects::CONVERGENT,
            NarrowLanes | SetLanes | Park | ParkedLanes => Effects::SIDE_EFFECT | Effects::CONVERGENT,
            Br | CondBr | Switch | Return | Unreachable | BrAnyLane => Effects::TERMINATOR | Effects::NO_FALLTHROUGH,
            Phi | Copy | ImplicitDef | RegSequence | InsertSubreg | SubregToReg | Kill | Bundle | Add | Sub | Mul
            | UMulH | SMulH | UDiv | SDiv | URem | SRem | And | Or | Xor | Shl | LShr | AShr | FShl | FShr | UMin
            | UMax | SMin | SMax | Abs | UAddSat | SAddSat | USubSat | SSubSat | UShlSat | SShlSat | UAddO | SAddO
            | USubO | SSubO | UMulO | SMulO | Ctlz | Cttz | Ctpop | BSwap | BitReverse | SExtInReg | AssertZExt
            | FAdd | FSub | FMul | FDiv | FRem | Fma | FMulAdd | FNeg | FAbs | FCopySign | FCanonicalize | FMinNum
            | FMaxNum | FMinimum | FMaximum | FFloor | FCeil | FTrunc | FRint | FRound | FSqrt | FExp | FExp2
            | FExp10 | FLog | FLog2 | FLog10 | FSin | FCos | FPow | FPowI | FLdexp | FFrexp | ICmp | FCmp
            | IsFpClass | Select | Freeze | Trunc | ZExt | SExt | AnyExt | FpTrunc | FpExt | FpToUi | FpToSi
            | FpToUiSat | FpToSiSat | UiToFp | SiToFp | Bitcast | PtrToInt | IntToPtr | AddrSpaceCast | PtrAdd
            | PtrMask | FrameIndex | Build | ExtractElement | InsertElement | Shuffle | ExtractValue | InsertValue
            | Extract | Merge | Pack | LoadImm | Swap | Debug => Effects::empty(),
        }
    }

    /// Whether the first two operands may change places.
    pub fn commutes(self) -> bool {
        use G::*;
        matches!(self, Add | Mul | UMulH | SMulH | And | Or | Xor | UMin | UMax | SMin | SMax | UAddSat | SAddSat)
            || matches!(self, FAdd | FMul | Fma | FMulAdd | FMinNum | FMaxNum | FMinimum | FMaximum)
    }
}

named_enum! {
    /// What an integer comparison tests, named as in LLVM IR.
    pub enum IntPredicate {
        Eq = "eq", Ne = "ne", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule",
        Sgt = "sgt", Sge = "sge", Slt = "slt", Sle = "sle",
    }
}

impl IntPredicate {
    /// The predicate that holds where this one does not.
    pub fn inverse(self) -> Self {
        use IntPredicate::*;
        match self {
            Eq => Ne,
            Ne => Eq,
            Ugt => Ule,
            Uge => Ult,
            Ult => Uge,
            Ule => Ugt,
            Sgt => Sle,
            Sge => Slt,
            Slt => Sge,
            Sle => Sgt,
        }
    }

    /// The predicate that says the same of swapped operands.
    pub fn swapped(self) -> Self {
        use IntPredicate::*;
        match self {
            Eq | Ne => self,
            Ugt => Ult,
            Uge => Ule,
            Ult => Ugt,
            Ule => Uge,
            Sgt => Slt,
            Sge => Sle,
            Slt => Sgt,
            Sle => Sge,
        }
    }

    /// The predicate that says the same of the operands as unsigned numbers.
    pub fn unsigned(self) -> Self {
        use IntPredicate::*;
        match self {
            Sgt => Ugt,
            Sge => Uge,
            Slt => Ult,
            Sle => Ule,
            Eq | Ne | Ugt | Uge | Ult | Ule => self,
        }
    }

    /// Whether it orders its operands as signed numbers.
    pub fn is_signed(self) -> bool {
        self.unsigned() != self
    }

    /// Whether it only asks if they are equal.
    pub fn is_equality(self) -> bool {
        matches!(self, IntPredicate::Eq | IntPredicate::Ne)
    }
}

named_enum! {
    /// What a float comparison tests, named and numbered as in LLVM IR. From the lowest, the bits of its number say that
    /// it holds for equal, greater, less and unordered operands.
    pub enum FloatPredicate {
        False = "false", Oeq = "oeq", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole", One = "one", Ord = "ord",
        Uno = "uno", Ueq = "ueq", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule", Une = "une", True = "true",
    }
}

impl FloatPredicate {
    /// The predicate that holds where this one does not.
    pub fn inverse(self) -> Self {
        Self::ALL[self as usize ^ Self::True as usize]
    }

    /// The predicate that says the same of swapped operands.
    pub fn swapped(self) -> Self {
        use FloatPredicate::*;
        match self {
            Ogt => Olt,
            Oge => Ole,
            Olt => Ogt,
            Ole => Oge,
            Ugt => Ult,
            Uge => Ule,
            Ult => Ugt,
            Ule => Uge,
            False | Oeq | One | Ord | Uno | Ueq | Une | True => self,
        }
    }
}
