//! The offset of a pointer in its object.
//!
//! It is kept as `(variable << shift) + constant`, so an index that was scaled to bytes is found again unscaled.

use comber_mir::{Builder, Function, G, Type, VReg};

/// How deep in an offset its terms are looked for.
const SEARCH_DEPTH: u32 = 4;
/// No unit has more than 2^5 bytes, so a greater alignment tells nothing.
pub(super) const MAX_SHIFT: u32 = 5;

/// A number of bytes, in 32 bits.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Offset {
    variable: Option<VReg>,
    shift: u32,
    constant: i32,
}

impl Offset {
    pub fn constant(constant: i64) -> Offset {
        Offset { constant: constant as i32, ..Offset::default() }
    }

    /// A multiple of `2^shift` bytes.
    pub fn scaled(variable: VReg, shift: u32) -> Offset {
        Offset { variable: Some(variable), shift, constant: 0 }
    }

    /// The offset that an integer stands for.
    pub fn of(b: &mut Builder, value: VReg) -> Offset {
        decompose(b, value, SEARCH_DEPTH)
    }

    /// The [alignment](Self::alignment) of the offset that an integer stands for.
    pub fn alignment_of(func: &Function, value: VReg) -> u32 {
        alignment_within(func, value, SEARCH_DEPTH)
    }

    pub fn is_zero(self) -> bool {
        self.variable.is_none() && self.constant == 0
    }

    pub fn is_constant(self) -> bool {
        self.variable.is_none()
    }

    /// The variable and its shift, if that is all of the offset.
    pub fn scaled_variable(self) -> Option<(VReg, u32)> {
        if self.constant == 0 { Some((self.variable?, self.shift)) } else { None }
    }

    /// The same offset, with its constant rounded down to a multiple of a power of two.
    pub fn rounded_down(self, unit: u32) -> Offset {
        Offset { constant: self.constant & (unit as i32).wrapping_neg(), ..self }
    }

    fn variable_alignment(self) -> u32 {
        if self.is_constant() { MAX_SHIFT } else { self.shift }
    }

    /// The number of low bits that are known to be zero.
    pub fn alignment(self) -> u32 {
        self.variable_alignment().min(self.constant.trailing_zeros()).min(MAX_SHIFT)
    }

    /// What is left after whole units of a power of two, if that is known.
    pub fn remainder(self, unit: u32) -> Option<u32> {
        let is_known = self.is_constant() || self.shift >= unit.ilog2();
        if is_known { Some(self.constant as u32 % unit) } else { None }
    }

    pub fn plus_bytes(self, bytes: u32) -> Offset {
        Offset { constant: self.constant.wrapping_add(bytes as i32), ..self }
    }

    fn variable_in_units(self, b: &mut Builder, unit: u32) -> Option<VReg> {
        let variable = self.variable?;
        Some(if self.shift == unit { variable } else { b.binary_imm(G::Shl, variable, (self.shift - unit).into()) })
    }

    pub fn plus(self, b: &mut Builder, other: Offset) -> Offset {
        let constant = self.constant.wrapping_add(other.constant);
        let shift = self.shift.min(other.shift);
        match (self.variable, other.variable) {
            (_, None) => Offset { constant, ..self },
            (None, _) => Offset { constant, ..other },
            _ => {
                let terms = self.variable_in_units(b, shift).zip(other.variable_in_units(b, shift));
                Offset { variable: terms.map(|(left, right)| b.binary(G::Add, left, right)), shift, constant }
            }
        }
    }

    /// The offset in units of `2^unit` bytes, rounded down.
    pub fn in_units(self, b: &mut Builder, unit: u32) -> VReg {
        let exact = unit.min(self.variable_alignment());
        let variable = self.variable_in_units(b, exact);
        let constant = i64::from(self.constant >> exact);
        let sum = match variable {
            Some(variable) if constant == 0 => variable,
            Some(variable) => b.binary_imm(G::Add, variable, constant),
            None => return b.int(Type::I32, i64::from(self.constant >> unit)),
        };
        if exact == unit { sum } else { b.binary_imm(G::AShr, sum, (unit - exact).into()) }
    }
}

/// An integer as `index * factor * 2^shift`.
struct Scaling {
    index: VReg,
    factor: i64,
    shift: u32,
}

impl Scaling {
    fn of(func: &Function, value: VReg) -> Scaling {
        let Some((index, factor)) = constant_multiple(func, value) else {
            return Scaling { index: value, factor: 1, shift: 0 };
        };
        let shift = factor.trailing_zeros().min(MAX_SHIFT);
        Scaling { index, factor: factor >> shift, shift }
    }
}

/// The integer of which `value` is a constant multiple, and that constant.
fn constant_multiple(func: &Function, value: VReg) -> Option<(VReg, i64)> {
    /// A shift by this much would reach the sign of an offset.
    const SHIFT_LIMIT: i64 = 31;
    let data = &func[func.def_inst(value)?];
    let factor = match data.generic()? {
        G::Shl => 1 << func.int_of(data.arg(1)).filter(|amount| (0..SHIFT_LIMIT).contains(amount))?,
        G::Mul => func.int_of(data.arg(1)).filter(|&factor| factor != 0)?,
        _ => return None,
    };
    Some((data.arg(0), factor))
}

/// The terms of a sum, unless the search has gone as deep as it may.
fn terms(func: &Function, value: VReg, depth: u32) -> Option<[VReg; 2]> {
    if depth == 0 {
        return None;
    }
    func.def_if(value, G::Add).map(|sum| [sum.arg(0), sum.arg(1)])
}

fn alignment_within(func: &Function, value: VReg, depth: u32) -> u32 {
    if let Some(bits) = func.bits_of(value) {
        return bits.trailing_zeros();
    }
    if let Some(terms) = terms(func, value, depth) {
        let [left, right] = terms.map(|term| alignment_within(func, term, depth - 1));
        return left.min(right);
    }
    Scaling::of(func, value).shift
}

fn decompose(b: &mut Builder, value: VReg, depth: u32) -> Offset {
    if let Some(constant) = b.int_of(value) {
        return Offset::constant(constant);
    }
    if let Some(terms) = terms(b, value, depth) {
        let [left, right] = terms.map(|term| decompose(b, term, depth - 1));
        return left.plus(b, right);
    }
    let Scaling { index, factor, shift } = Scaling::of(b, value);
    if let Some(index) = b.int_of(index) {
        return Offset::constant(index.wrapping_mul(factor) << shift);
    }
    let mut word = as_word(b, index);
    if factor != 1 {
        word = b.binary_imm(G::Mul, word, factor);
    }
    Offset::scaled(word, shift)
}

/// An index in 32 bits. One that was extended to the width of a pointer is taken from before that.
fn as_word(b: &mut Builder, index: VReg) -> VReg {
    for extension in [G::ZExt, G::SExt] {
        if let Some(source) = b.def_if(index, extension).map(|data| data.arg(0)) {
            return b.resize(extension, Type::I32, source);
        }
    }
    b.resize(G::SExt, Type::I32, index)
}
