//! The largest inputs that the reader takes. Passes may rely on these bounds.
//!
//! Input that passes one gives an error of the kind [`OverLimit`](comber_mir::ErrorKind::OverLimit).

use comber_mir::{Error, Loc};

/// The bytes of all inputs together.
pub const INPUT_SIZE: usize = 1 << 30;
/// How deeply types, constants and metadata may nest.
pub const NESTING: u32 = 64;
/// The bits of an integer that is computed with.
pub const INT_BITS: u32 = 128;
/// The bits of an integer that is only moved: loaded, stored, selected, bitcast, or put in and out of aggregates.
pub const MOVED_INT_BITS: u32 = 1024;
/// The elements of a vector.
pub const VECTOR_LEN: u32 = 4096;
/// The bytes of any type.
pub const TYPE_SIZE: u64 = 1 << 48;
/// The members, at every depth, of a struct or an array that is a value rather than the layout of memory.
pub const VALUE_MEMBERS: u64 = 4096;
/// The bytes of a stack object, or of an initializer that is not all zero or undefined.
pub const OBJECT_SIZE: u64 = 1 << 28;
/// The bytes of all such initializers together.
pub const DATA_SIZE: u64 = 1 << 30;

/// The error for `what`, which has more than `most` of some `unit`.
#[cold]
pub(crate) fn exceeded(loc: Loc, what: impl std::fmt::Display, most: impl Into<u64>, unit: &str) -> Error {
    Error::over_limit(loc, format!("{what} is over the limit of {} {unit}", most.into()))
}

#[cold]
pub(crate) fn too_deep(loc: Loc) -> Error {
    exceeded(loc, "this nesting", NESTING, "levels")
}

/// The error for a small file whose shared nodes would expand to a huge tree.
#[cold]
pub(crate) fn too_shared(loc: Loc, what: &str) -> Error {
    Error::over_limit(loc, format!("{what} is shared so heavily that it is over the limit for a file of this size"))
}
