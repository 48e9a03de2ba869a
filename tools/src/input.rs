//! Input files, and errors that point into them.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use comber::{Error, Input, Loc, locate};
use comber_amdgpu_mc::code_object::AssemblyError;
use comber_reader::limits::INPUT_SIZE;

use crate::cli::{Diagnostic, is_standard_stream};

/// Some editors start a UTF-8 file with this character.
pub const BYTE_ORDER_MARK: char = '\u{feff}';

/// The whole of a file, or of standard input.
pub struct InputFile {
    /// What messages call the file.
    pub name: String,
    pub bytes: Vec<u8>,
}

impl InputFile {
    pub fn read(path: &Path) -> Result<InputFile, Diagnostic> {
        if is_standard_stream(path) {
            InputFile::new("<stdin>".to_owned(), read_limited(io::stdin(), 0))
        } else {
            InputFile::new(path.to_string_lossy().into_owned(), read_file(path))
        }
    }

    fn new(name: String, contents: io::Result<Vec<u8>>) -> Result<InputFile, Diagnostic> {
        let bytes = contents.map_err(|error| Diagnostic::new(&name, error))?;
        Ok(InputFile { name, bytes })
    }

    pub fn read_all(paths: &[PathBuf]) -> Result<Vec<InputFile>, Diagnostic> {
        paths.iter().map(|path| InputFile::read(path)).collect()
    }

    pub fn as_input(&self) -> Input<'_> {
        Input::new(&self.name, &self.bytes)
    }

    pub fn text(&self) -> Result<&str, Diagnostic> {
        str::from_utf8(&self.bytes)
            .map_err(|error| Diagnostic::new(&self.name, format_args!("the input is not UTF-8 text: {error}")))
    }
}

/// A file's bytes, within the limit on any input.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    read_limited(&file, file.metadata()?.len())
}

fn read_limited(source: impl Read, expected_len: u64) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::other(format!("an input of more than {INPUT_SIZE} bytes is not supported"));
    let most = INPUT_SIZE as u64;
    if expected_len > most {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(expected_len as usize);
    source.take(most + 1).read_to_end(&mut bytes)?;
    if bytes.len() > INPUT_SIZE {
        return Err(too_large());
    }
    Ok(bytes)
}

/// An error in reading or compiling these inputs, placed in the one that it is about.
pub fn compile_error(inputs: &[Input], error: &Error) -> Diagnostic {
    let (index, loc) = locate(inputs, error.loc).unwrap_or((0, Loc::NONE));
    let input = &inputs[index];
    let text = match input.as_text() {
        Ok(text) if !input.is_bitcode() => text,
        _ => return Diagnostic::new(input.place(loc), error),
    };
    let Some((line, column)) = loc.line_and_column(text) else { return Diagnostic::new(input.name(), error) };
    let offset = loc.0 as usize;
    let line_start = text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
    let line_text = text[line_start..].lines().next().unwrap_or_default();
    Excerpt { name: input.name(), line, column, line_text, mark: offset - line_start }.error(error)
}

/// Fails with the errors of assembling or disassembling a text, if there are any.
pub fn report_assembly_errors(name: &str, text: &str, errors: &[AssemblyError]) -> Result<(), Diagnostic> {
    if errors.is_empty() {
        return Ok(());
    }
    let lines: Vec<&str> = text.trim_start_matches(BYTE_ORDER_MARK).lines().collect();
    Diagnostic::fail_if_any(errors.iter().map(|&AssemblyError { line, column, ref message }| {
        let line_text = lines.get(line - 1).copied().unwrap_or_default();
        Excerpt { name, line, column, line_text, mark: column - 1 }.error(message)
    }))
}

/// A place in a text file, with the line that it is in.
struct Excerpt<'t> {
    name: &'t str,
    line: usize,
    column: usize,
    line_text: &'t str,
    /// The offset of the place in `line_text`, in bytes.
    mark: usize,
}

impl Excerpt<'_> {
    /// Gives `FILE:LINE:COLUMN: error: MESSAGE`, and then the line with the place marked.
    fn error(&self, message: impl Display) -> Diagnostic {
        let mark = self.line_text.floor_char_boundary(self.mark);
        let annotation = AnnotationKind::Primary.span(mark..mark);
        let snippet = Snippet::source(self.line_text).line_start(self.line).annotation(annotation);
        let drawing = Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]);
        let place = format!("{}:{}:{}", self.name, self.line, self.column);
        Diagnostic::new(place, format_args!("{message}\n{drawing}"))
    }
}
