//! The bit positions that differ between generations (the chapter "Microcode Formats" of each manual).
//!
//! Bits count from the lowest of the first dword, up to 127. `NO_BIT` stands for one that the generation lacks.

use super::fields::{padded, scalar, unsigned};
use crate::schema::{Field, Format, NO_BIT, SCATTERED_BITS};

/// Where one generation keeps what.
pub struct Layout {
    /// How each format starts, unless the generation lacks the format.
    pub header: fn(Format) -> Option<Header>,
    /// What the number of a VOP1 instruction grows by in VOP3.
    pub vop1_in_vop3: u32,
    /// What the number of a VOP2 instruction grows by in VOP3.
    pub vop2_in_vop3: u32,
    /// The width of `dpp_ctrl`. MIR has no operand for the fetch-inactive bit, so it is the top bit of this one.
    pub dpp_control_width: u8,
    pub scalar_memory: ScalarMemory,
    pub lds: Lds,
    pub flat: Flat,
    pub buffer: Buffer,
}

/// What all instructions of a format have in common.
pub struct Header {
    /// The bits that announce the format.
    pub prefix: u128,
    /// The position of the opcode's number.
    pub number: u8,
    /// The size in bytes, without a literal or a dword for DPP or SDWA.
    pub size: u8,
}

/// The position of each bit of MIR's cache policy, from the lowest. That one also makes an atomic return the old value.
pub type CacheBits = [u8; SCATTERED_BITS];

/// A cache policy of separate bits. MIR's fourth bit, for swizzling, is not encoded.
const fn cache_flags(glc: u8, slc: u8, dlc: u8, sc1: u8) -> CacheBits {
    padded(&[glc, slc, dlc, NO_BIT, sc1])
}

/// A cache policy of a temporal hint and a scope of two bits. gfx1250 adds `nv` and `scale_offset`. They are reserved
/// on RDNA4, where LLVM's tools show them all the same.
const fn hint_and_scope(hint: [u8; 3], scope: u8, nv: u8, scale_offset: u8) -> CacheBits {
    [hint[0], hint[1], hint[2], scope, scope + 1, nv, NO_BIT, NO_BIT, NO_BIT, NO_BIT, NO_BIT, scale_offset]
}

pub struct ScalarMemory {
    pub offset: Field,
    /// The offset register, where there is also a constant offset.
    pub soffset: Field,
    /// The offset register, where it is the only offset.
    pub lone_soffset: Field,
    /// The bits that are set where the only offset is a constant.
    pub only_offset: u128,
    /// The bits that are set where there are both offsets.
    pub both_offsets: u128,
    pub cache: CacheBits,
}

pub struct Lds {
    /// The bit that an instruction sets which works only on GDS.
    pub gds_bit: u8,
    /// The operand by which any other instruction chooses GDS.
    pub gds: Field,
    /// The bit that puts the data in AGPRs.
    pub agpr: u8,
}

/// Flat, global and scratch instructions.
pub struct Flat {
    pub vaddr: u8,
    pub vdata: u8,
    pub vdst: u8,
    pub saddr: u8,
    /// The bit that puts the data in AGPRs.
    pub agpr: u8,
    /// The offset from a generic pointer.
    pub flat_offset: Field,
    /// The offset of a global or scratch instruction.
    pub segment_offset: Field,
    /// The code in place of the scalar address of a flat instruction.
    pub flat_no_saddr: u128,
    /// The code in place of the scalar address of a global or scratch instruction that has none.
    pub segment_no_saddr: u128,
    /// The bit that says that a scratch instruction has a vector address.
    pub scratch_has_vaddr: u8,
    /// The bit that sends a load to LDS, where that has no opcodes of its own.
    pub lds: u8,
    pub cache: CacheBits,
}

/// Typed and untyped buffer instructions.
pub struct Buffer {
    pub vaddr: u8,
    pub vdata: u8,
    /// The bit that puts the data in AGPRs.
    pub agpr: u8,
    pub srsrc: Field,
    pub soffset: Field,
    pub offset: Field,
    pub format: Field,
    pub offen: u8,
    pub idxen: u8,
    pub lds: u8,
    pub tfe: u8,
    /// The bits that mean nothing to an untyped instruction.
    pub untyped_idle_bits: u128,
    pub untyped_cache: CacheBits,
    pub typed_cache: CacheBits,
}

/// A format of one dword.
fn short(prefix: u128, number: u8) -> Option<Header> {
    Some(Header { prefix, number, size: 4 })
}

/// A format of two dwords.
fn long(prefix: u128, number: u8) -> Option<Header> {
    Some(Header { prefix, number, size: 8 })
}

fn cdna3_header(format: Format) -> Option<Header> {
    let segment = |segment: u128| long(0x37 << 26 | segment << 14, 18);
    match format {
        Format::Sop1 => short(0x17d << 23, 8),
        Format::Sop2 => short(0x2 << 30, 23),
        Format::Sopc => short(0x17e << 23, 16),
        Format::Sopk => short(0xb << 28, 23),
        Format::Sopp => short(0x17f << 23, 16),
        Format::Smem => long(0x30 << 26, 18),
        Format::Vop1 => short(0x3f << 25, 9),
        Format::Vop2 => short(0, 25),
        Format::Vopc => short(0x3e << 25, 17),
        Format::Vop3 => long(0x34 << 26, 16),
        Format::Vop3p => long(0x1a7 << 23, 16),
        Format::Ds => long(0x36 << 26, 17),
        Format::Flat => segment(0),
        Format::Scratch => segment(1),
        Format::Global => segment(2),
        Format::Mubuf => long(0x38 << 26, 18),
        Format::Mtbuf => long(0x3a << 26, 15),
        Format::Vopd | Format::Vinterp | Format::Ldsdir | Format::Exp | Format::Pseudo => None,
    }
}

pub const CDNA3: Layout = Layout {
    header: cdna3_header,
    vop1_in_vop3: 0x140,
    vop2_in_vop3: 0x100,
    dpp_control_width: 9,
    scalar_memory: ScalarMemory {
        offset: Field::Signed { at: 32, width: 21 },
        soffset: scalar(57, 7),
        lone_soffset: scalar(32, 7),
        only_offset: 1 << 17,
        both_offsets: 1 << 17 | 1 << 14,
        cache: cache_flags(16, NO_BIT, NO_BIT, NO_BIT),
    },
    lds: Lds { gds_bit: 16, gds: Field::Absent, agpr: 25 },
    flat: Flat {
        vaddr: 32,
        vdata: 40,
        vdst: 56,
        saddr: 48,
        agpr: 55,
        flat_offset: unsigned(0, 12),
        segment_offset: Field::Signed { at: 0, width: 13 },
        flat_no_saddr: 0,
        segment_no_saddr: 0x7f,
        scratch_has_vaddr: 13,
        lds: NO_BIT,
        cache: cache_flags(16, 17, NO_BIT, 25),
    },
    buffer: Buffer {
        vaddr: 32,
        vdata: 40,
        agpr: 55,
        srsrc: Field::Aligned { at: 48, width: 5, dropped: 2 },
        soffset: scalar(56, 8),
        offset: unsigned(0, 12),
        format: unsigned(19, 7),
        offen: 12,
        idxen: 13,
        lds: 16,
        tfe: NO_BIT,
        untyped_idle_bits: 0,
        untyped_cache: cache_flags(14, 17, NO_BIT, 15),
        typed_cache: cache_flags(14, 54, NO_BIT, 53),
    },
};

pub const CDNA2: Layout = Layout { flat: Flat { scratch_has_vaddr: NO_BIT, lds: 13, ..CDNA3.flat }, ..CDNA3 };

fn rdna3_header(format: Format) -> Option<Header> {
    let segment = |segment: u128| long(0x37 << 26 | segment << 16, 18);
    match format {
        Format::Smem => long(0x3d << 26, 18),
        Format::Vop3 => long(0x35 << 26, 16),
        Format::Vop3p => long(0x198 << 23, 16),
        Format::Vopd => long(0x32 << 26, 17),
        Format::Vinterp => long(0xcd << 24, 16),
        Format::Ldsdir => short(0xce << 24, 20),
        Format::Ds => long(0x36 << 26, 18),
        Format::Flat => segment(0),
        Format::Scratch => segment(1),
        Format::Global => segment(2),
        Format::Exp => long(0x3e << 26, 0),
        Format::Sop1 | Format::Sop2 | Format::Sopc | Format::Sopk | Format::Sopp => cdna3_header(format),
        Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Mubuf | Format::Mtbuf => cdna3_header(format),
        Format::Pseudo => None,
    }
}

/// The operand code of the register `null`.
const RDNA3_NULL: u128 = 0x7c;

pub const RDNA3: Layout = Layout {
    header: rdna3_header,
    vop1_in_vop3: 0x180,
    vop2_in_vop3: 0x100,
    dpp_control_width: 11,
    scalar_memory: ScalarMemory {
        offset: Field::Signed { at: 32, width: 21 },
        soffset: scalar(57, 7),
        lone_soffset: scalar(57, 7),
        only_offset: RDNA3_NULL << 57,
        both_offsets: 0,
        cache: cache_flags(14, NO_BIT, 13, NO_BIT),
    },
    lds: Lds { gds_bit: 17, gds: unsigned(17, 1), agpr: NO_BIT },
    flat: Flat {
        agpr: NO_BIT,
        flat_no_saddr: RDNA3_NULL,
        segment_no_saddr: RDNA3_NULL,
        scratch_has_vaddr: 55,
        cache: cache_flags(14, 15, 13, NO_BIT),
        ..CDNA3.flat
    },
    buffer: Buffer {
        agpr: NO_BIT,
        offen: 54,
        idxen: 55,
        lds: NO_BIT,
        tfe: 53,
        untyped_cache: cache_flags(14, 12, 13, NO_BIT),
        typed_cache: cache_flags(14, 12, 13, NO_BIT),
        ..CDNA3.buffer
    },
};

/// The position of a buffer's format on RDNA4.
const RDNA4_BUFFER_FORMAT: u8 = 55;

fn rdna4_header(format: Format) -> Option<Header> {
    let vector_memory = |prefix: u128| Some(Header { prefix, number: 14, size: 12 });
    match format {
        Format::Smem => long(0x3d << 26, 13),
        Format::Flat => vector_memory(0xec << 24),
        Format::Scratch => vector_memory(0xed << 24),
        Format::Global => vector_memory(0xee << 24),
        // LLVM gives an untyped instruction the default format.
        Format::Mubuf => vector_memory(0x31 << 26 | 1 << RDNA4_BUFFER_FORMAT),
        // The typed instructions are those of the same format whose number has its top bit set.
        Format::Mtbuf => vector_memory(0x31 << 26 | 0x80 << 14),
        Format::Sop1 | Format::Sop2 | Format::Sopc | Format::Sopk | Format::Sopp => rdna3_header(format),
        Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3 | Format::Vop3p => rdna3_header(format),
        Format::Vopd | Format::Vinterp | Format::Ldsdir | Format::Ds | Format::Exp => rdna3_header(format),
        Format::Pseudo => None,
    }
}

const RDNA4_VECTOR_OFFSET: Field = Field::Signed { at: 72, width: 24 };
const RDNA4_BUFFER_CACHE: CacheBits = hint_and_scope([52, 53, 54], 50, 7, NO_BIT);

pub const RDNA4: Layout = Layout {
    header: rdna4_header,
    scalar_memory: ScalarMemory {
        offset: Field::Signed { at: 32, width: 24 },
        // A scalar load has only the two low bits of the hint.
        cache: hint_and_scope([23, 24, NO_BIT], 21, 20, 56),
        ..RDNA3.scalar_memory
    },
    lds: Lds { gds_bit: NO_BIT, gds: Field::Absent, agpr: NO_BIT },
    flat: Flat {
        vaddr: 64,
        vdata: 55,
        vdst: 32,
        saddr: 0,
        flat_offset: RDNA4_VECTOR_OFFSET,
        segment_offset: RDNA4_VECTOR_OFFSET,
        scratch_has_vaddr: 49,
        cache: hint_and_scope([52, 53, 54], 50, 7, 48),
        ..RDNA3.flat
    },
    buffer: Buffer {
        vaddr: 64,
        vdata: 32,
        agpr: NO_BIT,
        srsrc: scalar(41, 7),
        soffset: scalar(0, 7),
        offset: RDNA4_VECTOR_OFFSET,
        format: unsigned(RDNA4_BUFFER_FORMAT, 7),
        offen: 62,
        idxen: 63,
        lds: NO_BIT,
        tfe: 22,
        untyped_idle_bits: 0x7f << RDNA4_BUFFER_FORMAT,
        untyped_cache: RDNA4_BUFFER_CACHE,
        typed_cache: RDNA4_BUFFER_CACHE,
    },
    ..RDNA3
};
