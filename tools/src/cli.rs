//! What the tools share with LLVM's: how flags are spelled, where input is, and how errors look.

use std::ffi::OsString;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use clap::{Command, Parser};
use comber_mir::Loc;
use comber_reader::limits::INPUT_SIZE;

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
        let Some(flag) = argument.to_str().filter(|word| word.starts_with('-') && *word != "-") else {
            respelled.push(argument);
            continue;
        };
        let flag = flag.strip_prefix("--").unwrap_or(&flag[1..]);
        if flag.is_empty() {
            respelled.push(argument);
            break;
        }
        let name = flag.split('=').next().unwrap_or(flag);
        let long = command.get_arguments().find(|known| known.get_long() == Some(name));
        // A letter is a short flag, and so is a letter with a number joined to it, as in `-O2`.
        let is_short = name.chars().skip(1).all(|letter| letter.is_ascii_digit());
        let mut word = OsString::from(format!("{}{flag}", if is_short { "-" } else { "--" }));
        let needs_value = long.is_some_and(|known| known.get_action().takes_values() && !known.is_require_equals_set());
        if let Some(value) = (needs_value && name == flag).then(|| arguments.next()).flatten() {
            word.push("=");
            word.push(value);
        }
        respelled.push(word);
    }
    respelled.extend(arguments);
    respelled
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

    /// Several errors, one after the other, if there are any.
    pub fn join(errors: impl IntoIterator<Item = Diagnostic>) -> Option<Self> {
        errors.into_iter().reduce(|all, next| Diagnostic { text: all.text + "\n" + &next.text, ..all })
    }
}

/// The name by which messages call a file, and its bytes or all of standard input.
pub fn read_bytes(path: &Path) -> Result<(String, Vec<u8>), Diagnostic> {
    let (name, bytes) = if is_standard_stream(path) {
        ("<stdin>".to_owned(), read_limited(io::stdin(), 0))
    } else {
        (path.display().to_string(), read_file(path))
    };
    let bytes = bytes.map_err(|error| Diagnostic::new(&name, error))?;
    Ok((name, bytes))
}

/// A file's bytes, within the limit on any input.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    read_limited(&file, file.metadata()?.len())
}

fn read_limited(source: impl Read, expected_len: u64) -> io::Result<Vec<u8>> {
    let (most, mut bytes) = (INPUT_SIZE as u64, Vec::new());
    if expected_len <= most {
        bytes.reserve_exact(expected_len as usize);
        if source.take(most + 1).read_to_end(&mut bytes)? <= INPUT_SIZE {
            return Ok(bytes);
        }
    }
    Err(io::Error::other(format!("an input of more than {INPUT_SIZE} bytes is not supported")))
}

/// An error in reading or compiling these inputs, placed in the one that it is about.
pub fn compile_error(inputs: &[comber_reader::Input], error: &comber_mir::Error) -> Diagnostic {
    let (index, loc) = comber_reader::locate(inputs, error.loc).unwrap_or((0, Loc::NONE));
    match inputs[index].as_text() {
        Ok(text) if !inputs[index].is_bitcode() => {
            Input { name: inputs[index].name().to_owned(), text: text.to_owned() }.error_at(loc, error)
        }
        _ => Diagnostic::new(inputs[index].place(loc), error),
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

/// A text file, or all of standard input.
pub struct Input {
    name: String,
    pub text: String,
}

impl Input {
    pub fn read(path: &Path) -> Result<Input, Diagnostic> {
        read_bytes(path).and_then(|(name, bytes)| Input::from_bytes(name, bytes))
    }

    pub fn from_bytes(name: String, bytes: Vec<u8>) -> Result<Input, Diagnostic> {
        let text = String::from_utf8(bytes)
            .map_err(|error| Diagnostic::new(&name, format_args!("the input is not UTF-8 text: {error}")))?;
        Ok(Input { text, name })
    }

    /// `FILE:LINE:COLUMN: error: MESSAGE`, then that line with the place marked.
    pub fn error_at(&self, loc: Loc, message: impl Display) -> Diagnostic {
        let Some((line, column)) = loc.line_and_column(&self.text) else { return Diagnostic::new(&self.name, message) };
        let at = loc.0 as usize;
        let start = self.text[..at].rfind('\n').map_or(0, |newline| newline + 1);
        self.excerpt((line, column), self.text[start..].lines().next().unwrap_or_default(), at - start, message)
    }

    /// Like [`Input::error_at`], for many errors: each has a line, a column in bytes, and a message.
    pub fn errors_at(&self, errors: impl Iterator<Item = (usize, usize, String)>) -> Diagnostic {
        let lines: Vec<&str> = self.text.trim_start_matches('\u{feff}').lines().collect();
        let show = |(line, column, message): (usize, usize, String)| {
            self.excerpt((line, column), lines.get(line - 1).unwrap_or(&""), column - 1, message).text
        };
        Diagnostic { text: errors.map(show).collect::<Vec<_>>().join("\n"), exit_code: BAD_INPUT }
    }

    fn excerpt(&self, (line, column): (usize, usize), text: &str, mark: usize, message: impl Display) -> Diagnostic {
        let mark = text.floor_char_boundary(mark);
        let snippet = Snippet::source(text).line_start(line).annotation(AnnotationKind::Primary.span(mark..mark));
        let excerpt = Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]);
        Diagnostic::new(format_args!("{}:{line}:{column}", self.name), format_args!("{message}\n{excerpt}"))
    }
}

/// Where output goes without `-o`: beside the input, with this extension in place of its known one.
pub fn default_output(input: &Path, known_extensions: &[&str], extension: &str) -> PathBuf {
    match input.extension() {
        _ if is_standard_stream(input) => input.to_owned(),
        Some(old) if known_extensions.iter().any(|known| old == *known) => input.with_extension(extension),
        _ => input.with_added_extension(extension),
    }
}
