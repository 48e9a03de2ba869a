//! What each lane of the vector ALU computes (CDNA3 12.7-12.11, RDNA3 16.7-16.12). Packed instructions run a row of
//! this table once per half, and the scalar float instructions run it in one lane.

use super::float::{Arithmetic, Format, Rounding, frexp, propagate_nan};
use super::lanes::Lanes;
use super::special::{class_bit, cube, div_fixup, div_fmas, div_scale, fract, sine, trig_preop};
use super::{Name, Predicate, Type, leading_sign_bits, leading_zeros, low_mask, sign_extend, trailing_zeros};

/// Whether denormals are flushed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Denormals {
    ByMode,
    Flushed,
    /// Inputs are kept whatever the mode.
    InputsKept,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct VectorFunction {
    pub result: Type,
    pub sources: [Type; 3],
    pub compute: fn(&mut Lanes),
    pub denormals: Denormals,
    /// Overrides the mode.
    pub rounding: Option<Rounding>,
    /// An integer result saturates even without the clamp bit.
    pub saturates: bool,
    pub predicate: Option<Predicate>,
    pub transcendental: bool,
    /// A mask among the sources is a carry in.
    pub carries: bool,
}

impl VectorFunction {
    fn new(result: Type, source: Type, compute: fn(&mut Lanes)) -> Self {
        VectorFunction {
            result,
            sources: [source; 3],
            compute,
            denormals: Denormals::ByMode,
            rounding: None,
            saturates: false,
            predicate: None,
            transcendental: false,
            carries: false,
        }
    }

    pub fn copy(ty: Type) -> Self {
        Self::new(ty, ty, |l| l.bits(|a, _, _| a))
    }

    fn source(mut self, index: usize, ty: Type) -> Self {
        self.sources[index] = ty;
        self
    }

    fn denormals(self, denormals: Denormals) -> Self {
        VectorFunction { denormals, ..self }
    }

    fn with_carry_in(self) -> Self {
        VectorFunction { carries: true, ..self.source(2, Type::MASK) }
    }

    fn saturating(self) -> Self {
        VectorFunction { saturates: true, ..self }
    }

    pub fn rounding(self, rounding: Rounding) -> Self {
        VectorFunction { rounding: Some(rounding), ..self }
    }
}

pub(crate) fn lookup(name: Name<'_>) -> Option<VectorFunction> {
    if let Some(predicate) = name.stem.strip_prefix("CMP_").or_else(|| name.stem.strip_prefix("CMPX_")) {
        comparison(predicate, name.source)
    } else if name.stem.starts_with("CVT") {
        conversion(name)
    } else if name.source.format().is_some() {
        float(name).or_else(|| transcendental(name))
    } else {
        integer(name).or_else(|| bitwise(name))
    }
}

fn comparison(predicate: &str, ty: Type) -> Option<VectorFunction> {
    if predicate == "CLASS" {
        let class = VectorFunction::new(Type::MASK, ty, |l| {
            let format = l.arithmetic.format;
            l.flagged(|value, mask, _| (0, mask >> class_bit(format, f64::from_bits(value)) & 1 != 0));
        });
        return Some(class.source(1, Type::U16).denormals(Denormals::InputsKept));
    }
    let compute: fn(&mut Lanes) = match ty {
        Type::Unsigned(_) => |l| l.compare(|bits| bits),
        Type::Signed(_) => |l| l.compare(|bits| bits as i64),
        Type::Float(_) => |l| l.compare(f64::from_bits),
    };
    Some(VectorFunction {
        predicate: Some(Predicate::parse(predicate)?),
        ..VectorFunction::new(Type::MASK, ty, compute)
    })
}

fn conversion(name: Name<'_>) -> Option<VectorFunction> {
    let row = |compute| VectorFunction::new(name.result, name.source, compute);
    Some(match (name.stem, name.result, name.source) {
        ("CVT", Type::Float(_), Type::Float(source)) => row(|l| l.unary(|a| a)).denormals(if source.bits() == 8 {
            Denormals::InputsKept
        } else {
            Denormals::ByMode
        }),
        ("CVT", Type::Float(_), _) => row(|l| l.bits(|a, _, _| (a as i64 as f64).to_bits())),
        ("CVT", _, Type::Float(_)) => row(|l| l.float_to_integer(|a| a)).saturating(),
        ("CVT", _, _) => row(|l| l.bits(|a, _, _| a)).saturating(),
        ("CVT_FLR", ..) => row(|l| l.float_to_integer(f64::floor)).saturating(),
        ("CVT_RPI", ..) => row(|l| l.float_to_integer(|a| (a + 0.5).floor())).saturating(),
        ("CVT_OFF", ..) => row(|l| l.bits(|a, _, _| (a as i64 as f64 / 16.0).to_bits())),
        ("CVT_NORM", Type::Signed(_), _) => {
            row(|l| l.float_to_integer(|a| (a.clamp(-1.0, 1.0) * f64::from(i16::MAX)).round_ties_even()))
        }
        ("CVT_NORM", ..) => {
            row(|l| l.float_to_integer(|a| (a.clamp(0.0, 1.0) * f64::from(u16::MAX)).round_ties_even()))
        }
        ("CVT_PK" | "CVT_PKACCUM", Type::Unsigned(8), _) => VectorFunction::new(Type::U32, Type::U32, |l| {
            l.bits(|a, byte, old| {
                let value = u64::from(f64::from_bits(a).round_ties_even() as u8);
                old & !(0xff << (byte % 4 * 8)) | value << (byte % 4 * 8)
            })
        })
        .source(0, Type::F32),
        // Stochastic rounding adds random bits below the last one kept, and truncates.
        ("CVT_SR", ..) => row(|l| {
            l.raw(|arithmetic, [a, random, ..]| {
                let (format, value) = (arithmetic.format, f64::from_bits(a));
                let noise = random >> (32 - Format::F32.mantissa_bits() + format.mantissa_bits());
                let noisy = Format::F32.widen(Format::F32.narrow(value, Rounding::Nearest) + noise);
                let fits = value.abs() <= format.widen(format.largest_finite());
                if fits { format.widen(format.narrow(noisy, Rounding::TowardZero)).to_bits() } else { a }
            })
        })
        .source(1, Type::U32),
        _ => return None,
    })
}

/// Multiplication by the rules of DX9, where zero times anything is zero.
fn legacy_product(a: f64, b: f64) -> (f64, f64) {
    if a == 0.0 || b == 0.0 { (0.0, 0.0) } else { (a, b) }
}

fn float(name: Name<'_>) -> Option<VectorFunction> {
    let row = |compute| VectorFunction::new(name.result, name.source, compute);
    Some(match name.stem {
        "ADD" => row(|l| l.binary(Arithmetic::add)),
        "SUB" => row(|l| l.binary(|x, a, b| x.add(a, -b))),
        "SUBREV" => row(|l| l.binary(|x, a, b| x.add(b, -a))),
        "MUL" => row(|l| l.binary(Arithmetic::mul)),
        "FMA" | "FMAC" | "FMAAK" | "FMAMK" => row(|l| l.ternary(Arithmetic::fma)),
        "FMA_MIX" | "FMA_MIXLO" | "FMA_MIXHI" => {
            row(|l| l.ternary(|x, a, b, c| Format::F32.widen(Format::F32.narrow(x.fma(a, b, c), x.rounding))))
        }
        "MAD" | "MAC" | "MADAK" | "MADMK" => {
            row(|l| l.ternary(|x, a, b, c| x.add(x.round_and_flush(a * b), c))).denormals(Denormals::Flushed)
        }
        "MUL_LEGACY" => row(|l| l.binary(|_, a, b| legacy_product(a, b).0 * legacy_product(a, b).1)),
        "FMA_LEGACY" | "FMAC_LEGACY" => {
            row(|l| l.ternary(|x, a, b, c| x.fma(legacy_product(a, b).0, legacy_product(a, b).1, c)))
        }
        "MULLIT" => row(|l| {
            l.ternary(|_, a, b, c| match legacy_product(a, b) {
                (a, factor) if b > f32::MIN.into() && c > 0.0 => a * factor,
                _ => f32::MIN.into(),
            })
        }),
        "MIN" => row(|l| l.floats(|x, a, b, _| x.min(a, b))),
        "MAX" => row(|l| l.floats(|x, a, b, _| x.max(a, b))),
        "MIN3" => row(|l| l.floats(|x, a, b, c| x.min(x.min(a, b), c))),
        "MAX3" => row(|l| l.floats(|x, a, b, c| x.max(x.max(a, b), c))),
        "MINMAX" => row(|l| l.floats(|x, a, b, c| x.max(x.min(a, b), c))),
        "MAXMIN" => row(|l| l.floats(|x, a, b, c| x.min(x.max(a, b), c))),
        "MED3" => row(|l| l.floats(Arithmetic::median)),
        "CEIL" => row(|l| l.unary(f64::ceil)),
        "FLOOR" => row(|l| l.unary(f64::floor)),
        "TRUNC" => row(|l| l.unary(f64::trunc)),
        "RNDNE" => row(|l| l.unary(f64::round_ties_even)),
        "FRACT" => row(|l| l.floats(|x, a, _, _| propagate_nan(fract(x, a), &[a]))),
        "FREXP_MANT" => row(|l| l.unary(|a| frexp(a).0)),
        "FREXP_EXP" => row(|l| l.bits(|a, _, _| frexp(f64::from_bits(a)).1 as u64)),
        "LDEXP" => row(|l| {
            l.raw(|x, [a, b, ..]| propagate_nan(x.ldexp(f64::from_bits(a), b as i32), &[f64::from_bits(a)]).to_bits())
        })
        .source(1, Type::Signed(name.source.bits().min(32))),
        "TRIG_PREOP" => row(|l| l.bits(|a, b, _| trig_preop(f64::from_bits(a), b).to_bits())).source(1, Type::U32),
        "DIV_SCALE" => row(|l| {
            let arithmetic = l.arithmetic;
            l.flagged(|a, b, c| {
                let (value, flag) = div_scale(arithmetic, f64::from_bits(a), f64::from_bits(b), f64::from_bits(c));
                (value.to_bits(), flag)
            });
        }),
        "DIV_FMAS" => row(|l| {
            l.raw(|x, [a, b, c, scale_back]| {
                let [a, b, c] = [a, b, c].map(f64::from_bits);
                propagate_nan(div_fmas(x, a, b, c, scale_back != 0), &[a, b, c]).to_bits()
            })
        })
        .denormals(Denormals::InputsKept),
        "DIV_FIXUP" => row(|l| l.floats(div_fixup)),
        "CUBEID" => row(|l| l.floats(|_, x, y, z| cube(x, y, z).id)),
        "CUBESC" => row(|l| l.floats(|_, x, y, z| cube(x, y, z).s)),
        "CUBETC" => row(|l| l.floats(|_, x, y, z| cube(x, y, z).t)),
        "CUBEMA" => row(|l| l.ternary(|_, x, y, z| cube(x, y, z).major_axis)),
        _ => return None,
    })
}

/// The hardware approximates these by tables that are not public; the simulator rounds the true value.
fn transcendental(name: Name<'_>) -> Option<VectorFunction> {
    let compute: fn(&mut Lanes) = match name.stem {
        "RCP" | "RCP_IFLAG" => |l| l.unary(f64::recip),
        "RSQ" => |l| l.unary(|a| a.sqrt().recip()),
        "SQRT" => |l| l.unary(f64::sqrt),
        "EXP" | "EXP_LEGACY" => |l| l.unary(f64::exp2),
        "LOG" | "LOG_LEGACY" => |l| l.unary(f64::log2),
        "SIN" => |l| l.unary(|a| sine(a, 0)),
        "COS" => |l| l.unary(|a| sine(a, 1)),
        _ => return None,
    };
    let flushes = name.source == Type::F32 && !matches!(name.stem, "SIN" | "COS");
    let function = VectorFunction { transcendental: true, ..VectorFunction::new(name.result, name.source, compute) };
    Some(function.denormals(if flushes { Denormals::Flushed } else { Denormals::ByMode }))
}

fn carry(sum: u64) -> (u64, bool) {
    (sum, sum >> 32 != 0)
}

/// The elements of a packed dword, each extended as `ty` says.
#[inline]
fn elements(dword: u64, ty: Type) -> impl Iterator<Item = i64> {
    (0..32 / ty.bits()).map(move |index| {
        let element = dword >> (index * ty.bits()) & low_mask(ty.bits());
        if ty.is_signed() { sign_extend(element, ty.bits()) } else { element as i64 }
    })
}

fn absolute_differences(a: u64, b: u64, bits: u32, skip_zeros: bool) -> u64 {
    let pairs = elements(a, Type::Unsigned(bits)).zip(elements(b, Type::Unsigned(bits)));
    pairs.filter(|&(_, reference)| !skip_zeros || reference != 0).map(|(a, b)| a.abs_diff(b)).sum()
}

/// Four sums of differences, each one byte further into `a`.
fn quad_differences(a: u64, b: u64, sums: u64, skip_zeros: bool) -> u64 {
    let sum = |index: u64| (sums >> (16 * index) & 0xffff) + absolute_differences(a >> (8 * index), b, 8, skip_zeros);
    (0..4).fold(0, |result, index| result | (sum(index) & 0xffff) << (16 * index))
}

fn integer(name: Name<'_>) -> Option<VectorFunction> {
    let row = |compute| VectorFunction::new(name.result, name.source, compute);
    let dwords = |compute| VectorFunction::new(Type::U32, Type::U32, compute);
    let quad = |compute| VectorFunction::new(Type::U64, Type::U64, compute).source(1, Type::U32);
    Some(match (name.stem, name.source) {
        ("ADD" | "ADD_NC", _) => row(|l| l.exact(|a, b, _| a + b)),
        ("SUB" | "SUB_NC", _) => row(|l| l.exact(|a, b, _| a - b)),
        ("SUBREV", _) => row(|l| l.exact(|a, b, _| b - a)),
        ("ADD3", _) => row(|l| l.exact(|a, b, c| a + b + c)),
        ("ADD_CO", _) => row(|l| l.flagged(|a, b, _| carry(a + b))),
        ("SUB_CO", _) => row(|l| l.flagged(|a, b, _| carry(a.wrapping_sub(b)))),
        ("SUBREV_CO", _) => row(|l| l.flagged(|a, b, _| carry(b.wrapping_sub(a)))),
        ("ADDC", _) => row(|l| l.flagged(|a, b, c| carry(a + b + c))).with_carry_in(),
        ("SUBB", _) => row(|l| l.flagged(|a, b, c| carry(a.wrapping_sub(b + c)))).with_carry_in(),
        ("SUBBREV", _) => row(|l| l.flagged(|a, b, c| carry(b.wrapping_sub(a + c)))).with_carry_in(),
        ("MUL" | "MUL_LO", _) => row(|l| l.bits(|a, b, _| a.wrapping_mul(b))),
        ("MUL_HI", _) => row(|l| l.bits(|a, b, _| a.wrapping_mul(b) >> 32)),
        ("MAD", Type::U32) => row(|l| l.flagged(|a, b, c| (a * b).overflowing_add(c))).source(2, name.result),
        ("MAD", Type::I32) => row(|l| {
            l.flagged(|a, b, c| {
                let sum = i128::from(a as i64 * b as i64) + i128::from(c as i64);
                (sum as u64, sum < 0)
            })
        })
        .source(2, name.result),
        ("MAD", _) => row(|l| l.exact(|a, b, c| a * b + c)).source(2, name.result),
        ("MIN", _) => row(|l| l.exact(|a, b, _| a.min(b))),
        ("MAX", _) => row(|l| l.exact(|a, b, _| a.max(b))),
        ("MIN3", _) => row(|l| l.exact(|a, b, c| a.min(b).min(c))),
        ("MAX3", _) => row(|l| l.exact(|a, b, c| a.max(b).max(c))),
        ("MINMAX", _) => row(|l| l.exact(|a, b, c| a.min(b).max(c))),
        ("MAXMIN", _) => row(|l| l.exact(|a, b, c| a.max(b).min(c))),
        ("MED3", _) => row(|l| l.exact(|a, b, c| c.clamp(a.min(b), a.max(b)))),
        ("SAD", Type::Unsigned(8)) => dwords(|l| l.bits(|a, b, c| absolute_differences(a, b, 8, false) + c)),
        ("SAD", Type::U16) => dwords(|l| l.bits(|a, b, c| absolute_differences(a, b, 16, false) + c)),
        ("SAD", _) => dwords(|l| l.bits(|a, b, c| a.abs_diff(b) + c)),
        ("SAD_HI", _) => dwords(|l| l.bits(|a, b, c| (absolute_differences(a, b, 8, false) << 16) + c)),
        ("MSAD", _) => dwords(|l| l.bits(|a, b, c| absolute_differences(a, b, 8, true) + c)),
        ("QSAD_PK", _) => quad(|l| l.bits(|a, b, c| quad_differences(a, b, c, false))),
        ("MQSAD_PK", _) => quad(|l| l.bits(|a, b, c| quad_differences(a, b, c, true))),
        ("LERP", _) => dwords(|l| {
            l.bits(|a, b, c| {
                let average = |at: u64| ((a >> at & 0xff) + (b >> at & 0xff) + (c >> at & 1)) >> 1 << at;
                [0, 8, 16, 24].map(average).into_iter().sum()
            })
        }),
        ("SAT_PK", _) => VectorFunction::new(Type::U16, Type::U32, |l| {
            l.bits(|a, _, _| u64::from(u16::from_le_bytes([a, a >> 16].map(|half| (half as i16).clamp(0, 0xff) as u8))))
        }),
        _ => return None,
    })
}

/// One byte of `v_perm_b32`: a byte of `bytes`, the sign of one of its words, or a constant.
fn permuted_byte(bytes: u64, selector: u64) -> u64 {
    match selector {
        0..8 => bytes >> (8 * selector) & 0xff,
        8..12 => (bytes >> (16 * (selector - 8) + 15) & 1) * 0xff,
        12 => 0,
        _ => 0xff,
    }
}

fn arithmetic_shift(value: u64, amount: u64) -> u64 {
    (value as i64 >> amount) as u64
}

fn bitwise(name: Name<'_>) -> Option<VectorFunction> {
    let row = |compute| VectorFunction::new(name.result, name.source, compute);
    let shift = |by_width: [fn(&mut Lanes); 3]| {
        let function = row(by_width[name.source.bits() as usize / 32]);
        function.source(0, Type::Unsigned(name.source.bits().min(32)))
    };
    Some(match name.stem {
        "MOV" | "MOVRELS" | "MOVRELD" | "MOVRELSD" | "MOVRELSD_2" | "ACCVGPR_READ" | "ACCVGPR_WRITE"
        | "ACCVGPR_MOV" => VectorFunction::copy(name.source),
        "CNDMASK" => row(|l| l.bits(|a, b, mask| if mask != 0 { b } else { a })).source(2, Type::MASK),
        "NOT" => row(|l| l.bits(|a, _, _| !a)),
        "AND" => row(|l| l.bits(|a, b, _| a & b)),
        "OR" => row(|l| l.bits(|a, b, _| a | b)),
        "XOR" => row(|l| l.bits(|a, b, _| a ^ b)),
        "XNOR" => row(|l| l.bits(|a, b, _| !(a ^ b))),
        "OR3" => row(|l| l.bits(|a, b, c| a | b | c)),
        "XOR3" => row(|l| l.bits(|a, b, c| a ^ b ^ c)),
        "AND_OR" => row(|l| l.bits(|a, b, c| a & b | c)),
        "XAD" => row(|l| l.bits(|a, b, c| (a ^ b) + c)),
        "LSHLREV" => shift([
            |l| l.shift::<16>(|value, amount| value << amount),
            |l| l.shift::<32>(|value, amount| value << amount),
            |l| l.shift::<64>(|value, amount| value << amount),
        ]),
        "LSHRREV" => shift([
            |l| l.shift::<16>(|value, amount| value >> amount),
            |l| l.shift::<32>(|value, amount| value >> amount),
            |l| l.shift::<64>(|value, amount| value >> amount),
        ]),
        "ASHRREV" => shift([
            |l| l.shift::<16>(arithmetic_shift),
            |l| l.shift::<32>(arithmetic_shift),
            |l| l.shift::<64>(arithmetic_shift),
        ]),
        // The 64-bit form treats a shift of more than four as none.
        "LSHL_ADD" if name.source == Type::U64 => {
            row(|l| l.bits(|a, b, c| (a << if b % 8 > 4 { 0 } else { b % 8 }).wrapping_add(c))).source(1, Type::U32)
        }
        "LSHL_ADD" => row(|l| l.bits(|a, b, c| (a << (b % 32)) + c)),
        "ADD_LSHL" => row(|l| l.bits(|a, b, c| (a + b) << (c % 32))),
        "LSHL_OR" => row(|l| l.bits(|a, b, c| a << (b % 32) | c)),
        "BFE" if name.source.is_signed() => {
            row(|l| l.exact(|a, b, c| sign_extend((a >> (b & 31)) as u64, c as u32 % 32)))
        }
        "BFE" => row(|l| l.bits(|a, b, c| a >> (b % 32) & low_mask(c as u32 % 32))),
        "BFI" => row(|l| l.bits(|a, b, c| a & b | !a & c)),
        "BFM" => row(|l| l.bits(|a, b, _| low_mask(a as u32 % 32) << (b % 32))),
        "BFREV" => row(|l| l.bits(|a, _, _| a.reverse_bits() >> 32)),
        "ALIGNBIT" => row(|l| l.bits(|a, b, c| (a << 32 | b) >> (c % 32))).source(2, Type::U16),
        "ALIGNBYTE" => row(|l| l.bits(|a, b, c| (a << 32 | b) >> (c % 4 * 8))).source(2, Type::U16),
        "PERM" => row(|l| {
            l.bits(|a, b, c| {
                [0, 8, 16, 24].map(|at| permuted_byte(a << 32 | b, c >> at & 0xff) << at).into_iter().sum()
            })
        }),
        "BCNT" => row(|l| l.bits(|a, b, _| u64::from(a.count_ones()) + b)),
        // The third source is the lane's number.
        "MBCNT_LO" => row(|l| l.bits(|a, b, lane| u64::from((a & low_mask(lane as u32)).count_ones()) + b)),
        "MBCNT_HI" => row(|l| l.bits(|a, b, lane| u64::from((a << 32 & low_mask(lane as u32)).count_ones()) + b)),
        "FFBH" if name.source.is_signed() => row(|l| l.bits(|a, _, _| leading_sign_bits(a, 32))),
        "FFBH" => row(|l| l.bits(|a, _, _| leading_zeros(a, 32))),
        "FFBL" => row(|l| l.bits(|a, _, _| trailing_zeros(a))),
        _ => return None,
    })
}

/// A dot product of two packed dwords plus an accumulator. `signed` says how to read each dword's integers.
pub(crate) fn dot_product(name: Name<'_>, signed: [bool; 2]) -> Option<VectorFunction> {
    fn integers<const BITS: u32>(l: &mut Lanes, signed: [bool; 2]) {
        let [left, right] = signed.map(|signed| if signed { Type::Signed(BITS) } else { Type::Unsigned(BITS) });
        l.exact(|a, b, c| elements(a as u64, left).zip(elements(b as u64, right)).map(|(a, b)| a * b).sum::<i64>() + c);
    }
    fn by_sign<const BITS: u32>(signed: [bool; 2]) -> fn(&mut Lanes) {
        match signed {
            [false, false] => |l| integers::<BITS>(l, [false, false]),
            [false, true] => |l| integers::<BITS>(l, [false, true]),
            [true, false] => |l| integers::<BITS>(l, [true, false]),
            [true, true] => |l| integers::<BITS>(l, [true, true]),
        }
    }
    fn floats(l: &mut Lanes, format: Format) {
        l.raw(|_, [a, b, c, _]| {
            let product = |at: u32| format.widen(a >> at & 0xffff) * format.widen(b >> at & 0xffff);
            propagate_nan(product(0) + product(16) + f64::from_bits(c), &[]).to_bits()
        });
    }
    let compute: fn(&mut Lanes) = match (name.source.format(), name.source.bits()) {
        (Some(Format::F16), _) => |l| floats(l, Format::F16),
        (Some(Format::Bf16), _) => |l| floats(l, Format::Bf16),
        (None, 4) => by_sign::<4>(signed),
        (None, 8) => by_sign::<8>(signed),
        (None, 16) => by_sign::<16>(signed),
        _ => return None,
    };
    let function = VectorFunction::new(name.result, Type::U32, compute).source(2, name.result);
    let denormals = if name.result == Type::F16 { Denormals::ByMode } else { Denormals::Flushed };
    Some(function.denormals(denormals).rounding(Rounding::Nearest))
}
