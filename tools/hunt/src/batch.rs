//! Cases for SPIR-V, joined into one module and one launch.

use crate::case::Case;
use crate::generate::{self, Abilities};
use crate::print::spirv::{Placement, entry_point, local_bytes};
use crate::random::Random;
use crate::setup::{Platform, Setup};

/// Each program's part of a buffer, and each argument, starts at a multiple of this.
const ALIGN: usize = 64;
/// Beyond this many programs in a batch, a runtime's compile time grows faster than the batch.
const MOST_PROGRAMS: usize = 8;
/// The work-group memory that every runtime has.
const LOCAL_BYTES: usize = 32 << 10;

/// A module whose entry point `test` runs several programs on three buffers.
pub struct Batch {
    pub source: String,
    pub grid: [usize; 3],
    pub block: [usize; 3],
    /// The input, the output and the totals.
    pub buffers: [Vec<u8>; 3],
    /// What they must hold afterwards.
    pub expected: [Vec<u8>; 3],
}

/// Adds bytes to a buffer, and returns where they start.
fn append(buffer: &mut Vec<u8>, bytes: &[u8]) -> usize {
    let start = buffer.len();
    buffer.extend_from_slice(bytes);
    buffer.resize(buffer.len().next_multiple_of(ALIGN), 0);
    start
}

impl Case {
    /// The case of this seed for SPIR-V. Unless it is `for_running`, a runtime may lack its target or round its floats
    /// in another way.
    pub fn for_spirv(seed: u64, for_running: bool) -> Case {
        let random = &mut Random(Random(!seed).next());
        let setup = Setup::random_spirv(random, for_running);
        let is_vulkan = setup.platform() == Platform::Vulkan;
        let mut program = generate::program(random, Abilities::of_spirv(is_vulkan, for_running));
        program.style.three_dimensions = false;
        Case::new(format!("seed{seed}"), program, setup).expect("generated programs are defined")
    }
}

impl Batch {
    /// Sorts cases into groups that can each be a batch.
    pub fn group(mut cases: Vec<Case>) -> Vec<Vec<Case>> {
        let key = |case: &Case| (case.setup, case.program.group_size);
        cases.sort_by_key(key);
        let (mut groups, mut used) = (Vec::<Vec<Case>>::new(), 0);
        for case in cases {
            let needed = if case.source().contains("addrspace(3) global") { local_bytes(&case.program) } else { 0 };
            let has_room = |group: &&mut Vec<Case>| {
                key(&group[0]) == key(&case) && group.len() < MOST_PROGRAMS && used + needed <= LOCAL_BYTES
            };
            match groups.last_mut().filter(has_room) {
                Some(group) => {
                    group.push(case);
                    used += needed;
                }
                None => {
                    groups.push(vec![case]);
                    used = needed;
                }
            }
        }
        groups
    }

    /// `cases` is one of the groups that [`Self::group`] makes, or a part of one.
    pub fn new(cases: &[Case]) -> Batch {
        let ([mut input, mut output, mut totals], mut final_totals) = ([const { Vec::new() }; 3], Vec::new());
        let mut programs = Vec::new();
        for Case { name, program, expected, .. } in cases {
            append(&mut final_totals, &expected.totals);
            let parts = [
                (&mut input, &program.input),
                (&mut output, &expected.output),
                (&mut totals, &program.initial_totals()),
            ];
            let buffers = parts.map(|(buffer, bytes)| append(buffer, bytes));
            let arguments = program.argument_bytes().map(|bytes| append(&mut input, &bytes)).collect();
            programs.push((name.as_str(), program, Placement { buffers, arguments }));
        }
        let sources: String = cases.iter().map(Case::source).collect();
        Batch {
            source: sources + &entry_point(cases[0].setup.platform(), &programs),
            grid: [cases.iter().map(|case| case.program.groups).max().unwrap_or(1), cases.len(), 1],
            block: [cases[0].program.group_size, 1, 1],
            buffers: [input.clone(), vec![0; output.len()], totals],
            expected: [input, output, final_totals],
        }
    }
}
