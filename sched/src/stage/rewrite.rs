//! Rewrite stages: changes to the code that are kept only if the cost model says that they won.

use comber_mir::{Function, Scratch};
use petgraph::graph::NodeIndex;

use super::Edits;
use crate::{Attempt, Schedule};

/// A way to change a function so that it needs fewer registers, or other ones.
pub trait Rewrite {
    /// What its attempts are listed as.
    fn name(&self) -> &'static str;

    /// Makes the next change worth trying, or none if there is none left. `schedule` is that of the unchanged code.
    fn propose(&mut self, schedule: &Schedule, func: &mut Edits);
}

#[derive(Clone, Copy)]
struct Cost {
    occupancy: u32,
    spilled_to_memory: u32,
    /// The issue cycles of the instructions and of the expected spill code, weighted by frequency.
    cycles: u64,
}

impl Cost {
    /// Whether this loses no occupancy, takes no more memory, and does more in a cycle.
    fn beats(self, old: Cost) -> bool {
        let scaled = |cycles: u64, waves: u32| u128::from(cycles) * u128::from(waves);
        let is_faster = scaled(self.cycles, old.occupancy) < scaled(old.cycles, self.occupancy);
        self.occupancy >= old.occupancy && self.spilled_to_memory <= old.spilled_to_memory && is_faster
    }
}

impl Schedule<'_> {
    /// Tries each change that `rewrite` proposes. Run it after [`Self::raise_occupancy`], which it repeats.
    ///
    /// A change that is kept replaces the graph and the regions. One that is not leaves the function as it was.
    pub fn rewrite(&mut self, func: &mut Function, rewrite: &mut dyn Rewrite) {
        self.rewrite_in(func, rewrite, &mut Scratch::new());
    }

    /// As [`Self::rewrite`], with its working data in `scratch`, which it resets.
    pub fn rewrite_in(&mut self, func: &mut Function, rewrite: &mut dyn Rewrite, scratch: &mut Scratch) {
        loop {
            scratch.reset();
            let mut edits = Edits::new(func, scratch);
            rewrite.propose(self, &mut edits);
            if edits.is_empty() {
                return;
            }
            let mut trial = Schedule::new_in(&edits, self.target, scratch);
            trial.raise_occupancy_in(scratch);
            let cost = trial.cost();
            let is_kept = cost.beats(self.cost());
            let attempt = Attempt {
                stage: rewrite.name(),
                region: None,
                pressure: trial.peak(),
                cycles: Some(cost.cycles),
                is_kept,
            };
            if is_kept {
                // The attempts on single regions are of a graph that is gone.
                self.attempts.retain(|attempt| attempt.region.is_none());
                self.attempts.push(attempt);
                self.attempts.append(&mut trial.attempts);
                std::mem::swap(&mut self.attempts, &mut trial.attempts);
                std::mem::swap(self, &mut trial);
            } else {
                self.attempts.push(attempt);
                edits.undo();
            }
            trial.recycle(scratch);
        }
    }

    fn cost(&self) -> Cost {
        let slots = |node: usize| u64::from(self.dag[NodeIndex::new(node)].timing.slots);
        let mut cycles = 0;
        // What is spilled stays spilled from one region of a block to the next.
        for regions in self.regions.chunk_by(|left, right| left.block == right.block) {
            let issue: u64 = regions.iter().flat_map(|region| region.nodes.clone()).map(slots).sum();
            let spills = regions.iter().map(|region| self.target.spills(region.pressure).cycles).max().unwrap_or(0);
            cycles += regions[0].frequency * (issue + u64::from(spills));
        }
        Cost { occupancy: self.occupancy, spilled_to_memory: self.target.spills(self.peak()).memory, cycles }
    }
}
