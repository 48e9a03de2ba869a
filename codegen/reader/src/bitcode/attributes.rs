//! Lists of attributes. A list names groups, each of which is for the function, its result or one parameter.

use comber_mir::{Loc, Result};

use super::Reader;
use super::codes::{DENORMAL_MODES, attribute, attribute_keyword, encoding};
use super::stream::{Operands, malformed, signed, text};
use crate::build::{ValueAttributes, check_attribute, denormal_attribute, implied_value};

const FOR_FUNCTION: u64 = u32::MAX as u64;

#[derive(Default)]
pub(super) struct AttributeList {
    pub function: Vec<(String, String)>,
    /// Sorted by position: zero for the result, and from one for the parameters.
    values: Vec<(u64, ValueAttributes)>,
}

impl AttributeList {
    fn at(&self, position: u64) -> ValueAttributes {
        let index = self.values.binary_search_by_key(&position, |&(position, _)| position);
        index.map_or_else(|_| ValueAttributes::default(), |index| self.values[index].1)
    }

    pub fn result(&self) -> ValueAttributes {
        self.at(0)
    }

    pub fn parameter(&self, index: usize) -> ValueAttributes {
        self.at(index as u64 + 1)
    }
}

impl Operands<'_> {
    fn terminated_text(&mut self) -> Result<String> {
        let len = self.rest.iter().take_while(|&&byte| byte != 0).count();
        let string = text(self.take(len as u64)?);
        self.next().map(|_| string)
    }

    /// The bounds of a range of integers with this many bits, if they fit in 64.
    pub(super) fn range(&mut self, bits: u64) -> Result<Option<(i64, i64)>> {
        let first = self.next()?;
        if bits <= 64 {
            return Ok(Some((signed(first), signed(self.next()?))));
        }
        // The two halves count the words of the two bounds.
        self.take((first & u64::from(u32::MAX)) + (first >> 32)).map(|_| None)
    }
}

impl Reader<'_, '_> {
    /// Lists are numbered from one, and zero is the empty list.
    pub(super) fn attribute_list(&mut self, number: u64, loc: Loc) -> Result<&AttributeList> {
        if !self.known.attribute_lists.contains_key(&number) {
            let list = number.checked_sub(1).map(|index| self.read_attribute_list(index as usize, loc)).transpose()?;
            self.known.attribute_lists.insert(number, list.unwrap_or_default());
        }
        Ok(&self.known.attribute_lists[&number])
    }

    fn read_attribute_list(&mut self, index: usize, loc: Loc) -> Result<AttributeList> {
        let (file, mut list) = (self.file, AttributeList::default());
        let missing = || malformed(loc, "attributes are missing");
        let record = *file.records.list[file.attribute_lists.clone()].get(index).ok_or_else(missing)?;
        for group in file.records.operands(record) {
            let group = file.records.operands(*file.attribute_groups.get(group).ok_or_else(missing)?);
            let mut operands = Operands { rest: &group[1..], loc };
            let (position, mut value, mut pairs) = (operands.next()?, ValueAttributes::default(), Vec::new());
            self.spend(group.len() / size_of::<u64>(), loc)?;
            while !operands.rest.is_empty() {
                self.attribute(&mut operands, &mut value, &mut pairs)?;
            }
            if position == FOR_FUNCTION { list.function.extend(pairs) } else { list.values.push((position, value)) }
        }
        list.values.sort_by_key(|&(position, _)| position);
        Ok(list)
    }

    /// Adds the next attribute to what it would mean for a value, and for a function.
    fn attribute(
        &mut self,
        operands: &mut Operands,
        value: &mut ValueAttributes,
        pairs: &mut Vec<(String, String)>,
    ) -> Result<()> {
        let form = operands.next()?;
        if let encoding::KEY | encoding::KEY_AND_VALUE = form {
            let key = operands.terminated_text()?;
            check_attribute(&key, self.dialect, operands.loc)?;
            let text =
                if form == encoding::KEY { implied_value(&key).to_owned() } else { operands.terminated_text()? };
            pairs.push((key, text));
            return Ok(());
        }
        let code = operands.next()?;
        let keyword = attribute_keyword(code);
        let flags = ValueAttributes::flags_named(keyword.unwrap_or(""));
        value.flags |= flags;
        pairs.extend(keyword.map(|keyword| (keyword.to_owned(), String::new())));
        match form {
            encoding::KEYWORD | encoding::NO_TYPE if !flags.intersects(ValueAttributes::WITH_POINTEE) => {}
            encoding::NUMBER => match (code, operands.next()?) {
                (attribute::ALIGN, bytes) if bytes.is_power_of_two() => value.align = Some(bytes.min(1 << 31) as u32),
                (attribute::DENORMAL_MODES, modes) => pairs.extend(denormal_modes(modes)),
                _ => {}
            },
            encoding::TYPE => {
                let id = operands.next()?;
                if flags.intersects(ValueAttributes::WITH_POINTEE) {
                    value.pointee = Some(self.ty(id, operands.loc)?);
                }
            }
            encoding::RANGE => {
                let bits = operands.next()?;
                value.range = operands.range(bits)?.filter(|_| code == attribute::RANGE);
            }
            encoding::RANGES => {
                let (count, bits) = (operands.next()?, operands.next()?);
                (0..count).try_for_each(|_| operands.range(bits).map(drop))?;
            }
            _ => return Err(malformed(operands.loc, "a bad attribute")),
        }
        Ok(())
    }
}

/// Two bits each for the output and the input of every type, and then of `float`.
fn denormal_modes(modes: u64) -> [(String, String); 2] {
    let mode = |index: u64| DENORMAL_MODES[(modes >> (2 * index)) as usize % DENORMAL_MODES.len()];
    [denormal_attribute(false, mode(0), mode(1)), denormal_attribute(true, mode(2), mode(3))]
}
