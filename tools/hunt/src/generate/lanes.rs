//! Makes expressions that read other lanes of the wave.

use super::expression::Room;
use super::scope::Company;
use super::{Generator, Spread};
use crate::operation::{CrossLane, Op};
use crate::program::{Expr, FEWEST_LANES};
use crate::semantics::lanes::{ROW, dpp};
use crate::types::Type;

impl Generator<'_> {
    /// `None` if lane operations do not take this type.
    pub(super) fn cross_lane(&mut self, ty: Type, room: Room) -> Option<Expr> {
        if ty.len > 1 || ![16, 32, 64].contains(&ty.bits()) {
            return None;
        }
        let op = if room.spread == Spread::Divergent && self.random.percent(60) {
            self.divergent_lane_operation(ty)
        } else {
            self.uniform_lane_operation(ty)
        };
        let inner = Room { spread: Spread::Divergent, ..room };
        let operands = match op {
            CrossLane::Ballot | CrossLane::Rank => vec![self.expr(Type::BOOL, inner)],
            CrossLane::First | CrossLane::Swizzle { .. } => vec![self.expr(ty, inner)],
            CrossLane::Read => {
                let lane = self.small(Type::I32, FEWEST_LANES, Room { spread: Spread::Uniform, ..room });
                vec![self.expr(ty, inner), lane]
            }
            CrossLane::Butterfly => vec![self.expr(ty, inner), self.small(ty, CrossLane::REACH, inner)],
            CrossLane::Dpp { .. } => vec![self.operand(ty, inner), self.expr(ty, inner)],
        };
        Some(self.program.apply(ty, Op::CrossLane(op), operands))
    }

    /// An operation whose result is the same in all lanes.
    fn uniform_lane_operation(&mut self, ty: Type) -> CrossLane {
        match self.random.below(3) {
            0 if ty == Type::I64 => CrossLane::Ballot,
            1 if self.company == Company::Everyone => CrossLane::Read,
            _ => CrossLane::First,
        }
    }

    fn divergent_lane_operation(&mut self, ty: Type) -> CrossLane {
        match self.random.below(5) {
            0 if ty == Type::I32 => CrossLane::Rank,
            1 if ty == Type::I32 => CrossLane::Butterfly,
            2 if ty == Type::I32 => {
                let and = self.random.below(CrossLane::REACH);
                let or = self.random.below(CrossLane::REACH) & !and;
                CrossLane::Swizzle { and, or, xor: self.random.below(CrossLane::REACH) }
            }
            3 | 4 if ty.bits() > 16 => CrossLane::Dpp {
                control: self.dpp_control(),
                rows: self.dpp_mask(),
                banks: self.dpp_mask(),
                zero_fill: self.random.percent(50),
            },
            _ => CrossLane::First,
        }
    }

    fn dpp_control(&mut self) -> usize {
        match self.random.below(5) {
            0 => self.random.below(dpp::SHIFT_LEFT),
            1 => self.random.pick(&[dpp::MIRROR, dpp::HALF_MIRROR]),
            _ => {
                let kind = self.random.pick(&[dpp::SHIFT_LEFT, dpp::SHIFT_RIGHT, dpp::ROTATE_RIGHT]);
                kind + self.random.within(1..=ROW - 1)
            }
        }
    }

    fn dpp_mask(&mut self) -> usize {
        if self.random.percent(70) { dpp::ALL_ENABLED } else { self.random.within(0..=dpp::ALL_ENABLED) }
    }
}
