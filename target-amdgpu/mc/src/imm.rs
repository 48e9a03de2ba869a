//! The meaning of immediates that pack several things. They hold the same values as in LLVM's MIR.

use crate::schema::Generation;

/// Bits of a source's modifiers.
pub mod mods {
    pub const NEG: i64 = 1 << 0;
    pub const ABS: i64 = 1 << 1;
    /// Negates the high element of a packed source; [`NEG`] negates the low one.
    pub const NEG_HI: i64 = 1 << 1;
    /// Reads the high half, or gives it to the low element of a packed source.
    pub const OP_SEL_0: i64 = 1 << 2;
    /// Gives the high half to the high element of a packed source. In a `mix` instruction, marks the source as `f16`.
    pub const OP_SEL_1: i64 = 1 << 3;
    /// In the first source's modifiers of a VOP3 instruction: writes the high half of the result.
    pub const DST_OP_SEL: i64 = 1 << 3;
    pub const SEXT: i64 = 1 << 4;
}

/// Values of the output modifier.
pub mod omod {
    pub const NONE: i64 = 0;
    pub const MUL2: i64 = 1;
    pub const MUL4: i64 = 2;
    pub const DIV2: i64 = 3;
}

/// Bits of the cache policy. gfx942 calls them SC0, NT and SC1.
pub mod cpol {
    /// Also makes an atomic return the old value.
    pub const GLC: i64 = 1 << 0;
    pub const SLC: i64 = 1 << 1;
    pub const DLC: i64 = 1 << 2;
    pub const SC0: i64 = GLC;
    pub const NT: i64 = SLC;
    pub const SC1: i64 = 1 << 4;
}

/// Values of SDWA's selectors and of `dst_unused`.
pub mod sdwa {
    /// Add 1 to 3 for the other bytes.
    pub const BYTE_0: i64 = 0;
    pub const WORD_0: i64 = 4;
    pub const WORD_1: i64 = 5;
    pub const DWORD: i64 = 6;
    pub const UNUSED_PAD: i64 = 0;
    pub const UNUSED_SEXT: i64 = 1;
    pub const UNUSED_PRESERVE: i64 = 2;
}

/// Values of `dpp_ctrl`. Those below [`ROW_SHL`](dpp::ROW_SHL) are `quad_perm`: four lane numbers of two bits.
pub mod dpp {
    /// Add the distance, 1 to 15, to this and the next two.
    pub const ROW_SHL: i64 = 0x100;
    pub const ROW_SHR: i64 = 0x110;
    pub const ROW_ROR: i64 = 0x120;
    pub const WAVE_SHL1: i64 = 0x130;
    pub const WAVE_ROL1: i64 = 0x134;
    pub const WAVE_SHR1: i64 = 0x138;
    pub const WAVE_ROR1: i64 = 0x13c;
    pub const ROW_MIRROR: i64 = 0x140;
    pub const ROW_HALF_MIRROR: i64 = 0x141;
    pub const ROW_BCAST15: i64 = 0x142;
    pub const ROW_BCAST31: i64 = 0x143;
    /// Add the lane. gfx942 calls it `row_newbcast`.
    pub const ROW_SHARE: i64 = 0x150;
    /// Add the mask.
    pub const ROW_XMASK: i64 = 0x160;
    /// `fi:1`, on gfx11. LLVM's MIR cannot say this.
    pub const FETCH_INACTIVE: i64 = 1 << 10;
}

/// The operand of `s_waitcnt`: how many operations of each kind may still be outstanding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Waitcnt {
    pub vm: u8,
    pub exp: u8,
    pub lgkm: u8,
}

impl Waitcnt {
    /// The largest counts, which wait for nothing.
    pub const fn none(generation: Generation) -> Waitcnt {
        Waitcnt::unpack(-1, generation)
    }

    pub const fn unpack(immediate: i64, generation: Generation) -> Waitcnt {
        let (vm, exp, lgkm) = match generation {
            Generation::Cdna3 => (immediate & 0xf | immediate >> 10 & 0x30, immediate >> 4 & 0x7, immediate >> 8 & 0xf),
            Generation::Rdna3 => (immediate >> 10 & 0x3f, immediate & 0x7, immediate >> 4 & 0x3f),
        };
        Waitcnt { vm: vm as u8, exp: exp as u8, lgkm: lgkm as u8 }
    }

    /// A count beyond the largest one waits for nothing.
    pub fn pack(self, generation: Generation) -> i64 {
        let largest = Waitcnt::none(generation);
        let [vm, exp, lgkm] =
            [self.vm.min(largest.vm), self.exp.min(largest.exp), self.lgkm.min(largest.lgkm)].map(i64::from);
        match generation {
            Generation::Cdna3 => vm & 0xf | (vm & 0x30) << 10 | exp << 4 | lgkm << 8,
            Generation::Rdna3 => vm << 10 | lgkm << 4 | exp,
        }
    }
}

/// The operand of `s_getreg` and `s_setreg`: a range of bits in a hardware register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hwreg {
    pub id: u8,
    pub offset: u8,
    /// 1 to 32.
    pub size: u8,
}

impl Hwreg {
    /// The id of the MODE register.
    pub const MODE: u8 = 1;

    pub const fn unpack(immediate: i64) -> Hwreg {
        Hwreg {
            id: immediate as u8 & 0x3f,
            offset: (immediate >> 6) as u8 & 0x1f,
            size: ((immediate >> 11) as u8 & 0x1f) + 1,
        }
    }

    pub const fn pack(self) -> i64 {
        self.id as i64 | (self.offset as i64) << 6 | (self.size as i64 - 1) << 11
    }
}
