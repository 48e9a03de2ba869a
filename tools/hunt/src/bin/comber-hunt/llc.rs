//! Compiles with LLVM's own back end and linker.

use std::io::{self, Write};
use std::process::{Command, Output, Stdio};

use comber_hunt::{Failure, Setup};

pub fn compile(source: &str, setup: &Setup) -> Result<Vec<u8>, Failure> {
    let flags = setup.to_string();
    let object = filter(Command::new("llc-22").args(flags.split(' ')).arg("-filetype=obj"), source.as_bytes())?;
    filter(Command::new("ld.lld-22").args(["-shared", "--threads=1", "/dev/stdin", "-o", "-"]), &object)
}

/// What a tool makes of its input, or the first line of its complaint.
fn filter(command: &mut Command, input: &[u8]) -> Result<Vec<u8>, Failure> {
    // Naming the frames of a crash takes seconds.
    command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
    let program = command.get_program().to_owned();
    let output = run(command, input).map_err(|error| Failure::Compile(format!("{}: {error}", program.display())))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let message = String::from_utf8_lossy(&output.stderr);
    Err(Failure::Compile(format!("{}: {}", output.status, message.lines().next().unwrap_or_default())))
}

/// Runs a tool that reads all its input before it writes.
fn run(command: &mut Command, input: &[u8]) -> io::Result<Output> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    child.stdin.take().expect("standard input is piped").write_all(input)?;
    child.wait_with_output()
}
