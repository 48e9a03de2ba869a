//! `comber-mc`: assembles and links AMDGPU assembly, and disassembles bytes and objects.

mod bytes;
mod flags;

use std::process::ExitCode;

use comber_amdgpu_mc::code_object::{Assembled, assemble_with, disassemble};
use comber_tools::cli::{Diagnostic, exit_code, is_standard_stream, parse_arguments};
use comber_tools::input::{InputFile, report_assembly_errors};
use comber_tools::output::{check_outputs, write_output};

use flags::Flags;

const ELF_MAGIC: &[u8] = b"\x7fELF";

fn main() -> ExitCode {
    exit_code(run(&parse_arguments()))
}

fn run(flags: &Flags) -> Result<(), Diagnostic> {
    check_outputs([&flags.input], &flags.output())?;
    let file = InputFile::read(&flags.input)?;
    if file.bytes.starts_with(ELF_MAGIC) { translate_object(flags, &file) } else { translate_text(flags, &file) }
}

fn translate_object(flags: &Flags, file: &InputFile) -> Result<(), Diagnostic> {
    if !flags.disassemble {
        return Err(Diagnostic::new(&file.name, "this is an object; use -disassemble to read it"));
    }
    let text = disassemble(&file.bytes, &flags.features()).map_err(|error| Diagnostic::new(&file.name, error))?;
    if let Some(path) = flags.output() {
        write_output(&path, text.as_bytes())?;
    }
    Ok(())
}

fn translate_text(flags: &Flags, file: &InputFile) -> Result<(), Diagnostic> {
    let text = file.text()?;
    let (subtarget, abi) = flags.target(text).map_err(|message| Diagnostic::new("comber-mc", message))?;
    let Assembled { bytes, errors } = if flags.disassemble {
        bytes::disassemble(text, &subtarget, flags.show_encoding)
    } else {
        assemble_with(text, &subtarget, abi, flags.product(), flags.halves())
    };
    // Standard output gets the good lines of a bad file, as from llvm-mc. A file is written only on success.
    if let Some(path) = flags.output()
        && (errors.is_empty() || is_standard_stream(&path))
    {
        write_output(&path, &bytes)?;
    }
    report_assembly_errors(&file.name, text, &errors)
}
