//! Cases for SPIR-V, joined into one module and one launch.

use crate::case::Case;
use crate::launch_file::{Buffer, LaunchFile};
use crate::print::spirv::{Member, entry_point};

/// Each program's part of a buffer, and each argument, starts at a multiple of this.
const ALIGN: usize = 64;
/// Beyond this many programs in a batch, a runtime's compile time grows faster than the batch.
const MOST_PROGRAMS: usize = 8;
/// The work-group memory that every runtime has.
const LOCAL_BYTES: usize = 32 << 10;

/// A module whose entry point `test` runs several programs on three buffers.
pub struct Batch {
    /// The module in LLVM IR.
    pub source: String,
    /// Its buffers are the input, the output and the totals.
    pub launch: LaunchFile,
}

/// Adds bytes to a buffer, and returns where they start.
fn append(buffer: &mut Vec<u8>, bytes: &[u8]) -> usize {
    let start = buffer.len();
    buffer.extend_from_slice(bytes);
    buffer.resize(buffer.len().next_multiple_of(ALIGN), 0);
    start
}

/// The work-group memory that a case declares.
fn local_bytes(case: &Case) -> usize {
    if case.source().contains("addrspace(3) global") { case.program.local_bytes() } else { 0 }
}

impl Batch {
    /// Sorts cases into groups that can each be a batch.
    pub fn group(mut cases: Vec<Case>) -> Vec<Vec<Case>> {
        let key = |case: &Case| (case.setup, case.program.group_size);
        cases.sort_by_key(key);
        let mut groups: Vec<Vec<Case>> = Vec::new();
        let mut used = 0;
        for case in cases {
            let needed = local_bytes(&case);
            if let Some(group) = groups.last_mut()
                && key(&group[0]) == key(&case)
                && group.len() < MOST_PROGRAMS
                && used + needed <= LOCAL_BYTES
            {
                group.push(case);
                used += needed;
            } else {
                groups.push(vec![case]);
                used = needed;
            }
        }
        groups
    }

    /// Joins one of the groups that [`Self::group`] makes, or a part of one.
    pub fn new(cases: &[Case]) -> Batch {
        let mut input = Vec::new();
        let mut output = Vec::new();
        let mut totals = Vec::new();
        let mut final_totals = Vec::new();
        let mut members = Vec::new();
        for Case { name, program, expected, .. } in cases {
            let buffer_starts = [
                append(&mut input, &program.input),
                append(&mut output, &expected.output),
                append(&mut totals, &program.initial_totals()),
            ];
            append(&mut final_totals, &expected.totals);
            let mut argument_starts = Vec::new();
            for argument in &program.arguments {
                argument_starts.push(append(&mut input, &argument.bytes()));
            }
            members.push(Member { name, program, buffer_starts, argument_starts });
        }
        let sources: String = cases.iter().map(Case::source).collect();
        let most_groups = cases.iter().map(|case| case.program.groups).max().unwrap_or(1);
        Batch {
            source: sources + &entry_point(cases[0].setup.platform, &members),
            launch: LaunchFile {
                kernel: "test".into(),
                grid: [most_groups, cases.len(), 1],
                block: [cases[0].program.group_size, 1, 1],
                dynamic_stack: None,
                buffers: vec![
                    Buffer { before: input.clone(), after: input },
                    Buffer { before: vec![0; output.len()], after: output },
                    Buffer { before: totals, after: final_totals },
                ],
                values: Vec::new(),
            },
        }
    }
}
