//! Calls. An intrinsic needs no declaration, and its name is looked at once.

use comber_mir::{CallingConv, Constant, Error, InlineAsm, InstFlags, Loc, Result, Type, VReg};

use super::Outline;
use super::body::BodyParser;
use super::globals::is_reserved;
use super::lexer::Name;
use super::strings::unescape_text;
use crate::build::{
    Argument, CONVERGENCE_BUNDLE, FAST_MATH, KnownIntrinsic, Outcome, VARIADIC_POINTER, ValueAttributes, check_bundle,
    in_call_of,
};

impl<'s> BodyParser<'_, 's, '_> {
    pub(super) fn call(&mut self) -> Result<Outcome> {
        let flags = self.parser.flags(FAST_MATH)?;
        let (conv, attributes) = self.parser.convention_and_result_attributes()?;
        let result = self.parser.ty()?;
        let loc = self.parser.lex.loc();
        if result != Type::VOID {
            self.parser.types.check_value(result, loc)?;
        }
        let value = if self.parser.lex.peek() == b'@' {
            match self.parser.lex.sigil_name()? {
                name @ Name::Text(text) if is_reserved(name) => self.intrinsic_call(text, loc, flags, result)?,
                name => self.direct_call(conv, name, loc, result)?,
            }
        } else if self.parser.lex.eat_word("asm") {
            self.inline_asm(result)?
        } else if self.parser.lex.follows_ellipsis() {
            return Err(Error::unsupported(loc, VARIADIC_POINTER));
        } else {
            let pointer = self.parser.types.layout.pointer(attributes.callee_space);
            let callee = self.value(pointer)?;
            self.function_call(conv, callee, result)?
        };
        self.parser.skip_call_attributes()?;
        if self.parser.lex.eat(b'[') {
            while !self.parser.lex.eat(b']') {
                self.operand_bundle()?;
                self.parser.lex.eat(b',');
            }
        }
        Ok(self.builder.call_outcome(value, attributes))
    }

    fn operand_bundle(&mut self) -> Result<()> {
        let loc = self.parser.lex.loc();
        let tag = self.parser.lex.string()?;
        check_bundle(tag, loc)?;
        if tag != CONVERGENCE_BUNDLE {
            // The other operand bundles hold assumptions.
            return self.parser.lex.skip_group(b'(', b')');
        }
        self.parser.lex.expect(b'(')?;
        let token = self.typed_value()?;
        self.builder.use_token(self.parser.dialect, token);
        self.parser.lex.expect(b')')
    }

    /// Reads a call's arguments into [`Self::args`]. It passes over up to `metadata` of them that are like `metadata !"round.dynamic"`.
    fn arguments(&mut self, mut metadata: usize) -> Result<()> {
        self.args.clear();
        self.parser.lex.expect(b'(')?;
        let mut has_more = self.parser.lex.list_has_items(b')');
        while has_more {
            if metadata > 0 && self.parser.lex.eat_word("metadata") {
                metadata -= 1;
                self.parser.lex.expect(b'!')?;
                self.parser.lex.string()?;
            } else {
                let argument = self.argument()?;
                self.args.push(argument);
            }
            has_more = self.parser.lex.list_continues(b')')?;
        }
        Ok(())
    }

    #[inline(always)]
    fn argument(&mut self) -> Result<Argument> {
        let ty = self.parser.value_type()?;
        let has_attributes = matches!(self.parser.lex.peek(), b'a'..=b'z' | b'"');
        let attributes = if has_attributes { self.parser.parameter_attributes()? } else { ValueAttributes::default() };
        Ok(Argument { value: self.value(ty)?, attributes })
    }

    fn direct_call(&mut self, conv: CallingConv, name: Name<'s>, loc: Loc, result: Type) -> Result<Option<VReg>> {
        let (id, pointer) = self.parser.global(name, loc)?;
        let callee = self.builder.func.constant(pointer, Constant::Global { id, offset: 0 });
        self.function_call(conv, callee, result)
    }

    fn function_call(&mut self, conv: CallingConv, callee: VReg, result: Type) -> Result<Option<VReg>> {
        self.arguments(0)?;
        self.builder.call(self.parser.types, conv, callee, result, &self.args)
    }

    fn inline_asm(&mut self, result: Type) -> Result<Option<VReg>> {
        let has_side_effects = self.parser.lex.eat_word("sideeffect");
        while matches!(self.parser.lex.peek_word(), "alignstack" | "inteldialect" | "unwind") {
            self.parser.lex.word();
        }
        let text = unescape_text(self.parser.lex.string()?);
        self.parser.lex.expect(b',')?;
        let constraints = unescape_text(self.parser.lex.string()?);
        let asm = InlineAsm { text, constraints };
        self.arguments(0)?;
        self.builder.inline_asm(self.parser.types, asm, has_side_effects, result, &self.args)
    }

    fn intrinsic_call(&mut self, name: &'s str, loc: Loc, flags: InstFlags, result: Type) -> Result<Option<VReg>> {
        let Outline { intrinsics, intrinsic_indices, .. } = &mut *self.parser.outline;
        let index = *intrinsic_indices.entry(name).or_insert_with(|| {
            intrinsics.push(KnownIntrinsic::new(name));
            intrinsics.len() - 1
        });
        let metadata = intrinsics[index].metadata_arguments();
        if intrinsics[index].ignores_arguments() {
            self.args.clear();
            self.parser.lex.skip_group(b'(', b')')?;
        } else {
            self.arguments(metadata).map_err(|error| in_call_of(name, error))?;
        }
        let known = &mut self.parser.outline.intrinsics[index];
        let value =
            self.builder.intrinsic_call(self.parser.types, self.parser.dialect, known, flags, result, &self.args);
        value.map_err(|error| Error { loc, ..error })
    }
}
