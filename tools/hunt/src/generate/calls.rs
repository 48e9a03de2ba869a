//! Makes calls.

use super::control::MOST_REPEATS;
use super::scope::Scope;
use super::{Generator, Spread};
use crate::program::{Call, Memory, Shape, Statement};
use crate::types::Type;

impl Generator<'_> {
    pub(super) fn call(&mut self, scope: &Scope, spread: Spread) -> Statement {
        let mut inner = scope.sealed();
        let shape = match self.random.below(4) {
            0 if self.abilities.indirect_calls => Shape::Indirect { condition: self.condition(spread) },
            1 if self.abilities.recursion && scope.repeats <= MOST_REPEATS => {
                let depth = self.source(Type::I32, spread);
                let level = self.declare(Type::I32, Spread::Mostly).variable;
                inner = inner.repeated(Shape::DEEPEST as usize + 1);
                Shape::Recursive { level, depth }
            }
            _ => Shape::Plain,
        };
        // A callee has no pointer to its caller's stack arrays.
        let outer_writable = self.writable.clone();
        self.writable.retain(|memory| !matches!(memory, Memory::Array(_)));
        let parts = [self.body(&inner), self.optional_body(70, &inner)];
        self.writable = outer_writable;
        self.call_of(shape, parts)
    }

    /// The call that runs these parts, and passes the variables that there are so far.
    pub(super) fn call_of(&mut self, shape: Shape, parts: [Vec<Statement>; 2]) -> Statement {
        let variables = 0..self.program.variables.len();
        let passed = variables.filter(|variable| self.unpassed.binary_search(variable).is_err()).collect();
        Statement::Call(Call {
            node: self.program.new_node(),
            shape,
            parts,
            passed,
            interface_seed: self.random.next(),
        })
    }
}
