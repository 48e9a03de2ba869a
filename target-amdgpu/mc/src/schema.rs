//! The vocabulary of the instruction table.
//!
//! The build script that expands the table includes this file too, so it depends on nothing else in the crate.

use bitflags::bitflags;

/// Declares an enumeration together with the list of its members.
macro_rules! listed_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$member_meta:meta])* $member:ident,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name { $($(#[$member_meta])* $member,)* }

        impl $name {
            /// Every member, in order of declaration.
            pub const ALL: &[$name] = &[$($name::$member,)*];
        }
    };
}

/// The most explicit operands that any opcode has.
pub const MAX_OPERANDS: usize = 17;

listed_enum! {
    /// A family of processors with one encoding: a column of the table.
    Generation {
        /// gfx942.
        Cdna3,
        /// gfx11.
        Rdna3,
    }
}

listed_enum! {
    /// A machine-code format, named as in the ISA manuals.
    Format {
        Sop1, Sop2, Sopc, Sopk, Sopp, Smem,
        Vop1, Vop2, Vopc, Vop3, Vop3p, Vopd, Vinterp,
        Ldsdir, Ds, Flat, Global, Scratch, Mubuf, Mtbuf, Exp,
        /// No encoding: the compiler replaces the instruction before it emits code.
        Pseudo,
    }
}

listed_enum! {
    /// Which of an ALU instruction's encodings an opcode is.
    Form {
        /// The instruction has one encoding, and its name has no suffix.
        Plain,
        E32,
        E64,
        Sdwa,
        Dpp,
        Dpp8,
        /// DPP16 on top of VOP3 or VOP3P.
        E64Dpp,
        /// DPP8 on top of VOP3 or VOP3P.
        E64Dpp8,
    }
}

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
        Src0Mods, Src0, Src1Mods, Src1, Src2Mods,
        /// The third source. It is also the lane mask of `v_cndmask` and the carry into `v_addc`.
        Src2,
        Src3,
        /// The constant of `fmaak`, `fmamk` and `s_setreg_imm32_b32`.
        Literal,
        Clamp, Omod,
        /// Not encoded, like the next three: the bits are in the sources' modifiers.
        OpSel,
        OpSelHi, NegLo, NegHi,
        DstSel, DstUnused, Src0Sel, Src1Sel,
        DppCtrl, RowMask, BankMask, BoundCtrl,
        /// Eight lane numbers of three bits each.
        Dpp8,
        /// Whether DPP8 reads inactive lanes.
        FetchInactive,
        Cbsz, Abid, Blgp,
        Simm16,
        /// A branch's destination: a label, or a signed distance in dwords from the next instruction.
        Target,
        Sdata, Sbase, Soffset,
        /// The vector address, of LDS instructions too.
        Vaddr,
        Saddr, Srsrc, Vdata, Data0, Data1,
        Offset, Offset0, Offset1, Gds, Cpol, Swz, BufferFormat,
        ExportTarget, ValidMask, Compressed, Enable,
        WaitExp, WaitVdst, Attr, AttrChan,
        /// This and the next four belong to the second half of a dual-issue instruction.
        VdstY,
        Src0Y, Src1Y, Src2Y, LiteralY,
        /// This and the next two are immediates that only their pseudo instruction gives a meaning.
        Imm0,
        Imm1, Imm2,
        FrameIndex, Callee,
    }
}

listed_enum! {
    /// How an instruction reads or writes a value, which decides what an inline constant stands for.
    ValueType {
        /// Plain bits, or no value.
        Untyped,
        I16, F16, Bf16, I32, F32, I64, F64, V2I16, V2F16, V2Bf16, V2I32, V2F32,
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
        Hex,
        /// A sign-extended number, shown in hexadecimal.
        Signed,
        Waitcnt, Depctr, Delay, Hwreg, Message, GprIndex, Version, Swizzle,
        /// Anything: a register of any class, a frame index or a symbol. Only pseudo instructions have these.
        Any,
    }
}

bitflags! {
    /// What an operand accepts, and whether it is written.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct OperandFlags: u16 {
        const SGPR = 1 << 0;
        const VGPR = 1 << 1;
        /// Only on processors that have AGPRs.
        const AGPR = 1 << 2;
        const INLINE = 1 << 3;
        /// Only where the processor allows a literal in the format; see `Desc::accepts_literal`.
        const LITERAL = 1 << 4;
        const DEF = 1 << 5;
        const EARLY_CLOBBER = 1 << 6;
        /// One bit per lane, so the width is the wave size.
        const LANE_MASK = 1 << 7;
        /// Only `v0` to `v127`: the top bit of the field selects a half.
        const LOW_128 = 1 << 8;
        const NOT_M0 = 1 << 9;
        const NOT_EXEC = 1 << 10;
        /// A run of vector registers may start at an odd one on every processor.
        const UNALIGNED = 1 << 11;
    }

    /// What an instruction does. The first nine agree with LLVM's descriptions.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
        const LOAD = 1 << 0;
        const STORE = 1 << 1;
        const SIDE_EFFECTS = 1 << 2;
        const COMMUTABLE = 1 << 3;
        const BRANCH = 1 << 4;
        const TERMINATOR = 1 << 5;
        const CONVERGENT = 1 << 6;
        const CALL = 1 << 7;
        const RETURN = 1 << 8;
        const SALU = 1 << 9;
        const VALU = 1 << 10;
        const SMEM = 1 << 11;
        /// Buffer, flat, global and scratch instructions.
        const VMEM = 1 << 12;
        const BUFFER = 1 << 13;
        /// Flat, global and scratch instructions.
        const FLAT = 1 << 14;
        const GLOBAL = 1 << 15;
        const SCRATCH = 1 << 16;
        const DS = 1 << 17;
        /// A load from memory straight into LDS.
        const LDS_DMA = 1 << 18;
        const EXP = 1 << 19;
        const TRANS = 1 << 20;
        /// MFMA and SMFMAC.
        const MFMA = 1 << 21;
        const WMMA = 1 << 22;
        const DOT = 1 << 23;
        const DPP = 1 << 24;
        const SDWA = 1 << 25;
        const ATOMIC_RETURN = 1 << 26;
        const ATOMIC_NO_RETURN = 1 << 27;
        /// A vector comparison, in any form.
        const COMPARE = 1 << 28;
        /// Only on processors with scalar floating point.
        const SALU_FLOAT = 1 << 29;
        /// Emits no code.
        const META = 1 << 30;
        /// Takes more operands than it lists.
        const VARIADIC = 1 << 31;
    }

    /// What tells apart the opcodes of one row that have the same form.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Variant: u32 {
        /// 16-bit values are in register halves.
        const TRUE16 = 1 << 0;
        /// 16-bit values take whole registers, on a processor that has halves.
        const FAKE16 = 1 << 1;
        /// The result and the data are in AGPRs: MFMAs without `_vgprcd`, memory instructions with `_agpr`.
        const AGPR = 1 << 2;
        /// The accumulator is tied to the result: `_mac` and `_twoaddr`.
        const TIED = 1 << 3;
        const SADDR = 1 << 4;
        const VADDR = 1 << 5;
        const RETURN = 1 << 6;
        const OFFEN = 1 << 7;
        const IDXEN = 1 << 8;
        const LDS = 1 << 9;
        const TFE = 1 << 10;
        const EXACT = 1 << 11;
        const EARLY_CLOBBER = 1 << 12;
        /// An LDS instruction that does not read M0: `_gfx9`.
        const NO_M0 = 1 << 13;
        /// A `v_cmpx` that writes only EXEC.
        const NO_SDST = 1 << 14;
        const SOFFSET = 1 << 15;
        const IMM_OFFSET = 1 << 16;
        const WAVE32 = 1 << 17;
        const WAVE64 = 1 << 18;
    }
}

/// One explicit operand of an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OperandInfo {
    pub name: OperandName,
    pub kind: OperandKind,
    pub flags: OperandFlags,
    pub value_type: ValueType,
    /// The register's width; 16 is a half. A lane mask says 64 here, see `OperandInfo::bits_on`.
    pub bits: u16,
    /// The index of the definition that must be the same register.
    pub tied_to: Option<u8>,
    pub(crate) fields: [Field; Generation::ALL.len()],
}

/// Marks a [`Field`]'s bit position as absent.
pub(crate) const NO_BIT: u8 = u8::MAX;

/// Where and how an operand is stored in an instruction's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Field {
    /// Not stored: a tied operand, or an immediate that the hardware has no bits for.
    Absent,
    Unsigned {
        at: u8,
        width: u8,
    },
    Signed {
        at: u8,
        width: u8,
    },
    /// The value plus one, in two bits.
    Biased {
        at: u8,
    },
    /// The position of each of the value's five low bits.
    Scattered([u8; 5]),
    /// The dword after the instruction.
    Literal,
    /// A vector register's number, and the bits that say that it is an AGPR or a high half.
    Vector {
        at: u8,
        width: u8,
        agpr: u8,
        high: u8,
    },
    /// An operand code: a scalar register, a constant or, in nine bits, a vector register.
    Source {
        at: u8,
        width: u8,
        agpr: u8,
        high: u8,
    },
    /// A scalar register's code without its `dropped` low bits.
    Aligned {
        at: u8,
        width: u8,
        dropped: u8,
    },
    /// A VGPR's number or, if the bit `scalar` is set, an operand code.
    SdwaSource {
        at: u8,
        scalar: u8,
    },
    /// Seven bits of a scalar register's code and a bit to enable them; all clear for VCC.
    SdwaMask {
        at: u8,
    },
    /// A VGPR's number without its low bit, which is the opposite of the first result's.
    DualResult {
        at: u8,
    },
}

/// One item of an instruction's assembly syntax, after the mnemonic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Piece {
    /// An operand that is known by its position.
    Operand(OperandName),
    /// VCC, where the encoding implies it.
    Vcc,
    /// `off`, in place of an absent address.
    Off,
    /// An operand that follows the others and is known by its name, such as `offset:16`.
    Named(OperandName),
    /// A word that the opcode implies.
    Word(Word),
}

/// A word of assembly that stands for a fixed bit of an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Word {
    Idxen,
    Offen,
    Lds,
    Tfe,
    Gds,
    Done,
    RowEn,
}

listed_enum! {
    /// The part of the hardware that an instruction occupies.
    Unit {
        /// The instruction emits no code.
        None,
        Salu, Valu,
        /// The transcendental unit, where it is apart from the VALU.
        Trans,
        /// The matrix core.
        Xdl,
        /// LDS and scalar memory.
        Lgkm,
        Vmem, Export, Branch,
    }
}

/// An instruction's modelled cost. The figures are those of LLVM's scheduling models.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Schedule {
    pub unit: Unit,
    /// Cycles until the result can be used.
    pub latency: u16,
    /// Cycles until the unit takes another instruction. For an MFMA this is its number of passes.
    pub held: u8,
}
