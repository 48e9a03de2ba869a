//! The meaning of immediates that pack several things. They hold the same values as in LLVM's MIR.

use crate::schema::Generation;

/// Bits of a source's modifiers.
pub mod mods {
    /// Negates the source.
    pub const NEG: i64 = 1 << 0;
    /// Takes the absolute value, before any negation.
    pub const ABS: i64 = 1 << 1;
    /// Negates the high element of a packed source; [`NEG`] negates the low one.
    pub const NEG_HI: i64 = 1 << 1;
    /// Reads the high half, or gives it to the low element of a packed source.
    pub const OP_SEL_0: i64 = 1 << 2;
    /// Gives the high half to the high element of a packed source. In a `mix` instruction, marks the source as `f16`.
    pub const OP_SEL_1: i64 = 1 << 3;
    /// In the first source's modifiers of a VOP3 instruction: writes the high half of the result.
    pub const DST_OP_SEL: i64 = 1 << 3;
    /// Sign-extends the part that SDWA selects.
    pub const SEXT: i64 = 1 << 4;
}

/// Values of the output modifier.
pub mod omod {
    /// Leaves the result as it is.
    pub const NONE: i64 = 0;
    /// Doubles the result.
    pub const MUL2: i64 = 1;
    /// Multiplies the result by four.
    pub const MUL4: i64 = 2;
    /// Halves the result.
    pub const DIV2: i64 = 3;
}

/// Bits of the cache policy. gfx942 calls them SC0, NT and SC1.
///
/// On gfx12 the policy is a temporal hint and a scope instead, each a number in its own bits.
pub mod cpol {
    /// Globally coherent. It also makes an atomic return the old value.
    pub const GLC: i64 = 1 << 0;
    /// System-level coherent.
    pub const SLC: i64 = 1 << 1;
    /// Device-level coherent.
    pub const DLC: i64 = 1 << 2;
    /// The low bit of the scope.
    pub const SC0: i64 = GLC;
    /// Non-temporal.
    pub const NT: i64 = SLC;
    /// The high bit of the scope.
    pub const SC1: i64 = 1 << 4;
    /// System-coherent, on gfx90a.
    pub const SCC: i64 = SC1;

    /// The bits of the temporal hint. It is zero for a regular access.
    pub const TH: i64 = 7;
    /// A load or store is non-temporal.
    pub const TH_NT: i64 = 1;
    /// A load or store has high priority in the caches.
    pub const TH_HT: i64 = 2;
    /// A load is the last use of its data, unless its scope is the system.
    pub const TH_LU: i64 = 3;
    /// A store is written back late, unless its scope is the system.
    pub const TH_WB: i64 = 3;
    /// A load or store with the scope of the system passes by all caches.
    pub const TH_BYPASS: i64 = 3;
    /// A load or store is non-temporal in the near caches, and regular in the far one.
    pub const TH_NT_RT: i64 = 4;
    /// A load or store is regular in the near caches, and non-temporal in the far one.
    pub const TH_RT_NT: i64 = 5;
    /// A load or store is non-temporal in the near caches, and has high priority in the far one.
    pub const TH_NT_HT: i64 = 6;
    /// A store is non-temporal in the near caches, and written back late from the far one.
    pub const TH_NT_WB: i64 = 7;
    /// A bit of an atomic's hint: it returns the old value.
    pub const TH_ATOMIC_RETURN: i64 = GLC;
    /// A bit of an atomic's hint: it is non-temporal.
    pub const TH_ATOMIC_NT: i64 = 1 << 1;
    /// A bit of an atomic's hint: a cache on the way may combine it with others.
    pub const TH_ATOMIC_CASCADE: i64 = 1 << 2;

    /// The bits of the scope. A wider scope has a larger value.
    pub const SCOPE: i64 = 3 << SCOPE_SHIFT;
    /// The lowest bit of the scope.
    pub const SCOPE_SHIFT: u32 = 3;
    /// The compute unit.
    pub const SCOPE_CU: i64 = 0;
    /// The shader engine, which covers a work-group processor.
    pub const SCOPE_SE: i64 = 1 << SCOPE_SHIFT;
    /// The device.
    pub const SCOPE_DEV: i64 = 2 << SCOPE_SHIFT;
    /// The system.
    pub const SCOPE_SYS: i64 = 3 << SCOPE_SHIFT;

    /// Non-volatile. It is reserved before gfx1250: the decoder gives it on gfx12, and the assembler refuses it.
    pub const NV: i64 = 1 << 5;
    /// The offset register counts elements. It is reserved as [`NV`] is.
    pub const SCALE_OFFSET: i64 = 1 << 11;
}

/// Values of SDWA's selectors and of `dst_unused`.
pub mod sdwa {
    /// The lowest byte. Add 1 to 3 for the others.
    pub const BYTE_0: i64 = 0;
    /// The low half.
    pub const WORD_0: i64 = 4;
    /// The high half.
    pub const WORD_1: i64 = 5;
    /// The whole register.
    pub const DWORD: i64 = 6;
    /// The rest of the result is zero.
    pub const UNUSED_PAD: i64 = 0;
    /// The result is sign-extended upwards, and zero below.
    pub const UNUSED_SEXT: i64 = 1;
    /// The rest of the register keeps its value.
    pub const UNUSED_PRESERVE: i64 = 2;
}

/// Values of `dpp_ctrl`. Those below [`ROW_SHL`](dpp::ROW_SHL) are `quad_perm`: four lane numbers of two bits.
pub mod dpp {
    /// Shifts each row left. Add the distance, 1 to 15.
    pub const ROW_SHL: i64 = 0x100;
    /// Shifts each row right. Add the distance, 1 to 15.
    pub const ROW_SHR: i64 = 0x110;
    /// Rotates each row right. Add the distance, 1 to 15.
    pub const ROW_ROR: i64 = 0x120;
    /// Shifts the wave left by one lane.
    pub const WAVE_SHL1: i64 = 0x130;
    /// Rotates the wave left by one lane.
    pub const WAVE_ROL1: i64 = 0x134;
    /// Shifts the wave right by one lane.
    pub const WAVE_SHR1: i64 = 0x138;
    /// Rotates the wave right by one lane.
    pub const WAVE_ROR1: i64 = 0x13c;
    /// Reverses each row.
    pub const ROW_MIRROR: i64 = 0x140;
    /// Reverses each half of a row.
    pub const ROW_HALF_MIRROR: i64 = 0x141;
    /// Gives each row the last lane of the row before it.
    pub const ROW_BCAST15: i64 = 0x142;
    /// Gives lane 31 to the upper two rows.
    pub const ROW_BCAST31: i64 = 0x143;
    /// Gives one lane to its whole row. Add that lane. gfx942 calls it `row_newbcast`.
    pub const ROW_SHARE: i64 = 0x150;
    /// Permutes each row by an exclusive or. Add the mask.
    pub const ROW_XMASK: i64 = 0x160;
    /// `fi:1`, on RDNA. LLVM's MIR cannot say this.
    pub const FETCH_INACTIVE: i64 = 1 << 10;
}

/// The operand of `s_waitcnt`: how many operations of each kind may still be outstanding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Waitcnt {
    /// Vector memory operations.
    pub vm: u8,
    /// Exports.
    pub exp: u8,
    /// LDS, GDS, scalar memory and messages.
    pub lgkm: u8,
}

impl Waitcnt {
    /// The largest counts, which wait for nothing.
    pub const fn none(generation: Generation) -> Waitcnt {
        Waitcnt::unpack(-1, generation)
    }

    /// Reads the operand.
    pub const fn unpack(immediate: i64, generation: Generation) -> Waitcnt {
        match generation {
            // The count for vector memory has four bits at the bottom and two at the top.
            Generation::Cdna2 | Generation::Cdna3 | Generation::Cdna4 => Waitcnt {
                vm: field(immediate, 0, 4) | field(immediate, 14, 2) << 4,
                exp: field(immediate, 4, 3),
                lgkm: field(immediate, 8, 4),
            },
            Generation::Rdna3 | Generation::Rdna4 => {
                Waitcnt { vm: field(immediate, 10, 6), exp: field(immediate, 0, 3), lgkm: field(immediate, 4, 6) }
            }
        }
    }

    /// Makes the operand. A count beyond the largest one waits for nothing.
    pub fn pack(self, generation: Generation) -> i64 {
        let largest = Waitcnt::none(generation);
        let vm = i64::from(self.vm.min(largest.vm));
        let exp = i64::from(self.exp.min(largest.exp));
        let lgkm = i64::from(self.lgkm.min(largest.lgkm));
        match generation {
            Generation::Cdna2 | Generation::Cdna3 | Generation::Cdna4 => {
                (vm & 0xf) | (vm >> 4) << 14 | exp << 4 | lgkm << 8
            }
            Generation::Rdna3 | Generation::Rdna4 => vm << 10 | lgkm << 4 | exp,
        }
    }
}

/// The operand of `s_wait_loadcnt_dscnt` and `s_wait_storecnt_dscnt`. The other waits of gfx12 hold a bare count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CombinedWait {
    /// How many vector loads, or vector stores, may still be outstanding.
    pub memory: u8,
    /// How many LDS operations may still be outstanding.
    pub ds: u8,
}

impl CombinedWait {
    /// The largest value of each count, which waits for nothing.
    pub const LARGEST: u8 = (1 << Self::WIDTH) - 1;
    const WIDTH: u32 = 6;
    const MEMORY_SHIFT: u32 = 8;

    /// Reads the operand.
    pub const fn unpack(immediate: i64) -> CombinedWait {
        CombinedWait { memory: field(immediate, Self::MEMORY_SHIFT, Self::WIDTH), ds: field(immediate, 0, Self::WIDTH) }
    }

    /// Makes the operand. A count beyond the largest one waits for nothing.
    pub fn pack(self) -> i64 {
        let memory = i64::from(self.memory.min(Self::LARGEST));
        let ds = i64::from(self.ds.min(Self::LARGEST));
        memory << Self::MEMORY_SHIFT | ds
    }
}

/// The operand of `s_getreg` and `s_setreg`: a range of bits in a hardware register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hwreg {
    /// The register's number.
    pub id: u8,
    /// The lowest bit of the range.
    pub offset: u8,
    /// The number of bits, 1 to 32.
    pub size: u8,
}

impl Hwreg {
    /// The id of the MODE register.
    pub const MODE: u8 = 1;
    /// The id of the low half of gfx12's cycle counter.
    pub const SHADER_CYCLES_LO: u8 = 29;
    /// The id of the high half of gfx12's cycle counter.
    pub const SHADER_CYCLES_HI: u8 = 30;

    /// Reads the operand.
    pub const fn unpack(immediate: i64) -> Hwreg {
        Hwreg { id: field(immediate, 0, 6), offset: field(immediate, 6, 5), size: field(immediate, 11, 5) + 1 }
    }

    /// Makes the operand.
    pub const fn pack(self) -> i64 {
        self.id as i64 | (self.offset as i64) << 6 | (self.size as i64 - 1) << 11
    }
}

/// The `width` bits of an immediate that start at bit `at`.
const fn field(immediate: i64, at: u32, width: u32) -> u8 {
    ((immediate >> at) & ((1 << width) - 1)) as u8
}
