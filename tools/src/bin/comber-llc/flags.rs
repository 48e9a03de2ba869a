//! The command line, spelled as llc's.

use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction, Parser, ValueEnum};
use comber_target_amdgpu::{FileType, Language, Options, Stop};
use comber_tools::cli::default_output;

/// Compiles LLVM IR for AMD GPUs. Flags take one dash or two, and the last of a repeated flag wins.
#[derive(Parser)]
#[command(name = "comber-llc", version, args_override_self = true)]
#[command(mut_args = |arg| if matches!(arg.get_action(), ArgAction::SetTrue) { switch(arg) } else { arg })]
pub struct Flags {
    /// LLVM IR or MIR, as text; `-` is standard input
    #[arg(default_value = "-")]
    pub input: PathBuf,
    /// The output file; `-` is standard output [default: the input with another extension]
    #[arg(short = 'o', value_name = "FILE")]
    output: Option<PathBuf>,
    /// The input's language [default: mir for a file that ends in .mir, else ir]
    #[arg(short = 'x', value_parser = ["ir", "mir"])]
    language: Option<String>,
    /// The target triple [default: the module's, or amdgcn-amd-amdhsa]
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<String>,
    /// The architecture, which must be amdgcn
    #[arg(long, value_name = "ARCH")]
    pub march: Option<String>,
    /// A processor or a target id, such as gfx1100 or gfx942:xnack- [default: the module's]
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
    /// Features to turn on or off, such as +cumode,-real-true16; repeats add up
    #[arg(long, value_name = "FEATURES")]
    mattr: Vec<String>,
    /// The optimisation level; 1 to 3 are alike
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 2, value_parser = clap::value_parser!(u8).range(..=3))]
    opt_level: u8,
    /// What to write
    #[arg(long, value_name = "TYPE", default_value = "asm")]
    filetype: Format,
    /// Run only these passes on MIR, and write MIR; `none` just reads and prints it
    #[arg(long, visible_alias = "passes", value_name = "PASSES", value_delimiter = ',')]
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
}

/// A switch may also be spelled `-flag=true` or `-flag=0`.
fn switch(arg: Arg) -> Arg {
    let optional_value = arg.action(ArgAction::Set).num_args(0..=1).require_equals(true).value_name("BOOL");
    let defaults = optional_value.default_value("false").default_missing_value("true").hide_default_value(true);
    defaults.value_parser(BoolishValueParser::new()).hide_possible_values(true)
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// Assembly
    Asm,
    /// A relocatable ELF object
    Obj,
    /// A linked code object, which a runtime loads
    Hsaco,
    /// Nothing
    Null,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Style {
    Table,
    Json,
}

impl Flags {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.triple = self.mtriple.clone();
        options.cpu = self.mcpu.clone();
        options.features = self.mattr.join(",");
        options.opt_level = self.opt_level;
        options.file_type = match self.filetype {
            Format::Asm => FileType::Assembly,
            Format::Obj => FileType::Relocatable,
            Format::Hsaco => FileType::CodeObject,
            Format::Null => FileType::Null,
        };
        options.stop = self.stop_before.clone().map(Stop::Before).or(self.stop_after.clone().map(Stop::After));
        options.start = self.start_before.clone().map(Stop::Before).or(self.start_after.clone().map(Stop::After));
        options.run_passes =
            self.run_pass.clone().map(|names| names.into_iter().filter(|name| name != "none").collect());
        let language = self.language.as_deref().or_else(|| self.input.extension()?.to_str());
        options.language = if language == Some("mir") { Language::Mir } else { Language::Ir };
        options.rewrite_mfma_form = !self.disable_rewrite_mfma_form;
        options.instrumentation.verify = self.verify_machineinstrs;
        options.instrumentation.print_after_all = self.print_after_all;
        options.instrumentation.time_passes = self.time_passes;
        options
    }

    /// Where the result goes, if there is one.
    pub fn output(&self) -> Option<PathBuf> {
        let extension = match self.filetype {
            Format::Asm => "s",
            Format::Obj => "o",
            Format::Hsaco => "hsaco",
            Format::Null => return None,
        };
        Some(self.output.clone().unwrap_or_else(|| default_output(&self.input, &["ll", "bc", "mir"], extension)))
    }
}
