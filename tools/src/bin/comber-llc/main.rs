//! `comber-llc`: compiles LLVM IR to AMDGPU assembly, objects and code objects, or to SPIR-V.

mod flags;
mod hints;
mod report;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;

use comber::{Compiler, Input, KernelResources, Output};
use comber_tools::cli::{Diagnostic, exit_code, is_standard_stream, note, parse_arguments};
use comber_tools::input::{InputFile, compile_error};
use comber_tools::output::write_output;
use rayon::prelude::*;

use flags::{Flags, Style};

const TOOL: &str = "comber-llc";

fn main() -> ExitCode {
    exit_code(run(&parse_arguments()))
}

fn run(flags: &Flags) -> Result<(), Diagnostic> {
    flags.check_outputs()?;
    if let Some(threads) = flags.threads {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.get()).use_current_thread();
        pool.build_global().map_err(|error| Diagnostic::new(TOOL, error))?;
    }
    let libraries = InputFile::read_all(&flags.library)?;
    let modules = flags.modules();
    // Threads start at the first parallel call, so one module pays for none.
    let results = match &modules[..] {
        [module] => vec![compile(&mut Compiler::new(), flags, module, &libraries)],
        _ => compile_in_parallel(flags, &modules, &libraries),
    };
    let mut kernels = Vec::new();
    let mut errors = Vec::new();
    for result in results {
        match result {
            Ok(output) => {
                note(&output.trace.listings);
                if !output.trace.times.is_empty() {
                    note(report::pass_times(&output.trace.times));
                }
                kernels.extend(output.kernels);
            }
            Err(error) => errors.push(error),
        }
    }
    Diagnostic::fail_if_any(errors)?;
    report_resources(flags, &kernels)
}

/// Compiles each module with a compiler that another has left, so that there are no more of them than threads.
fn compile_in_parallel(
    flags: &Flags,
    modules: &[&[PathBuf]],
    libraries: &[InputFile],
) -> Vec<Result<Output, Diagnostic>> {
    let idle: Mutex<Vec<Compiler>> = Mutex::default();
    let lock = || idle.lock().expect("nothing panics while it holds the lock");
    let compile_one = |module: &&[PathBuf]| {
        let mut compiler = lock().pop().unwrap_or_default();
        let result = compile(&mut compiler, flags, module, libraries);
        lock().push(compiler);
        result
    };
    modules.par_iter().map(compile_one).collect()
}

/// The report goes to standard output, unless code goes there.
fn report_resources(flags: &Flags, kernels: &[KernelResources]) -> Result<(), Diagnostic> {
    let resources = match flags.resources {
        Some(Style::Table) => report::resource_table(kernels),
        Some(Style::Json) => report::resource_json(kernels),
        None => return Ok(()),
    };
    if flags.outputs().iter().any(|path| is_standard_stream(path)) {
        note(resources);
        return Ok(());
    }
    write_output(Path::new("-"), resources.as_bytes())
}

/// Compiles one module and writes its file. What is returned has the reports, and no bytes.
fn compile(
    compiler: &mut Compiler,
    flags: &Flags,
    paths: &[PathBuf],
    libraries: &[InputFile],
) -> Result<Output, Diagnostic> {
    let files = InputFile::read_all(paths)?;
    let inputs: Vec<Input> = files.iter().chain(libraries).map(InputFile::as_input).collect();
    let options = flags.options(&paths[0]);
    let mut output = compiler.compile_linked(&inputs, &options).map_err(|error| compile_error(&inputs, &error))?;
    let bytes = std::mem::take(&mut output.bytes);
    if let Some(path) = flags.output(&paths[0]) {
        write_output(&path, &bytes)?;
    }
    Ok(output)
}
