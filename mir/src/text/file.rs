//! The YAML shell of a MIR file.
//!
//! It is cut into documents, and those into their top-level keys, by indentation alone. That keeps each part a slice of
//! the source, to carry through or to locate an error in.

use std::fmt::{self, Write};

use saphyr_parser::{Event, Parser};

use super::Printer;
use super::scan::end_of;
use crate::{Error, Loc, Result};

const BYTE_ORDER_MARK: char = '\u{feff}';
const REGISTERS: &str = "registers";

/// A MIR file, cut into its parts. No body has been parsed yet.
pub struct MirFile<'s> {
    /// The embedded module of LLVM IR, still indented.
    pub ir: Option<&'s str>,
    /// One for each function.
    pub documents: Vec<Document<'s>>,
}

/// One function's document.
pub struct Document<'s> {
    /// The function's name.
    pub name: String,
    /// Where the document starts.
    pub loc: Loc,
    pub(super) source: &'s str,
    pub(super) body: &'s str,
    /// The text of each top-level key but `body` and `registers`.
    sections: Vec<&'s str>,
    /// Each scalar outside a sequence, by its keys joined with dots.
    values: Entries,
    pub(super) registers: Vec<Entries>,
}

/// Keys with their values. The key of a sequence is there once for each item.
#[derive(Default)]
pub(super) struct Entries(Vec<(String, String)>);

impl Entries {
    fn all<'e>(&'e self, wanted: &str) -> impl Iterator<Item = &'e str> {
        self.0.iter().filter(move |(key, _)| key == wanted).map(|(_, value)| value.as_str())
    }

    /// It is empty if the key is missing.
    pub fn get(&self, wanted: &str) -> &str {
        self.all(wanted).next().unwrap_or("")
    }
}

/// A collection that the YAML parser is within.
enum Open {
    /// With the key whose value comes next, once that has been read.
    Mapping(Option<String>),
    Sequence,
}

impl Open {
    fn key(&self) -> Option<&str> {
        match self {
            Open::Mapping(key) => key.as_deref(),
            Open::Sequence => None,
        }
    }
}

fn end_value(open: &mut [Open]) {
    if let [.., Open::Mapping(key)] = open {
        *key = None;
    }
}

/// Where a slice of `source` starts in it.
pub(super) fn loc_in(source: &str, part: &str) -> Loc {
    Loc((part.as_ptr() as usize).wrapping_sub(source.as_ptr() as usize) as u32)
}

/// Cuts `text` before each line that passes a test.
fn split_before(text: &str, starts_part: impl Fn(&str) -> bool) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive('\n').filter(|line| starts_part(line)) {
        let end = loc_in(text, line).0 as usize;
        parts.push(&text[start..end]);
        start = end;
    }
    parts.push(&text[start..]);
    parts
}

fn after_first_line(text: &str) -> &str {
    text.split_once('\n').map_or(end_of(text), |(_, rest)| rest)
}

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#')
}

/// Whether a line is neither empty nor a comment of YAML's.
pub(super) fn is_significant(line: &str) -> bool {
    !line.trim().is_empty() && !is_comment(line)
}

/// Whether a text starts with the line that starts or ends a document.
fn starts_with_marker(text: &str) -> bool {
    text.starts_with("---") || text.starts_with("...")
}

impl<'s> MirFile<'s> {
    /// Reads the YAML around the bodies.
    pub fn parse(source: &'s str) -> Result<Self> {
        if let Some((at, _)) = source.match_indices('\r').find(|&(at, _)| !source[at..].starts_with("\r\n")) {
            return Err(Error::new(Loc(at as u32), "a line ends in CR alone; save the file with LF or CRLF"));
        }
        let mut file = MirFile { ir: None, documents: Vec::new() };
        for part in split_before(source.trim_start_matches(BYTE_ORDER_MARK), starts_with_marker) {
            let first_line = part.lines().next().unwrap_or("");
            let is_literal = first_line.strip_prefix("---").is_some_and(|rest| rest.trim_start().starts_with('|'));
            let content = if starts_with_marker(part) { after_first_line(part) } else { part };
            if is_literal {
                file.ir = Some(split_before(content, |line| line.starts_with('#'))[0]);
            } else if content.lines().any(is_significant) {
                file.documents.push(Document::parse(source, content)?);
            }
        }
        Ok(file)
    }

    /// Where the embedded IR starts in the source, which was given to [`Self::parse`].
    pub fn ir_loc(&self, source: &str) -> Loc {
        self.ir.map_or(Loc(0), |ir| loc_in(source, ir))
    }
}

impl<'s> Document<'s> {
    fn parse(source: &'s str, text: &'s str) -> Result<Self> {
        let mut document = Document {
            name: String::new(),
            loc: loc_in(source, text),
            source,
            body: end_of(text),
            sections: Vec::new(),
            values: Entries::default(),
            registers: Vec::new(),
        };
        let indent = text.lines().find(|line| is_significant(line)).map_or("", indent_of);
        let is_key = |line: &str| line.strip_prefix(indent).is_some_and(|rest| rest.starts_with(char::is_alphabetic));
        for section in split_before(text, is_key) {
            let key = section.split(':').next().unwrap_or("").trim();
            if key == "body" {
                document.body = after_first_line(section);
                continue;
            }
            document.read_values(section)?;
            if key != REGISTERS && is_key(section) {
                document.sections.push(section);
            }
        }
        let Some(name) = document.value("name") else {
            return Err(Error::new(document.loc, "a function of a MIR file needs a `name`"));
        };
        document.name = name.to_owned();
        Ok(document)
    }

    fn read_values(&mut self, section: &str) -> Result<()> {
        let mut open: Vec<Open> = Vec::new();
        for event in Parser::new_from_str(section) {
            let (event, _) = event.map_err(|error| {
                let offset = section.char_indices().nth(error.marker().index()).map_or(0, |(offset, _)| offset);
                Error::new(loc_in(self.source, &section[offset..]), error.info())
            })?;
            match event {
                Event::Scalar(text, ..) => self.read_scalar(text.into_owned(), &mut open),
                Event::MappingStart(..) => {
                    if matches!(&open[..], [outer, _] if outer.key() == Some(REGISTERS)) {
                        self.registers.push(Entries::default());
                    }
                    open.push(Open::Mapping(None));
                }
                Event::SequenceStart(..) => open.push(Open::Sequence),
                Event::MappingEnd | Event::SequenceEnd => {
                    open.pop();
                    end_value(&mut open);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn read_scalar(&mut self, text: String, open: &mut [Open]) {
        if let [.., Open::Mapping(key @ None)] = open {
            *key = Some(text);
            return;
        }
        if let [outer, _, Open::Mapping(Some(key)), ..] = &*open
            && outer.key() == Some(REGISTERS)
            && let Some(register) = self.registers.last_mut()
        {
            register.0.push((key.clone(), text));
        } else if let Some(keys) = open.iter().map(Open::key).collect::<Option<Vec<&str>>>() {
            self.values.0.push((keys.join("."), text));
        }
        end_value(open);
    }

    /// A scalar of the shell, such as `machineFunctionInfo.ldsSize`.
    pub fn value(&self, path: &str) -> Option<&str> {
        self.values.all(path).next()
    }

    /// Writes the document with the function that `printer` has, and with new values for some keys of the shell.
    pub fn write(&self, printer: &Printer, changes: &[(&str, String)], out: &mut String) -> fmt::Result {
        out.push_str("---\n");
        for section in &self.sections {
            let indent = indent_of(section).len();
            for line in section.lines().filter(|line| !is_comment(line)) {
                write_line(line.get(indent..).unwrap_or(""), changes, out)?;
            }
        }
        self.write_registers(printer, out)?;
        out.push_str("body: |\n");
        printer.body(out)?;
        out.write_str("...\n")
    }

    /// The entries are as they were read, but for their classes, which a pass may have changed.
    fn write_registers(&self, printer: &Printer, out: &mut String) -> fmt::Result {
        if self.registers.is_empty() {
            return Ok(());
        }
        let classes = printer.classes_by_name();
        writeln!(out, "{REGISTERS}:")?;
        for entry in &self.registers {
            let id = entry.get("id");
            let class = classes.get(id).copied().unwrap_or(entry.get("class"));
            let preferred = entry.get("preferred-register");
            let flags = entry.all("flags").collect::<Vec<_>>().join(", ");
            writeln!(out, "  - {{ id: {id}, class: {class}, preferred-register: '{preferred}', flags: [ {flags} ] }}")?;
        }
        Ok(())
    }
}

fn write_line(line: &str, changes: &[(&str, String)], out: &mut String) -> fmt::Result {
    let own_key = line.split_once(':').map(|(key, _)| key.trim_start());
    match changes.iter().find(|&&(key, _)| Some(key) == own_key) {
        Some((key, value)) => writeln!(out, "{}{key}: {value}", indent_of(line)),
        None => writeln!(out, "{line}"),
    }
}
