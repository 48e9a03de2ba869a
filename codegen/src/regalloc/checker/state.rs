//! What the checker knows at one point: the values that each register and slot is sure to hold.

use comber_mir::VReg;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Value {
    Undefined,
    Constant(u32),
    /// One register's worth of an instruction's result.
    Part(VReg, u8),
}

pub(super) type Values = SmallVec<[Value; 2]>;

/// Something that holds one register's worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Reg(u32),
    Slot(i64),
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct State {
    held: FxHashMap<Place, Values>,
    /// Phis that were given no value, so that any place will do.
    arbitrary: FxHashSet<Value>,
}

impl State {
    pub fn holds(&self, place: Place, value: Value) -> bool {
        value == Value::Undefined
            || self.arbitrary.contains(&value)
            || self.held.get(&place).is_some_and(|values| values.contains(&value))
    }

    /// Says that a place holds this value too.
    pub fn add(&mut self, place: Place, value: Value) {
        let values = self.held.entry(place).or_default();
        if !values.contains(&value) {
            values.push(value);
        }
    }

    pub fn write(&mut self, place: Place, value: Value) {
        self.held.insert(place, smallvec![value]);
    }

    pub fn clobber(&mut self, place: Place) {
        self.held.remove(&place);
    }

    pub fn copy(&mut self, to: Place, from: Place) {
        let values = self.held.get(&from).cloned().unwrap_or_default();
        self.held.insert(to, values);
    }

    pub fn swap(&mut self, left: Place, right: Place) {
        let was_left = self.held.get(&left).cloned().unwrap_or_default();
        self.copy(left, right);
        self.held.insert(right, was_left);
    }

    fn facts(&self) -> impl Iterator<Item = (Place, Value)> + '_ {
        self.held.iter().flat_map(|(&place, values)| values.iter().map(move |&value| (place, value)))
    }

    /// What both know.
    pub fn meet(&self, other: &State) -> State {
        let arbitrary = self.arbitrary.intersection(&other.arbitrary).copied().collect();
        let mut common = State { held: FxHashMap::default(), arbitrary };
        for (place, value) in self.facts().chain(other.facts()) {
            if self.holds(place, value) && other.holds(place, value) {
                common.add(place, value);
            }
        }
        common
    }

    /// Whether this knows all that `other` does.
    pub fn implies(&self, other: &State) -> bool {
        other.arbitrary.is_subset(&self.arbitrary) && other.facts().all(|(place, value)| self.holds(place, value))
    }

    /// Crosses an edge, on which each key of `phis_of` is the value of those phis. Every place that holds the value
    /// holds the phis from here on, and no other does.
    pub fn assign_phis(&mut self, phis_of: &FxHashMap<Value, Values>) {
        if phis_of.is_empty() {
            return;
        }
        let redefined: FxHashSet<Value> = phis_of.values().flatten().copied().collect();
        let rename = |old: &[Value]| {
            let mut new = Values::new();
            for value in old {
                if !redefined.contains(value) {
                    new.push(*value);
                }
                new.extend(phis_of.get(value).into_iter().flatten().copied());
            }
            new
        };
        for values in self.held.values_mut() {
            *values = rename(values);
        }
        let arbitrary: Values = self.arbitrary.iter().copied().chain([Value::Undefined]).collect();
        self.arbitrary = rename(&arbitrary).into_iter().filter(|&value| value != Value::Undefined).collect();
    }
}
