//! What the table says about an opcode as a whole.

use bitflags::bitflags;

listed_enum! {
    /// A machine-code format, named as in the ISA manuals.
    Format {
        /// Scalar ALU, with one source.
        Sop1,
        /// Scalar ALU, with two sources.
        Sop2,
        /// A scalar comparison.
        Sopc,
        /// Scalar ALU, with a 16-bit constant.
        Sopk,
        /// Program control.
        Sopp,
        /// Scalar memory.
        Smem,
        /// Vector ALU in one dword, with one source.
        Vop1,
        /// Vector ALU in one dword, with two sources.
        Vop2,
        /// A vector comparison in one dword.
        Vopc,
        /// Vector ALU in two dwords, with up to three sources and their modifiers.
        Vop3,
        /// Packed arithmetic and matrix products.
        Vop3p,
        /// Two vector instructions that issue as one.
        Vopd,
        /// Interpolation of a pixel shader's inputs.
        Vinterp,
        /// A load of a pixel shader's inputs from LDS.
        Ldsdir,
        /// LDS and GDS.
        Ds,
        /// Memory through a generic pointer.
        Flat,
        /// Global memory.
        Global,
        /// The stack.
        Scratch,
        /// An untyped buffer.
        Mubuf,
        /// A typed buffer.
        Mtbuf,
        /// An export from a shader.
        Exp,
        /// No encoding: the compiler replaces the instruction before it emits code.
        Pseudo,
    }
}

listed_enum! {
    /// Which of an ALU instruction's encodings an opcode is.
    Form {
        /// The instruction has one encoding, and its name has no suffix.
        Plain,
        /// VOP1, VOP2 or VOPC.
        E32,
        /// VOP3, or the VOP3P of an MFMA.
        E64,
        /// A short format, and a dword that selects bytes or halves of the operands.
        Sdwa,
        /// A short format, and a dword that takes the first source from other lanes of a row of 16.
        Dpp,
        /// A short format, and a dword that permutes the first source within each 8 lanes.
        Dpp8,
        /// DPP16 on top of VOP3 or VOP3P.
        E64Dpp,
        /// DPP8 on top of VOP3 or VOP3P.
        E64Dpp8,
    }
}

bitflags! {
    /// What an instruction does. The first nine agree with LLVM's descriptions.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Flags: u64 {
        /// May read memory.
        const LOAD = 1 << 0;
        /// May write memory.
        const STORE = 1 << 1;
        /// Does something that its operands and the other flags do not show.
        const SIDE_EFFECTS = 1 << 2;
        /// Its first two sources can be exchanged, perhaps with another opcode.
        const COMMUTABLE = 1 << 3;
        /// Jumps within a function.
        const BRANCH = 1 << 4;
        /// Belongs at the end of a block.
        const TERMINATOR = 1 << 5;
        /// Depends on which lanes run it together.
        const CONVERGENT = 1 << 6;
        /// Calls a function.
        const CALL = 1 << 7;
        /// Leaves a function.
        const RETURN = 1 << 8;
        /// Runs on the scalar ALU.
        const SALU = 1 << 9;
        /// Runs on the vector ALU.
        const VALU = 1 << 10;
        /// A scalar memory instruction.
        const SMEM = 1 << 11;
        /// A buffer, flat, global or scratch instruction.
        const VMEM = 1 << 12;
        /// A typed or untyped buffer instruction.
        const BUFFER = 1 << 13;
        /// A flat, global or scratch instruction.
        const FLAT = 1 << 14;
        /// A global instruction.
        const GLOBAL = 1 << 15;
        /// A scratch instruction.
        const SCRATCH = 1 << 16;
        /// An LDS or GDS instruction.
        const DS = 1 << 17;
        /// A load from memory straight into LDS.
        const LDS_DMA = 1 << 18;
        /// An export.
        const EXP = 1 << 19;
        /// A transcendental function.
        const TRANS = 1 << 20;
        /// An MFMA or an SMFMAC.
        const MFMA = 1 << 21;
        /// A matrix product of RDNA: a WMMA or an SWMMAC.
        const WMMA = 1 << 22;
        /// A dot product.
        const DOT = 1 << 23;
        /// Any DPP form.
        const DPP = 1 << 24;
        /// The SDWA form.
        const SDWA = 1 << 25;
        /// An atomic that gives the old value.
        const ATOMIC_RETURN = 1 << 26;
        /// An atomic without a result.
        const ATOMIC_NO_RETURN = 1 << 27;
        /// A vector comparison, in any form.
        const COMPARE = 1 << 28;
        /// Floating point on the scalar ALU.
        const SALU_FLOAT = 1 << 29;
        /// Emits no code.
        const META = 1 << 30;
        /// Takes more operands than it lists.
        const VARIADIC = 1 << 31;
        /// One of its explicit operands is a lane mask.
        const LANE_MASK = 1 << 32;
        /// It can be half of a dual-issue pair.
        const DUAL_HALF = 1 << 33;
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
        /// A flat, global or scratch instruction has a scalar address.
        const SADDR = 1 << 4;
        /// A flat, global or scratch instruction has a vector address.
        const VADDR = 1 << 5;
        /// An atomic gives the old value: `_RTN`.
        const RETURN = 1 << 6;
        /// A buffer instruction has an offset in a VGPR.
        const OFFEN = 1 << 7;
        /// A buffer instruction has an index in a VGPR.
        const IDXEN = 1 << 8;
        /// A buffer load goes straight to LDS.
        const LDS = 1 << 9;
        /// A buffer instruction has a register more, for its status.
        const TFE = 1 << 10;
        /// A buffer instruction must not run in helper lanes: `_exact`.
        const EXACT = 1 << 11;
        /// A scalar load's result must not overlap its address: `_ec`.
        const EARLY_CLOBBER = 1 << 12;
        /// An LDS instruction does not read M0: `_gfx9`.
        const NO_M0 = 1 << 13;
        /// A `v_cmpx` writes only EXEC.
        const NO_SDST = 1 << 14;
        /// A scalar memory instruction has an offset register.
        const SOFFSET = 1 << 15;
        /// A scalar memory instruction has a constant offset.
        const IMM_OFFSET = 1 << 16;
        /// Only for waves of 32 lanes.
        const WAVE32 = 1 << 17;
        /// Only for waves of 64 lanes.
        const WAVE64 = 1 << 18;
        /// A buffer instruction of 96 bits, whose scalar offset cannot be a constant: `_VBUFFER`.
        const VBUFFER = 1 << 19;
    }
}

listed_enum! {
    /// The part of the hardware that an instruction occupies.
    Unit {
        /// The instruction emits no code.
        None,
        /// The scalar ALU.
        Salu,
        /// The vector ALU.
        Valu,
        /// The transcendental unit, where it is apart from the VALU.
        Trans,
        /// The matrix core.
        Xdl,
        /// LDS and scalar memory.
        Lgkm,
        /// Vector memory.
        Vmem,
        /// The path of exports.
        Export,
        /// The unit for branches and barriers.
        Branch,
    }
}

/// An instruction's modelled cost. The figures are those of LLVM's scheduling models.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Schedule {
    /// The unit that the instruction occupies.
    pub unit: Unit,
    /// Cycles until the result can be used.
    pub latency: u16,
    /// Cycles until the unit takes another instruction. For an MFMA this is its number of passes.
    pub held: u8,
}
