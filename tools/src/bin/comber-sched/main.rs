//! `comber-sched`: shows why a kernel is scheduled as it is.

mod charts;
mod graphviz;
mod page;
mod summary;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use comber_sched::report::RegionReport;
use comber_target_amdgpu::{FileType, Input, Language, Options, ScheduleReport, explain_schedules};
use comber_tools::cli::{Diagnostic, compile_error, exit_code, is_standard_stream, parse_arguments, read_bytes};
use comber_tools::flags::TargetFlags;
use comber_tools::output::{StagedOutput, check_outputs, stage_output, write_output};

const TOOL: &str = "comber-sched";
const EXAMPLES: &str = "\
Examples:
  comber-sched -mcpu=gfx942 kernel.ll
  comber-sched -mcpu=gfx942 kernel.ll -html schedule.html
  comber-sched -mcpu=gfx1100 kernel.mir -function matmul -region 3 -dot region.dot

The exit code is 1 for bad or unsupported input, and 2 for a wrong command line.";

/// Shows why a kernel is scheduled as it is: each region's pressure, occupancy and modelled cycles, and what each
/// stage of the scheduler tried and kept. Flags take one dash or two.
#[derive(Parser)]
#[command(name = TOOL, version, args_override_self = true, after_help = EXAMPLES)]
struct Flags {
    /// LLVM IR as text or bitcode, or MIR; `-` is standard input. Several files of IR are linked into one module
    #[arg(default_value = "-", value_name = "FILE")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    target: TargetFlags,
    /// Show the scheduler that runs after register allocation, instead of the one before it
    #[arg(long)]
    post_ra: bool,
    /// Show only this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Show only the region with this number [default: each one that has more than one instruction]
    #[arg(long, value_name = "N")]
    region: Option<usize>,
    /// Write a region's dependency graph for Graphviz: of those shown, the one with the most cycles times runs
    #[arg(long, value_name = "FILE")]
    dot: Option<PathBuf>,
    /// Write one self-contained page with the orders, timelines and pressure curves
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

/// A function, and the numbers of its regions that are shown.
struct View {
    function: ScheduleReport,
    shown: Vec<usize>,
}

impl View {
    fn regions(&self) -> impl Iterator<Item = (usize, &RegionReport)> {
        self.shown.iter().map(|&number| (number, &self.function.schedule.regions[number]))
    }
}

/// The modelled cycles of all of a region's runs.
fn weight(region: &RegionReport) -> u64 {
    region.after.cycles.saturating_mul(region.frequency)
}

fn main() -> ExitCode {
    exit_code(run(&parse_arguments()))
}

fn run(flags: &Flags) -> Result<(), Diagnostic> {
    check_outputs(&flags.inputs, flags.dot.iter().chain(&flags.html))?;
    let files = flags.inputs.iter().map(|path| read_bytes(path)).collect::<Result<Vec<_>, _>>()?;
    let inputs: Vec<Input> = files.iter().map(|(name, bytes)| Input::new(name, bytes)).collect();
    let (_, reports) = explain_schedules(&inputs, &flags.options()).map_err(|error| compile_error(&inputs, &error))?;
    let views = flags.select(reports).map_err(|message| Diagnostic::new(TOOL, message))?;
    let mut outputs = Vec::new();
    if let Some(path) = &flags.dot {
        let regions = views.iter().flat_map(|view| view.regions().map(move |(number, region)| (view, number, region)));
        let heaviest = regions.max_by_key(|(.., region)| weight(region));
        let (view, number, region) = heaviest.ok_or_else(|| Diagnostic::new(TOOL, "there is no region to draw"))?;
        let graph = graphviz::graph(&view.function.function, number, region);
        outputs.push(stage_output(path, |out| out.write_all(graph.as_bytes()))?);
    }
    if let Some(path) = &flags.html {
        outputs.push(stage_output(path, |out| out.write_all(page::page(&views).as_bytes()))?);
    }
    outputs.into_iter().try_for_each(StagedOutput::commit)?;
    if [&flags.dot, &flags.html].into_iter().flatten().any(|path| is_standard_stream(path)) {
        return Ok(());
    }
    write_output(Path::new("-"), views.iter().map(summary::text).collect::<Vec<_>>().join("\n").as_bytes())
}

impl Flags {
    fn options(&self) -> Options {
        let mut options = self.target.options(&self.inputs[0]);
        options.file_type = FileType::Null;
        if options.language == Language::Mir {
            let pass = if self.post_ra { "postmisched" } else { "machine-scheduler" };
            options.run_passes = Some(vec![pass.to_owned()]);
        }
        options
    }

    fn select(&self, mut reports: Vec<ScheduleReport>) -> Result<Vec<View>, String> {
        reports.retain(|report| report.is_after_allocation == self.post_ra);
        let names = reports.iter().map(|report| report.function.as_str()).collect::<Vec<_>>().join(", ");
        reports.retain(|report| self.function.as_ref().is_none_or(|name| *name == report.function));
        match &self.function {
            _ if names.is_empty() => return Err("the input has no function to schedule".into()),
            Some(name) if reports.is_empty() => {
                return Err(format!("there is no function `{name}`; there are {names}"));
            }
            _ => {}
        }
        let view = |function: ScheduleReport| {
            let regions = &function.schedule.regions;
            let is_shown = |&number: &usize| self.region.map_or(regions[number].nodes.len() > 1, |only| only == number);
            View { shown: (0..regions.len()).filter(is_shown).collect(), function }
        };
        let views: Vec<View> = reports.into_iter().map(view).collect();
        match self.region {
            Some(number) if views.iter().all(|view| view.shown.is_empty()) => {
                Err(format!("there is no region {number}"))
            }
            _ => Ok(views),
        }
    }
}
