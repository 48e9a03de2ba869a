//! Macros, repetition and conditions: the directives that decide which lines are assembled.

use std::rc::Rc;

use super::lines::{Lines, Position, first_name, string_length};
use super::{Assembler, Flow, Tail};
use crate::asm::Parsed;

/// How deeply macros and repetitions may nest.
const MAX_DEPTH: u32 = 64;
/// How many bytes of text all expansions may come to.
const MAX_EXPANSION: usize = 256 << 20;
const REPETITIONS: [&str; 4] = [".rept", ".rep", ".irp", ".irpc"];

pub(super) struct Macro {
    parameters: Vec<Parameter>,
    body: String,
}

struct Parameter {
    name: String,
    /// None if the argument is required.
    default: Option<String>,
    takes_rest: bool,
}

/// What expansions have used of their limits.
#[derive(Default)]
pub(super) struct Budget {
    depth: u32,
    bytes: usize,
    /// The value of `\@`.
    invocations: usize,
    is_spent: bool,
}

impl Budget {
    pub(super) fn is_spent(&self) -> bool {
        self.is_spent
    }

    fn spend(&mut self, bytes: usize, start: Tail) -> Parsed {
        self.bytes = self.bytes.saturating_add(bytes);
        self.is_spent = self.depth >= MAX_DEPTH || self.bytes > MAX_EXPANSION;
        if self.depth >= MAX_DEPTH {
            return start.error(format!("macros nest more than {MAX_DEPTH} deep"));
        }
        if self.bytes > MAX_EXPANSION {
            return start.error(format!("macros expand to more than {} MiB", MAX_EXPANSION >> 20));
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Arm {
    Taken,
    /// No arm has been taken yet.
    Waiting,
    Skipped,
}

struct Condition {
    position: Position,
    arm: Arm,
    has_else: bool,
}

/// The open `.if` directives, the innermost last.
#[derive(Default)]
pub(super) struct Conditions(Vec<Condition>);

impl Conditions {
    pub(super) fn unclosed(&self) -> Option<Position> {
        self.0.last().map(|condition| condition.position)
    }
}

impl Assembler {
    /// Follows the line if it is part of a condition. Returns whether it is another one that is to be assembled.
    pub(super) fn conditional(&mut self, start: Tail, Conditions(open): &mut Conditions) -> Parsed<bool> {
        let is_active = open.last().is_none_or(|condition| condition.arm == Arm::Taken);
        if !start.text.starts_with('.') {
            return Ok(is_active);
        }
        let word = first_name(start.text);
        let mut tail = start;
        tail.eat(word);
        let word = word.to_ascii_lowercase();
        // A label or a symbol may also have a name that starts with `.if`.
        let is_name = tail.text.starts_with([':', '=']);
        let mut test = "";
        if !is_name && let Some(suffix) = word.strip_prefix(".if") {
            let arm = if is_active { Arm::Waiting } else { Arm::Skipped };
            open.push(Condition { position: self.position.at(start.column()), arm, has_else: false });
            test = suffix;
        } else if !matches!(word.as_str(), ".else" | ".elseif" | ".endif") {
            return Ok(is_active);
        }
        let Some(condition) = open.last_mut().filter(|condition| !condition.has_else || word == ".endif") else {
            return start.error(format!("`{word}` follows no `.if`"));
        };
        condition.has_else = word == ".else";
        let was_waiting = condition.arm == Arm::Waiting;
        condition.arm = Arm::Skipped;
        if word == ".endif" {
            open.pop();
        } else if was_waiting {
            let is_taken = condition.has_else || self.holds(test, start, tail)?;
            condition.arm = if is_taken { Arm::Taken } else { Arm::Waiting };
        }
        Ok(false)
    }

    /// Evaluates the condition of the directive that is spelled `.if` and `test`.
    fn holds(&mut self, test: &str, start: Tail, mut tail: Tail) -> Parsed<bool> {
        let holds = match test {
            "b" | "nb" => return Ok(tail.text.is_empty() == (test == "b")),
            "c" | "nc" | "eqs" | "nes" => {
                let Some((a, b)) = tail.text.split_once(',') else { return tail.error("expected two strings") };
                return Ok((a.trim() == b.trim()) == matches!(test, "c" | "eqs"));
            }
            "def" | "ndef" | "notdef" => {
                let name = self.name(&mut tail)?;
                self.symbols.is_defined(&name) == (test == "def")
            }
            "" | "ne" => self.number(&mut tail)? != 0,
            "eq" => self.number(&mut tail)? == 0,
            "lt" => self.number(&mut tail)? < 0,
            "le" => self.number(&mut tail)? <= 0,
            "gt" => self.number(&mut tail)? > 0,
            "ge" => self.number(&mut tail)? >= 0,
            _ => return start.error(format!("unknown directive `.if{test}`")),
        };
        self.read(&mut tail, |cursor| cursor.end())?;
        Ok(holds)
    }

    pub(super) fn define_macro(&mut self, start: Tail, mut tail: Tail, lines: &mut Lines) -> Parsed {
        let Some(body) = lines.block(&[".macro"], &[".endm", ".endmacro"]) else {
            return start.error("this macro has no `.endm`");
        };
        let name = self.name(&mut tail)?;
        tail.eat(",");
        let mut parameters = Vec::new();
        while !tail.text.is_empty() {
            let name = self.name(&mut tail)?;
            let is_required = tail.eat(":req");
            let takes_rest = tail.eat(":vararg");
            let default = if tail.eat("=") { argument(&mut tail) } else { "" };
            let default = if is_required { None } else { Some(default.into()) };
            parameters.push(Parameter { name, default, takes_rest });
            tail.eat(",");
        }
        if self.macros.contains_key(&name) {
            return start.error(format!("macro `{name}` is already defined"));
        }
        self.macros.insert(name, Rc::new(Macro { parameters, body: body.rest.into() }));
        Ok(())
    }

    pub(super) fn invoke(&mut self, definition: &Macro, start: Tail, mut tail: Tail) -> Parsed<Flow> {
        let parameters = &definition.parameters;
        let mut values: Vec<(&str, &str)> = parameters.iter().map(|parameter| (parameter.name.as_str(), "")).collect();
        let mut next = 0;
        while !tail.text.is_empty() {
            let word = first_name(tail.text);
            let mut after = tail;
            if after.eat(word) && !after.text.starts_with("==") && after.eat("=") {
                let named = parameters.iter().position(|parameter| parameter.name == word);
                let Some(position) = named else { return tail.error(format!("the macro has no parameter `{word}`")) };
                next = position;
                tail = after;
            }
            let Some(parameter) = parameters.get(next) else { return tail.error("too many arguments for the macro") };
            values[next].1 = if parameter.takes_rest { std::mem::take(&mut tail.text) } else { argument(&mut tail) };
            tail.eat(",");
            next += 1;
        }
        for ((name, value), parameter) in values.iter_mut().zip(parameters) {
            if value.is_empty() {
                let Some(default) = &parameter.default else { return start.error(format!("`{name}` needs a value")) };
                *value = default;
            }
        }
        let flow = self.expand(&definition.body, &values, start)?;
        Ok(if flow == Flow::Stop { flow } else { Flow::Next })
    }

    /// `.rept`, `.irp` and `.irpc`. They stop after a round with errors, which the next would only repeat.
    pub(super) fn repeat(&mut self, word: &str, start: Tail, mut tail: Tail, lines: &mut Lines) -> Parsed<Flow> {
        let Some(body) = lines.block(&REPETITIONS, &[".endr"]) else { return start.error("this block has no `.endr`") };
        let mut name = String::new();
        let mut values = Vec::new();
        let rounds = if word.starts_with(".irp") {
            name = self.name(&mut tail)?;
            tail.eat(",");
            while !tail.text.is_empty() {
                let value = argument(&mut tail);
                if word == ".irpc" && !value.is_empty() {
                    // Each letter is a value of its own.
                    values.extend(value.split_inclusive(|_| true));
                } else {
                    values.push(value);
                }
                tail.eat(",");
            }
            values.len()
        } else {
            usize::try_from(self.number(&mut tail)?).or_else(|_| start.error("the count cannot be negative"))?
        };
        self.read(&mut tail, |cursor| cursor.end())?;
        self.budget.spend(rounds, start)?;
        let errors = self.errors.len();
        for round in 0..rounds {
            let flow = match values.get(round) {
                Some(value) => self.expand(body.rest, &[(&name, value)], start)?,
                None if body.rest.contains("\\+") => self.expand(body.rest, &[("+", &round.to_string())], start)?,
                None => {
                    self.budget.spend(body.rest.len(), start)?;
                    self.nested(body.clone())
                }
            };
            if flow != Flow::Next || self.errors.len() > errors {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    /// Assembles `body` with each parameter replaced by its value.
    fn expand(&mut self, body: &str, values: &[(&str, &str)], start: Tail) -> Parsed<Flow> {
        let invocation = self.budget.invocations.to_string();
        self.budget.invocations += 1;
        self.budget.spend(body.len() + 1, start)?;
        let mut text = String::new();
        let mut rest = body;
        while let Some((before, after)) = rest.split_once('\\') {
            let name = ["()", "@", "+"].into_iter().find(|sign| after.starts_with(sign)).unwrap_or(first_name(after));
            let (value, length) = match values.iter().find(|(parameter, _)| *parameter == name) {
                Some((_, value)) => (*value, name.len()),
                None if name == "()" => ("", name.len()),
                None if name == "@" => (invocation.as_str(), name.len()),
                None => ("\\", 0),
            };
            self.budget.spend(value.len(), start)?;
            text.extend([before, value]);
            rest = &after[length..];
        }
        text.push_str(rest);
        let position = Position { is_expansion: true, ..self.position.at(start.column()) };
        Ok(self.nested(Lines::new(&text, position)))
    }

    fn nested(&mut self, lines: Lines) -> Flow {
        let position = self.position;
        self.budget.depth += 1;
        let flow = self.run(lines);
        self.budget.depth -= 1;
        self.position = position;
        flow
    }

    pub(super) fn leave_macro(&self, start: Tail) -> Parsed<Flow> {
        if self.budget.depth > 0 { Ok(Flow::LeaveMacro) } else { start.error("`.exitm` is outside any macro") }
    }
}

/// Takes a macro's argument, without its quotes. Outside brackets it ends at a comma, or at a space that is not
/// beside an operator.
fn argument<'a>(tail: &mut Tail<'a>) -> &'a str {
    let is_operator = |letter: Option<&u8>| letter.is_some_and(|letter| b"+-*/%&|^<>=!~".contains(letter));
    let bytes = tail.text.as_bytes();
    let mut at = 0;
    let mut depth = 0usize;
    while let Some(letter) = bytes.get(at) {
        match letter {
            b'"' => at += string_length(&bytes[at..]) - 1,
            b'(' | b'[' => depth += 1,
            b')' | b']' => depth = depth.saturating_sub(1),
            b',' if depth == 0 => break,
            b' ' | b'\t' if depth == 0 => {
                let after = bytes[at..].trim_ascii_start();
                if !is_operator(bytes[..at].last()) && !is_operator(after.first()) {
                    break;
                }
                at = bytes.len() - after.len() - 1;
            }
            _ => {}
        }
        at += 1;
    }
    let value = &tail.text[..at];
    tail.eat(value);
    value.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).unwrap_or(value)
}
