//! Reads the symbolic immediates that [`symbolic`](super::symbolic) writes. Each may also be a plain number.

use super::cursor::{Cursor, Parsed};
use super::symbolic::*;
use crate::imm::{Hwreg, Waitcnt};
use crate::schema::{Generation, OperandKind};

pub(super) fn immediate(cursor: &mut Cursor, kind: OperandKind, generation: Generation) -> Parsed<i64> {
    let word = cursor.peek_word();
    match kind {
        OperandKind::Waitcnt if word.ends_with("cnt") => waitcnt(cursor, generation),
        OperandKind::Depctr if word.starts_with("depctr_") => {
            let counts = counters(cursor, DEPENDENCY_COUNTERS.map(|(name, _, largest)| (name, largest)))?;
            Ok(counts.iter().zip(DEPENDENCY_COUNTERS).map(|(count, (_, at, _))| count << at).sum())
        }
        OperandKind::Delay if word.starts_with("inst") => delay(cursor),
        OperandKind::Hwreg if word == "hwreg" => call(cursor, |cursor| hardware_register(cursor, generation)),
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
    let mut counts = known.map(|(_, largest)| largest);
    while !cursor.rest.is_empty() {
        let position = cursor.choice(&known.map(|(name, _)| name))? as usize;
        cursor.expect("(")?;
        counts[position] = cursor.number_in(0, known[position].1)?;
        cursor.expect(")")?;
        _ = cursor.eat("&") || cursor.eat(",");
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

fn message(cursor: &mut Cursor, generation: Generation) -> Parsed<i64> {
    let largest = if generation == Generation::Cdna3 { 0xf } else { 0xff };
    let id = named_or_number(cursor, "MSG_", messages(generation), largest)?;
    let operation = if cursor.eat(",") { cursor.number_in(0, 7)? } else { 0 };
    let stream = if cursor.eat(",") { cursor.number_in(0, 3)? } else { 0 };
    Ok(id | operation << 4 | stream << 8)
}

fn gpr_index(cursor: &mut Cursor) -> Parsed<i64> {
    let mut modes = 0;
    while !cursor.rest.starts_with(')') {
        modes |= 1 << cursor.choice(&GPR_INDEX_MODES)?;
        cursor.eat(",");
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
    let mut value = DEFAULT_BUFFER_FORMAT;
    let data_formats = DATA_FORMATS.len() as i64;
    loop {
        let named = cursor.known_word(|word| {
            match (word.strip_prefix("BUF_DATA_FORMAT_"), word.strip_prefix("BUF_NUM_FORMAT_")) {
                _ if generation == Generation::Rdna3 => {
                    (0..64).find(|other| buffer_format(*other, generation).as_deref() == Some(word))
                }
                (Some(data), _) => {
                    Some(value - value % data_formats + DATA_FORMATS.iter().position(|known| known.0 == data)? as i64)
                }
                (_, number) => Some(
                    value % data_formats
                        + data_formats * NUMBER_FORMATS.iter().position(|known| Some(*known) == number)? as i64,
                ),
            }
        });
        value = named.map_or_else(|| cursor.error("unknown buffer format"), Ok)?;
        if !cursor.eat(",") {
            return cursor.expect("]").map(|()| value);
        }
    }
}
