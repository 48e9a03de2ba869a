//! What each lane of the vector ALU computes (CDNA3 12.7-12.11, RDNA3 16.7-16.12). Packed instructions run a row of
//! these tables once per half, and the scalar float instructions run it in one lane.
//!
//! In a row, `a`, `b` and `c` are the sources in order, and `math` rounds as the instruction does.

/// Makes a row's function from one of the loops of [`Lanes`] and what that loop computes in a lane. Each row gets its
/// own copy of the loop, so that there is no indirect call for each lane.
macro_rules! each_lane {
    ($loop:ident, $compute:expr) => {
        |lanes| lanes.$loop($compute)
    };
}

mod bitwise;
mod convert;
mod dot;
mod float;
mod integer;

use comber_amdgpu_mc::Operation::*;

pub(crate) use self::dot::dot_product;
use super::compare::{Predicate, predicate};
use super::float::Rounding;
use super::lanes::Lanes;
use super::signature::Signature;
use super::special::class_bit;
use super::{Type, has_bit, low_mask, sign_extend};

/// Whether denormals are flushed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Denormals {
    ByMode,
    Flushed,
    /// Inputs are kept whatever the mode.
    InputsKept,
    /// Inputs and results are kept whatever the mode.
    Kept,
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
        Self::new(ty, ty, each_lane!(bits, |a, _, _| a))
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

/// What the operation computes in one lane, or in one element if it is packed.
pub(crate) fn lookup(signature: Signature) -> Option<VectorFunction> {
    let tables = [comparison, convert::lookup, float::lookup, float::transcendental, integer::lookup, bitwise::lookup];
    tables.into_iter().find_map(|table| table(signature))
}

fn comparison(Signature { operation, source, .. }: Signature) -> Option<VectorFunction> {
    if matches!(
        operation,
        V_CMPX_CLASS_F16 | V_CMPX_CLASS_F32 | V_CMPX_CLASS_F64 | V_CMP_CLASS_F16 | V_CMP_CLASS_F32 | V_CMP_CLASS_F64
    ) {
        let function = VectorFunction::new(Type::MASK, source, test_class);
        return Some(function.source(1, Type::U16).denormals(Denormals::InputsKept));
    }
    let predicate = predicate(operation)?;
    let compute: fn(&mut Lanes) = match source {
        Type::Unsigned(_) => each_lane!(compare, |bits| bits),
        Type::Signed(_) => each_lane!(compare, |bits| bits as i64),
        Type::Float(_) => each_lane!(compare, f64::from_bits),
    };
    Some(VectorFunction { predicate: Some(predicate), ..VectorFunction::new(Type::MASK, source, compute) })
}

fn test_class(lanes: &mut Lanes) {
    let format = lanes.arithmetic.format;
    lanes.flagged(|value, classes, _| {
        let class = class_bit(format, f64::from_bits(value));
        (0, has_bit(classes, class as usize))
    });
}

/// The elements of a packed dword, each extended as `ty` says.
#[inline]
fn elements(dword: u64, ty: Type) -> impl Iterator<Item = i64> {
    (0..32 / ty.bits()).map(move |index| {
        let element = (dword >> (index * ty.bits())) & low_mask(ty.bits());
        if ty.is_signed() { sign_extend(element, ty.bits()) } else { element as i64 }
    })
}
