//! The command line, spelled as llc's.

use std::convert::Infallible;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction, Parser, ValueEnum};
use comber::{Contraction, DenormalMode, FileType, Options, Stop};
use comber_tools::cli::{Diagnostic, is_standard_stream};
use comber_tools::flags::{Format, TargetFlags};
use comber_tools::output::check_outputs;

use crate::hints::Hints;

const EXAMPLES: &str = "\
Examples:
  comber-llc -mcpu=gfx942 -filetype=hsaco kernel.ll -resources=table
  comber-llc -mcpu=gfx1100 kernel.ll ocml.bc ockl.bc -o kernel.s
  comber-llc -mcpu=gfx942 -filetype=hsaco -separately *.ll -library ocml.bc -output-dir out

The exit code is 1 for bad or unsupported input, and 2 for a wrong command line.";

/// Compiles LLVM IR for AMD GPUs, or to SPIR-V. Flags take one dash or two, and the last of a repeated flag wins.
#[derive(Parser)]
#[command(name = "comber-llc", version, args_override_self = true)]
#[command(after_help = EXAMPLES)]
#[command(mut_args = allow_value_on_switch)]
pub struct Flags {
    /// LLVM IR as text or bitcode, or MIR; `-` is standard input. Several files of IR are linked into one module
    #[arg(default_value = "-", value_name = "FILE")]
    pub inputs: Vec<PathBuf>,
    /// The output file; `-` is standard output [default: the first input with another extension]
    #[arg(short = 'o', value_name = "FILE")]
    output: Option<PathBuf>,
    /// Compile each input to an output of its own, in parallel, instead of linking them
    #[arg(long)]
    pub separately: bool,
    /// Put the outputs in this folder instead of beside the inputs
    #[arg(long, value_name = "FOLDER", conflicts_with = "output")]
    output_dir: Option<PathBuf>,
    /// Link this IR, such as ocml.bc, with each module; repeats add up
    #[arg(long, value_name = "FILE")]
    pub library: Vec<PathBuf>,
    /// How many threads to compile on [default: one for each core]
    #[arg(short = 'j', value_name = "N")]
    pub threads: Option<NonZero<usize>>,
    #[command(flatten)]
    target: TargetFlags,
    /// The architecture: amdgcn, spirv32, spirv64, or spirv for Vulkan
    #[arg(long, value_name = "ARCH")]
    march: Option<String>,
    /// The optimisation level; 1 to 3 are alike
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 2, value_parser = clap::value_parser!(u8).range(..=3))]
    opt_level: u8,
    /// What becomes of denormal numbers, in functions that do not say [default: ieee]
    #[arg(long, value_name = "MODE")]
    denormal_fp_math: Option<Denormals>,
    /// The same, for float alone
    #[arg(long, value_name = "MODE")]
    denormal_fp_math_f32: Option<Denormals>,
    /// When to fuse a multiplication and an addition
    #[arg(long, value_name = "WHEN", default_value = "on")]
    fp_contract: Contract,
    /// What to write; for SPIR-V, obj is a binary module
    #[arg(long, value_name = "TYPE", default_value = "asm")]
    filetype: Format,
    /// The version of the code object: 5 or 6 [default: the module's, or 6]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(5..=6))]
    amdhsa_code_object_version: Option<u8>,
    /// Run only these passes on MIR, and write MIR; `none` just reads and prints it
    #[arg(long, visible_alias = "passes", value_name = "PASSES", value_delimiter = ',', value_parser = pass_name)]
    #[arg(conflicts_with_all = ["start_before", "start_after", "stop_before", "stop_after"])]
    run_pass: Option<Vec<String>>,
    /// Take up comber's MIR before this pass
    #[arg(long, value_name = "PASS", conflicts_with = "start_after")]
    start_before: Option<String>,
    /// Take up comber's MIR after this pass
    #[arg(long, value_name = "PASS")]
    start_after: Option<String>,
    /// Write MIR as it is before this pass
    #[arg(long, value_name = "PASS", conflicts_with = "stop_after")]
    stop_before: Option<String>,
    /// Write MIR as it is after this pass
    #[arg(long, value_name = "PASS")]
    stop_after: Option<String>,
    /// Print each function after each pass, to standard error
    #[arg(long)]
    print_after_all: bool,
    /// Print each pass's time, to standard error
    #[arg(long)]
    time_passes: bool,
    /// Check the code after each pass, and prove the register allocation
    #[arg(long)]
    verify_machineinstrs: bool,
    /// Keep MFMA accumulators in VGPRs
    #[arg(long = "amdgpu-disable-rewrite-mfma-form-sched-stage")]
    disable_rewrite_mfma_form: bool,
    /// Print each kernel's registers, memory and occupancy: to standard output, unless the code goes there
    #[arg(long, value_name = "STYLE")]
    pub resources: Option<Style>,
    #[command(flatten)]
    hints: Hints,
}

/// One pass of a list, without the `function(machine-function(` and `))` that LLVM's new pass manager puts around it.
fn pass_name(item: &str) -> Result<String, Infallible> {
    let mut name = item.trim().trim_end_matches(')');
    while let Some(("module" | "function" | "machine-function", inner)) = name.split_once('(') {
        name = inner;
    }
    Ok(name.to_owned())
}

fn allow_value_on_switch(arg: Arg) -> Arg {
    if matches!(arg.get_action(), ArgAction::SetTrue) { switch(arg) } else { arg }
}

/// A switch may also be spelled `-flag=true` or `-flag=0`.
pub fn switch(arg: Arg) -> Arg {
    arg.action(ArgAction::Set)
        .num_args(0..=1)
        .require_equals(true)
        .value_name("BOOL")
        .value_parser(BoolishValueParser::new())
        .default_value("false")
        .default_missing_value("true")
        .hide_default_value(true)
        .hide_possible_values(true)
}

/// The point in the pipeline that one of a pair of flags names.
fn point(before: Option<&String>, after: Option<&String>) -> Option<Stop> {
    match before {
        Some(pass) => Some(Stop::Before(pass.clone())),
        None => after.cloned().map(Stop::After),
    }
}

/// The name beside an input, with this extension in place of a known one.
fn beside(input: &Path, extension: &str) -> PathBuf {
    let is_known = input.extension().is_some_and(|old| old == "ll" || old == "bc" || old == "mir");
    if is_known { input.with_extension(extension) } else { input.with_added_extension(extension) }
}

#[derive(Clone, Copy, ValueEnum)]
enum Denormals {
    /// They are kept
    Ieee,
    /// They are flushed to zero
    PreserveSign,
}

impl Denormals {
    fn mode(self) -> DenormalMode {
        match self {
            Denormals::Ieee => DenormalMode::Keep,
            Denormals::PreserveSign => DenormalMode::Flush,
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Contract {
    /// Only where they have the flag `contract`
    Off,
    /// Also in llvm.fmuladd
    On,
    /// Always
    Fast,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Style {
    Table,
    Json,
}

impl Flags {
    /// The inputs of each module that is to be compiled.
    pub fn modules(&self) -> Vec<&[PathBuf]> {
        if self.separately { self.inputs.chunks(1).collect() } else { vec![&self.inputs] }
    }

    /// Where the modules go.
    pub fn outputs(&self) -> Vec<PathBuf> {
        self.modules().iter().filter_map(|module| self.output(&module[0])).collect()
    }

    /// Checks that no module would be written over an input, or where another one goes.
    pub fn check_outputs(&self) -> Result<(), Diagnostic> {
        let outputs = self.outputs();
        if let Some(output) = &self.output
            && outputs.len() > 1
        {
            let message = "several inputs would be compiled to the same file";
            return Err(Diagnostic::new(output.display(), message).in_command_line());
        }
        check_outputs(self.inputs.iter().chain(&self.library), &outputs)
    }

    /// The options for the module that starts with this input.
    pub fn options(&self, input: &Path) -> Options {
        let mut options = self.target.options(input);
        options.architecture = self.march.clone();
        options.opt_level = self.opt_level;
        options.parallel = true;
        options.denormals = self.denormal_fp_math.map(Denormals::mode);
        options.denormals_f32 = self.denormal_fp_math_f32.map(Denormals::mode);
        options.contraction = match self.fp_contract {
            Contract::Off => Contraction::Flagged,
            Contract::On => Contraction::Permitted,
            Contract::Fast => Contraction::Always,
        };
        options.file_type = match self.filetype {
            Format::Asm => FileType::Assembly,
            Format::Obj => FileType::Relocatable,
            Format::Hsaco => FileType::CodeObject,
            Format::Null => FileType::Null,
        };
        options.stop = point(self.stop_before.as_ref(), self.stop_after.as_ref());
        options.start = point(self.start_before.as_ref(), self.start_after.as_ref());
        options.run_passes = self.run_pass.clone();
        if let Some(names) = &mut options.run_passes {
            names.retain(|name| !matches!(name.as_str(), "none" | "no-op-machine-function"));
        }
        options.skipped_passes = self.hints.skipped_passes.clone();
        options.code_object_version = self.amdhsa_code_object_version;
        options.rewrite_mfma_form = !self.disable_rewrite_mfma_form;
        options.instrumentation.verify = self.verify_machineinstrs;
        options.instrumentation.print_after_all = self.print_after_all;
        options.instrumentation.time_passes = self.time_passes;
        options
    }

    /// Where the module that starts with this input goes, if anywhere.
    pub fn output(&self, input: &Path) -> Option<PathBuf> {
        let extension = match self.filetype {
            Format::Asm => "s",
            Format::Obj => "o",
            Format::Hsaco => "hsaco",
            Format::Null => return None,
        };
        if let Some(output) = &self.output {
            return Some(output.clone());
        }
        if is_standard_stream(input) {
            return Some(input.to_owned());
        }
        let path = beside(input, extension);
        if let Some(folder) = &self.output_dir
            && let Some(name) = path.file_name()
        {
            return Some(folder.join(name));
        }
        Some(path)
    }
}
