//! The integer instructions of the scalar ALU (CDNA3 12.1-12.4, RDNA3 16.1-16.4).

use super::{Name, Predicate, Type, leading_sign_bits, leading_zeros, low_mask, sign_extend, trailing_zeros};

/// Two sources, extended to 64 bits as their type says, with the width of the first and the state of SCC.
#[derive(Clone, Copy)]
pub(crate) struct Inputs {
    pub a: u64,
    pub b: u64,
    pub bits: u32,
    pub scc: bool,
}

impl Inputs {
    fn shift(self) -> u64 {
        self.b % u64::from(self.bits)
    }

    fn signed(self) -> (i64, i64) {
        (self.a as i64, self.b as i64)
    }
}

/// A computation, by what it does to SCC.
#[derive(Debug, Clone, Copy)]
pub(crate) enum ScalarFunction {
    KeepsScc(fn(Inputs) -> u64),
    /// SCC says whether the result is not zero.
    TestsResult(fn(Inputs) -> u64),
    SetsScc(fn(Inputs) -> (u64, bool)),
    Compare(Predicate),
}

fn carry(sum: u64) -> (u64, bool) {
    (sum, sum >> 32 != 0)
}

fn overflow(sum: i64) -> (u64, bool) {
    (sum as u64, i32::try_from(sum).is_err())
}

/// Makes a group of `to` ones for each group of `from` bits that is not zero.
fn regroup(value: u64, from: u32, to: u32) -> u64 {
    let groups = (0..64 / from.max(to)).filter(|group| value >> (group * from) & low_mask(from) != 0);
    groups.fold(0, |result, group| result | low_mask(to) << (group * to))
}

fn bit_field(i: Inputs, signed: bool) -> u64 {
    let width = (i.b >> 16 & 0x7f) as u32;
    if signed {
        sign_extend((i.a as i64 >> i.shift()) as u64, width) as u64
    } else {
        i.a >> i.shift() & low_mask(width)
    }
}

/// The bitwise operations, which the instructions that save and write EXEC share.
pub(crate) fn bitwise(stem: &str) -> Option<fn(Inputs) -> u64> {
    Some(match stem {
        "AND" => |i| i.a & i.b,
        "OR" => |i| i.a | i.b,
        "XOR" => |i| i.a ^ i.b,
        "NAND" => |i| !(i.a & i.b),
        "NOR" => |i| !(i.a | i.b),
        "XNOR" => |i| !(i.a ^ i.b),
        "ANDN1" => |i| !i.a & i.b,
        "ANDN2" => |i| i.a & !i.b,
        "ORN1" => |i| !i.a | i.b,
        "ORN2" => |i| i.a | !i.b,
        _ => return None,
    })
}

/// Instructions that modify their destination take its old value as `a`.
pub(crate) fn lookup(name: Name<'_>) -> Option<ScalarFunction> {
    use ScalarFunction::{Compare, KeepsScc, SetsScc, TestsResult};
    if let Some(predicate) = name.stem.strip_prefix("CMP_").or_else(|| name.stem.strip_prefix("CMPK_")) {
        return Predicate::parse(predicate).map(Compare);
    }
    let signed = matches!(name.source, Type::Signed(_));
    Some(match (name.stem, signed) {
        ("MOV" | "MOVK" | "SEXT" | "MOVRELS" | "MOVRELD" | "MOVRELSD_2", _) => KeepsScc(|i| i.a),
        ("CMOV" | "CMOVK", _) => KeepsScc(|i| if i.scc { i.b } else { i.a }),
        ("CSELECT", _) => KeepsScc(|i| if i.scc { i.a } else { i.b }),
        ("ADD", false) => SetsScc(|i| carry(i.a + i.b)),
        ("ADDC", _) => SetsScc(|i| carry(i.a + i.b + u64::from(i.scc))),
        ("SUB", false) => SetsScc(|i| carry(i.a.wrapping_sub(i.b))),
        ("SUBB", _) => SetsScc(|i| carry(i.a.wrapping_sub(i.b + u64::from(i.scc)))),
        ("ADD" | "ADDK", true) => SetsScc(|i| overflow(i.signed().0 + i.signed().1)),
        ("SUB", true) => SetsScc(|i| overflow(i.signed().0 - i.signed().1)),
        ("LSHL1_ADD", _) => SetsScc(|i| carry((i.a << 1) + i.b)),
        ("LSHL2_ADD", _) => SetsScc(|i| carry((i.a << 2) + i.b)),
        ("LSHL3_ADD", _) => SetsScc(|i| carry((i.a << 3) + i.b)),
        ("LSHL4_ADD", _) => SetsScc(|i| carry((i.a << 4) + i.b)),
        ("MIN", _) => SetsScc(|i| if i.signed().0 < i.signed().1 { (i.a, true) } else { (i.b, false) }),
        ("MAX", _) => SetsScc(|i| if i.signed().0 >= i.signed().1 { (i.a, true) } else { (i.b, false) }),
        ("MUL" | "MULK", _) => KeepsScc(|i| i.a.wrapping_mul(i.b)),
        ("MUL_HI", _) => KeepsScc(|i| i.a.wrapping_mul(i.b) >> 32),
        ("ABS", _) => TestsResult(|i| i.signed().0.unsigned_abs()),
        ("ABSDIFF", _) => TestsResult(|i| (i.a.wrapping_sub(i.b) as i32).unsigned_abs().into()),
        ("NOT", _) => TestsResult(|i| !i.a),
        ("LSHL", _) => TestsResult(|i| i.a << i.shift()),
        ("LSHR", _) => TestsResult(|i| i.a >> i.shift()),
        ("ASHR", _) => TestsResult(|i| (i.signed().0 >> i.shift()) as u64),
        ("BFE", false) => TestsResult(|i| bit_field(i, false)),
        ("BFE", true) => TestsResult(|i| bit_field(i, true)),
        ("BFM", _) => KeepsScc(|i| low_mask(i.a as u32 % i.bits) << i.shift()),
        ("BREV", _) => KeepsScc(|i| i.a.reverse_bits() >> (64 - i.bits)),
        ("BCNT0", _) => TestsResult(|i| (i.bits - i.a.count_ones()).into()),
        ("BCNT1", _) => TestsResult(|i| i.a.count_ones().into()),
        ("FF0", _) => KeepsScc(|i| trailing_zeros(!i.a & low_mask(i.bits))),
        ("FF1", _) => KeepsScc(|i| trailing_zeros(i.a)),
        ("FLBIT", false) => KeepsScc(|i| leading_zeros(i.a, i.bits)),
        ("FLBIT", true) => KeepsScc(|i| leading_sign_bits(i.a, i.bits)),
        ("BITSET0", _) => KeepsScc(|i| i.a & !(1 << i.shift())),
        ("BITSET1", _) => KeepsScc(|i| i.a | 1 << i.shift()),
        ("BITCMP0", _) => SetsScc(|i| (0, i.a >> i.shift() & 1 == 0)),
        ("BITCMP1", _) => SetsScc(|i| (0, i.a >> i.shift() & 1 == 1)),
        ("WQM", _) => TestsResult(|i| regroup(i.a, 4, 4)),
        ("QUADMASK", _) => TestsResult(|i| regroup(i.a, 4, 1)),
        ("BITREPLICATE", _) => KeepsScc(|i| regroup(i.a, 1, 2)),
        ("PACK_LL", _) => KeepsScc(|i| i.a & 0xffff | i.b << 16),
        ("PACK_LH", _) => KeepsScc(|i| i.a & 0xffff | i.b >> 16 << 16),
        ("PACK_HL", _) => KeepsScc(|i| i.a >> 16 | i.b << 16),
        ("PACK_HH", _) => KeepsScc(|i| i.a >> 16 | i.b >> 16 << 16),
        (stem, _) => TestsResult(bitwise(stem)?),
    })
}
