//! A program with its expected results, and the check of a code object against them.

use std::any::Any;
use std::fmt;
use std::panic::catch_unwind;

use comber_amdgpu_sim::{Kernel, Launch};

use crate::evaluate::{Evaluation, Undefined, evaluate};
use crate::generate::{Abilities, Size};
use crate::launch_file::{Buffer, LaunchFile};
use crate::program::{Argument, Program, TOTAL_BYTES};
use crate::random::Random;
use crate::setup::Setup;
use crate::types::read_element;
use crate::{generate, print};

/// Far more instructions than any program needs.
const STEP_LIMIT: u64 = 20_000_000;
/// Enough stack for the deepest recursion, with the most variables.
const DYNAMIC_STACK: u32 = 64 << 10;
/// The position of the output among the kernel's arguments.
const OUTPUT_ARGUMENT: usize = 1;
/// The position of the totals among the kernel's arguments.
const TOTALS_ARGUMENT: usize = 2;
/// How many bytes around a wrong one are shown.
const SHOWN_BYTES: usize = 8;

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
    match catch_unwind(|| comber::compile(source, &setup.options())) {
        Ok(Ok(output)) => Ok(output.bytes),
        Ok(Err(error)) => Err(Failure::Compile(error.message.to_string())),
        Err(panic) => Err(Failure::Compile(format!("panic: {}", panic_message(&*panic)))),
    }
}

fn panic_message(panic: &(dyn Any + Send)) -> &str {
    if let Some(message) = panic.downcast_ref::<String>() {
        return message;
    }
    panic.downcast_ref::<&str>().copied().unwrap_or_default()
}

/// What a case is made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// It is compiled for an AMD GPU, and runs on the simulator.
    Simulate,
    /// It is compiled to SPIR-V and validated. A runtime may lack its target, or round its floats in another way.
    ValidateSpirv,
    /// It is compiled to SPIR-V, and runs on a runtime.
    RunSpirv,
}

/// A program, how to compile it, and what it must compute.
pub struct Case {
    /// The kernel's name.
    pub name: String,
    /// How to compile the program.
    pub setup: Setup,
    pub(crate) program: Program,
    pub(crate) expected: Evaluation,
}

impl Case {
    /// The case of this seed for the simulator.
    pub fn from_seed(seed: u64) -> Case {
        Case::generate(seed, Purpose::Simulate, Size::Any)
    }

    /// The setup that the case of this seed for the simulator starts from. Finding it costs far less than the case.
    pub fn setup_of_seed(seed: u64) -> Setup {
        Setup::random_amdgpu(&mut random_of_seed(seed))
    }

    /// The same arguments always give the same case.
    pub fn generate(seed: u64, purpose: Purpose, size: Size) -> Case {
        let random = &mut random_of_seed(seed);
        let mut setup = match purpose {
            Purpose::Simulate => Setup::random_amdgpu(random),
            Purpose::ValidateSpirv => Setup::random_spirv(random, &[32, 64]),
            // The runtimes for a CPU have no 32-bit pointers.
            Purpose::RunSpirv => Setup::random_spirv(random, &[64]),
        };
        let program = generate::program(random, Abilities::of(setup.platform, purpose), size);
        if program.wants_few_registers {
            setup.starve(random);
        }
        setup.make_room(program.fewest_registers());
        Case::new(format!("seed{seed}"), program, setup).expect("generated programs are defined")
    }

    pub(crate) fn new(name: String, program: Program, setup: Setup) -> Result<Case, Undefined> {
        let expected = evaluate(&program, setup.wave_size())?;
        Ok(Case { name, setup, program, expected })
    }

    /// The kernel in LLVM IR. The sources of cases with different names can be joined into one module.
    pub fn source(&self) -> String {
        print::kernel(&self.name, &self.program, &self.expected.facts, &self.setup)
    }

    /// Runs the kernel in a code object, and compares what it leaves in memory.
    pub fn check(&self, code_object: &[u8]) -> Result<(), Failure> {
        let kernel = Kernel::load(code_object, &self.name).map_err(|error| Failure::Simulate(error.to_string()))?;
        let outcome = kernel.run(&self.launch(&kernel)).map_err(|error| Failure::Simulate(error.to_string()))?;
        let buffer = |argument| outcome.buffer(argument).expect("the argument is a buffer");
        compare("work-item", buffer(OUTPUT_ARGUMENT), &self.expected.output, self.program.output_bytes)?;
        compare("total", buffer(TOTALS_ARGUMENT), &self.expected.totals, TOTAL_BYTES)
    }

    /// How to run the kernel without the simulator, and what it must leave.
    pub fn launch_file(&self) -> LaunchFile {
        let program = &self.program;
        let mut grid = [1; 3];
        grid[program.style.grid_axis] = program.groups;
        let buffer = |before, after: &Vec<u8>| Buffer { before, after: after.clone() };
        LaunchFile {
            kernel: self.name.clone(),
            grid,
            block: program.block(),
            dynamic_stack: Some(DYNAMIC_STACK),
            buffers: vec![
                buffer(program.input.clone(), &program.input),
                buffer(vec![0; self.expected.output.len()], &self.expected.output),
                buffer(program.initial_totals(), &self.expected.totals),
            ],
            values: program.arguments.iter().map(Argument::bytes).collect(),
        }
    }

    fn launch(&self, kernel: &Kernel) -> Launch {
        let file = self.launch_file();
        let mut launch = Launch::new(file.grid.map(|size| size as u32), file.block.map(|size| size as u32));
        for buffer in file.buffers {
            launch = launch.buffer(buffer.before);
        }
        for value in file.values {
            launch = launch.value(value);
        }
        launch.dynamic_stack = DYNAMIC_STACK;
        launch.step_limit = STEP_LIMIT;
        launch.tolerate_errata = kernel.is_from_llvm();
        launch.allowed.clear();
        launch
    }
}

fn random_of_seed(seed: u64) -> Random {
    Random(Random(seed).next())
}

/// Compares buffers in which each `owner` has `slice` bytes.
fn compare(owner: &str, found: &[u8], expected: &[u8], slice: usize) -> Result<(), Failure> {
    if found == expected {
        return Ok(());
    }
    let first_wrong = found.iter().zip(expected).take_while(|(found, expected)| found == expected).count();
    let start = first_wrong - first_wrong % SHOWN_BYTES;
    let found = read_element(&found[start..][..SHOWN_BYTES]);
    let expected = read_element(&expected[start..][..SHOWN_BYTES]);
    let index = start / slice;
    let offset = start % slice;
    Err(Failure::WrongResult(format!("{owner} {index} has {found:#018x} at offset {offset}, not {expected:#018x}")))
}
