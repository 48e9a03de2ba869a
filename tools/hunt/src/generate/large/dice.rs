//! The variables that steer large control flow, and the cheap statements between its branches.

use crate::generate::scope::Scope;
use crate::generate::{Declared, Generator, Spread};
use crate::operation::{IntOp, IntTest};
use crate::program::{Expr, Statement, Variable};
use crate::types::{Scalar, Type};

/// The trail is multiplied by this before each mark is added, so that the order of the marks matters.
const TRAIL_FACTOR: u128 = 33;

pub(super) struct Dice {
    /// Random `i32`s that decide the branches. There is a uniform one, a divergent one, or one of each.
    dice: Vec<Variable>,
    /// An `i32` that sums up the path which a work-item has taken.
    trail: Variable,
    /// Values of `i1` that live across the branches, and decide some of them.
    flags: Vec<Variable>,
    /// Scalars and a vector that live across the branches.
    carried: Vec<Declared>,
}

impl Generator<'_> {
    /// Declares the variables, and adds the statements that give them their first values.
    pub(super) fn start_dice(&mut self, body: &mut Vec<Statement>) -> Dice {
        use Spread::{Divergent, Mostly};
        let spreads = self.random.pick(&[&[Mostly][..], &[Divergent], &[Divergent], &[Mostly, Divergent]]);
        let trail = self.declare(Type::I32, Mostly).variable;
        let mut dice = Dice { dice: Vec::new(), trail, flags: Vec::new(), carried: Vec::new() };
        for &spread in spreads {
            let mut value = self.source(Type::I32, Spread::Uniform);
            if spread == Divergent {
                let item = self.program.item_id();
                value = self.int(IntOp::Add, value, item);
            }
            let die = self.declare(Type::I32, spread).variable;
            body.push(Statement::Assign(die, value));
            dice.dice.push(die);
        }
        body.extend(self.roll(&dice));

        let scalar = self.random.pick(&[Type::I8, Type::I32, Type::I64]);
        let vector = Scalar::Int(self.random.pick(&[16, 32])).times(self.random.within(2..=4));
        for ty in [Type::I32, scalar, vector] {
            let spread = self.random.pick(spreads);
            let value = self.source(ty, spread);
            let declared = self.declare(ty, spread);
            body.push(Statement::Assign(declared.variable, value));
            dice.carried.push(declared);
        }
        for _ in 0..self.random.within(1..=3) {
            let value = self.throw(&dice, 2);
            let flag = self.declare(Type::BOOL, Mostly).variable;
            body.push(Statement::Assign(flag, value));
            dice.flags.push(flag);
        }
        dice
    }

    fn odd_word(&mut self) -> u128 {
        u128::from(self.random.next() as u32 | 1)
    }

    /// Gives each die a new value.
    pub(super) fn roll(&mut self, dice: &Dice) -> Vec<Statement> {
        let mut statements = Vec::new();
        for &die in &dice.dice {
            let scrambled = self.scramble(die);
            let salt = self.odd_word();
            statements.push(Statement::Assign(die, self.int_with(IntOp::Xor, scrambled, salt)));
        }
        statements
    }

    /// An `i32` whose high bits are random, and unrelated to those of any other use of the die.
    fn scramble(&mut self, die: Variable) -> Expr {
        let value = self.program.read(die);
        let factor = self.odd_word();
        self.int_with(IntOp::Mul, value, factor)
    }

    /// A random `i32` of this many bits.
    pub(super) fn random_bits(&mut self, dice: &Dice, bits: u32) -> Expr {
        let die = self.random.pick(&dice.dice);
        let scrambled = self.scramble(die);
        self.int_with(IntOp::LShr, scrambled, (Type::I32.bits() - bits).into())
    }

    /// A condition that holds about once in `odds` times.
    pub(super) fn throw(&mut self, dice: &Dice, odds: usize) -> Expr {
        let die = self.random.pick(&dice.dice);
        let scrambled = self.scramble(die);
        let condition = self.compare_with(IntTest::Ult, scrambled, Type::I32.element.mask() / odds as u128);
        if dice.flags.is_empty() || self.random.percent(80) {
            return condition;
        }
        let flag = self.program.read(self.random.pick(&dice.flags));
        self.int(IntOp::And, condition, flag)
    }

    pub(super) fn always(&mut self) -> Expr {
        self.program.splat(Type::BOOL, 1)
    }

    /// A statement that is nearly always cheap, and leaves some sign that it ran.
    pub(super) fn step(&mut self, dice: &Dice, scope: &Scope) -> Statement {
        match self.random.below(40) {
            0 => self.statement(&scope.deeper()),
            1..=3 => self.report_trail(dice),
            4..=10 => self.change_flag(dice),
            11..=22 => self.change_carried(dice),
            _ => self.mark_trail(dice),
        }
    }

    /// A step with this chance in percent, and otherwise nothing.
    pub(super) fn optional_step(&mut self, chance: usize, dice: &Dice, scope: &Scope) -> Vec<Statement> {
        if self.random.percent(chance) { vec![self.step(dice, scope)] } else { Vec::new() }
    }

    pub(super) fn report_trail(&mut self, dice: &Dice) -> Statement {
        let trail = self.program.read(dice.trail);
        self.report(trail)
    }

    pub(super) fn mark_trail(&mut self, dice: &Dice) -> Statement {
        let trail = self.program.read(dice.trail);
        let raised = self.int_with(IntOp::Mul, trail, TRAIL_FACTOR);
        let mark = self.random.within(1..=1000);
        Statement::Assign(dice.trail, self.int_with(IntOp::Add, raised, mark as u128))
    }

    fn change_flag(&mut self, dice: &Dice) -> Statement {
        let value = match self.random.below(4) {
            0 => self.constant(Type::BOOL),
            1 => self.throw(dice, 2),
            _ => {
                let other = self.program.read(self.random.pick(&dice.flags));
                self.int_with(IntOp::Xor, other, 1)
            }
        };
        Statement::Assign(self.random.pick(&dice.flags), value)
    }

    fn change_carried(&mut self, dice: &Dice) -> Statement {
        let declared = self.random.pick(&dice.carried);
        let constant = self.constant(declared.ty);
        if self.random.percent(15) {
            return Statement::Assign(declared.variable, constant);
        }
        let old = self.program.read(declared.variable);
        let op = self.random.pick(&[IntOp::Add, IntOp::Xor]);
        Statement::Assign(declared.variable, self.int(op, old, constant))
    }
}
