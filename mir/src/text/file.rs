//! The YAML shell of a MIR file.
//!
//! It is cut into documents, and those into their top-level keys, by indentation alone. That keeps each part a slice of
//! the source, to carry through or to locate an error in.

use std::fmt::{self, Write};

use saphyr_parser::{Event, Parser};

use super::Printer;
use crate::{Error, Loc, Result};

pub struct MirFile<'s> {
    /// The embedded module of LLVM IR, still indented.
    pub ir: Option<&'s str>,
    pub documents: Vec<Document<'s>>,
}

/// One function's document.
pub struct Document<'s> {
    pub name: String,
    pub loc: Loc,
    pub(super) source: &'s str,
    pub(super) body: &'s str,
    /// The text of each top-level key but `body` and `registers`.
    sections: Vec<&'s str>,
    /// Each scalar outside a sequence, by its keys joined with dots.
    values: Vec<(String, String)>,
    /// The keys and values of each entry of `registers`.
    pub(super) registers: Vec<Vec<(String, String)>>,
}

/// An open mapping, with the key whose value comes next; or an open sequence.
enum Open {
    Mapping(Option<String>),
    Sequence,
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
    let starts = text.split_inclusive('\n').filter(|line| starts_part(line)).map(|line| loc_in(text, line).0 as usize);
    let bounds: Vec<usize> = [0].into_iter().chain(starts).chain([text.len()]).collect();
    bounds.windows(2).map(|pair| &text[pair[0]..pair[1]]).collect()
}

fn after_first_line(text: &str) -> &str {
    text.split_once('\n').map_or(&text[text.len()..], |(_, rest)| rest)
}

impl<'s> MirFile<'s> {
    pub fn parse(source: &'s str) -> Result<Self> {
        if let Some((at, _)) = source.match_indices('\r').find(|&(at, _)| !source[at..].starts_with("\r\n")) {
            return Err(Error::new(Loc(at as u32), "a line ends in CR alone; save the file with LF or CRLF"));
        }
        let mut file = MirFile { ir: None, documents: Vec::new() };
        for part in split_before(source.trim_start_matches('\u{feff}'), |line| {
            line.starts_with("---") || line.starts_with("...")
        }) {
            let marker = part.lines().next().unwrap_or("");
            let content =
                if marker.starts_with("---") || marker.starts_with("...") { after_first_line(part) } else { part };
            if marker.strip_prefix("---").is_some_and(|rest| rest.trim_start().starts_with('|')) {
                file.ir = split_before(content, |line| line.starts_with('#')).first().copied();
            } else if content.lines().map(str::trim).any(|line| !line.is_empty() && !line.starts_with('#')) {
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
        let (loc, body) = (loc_in(source, text), &text[text.len()..]);
        let (sections, values, registers) = Default::default();
        let mut document = Document { name: String::new(), loc, source, body, sections, values, registers };
        let significant = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
        let indent = text.lines().find(significant).map_or("", |line| &line[..line.len() - line.trim_start().len()]);
        let is_key = |line: &str| line.strip_prefix(indent).is_some_and(|rest| rest.starts_with(char::is_alphabetic));
        for section in split_before(text, is_key) {
            match section.trim_start().split(':').next().map(str::trim_end) {
                Some("body") => document.body = after_first_line(section),
                key => {
                    document.read_values(section)?;
                    document.sections.extend((key != Some("registers") && is_key(section)).then_some(section));
                }
            }
        }
        document.name = document
            .value("name")
            .ok_or_else(|| Error::new(loc, "a function of a MIR file needs a `name`"))?
            .to_owned();
        Ok(document)
    }

    fn read_values(&mut self, section: &str) -> Result<()> {
        let mut open: Vec<Open> = Vec::new();
        for event in Parser::new_from_str(section) {
            let (event, _) = event.map_err(|error| {
                let offset = section.char_indices().nth(error.marker().index()).map_or(0, |(offset, _)| offset);
                Error::new(loc_in(self.source, &section[offset..]), error.info())
            })?;
            let in_registers = matches!(open.first(), Some(Open::Mapping(Some(key))) if key == "registers");
            match (event, open.as_mut_slice()) {
                (Event::Scalar(text, ..), [.., Open::Mapping(key @ None)]) => *key = Some(text.into_owned()),
                (Event::Scalar(text, ..), [_, _, Open::Mapping(Some(key)), ..]) if in_registers => {
                    self.registers.last_mut().into_iter().for_each(|entry| entry.push((key.clone(), text.to_string())));
                    end_value(&mut open);
                }
                (Event::Scalar(text, ..), all) => {
                    let keys =
                        all.iter().map(|level| if let Open::Mapping(key) = level { key.as_deref() } else { None });
                    self.values
                        .extend(keys.collect::<Option<Vec<_>>>().map(|keys| (keys.join("."), text.into_owned())));
                    end_value(&mut open);
                }
                (Event::MappingStart(..), levels) => {
                    self.registers.extend((in_registers && levels.len() == 2).then(Vec::new));
                    open.push(Open::Mapping(None));
                }
                (Event::SequenceStart(..), _) => open.push(Open::Sequence),
                (Event::MappingEnd | Event::SequenceEnd, _) => {
                    open.pop();
                    end_value(&mut open);
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// A scalar of the shell, such as `machineFunctionInfo.ldsSize`.
    pub fn value(&self, path: &str) -> Option<&str> {
        self.values.iter().find(|(key, _)| key == path).map(|(_, value)| value.as_str())
    }

    /// Writes the document with the function that `printer` has, and with new values for some keys of the shell.
    pub fn write(&self, printer: &Printer, changes: &[(&str, String)], out: &mut String) -> fmt::Result {
        out.push_str("---\n");
        for section in &self.sections {
            let indent = section.len() - section.trim_start().len();
            for line in section.lines().filter(|line| !line.trim_start().starts_with('#')) {
                let line = line.get(indent..).unwrap_or("");
                match changes
                    .iter()
                    .find(|(key, _)| line.split_once(':').is_some_and(|(name, _)| name.trim_start() == *key))
                {
                    Some((key, value)) => {
                        writeln!(out, "{}{key}: {value}", &line[..line.len() - line.trim_start().len()])?
                    }
                    None => writeln!(out, "{line}")?,
                }
            }
        }
        self.write_registers(printer, out)?;
        out.push_str("body: |\n");
        printer.body(out)?;
        out.write_str("...\n")
    }

    /// The entries are as they were read, but for their classes, which a pass may have changed.
    fn write_registers(&self, printer: &Printer, out: &mut String) -> fmt::Result {
        let classes = printer.classes_by_name();
        out.push_str(if self.registers.is_empty() { "" } else { "registers:\n" });
        for entry in &self.registers {
            let values = |wanted: &'static str| {
                entry.iter().filter(move |(key, _)| key == wanted).map(|(_, value)| value.as_str())
            };
            let [id, class, preferred] =
                ["id", "class", "preferred-register"].map(|key| values(key).next().unwrap_or(""));
            let (class, flags) =
                (classes.get(id).copied().unwrap_or(class), values("flags").collect::<Vec<_>>().join(", "));
            writeln!(out, "  - {{ id: {id}, class: {class}, preferred-register: '{preferred}', flags: [ {flags} ] }}")?;
        }
        Ok(())
    }
}
