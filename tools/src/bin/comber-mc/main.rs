//! `comber-mc`: assembles and links AMDGPU assembly, and disassembles bytes and objects.

mod bytes;
mod flags;

use std::process::ExitCode;

use comber_amdgpu_mc::code_object::{Assembled, assemble_with, disassemble};
use comber_tools::cli::{Diagnostic, Input, exit_code, is_standard_stream, parse_arguments, read_bytes};
use comber_tools::output::{check_outputs, write_output};

use flags::Flags;

const ELF_MAGIC: &[u8] = b"\x7fELF";

fn main() -> ExitCode {
    exit_code(run(&parse_arguments()))
}

fn run(flags: &Flags) -> Result<(), Diagnostic> {
    check_outputs([&flags.input], &flags.output())?;
    let (name, file) = read_bytes(&flags.input)?;
    if file.starts_with(ELF_MAGIC) {
        if !flags.disassemble {
            return Err(Diagnostic::new(name, "this is an object; use -disassemble to read it"));
        }
        let text = disassemble(&file, &flags.features()).map_err(|error| Diagnostic::new(name, error))?;
        return flags.output().map_or(Ok(()), |path| write_output(&path, text.as_bytes()));
    }
    let input = Input::from_bytes(name, file)?;
    let (subtarget, abi) = flags.target(&input.text).map_err(|message| Diagnostic::new("comber-mc", message))?;
    let Assembled { bytes, errors } = if flags.disassemble {
        bytes::disassemble(&input.text, &subtarget, flags.show_encoding)
    } else {
        assemble_with(&input.text, &subtarget, abi, flags.product(), flags.halves())
    };
    // Standard output gets the good lines of a bad file, as from llvm-mc. A file is written only on success.
    if let Some(path) = flags.output().filter(|path| errors.is_empty() || is_standard_stream(path)) {
        write_output(&path, &bytes)?;
    }
    if errors.is_empty() {
        return Ok(());
    }
    Err(input.errors_at(errors.into_iter().map(|error| (error.line, error.column, error.message))))
}
