//! Builds an operation from simpler generic ones. Both targets' legalizers expand with these functions.
//!
//! Each emits straight-line code at the builder's place, for scalars or vectors, and asks nothing of a target. The
//! caller sees to it that what is emitted is legal, or is legalized in its turn.

mod conversions;
pub mod halves;
mod integers;

pub(super) use conversions::{float_to_int, int_to_float};
pub(super) use integers::wrapping;
pub use integers::{
    copy_sign_bit, funnel_shift, join_funnel, min_max, min_max_predicate, product_exceeds_low_half, saturating,
    shift_left_with_overflow, sign_fill, signed_high_product, with_overflow,
};
