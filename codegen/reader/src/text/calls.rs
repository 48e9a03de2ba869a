//! Calls. An intrinsic needs no declaration, and its name is looked at once.

use comber_mir::{CallingConv, Constant, Error, InlineAsm, InstFlags, Intrinsic, Loc, ParamFlags, Result, Type, VReg};
use smallvec::SmallVec;

use super::body::BodyParser;
use super::globals::is_reserved;
use super::instructions::{FAST_MATH, Outcome};
use super::lexer::{Name, unescape_text};
use crate::build::{Argument, Generic};

pub(super) enum KnownIntrinsic {
    Generic(Generic),
    /// The target's, as it was last called.
    Target {
        intrinsic: Intrinsic,
        result: Type,
        args: Vec<Type>,
    },
}

type Arguments = SmallVec<[Argument; 8]>;

impl<'s> BodyParser<'_, 's, '_> {
    pub(super) fn call(&mut self) -> Result<Outcome> {
        let flags = self.parser.flags(FAST_MATH)?;
        let (_, attributes) = self.parser.convention_and_result_attributes()?;
        let (result, loc) = (self.parser.ty()?, self.parser.lex.loc());
        if result != Type::VOID {
            self.parser.types.check_value(result, loc)?;
        }
        let value = match self.parser.lex.peek() {
            b'@' => match self.parser.lex.sigil_name()? {
                name @ Name::Text(text) if is_reserved(name) => self.intrinsic_call(text, loc, flags, result)?,
                name => self.direct_call(name, loc, result)?,
            },
            _ if self.parser.lex.eat_word("asm") => self.inline_asm(result)?,
            _ => {
                let callee = self.value(self.parser.types.layout.pointer(0))?;
                self.function_call(callee, loc, result)?
            }
        };
        self.parser.skip_call_attributes()?;
        if self.parser.lex.peek() == b'[' {
            // Operand bundles hold assumptions and convergence tokens, which only constrain LLVM's own passes.
            self.parser.lex.skip_group(b'[', b']')?;
        }
        Ok(match (value, attributes.range) {
            (Some(value), Some((low, high))) => Outcome::Value(self.builder.assume_range(value, low, high)),
            _ => value.map_or(Outcome::Nothing, Outcome::Value),
        })
    }

    /// The arguments, and whether any is `byval`.
    fn arguments(&mut self) -> Result<(Arguments, bool)> {
        let (mut args, mut has_copies) = (Arguments::new(), false);
        self.parser.lex.expect(b'(')?;
        while self.parser.lex.list_continues(b')', args.is_empty())? {
            let (ty, attributes) = (self.parser.value_type()?, self.parser.parameter_attributes()?);
            has_copies |= attributes.flags.contains(ParamFlags::BY_VAL);
            args.push(Argument { value: self.value(ty)?, align: attributes.align });
        }
        Ok((args, has_copies))
    }

    fn direct_call(&mut self, name: Name, loc: Loc, result: Type) -> Result<Option<VReg>> {
        let (id, pointer) = self.parser.symbols.get(name, loc)?;
        let callee = self.builder.func.constant(pointer, Constant::Global { id, offset: 0 });
        self.function_call(callee, loc, result)
    }

    fn function_call(&mut self, callee: VReg, loc: Loc, result: Type) -> Result<Option<VReg>> {
        let signature = match self.builder.func.constant_of(callee) {
            Some(Constant::Global { id, offset }) => {
                let name = &self.info[id].name;
                let signature =
                    self.info[id].signature().filter(|callee| offset == 0 && callee.conv != CallingConv::Kernel);
                Some(
                    signature
                        .ok_or_else(|| Error::new(loc, format!("`@{name}` is not a function that can be called")))?,
                )
            }
            _ => None,
        };
        let (args, has_copies) = self.arguments()?;
        if has_copies && signature.is_none() {
            return Err(Error::unsupported(loc, "a `byval` argument of an indirect call"));
        }
        self.builder.call(&self.parser.types, callee, signature, result, &args)
    }

    fn inline_asm(&mut self, result: Type) -> Result<Option<VReg>> {
        let has_side_effects = self.parser.lex.eat_word("sideeffect");
        while matches!(self.parser.lex.peek_word(), "alignstack" | "inteldialect" | "unwind") {
            self.parser.lex.word();
        }
        let text = unescape_text(self.parser.lex.string()?);
        self.parser.lex.expect(b',')?;
        let asm = InlineAsm { text, constraints: unescape_text(self.parser.lex.string()?) };
        let (args, _) = self.arguments()?;
        self.builder.inline_asm(&self.parser.types, asm, has_side_effects, result, &args)
    }

    fn intrinsic_call(&mut self, name: &'s str, loc: Loc, flags: InstFlags, result: Type) -> Result<Option<VReg>> {
        let generic = match self.parser.intrinsics.get(name) {
            Some(KnownIntrinsic::Generic(generic)) => Some(*generic),
            Some(KnownIntrinsic::Target { .. }) => None,
            None => Generic::named(name).inspect(|&generic| {
                self.parser.intrinsics.insert(name, KnownIntrinsic::Generic(generic));
            }),
        };
        if generic == Some(Generic::Marker) {
            self.parser.lex.skip_group(b'(', b')')?;
            return Ok((result != Type::VOID).then(|| self.builder.func.undef(result)));
        }
        let (args, _) =
            self.arguments().map_err(|error| Error::new(error.loc, format!("{error} (in a call of `@{name}`)")))?;
        if let Some(generic) = generic {
            let value = self.builder.generic_intrinsic(&self.parser.types, generic, flags, result, &args);
            return value.map_err(|_| Error::new(loc, format!("wrong signature for the intrinsic `@{name}`")));
        }
        let intrinsic = self.target_intrinsic(name, loc, result, &args)?;
        Ok(self.builder.target_intrinsic(&self.parser.types, intrinsic, flags, result, &args))
    }

    fn target_intrinsic(&mut self, name: &'s str, loc: Loc, result: Type, args: &[Argument]) -> Result<Intrinsic> {
        let arg_types = || args.iter().map(|arg| self.builder.func.ty(arg.value));
        if let Some(KnownIntrinsic::Target { intrinsic, result: known, args }) = self.parser.intrinsics.get(name)
            && *known == result
            && arg_types().eq(args.iter().copied())
        {
            return Ok(*intrinsic);
        }
        let args: Vec<Type> = arg_types().collect();
        let intrinsic = self.parser.dialect.intrinsic(name, self.parser.types.results(&result), &args);
        let unknown = || Error::unsupported(loc, format_args!("the intrinsic `@{name}` with this signature"));
        let intrinsic = intrinsic.ok_or_else(unknown)?;
        self.parser.intrinsics.insert(name, KnownIntrinsic::Target { intrinsic, result, args });
        Ok(intrinsic)
    }
}
