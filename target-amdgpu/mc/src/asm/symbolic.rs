//! Immediates that assembly spells with names: wait counts, hardware registers, messages, swizzles, buffer formats.

use std::fmt::Write;

use crate::imm::{Hwreg, Waitcnt};
use crate::schema::{Generation, OperandKind};

type Names = &'static [(i64, &'static str)];

/// Room for nearly any symbolic operand.
const USUAL_LENGTH: usize = 64;

/// The counters of `s_waitcnt_depctr`: name, position and largest value.
pub(super) const DEPENDENCY_COUNTERS: [(&str, u32, i64); 7] = [
    ("depctr_hold_cnt", 7, 1),
    ("depctr_sa_sdst", 0, 1),
    ("depctr_va_vdst", 12, 15),
    ("depctr_va_sdst", 9, 7),
    ("depctr_va_ssrc", 8, 1),
    ("depctr_va_vcc", 1, 1),
    ("depctr_vm_vsrc", 2, 7),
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
/// The parts of `s_delay_alu`: name, position, mask and the names of the values.
pub(super) const DELAY_PARTS: [(&str, u32, i64, &[&str]); 3] =
    [("instid0", 0, 0xf, DELAYS), ("instskip", 4, 0x7, SKIPS), ("instid1", 7, 0xf, DELAYS)];

pub(super) const GPR_INDEX_MODES: [&str; 4] = ["SRC0", "SRC1", "SRC2", "DST"];
pub(super) const VERSIONS: Names = &[
    (0, "UC_VERSION_GFX7"),
    (1, "UC_VERSION_GFX8"),
    (2, "UC_VERSION_GFX9"),
    (4, "UC_VERSION_GFX10"),
    (6, "UC_VERSION_GFX11"),
];

/// The names of the hardware registers, after `HW_REG_`.
pub(super) fn hardware_registers(generation: Generation) -> Names {
    match generation {
        Generation::Cdna3 => &[
            (1, "MODE"),
            (2, "STATUS"),
            (3, "TRAPSTS"),
            (4, "HW_ID"),
            (5, "GPR_ALLOC"),
            (6, "LDS_ALLOC"),
            (7, "IB_STS"),
            (15, "SH_MEM_BASES"),
            (16, "TBA_LO"),
            (17, "TBA_HI"),
            (18, "TMA_LO"),
            (19, "TMA_HI"),
            (20, "XCC_ID"),
            (21, "SQ_PERF_SNAPSHOT_DATA"),
            (22, "SQ_PERF_SNAPSHOT_DATA1"),
            (23, "SQ_PERF_SNAPSHOT_PC_LO"),
            (24, "SQ_PERF_SNAPSHOT_PC_HI"),
        ],
        Generation::Rdna3 => &[
            (1, "MODE"),
            (2, "STATUS"),
            (3, "TRAPSTS"),
            (5, "GPR_ALLOC"),
            (6, "LDS_ALLOC"),
            (7, "IB_STS"),
            (15, "SH_MEM_BASES"),
            (18, "PERF_SNAPSHOT_PC_LO"),
            (19, "PERF_SNAPSHOT_PC_HI"),
            (20, "FLAT_SCR_LO"),
            (21, "FLAT_SCR_HI"),
            (23, "HW_ID1"),
            (24, "HW_ID2"),
            (27, "PERF_SNAPSHOT_DATA"),
            (29, "SHADER_CYCLES"),
        ],
    }
}

/// The names of the messages, after `MSG_`.
pub(super) fn messages(generation: Generation) -> Names {
    match generation {
        Generation::Cdna3 => &[
            (1, "INTERRUPT"),
            (2, "GS"),
            (3, "GS_DONE"),
            (4, "SAVEWAVE"),
            (5, "STALL_WAVE_GEN"),
            (6, "HALT_WAVES"),
            (7, "ORDERED_PS_DONE"),
            (8, "EARLY_PRIM_DEALLOC"),
            (9, "GS_ALLOC_REQ"),
            (10, "GET_DOORBELL"),
            (15, "SYSMSG"),
        ],
        Generation::Rdna3 => &[
            (1, "INTERRUPT"),
            (2, "HS_TESSFACTOR"),
            (3, "DEALLOC_VGPRS"),
            (5, "STALL_WAVE_GEN"),
            (6, "HALT_WAVES"),
            (9, "GS_ALLOC_REQ"),
            (128, "RTN_GET_DOORBELL"),
            (129, "RTN_GET_DDID"),
            (130, "RTN_GET_TMA"),
            (131, "RTN_GET_REALTIME"),
            (132, "RTN_SAVE_WAVE"),
            (133, "RTN_GET_TBA"),
            (134, "RTN_GET_TBA_TO_PC"),
        ],
    }
}

/// The operations of a message, if it needs one.
pub(super) fn message_operations(message: i64, generation: Generation) -> Names {
    const GS: Names = &[(0, "GS_OP_NOP"), (1, "GS_OP_CUT"), (2, "GS_OP_EMIT"), (3, "GS_OP_EMIT_CUT")];
    match name_of(message, messages(generation)) {
        Some("GS") => &GS[1..],
        Some("GS_DONE") => GS,
        Some("SYSMSG") => &[(1, "SYSMSG_OP_ECC_ERR_INTERRUPT"), (2, "SYSMSG_OP_REG_RD"), (4, "SYSMSG_OP_TTRACE_PC")],
        _ => &[],
    }
}

pub(super) fn takes_stream(operation: &str) -> bool {
    operation.starts_with("GS_") && operation != "GS_OP_NOP"
}

fn message(value: i64, generation: Generation) -> String {
    let (id, operation, stream) = match generation {
        Generation::Cdna3 if value & !0x37f == 0 => (value & 0xf, value >> 4 & 7, value >> 8),
        Generation::Rdna3 if value <= 0xff => (value, 0, 0),
        _ => return value.to_string(),
    };
    let operations = message_operations(id, generation);
    match (name_of(id, messages(generation)), name_of(operation, operations)) {
        (Some(name), _) if operations.is_empty() && value == id => format!("sendmsg(MSG_{name})"),
        (Some(name), Some(operation)) if takes_stream(operation) => {
            format!("sendmsg(MSG_{name}, {operation}, {stream})")
        }
        (Some(name), Some(operation)) if stream == 0 => format!("sendmsg(MSG_{name}, {operation})"),
        _ => format!("sendmsg({id}, {operation}, {stream})"),
    }
}

pub(super) fn name_of(value: i64, names: Names) -> Option<&'static str> {
    names.iter().find(|(other, _)| *other == value).map(|(_, name)| *name)
}

/// The text of a 16-bit immediate, if its kind has a symbolic one for this value.
pub(super) fn text(kind: OperandKind, value: i64, generation: Generation) -> Option<String> {
    match kind {
        OperandKind::Waitcnt => {
            let (counts, largest) = (Waitcnt::unpack(value, generation), Waitcnt::none(generation));
            let parts = [
                ("vmcnt", counts.vm, largest.vm),
                ("expcnt", counts.exp, largest.exp),
                ("lgkmcnt", counts.lgkm, largest.lgkm),
            ];
            Some(counters(&parts.map(|(name, count, largest)| (name, count.into(), largest.into()))))
        }
        OperandKind::Depctr => {
            let known = DEPENDENCY_COUNTERS.iter().fold(0, |bits, (_, at, largest)| bits | largest << at);
            let parts = DEPENDENCY_COUNTERS.map(|(name, at, largest)| (name, value >> at & largest, largest));
            Some(if value & !known == 0 { counters(&parts) } else { format!("{value:#x}") })
        }
        OperandKind::Delay => delay(value),
        OperandKind::Hwreg => {
            let Hwreg { id, offset, size } = Hwreg::unpack(value);
            let name = name_of(id.into(), hardware_registers(generation))
                .map_or(id.to_string(), |name| format!("HW_REG_{name}"));
            Some(if (offset, size) == (0, 32) {
                format!("hwreg({name})")
            } else {
                format!("hwreg({name}, {offset}, {size})")
            })
        }
        OperandKind::Message => Some(message(value, generation)),
        OperandKind::GprIndex if value < 1 << GPR_INDEX_MODES.len() => {
            let modes = GPR_INDEX_MODES.iter().enumerate().filter(|(bit, _)| value >> bit & 1 != 0);
            Some(format!("gpr_idx({})", modes.map(|(_, name)| *name).collect::<Vec<_>>().join(",")))
        }
        OperandKind::Version => name_of(value, VERSIONS).map(String::from),
        OperandKind::Swizzle => Some(swizzle(value).map_or(value.to_string(), |mode| format!("swizzle({mode})"))),
        _ => None,
    }
}

/// Lists the counters that wait for something, or all of them if none does.
fn counters(parts: &[(&str, i64, i64)]) -> String {
    let waits_for_nothing = parts.iter().all(|(_, count, largest)| count == largest);
    let shown = parts.iter().filter(|(_, count, largest)| waits_for_nothing || count != largest);
    let mut text = String::with_capacity(USUAL_LENGTH);
    for (name, count, _) in shown {
        _ = write!(text, "{}{name}({count})", if text.is_empty() { "" } else { " " });
    }
    text
}

fn delay(value: i64) -> Option<String> {
    let mut text = String::with_capacity(USUAL_LENGTH);
    for (part, at, mask, names) in DELAY_PARTS.iter().filter(|(_, at, mask, _)| value >> at & mask != 0) {
        let name = names.get((value >> at & mask) as usize)?;
        text.extend([if text.is_empty() { "" } else { " | " }, part, "(", name, ")"]);
    }
    Some(text).filter(|text| !text.is_empty())
}

pub(super) const SWIZZLE_QUAD: i64 = 0x8000;
pub(super) const SWIZZLE_ROTATE: i64 = 0xc000;
pub(super) const SWIZZLE_FFT: i64 = 0xe000;
/// Selects all five bits of a lane number, in each of a swizzle's AND, OR and XOR masks.
pub(super) const LANE_BITS: i64 = 0x1f;

fn swizzle(value: i64) -> Option<String> {
    let (and, or, xor) = (value & LANE_BITS, value >> 5 & LANE_BITS, value >> 10 & LANE_BITS);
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
            let (from_zero, from_one) = (or ^ xor, (and | or) ^ xor);
            let letter = |bit: u32| ['0', 'p', 'i', '1'][((from_zero >> bit & 1) << 1 | from_one >> bit & 1) as usize];
            format!("BITMASK_PERM,\"{}\"", (0..5).rev().map(letter).collect::<String>())
        }
    })
}

/// Lists `count` digits of `bits` bits each, the lowest first.
pub(super) fn lanes(value: i64, count: u32, bits: u32) -> String {
    let digit = |lane: u32| char::from(b'0' + (value >> (lane * bits) & ((1 << bits) - 1)) as u8);
    let mut text = String::with_capacity(2 * count as usize);
    text.extend((0..count).flat_map(|lane| [',', digit(lane)]).skip(1));
    text
}

/// The buffer format that assembly leaves out.
pub(super) const DEFAULT_BUFFER_FORMAT: i64 = 1;
/// The names after `BUF_DATA_FORMAT_`, each with the set of number formats that RDNA3 pairs it with.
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
    match generation {
        Generation::Cdna3 => {
            let (data, number) = (value as usize % DATA_FORMATS.len(), value as usize / DATA_FORMATS.len());
            let data =
                (data as i64 != DEFAULT_BUFFER_FORMAT).then(|| format!("BUF_DATA_FORMAT_{}", DATA_FORMATS[data].0));
            let number =
                NUMBER_FORMATS.get(number).filter(|_| number != 0).map(|name| format!("BUF_NUM_FORMAT_{name}"));
            Some(data.into_iter().chain(number).collect::<Vec<_>>().join(","))
        }
        Generation::Rdna3 if value == 0 => Some("BUF_FMT_INVALID".into()),
        Generation::Rdna3 => {
            let mut pairs = DATA_FORMATS.iter().flat_map(|(data, numbers)| {
                NUMBER_FORMATS
                    .iter()
                    .enumerate()
                    .filter(move |(bit, _)| numbers >> bit & 1 != 0)
                    .map(move |(_, number)| (data, number))
            });
            pairs.nth(usize::try_from(value - 1).ok()?).map(|(data, number)| format!("BUF_FMT_{data}_{number}"))
        }
    }
}
