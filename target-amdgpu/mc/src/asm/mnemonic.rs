//! Finds the opcodes that a mnemonic may stand for, under its own name or one of LLVM's aliases.

use super::cursor::leading_digits;
use super::dialect::Dialect;
use crate::opcode::Opcode;
use crate::schema::Form;
use crate::subtarget::Subtarget;
use crate::table::Column;

/// The suffixes of a mnemonic, and the forms that each allows.
const SUFFIXES: [(&str, &[Form]); 5] = [
    ("_e64_dpp", &[Form::E64Dpp, Form::E64Dpp8]),
    ("_dpp", &[Form::Dpp, Form::Dpp8, Form::E64Dpp, Form::E64Dpp8]),
    ("_sdwa", &[Form::Sdwa]),
    ("_e32", &[Form::E32, Form::Plain]),
    ("_e64", &[Form::E64, Form::Plain]),
];

/// The opcodes for a mnemonic in lower case, the shortest encodings first.
pub(super) fn candidates(mnemonic: &str, subtarget: &Subtarget) -> impl Iterator<Item = Opcode> {
    let split = SUFFIXES.iter().find_map(|(suffix, forms)| Some((mnemonic.strip_suffix(suffix)?, *forms)));
    let (stem, forms) = split.unwrap_or((mnemonic, Form::ALL));
    let column = Column::of(subtarget.generation());
    let mut opcodes = column.opcodes_for_stem(stem);
    if opcodes.len() == 0
        && let Some(current) = current_name(stem, subtarget)
    {
        opcodes = column.opcodes_for_stem(&current);
    }
    // `_dpp` means the long form only for an instruction that has no short one.
    let is_short = mnemonic.ends_with("_dpp")
        && !mnemonic.ends_with("_e64_dpp")
        && opcodes.clone().any(|opcode| opcode.desc().form == Form::Dpp);
    let forms = if is_short { &[Form::Dpp, Form::Dpp8] } else { forms };
    opcodes.filter(move |opcode| forms.contains(&opcode.desc().form) && opcode.is_available(subtarget))
}

/// The stem that an alias stands for.
fn current_name(stem: &str, subtarget: &Subtarget) -> Option<String> {
    let generation = subtarget.generation();
    let dialect = Dialect::of(generation);
    if let Some((_, current)) = dialect.aliases.iter().find(|(old, _)| *old == stem) {
        return Some((*current).into());
    }
    if stem.starts_with("v_cmp") && stem.contains("_tru_") && dialect.shortens_true {
        return Some(stem.replace("_tru_", "_t_"));
    }
    // LLVM dropped these names when it renamed the instructions.
    if stem.starts_with("v_addc") || stem.starts_with("v_subb") {
        return None;
    }
    // A renamed instruction keeps the name that it had before, and the one that it has in MIR.
    let in_mir = ["", "_e64", "_OFFSET", "_IMM", "_t16_e64"]
        .into_iter()
        .filter_map(|suffix| Opcode::from_name(&(stem.to_ascii_uppercase() + suffix)));
    let former = dialect.former_names.iter().flat_map(|former| Column::of(*former).opcodes_for_stem(stem));
    let renamed = former.chain(in_mir).find_map(|opcode| opcode.for_subtarget(subtarget));
    match renamed {
        Some(opcode) => Some(opcode.encoding(generation).stem().into()),
        None if stem.starts_with("v_mfma") || stem.starts_with("v_smfmac") => separated_types(stem),
        None => None,
    }
}

/// Puts underscores before the types of a matrix product's factors, as in `v_smfmac_f32_16x16x64_bf8_fp8`.
fn separated_types(stem: &str) -> Option<String> {
    let (before, after) = stem.rsplit_once('x')?;
    let (depth, types) = after.split_at(leading_digits(after));
    Some(format!("{before}x{depth}_{}", types.replacen("8bf", "8_bf", 1).replacen("8fp", "8_fp", 1)))
}
