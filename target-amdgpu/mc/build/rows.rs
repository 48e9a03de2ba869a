//! Reads the table's text: a line that gives a profile, then an indented line for each row that shares it.

use std::fmt::Debug;

use crate::schema::{Format, Generation};

/// One instruction, with its profile's words and options copied in.
#[derive(Clone)]
pub struct Row {
    pub name: String,
    /// The rule that makes the row's opcodes.
    pub family: String,
    /// The words of the profile between the family and `|`.
    pub profile: Vec<String>,
    options: Vec<String>,
    pub columns: Vec<Option<Column>>,
}

/// What a generation says about a row.
#[derive(Clone)]
pub struct Column {
    pub format: Format,
    pub number: u32,
    pub mnemonic: String,
    /// Forms that the rules would make but the generation lacks.
    pub missing_forms: Vec<String>,
}

impl Row {
    pub fn has(&self, option: &str) -> bool {
        self.options.iter().any(|word| word == option)
    }

    /// The value of an option that is written `key=value`.
    pub fn value(&self, key: &str) -> Option<&str> {
        self.options.iter().find_map(|word| word.strip_prefix(key)?.strip_prefix('='))
    }

    pub fn list(&self, key: &str) -> Vec<String> {
        self.value(key).map(|list| list.split(',').map(String::from).collect()).unwrap_or_default()
    }

    /// A word of the profile that is a number.
    pub fn number(&self, position: usize) -> u32 {
        self.profile[position].parse().unwrap_or_else(|_| panic!("{}: word {position} is no number", self.name))
    }
}

/// A name without the lower-case suffixes that LLVM gives to copies of an instruction.
pub fn stem(name: &str) -> &str {
    let suffix = name.as_bytes().windows(2).position(|pair| pair[0] == b'_' && pair[1].is_ascii_lowercase());
    &name[..suffix.unwrap_or(name.len())]
}

/// Finds the member of an enumeration that `word` spells in snake case.
pub fn member<T: Copy + Debug>(members: &[T], word: &str) -> Option<T> {
    let word = word.replace('_', "");
    members.iter().copied().find(|member| format!("{member:?}").eq_ignore_ascii_case(&word))
}

pub fn parse(text: &str) -> Vec<Row> {
    let mut rows = Vec::new();
    let mut profile = "";
    for line in text.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#')) {
        if !line.starts_with(' ') {
            profile = line;
        } else if let Some((before, rest)) = line.split_once('{') {
            let (numbers, after) = rest.split_once('}').unwrap_or_else(|| panic!("no closing brace in `{line}`"));
            for number in numbers.split(',') {
                let dwords: u32 = number.parse().unwrap_or_else(|_| panic!("bad number in `{line}`"));
                let profile = profile.replace("{}", number).replace("{bits}", &(dwords * 32).to_string());
                rows.push(parse_row(&profile, &format!("{before}{number}{after}")));
            }
        } else {
            rows.push(parse_row(profile, line));
        }
    }
    rows
}

fn parse_row(profile: &str, line: &str) -> Row {
    let (profile, shared_options) = profile.split_once('|').unwrap_or((profile, ""));
    let mut profile = profile.split_whitespace().filter(|word| *word != "<-").map(String::from);
    let family = profile.next().unwrap_or_else(|| panic!("no profile before `{line}`"));
    let mut words = line.split_whitespace();
    let name = words.next().expect("the line is not blank");
    let mut next_column = || match family.as_str() {
        "pseudo" => "pseudo:0x0",
        _ => words.next().unwrap_or_else(|| panic!("{name} lacks a column")),
    };
    let columns = Generation::ALL.iter().map(|_| parse_column(name, next_column())).collect();
    let options = words.chain(shared_options.split_whitespace()).map(String::from).collect();
    Row { name: name.into(), family, profile: profile.collect(), options, columns }
}

/// Reads `-`, or `format:number[=mnemonic][,-form]...`.
fn parse_column(name: &str, text: &str) -> Option<Column> {
    if text == "-" {
        return None;
    }
    let mut parts = text.split(",-");
    let head = parts.next().unwrap_or(text);
    let (code, mnemonic) = head.split_once('=').unwrap_or((head, stem(name)));
    let column = code.split_once(":0x").and_then(|(format, number)| {
        Some(Column {
            format: member(Format::ALL, format)?,
            number: u32::from_str_radix(number, 16).ok()?,
            mnemonic: mnemonic.to_lowercase(),
            missing_forms: parts.map(String::from).collect(),
        })
    });
    Some(column.unwrap_or_else(|| panic!("{name}: bad column `{text}`")))
}
