//! The vocabulary of the instruction table.
//!
//! The build script that expands the table includes this module too, so it depends on nothing else in the crate.

/// Declares an enumeration together with the list of its members.
macro_rules! listed_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$member_meta:meta])* $member:ident,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name { $($(#[$member_meta])* $member,)* }

        impl $name {
            /// Every member, in order of declaration.
            pub const ALL: &[$name] = &[$($name::$member,)*];
        }
    };
}

mod encoding;
mod instruction;
mod operand;

pub(crate) use self::encoding::{Field, NO_BIT, Piece, RANGED_WIDTH, SCATTERED_BITS, Word};
pub use self::instruction::{Flags, Form, Format, Schedule, Unit, Variant};
pub(crate) use self::operand::NO_OPERAND;
pub use self::operand::{MAX_OPERANDS, OperandFlags, OperandInfo, OperandKind, OperandName, ValueType};

listed_enum! {
    /// A family of processors with one encoding. Its name in lower case is that of its column in the table.
    ///
    /// Match on it without a catch-all arm, and never compare it, so that a new member does not compile until every
    /// fact about it has been stated.
    Generation {
        /// gfx90a.
        Cdna2,
        /// gfx942.
        Cdna3,
        /// gfx950.
        Cdna4,
        /// gfx11.
        Rdna3,
        /// gfx1200 and gfx1201.
        Rdna4,
    }
}
