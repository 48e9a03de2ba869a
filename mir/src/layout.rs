//! What a target says about its pointers.

use crate::Type;

/// The pointer widths of a target's address spaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DataLayout {
    /// By address space: the width of a pointer and of an offset from it. Later spaces are like space 0.
    pub pointers: &'static [(u32, u32)],
    /// Where stack objects live.
    pub stack_space: u8,
}

impl DataLayout {
    #[inline]
    fn widths(&self, space: u8) -> (u32, u32) {
        match self.pointers.get(usize::from(space)) {
            Some(&widths) => widths,
            None => self.pointers[0],
        }
    }

    /// The type of a pointer into an address space.
    #[inline]
    pub fn pointer(&self, space: u8) -> Type {
        let (pointer_bits, _) = self.widths(space);
        Type::pointer(space, pointer_bits)
    }

    /// The integer type of an offset from a pointer.
    #[inline]
    pub fn offset_type(&self, space: u8) -> Type {
        let (_, offset_bits) = self.widths(space);
        Type::int(offset_bits)
    }
}

impl Default for DataLayout {
    fn default() -> Self {
        DataLayout { pointers: &[(64, 64)], stack_space: 0 }
    }
}
