//! Reads the types of comber's own MIR.

use super::parse::BodyParser;
use super::scan::{cut, items};
use super::spelling::unquote;
use crate::{Composite, Error, Result, Type};

const MAX_DEPTH: u32 = 256;
const MAX_INT_BITS: u32 = 1024;

fn between<'t>(text: &'t str, open: &str, close: &str) -> Option<&'t str> {
    text.strip_prefix(open)?.strip_suffix(close)
}

/// The count and the element of an array or a vector.
fn sequence<'t>(text: &'t str, open: &str, close: &str) -> Option<(&'t str, &'t str)> {
    cut(between(text, open, close)?, " x ")
}

impl BodyParser<'_, '_, '_, '_> {
    pub(super) fn ty(&mut self, text: &str) -> Result<Type> {
        self.nested_type(text, 0)
    }

    fn no_type(&self, text: &str) -> Error {
        self.error(text, format!("expected a type, not `{text}`"))
    }

    /// `depth` is how many types are around it.
    fn nested_type(&mut self, text: &str, depth: u32) -> Result<Type> {
        if depth > MAX_DEPTH {
            return Err(self.no_type(text));
        }
        let inner = depth + 1;
        let shape = if let Some(fields) = between(text, "<{", "}>").or(between(text, "{", "}")) {
            let fields = items(fields).map(|field| self.nested_type(field, inner)).collect::<Result<_>>()?;
            Composite::Struct { fields, packed: text.starts_with('<') }
        } else if let Some((len, element)) = sequence(text, "[", "]") {
            Composite::Array { element: self.nested_type(element, inner)?, len: self.number(len)? }
        } else if let Some(parameters) = between(text, "target(", ")") {
            self.opaque_type(text, parameters, inner)?
        } else if let Some((lanes, element)) = sequence(text, "<", ">") {
            let element = self.nested_type(element, inner)?;
            let lanes = self.number(lanes)?;
            let is_scalar = element != Type::VOID && !element.is_composite() && !element.is_vector();
            return if is_scalar && lanes > 0 { Ok(element.vector(lanes)) } else { Err(self.no_type(text)) };
        } else {
            return self.scalar_type(text).ok_or_else(|| self.no_type(text));
        };
        Ok(self.names.types.intern(shape))
    }

    fn opaque_type(&mut self, text: &str, parameters: &str, depth: u32) -> Result<Composite> {
        let mut parts = items(parameters);
        let name = parts.next().and_then(unquote).ok_or_else(|| self.no_type(text))?;
        let mut types = Vec::new();
        let mut integers = Vec::new();
        for part in parts {
            match part.parse() {
                Ok(number) => integers.push(number),
                Err(_) => types.push(self.nested_type(part, depth)?),
            }
        }
        Ok(Composite::Opaque { name: name.into(), types: types.into(), integers: integers.into() })
    }

    fn scalar_type(&self, text: &str) -> Option<Type> {
        match text {
            "void" => return Some(Type::VOID),
            "bf16" => return Some(Type::BF16),
            _ => {}
        }
        let (letter, number) = text.split_at_checked(1)?;
        match (letter, number.parse().ok()?) {
            ("i", bits @ 1..=MAX_INT_BITS) => Some(Type::int(bits)),
            ("f", bits @ (16 | 32 | 64)) => Some(Type::float(bits)),
            ("p", space) => Some(self.names.dialect.data_layout().pointer(space.try_into().ok()?)),
            _ => None,
        }
    }
}
