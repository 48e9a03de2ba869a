//! Writes the encodings, and the indices by which the assembler and the decoder find those of each generation.

use std::cmp::Reverse;

use super::array;
use super::pool::{Pool, Pools};
use crate::opcodes::{Encoding, Opcode};
use crate::schema::{Form, Format, Generation};

/// How many of the top bits of an instruction's first dword tell the formats apart.
const FORMAT_BITS: u32 = 9;
const FORMAT_SHIFT: u32 = u32::BITS - FORMAT_BITS;
const FORMAT_MASK: u32 = u32::MAX << FORMAT_SHIFT;

/// The arrays of a generation, named as the fields of the library's `Column`.
const ARRAYS: [&str; 4] = ["by_mnemonic", "key_masks", "keys", "by_key"];

/// The assembler takes the first form that fits, so the short ones come first.
const FORM_ORDER: [Form; Form::ALL.len()] =
    [Form::Plain, Form::E32, Form::E64, Form::Sdwa, Form::Dpp, Form::Dpp8, Form::E64Dpp, Form::E64Dpp8];

/// An opcode that the assembler and the decoder can give.
struct Candidate<'a> {
    index: usize,
    encoding: &'a Encoding<'a>,
}

fn array_name(generation: Generation, field: &str) -> String {
    format!("{generation:?}_{field}").to_uppercase()
}

/// The function that gives each generation's arrays.
pub fn chooser() -> String {
    let mut arms = String::new();
    for &generation in Generation::ALL {
        let fields = ARRAYS.map(|field| format!("{field}:&{}", array_name(generation, field)));
        arms += &format!("Generation::{generation:?} => Column{{generation,{}}},\n", fields.join(","));
    }
    format!("#[inline]\nfn column_of(generation: Generation) -> Column {{\nmatch generation {{\n{arms}}}\n}}")
}

/// The distinct encodings, which generations mostly share, and the index of each opcode's on each generation.
pub fn encodings(opcodes: &[Opcode], pools: &mut Pools) -> String {
    let mut distinct = Pool::default();
    let mut columns = Vec::new();
    for &generation in Generation::ALL {
        let mut indices = Vec::new();
        for opcode in opcodes {
            let text = match &opcode.encodings[generation as usize] {
                Some(encoding) => encoding_text(encoding, pools),
                None => "Encoding::ABSENT".into(),
            };
            indices.push(distinct.start(&[text]));
        }
        columns.push(format!("{indices:?}"));
    }
    let indices = array("ENCODING_INDICES", &format!("[u16; {}]", opcodes.len()), columns.into_iter());
    array("ENCODINGS", "Encoding", distinct.items.into_iter()) + &indices
}

pub fn arrays(opcodes: &[Opcode], generation: Generation) -> Vec<String> {
    let mut candidates = Vec::new();
    for (index, opcode) in opcodes.iter().enumerate() {
        if let Some(encoding) = &opcode.encodings[generation as usize]
            && !encoding.draft.is_twin
            && encoding.draft.format != Format::Pseudo
        {
            candidates.push(Candidate { index, encoding });
        }
    }

    let rank = |form: Form| FORM_ORDER.iter().position(|other| *other == form);
    candidates.sort_by_key(|Candidate { encoding, .. }| (&encoding.draft.mnemonic, rank(encoding.draft.form)));
    let indices = candidates.iter().map(|candidate| candidate.index.to_string());
    let mut arrays = vec![array(&array_name(generation, "by_mnemonic"), "u16", indices)];

    // The decoder takes the first pattern that fits, so those that say the most come first.
    candidates.sort_by_key(|candidate| Reverse(candidate.encoding.pattern.mask.count_ones()));
    arrays.extend(decoder_arrays(generation, &candidates));
    arrays
}

fn encoding_text(encoding: &Encoding, pools: &mut Pools) -> String {
    let Encoding { draft, pattern, syntax } = encoding;
    let mnemonic = format!("{}{}", draft.mnemonic, draft.suffix);
    let condition = match draft.row.value_on(draft.generation, "requires") {
        Some(features) => format!("features.{}", features.replace(',', " && features.")),
        None => "true".into(),
    };
    let fields = [
        format!("bits:{:#x}", pattern.bits),
        format!("mask:{}", pools.masks.start(&[pattern.mask])),
        format!("size:{}", pattern.size),
        format!("mnemonic:{}", pools.text.span(mnemonic.as_bytes())),
        format!("suffix_length:{}", draft.suffix.len()),
        format!("syntax:{}", pools.pieces.span(syntax)),
        format!("schedule:{}", pools.schedules.start(&[draft.schedule])),
        format!("requirement:{}", pools.requirements.start(&[condition])),
    ];
    format!("Encoding{{{}}}", fields.join(","))
}

/// For each value of the top bits, a mask of the bits of the first dword that all its opcodes fix. Then the opcodes,
/// sorted by their keys, which are the values of those bits.
fn decoder_arrays(generation: Generation, candidates: &[Candidate]) -> [String; 3] {
    let first_bits = |candidate: &Candidate| candidate.encoding.pattern.bits as u32;
    let first_mask = |candidate: &Candidate| candidate.encoding.pattern.mask as u32;
    let mut masks = Vec::new();
    let mut entries = Vec::new();
    for format in 0..1u32 << FORMAT_BITS {
        let top = format << FORMAT_SHIFT;
        let matches_top =
            |candidate: &&Candidate| (top ^ first_bits(candidate)) & first_mask(candidate) & FORMAT_MASK == 0;
        let members: Vec<&Candidate> = candidates.iter().filter(matches_top).collect();
        let fixed = members.iter().fold(u32::MAX, |mask, member| mask & first_mask(member));
        masks.push(fixed | FORMAT_MASK);
        for member in members {
            let key = (first_bits(member) & fixed) | top;
            entries.push((key, member.index));
        }
    }
    entries.sort_by_key(|(key, _)| *key);
    [
        array(&array_name(generation, "key_masks"), "u32", masks.iter().map(u32::to_string)),
        array(&array_name(generation, "keys"), "u32", entries.iter().map(|(key, _)| key.to_string())),
        array(&array_name(generation, "by_key"), "u16", entries.iter().map(|(_, index)| index.to_string())),
    ]
}
