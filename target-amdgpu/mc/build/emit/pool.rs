//! Arrays that store each distinct run of items once.

use std::collections::HashMap;
use std::hash::Hash;

use crate::schema::{OperandInfo, Piece, Schedule};

pub struct Pool<T> {
    pub items: Vec<T>,
    starts: HashMap<Vec<T>, usize>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Pool { items: Vec::new(), starts: HashMap::new() }
    }
}

impl<T: Clone + Eq + Hash> Pool<T> {
    /// Adds the run unless it is there already, and returns the index of its first item.
    pub fn start(&mut self, run: &[T]) -> usize {
        if let Some(start) = self.starts.get(run) {
            return *start;
        }
        let start = self.items.len();
        self.items.extend_from_slice(run);
        self.starts.insert(run.to_vec(), start);
        start
    }

    /// Adds the run, and returns the Rust expression that finds it again.
    pub fn span(&mut self, run: &[T]) -> String {
        format!("Span({},{})", self.start(run), run.len())
    }
}

/// What the descriptions and encodings of all opcodes refer to.
#[derive(Default)]
pub struct Pools {
    pub text: Pool<u8>,
    pub operands: Pool<OperandInfo>,
    pub positions: Pool<u8>,
    pub registers: Pool<String>,
    pub pieces: Pool<Piece>,
    pub schedules: Pool<Schedule>,
    pub masks: Pool<u128>,
    /// Conditions on a variable `features`, in Rust.
    pub requirements: Pool<String>,
}
