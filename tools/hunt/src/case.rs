//! A program with its expected results, and the check of a code object against them.

use std::fmt;
use std::panic::catch_unwind;

use comber_amdgpu_sim::{Kernel, Launch};

use crate::evaluate::{Evaluation, evaluate};
use crate::generate::Abilities;
use crate::program::{Program, Style};
use crate::random::Random;
use crate::setup::{Platform, Setup};
use crate::{generate, print};

/// Far more instructions than any program needs.
const STEP_LIMIT: u64 = 20_000_000;
/// Enough for the deepest recursion, with the most variables.
const DYNAMIC_STACK: u32 = 64 << 10;

/// How a compiler failed a case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// It reported an error, or panicked.
    Compile(String),
    /// The simulator, or the validator of SPIR-V, refused its code.
    Simulate(String),
    /// The code left other bytes than it should.
    WrongResult(String),
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Failure::Compile(message) => write!(f, "does not compile: {message}"),
            Failure::Simulate(message) => write!(f, "does not run: {message}"),
            Failure::WrongResult(message) => write!(f, "wrong result: {message}"),
        }
    }
}

/// Compiles IR to a linked code object, or to a SPIR-V module, with comber.
pub fn compile(source: &str, setup: &Setup) -> Result<Vec<u8>, Failure> {
    let compile = || match setup.platform() {
        Platform::Amdgpu => comber_target_amdgpu::compile(source, &setup.options()).map(|output| output.bytes),
        _ => comber_target_spirv::compile(source, &setup.spirv_options()).map(|output| output.bytes),
    };
    match catch_unwind(compile) {
        Ok(result) => result.map_err(|error| Failure::Compile(error.message.to_string())),
        Err(panic) => {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(Failure::Compile(format!("panic: {}", message.unwrap_or_default())))
        }
    }
}

/// A program, how to compile it, and what it must compute.
pub struct Case {
    /// The kernel's name.
    pub name: String,
    /// The processor must stay as it is, since results depend on the size of a wave.
    pub setup: Setup,
    pub(crate) program: Program,
    pub(crate) expected: Evaluation,
}

impl Case {
    /// The same seed always gives the same case.
    pub fn from_seed(seed: u64) -> Case {
        let random = &mut Random(Random(seed).next());
        let mut setup = Setup::random(random);
        let program = generate::program(random, Abilities::of_amdgpu(setup.matrix_unit()));
        setup.make_room(program.fewest_registers());
        Case::new(format!("seed{seed}"), program, setup).expect("generated programs are defined")
    }

    pub(crate) fn new(name: String, program: Program, setup: Setup) -> Option<Case> {
        let expected = evaluate(&program, setup.wave_size())?;
        Some(Case { name, setup, program, expected })
    }

    /// The kernel in LLVM IR. The sources of cases with different names can be joined into one module.
    pub fn source(&self) -> String {
        print::kernel(&self.name, &self.program, &self.expected.facts, &self.setup)
    }

    /// Runs the kernel in a code object, and compares what it leaves in memory.
    pub fn check(&self, code_object: &[u8]) -> Result<(), Failure> {
        let outcome = Kernel::load(code_object, &self.name).and_then(|kernel| kernel.run(&self.launch(&kernel)));
        let outcome = outcome.map_err(|error| Failure::Simulate(error.to_string()))?;
        let [output, totals] = [1, 2].map(|argument| outcome.buffer(argument).expect("the argument is a buffer"));
        compare("work-item", output, &self.expected.output, self.program.output_bytes)?;
        compare("total", totals, &self.expected.totals, 8)
    }

    fn launch(&self, kernel: &Kernel) -> Launch {
        let program = &self.program;
        let [width, height] = if program.style.three_dimensions { Style::ROWS } else { [program.group_size, 1] };
        let block = [width, height, program.group_size / width / height].map(|size| size as u32);
        let mut launch = Launch::new([program.groups as u32, 1, 1], block)
            .buffer(program.input.clone())
            .buffer(vec![0; self.expected.output.len()])
            .buffer(program.initial_totals());
        launch.dynamic_stack = DYNAMIC_STACK;
        launch.step_limit = STEP_LIMIT;
        launch.tolerate_errata = kernel.is_from_llvm();
        program.argument_bytes().fold(launch, Launch::value)
    }
}

/// Compares buffers in which each `owner` has `slice` bytes.
fn compare(owner: &str, found: &[u8], expected: &[u8], slice: usize) -> Result<(), Failure> {
    if found == expected {
        return Ok(());
    }
    let first = found.iter().zip(expected).take_while(|(found, expected)| found == expected).count();
    let start = first - first % 8;
    let [found, expected] =
        [found, expected].map(|bytes| u64::from_le_bytes(std::array::from_fn(|index| bytes[start + index])));
    let (index, offset) = (start / slice, start % slice);
    Err(Failure::WrongResult(format!("{owner} {index} has {found:#018x} at offset {offset}, not {expected:#018x}")))
}
