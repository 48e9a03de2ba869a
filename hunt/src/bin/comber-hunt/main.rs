//! Runs random programs through a compiler and the simulator, and saves each failure, shrunk.

mod llc;

use std::path::PathBuf;
use std::process::ExitCode;
use std::{fs, io};

use clap::Parser;
use comber_hunt::{Case, Failure};

/// How many seeds are sorted by their flags for llc, which takes longer to start than to compile a kernel.
const LLC_ROUND: usize = 200;

/// Runs random programs through comber and the simulator.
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
        let mut case = Case::from_seed(seed);
        case.setup.verify = self.verify.unwrap_or(case.setup.verify);
        case
    }

    /// Compiles cases with the same flags as one module.
    fn compile(&self, cases: &[Case]) -> Result<Vec<u8>, Failure> {
        let source: String = cases.iter().map(Case::source).collect();
        if self.llc { llc::compile(&source, &cases[0].setup) } else { comber_hunt::compile(&source, &cases[0].setup) }
    }

    fn test(&self, case: &Case) -> Result<(), Failure> {
        case.check(&self.compile(std::slice::from_ref(case))?)
    }

    fn test_all(&self, cases: &[Case]) -> Vec<Result<(), Failure>> {
        match self.compile(cases) {
            Ok(code_object) => cases.iter().map(|case| case.check(&code_object)).collect(),
            Err(failure) if cases.len() == 1 => vec![Err(failure)],
            Err(_) => cases.chunks(cases.len().div_ceil(2)).flat_map(|half| self.test_all(half)).collect(),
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
        fs::write(path, format!("; {}\n{schedule}; {summary}\n{}", case.setup, case.source()))
    }

    /// Gives the number of seeds that ran, and of those that failed.
    fn hunt(&self) -> io::Result<(usize, usize)> {
        let (mut seeds, mut ran, mut failed) = (self.from..self.from.saturating_add(self.count), 0, 0);
        while !seeds.is_empty() && failed < self.max_failures {
            let round = seeds.by_ref().take(if self.llc { LLC_ROUND } else { 1 });
            let mut cases: Vec<Case> = round.map(|seed| self.case(seed)).collect();
            let flags = |case: &Case| (case.setup.cpu, case.setup.features, case.setup.level);
            cases.sort_by_key(flags);
            let batches = cases.chunk_by(|left, right| flags(left) == flags(right));
            let results: Vec<_> = batches.flat_map(|batch| self.test_all(batch)).collect();
            ran += cases.len();
            for (case, result) in cases.into_iter().zip(results) {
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
