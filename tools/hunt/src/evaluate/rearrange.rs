//! The operations that move elements about. Each takes and gives the values of several work-items.

use super::Values;
use crate::operation::{Elementwise, IntOp};
use crate::semantics;
use crate::types::Type;

/// There is a condition for each element, or one for each vector.
pub(super) fn select(conditions: &[u128], then: &[u128], otherwise: &[u128]) -> Values {
    let per_condition = then.len() / conditions.len();
    let chosen = |index: usize| if conditions[index / per_condition] == 1 { then[index] } else { otherwise[index] };
    (0..then.len()).map(chosen).collect()
}

pub(super) fn bitcast(values: &[u128], from: Type, to: Type) -> Values {
    let old_width = from.element.bits() as usize;
    let new_width = to.element.bits() as usize;
    let mut results = Vec::new();
    for elements in values.chunks(from.len) {
        for index in 0..to.len {
            let bits = bits_at(elements, old_width, index * new_width, new_width);
            results.push(bits & to.element.mask());
        }
    }
    results
}

/// At least `count` bits from `start` on, of elements that have `width` bits each.
fn bits_at(elements: &[u128], width: usize, start: usize, count: usize) -> u128 {
    let first = start / width;
    let end = (start + count).div_ceil(width);
    let mut bits = 0;
    for (index, &element) in (first..).zip(&elements[first..end]) {
        let position = index * width;
        bits |= if position < start { element >> (start - position) } else { element << (position - start) };
    }
    bits
}

pub(super) fn build(elements: &[Values]) -> Values {
    let mut vectors = Vec::new();
    for item in 0..elements[0].len() {
        vectors.extend(elements.iter().map(|values| values[item]));
    }
    vectors
}

pub(super) fn extract(vectors: &[u128], ty: Type, indices: &[u128]) -> Values {
    vectors.chunks(ty.len).zip(indices).map(|(vector, &index)| vector[index as usize]).collect()
}

pub(super) fn insert(vectors: &[u128], ty: Type, elements: &[u128], indices: &[u128]) -> Values {
    let mut results = vectors.to_vec();
    for (item, vector) in results.chunks_mut(ty.len).enumerate() {
        vector[indices[item] as usize] = elements[item];
    }
    results
}

pub(super) fn shuffle(lows: &[u128], highs: &[u128], from: Type, mask: &[usize]) -> Values {
    let mut results = Vec::new();
    for (low, high) in lows.chunks(from.len).zip(highs.chunks(from.len)) {
        results.extend(mask.iter().map(|&index| if index < from.len { low[index] } else { high[index - from.len] }));
    }
    results
}

pub(super) fn reduce(op: IntOp, vectors: &[u128], ty: Type) -> Values {
    let combine = |sum, element| semantics::apply(Elementwise::Int(op), ty.element, ty.element, [sum, element, 0]);
    vectors.chunks(ty.len).filter_map(|vector| vector.iter().copied().reduce(combine)).collect()
}
