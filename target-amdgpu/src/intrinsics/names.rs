//! Finds the row of an intrinsic by its name, in LLVM IR and in comber's MIR.

use comber_mir::Type;

use super::row::Row;
use super::{Builtin, Lowering, Traits};

const BUFFER_FAMILIES: [&str; 2] = ["raw.", "struct."];

/// How many chains the rows are spread over.
const CHAINS: usize = 128;

/// The rows in chains, by the first word of their names, so that a look-up reads few of them.
struct Index {
    first: [Option<Builtin>; CHAINS],
    next: [Option<Builtin>; Builtin::ALL.len()],
}

static INDEX: Index = {
    let mut index = Index { first: [None; CHAINS], next: [None; Builtin::ALL.len()] };
    let mut row = Builtin::ALL.len();
    while row > 0 {
        row -= 1;
        let chain = chain_of(Builtin::ALL[row].row().name);
        index.next[row] = index.first[chain];
        index.first[chain] = Some(Builtin::ALL[row]);
    }
    index
};

/// A hash of a name as far as its first dot.
const fn chain_of(name: &str) -> usize {
    const MULTIPLIER: usize = 31;
    let mut hash = 0usize;
    let mut rest = name.as_bytes();
    while let [byte, after @ ..] = rest
        && *byte != b'.'
    {
        hash = hash.wrapping_mul(MULTIPLIER).wrapping_add(*byte as usize);
        rest = after;
    }
    hash % CHAINS
}

/// The intrinsic that LLVM IR calls by this full name, if it has these types.
pub(super) fn resolve(full_name: &str, results: &[Type], args: &[Type]) -> Option<Builtin> {
    let spelling = Spelling::of(full_name)?;
    let mut longest = 0;
    let mut found = None;
    for builtin in spelling.candidates() {
        let row = builtin.row();
        // The longest name wins, since `fdot2.f32.bf16` could be read as `fdot2` with two suffixes.
        if row.name.len() > longest {
            longest = row.name.len();
            found = None;
        }
        let is_open = found.is_none() && row.name.len() == longest;
        if is_open && row.signature.fits(results, args) && twin_fits(row, results, args, spelling.twin.is_some()) {
            found = Some(builtin);
        }
    }
    found
}

/// Whether the table has an intrinsic that LLVM IR calls by this full name, whatever its types.
pub(super) fn is_known(full_name: &str) -> bool {
    Spelling::of(full_name).is_some_and(|spelling| spelling.candidates().next().is_some())
}

/// A name as the table has it. Each buffer intrinsic has a twin, with `ptr.` in its name, that shares its row.
struct Spelling<'n> {
    /// For such a twin, the family that comes before its `ptr.`.
    twin: Option<&'static str>,
    /// What follows that, or else the whole name.
    name: &'n str,
    /// Whether the full name lacks `amdgcn.`.
    is_generic: bool,
}

impl Spelling<'_> {
    fn of(full_name: &str) -> Option<Spelling<'_>> {
        let name = full_name.strip_prefix("llvm.")?;
        let target_name = name.strip_prefix("amdgcn.");
        let is_generic = target_name.is_none();
        let name = target_name.unwrap_or(name);
        for family in BUFFER_FAMILIES {
            if let Some(rest) = name.strip_prefix(family).and_then(|rest| rest.strip_prefix("ptr.")) {
                return Some(Spelling { twin: Some(family), name: rest, is_generic });
            }
        }
        Some(Spelling { twin: None, name, is_generic })
    }

    /// The rows that this name may stand for.
    fn candidates(&self) -> impl Iterator<Item = Builtin> {
        let first = INDEX.first[chain_of(self.twin.unwrap_or(self.name))];
        std::iter::successors(first, |&builtin| INDEX.next[builtin as usize]).filter(|builtin| {
            let row = builtin.row();
            self.is_of(row) && builtin.has(Traits::GENERIC_NAME) == self.is_generic && !row.is_internal()
        })
    }

    /// Whether the name is the row's, with nothing after it but type suffixes.
    fn is_of(&self, row: &Row) -> bool {
        let own = match self.twin {
            Some(family) => row.name.strip_prefix(family),
            None => Some(row.name),
        };
        let Some(rest) = own.and_then(|own| self.name.strip_prefix(own)) else { return false };
        let Some(suffixes) = rest.strip_prefix('.') else { return rest.is_empty() };
        row.traits.contains(Traits::ANY_SUFFIX) || suffixes.split('.').all(is_type_suffix)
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

fn is_type_suffix(suffix: &str) -> bool {
    let Some(first_digit) = suffix.find(|letter: char| letter.is_ascii_digit()) else { return false };
    matches!(&suffix[..first_digit], "i" | "f" | "bf" | "v" | "p")
}

/// What comber's MIR calls an intrinsic. It has no type suffixes, so an instruction goes by its opcode.
pub(super) fn mir_name(builtin: Builtin) -> &'static str {
    let row = builtin.row();
    match row.lowering {
        Lowering::Instruction(opcode) | Lowering::Load(opcode) if !builtin.has(Traits::BY_WORD) => opcode.name(),
        _ => row.name.strip_prefix("raw.").unwrap_or(row.name),
    }
}
