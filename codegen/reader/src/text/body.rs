//! A function's body: its blocks, its operands, and the metadata after each instruction.

use comber_mir::{Arena, Block, Constant, Error, GlobalId, List, Loc, Map, Result, Signature, Type, VReg};

use super::globals::ParamName;
use super::lexer::{Name, small_number};
use super::locals::{Local, Locals};
use super::{Parser, redefinition, usual};
use crate::build::{Argument, Attachment, Effect, FunctionBuilder, Hint, Outcome};
use crate::link::Body;

/// A low guess at the text of one instruction, for sizing tables.
const BYTES_PER_INSTRUCTION: usize = 48;

pub(super) struct BodyParser<'p, 's, 'a> {
    pub parser: Parser<'p, 's>,
    pub builder: FunctionBuilder<'s, 'a>,
    locals: Locals<'s>,
    /// What the node at each place has said as a hint.
    effects: Map<'s, (Loc, Hint), Effect>,
    /// The arguments of the last call.
    pub args: List<'s, Argument>,
    /// The mask of the last shuffle.
    pub mask: List<'s, Option<u32>>,
    /// The pairs of the last phi, or the cases of the last switch.
    pub edges: List<'s, (VReg, Block)>,
}

impl<'p, 's, 'a> BodyParser<'p, 's, 'a> {
    /// The parser is at the start of the body, which stops at `end`.
    pub fn new(parser: Parser<'p, 's>, arena: &'a Arena, id: GlobalId, signature: &Signature, end: Loc) -> Self {
        let len = end.0.saturating_sub(parser.lex.loc().0);
        let insts = len as usize / BYTES_PER_INSTRUCTION;
        let scratch = parser.scratch;
        BodyParser {
            parser,
            builder: FunctionBuilder::new(arena, id, signature, insts, scratch),
            locals: Locals::new(len, insts, scratch),
            effects: scratch.map(0),
            args: scratch.list(),
            mask: scratch.list(),
            edges: scratch.list(),
        }
    }

    pub fn read(mut self, params: &[ParamName<'s>]) -> Result<Body<'s, 'a>> {
        for (index, param) in params.iter().enumerate() {
            let value = self.builder.func.params()[index];
            self.define_value(param.name, value, param.loc)?;
        }
        self.parser.lex.expect(b'{')?;
        self.define_block(Some(self.builder.func.entry()))?;
        self.statements()?;
        while !self.parser.lex.eat(b'}') {
            if self.is_at_use_list_order() {
                self.parser.lex.skip_use_list_order()?;
                continue;
            }
            let block = self.define_block(None)?;
            self.builder.start_block(block);
            self.statements()?;
        }
        self.locals.check_all_defined()?;
        self.builder.finish(self.parser.types)
    }

    /// Whether the directive `uselistorder` is next, and not a label of that name.
    fn is_at_use_list_order(&self) -> bool {
        let mut ahead = self.parser.lex;
        ahead.peek() == b'u' && ahead.eat_word("uselistorder") && ahead.peek() != b':'
    }

    /// Reads a block's label, if it has one. The entry block exists already, and is given as `existing`.
    fn define_block(&mut self, existing: Option<Block>) -> Result<Block> {
        let loc = self.parser.lex.loc();
        let label = self.parser.lex.label();
        let name = self.locals.name_definition(label);
        let slot = self.locals.slot(name);
        let block = match *slot {
            Local::Unknown => existing.unwrap_or_else(|| self.builder.func.new_block()),
            Local::LaterBlock(block) => block,
            Local::LaterValue(_) => return Err(Error::new(loc, format!("the block `%{name}` is used as a value"))),
            Local::Value(_) | Local::Block(_) => return Err(redefinition(loc, '%', name)),
        };
        *slot = Local::Block(block);
        Ok(block)
    }

    /// Reads a block's statements, up to and with its terminator.
    fn statements(&mut self) -> Result<()> {
        loop {
            if self.statement()? == Outcome::Terminator {
                return Ok(());
            }
        }
    }

    /// Reads an instruction, or passes a debug record.
    #[inline(always)]
    fn statement(&mut self) -> Result<Outcome> {
        let lex = &mut self.parser.lex;
        let loc = lex.loc();
        let mut name = None;
        if let Some((number, rest)) = usual::result_number(lex.rest()) {
            name = Some(Name::Number(number));
            lex.resume(rest);
        } else if lex.peek() == b'%' {
            name = Some(lex.sigil_name()?);
            lex.expect(b'=')?;
        } else if lex.peek() == b'#' {
            lex.sigil_name()?;
            lex.skip_group(b'(', b')')?;
            return Ok(Outcome::Nothing);
        }
        self.builder.start_operation(loc);
        let mut outcome = self.instruction()?;
        while self.parser.lex.eat(b',') {
            self.attachment(&mut outcome)?;
        }
        if let Outcome::Value(value) = outcome {
            self.define_value(name, value, loc)?;
        } else if let Some(name) = name {
            return Err(Error::new(loc, format!("`%{name}` names an instruction with no result")));
        }
        Ok(outcome)
    }

    #[inline(always)]
    fn define_value(&mut self, name: Option<Name<'s>>, value: VReg, loc: Loc) -> Result<()> {
        if let Some(Name::Number(number)) = name
            && self.locals.define_unused_number(number, value)
        {
            return Ok(());
        }
        self.define_any_value(name, value, loc)
    }

    #[inline(never)]
    fn define_any_value(&mut self, name: Option<Name<'s>>, value: VReg, loc: Loc) -> Result<()> {
        let name = self.locals.name_definition(name);
        match std::mem::replace(self.locals.slot(name), Local::Value(value)) {
            Local::Unknown => Ok(()),
            Local::LaterValue(placeholder) => self.builder.resolve(placeholder, value, self.parser.types),
            Local::LaterBlock(_) => Err(used_as_block(loc, name)),
            Local::Value(_) | Local::Block(_) => Err(redefinition(loc, '%', name)),
        }
    }

    #[inline(never)]
    pub fn typed_value(&mut self) -> Result<VReg> {
        if let Some((ty, rest)) = usual::simple_type(self.parser.lex.rest(), &self.parser.types.layout)
            && let [b' ', text @ ..] = rest
            && ty != Type::VOID
            && matches!(text, [b'%' | b'0'..=b'9' | b'-' | b'p', ..])
        {
            return self.value_at(text, ty);
        }
        self.any_typed_value()
    }

    #[inline(never)]
    fn any_typed_value(&mut self) -> Result<VReg> {
        let ty = self.parser.value_type()?;
        self.value(ty)
    }

    /// `N` typed values with commas between them.
    #[inline(always)]
    pub fn typed_values<const N: usize>(&mut self) -> Result<[VReg; N]> {
        let mut values = [self.typed_value()?; N];
        for value in &mut values[1..] {
            self.parser.lex.expect(b',')?;
            *value = self.typed_value()?;
        }
        Ok(values)
    }

    #[inline(never)]
    pub fn value(&mut self, ty: Type) -> Result<VReg> {
        self.value_at(self.parser.lex.rest(), ty)
    }

    /// Reads the value that `text` starts with. Most are the number of an earlier value.
    #[inline(always)]
    fn value_at(&mut self, text: &'s [u8], ty: Type) -> Result<VReg> {
        if let [b'%', digits @ ..] = text
            && let Some((number, len)) = small_number(digits)
            && let Some(value) = self.locals.numbered_value(number)
            && self.builder.func.ty(value) == ty
        {
            self.parser.lex.resume(&digits[len..]);
            return Ok(value);
        }
        self.parser.lex.go_to(text);
        if let [b'0'..=b'9', ..] = text { self.number(ty) } else { self.any_value(ty) }
    }

    /// Reads a constant that starts with a digit.
    #[inline(never)]
    fn number(&mut self, ty: Type) -> Result<VReg> {
        // Any small number fits these types.
        if (ty == Type::I32 || ty == Type::I64)
            && let Some((number, len)) = small_number(self.parser.lex.rest())
        {
            self.parser.lex.advance(len);
            return Ok(self.builder.func.constant(ty, Constant::Bits(number.into())));
        }
        self.constant(ty)
    }

    #[inline(never)]
    fn any_value(&mut self, ty: Type) -> Result<VReg> {
        if self.parser.lex.peek() != b'%' {
            return self.constant(ty);
        }
        let loc = self.parser.lex.loc();
        let name = self.parser.lex.sigil_name()?;
        let slot = self.locals.slot(name);
        match *slot {
            Local::Value(value) | Local::LaterValue(value) => {
                self.parser.types.check_equal(self.builder.func.ty(value), ty, loc)?;
                Ok(value)
            }
            Local::Unknown => {
                let placeholder = self.builder.placeholder(ty);
                *slot = Local::LaterValue(placeholder);
                self.locals.note_forward_use(name, loc);
                Ok(placeholder)
            }
            Local::Block(_) | Local::LaterBlock(_) => Err(Error::new(loc, format!("`%{name}` is not a value"))),
        }
    }

    #[inline(never)]
    fn constant(&mut self, ty: Type) -> Result<VReg> {
        if let Some(simple) = self.parser.simple_constant(ty)? {
            return Ok(self.builder.func.constant(ty, simple));
        }
        let value = self.parser.constant(ty)?;
        let reg = self.builder.constant(self.parser.types, &value)?;
        self.parser.keep_list_of(value);
        Ok(reg)
    }

    /// Reads `label %name`.
    pub fn target(&mut self) -> Result<Block> {
        self.parser.lex.expect_word("label")?;
        self.block_name()
    }

    pub fn block_name(&mut self) -> Result<Block> {
        if self.parser.lex.peek() != b'%' {
            return Err(self.parser.lex.expected("a block"));
        }
        let loc = self.parser.lex.loc();
        let name = self.parser.lex.sigil_name()?;
        let slot = self.locals.slot(name);
        match *slot {
            Local::Block(block) | Local::LaterBlock(block) => Ok(block),
            Local::Unknown => {
                let block = self.builder.func.new_block();
                *slot = Local::LaterBlock(block);
                self.locals.note_forward_use(name, loc);
                Ok(block)
            }
            Local::Value(_) | Local::LaterValue(_) => Err(Error::new(loc, format!("`%{name}` is not a block"))),
        }
    }

    /// Applies `!name !node` to the instruction before it.
    fn attachment(&mut self, outcome: &mut Outcome) -> Result<()> {
        let BodyParser { parser, builder, effects, .. } = self;
        parser.lex.expect(b'!')?;
        // Clang gives this to nearly every access.
        if parser.lex.eat_word("tbaa") {
            return parser.skip_node();
        }
        match Attachment::named(parser.lex.word(), parser.dialect) {
            Attachment::Flags(flags) => {
                builder.add_mem_flags(flags);
                parser.skip_node()?;
            }
            Attachment::Decoration => {
                let items = parser.node_items()?;
                builder.decorate(parser.dialect, &items)?;
            }
            Attachment::Hint(hint) => {
                let reference = parser.lex.loc();
                let key = (parser.locate_node()?, hint);
                if !effects.contains_key(&key) {
                    parser.lex.seek(reference);
                    effects.insert(key, parser.effect(hint)?);
                }
                builder.apply_effect(effects[&key], outcome);
            }
        }
        Ok(())
    }
}

#[cold]
fn used_as_block(loc: Loc, name: Name) -> Error {
    Error::new(loc, format!("the value `%{name}` is used as a block"))
}
