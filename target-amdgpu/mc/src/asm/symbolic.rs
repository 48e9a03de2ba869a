//! Immediates that assembly spells with names: wait counts, hardware registers, messages, swizzles, buffer formats.

use std::fmt::Write;

use super::dialect::{BufferFormats, Dialect, NameList};
use crate::imm::{Hwreg, Waitcnt};
use crate::schema::{Generation, OperandKind};

/// Room for nearly any symbolic operand.
const USUAL_LENGTH: usize = 64;

/// A field of `s_waitcnt_depctr`.
#[derive(Clone, Copy)]
pub(super) struct DependencyCounter {
    pub name: &'static str,
    pub shift: u32,
    pub largest: i64,
}

pub(super) const DEPENDENCY_COUNTERS: [DependencyCounter; 7] = [
    DependencyCounter { name: "depctr_hold_cnt", shift: 7, largest: 1 },
    DependencyCounter { name: "depctr_sa_sdst", shift: 0, largest: 1 },
    DependencyCounter { name: "depctr_va_vdst", shift: 12, largest: 15 },
    DependencyCounter { name: "depctr_va_sdst", shift: 9, largest: 7 },
    DependencyCounter { name: "depctr_va_ssrc", shift: 8, largest: 1 },
    DependencyCounter { name: "depctr_va_vcc", shift: 1, largest: 1 },
    DependencyCounter { name: "depctr_vm_vsrc", shift: 2, largest: 7 },
];

const DELAYS: &[&str] = &[
    "NO_DEP",
    "VALU_DEP_1",
    "VALU_DEP_2",
    "VALU_DEP_3",
    "VALU_DEP_4",
    "TRANS32_DEP_1",
    "TRANS32_DEP_2",
    "TRANS32_DEP_3",
    "FMA_ACCUM_CYCLE_1",
    "SALU_CYCLE_1",
    "SALU_CYCLE_2",
    "SALU_CYCLE_3",
];
const SKIPS: &[&str] = &["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];

/// A field of `s_delay_alu`.
#[derive(Clone, Copy)]
pub(super) struct DelayPart {
    pub name: &'static str,
    pub shift: u32,
    mask: i64,
    /// The name of each of its values.
    pub choices: &'static [&'static str],
}

pub(super) const DELAY_PARTS: [DelayPart; 3] = [
    DelayPart { name: "instid0", shift: 0, mask: 0xf, choices: DELAYS },
    DelayPart { name: "instskip", shift: 4, mask: 0x7, choices: SKIPS },
    DelayPart { name: "instid1", shift: 7, mask: 0xf, choices: DELAYS },
];

pub(super) const GPR_INDEX_MODES: [&str; 4] = ["SRC0", "SRC1", "SRC2", "DST"];
pub(super) const VERSIONS: NameList = &[
    (0, "UC_VERSION_GFX7"),
    (1, "UC_VERSION_GFX8"),
    (2, "UC_VERSION_GFX9"),
    (4, "UC_VERSION_GFX10"),
    (6, "UC_VERSION_GFX11"),
    (9, "UC_VERSION_GFX12"),
];
/// The bits that may be added to a version.
pub(super) const VERSION_BITS: NameList =
    &[(0x2000, "UC_VERSION_W64_BIT"), (0x4000, "UC_VERSION_W32_BIT"), (0x8000, "UC_VERSION_MDP_BIT")];

/// The operations of a message, if it needs one.
pub(super) fn message_operations(message: i64, generation: Generation) -> NameList {
    const GS: NameList = &[(0, "GS_OP_NOP"), (1, "GS_OP_CUT"), (2, "GS_OP_EMIT"), (3, "GS_OP_EMIT_CUT")];
    match name_of(message, Dialect::of(generation).messages) {
        Some("GS") => &GS[1..],
        Some("GS_DONE") => GS,
        Some("SYSMSG") => &[(1, "SYSMSG_OP_ECC_ERR_INTERRUPT"), (2, "SYSMSG_OP_REG_RD"), (4, "SYSMSG_OP_TTRACE_PC")],
        _ => &[],
    }
}

pub(super) fn takes_stream(operation: &str) -> bool {
    operation.starts_with("GS_") && operation != "GS_OP_NOP"
}

// These are the largest values and the positions of the fields of a message that has operations.
pub(super) const LARGEST_SHORT_MESSAGE: i64 = 0xf;
pub(super) const LARGEST_OPERATION: i64 = 7;
pub(super) const LARGEST_STREAM: i64 = 3;
pub(super) const OPERATION_SHIFT: u32 = 4;
pub(super) const STREAM_SHIFT: u32 = 8;
/// The largest message of a generation whose messages have no operations.
pub(super) const LARGEST_LONG_MESSAGE: i64 = 0xff;

fn message(value: i64, generation: Generation) -> String {
    let dialect = Dialect::of(generation);
    let mut id = value & LARGEST_LONG_MESSAGE;
    let mut operation = 0;
    let mut stream = 0;
    if dialect.messages_have_operations {
        id = value & LARGEST_SHORT_MESSAGE;
        operation = (value >> OPERATION_SHIFT) & LARGEST_OPERATION;
        stream = (value >> STREAM_SHIFT) & LARGEST_STREAM;
    }
    let known_bits = id | (operation << OPERATION_SHIFT) | (stream << STREAM_SHIFT);
    if value != known_bits {
        return value.to_string();
    }
    let operations = message_operations(id, generation);
    match (name_of(id, dialect.messages), name_of(operation, operations)) {
        (Some(name), _) if operations.is_empty() && value == id => format!("sendmsg(MSG_{name})"),
        (Some(name), Some(operation)) if takes_stream(operation) => {
            format!("sendmsg(MSG_{name}, {operation}, {stream})")
        }
        (Some(name), Some(operation)) if stream == 0 => format!("sendmsg(MSG_{name}, {operation})"),
        _ => format!("sendmsg({id}, {operation}, {stream})"),
    }
}

pub(super) fn name_of(value: i64, names: NameList) -> Option<&'static str> {
    names.iter().find(|(other, _)| *other == value).map(|(_, name)| *name)
}

/// The text of a 16-bit immediate, if its kind has a symbolic one for this value.
pub(super) fn text(kind: OperandKind, value: i64, generation: Generation) -> Option<String> {
    match kind {
        OperandKind::Waitcnt => Some(wait_counts(value, generation)),
        OperandKind::Depctr => Some(dependency_counts(value)),
        OperandKind::Delay => delay(value),
        OperandKind::Hwreg => Some(hardware_register(value, generation)),
        OperandKind::Message => Some(message(value, generation)),
        OperandKind::GprIndex => gpr_index(value),
        OperandKind::Version => version(value),
        OperandKind::Swizzle => match swizzle(value) {
            Some(mode) => Some(format!("swizzle({mode})")),
            None => Some(value.to_string()),
        },
        _ => None,
    }
}

/// What an instruction asks of one counter.
struct Count {
    name: &'static str,
    value: i64,
    /// The value that waits for nothing.
    largest: i64,
}

fn wait_counts(value: i64, generation: Generation) -> String {
    let counts = Waitcnt::unpack(value, generation);
    let largest = Waitcnt::none(generation);
    counters(&[
        Count { name: "vmcnt", value: counts.vm.into(), largest: largest.vm.into() },
        Count { name: "expcnt", value: counts.exp.into(), largest: largest.exp.into() },
        Count { name: "lgkmcnt", value: counts.lgkm.into(), largest: largest.lgkm.into() },
    ])
}

fn dependency_counts(value: i64) -> String {
    let known_bits = DEPENDENCY_COUNTERS.iter().fold(0, |bits, counter| bits | (counter.largest << counter.shift));
    if value & !known_bits != 0 {
        return format!("{value:#x}");
    }
    let count = |DependencyCounter { name, shift, largest }| Count { name, value: (value >> shift) & largest, largest };
    counters(&DEPENDENCY_COUNTERS.map(count))
}

fn hardware_register(value: i64, generation: Generation) -> String {
    let Hwreg { id, offset, size } = Hwreg::unpack(value);
    let name = match name_of(id.into(), Dialect::of(generation).hardware_registers) {
        Some(name) => format!("HW_REG_{name}"),
        None => id.to_string(),
    };
    let is_whole = offset == 0 && size == 32;
    if is_whole { format!("hwreg({name})") } else { format!("hwreg({name}, {offset}, {size})") }
}

fn version(value: i64) -> Option<String> {
    let all_bits: i64 = VERSION_BITS.iter().map(|(bit, _)| bit).sum();
    let mut text = String::from(name_of(value & !all_bits, VERSIONS)?);
    for (bit, name) in VERSION_BITS {
        if value & bit != 0 {
            text.extend(["|", name]);
        }
    }
    Some(text)
}

fn gpr_index(value: i64) -> Option<String> {
    if value >= 1 << GPR_INDEX_MODES.len() {
        return None;
    }
    let set = GPR_INDEX_MODES.iter().enumerate().filter(|(bit, _)| (value >> bit) & 1 != 0);
    let modes: Vec<&str> = set.map(|(_, name)| *name).collect();
    Some(format!("gpr_idx({})", modes.join(",")))
}

/// Lists the counters that wait for something, or all of them if none does.
fn counters(counts: &[Count]) -> String {
    let waits_for_nothing = counts.iter().all(|count| count.value == count.largest);
    let mut text = String::with_capacity(USUAL_LENGTH);
    for Count { name, value, largest } in counts {
        if value == largest && !waits_for_nothing {
            continue;
        }
        if !text.is_empty() {
            text.push(' ');
        }
        _ = write!(text, "{name}({value})");
    }
    text
}

fn delay(value: i64) -> Option<String> {
    let mut text = String::with_capacity(USUAL_LENGTH);
    for part in DELAY_PARTS {
        let choice = (value >> part.shift) & part.mask;
        if choice == 0 {
            continue;
        }
        if !text.is_empty() {
            text.push_str(" | ");
        }
        text.extend([part.name, "(", part.choices.get(choice as usize)?, ")"]);
    }
    if text.is_empty() { None } else { Some(text) }
}

pub(super) const SWIZZLE_QUAD: i64 = 0x8000;
pub(super) const SWIZZLE_ROTATE: i64 = 0xc000;
pub(super) const SWIZZLE_FFT: i64 = 0xe000;
/// Selects all five bits of a lane number, in each of a swizzle's AND, OR and XOR masks.
pub(super) const LANE_BITS: i64 = 0x1f;
pub(super) const OR_SHIFT: u32 = 5;
pub(super) const XOR_SHIFT: u32 = 10;

fn swizzle(value: i64) -> Option<String> {
    let and = value & LANE_BITS;
    let or = (value >> OR_SHIFT) & LANE_BITS;
    let xor = (value >> XOR_SHIFT) & LANE_BITS;
    let group = LANE_BITS - and + 1;
    let is_power_of_two = |number: i64| number.count_ones() == 1;
    Some(match value {
        SWIZZLE_FFT.. => format!("FFT,{and}"),
        SWIZZLE_ROTATE.. => format!("ROTATE,{},{or}", xor & 1),
        SWIZZLE_QUAD.. if value - SWIZZLE_QUAD > 0xff => return None,
        SWIZZLE_QUAD.. => format!("QUAD_PERM,{}", lanes(value, 4, 2)),
        _ if and == LANE_BITS && or == 0 && is_power_of_two(xor) => format!("SWAP,{xor}"),
        _ if and == LANE_BITS && or == 0 && xor > 0 && is_power_of_two(xor + 1) => format!("REVERSE,{}", xor + 1),
        _ if group > 1 && is_power_of_two(group) && or < group && xor == 0 => format!("BROADCAST,{group},{or}"),
        _ => {
            // These are what each bit of a lane number becomes if it is clear, and if it is set.
            let from_zero = or ^ xor;
            let from_one = (and | or) ^ xor;
            let letter = |bit: u32| match ((from_zero >> bit) & 1, (from_one >> bit) & 1) {
                (0, 0) => '0',
                (0, _) => 'p',
                (_, 0) => 'i',
                _ => '1',
            };
            format!("BITMASK_PERM,\"{}\"", (0..5).rev().map(letter).collect::<String>())
        }
    })
}

/// Lists `count` digits of `bits` bits each, the lowest first.
pub(super) fn lanes(value: i64, count: u32, bits: u32) -> String {
    let mut text = String::with_capacity(2 * count as usize);
    for lane in 0..count {
        if lane > 0 {
            text.push(',');
        }
        let digit = (value >> (lane * bits)) & ((1 << bits) - 1);
        text.push(char::from(b'0' + digit as u8));
    }
    text
}

/// The buffer format that assembly leaves out.
pub(super) const DEFAULT_BUFFER_FORMAT: i64 = 1;
/// The names after `BUF_DATA_FORMAT_`, each with a bit for each number format that the unified formats pair it with.
pub(super) const DATA_FORMATS: [(&str, u8); 16] = [
    ("INVALID", 0),
    ("8", 0x3f),
    ("16", 0xbf),
    ("8_8", 0x3f),
    ("32", 0xb0),
    ("16_16", 0xbf),
    ("10_11_11", 0x80),
    ("11_11_10", 0x80),
    ("10_10_10_2", 0x33),
    ("2_10_10_10", 0x3f),
    ("8_8_8_8", 0x3f),
    ("32_32", 0xb0),
    ("16_16_16_16", 0xbf),
    ("32_32_32", 0xb0),
    ("32_32_32_32", 0xb0),
    ("RESERVED_15", 0),
];
/// The names after `BUF_NUM_FORMAT_`.
pub(super) const NUMBER_FORMATS: [&str; 8] =
    ["UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "RESERVED_6", "FLOAT"];

/// The names between the brackets of `format:[..]`.
pub(super) fn buffer_format(value: i64, generation: Generation) -> Option<String> {
    match Dialect::of(generation).buffer_formats {
        BufferFormats::Split => Some(split_format(value)),
        BufferFormats::Unified => unified_format(value),
    }
}

/// Leaves out each part that has its default value.
fn split_format(value: i64) -> String {
    let data = value as usize % DATA_FORMATS.len();
    let number = value as usize / DATA_FORMATS.len();
    let mut parts = Vec::new();
    if data as i64 != DEFAULT_BUFFER_FORMAT {
        let (name, _) = DATA_FORMATS[data];
        parts.push(format!("BUF_DATA_FORMAT_{name}"));
    }
    if number != 0
        && let Some(name) = NUMBER_FORMATS.get(number)
    {
        parts.push(format!("BUF_NUM_FORMAT_{name}"));
    }
    parts.join(",")
}

pub(super) fn unified_format(value: i64) -> Option<String> {
    if value == 0 {
        return Some("BUF_FMT_INVALID".into());
    }
    let mut count = 0;
    for (data, numbers) in DATA_FORMATS {
        for (bit, number) in NUMBER_FORMATS.iter().enumerate() {
            if (numbers >> bit) & 1 == 0 {
                continue;
            }
            count += 1;
            if count == value {
                return Some(format!("BUF_FMT_{data}_{number}"));
            }
        }
    }
    None
}
