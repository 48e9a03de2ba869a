//! Finds the row of an intrinsic by its name, in LLVM IR and in comber's MIR.

use std::borrow::Cow;

use comber_mir::Type;

use super::row::Row;
use super::{Builtin, Lowering, Traits};

const BUFFER_FAMILIES: [&str; 2] = ["raw.", "struct."];

/// The intrinsic that LLVM IR calls by this full name, if it has these types.
pub(super) fn resolve(full_name: &str, results: &[Type], args: &[Type]) -> Option<Builtin> {
    let spelling = Spelling::of(full_name)?;
    let candidates: Vec<Builtin> = spelling.candidates().collect();

    // The longest name wins, since `fdot2.f32.bf16` could be read as `fdot2` with two suffixes.
    let longest = candidates.iter().map(|builtin| builtin.row().name.len()).max()?;
    candidates.into_iter().find(|builtin| {
        let row = builtin.row();
        row.name.len() == longest
            && row.signature.fits(results, args)
            && twin_fits(row, results, args, spelling.has_pointer_resource)
    })
}

/// Whether the table has an intrinsic that LLVM IR calls by this full name, whatever its types.
pub(super) fn is_known(full_name: &str) -> bool {
    Spelling::of(full_name).is_some_and(|spelling| spelling.candidates().next().is_some())
}

/// A name as the table has it. Each buffer intrinsic has a twin, with `ptr.` in its name, that shares its row.
struct Spelling<'n> {
    name: Cow<'n, str>,
    /// Whether the full name lacks `amdgcn.`.
    is_generic: bool,
    has_pointer_resource: bool,
}

impl Spelling<'_> {
    fn of(full_name: &str) -> Option<Spelling<'_>> {
        let name = full_name.strip_prefix("llvm.")?;
        let target_name = name.strip_prefix("amdgcn.");
        let is_generic = target_name.is_none();
        let name = target_name.unwrap_or(name);
        for family in BUFFER_FAMILIES {
            if let Some(rest) = name.strip_prefix(family).and_then(|rest| rest.strip_prefix("ptr.")) {
                let name = format!("{family}{rest}").into();
                return Some(Spelling { name, is_generic, has_pointer_resource: true });
            }
        }
        Some(Spelling { name: name.into(), is_generic, has_pointer_resource: false })
    }

    /// The rows that this name may stand for.
    fn candidates(&self) -> impl Iterator<Item = Builtin> {
        Builtin::ALL.iter().copied().filter(|builtin| {
            let row = builtin.row();
            is_named(&self.name, row) && builtin.has(Traits::GENERIC_NAME) == self.is_generic && !row.is_internal()
        })
    }
}

/// Whether a call of a buffer intrinsic has the types of the twin that it names.
fn twin_fits(row: &Row, results: &[Type], args: &[Type], has_pointer_resource: bool) -> bool {
    let Lowering::Buffer(access) = row.lowering else { return true };
    if has_pointer_resource && row.traits.contains(Traits::FLOAT_TWIN) && !results[0].is_float() {
        return false;
    }
    args[access.kind.data_count()].is_pointer() == has_pointer_resource
}

/// Whether `name` is the row's, with nothing after it but type suffixes.
fn is_named(name: &str, row: &Row) -> bool {
    let Some(rest) = name.strip_prefix(row.name) else { return false };
    let Some(suffixes) = rest.strip_prefix('.') else { return rest.is_empty() };
    row.traits.contains(Traits::ANY_SUFFIX) || suffixes.split('.').all(is_type_suffix)
}

fn is_type_suffix(suffix: &str) -> bool {
    let Some(first_digit) = suffix.find(|letter: char| letter.is_ascii_digit()) else { return false };
    matches!(&suffix[..first_digit], "i" | "f" | "bf" | "v" | "p")
}

/// What comber's MIR calls an intrinsic. It has no type suffixes, so an instruction goes by its opcode.
pub(super) fn mir_name(builtin: Builtin) -> &'static str {
    let row = builtin.row();
    match builtin.opcode() {
        Some(opcode) if !builtin.has(Traits::BY_WORD) => opcode.name(),
        _ => row.name.strip_prefix("raw.").unwrap_or(row.name),
    }
}
