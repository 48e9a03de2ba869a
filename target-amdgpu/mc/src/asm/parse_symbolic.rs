//! Reads the symbolic immediates that [`symbolic`](super::symbolic) writes. Each may also be a plain number.

use super::cursor::{Cursor, Parsed};
use super::dialect::{BufferFormats, Dialect};
use super::symbolic::*;
use crate::imm::{Hwreg, Waitcnt};
use crate::schema::{Generation, OperandKind};

pub(super) fn immediate(cursor: &mut Cursor, kind: OperandKind, generation: Generation) -> Parsed<i64> {
    let word = cursor.peek_word();
    match kind {
        OperandKind::Waitcnt if word.trim_end_matches("_sat").ends_with("cnt") => waitcnt(cursor, generation),
        OperandKind::Depctr if word.starts_with("depctr_") => dependency_counts(cursor),
        OperandKind::Delay if word.starts_with("inst") => delay(cursor),
        OperandKind::Hwreg if cursor.eat("{") => hardware_fields(cursor, generation),
        OperandKind::Hwreg if word == "hwreg" && cursor.rest[word.len()..].trim_start().starts_with('(') => {
            call(cursor, |cursor| hardware_register(cursor, generation))
        }
        OperandKind::Message if word == "sendmsg" => call(cursor, |cursor| message(cursor, generation)),
        OperandKind::GprIndex if word == "gpr_idx" => call(cursor, gpr_index),
        OperandKind::Swizzle if word == "swizzle" => call(cursor, swizzle),
        OperandKind::Version => version(cursor),
        _ => cursor.expression(),
    }
}

/// Reads a word, then its arguments in parentheses.
fn call(cursor: &mut Cursor, arguments: impl FnOnce(&mut Cursor) -> Parsed<i64>) -> Parsed<i64> {
    cursor.word();
    cursor.expect("(")?;
    let value = arguments(cursor)?;
    cursor.expect(")")?;
    Ok(value)
}

fn argument(cursor: &mut Cursor, low: i64, high: i64) -> Parsed<i64> {
    cursor.expect(",")?;
    cursor.number_in(low, high)
}

fn named_or_number(cursor: &mut Cursor, prefix: &str, names: &[(i64, &str)], largest: i64) -> Parsed<i64> {
    let named = cursor.known_word(|word| names.iter().find(|(_, name)| word.strip_prefix(prefix) == Some(name)));
    match named {
        Some((value, _)) => Ok(*value),
        None => cursor.number_in(0, largest),
    }
}

/// Reads `name(count)` to the end of the line. A counter that is left out has its largest value.
fn counters<const N: usize>(cursor: &mut Cursor, known: [(&str, i64); N]) -> Parsed<[i64; N]> {
    let mut counts = known.map(|(_, largest)| largest);
    let mut seen = [false; N];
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
        let (_, largest) = known[position];
        let limit = if name == word { largest } else { i64::MAX };
        cursor.expect("(")?;
        counts[position] = cursor.number_in(0, limit)?.min(largest);
        cursor.expect(")")?;
        let has_separator = cursor.eat("&") || cursor.eat(",");
        if has_separator && cursor.rest.is_empty() {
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

fn dependency_counts(cursor: &mut Cursor) -> Parsed<i64> {
    let counts = counters(cursor, DEPENDENCY_COUNTERS.map(|counter| (counter.name, counter.largest)))?;
    Ok(counts.iter().zip(DEPENDENCY_COUNTERS).map(|(count, counter)| count << counter.shift).sum())
}

fn delay(cursor: &mut Cursor) -> Parsed<i64> {
    let mut value = 0;
    loop {
        let index = cursor.choice(&DELAY_PARTS.map(|part| part.name))?;
        let part = DELAY_PARTS[index as usize];
        cursor.expect("(")?;
        value |= cursor.choice(part.choices)? << part.shift;
        cursor.expect(")")?;
        if !cursor.eat("|") {
            return Ok(value);
        }
    }
}

/// What the fields of a hardware register's operand are when they are left out.
const WHOLE_REGISTER: Hwreg = Hwreg { id: 0, offset: 0, size: 32 };

fn hardware_register_id(cursor: &mut Cursor, generation: Generation) -> Parsed<u8> {
    const LARGEST_ID: i64 = 63;
    let names = Dialect::of(generation).hardware_registers;
    // A name that starts with `WAVE_` may be written without that.
    let shortened = |word: &str| {
        let short_name = word.strip_prefix("HW_REG_")?;
        names.iter().find(|(_, name)| name.strip_prefix("WAVE_") == Some(short_name))
    };
    if let Some((id, _)) = cursor.known_word(shortened) {
        return Ok(*id as u8);
    }
    Ok(named_or_number(cursor, "HW_REG_", names, LARGEST_ID)? as u8)
}

fn hardware_register(cursor: &mut Cursor, generation: Generation) -> Parsed<i64> {
    let mut register = Hwreg { id: hardware_register_id(cursor, generation)?, ..WHOLE_REGISTER };
    if cursor.rest.starts_with(',') {
        register.offset = argument(cursor, 0, 31)? as u8;
        register.size = argument(cursor, 1, 32)? as u8;
    }
    Ok(register.pack())
}

/// Reads the rest of `{id: 1, offset: 2, size: 3}`.
fn hardware_fields(cursor: &mut Cursor, generation: Generation) -> Parsed<i64> {
    const FIELDS: [&str; 3] = ["id", "offset", "size"];
    let mut register = WHOLE_REGISTER;
    let mut seen = [false; FIELDS.len()];
    loop {
        let start = cursor.rest;
        let field = cursor.choice(&FIELDS)? as usize;
        cursor.expect(":")?;
        match FIELDS[field] {
            "id" => register.id = hardware_register_id(cursor, generation)?,
            "offset" => register.offset = cursor.number_in(0, 31)? as u8,
            _ => register.size = cursor.number_in(1, 32)? as u8,
        }
        if seen[field] {
            return cursor.error_at(start, "the field is repeated");
        }
        seen[field] = true;
        if !cursor.eat(",") {
            break;
        }
    }
    cursor.expect("}")?;
    Ok(register.pack())
}

fn message(cursor: &mut Cursor, generation: Generation) -> Parsed<i64> {
    let dialect = Dialect::of(generation);
    let largest = if dialect.messages_have_operations { LARGEST_SHORT_MESSAGE } else { LARGEST_LONG_MESSAGE };
    // A message that is given by its name must have the operation and the stream that it needs, and no others.
    let is_named = cursor.rest.starts_with("MSG_");
    let id = named_or_number(cursor, "MSG_", dialect.messages, largest)?;
    let operations = message_operations(id, generation);
    if !cursor.eat(",") {
        return if is_named && !operations.is_empty() {
            cursor.error("the message needs an operation")
        } else {
            Ok(id)
        };
    }
    let start = cursor.rest;
    let operation = named_or_number(cursor, "", operations, LARGEST_OPERATION)?;
    let name = name_of(operation, operations);
    if is_named && name.is_none() {
        return cursor.error_at(start, "the message has no such operation");
    }
    if is_named && cursor.rest.starts_with(',') && !name.is_some_and(takes_stream) {
        return cursor.error("the operation takes no stream");
    }
    let stream = if cursor.eat(",") { cursor.number_in(0, LARGEST_STREAM)? } else { 0 };
    Ok(id | operation << OPERATION_SHIFT | stream << STREAM_SHIFT)
}

/// Reads a version, and the bits that `|` adds to it.
fn version(cursor: &mut Cursor) -> Parsed<i64> {
    let mut value = named_or_number(cursor, "", VERSIONS, u16::MAX.into())?;
    while cursor.eat("|") {
        value |= named_or_number(cursor, "", VERSION_BITS, u16::MAX.into())?;
    }
    Ok(value)
}

fn gpr_index(cursor: &mut Cursor) -> Parsed<i64> {
    let mut modes = 0;
    let mut has_more = !cursor.rest.starts_with(')');
    while has_more {
        let start = cursor.rest;
        let mode = 1 << cursor.choice(&GPR_INDEX_MODES)?;
        if modes & mode != 0 {
            return cursor.error_at(start, "the mode is repeated");
        }
        modes |= mode;
        has_more = cursor.eat(",");
    }
    Ok(modes)
}

fn swizzle(cursor: &mut Cursor) -> Parsed<i64> {
    const MODES: [&str; 7] = ["QUAD_PERM", "BITMASK_PERM", "BROADCAST", "SWAP", "REVERSE", "FFT", "ROTATE"];
    match MODES[cursor.choice(&MODES)? as usize] {
        "QUAD_PERM" => {
            let mut value = SWIZZLE_QUAD;
            for lane in 0..4 {
                value |= argument(cursor, 0, 3)? << (2 * lane);
            }
            Ok(value)
        }
        "BITMASK_PERM" => swizzle_masks(cursor),
        "BROADCAST" => {
            let size = group_size(cursor, 2, 32)?;
            let lane = argument(cursor, 0, size - 1)?;
            Ok((LANE_BITS + 1 - size) | lane << OR_SHIFT)
        }
        "SWAP" => Ok(LANE_BITS | group_size(cursor, 1, 16)? << XOR_SHIFT),
        "REVERSE" => Ok(LANE_BITS | (group_size(cursor, 2, 32)? - 1) << XOR_SHIFT),
        "FFT" => Ok(SWIZZLE_FFT | argument(cursor, 0, LANE_BITS)?),
        _ => {
            let direction = argument(cursor, 0, 1)?;
            let distance = argument(cursor, 0, LANE_BITS)?;
            Ok(SWIZZLE_ROTATE | direction << XOR_SHIFT | distance << OR_SHIFT)
        }
    }
}

fn group_size(cursor: &mut Cursor, low: i64, high: i64) -> Parsed<i64> {
    let size = argument(cursor, low, high)?;
    if size.count_ones() != 1 {
        return cursor.error("the group's size must be a power of two");
    }
    Ok(size)
}

/// Reads five letters that each clear, set, preserve or invert a bit of the lane number.
fn swizzle_masks(cursor: &mut Cursor) -> Parsed<i64> {
    cursor.expect(",")?;
    cursor.expect("\"")?;
    let Some(masks) = cursor.known_word(masks_of_letters) else {
        return cursor.error("expected five of the letters 0, 1, p and i");
    };
    cursor.expect("\"")?;
    Ok(masks)
}

fn masks_of_letters(word: &str) -> Option<i64> {
    if word.len() != LANE_BITS.count_ones() as usize {
        return None;
    }
    let mut masks = 0;
    for letter in word.chars() {
        let bits = match letter {
            '0' => 0,
            '1' => 1 << OR_SHIFT,
            'p' => 1,
            'i' => 1 | 1 << XOR_SHIFT,
            _ => return None,
        };
        masks = masks << 1 | bits;
    }
    Some(masks)
}

/// Reads what follows `format:`.
pub(super) fn format(cursor: &mut Cursor, generation: Generation) -> Parsed<i64> {
    if !cursor.eat("[") {
        return cursor.expression();
    }
    let start = cursor.rest;
    let numbering = Dialect::of(generation).buffer_formats;
    if numbering == BufferFormats::Unified
        && let Some(format) = cursor.known_word(unified_format_named)
    {
        cursor.expect("]")?;
        return Ok(format);
    }
    let (data, number) = format_parts(cursor)?;
    cursor.expect("]")?;
    if numbering == BufferFormats::Split {
        return Ok((data + DATA_FORMATS.len() * number) as i64);
    }
    let (data_name, _) = DATA_FORMATS[data];
    match unified_format_named(&format!("BUF_FMT_{data_name}_{}", NUMBER_FORMATS[number])) {
        Some(format) => Ok(format),
        None => cursor.error_at(start, "the processor has no such buffer format"),
    }
}

fn unified_format_named(name: &str) -> Option<i64> {
    const FORMATS: i64 = 64;
    (0..FORMATS).find(|format| unified_format(*format).as_deref() == Some(name))
}

/// Reads a data format and a number format, in either order. One may be left out.
fn format_parts(cursor: &mut Cursor) -> Parsed<(usize, usize)> {
    let mut data = None;
    let mut number = None;
    loop {
        let word = cursor.peek_word();
        let data_name = word.strip_prefix("BUF_DATA_FORMAT_");
        let number_name = word.strip_prefix("BUF_NUM_FORMAT_");
        if data.is_none()
            && let Some(found) = DATA_FORMATS.iter().position(|(name, _)| Some(*name) == data_name)
        {
            data = Some(found);
        } else if number.is_none()
            && let Some(found) = NUMBER_FORMATS.iter().position(|name| Some(*name) == number_name)
        {
            number = Some(found);
        } else {
            return cursor.error("unknown or repeated buffer format");
        }
        cursor.word();
        if !cursor.eat(",") {
            return Ok((data.unwrap_or(DEFAULT_BUFFER_FORMAT as usize), number.unwrap_or(0)));
        }
    }
}

/// Reads `dfmt:4, nfmt:7,` or, where formats are unified, `format:22,`. Each part may be left out.
pub(super) fn numeric_format(cursor: &mut Cursor, generation: Generation) -> Parsed<i64> {
    // Each part has a word, a position and a largest value.
    let parts: &[_] = match Dialect::of(generation).buffer_formats {
        BufferFormats::Split => &[("dfmt", 0, 0xf), ("nfmt", 4, 0x7)],
        BufferFormats::Unified => &[("format", 0, 0x7f)],
    };
    let mut format = DEFAULT_BUFFER_FORMAT;
    while let Some((_, at, largest)) = cursor.known_word(|word| parts.iter().find(|(other, ..)| *other == word)) {
        cursor.expect(":")?;
        format &= !(largest << at);
        format |= cursor.number_in(0, *largest)? << at;
        cursor.eat(",");
    }
    Ok(format)
}
