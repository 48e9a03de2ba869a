//! Splits text into lines, drops comments, and finds the ends of blocks.

use std::borrow::Cow;

use crate::asm::is_word_letter;

/// A place in the file.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub(super) line: usize,
    pub(super) column: usize,
    /// The text comes from a macro, and this is where that was invoked.
    pub(super) is_expansion: bool,
}

impl Position {
    pub(super) fn line(line: usize) -> Position {
        Position { line, column: 1, is_expansion: false }
    }

    pub(super) fn at(self, column: usize) -> Position {
        if self.is_expansion { self } else { Position { column, ..self } }
    }

    pub(super) fn below(self, lines: usize) -> Position {
        if self.is_expansion { self } else { Position::line(self.line + lines) }
    }
}

#[derive(Clone)]
pub(super) struct Lines<'a> {
    pub(super) rest: &'a str,
    /// Where the next line is.
    pub(super) position: Position,
    open_comment: Option<Position>,
}

impl<'a> Lines<'a> {
    pub(super) fn new(text: &'a str, position: Position) -> Lines<'a> {
        Lines { rest: text, position, open_comment: None }
    }

    /// The next line as it is.
    pub(super) fn next_line(&mut self) -> Option<(Position, &'a str)> {
        if self.rest.is_empty() {
            return None;
        }
        let (line, rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
        let position = self.position;
        self.rest = rest;
        self.position = position.below(1);
        Some((position, line.trim_ascii_end()))
    }

    /// The next line without its comments. What is left keeps its columns.
    pub(super) fn next_statement(&mut self) -> Option<(Position, Cow<'a, str>)> {
        let (position, mut line) = self.next_line()?;
        let mut code = String::new();
        loop {
            if self.open_comment.is_some() {
                let Some(end) = line.find("*/") else { break };
                code.extend(std::iter::repeat_n(' ', end + 2));
                line = &line[end + 2..];
                self.open_comment = None;
            }
            let (before, comment) = line.split_at(comment_start(line));
            if code.is_empty() && !comment.starts_with("/*") {
                return Some((position, before.trim_ascii_end().into()));
            }
            code.push_str(before);
            let Some(inside) = comment.strip_prefix("/*") else { break };
            line = inside;
            self.open_comment = Some(position.at(code.len() + 1));
            code.push_str("  ");
        }
        code.truncate(code.trim_ascii_end().len());
        Some((position, code.into()))
    }

    /// Where a comment starts that has not ended.
    pub(super) fn open_comment(&self) -> Option<Position> {
        self.open_comment
    }

    /// Takes the lines up to one of `closers`, and that one too. `openers` start nested blocks.
    pub(super) fn block(&mut self, openers: &[&str], closers: &[&str]) -> Option<Lines<'a>> {
        let start = self.clone();
        let mut depth = 0usize;
        loop {
            let length = start.rest.len() - self.rest.len();
            let (_, line) = self.next_statement()?;
            let word = first_name(line.trim_ascii_start());
            let is_among = |words: &[&str]| words.iter().any(|other| other.eq_ignore_ascii_case(word));
            if is_among(openers) {
                depth += 1;
            } else if is_among(closers) {
                if depth == 0 {
                    return Some(Lines { rest: &start.rest[..length], ..start });
                }
                depth -= 1;
            }
        }
    }
}

/// Where the first CR is that no LF follows. After a comment, it would hide the next line.
pub(super) fn lone_return(text: &str) -> Option<Position> {
    let (at, _) = text.match_indices('\r').find(|&(at, _)| !text[at..].starts_with("\r\n"))?;
    let line_start = text[..at].rfind('\n').map_or(0, |newline| newline + 1);
    let line = text[..at].matches('\n').count() + 1;
    Some(Position::line(line).at(at - line_start + 1))
}

/// The word, or the name with its quotes, that the text starts with.
pub(super) fn first_name(text: &str) -> &str {
    match text.as_bytes() {
        [b'"', ..] => &text[..string_length(text.as_bytes())],
        bytes => &text[..bytes.iter().take_while(|letter| is_word_letter(**letter)).count()],
    }
}

/// The length of the string that the text starts with, quotes included.
pub(super) fn string_length(text: &[u8]) -> usize {
    let mut at = 1;
    while at < text.len() && text[at] != text[0] {
        let is_escape = text[at] == b'\\';
        at += if is_escape { 2 } else { 1 };
    }
    text.len().min(at + 1)
}

/// Where the line's first comment starts, or its length.
fn comment_start(line: &str) -> usize {
    let bytes = line.as_bytes();
    let mut at = 0;
    if line.trim_ascii_start().starts_with('#') {
        return 0;
    }
    while let Some(distance) = bytes[at..].iter().position(|letter| matches!(letter, b';' | b'/' | b'"' | b'\'')) {
        at += distance;
        at += match &bytes[at..] {
            [b';', ..] | [b'/', b'/' | b'*', ..] => return at,
            [b'"', ..] => string_length(&bytes[at..]),
            [b'\'', _, b'\'', ..] => 3,
            _ => 1,
        };
    }
    line.len()
}

/// A line of YAML without the assembler's comments, which start outside quotes and at the start of a word.
pub(super) fn yaml_line(line: &str) -> &str {
    let bytes = line.as_bytes();
    let mut at = 0;
    while at < bytes.len() {
        let starts_word = at == 0 || bytes[at - 1].is_ascii_whitespace();
        at += match &bytes[at..] {
            [b';', ..] | [b'/', b'/', ..] if starts_word => return &line[..at],
            [b'"', ..] => string_length(&bytes[at..]),
            [b'\'', rest @ ..] => 2 + rest.iter().take_while(|letter| **letter != b'\'').count(),
            _ => 1,
        };
    }
    line
}
