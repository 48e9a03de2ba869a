//! `comber-sim`: runs a kernel of a code object as a launch file says, and checks its results.

use std::fmt::Display;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use comber_amdgpu_sim::{Kernel, Launch, Outcome};
use comber_tools::cli::{Diagnostic, exit_code, parse_arguments};
use comber_tools::input::read_file;
use comber_tools::launch::LaunchFile;
use comber_tools::output::{check_outputs, stage_output};

const LAUNCH_FILES: &str = r#"A launch file:
  {"kernel": "saxpy", "grid": [4, 1, 1], "block": [64, 1, 1], "dynamic_lds": 0,
   "args": [{"buffer": "y.npy", "expect": "y.expect.npy", "rtol": 1e-6}, {"buffer": "x.npy"}, {"f32": 1.5}]}

`grid` counts work-groups, and `block` the work-items in one. Arrays are NumPy files beside the launch file.
An argument is one of:
  {"buffer": FILE}    a pointer to that array; with "expect", and "rtol" or "atol", the array that it must become
  {"i32": N}          a scalar: i8 to i64, u8 to u64, f16, f32 or f64
  {"bytes": FILE}     that array by value
  {"local": N}        a pointer to N bytes of LDS
  {"null": true}      a null pointer

The exit code is 1 for a wrong result, a broken rule or bad input, and 2 for a wrong command line."#;

/// Runs an AMDGPU kernel on a strict simulator, and compares its buffers with the expected ones.
#[derive(Parser)]
#[command(name = "comber-sim", version, args_override_self = true, after_help = LAUNCH_FILES)]
struct Options {
    /// A linked code object, such as `comber-llc -filetype=hsaco` writes
    object: PathBuf,
    /// The launch file: JSON that names the kernel, its grid and its arguments
    launch: PathBuf,
    /// Write the address and text of each instruction that the first wave executes
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Stop after this many instructions, counted over all waves [default: 100000000]
    #[arg(long, value_name = "N")]
    step_limit: Option<u64>,
    /// Fail on the errata that LLVM 22 does not avoid even if LLVM made the object, rather than warn
    #[arg(long)]
    strict: bool,
    /// Only warn of those errata whatever made the object, as when llc's assembly went through comber-mc
    #[arg(long, conflicts_with = "strict")]
    tolerate_errata: bool,
}

fn main() -> ExitCode {
    exit_code(simulate(&parse_arguments()))
}

fn failure(error: impl Display) -> Diagnostic {
    Diagnostic::new("comber-sim", error)
}

fn failure_in(path: &Path, error: impl Display) -> Diagnostic {
    failure(format_args!("{}: {error}", path.display()))
}

fn simulate(options: &Options) -> Result<(), Diagnostic> {
    let object = read_file(&options.object).map_err(|error| failure_in(&options.object, error))?;
    let mut file = LaunchFile::read(&options.launch).map_err(failure)?;
    check_outputs([&options.object, &options.launch].into_iter().chain(&file.array_files), &options.trace)?;
    if let Some(limit) = options.step_limit {
        file.launch.step_limit = limit;
    }
    let kernel = Kernel::load(&object, &file.kernel).map_err(|error| failure_in(&options.object, error))?;
    file.launch.tolerate_errata = options.tolerate_errata || (kernel.is_from_llvm() && !options.strict);
    let outcome = match &options.trace {
        Some(path) => run_traced(&kernel, &file.launch, path)?,
        None => kernel.run(&file.launch).map_err(failure)?,
    };
    if let Some(erratum) = outcome.erratum() {
        eprintln!("comber-sim: warning: {erratum}");
    }
    let values = file.check(&outcome).map_err(failure)?;
    let steps = outcome.steps();
    writeln!(std::io::stdout(), "{}: {values} values as expected, after {steps} instructions", file.kernel)
        .map_err(failure)
}

/// The trace is written even if the kernel breaks a rule, since it shows the way there.
fn run_traced(kernel: &Kernel, launch: &Launch, path: &Path) -> Result<Outcome, Diagnostic> {
    let mut addresses = Vec::new();
    let outcome = kernel.run_traced(launch, |event| {
        if event.group == [0; 3] && event.wave == 0 {
            addresses.push(event.address);
        }
    });
    let trace = stage_output(path, |out| {
        let mut out = BufWriter::new(out);
        for &address in &addresses {
            writeln!(out, "{address:012X}: {}", kernel.disassemble(address))?;
        }
        out.flush()
    })?;
    trace.commit()?;
    outcome.map_err(failure)
}
