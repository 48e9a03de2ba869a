//! `comber-sim`: runs a kernel of a code object as a launch file says, and checks its results.

use std::error::Error;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use comber_amdgpu_sim::{Kernel, Launch, Outcome};
use comber_tools::cli::{parse_arguments, read_file};
use comber_tools::launch::LaunchFile;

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
}

fn main() -> ExitCode {
    match simulate(&parse_arguments()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("comber-sim: error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn at(path: &Path, error: impl Error) -> String {
    format!("{}: {error}", path.display())
}

fn simulate(options: &Options) -> Result<(), Box<dyn Error>> {
    let object = read_file(&options.object).map_err(|error| at(&options.object, error))?;
    let mut file = LaunchFile::read(&options.launch)?;
    file.launch.step_limit = options.step_limit.unwrap_or(file.launch.step_limit);
    let kernel = Kernel::load(&object, &file.kernel).map_err(|error| at(&options.object, error))?;
    let outcome = match &options.trace {
        Some(path) => run_traced(&kernel, &file.launch, path)?,
        None => kernel.run(&file.launch)?,
    };
    let values = file.check(&outcome)?;
    writeln!(
        std::io::stdout(),
        "{}: {values} values as expected, after {} instructions",
        file.kernel,
        outcome.steps()
    )?;
    Ok(())
}

/// The trace is written even if the kernel breaks a rule, since it shows the way there.
fn run_traced(kernel: &Kernel, launch: &Launch, path: &Path) -> Result<Outcome, Box<dyn Error>> {
    let mut addresses = Vec::new();
    let outcome = kernel.run_traced(launch, |event| {
        if (event.group, event.wave) == ([0; 3], 0) {
            addresses.push(event.address);
        }
    });
    let write = || {
        let mut file = BufWriter::new(File::create(path)?);
        addresses.iter().try_for_each(|&address| writeln!(file, "{address:012X}: {}", kernel.disassemble(address)))?;
        file.flush()
    };
    write().map_err(|error| at(path, error))?;
    Ok(outcome?)
}
