//! The keywords of the opcodes and of their flags, which instructions and constant expressions share.

use comber_mir::{Error, G, InstFlags, Result};

use super::Parser;
use super::keywords::Keywords;
use crate::build::FAST_MATH;

pub(super) const WRAP_FLAGS: InstFlags = InstFlags::NUW.union(InstFlags::NSW);
pub(super) const ADDRESS_FLAGS: InstFlags = WRAP_FLAGS.union(InstFlags::INBOUNDS);

/// The form of an instruction. Those with a generic opcode also have the flags that they allow.
#[derive(Clone, Copy)]
pub(super) enum Operation {
    Unary(G, InstFlags),
    Binary(G, InstFlags),
    Cast(G, InstFlags),
    ICmp,
    FCmp,
    Select,
    Phi,
    ExtractElement,
    InsertElement,
    Shuffle,
    ExtractValue,
    InsertValue,
    ElementAddress,
    Alloca,
    Load,
    Store,
    AtomicRmw,
    CmpXchg,
    Fence,
    Call,
    /// `tail` or `notail`, which `call` follows.
    HintedCall,
    /// `musttail`, which `call` follows.
    TailCall,
    Br,
    Switch,
    Return,
    Unreachable,
    Unsupported,
}

#[rustfmt::skip]
pub(super) static OPERATIONS: Keywords<Operation, 69> = {
    use Operation::*;
    const NONE: InstFlags = InstFlags::empty();
    Keywords::new([
        ("call", Call), ("tail", HintedCall), ("notail", HintedCall), ("musttail", TailCall),
        ("icmp", ICmp), ("fcmp", FCmp), ("select", Select), ("phi", Phi),
        ("extractelement", ExtractElement), ("insertelement", InsertElement), ("shufflevector", Shuffle),
        ("extractvalue", ExtractValue), ("insertvalue", InsertValue),
        ("getelementptr", ElementAddress), ("alloca", Alloca), ("load", Load), ("store", Store),
        ("add", Binary(G::Add, WRAP_FLAGS)), ("sub", Binary(G::Sub, WRAP_FLAGS)),
        ("mul", Binary(G::Mul, WRAP_FLAGS)), ("shl", Binary(G::Shl, WRAP_FLAGS)),
        ("udiv", Binary(G::UDiv, InstFlags::EXACT)), ("sdiv", Binary(G::SDiv, InstFlags::EXACT)),
        ("lshr", Binary(G::LShr, InstFlags::EXACT)), ("ashr", Binary(G::AShr, InstFlags::EXACT)),
        ("urem", Binary(G::URem, NONE)), ("srem", Binary(G::SRem, NONE)),
        ("and", Binary(G::And, NONE)), ("or", Binary(G::Or, InstFlags::DISJOINT)), ("xor", Binary(G::Xor, NONE)),
        ("fadd", Binary(G::FAdd, FAST_MATH)), ("fsub", Binary(G::FSub, FAST_MATH)),
        ("fmul", Binary(G::FMul, FAST_MATH)), ("fdiv", Binary(G::FDiv, FAST_MATH)),
        ("frem", Binary(G::FRem, FAST_MATH)),
        ("fneg", Unary(G::FNeg, FAST_MATH)), ("freeze", Unary(G::Freeze, NONE)),
        ("trunc", Cast(G::Trunc, WRAP_FLAGS)), ("zext", Cast(G::ZExt, InstFlags::NON_NEG)),
        ("sext", Cast(G::SExt, NONE)),
        ("fptrunc", Cast(G::FpTrunc, FAST_MATH)), ("fpext", Cast(G::FpExt, FAST_MATH)),
        ("fptoui", Cast(G::FpToUi, NONE)), ("fptosi", Cast(G::FpToSi, NONE)),
        ("uitofp", Cast(G::UiToFp, FAST_MATH.union(InstFlags::NON_NEG))), ("sitofp", Cast(G::SiToFp, FAST_MATH)),
        ("ptrtoint", Cast(G::PtrToInt, NONE)), ("ptrtoaddr", Cast(G::PtrToInt, NONE)),
        ("inttoptr", Cast(G::IntToPtr, NONE)),
        ("bitcast", Cast(G::Bitcast, NONE)), ("addrspacecast", Cast(G::AddrSpaceCast, NONE)),
        ("atomicrmw", AtomicRmw), ("cmpxchg", CmpXchg), ("fence", Fence),
        ("br", Br), ("switch", Switch), ("ret", Return), ("unreachable", Unreachable),
        ("invoke", Unsupported), ("callbr", Unsupported), ("indirectbr", Unsupported), ("resume", Unsupported),
        ("landingpad", Unsupported), ("va_arg", Unsupported), ("catchswitch", Unsupported), ("catchpad", Unsupported),
        ("catchret", Unsupported), ("cleanuppad", Unsupported), ("cleanupret", Unsupported),
    ])
};

/// On an address, `NSW` stands for `nusw`.
#[rustfmt::skip]
static FLAGS: Keywords<InstFlags, 15> = Keywords::new([
    ("nuw", InstFlags::NUW), ("nsw", InstFlags::NSW), ("nusw", InstFlags::NSW),
    ("inbounds", InstFlags::INBOUNDS.union(InstFlags::NSW)),
    ("exact", InstFlags::EXACT), ("disjoint", InstFlags::DISJOINT), ("nneg", InstFlags::NON_NEG),
    ("fast", FAST_MATH), ("nnan", InstFlags::NO_NANS), ("ninf", InstFlags::NO_INFS),
    ("nsz", InstFlags::NO_SIGNED_ZEROS), ("arcp", InstFlags::ALLOW_RECIPROCAL), ("contract", InstFlags::CONTRACT),
    ("afn", InstFlags::APPROX_FUNC), ("reassoc", InstFlags::REASSOC),
]);

/// Whether text may start with a flag. Its first two bytes rule out the commonest types: `i32`, `float` and `ptr`.
#[inline]
fn may_start_flag(text: &[u8]) -> bool {
    matches!(text, [b'a'..=b'z', second @ b'a'..=b'z', ..] if !matches!(second, b'l' | b't'))
}

impl Parser<'_, '_> {
    /// The flags after an opcode.
    #[inline(always)]
    pub(super) fn flags(&mut self, allowed: InstFlags) -> Result<InstFlags> {
        if may_start_flag(self.lex.rest()) { self.read_flags(allowed) } else { Ok(InstFlags::empty()) }
    }

    #[inline(never)]
    fn read_flags(&mut self, allowed: InstFlags) -> Result<InstFlags> {
        let mut flags = InstFlags::empty();
        while let Some((flag, len)) = FLAGS.find(self.lex.rest()) {
            if !allowed.contains(flag) {
                return Err(self.refused_flag());
            }
            flags |= flag;
            self.lex.advance(len);
        }
        Ok(flags)
    }

    #[cold]
    fn refused_flag(&self) -> Error {
        Error::new(self.lex.loc(), format!("this instruction cannot be `{}`", self.lex.peek_word()))
    }
}
