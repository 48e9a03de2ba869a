//! `comber-llc`: compiles LLVM IR to AMDGPU assembly, objects and code objects, or to SPIR-V.

mod flags;
#[cfg(target_os = "linux")]
mod heap;
mod hints;
mod report;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use comber::{Input, Output, compile_linked};
use comber_tools::cli::{Diagnostic, compile_error, exit_code, is_standard_stream, note, parse_arguments, read_bytes};
use comber_tools::output::write_output;
use rayon::prelude::*;

use flags::{Flags, Style};

const TOOL: &str = "comber-llc";

/// A file's name and bytes.
type File = (String, Vec<u8>);

fn main() -> ExitCode {
    exit_code(run(&parse_arguments()))
}

fn run(flags: &Flags) -> Result<(), Diagnostic> {
    flags.check_outputs()?;
    if let Some(threads) = flags.threads {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.get()).use_current_thread();
        pool.build_global().map_err(|error| Diagnostic::new(TOOL, error))?;
    }
    let (libraries, modules) = (read_all(&flags.library)?, flags.modules());
    // Threads start at the first parallel call, so one module pays for none.
    let results = match modules[..] {
        [module] => vec![compile(flags, module, &libraries)],
        _ => modules.par_iter().map(|module| compile(flags, module, &libraries)).collect(),
    };
    let (mut kernels, mut errors) = (Vec::new(), Vec::new());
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
    Diagnostic::join(errors).map_or(Ok(()), Err)?;
    let resources = match flags.resources {
        Some(Style::Table) => report::resource_table(&kernels),
        Some(Style::Json) => report::resource_json(&kernels),
        None => return Ok(()),
    };
    if modules.iter().filter_map(|module| flags.output(&module[0])).any(|path| is_standard_stream(&path)) {
        note(resources);
        return Ok(());
    }
    write_output(Path::new("-"), resources.as_bytes())
}

fn read_all(paths: &[PathBuf]) -> Result<Vec<File>, Diagnostic> {
    paths.iter().map(|path| read_bytes(path)).collect()
}

/// Compiles one module and writes its file. What is returned has the reports, and no bytes.
fn compile(flags: &Flags, paths: &[PathBuf], libraries: &[File]) -> Result<Output, Diagnostic> {
    let files = read_all(paths)?;
    let inputs: Vec<Input> = files.iter().chain(libraries).map(|(name, bytes)| Input::new(name, bytes)).collect();
    let options = flags.options(&paths[0]);
    let mut output = compile_linked(&inputs, &options).map_err(|error| compile_error(&inputs, &error))?;
    let bytes = std::mem::take(&mut output.bytes);
    flags.output(&paths[0]).map_or(Ok(()), |path| write_output(&path, &bytes))?;
    Ok(output)
}
