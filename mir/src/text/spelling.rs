//! The words that the parser and the printer share.

use std::fmt::{self, Write};

use crate::{InstFlags, MemFlags, Ordering, Properties, RegFlags, Scope};

/// What starts a comment that only comber reads.
pub const NOTE: &str = "; comber:";
/// The version of those comments.
pub const FORMAT_VERSION: u32 = 1;

pub(super) const PROPERTIES: &[(Properties, &str)] = &[
    (Properties::SSA, "ssa"),
    (Properties::SELECTED, "selected"),
    (Properties::LANE_CFG, "lane-cfg"),
    (Properties::ALLOCATED, "allocated"),
];

pub(super) const INST_FLAGS: &[(InstFlags, &str)] = &[
    (InstFlags::FRAME_SETUP, "frame-setup"),
    (InstFlags::FRAME_DESTROY, "frame-destroy"),
    (InstFlags::NO_NANS, "nnan"),
    (InstFlags::NO_INFS, "ninf"),
    (InstFlags::NO_SIGNED_ZEROS, "nsz"),
    (InstFlags::ALLOW_RECIPROCAL, "arcp"),
    (InstFlags::CONTRACT, "contract"),
    (InstFlags::APPROX_FUNC, "afn"),
    (InstFlags::REASSOC, "reassoc"),
    (InstFlags::NUW, "nuw"),
    (InstFlags::NSW, "nsw"),
    (InstFlags::EXACT, "exact"),
    (InstFlags::NO_FP_EXCEPT, "nofpexcept"),
    (InstFlags::NO_MERGE, "nomerge"),
    (InstFlags::UNPREDICTABLE, "unpredictable"),
    (InstFlags::NO_CONVERGENT, "noconvergent"),
    (InstFlags::NON_NEG, "nneg"),
    (InstFlags::DISJOINT, "disjoint"),
    (InstFlags::NUSW, "nusw"),
    (InstFlags::SAME_SIGN, "samesign"),
    (InstFlags::INBOUNDS, "inbounds"),
    (InstFlags::NON_ZERO, "nonzero"),
    (InstFlags::ERROR_1_ULP, "ulp1"),
    (InstFlags::ERROR_2_5_ULP, "ulp2.5"),
    (InstFlags::PURE, "pure"),
    (InstFlags::NO_UNROLL, "nounroll"),
    (InstFlags::MUST_TAIL, "musttail"),
];

pub(super) const REG_FLAGS: &[(RegFlags, &str)] = &[
    (RegFlags::INTERNAL, "internal"),
    (RegFlags::DEAD, "dead"),
    (RegFlags::KILL, "killed"),
    (RegFlags::UNDEF, "undef"),
    (RegFlags::EARLY_CLOBBER, "early-clobber"),
    (RegFlags::RENAMABLE, "renamable"),
    (RegFlags::DEBUG, "debug-use"),
];

/// How an operand after the opcode says that it is implicit, or a definition.
pub(super) const REG_ROLES: &[(RegFlags, &str)] = &[
    (RegFlags::IMPLICIT.union(RegFlags::DEF), "implicit-def"),
    (RegFlags::IMPLICIT, "implicit"),
    (RegFlags::DEF, "def"),
];

pub(super) const MEM_FLAGS: &[(MemFlags, &str)] = &[
    (MemFlags::VOLATILE, "volatile"),
    (MemFlags::NON_TEMPORAL, "non-temporal"),
    (MemFlags::DEREFERENCEABLE, "dereferenceable"),
    (MemFlags::INVARIANT, "invariant"),
    (MemFlags::LOAD, "load"),
    (MemFlags::STORE, "store"),
];

/// The flags that LLVM has no words for.
pub(super) const MEM_NOTES: &[(MemFlags, &str)] = &[
    (MemFlags::NO_CLOBBER, "no-clobber"),
    (MemFlags::NO_FINE_GRAINED, "no-fine-grained"),
    (MemFlags::NO_REMOTE, "no-remote"),
    (MemFlags::IGNORE_DENORMAL_MODE, "ignore-denormal-mode"),
    (MemFlags::NOT_STACK, "not-stack"),
    (MemFlags::LAST_USE, "last-use"),
    (MemFlags::ASYNC, "async"),
];

pub(super) const ORDERINGS: &[(Ordering, &str)] = &[
    (Ordering::Unordered, "unordered"),
    (Ordering::Monotonic, "monotonic"),
    (Ordering::Acquire, "acquire"),
    (Ordering::Release, "release"),
    (Ordering::AcqRel, "acq_rel"),
    (Ordering::SeqCst, "seq_cst"),
];

pub(super) const SCOPES: &[(Scope, &str)] = &[
    (Scope::Thread, "singlethread"),
    (Scope::Subgroup, "wavefront"),
    (Scope::Workgroup, "workgroup"),
    (Scope::Device, "agent"),
    (Scope::System, ""),
];

/// What ends the name of a scope that binds one address space.
pub(super) const ONE_SPACE: &str = "one-as";

pub(super) fn meaning<T: Copy>(table: &[(T, &str)], word: &str) -> Option<T> {
    table.iter().find(|(_, listed)| *listed == word).map(|&(meaning, _)| meaning)
}

pub(super) fn word_for<T: PartialEq>(table: &[(T, &'static str)], meaning: T) -> Option<&'static str> {
    table.iter().find(|(listed, _)| *listed == meaning).map(|&(_, word)| word)
}

/// A name as LLVM spells it after its `@` or `%`. The alternate form always has quotes.
pub struct QuotedName<'n>(pub &'n str);

impl fmt::Display for QuotedName<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
        let starts_as_name = self.0.starts_with(|first: char| !first.is_ascii_digit());
        if !out.alternate() && starts_as_name && self.0.bytes().all(is_plain) {
            return out.write_str(self.0);
        }
        out.write_char('"')?;
        for byte in self.0.bytes() {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => out.write_char(byte.into())?,
                _ => write!(out, "\\{byte:02X}")?,
            }
        }
        out.write_char('"')
    }
}

/// The inverse of [`QuotedName`].
pub(super) fn unquote(text: &str) -> Option<String> {
    let Some(inside) = text.strip_prefix('"') else { return Some(text.to_owned()) };
    let mut rest = inside.strip_suffix('"')?;
    let mut bytes = Vec::new();
    while let Some((before, escape)) = rest.split_once('\\') {
        bytes.extend(before.bytes());
        if let Some(after) = escape.strip_prefix('\\') {
            bytes.push(b'\\');
            rest = after;
        } else {
            let (code, after) = escape.split_at_checked(2)?;
            bytes.push(u8::from_str_radix(code, 16).ok()?);
            rest = after;
        }
    }
    bytes.extend(rest.bytes());
    String::from_utf8(bytes).ok()
}
