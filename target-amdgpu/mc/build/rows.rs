//! Reads the table's text: a line that gives a profile, then an indented line for each row that shares it.

use std::fmt::Debug;

use crate::draft::FLAG_OPTIONS;
use crate::family::lineage;
use crate::schema::{Format, Generation};

/// The options that stand alone, besides those that set a flag.
const SWITCHES: &str = "accumulate buffer byte_sel carry-in carry-out clamp class compare-swap done dpp e64 \
    early-clobber ec from-lds gds ignores-policy indirect-dst keeps-half lane-address lds mods names-m0 no-fake16 omod \
    only-addend-mods op_sel optional-m0 prefetch reversed row_en scaled sdwa-source-only select t16 tied-only \
    truth-table twin wave32 wave64 writes-exec";
/// The options that have one value on all generations.
const SHARED_KEYS: [&str; 3] = ["defs", "uses", "operation"];
/// The options that may be given for one generation, as in `rdna3.latency=38`.
const GENERATION_KEYS: [&str; 8] = ["latency", "held", "unit", "passes", "dual", "requires", "lds", "ignores-policy"];

/// One instruction, with its profile's words and options copied in.
pub struct Row {
    pub name: String,
    /// The name of the rule that makes the row's opcodes.
    pub rule: String,
    /// The words of the profile between the rule and `|`.
    pub profile: Vec<String>,
    /// The row's own options come before its profile's, and so override them.
    options: Vec<Setting>,
    /// The columns that the row spells out. `None` takes away an instruction that would be inherited.
    columns: Vec<(Generation, Option<Column>)>,
}

/// An option of a row.
struct Setting {
    /// The generation that it is for, if it is not for all.
    generation: Option<Generation>,
    key: String,
    /// What follows `=`, if anything does.
    value: String,
}

/// How a generation encodes and spells a row.
pub struct Column {
    pub format: Format,
    pub number: u32,
    pub mnemonic: String,
    /// Forms that the rules would make but the generation lacks.
    pub missing_forms: Vec<String>,
}

impl Row {
    /// The column of the generation or of its nearest ancestor that has one, unless it lacks the instruction.
    pub fn column(&self, generation: Generation) -> Option<&Column> {
        let stated = |ancestor| self.columns.iter().find(|(owner, _)| *owner == ancestor);
        let (_, column) = lineage(generation).find_map(stated)?;
        column.as_ref()
    }

    pub fn has(&self, option: &str) -> bool {
        self.value(option).is_some()
    }

    /// Like [`Row::has`], for an option that may be given for one generation.
    pub fn has_on(&self, generation: Generation, option: &str) -> bool {
        self.value_on(generation, option).is_some()
    }

    /// The value of an option that is written `key=value`.
    pub fn value(&self, key: &str) -> Option<&str> {
        self.stated_value(None, key)
    }

    /// The value that an option has for the generation, or else for its nearest ancestor, or else for all.
    pub fn value_on(&self, generation: Generation, key: &str) -> Option<&str> {
        let inherited = lineage(generation).find_map(|ancestor| self.stated_value(Some(ancestor), key));
        inherited.or(self.value(key))
    }

    /// Like [`Row::value_on`], for a value that is a number.
    pub fn number_on<T: std::str::FromStr>(&self, generation: Generation, key: &str) -> Option<T> {
        let text = self.value_on(generation, key)?;
        Some(text.parse().unwrap_or_else(|_| panic!("{}: `{key}` cannot be `{text}`", self.name)))
    }

    fn stated_value(&self, generation: Option<Generation>, key: &str) -> Option<&str> {
        let option = self.options.iter().find(|option| option.generation == generation && option.key == key)?;
        Some(&option.value)
    }

    /// The items of an option that is written `key=a,b`.
    pub fn list(&self, key: &str) -> Vec<String> {
        match self.value(key) {
            Some(list) => list.split(',').map(String::from).collect(),
            None => Vec::new(),
        }
    }

    /// A word of the profile that is a number.
    pub fn number(&self, position: usize) -> u32 {
        self.profile[position].parse().unwrap_or_else(|_| panic!("{}: word {position} is no number", self.name))
    }

    /// Takes in a column such as `cdna3=vop2:0x01`, or an option.
    fn add_word(&mut self, word: &str) {
        let name = &self.name;
        let (key, value) = word.split_once('=').unwrap_or((word, ""));
        if let Some(generation) = member(Generation::ALL, key) {
            let is_repeated = self.columns.iter().any(|(owner, _)| *owner == generation);
            assert!(!is_repeated, "{name} has two columns for {key}");
            let column = match value {
                "-" => None,
                _ => Some(parse_column(name, value).unwrap_or_else(|| panic!("{name}: bad column `{word}`"))),
            };
            self.columns.push((generation, column));
        } else {
            self.options.push(parse_option(key, value).unwrap_or_else(|| panic!("{name}: unknown option `{word}`")));
        }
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
    for line in text.lines() {
        if line.trim().is_empty() || line.trim_start().starts_with('#') {
            continue;
        }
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
    let rule = profile.next().unwrap_or_else(|| panic!("no profile before `{line}`"));
    let mut words = line.split_whitespace();
    let name = words.next().expect("the line is not blank");
    let mut row = Row { name: name.into(), rule, profile: profile.collect(), options: Vec::new(), columns: Vec::new() };
    for word in words.chain(shared_options.split_whitespace()) {
        row.add_word(word);
    }
    if row.rule == "pseudo" {
        row.columns =
            Generation::ALL.iter().map(|generation| (*generation, parse_column(name, "pseudo:0x0"))).collect();
    }
    assert!(!row.columns.is_empty(), "{name} has no column");
    row
}

fn parse_option(key: &str, value: &str) -> Option<Setting> {
    if let Some((generation, key)) = key.split_once('.') {
        if !GENERATION_KEYS.contains(&key) {
            return None;
        }
        let generation = member(Generation::ALL, generation)?;
        return Some(Setting { generation: Some(generation), key: key.into(), value: value.into() });
    }
    let is_known = if value.is_empty() {
        SWITCHES.split(' ').any(|switch| switch == key) || FLAG_OPTIONS.iter().any(|(option, _)| *option == key)
    } else {
        SHARED_KEYS.contains(&key) || GENERATION_KEYS.contains(&key)
    };
    if !is_known {
        return None;
    }
    Some(Setting { generation: None, key: key.into(), value: value.into() })
}

/// Reads `format:number[:mnemonic][,-form]...`.
fn parse_column(name: &str, text: &str) -> Option<Column> {
    let mut parts = text.split(",-");
    let mut fields = parts.next()?.splitn(3, ':');
    let format = member(Format::ALL, fields.next()?)?;
    let number = u32::from_str_radix(fields.next()?.strip_prefix("0x")?, 16).ok()?;
    let mnemonic = fields.next().unwrap_or(stem(name)).to_lowercase();
    Some(Column { format, number, mnemonic, missing_forms: parts.map(String::from).collect() })
}
