//! What the table says about an operand.

use bitflags::bitflags;

use super::Generation;

/// The most explicit operands that any opcode has.
pub const MAX_OPERANDS: usize = 17;

/// The position that the table gives for an operand which an opcode lacks.
pub(crate) const NO_OPERAND: u8 = u8::MAX;

listed_enum! {
    /// The role of an operand. No opcode has two operands of one name.
    OperandName {
        /// The vector result, of loads and returning atomics too.
        Vdst,
        /// The second vector result of a swap or of `ds_bvh_stack_rtn_b32`.
        Vdst1,
        /// The scalar result, or the lane mask that a comparison or a carry writes.
        Sdst,
        /// What DPP leaves in the lanes that it does not write.
        Old,
        /// The previous value of a result that is written in part.
        DstIn,
        /// The modifiers of the first source.
        Src0Mods,
        /// The first source.
        Src0,
        /// The modifiers of the second source.
        Src1Mods,
        /// The second source.
        Src1,
        /// The modifiers of the third source.
        Src2Mods,
        /// The third source. It is also the lane mask of `v_cndmask` and the carry into `v_addc`.
        Src2,
        /// The fourth source of an export.
        Src3,
        /// The constant of `fmaak`, `fmamk` and `s_setreg_imm32_b32`.
        Literal,
        /// Whether the result saturates.
        Clamp,
        /// The output modifier, which scales the result.
        Omod,
        /// Stands for `op_sel:[..]`, whose bits are in the sources' modifiers.
        OpSel,
        /// Stands for `op_sel_hi:[..]`, whose bits are in the sources' modifiers.
        OpSelHi,
        /// Stands for `neg_lo:[..]`, whose bits are in the sources' modifiers.
        NegLo,
        /// Stands for `neg_hi:[..]`, whose bits are in the sources' modifiers.
        NegHi,
        /// The part of the result that SDWA writes.
        DstSel,
        /// What SDWA does with the rest of the result.
        DstUnused,
        /// The part of the first source that SDWA reads.
        Src0Sel,
        /// The part of the second source that SDWA reads.
        Src1Sel,
        /// The lanes that DPP16 reads.
        DppCtrl,
        /// A bit for each row of 16 lanes that DPP16 writes.
        RowMask,
        /// A bit for each four lanes of a row that DPP16 writes.
        BankMask,
        /// Whether DPP16 reads zero from a lane that does not exist.
        BoundCtrl,
        /// Eight lane numbers of three bits each.
        Dpp8,
        /// Whether DPP8 or a swap of lanes reads inactive lanes.
        FetchInactive,
        /// The logarithm of how many blocks of an MFMA share one block of the first factor. Where the factors may
        /// have 8, 6 or 4 bits, the format of the first.
        Cbsz,
        /// Which block of the first factor those share.
        Abid,
        /// How an MFMA swizzles the lanes of its second factor. For doubles from gfx942 on, which sources it negates.
        /// Where the factors may have 8, 6 or 4 bits, the format of the second.
        Blgp,
        /// The scales of an MFMA's first factor.
        Scale0,
        /// The scales of an MFMA's second factor.
        Scale1,
        /// Which byte of `Scale0` is used. Its low bit is `mods::OP_SEL_0`, and its high bit `mods::OP_SEL_1`.
        Scale0Sel,
        /// Which byte of `Scale1` is used, in the same bits.
        Scale1Sel,
        /// Which part of the third source holds the indices of an SWMMAC's sparse factor.
        IndexKey,
        /// The truth table of `v_bitop3`. The first source gives the highest bit of the index into it.
        Bitop3,
        /// The byte that a conversion of an 8-bit float reads or writes.
        ByteSel,
        /// The constant within a scalar instruction.
        Simm16,
        /// A branch's destination: a label, or a signed distance in dwords from the next instruction.
        Target,
        /// What a scalar store or atomic writes, or the constant of a probe or a prefetch.
        Sdata,
        /// The address or the buffer resource of a scalar memory instruction.
        Sbase,
        /// The scalar offset of a scalar memory or buffer instruction.
        Soffset,
        /// The vector address, of LDS instructions too.
        Vaddr,
        /// The scalar address of a global or scratch instruction.
        Saddr,
        /// The resource of a buffer instruction.
        Srsrc,
        /// What a vector store or atomic writes.
        Vdata,
        /// The first value that an LDS instruction takes.
        Data0,
        /// The second value that an LDS instruction takes.
        Data1,
        /// The constant that is added to an address, in bytes.
        Offset,
        /// The first offset of an LDS instruction with two addresses, in elements.
        Offset0,
        /// The second offset of an LDS instruction with two addresses, in elements.
        Offset1,
        /// Whether an LDS instruction goes to GDS instead.
        Gds,
        /// The cache policy.
        Cpol,
        /// Whether a buffer is swizzled. It is not encoded.
        Swz,
        /// The format of a typed buffer's elements.
        BufferFormat,
        /// Where an export goes.
        ExportTarget,
        /// Whether an export gives the mask of valid pixels. It is not encoded.
        ValidMask,
        /// Whether an export packs 16-bit values, which no processor here can.
        Compressed,
        /// A bit for each source that an export sends.
        Enable,
        /// How many exports and parameter loads may be outstanding when an interpolation starts.
        WaitExp,
        /// How many VALU results may be outstanding when a parameter load starts.
        WaitVdst,
        /// The same as `WaitVdst`, under the name that it has on gfx12.
        WaitVaVdst,
        /// Whether vector memory instructions may still have to read their sources when a parameter load starts.
        WaitVmVsrc,
        /// The attribute that a parameter load reads.
        Attr,
        /// The channel of that attribute.
        AttrChan,
        /// The result of the second half of a dual-issue instruction.
        VdstY,
        /// The first source of the second half of a dual-issue instruction.
        Src0Y,
        /// The second source of the second half of a dual-issue instruction.
        Src1Y,
        /// The accumulator of the second half of a dual-issue instruction.
        Src2Y,
        /// The literal of the second half of a dual-issue instruction.
        LiteralY,
        /// A pseudo instruction's first immediate.
        Imm0,
        /// A pseudo instruction's second immediate.
        Imm1,
        /// A pseudo instruction's third immediate.
        Imm2,
        /// The stack slot of a spill.
        FrameIndex,
        /// The function that a call goes to.
        Callee,
    }
}

listed_enum! {
    /// How an instruction reads or writes a value, which decides what an inline constant stands for.
    ValueType {
        /// Plain bits, or no value.
        Untyped,
        /// A 16-bit integer.
        I16,
        /// A half-precision number.
        F16,
        /// A bfloat16.
        Bf16,
        /// A 32-bit integer.
        I32,
        /// A single-precision number.
        F32,
        /// A 64-bit integer.
        I64,
        /// A double-precision number.
        F64,
        /// Two 16-bit integers.
        V2I16,
        /// Two half-precision numbers.
        V2F16,
        /// Two bfloat16s.
        V2Bf16,
        /// Two 32-bit integers.
        V2I32,
        /// Two single-precision numbers.
        V2F32,
    }
}

impl ValueType {
    /// The width of the whole value; 32 where it is untyped.
    pub const fn bits(self) -> u32 {
        match self {
            Self::I16 | Self::F16 | Self::Bf16 => 16,
            Self::I64 | Self::F64 | Self::V2I32 | Self::V2F32 => 64,
            Self::Untyped | Self::I32 | Self::F32 | Self::V2I16 | Self::V2F16 | Self::V2Bf16 => 32,
        }
    }

    /// Whether the value, or each of its elements, is a floating-point number.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16 | Self::F32 | Self::F64 | Self::V2F16 | Self::V2Bf16 | Self::V2F32)
    }
}

listed_enum! {
    /// What an operand holds and, for an immediate, how assembly spells it.
    OperandKind {
        /// A register or, where the flags allow it, a constant.
        Value,
        /// A constant that always follows the instruction.
        Literal,
        /// A branch's destination.
        Label,
        /// Source modifiers that spell `-x` and `|x|`.
        NegAbs,
        /// Source modifiers that spell `sext(x)`.
        Sext,
        /// Source modifiers that spell `neg_lo:[..]` and `neg_hi:[..]`.
        PackedMods,
        /// An immediate whose name says all there is to say.
        Number,
        /// A number that is left out when it is zero.
        Optional,
        /// A number that is shown in hexadecimal.
        Hex,
        /// A sign-extended number, shown in hexadecimal.
        Signed,
        /// Counts such as `vmcnt(0)`.
        Waitcnt,
        /// Counts such as `depctr_va_vdst(0)`.
        Depctr,
        /// Dependencies such as `instid0(VALU_DEP_1)`.
        Delay,
        /// Bits of a hardware register, spelled `hwreg(..)`.
        Hwreg,
        /// A message, spelled `sendmsg(..)`.
        Message,
        /// The operands that M0 indexes, spelled `gpr_idx(..)`.
        GprIndex,
        /// A barrier's number, which is -1 for that of the work-group.
        Barrier,
        /// A version such as `UC_VERSION_GFX11`.
        Version,
        /// A permutation of lanes, spelled `swizzle(..)`.
        Swizzle,
        /// Anything: a register of any class, a frame index or a symbol. Only pseudo instructions have these.
        Any,
    }
}

bitflags! {
    /// What an operand accepts, and whether it is written.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct OperandFlags: u16 {
        /// It may be a scalar register.
        const SGPR = 1 << 0;
        /// It may be a VGPR.
        const VGPR = 1 << 1;
        /// It may be an AGPR, on a processor that has those.
        const AGPR = 1 << 2;
        /// It may be an inline constant.
        const INLINE = 1 << 3;
        /// It may be a literal, where the processor allows one in the format; see `Desc::accepts_literal`.
        const LITERAL = 1 << 4;
        /// It is written.
        const DEF = 1 << 5;
        /// It is written before all sources have been read.
        const EARLY_CLOBBER = 1 << 6;
        /// It has one bit for each lane, so its width is the wave size.
        const LANE_MASK = 1 << 7;
        /// It reaches only `v0` to `v127`, since the top bit of its field selects a half.
        const LOW_128 = 1 << 8;
        /// It cannot be M0.
        const NOT_M0 = 1 << 9;
        /// It cannot be EXEC.
        const NOT_EXEC = 1 << 10;
        /// A run of vector registers may start at an odd one on every processor.
        const UNALIGNED = 1 << 11;
        /// It cannot be the high half of EXEC, whose code may say that there is no register.
        const NOT_EXEC_HI = 1 << 12;
    }
}

/// One explicit operand of an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OperandInfo {
    /// Its role.
    pub name: OperandName,
    /// What it holds.
    pub kind: OperandKind,
    /// What it accepts, and whether it is written.
    pub flags: OperandFlags,
    /// How the instruction reads or writes it.
    pub value_type: ValueType,
    /// The register's width; 16 is a half. A lane mask says 64 here, see `OperandInfo::bits_on`.
    pub bits: u16,
    /// The index of the definition that must be the same register.
    pub tied_to: Option<u8>,
    /// Where each generation stores it, as an index into the table's fields.
    pub(crate) fields: [u8; Generation::ALL.len()],
}
