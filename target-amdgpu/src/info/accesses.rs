//! The plain loads and stores of vector registers, for each address space and width.

use comber_amdgpu_mc::{Opcode, op};

use crate::info::gpu::{Gpu, space};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    /// A byte or a half is extended with zeros.
    Load,
    /// A byte or a half is extended with its sign.
    SignedLoad,
    Store,
}

#[derive(Clone, Copy)]
pub(crate) enum Width {
    Byte,
    Half,
    /// One to four words.
    Words(u32),
}

impl Width {
    /// The width of a legal access.
    pub fn of_bytes(bytes: u32) -> Width {
        match bytes {
            1 => Width::Byte,
            2 => Width::Half,
            _ => Width::Words(bytes / 4),
        }
    }

    fn column(self) -> usize {
        match self {
            Width::Byte => 0,
            Width::Half => 1,
            Width::Words(words) => 1 + words as usize,
        }
    }
}

/// Each list starts with a byte and a half, and goes on from one word to four.
struct Family {
    loads: [Opcode; 6],
    signed_loads: [Opcode; 2],
    stores: [Opcode; 6],
}

static GLOBAL: Family = Family {
    loads: [
        op::GLOBAL_LOAD_UBYTE,
        op::GLOBAL_LOAD_USHORT,
        op::GLOBAL_LOAD_DWORD,
        op::GLOBAL_LOAD_DWORDX2,
        op::GLOBAL_LOAD_DWORDX3,
        op::GLOBAL_LOAD_DWORDX4,
    ],
    signed_loads: [op::GLOBAL_LOAD_SBYTE, op::GLOBAL_LOAD_SSHORT],
    stores: [
        op::GLOBAL_STORE_BYTE,
        op::GLOBAL_STORE_SHORT,
        op::GLOBAL_STORE_DWORD,
        op::GLOBAL_STORE_DWORDX2,
        op::GLOBAL_STORE_DWORDX3,
        op::GLOBAL_STORE_DWORDX4,
    ],
};

static FLAT: Family = Family {
    loads: [
        op::FLAT_LOAD_UBYTE,
        op::FLAT_LOAD_USHORT,
        op::FLAT_LOAD_DWORD,
        op::FLAT_LOAD_DWORDX2,
        op::FLAT_LOAD_DWORDX3,
        op::FLAT_LOAD_DWORDX4,
    ],
    signed_loads: [op::FLAT_LOAD_SBYTE, op::FLAT_LOAD_SSHORT],
    stores: [
        op::FLAT_STORE_BYTE,
        op::FLAT_STORE_SHORT,
        op::FLAT_STORE_DWORD,
        op::FLAT_STORE_DWORDX2,
        op::FLAT_STORE_DWORDX3,
        op::FLAT_STORE_DWORDX4,
    ],
};

static SCRATCH: Family = Family {
    loads: [
        op::SCRATCH_LOAD_UBYTE,
        op::SCRATCH_LOAD_USHORT,
        op::SCRATCH_LOAD_DWORD,
        op::SCRATCH_LOAD_DWORDX2,
        op::SCRATCH_LOAD_DWORDX3,
        op::SCRATCH_LOAD_DWORDX4,
    ],
    signed_loads: [op::SCRATCH_LOAD_SBYTE, op::SCRATCH_LOAD_SSHORT],
    stores: [
        op::SCRATCH_STORE_BYTE,
        op::SCRATCH_STORE_SHORT,
        op::SCRATCH_STORE_DWORD,
        op::SCRATCH_STORE_DWORDX2,
        op::SCRATCH_STORE_DWORDX3,
        op::SCRATCH_STORE_DWORDX4,
    ],
};

static BUFFER: Family = Family {
    loads: [
        op::BUFFER_LOAD_UBYTE_OFFSET,
        op::BUFFER_LOAD_USHORT_OFFSET,
        op::BUFFER_LOAD_DWORD_OFFSET,
        op::BUFFER_LOAD_DWORDX2_OFFSET,
        op::BUFFER_LOAD_DWORDX3_OFFSET,
        op::BUFFER_LOAD_DWORDX4_OFFSET,
    ],
    signed_loads: [op::BUFFER_LOAD_SBYTE_OFFSET, op::BUFFER_LOAD_SSHORT_OFFSET],
    stores: [
        op::BUFFER_STORE_BYTE_OFFSET,
        op::BUFFER_STORE_SHORT_OFFSET,
        op::BUFFER_STORE_DWORD_OFFSET,
        op::BUFFER_STORE_DWORDX2_OFFSET,
        op::BUFFER_STORE_DWORDX3_OFFSET,
        op::BUFFER_STORE_DWORDX4_OFFSET,
    ],
};

static LDS: Family = Family {
    loads: [
        op::DS_READ_U8_gfx9,
        op::DS_READ_U16_gfx9,
        op::DS_READ_B32_gfx9,
        op::DS_READ_B64_gfx9,
        op::DS_READ_B96_gfx9,
        op::DS_READ_B128_gfx9,
    ],
    signed_loads: [op::DS_READ_I8_gfx9, op::DS_READ_I16_gfx9],
    stores: [
        op::DS_WRITE_B8_gfx9,
        op::DS_WRITE_B16_gfx9,
        op::DS_WRITE_B32_gfx9,
        op::DS_WRITE_B64_gfx9,
        op::DS_WRITE_B96_gfx9,
        op::DS_WRITE_B128_gfx9,
    ],
};

/// The opcode in its simplest addressing mode.
pub(crate) fn opcode(gpu: &Gpu, space: u8, direction: Direction, width: Width) -> Opcode {
    let family = match space {
        space::FLAT => &FLAT,
        space::LOCAL => &LDS,
        space::PRIVATE if gpu.has_buffer_stack() => &BUFFER,
        space::PRIVATE => &SCRATCH,
        space::BUFFER_RESOURCE => &BUFFER,
        _ => &GLOBAL,
    };
    match direction {
        Direction::Load => family.loads[width.column()],
        Direction::SignedLoad => family.signed_loads[width.column()],
        Direction::Store => family.stores[width.column()],
    }
}

/// The load from global memory straight to LDS of this many bytes for each lane.
pub(crate) fn global_to_lds(bytes: u32) -> Option<Opcode> {
    Some(match bytes {
        1 => op::GLOBAL_LOAD_LDS_UBYTE,
        2 => op::GLOBAL_LOAD_LDS_USHORT,
        4 => op::GLOBAL_LOAD_LDS_DWORD,
        12 => op::GLOBAL_LOAD_LDS_DWORDX3,
        16 => op::GLOBAL_LOAD_LDS_DWORDX4,
        _ => return None,
    })
}

/// A scalar load of this many bytes, from an address or from a buffer. A processor may lack it unless that is a power
/// of two words.
pub(crate) fn scalar_load(space: u8, direction: Direction, bytes: u32) -> Opcode {
    let [from_address, from_buffer] = match (bytes, direction) {
        (1, Direction::SignedLoad) => [op::S_LOAD_I8_IMM, op::S_BUFFER_LOAD_I8_IMM],
        (1, _) => [op::S_LOAD_U8_IMM, op::S_BUFFER_LOAD_U8_IMM],
        (2, Direction::SignedLoad) => [op::S_LOAD_I16_IMM, op::S_BUFFER_LOAD_I16_IMM],
        (2, _) => [op::S_LOAD_U16_IMM, op::S_BUFFER_LOAD_U16_IMM],
        (4, _) => [op::S_LOAD_DWORD_IMM, op::S_BUFFER_LOAD_DWORD_IMM],
        (8, _) => [op::S_LOAD_DWORDX2_IMM, op::S_BUFFER_LOAD_DWORDX2_IMM],
        (12, _) => [op::S_LOAD_DWORDX3_IMM, op::S_BUFFER_LOAD_DWORDX3_IMM],
        (16, _) => [op::S_LOAD_DWORDX4_IMM, op::S_BUFFER_LOAD_DWORDX4_IMM],
        (32, _) => [op::S_LOAD_DWORDX8_IMM, op::S_BUFFER_LOAD_DWORDX8_IMM],
        _ => [op::S_LOAD_DWORDX16_IMM, op::S_BUFFER_LOAD_DWORDX16_IMM],
    };
    if space == space::BUFFER_RESOURCE { from_buffer } else { from_address }
}
