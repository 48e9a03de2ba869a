//! Reads and writes the cache policy of a memory instruction.

use std::fmt::{self, Write};

use super::cursor::{Cursor, Parsed};
use super::dialect::{CacheSyntax, CacheWords, Dialect, NameList};
use super::symbolic::name_of;
use crate::imm::cpol::*;
use crate::inst::Inst;
use crate::opcode::Desc;
use crate::schema::{Flags, Generation, OperandName};
use crate::subtarget::Subtarget;

const SCOPES: NameList =
    &[(SCOPE_CU, "SCOPE_CU"), (SCOPE_SE, "SCOPE_SE"), (SCOPE_DEV, "SCOPE_DEV"), (SCOPE_SYS, "SCOPE_SYS")];

/// The name of the hint [`TH_BYPASS`], whose value means something else unless the scope is the system.
const BYPASS: &str = "BYPASS";

/// The names of the temporal hints of one kind of access. The first name of a value is the one that is printed.
struct Hints {
    prefix: &'static str,
    names: NameList,
}

const LOAD_HINTS: Hints = Hints {
    prefix: "TH_LOAD_",
    names: &[
        (0, "RT"),
        (TH_NT, "NT"),
        (TH_HT, "HT"),
        (TH_LU, "LU"),
        (TH_BYPASS, BYPASS),
        (TH_NT_RT, "NT_RT"),
        (TH_RT_NT, "RT_NT"),
        (TH_NT_HT, "NT_HT"),
    ],
};

const STORE_HINTS: Hints = Hints {
    prefix: "TH_STORE_",
    names: &[
        (0, "RT"),
        (TH_NT, "NT"),
        (TH_HT, "HT"),
        (TH_WB, "WB"),
        (TH_BYPASS, BYPASS),
        (TH_NT_RT, "NT_RT"),
        (TH_RT_NT, "RT_NT"),
        (TH_NT_HT, "NT_HT"),
        (TH_NT_WB, "NT_WB"),
    ],
};

const ATOMIC_HINTS: Hints = Hints {
    prefix: "TH_ATOMIC_",
    names: &[
        (0, "RT"),
        (TH_ATOMIC_RETURN, "RETURN"),
        (TH_ATOMIC_RETURN, "RT_RETURN"),
        (TH_ATOMIC_NT, "NT"),
        (TH_ATOMIC_NT | TH_ATOMIC_RETURN, "NT_RETURN"),
        (TH_ATOMIC_CASCADE, "CASCADE_RT"),
        (TH_ATOMIC_CASCADE | TH_ATOMIC_NT, "CASCADE_NT"),
    ],
};

fn is_atomic(desc: &Desc) -> bool {
    desc.is(Flags::ATOMIC_RETURN | Flags::ATOMIC_NO_RETURN)
}

impl Hints {
    fn of(desc: &Desc) -> &'static Hints {
        if is_atomic(desc) {
            &ATOMIC_HINTS
        } else if desc.is(Flags::STORE) {
            &STORE_HINTS
        } else {
            &LOAD_HINTS
        }
    }

    fn value_of(&self, word: &str) -> Option<i64> {
        let name = word.strip_prefix(self.prefix)?;
        self.names.iter().find(|(_, other)| *other == name).map(|(value, _)| *value)
    }
}

/// The word of each bit of the instruction's policy, unless it is written as a hint and a scope.
fn words(desc: &Desc, generation: Generation) -> Option<CacheWords> {
    match Dialect::of(generation).cache_syntax {
        CacheSyntax::Words { scalar, .. } if desc.is(Flags::SMEM) => Some(scalar),
        CacheSyntax::Words { vector, .. } => Some(vector),
        CacheSyntax::HintAndScope => None,
    }
}

pub(super) fn write(out: &mut impl Write, desc: &Desc, mut policy: i64, generation: Generation) -> fmt::Result {
    if desc.is(Flags::ATOMIC_RETURN) {
        policy |= GLC;
    }
    let Some(words) = words(desc, generation) else { return write_hint_and_scope(out, desc, policy) };
    for (word, bit) in words {
        if policy & bit != 0 {
            write!(out, " {word}")?;
        }
    }
    Ok(())
}

fn write_hint_and_scope(out: &mut impl Write, desc: &Desc, policy: i64) -> fmt::Result {
    let hint = policy & TH;
    let scope = policy & SCOPE;
    if policy & SCALE_OFFSET != 0 {
        out.write_str(" scale_offset")?;
    }
    if hint != 0 {
        let prefix = Hints::of(desc).prefix;
        match hint_name(desc, hint, scope) {
            Some(name) => write!(out, " th:{prefix}{name}")?,
            None if is_atomic(desc) => write!(out, " th:{prefix}{hint:#x}")?,
            None => write!(out, " th:{hint:#x}")?,
        }
    }
    if scope != SCOPE_CU
        && let Some(name) = name_of(scope, SCOPES)
    {
        write!(out, " scope:{name}")?;
    }
    if policy & NV != 0 {
        out.write_str(" nv")?;
    }
    Ok(())
}

fn hint_name(desc: &Desc, hint: i64, scope: i64) -> Option<&'static str> {
    let names = Hints::of(desc).names;
    if is_atomic(desc) && hint & TH_ATOMIC_CASCADE != 0 {
        // An atomic cascades only on its way to a scope as wide as the device.
        return if scope < SCOPE_DEV { None } else { name_of(hint & !TH_ATOMIC_RETURN, names) };
    }
    if !is_atomic(desc) && hint == TH_BYPASS && scope == SCOPE_SYS {
        return Some(BYPASS);
    }
    name_of(hint, names)
}

/// Refuses the bits that have a spelling and a place, but a meaning only on later processors.
///
/// This is apart from reading the instruction, since a listing still shows such a line, as that of llvm-mc does.
pub(crate) fn check_reserved_bits(inst: &Inst, subtarget: &Subtarget) -> Result<(), String> {
    let policy = inst.imm(OperandName::Cpol).unwrap_or(0);
    match policy & !subtarget.limits().cache_policy_bits & (NV | SCALE_OFFSET) {
        0 => Ok(()),
        NV => Err(format!("{} does not support `nv`", subtarget.processor())),
        _ => Err(format!("{} does not support `scale_offset`", subtarget.processor())),
    }
}

/// Whether a policy is read a word at a time, so that [`parse`] may take a part of it more than once.
pub(super) fn comes_in_parts(generation: Generation) -> bool {
    Dialect::of(generation).cache_syntax != CacheSyntax::HintAndScope
}

/// Reads a policy, or a part of one, if that comes next. A word such as `noglc` gives zero.
pub(super) fn parse(cursor: &mut Cursor, desc: &Desc, generation: Generation) -> Parsed<Option<i64>> {
    let Some(words) = words(desc, generation) else { return parse_hint_and_scope(cursor, desc) };
    Ok(cursor.known_word(|word| {
        let name = word.strip_prefix("no").unwrap_or(word);
        let (_, bit) = words.into_iter().find(|(other, _)| *other == name)?;
        if name == word { Some(bit) } else { Some(0) }
    }))
}

fn parse_hint_and_scope(cursor: &mut Cursor, desc: &Desc) -> Parsed<Option<i64>> {
    let start = cursor.rest;
    let mut hint = None;
    let mut scope = None;
    let mut bypasses = false;
    let mut flags = 0;
    loop {
        if hint.is_none() && cursor.eat_word("th") {
            cursor.expect(":")?;
            bypasses = cursor.peek_word().ends_with(BYPASS);
            hint = Some(parse_hint(cursor, desc)?);
        } else if scope.is_none() && cursor.eat_word("scope") {
            cursor.expect(":")?;
            scope = Some(parse_scope(cursor)?);
        } else if flags & NV == 0 && cursor.eat_word("nv") {
            flags |= NV;
        } else if flags & SCALE_OFFSET == 0 && cursor.eat_word("scale_offset") {
            flags |= SCALE_OFFSET;
        } else {
            break;
        }
    }
    if hint.is_none() && scope.is_none() && flags == 0 {
        return Ok(None);
    }
    let hint = hint.unwrap_or(0);
    let scope = scope.unwrap_or(SCOPE_CU);
    if !is_atomic(desc) && hint == TH_BYPASS && bypasses != (scope == SCOPE_SYS) {
        return cursor.error_at(start, "this hint is BYPASS if the scope is SCOPE_SYS, and only then");
    }
    Ok(Some(hint | scope | flags))
}

fn parse_hint(cursor: &mut Cursor, desc: &Desc) -> Parsed<i64> {
    let hints = Hints::of(desc);
    let found = cursor.known_word(|word| {
        // The regular hint of any kind of access suits every instruction.
        let is_regular = [&LOAD_HINTS, &STORE_HINTS, &ATOMIC_HINTS].iter().any(|any| any.value_of(word) == Some(0));
        if is_regular || word == "TH_DEFAULT" { Some(0) } else { hints.value_of(word) }
    });
    match found {
        Some(hint) => Ok(hint),
        None => cursor.error(format!("expected a temporal hint for this instruction, such as `{}NT`", hints.prefix)),
    }
}

fn parse_scope(cursor: &mut Cursor) -> Parsed<i64> {
    match cursor.known_word(|word| SCOPES.iter().find(|(_, name)| *name == word)) {
        Some((scope, _)) => Ok(*scope),
        None => Ok(cursor.number_in(0, SCOPE >> SCOPE_SHIFT)? << SCOPE_SHIFT),
    }
}
