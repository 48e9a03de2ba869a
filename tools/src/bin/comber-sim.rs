//! `comber-sim`: runs a kernel of a code object as a launch file says, and checks its results.

use std::fmt::Display;
use std::io::{BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;
use comber_amdgpu_sim::{Error, Kernel, Launch, Outcome, Rule, TraceEvent, UnknownRule, Violation};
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
    /// Only warn of these rules, or of `all`
    #[arg(long, value_name = "RULE,...", value_delimiter = ',', value_parser = parse_rules, long_help = rules_help())]
    allow: Vec<Rules>,
    /// Write each buffer, as the kernel left it, to `argN.npy` in this folder
    #[arg(long, value_name = "FOLDER")]
    write_buffers: Option<PathBuf>,
    /// Show how far a long run has come even if the standard error is no terminal
    #[arg(long)]
    progress: bool,
    /// Fail on missing padding, and on the errata that LLVM 22 does not avoid even if LLVM made the object
    #[arg(long)]
    strict: bool,
    /// Only warn of the errata whatever made the object, as when llc's assembly went through comber-mc
    #[arg(long, conflicts_with = "strict")]
    tolerate_errata: bool,
}

/// What one name after `--allow` stands for.
#[derive(Clone)]
struct Rules(Vec<Rule>);

fn parse_rules(name: &str) -> Result<Rules, UnknownRule> {
    Ok(Rules(if name == "all" { Rule::ALL.to_vec() } else { vec![name.parse()?] }))
}

fn rules_help() -> String {
    let names: Vec<_> = Rule::ALL.iter().map(|rule| rule.name()).collect();
    format!("Only warn of these rules, or of `all`. The rules are {}", names.join(", "))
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
    let buffer_paths: Vec<PathBuf> = match &options.write_buffers {
        Some(folder) => file.buffer_arguments().map(|index| folder.join(format!("arg{index}.npy"))).collect(),
        None => Vec::new(),
    };
    let inputs = [&options.object, &options.launch].into_iter().chain(&file.array_files);
    check_outputs(inputs, options.trace.iter().chain(&buffer_paths))?;
    if let Some(limit) = options.step_limit {
        file.launch.step_limit = limit;
    }
    let kernel = Kernel::load(&object, &file.kernel).map_err(|error| failure_in(&options.object, error))?;
    file.launch.tolerate_errata = options.tolerate_errata || (kernel.is_from_llvm() && !options.strict);
    if options.strict {
        file.launch.allowed.clear();
    }
    file.launch.allowed.extend(options.allow.iter().flat_map(|rules| &rules.0));
    let outcome = run(&kernel, &file.launch, options)?;
    for warning in outcome.warnings() {
        eprintln!("comber-sim: warning: {}", with_rule(warning));
    }
    // The buffers are written even if they are not as expected, so that they can be looked at.
    if let Some(folder) = &options.write_buffers {
        std::fs::create_dir_all(folder).map_err(|error| failure_in(folder, error))?;
    }
    for (path, array) in buffer_paths.iter().zip(file.arrays_left_by(&outcome)) {
        stage_output(path, |out| out.write_all(&array))?.commit()?;
    }
    let values = file.check(&outcome).map_err(failure)?;
    let steps = outcome.steps();
    writeln!(std::io::stdout(), "{}: {values} values as expected, after {steps} instructions", file.kernel)
        .map_err(failure)
}

/// The trace and what the kernel printed are written even if it breaks a rule, since they show the way there.
fn run(kernel: &Kernel, launch: &Launch, options: &Options) -> Result<Outcome, Diagnostic> {
    let shows_progress = options.progress || std::io::stderr().is_terminal();
    let mut progress = if shows_progress { Some(Progress::new(launch)) } else { None };
    let mut addresses = Vec::new();
    let outcome = kernel.run_traced(launch, |event| {
        if options.trace.is_some() && event.group == [0; 3] && event.wave == 0 {
            addresses.push(event.address);
        }
        if let Some(progress) = &mut progress {
            progress.advance(event);
        }
    });
    if let Some(progress) = progress {
        progress.finish();
    }
    if let Some(path) = &options.trace {
        write_trace(kernel, &addresses, path)?;
    }
    let printed = match &outcome {
        Ok(outcome) => outcome.printed(),
        Err(Error::Violation(violation)) => &violation.printed,
        Err(_) => "",
    };
    std::io::stdout().write_all(printed.as_bytes()).map_err(failure)?;
    outcome.map_err(|error| match error {
        Error::Violation(violation) => failure(with_rule(&violation)),
        other => failure(other),
    })
}

/// The message, and the name that `--allow` takes for it.
fn with_rule(violation: &Violation) -> String {
    match violation.fault.rule() {
        Some(rule) => format!("{violation} [{rule}]"),
        None => violation.to_string(),
    }
}

fn write_trace(kernel: &Kernel, addresses: &[u64], path: &Path) -> Result<(), Diagnostic> {
    let trace = stage_output(path, |out| {
        let mut out = BufWriter::new(out);
        for &address in addresses {
            writeln!(out, "{address:012X}: {}", kernel.disassemble(address))?;
        }
        out.flush()
    })?;
    trace.commit()
}

/// A line on the standard error that says how far a run has come. A short run shows none.
struct Progress {
    grid: [u64; 3],
    steps: u64,
    last_shown: Instant,
    is_shown: bool,
}

impl Progress {
    const INTERVAL: Duration = Duration::from_secs(1);
    /// Reading the clock costs more than an instruction, so it is read once in this many.
    const STEPS_PER_LOOK: u64 = 1 << 14;

    fn new(launch: &Launch) -> Self {
        Progress { grid: launch.grid.map(u64::from), steps: 0, last_shown: Instant::now(), is_shown: false }
    }

    fn advance(&mut self, event: TraceEvent) {
        self.steps += 1;
        if !self.steps.is_multiple_of(Self::STEPS_PER_LOOK) || self.last_shown.elapsed() < Self::INTERVAL {
            return;
        }
        let [width, height, depth] = self.grid;
        let [x, y, z] = event.group.map(u64::from);
        let group = (z * height + y) * width + x + 1;
        eprint!("\rcomber-sim: work-group {group} of {}, {} instructions", width * height * depth, self.steps);
        self.last_shown = Instant::now();
        self.is_shown = true;
    }

    fn finish(self) {
        if self.is_shown {
            eprintln!();
        }
    }
}
