//! Lists of attributes. A list names groups, each of which is for the function, its result or one parameter.

use std::borrow::Cow;

use comber_mir::{Attributes, List, Loc, Result};

use super::Reader;
use super::codes::{DENORMAL_MODES, attribute, attribute_keyword, encoding};
use super::records::{Operands, malformed};
use crate::build::{DenormalScope, MAX_ALIGN, ValueAttributes, check_attribute, denormal_attribute, implied_value};

/// The positions that say what a group is for. The other parameters follow the first.
const FOR_FUNCTION: u64 = u32::MAX as u64;
const FOR_RESULT: u64 = 0;
const FOR_FIRST_PARAMETER: u64 = 1;

/// What a group of attributes would mean for a value, and what it would mean for a function.
struct Group<'s> {
    value: ValueAttributes,
    pairs: List<'s, (Cow<'s, str>, Cow<'s, str>)>,
}

#[derive(Default)]
pub(super) struct AttributeList {
    pub function: Attributes,
    /// The attributes of the result and of the parameters, sorted by their positions.
    values: Vec<(u64, ValueAttributes)>,
}

impl AttributeList {
    fn at(&self, position: u64) -> ValueAttributes {
        let Ok(index) = self.values.binary_search_by_key(&position, |&(position, _)| position) else {
            return ValueAttributes::default();
        };
        let (_, attributes) = self.values[index];
        attributes
    }

    pub fn result(&self) -> ValueAttributes {
        self.at(FOR_RESULT)
    }

    pub fn parameter(&self, index: usize) -> ValueAttributes {
        self.at(FOR_FIRST_PARAMETER + index as u64)
    }
}

impl<'s> Reader<'_, 's> {
    /// The list with this number. Lists are numbered from one, and zero is the empty list.
    pub(super) fn attribute_list(&mut self, number: u64, loc: Loc) -> Result<&AttributeList> {
        if !self.known.attribute_lists.contains_key(&number) {
            let list = match number {
                0 => AttributeList::default(),
                _ => self.read_attribute_list(number as usize - 1, loc)?,
            };
            self.known.attribute_lists.insert(number, list);
        }
        Ok(&self.known.attribute_lists[&number])
    }

    fn read_attribute_list(&mut self, index: usize, loc: Loc) -> Result<AttributeList> {
        let file = self.file;
        let mut list = AttributeList::default();
        let missing = || malformed(loc, "attributes are missing");
        let lists = &file.records.list[file.attribute_lists.clone()];
        let record = *lists.get(index).ok_or_else(missing)?;
        let mut group = Group { value: ValueAttributes::default(), pairs: self.scratch.list() };
        for number in file.records.operands(record) {
            let record = *file.attribute_groups.get(number).ok_or_else(missing)?;
            let mut operands = Operands::of(&file.records, record, loc);
            self.spend(operands.rest.len() / size_of::<u64>(), loc)?;
            let _number = operands.next()?;
            let position = operands.next()?;
            group.value = ValueAttributes::default();
            group.pairs.clear();
            while !operands.rest.is_empty() {
                self.attribute(&mut operands, &mut group)?;
            }
            if position == FOR_FUNCTION {
                let pairs = self.scratch.collect(group.pairs.iter().map(|(key, value)| (&**key, &**value)));
                list.function.push_all(&pairs);
            } else {
                list.values.push((position, group.value));
            }
        }
        list.values.sort_by_key(|&(position, _)| position);
        Ok(list)
    }

    /// Adds the next attribute to a group.
    fn attribute(&mut self, operands: &mut Operands, group: &mut Group<'s>) -> Result<()> {
        let form = operands.next()?;
        if let encoding::KEY | encoding::KEY_AND_VALUE = form {
            let key = operands.terminated_text(self.scratch)?;
            check_attribute(&key, self.dialect, operands.loc)?;
            let value = if form == encoding::KEY {
                implied_value(&key).into()
            } else {
                operands.terminated_text(self.scratch)?
            };
            group.pairs.push((key, value));
            return Ok(());
        }
        let code = operands.next()?;
        let mut has_pointee = false;
        if let Some(keyword) = attribute_keyword(code) {
            let flags = ValueAttributes::flags_named(keyword);
            has_pointee = flags.intersects(ValueAttributes::WITH_POINTEE);
            group.value.flags |= flags;
            group.pairs.push((keyword.into(), "".into()));
        }
        match form {
            encoding::KEYWORD | encoding::NO_TYPE if !has_pointee => {}
            encoding::NUMBER => {
                let number = operands.next()?;
                if code == attribute::ALIGN && number.is_power_of_two() {
                    group.value.align = Some(number.min(MAX_ALIGN.into()) as u32);
                } else if code == attribute::DENORMAL_MODES {
                    for (key, value) in denormal_modes(number) {
                        group.pairs.push((key.into(), value.into()));
                    }
                }
            }
            encoding::TYPE => {
                let id = operands.next()?;
                if has_pointee {
                    group.value.pointee = Some(self.ty(id, operands.loc)?);
                }
            }
            encoding::RANGE => {
                let bits = operands.next()?;
                let range = operands.range(bits)?;
                if code == attribute::RANGE {
                    group.value.range = range;
                }
            }
            encoding::RANGES => {
                let count = operands.next()?;
                let bits = operands.next()?;
                for _ in 0..count {
                    operands.range(bits)?;
                }
            }
            _ => return Err(malformed(operands.loc, "a bad attribute")),
        }
        Ok(())
    }
}

/// The number has four fields of two bits: the output's and the input's mode for all types, and then both for `float`.
fn denormal_modes(number: u64) -> [(&'static str, String); 2] {
    let mode = |field: u64| DENORMAL_MODES[((number >> (2 * field)) & 0b11) as usize];
    [
        denormal_attribute(DenormalScope::AllTypes, mode(0), mode(1)),
        denormal_attribute(DenormalScope::Float, mode(2), mode(3)),
    ]
}
