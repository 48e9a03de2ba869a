//! Runs a program on the host, a work-group at a time with its work-items in lockstep.
//!
//! Besides the results it notes which guards ever changed a value and which promises were ever broken. The printer
//! leaves out the other guards and makes the other promises, so the IR is as bare as these inputs allow.

mod control;
mod expression;
mod facts;
mod items;
mod memory;
mod rearrange;

pub(crate) use facts::{Facts, operand};

use crate::program::{Program, Variable};
use control::OpenRegion;
use items::Items;
use memory::Memories;

/// What a program leaves in memory, and what was seen on the way.
pub(crate) struct Evaluation {
    pub output: Vec<u8>,
    pub totals: Vec<u8>,
    /// The facts of each [`Node`](crate::program::Node).
    pub facts: Vec<Facts>,
}

/// The program has no defined result, which only shrinking can bring about.
#[derive(Debug)]
pub(crate) struct Undefined;

type Defined<T> = Result<T, Undefined>;

/// A value in each of some work-items: all the elements for the first, then those for the next.
type Values = Vec<u128>;

pub(crate) fn evaluate(program: &Program, wave_size: usize) -> Defined<Evaluation> {
    let facts = vec![Facts::default(); program.node_count];
    let mut result = Evaluation { output: Vec::new(), totals: program.initial_totals(), facts };
    for id in 0..program.groups {
        let mut group = Group {
            program,
            wave_size,
            id,
            memories: Memories::new(program),
            variables: program.variables.iter().map(|ty| vec![0; program.group_size * ty.len]).collect(),
            poisoned: vec![Items::NONE; program.variables.len()],
            regions: Vec::new(),
            result: &mut result,
        };
        group.run(&program.body, Items::first(program.group_size))?;
        let output = group.memories.into_output();
        result.output.extend(output);
    }
    Ok(result)
}

/// The state of one work-group.
struct Group<'p> {
    program: &'p Program,
    wave_size: usize,
    id: usize,
    memories: Memories,
    variables: Vec<Values>,
    /// For each variable, the work-items in which it is poison.
    poisoned: Vec<Items>,
    /// The regions around the current statement, the innermost last.
    regions: Vec<OpenRegion<'p>>,
    result: &'p mut Evaluation,
}

impl Group<'_> {
    fn read(&self, variable: Variable, items: Items) -> Defined<Values> {
        if !(self.poisoned[variable] & items).is_empty() {
            return Err(Undefined);
        }
        let len = self.program.variables[variable].len;
        let mut values = Vec::with_capacity(items.len() * len);
        for item in items.members() {
            values.extend(&self.variables[variable][item * len..][..len]);
        }
        Ok(values)
    }

    fn write(&mut self, variable: Variable, items: Items, values: &[u128]) {
        let len = self.program.variables[variable].len;
        self.poisoned[variable] = self.poisoned[variable].without(items);
        for (item, value) in items.members().zip(values.chunks(len)) {
            self.variables[variable][item * len..][..len].copy_from_slice(value);
        }
    }

    /// A barrier is defined only where the whole work-group reaches it.
    fn require_everyone(&self, items: Items) -> Defined<()> {
        if items.len() == self.program.group_size { Ok(()) } else { Err(Undefined) }
    }
}
