//! Variables and the signatures of functions.

use comber_mir::target::Dialect;
use comber_mir::{
    CallingConv, Error, GlobalKind, Initializer, Loc, NamedMetadata, Param, ParamFlags, Result, SmolStr, Type, Variable,
};

use super::initializer::initializer;
use super::{Const, Types};

/// The attributes of a parameter, an argument or a result.
#[derive(Clone, Copy, Default)]
pub(crate) struct ValueAttributes {
    pub flags: ParamFlags,
    /// The type in `byval`, `byref` or `sret`.
    pub pointee: Option<Type>,
    pub align: Option<u32>,
    /// The least value of an integer, and one more than its greatest. The range may wrap.
    pub range: Option<(i64, i64)>,
    /// The address space that a call states among its result's attributes, as one through a vtable does.
    pub callee_space: u8,
}

impl ValueAttributes {
    /// The flags that come with a pointee.
    pub const WITH_POINTEE: ParamFlags = ParamFlags::BY_VAL.union(ParamFlags::BY_REF).union(ParamFlags::STRUCT_RETURN);

    /// The flags for the attribute with this keyword, which are none for most.
    #[inline]
    pub fn flags_named(keyword: &str) -> ParamFlags {
        match keyword {
            "inreg" => ParamFlags::IN_REG,
            "noalias" => ParamFlags::NO_ALIAS,
            "readonly" => ParamFlags::READ_ONLY,
            "writeonly" => ParamFlags::WRITE_ONLY,
            "readnone" => ParamFlags::READ_ONLY | ParamFlags::WRITE_ONLY,
            "zeroext" => ParamFlags::ZERO_EXT,
            "signext" => ParamFlags::SIGN_EXT,
            "byval" => ParamFlags::BY_VAL,
            "byref" => ParamFlags::BY_REF,
            "sret" => ParamFlags::STRUCT_RETURN,
            _ => ParamFlags::empty(),
        }
    }

    /// A parameter with these attributes.
    pub fn param(self, types: &Types, name: SmolStr, ty: Type, loc: Loc) -> Result<Param> {
        let ValueAttributes { flags, pointee, align, .. } = self;
        if let Some(pointee) = pointee {
            if !ty.is_pointer() || ty.is_vector() {
                return Err(Error::new(loc, "only a pointer can be `byval`, `byref` or `sret`"));
            }
            Types::check_object_size(types.table.size_of(pointee).into(), "an argument", loc)?;
        }
        Ok(Param { name, ty, flags, pointee, align })
    }
}

pub(crate) fn calling_conv(keyword: &str, dialect: &dyn Dialect, loc: Loc) -> Result<CallingConv> {
    if matches!(keyword, "ccc" | "fastcc" | "coldcc") {
        return Ok(CallingConv::C);
    }
    let unknown = || Error::unsupported(loc, format_args!("the calling convention `{keyword}`"));
    dialect.calling_conv(keyword).ok_or_else(unknown)
}

/// The string attributes that ask for code which comber does not make.
const REFUSED_ATTRIBUTES: [&str; 7] = [
    "fentry-call",
    "instrument-function-entry",
    "instrument-function-entry-inlined",
    "instrument-function-exit",
    "instrument-function-exit-inlined",
    "split-stack",
    "trap-func-name",
];

/// Refuses a string attribute of a function, a call or a parameter that would otherwise be dropped with its meaning.
pub(crate) fn check_attribute(key: &str, dialect: &dyn Dialect, loc: Loc) -> Result<()> {
    if REFUSED_ATTRIBUTES.contains(&key) || dialect.refuses_attribute(key) {
        return Err(Error::unsupported(loc, format_args!("the attribute `\"{key}\"`")));
    }
    Ok(())
}

/// A string attribute's value where the input gives none.
pub(crate) fn implied_value(key: &str) -> &'static str {
    if key == "uniform-work-group-size" { "true" } else { "" }
}

/// The types that a mode of `denormal_fpenv` applies to.
#[derive(Clone, Copy)]
pub(crate) enum DenormalScope {
    AllTypes,
    Float,
}

/// The string attribute by which earlier versions of LLVM say what `denormal_fpenv` says.
pub(crate) fn denormal_attribute(scope: DenormalScope, output: &str, input: &str) -> (&'static str, String) {
    let key = match scope {
        DenormalScope::AllTypes => "denormal-fp-math",
        DenormalScope::Float => "denormal-fp-math-f32",
    };
    (key, format!("{output},{input}"))
}

/// What the input says about a variable.
pub(crate) struct VariableParts {
    pub ty: Type,
    pub space: u8,
    pub align: Option<u32>,
    pub is_constant: bool,
    pub value: Option<Const>,
    pub section: Option<String>,
    pub metadata: NamedMetadata,
}

impl VariableParts {
    pub fn build(self, types: &Types, loc: Loc) -> Result<GlobalKind> {
        let VariableParts { ty, space, align, is_constant, value, section, metadata } = self;
        if ty == Type::VOID {
            return Err(Error::new(loc, "a variable cannot have the type `void`"));
        }
        let initializer = match value {
            Some(value) => initializer(types, &value, loc)?,
            None => Initializer::External,
        };
        let align = align.unwrap_or_else(|| types.table.align_of(ty));
        Ok(GlobalKind::Variable(Variable { ty, space, align, is_constant, initializer, section, metadata }))
    }
}
