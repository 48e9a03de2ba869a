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
use comber_tools::cli::{Diagnostic, exit_code, is_standard_stream, parse_arguments};
use comber_tools::flags::TargetFlags;
use comber_tools::input::{InputFile, compile_error};
use comber_tools::output::{check_outputs, stage_output, write_output};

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
    let files = InputFile::read_all(&flags.inputs)?;
    let inputs: Vec<Input> = files.iter().map(InputFile::as_input).collect();
    let (_, reports) = explain_schedules(&inputs, &flags.options()).map_err(|error| compile_error(&inputs, &error))?;
    let views = flags.select(reports).map_err(|message| Diagnostic::new(TOOL, message))?;
    let mut outputs = Vec::new();
    if let Some(path) = &flags.dot {
        let graph = heaviest_graph(&views).ok_or_else(|| Diagnostic::new(TOOL, "there is no region to draw"))?;
        outputs.push(stage_output(path, |out| out.write_all(graph.as_bytes()))?);
    }
    if let Some(path) = &flags.html {
        let page = page::page(&views);
        outputs.push(stage_output(path, |out| out.write_all(page.as_bytes()))?);
    }
    for output in outputs {
        output.commit()?;
    }
    if flags.dot.iter().chain(&flags.html).any(|path| is_standard_stream(path)) {
        return Ok(());
    }
    let summaries: Vec<String> = views.iter().map(summary::text).collect();
    write_output(Path::new("-"), summaries.join("\n").as_bytes())
}

/// The graph of the region that weighs most of all those shown.
fn heaviest_graph(views: &[View]) -> Option<String> {
    let regions = views.iter().flat_map(|view| view.regions().map(move |(number, region)| (view, number, region)));
    let (view, number, region) = regions.max_by_key(|(.., region)| weight(region))?;
    Some(graphviz::graph(&view.function.function, number, region))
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
        if reports.is_empty() {
            return Err("the input has no function to schedule".into());
        }
        if let Some(name) = &self.function {
            let names: Vec<&str> = reports.iter().map(|report| report.function.as_str()).collect();
            if !names.contains(&name.as_str()) {
                return Err(format!("there is no function `{name}`; there are {}", names.join(", ")));
            }
            reports.retain(|report| report.function == *name);
        }
        let views: Vec<View> = reports.into_iter().map(|report| self.view(report)).collect();
        if let Some(number) = self.region
            && views.iter().all(|view| view.shown.is_empty())
        {
            return Err(format!("there is no region {number}"));
        }
        Ok(views)
    }

    fn view(&self, function: ScheduleReport) -> View {
        let regions = &function.schedule.regions;
        let is_shown = |&number: &usize| match self.region {
            Some(only) => number == only,
            None => regions[number].nodes.len() > 1,
        };
        let shown = (0..regions.len()).filter(is_shown).collect();
        View { function, shown }
    }
}
