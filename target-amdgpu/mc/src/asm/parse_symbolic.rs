//! Reads the symbolic immediates that [`symbolic`](super::symbolic) writes. Each may also be a plain number.

use super::cursor::{Cursor, Parsed};
use super::symbolic::*;
use crate::imm::{Hwreg, Waitcnt};
use crate::schema::{Generation, OperandKind};

pub(super) fn immediate(cursor: &mut Cursor, kind: OperandKind, generation: Generation) -> Parsed<i64> {
    let word = cursor.peek_word();
    match kind {
        OperandKind::Waitcnt if word.trim_end_matches("_sat").ends_with("cnt") => waitcnt(cursor, generation),
        OperandKind::Depctr if word.starts_with("depctr_") => {
            let counts = counters(cursor, DEPENDENCY_COUNTERS.map(|(name, _, largest)| (name, largest)))?;
            Ok(counts.iter().zip(DEPENDENCY_COUNTERS).map(|(count, (_, at, _))| count << at).sum())
        }
        OperandKind::Delay if word.starts_with("inst") => delay(cursor),
        OperandKind::Hwreg if cursor.eat("{") => hardware_fields(cursor, generation),
        OperandKind::Hwreg if word == "hwreg" && cursor.rest[word.len()..].trim_start().starts_with('(') => {
            call(cursor, |cursor| hardware_register(cursor, generation))
        }
        OperandKind::Message if word == "sendmsg" => call(cursor, |cursor| message(cursor, generation)),
        OperandKind::GprIndex if word == "gpr_idx" => call(cursor, gpr_index),
        OperandKind::Swizzle if word == "swizzle" => call(cursor, swizzle),
        OperandKind::Version => named_or_number(cursor, "", VERSIONS, u16::MAX.into()),
        _ => cursor.expression(),
    }
}

/// Reads a word, then its arguments in parentheses.
fn call(cursor: &mut Cursor, arguments: impl FnOnce(&mut Cursor) -> Parsed<i64>) -> Parsed<i64> {
    cursor.word();
    cursor.expect("(")?;
    let value = arguments(cursor)?;
    cursor.expect(")").map(|()| value)
}

fn argument(cursor: &mut Cursor, low: i64, high: i64) -> Parsed<i64> {
    cursor.expect(",")?;
    cursor.number_in(low, high)
}

fn named_or_number(cursor: &mut Cursor, prefix: &str, names: &[(i64, &str)], largest: i64) -> Parsed<i64> {
    let named = cursor.known_word(|word| names.iter().find(|(_, name)| word.strip_prefix(prefix) == Some(name)));
    named.map_or_else(|| cursor.number_in(0, largest), |(value, _)| Ok(*value))
}

/// Reads `name(count)` to the end of the line. A counter that is left out has its largest value.
fn counters<const N: usize>(cursor: &mut Cursor, known: [(&str, i64); N]) -> Parsed<[i64; N]> {
    let (mut counts, mut seen) = (known.map(|(_, largest)| largest), [false; N]);
    while !cursor.rest.is_empty() {
        let start = cursor.rest;
        let word = cursor.word();
        // With `_sat`, a count that is too large stands for the largest.
        let name = word.strip_suffix("_sat").unwrap_or(word);
        let Some(position) = known.iter().position(|(other, _)| *other == name) else {
            return cursor.error_at(start, format!("expected one of {}", known.map(|(name, _)| name).join(", ")));
        };
        if std::mem::replace(&mut seen[position], true) {
            return cursor.error_at(start, "the counter is repeated");
        }
        let largest = known[position].1;
        cursor.expect("(")?;
        counts[position] = cursor.number_in(0, if name == word { largest } else { i64::MAX })?.min(largest);
        cursor.expect(")")?;
        if (cursor.eat("&") || cursor.eat(",")) && cursor.rest.is_empty() {
            return cursor.error("expected a counter");
        }
    }
    Ok(counts)
}

fn waitcnt(cursor: &mut Cursor, generation: Generation) -> Parsed<i64> {
    let Waitcnt { vm, exp, lgkm } = Waitcnt::none(generation);
    let counts = counters(cursor, [("vmcnt", vm.into()), ("expcnt", exp.into()), ("lgkmcnt", lgkm.into())])?;
    let [vm, exp, lgkm] = counts.map(|count| count as u8);
    Ok(Waitcnt { vm, exp, lgkm }.pack(generation))
}

fn delay(cursor: &mut Cursor) -> Parsed<i64> {
    let mut value = 0;
    loop {
        let (_, at, _, names) = DELAY_PARTS[cursor.choice(&DELAY_PARTS.map(|(part, ..)| part))? as usize];
        cursor.expect("(")?;
        value |= cursor.choice(names)? << at;
        cursor.expect(")")?;
        if !cursor.eat("|") {
            return Ok(value);
        }
    }
}

fn hardware_register(cursor: &mut Cursor, generation: Generation) -> Parsed<i64> {
    let id = named_or_number(cursor, "HW_REG_", hardware_registers(generation), 63)? as u8;
    let (offset, size) =
        if cursor.rest.starts_with(',') { (argument(cursor, 0, 31)?, argument(cursor, 1, 32)?) } else { (0, 32) };
    Ok(Hwreg { id, offset: offset as u8, size: size as u8 }.pack())
}

/// Reads the rest of `{id: 1, offset: 2, size: 3}`.
fn hardware_fields(cursor: &mut Cursor, generation: Generation) -> Parsed<i64> {
    let mut fields = [None; 3];
    loop {
        let (start, field) = (cursor.rest, cursor.choice(&["id", "offset", "size"])? as usize);
        cursor.expect(":")?;
        let value = match field {
            0 => named_or_number(cursor, "HW_REG_", hardware_registers(generation), 63)?,
            1 => cursor.number_in(0, 31)?,
            _ => cursor.number_in(1, 32)?,
        };
        if fields[field].replace(value as u8).is_some() {
            return cursor.error_at(start, "the field is repeated");
        }
        if !cursor.eat(",") {
            let [id, offset, size] = fields;
            let register = Hwreg { id: id.unwrap_or(0), offset: offset.unwrap_or(0), size: size.unwrap_or(32) };
            return cursor.expect("}").map(|()| register.pack());
        }
    }
}

fn message(cursor: &mut Cursor, generation: Generation) -> Parsed<i64> {
    let largest = if generation == Generation::Cdna3 { 0xf } else { 0xff };
    // A message that is given by its name must have the operation and the stream that it needs, and no others.
    let is_named = cursor.rest.starts_with("MSG_");
    let id = named_or_number(cursor, "MSG_", messages(generation), largest)?;
    let operations = message_operations(id, generation);
    if !cursor.eat(",") {
        return if is_named && !operations.is_empty() {
            cursor.error("the message needs an operation")
        } else {
            Ok(id)
        };
    }
    let start = cursor.rest;
    let operation = named_or_number(cursor, "", operations, 7)?;
    let name = name_of(operation, operations);
    if is_named && name.is_none() {
        return cursor.error_at(start, "the message has no such operation");
    }
    if is_named && cursor.rest.starts_with(',') && !name.is_some_and(takes_stream) {
        return cursor.error("the operation takes no stream");
    }
    let stream = if cursor.eat(",") { cursor.number_in(0, 3)? } else { 0 };
    Ok(id | operation << 4 | stream << 8)
}

fn gpr_index(cursor: &mut Cursor) -> Parsed<i64> {
    let mut modes = 0;
    while if modes == 0 { !cursor.rest.starts_with(')') } else { cursor.eat(",") } {
        let (start, mode) = (cursor.rest, 1 << cursor.choice(&GPR_INDEX_MODES)?);
        if modes & mode != 0 {
            return cursor.error_at(start, "the mode is repeated");
        }
        modes |= mode;
    }
    Ok(modes)
}

fn swizzle(cursor: &mut Cursor) -> Parsed<i64> {
    const MODES: [&str; 7] = ["QUAD_PERM", "BITMASK_PERM", "BROADCAST", "SWAP", "REVERSE", "FFT", "ROTATE"];
    let group = |cursor: &mut Cursor, low, high| match argument(cursor, low, high)? {
        size if size.count_ones() == 1 => Ok(size),
        _ => cursor.error("the group's size must be a power of two"),
    };
    Ok(match MODES[cursor.choice(&MODES)? as usize] {
        "QUAD_PERM" => {
            SWIZZLE_QUAD | (0..4).map(|lane| Ok(argument(cursor, 0, 3)? << (2 * lane))).sum::<Parsed<i64>>()?
        }
        "BITMASK_PERM" => swizzle_masks(cursor)?,
        "BROADCAST" => {
            let size = group(cursor, 2, 32)?;
            (LANE_BITS + 1 - size) | argument(cursor, 0, size - 1)? << 5
        }
        "SWAP" => LANE_BITS | group(cursor, 1, 16)? << 10,
        "REVERSE" => LANE_BITS | (group(cursor, 2, 32)? - 1) << 10,
        "FFT" => SWIZZLE_FFT | argument(cursor, 0, LANE_BITS)?,
        _ => SWIZZLE_ROTATE | argument(cursor, 0, 1)? << 10 | argument(cursor, 0, LANE_BITS)? << 5,
    })
}

/// Reads five letters that each clear, set, preserve or invert a bit of the lane number.
fn swizzle_masks(cursor: &mut Cursor) -> Parsed<i64> {
    cursor.expect(",")?;
    cursor.expect("\"")?;
    let letter_bits = |letter| Some([0, 1 << 5, 1, 1 | 1 << 10]["01pi".find(letter)?]);
    let masks = |word: &str| word.chars().try_fold(0, |masks, letter| Some(masks << 1 | letter_bits(letter)?));
    let value = cursor.known_word(|word| Some(word).filter(|word| word.len() == 5).and_then(masks));
    let value = value.map_or_else(|| cursor.error("expected five of the letters 0, 1, p and i"), Ok)?;
    cursor.expect("\"").map(|()| value)
}

pub(super) fn format(cursor: &mut Cursor, generation: Generation) -> Parsed<i64> {
    if !cursor.eat("[") {
        return cursor.expression();
    }
    let start = cursor.rest;
    let unified =
        |name: &str| (0..64).find(|format| buffer_format(*format, Generation::Rdna3).as_deref() == Some(name));
    if let Some(format) = cursor
        .known_word(|word| (generation == Generation::Rdna3 && word.starts_with("BUF_FMT")).then(|| unified(word))?)
    {
        return cursor.expect("]").map(|()| format);
    }
    let (mut data, mut number) = (None, None);
    loop {
        let word = cursor.peek_word();
        let (part, found) = match word.strip_prefix("BUF_DATA_FORMAT_") {
            Some(name) => (&mut data, DATA_FORMATS.iter().position(|known| known.0 == name)),
            None => (
                &mut number,
                NUMBER_FORMATS.iter().position(|known| Some(*known) == word.strip_prefix("BUF_NUM_FORMAT_")),
            ),
        };
        if found.is_none() || std::mem::replace(part, found).is_some() {
            return cursor.error("unknown or repeated buffer format");
        }
        cursor.word();
        if !cursor.eat(",") {
            break;
        }
    }
    cursor.expect("]")?;
    let (data, number) = (data.unwrap_or(DEFAULT_BUFFER_FORMAT as usize), number.unwrap_or(0));
    let format = match generation {
        Generation::Cdna3 => Some((data + DATA_FORMATS.len() * number) as i64),
        Generation::Rdna3 => unified(&format!("BUF_FMT_{}_{}", DATA_FORMATS[data].0, NUMBER_FORMATS[number])),
    };
    format.map_or_else(|| cursor.error_at(start, "the processor has no such buffer format"), Ok)
}

/// Reads `dfmt:4, nfmt:7,` or, on gfx11, `format:22,`. Each part may be left out.
pub(super) fn numeric_format(cursor: &mut Cursor, generation: Generation) -> Parsed<i64> {
    let parts: &[_] = match generation {
        Generation::Cdna3 => &[("dfmt", 0, 0xf), ("nfmt", 4, 0x7)],
        Generation::Rdna3 => &[("format", 0, 0x7f)],
    };
    let mut format = DEFAULT_BUFFER_FORMAT;
    while let Some((_, at, mask)) = parts.iter().find(|(word, ..)| cursor.eat_word(word)) {
        cursor.expect(":")?;
        format = format & !(mask << at) | cursor.number_in(0, *mask)? << at;
        cursor.eat(",");
    }
    Ok(format)
}
