//! `!spirv.Decorations` and `!spirv.ParameterDecorations`. Each decoration is obeyed, refused, or known to be a hint.

mod globals;
mod instructions;

use comber_mir::Metadata;
use spirv::Decoration;

pub(crate) use self::globals::{Decorated, check_globals, decorated_parameters};
pub(super) use self::instructions::decorate_instruction;
pub(crate) use self::instructions::make_volatile;

/// The metadata that lists the decorations of an instruction, a variable or a function.
pub(crate) const DECORATIONS: &str = "spirv.Decorations";

/// Names what is not supported.
pub(crate) type Refusal = String;

/// A decoration's kind and its literals.
fn parse(item: &Metadata) -> Result<(Decoration, &[Metadata]), Refusal> {
    let [Metadata::Int(number), literals @ ..] = item.items() else {
        return Err("a decoration that does not start with its number".to_owned());
    };
    match u32::try_from(*number).ok().and_then(Decoration::from_u32) {
        Some(kind) => Ok((kind, literals)),
        None => Err(format!("the decoration {number}")),
    }
}

/// The value of a decoration's one literal.
fn literal(literals: &[Metadata]) -> Option<u32> {
    match literals {
        &[Metadata::Int(value)] => u32::try_from(value).ok(),
        _ => None,
    }
}

fn alignment(literals: &[Metadata]) -> Option<u32> {
    literal(literals).filter(|align| align.is_power_of_two())
}

/// Whether a decoration only promises something, allows something or describes something, wherever it is.
fn is_hint(kind: Decoration) -> bool {
    use Decoration::*;
    matches!(kind, RelaxedPrecision | NoSignedWrap | NoUnsignedWrap | Uniform | MaxByteOffset)
        || matches!(kind, Restrict | Aliased | Constant | NonWritable | NonReadable | UserSemantic | UserTypeGOOGLE)
        || matches!(kind, CacheControlLoadINTEL | CacheControlStoreINTEL)
}

fn refusal(kind: Decoration, place: &str) -> Refusal {
    format!("the decoration `{kind:?}` on {place}")
}
