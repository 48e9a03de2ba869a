//! The decorations of variables, functions and parameters.

use comber_mir::{Error, Global, GlobalKind, Metadata, ModuleInfo, ParamFlags, Result};
use spirv::{BuiltIn, Decoration, FunctionParameterAttribute, LinkageType};

use super::{DECORATIONS, Refusal, alignment, is_hint, literal, parse, refusal};

/// The metadata that has a list of decorations for each parameter of a function.
const PARAMETER_DECORATIONS: &str = "spirv.ParameterDecorations";

/// What the decorations of a variable, a function or a parameter say.
#[derive(Default)]
pub(crate) struct Decorated {
    /// The name and the kind of linkage that replace those of the IR.
    pub linkage: Option<(String, LinkageType)>,
    /// The built-in input that the variable stands for.
    pub input: Option<BuiltIn>,
    /// The decorations without literals that a kernel module repeats.
    pub repeated: Vec<Decoration>,
    pub align: Option<u32>,
    /// The attributes that a parameter gets.
    pub flags: ParamFlags,
}

/// What decorations are attached to.
#[derive(Clone, Copy, PartialEq)]
enum Holder {
    Variable,
    Function,
    Parameter,
}

impl Decorated {
    fn parse(items: &[Metadata], holder: Holder) -> Result<Decorated, Refusal> {
        use Decoration::*;
        let mut all = Decorated::default();
        let is_object = holder != Holder::Function;
        for item in items {
            let (kind, literals) = parse(item)?;
            match (kind, literals) {
                (LinkageAttributes, &[Metadata::String(ref name), Metadata::Int(linkage)])
                    if holder != Holder::Parameter
                        && let Some(linkage) = LinkageType::from_u32(linkage as u32) =>
                {
                    all.linkage = Some((name.to_string(), linkage));
                }
                (BuiltIn, _)
                    if holder == Holder::Variable
                        && let Some(input) = literal(literals).and_then(spirv::BuiltIn::from_u32) =>
                {
                    all.input = Some(input);
                }
                (FuncParamAttr, _)
                    if holder == Holder::Parameter
                        && let Some(flags) = literal(literals).and_then(parameter_flags) =>
                {
                    all.flags |= flags;
                }
                (Alignment, _) if is_object && alignment(literals).is_some() => all.align = alignment(literals),
                (Volatile | Coherent, []) if is_object => all.repeat(Volatile),
                (Restrict, []) if is_object => all.repeat(Restrict),
                (Constant, []) if holder == Holder::Variable => all.repeat(Constant),
                _ if is_hint(kind) => {}
                _ if is_object => return Err(refusal(kind, "a variable or a parameter")),
                _ => return Err(refusal(kind, "a function")),
            }
        }
        Ok(all)
    }

    fn repeat(&mut self, kind: Decoration) {
        if !self.repeated.contains(&kind) {
            self.repeated.push(kind);
        }
    }

    fn try_of(global: &Global) -> Result<Decorated, Refusal> {
        match &global.kind {
            GlobalKind::Variable(variable) => {
                Self::parse(variable.attached(DECORATIONS).unwrap_or(&[]), Holder::Variable)
            }
            GlobalKind::Function(function) => {
                Self::parse(function.attached(DECORATIONS).unwrap_or(&[]), Holder::Function)
            }
        }
    }

    fn try_of_parameter(function: &Global, index: usize) -> Result<Decorated, Refusal> {
        let items = parameter_lists(function).get(index).map_or(&[][..], Metadata::items);
        Self::parse(items, Holder::Parameter)
    }

    /// The decorations of a global in a module that [`check_globals`] has accepted.
    pub fn of(global: &Global) -> Decorated {
        Self::try_of(global).unwrap_or_default()
    }

    /// The decorations of a parameter in a module that [`check_globals`] has accepted.
    pub fn of_parameter(function: &Global, index: usize) -> Decorated {
        Self::try_of_parameter(function, index).unwrap_or_default()
    }

    pub fn is_volatile(&self) -> bool {
        self.repeated.contains(&Decoration::Volatile)
    }
}

fn parameter_lists(function: &Global) -> &[Metadata] {
    function.signature().and_then(|signature| signature.attached(PARAMETER_DECORATIONS)).unwrap_or(&[])
}

/// How many of a global's first parameters have a list of decorations.
pub(crate) fn decorated_parameters(global: &Global) -> usize {
    parameter_lists(global).len()
}

/// The flags for the literal of a `FuncParamAttr`.
fn parameter_flags(attribute: u32) -> Option<ParamFlags> {
    use FunctionParameterAttribute::*;
    match FunctionParameterAttribute::from_u32(attribute)? {
        Zext => Some(ParamFlags::ZERO_EXT),
        Sext => Some(ParamFlags::SIGN_EXT),
        ByVal => Some(ParamFlags::BY_VAL),
        NoAlias => Some(ParamFlags::NO_ALIAS),
        NoWrite => Some(ParamFlags::READ_ONLY),
        Sret | NoCapture | NoReadWrite => Some(ParamFlags::empty()),
        _ => None,
    }
}

/// Refuses the decorations of globals and parameters that comber cannot obey.
pub(crate) fn check_globals(info: &ModuleInfo) -> Result<()> {
    for global in &info.globals {
        let refusal = |what| Error::unsupported(global.loc, what);
        Decorated::try_of(global).map_err(refusal)?;
        let Some(signature) = global.signature() else { continue };
        let count = decorated_parameters(global);
        if count > signature.params.len() {
            return Err(Error::new(global.loc, "there are more lists of decorations than parameters"));
        }
        for index in 0..count {
            Decorated::try_of_parameter(global, index).map_err(refusal)?;
        }
    }
    Ok(())
}
