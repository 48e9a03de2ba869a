//! Runs random programs through a compiler and the simulator, and saves each failure, shrunk.

mod llc;
mod spirv;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io, slice};

use clap::Parser;
use clap::builder::PossibleValuesParser;
use comber_amdgpu_mc::Processor;
use comber_hunt::{Batch, Case, Failure, Purpose, Setup, Size, processor_names};

/// How many seeds are sorted by their flags for llc, which takes longer to start than to compile a kernel.
const LLC_ROUND: usize = 200;

/// How many seeds are sorted into batches for SPIR-V's tools.
const SPIRV_ROUND: usize = 500;

/// Runs random programs through comber and the simulator, or through its SPIR-V target.
#[derive(Parser)]
struct Arguments {
    /// How many seeds to run
    #[arg(default_value_t = 1000)]
    count: u64,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    from: u64,
    /// Run only the seeds that choose one of these processors, and count only those
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(processor_names()))]
    #[arg(conflicts_with = "spirv")]
    cpu: Vec<String>,
    /// Run only the seeds that suit this GPU, count only those, and compile them for it
    #[arg(long, value_parser = real_processor, conflicts_with_all = ["spirv", "cpu"])]
    gpu: Option<Processor>,
    /// Write each program that passes to FOLDER/seedN, with its code object and a launch file
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["spirv", "llc"])]
    export: Option<PathBuf>,
    /// Make every program large, with a hundred or more cases, exits, gotos or live uniform values
    #[arg(long)]
    large: bool,
    /// Compile with llc-22 and ld.lld-22 instead
    #[arg(long)]
    llc: bool,
    /// Compile to SPIR-V instead, and check each module with this spirv-val
    #[arg(long, value_name = "VALIDATOR", conflicts_with = "llc")]
    spirv: Option<PathBuf>,
    /// Also run each SPIR-V module, as `RUNNER MODULE LAUNCH.json --build-options=OPTIONS`
    #[arg(long, requires = "spirv")]
    runner: Option<PathBuf>,
    /// Run comber's verifier for all seeds or for none, rather than for a tenth
    #[arg(long, value_name = "true|false")]
    verify: Option<bool>,
    /// Stop after this many failures
    #[arg(long, default_value_t = 10)]
    max_failures: usize,
    /// Save failures as they are
    #[arg(long)]
    no_shrink: bool,
    /// Where to save failures
    #[arg(long, default_value = "target/hunt")]
    out: PathBuf,
}

/// A generic target lacks instructions that the programs for its generation use, and no GPU is one.
fn real_processor(name: &str) -> Result<Processor, String> {
    let processor = name.parse::<Processor>().map_err(|error| error.to_string())?;
    if processor.facts().generic_version.is_some() {
        return Err(format!("{processor} is a generic target; name a GPU, or use --cpu"));
    }
    Ok(processor)
}

/// How many seeds ran, and how many of those failed.
#[derive(Default)]
struct Tally {
    ran: usize,
    failed: usize,
}

impl Arguments {
    fn case(&self, seed: u64) -> Case {
        let purpose = if self.runner.is_some() {
            Purpose::RunSpirv
        } else if self.spirv.is_some() {
            Purpose::ValidateSpirv
        } else {
            Purpose::Simulate
        };
        let size = if self.large { Size::Large } else { Size::Any };
        let mut case = Case::generate(seed, purpose, size);
        if let Some(gpu) = self.gpu {
            case.setup = case.setup.for_gpu(gpu).expect("only the seeds that suit the GPU are run");
        }
        if let Some(verify) = self.verify {
            case.setup.verify = verify;
        }
        case
    }

    /// Tests cases with the same flags as one module. An error is a failure of the module as a whole.
    fn test_together(&self, cases: &[Case]) -> Result<Vec<Result<(), Failure>>, Failure> {
        if let Some(validator) = &self.spirv {
            let tools = spirv::Tools { validator, runner: self.runner.as_deref(), folder: &self.out };
            tools.test(cases)?;
            return Ok(vec![Ok(()); cases.len()]);
        }
        let source: String = cases.iter().map(Case::source).collect();
        let compile = if self.llc { llc::compile } else { comber_hunt::compile };
        let code_object = compile(&source, &cases[0].setup)?;
        Ok(cases.iter().map(|case| case.check(&code_object)).collect())
    }

    /// The result of each case. A module that fails as a whole is halved until the cause is found.
    fn test_all(&self, cases: &[Case]) -> Vec<Result<(), Failure>> {
        let failure = match self.test_together(cases) {
            Ok(results) => return results,
            Err(failure) => failure,
        };
        if cases.len() == 1 {
            return vec![Err(failure)];
        }
        let (first_half, second_half) = cases.split_at(cases.len() / 2);
        let mut results = self.test_all(first_half);
        results.extend(self.test_all(second_half));
        // A failure that needs both halves is charged to the first case.
        if results.iter().all(Result::is_ok) {
            results[0] = Err(failure);
        }
        results
    }

    fn report(&self, case: Case, failure: Failure) -> io::Result<()> {
        if self.no_shrink {
            return self.save(&case, &failure);
        }
        let (case, failure) = case.shrink(failure, |smaller| self.test_all(slice::from_ref(smaller)).remove(0));
        self.save(&case, &failure)
    }

    fn save(&self, case: &Case, failure: &Failure) -> io::Result<()> {
        let path = self.out.join(&case.name).with_extension("ll");
        let summary = failure.to_string().replace('\n', " ");
        println!("{}: {summary}", path.display());

        let mut text = heading(&case.setup);
        text += &format!("; {summary}\n");
        text += &if self.spirv.is_some() { Batch::new(slice::from_ref(case)).source } else { case.source() };
        fs::create_dir_all(&self.out)?;
        fs::write(path, text)
    }

    /// How many seeds are sorted into batches at a time.
    fn round(&self) -> usize {
        if self.spirv.is_some() {
            SPIRV_ROUND
        } else if self.llc {
            LLC_ROUND
        } else {
            1
        }
    }

    /// Sorts cases into groups that can each be one module.
    fn batches(&self, cases: Vec<Case>) -> Vec<Vec<Case>> {
        if self.spirv.is_some() {
            return Batch::group(cases);
        }
        let mut by_flags: BTreeMap<String, Vec<Case>> = BTreeMap::new();
        for case in cases {
            by_flags.entry(case.setup.to_string()).or_default().push(case);
        }
        by_flags.into_values().collect()
    }

    fn wants(&self, seed: u64) -> bool {
        let setup = Case::setup_of_seed(seed);
        if let Some(gpu) = self.gpu {
            return setup.for_gpu(gpu).is_some();
        }
        self.cpu.is_empty() || self.cpu.iter().any(|cpu| setup.processor_name() == Some(cpu))
    }

    fn hunt(&self) -> io::Result<Tally> {
        let count = usize::try_from(self.count).unwrap_or(usize::MAX);
        let mut seeds = (self.from..u64::MAX).filter(|seed| self.wants(*seed)).take(count).peekable();
        let mut tally = Tally::default();
        while seeds.peek().is_some() && tally.failed < self.max_failures {
            let cases: Vec<Case> = seeds.by_ref().take(self.round()).map(|seed| self.case(seed)).collect();
            tally.ran += cases.len();
            for batch in self.batches(cases) {
                let results = self.test_all(&batch);
                for (case, result) in batch.into_iter().zip(results) {
                    if let Err(failure) = result {
                        tally.failed += 1;
                        self.report(case, failure)?;
                    } else if let Some(folder) = &self.export {
                        export(&case, &folder.join(&case.name))?;
                    }
                }
            }
        }
        Ok(tally)
    }
}

/// Writes all that a runner needs to try a case on a GPU, and its source.
fn export(case: &Case, folder: &Path) -> io::Result<()> {
    let source = case.source();
    let code_object =
        comber_hunt::compile(&source, &case.setup).map_err(|failure| io::Error::other(failure.to_string()))?;
    fs::create_dir_all(folder)?;
    fs::write(folder.join("kernel.ll"), heading(&case.setup) + &source)?;
    fs::write(folder.join("kernel.hsaco"), code_object)?;
    case.launch_file().write(folder)?;
    Ok(())
}

/// The comment that says how a saved source was compiled.
fn heading(setup: &Setup) -> String {
    match setup.shuffle {
        Some(seed) => format!("; {setup}\n; schedule shuffled with {seed}\n"),
        None => format!("; {setup}\n"),
    }
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    match arguments.hunt() {
        Ok(Tally { ran, failed }) => {
            println!("{ran} programs, {failed} failed");
            if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
        }
        Err(error) => {
            let folders = [Some(&arguments.out), arguments.export.as_ref()].into_iter().flatten();
            let folders: Vec<String> = folders.map(|folder| folder.display().to_string()).collect();
            eprintln!("error: {}: {error}", folders.join(" or "));
            ExitCode::FAILURE
        }
    }
}
