//! Runs random programs through a compiler and the simulator, and saves each failure, shrunk.

mod llc;
mod spirv;

use std::path::PathBuf;
use std::process::ExitCode;
use std::{fs, io};

use clap::Parser;
use comber_hunt::{Batch, Case, Failure};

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

impl Arguments {
    fn case(&self, seed: u64) -> Case {
        let mut case =
            if self.spirv.is_some() { Case::for_spirv(seed, self.runner.is_some()) } else { Case::from_seed(seed) };
        case.setup.verify = self.verify.unwrap_or(case.setup.verify);
        case
    }

    /// Compiles cases with the same flags as one module.
    fn compile(&self, cases: &[Case]) -> Result<Vec<u8>, Failure> {
        let source: String = cases.iter().map(Case::source).collect();
        if self.llc { llc::compile(&source, &cases[0].setup) } else { comber_hunt::compile(&source, &cases[0].setup) }
    }

    fn spirv_tools(&self) -> Option<spirv::Tools<'_>> {
        Some(spirv::Tools { validator: self.spirv.as_ref()?, runner: self.runner.as_deref(), folder: &self.out })
    }

    fn test(&self, case: &Case) -> Result<(), Failure> {
        self.test_all(std::slice::from_ref(case)).remove(0)
    }

    fn test_all(&self, cases: &[Case]) -> Vec<Result<(), Failure>> {
        let outcome = match self.spirv_tools() {
            Some(tools) => tools.test(cases).map(|()| vec![Ok(()); cases.len()]),
            None => self.compile(cases).map(|code_object| cases.iter().map(|case| case.check(&code_object)).collect()),
        };
        match outcome {
            Ok(results) => results,
            Err(failure) if cases.len() == 1 => vec![Err(failure)],
            Err(failure) => {
                let mut results: Vec<_> =
                    cases.chunks(cases.len().div_ceil(2)).flat_map(|half| self.test_all(half)).collect();
                // A failure that needs both halves is charged to the first case.
                if results.iter().all(Result::is_ok) {
                    results[0] = Err(failure);
                }
                results
            }
        }
    }

    fn save(&self, case: Case, failure: Failure) -> io::Result<()> {
        let (case, failure) =
            if self.no_shrink { (case, failure) } else { case.shrink(failure, |case| self.test(case)) };
        let path = self.out.join(&case.name).with_extension("ll");
        let summary = failure.to_string().replace('\n', " ");
        println!("{}: {summary}", path.display());
        let schedule = case.setup.shuffle.map(|seed| format!("; schedule shuffled with {seed}\n")).unwrap_or_default();
        fs::create_dir_all(&self.out)?;
        let source = if self.spirv.is_some() { Batch::new(std::slice::from_ref(&case)).source } else { case.source() };
        fs::write(path, format!("; {}\n{schedule}; {summary}\n{source}", case.setup))
    }

    /// The cases that can each be one module.
    fn batches(&self, cases: Vec<Case>) -> Vec<Vec<Case>> {
        if self.spirv.is_some() {
            return Batch::group(cases);
        }
        let mut by_flags = std::collections::BTreeMap::<_, Vec<Case>>::new();
        for case in cases {
            by_flags.entry((case.setup.cpu, case.setup.features, case.setup.level)).or_default().push(case);
        }
        by_flags.into_values().collect()
    }

    /// Gives the number of seeds that ran, and of those that failed.
    fn hunt(&self) -> io::Result<(usize, usize)> {
        let (mut seeds, mut ran, mut failed) = (self.from..self.from.saturating_add(self.count), 0, 0);
        while !seeds.is_empty() && failed < self.max_failures {
            let round = if self.spirv.is_some() {
                SPIRV_ROUND
            } else if self.llc {
                LLC_ROUND
            } else {
                1
            };
            let cases: Vec<Case> = seeds.by_ref().take(round).map(|seed| self.case(seed)).collect();
            ran += cases.len();
            let tested = |batch: Vec<Case>| self.test_all(&batch).into_iter().zip(batch);
            for (result, case) in self.batches(cases).into_iter().flat_map(tested) {
                if let Err(failure) = result {
                    failed += 1;
                    self.save(case, failure)?;
                }
            }
        }
        Ok((ran, failed))
    }
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    match arguments.hunt() {
        Ok((ran, failed)) => {
            println!("{ran} programs, {failed} failed");
            ExitCode::from(u8::from(failed > 0))
        }
        Err(error) => {
            eprintln!("error: {}: {error}", arguments.out.display());
            ExitCode::FAILURE
        }
    }
}
