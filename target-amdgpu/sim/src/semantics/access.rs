//! What each LDS, flat, global, scratch and buffer instruction does to memory.

use comber_amdgpu_mc::Half;

use self::Access::{Count, Load, LoadBlock, LoadHalf, Store, StoreBlock, StoreFromLds};
use super::Type;
use super::atomic::Atomic;
use super::atomic::AtomicKind::{self, *};

#[derive(Debug, Clone, Copy)]
pub(crate) enum Access {
    /// Loads a value of this type, and extends it to whole registers.
    Load(Type),
    /// Loads a value of this type, and extends it to one half of a register.
    LoadHalf(Type, Half),
    /// Stores a value of this type, which starts at this half of its first register.
    Store(Type, Half),
    Atomic(Atomic),
    /// Applies the number of active lanes to one counter.
    Count(AtomicKind),
    /// Loads a value of this type in each lane, and deals out its items to other lanes.
    LoadTransposed(Type, Transposition),
    /// Loads the dwords that M0 has bits for, of 32 consecutive ones.
    LoadBlock,
    /// Stores the dwords that M0 has bits for.
    StoreBlock,
    /// Stores a dword that it takes from LDS.
    StoreFromLds,
}

/// How a transposing load deals out items. A group of lanes reads a block, and each receives one column of it.
///
/// The manuals do not give the order of the lanes. This is the one that kernels of Triton and IREE rely on for gfx950,
/// and that users report for gfx1201.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Transposition {
    pub item_bits: u32,
    /// The lanes of a group.
    pub columns: usize,
    /// The lanes take turns by fours between the left and the right half of the rows. Otherwise they read in row order.
    pub by_fours: bool,
}

impl Transposition {
    /// The lane that reads the item for this row of a lane's column, and the item's place among its `items`.
    pub fn origin(self, lane: usize, row: usize, items: usize) -> (usize, usize) {
        let column = lane % self.columns;
        let first_lane = lane - column;
        if self.by_fours {
            return (first_lane + row / 4 * 8 + column / items * 4 + row % 4, column % items);
        }
        let position = row * self.columns + column;
        (first_lane + position / items, position % items)
    }
}

fn transposed(ty: Type, item_bits: u32, columns: usize) -> Access {
    Access::LoadTransposed(ty, Transposition { item_bits, columns, by_fours: false })
}

fn atomic(kind: AtomicKind, ty: Type) -> Access {
    Access::Atomic(Atomic { kind, ty })
}

by_operation! {
    pub(crate) fn lookup -> Access;

    Count(Add) => DS_APPEND;
    Count(Sub) => DS_CONSUME;
    LoadBlock => GLOBAL_LOAD_BLOCK SCRATCH_LOAD_BLOCK;
    StoreBlock => GLOBAL_STORE_BLOCK SCRATCH_STORE_BLOCK;
    StoreFromLds => BUFFER_STORE_LDS_DWORD;
    transposed(Type::U64, 4, 16) => DS_READ_B64_TR_B4;
    transposed(Type::U96, 6, 16) => DS_READ_B96_TR_B6;
    transposed(Type::U64, 8, 16) => DS_READ_B64_TR_B8;
    transposed(Type::U64, 16, 16) => DS_READ_B64_TR_B16;
    transposed(Type::U128, 16, 8) => GLOBAL_LOAD_TR_B128;
    Access::LoadTransposed(Type::U64, Transposition { item_bits: 8, columns: 16, by_fours: true }) =>
        GLOBAL_LOAD_TR_B64;
    Load(Type::I8) =>
        BUFFER_LOAD_SBYTE DS_READ_I8 FLAT_LOAD_SBYTE GLOBAL_LOAD_LDS_SBYTE GLOBAL_LOAD_SBYTE SCRATCH_LOAD_LDS_SBYTE
        SCRATCH_LOAD_SBYTE;
    Load(Type::I16) =>
        BUFFER_LOAD_SSHORT DS_READ_I16 FLAT_LOAD_SSHORT GLOBAL_LOAD_LDS_SSHORT GLOBAL_LOAD_SSHORT
        SCRATCH_LOAD_LDS_SSHORT SCRATCH_LOAD_SSHORT;
    Load(Type::U8) =>
        BUFFER_LOAD_UBYTE DS_READ_U8 FLAT_LOAD_UBYTE GLOBAL_LOAD_LDS_UBYTE GLOBAL_LOAD_UBYTE SCRATCH_LOAD_LDS_UBYTE
        SCRATCH_LOAD_UBYTE;
    Load(Type::U16) =>
        BUFFER_LOAD_USHORT DS_READ_U16 FLAT_LOAD_USHORT GLOBAL_LOAD_LDS_USHORT GLOBAL_LOAD_USHORT
        SCRATCH_LOAD_LDS_USHORT SCRATCH_LOAD_USHORT;
    Load(Type::U32) =>
        BUFFER_LOAD_DWORD DS_READ2ST64_B32 DS_READ2_B32 DS_READ_ADDTID_B32 DS_READ_B32 FLAT_LOAD_DWORD GLOBAL_LOAD_DWORD
        GLOBAL_LOAD_DWORD_ADDTID GLOBAL_LOAD_LDS_DWORD SCRATCH_LOAD_DWORD SCRATCH_LOAD_LDS_DWORD;
    Load(Type::U64) =>
        BUFFER_LOAD_DWORDX2 DS_READ2ST64_B64 DS_READ2_B64 DS_READ_B64 FLAT_LOAD_DWORDX2 GLOBAL_LOAD_DWORDX2
        SCRATCH_LOAD_DWORDX2;
    Load(Type::U96) =>
        BUFFER_LOAD_DWORDX3 DS_READ_B96 FLAT_LOAD_DWORDX3 GLOBAL_LOAD_DWORDX3 GLOBAL_LOAD_LDS_DWORDX3
        SCRATCH_LOAD_DWORDX3;
    Load(Type::U128) =>
        BUFFER_LOAD_DWORDX4 DS_READ_B128 FLAT_LOAD_DWORDX4 GLOBAL_LOAD_DWORDX4 GLOBAL_LOAD_LDS_DWORDX4
        SCRATCH_LOAD_DWORDX4;
    LoadHalf(Type::I8, Half::High) =>
        BUFFER_LOAD_SBYTE_D16_HI DS_READ_I8_D16_HI FLAT_LOAD_SBYTE_D16_HI GLOBAL_LOAD_SBYTE_D16_HI
        SCRATCH_LOAD_SBYTE_D16_HI;
    LoadHalf(Type::I8, Half::Low) =>
        BUFFER_LOAD_SBYTE_D16 DS_READ_I8_D16 FLAT_LOAD_SBYTE_D16 GLOBAL_LOAD_SBYTE_D16 SCRATCH_LOAD_SBYTE_D16;
    LoadHalf(Type::U8, Half::High) =>
        BUFFER_LOAD_UBYTE_D16_HI DS_READ_U8_D16_HI FLAT_LOAD_UBYTE_D16_HI GLOBAL_LOAD_UBYTE_D16_HI
        SCRATCH_LOAD_UBYTE_D16_HI;
    LoadHalf(Type::U8, Half::Low) =>
        BUFFER_LOAD_UBYTE_D16 DS_READ_U8_D16 FLAT_LOAD_UBYTE_D16 GLOBAL_LOAD_UBYTE_D16 SCRATCH_LOAD_UBYTE_D16;
    LoadHalf(Type::U16, Half::High) =>
        BUFFER_LOAD_SHORT_D16_HI DS_READ_U16_D16_HI FLAT_LOAD_SHORT_D16_HI GLOBAL_LOAD_SHORT_D16_HI
        SCRATCH_LOAD_SHORT_D16_HI;
    LoadHalf(Type::U16, Half::Low) =>
        BUFFER_LOAD_SHORT_D16 DS_READ_U16_D16 FLAT_LOAD_SHORT_D16 GLOBAL_LOAD_SHORT_D16 SCRATCH_LOAD_SHORT_D16;
    Store(Type::U8, Half::High) =>
        BUFFER_STORE_BYTE_D16_HI DS_WRITE_B8_D16_HI FLAT_STORE_BYTE_D16_HI GLOBAL_STORE_BYTE_D16_HI
        SCRATCH_STORE_BYTE_D16_HI;
    Store(Type::U8, Half::Low) => BUFFER_STORE_BYTE DS_WRITE_B8 FLAT_STORE_BYTE GLOBAL_STORE_BYTE SCRATCH_STORE_BYTE;
    Store(Type::U16, Half::High) =>
        BUFFER_STORE_SHORT_D16_HI DS_WRITE_B16_D16_HI FLAT_STORE_SHORT_D16_HI GLOBAL_STORE_SHORT_D16_HI
        SCRATCH_STORE_SHORT_D16_HI;
    Store(Type::U16, Half::Low) =>
        BUFFER_STORE_SHORT DS_WRITE_B16 FLAT_STORE_SHORT GLOBAL_STORE_SHORT SCRATCH_STORE_SHORT;
    Store(Type::U32, Half::Low) =>
        BUFFER_STORE_DWORD DS_WRITE2ST64_B32 DS_WRITE2_B32 DS_WRITE_ADDTID_B32 DS_WRITE_B32 FLAT_STORE_DWORD
        GLOBAL_STORE_DWORD GLOBAL_STORE_DWORD_ADDTID SCRATCH_STORE_DWORD;
    Store(Type::U64, Half::Low) =>
        BUFFER_STORE_DWORDX2 DS_WRITE2ST64_B64 DS_WRITE2_B64 DS_WRITE_B64 FLAT_STORE_DWORDX2 GLOBAL_STORE_DWORDX2
        SCRATCH_STORE_DWORDX2;
    Store(Type::U96, Half::Low) =>
        BUFFER_STORE_DWORDX3 DS_WRITE_B96 FLAT_STORE_DWORDX3 GLOBAL_STORE_DWORDX3 SCRATCH_STORE_DWORDX3;
    Store(Type::U128, Half::Low) =>
        BUFFER_STORE_DWORDX4 DS_WRITE_B128 FLAT_STORE_DWORDX4 GLOBAL_STORE_DWORDX4 SCRATCH_STORE_DWORDX4;
    atomic(Add, Type::BF16) =>
        BUFFER_ATOMIC_PK_ADD_BF16 DS_PK_ADD_BF16 DS_PK_ADD_RTN_BF16 FLAT_ATOMIC_PK_ADD_BF16 GLOBAL_ATOMIC_PK_ADD_BF16;
    atomic(Add, Type::F16) =>
        BUFFER_ATOMIC_PK_ADD_F16 DS_PK_ADD_F16 DS_PK_ADD_RTN_F16 FLAT_ATOMIC_PK_ADD_F16 GLOBAL_ATOMIC_PK_ADD_F16;
    atomic(Add, Type::F32) => BUFFER_ATOMIC_ADD_F32 DS_ADD_F32 DS_ADD_RTN_F32 FLAT_ATOMIC_ADD_F32 GLOBAL_ATOMIC_ADD_F32;
    atomic(Add, Type::F64) => BUFFER_ATOMIC_ADD_F64 DS_ADD_F64 DS_ADD_RTN_F64 FLAT_ATOMIC_ADD_F64 GLOBAL_ATOMIC_ADD_F64;
    atomic(Add, Type::U32) => BUFFER_ATOMIC_ADD DS_ADD_RTN_U32 DS_ADD_U32 FLAT_ATOMIC_ADD GLOBAL_ATOMIC_ADD;
    atomic(Add, Type::U64) => BUFFER_ATOMIC_ADD_X2 DS_ADD_RTN_U64 DS_ADD_U64 FLAT_ATOMIC_ADD_X2 GLOBAL_ATOMIC_ADD_X2;
    atomic(And, Type::U32) => BUFFER_ATOMIC_AND DS_AND_B32 DS_AND_RTN_B32 FLAT_ATOMIC_AND GLOBAL_ATOMIC_AND;
    atomic(And, Type::U64) => BUFFER_ATOMIC_AND_X2 DS_AND_B64 DS_AND_RTN_B64 FLAT_ATOMIC_AND_X2 GLOBAL_ATOMIC_AND_X2;
    atomic(ClampedSub, Type::U32) =>
        BUFFER_ATOMIC_CSUB DS_SUB_CLAMP_RTN_U32 DS_SUB_CLAMP_U32 FLAT_ATOMIC_CSUB_U32 GLOBAL_ATOMIC_CSUB;
    atomic(ConditionalSub, Type::U32) =>
        BUFFER_ATOMIC_COND_SUB_U32 DS_COND_SUB_RTN_U32 DS_COND_SUB_U32 FLAT_ATOMIC_COND_SUB_U32
        GLOBAL_ATOMIC_COND_SUB_U32;
    atomic(CompareSwap, Type::F32) =>
        BUFFER_ATOMIC_FCMPSWAP DS_CMPSTORE_F32 DS_CMPSTORE_RTN_F32 DS_CMPST_F32 DS_CMPST_RTN_F32 FLAT_ATOMIC_FCMPSWAP
        GLOBAL_ATOMIC_FCMPSWAP;
    atomic(CompareSwap, Type::F64) => DS_CMPSTORE_F64 DS_CMPSTORE_RTN_F64 DS_CMPST_F64 DS_CMPST_RTN_F64;
    atomic(CompareSwap, Type::U32) =>
        BUFFER_ATOMIC_CMPSWAP DS_CMPSTORE_B32 DS_CMPSTORE_RTN_B32 DS_CMPST_B32 DS_CMPST_RTN_B32 FLAT_ATOMIC_CMPSWAP
        GLOBAL_ATOMIC_CMPSWAP;
    atomic(CompareSwap, Type::U64) =>
        BUFFER_ATOMIC_CMPSWAP_X2 DS_CMPSTORE_B64 DS_CMPSTORE_RTN_B64 DS_CMPST_B64 DS_CMPST_RTN_B64
        FLAT_ATOMIC_CMPSWAP_X2 GLOBAL_ATOMIC_CMPSWAP_X2;
    atomic(Decrement, Type::U32) => BUFFER_ATOMIC_DEC DS_DEC_RTN_U32 DS_DEC_U32 FLAT_ATOMIC_DEC GLOBAL_ATOMIC_DEC;
    atomic(Decrement, Type::U64) =>
        BUFFER_ATOMIC_DEC_X2 DS_DEC_RTN_U64 DS_DEC_U64 FLAT_ATOMIC_DEC_X2 GLOBAL_ATOMIC_DEC_X2;
    atomic(Increment, Type::U32) => BUFFER_ATOMIC_INC DS_INC_RTN_U32 DS_INC_U32 FLAT_ATOMIC_INC GLOBAL_ATOMIC_INC;
    atomic(Increment, Type::U64) =>
        BUFFER_ATOMIC_INC_X2 DS_INC_RTN_U64 DS_INC_U64 FLAT_ATOMIC_INC_X2 GLOBAL_ATOMIC_INC_X2;
    atomic(MaskedOr, Type::U32) => DS_MSKOR_B32 DS_MSKOR_RTN_B32;
    atomic(MaskedOr, Type::U64) => DS_MSKOR_B64 DS_MSKOR_RTN_B64;
    atomic(Max, Type::F32) => BUFFER_ATOMIC_FMAX DS_MAX_F32 DS_MAX_RTN_F32 FLAT_ATOMIC_FMAX GLOBAL_ATOMIC_FMAX;
    atomic(Max, Type::F64) => BUFFER_ATOMIC_MAX_F64 DS_MAX_F64 DS_MAX_RTN_F64 FLAT_ATOMIC_MAX_F64 GLOBAL_ATOMIC_MAX_F64;
    atomic(Max, Type::I32) => BUFFER_ATOMIC_SMAX DS_MAX_I32 DS_MAX_RTN_I32 FLAT_ATOMIC_SMAX GLOBAL_ATOMIC_SMAX;
    atomic(Max, Type::I64) => BUFFER_ATOMIC_SMAX_X2 DS_MAX_I64 DS_MAX_RTN_I64 FLAT_ATOMIC_SMAX_X2 GLOBAL_ATOMIC_SMAX_X2;
    atomic(Max, Type::U32) => BUFFER_ATOMIC_UMAX DS_MAX_RTN_U32 DS_MAX_U32 FLAT_ATOMIC_UMAX GLOBAL_ATOMIC_UMAX;
    atomic(Max, Type::U64) => BUFFER_ATOMIC_UMAX_X2 DS_MAX_RTN_U64 DS_MAX_U64 FLAT_ATOMIC_UMAX_X2 GLOBAL_ATOMIC_UMAX_X2;
    atomic(Min, Type::F32) => BUFFER_ATOMIC_FMIN DS_MIN_F32 DS_MIN_RTN_F32 FLAT_ATOMIC_FMIN GLOBAL_ATOMIC_FMIN;
    atomic(Min, Type::F64) => BUFFER_ATOMIC_MIN_F64 DS_MIN_F64 DS_MIN_RTN_F64 FLAT_ATOMIC_MIN_F64 GLOBAL_ATOMIC_MIN_F64;
    atomic(Min, Type::I32) => BUFFER_ATOMIC_SMIN DS_MIN_I32 DS_MIN_RTN_I32 FLAT_ATOMIC_SMIN GLOBAL_ATOMIC_SMIN;
    atomic(Min, Type::I64) => BUFFER_ATOMIC_SMIN_X2 DS_MIN_I64 DS_MIN_RTN_I64 FLAT_ATOMIC_SMIN_X2 GLOBAL_ATOMIC_SMIN_X2;
    atomic(Min, Type::U32) => BUFFER_ATOMIC_UMIN DS_MIN_RTN_U32 DS_MIN_U32 FLAT_ATOMIC_UMIN GLOBAL_ATOMIC_UMIN;
    atomic(Min, Type::U64) => BUFFER_ATOMIC_UMIN_X2 DS_MIN_RTN_U64 DS_MIN_U64 FLAT_ATOMIC_UMIN_X2 GLOBAL_ATOMIC_UMIN_X2;
    atomic(Or, Type::U32) => BUFFER_ATOMIC_OR DS_OR_B32 DS_OR_RTN_B32 FLAT_ATOMIC_OR GLOBAL_ATOMIC_OR;
    atomic(Or, Type::U64) => BUFFER_ATOMIC_OR_X2 DS_OR_B64 DS_OR_RTN_B64 FLAT_ATOMIC_OR_X2 GLOBAL_ATOMIC_OR_X2;
    atomic(ReverseSub, Type::U32) => DS_RSUB_RTN_U32 DS_RSUB_U32;
    atomic(ReverseSub, Type::U64) => DS_RSUB_RTN_U64 DS_RSUB_U64;
    atomic(Sub, Type::U32) => BUFFER_ATOMIC_SUB DS_SUB_RTN_U32 DS_SUB_U32 FLAT_ATOMIC_SUB GLOBAL_ATOMIC_SUB;
    atomic(Sub, Type::U64) => BUFFER_ATOMIC_SUB_X2 DS_SUB_RTN_U64 DS_SUB_U64 FLAT_ATOMIC_SUB_X2 GLOBAL_ATOMIC_SUB_X2;
    atomic(Swap, Type::U32) =>
        BUFFER_ATOMIC_SWAP DS_WRXCHG2ST64_RTN_B32 DS_WRXCHG2_RTN_B32 DS_WRXCHG_RTN_B32 FLAT_ATOMIC_SWAP
        GLOBAL_ATOMIC_SWAP;
    atomic(Swap, Type::U64) =>
        BUFFER_ATOMIC_SWAP_X2 DS_WRXCHG2ST64_RTN_B64 DS_WRXCHG2_RTN_B64 DS_WRXCHG_RTN_B64 FLAT_ATOMIC_SWAP_X2
        GLOBAL_ATOMIC_SWAP_X2;
    atomic(Wrap, Type::U32) => DS_WRAP_RTN_B32;
    atomic(Xor, Type::U32) => BUFFER_ATOMIC_XOR DS_XOR_B32 DS_XOR_RTN_B32 FLAT_ATOMIC_XOR GLOBAL_ATOMIC_XOR;
    atomic(Xor, Type::U64) => BUFFER_ATOMIC_XOR_X2 DS_XOR_B64 DS_XOR_RTN_B64 FLAT_ATOMIC_XOR_X2 GLOBAL_ATOMIC_XOR_X2;
}

by_operation! {
    /// What a scalar memory instruction does.
    pub(crate) fn scalar -> Access;

    Load(Type::I8) => S_BUFFER_LOAD_I8 S_LOAD_I8;
    Load(Type::U8) => S_BUFFER_LOAD_U8 S_LOAD_U8;
    Load(Type::I16) => S_BUFFER_LOAD_I16 S_LOAD_I16;
    Load(Type::U16) => S_BUFFER_LOAD_U16 S_LOAD_U16;
    Load(Type::U32) => S_BUFFER_LOAD_DWORD S_LOAD_DWORD;
    Load(Type::U64) => S_BUFFER_LOAD_DWORDX2 S_LOAD_DWORDX2;
    Load(Type::U96) => S_BUFFER_LOAD_DWORDX3 S_LOAD_DWORDX3;
    Load(Type::U128) => S_BUFFER_LOAD_DWORDX4 S_LOAD_DWORDX4;
    Load(Type::Unsigned(256)) => S_BUFFER_LOAD_DWORDX8 S_LOAD_DWORDX8;
    Load(Type::Unsigned(512)) => S_BUFFER_LOAD_DWORDX16 S_LOAD_DWORDX16;
    Store(Type::U32, Half::Low) => S_BUFFER_STORE_DWORD S_STORE_DWORD;
    Store(Type::U64, Half::Low) => S_BUFFER_STORE_DWORDX2 S_STORE_DWORDX2;
    Store(Type::U128, Half::Low) => S_BUFFER_STORE_DWORDX4 S_STORE_DWORDX4;
    atomic(Add, Type::U32) => S_ATOMIC_ADD S_BUFFER_ATOMIC_ADD;
    atomic(Add, Type::U64) => S_ATOMIC_ADD_X2 S_BUFFER_ATOMIC_ADD_X2;
    atomic(And, Type::U32) => S_ATOMIC_AND S_BUFFER_ATOMIC_AND;
    atomic(And, Type::U64) => S_ATOMIC_AND_X2 S_BUFFER_ATOMIC_AND_X2;
    atomic(CompareSwap, Type::U32) => S_ATOMIC_CMPSWAP S_BUFFER_ATOMIC_CMPSWAP;
    atomic(CompareSwap, Type::U64) => S_ATOMIC_CMPSWAP_X2 S_BUFFER_ATOMIC_CMPSWAP_X2;
    atomic(Decrement, Type::U32) => S_ATOMIC_DEC S_BUFFER_ATOMIC_DEC;
    atomic(Decrement, Type::U64) => S_ATOMIC_DEC_X2 S_BUFFER_ATOMIC_DEC_X2;
    atomic(Increment, Type::U32) => S_ATOMIC_INC S_BUFFER_ATOMIC_INC;
    atomic(Increment, Type::U64) => S_ATOMIC_INC_X2 S_BUFFER_ATOMIC_INC_X2;
    atomic(Max, Type::I32) => S_ATOMIC_SMAX S_BUFFER_ATOMIC_SMAX;
    atomic(Max, Type::I64) => S_ATOMIC_SMAX_X2 S_BUFFER_ATOMIC_SMAX_X2;
    atomic(Max, Type::U32) => S_ATOMIC_UMAX S_BUFFER_ATOMIC_UMAX;
    atomic(Max, Type::U64) => S_ATOMIC_UMAX_X2 S_BUFFER_ATOMIC_UMAX_X2;
    atomic(Min, Type::I32) => S_ATOMIC_SMIN S_BUFFER_ATOMIC_SMIN;
    atomic(Min, Type::I64) => S_ATOMIC_SMIN_X2 S_BUFFER_ATOMIC_SMIN_X2;
    atomic(Min, Type::U32) => S_ATOMIC_UMIN S_BUFFER_ATOMIC_UMIN;
    atomic(Min, Type::U64) => S_ATOMIC_UMIN_X2 S_BUFFER_ATOMIC_UMIN_X2;
    atomic(Or, Type::U32) => S_ATOMIC_OR S_BUFFER_ATOMIC_OR;
    atomic(Or, Type::U64) => S_ATOMIC_OR_X2 S_BUFFER_ATOMIC_OR_X2;
    atomic(Sub, Type::U32) => S_ATOMIC_SUB S_BUFFER_ATOMIC_SUB;
    atomic(Sub, Type::U64) => S_ATOMIC_SUB_X2 S_BUFFER_ATOMIC_SUB_X2;
    atomic(Swap, Type::U32) => S_ATOMIC_SWAP S_BUFFER_ATOMIC_SWAP;
    atomic(Swap, Type::U64) => S_ATOMIC_SWAP_X2 S_BUFFER_ATOMIC_SWAP_X2;
    atomic(Xor, Type::U32) => S_ATOMIC_XOR S_BUFFER_ATOMIC_XOR;
    atomic(Xor, Type::U64) => S_ATOMIC_XOR_X2 S_BUFFER_ATOMIC_XOR_X2;
}
