//! What the tools share with LLVM's: how flags are spelled, and how errors end a process.

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::{Command, Parser};

/// Parses the process's arguments. A wrong command line ends the process with exit code 2.
pub fn parse_arguments<P: Parser>() -> P {
    let command = P::command();
    let arguments = respell(&command, std::env::args_os());
    P::from_arg_matches(&command.get_matches_from(arguments)).unwrap_or_else(|error| error.exit())
}

/// Any flag takes one dash or two, and its value may follow as a word of its own even if that starts with a dash.
fn respell(command: &Command, mut arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut respelled: Vec<OsString> = arguments.next().into_iter().collect();
    while let Some(argument) = arguments.next() {
        if argument == "--" {
            respelled.push(argument);
            break;
        }
        let Some(flag) = argument.to_str().and_then(without_dashes) else {
            respelled.push(argument);
            continue;
        };
        let mut word = OsString::from(if is_short(flag) { "-" } else { "--" });
        word.push(flag);
        if needs_value(command, flag)
            && let Some(value) = arguments.next()
        {
            word.push("=");
            word.push(value);
        }
        respelled.push(word);
    }
    respelled.extend(arguments);
    respelled
}

/// What follows the dashes of a flag. A lone dash is no flag.
fn without_dashes(word: &str) -> Option<&str> {
    if word == "-" {
        return None;
    }
    word.strip_prefix("--").or_else(|| word.strip_prefix('-'))
}

/// A letter is a short flag, and so is a letter with a number joined to it, as in `-O2`.
fn is_short(flag: &str) -> bool {
    let name = flag.split('=').next().unwrap_or(flag);
    name.chars().skip(1).all(|letter| letter.is_ascii_digit())
}

/// Whether this is the bare name of a long flag that takes its value from the next word.
fn needs_value(command: &Command, flag: &str) -> bool {
    let known = command.get_arguments().find(|known| known.get_long() == Some(flag));
    known.is_some_and(|known| known.get_action().takes_values() && !known.is_require_equals_set())
}

/// Whether a path stands for standard input or output.
pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// A complete message for standard error.
#[derive(Debug, thiserror::Error)]
#[error("{text}")]
pub struct Diagnostic {
    text: String,
    exit_code: u8,
}

const BAD_INPUT: u8 = 1;
const WRONG_COMMAND_LINE: u8 = 2;

impl Diagnostic {
    /// An error that belongs to a file, or to the tool, as a whole.
    pub fn new(subject: impl Display, message: impl Display) -> Self {
        Diagnostic { text: format!("{subject}: error: {message}"), exit_code: BAD_INPUT }
    }

    /// The same error, as a fault of the command line.
    pub fn in_command_line(self) -> Self {
        Diagnostic { exit_code: WRONG_COMMAND_LINE, ..self }
    }

    /// Fails with all the errors, one after the other, if there are any.
    pub fn fail_if_any(errors: impl IntoIterator<Item = Diagnostic>) -> Result<(), Diagnostic> {
        let mut errors = errors.into_iter();
        let Some(mut all) = errors.next() else { return Ok(()) };
        for next in errors {
            all.text.push('\n');
            all.text += &next.text;
        }
        Err(all)
    }
}

/// Writes to standard error. If that is closed, there is nowhere to say so.
pub fn note(text: impl Display) {
    _ = write!(io::stderr().lock(), "{text}");
}

/// Reports how a tool's work ended.
pub fn exit_code(result: Result<(), Diagnostic>) -> ExitCode {
    let Err(diagnostic) = result else { return ExitCode::SUCCESS };
    note(format_args!("{diagnostic}\n"));
    ExitCode::from(diagnostic.exit_code)
}
