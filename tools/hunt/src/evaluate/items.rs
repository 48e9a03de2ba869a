//! Sets of work-items.

use std::ops::{BitAnd, BitOr, BitOrAssign};

/// Some work-items of a group, with a bit for each.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Items(u128);

impl Items {
    pub const NONE: Items = Items(0);
    /// The size of the largest work-group.
    pub const CAPACITY: usize = u128::BITS as usize;

    /// The work-items below `count`, which is at least one.
    pub fn first(count: usize) -> Items {
        Items(u128::MAX >> (Items::CAPACITY - count))
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn contains(self, item: usize) -> bool {
        self.0 & (1 << item) != 0
    }

    pub fn without(self, others: Items) -> Items {
        Items(self.0 & !others.0)
    }

    /// The work-items in ascending order.
    pub fn members(self) -> impl Iterator<Item = usize> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            if rest == 0 {
                return None;
            }
            let item = rest.trailing_zeros() as usize;
            rest &= rest - 1;
            Some(item)
        })
    }

    /// The members whose value passes a test. `values` has one value for each member.
    pub fn subset(self, values: &[u128], passes: impl Fn(u128) -> bool) -> Items {
        let mut subset = Items::NONE;
        for (item, &value) in self.members().zip(values) {
            if passes(value) {
                subset.0 |= 1 << item;
            }
        }
        subset
    }
}

impl BitAnd for Items {
    type Output = Items;

    fn bitand(self, other: Items) -> Items {
        Items(self.0 & other.0)
    }
}

impl BitOr for Items {
    type Output = Items;

    fn bitor(self, other: Items) -> Items {
        Items(self.0 | other.0)
    }
}

impl BitOrAssign for Items {
    fn bitor_assign(&mut self, other: Items) {
        self.0 |= other.0;
    }
}
