//! `comber-llc`: compiles LLVM IR to AMDGPU assembly, objects and code objects.

mod flags;
mod report;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use comber_target_amdgpu::compile;
use comber_tools::cli::{Diagnostic, Input, is_standard_stream, parse_arguments, write_output};

use flags::{Flags, Style};

const TOOL: &str = "comber-llc";

fn main() -> ExitCode {
    match run(&parse_arguments()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(diagnostic) => {
            note(&format!("{diagnostic}\n"));
            ExitCode::FAILURE
        }
    }
}

/// If standard error is closed, there is nowhere to say so.
fn note(text: &str) {
    _ = std::io::stderr().write_all(text.as_bytes());
}

fn run(flags: &Flags) -> Result<(), Diagnostic> {
    if let Some(architecture) = flags.march.as_ref().filter(|architecture| *architecture != "amdgcn") {
        return Err(Diagnostic::new(TOOL, format_args!("architecture `{architecture}` is not supported")));
    }
    let (input, options) = (Input::read(&flags.input)?, flags.options());
    let output = compile(&input.text, &options).map_err(|error| input.error_at(error.loc, &error.message))?;
    note(&output.trace.listings);
    if options.instrumentation.time_passes {
        note(&report::pass_times(&output.trace.times));
    }
    let path = flags.output();
    if let Some(path) = &path {
        write_output(path, &output.bytes)?;
    }
    let resources = match flags.resources {
        Some(Style::Table) => report::resource_table(&output.kernels),
        Some(Style::Json) => report::resource_json(&output.kernels),
        None => return Ok(()),
    };
    if path.is_some_and(|path| is_standard_stream(&path)) {
        note(&resources);
        return Ok(());
    }
    write_output(Path::new("-"), resources.as_bytes())
}
