//! The few types, operations and kinds of statement that one program is made of.

use super::statement::Kind;
use super::{Abilities, VECTOR_BYTES};
use crate::operation::{FloatOp, IntOp};
use crate::random::Random;
use crate::types::{Scalar, Type};

/// The integer operations that real programs use most.
const COMMON_INT_OPS: &[IntOp] = {
    use IntOp::*;
    &[Add, Sub, Mul, And, Or, Xor, Shl, LShr, AShr]
};

/// A choice that is in a list several times is that much more likely.
pub(super) struct Palette {
    pub types: Vec<Type>,
    pub int_ops: Vec<IntOp>,
    pub float_ops: Vec<FloatOp>,
    pub kinds: Vec<Kind>,
    /// How deeply expressions nest.
    pub depth: usize,
    /// The chance in percent that a variable or a condition is not divergent.
    pub uniformity: usize,
    pub uses_lanes: bool,
    pub uses_buffers: bool,
}

impl Palette {
    pub fn random(random: &mut Random, abilities: Abilities) -> Palette {
        let mut int_ops = vec![IntOp::Add, IntOp::Xor];
        int_ops.extend(random.some(IntOp::ALL));
        int_ops.extend(random.some(COMMON_INT_OPS));

        let mut float_ops = vec![FloatOp::Add, FloatOp::Mul, FloatOp::Neg];
        float_ops.extend(random.some(FloatOp::ALL));
        float_ops.retain(|&op| abilities.has(op));

        let mut kinds = vec![Kind::Assign; 3];
        kinds.extend(random.some(Kind::COMMON));
        kinds.extend(random.some(Kind::COMMON));

        let is_amdgpu = abilities.processor.is_some();
        Palette {
            types: types(random).into_iter().map(|ty| abilities.nearest_type(ty)).collect(),
            int_ops,
            float_ops,
            kinds,
            depth: random.pick(&[1, 2, 2, 3]),
            uniformity: random.pick(&[10, 40, 40, 80]),
            uses_lanes: is_amdgpu && random.percent(30),
            uses_buffers: is_amdgpu && random.percent(15),
        }
    }

    /// Adds a kind of statement, with this weight in percent of all those so far.
    pub fn favour(&mut self, kind: Kind, weight: usize) {
        let count = (self.kinds.len() * weight).div_ceil(100);
        self.kinds.extend(vec![kind; count]);
    }

    /// Whether the program has statements or expressions that need to know which work-items run them together.
    pub fn needs_company(&self) -> bool {
        self.uses_lanes || self.kinds.iter().any(|kind| matches!(kind, Kind::Exchange | Kind::Handover | Kind::Matrix))
    }
}

fn types(random: &mut Random) -> Vec<Type> {
    let mut types = vec![Type::I32];
    let len = random.pick(&[2, 2, 2, 3, 4, 4, 5, 7, 8, 16]);
    let vector_chance = random.pick(&[0, 0, 50, 100]);
    for _ in 0..random.within(1..=3) {
        let element = element(random);
        types.push(element.times(1));
        if random.percent(vector_chance) {
            let longest = VECTOR_BYTES / element.bytes().next_power_of_two();
            types.push(element.times(len.min(longest)));
        }
    }
    types
}

fn element(random: &mut Random) -> Scalar {
    match random.below(20) {
        0..=9 => Scalar::Int(random.pick(&[1, 8, 16, 16, 32, 64, 64])),
        10 => Scalar::Int(random.pick(&[2, 4, 24, 33, 48, 65, 96, 128, 128])),
        11 => Scalar::Int(random.within(2..=64) as u32),
        12..=15 => random.pick(&Scalar::FLOATS),
        _ => random.pick(&[Scalar::Half, Scalar::Float]),
    }
}
