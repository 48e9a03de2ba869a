//! A file's symbols, and the values of expressions over them.
//!
//! Setting a symbol again makes a new one of the same name, so an earlier expression keeps its meaning.

use std::rc::Rc;

use object::elf;
use rustc_hash::FxHashMap;

use super::lines::Position;
use super::sections::Place;
use crate::asm::{Expr, Operator, Scope};
use crate::code_object::{Binding, Visibility};
use crate::inst::RelocationKind;
use crate::reg::{Reg, RegFile};
use crate::subtarget::Subtarget;

/// How deeply expressions and the symbols that they name may nest, taken together. It also stops cycles.
const MAX_DEPTH: u32 = 1000;
/// The symbols that follow the registers used. They are the first two.
const REGISTER_COUNTS: [&str; 2] = [".amdgcn.next_free_vgpr", ".amdgcn.next_free_sgpr"];

pub(super) struct Symbol {
    pub(super) name: String,
    pub(super) state: State,
    pub(super) binding: Binding,
    pub(super) visibility: Visibility,
    pub(super) elf_type: u8,
    pub(super) size: Option<(Expr, Position)>,
    pub(super) lds_alignment: Option<u64>,
    /// An expression holds its index.
    is_referenced: bool,
}

#[derive(Clone)]
pub(super) enum State {
    Undefined,
    Label(Place),
    Number(i64),
    /// Set to an expression that has not been found to be a number.
    Variable(Rc<Expr>),
}

/// A number, plus one symbol's address, minus another's. Those symbols are labels or undefined.
#[derive(Clone, Copy, Default)]
pub(super) struct Value {
    pub(super) number: i64,
    pub(super) plus: Option<(u32, Option<RelocationKind>)>,
    pub(super) minus: Option<u32>,
}

impl Value {
    pub(super) fn absolute(self) -> Option<i64> {
        if self.plus.is_none() && self.minus.is_none() { Some(self.number) } else { None }
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Value {
        Value { number, ..Value::default() }
    }
}

#[derive(Default)]
pub(super) struct Symbols {
    pub(super) all: Vec<Symbol>,
    by_name: FxHashMap<String, u32>,
    /// The numbered labels, by names such as `1b` and `1f`.
    numbered: FxHashMap<String, u32>,
    /// The variables whose value is a label's address plus a number.
    addresses: FxHashMap<u32, Value>,
    /// What `.` stands for.
    pub(super) here: Place,
}

const VERSION_NUMBERS: [&str; 3] =
    [".amdgcn.gfx_generation_number", ".amdgcn.gfx_generation_minor", ".amdgcn.gfx_generation_stepping"];

/// The major version, the minor version and the stepping that a processor's name gives. What it leaves open is zero.
fn version_numbers(processor: &str) -> [i64; 3] {
    let digits = processor.trim_start_matches("gfx");
    if let Some(family) = digits.strip_suffix("-generic") {
        let (major, minor) = family.split_once('-').unwrap_or((family, "0"));
        return [major.parse().unwrap_or(0), minor.parse().unwrap_or(0), 0];
    }
    // A name such as `gfx90a` ends in two hexadecimal digits.
    let (major, rest) = digits.split_at(digits.len() - 2);
    let rest = i64::from_str_radix(rest, 16).unwrap_or(0);
    [major.parse().unwrap_or(0), rest / 16, rest % 16]
}

impl Symbols {
    pub(super) fn new(subtarget: &Subtarget) -> Symbols {
        let mut symbols = Symbols::default();
        for name in REGISTER_COUNTS {
            symbols.get(name).state = State::Number(0);
        }
        for (name, number) in VERSION_NUMBERS.into_iter().zip(version_numbers(subtarget.processor().name())) {
            symbols.get(name).state = State::Number(number);
        }
        symbols
    }

    fn add(&mut self, name: String, state: State) -> u32 {
        let binding = Binding::Local;
        let visibility = Visibility::Default;
        self.all.push(Symbol {
            name,
            state,
            binding,
            visibility,
            elf_type: elf::STT_NOTYPE,
            size: None,
            lds_alignment: None,
            is_referenced: false,
        });
        self.all.len() as u32 - 1
    }

    /// A label that the file has no name for.
    fn add_temporary(&mut self, state: State) -> u32 {
        self.add(format!(".Ltemporary{}", self.all.len()), state)
    }

    pub(super) fn index(&mut self, name: &str) -> u32 {
        if let Some(&index) = self.by_name.get(name) {
            return index;
        }
        let index = self.add(name.into(), State::Undefined);
        self.by_name.insert(name.into(), index);
        index
    }

    pub(super) fn get(&mut self, name: &str) -> &mut Symbol {
        let index = self.index(name);
        &mut self.all[index as usize]
    }

    /// Whether no later symbol has taken this one's name.
    pub(super) fn is_current(&self, index: u32) -> bool {
        self.by_name.get(&self.all[index as usize].name) == Some(&index)
    }

    pub(super) fn is_defined(&self, name: &str) -> bool {
        self.by_name.get(name).is_some_and(|index| !matches!(self.all[*index as usize].state, State::Undefined))
    }

    pub(super) fn define_label(&mut self, name: &str, place: Place) -> Result<(), String> {
        if self.is_defined(name) {
            return Err(format!("`{name}` is already defined"));
        }
        self.get(name).state = State::Label(place);
        Ok(())
    }

    /// A label that is a number may be defined many times: `1b` is the last `1`, and `1f` the next.
    pub(super) fn define_numbered_label(&mut self, number: &str, place: Place) {
        let awaited = self.numbered.remove(&format!("{number}f"));
        let index = awaited.unwrap_or_else(|| self.add_temporary(State::Undefined));
        self.all[index as usize].name = format!(".Ltemporary{index}");
        self.all[index as usize].state = State::Label(place);
        self.numbered.insert(format!("{number}b"), index);
    }

    /// The next label with some number, which `name` spells as in `1f`.
    fn awaited_label(&mut self, name: &str) -> u32 {
        if let Some(&index) = self.numbered.get(name) {
            return index;
        }
        let index = self.add(name.into(), State::Undefined);
        self.numbered.insert(name.into(), index);
        index
    }

    /// Whether the symbol cannot be another object's.
    pub(super) fn is_temporary(&self, index: u32) -> bool {
        let symbol = &self.all[index as usize];
        let is_private = symbol.binding == Binding::Local && symbol.name.starts_with(".L");
        is_private || self.numbered.get(&symbol.name) == Some(&index)
    }

    pub(super) fn set(&mut self, name: &str, expr: Expr) -> Result<(), String> {
        let state = match self.number(&expr) {
            Ok(number) => State::Number(number),
            Err(_) => State::Variable(Rc::new(expr)),
        };
        let index = self.index(name) as usize;
        match (&self.all[index].state, &state) {
            (State::Label(_), _) => return Err(format!("`{name}` is already a label")),
            (State::Undefined, _) => self.all[index].state = state,
            (_, State::Number(_)) if index < REGISTER_COUNTS.len() => self.all[index].state = state,
            _ if index < REGISTER_COUNTS.len() => return Err(format!("`{name}` must be a number")),
            (State::Number(_), _) if !self.all[index].is_referenced => self.all[index].state = state,
            _ => {
                let Symbol { binding, visibility, elf_type, .. } = self.all[index];
                let successor = self.add(name.into(), state);
                self.by_name.insert(name.into(), successor);
                let symbol = &mut self.all[successor as usize];
                symbol.binding = binding;
                symbol.visibility = visibility;
                symbol.elf_type = elf_type;
            }
        }
        Ok(())
    }

    pub(super) fn note_use(&mut self, reg: Reg) {
        let index = match reg.file() {
            RegFile::Vgpr => 0,
            RegFile::Sgpr => 1,
            _ => return,
        };
        if let State::Number(count) = &mut self.all[index].state {
            *count = i64::from(reg.index() + reg.dwords()).max(*count);
        }
    }

    pub(super) fn place(&self, index: u32) -> Option<Place> {
        if let State::Label(place) = self.all[index as usize].state { Some(place) } else { None }
    }

    pub(super) fn evaluate(&mut self, expr: &Expr) -> Result<Value, String> {
        self.value(expr, 0)
    }

    pub(super) fn number(&mut self, expr: &Expr) -> Result<i64, String> {
        let value = self.evaluate(expr)?;
        self.require_number(value)
    }

    pub(super) fn require_number(&self, value: Value) -> Result<i64, String> {
        value.absolute().ok_or_else(|| self.no_number(&[value]))
    }

    /// Says why there is no computing with these values.
    pub(super) fn no_number(&self, values: &[Value]) -> String {
        let mut symbols =
            values.iter().flat_map(|value| value.plus.map(|(index, _)| index).into_iter().chain(value.minus));
        match symbols.find(|index| self.place(*index).is_none()) {
            Some(index) => format!("`{}` is not defined", self.all[index as usize].name),
            None => "expected a number, not an address".into(),
        }
    }

    fn value(&mut self, expr: &Expr, depth: u32) -> Result<Value, String> {
        if depth > MAX_DEPTH {
            return Err(format!("symbols are defined in terms of themselves, or more than {MAX_DEPTH} deep"));
        }
        match expr {
            Expr::Constant(number) => Ok((*number).into()),
            Expr::Symbol(index, kind) => Ok(specified(self.symbol_value(*index, depth)?, *kind)),
            Expr::Binary(operator, sides) => {
                let left = self.value(&sides[0], depth + 1)?;
                let right = self.value(&sides[1], depth + 1)?;
                self.combine(*operator, left, right)
            }
            Expr::Call(function, arguments) => {
                let number = |argument| self.value(argument, depth + 1).and_then(|value| self.require_number(value));
                let numbers = arguments.iter().map(number).collect::<Result<Vec<_>, _>>()?;
                function.apply(&numbers).map(Value::from).ok_or_else(|| "wrong arguments for a function".into())
            }
        }
    }

    fn symbol_value(&mut self, index: u32, depth: u32) -> Result<Value, String> {
        match self.all[index as usize].state.clone() {
            State::Undefined | State::Label(_) => Ok(Value { plus: Some((index, None)), ..Value::default() }),
            State::Number(number) => Ok(number.into()),
            State::Variable(_) if self.addresses.contains_key(&index) => Ok(self.addresses[&index]),
            State::Variable(expr) => {
                let value = self.value(&expr, depth + 1)?;
                let is_placed = |symbol: Option<u32>| symbol.is_none_or(|symbol| self.place(symbol).is_some());
                match value.absolute() {
                    Some(number) => self.all[index as usize].state = State::Number(number),
                    None if is_placed(value.plus.map(|(symbol, _)| symbol)) && is_placed(value.minus) => {
                        self.addresses.insert(index, value);
                    }
                    None => {}
                }
                Ok(value)
            }
        }
    }

    fn combine(&self, operator: Operator, left: Value, right: Value) -> Result<Value, String> {
        let number = operator.apply(left.number, right.number).ok_or("the result is undefined");
        if left.absolute().is_some() && right.absolute().is_some() {
            return Ok(number?.into());
        }
        let (plus, minus) = match (operator, right.plus) {
            (Operator::Add, _) => (right.plus, right.minus),
            (Operator::Subtract, None | Some((_, None))) => {
                (right.minus.map(|index| (index, None)), right.plus.map(|(index, _)| index))
            }
            _ => return Err(self.no_number(&[left, right])),
        };
        if (left.plus.is_some() && plus.is_some()) || (left.minus.is_some() && minus.is_some()) {
            return Err(self.no_number(&[left, right]));
        }
        let value = Value { number: number?, plus: left.plus.or(plus), minus: left.minus.or(minus) };
        // The distance between two labels of one section is a number.
        if let Value { number, plus: Some((end, None)), minus: Some(start) } = value
            && let Some(end) = self.place(end)
            && let Some(start) = self.place(start)
            && end.section == start.section
        {
            return Ok(number.wrapping_add(end.offset as i64 - start.offset as i64).into());
        }
        Ok(value)
    }
}

/// Applies a specifier such as `@abs32@lo`.
fn specified(value: Value, kind: Option<RelocationKind>) -> Value {
    match (value.absolute(), kind) {
        (Some(number), Some(RelocationKind::Abs32Lo)) => i64::from(number as u32).into(),
        (Some(number), Some(RelocationKind::Abs32Hi)) => i64::from((number >> 32) as u32).into(),
        _ => Value { plus: value.plus.map(|(index, own)| (index, kind.or(own))), ..value },
    }
}

impl Scope for Symbols {
    fn constant(&mut self, name: &str) -> Option<i64> {
        let index = *self.by_name.get(name)?;
        self.symbol_value(index, 0).ok()?.absolute()
    }

    fn symbol(&mut self, name: &str) -> Option<u32> {
        let suffix = name.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let index = if name == "." {
            self.add_temporary(State::Label(self.here))
        } else if suffix == name {
            self.index(name)
        } else if suffix == "f" {
            self.awaited_label(name)
        } else {
            *self.numbered.get(name)?
        };
        self.all[index as usize].is_referenced = true;
        Some(index)
    }

    fn quoted_symbol(&mut self, name: &str) -> Option<u32> {
        let index = self.index(name);
        self.all[index as usize].is_referenced = true;
        Some(index)
    }
}
