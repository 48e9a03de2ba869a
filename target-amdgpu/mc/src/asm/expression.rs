//! Integer expressions, with the operators of the GNU assembler and the functions that llc writes.
//!
//! Constants fold as they are read, so only an expression that waits for a symbol allocates.

use super::cursor::{Cursor, Parsed};
use super::spelling::relocation_specifier;
use crate::family::{ACCUM_GRANULE, Family, Reserved};
use crate::inst::{RelocationKind, SymbolRef};
use crate::schema::Generation;

/// How deeply an expression may nest. Each operator that cannot be folded counts as a level.
const MAX_DEPTH: u32 = 64;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Expr {
    Constant(i64),
    Symbol(u32, Option<RelocationKind>),
    Binary(Operator, Box<[Expr; 2]>),
    Call(Function, Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Operator {
    Either,
    Both,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Add,
    Subtract,
    Or,
    OrNot,
    Xor,
    And,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
}

impl Operator {
    /// The operator that `text` starts with, and its length.
    fn starting(text: &str) -> Option<(Operator, usize)> {
        use Operator::*;
        Some(match text.as_bytes() {
            [b'|', b'|', ..] => (Either, 2),
            [b'&', b'&', ..] => (Both, 2),
            [b'=', b'=', ..] => (Equal, 2),
            [b'!', b'=', ..] | [b'<', b'>', ..] => (Unequal, 2),
            [b'<', b'=', ..] => (AtMost, 2),
            [b'>', b'=', ..] => (AtLeast, 2),
            [b'<', b'<', ..] => (ShiftLeft, 2),
            [b'>', b'>', ..] => (ShiftRight, 2),
            [b'<', ..] => (Less, 1),
            [b'>', ..] => (Greater, 1),
            [b'+', ..] => (Add, 1),
            [b'-', ..] => (Subtract, 1),
            [b'|', ..] => (Or, 1),
            [b'!', ..] => (OrNot, 1),
            [b'^', ..] => (Xor, 1),
            [b'&', ..] => (And, 1),
            [b'*', ..] => (Multiply, 1),
            [b'/', ..] => (Divide, 1),
            [b'%', ..] => (Remainder, 1),
            _ => return None,
        })
    }

    /// A higher one binds more tightly.
    fn precedence(self) -> u8 {
        use Operator::*;
        match self {
            Either => 1,
            Both => 2,
            Equal | Unequal | Less | AtMost | Greater | AtLeast => 3,
            Add | Subtract => 4,
            Or | OrNot | Xor | And => 5,
            Multiply | Divide | Remainder | ShiftLeft | ShiftRight => 6,
        }
    }

    /// A comparison that holds gives -1. Division by zero and a shift by 64 or more give nothing.
    pub(crate) fn apply(self, a: i64, b: i64) -> Option<i64> {
        use Operator::*;
        Some(match self {
            Either => i64::from(a != 0 || b != 0),
            Both => i64::from(a != 0 && b != 0),
            Equal => -i64::from(a == b),
            Unequal => -i64::from(a != b),
            Less => -i64::from(a < b),
            AtMost => -i64::from(a <= b),
            Greater => -i64::from(a > b),
            AtLeast => -i64::from(a >= b),
            Add => a.wrapping_add(b),
            Subtract => a.wrapping_sub(b),
            Or => a | b,
            OrNot => a | !b,
            Xor => a ^ b,
            And => a & b,
            Multiply => a.wrapping_mul(b),
            Divide => a.checked_div(b)?,
            Remainder => a.checked_rem(b)?,
            ShiftLeft => a.checked_shl(b.try_into().ok()?)?,
            ShiftRight => (a as u64).checked_shr(b.try_into().ok()?)? as i64,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Function {
    Max,
    Or,
    AlignTo,
    /// The vector registers that a kernel takes, given its numbers of AGPRs and of VGPRs.
    TotalVgprs(Generation),
    /// The SGPRs that a kernel takes besides the numbered ones, given whether it uses VCC, FLAT_SCRATCH and XNACK_MASK.
    ExtraSgprs(Generation),
}

impl Function {
    fn named(name: &str, generation: Generation) -> Option<Function> {
        Some(match name {
            "max" => Function::Max,
            "or" => Function::Or,
            "alignto" => Function::AlignTo,
            "totalnumvgprs" => Function::TotalVgprs(generation),
            "extrasgprs" => Function::ExtraSgprs(generation),
            _ => return None,
        })
    }

    /// Gives nothing for the wrong number of arguments.
    pub(crate) fn apply(self, arguments: &[i64]) -> Option<i64> {
        let align = |value: i64, step: i64| Some((value as u64).checked_next_multiple_of(step as u64)? as i64);
        match (self, arguments) {
            (Function::Max, _) => arguments.iter().copied().max(),
            (Function::Or, _) => arguments.iter().copied().reduce(|a, b| a | b),
            (Function::AlignTo, &[value, step]) => align(value, step),
            (Function::TotalVgprs(generation), &[agprs, vgprs]) => {
                let follow_vgprs = agprs > 0 && Family::of(generation).descriptor.accum_offset;
                if follow_vgprs {
                    align(vgprs, ACCUM_GRANULE.into())?.checked_add(agprs)
                } else {
                    Some(agprs.max(vgprs))
                }
            }
            (Function::ExtraSgprs(generation), &[vcc, flat_scratch, xnack_mask]) => {
                let reserved = Reserved { vcc: vcc != 0, xnack_mask: xnack_mask != 0, flat_scratch: flat_scratch != 0 };
                Some(Family::of(generation).extra_sgprs(reserved).into())
            }
            _ => None,
        }
    }
}

impl Expr {
    fn binary(operator: Operator, left: Expr, right: Expr) -> Option<Expr> {
        match (&left, &right) {
            (Expr::Constant(a), Expr::Constant(b)) => operator.apply(*a, *b).map(Expr::Constant),
            _ => Some(Expr::Binary(operator, Box::new([left, right]))),
        }
    }

    pub(crate) fn constant(&self) -> Option<i64> {
        if let Expr::Constant(value) = self { Some(*value) } else { None }
    }

    /// Whether, as an instruction's literal, it stands for the distance from that literal to its value. As in LLVM,
    /// that is so where a symbol without a specifier is no part of a subtraction.
    pub(crate) fn is_relative(&self) -> bool {
        match self {
            Expr::Symbol(_, kind) => kind.is_none(),
            Expr::Constant(_) | Expr::Call(..) | Expr::Binary(Operator::Subtract, _) => false,
            Expr::Binary(_, sides) => sides.iter().any(Expr::is_relative),
        }
    }

    /// The expression of a literal as a symbol plus a number, if it is one.
    pub(super) fn reference(&self) -> Option<SymbolRef> {
        let bare = if self.is_relative() { RelocationKind::Rel32 } else { RelocationKind::Abs32 };
        self.reference_or(bare)
    }

    fn reference_or(&self, bare: RelocationKind) -> Option<SymbolRef> {
        match self {
            Expr::Symbol(symbol, kind) => Some(SymbolRef { symbol: *symbol, kind: kind.unwrap_or(bare), addend: 0 }),
            Expr::Binary(operator @ (Operator::Add | Operator::Subtract), sides) => {
                let base = sides[0].reference_or(bare)?;
                let addend = operator.apply(base.addend.into(), sides[1].constant()?)?.try_into().ok()?;
                Some(SymbolRef { addend, ..base })
            }
            _ => None,
        }
    }
}

impl Cursor<'_> {
    /// An expression that may depend on symbols.
    pub(crate) fn symbolic(&mut self) -> Parsed<Expr> {
        self.binary(0, 0)
    }

    /// An expression without binary operators, as between the bars of an absolute value.
    pub(super) fn term(&mut self) -> Parsed<Expr> {
        self.unary(0)
    }

    /// An expression whose value is known.
    pub(crate) fn expression(&mut self) -> Parsed<i64> {
        let start = self.rest;
        match self.symbolic()? {
            Expr::Constant(value) => Ok(value),
            _ => self.error_at(start, "expected a number that is known here"),
        }
    }

    fn binary(&mut self, above: u8, mut depth: u32) -> Parsed<Expr> {
        let mut left = self.unary(depth)?;
        while let Some((operator, length)) = Operator::starting(self.rest)
            && operator.precedence() > above
        {
            let start = self.rest;
            self.skip(length);
            let right = self.binary(operator.precedence(), depth + 1)?;
            let Some(result) = Expr::binary(operator, left, right) else {
                return self.error_at(start, "the result is undefined");
            };
            left = result;
            if left.constant().is_none() {
                depth += 1;
            }
        }
        Ok(left)
    }

    fn unary(&mut self, depth: u32) -> Parsed<Expr> {
        if depth > MAX_DEPTH {
            return self.error(format!("the expression nests more than {MAX_DEPTH} deep"));
        }
        // Each unary operator is a binary one with a fixed left side.
        let (operator, left) = match self.rest.as_bytes() {
            [b'-', ..] => (Operator::Subtract, 0),
            [b'+', ..] => (Operator::Add, 0),
            [b'~', ..] => (Operator::Xor, -1),
            [b'!', ..] => (Operator::Equal, 0),
            [b'(', ..] => {
                self.skip(1);
                let value = self.binary(0, depth + 1)?;
                self.expect(")")?;
                return Ok(value);
            }
            [b'\'', letter @ 0..0x80, b'\'', ..] => {
                self.skip(3);
                return Ok(Expr::Constant((*letter).into()));
            }
            _ => return self.primary(depth),
        };
        self.skip(1);
        let mut result = Expr::binary(operator, Expr::Constant(left), self.unary(depth + 1)?);
        if operator == Operator::Equal {
            result = result.and_then(|holds| Expr::binary(Operator::And, holds, Expr::Constant(1)));
        }
        let Some(result) = result else { return self.error("the result is undefined") };
        Ok(result)
    }

    fn primary(&mut self, depth: u32) -> Parsed<Expr> {
        let start = self.rest;
        if let Some(value) = self.known_word(integer) {
            return Ok(Expr::Constant(value));
        }
        let is_quoted = self.rest.starts_with('"');
        let name = if is_quoted { self.name()? } else { self.word().into() };
        if let Some(function) = Function::named(&name, self.generation)
            && self.eat("(")
        {
            let Some(call) = self.call(function, depth)? else {
                return self.error_at(start, format!("wrong arguments for `{name}`"));
            };
            return Ok(call);
        }
        if name.is_empty() {
            return self.error("expected a number or a name");
        }
        let kind = self.specifier()?;
        if kind.is_none()
            && let Some(value) = self.scope.constant(&name)
        {
            return Ok(Expr::Constant(value));
        }
        let symbol = if is_quoted { self.scope.quoted_symbol(&name) } else { self.scope.symbol(&name) };
        match symbol {
            Some(symbol) => Ok(Expr::Symbol(symbol, kind)),
            None => self.error_at(start, format!("`{name}` is neither a number nor a known name")),
        }
    }

    fn call(&mut self, function: Function, depth: u32) -> Parsed<Option<Expr>> {
        let mut arguments = vec![self.binary(0, depth + 1)?];
        while self.eat(",") {
            arguments.push(self.binary(0, depth + 1)?);
        }
        self.expect(")")?;
        Ok(match arguments.iter().map(Expr::constant).collect::<Option<Vec<_>>>() {
            Some(values) => function.apply(&values).map(Expr::Constant),
            None => Some(Expr::Call(function, arguments)),
        })
    }

    fn specifier(&mut self) -> Parsed<Option<RelocationKind>> {
        use RelocationKind::*;
        if !self.rest.starts_with('@') {
            return Ok(None);
        }
        for kind in [Abs32Lo, Abs32Hi, Abs64, Rel32Lo, Rel32Hi, Rel64, GotPcRel32Lo, GotPcRel32Hi] {
            if self.eat(relocation_specifier(kind)) {
                return Ok(Some(kind));
            }
        }
        self.error("unsupported kind of relocation")
    }
}

/// Reads a decimal, hexadecimal, binary or octal number, which may end in `U`, `L` or `LL` as in C.
fn integer(word: &str) -> Option<i64> {
    let word = word.strip_suffix(['L', 'l']).unwrap_or(word);
    let word = word.strip_suffix(['L', 'l']).unwrap_or(word);
    let word = word.strip_suffix(['U', 'u']).unwrap_or(word);
    let (digits, radix) = match word.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&word[2..], 16),
        [b'0', b'b' | b'B', ..] => (&word[2..], 2),
        [b'0', _, ..] => (&word[1..], 8),
        _ => (word, 10),
    };
    u64::from_str_radix(digits, radix).ok().map(|value| value as i64)
}
