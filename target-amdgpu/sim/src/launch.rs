//! What a caller passes to a kernel, and gets back.

use std::collections::BTreeSet;

use crate::error::Violation;
use crate::rule::Rule;

/// An explicit argument of a kernel. The simulator fills in the hidden ones.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Arg {
    /// A pointer to a device buffer that starts out with these bytes.
    Buffer(Vec<u8>),
    /// A pointer into one of [`Launch::allocations`], which other arguments may point into as well.
    Pointer {
        /// The allocation's position in that list.
        allocation: usize,
        /// The bytes from its start, up to its size.
        offset: u64,
    },
    /// These bytes by value: a scalar in little-endian order, a vector or a struct.
    Value(Vec<u8>),
    /// A pointer to this many bytes of LDS.
    Local(u32),
    /// A null pointer.
    Null,
}

/// One run of a kernel: its shape and its arguments.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Launch {
    /// Work-groups in each dimension.
    pub grid: [u32; 3],
    /// Work-items of a work-group in each dimension.
    pub block: [u32; 3],
    /// The explicit arguments, in order.
    pub args: Vec<Arg>,
    /// The first contents of the device buffers that an [`Arg::Pointer`] points into. Each is aligned to 256 bytes.
    pub allocations: Vec<Vec<u8>>,
    /// Bytes of LDS beyond what the kernel declares.
    pub dynamic_lds: u32,
    /// Bytes of scratch per work-item beyond what the kernel declares, if it says that its stack is dynamic.
    pub dynamic_stack: u32,
    /// The most instructions that all waves together may execute.
    pub step_limit: u64,
    /// The rules that only warn. A new launch allows [`Rule::Padding`].
    pub allowed: BTreeSet<Rule>,
    /// Allows [`Rule::Erratum`]. This is for code from LLVM 22 and older, which cannot avoid the errata.
    pub tolerate_errata: bool,
}

impl Launch {
    /// A launch with no arguments yet, 16 KiB of dynamic stack and a limit of 100 million steps.
    pub fn new(grid: [u32; 3], block: [u32; 3]) -> Self {
        Launch {
            grid,
            block,
            args: Vec::new(),
            allocations: Vec::new(),
            dynamic_lds: 0,
            dynamic_stack: 16 << 10,
            step_limit: 100_000_000,
            allowed: BTreeSet::from([Rule::Padding]),
            tolerate_errata: false,
        }
    }

    /// The id of the work-group that runs after this many others.
    pub(crate) fn group_at(&self, position: u32) -> [u32; 3] {
        let [width, height, _] = self.grid;
        [position % width, position / width % height, position / width / height]
    }

    /// Adds an argument.
    #[must_use]
    pub fn arg(mut self, arg: Arg) -> Self {
        self.args.push(arg);
        self
    }

    /// Adds an [`Arg::Buffer`].
    #[must_use]
    pub fn buffer(self, bytes: impl Into<Vec<u8>>) -> Self {
        self.arg(Arg::Buffer(bytes.into()))
    }

    /// Adds an [`Arg::Value`], such as `1.5f32.to_le_bytes()`.
    #[must_use]
    pub fn value(self, bytes: impl Into<Vec<u8>>) -> Self {
        self.arg(Arg::Value(bytes.into()))
    }
}

/// What a kernel left behind.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Outcome {
    pub(crate) buffers: Vec<Option<Vec<u8>>>,
    pub(crate) allocations: Vec<Vec<u8>>,
    pub(crate) steps: u64,
    pub(crate) warnings: Vec<Violation>,
    pub(crate) printed: String,
}

impl Outcome {
    /// The final bytes of the buffer passed as argument `index`, counted from 0; `None` if that is no buffer.
    pub fn buffer(&self, index: usize) -> Option<&[u8]> {
        self.buffers.get(index)?.as_deref()
    }

    /// The final bytes of the allocation at this position of [`Launch::allocations`].
    pub fn allocation(&self, index: usize) -> Option<&[u8]> {
        self.allocations.get(index).map(Vec::as_slice)
    }

    /// How many instructions all waves together executed.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// The first erratum that a wave met, if the launch tolerates them.
    pub fn erratum(&self) -> Option<&Violation> {
        self.warnings.iter().find(|warning| warning.fault.rule() == Some(Rule::Erratum))
    }

    /// The first violation of each rule that the launch allows, in the order in which they were found.
    pub fn warnings(&self) -> &[Violation] {
        &self.warnings
    }

    /// What the kernel printed, to the standard output and to the standard error alike.
    pub fn printed(&self) -> &str {
        &self.printed
    }

    /// Whether both left the same bytes and printed the same lines. The order of the lines is up to the waves.
    pub(crate) fn has_results_of(&self, other: &Outcome) -> bool {
        let [lines, other_lines] = [self, other].map(|outcome| {
            let mut lines: Vec<&str> = outcome.printed.lines().collect();
            lines.sort_unstable();
            lines
        });
        self.buffers == other.buffers && self.allocations == other.allocations && lines == other_lines
    }
}

/// An instruction that a wave is about to execute. [`Kernel::disassemble`](crate::Kernel::disassemble) gives its text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct TraceEvent {
    /// Its address in the code object.
    pub address: u64,
    /// The work-group's id.
    pub group: [u32; 3],
    /// The wave's position in its work-group.
    pub wave: u32,
    /// The active lanes.
    pub exec: u64,
}
